//! The steps that make data harmless by themselves: sanitizers, replacements, and joining it to a prefix.

use std::collections::hash_map::Entry;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::code::{Code, TEXTLESS};
use super::escapes::{is_quoted, unescaped_after};
use super::guards::{Claim, Guards};
use super::safety::Safety;
use super::texts::{Shapes, after_url_prefix, concatenate, of_each};
use crate::analysis::Kinds;
use crate::ir::{Container, FunctionId, Op, ValueId};
use crate::models::marks::{Hazard, Labels, Meaning, Operation, Place, Punctuation};

#[derive(Default)]
pub(super) struct Cleaning {
    /// What an instruction does to all that it gives, to its callbacks too.
    pub results: FxHashMap<ValueId, Safety>,
    /// What holds of its value alone, besides what its kinds tell.
    values: FxHashMap<ValueId, Safety>,
    /// What holds of the keys in the pairs that it gives, since a filter takes those at once.
    pub keys: FxHashMap<ValueId, Safety>,
    /// What it does to one of its operands.
    pub uses: FxHashMap<(ValueId, ValueId), Safety>,
    /// What is known of a phi's input at the end of the block that it comes from.
    pub inputs: FxHashMap<(ValueId, ValueId), Safety>,
    /// The escapes that do not fit where their results are put, each with what it is given and the labels that this keeps.
    pub misplaced: FxHashMap<ValueId, (ValueId, Labels)>,
    /// The validations that give even invalid data, which is then used whatever their verdict.
    pub unheeded: FxHashSet<ValueId>,
}

fn add<K: std::hash::Hash + Eq>(table: &mut FxHashMap<K, Safety>, key: K, safety: Safety) {
    if safety != Safety::NONE {
        table.entry(key).and_modify(|known| *known = known.and(safety)).or_insert(safety);
    }
}

impl Cleaning {
    pub fn new(code: &Code<'_>, guards: &mut Guards<'_>) -> Cleaning {
        let (mut cleaning, fields) = (Cleaning::default(), validated_fields(code));
        for at in code.instructions() {
            let instruction = &code.program.values[at];
            if code.joins(at) {
                cleaning.join(code, guards, at, &instruction.operands, "");
            } else if let Op::Phi(_) = instruction.op {
                cleaning.merge(code, guards, at);
            } else if let Some(name) = code.program.member_name(at).filter(|_| !fields.is_empty()) {
                let known = code.lookup.classes(instruction.operands[0]).map(|it| fields.get(&(it, name)));
                let safety = known.map(|it| it.copied().unwrap_or_default()).reduce(Safety::or);
                add(&mut cleaning.results, at, safety.unwrap_or_default());
            }
            if matches!(instruction.op, Op::Get(_) | Op::Element(_)) && code.program.member_name(at).is_none()
            {
                add(&mut cleaning.values, at, of_one_piece(code, instruction.operands[0]));
                add(&mut cleaning.values, at, of_group(code, at).unwrap_or_default());
            }
        }
        for &(at, mark) in &code.marked.all {
            match (&mark.meaning, &code.marked_operands(at, mark)[..]) {
                // A field of a request may have any name, such as `length`.
                (Meaning::Sanitizer(_), _)
                    if mark.is_by_member_alone()
                        && code.access(at).is_some_and(|it| code.is_record(it.0)) => {}
                // Where a function plainly leaves its argument as it is, its name counts for nothing.
                (Meaning::Sanitizer(_), _) if mark.written.is_none() && code.only_wraps(at) => {}
                (&Meaning::Sanitizer(lost), _) if mark.place == Place::Value => {
                    add(&mut cleaning.results, at, Safety::without(lost))
                }
                (&Meaning::Sanitizer(lost), &[options]) if !mark.part.is_empty() => {
                    let entry =
                        code.entry(options, &mark.part).map(|value| (code.members.resolve(options), value));
                    entry.into_iter().for_each(|key| add(&mut cleaning.uses, key, Safety::without(lost)));
                }
                (&Meaning::Sanitizer(lost), given) => {
                    given.iter().for_each(|&it| add(&mut cleaning.uses, (at, it), Safety::without(lost)))
                }
                (&Meaning::Operation(operation), given) => {
                    cleaning.operation(code, guards, at, operation, given)
                }
                _ => {}
            }
        }
        for (at, value, mark) in code.marked_entries() {
            if let Meaning::Sanitizer(lost) = mark.meaning {
                add(&mut cleaning.uses, (at, value), Safety::without(lost));
            }
        }
        cleaning
    }

