//! Scripts inside markup, and files that are or are not sources.
