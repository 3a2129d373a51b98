//! The branches of a function that the constant arguments of one call decide, as `false` does in `check(file, false)`.
//!
//! It is conditional constant propagation (Wegman and Zadeck, 1991) in one pass, for each call by itself.
//! `skipped.rs` answers from what it finds.

use rustc_hash::{FxHashMap, FxHashSet};

use super::code::Code;
use super::tables::Untaken;
use crate::analysis::values::{fold_instruction, is_truthy};
use crate::ir::{Access, BlockId, Coercing, Constant, Container, FunctionId, Op, UnaryOp, ValueId};
use crate::source::Span;

/// A function with more blocks has no flags.
const MAX_BLOCKS: usize = 1024;
/// The different sets of arguments that are tried for one function.
const MAX_CASES: usize = 32;
/// The instructions that are followed back from a condition to the parameters that decide it.
const MAX_STEPS: usize = 16;

#[derive(Clone, PartialEq, Eq, Hash)]
enum Known {
    Constant(Constant),
    /// What this literal has made.
    Object(ValueId),
}

/// The edges that control never takes, for each call that leaves out code which data could pass.
pub(super) fn untaken(code: &Code<'_>) -> Vec<Untaken> {
    let mut rows = Vec::new();
    // A decorator may change what its method is given.
    let end = |span: Span| (span.file, span.end);
    let decorated = FxHashSet::from_iter(code.analysis.decorators().iter().map(|it| end(it.target)));
    let is_plain = |function: FunctionId| !decorated.contains(&end(code.program.functions[function].span));
    for (function, calls) in code.callers.iter_enumerated().filter(|it| !it.1.is_empty() && is_plain(it.0)) {
        let (flags, mut cases) = (code.flags(function), FxHashMap::default());
        for &call in calls.iter().filter(|_| !flags.is_empty()) {
            let given = code.given(call, function, &flags);
            if given.is_empty() || (cases.len() == MAX_CASES && !cases.contains_key(&given)) {
                continue;
            }
            let edges = cases.entry(given).or_insert_with_key(|given| Walk::through(code, function, given));
            rows.extend(edges.iter().map(|&(last, first)| Untaken { call, last, first }));
        }
    }
    rows
}

impl Code<'_> {
    /// The parameters that a branch of the function tests, themselves or by a member.
    fn flags(&self, function: FunctionId) -> Vec<ValueId> {
        let (program, mut flags) = (self.program, Vec::new());
        let blocks = &program.functions[function].blocks;
        let ends = blocks.iter().map(|&it| &program.values[program.blocks[it].terminator()]);
        for branch in ends.filter(|it| it.op == Op::Branch && blocks.len() <= MAX_BLOCKS) {
            let mut pending = branch.operands.clone();
            for _ in 0..MAX_STEPS {
                let Some(value) = pending.pop() else { break };
                match program.values[value].op {
                    Op::Parameter(_) if !flags.contains(&value) => flags.push(value),
                    op if only_reads(op) => pending.extend(program.values[value].operands.iter().copied()),
                    _ => {}
                }
            }
        }
        flags
    }

    /// What the call is known to give those parameters.
    fn given(&self, at: ValueId, function: FunctionId, flags: &[ValueId]) -> Vec<(ValueId, Known)> {
        let (program, callees) = (self.program, self.hints.callees(at));
        let is_plain = callees.functions.contains(&function)
            && !callees.callbacks.contains(&function)
            && !callees.is_forwarded()
            && program.ancestors(program.function_of(at)).all(|it| it != function);
        let Some(call) = program.values[at].as_call().filter(|it| is_plain && !it.form.spread) else {
            return Vec::new();
        };
        let definition = &program.functions[function];
        let fixed = &definition.parameters[..definition.parameters.len() - usize::from(definition.variadic)];
        // A hint sees through a library's wrapper, which may add arguments, as `promisify` does.
        let is_proved = self.analysis.callees(at).functions.contains(&function);
        let known = |(index, &parameter): (usize, &ValueId)| {
            let known = match call.arguments.get(index) {
                Some(&given) if self.is_written_for(given, at) => Known::Object(given),
                Some(&given) => Known::Constant(self.constant(given)?.clone()),
                None if is_proved => Known::Constant(program.semantics.unassigned.clone()),
                None => return None,
            };
            Some((parameter, known))
        };
        fixed.iter().enumerate().filter(|it| flags.contains(it.1)).filter_map(known).collect()
    }

    /// Whether it is an object literal that stands in the call, and has only plain entries.
    fn is_written_for(&self, object: ValueId, call: ValueId) -> bool {
        let (values, span) = (&self.program.values, self.program.values[call].span);
        values[object].op == Op::New(Container::Object)
            && (span.start..span.end).contains(&values[object].span.start)
            && (object.index()..call.index()).all(|it| !values[ValueId::new(it)].operands.contains(&object))
    }
}

