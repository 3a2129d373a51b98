//! `ssalog corpus query`: the answers to one goal, source by source.

use std::io::{self, Write};
use std::path::PathBuf;

use serde_json::{Value, json};

use super::work::Work;
use crate::cli::console::{self, Failed, Outcome, Verdict, count, fail};
use crate::cli::outputs::Outputs;
use crate::cli::session::Shared;
use crate::cli::subject::{Budgets, compile_goal, mentions_checks, reject, rules_for};
use crate::corpus::baseline::Status;
use crate::corpus::question::{self, Question, Rows};
use crate::corpus::shard::Shard;
use crate::corpus::worker::{self, Task};
use crate::driver::{Compiled, compile_pattern};
use crate::report::table::{self, Heading, Table};
use crate::source::{Language, one_line};
use crate::{datalog, report};

/// Characters of a node's source text that a line of the table shows.
const SOURCE_WIDTH: usize = 48;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    /// Tab-separated, with a header; a node is its position and source text
    #[default]
    Table,
    /// Comma-separated, with a header; a node is its position
    Csv,
    /// An object on each line: a row, a file that has no facts, or a source that failed
    Jsonl,
}

#[derive(clap::Args, Debug)]
pub(in crate::cli) struct Args {
    /// A Datalog rule body, or with --pattern some code
    goal: String,
    /// A folder of sources, or a manifest that pins some
    #[arg(value_name = "DIR|MANIFEST")]
    corpus: PathBuf,
    /// The goal is a pattern of code, as `search` takes it
    #[arg(long, conflicts_with = "rules")]
    pattern: bool,
    /// Let the goal use the relations of a rule file, or of a folder of them; may be repeated
    #[arg(long, value_name = "FILE|DIR")]
    rules: Vec<PathBuf>,
    /// How to print the rows
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    /// Fetch and ask only the Kth of every N sources of the manifest
    #[arg(long, value_name = "K/N")]
    shard: Option<Shard>,
    #[command(flatten)]
    work: Work,
    #[command(flatten)]
    budgets: Budgets,
    #[command(flatten)]
    shared: Shared,
}

impl Args {
    fn compile(&self, limits: datalog::Limits, is_worker: bool) -> Result<Compiled, Failed> {
        if !self.pattern {
            return compile_goal(&rules_for(&self.shared, &self.rules, &self.goal)?, &self.goal, limits);
        }
        let all = [Language::JavaScript, Language::Yak];
        let (readable, others): (Vec<_>, Vec<_>) =
            all.into_iter().partition(|&it| compile_pattern(&self.goal, &[it], limits).is_ok());
        let compiled =
            compile_pattern(&self.goal, if readable.is_empty() { &all[..1] } else { &readable }, limits);
        let compiled = compiled.map_err(reject)?;
        for language in others.iter().filter(|_| !is_worker) {
            console::warn(format!(
                "this is no pattern in {}, so any such files are not searched",
                language.name()
            ));
        }
        Ok(compiled)
    }
}

/// Prints outcomes as they come, and counts them.
struct Printer<'a> {
    format: Format,
    question: &'a Question,
    rows: usize,
    answering: usize,
    failed: usize,
    unanalysed: usize,
}

