//! The live code of a program, and the names of its values.

use index_vec::{IndexVec, index_vec};

use super::access_path as path;
use crate::analysis::hints::Hints;
use crate::analysis::values::Values;
use crate::analysis::{Analysis, Behaviour, Key, Kinds, Members};
use crate::ir::{BlockId, Constant, FunctionId, Op, Program, Traits, ValueId, VariableId};

/// A chain of member reads that is longer than this is not followed to its end.
const LONGEST_CHAIN: usize = 8;
/// The reads between two uses of a variable, past which they are not known to be of one value.
const MOST_GETTERS: usize = 64;

pub(super) const TEXTLESS: Kinds = Kinds::INT
    .union(Kinds::FLOAT)
    .union(Kinds::DOUBLE)
    .union(Kinds::BIGINT)
    .union(Kinds::BOOL)
    .union(Kinds::NIL)
    .union(Kinds::NULLISH);

/// The program, with what value numbering knows of it.
pub(super) struct Code<'a> {
    pub analysis: &'a Analysis<'a>,
    pub program: &'a Program,
    pub hints: &'a Hints<'a>,
    pub members: Members<'a>,
    values: &'a Values,
    live: IndexVec<BlockId, bool>,
}

impl<'a> Code<'a> {
    pub fn new(analysis: &'a Analysis<'a>, hints: &'a Hints<'a>, values: &'a Values) -> Code<'a> {
        let program = &analysis.program;
        let mut live = index_vec![false; program.blocks.len()];
        let mut pending: Vec<BlockId> = program.functions.iter().map(|function| function.entry).collect();
        while let Some(block) = pending.pop() {
            if !std::mem::replace(&mut live[block], true) {
                pending.extend(values.successors(program, block));
            }
        }
        Code { analysis, program, hints, members: Members::new(analysis), values, live }
    }

    pub fn is_live(&self, block: BlockId) -> bool {
        self.live[block]
    }

    pub fn blocks(&self) -> impl Iterator<Item = BlockId> {
        self.program.blocks.indices().filter(move |&block| self.live[block])
    }

    pub fn instructions(&self) -> impl Iterator<Item = ValueId> {
        self.blocks().flat_map(move |block| self.program.blocks[block].values.iter().copied())
    }

    /// Those that control can go to.
    pub fn successors(&self, block: BlockId) -> impl Iterator<Item = BlockId> {
        self.values.successors(self.program, block).filter(move |_| self.live[block])
    }

    /// The node that stands for a function's result, and for what it throws.
    pub fn exit(&self, function: FunctionId) -> ValueId {
        self.program.blocks[self.program.functions[function].exit].terminator()
    }

    pub fn constant(&self, value: ValueId) -> Option<&'a Constant> {
        self.program.literal(self.resolve(value)).or_else(|| self.values.constant(value))
    }

    /// The instruction behind copies, and behind variables that are assigned once. It may be in an outer function.
    pub fn resolve(&self, value: ValueId) -> ValueId {
        self.analysis.resolve(value)
    }

    /// The path that an operand selects as a key.
    pub fn key(&self, operand: ValueId) -> String {
        match self.constant(operand) {
            Some(Constant::Int(index)) if *index < 0 => path::ELEMENT.to_owned(),
            Some(constant) => path::field(&constant.text()),
            None if TEXTLESS.contains(self.analysis.kinds(operand)) => path::ELEMENT.to_owned(),
            None => path::ANY.to_owned(),
        }
    }

    /// The object and the path of an instruction that reads, writes or deletes an entry.
    pub fn access(&self, value: ValueId) -> Option<(ValueId, String)> {
        let instruction = &self.program.values[value];
        let (Op::Get(access) | Op::Set(access) | Op::Define(access, _) | Op::Delete(access)) = instruction.op
        else {
            return None;
        };
        let key = match (access.name(), self.analysis.key(value)) {
            (Some(name), _) | (_, Key::Name(name)) => path::field(self.program.name(name)),
            _ => self.key(instruction.operands[1]),
        };
        Some((instruction.operands[0], key))
    }

    /// The value as an exact path from another in its function.
    pub fn name(&self, mut value: ValueId) -> (ValueId, String) {
        let mut name = String::new();
        for _ in 0..LONGEST_CHAIN {
            value = self.before_implicit_calls(value);
            let read = matches!(self.program.values[value].op, Op::Get(_)).then(|| self.access(value));
            let Some((object, key)) = read.flatten().filter(|(_, key)| path::is_exact(key)) else { break };
            name.insert_str(0, &key);
            value = object;
        }
        (value, name)
    }

    /// Whether the value is a side effect that only a getter of unknown code could cause. Taint takes it that none does.
    pub fn is_getter_effect(&self, value: ValueId) -> bool {
        let (analysis, instruction) = (self.analysis, &self.program.values[value]);
        matches!((instruction.op, &instruction.operands[..]), (Op::SideEffect(_), &[cause, _])
            if !analysis.behaviour(cause).intersects(Behaviour::WAITS | Behaviour::WRITES_VARIABLES))
    }

    /// Whether the value is a side effect of code that its cause does not name, such as an accessor or a conversion.
    /// It goes by the name of the value before it, so that a test of `req.id` holds for the next read of that.
    pub fn is_implicit_effect(&self, value: ValueId) -> bool {
        let instruction = &self.program.values[value];
        let (Op::SideEffect(_), &[cause, _]) = (instruction.op, &instruction.operands[..]) else {
            return false;
        };
        let callees = self.analysis.callees(cause);
        match self.program.values[cause].op {
            Op::Get(access) => access.is_property(),
            Op::Coercing(_) => true,
            Op::Call(form) if form.binds_this && !callees.unknown && callees.all().next().is_none() => true,
            _ => self.is_getter_effect(value),
        }
    }

    /// The instruction behind copies and such side effects.
    fn before_implicit_calls(&self, value: ValueId) -> ValueId {
        let program = self.program;
        let earlier = |&it: &ValueId| {
            self.is_implicit_effect(it).then(|| program.origin(program.values[it].operands[1]))
        };
        std::iter::successors(Some(program.origin(value)), earlier).take(MOST_GETTERS).last().unwrap_or(value)
    }

    pub fn has_trait(&self, function: FunctionId, wanted: Traits) -> bool {
        self.program.functions[function].traits.contains(wanted)
    }

    /// Whether the variable belongs to a file rather than to a call.
    pub fn is_top_level(&self, variable: VariableId) -> bool {
        let owner = self.program.variables[variable].owner;
        self.program.functions[owner].parent.is_none() || self.has_trait(owner, Traits::RUNS_ONCE)
    }
}
