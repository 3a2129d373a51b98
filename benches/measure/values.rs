//! How the cost of value numbering grows, and what each method finds.
//!
//! Times are those of the `facts` stage of `--profile` on one thread.

use std::path::Path;

use crate::process::Job;
use crate::{Args, Score, print_header};

/// How much slower an instruction may be in the larger program of a pair.
const MAX_RATIO: f64 = 2.5;

/// Everything that is stored about values: numbers, constraints and opportunities.
const EVERYTHING: &str = "in_bounds(v)";
const NUMBERS_ONLY: &str = "value_number_kind(n, \"constant\")";

/// The rows of a query's answer, and the milliseconds that its facts took.
fn query(args: &Args, goal: &str, path: &Path, numbering: &str) -> (usize, f64) {
    let job = Job::new(&args.binary, "query --format tsv --profile --jobs 1 --numbering").arg(numbering);
    let run = job.arg(goal).arg(path).cheapest(args.runs);
    let facts = run.stages().into_iter().find(|(stage, _)| stage == "facts");
    (run.stdout.lines().count().saturating_sub(1), facts.expect("facts are a stage").1)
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

fn scaling(args: &Args, score: &mut Score) {
    let folder = tempfile::tempdir().expect("there is a temporary folder");
    let measure = |name: &str, source: String| {
        let path = folder.path().join("generated.yak");
        std::fs::write(&path, source).expect("the program can be written");
        let count = query(args, "instruction(v, _, _, _)", &path, "egraph").0;
        let [numbers, all] =
            [NUMBERS_ONLY, EVERYTHING].map(|goal| query(args, goal, &path, "egraph").1 * 1e3 / count as f64);
        println!("| {name} | {count} | {numbers:.2} | {all:.2} |");
        all
    };
    print_header(&["Program", "Instructions", "Numbers, µs each", "With constraints and uses"]);
    let sizes =
        [("mixed, small", 286), ("mixed, large", 2860)].map(|(name, size)| measure(name, mixed(size)));
    let depths = [1, 16].map(|depth| measure(&format!("loops {depth} deep"), nests(1600, depth)));
    let [size, depth] = [sizes, depths]
        .map(|[less, more]| score.judge(format!("{:.2}", more / less), more / less <= MAX_RATIO));
    println!("\nLarge against small: {size}. 16 deep against 1 deep: {depth}.");
}

fn methods(args: &Args, folder: &Path) {
    let goals = [
        "redundant(v, _)",
        "constant(v, _), !literal(v, _)",
        "hoistable(v, _)",
        "decided(v, _)",
        "in_bounds(v)",
    ];
    print_header(&[&["Method"], &goals[..], &["Numbers, ms", "With constraints and uses"]].concat());
    for method in ["local", "dominator", "egraph"] {
        let counts = goals.map(|goal| query(args, goal, folder, method).0.to_string()).join(" | ");
        let [numbers, all] = [NUMBERS_ONLY, EVERYTHING].map(|goal| query(args, goal, folder, method).1);
        println!("| `{method}` | {counts} | {numbers:.0} | {all:.0} |");
    }
}

pub fn measure(args: &Args, score: &mut Score) {
    scaling(args, score);
    if let Some(folder) = &args.yak {
        methods(args, folder);
    }
}
