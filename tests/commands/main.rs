//! The commands, end to end: each test runs the binary in a folder of its own.

mod catalogue;
mod check;
mod inputs;
mod javascript;
mod limits;
mod query;
mod rules;
mod sandbox;
mod taint;
mod tutorial;
mod views;
