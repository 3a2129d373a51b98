//! The branches that show a value to be harmless: comparisons with constants, allow-lists and anchored patterns.

use regex_syntax::hir::{Class, Hir, HirKind, Look};

use super::code::Code;
use super::tables::Test;
use crate::analysis::Kinds;
use crate::ir::{
    Access, BinaryOp, BlockId, Call, Coercing, Constant, Container, FunctionId, Op, Traits, UnaryOp, ValueId,
};
use crate::models::Stops;

/// Operators, phis and helper functions that are followed from a branch towards its test.
const MAX_DEPTH: usize = 8;
/// Instructions that are looked at for one outcome of one branch. Past it, the branch clears nothing more.
const MAX_WORK: usize = 256;

/// Methods that look for their argument in their receiver.
const MEMBERSHIP: [&str; 6] = ["includes", "has", "hasOwnProperty", "Contains", "Has", "IsExisted"];
/// Functions that look for their second argument in their first.
const SEARCHES: [&str; 2] = ["Object.hasOwn", "str.StringSliceContains"];
/// Functions that match their second argument against their first.
const MATCHERS: [&str; 2] = ["re.Match", "str.RegexpMatch"];
const ASSERTIONS: [&str; 6] =
    ["assert", "assert.ok", "assert.strict", "assert.strict.ok", "assert/strict", "assert/strict.ok"];
/// Functions that make a pattern of a text.
const COMPILERS: [&str; 3] = ["RegExp", "re.Compile", "re.MustCompile"];
const NUMBER_TESTS: [&str; 3] = ["Number.isInteger", "Number.isSafeInteger", "Number.isFinite"];

/// Values, each with the punctuation that it may still hold.
type Cleared = Vec<(ValueId, String)>;

pub(super) fn tests<'a>(code: &'a Code<'a>) -> Vec<Test> {
    let (program, mut tests) = (code.program, Vec::new());
    let first = |block: BlockId| program.blocks[block].values[0];
    let implied = |condition, outcome| Reader { code, work: 0 }.implied(condition, outcome, 0);
    let mut clear = |branch: ValueId, first: ValueId, cleared: &Cleared| {
        for (value, punctuation) in std::collections::BTreeSet::from_iter(cleared.iter().cloned()) {
            tests.push(Test { branch, first, value, punctuation });
        }
    };
    for id in code.blocks() {
        let (block, end) = (&program.blocks[id], program.blocks[id].terminator());
        for &at in &block.values {
            let Some(condition) = asserted(code, at) else { continue };
            match program.guarded(id) == Some(at) {
                true => clear(end, first(block.successors[0]), &implied(condition, true)),
                false => clear(at, at, &implied(condition, true)),
            }
        }
        let Some(condition) = condition_of(code, id) else { continue };
        for (side, outcome) in [true, false].into_iter().enumerate() {
            let cleared = implied(condition, outcome);
            if cleared.is_empty() {
                continue;
            }
            clear(end, first(block.successors[side]), &cleared);
            // Nothing gets past `if !ok(v) { die("no") }` by the other way.
            let other = &program.blocks[block.successors[1 - side]];
            if program.values[other.terminator()].op == Op::Jump
                && other.values.iter().any(|&at| always_stops(code, at))
            {
                clear(other.terminator(), first(other.successors[0]), &cleared);
            }
            // In `v && !ok(v)`, the value that skips the test is empty.
            let &[before] = &block.predecessors[..] else { continue };
            let Some(mut tested) = condition_of(code, before) else { continue };
            let mut empty_side = 1;
            if program.values[tested].op == Op::Unary(UnaryOp::Not) {
                (tested, empty_side) = (program.values[tested].operands[0], 0);
            }
            if cleared.iter().any(|&(value, _)| code.name(value) == code.name(tested)) {
                let (before, empty) = (&program.blocks[before], vec![(tested, String::new())]);
                clear(before.terminator(), first(before.successors[empty_side]), &empty);
            }
        }
    }
    tests
}

