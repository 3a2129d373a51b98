//! `ssalog rules`: lists the checks, and explains one from the header of its file.

use std::path::PathBuf;

use super::check;
use super::config::Config;
use super::console::{self, Outcome, Verdict, fail};
use crate::datalog;
use crate::driver::{MAX_TIME, MAX_TUPLES};
use crate::report::catalogue;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    /// A line for each rule, or the explanation of one
    #[default]
    Text,
    /// One object, with an array of rules
    Json,
}

#[derive(clap::Args, Debug)]
pub(super) struct Args {
    /// Explain this rule
    id: Option<String>,
    /// Show the checks of a rule file, or of a folder of them; may be repeated
    #[arg(long, value_name = "FILE|DIR")]
    rules: Vec<PathBuf>,
    /// Read the settings from this file, not from the nearest ssalog.toml
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// How to print the rules
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

pub(super) fn run(args: &Args) -> Outcome {
    let budgets =
        datalog::Settings { max_time: Some(MAX_TIME), max_tuples: Some(MAX_TUPLES), ..Default::default() };
    let mut checks = check::load(&args.rules, &Config::load(args.config.as_deref())?, budgets)?;
    if let Some((message, help)) = args.id.as_ref().and_then(|id| check::unknown_rule(&checks, id)) {
        return Err(fail(format!("{message}; {help}")));
    }
    checks.select(|rule| args.id.as_ref().is_none_or(|id| *id == rule.id));
    console::print_text(&match (args.format, &args.id) {
        (Format::Json, _) => catalogue::json(&checks.selected),
        (Format::Text, Some(_)) => catalogue::explanation(&checks.selected[0]),
        (Format::Text, None) => catalogue::list(&checks.selected),
    })?;
    Ok(Verdict::Clean)
}