impl Printer<'_> {
    /// With its header.
    fn table(&self, source: &str, rows: &[serde_json::Map<String, Value>]) -> io::Result<Vec<u8>> {
        let cell = |value: &Value| match value {
            Value::String(text) => text.clone(),
            Value::Object(node) => {
                let [path, text] = ["path", "text"].map(|key| node[key].as_str().unwrap_or_default());
                let text =
                    if self.format == Format::Table { one_line(text, SOURCE_WIDTH) } else { String::new() };
                format!("{path}:{}:{} {text}", node["line"], node["column"]).trim_end().to_owned()
            }
            other => other.to_string(),
        };
        let names =
            ["source".to_owned()].into_iter().chain(self.question.headings().into_iter().map(|it| it.name));
        let row = |row: &serde_json::Map<_, _>| {
            [source.to_owned()]
                .into_iter()
                .chain(row.values().map(cell))
                .map(datalog::Value::Symbol)
                .collect()
        };
        let headings = names.map(|name| Heading { name, is_node: false }).collect();
        let table = Table { headings, rows: rows.iter().map(row).collect(), place: &|_| None, screen: None };
        let mut bytes = Vec::new();
        table.write(
            if self.format == Format::Csv { table::Format::Csv } else { table::Format::Tsv },
            &mut bytes,
        )?;
        Ok(bytes)
    }

    fn print(&mut self, source: &str, outcome: &question::Outcome, out: &mut dyn Write) -> io::Result<()> {
        let mut records = Vec::new();
        match outcome {
            Err((status, cause)) => {
                self.failed += 1;
                fail(format!("no answer for `{source}` ({}): {cause}", status.name()));
                records.push(json!({ "source": source, "status": status.name(), "cause": cause }));
            }
            Ok(Rows { rows, unanalysed }) => {
                self.rows += rows.len();
                self.answering += usize::from(!rows.is_empty());
                self.unanalysed += unanalysed.len();
                if let Some((path, status)) = unanalysed.first() {
                    let files = count(unanalysed.len(), "file");
                    console::warn(format!("`{source}` has no facts of {files}, such as {path} ({status})"));
                }
                records.extend(
                    unanalysed
                        .iter()
                        .map(|(path, status)| json!({ "source": source, "status": status, "path": path })),
                );
                if self.format != Format::Jsonl {
                    return out.write_all(&self.table(source, rows)?[self.table(source, &[])?.len()..]);
                }
                records.extend(rows.iter().map(|row| json!({ "source": source, "row": row })));
            }
        }
        let mut records = records.iter().filter(|_| self.format == Format::Jsonl);
        records.try_for_each(|it| writeln!(out, "{}", report::json::compact(it)))
    }
}

pub(super) fn run(args: &Args) -> Outcome {
    let is_worker = std::env::var_os(worker::VARIABLE).is_some();
    if is_worker {
        worker::start_heartbeat();
    }
    let budgets = datalog::Settings { profile: false, ..args.budgets.settings(&args.shared) };
    let question = Question { compiled: args.compile(budgets.limits, is_worker)?, budgets };
    let shared = if mentions_checks(&args.goal) { args.shared.for_checks() } else { args.shared.clone() };
    let settings = shared.settings()?;
    let key = settings.key(&question.compiled, &budgets).with_value(("query", args.pattern));
    if is_worker {
        return worker::serve(Task::Ask(&question), settings, key.short())
            .map(|()| Verdict::Clean)
            .map_err(fail);
    }

    let sources = args
        .work
        .shelf
        .list(&args.corpus, args.shard, settings.max_file_size, &Outputs::new(None::<(String, PathBuf)>)?)?
        .sources;
    let mut printer =
        Printer { format: args.format, question: &question, rows: 0, answering: 0, failed: 0, unanalysed: 0 };
    if args.format != Format::Jsonl {
        console::print(|out| out.write_all(&printer.table("", &[])?))?;
    }
    let mut print = |source: &str, outcome| {
        if !console::has_lost_output() {
            _ = console::print(|out| printer.print(source, &outcome, out));
        }
    };
    sources.unfetched.iter().for_each(|(name, why)| print(name, Err((Status::Unfetched, why.clone()))));
    let reused = args.work.with_pool(&sources.found, (&shared, &settings), key, |pool| {
        pool.ask(|source, outcome| print(source.prefix.strip_suffix('/').unwrap_or("."), outcome))
    });

    let Printer { rows, answering, failed, unanalysed, .. } = printer;
    let (asked, reused) =
        (count(sources.found.len() + sources.unfetched.len(), "source"), reused.map_err(fail)?);
    let reused = if reused > 0 { format!(", {reused} from the cache") } else { String::new() };
    console::tell(&format!("asked {asked}{reused}: {} in {answering} of them\n", count(rows, "row")));
    match () {
        () if console::has_lost_output() => Err(Failed),
        () if failed > 0 => {
            Err(fail(format!("the answer is incomplete: {} failed", count(failed, "source"))))
        }
        () if unanalysed > 0 && shared.strict => {
            Err(fail(format!("--strict: {} could not be analysed", count(unanalysed, "file"))))
        }
        () => Ok(Verdict::Clean),
    }
}