    /// What holds of an instruction's value alone.
    pub fn of_value(&self, code: &Code<'_>, value: ValueId) -> Safety {
        let (kinds, instruction) = (code.analysis.kinds(value), &code.program.values[value]);
        let by_kinds = match kinds {
            _ if kinds.intersects(Kinds::REFERENCE) || instruction.operands.is_empty() => Safety::NONE,
            _ if !kinds.is_empty() && TEXTLESS.contains(kinds) => {
                Safety::without(Labels::MODELLED & !Labels::of([Hazard::Input]))
            }
            _ => Safety::against([Hazard::Nosql]),
        };
        self.values.get(&value).map_or(by_kinds, |it| it.and(by_kinds))
    }

    fn operation(
        &mut self,
        code: &Code<'_>,
        guards: &mut Guards<'_>,
        at: ValueId,
        operation: Operation,
        given: &[ValueId],
    ) {
        // What one pattern has matched may not be the text on which another is slow.
        let short = Safety::against([Hazard::Length]);
        match (operation, given) {
            (Operation::Replaces | Operation::ReplacesAll, &[text, pattern, filler]) => {
                if let Op::Closure(callback) = code.program.values[code.program.origin(filler)].op {
                    let matches = code.program.functions[callback].parameters.iter();
                    matches.for_each(|&it| add(&mut self.values, it, Safety::DOUBT.within(short)));
                }
                let Some(pattern) = code.pattern(pattern, false) else { return };
                let is_normal = code.does(code.resolve(text), Operation::Normalizes);
                add(
                    &mut self.uses,
                    (at, text),
                    code.as_path(
                        text,
                        Safety::against((is_normal && pattern.takes_parents()).then_some(Hazard::Path)),
                    )
                    .and(
                        pattern.if_replaced().within(Safety::against(
                            pattern.text.starts_with('^').then_some(Hazard::Absolute),
                        )),
                    ),
                );
                if pattern.is_global() || operation == Operation::ReplacesAll {
                    // `'\''` ends a shell's quotes for one character. In double quotes only these are special.
                    let has = |marks: &str| Punctuation::of(marks.bytes()).is_within(pattern.found());
                    let reopens =
                        code.constant(filler).is_some_and(|it| ["'\\''", "'\"'\"'"].contains(&&*it.text()));
                    let is_shut = has("\"$`")
                        && (has("\\")
                            || code.literal_text(filler) == Some("")
                            || Punctuation::of([b'\\']).is_within(code.replacements(text).1));
                    let quoted =
                        Safety::against((is_shut || (has("'") && reopens)).then_some(Hazard::Command));
                    let restores = code
                        .literal_text(filler)
                        .is_some_and(|it| (it.contains('<') && !it.contains("<\\")) || it.contains("$&"));
                    let kept = Labels::of(restores.then_some(Hazard::Html));
                    add(
                        &mut self.uses,
                        (at, text),
                        code.as_path(text, Safety::without(pattern.if_replaced().and(quoted).lost & !kept)),
                    );
                }
            }
            (Operation::Captures, &[text, pattern]) => {
                let shown = code.pattern(pattern, true).map_or(Safety::NONE, |it| it.of_matches());
                add(&mut self.uses, (at, text), shown.and(Safety::DOUBT.within(short)))
            }
            (Operation::Shortens, &[text, _, end]) if code.shortened(at).is_some() => {
                let safety = if code.constant(end).is_some() { short } else { Safety::DOUBT.within(short) };
                add(&mut self.uses, (at, text), safety)
            }
            (Operation::Reports, _) => self.unheeded.extend((!is_heeded(code, guards, at)).then_some(at)),
            (Operation::Picks, &[list]) => add(&mut self.values, at, of_one_piece(code, list)),
            (Operation::Filter, &[list, callback]) => {
                add(&mut self.values, at, guards.shown_by(callback, true));
                // Nothing else has the list if the filter is written straight after the call that makes it.
                let (made, own) = (&code.program.values[list], &code.program.values[at]);
                if made.as_call().is_some() && made.span.start == own.span.start {
                    add(&mut self.keys, list, guards.shown_of_key(callback));
                }
            }
            // What was resolved from the root has no `..` left to lead out of the folder that it is then put under.
            (Operation::Nests, inner) => {
                let is_rooted = |&&part: &&ValueId| {
                    let first = code
                        .operation(code.resolve(part), Operation::Normalizes)
                        .and_then(|it| it.first().copied());
                    first.is_some_and(|it| code.shapes(it).iter().all(|shape| shape.starts_with('/')))
                };
                for part in inner {
                    let lost =
                        if is_rooted(&part) { Labels::of_paths() } else { Labels::of([Hazard::Absolute]) };
                    add(&mut self.uses, (at, *part), Safety::without(lost));
                }
            }
            (Operation::Embeds, parts) => {
                let results =
                    parts.iter().flat_map(|&it| code.lookup.functions(it)).map(|it| code.exit(it.0));
                for part in parts.iter().copied().chain(results) {
                    add(&mut self.uses, (at, part), Safety::against([Hazard::Whole, Hazard::Absolute]));
                }
            }
            // The shell gets the arguments as one line.
            (Operation::Shells, _) if code.has_option(at, Operation::Shells) => {
                let given = code.call(at).into_iter().flat_map(|it| it.arguments).map(|&it| code.resolve(it));
                for list in given.filter(|&it| code.program.values[it].op == Op::New(Container::Array)) {
                    for &word in &code.program.values[list].operands {
                        add(&mut self.uses, (list, word), Safety::against([Hazard::Whole]));
                    }
                }
            }
            (Operation::Joins, &[list, separator]) => {
                let (list, separator) = (code.resolve(list), code.constant(separator));
                let made = &code.program.values[list];
                if let (Op::New(Container::Array | Container::List(_)), Some(separator)) =
                    (made.op, separator)
                {
                    self.join(code, guards, list, &made.operands, &separator.text());
                }
            }
            _ => {}
        }
    }

