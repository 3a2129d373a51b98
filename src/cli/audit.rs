//! `ssalog audit`: runs programs sealed off, and checks the facts about them.

use std::collections::BTreeMap;
use std::path::PathBuf;

use clap::builder::RangedU64ValueParser;
use serde_json::json;

use super::console::{self, Outcome, Verdict, count, fail};
use super::session::{Session, Shared, parse_size};
use crate::audit::{Audit, Budgets, Ending, Kind, Options, Violation, audit};
use crate::driver::Unit;
use crate::report::place;
use crate::source::{Language, SourceMap};

/// Runs of each program, unless `--seeds` or `--print` is given.
const SEEDS: u64 = 4;

/// Events are numbered in 32 bits, and a step has several.
const MOST_STEPS: u64 = 100_000_000;

#[derive(clap::Args, Debug)]
pub(crate) struct Args {
    /// Yak files, and folders of them
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
    /// Run each script once and print its own output; the report goes to standard error
    #[arg(long, conflicts_with = "seeds")]
    print: bool,
    /// The first seed. Even seeds make libraries gentle, odd ones as harsh as their models allow
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u32,
    /// Run each program with this many seeds
    #[arg(long, value_name = "N", default_value_t = SEEDS, value_parser = clap::value_parser!(u64).range(1..=1_000_000))]
    seeds: u64,
    /// Also run the optimised program, and compare its output and errors
    #[arg(long)]
    optimize: bool,
    /// Abandon a run after this many operations
    #[arg(long, value_name = "N", default_value_t = Budgets::default().steps,
          value_parser = RangedU64ValueParser::<usize>::new().range(1..=MOST_STEPS))]
    max_steps: usize,
    /// Abandon a run whose calls nest deeper
    #[arg(long, value_name = "N", default_value_t = Budgets::default().depth,
          value_parser = RangedU64ValueParser::<usize>::new().range(1..))]
    max_depth: usize,
    /// Abandon a run that allocates more; takes K, M and G
    #[arg(long, value_name = "BYTES", default_value_t = Budgets::default().memory as u64, value_parser = parse_size)]
    max_memory: u64,
    #[command(flatten)]
    shared: Shared,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    Text,
    Json,
}

struct Audited {
    path: String,
    sources: SourceMap,
    audit: Audit,
}

pub(crate) fn run(args: &Args) -> Outcome {
    let mut session = Session::start(&args.shared, &args.paths)?;
    if let Some(other) = session.found.inputs.iter().find(|input| input.language != Language::Yak) {
        return Err(fail(format!(
            "cannot audit {}: only Yak can be executed; name the .yak files",
            other.path
        )));
    }
    session.settings.keeps_lowered = true;
    let first = u64::from(args.seed);
    let memory = usize::try_from(args.max_memory).unwrap_or(usize::MAX);
    let options = Options {
        seeds: first..=first + if args.print { 0 } else { args.seeds - 1 },
        budgets: Budgets { steps: args.max_steps, depth: args.max_depth, memory },
        optimized: args.optimize,
    };
    let one = |_, unit: Unit<'_>| {
        let (lowered, analysis) = (unit.lowered.as_ref()?, unit.analysis()?);
        let mut audit = session.timed("audit", || audit(lowered, analysis, &options));
        audit.output.truncate(if args.print { usize::MAX } else { 0 });
        audit.output.shrink_to_fit();
        Some(Audited { path: unit.path().to_owned(), sources: unit.sources().clone(), audit })
    };
    let programs: Vec<Audited> = session.each(one).into_iter().flatten().collect();
    if programs.is_empty() {
        return Err(fail("no program could be audited"));
    }
    let color = if args.print { console::stderr_color() } else { console::stdout_color() };
    let totals = Totals::of(&programs);
    let report = match args.format {
        Format::Text => text_report(&programs, &totals, color),
        Format::Json => format!("{:#}\n", json_report(&programs, &totals)),
    };
    if args.print {
        programs.iter().try_for_each(|program| console::print_bytes(&program.audit.output))?;
        programs.iter().filter(|_| args.format == Format::Text).for_each(tell_ending);
        console::tell(&report);
    } else {
        console::print_text(&report)?;
    }
    session.finish(Verdict::found_if(totals.violations > 0))
}

/// Says why a script's output ends early, if it does.
fn tell_ending(program: &Audited) {
    match program.audit.endings.first() {
        Some(Ending::Failed(error, span)) => {
            let at = place(&program.sources, *span);
            console::warn(format!("{at}: the script ended with an uncaught error: {error}"));
        }
        Some(Ending::Stopped(stop)) => {
            console::warn(format!("{}: the run was abandoned: {}", program.path, stop.name()))
        }
        Some(Ending::Returned) | None => {}
    }
}

