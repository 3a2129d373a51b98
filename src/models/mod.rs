//! Library models.
