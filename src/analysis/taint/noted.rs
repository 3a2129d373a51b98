//! The live instructions whose edges depend on others like them, in order.

use rustc_hash::FxHashMap;

use crate::ir::{FunctionId, Op, Program, ValueId};
use crate::source::Symbol;

#[derive(Default)]
pub(super) struct Noted {
    /// Each after its variable.
    pub stores: Vec<(u32, ValueId)>,
    pub reads: Vec<(u32, ValueId)>,
    pub effects: Vec<(u32, ValueId)>,
    /// The first that makes each function's closures.
    pub closures: FxHashMap<FunctionId, ValueId>,
    pub globals: Vec<(Symbol, ValueId)>,
    /// The first that assigns a property of each global.
    pub global_sets: FxHashMap<Symbol, ValueId>,
}

impl Noted {
    pub fn add(&mut self, program: &Program, value: ValueId) {
        let instruction = &program.values[value];
        match instruction.op {
            Op::Store(variable) => self.stores.push((variable.raw(), value)),
            Op::FreeValue(variable) | Op::Load(variable) => self.reads.push((variable.raw(), value)),
            Op::SideEffect(variable) => self.effects.push((variable.raw(), value)),
            Op::Closure(function) => _ = self.closures.entry(function).or_insert(value),
            Op::Global(name) => self.globals.push((name, value)),
            Op::Set(_) if let Op::Global(name) = program.values[instruction.operands[0]].op => {
                self.global_sets.entry(name).or_insert(value);
            }
            _ => {}
        }
    }
}
