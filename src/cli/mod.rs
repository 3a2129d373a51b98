//! The command line: one file for each command, and all of the printing.

mod absence;
mod audit;
mod check;
mod choices;
mod config;
mod console;
mod corpus;
mod explore;
mod facts;
mod gaps;
mod ir;
mod lsp;
mod manual;
mod messages;
mod outputs;
mod places;
mod prompt;
mod query;
#[cfg(test)]
mod reference;
mod repl;
mod rules;
mod run;
mod schema;
mod scope;
mod search;
mod session;
mod since;
mod slice;
mod subject;
mod test;
mod watch;
mod why;

use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

const EXIT_CODES: &str = "Exit codes: 0 is clean, 1 is findings, differences or violated facts, and 2 is a job that could not be done.";

#[derive(Parser)]
#[command(version, about, after_help = EXIT_CODES)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Find code by a pattern, through aliases and temporaries
    Search(search::Args),
    /// Print the answers to a Datalog query
    Query(query::Args),
    /// Run checks, and report their findings
    Check(check::Args),
    /// List the checks, or explain one
    Rules(rules::Args),
    /// Analyse once, then take queries and rules
    Repl(query::Options),
    /// Show why a fact holds, or why it does not
    Why(why::Args),
    /// Print the SSA form of a file
    Ir(ir::Args),
    /// Show what may influence a line, or be influenced by it
    Slice(slice::Args),
    /// Write a page on which to browse sources, their SSA and their facts
    Explore(explore::Args),
    /// Write a fact database, which Soufflé reads too
    Facts(facts::Args),
    /// Document the built-in relations
    Schema(schema::Args),
    /// Hold rules against the expectations written in sample programs
    Test(test::Args),
    /// Check or query many projects and packages at once
    #[command(subcommand)]
    Corpus(corpus::Command),
    /// Run a plain Datalog program, with Soufflé's flags and files
    Run(run::Args),
    /// Execute Yak programs, sealed off, and check the facts about them
    Audit(audit::Args),
    /// Serve an editor, by the Language Server Protocol
    Lsp(lsp::Args),
    /// Print a script that completes ssalog's commands in a shell
    Completions(manual::CompletionArgs),
    /// Print the man page, or write the pages of all commands
    Man(manual::ManArgs),
}

/// Runs the command that the process's arguments name.
pub fn main() -> ExitCode {
    let matches = Cli::command().get_matches();
    let command = Cli::from_arg_matches(&matches).unwrap_or_else(|error| error.exit()).command;
    // Large rules need more stack than the main thread has.
    let Some(limits) = subject::RuleSize::raised(&matches) else {
        return console::exit_code(execute(command));
    };
    console::exit_code(
        match std::thread::Builder::new().stack_size(limits.stack()).spawn(|| execute(command)) {
            Ok(thread) => thread.join().unwrap_or(Err(console::Failed)),
            Err(error) => {
                Err(console::fail(format!("cannot get the stack that --max-rule-size needs: {error}")))
            }
        },
    )
}

fn execute(command: Command) -> console::Outcome {
    match command {
        Command::Search(args) => search::run(&args),
        Command::Query(args) => query::run(&args),
        Command::Check(args) => check::run(&args),
        Command::Rules(args) => rules::run(&args),
        Command::Repl(args) => repl::run(&args),
        Command::Why(args) => why::run(&args),
        Command::Ir(args) => ir::run(&args),
        Command::Slice(args) => slice::run(&args),
        Command::Explore(args) => explore::run(&args),
        Command::Facts(args) => facts::run(&args),
        Command::Schema(args) => schema::run(&args),
        Command::Corpus(command) => corpus::run(&command),
        Command::Test(args) => test::run(&args),
        Command::Run(args) => run::run(&args),
        Command::Audit(args) => audit::run(&args),
        Command::Lsp(_) => lsp::run(),
        Command::Completions(args) => manual::completions(&args),
        Command::Man(args) => manual::man(&args),
    }
}
