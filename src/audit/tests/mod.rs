//! The audit of generated programs, and of those that once showed a wrong fact.

pub(crate) mod generate;
mod planted;
mod sealed;
mod shrink;

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};

use rayon::prelude::*;

use super::{Audit, Budgets, Ending, Kind, Options, audit};
use crate::analysis::analyze;
use crate::frontend::{self, Limits, Status};
use crate::ir::Program;
use crate::models::Models;

const OPTIONS: Options = Options {
    seeds: 0..=1,
    budgets: Budgets { steps: 20_000, depth: 100, memory: 16 << 20 },
    optimized: true,
};

fn lower(text: &str, models: &Models) -> Option<Program> {
    let built = frontend::yak::build("test.yak", text.to_owned(), models, Limits::default(), &|_, _| {
        Err(String::new())
    });
    (built.status == Status::Ok).then_some(built.program)
}

/// `None` if the text does not parse.
fn audit_text(text: &str, options: &Options) -> Option<(Program, Audit)> {
    let models = Models::yak();
    let lowered = lower(text, &models)?;
    let audit = audit(&lowered, &analyze(lowered.clone(), &models, &[]), options);
    Some((lowered, audit))
}

fn render(program: &Program, audit: &Audit) -> String {
    let drawn = audit.violations.iter().take(2).map(|violation| {
        format!(
            "{}, seed {}: {}",
            violation.kind.name(),
            violation.seed,
            violation.diagnostic.render(&program.sources, false)
        )
    });
    drawn.collect()
}

/// The audit of a program, or the kind of its first violation. `None` stands for a panic.
fn attempt(text: &str) -> Result<Option<Audit>, Option<Kind>> {
    let audit = catch_unwind(AssertUnwindSafe(|| audit_text(text, &OPTIONS)))
        .map_err(|_| None)?
        .map(|(_, audit)| audit);
    match audit.iter().flat_map(|audit| &audit.violations).map(|violation| violation.kind).min() {
        Some(kind) => Err(Some(kind)),
        None => Ok(audit),
    }
}

#[derive(Default)]
struct Tally {
    programs: usize,
    finished: usize,
    blocks: usize,
    blocks_reached: usize,
    facts: BTreeMap<Kind, usize>,
    /// The seeds that fail, by the kind of failure.
    failures: BTreeMap<Option<Kind>, Vec<u64>>,
}

/// Audits a program for each seed. It panics with a shrunk program for each kind of failure.
fn audit_generated(seeds: std::ops::Range<u64>) -> Tally {
    let mut tally = Tally::default();
    let all: Vec<u64> = seeds.collect();
    for seeds in all.chunks(1000) {
        let attempts: Vec<_> = seeds.par_iter().map(|&seed| attempt(&generate::program(seed))).collect();
        for (&seed, attempt) in seeds.iter().zip(attempts) {
            match attempt {
                Err(kind) => tally.failures.entry(kind).or_default().push(seed),
                Ok(None) => panic!("the program of seed {seed} does not parse:\n{}", generate::program(seed)),
                Ok(Some(audit)) => {
                    tally.programs += 1;
                    tally.finished += usize::from(audit.endings[0] == Ending::Returned);
                    tally.blocks += audit.blocks;
                    tally.blocks_reached += audit.blocks_reached;
                    audit
                        .facts
                        .iter()
                        .for_each(|(&kind, facts)| *tally.facts.entry(kind).or_default() += facts);
                }
            }
        }
    }
    for (&kind, seeds) in &tally.failures {
        let shortest =
            seeds.iter().map(|&seed| (generate::program(seed), seed)).min_by_key(|(text, _)| text.len());
        let (text, seed) = shortest.expect("a failure has a seed");
        let text = shrink::shrink(text, |text| attempt(text).err() == Some(kind));
        println!(
            "{} programs fail with {}; that of seed {seed} shrinks to\n{text}",
            seeds.len(),
            kind.map_or("a panic", Kind::name)
        );
        if let Some((program, audit)) = kind.and_then(|_| audit_text(&text, &OPTIONS)) {
            println!("{}", render(&program, &audit));
        }
    }
    assert!(tally.failures.is_empty(), "generated programs violate their facts");
    tally
}

/// Each of these was reduced from a program on which the audit found a wrong fact.
#[test]
fn reduced_programs_violate_no_fact() {
    let programs = [
        (
            "a store converts bytes",
            "text = b\"x\"\nf = func() { m = {\"k\": \"a\"}; m.k = text; return m.k }\nf()",
        ),
        ("a literal converts its key", "println(omap({hostValue: 1}))"),
        ("a list converts a host number", "xs = [1]\nxs[0] = time.Second\nprintln(xs[0])"),
        (
            "a total function does not fail",
            "for i in 2 { println(str.ToLower(9223372036854775807 + \"c\")) }",
        ),
        ("a slice converts its bound", "println(\"abc\"[:hostValue])"),
        (
            "`die` hands its argument to a handler",
            "xs = [1]\ntry { die(xs) } catch e { e[0] = 2 }\nprintln(xs[0])",
        ),
        (
            "an escaped function returns a char",
            "f = outside(() => 'z')\nfor i in 9 { try { outside()() } catch {} }",
        ),
    ];
    for (name, text) in programs {
        let (program, audit) = audit_text(text, &Options { seeds: 0..=15, ..OPTIONS }).unwrap();
        assert!(audit.violations.is_empty(), "{name}: {}", render(&program, &audit));
    }
}

#[test]
fn generated_programs_violate_no_fact() {
    let tally = audit_generated(0..200);
    assert!(tally.finished * 4 >= tally.programs * 3, "only {} programs ran to their end", tally.finished);
    let untested: Vec<_> = Kind::ALL.iter().filter(|kind| !tally.facts.contains_key(kind)).collect();
    assert!(untested.is_empty(), "no program has a fact of {untested:?}");
}

/// `AUDIT_SEEDS=FROM..TO` picks other programs.
#[test]
#[ignore = "takes minutes; see docs/audit.md"]
fn many_generated_programs_violate_no_fact() {
    let seeds = std::env::var("AUDIT_SEEDS").unwrap_or_else(|_| "0..100000".to_owned());
    let bounds = seeds.split_once("..").and_then(|(from, to)| Some(from.parse().ok()?..to.parse().ok()?));
    let Tally { programs, finished, blocks, blocks_reached, facts, .. } =
        audit_generated(bounds.expect("FROM..TO"));
    facts.iter().for_each(|(kind, count)| println!("{:<22}{count:>12}", kind.name()));
    println!(
        "{programs} programs, of which {finished} ran to their end; {blocks_reached} of {blocks} blocks reached"
    );
    println!("{} facts checked, 0 violations", facts.values().sum::<usize>());
}
