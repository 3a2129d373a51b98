//! ssalog turns programs into SSA, derives facts about them, and answers Datalog queries.

// Removed once every module has its caller.
#![allow(dead_code, unused_imports)]

mod source;

mod datalog;

mod ir;

mod models;

mod frontend;

mod analysis;

mod facts;

mod audit;

mod driver;

pub mod cli;
