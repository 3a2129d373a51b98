//! What is said to hold at a place: `equal_at`, `range_at` and `in_bounds`.
//!
//! The first two are too many to list. When a run first comes to a place, it asks about a seeded few of the
//! values that the place and the conditions above it use, and then tests the answers at every visit.

use super::{Checker, complain};
use crate::audit::ledger::Kind;
use crate::audit::machine::{Activation, Machine, Value, is_step};
use crate::ir::{Op, ValueId};

/// The first step of a block is always asked about, and one in this many of the others.
const PLACES_PER_QUESTION: u8 = 6;

/// Dominating blocks whose conditions, assertions and phis are looked at.
const DOMINATORS: usize = 6;

/// Questions of each kind at one place.
const QUESTIONS: usize = 3;

#[derive(Clone, Copy)]
pub(super) enum Local {
    Equal(ValueId, ValueId),
    Range(ValueId, i64, i64),
}

impl Checker<'_> {
    pub(super) fn check_place(&mut self, machine: &Machine, at: ValueId) {
        let (program, activation) = (self.claims.program, machine.activation());
        let latest = |value: ValueId| activation.latest(value).map_or(&Value::Nil, |slot| &slot.value);
        if self.claims.opportunities.in_bounds.binary_search(&at).is_ok() {
            let operands = &program.values[at].operands;
            let (object, key) =
                (latest(operands[0]), operands.get(1).map_or(&Value::Nil, |&key| latest(key)));
            let bounds = machine.heap.sequence_len(object).zip(key.integer());
            let holds = bounds.is_some_and(|(len, key)| (0..len as i64).contains(&key));
            self.ledger.check(Kind::InBounds, [at.index(), 0, 0], holds, || {
                complain(program, at, format!("this is said to be in bounds, but took {key} from {object}"))
            });
        }
        if !self.places.contains_key(&at) {
            let locals = self.ask(activation, at);
            self.places.insert(at, locals);
        }
        for &local in &self.places[&at] {
            match local {
                Local::Equal(a, b) => {
                    let holds = latest(a).is_identical(latest(b));
                    self.ledger.check(Kind::EqualAt, [at.index(), a.index(), b.index()], holds, || {
                        complain(program, at, format!("{a:?} and {b:?} are said to be equal here"))
                            .label(program.values[a].span, format!("{a:?} gave {}", latest(a)))
                            .label(program.values[b].span, format!("{b:?} gave {}", latest(b)))
                    });
                }
                Local::Range(value, low, high) => {
                    let holds = matches!(latest(value), Value::Int(given) if (low..=high).contains(given));
                    self.ledger.check(Kind::RangeAt, [at.index(), value.index(), 0], holds, || {
                        complain(program, at, format!("{value:?} is said to be from {low} to {high} here"))
                            .label(program.values[value].span, format!("{value:?} gave {}", latest(value)))
                    });
                }
            }
        }
    }

    fn ask(&mut self, activation: &Activation, at: ValueId) -> Vec<Local> {
        let (claims, program) = (self.claims, self.claims.program);
        let block = &program.blocks[program.values[at].block];
        let first = block.values.iter().find(|&&value| is_step(program, program.values[value].op));
        if (first != Some(&at) || block.role == "ok") && self.rng.u8(..PLACES_PER_QUESTION) > 0 {
            return Vec::new();
        }
        let mut pairs = self.related_pairs(at);
        let mut values: Vec<ValueId> =
            pairs.iter().flatten().chain(&program.values[at].operands).copied().collect();
        values.retain(|&value| claims.is_available(value, at) && activation.latest(value).is_some());
        values.sort_unstable();
        values.dedup();
        self.rng.shuffle(&mut values);
        self.rng.shuffle(&mut pairs);
        pairs.retain(|pair| pair.iter().all(|value| values.contains(value)));
        pairs.truncate(QUESTIONS - 1);
        pairs.extend(values.windows(2).map(|pair| [pair[0], pair[1]]));

        let pairs =
            pairs.into_iter().filter(|&[a, b]| claims.numbers[a] != claims.numbers[b]).take(QUESTIONS);
        let equal = pairs.filter(|&[a, b]| (claims.equal_at)((at, a, b))).map(|[a, b]| Local::Equal(a, b));
        let is_number =
            |&value: &ValueId| activation.latest(value).is_some_and(|slot| slot.value.number().is_some());
        let numbers =
            values.iter().copied().filter(|&value| program.literal(value).is_none()).filter(is_number);
        let range = |value| (claims.range_at)((at, value)).map(|(low, high)| Local::Range(value, low, high));
        equal.chain(numbers.take(QUESTIONS).filter_map(range)).collect()
    }

    /// Pairs that the conditions above a place compare, neighbouring phis, and the place's own operands.
    fn related_pairs(&self, at: ValueId) -> Vec<[ValueId; 2]> {
        let program = self.claims.program;
        let mut pairs: Vec<[ValueId; 2]> =
            program.values[at].operands.last_chunk().into_iter().copied().collect();
        for block in self.claims.dominators.ancestors(program.values[at].block).take(DOMINATORS) {
            let values = &program.blocks[block].values;
            let is_phi = |&value: &ValueId| matches!(program.values[value].op, Op::Phi(_));
            let phis = values.windows(2).take_while(|pair| pair.iter().all(is_phi));
            pairs.extend(phis.take(2).map(|pair| [pair[0], pair[1]]));
            for &value in values.iter().rev().filter(|&&value| value < at).take(4 * DOMINATORS) {
                if let Op::Branch | Op::Assert = program.values[value].op {
                    let condition = &program.values[program.origin(program.values[value].operands[0])];
                    pairs.extend(condition.operands.last_chunk().copied());
                }
            }
        }
        pairs
    }
}
