//! Optimistic numbering of loops, after Simpson's RPO algorithm (1996).
//!
//! A header phi starts with the boldest guess. The loop is numbered under the guesses, each is held against the
//! back edges, and those that fail are weakened; a pass that refutes nothing is a proof by induction. Nested
//! loops share the passes of the outermost one, and guesses never grow bolder, so depth costs nothing.
//!
//! A guess is never a union. It only says which class an instruction has, and each pass has leaves of its own,
//! so the terms and unions of a refuted pass are unused but still true.

use egg::Id;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::cycles::Cycles;
use super::graph::Given;
use super::heap::{Place, Version};
use super::interval::Interval;
use super::numberer::Numberer;
use super::rule::Rule;
use super::term::Primitive;
use super::whole;
use crate::analysis::Kinds;
use crate::ir::{BinaryOp, BlockId, Coercing, Op, ValueId};

/// Passes over one outermost loop, after which it is numbered once more with no guesses.
const MAX_PASSES: usize = 8;
/// Phis through which a refutation is followed out of an inner loop within one pass.
const MAX_FOLLOWED_PHIS: usize = 32;

/// What is guessed of a phi that starts as a whole double, the boldest first.
const RANGES: [Interval; 3] = [Interval { low: 0, ..whole::COUNTER }, whole::COUNTER, Interval::FULL];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
enum Guess {
    /// The phi keeps its entry value.
    Entry,
    /// It is an int that grows by this class in each round.
    Counter(Id),
    /// It equals the other phis of this group that have the same entry class.
    Group(usize),
}

#[derive(Default)]
pub(super) struct Guesses {
    /// While guesses are allowed, the first block of the pass.
    from: Option<BlockId>,
    phis: FxHashMap<ValueId, Guess>,
    groups: usize,
    /// The group of the doubles that a header's loop plainly adds a step to.
    steppers: FxHashMap<(BlockId, i64), Guess>,
    /// For a phi that starts as a whole double, how many of [`RANGES`] have been refuted.
    widened: FxHashMap<ValueId, usize>,
    /// The header and the load of each entry that a loop was found to change.
    changed_entries: FxHashSet<(BlockId, ValueId)>,
    pass: Pass,
}

#[derive(Default)]
struct Pass {
    phis: Vec<(ValueId, Guess, Id)>,
    /// Entries that are taken to have the class that they had before the loop.
    entries: Vec<(BlockId, Place, Id, Version)>,
    rounds: FxHashMap<BlockId, Id>,
    leaves: FxHashMap<(usize, Id, usize), Id>,
}

impl Guesses {
    /// How often the loop has gone round, if a counter of this pass needs that.
    pub fn rounds(&self, header: BlockId) -> Option<Id> {
        self.pass.rounds.get(&header).copied()
    }
}

type BackClasses = SmallVec<[Id; 2]>;

/// What comes back to a phi at the end of a round.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Return {
    classes: BackClasses,
    refuted: SmallVec<[Guess; 2]>,
}

