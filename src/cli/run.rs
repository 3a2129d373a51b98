//! `ssalog run`: a stand-in for Soufflé's interpreter.

use std::process::ExitCode;

#[derive(clap::Args, Debug)]
pub(crate) struct Args {}

pub(crate) fn run(_: &Args) -> ExitCode {
    eprintln!("error: `run` is not implemented");
    ExitCode::from(2)
}
