//! Runs a program in a sealed interpreter, and holds the facts about it against what happens.
//!
//! `machine` is the interpreter, `claims` gathers the facts, `check` tests them on a run of the final SSA, and
//! `compare` holds that run against those of the front end's program and of the optimised one.
//!
//! Invariant: the interpreter asks nothing of the analyses, so a violation is a fault in one of the two.

mod check;
mod claims;
mod compare;
mod ledger;
mod machine;
#[cfg(test)]
pub(crate) mod tests;

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::rc::Rc;

use index_vec::{IndexVec, index_vec};

use crate::analysis::optimize::optimize;
use crate::analysis::values::Values;
use crate::analysis::{Analysis, analyze};
use crate::ir::{BlockId, FunctionId, MAIN, Program};
use crate::source::Diagnostic;

pub(crate) use ledger::{Kind, Violation};
pub(crate) use machine::{Budgets, Ending};

use check::{Checker, Index};
use claims::Claims;
use compare::{Original, Signs, Tape, check_signs};
use ledger::Ledger;
use machine::{Code, Config, Machine, Notice, Observer, Preemption, Stop};

/// How often the host calls each function that may have any arguments, after the script.
const HOST_CALLS: usize = 3;

/// Each of those calls may use this fraction of `--max-steps`.
const CALLS_PER_BUDGET: usize = 20;

/// How often a program is analysed again, with the functions that have not fully run as entry points.
const REANALYSES: usize = 2;

#[derive(Clone, Debug)]
pub(crate) struct Options {
    pub seeds: RangeInclusive<u64>,
    pub budgets: Budgets,
    /// Also run the optimised program, and compare.
    pub optimized: bool,
}

/// What the audit of one program found.
#[derive(Clone, Debug, Default)]
pub(crate) struct Audit {
    pub facts: BTreeMap<Kind, usize>,
    pub violations: Vec<Violation>,
    pub blocks: usize,
    pub blocks_reached: usize,
    /// How the script ended, for each seed.
    pub endings: Vec<Ending>,
    /// What the script printed with the first seed.
    pub output: Vec<u8>,
}

/// `lowered` is the program as the front end made it, and `analysis` what became of that.
pub(crate) fn audit(lowered: &Program, analysis: &Analysis, options: &Options) -> Audit {
    let mut auditor = Auditor::new(lowered, options);
    auditor.examine(analysis, |_, _| {});
    let mut entry_points = Vec::new();
    for _ in 0..REANALYSES {
        // Their facts assume the callers that are known, so the host may not call them as they are.
        let wanted = |&function: &FunctionId| {
            !analysis.has_unknown_arguments(function) && !entry_points.contains(&function)
        };
        let more: Vec<FunctionId> = auditor.unfinished().filter(wanted).collect();
        if more.is_empty() {
            break;
        }
        entry_points.extend(more);
        let mut again = analyze(lowered.clone(), analysis.models, &entry_points);
        again.numbering = analysis.numbering;
        auditor.examine(&again, |_, _| {});
    }
    auditor.finish()
}

struct Auditor<'a> {
    lowered: Code<'a>,
    options: &'a Options,
    words: Vec<Rc<[u8]>>,
    ledger: Ledger,
    /// SSA construction keeps the front end's blocks, so these serve for every analysis.
    reached: IndexVec<BlockId, bool>,
    has_closure: IndexVec<FunctionId, bool>,
    /// How the script ended and what it printed, by seed. Entry points change neither.
    scripts: BTreeMap<u64, (Ending, Vec<u8>)>,
}

/// One run: the script, and then the host's calls.
struct Run {
    ending: Ending,
    printed: Vec<u8>,
    calls: Vec<FunctionId>,
    signs: Signs,
    was_concurrent: bool,
    is_malformed: bool,
}

/// Which functions the host calls after the script.
#[derive(Clone, Copy)]
enum Plan<'p> {
    /// Those that may have any arguments, and of which there is a closure.
    Choose(&'p Analysis<'p>),
    Repeat(&'p Run),
}

