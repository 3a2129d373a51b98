//! What one test shows of its subject. The marks say which calls are tests.

use itertools::Itertools;

use super::prefixes::Start;
use super::{Claim, Fact, Guards, VERDICT};
use crate::analysis::choices;
use crate::analysis::taint::code::TEXTLESS;
use crate::analysis::taint::safety::Safety;
use crate::analysis::taint::schemas::Side;
use crate::analysis::taint::texts::of_each;
use crate::ir::{Access, BinaryOp, Coercing, Container, Op, ValueId};
use crate::models::marks::{Hazard, Labels, Meaning, Operation, Punctuation};

/// The values that a conclusion is drawn about, from a subject back to what that is made of.
const MAX_ORIGINALS: usize = 16;

pub(super) fn urls() -> Safety {
    Safety::against([Hazard::Url, Hazard::Redirect])
}

pub(super) fn paths() -> Safety {
    Safety::without(Labels::of_paths())
}

/// That of a path with no `..`, which may yet start at the root.
pub(super) fn downward() -> Safety {
    Safety::against([Hazard::Path])
}

/// That of a key which is not this one.
fn other_than(key: &str) -> Safety {
    match key {
        "__proto__" => Safety::against([Hazard::Key]),
        "constructor" | "prototype" => Safety::against([Hazard::Constructor]),
        _ => Safety::NONE,
    }
}

