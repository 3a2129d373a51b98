//! `ssalog run` beside compiled Ascent and Soufflé's interpreter, in CPU time and peak memory.
//!
//! Every engine runs as a process of its own and reads the same files, and their results must agree.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use ascent::ascent_run;

use crate::process::{Job, Run, take_turns};
use crate::{Args, Score, print_header};

const EXAMPLES: [&str; 4] = ["hmmer", "access-policy", "catalan", "tak"];
/// The least speed-up over Soufflé's interpreter in the geometric mean, and the most time beside Ascent's.
const MIN_SPEEDUP: f64 = 3.0;
const MAX_ASCENT_RATIO: f64 = 2.0;

/// The least speed-up on two threads, and how many times larger its workloads are.
const MIN_SHARED_SPEEDUP: f64 = 1.5;
const LARGE: i32 = 4;

fn write_facts(folder: &Path, scale: i32) {
    let variables = 20_000 * scale;
    let mut rng = fastrand::Rng::with_seed(1);
    let write = |name: &str, pairs: BTreeSet<(i32, i32)>| {
        let text: String = pairs.iter().map(|(a, b)| format!("{a}\t{b}\n")).collect();
        fs::write(folder.join(format!("{name}.facts")), text).unwrap();
    };
    write("link", (0..3200 * scale).map(|_| (rng.i32(0..1500 * scale), rng.i32(0..1500 * scale))).collect());
    for (name, count) in [("takes_address", 5000), ("copies", 14_500), ("loads", 1200), ("stores", 1200)] {
        // Three statements in a hundred relate variables that are far apart.
        let statement = |_| {
            let p = rng.i32(0..variables);
            let distance = if rng.u8(..100) < 3 { rng.i32(0..variables) } else { rng.i32(-60..60) };
            (p, (p + distance).rem_euclid(variables))
        };
        write(name, (0..count * scale).map(statement).collect());
    }
}

pub fn run_ascent(workload: &str, folder: &Path) {
    let read = |name: &str| -> Vec<(u32, u32)> {
        let text = fs::read_to_string(folder.join(format!("{name}.facts"))).unwrap();
        let pairs = text.lines().map(|line| line.split_once('\t').unwrap());
        pairs.map(|(a, b)| (a.parse().unwrap(), b.parse().unwrap())).collect()
    };
    if workload == "closure" {
        let result = ascent_run! {
            relation link(u32, u32) = read("link");
            relation reaches(u32, u32);
            reaches(a, b) <-- link(a, b);
            reaches(a, c) <-- reaches(a, b), link(b, c);
        };
        println!("reaches\t{}", result.reaches.len());
    } else {
        let result = ascent_run! {
            relation takes_address(u32, u32) = read("takes_address");
            relation copies(u32, u32) = read("copies");
            relation loads(u32, u32) = read("loads");
            relation stores(u32, u32) = read("stores");
            relation may_point(u32, u32);
            may_point(p, q) <-- takes_address(p, q);
            may_point(p, t) <-- copies(p, q), may_point(q, t);
            may_point(p, t) <-- loads(p, q), may_point(q, cell), may_point(cell, t);
            may_point(cell, t) <-- stores(p, q), may_point(p, cell), may_point(q, t);
        };
        println!("may_point\t{}", result.may_point.len());
    }
}

/// The lines that an engine printed or wrote, sorted.
fn results(run: &Run) -> Vec<String> {
    let written =
        run.files.iter().flat_map(|(name, text)| text.lines().map(move |line| format!("{name}: {line}")));
    let mut lines: Vec<String> = run.stdout.lines().map(str::to_owned).chain(written).collect();
    lines.sort();
    lines
}

pub fn measure(args: &Args, score: &mut Score) {
    let generated = tempfile::tempdir().unwrap();
    write_facts(generated.path(), 1);
    let own = Path::new(env!("CARGO_MANIFEST_DIR")).join("benches/measure");
    let mut programs =
        ["closure", "andersen"].map(|name| (name, own.clone(), generated.path().to_owned())).to_vec();
    if let Some(examples) = &args.souffle_examples {
        programs.extend(EXAMPLES.map(|name| (name, examples.join(name), examples.join(name).join("facts"))));
    }
    print_header(&["Program", "ssalog", "Soufflé", "Speed-up", "Ascent", "Time ratio"]);
    let mut speedups = Vec::new();
    for (name, folder, facts) in programs {
        let engine = |binary: &Path, words: &str| {
            let job = Job::new(binary, words).arg(folder.join(format!("{name}.dl")));
            if facts.is_dir() { job.arg("-F").arg(&facts) } else { job }
        };
        let engines = [
            Some(engine(&args.binary, "run -w -j1")),
            args.souffle.as_ref().map(|binary| engine(binary, "-w")),
            (folder == own)
                .then(|| Job::new(&std::env::current_exe().unwrap(), "--ascent").arg(name).arg(&facts)),
        ];
        let [Some(ours), souffle, ascent] = take_turns(engines, args.runs) else {
            unreachable!("it has run")
        };
        let expected = results(&ours);
        let agree = souffle.iter().chain(&ascent).all(|run| results(run) == expected);
        assert!(agree && !expected.is_empty(), "engines differ on {name}");
        let ratio = ascent.as_ref().map(|run| ours.cpu / run.cpu);
        let cells = [
            Some(ours.shown()),
            souffle.as_ref().map(Run::shown),
            souffle.as_ref().map(|run| format!("{:.1}", run.cpu / ours.cpu)),
            ascent.as_ref().map(Run::shown),
            ratio.map(|ratio| score.judge(format!("{ratio:.2}"), ratio <= MAX_ASCENT_RATIO)),
        ];
        println!("| {name} | {} |", cells.map(Option::unwrap_or_default).join(" | "));
        speedups.extend(souffle.map(|run| (run.cpu / ours.cpu).ln()));
    }
    if !speedups.is_empty() {
        let mean = (speedups.iter().sum::<f64>() / speedups.len() as f64).exp();
        println!(
            "\nSpeed-up over Soufflé, geometric mean: {}",
            score.judge(format!("{mean:.1}"), mean >= MIN_SPEEDUP)
        );
    }
}

/// One thread beside two, by the clock.
pub fn measure_threads(args: &Args, score: &mut Score) {
    let generated = tempfile::tempdir().unwrap();
    write_facts(generated.path(), LARGE);
    print_header(&["Program", "One thread", "Two threads", "Speed-up"]);
    for name in ["closure", "andersen"] {
        let program = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("benches/measure/{name}.dl"));
        let job = |words| Some(Job::new(&args.binary, words).arg(&program).arg("-F").arg(generated.path()));
        let [Some(one), Some(two)] = take_turns(["run -w -j1", "run -w -j2"].map(job), args.runs) else {
            unreachable!("both have run")
        };
        assert!(results(&one) == results(&two), "threads differ on {name}");
        let ratio = one.wall / two.wall;
        let judged = score.judge(format!("{ratio:.2}"), ratio >= MIN_SHARED_SPEEDUP);
        println!("| {name} | {:.2} s | {:.2} s | {judged} |", one.wall, two.wall);
    }
}
