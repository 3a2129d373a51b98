//! `ssalog corpus pin`: a manifest from a list of packages and repositories.

use std::collections::BTreeMap;
use std::path::PathBuf;

use rayon::prelude::*;

use crate::cli::console::{self, Failed, Outcome, Verdict, fail};
use crate::corpus::fetch::{downloads, pin, redacted};
use crate::workspace::{display_path, read_file_or_stream};

#[derive(clap::Args, Debug)]
pub(in crate::cli) struct Args {
    /// Packages, as in express or express@4, and repositories, as in https://example.org/a.git#v2
    #[arg(value_name = "PACKAGE|URL", required_unless_present = "list")]
    wanted: Vec<String>,
    /// Read more of them from this file, one a line; a line that starts with # is a comment
    #[arg(long, value_name = "FILE")]
    list: Option<PathBuf>,
}

pub(super) fn run(Args { wanted, list }: &Args) -> Outcome {
    let read = |path: &PathBuf| {
        read_file_or_stream(path).map_err(|why| fail(format!("cannot read {}: {why}", display_path(path))))
    };
    let listed = list.as_ref().map(read).transpose()?.unwrap_or_default();
    let lines = listed.lines().map(str::trim).filter(|it| !it.is_empty() && !it.starts_with('#'));
    let wanted = Vec::from_iter(wanted.iter().map(String::as_str).chain(lines));
    if wanted.is_empty() {
        return Err(fail("the list names no package or repository"));
    }
    let one = |it: &&str| pin(it).map_err(|why| fail(format!("cannot pin {}: {why}", redacted(it, &[]))));
    let pinned: Vec<_> =
        downloads().map_err(fail)?.install(|| wanted.par_iter().with_max_len(1).map(one).collect());

    let tables: BTreeMap<_, _> = pinned.iter().flatten().cloned().collect();
    let table = |(name, lines): (&String, &String)| {
        format!("\n[source.{}]\n{lines}", toml::Value::from(name.as_str()))
    };
    if !tables.is_empty() {
        console::print_text(&format!("version = 1\n{}", String::from_iter(tables.iter().map(table))))?;
    }
    if pinned.iter().all(Result::is_ok) { Ok(Verdict::Clean) } else { Err(Failed) }
}