fn condition_of(code: &Code<'_>, block: BlockId) -> Option<ValueId> {
    let end = &code.program.values[code.program.blocks[block].terminator()];
    (end.op == Op::Branch).then(|| end.operands[0])
}

/// The condition without which the instruction fails.
fn asserted(code: &Code<'_>, at: ValueId) -> Option<ValueId> {
    let instruction = &code.program.values[at];
    match instruction.op {
        Op::Assert => instruction.operands.first().copied(),
        Op::Call(_) if calls_one_of(code, at, &ASSERTIONS) => {
            instruction.as_call()?.arguments.first().copied()
        }
        _ => None,
    }
}

fn always_stops(code: &Code<'_>, at: ValueId) -> bool {
    let Some(call) = code.program.values[at].as_call() else { return false };
    let callees = code.analysis.callees(at);
    let is_error = |&given: &ValueId| !code.analysis.kinds(given).contains(Kinds::NIL);
    matches!(callees.library[..], [model] if model.stops == Some(Stops::Exits))
        || (calls_one_of(code, at, &["die", "assert.fail"]) && call.arguments.iter().all(is_error))
        // As in Koa's `ctx.throw(400)`.
        || (callees.functions.is_empty() && code.program.member_name(call.callee) == Some("throw"))
}

fn calls_one_of(code: &Code<'_>, call: ValueId, names: &[&str]) -> bool {
    let library = &code.analysis.callees(call).library;
    !library.is_empty() && library.iter().all(|model| names.contains(&&*model.name))
}

struct Reader<'a> {
    code: &'a Code<'a>,
    work: usize,
}

impl<'a> Reader<'a> {
    /// What is cleared if the condition has this truth.
    fn implied(&mut self, condition: ValueId, outcome: bool, depth: usize) -> Cleared {
        self.work += 1;
        if depth > MAX_DEPTH || self.work > MAX_WORK {
            return Vec::new();
        }
        let program = self.code.program;
        let condition = program.origin(condition);
        let instruction = &program.values[condition];
        let operands = &instruction.operands;
        match instruction.op {
            Op::Unary(UnaryOp::Not) => self.implied(operands[0], !outcome, depth + 1),
            Op::Binary(BinaryOp::Equal) | Op::Coercing(Coercing::LooseEqual | Coercing::StrictEqual) => {
                self.compared(operands[0], operands[1], outcome, depth)
            }
            Op::Binary(BinaryOp::NotEqual)
            | Op::Coercing(Coercing::LooseNotEqual | Coercing::StrictNotEqual) => {
                self.compared(operands[0], operands[1], !outcome, depth)
            }
            Op::Binary(BinaryOp::In) | Op::Coercing(Coercing::In) if outcome => {
                self.listed(operands[1], operands[0])
            }
            Op::Coercing(order @ (Coercing::GreaterEqual | Coercing::Greater | Coercing::Less)) => {
                let (bound, found) = match order {
                    Coercing::Greater => ("-1", true),
                    _ => ("0", order == Coercing::GreaterEqual),
                };
                let is_found = outcome == found && self.is_written(operands[1], bound);
                if is_found { self.position(operands[0]) } else { Vec::new() }
            }
            Op::Coercing(Coercing::Complement) if outcome => self.position(operands[0]),
            Op::Get(Access::Computed) if outcome => self.table(operands[0], operands[1]),
            Op::Call(_) => self.called(condition, outcome, false, depth),
            Op::Await => self.called(program.origin(operands[0]), outcome, true, depth),
            Op::Phi(_) => {
                let (join, top) =
                    (instruction.block, self.code.analysis.dominators.parent(instruction.block));
                let inputs = program.blocks[join].predecessors.iter().zip(operands);
                self.whichever(inputs.map(|(&from, &input)| (input, from, Some(join))), top, outcome, depth)
            }
            _ => Vec::new(),
        }
    }

    fn is_written(&self, value: ValueId, text: &str) -> bool {
        let instruction = &self.code.program.values[value];
        match (self.code.constant(value), instruction.op, text.strip_prefix('-')) {
            (Some(constant), ..) => constant.text() == text,
            (None, Op::Coercing(Coercing::Negate), Some(rest)) => {
                self.is_written(instruction.operands[0], rest)
            }
            _ => false,
        }
    }

