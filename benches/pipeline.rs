//! Lines of source for each CPU second, stage by stage, with every stored relation computed.
//!
//! ```text
//! cargo bench --bench pipeline -- [FOLDER] [--binary SSALOG] [--runs N]
//! ```
//!
//! Each run is `ssalog facts --profile` on one thread, and the cheapest counts. The profile is in wall-clock time,
//! so the CPU time of the process is shared among the stages in its proportions. With no folder, the benchmark
//! measures generated scripts, and then how the cost of some awkward shapes grows with ten times the input.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use clap::Parser;

/// Output, and no part of the analysis.
const WRITING: &str = "write the database";
/// The sizes of each shape, in lines, roughly.
const SIZES: [usize; 2] = [4_000, 40_000];
/// How much more ten times the input may cost. Quadratic growth would be 100.
const MAX_GROWTH: f64 = 30.0;

#[derive(Parser)]
struct Args {
    /// Sources to measure, in place of generated ones
    folder: Option<PathBuf>,
    /// The binary to measure
    #[arg(long, default_value = env!("CARGO_BIN_EXE_ssalog"))]
    binary: PathBuf,
    #[arg(long, default_value_t = 5, value_parser = clap::value_parser!(u32).range(1..))]
    runs: u32,
    /// Cargo passes this
    #[arg(long, hide = true)]
    bench: bool,
}

/// The CPU seconds of each stage.
struct Profile(Vec<(String, f64)>);

impl Profile {
    fn analysis(&self) -> f64 {
        self.0.iter().filter(|(stage, _)| stage != WRITING).map(|(_, seconds)| seconds).sum()
    }
}

impl Args {
    fn run_once(&self, sources: &Path) -> Profile {
        let scratch = tempfile::tempdir().expect("there is a temporary folder");
        // Bash times to a millisecond, and GNU time only to a hundredth of a second.
        let output = Command::new("bash")
            .args(["-c", "TIMEFORMAT='%3U %3S'; time \"$@\"", "bash"])
            .arg(&self.binary)
            .args(["facts", "--profile", "--jobs", "1", "-o"])
            .args([&scratch.path().join("facts"), sources])
            .env("LC_ALL", "C")
            .output()
            .expect("bash is installed");
        let report = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.success(), "{report}");
        let number = |text: &str| text.parse::<f64>().unwrap_or_else(|_| panic!("no profile in:\n{report}"));
        let cpu: f64 = report.lines().last().unwrap_or_default().split(' ').map(number).sum();
        let table = report.lines().skip_while(|line| !line.starts_with("stage (")).skip(1);
        let stage = |line: &str| {
            let words: Vec<&str> = line.split_whitespace().collect();
            let [name @ .., milliseconds, _share] = &words[..] else { return None };
            Some((name.join(" "), number(milliseconds)))
        };
        let stages: Vec<(String, f64)> = table.map_while(stage).collect();
        let wall: f64 = stages.iter().map(|(_, milliseconds)| milliseconds).sum();
        assert!(wall > 0.0, "no profile in:\n{report}");
        Profile(stages.into_iter().map(|(name, milliseconds)| (name, cpu * milliseconds / wall)).collect())
    }

    fn profile(&self, sources: &Path) -> Profile {
        let runs = (0..self.runs).map(|_| self.run_once(sources));
        runs.min_by(|a, b| a.analysis().total_cmp(&b.analysis())).expect("there is at least one run")
    }

    /// The files that can be analysed, and their lines.
    fn size(&self, sources: &Path) -> (usize, usize) {
        let output = Command::new(&self.binary)
            .args(["query", "--format", "json", "file(path, _, \"ok\")"])
            .arg(sources)
            .output()
            .expect("the binary runs");
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        let rows: Vec<serde_json::Value> =
            serde_json::from_slice(&output.stdout).expect("the answer is JSON");
        let read = |row: &serde_json::Value| fs::read_to_string(row["path"].as_str()?).ok();
        (rows.len(), rows.iter().map(|row| read(row).expect("the file was analysed").lines().count()).sum())
    }

    fn print_stages(&self, sources: &Path) {
        let ((files, lines), profile) = (self.size(sources), self.profile(sources));
        println!(
            "{files} files, {lines} lines\n\n{:<24}{:>10}{:>20}",
            "stage", "CPU ms", "lines a CPU second"
        );
        let row = |stage: &str, seconds: f64| {
            println!("{stage:<24}{:>10.0}{:>20.0}", seconds * 1e3, lines as f64 / seconds);
        };
        profile.0.iter().for_each(|(stage, seconds)| row(stage, *seconds));
        row("all but writing", profile.analysis());
        row("all", profile.0.iter().map(|(_, seconds)| seconds).sum());
    }

    /// Says whether every shape stayed within [`MAX_GROWTH`].
    fn print_growth(&self, scratch: &Path) -> bool {
        println!("\n{:<24}{:>10}{:>12}{:>8}", "shape", "small, ms", "large, ms", "ratio");
        let (path, mut within) = (scratch.join("shape.yak"), true);
        for ((name, small), (_, large)) in shapes(SIZES[0]).into_iter().zip(shapes(SIZES[1])) {
            let [small, large] = [small, large].map(|source| {
                fs::write(&path, source).expect("the program can be written");
                self.profile(&path).analysis() * 1e3
            });
            println!("{name:<24}{small:>10.0}{large:>12.0}{:>8.1}", large / small);
            within &= large / small <= MAX_GROWTH;
        }
        within
    }
}

/// The pattern `count` times over. `#` stands for the number of the copy, from 1, and `@` for the one before.
fn repeat(count: usize, pattern: &str) -> String {
    (1..=count).map(|n| pattern.replace('#', &n.to_string()).replace('@', &(n - 1).to_string())).collect()
}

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

/// Programs on which a simple algorithm would be quadratic.
fn shapes(lines: usize) -> Vec<(&'static str, String)> {
    let nest = repeat(50, "for x > # {\n") + "y++\n" + &"}\n".repeat(50);
    let calls = repeat(lines / 2, "x# = 0\nf# = a => { x# = a; return f@(a) }\n");
    let shapes = [
        ("branches in a row", repeat(lines / 2, "if x > # { y++\n} else { y-- }\n")),
        ("early returns", repeat(lines, "if x == # { return # }\n")),
        ("one switch", format!("switch x {{\n{}}}\n", repeat(lines, "case #: y = #\n"))),
        ("one try", format!("try {{\n{}}} catch {{ x = y }}\n", repeat(lines, "y = #; println(x)\n"))),
        ("loops 50 deep", nest.repeat(lines / 100)),
        ("unknown calls", format!("o = {{}}\n{}", repeat(lines, "o.a = unknown#(o.a)\n"))),
        ("one callee", format!("same = a => a\n{}", repeat(lines, "y = same(y + #)\n"))),
        ("a chain of closures", format!("f0 = a => a\n{calls}y = f{}(x)\n", lines / 2)),
    ];
    shapes.map(|(name, body)| (name, format!("x = randn(1, 9); y = 0\n{body}println(x, y)\n"))).into()
}

fn main() -> ExitCode {
    let args = Args::parse();
    if let Some(folder) = &args.folder {
        args.print_stages(folder);
        return ExitCode::SUCCESS;
    }
    let scratch = tempfile::tempdir().expect("there is a temporary folder");
    for n in 0..200 {
        fs::write(scratch.path().join(format!("{n}.yak")), script(1 + n % 20)).expect("it can be written");
    }
    args.print_stages(scratch.path());
    if args.print_growth(scratch.path()) { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
