//! The branches that show a value to be harmless: comparisons with constants, allow-lists and anchored patterns.

use regex_syntax::hir::{Class, Hir, HirKind, Look};

use super::builder::Code;
use crate::facts::code::member_name;
use crate::facts::extract::Rows;
use crate::ir::{BinaryOp, BlockId, Coercing, Constant, Container, Op, UnaryOp, ValueId};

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
const NUMBER_TESTS: [&str; 3] = ["Number.isInteger", "Number.isSafeInteger", "Number.isFinite"];

/// Values, each with the punctuation that it may still hold.
type Cleared = Vec<(ValueId, String)>;

pub(super) fn extract(code: Code<'_>, rows: &mut Rows<'_>) {
    let program = code.program;
    for block in code.blocks().map(|block| &program.blocks[block]) {
        let branch = &program.values[block.terminator()];
        for (&next, outcome) in block.successors.iter().zip([true, false]).filter(|_| branch.op == Op::Branch)
        {
            let cleared = Reader { code, work: 0 }.implied(branch.operands[0], outcome, 0);
            let first = program.blocks[next].values[0];
            rows.extend_distinct(cleared.iter().map(|(v, marks)| (block.terminator(), first, *v, &**marks)));
        }
    }
}

struct Reader<'a> {
    code: Code<'a>,
    work: usize,
}

impl Reader<'_> {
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
                self.compared(operands[0], operands[1], outcome)
            }
            Op::Binary(BinaryOp::NotEqual)
            | Op::Coercing(Coercing::LooseNotEqual | Coercing::StrictNotEqual) => {
                self.compared(operands[0], operands[1], !outcome)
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
            Op::Call(_) => self.called(condition, outcome, depth),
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

    fn compared(&self, left: ValueId, right: ValueId, equal: bool) -> Cleared {
        let (value, other) = if self.code.constant(left).is_some() { (right, left) } else { (left, right) };
        let instruction = &self.code.program.values[value];
        match instruction.op {
            _ if !equal && self.is_written(other, "-1") => self.position(value),
            Op::Coercing(Coercing::TypeOf) => {
                let is_number =
                    ["number", "boolean", "bigint"].iter().any(|name| self.is_written(other, name));
                (equal && is_number).then(|| (instruction.operands[0], String::new())).into_iter().collect()
            }
            _ if equal && self.code.constant(other).is_some() => vec![(value, String::new())],
            _ => Vec::new(),
        }
    }

    /// What is cleared if `list.indexOf(v)` has found something.
    fn position(&self, value: ValueId) -> Cleared {
        let program = self.code.program;
        let call = program.values[program.origin(value)].as_call();
        match call.filter(|call| member_name(program, call.callee) == Some("indexOf")) {
            Some(crate::ir::Call { receiver: Some(list), arguments: &[value], .. }) => {
                self.listed(list, value)
            }
            _ => Vec::new(),
        }
    }

    fn listed(&self, collection: ValueId, value: ValueId) -> Cleared {
        self.is_allow_list(collection, 0).then(|| (value, String::new())).into_iter().collect()
    }

    /// A literal whose elements or keys are constants, perhaps wrapped as in `new Set([...])`.
    fn is_allow_list(&self, collection: ValueId, depth: usize) -> bool {
        let collection = self.code.resolve(collection);
        let instruction = &self.code.program.values[collection];
        let are_constant = |step| {
            let mut listed = instruction.operands.iter().step_by(step);
            !instruction.operands.is_empty() && listed.all(|&value| self.code.constant(value).is_some())
        };
        match (instruction.op, instruction.as_call()) {
            (Op::New(Container::List(_) | Container::Array), _) => are_constant(1),
            (Op::New(Container::Map(_) | Container::Object), _) => are_constant(2),
            (_, Some(crate::ir::Call { arguments: &[inner], .. })) if depth < MAX_DEPTH => {
                let wraps = ["Set", "Object.freeze", "Object.keys"];
                self.calls_one_of(collection, &wraps) && self.is_allow_list(inner, depth + 1)
            }
            _ => false,
        }
    }

    fn calls_one_of(&self, call: ValueId, names: &[&str]) -> bool {
        let library = &self.code.analysis.callees(call).library;
        !library.is_empty() && library.iter().all(|model| names.contains(&&*model.name))
    }

    fn called(&mut self, at: ValueId, outcome: bool, depth: usize) -> Cleared {
        let (program, analysis) = (self.code.program, self.code.analysis);
        let Some(call) = program.values[at].as_call() else { return Vec::new() };
        if let [helper] = analysis.callees(at).functions[..] {
            let function = &program.functions[helper];
            let ends = function
                .blocks
                .iter()
                .map(|&block| (block, &program.values[program.blocks[block].terminator()]));
            let results =
                ends.filter(|(_, end)| end.op == Op::Return).map(|(b, end)| (end.operands[0], b, None));
            let passed = |(value, marks): (ValueId, String)| {
                let index = function.parameters.iter().position(|&it| it == program.origin(value))?;
                Some((*call.arguments.get(index).filter(|_| !function.variadic && !call.form.spread)?, marks))
            };
            return self.whichever(results, None, outcome, depth).into_iter().filter_map(passed).collect();
        }
        let method = call.receiver.and_then(|_| member_name(program, call.callee)).unwrap_or_default();
        let (pattern, value) = match (call.receiver, call.arguments) {
            _ if !outcome => return Vec::new(),
            (Some(list), &[value]) if MEMBERSHIP.contains(&method) => return self.listed(list, value),
            (_, &[list, value]) if self.calls_one_of(at, &SEARCHES) => return self.listed(list, value),
            (_, &[value]) if self.calls_one_of(at, &NUMBER_TESTS) => return vec![(value, String::new())],
            (Some(pattern), &[value]) if matches!(method, "test" | "exec") => (pattern, value),
            (Some(value), &[pattern]) if method == "match" => (pattern, value),
            (_, &[pattern, value]) if self.calls_one_of(at, &MATCHERS) => (pattern, value),
            _ => return Vec::new(),
        };
        self.pattern(pattern)
            .as_deref()
            .and_then(punctuation)
            .map(|marks| (value, marks))
            .into_iter()
            .collect()
    }

    fn pattern(&self, value: ValueId) -> Option<String> {
        let program = self.code.program;
        let Op::New(Container::Pattern(literal)) = program.values[self.code.resolve(value)].op else {
            return Some(self.code.constant(value)?.text().into_owned());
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
