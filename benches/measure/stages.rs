//! Lines of Yak for each CPU second, stage by stage, with every stored relation computed.
//!
//! The profile is in wall-clock time, so the CPU time of the process is shared among the stages in its proportions.

use std::fs;
use std::path::Path;

use crate::process::Job;
use crate::shapes::repeat;
use crate::{Args, Score, print_header};

/// Output, and no part of the analysis.
const WRITING: &str = "write the database";
/// Lines a CPU second, for all other stages together, on real scripts.
const TARGET: f64 = 100_000.0;

/// A script in the manner of a scanner's plugin.
fn script(checks: usize) -> String {
    const CHECK: &str = r#"
check# = func(path) {
    packet = f"GET /${path}/# HTTP/1.1\r\nHost: ${target}\r\n\r\n"
    try {
        response, _ = poc.HTTP(packet, poc.timeout(#))~
        for line in string(response).Split("\n") {
            if line.Contains("marker#") && !seen.Has(line) {
                seen.Set(line, path)
                hits++
            }
        }
    } catch err {
        yakit.Error("check #: %v", err)
    }
}
if hits < # {
    check#("admin")
}
"#;
    format!(
        "target = cli.String(\"target\")\nseen = {{}}\nhits = 0\n{}println(hits)\n",
        repeat(checks, CHECK)
    )
}

/// The lines of the files that can be analysed.
fn lines(args: &Args, sources: &Path) -> usize {
    let answer = Job::new(&args.binary, "query --format json file(path,_,\"ok\")").arg(sources).run().stdout;
    let rows: Vec<serde_json::Value> = serde_json::from_str(&answer).expect("the answer is JSON");
    let read = |row: &serde_json::Value| fs::read_to_string(row["path"].as_str()?).ok();
    rows.iter().map(|row| read(row).expect("the file was analysed").lines().count()).sum()
}

pub fn measure(args: &Args, score: &mut Score) {
    let generated = tempfile::tempdir().expect("there is a temporary folder");
    for n in 0..200 {
        fs::write(generated.path().join(format!("{n}.yak")), script(1 + n % 20)).expect("it can be written");
    }
    let sources = args.yak.as_deref().unwrap_or(generated.path());
    let run = Job::new(&args.binary, "facts --profile --jobs 1 -o facts").arg(sources).cheapest(args.runs);
    let (lines, stages) = (lines(args, sources) as f64, run.stages());
    let wall: f64 = stages.iter().map(|(_, milliseconds)| milliseconds).sum();
    print_header(&["Stage", "CPU ms", "Lines a CPU second"]);
    let mut analysis = 0.0;
    for (stage, milliseconds) in stages {
        let seconds = run.cpu * milliseconds / wall;
        println!("| {stage} | {:.0} | {:.0} |", seconds * 1e3, lines / seconds);
        analysis += if stage == WRITING { 0.0 } else { seconds };
    }
    let speed =
        score.judge(format!("{:.0}", lines / analysis), args.yak.is_none() || lines / analysis >= TARGET);
    println!("| all but writing | {:.0} | {speed} |", analysis * 1e3);
}
