//! `ssalog run` beside compiled Ascent and Soufflé's interpreter, in CPU time and peak memory.
//!
//! ```text
//! cargo bench --bench datalog -- [--souffle BINARY] [--examples souffle/tests/example]
//! ```
//!
//! Every engine runs as a process of its own under GNU time, and reads the same files. The engines take
//! turns, the least of their runs counts, and their results must agree.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use ascent::ascent_run;
use clap::Parser;

const EXAMPLES: [&str; 4] = ["hmmer", "access-policy", "catalan", "tak"];

#[derive(Parser)]
struct Args {
    /// Soufflé's binary
    #[arg(long)]
    souffle: Option<PathBuf>,
    /// Soufflé's tests/example folder, for four of its programs
    #[arg(long)]
    examples: Option<PathBuf>,
    #[arg(long, default_value_t = 5)]
    runs: usize,
    /// Be the Ascent process, for this workload and folder of facts
    #[arg(long, hide = true, num_args = 2)]
    ascent: Vec<String>,
    /// Cargo passes this
    #[arg(long, hide = true)]
    bench: bool,
}

fn write_facts(folder: &Path) {
    const VARIABLES: i32 = 20_000;
    let mut rng = fastrand::Rng::with_seed(1);
    let write = |name: &str, pairs: BTreeSet<(i32, i32)>| {
        let text: String = pairs.iter().map(|(a, b)| format!("{a}\t{b}\n")).collect();
        fs::write(folder.join(format!("{name}.facts")), text).unwrap();
    };
    write("link", (0..3200).map(|_| (rng.i32(0..1500), rng.i32(0..1500))).collect());
    for (name, count) in [("takes_address", 5000), ("copies", 14_500), ("loads", 1200), ("stores", 1200)] {
        // Three statements in a hundred relate variables that are far apart.
        let statement = |_| {
            let p = rng.i32(0..VARIABLES);
            let distance = if rng.u8(..100) < 3 { rng.i32(0..VARIABLES) } else { rng.i32(-60..60) };
            (p, (p + distance).rem_euclid(VARIABLES))
        };
        write(name, (0..count).map(statement).collect());
    }
}

fn run_ascent(workload: &str, folder: &Path) {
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

#[derive(Clone, Copy)]
struct Cost {
    seconds: f64,
    megabytes: f64,
}

/// Runs a command in an empty folder. Returns its cost, and the lines that it printed or wrote, sorted.
fn measure(command: &[PathBuf]) -> (Cost, Vec<String>) {
    let folder = tempfile::tempdir().unwrap();
    let output = Command::new("time").args(["-f", "%U %S %M"]).args(command).current_dir(&folder).output();
    let output = output.expect("GNU time is installed");
    let stderr = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{command:?}: {stderr}");
    let figures: Vec<f64> = stderr.lines().last().unwrap().split(' ').map(|it| it.parse().unwrap()).collect();
    let mut lines: Vec<String> = String::from_utf8_lossy(&output.stdout).lines().map(str::to_owned).collect();
    for entry in fs::read_dir(&folder).unwrap().map(Result::unwrap) {
        let text = fs::read_to_string(entry.path()).unwrap();
        lines.extend(text.lines().map(|line| format!("{}: {line}", entry.file_name().display())));
    }
    lines.sort();
    // GNU time drops what is less than a hundredth of a second, so a short run is rounded up instead.
    (Cost { seconds: figures[0] + figures[1] + 0.01, megabytes: figures[2] / 1024.0 }, lines)
}

/// The least cost of each engine that is there.
fn compare(name: &str, engines: [Option<Vec<PathBuf>>; 3], runs: usize) -> [Option<Cost>; 3] {
    let (mut best, mut agreed) = ([None::<Cost>; 3], None);
    for _ in 0..runs {
        for (command, best) in engines.iter().zip(&mut best) {
            let Some((cost, lines)) = command.as_deref().map(measure) else { continue };
            assert!(
                !lines.is_empty() && *agreed.get_or_insert_with(|| lines.clone()) == lines,
                "engines differ on {name}"
            );
            *best = best.filter(|best| best.seconds < cost.seconds).or(Some(cost));
        }
    }
    best
}

fn main() {
    let args = Args::parse();
    if let [workload, folder] = &args.ascent[..] {
        return run_ascent(workload, Path::new(folder));
    }
    let generated = tempfile::tempdir().unwrap();
    write_facts(generated.path());
    let own = Path::new(env!("CARGO_MANIFEST_DIR")).join("benches/datalog");
    let mut programs =
        ["closure", "andersen"].map(|name| (name, own.clone(), generated.path().to_owned())).to_vec();
    if let Some(examples) = args.examples.map(|examples| examples.canonicalize().expect("the examples exist"))
    {
        programs.extend(EXAMPLES.map(|name| (name, examples.join(name), examples.join(name).join("facts"))));
    }
    // A bare name is looked for in PATH.
    let souffle = args.souffle.map(|binary| binary.canonicalize().unwrap_or(binary));

    println!(
        "| Program | ssalog, s / MB | Soufflé, s / MB | Speed-up | Memory ratio | Ascent, s / MB | Time ratio |"
    );
    println!("|---|---|---|---|---|---|---|");
    let mut speedups = Vec::new();
    for (name, folder, facts) in programs {
        let mut flags = vec!["-w".into(), folder.join(format!("{name}.dl"))];
        flags.extend(facts.is_dir().then(|| ["-F".into(), facts.clone()]).into_iter().flatten());
        let engines = [
            Some([&[env!("CARGO_BIN_EXE_ssalog").into(), "run".into()], &flags[..]].concat()),
            souffle.clone().map(|binary| [&[binary], &flags[..]].concat()),
            (folder == own)
                .then(|| vec![std::env::current_exe().unwrap(), "--ascent".into(), name.into(), facts]),
        ];
        let [Some(ours), souffle, ascent] = compare(name, engines, args.runs) else {
            panic!("--runs is at least 1")
        };
        let shown = |cost: Option<Cost>| cost.map(|it| format!("{:.2} / {:.0}", it.seconds, it.megabytes));
        let cells = [
            shown(Some(ours)),
            shown(souffle),
            souffle.map(|it| format!("{:.1}", it.seconds / ours.seconds)),
            souffle.map(|it| format!("{:.2}", ours.megabytes / it.megabytes)),
            shown(ascent),
            ascent.map(|it| format!("{:.2}", ours.seconds / it.seconds)),
        ];
        println!("| {name} | {} |", cells.map(Option::unwrap_or_default).join(" | "));
        speedups.extend(souffle.map(|it| (it.seconds / ours.seconds).ln()));
    }
    if !speedups.is_empty() {
        let mean = (speedups.iter().sum::<f64>() / speedups.len() as f64).exp();
        println!("\nSpeed-up over Soufflé, geometric mean: {mean:.1}");
    }
}
