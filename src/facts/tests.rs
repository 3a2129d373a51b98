//! Facts of small Yak programs, as a rule would see them.