impl<'a> Auditor<'a> {
    fn new(lowered: &'a Program, options: &'a Options) -> Auditor<'a> {
        Auditor {
            lowered: Code::new(lowered),
            options,
            words: machine::words(lowered),
            ledger: Ledger::default(),
            reached: index_vec![false; lowered.blocks.len()],
            has_closure: index_vec![false; lowered.functions.len()],
            scripts: BTreeMap::new(),
        }
    }

    /// Audits one analysis with every seed. Tests `tamper` with its facts, or with its optimised program.
    fn examine(&mut self, analysis: &Analysis, tamper: impl FnOnce(&mut Claims, Option<&mut Program>)) {
        let values = Values::new(analysis, analysis.numbering);
        let mut claims = Claims::new(analysis, &values);
        let mut optimized =
            self.options.optimized.then(|| optimize(analysis, &values, &claims.opportunities).program);
        tamper(&mut claims, optimized.as_mut());
        let (index, code, optimized) =
            (Index::new(&claims), Code::new(claims.program), optimized.as_ref().map(Code::new));
        let (models, whole) = (analysis.models, analysis.program.functions[MAIN].span);
        for seed in self.options.seeds.clone() {
            self.ledger.seed = seed;
            let config = Config {
                seed,
                budgets: self.options.budgets,
                preemption: Preemption::Anywhere,
                words: &self.words,
            };

            let mut watchers = (Checker::new(&claims, &index, &mut self.ledger), Tape::default());
            let run = perform(
                &mut Machine::new(&code, models, config, Some(&mut watchers)),
                Plan::Choose(analysis),
            );
            let (checker, tape) = watchers;
            checker.finish();
            self.ledger.check(Kind::Ssa, [0; 3], !run.is_malformed, || {
                Diagnostic::error(whole, "the SSA uses a value or a variable that does not exist")
            });

            let mut watcher = Original::new(&claims, &mut self.ledger, tape);
            let mut machine = Machine::new(&self.lowered, models, config, Some(&mut watcher));
            let original = perform(&mut machine, Plan::Repeat(&run));
            self.reached.iter_mut().zip(&machine.reached).for_each(|(ever, now)| *ever |= now);
            self.has_closure
                .iter_mut_enumerated()
                .for_each(|(function, ever)| *ever |= machine.has_closure(function));
            check_signs(&mut self.ledger, Kind::Ssa, &original.signs, &run.signs, "the SSA", whole);

            if let Some(optimized) = &optimized {
                let config = Config { preemption: Preemption::InLibrary, ..config };
                let rerun =
                    || perform(&mut Machine::new(&code, models, config, None), Plan::Choose(analysis));
                let rerun = run.was_concurrent.then(rerun);
                let expected = rerun.as_ref().unwrap_or(&run);
                let found =
                    perform(&mut Machine::new(optimized, models, config, None), Plan::Repeat(expected));
                self.ledger.check(Kind::Optimized, [0; 3], !found.is_malformed, || {
                    let message = "the optimised program uses a value or a variable that does not exist";
                    Diagnostic::error(whole, message)
                });
                let form = "the optimised program";
                check_signs(&mut self.ledger, Kind::Optimized, &expected.signs, &found.signs, form, whole);
            }
            let printed = if self.scripts.is_empty() { run.printed } else { Vec::new() };
            self.scripts.entry(seed).or_insert((run.ending, printed));
        }
    }

    /// The functions that the host could call, and that have blocks which have not run.
    fn unfinished(&self) -> impl Iterator<Item = FunctionId> {
        let functions = self.lowered.program.functions.iter_enumerated();
        let callable = functions.filter(|&(id, _)| self.has_closure[id]);
        callable
            .filter(|(_, function)| function.blocks.iter().any(|&block| !self.reached[block]))
            .map(|(id, _)| id)
    }

    fn finish(self) -> Audit {
        let (facts, violations) = self.ledger.close();
        let (endings, outputs): (Vec<_>, Vec<_>) = self.scripts.into_values().unzip();
        let blocks_reached = self.reached.iter().filter(|&&reached| reached).count();
        Audit {
            facts,
            violations,
            blocks: self.reached.len(),
            blocks_reached,
            endings,
            output: outputs.concat(),
        }
    }
}

fn perform(machine: &mut Machine, plan: Plan) -> Run {
    let ending = machine.run_script();
    let printed = machine.output.clone();
    let mut endings = vec![ending.clone()];
    let steps = machine.budgets.steps.div_ceil(CALLS_PER_BUDGET);
    let mut calls = Vec::new();
    match plan {
        Plan::Choose(analysis) => {
            let open = |&function: &FunctionId| function != MAIN && analysis.has_unknown_arguments(function);
            let open: Vec<FunctionId> = analysis.program.functions.indices().filter(open).collect();
            let mut steps_left = machine.budgets.steps;
            for &function in open.iter().cycle().take(HOST_CALLS * open.len()) {
                if let Some(ending) =
                    (steps_left > 0).then(|| machine.call_from_host(function, steps)).flatten()
                {
                    steps_left = steps_left.saturating_sub(steps - machine.steps_left());
                    endings.push(ending);
                    calls.push(function);
                }
            }
        }
        Plan::Repeat(run) => {
            endings.extend(run.calls.iter().filter_map(|&function| machine.call_from_host(function, steps)))
        }
    }
    let (signs, output) = (std::mem::take(&mut machine.signs), std::mem::take(&mut machine.output));
    Run {
        ending,
        printed,
        calls,
        signs: Signs { signs, is_cut_short: machine.was_stopped, output },
        was_concurrent: machine.was_concurrent(),
        is_malformed: endings.contains(&Ending::Stopped(Stop::Malformed)),
    }
}

impl<A: Observer, B: Observer> Observer for (A, B) {
    fn notice(&mut self, machine: &Machine, notice: Notice) {
        self.0.notice(machine, notice);
        self.1.notice(machine, notice);
    }
}
