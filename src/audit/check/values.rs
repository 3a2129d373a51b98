//! What is said of the value that an instruction gives: its type, its constant, and what it equals.

use index_vec::{IndexVec, index_vec};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{Checker, complain};
use crate::analysis::Kinds;
use crate::analysis::values::Invariant;
use crate::audit::claims::Claims;
use crate::audit::ledger::Kind;
use crate::audit::machine::{Machine, Slot, Value};
use crate::ir::{Op, ValueId};

/// Earlier values of the same number that are looked at for each value, and those of them that it is
/// compared with. Equality is transitive, so a few are enough.
const CANDIDATES: usize = 32;
const PARTNERS: usize = 3;

/// The claims that relate two instructions, by the later one.
pub(crate) struct Index {
    /// Dominating values with the same number.
    partners: IndexVec<ValueId, SmallVec<[ValueId; PARTNERS]>>,
    /// The available value that it repeats or copies.
    earlier: IndexVec<ValueId, Option<ValueId>>,
    invariants: FxHashMap<ValueId, Vec<Invariant>>,
}

impl Index {
    pub fn new(claims: &Claims) -> Index {
        let mut classes: FxHashMap<_, Vec<ValueId>> = FxHashMap::default();
        let partners = claims.numbers.iter_enumerated().map(|(value, &number)| {
            let Some(class) = number.map(|number| classes.entry(number).or_default()) else {
                return SmallVec::new();
            };
            let nearest = class.iter().rev().take(CANDIDATES).copied();
            let partners = nearest.filter(|&other| claims.dominates(other, value)).take(PARTNERS).collect();
            class.push(value);
            partners
        });
        let mut index = Index {
            partners: partners.collect(),
            earlier: index_vec![None; claims.numbers.len()],
            invariants: FxHashMap::default(),
        };
        let opportunities = &claims.opportunities;
        for &(value, earlier) in opportunities.redundant.iter().chain(&opportunities.copies) {
            index.earlier[value] = Some(earlier);
        }
        // A value that is made outside a loop does not run while the loop does, so there is nothing to test.
        let is_inside =
            |it: &&Invariant| claims.loops[claims.program.values[it.value].block].contains(&it.header);
        for &invariant in opportunities.invariants.iter().filter(is_inside) {
            index.invariants.entry(invariant.value).or_default().push(invariant);
        }
        index
    }
}

/// `None` for the machinery of a range loop, which no variable can hold.
fn kind_of(value: &Value) -> Option<Kinds> {
    Some(match value {
        Value::Nil | Value::Unassigned => Kinds::NIL,
        Value::Bool(_) => Kinds::BOOL,
        Value::Int(_) => Kinds::INT,
        Value::Char(_) => Kinds::CHAR,
        Value::Byte(_) => Kinds::BYTE,
        Value::Float(_) => Kinds::FLOAT,
        Value::String(_) => Kinds::STRING,
        Value::Type(_) => Kinds::TYPE,
        Value::Bytes(_) => Kinds::BYTES,
        Value::List(_) => Kinds::LIST,
        Value::Map(_) | Value::Module(_) => Kinds::MAP,
        Value::OrderedMap(_) => Kinds::ORDERED_MAP,
        Value::Channel(_) => Kinds::CHANNEL,
        Value::Closure(_) | Value::Library(_) | Value::Foreign(_) => Kinds::FUNCTION,
        Value::Host(_) => Kinds::HOST,
        Value::Iterator(_) | Value::Step(_) => return None,
    })
}

impl Checker<'_> {
    pub(super) fn check_value(
        &mut self,
        machine: &Machine,
        at: ValueId,
        given: &Value,
        previous: Option<&Slot>,
    ) {
        let (program, activation) = (self.claims.program, machine.activation());
        // The lowest-level facts first: they explain the violations of the others.
        self.check_type(machine, at, given);
        if let Some(constant) =
            self.claims.constants[at].as_ref().filter(|_| !matches!(program.values[at].op, Op::Constant(_)))
        {
            let said = Value::of_constant(constant);
            self.ledger.check(Kind::Constant, [at.index(), 0, 0], said.is_identical(given), || {
                complain(program, at, format!("this gave {given}, but is said to be the constant {said}"))
            });
        }
        let numbered = self.index.partners[at].iter().map(|&other| (Kind::ValueNumber, other));
        for (kind, other) in numbered.chain(self.index.earlier[at].map(|earlier| (Kind::Redundant, earlier)))
        {
            // A value of the same number may have failed; one that makes this redundant cannot have.
            let latest = activation.latest(other).map(|slot| &slot.value);
            let holds = latest.map_or(kind == Kind::ValueNumber, |latest| latest.is_identical(given));
            self.ledger.check(kind, [at.index(), other.index(), 0], holds, || {
                let latest = latest.map_or("nothing".to_owned(), Value::to_string);
                complain(program, at, format!("this gave {given}, but is said to equal {other:?}"))
                    .label(program.values[other].span, format!("{other:?} gave {latest}"))
            });
        }
        for &Invariant { header, .. } in self.index.invariants.get(&at).into_iter().flatten() {
            let entered = self.shadow(activation).loop_entries.get(&header).copied();
            let Some(Slot { value, .. }) = previous.filter(|previous| entered <= Some(previous.origin))
            else {
                continue;
            };
            let holds = value.is_identical(given);
            self.ledger.check(Kind::LoopInvariant, [at.index(), header.index(), 0], holds, || {
                let message =
                    format!("this gave {value} and then {given} in one run of the loop at {header:?}");
                complain(program, at, message)
            });
        }
    }

    fn check_type(&mut self, machine: &Machine, at: ValueId, given: &Value) {
        let (claims, program) = (self.claims, self.claims.program);
        let Some(kind) = kind_of(given) else { return };
        let (kinds, named) = (claims.kinds[at], claims.types[at].as_deref());
        let fits = named.and_then(|(_, ty)| ty.as_ref()).is_some_and(|ty| machine.heap.conforms(given, ty));
        self.ledger.check(Kind::Type, [at.index(), 0, 0], kinds.contains(kind) && fits, || {
            let (given, name) = (machine.heap.describe(given), named.map_or("none", |(name, _)| name));
            complain(program, at, format!("this gave {given}, but its type is `{name}`, with {kinds:?}"))
        });
        if matches!(program.values[at].op, Op::Constant(_)) {
            return;
        }
        if claims.never_nil.contains(&at) {
            self.ledger.check(Kind::Shape, [at.index(), 0, 0], !given.is_nil(), || {
                complain(program, at, "this is said never to be nil, and was".to_owned())
            });
        }
        if let Some(&length) = claims.lengths.get(&at) {
            let holds = machine.heap.sequence_len(given).is_some_and(|len| len as i64 == length);
            self.ledger.check(Kind::Shape, [at.index(), 1, 0], holds, || {
                complain(program, at, format!("this gave {given}, but its length is said to be {length}"))
            });
        }
    }

    pub(super) fn failed(&mut self, at: ValueId) {
        let program = self.claims.program;
        for invariant in
            self.index.invariants.get(&at).into_iter().flatten().filter(|invariant| invariant.hoistable)
        {
            self.ledger.check(Kind::LoopInvariant, [at.index(), invariant.header.index(), 0], false, || {
                complain(program, at, "this is said to be safe to hoist, and it failed".to_owned())
            });
        }
    }
}