    fn join(
        &mut self,
        code: &Code<'_>,
        guards: &mut Guards<'_>,
        at: ValueId,
        parts: &[ValueId],
        separator: &str,
    ) {
        let (mut prefix, mut known): (Shapes, FxHashMap<ValueId, Safety>) =
            ([String::new()].into(), FxHashMap::default());
        let has_literal = parts.iter().any(|&it| code.constant(it).is_some_and(|it| !it.text().is_empty()));
        let key = if has_literal && separator.is_empty() {
            Safety::without(Labels::of_keys())
        } else {
            Safety::NONE
        };
        let embedded = |before: &str| {
            Safety::against([Hazard::Whole, Hazard::Absolute].into_iter().filter(|_| !before.is_empty()))
        };
        let Some(last) = parts.iter().rposition(|&it| code.constant(it).is_none()) else { return };
        for (index, &part) in parts[..=last].iter().enumerate() {
            // A path ends the host before it. But a server may also accept a target such as `*@host/`.
            let is_path = code.shapes(part).iter().all(|it| it.starts_with('/'));
            let doubt = |before: &str| {
                if is_path {
                    Safety::DOUBT.within(after_url_prefix(&format!("{before}/")))
                } else {
                    Safety::NONE
                }
            };
            let safety =
                of_each(&prefix, |it| after_url_prefix(it).and(doubt(it)).and(embedded(it))).and(key);
            self.place(code, guards, part, &prefix);
            known.entry(part).and_modify(|earlier| *earlier = earlier.or(safety)).or_insert(safety);
            if index < last {
                prefix = concatenate(&concatenate(&prefix, &code.shapes(part)), &[separator.to_owned()]);
            }
        }
        for (part, safety) in known.into_iter().filter(|it| code.constant(it.0).is_none()) {
            add(&mut self.uses, (at, part), safety);
        }
    }

    /// Notes what the escapes and the tests of a text are worth after this prefix.
    fn place(&mut self, code: &Code<'_>, guards: &mut Guards<'_>, text: ValueId, prefix: &[String]) {
        let kept = |absent| prefix.iter().fold(Labels::NONE, |all, it| all | unescaped_after(it, absent));
        guards.distrust(text, kept);
        let Some(escape) = code.escape(text) else { return };
        let kept = match escape.escaped {
            Some(absent) => kept(absent),
            None => Labels::of(
                [Hazard::Sql, Hazard::Command].into_iter().filter(|_| prefix.iter().any(|it| is_quoted(it))),
            ),
        } & escape.relied_on;
        if kept != Labels::NONE {
            let known = self.misplaced.entry(escape.result).or_insert((escape.given, kept));
            known.1 = known.1 | kept;
        }
    }

