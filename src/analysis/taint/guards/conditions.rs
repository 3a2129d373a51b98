//! From a condition to the tests that it is made of: through operators, phis and the program's own functions.

use super::predicates::urls;
use super::{Claim, Fact, Guards, Sought, narrow, safety_of};
use crate::analysis::Kinds;
use crate::analysis::taint::safety::Safety;
use crate::analysis::taint::texts::HOLE;
use crate::ir::{
    Access, BinaryOp, BlockId, Coercing, Constant, Container, FunctionId, Op, Traits, UnaryOp, ValueId,
};
use crate::models::marks::Operation;

/// Instructions that are looked at for one outcome of one condition.
const MAX_WORK: usize = 64;
/// Functions that are followed from one condition, one inside the other.
const MAX_HELPERS: usize = 8;

/// The instructions between an object literal and its return, past which it is not known to be as it was written.
const MAX_BETWEEN: usize = 64;

/// A value that may be a condition's, if that is known, the block that it comes from, and perhaps the edge by which it leaves that.
type Choice = (Option<ValueId>, BlockId, Option<BlockId>);

impl<'a> Guards<'a> {
    /// What holds if the condition has this truth.
    pub(super) fn if_has(&mut self, condition: ValueId, outcome: bool) -> Vec<Fact> {
        let (outer, mut facts) = (std::mem::take(&mut self.work), Vec::new());
        self.read(condition, outcome, &mut facts);
        self.work = outer;
        facts
    }

    /// What holds once the instruction has run without an error.
    pub(super) fn if_completed(&mut self, at: ValueId) -> Vec<Fact> {
        let (code, instruction) = (self.code, &self.code.program.values[at]);
        let call = match instruction.op {
            Op::Assert => return self.if_has(instruction.operands[0], true),
            Op::Set(_) if self.sought == Sought::Safety => return self.if_assigned(at),
            Op::Get(_) if self.inspected.contains(&at) => {
                let mut facts = Vec::new();
                self.conclude(at, Safety::DOUBT.within(urls()), &mut facts);
                return facts;
            }
            Op::Await => code.program.origin(instruction.operands[0]),
            Op::Call(_) => at,
            _ => return Vec::new(),
        };
        self.if_returned(call, at, call != at)
    }

    /// A member has got a constant, or a URL a host of the program's own.
    fn if_assigned(&self, at: ValueId) -> Vec<Fact> {
        let (code, place, operands) = (self.code, self.places.of(at), &self.code.program.values[at].operands);
        let mut facts = Vec::from_iter((place.root != at).then_some(Fact { place, claim: Claim::Empty }));
        if let [url, .., host] = operands[..]
            && code.does(at, Operation::Rewrites)
            && !code.is_input(host)
        {
            let is_known = code.shapes(host).iter().all(|it| !it.contains(HOLE));
            let safety = if is_known { urls() } else { Safety::DOUBT.within(urls()) };
            facts.push(Fact { place: self.places.of(url), claim: Claim::Safe(safety) });
        }
        facts
    }

    /// What holds once a call has given its `result`.
    pub(super) fn if_returned(&mut self, call: ValueId, result: ValueId, is_awaited: bool) -> Vec<Fact> {
        let code = self.code;
        if let Some(&[condition, ..]) = code.operation(call, Operation::Asserts).as_deref() {
            return self.if_has(condition, true);
        }
        if code.operation_mark(call, Operation::Validates).is_some_and(|it| it.part.is_empty()) {
            let is_done = is_awaited || !code.does(call, Operation::Defers);
            return if is_done { self.validated(call, result) } else { Vec::new() };
        }
        if let Some(&[list, callback]) = code.operation(call, Operation::Visits).as_deref() {
            return self.if_visited(list, callback);
        }
        let Some(helper) = self.helper(call, is_awaited) else { return Vec::new() };
        let ensured = self.ensured.get(&helper).cloned().unwrap_or_default();
        self.in_caller(call, helper, &ensured)
    }

    /// The one function that a call runs. A promise is true whatever it will hold, so an `async` one counts only if
    /// it is awaited.
    fn helper(&self, call: ValueId, is_awaited: bool) -> Option<FunctionId> {
        let (code, form) = (self.code, self.code.program.values[call].as_call()?.form);
        let &[helper] = &code.hints.callees(call).functions[..] else { return None };
        let runs = !form.task && !code.has_trait(helper, Traits::GENERATOR);
        (runs && (is_awaited || !code.has_trait(helper, Traits::ASYNC))).then_some(helper)
    }