impl Numberer<'_> {
    /// Numbers the blocks from `first` to `last`, which no cycle leaves.
    pub fn number_loops(&mut self, first: BlockId, last: BlockId) {
        let mark = self.mark();
        for pass in 0..=MAX_PASSES {
            self.forget_since(mark);
            self.guesses.from = (pass < MAX_PASSES).then_some(first);
            (first.index()..=last.index()).for_each(|block| self.number_block(BlockId::new(block)));
            let entries_hold = self.check_entries();
            if self.check_phis(self.start_of(first)) && entries_hold {
                break;
            }
        }
        self.guesses.from = None;
    }

    pub fn may_guess(&self, header: BlockId) -> bool {
        self.guesses.from.is_some_and(|first| first <= header) && Cycles::is_natural(self.analysis, header)
    }

    pub fn guess_phi(&mut self, phi: ValueId, entry: Id) -> (Id, Rule) {
        let header = self.block;
        let is_int = self.graph.kinds(entry) == Kinds::INT;
        let guess = match self.guesses.phis.get(&phi) {
            Some(Guess::Counter(_)) if !is_int => self.new_group(),
            Some(&guess) => guess,
            None => match self.evident_step(phi) {
                Some(step) if is_int => Guess::Counter(self.graph.add_int(step)),
                Some(step) if self.graph.kinds(entry) == Kinds::DOUBLE => {
                    self.guesses.widened.insert(phi, usize::from(step < 0));
                    let group = self.new_group();
                    *self.guesses.steppers.entry((header, step)).or_insert(group)
                }
                _ => Guess::Entry,
            },
        };
        self.guesses.phis.insert(phi, guess);
        let start = self.start_of(header);
        let born = |kinds| Given { birth: start, ..Given::kinds(kinds) };
        let (class, rule) = match guess {
            Guess::Entry => (entry, Rule::LoopKeeps),
            Guess::Counter(step) => {
                let rounds = self.guesses.pass.rounds.entry(header);
                let rounds = *rounds
                    .or_insert_with(|| self.graph.add_primitive(Primitive::Rounds(start), born(Kinds::INT)));
                let gain = self.graph.binary(BinaryOp::Mul, step, rounds);
                (self.graph.binary(BinaryOp::Add, entry, gain), Rule::Counter)
            }
            Guess::Group(group) => {
                let widened = self.widen(phi, &[entry]);
                let leaf = self.guesses.pass.leaves.entry((group, self.graph.find(entry), widened));
                let kinds =
                    if RANGES[widened] == Interval::FULL { self.analysis.kinds(phi) } else { Kinds::DOUBLE };
                let given = Given { range: RANGES[widened], ..born(kinds) };
                (*leaf.or_insert_with(|| self.graph.add_primitive(Primitive::Value(phi), given)), Rule::Twins)
            }
        };
        self.guesses.pass.phis.push((phi, guess, class));
        (class, rule)
    }

    /// Gives up the ranges of a phi that these classes may leave, and says which is left.
    fn widen(&mut self, phi: ValueId, classes: &[Id]) -> usize {
        let fits = |range: Interval| {
            classes.iter().all(|&it| self.graph.class(it).whole().is_some_and(|it| range.includes(it)))
        };
        let first = self.guesses.widened.get(&phi).copied().unwrap_or(0);
        let widened = (first..RANGES.len()).find(|&at| fits(RANGES[at])).unwrap_or(RANGES.len() - 1);
        if widened != first {
            self.guesses.widened.insert(phi, widened);
        }
        widened
    }

    /// The step of a counter that is plainly written as one. To guess first that it keeps its value would decide
    /// the loop's test, hide the code after the loop, and so cost a pass for each loop in a nest.
    fn evident_step(&self, phi: ValueId) -> Option<i64> {
        let program = self.program;
        let back = program.blocks[self.block].predecessors.iter().position(|&from| from >= self.block)?;
        let next = &program.values[program.origin(program.values[phi].operands[back])];
        let unconverted = |value: ValueId| match &program.values[program.origin(value)] {
            old if old.op == Op::Coercing(Coercing::ToNumeric) => program.origin(old.operands[0]),
            _ => program.origin(value),
        };
        next.operands.first().filter(|&&left| unconverted(left) == phi)?;
        let literal = || whole::of_constant(program.literal(next.operands[1])?).only();
        match next.op {
            Op::Binary(BinaryOp::Add) | Op::Coercing(Coercing::Add) => literal(),
            Op::Binary(BinaryOp::Sub) | Op::Coercing(Coercing::Sub) => literal().map(i64::wrapping_neg),
            Op::Coercing(Coercing::Increment) => Some(1),
            Op::Coercing(Coercing::Decrement) => Some(-1),
            _ => None,
        }
    }

    fn new_group(&mut self) -> Guess {
        self.guesses.groups += 1;
        Guess::Group(self.guesses.groups)
    }

    fn back_classes(&mut self, phi: ValueId) -> BackClasses {
        let instruction = &self.program.values[phi];
        let header = instruction.block;
        let mut classes = BackClasses::new();
        for (&from, &operand) in self.program.blocks[header].predecessors.iter().zip(&instruction.operands) {
            if from >= header && self.edge(from, header).is_some() {
                classes.push(self.class(operand));
            }
        }
        classes
    }

    /// The new guesses about phis of inner loops whose values come straight to this phi's back edges. Without
    /// this, a refutation would take a pass to get out of each loop of a nest.
    fn refuted_sources(&self, phi: ValueId, weakened: &FxHashMap<ValueId, Guess>) -> SmallVec<[Guess; 2]> {
        let program = self.program;
        let header = program.values[phi].block;
        let (mut found, mut phis) =
            (SmallVec::<[Guess; 2]>::new(), SmallVec::<[ValueId; 8]>::from_elem(phi, 1));
        let mut next = 0;
        while let Some(&merge) = phis.get(next).filter(|_| !weakened.is_empty() && next < MAX_FOLLOWED_PHIS) {
            next += 1;
            let merge = &program.values[merge];
            for (&from, &input) in program.blocks[merge.block].predecessors.iter().zip(&merge.operands) {
                let source = program.origin(input);
                let is_inner =
                    matches!(program.values[source].op, Op::Phi(_)) && program.values[source].block > header;
                match weakened.get(&source) {
                    _ if !is_inner || self.edge(from, merge.block).is_none() => {}
                    Some(&guess) => found.push(guess),
                    None if !phis.contains(&source) => phis.push(source),
                    None => {}
                }
            }
        }
        found.sort_unstable();
        found.dedup();
        found
    }

    /// Weakens the guesses that the back edges refute, inner loops first, and says whether all stood. A class
    /// that is born before `start` means the same in every pass.
    fn check_phis(&mut self, start: ValueId) -> bool {
        let pass = std::mem::take(&mut self.guesses.pass);
        let mut weakened: FxHashMap<ValueId, Guess> = FxHashMap::default();
        let mut leaders: FxHashMap<Id, Return> = FxHashMap::default();
        let mut groups: FxHashMap<(BlockId, Id, Return), Guess> = FxHashMap::default();
        let mut ranges_hold = true;
        for &(phi, guess, class) in pass.phis.iter().rev() {
            let written = self.back_classes(phi);
            let classes = written.iter().map(|&class| self.graph.find(class)).collect();
            let back = Return { classes, refuted: self.refuted_sources(phi, &weakened) };
            if let Some(range) = self.graph.class(class).whole() {
                let widened = RANGES[self.widen(phi, &written)];
                ranges_hold &= !matches!(guess, Guess::Group(_)) || widened == range;
            }
            let expected = match guess {
                Guess::Entry => Some(class),
                Guess::Counter(step) => Some(self.graph.binary(BinaryOp::Add, class, step)),
                Guess::Group(_) => None,
            };
            let holds = match expected {
                Some(expected) => {
                    back.refuted.is_empty()
                        && back.classes.iter().all(|&found| self.graph.same(found, expected))
                }
                None => *leaders.entry(class).or_insert_with(|| back.clone()) == back,
            };
            if holds {
                let name = self.class(phi);
                let expected = expected.as_ref().map_or(&back.classes[..], std::slice::from_ref);
                self.graph.confirm(name, &written, expected);
                continue;
            }
            let may_count = guess == Guess::Entry && back.refuted.is_empty();
            let weaker = match may_count.then(|| self.step(class, &back.classes, start)).flatten() {
                Some(step) => Guess::Counter(step),
                None => {
                    let key = (self.program.values[phi].block, self.graph.find(class), back);
                    *groups.entry(key).or_insert_with(|| self.new_group())
                }
            };
            weakened.insert(phi, weaker);
        }
        self.guesses.phis.extend(&weakened);
        weakened.is_empty() && ranges_hold
    }

    fn step(&mut self, entry: Id, back: &[Id], start: ValueId) -> Option<Id> {
        let next = self.graph.agreed(back)?;
        let are_ints = self.graph.kinds(entry) == Kinds::INT && self.graph.kinds(next) == Kinds::INT;
        let step = are_ints.then(|| self.graph.binary(BinaryOp::Sub, next, entry))?;
        Some(self.graph.class(step)).filter(|step| step.birth < start).map(|step| step.first)
    }

    /// Whether to guess that the loop restores this entry in each round.
    pub fn may_guess_entry(&self, header: BlockId, place: &Place) -> bool {
        self.may_guess(header) && !self.guesses.changed_entries.contains(&(header, place.reader))
    }

    pub fn guess_entry(&mut self, header: BlockId, place: &Place, before: Id, at: Version) {
        self.guesses.pass.entries.push((header, place.clone(), before, at));
    }

    /// Checking one entry may guess about the same entry in an inner loop, which is then checked too.
    fn check_entries(&mut self) -> bool {
        let mut all_hold = true;
        while let Some((header, place, before, at)) = self.guesses.pass.entries.pop() {
            let found = self.read_at_latches(header, &place, &mut 0);
            if found.iter().all(|&found| self.graph.same(found, before)) {
                let load = self.add_load(&place, at);
                self.graph.confirm(load, &found, &[before]);
            } else {
                self.guesses.changed_entries.insert((header, place.reader));
                all_hold = false;
            }
        }
        all_hold
    }
}