    fn merge(&mut self, code: &Code<'_>, guards: &Guards<'_>, phi: ValueId) {
        let (program, instruction) = (code.program, &code.program.values[phi]);
        for (&from, &input) in
            program.blocks[instruction.block].predecessors.iter().zip(&instruction.operands)
        {
            if guards.is_empty_on(input, from, instruction.block) {
                add(&mut self.inputs, (program.blocks[from].terminator(), phi), Safety::CONSTANT);
            }
            for fact in guards.edges.get(&(from, instruction.block)).into_iter().flatten() {
                if let (Claim::Safe(safety), true) = (fact.claim, fact.place == guards.places.of(input)) {
                    add(&mut self.inputs, (program.blocks[from].terminator(), phi), safety);
                }
            }
        }
    }
}

/// Whether the data that a validation gives is used only after a good verdict, or that is left to other code.
fn is_heeded(code: &Code<'_>, guards: &Guards<'_>, call: ValueId) -> bool {
    let (program, function) = (code.program, code.program.function_of(call));
    let is_member = |at: ValueId| {
        matches!(program.values[at].op, Op::Get(_)) && code.awaited(program.values[at].operands[0]) == call
    };
    let is_verdict = |&at: &ValueId| is_member(at) && code.does(at, Operation::Rejected);
    let Some(verdict) = program.values_of(function).find(is_verdict) else { return false };
    let is_data = |&it: &ValueId| is_member(program.origin(it)) && !is_verdict(&program.origin(it));
    let mut uses = program
        .values_of(function)
        .filter(|&at| program.origin(at) == at && program.values[at].operands.iter().any(is_data));
    let is_tested = program.values_of(function).any(|at| {
        program.values[at].op == Op::Branch && guards.is_tested_at(verdict, program.values[at].block)
    });
    if is_tested {
        return uses.all(|at| guards.is_past_verdict(verdict, at));
    }
    program.values_of(function).any(|at| program.values[at].operands.contains(&verdict))
}

/// One piece of a text that was split lacks the separator. All the pieces may be joined again.
fn of_one_piece(code: &Code<'_>, list: ValueId) -> Safety {
    let separator = code.operation(code.resolve(list), Operation::Splits).and_then(|it| it.get(1).copied());
    let plain = separator.filter(|&it| code.literal_text(it).is_some_and(|text| text.len() == 1));
    plain.and_then(|it| code.pattern(it, false)).map_or(Safety::NONE, |it| it.if_replaced())
}

/// That of a read of one group of a match. With the flag `g`, the elements may be whole matches instead.
fn of_group(code: &Code<'_>, read: ValueId) -> Option<Safety> {
    let (list, index) = code.piece(read)?;
    let pattern = code.pattern(*code.operation(list, Operation::Captures)?.get(1)?, true)?;
    (!pattern.is_global()).then(|| pattern.of_group(index))
}

/// What their decorators, or those that they inherit, say of the fields of classes.
fn validated_fields<'a>(code: &Code<'a>) -> FxHashMap<(FunctionId, &'a str), Safety> {
    let (decorators, mut fields) = (code.analysis.decorators(), FxHashMap::default());
    let functions = code.program.functions.iter_enumerated().filter(|_| !decorators.is_empty());
    let classes: FxHashMap<_, _> = functions.map(|(id, it)| (it.span, id)).collect();
    for decorator in decorators {
        if let Some(key) = classes.get(&decorator.class).copied().zip(decorator.field) {
            add(&mut fields, key, code.schema_safety(decorator.value));
        }
    }
    let heirs = if fields.is_empty() { FxHashMap::default() } else { code.hints.heirs() };
    // A class that decorates a field again is judged by that alone.
    let mut pending =
        Vec::from_iter(fields.iter().map(|(&key, &safety)| (key, safety)).sorted_by_key(|it| it.0));
    while let Some(((class, field), safety)) = pending.pop() {
        for &heir in heirs.get(&class).into_iter().flatten() {
            if let Entry::Vacant(entry) = fields.entry((heir, field)) {
                pending.push(((heir, field), *entry.insert(safety)));
            }
        }
    }
    fields
}
