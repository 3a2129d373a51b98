//! The commands, end to end: each test runs the binary in a folder of its own.

mod baselines;
mod blessing;
mod catalogue;
mod check;
mod corpus;
mod embedded;
mod explore;
mod inputs;
mod javascript;
mod limits;
mod linking;
mod losses;
mod manifests;
mod manual;
mod modules;
mod query;
mod roles;
mod rules;
mod runs;
mod sandbox;
mod taint;
mod truth;
mod tutorial;
mod undone;
mod version_1;
mod views;
