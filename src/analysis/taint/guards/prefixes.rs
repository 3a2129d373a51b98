//! Tests of how a URL or a path starts: with a host, with one slash, or with a folder.

use bitflags::bitflags;
use rustc_hash::FxHashSet;

use super::predicates::{downward, paths, urls};
use super::{Claim, Fact, Guards, safety_of};
use crate::analysis::taint::code::Code;
use crate::analysis::taint::safety::Safety;
use crate::analysis::taint::texts::{HOLE, after_scheme, after_url_prefix, of_each, under_folder};
use crate::ir::{Op, ValueId};
use crate::models::marks::{Hazard, Labels, Meaning, Operation, Punctuation};

/// The instructions that are searched for the host that a look-up is given.
const MAX_STEPS: usize = 32;

bitflags! {
    /// The tests that together keep a URL on its own site. To a browser, `/\host` is `//host`.
    #[derive(Clone, Copy, Debug, PartialEq)]
    pub(in super::super) struct Start: u8 {
        const SLASH = 1;
        const NO_SECOND_SLASH = 2;
        const NO_BACKSLASH = 4;
    }
}

/// The hosts of URLs whose addresses the program finds out. It is taken to judge those, though ssalog cannot tell how well.
pub(super) fn inspected_hosts(code: &Code<'_>) -> FxHashSet<ValueId> {
    let inspects = code
        .marked
        .all
        .iter()
        .filter(|it| matches!(it.1.meaning, Meaning::Operation(Operation::InspectsHost)));
    let mut hosts = FxHashSet::default();
    for &(at, mark) in inspects {
        let mut pending = code.marked_operands(at, mark).to_vec();
        for _ in 0..MAX_STEPS {
            let Some(made) = pending.pop().map(|it| code.resolve(it)) else { break };
            match code.program.values[made].as_call().and_then(|it| it.receiver) {
                _ if code.does(made, Operation::Host) => _ = hosts.insert(made),
                Some(text) => pending.push(text),
                None => pending.extend(code.choices(made)),
            }
        }
    }
    hosts
}