#[derive(Default)]
struct Totals {
    /// For each kind, the facts checked and the violations.
    kinds: BTreeMap<Kind, (usize, usize)>,
    endings: BTreeMap<&'static str, usize>,
    facts: usize,
    violations: usize,
    blocks: usize,
    blocks_reached: usize,
}

impl Totals {
    fn of(programs: &[Audited]) -> Totals {
        let mut totals =
            Totals { kinds: Kind::ALL.iter().map(|&kind| (kind, (0, 0))).collect(), ..Totals::default() };
        for Audited { audit, .. } in programs {
            audit.facts.iter().for_each(|(&kind, facts)| totals.kinds.entry(kind).or_default().0 += facts);
            audit
                .violations
                .iter()
                .for_each(|violation| totals.kinds.entry(violation.kind).or_default().1 += 1);
            audit
                .endings
                .iter()
                .for_each(|ending| *totals.endings.entry(ending_name(ending)).or_default() += 1);
            totals.facts += audit.facts.values().sum::<usize>();
            totals.violations += audit.violations.len();
            totals.blocks += audit.blocks;
            totals.blocks_reached += audit.blocks_reached;
        }
        totals
    }
}

fn ending_name(ending: &Ending) -> &'static str {
    match ending {
        Ending::Returned => "finished",
        Ending::Failed(..) => "uncaught-error",
        Ending::Stopped(stop) => stop.name(),
    }
}

fn text_report(programs: &[Audited], totals: &Totals, color: bool) -> String {
    let mut text = String::new();
    for program in programs {
        for Violation { kind, seed, diagnostic } in &program.audit.violations {
            let mut diagnostic = diagnostic.clone().help(format!("--seed {seed} --seeds 1 shows it again"));
            diagnostic.message = format!("{}: {}", kind.name(), diagnostic.message);
            text += &diagnostic.render(&program.sources, color);
        }
    }
    text += &format!("{:<22}{:>10}{:>10}\n", "kind of fact", "checked", "violated");
    for (kind, (facts, violations)) in totals.kinds.iter().filter(|(_, (facts, _))| *facts > 0) {
        text += &format!("{:<22}{facts:>10}{violations:>10}\n", kind.name());
    }
    let endings: Vec<String> = totals.endings.iter().map(|(name, runs)| format!("{runs} {name}")).collect();
    text + &format!(
        "\n{} of {}: {}\n{} of {} reached ({:.1}%)\n{} checked, {}\n",
        count(totals.endings.values().sum(), "run"),
        count(programs.len(), "program"),
        endings.join(", "),
        totals.blocks_reached,
        count(totals.blocks, "block"),
        100.0 * totals.blocks_reached as f64 / totals.blocks as f64,
        count(totals.facts, "fact"),
        count(totals.violations, "violation"),
    )
}

fn json_report(programs: &[Audited], totals: &Totals) -> serde_json::Value {
    let kinds = totals.kinds.iter().map(|(kind, (facts, violations))| {
        (kind.name().to_owned(), json!({"facts_checked": facts, "violations": violations}))
    });
    let programs = programs.iter().map(|Audited { path, sources, audit }| {
        let place = |span: crate::source::Span, message: &str| {
            let (line, column) = sources.position(span);
            json!({"path": sources.file(span.file).path(), "line": line, "column": column, "message": message})
        };
        let violated = audit.violations.iter().map(|Violation { kind, seed, diagnostic }| {
            json!({"kind": kind.name(), "seed": seed, "at": place(diagnostic.span, &diagnostic.message)})
        });
        let runs = audit.endings.iter().map(|ending| match ending {
            Ending::Failed(error, span) => json!({"ending": ending_name(ending), "at": place(*span, error)}),
            _ => json!({"ending": ending_name(ending)}),
        });
        json!({
            "path": path,
            "facts_checked": audit.facts.values().sum::<usize>(),
            "violations": audit.violations.len(),
            "blocks": audit.blocks,
            "blocks_reached": audit.blocks_reached,
            "runs": runs.collect::<Vec<_>>(),
            "violated": violated.collect::<Vec<_>>(),
        })
    });
    json!({
        "version": 1,
        "facts_checked": totals.facts,
        "violations": totals.violations,
        "blocks": totals.blocks,
        "blocks_reached": totals.blocks_reached,
        "kinds": kinds.collect::<serde_json::Map<_, _>>(),
        "endings": totals.endings,
        "programs": programs.collect::<Vec<_>>(),
    })
}
