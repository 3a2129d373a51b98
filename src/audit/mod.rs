//! Runs a program in a sealed interpreter, and holds the facts about it against what happens.

mod ledger;
mod machine;

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use crate::analysis::Analysis;
use crate::ir::Program;

pub(crate) use ledger::{Kind, Violation};
pub(crate) use machine::{Budgets, Ending};

use machine::{Code, Config, Machine, Preemption};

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
    let (code, words) = (Code::new(&analysis.program), machine::words(lowered));
    let mut audit = Audit { blocks: analysis.program.blocks.len(), ..Audit::default() };
    for seed in options.seeds.clone() {
        let config =
            Config { seed, budgets: options.budgets, preemption: Preemption::Anywhere, words: &words };
        let mut machine = Machine::new(&code, analysis.models, config, None);
        audit.endings.push(machine.run_script());
        audit.blocks_reached =
            audit.blocks_reached.max(machine.reached.iter().filter(|&&reached| reached).count());
        if seed == *options.seeds.start() {
            audit.output = machine.output;
        }
    }
    audit
}