impl Guards<'_> {
    /// Says that a value is safe, and what follows for those of which it is another form.
    pub(super) fn conclude(&self, subject: ValueId, safety: Safety, facts: &mut Vec<Fact>) {
        let (code, mut pending) = (self.code, vec![(subject, safety)]);
        for _ in 0..MAX_ORIGINALS {
            let Some((value, safety)) = pending.pop() else { return };
            let safety = code.as_path(value, safety);
            if safety == Safety::NONE || code.constant(value).is_some() {
                continue;
            }
            facts.push(Fact { place: self.places.of(value), claim: Claim::Safe(safety) });
            let (made, labels) = (code.resolve(value), Safety::without(safety.lost));
            let instruction = &code.program.values[made];
            let variable = || instruction.operands.iter().copied().filter(|&it| code.constant(it).is_none());
            if code.joins(made)
                || self.is_default(made)
                || matches!(instruction.op, Op::Await | Op::Coercing(Coercing::ToString))
            {
                pending.extend(variable().map(|it| (it, labels)));
            } else if let Some(last) = choices::chained(code.program, made) {
                pending.push((last, safety));
            } else if code.does(made, Operation::Host) {
                pending.push((instruction.operands[0], safety.within(urls())));
            } else if let Some(&[given]) = instruction.as_call().map(|it| it.arguments)
                && !code.hints.callees(made).functions.is_empty()
            {
                // A helper of one argument may well give the same path in another spelling, or the host of that URL.
                let mut results = code.hints.callees(made).functions.iter().flat_map(|&it| code.results(it));
                let is_host = results.any(|it| code.does(code.resolve(it), Operation::Host));
                pending.push((
                    given,
                    safety.within(if is_host { urls() } else { paths() }).within(Safety::DOUBT),
                ));
            }
            let forms = [
                (Operation::Restates, labels),
                (Operation::Normalizes, paths()),
                (Operation::Relative, paths()),
                (Operation::Parent, paths()),
                (Operation::ParsesUrl, urls()),
            ];
            for (operation, kept) in forms {
                pending.extend(
                    code.operation(made, operation).into_iter().flatten().map(|it| (it, safety.within(kept))),
                );
            }
        }
    }

    /// Whether a phi gives a constant only where its one other input is falsy or safe, as `x || "a"` does.
    fn is_default(&self, phi: ValueId) -> bool {
        let (code, instruction) = (self.code, &self.code.program.values[phi]);
        let variable = instruction.operands.iter().filter(|&&it| code.constant(it).is_none());
        let (Op::Phi(_), Ok(&given)) = (instruction.op, variable.exactly_one()) else { return false };
        let (join, place) = (instruction.block, self.places.of(given));
        let is_harmless = |it: &Fact| {
            it.place == place && [Claim::Empty, Claim::Safe(Safety::CONSTANT)].contains(&it.claim)
        };
        code.program.blocks[join].predecessors.iter().zip(&instruction.operands).all(|(&from, &input)| {
            input == given
                || self
                    .on_way(from, Some(join), code.analysis.dominators.parent(join))
                    .iter()
                    .any(is_harmless)
        })
    }

    pub(super) fn is_written(&self, value: ValueId, text: &str) -> bool {
        let instruction = &self.code.program.values[value];
        match (self.code.constant(value), instruction.op, text.strip_prefix('-')) {
            (Some(constant), ..) => constant.text() == text,
            (None, Op::Coercing(Coercing::Negate), Some(rest)) => {
                self.is_written(instruction.operands[0], rest)
            }
            _ => false,
        }
    }

    pub(super) fn read_comparison(
        &mut self,
        value: ValueId,
        other: ValueId,
        equal: bool,
        facts: &mut Vec<Fact>,
    ) {
        let (code, made) = (self.code, self.code.resolve(value));
        let (instruction, constant) = (&code.program.values[made], code.stored_constant(other));
        if equal && self.is_written(other, "0") {
            self.read_no_length(made, facts);
        }
        self.read_character(made, other, equal, facts);
        if let Some(&[text, start, _]) = code.operation(made, Operation::Shortens).as_deref()
            && equal
            && self.is_written(start, "0")
        {
            self.read_prefix(text, other, true, facts);
        }
        if !equal && self.is_written(other, "..") {
            self.read_first_piece(made, facts);
        }
        if self.is_written(other, "-1") {
            self.read_position(made, !equal, facts);
        }
        let is_one_of = |words: &[&str]| constant.is_some_and(|it| words.contains(&&*it.text()));
        match (code.operation(made, Operation::IndexOf).as_deref(), instruction.op) {
            (Some(&[whole, part]), _) if self.is_written(other, "0") => {
                self.read_prefix(whole, part, equal, facts)
            }
            (_, Op::Coercing(Coercing::TypeOf)) if equal && is_one_of(&["number", "boolean", "bigint"]) => {
                self.conclude(instruction.operands[0], Safety::CONSTANT, facts)
            }
            (_, Op::Coercing(Coercing::TypeOf)) if equal && is_one_of(&["undefined"]) => {
                self.read(instruction.operands[0], false, facts)
            }
            (_, Op::Coercing(Coercing::TypeOf)) if is_one_of(&[if equal { "string" } else { "object" }]) => {
                facts.push(Fact {
                    place: self.places.of(instruction.operands[0]),
                    claim: Claim::Safe(Safety::against([Hazard::Nosql])),
                })
            }
            _ if !equal => {
                self.conclude(value, constant.map_or(Safety::NONE, |it| other_than(&it.text())), facts)
            }
            _ if is_one_of(&["null", "undefined", "nil", "false"]) => {}
            _ if constant.is_some() => self.conclude(value, Safety::CONSTANT, facts),
            _ => {
                for (value, other) in [(value, other), (other, value)] {
                    if !code.is_input(other) {
                        self.conclude(value, self.if_chosen(value), facts);
                    }
                }
            }
        }
    }

    /// That of a value which is one that the program has chosen, though ssalog does not know which.
    pub(super) fn if_chosen(&self, value: ValueId) -> Safety {
        match self.code.does(self.code.resolve(value), Operation::Host) {
            true => urls(),
            false if self.code.is_normalized(value) => Safety::DOUBT.and(paths()),
            false => Safety::DOUBT,
        }
    }

    pub(super) fn read_test(&mut self, test: ValueId, outcome: bool, facts: &mut Vec<Fact>) {
        let (code, operands) = (self.code, &self.code.program.values[test].operands);
        match code.program.values[test].op {
            Op::Binary(BinaryOp::In) | Op::Coercing(Coercing::In) => {
                self.read_member(operands[1], operands[0], outcome, facts)
            }
            Op::Get(Access::Computed) => self.read_member(operands[0], operands[1], outcome, facts),
            Op::Get(_) if !outcome => self.read_no_length(test, facts),
            Op::Coercing(Coercing::Complement) => self.read_position(operands[0], outcome, facts),
            Op::Coercing(
                order @ (Coercing::GreaterEqual | Coercing::Greater | Coercing::Less | Coercing::LessEqual),
            ) => {
                let is_above = matches!(order, Coercing::GreaterEqual | Coercing::Greater);
                let bound = if matches!(order, Coercing::GreaterEqual | Coercing::Less) { "0" } else { "-1" };
                if self.is_written(operands[1], bound) {
                    self.read_position(operands[0], outcome == is_above, facts);
                }
                if outcome != is_above && self.is_written(operands[1], if bound == "0" { "1" } else { "0" }) {
                    self.read_no_length(code.resolve(operands[0]), facts);
                }
                let small = code.resolve(operands[usize::from(outcome == is_above)]);
                if code.program.member_name(small) == Some(code.program.semantics.objects.length) {
                    self.conclude(
                        code.program.values[small].operands[0],
                        Safety::against([Hazard::Length]),
                        facts,
                    );
                }
            }
            _ => {}
        }
        for mark in code.marks(test) {
            match (&mark.meaning, &code.marked_operands(test, mark)[..]) {
                (&Meaning::Guard(truth, lost), subjects) if truth == outcome => {
                    let sure = if code.is_loosened(test) { Safety::DOUBT.lost } else { Labels::ALL };
                    subjects.iter().for_each(|&it| self.conclude(it, Safety::without(lost & sure), facts))
                }
                (&Meaning::Operation(operation), given) => {
                    self.read_operation(test, operation, given, outcome, facts)
                }
                _ => {}
            }
        }
    }

    fn read_operation(
        &mut self,
        test: ValueId,
        operation: Operation,
        given: &[ValueId],
        outcome: bool,
        facts: &mut Vec<Fact>,
    ) {
        let code = self.code;
        match (operation, given, outcome) {
            (Operation::Contains, &[whole, part], _) => self.read_search(whole, part, outcome, facts),
            (Operation::StartsWith, &[text, prefix], _) => self.read_prefix(text, prefix, outcome, facts),
            // The position is falsy at the start.
            (Operation::IndexOf, &[text, prefix], false) => self.read_prefix(text, prefix, true, facts),
            (Operation::EndsWith, &[text, domain], true) => self.read_domain(text, domain, facts),
            (Operation::Matches | Operation::Captures, &[text, pattern], _) => {
                // The test of a global pattern starts where it last stopped.
                let resumes = operation == Operation::Matches
                    && code.pattern(pattern, true).is_some_and(|it| it.is_global());
                if outcome || !resumes {
                    self.read_match(text, pattern, outcome, facts)
                }
            }
            (Operation::Judges, _, true) => facts.extend(self.validated(test, test)),
            (Operation::HasNoErrors, &[result], true)
                if let Some(&[request]) =
                    code.operation(code.resolve(result), Operation::ReadsVerdicts).as_deref() =>
            {
                let place = self.places.extended(self.places.of(request), VERDICT);
                facts.extend(place.map(|place| Fact { place, claim: Claim::Valid }))
            }
            (Operation::IsNumber, &[value], true) => self.conclude(value, Safety::CONSTANT, facts),
            (Operation::IsNan, &[value], false) if TEXTLESS.contains(code.analysis.kinds(value)) => {
                self.conclude(value, Safety::CONSTANT, facts)
            }
            (Operation::Any, &[list, callback], true) | (Operation::Every, &[list, callback], false)
                if !code.is_input(list) =>
            {
                facts.extend(self.shown_around(test, callback, outcome))
            }
            (Operation::Owns, &[object, key], true) if !self.is_key_of(key, object) => {
                self.conclude(key, Safety::without(Labels::of_keys()), facts)
            }
            (Operation::Every, &[list, callback], true) | (Operation::Any, &[list, callback], false) => {
                let safety = self.shown_by(callback, outcome);
                self.conclude_of_each(list, safety, facts)
            }
            (Operation::Finds, keys, true) => {
                let mut pending = keys.to_vec();
                for _ in 0..MAX_ORIGINALS {
                    let Some(key) = pending.pop() else { break };
                    match &code.program.values[code.resolve(key)] {
                        made if made.op == Op::New(Container::Object) => {
                            pending.extend(made.operands.iter().skip(1).step_by(2))
                        }
                        made if let Some(query) =
                            made.as_call().filter(|_| code.does(code.resolve(key), Operation::Narrows)) =>
                        {
                            pending.extend(query.receiver.iter().chain(query.arguments))
                        }
                        _ => self.conclude(key, Safety::DOUBT, facts),
                    }
                }
            }
            (Operation::Accepted, _, true) | (Operation::Rejected, _, false) => {
                let result = code.program.values[test].operands[0];
                facts.extend(self.validated(code.awaited(result), result))
            }
            _ => {}
        }
    }

    /// What holds of the data that a schema has accepted, and of the call's result.
    pub(super) fn validated(&mut self, call: ValueId, result: ValueId) -> Vec<Fact> {
        let (code, mut facts) = (self.code, Vec::new());
        let holder = code.operation_mark(call, Operation::Validates).map_or("", |it| &it.part);
        let is_unchecked = code.admits_others(call) || code.does(call, Operation::Reports);
        for side in [Side::Given, Side::Result].into_iter().filter(|&it| it == Side::Given || is_unchecked) {
            let Some((data, parts)) = code.validation(call, side) else { break };
            let verdict = self.places.extended(self.places.of(call), VERDICT).filter(|_| side == Side::Given);
            facts.extend(verdict.map(|place| Fact { place, claim: Claim::Accepted }));
            let (root, above) = if side == Side::Given { (data, "") } else { (result, holder) };
            for (part, safety) in parts.into_iter().filter(|it| it.1 != Safety::NONE) {
                let place = self.places.extended(self.places.of(root), &[above, &part].concat());
                facts.extend(place.map(|place| Fact { place, claim: Claim::Safe(safety) }));
            }
        }
        facts
    }

    fn read_match(&self, text: ValueId, pattern: ValueId, is_found: bool, facts: &mut Vec<Fact>) {
        match self.code.pattern(pattern, true) {
            Some(pattern) if is_found => self.conclude(text, pattern.if_matched(), facts),
            Some(pattern) => {
                self.conclude(text, pattern.if_unmatched(), facts);
                if pattern.seeks_parent() {
                    self.read_no_way_up(text, facts);
                }
            }
            None if is_found => self.conclude(text, Safety::DOUBT, facts),
            None => {}
        }
    }

    /// A search such as `whole.indexOf(part)` has found something, or has not.
    fn read_position(&mut self, position: ValueId, is_found: bool, facts: &mut Vec<Fact>) {
        let (code, made) = (self.code, self.code.resolve(position));
        if let Some(&[whole, part]) = code.operation(made, Operation::IndexOf).as_deref() {
            self.read_search(whole, part, is_found, facts);
        } else if let Some(given) = code.operation(made, Operation::FindsIndex) {
            self.read_operation(made, Operation::Any, &given, is_found, facts);
        } else if let Some(&[text, pattern]) = code.operation(made, Operation::Searches).as_deref() {
            self.read_match(text, pattern, is_found, facts);
        }
    }

    /// Every object has the keys that lead to a prototype.
    fn read_member(&mut self, object: ValueId, key: ValueId, is_found: bool, facts: &mut Vec<Fact>) {
        let safety = match is_found {
            true => {
                let listed = self.if_listed(object, key);
                Safety { lost: listed.lost & !Labels::of_keys(), ..listed }
            }
            false => Safety::without(Labels::of_keys()),
        };
        self.conclude(key, safety, facts);
    }

    fn read_search(&mut self, whole: ValueId, part: ValueId, is_found: bool, facts: &mut Vec<Fact>) {
        if is_found {
            let safety = self.if_listed(whole, part);
            return self.conclude(part, safety, facts);
        }
        let judge = |part: &str| match part {
            ".." | "../" | "/.." | "/../" => downward(),
            _ if part.len() == 1 => Safety::lacking(Punctuation::of(part.bytes())),
            _ => other_than(part),
        };
        let (code, shapes) = (self.code, self.code.shapes(part));
        self.conclude(whole, of_each(&shapes, judge), facts);
        if shapes.iter().all(|it| it == "\\") {
            self.read_start(whole, Start::NO_BACKSLASH, facts);
        } else if let Some(&[path, _]) = code.operation(code.resolve(whole), Operation::Splits).as_deref()
            && shapes.iter().all(|it| it == "..")
        {
            self.conclude(path, downward(), facts);
        }
        let denied = self.texts_in(whole).into_iter().map(other_than).fold(Safety::NONE, Safety::and);
        self.conclude(part, denied, facts);
    }
}