/// Whether the instruction neither changes its operands nor hands them to other code.
fn only_reads(op: Op) -> bool {
    matches!(
        op,
        Op::Phi(_)
            | Op::Copy
            | Op::Branch
            | Op::Unary(_)
            | Op::Binary(_)
            | Op::Coercing(_)
            | Op::Get(Access::Property(_))
    )
}

/// One pass over a function's blocks.
struct Walk<'c, 'a> {
    code: &'c Code<'a>,
    known: FxHashMap<ValueId, Known>,
    /// The objects that are still as their literals have made them.
    unchanged: FxHashSet<ValueId>,
    taken: FxHashSet<(BlockId, BlockId)>,
}

impl Walk<'_, '_> {
    /// The edges out of the branches that the arguments decide. There are none if no data could pass what they lead to.
    fn through(code: &Code<'_>, function: FunctionId, given: &[(ValueId, Known)]) -> Vec<(ValueId, ValueId)> {
        let (program, definition) = (code.program, &code.program.functions[function]);
        let objects =
            given.iter().filter_map(|it| if let Known::Object(made) = it.1 { Some(made) } else { None });
        let (known, unchanged) = (given.iter().cloned().collect(), objects.collect());
        let mut walk = Walk { code, known, unchanged, taken: FxHashSet::default() };
        let (mut untaken, mut matters) = (Vec::new(), false);
        for &id in definition.blocks.iter().filter(|&&it| code.is_live(it)) {
            let (block, is_reached) = (&program.blocks[id], id == definition.entry || walk.is_entered(id));
            if !is_reached {
                let mut operands = block.values.iter().flat_map(|&it| &program.values[it].operands);
                matters = matters || operands.any(|&it| walk.may_hold_data(it));
                continue;
            }
            if block.predecessors.iter().any(|&from| from >= id) {
                walk.unchanged.clear();
            }
            for &at in &block.values {
                matters = matters || walk.loses_input(at);
                walk.evaluate(at);
            }
            let end = &program.values[block.terminator()];
            let truth = end.operands.first().filter(|_| end.op == Op::Branch).and_then(|&it| walk.truth(it));
            for to in code.successors(id) {
                match truth.is_none_or(|it| to == block.successors[usize::from(!it)]) {
                    true => _ = walk.taken.insert((id, to)),
                    false => untaken.push((block.terminator(), program.blocks[to].values[0])),
                }
            }
        }
        if matters { untaken } else { Vec::new() }
    }

    /// Whether control may go along the edge. One that leads back has not been judged yet.
    fn may_take(&self, from: BlockId, to: BlockId) -> bool {
        from >= to || self.taken.contains(&(from, to))
    }

    fn is_entered(&self, block: BlockId) -> bool {
        let is_loop = |from: BlockId| self.code.analysis.dominators.dominates(block, from);
        self.code.program.blocks[block]
            .predecessors
            .iter()
            .any(|&it| self.may_take(it, block) && !is_loop(it))
    }

    fn may_hold_data(&self, value: ValueId) -> bool {
        let made = &self.code.program.values[value];
        let is_empty = matches!(made.op, Op::New(_)) && made.operands.is_empty();
        !is_empty && !matches!(self.value(value), Some(Known::Constant(_)))
    }

    /// The inputs of a phi that control may bring, or those that it cannot.
    fn inputs(&self, phi: ValueId, are_brought: bool) -> impl Iterator<Item = ValueId> {
        let (program, phi) = (self.code.program, &self.code.program.values[phi]);
        let ways = program.blocks[phi.block].predecessors.iter().zip(&phi.operands);
        ways.filter(move |it| self.may_take(*it.0, phi.block) == are_brought).map(|it| *it.1)
    }