    pub(super) fn read(&mut self, condition: ValueId, outcome: bool, facts: &mut Vec<Fact>) {
        self.work += 1;
        if self.work > MAX_WORK {
            return;
        }
        let (code, program) = (self.code, self.code.program);
        let (test, place) = (program.origin(condition), self.places.of(condition));
        match self.sought {
            Sought::Outcomes => {
                facts.push(Fact { place, claim: Claim::Passed { test, outcome, parameter: None } })
            }
            Sought::Safety if !outcome => {
                let whole = code.shortened(code.chained(test)).map(|it| self.places.of(it));
                facts
                    .extend(whole.into_iter().chain([place]).map(|place| Fact { place, claim: Claim::Empty }))
            }
            Sought::Safety => {}
        }
        let (instruction, operands) = (&program.values[test], &program.values[test].operands);
        match instruction.op {
            Op::Unary(UnaryOp::Not) | Op::Coercing(Coercing::IsNullish) => {
                self.read(operands[0], !outcome, facts)
            }
            Op::Binary(BinaryOp::Equal) | Op::Coercing(Coercing::LooseEqual | Coercing::StrictEqual) => {
                self.read_equality(test, outcome, facts)
            }
            Op::Binary(BinaryOp::NotEqual)
            | Op::Coercing(Coercing::LooseNotEqual | Coercing::StrictNotEqual) => {
                self.read_equality(test, !outcome, facts)
            }
            Op::Await => self.read_call(program.origin(operands[0]), outcome, true, facts),
            Op::Element(index) if let Some(call) = self.gathered(operands[0], index as usize) => {
                self.read_call(call, outcome, true, facts)
            }
            Op::Parameter(0) if let Some(call) = self.continued(program.function_of(test)) => {
                self.read_call(call, outcome, true, facts)
            }
            Op::Call(_) => self.read_call(test, outcome, false, facts),
            Op::Phi(_) => {
                let (join, ways) = (instruction.block, self.ways_to(instruction.block));
                let inputs = program.blocks[join].predecessors.iter().zip(operands);
                // What comes round a loop has not been read yet.
                if inputs.clone().all(|(&from, _)| from < join) {
                    let choices = inputs
                        .filter(|it| ways.contains(it.0))
                        .map(|(&from, &input)| (Some(input), from, Some(join)));
                    facts.extend(self.whichever(choices, code.analysis.dominators.parent(join), outcome));
                }
            }
            _ if self.sought == Sought::Safety => self.read_test(test, outcome, facts),
            _ => {}
        }
        if let (Op::Get(_), Some(member)) = (instruction.op, program.member_name(test)) {
            let call = code.awaited(operands[0]);
            if let Some(helper) = self.helper(call, call != code.resolve(operands[0])) {
                let answer = self.answer(helper, Some(member), outcome);
                facts.extend(self.in_caller(call, helper, &answer));
            }
        }
    }

    /// The call whose result the function is given, and nothing else, as in `check(v).then((isValid) => ...)`.
    fn continued(&self, function: FunctionId) -> Option<ValueId> {
        let (code, program) = (self.code, self.code.program);
        let &[then] = &code.callers[function][..] else { return None };
        let &[promise, callback] = &*code.operation(then, Operation::Continues)? else { return None };
        let is_function = |&it: &ValueId| program.values[program.origin(it)].op == Op::Closure(function);
        let is_it = is_function(&callback)
            && code.call(then)?.arguments.iter().copied().filter(is_function).count() == 1;
        Some(program.origin(promise)).filter(|&it| is_it && program.values[it].as_call().is_some())
    }

    /// The call whose result is at this index of what was awaited, as in `await Promise.all([a(), b()])`.
    fn gathered(&self, results: ValueId, index: usize) -> Option<ValueId> {
        let (code, values) = (self.code, &self.code.program.values);
        let list =
            &values[code.resolve(*code.operation(code.awaited(results), Operation::Gathers)?.first()?)];
        let element =
            code.resolve(*list.operands.get(index).filter(|_| list.op == Op::New(Container::Array))?);
        values[element].as_call().map(|_| element)
    }

    fn read_equality(&mut self, test: ValueId, equal: bool, facts: &mut Vec<Fact>) {
        let (code, instruction) = (self.code, &self.code.program.values[test]);
        let (left, right) = (instruction.operands[0], instruction.operands[1]);
        let (value, other) = if code.stored_constant(left).is_some() { (right, left) } else { (left, right) };
        let is_strict =
            matches!(instruction.op, Op::Coercing(Coercing::StrictEqual | Coercing::StrictNotEqual));
        let (truth, kind) = match code.stored_constant(other) {
            Some(&Constant::Bool(truth)) => (truth, Kinds::BOOL),
            Some(Constant::Null) if is_strict => (false, Kinds::NULL),
            Some(Constant::Undefined) if is_strict => (false, Kinds::UNDEFINED),
            Some(Constant::Null | Constant::Undefined | Constant::Nil) => (false, Kinds::NULLISH),
            _ => (false, Kinds::empty()),
        };
        // `match !== false` is true of a failed match too.
        if !kind.is_empty() && (equal || self.on_failure(value).is_none_or(|it| kind.contains(it))) {
            let first = facts.len();
            self.read(value, equal == truth, facts);
            // What is not `true` may be anything else.
            if truth && !equal {
                facts.extract_if(first.., |it| it.claim == Claim::Empty).for_each(drop);
            }
        }
        if self.sought == Sought::Safety {
            self.read_comparison(value, other, equal, facts);
        }
    }

