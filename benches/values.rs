//! How the cost of value numbering grows, and what each method finds.
//!
//! `cargo bench --bench values` compares sizes of generated programs, and fails if the time for an instruction grows
//! too much. `cargo bench --bench values -- FOLDER` compares the three methods on the scripts in a folder.
//! Times are those of the `facts` stage of `--profile` on one thread, the least of several runs.

use std::path::Path;
use std::process::{Command, ExitCode};

const RUNS: usize = 3;
/// How much slower an instruction may be in the larger program of a pair.
const MAX_RATIO: f64 = 2.5;

/// Everything that is stored about values: numbers, constraints and opportunities.
const EVERYTHING: &str = "in_bounds(v)";
const NUMBERS_ONLY: &str = "number_kind(n, \"none\")";

/// The rows of a query's answer, and the milliseconds that its facts took.
fn query(goal: &str, path: &Path, numbering: &str) -> (usize, f64) {
    let output = Command::new(env!("CARGO_BIN_EXE_ssalog"))
        .args(["query", goal, "--format", "tsv", "--profile", "--jobs", "1", "--numbering", numbering])
        .arg(path)
        .output()
        .expect("the binary runs");
    let profile = String::from_utf8_lossy(&output.stderr);
    let time =
        profile.lines().find_map(|line| line.strip_prefix("facts")?.split_whitespace().next()?.parse().ok());
    let rows = output.stdout.iter().filter(|&&byte| byte == b'\n').count().saturating_sub(1);
    (rows, time.unwrap_or_else(|| panic!("no profile in:\n{profile}")))
}

fn time(goal: &str, path: &Path, numbering: &str) -> f64 {
    (0..RUNS).map(|_| query(goal, path, numbering).1).fold(f64::INFINITY, f64::min)
}

fn instructions(path: &Path) -> usize {
    query("instruction(v, _, _, _)", path, "egraph").0
}

const START: &str = "a, b, n = randn(0, 9), randn(0, 9), randn(0, 9); x, y = a, a; o = {\"f\": a, \"g\": b}; xs = make([]int, n)\n";

/// One function of arithmetic, branches, loops, stores and loads, all of which the numbering can see into.
fn mixed(pieces: usize) -> String {
    let piece = |k| {
        format!(
            "if x > {k} {{ o.g = x + b; x = x ^ {k} }} else {{ y = y + o.f }}\n\
             for i = 0; i < len(xs); i++ {{ y = y + xs[i] * (a + b); o.g = i }}\nprintln(o.f + x, b + a)\n"
        )
    };
    format!("{START}{}", (0..pieces).map(piece).collect::<String>())
}

/// So many loops, in nests of this depth.
fn nests(loops: usize, depth: usize) -> String {
    let head = |level| {
        format!(
            "for i{level} = 0; i{level} < 10; i{level}++ {{ x = x ^ i{level}; y = y ^ i{level}; o.g = x\n"
        )
    };
    let nest =
        format!("{}{}\n", (0..depth).map(head).collect::<String>(), "println(x - y, o.f) }\n".repeat(depth));
    format!("{START}{}", nest.repeat(loops / depth))
}

fn scaling() -> ExitCode {
    let folder = tempfile::tempdir().expect("there is a temporary folder");
    let measure = |name: &str, source: String| {
        let path = folder.path().join("generated.yak");
        std::fs::write(&path, source).expect("the program can be written");
        let count = instructions(&path);
        let [numbers, all] =
            [NUMBERS_ONLY, EVERYTHING].map(|goal| time(goal, &path, "egraph") * 1e3 / count as f64);
        println!("{name:<20}{count:>14}{numbers:>12.2}{all:>12.2}");
        all
    };
    println!(
        "{:<20}{:>14}{:>12}{:>12}   (µs an instruction)",
        "program", "instructions", "numbers", "everything"
    );
    let sizes = [("mixed, small", 286), ("mixed, medium", 900), ("mixed, large", 2860)]
        .map(|(name, size)| measure(name, mixed(size)));
    let depths = [1, 4, 16].map(|depth| measure(&format!("loops {depth} deep"), nests(1600, depth)));
    let ratios = [sizes[2] / sizes[0], depths[2] / depths[0]];
    println!("large against small: {:.2}; 16 deep against 1 deep: {:.2}", ratios[0], ratios[1]);
    if ratios.iter().all(|&ratio| ratio <= MAX_RATIO) { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

fn methods(folder: &Path) {
    let goals = [
        ("redundant", "redundant(v, _)"),
        ("constant", "constant(v, _), !literal(v, _)"),
        ("hoistable", "hoistable(v, _)"),
        ("decided", "decided(v, _)"),
        ("in bounds", "in_bounds(v)"),
    ];
    println!("{} instructions", instructions(folder));
    println!(
        "{:<12}{}{:>12}{:>12}",
        "method",
        goals.map(|(name, _)| format!("{name:>12}")).concat(),
        "numbers, ms",
        "all, ms"
    );
    for method in ["local", "dominator", "egraph"] {
        let counts = goals.map(|(_, goal)| format!("{:>12}", query(goal, folder, method).0)).concat();
        let [numbers, all] = [NUMBERS_ONLY, EVERYTHING].map(|goal| time(goal, folder, method));
        println!("{method:<12}{counts}{numbers:>12.0}{all:>12.0}");
    }
}

fn main() -> ExitCode {
    match std::env::args().skip(1).find(|argument| !argument.starts_with('-')) {
        Some(folder) => methods(Path::new(&folder)),
        None => return scaling(),
    }
    ExitCode::SUCCESS
}
