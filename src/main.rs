//! The `ssalog` command.

fn main() {}