    fn compared(&mut self, left: ValueId, right: ValueId, equal: bool, depth: usize) -> Cleared {
        let (value, other) = if self.code.constant(left).is_some() { (right, left) } else { (left, right) };
        let program = self.code.program;
        let instruction = &program.values[program.origin(value)];
        let method = instruction.as_call().and_then(|call| program.member_name(call.callee));
        let is_match = matches!(method, Some("match" | "exec"));
        match instruction.op {
            _ if !equal && is_match && self.code.constant(other) == Some(&Constant::Null) => {
                self.implied(value, true, depth + 1)
            }
            _ if !equal && self.is_written(other, "-1") => self.position(value),
            Op::Coercing(Coercing::TypeOf) => {
                let is_number =
                    ["number", "boolean", "bigint"].iter().any(|name| self.is_written(other, name));
                (equal && is_number).then(|| (instruction.operands[0], String::new())).into_iter().collect()
            }
            _ if equal && self.constant(other).is_some() => vec![(value, String::new())],
            _ if equal && self.constant(value).is_some() => vec![(other, String::new())],
            _ => Vec::new(),
        }
    }

    /// What is cleared if `list.indexOf(v)` has found something.
    fn position(&self, value: ValueId) -> Cleared {
        let program = self.code.program;
        let call = program.values[program.origin(value)].as_call();
        match call.filter(|call| program.member_name(call.callee) == Some("indexOf")) {
            Some(Call { receiver: Some(list), arguments: &[value], .. }) => self.listed(list, value),
            _ => Vec::new(),
        }
    }

    fn listed(&self, collection: ValueId, value: ValueId) -> Cleared {
        self.is_allow_list(collection, 0).then(|| (value, String::new())).into_iter().collect()
    }

    /// What is cleared if `table[key]` has found something. A key that is written out needs no clearing.
    fn table(&self, table: ValueId, key: ValueId) -> Cleared {
        if self.code.constant(key).is_some() { Vec::new() } else { self.listed(table, key) }
    }

    fn is_allow_list(&self, collection: ValueId, depth: usize) -> bool {
        let made = self.code.members.resolve(collection);
        self.starts_constant(made, depth) && !self.code.members.grows(made)
    }

    /// A literal whose elements or keys are constants, perhaps wrapped as in `new Set([...])`.
    fn starts_constant(&self, collection: ValueId, depth: usize) -> bool {
        let (code, instruction) = (self.code, &self.code.program.values[collection]);
        let are_constant = |listed: &[ValueId], step| {
            !listed.is_empty() && listed.iter().step_by(step).all(|&value| self.constant(value).is_some())
        };
        match (instruction.op, instruction.as_call()) {
            (Op::New(Container::List(_) | Container::Array), _) => are_constant(&instruction.operands, 1),
            (Op::New(Container::Map(_) | Container::Object), _) => are_constant(&instruction.operands, 2),
            (_, Some(Call { arguments: &[inner], .. })) if depth < MAX_DEPTH => {
                let literal = &code.program.values[code.members.resolve(inner)];
                if calls_one_of(code, collection, &["Object.values"]) {
                    return literal.op == Op::New(Container::Object) && are_constant(&literal.operands, 1);
                }
                if calls_one_of(code, collection, &["Map"]) && literal.op == Op::New(Container::Array) {
                    let has_constant_key = |&pair: &ValueId| {
                        let pair = &code.program.values[pair];
                        pair.op == Op::New(Container::Array) && are_constant(&pair.operands, 2)
                    };
                    return !literal.operands.is_empty() && literal.operands.iter().all(has_constant_key);
                }
                calls_one_of(code, collection, &["Set", "Object.freeze", "Object.keys"])
                    && self.is_allow_list(inner, depth + 1)
            }
            _ => false,
        }
    }