impl Guards<'_> {
    /// A text ends with a domain. That says where it leads only if it is a host and no more.
    pub(super) fn read_domain(&self, text: ValueId, domain: ValueId, facts: &mut Vec<Fact>) {
        let (code, made) = (self.code, self.code.resolve(text));
        let original = code.operation(made, Operation::Restates).and_then(|it| it.first().copied());
        let is_name = |fact: &Fact| {
            matches!(fact.claim, Claim::Safe(it) if it.punctuation.is_some_and(|it| it.is_within(Punctuation::of(*b"-._"))))
                && fact.place == self.places.of(original.unwrap_or(text))
        };
        let is_host = code.does(made, Operation::Host);
        if is_host || self.on_way(self.block, None, None).iter().any(is_name) {
            let is_domain = |it: &str| it.starts_with('.') && (is_host || it[1..].contains('.'));
            self.conclude(
                text,
                of_each(&code.shapes(domain), |it| if is_domain(it) { urls() } else { Safety::NONE }),
                facts,
            );
        }
    }

    pub(super) fn read_prefix(
        &mut self,
        text: ValueId,
        prefix: ValueId,
        starts: bool,
        facts: &mut Vec<Fact>,
    ) {
        let (code, shapes) = (self.code, self.code.shapes(prefix));
        let is = |written: &str| shapes.iter().all(|shape| shape == written);
        let leads_up =
            |shape: &String| shape.strip_prefix("..").is_some_and(|rest| rest.chars().count() <= 1);
        match starts {
            true if is("/") => self.read_start(text, Start::SLASH, facts),
            true => {
                let judge =
                    |it: &str| if it.contains(['/', HOLE]) { after_url_prefix(it) } else { Safety::NONE };
                self.conclude(text, of_each(&shapes, |it| judge(it).and(after_scheme(it))), facts);
                if code.is_normalized(text) && !code.lacks_separator(prefix) {
                    self.confine(text, code.start(prefix), of_each(&shapes, under_folder), facts);
                }
            }
            false if is("//") => self.read_start(text, Start::NO_SECOND_SLASH, facts),
            false if is("/\\") => self.read_start(text, Start::NO_BACKSLASH, facts),
            false if is("/") => self.conclude(text, Safety::against([Hazard::Absolute]), facts),
            false if shapes.iter().all(leads_up) => self.read_no_way_up(text, facts),
            false => {}
        }
    }

    /// The path does not start with `..`.
    pub(super) fn read_no_way_up(&self, path: ValueId, facts: &mut Vec<Fact>) {
        let (code, made) = (self.code, self.code.resolve(path));
        match (code.operation(made, Operation::Relative).as_deref(), code.call(made)) {
            (Some(&[target, ..]), Some(call)) => {
                let folder = call.arguments.iter().copied().find(|&it| it != target);
                self.confine(target, folder.unwrap_or(target), paths(), facts);
                facts.push(Fact { place: self.places.of(path), claim: Claim::Safe(paths()) });
            }
            _ if code.is_normalized(path) => self.conclude(path, downward(), facts),
            _ => {}
        }
    }

    /// The value is not `..`, and may be the first piece of a path: `path.split("/")[0]`.
    pub(super) fn read_first_piece(&self, piece: ValueId, facts: &mut Vec<Fact>) {
        let code = self.code;
        if let Some((list, 0)) = code.piece(piece)
            && let Some(&[path, separator]) = code.operation(list, Operation::Splits).as_deref()
            && code.shapes(separator).iter().all(|it| it == "/")
        {
            self.read_no_way_up(path, facts);
        }
    }

    /// A path lies in a folder. If outside data has chosen that, it shows something only of the path's other parts, and only
    /// if that data is in the path too.
    fn confine(&self, path: ValueId, folder: ValueId, safety: Safety, facts: &mut Vec<Fact>) {
        let (code, known) = (self.code, self.on_way(self.block, None, None));
        let leaving = Labels::of_paths();
        let is_free = |&part: &ValueId| {
            code.is_input(part) && safety_of(self.places.of(part), &known).lost & leaving != leaving
        };
        let (parts, mut chosen) = (code.parts_of_path(path), code.parts_of_path(folder));
        chosen.retain(is_free);
        let is_among = |all: &[ValueId], one| all.iter().any(|&it| self.places.of(it) == self.places.of(one));
        let is_opaque = |&part: &ValueId| match code.program.values[code.resolve(part)].op {
            Op::Call(_) | Op::Phi(_) => !code.is_input(part),
            op => matches!(op, Op::Parameter(_)),
        };
        if chosen.is_empty() {
            self.conclude(path, safety, facts);
        } else if chosen.iter().all(|&it| is_among(&parts, it)) {
            let others = parts.iter().filter(|&&it| !is_among(&chosen, it));
            others.for_each(|&part| self.conclude(part, safety, facts));
        } else if parts.iter().any(is_opaque) {
            self.conclude(path, Safety::DOUBT.within(safety), facts);
        }
    }

    /// A comparison such as `url[1] === "/"`.
    pub(super) fn read_character(&self, read: ValueId, other: ValueId, equal: bool, facts: &mut Vec<Fact>) {
        let (code, instruction) = (self.code, &self.code.program.values[read]);
        let Some(character @ ("/" | "\\")) = code.literal_text(other) else { return };
        let place = match (instruction.op, code.operation(read, Operation::Character).as_deref()) {
            (Op::Get(_), _) => code.access(read),
            (_, Some(&[text, index])) => Some((text, code.key(index))),
            _ => None,
        };
        let Some((text, key)) = place else { return };
        match (&*key, character, equal) {
            (".0", "/", true) => self.read_start(text, Start::SLASH, facts),
            (".1", "/", false) => self.read_start(text, Start::NO_SECOND_SLASH, facts),
            (".1", _, false) => self.read_start(text, Start::NO_BACKSLASH, facts),
            _ => {}
        }
    }

    /// Adds one of those tests to the others that have been passed on the way here.
    pub(super) fn read_start(&self, text: ValueId, shown: Start, facts: &mut Vec<Fact>) {
        let (place, earlier) = (self.places.of(text), self.on_way(self.block, None, None));
        let all = earlier.iter().chain(&*facts).fold(shown, |all, it| match it.claim {
            Claim::Starts(start) if it.place == place => all | start,
            _ => all,
        });
        facts.push(Fact { place, claim: Claim::Starts(shown) });
        if all.contains(Start::SLASH | Start::NO_SECOND_SLASH) {
            self.conclude(text, if all.is_all() { urls() } else { Safety::DOUBT.within(urls()) }, facts);
        }
    }
}
