//! Front ends.

pub(crate) mod yak;