    fn constant(&self, value: ValueId) -> Option<&'a Constant> {
        self.code.constant(value).or_else(|| self.code.program.literal(self.code.members.resolve(value)))
    }

    /// The parameters that are cleared, by position, if the function's result has this truth.
    fn returned(&mut self, helper: FunctionId, outcome: bool, depth: usize) -> Vec<(usize, String)> {
        let program = self.code.program;
        let function = &program.functions[helper];
        let ends =
            function.blocks.iter().map(|&block| (block, &program.values[program.blocks[block].terminator()]));
        let results = ends.filter(|(_, end)| end.op == Op::Return).map(|(b, end)| (end.operands[0], b, None));
        let position = |(value, marks): (ValueId, String)| {
            let index = function.parameters.iter().position(|&it| it == program.origin(value));
            Some((index.filter(|_| !function.variadic)?, marks))
        };
        self.whichever(results, None, outcome, depth).into_iter().filter_map(position).collect()
    }

    /// A promise is true whatever it will hold, so an `async` helper tests nothing unless it is awaited.
    fn called(&mut self, at: ValueId, outcome: bool, is_awaited: bool, depth: usize) -> Cleared {
        let (code, program, analysis) = (self.code, self.code.program, self.code.analysis);
        let Some(call) = program.values[at].as_call() else { return Vec::new() };
        let answers = |f: FunctionId| {
            !code.has_trait(f, Traits::GENERATOR) && (is_awaited || !code.has_trait(f, Traits::ASYNC))
        };
        if let [helper] = analysis.callees(at).functions[..] {
            if !answers(helper) || call.form.spread {
                return Vec::new();
            }
            let passed = |(index, marks): (usize, String)| Some((*call.arguments.get(index)?, marks));
            return self.returned(helper, outcome, depth).into_iter().filter_map(passed).collect();
        }
        let method = call.receiver.and_then(|_| program.member_name(call.callee)).unwrap_or_default();
        let (pattern, value) = match (call.receiver, call.arguments) {
            _ if !outcome => return Vec::new(),
            (Some(list), &[value]) if MEMBERSHIP.contains(&method) => return self.listed(list, value),
            (_, &[list, value]) if calls_one_of(self.code, at, &SEARCHES) => return self.listed(list, value),
            (_, &[value]) if calls_one_of(self.code, at, &NUMBER_TESTS) => {
                return vec![(value, String::new())];
            }
            (Some(list), &[test]) if method == "every" => {
                let Op::Closure(test) = program.values[code.members.resolve(test)].op else {
                    return Vec::new();
                };
                if !answers(test) || code.has_trait(test, Traits::ASYNC) {
                    return Vec::new();
                }
                let cleared = self.returned(test, true, depth).into_iter();
                return cleared.filter(|(index, _)| *index == 0).map(|(_, marks)| (list, marks)).collect();
            }
            (Some(pattern), &[value]) if matches!(method, "test" | "exec" | "Match" | "MatchString") => {
                (pattern, value)
            }
            (Some(value), &[pattern]) if method == "match" => (pattern, value),
            (_, &[pattern, value]) if calls_one_of(self.code, at, &MATCHERS) => (pattern, value),
            _ => return Vec::new(),
        };
        let Some(marks) = self.pattern(pattern).as_deref().and_then(punctuation) else { return Vec::new() };
        let groups = matches!(method, "exec" | "match").then_some(at);
        [value].into_iter().chain(groups).map(|cleared| (cleared, marks.clone())).collect()
    }

    fn pattern(&self, value: ValueId) -> Option<String> {
        let (program, made) = (self.code.program, self.code.members.resolve(value));
        let text = |value: ValueId| Some(self.constant(value)?.text().into_owned());
        if let Some(call) =
            program.values[made].as_call().filter(|_| calls_one_of(self.code, made, &COMPILERS))
        {
            let flags = call.arguments.get(1).map_or(Some(String::new()), |&flags| text(flags))?;
            return text(*call.arguments.first()?).filter(|_| !flags.contains('m'));
        }
        let Op::New(Container::Pattern(literal)) = program.values[made].op else {
            return text(value);
        };
        let literal = program.constants[literal].text();
        let (pattern, flags) = literal.strip_prefix('/')?.rsplit_once('/')?;
        (!flags.contains('m')).then(|| pattern.to_owned())
    }

    /// What is cleared whichever of several values is the condition. Each comes from a block, perhaps by one of
    /// its edges. The branches on the way there from `top` count too.
    fn whichever(
        &mut self,
        choices: impl Iterator<Item = (ValueId, BlockId, Option<BlockId>)>,
        top: Option<BlockId>,
        outcome: bool,
        depth: usize,
    ) -> Cleared {
        let mut common: Option<Cleared> = None;
        for (value, from, to) in choices {
            let taken = self.branches_to(from, to, top);
            let is_opposite = self.code.constant(value).is_some_and(|it| *it == Constant::Bool(!outcome));
            if is_opposite || taken.contains(&(value, !outcome)) {
                continue;
            }
            let conditions = taken.into_iter().chain([(value, outcome)]);
            let mut cleared: Cleared =
                conditions.flat_map(|(condition, truth)| self.implied(condition, truth, depth + 1)).collect();
            if let Some(earlier) = &common {
                cleared.retain_mut(|(value, marks)| {
                    let same =
                        earlier.iter().find(|(other, _)| self.code.name(*other) == self.code.name(*value));
                    same.map(|(_, more)| marks.push_str(more)).is_some()
                });
            }
            if common.insert(cleared).is_empty() {
                break;
            }
        }
        common.unwrap_or_default()
    }

    /// The conditions, with their truth, of the branches that are the only way into a block or along its edge.
    fn branches_to(
        &self,
        mut from: BlockId,
        mut to: Option<BlockId>,
        top: Option<BlockId>,
    ) -> Vec<(ValueId, bool)> {
        let (program, mut taken) = (self.code.program, Vec::new());
        for _ in 0..MAX_DEPTH {
            let block = &program.blocks[from];
            let end = &program.values[block.terminator()];
            taken.extend(
                to.filter(|_| end.op == Op::Branch).map(|to| (end.operands[0], block.successors[0] == to)),
            );
            let (&[before], true) = (&block.predecessors[..], Some(from) != top) else { break };
            (from, to) = (before, Some(from));
        }
        taken
    }
}

