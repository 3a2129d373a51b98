//! The Yak front end.

mod syntax;
