//! The commands, end to end: each test runs the binary in a folder of its own.

mod baselines;
mod catalogue;
mod check;
mod corpus;
mod explore;
mod inputs;
mod javascript;
mod limits;
mod manifests;
mod manual;
mod modules;
mod query;
mod rules;
mod runs;
mod sandbox;
mod taint;
mod tutorial;
mod version_1;
mod views;