    /// The kind of value that a test gives when it fails, if that is known.
    fn on_failure(&self, test: ValueId) -> Option<Kinds> {
        use Operation::*;
        let (code, made) = (self.code, self.code.resolve(test));
        let does = |operations: &[Operation]| operations.iter().any(|&it| code.does(made, it));
        match code.program.values[made].op {
            Op::Get(Access::Computed) => Some(Kinds::UNDEFINED),
            _ if does(&[Captures]) => Some(Kinds::NULL),
            _ if does(&[Filter]) => Some(Kinds::UNDEFINED),
            _ if does(&[Matches, Contains, StartsWith, EndsWith, Every, Any, IsNumber, IsNan]) => {
                Some(Kinds::BOOL)
            }
            Op::Call(_) => {
                let constants = code.choices(made).into_iter().filter_map(|it| match code.constant(it)? {
                    Constant::Bool(false) => Some(Kinds::BOOL),
                    Constant::Null => Some(Kinds::NULL),
                    Constant::Undefined => Some(Kinds::UNDEFINED),
                    _ => None,
                });
                constants.reduce(Kinds::union)
            }
            _ => None,
        }
    }

    fn read_call(&mut self, call: ValueId, outcome: bool, is_awaited: bool, facts: &mut Vec<Fact>) {
        if let Some(&[value]) = self.code.operation(call, Operation::Truth).as_deref() {
            self.read(value, outcome, facts);
        } else if let Some(helper) = self.helper(call, is_awaited) {
            let answer = self.answer(helper, None, outcome);
            facts.extend(self.in_caller(call, helper, &answer));
        }
        if self.sought == Sought::Safety {
            if is_awaited || !self.code.does(call, Operation::Defers) {
                self.read_test(call, outcome, facts);
            }
        } else if is_awaited {
            facts.push(Fact {
                place: self.places.of(call),
                claim: Claim::Passed { test: call, outcome, parameter: None },
            });
        }
    }

    /// What holds of a function's parameters if its result has this truth, or a member of that does.
    fn answer(&mut self, helper: FunctionId, member: Option<&'a str>, outcome: bool) -> Vec<Fact> {
        if !self.ensured.contains_key(&helper) || self.answers.contains_key(&(helper, member, outcome)) {
            return self.answers.get(&(helper, member, outcome)).cloned().unwrap_or_default();
        }
        if self.helpers == MAX_HELPERS {
            return Vec::new();
        }
        self.answers.insert((helper, member, outcome), Vec::new());
        let (program, outer) = (self.code.program, self.work);
        let is_reached = |block: &BlockId| self.code.is_live(*block) && !self.stopped.contains(block);
        let blocks = Vec::from_iter(program.functions[helper].blocks.iter().copied().filter(is_reached));
        let ends =
            blocks.into_iter().map(|block| (block, &program.values[program.blocks[block].terminator()]));
        let results = ends.filter(|(_, end)| end.op == Op::Return).filter_map(|(block, end)| {
            let value = match member.map(|key| self.returned_member(block, key)) {
                None => Some(end.operands[0]),
                Some(Some(None)) if outcome => return None,
                Some(entry) => entry.flatten(),
            };
            Some((value, block, None))
        });
        let results = Vec::from_iter(results).into_iter();
        (self.work, self.helpers) = (0, self.helpers + 1);
        let mut facts = self.whichever(results, None, outcome);
        (self.work, self.helpers) = (outer, self.helpers - 1);
        facts.retain(|it| self.outlives(it, helper));
        self.answers.insert((helper, member, outcome), facts.clone());
        facts
    }

    /// If a block returns an object literal as it was written, what that has under a key.
    fn returned_member(&self, block: BlockId, key: &str) -> Option<Option<ValueId>> {
        let (code, values) = (self.code, &self.code.program.values);
        let end = code.program.blocks[block].terminator();
        let made = code.program.origin(values[end].operands[0]);
        let between = made.index() + 1..end.index();
        let is_whole = values[made].op == Op::New(Container::Object)
            && made < end
            && between.len() <= MAX_BETWEEN
            && !between.into_iter().any(|at| values[at].operands.contains(&made));
        let entries = is_whole.then(|| values[made].operands.chunks_exact(2))?;
        let entries: Vec<_> =
            entries.map(|it| Some((code.literal_text(it[0])?, it[1]))).collect::<Option<_>>()?;
        Some(entries.into_iter().rfind(|it| it.0 == key).map(|it| it.1))
    }