    fn loses_input(&self, at: ValueId) -> bool {
        matches!(self.code.program.values[at].op, Op::Phi(_))
            && self.inputs(at, false).any(|it| self.may_hold_data(it))
    }

    fn value(&self, value: ValueId) -> Option<Known> {
        let literal = || self.code.program.literal(value).cloned().map(Known::Constant);
        self.known.get(&value).cloned().or_else(literal)
    }

    fn truth(&self, value: ValueId) -> Option<bool> {
        match self.value(value)? {
            Known::Constant(constant) => is_truthy(&constant),
            Known::Object(_) => Some(true),
        }
    }

    fn evaluate(&mut self, at: ValueId) {
        let (instruction, result) = (&self.code.program.values[at], self.result(at));
        let has_other_name = matches!(instruction.op, Op::Phi(_)) && result.is_none();
        if instruction.op == Op::Arguments {
            self.unchanged.clear();
        } else if has_other_name || !only_reads(instruction.op) {
            for used in instruction.uses() {
                if let Some(Known::Object(made)) = self.known.get(&used) {
                    self.unchanged.remove(made);
                }
            }
        }
        self.unchanged.extend((result == Some(Known::Object(at))).then_some(at));
        self.known.extend(result.map(|it| (at, it)));
    }

    fn result(&self, at: ValueId) -> Option<Known> {
        let instruction = &self.code.program.values[at];
        match (instruction.op, &instruction.operands[..]) {
            (Op::Phi(_), _) => {
                let mut inputs = self.inputs(at, true).map(|it| self.value(it));
                inputs.next()?.filter(|first| inputs.all(|it| it.as_ref() == Some(first)))
            }
            (Op::Copy, &[original]) => self.value(original),
            (Op::New(Container::Object), _) => Some(Known::Object(at)),
            (Op::Get(Access::Property(name)), &[object]) => match self.value(object)? {
                Known::Object(made) if self.unchanged.contains(&made) => {
                    self.member(made, self.code.program.name(name)).map(Known::Constant)
                }
                _ => None,
            },
            (op @ (Op::Unary(_) | Op::Binary(_) | Op::Coercing(_)), operands) => {
                let operands: Vec<Known> =
                    operands.iter().map(|&it| self.value(it)).collect::<Option<_>>()?;
                match &operands[..] {
                    [Known::Constant(only)] => fold_instruction(op, &[only]),
                    [Known::Constant(left), Known::Constant(right)] => fold_instruction(op, &[left, right]),
                    _ => test_of_object(op, &operands),
                }
                .map(Known::Constant)
            }
            _ => None,
        }
    }

    fn member(&self, literal: ValueId, name: &str) -> Option<Constant> {
        let (code, objects) = (self.code, &self.code.program.semantics.objects);
        for entry in code.program.values[literal].operands.rchunks_exact(2) {
            if code.literal_text(entry[0]).filter(|&it| it != objects.proto)? == name {
                return code.constant(entry[1]).cloned();
            }
        }
        let is_inherited = objects.inherited.contains(&name)
            || name == objects.proto
            || code.analysis.inherits_patch(literal, name);
        (!is_inherited).then_some(Constant::Undefined)
    }
}

/// Whether an object is missing is all that is known of it.
fn test_of_object(op: Op, operands: &[Known]) -> Option<Constant> {
    use Coercing::{IsNullish, LooseEqual, LooseNotEqual, StrictEqual, StrictNotEqual};
    let is_missing = |it: &Known| matches!(it, Known::Constant(Constant::Undefined | Constant::Null));
    match op {
        Op::Unary(UnaryOp::Not) | Op::Coercing(IsNullish) => Some(false),
        Op::Coercing(StrictEqual | LooseEqual) => operands.iter().any(is_missing).then_some(false),
        Op::Coercing(StrictNotEqual | LooseNotEqual) => operands.iter().any(is_missing).then_some(true),
        _ => None,
    }
    .map(Constant::Bool)
}
