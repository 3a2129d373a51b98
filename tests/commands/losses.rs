//! Nothing that a user has is overwritten, dropped or misread.