    /// The function that a callback is, if a call runs it to its end.
    pub(super) fn callback(&self, callback: ValueId) -> Option<FunctionId> {
        let program = self.code.program;
        let Op::Closure(function) = program.values[self.code.members.resolve(callback)].op else {
            return None;
        };
        (!program.functions[function].traits.intersects(Traits::NOT_RUN_BY_CALL)).then_some(function)
    }

    /// What a callback shows of its first parameter by giving a result with this truth.
    pub fn shown_by(&mut self, callback: ValueId, outcome: bool) -> Safety {
        let Some(function) = self.callback(callback) else { return Safety::NONE };
        let facts = self.answer(function, None, outcome);
        self.of_first_parameter(function, &facts)
    }

    /// What a callback shows of the key of the pair that it is given, by giving a true result.
    pub fn shown_of_key(&mut self, callback: ValueId) -> Safety {
        let Some(function) = self.callback(callback) else { return Safety::NONE };
        let pair = self.code.program.functions[function].parameters.first();
        let key = pair.and_then(|&it| self.places.extended(self.places.of(it), ".0"));
        key.map_or(Safety::NONE, |key| safety_of(key, &self.answer(function, None, true)))
    }

    pub(super) fn of_first_parameter(&self, function: FunctionId, facts: &[Fact]) -> Safety {
        let first = self.code.program.functions[function].parameters.first();
        first.map_or(Safety::NONE, |&first| safety_of(self.places.of(first), facts))
    }

    /// That which is about the values of the functions around it.
    pub(super) fn shown_around(&mut self, call: ValueId, callback: ValueId, outcome: bool) -> Vec<Fact> {
        let Some(function) = self.callback(callback) else { return Vec::new() };
        let mut facts = self.answer(function, None, outcome);
        facts.retain(|it| !self.code.program.functions[function].parameters.contains(&it.place.root));
        self.in_caller(call, function, &facts)
    }

    /// What holds whichever of several values is the condition. The branches on the way there from `top` count too.
    fn whichever(
        &mut self,
        choices: impl Iterator<Item = Choice>,
        top: Option<BlockId>,
        outcome: bool,
    ) -> Vec<Fact> {
        let (mut common, outer) = (None::<Vec<Fact>>, self.block);
        for (value, from, to) in choices {
            self.block = from;
            let mut facts = self.on_way(from, to, top);
            match value {
                Some(value) if self.truth_on(value, from, to) == Some(!outcome) => continue,
                Some(value) => self.read(value, outcome, &mut facts),
                None => {}
            }
            if self.sought == Sought::Outcomes {
                // A rule may accept each operand's test, and is asked about one at a time.
                common.get_or_insert_default().extend(facts);
            } else if narrow(&mut common, facts) {
                break;
            }
        }
        self.block = outer;
        common.unwrap_or_default()
    }

    /// Whether it is a new object, or a text with a part that is written out.
    fn is_truthy(&self, value: ValueId) -> bool {
        let (code, made) = (self.code, self.code.program.origin(value));
        let instruction = &code.program.values[made];
        let is_written = |&part: &ValueId| code.literal_text(part).is_some_and(|it| !it.is_empty());
        matches!(instruction.op, Op::New(Container::Object | Container::Array))
            || instruction.as_call().is_some_and(|it| it.form.construct)
            || (code.joins(made) && instruction.operands.iter().any(is_written))
    }

    /// That of a constant, or of the condition that leads along an edge or into a block.
    pub(super) fn truth_on(&self, value: ValueId, from: BlockId, to: Option<BlockId>) -> Option<bool> {
        let program = self.code.program;
        let branched = |from: BlockId, to: BlockId| {
            let (block, end) = (&program.blocks[from], &program.values[program.blocks[from].terminator()]);
            (end.op == Op::Branch && end.operands[0] == value).then(|| block.successors[0] == to)
        };
        match (self.code.constant(value), &program.blocks[from].predecessors[..]) {
            (Some(&Constant::Bool(truth)), _) => Some(truth),
            (Some(Constant::Null | Constant::Undefined | Constant::Nil), _) => Some(false),
            (Some(Constant::String(text)), _) => Some(!text.is_empty()),
            _ if self.is_truthy(value) => Some(true),
            (_, &[before]) => to.and_then(|to| branched(from, to)).or_else(|| branched(before, from)),
            _ => branched(from, to?),
        }
    }
}
