//! The benchmarks of speed, beside whichever peers and corpora it is given. `docs/benchmarks.md` has the method.
//!
//! ```text
//! cargo bench --profile dist --bench measure -- [PART...] [--npm DIR] [--semgrep BINARY --semgrep-rules FILE] ...
//! ```
//!
//! It prints Markdown tables, and exits 1 if a target is missed. The targets are for `dist`;
//! `--profile measure` rebuilds far sooner after an edit.

mod datalog;
mod growth;
mod peers;
mod process;
mod shapes;
mod stages;
mod values;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Parser, ValueEnum};

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Part {
    /// `check` and `query` beside Semgrep and oxlint, and on two threads
    Peers,
    /// Ten times the input, in awkward shapes
    Growth,
    /// `run` beside Soufflé and compiled Ascent
    Datalog,
    /// `run` on two threads beside one
    Threads,
    /// Lines a second of each stage
    Stages,
    /// The methods of value numbering
    Values,
}

/// A bare name is looked for in PATH. Anything else is made absolute, since commands run in other folders.
fn absolute(text: &str) -> Result<PathBuf, String> {
    let path = PathBuf::from(text);
    match path.components().count() {
        1 if !path.exists() => Ok(path),
        _ if path.exists() => std::path::absolute(path).map_err(|error| error.to_string()),
        _ => Err("no such file or folder".to_owned()),
    }
}

#[derive(Parser)]
struct Args {
    /// The default is all of them
    parts: Vec<Part>,
    /// The build to measure
    #[arg(long, value_parser = absolute, default_value = env!("CARGO_BIN_EXE_ssalog"))]
    binary: PathBuf,
    /// A folder of JavaScript and TypeScript
    #[arg(long, value_parser = absolute)]
    npm: Option<PathBuf>,
    /// One large JavaScript file
    #[arg(long, value_parser = absolute)]
    large: Option<PathBuf>,
    /// A folder of Yak scripts
    #[arg(long, value_parser = absolute)]
    yak: Option<PathBuf>,
    #[arg(long, value_parser = absolute, requires = "semgrep_rules")]
    semgrep: Option<PathBuf>,
    /// One taint rule, from a request to a shell
    #[arg(long, value_parser = absolute)]
    semgrep_rules: Option<PathBuf>,
    #[arg(long, value_parser = absolute)]
    oxlint: Option<PathBuf>,
    #[arg(long, value_parser = absolute)]
    souffle: Option<PathBuf>,
    /// Soufflé's tests/example folder, for four of its programs
    #[arg(long, value_parser = absolute)]
    souffle_examples: Option<PathBuf>,
    /// Only the shapes whose names contain this
    #[arg(long, default_value = "")]
    shapes: String,
    /// The cheapest run counts
    #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u32).range(1..))]
    runs: u32,
    /// Be the Ascent process, for this workload and folder of facts
    #[arg(long, hide = true, num_args = 2)]
    ascent: Vec<String>,
    /// Cargo passes this
    #[arg(long, hide = true)]
    bench: bool,
}

/// Counts the targets that are missed.
#[derive(Default)]
struct Score {
    misses: usize,
}

impl Score {
    /// The figure as a table shows it.
    fn judge(&mut self, figure: String, is_met: bool) -> String {
        self.misses += usize::from(!is_met);
        if is_met { figure } else { format!("{figure} (missed)") }
    }
}

fn print_header(columns: &[&str]) {
    println!("\n| {} |\n|---|{}", columns.join(" | "), "--:|".repeat(columns.len() - 1));
}

fn main() -> ExitCode {
    let args = Args::parse();
    if let [workload, folder] = &args.ascent[..] {
        datalog::run_ascent(workload, folder.as_ref());
        return ExitCode::SUCCESS;
    }
    let mut score = Score::default();
    for part in
        Part::value_variants().iter().filter(|part| args.parts.is_empty() || args.parts.contains(part))
    {
        match part {
            Part::Peers => peers::measure(&args, &mut score),
            Part::Growth => growth::measure(&args, &mut score),
            Part::Datalog => datalog::measure(&args, &mut score),
            Part::Threads => datalog::measure_threads(&args, &mut score),
            Part::Stages => stages::measure(&args, &mut score),
            Part::Values => values::measure(&args, &mut score),
        }
    }
    println!("\nTargets missed: {}", score.misses);
    if score.misses == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
