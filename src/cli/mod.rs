//! The command line: one file for each command, and all of the I/O.

mod audit;
mod console;
mod run;
mod session;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

#[derive(Parser)]
#[command(version, about)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Run a plain Datalog program, with Soufflé's flags and files
    Run(run::Args),
    /// Execute Yak programs, sealed off, and check the facts about them
    Audit(audit::Args),
}

/// Runs the command that the process's arguments name.
pub fn main() -> ExitCode {
    match Cli::parse().command {
        Command::Run(args) => run::run(&args),
        Command::Audit(args) => console::exit_code(audit::run(&args)),
    }
}