/// What a text that the pattern matches may hold besides letters and digits. `None` unless both ends are anchored.
fn punctuation(pattern: &str) -> Option<String> {
    let parsed = regex_syntax::ParserBuilder::new().unicode(false).utf8(false).build().parse(pattern).ok()?;
    let properties = parsed.properties();
    if !properties.look_set_prefix().contains(Look::Start)
        || !properties.look_set_suffix().contains(Look::End)
    {
        return None;
    }
    let (mut bytes, mut pending): (Vec<u8>, Vec<&Hir>) = (Vec::new(), vec![&parsed]);
    while let Some(part) = pending.pop() {
        match part.kind() {
            HirKind::Literal(literal) => bytes.extend(&literal.0),
            HirKind::Class(class) => {
                let class = match class {
                    Class::Bytes(class) => class.clone(),
                    Class::Unicode(class) => class.to_byte_class()?,
                };
                bytes.extend(class.iter().flat_map(|range| range.start()..=range.end()));
            }
            other => pending.extend(other.subs()),
        }
    }
    bytes.retain(|byte| !byte.is_ascii_alphanumeric());
    bytes.sort_unstable();
    bytes.dedup();
    bytes.is_ascii().then(|| bytes.into_iter().map(char::from).collect())
}

#[cfg(test)]
mod tests {
    use super::punctuation;

    #[test]
    fn only_a_pattern_that_is_anchored_throughout_limits_a_text() {
        assert_eq!(punctuation(r"^[\w.-]+$").as_deref(), Some("-._"));
        assert_eq!(punctuation(r"^(\d+|all)$").as_deref(), Some(""));
        assert_eq!(punctuation(r"^[A-z]+$").as_deref(), Some("[\\]^_`"));
        for open in ["[a-z]+$", "^[a-z]+", "^a|b$", "^.*$", "^[^;]+$", "(?m)^a+$", r"^\S+$", "^(?=a)a$"] {
            assert_eq!(punctuation(open), None, "{open}");
        }
    }
}
