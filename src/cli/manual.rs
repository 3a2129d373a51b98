//! `ssalog completions` and `ssalog man`: the command line's own description, for a shell and for `man`.

use std::path::PathBuf;

use clap::CommandFactory;

use super::Cli;
use super::console::{self, Outcome, Verdict, fail};
use crate::workspace::{display_path, reason};

#[derive(clap::Args, Debug)]
pub(super) struct CompletionArgs {
    /// The shell
    shell: clap_complete::Shell,
}

#[derive(clap::Args, Debug)]
pub(super) struct ManArgs {
    /// Write ssalog.1, and a page for each command, to this folder
    #[arg(long, short, value_name = "DIR")]
    output: Option<PathBuf>,
}

pub(super) fn completions(args: &CompletionArgs) -> Outcome {
    // clap_complete panics on a failed write.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut Cli::command(), env!("CARGO_PKG_NAME"), &mut script);
    console::print(|out| out.write_all(&script)).map(|()| Verdict::Clean)
}

pub(super) fn man(args: &ManArgs) -> Outcome {
    let command = Cli::command().disable_help_subcommand(true);
    match &args.output {
        None => console::print(|out| clap_mangen::Man::new(command).render(out))?,
        Some(folder) => std::fs::create_dir_all(folder)
            .and_then(|()| clap_mangen::generate_to(command, folder))
            .map_err(|error| fail(format!("cannot write to {}: {}", display_path(folder), reason(&error))))?,
    }
    Ok(Verdict::Clean)
}
