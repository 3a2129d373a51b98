//! `check` and `query` on JavaScript, beside Semgrep and oxlint.
//!
//! Semgrep skips the files that lack a rule's words, so every tool gets a copy with one flow planted in each file.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use crate::process::{Job, Run, take_turns};
use crate::{Args, Score, print_header};

const IN_JAVASCRIPT: &str =
    "module.exports.canary__ = function (req, res) { require('child_process').exec(req.query.x); };";
const IN_TYPESCRIPT: &str = "import * as canary_cp__ from 'child_process';
export function canary__(req, res) { canary_cp__.exec(req.query.x); }";

/// The rules of oxlint that are nearest to an analysis of flow.
const OXLINT: &str =
    "--threads 1 --silent -A all -D no-unreachable -D no-constant-condition -D no-useless-assignment";

/// Copies a file or a folder, and says how many flows it planted.
fn plant(from: &Path, to: &Path) -> usize {
    if from.is_dir() {
        fs::create_dir_all(to).expect("the copy can be written");
        let entries = fs::read_dir(from).expect("the corpus can be listed").flatten();
        return entries.map(|entry| plant(&entry.path(), &to.join(entry.file_name()))).sum();
    }
    let name = from.to_string_lossy();
    let is_typescript = name.ends_with(".ts") && !name.ends_with(".d.ts");
    let flow = name.ends_with(".js").then_some(IN_JAVASCRIPT).or(is_typescript.then_some(IN_TYPESCRIPT));
    let mut text = fs::read(from).expect("the corpus can be read");
    text.extend(flow.iter().flat_map(|flow| format!("\n{flow}\n").into_bytes()));
    fs::write(to, text).expect("the copy can be written");
    usize::from(flow.is_some())
}

/// A fast run counts only if it has found a flow in each file that has one.
fn assert_found(run: &Run, planted: usize) {
    let report: serde_json::Value = serde_json::from_str(&run.stdout).expect("the report is JSON");
    let findings = report["findings"].as_array().expect("a report has findings").iter();
    let flows = findings.filter(|finding| finding["rule"] == "command-injection");
    let files: BTreeSet<&str> = flows.filter_map(|finding| finding["path"].as_str()).collect();
    assert_eq!(files.len(), planted, "not every planted flow was found");
}

impl Args {
    fn check(&self, flags: &str, path: &Path) -> Option<Job> {
        Some(Job::new(&self.binary, &format!("check --format json {flags}")).arg(path))
    }

    fn semgrep(&self, path: &Path) -> Option<Job> {
        let job =
            Job::new(self.semgrep.as_ref()?, "scan --metrics=off --disable-version-check --jobs 1 --json");
        Some(job.arg("--config").arg(self.semgrep_rules.as_ref()?).arg(path))
    }

    fn oxlint(&self, path: &Path) -> Option<Job> {
        Some(Job::new(self.oxlint.as_ref()?, OXLINT).arg(path))
    }
}

struct Table<'a>(&'a mut Score);

impl Table<'_> {
    /// `most` is the target for the ratio of CPU times.
    fn row(&mut self, work: &str, ours: &Run, (name, theirs): (&str, &Option<Run>), most: Option<f64>) {
        let Some(theirs) = theirs else { return println!("| {work} | {} | no {name} | | |", ours.shown()) };
        let ratio = ours.cpu / theirs.cpu;
        let judged = self.0.judge(format!("{ratio:.3}"), most.is_none_or(|most| ratio <= most));
        let target = most.map_or(String::new(), |most| most.to_string());
        println!("| {work} | {} | {name}: {} | {judged} | {target} |", ours.shown(), theirs.shown());
    }

    fn memory(&mut self, run: &Run, most: f64) {
        let judged = self.0.judge(format!("{:.0} MiB", run.mebibytes), run.mebibytes < most);
        println!("| The same, memory | {judged} | | | {most} MiB |");
    }
}

pub fn measure(args: &Args, score: &mut Score) {
    let scratch = tempfile::tempdir().expect("there is a temporary folder");
    let mut table = Table(score);
    print_header(&["Work", "ssalog", "Beside", "Ratio", "Target"]);
    if let Some(corpus) = &args.npm {
        let copy = scratch.path().join("corpus");
        corpus_rows(args, &copy, plant(corpus, &copy), &mut table);
    }
    if let Some(file) = &args.large {
        let copy = scratch.path().join("large.js");
        let planted = plant(file, &copy);
        let [ours, oxlint] = take_turns([args.check("--jobs 1", &copy), args.oxlint(&copy)], args.runs);
        let ours = ours.expect("it has run");
        assert_found(&ours, planted);
        table.row("`check`, the large file", &ours, ("oxlint", &oxlint), Some(8.0));
        table.memory(&ours, 2048.0);
    }
    let line = scratch.path().join("line.js");
    fs::write(&line, IN_JAVASCRIPT).expect("the file can be written");
    let [ours, semgrep] = take_turns([args.check("--jobs 1", &line), args.semgrep(&line)], args.runs);
    let ours = ours.expect("it has run");
    assert_found(&ours, 1);
    table.row("`check`, one line", &ours, ("Semgrep", &semgrep), Some(0.02));
}

fn corpus_rows(args: &Args, corpus: &Path, planted: usize, table: &mut Table<'_>) {
    let jobs = [
        args.check("--jobs 1 --select command-injection", corpus),
        args.check("--jobs 1", corpus),
        args.check("--jobs 2", corpus),
        Some(Job::new(&args.binary, "query --jobs 1 --format tsv call_to(c,name)").arg(corpus)),
        args.semgrep(corpus),
        args.oxlint(corpus),
    ];
    let [Some(one), Some(all), Some(parallel), Some(query), semgrep, oxlint] = take_turns(jobs, args.runs)
    else {
        unreachable!("ssalog is always there")
    };
    assert_found(&one, planted);
    assert!(all.stdout == parallel.stdout, "two threads give another report than one");
    table.row("`check --select command-injection`", &one, ("Semgrep", &semgrep), Some(0.05));
    table.row("`check`", &all, ("Semgrep", &semgrep), Some(0.1));
    table.row("The same", &all, ("oxlint", &oxlint), None);
    table.memory(&all, 1024.0);
    let speedup = all.wall / parallel.wall;
    let judged = table.0.judge(format!("{speedup:.2}"), speedup >= 1.6);
    println!(
        "| Two threads, wall clock | {:.3} s | one: {:.3} s | {judged} | 1.6 or more |",
        parallel.wall, all.wall
    );
    table.row("`query` on `call_to`", &query, ("`check`", &Some(all)), Some(0.5));
}
