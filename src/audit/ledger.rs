//! The kinds of fact that the audit checks, and the record of how they fared.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;

use crate::source::{Diagnostic, Span};

/// A kind of fact. Most are named after the relation that states them.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, strum::IntoStaticStr, strum::VariantArray,
)]
#[strum(serialize_all = "snake_case")]
pub(crate) enum Kind {
    Ssa,
    #[strum(serialize = "call_binding")]
    Binding,
    SideEffect,
    Dominates,
    PostDominates,
    ControlDepends,
    InLoop,
    Calls,
    Escapes,
    FreeValue,
    Writes,
    Pure,
    #[strum(serialize = "effects")]
    Behaviour,
    MayWrite,
    MayAlias,
    #[strum(serialize = "type_of")]
    Type,
    Constant,
    ValueNumber,
    EqualAt,
    RangeAt,
    #[strum(serialize = "never_nil_and_length")]
    Shape,
    Redundant,
    LoopInvariant,
    Decided,
    Unreachable,
    InBounds,
    #[strum(serialize = "in_slice")]
    Slice,
    Optimized,
}

impl Kind {
    pub const ALL: &[Kind] = <Kind as strum::VariantArray>::VARIANTS;

    pub fn name(self) -> &'static str {
        self.into()
    }
}

/// A fact that a run has contradicted.
#[derive(Clone, Debug)]
pub(crate) struct Violation {
    pub kind: Kind,
    /// The first seed that shows it.
    pub seed: u64,
    pub diagnostic: Diagnostic,
}

/// Tells the facts of one kind apart: up to three ids.
pub(super) type Subject = [usize; 3];

#[derive(Default)]
pub(super) struct Ledger {
    /// That of the run in progress.
    pub seed: u64,
    checked: FxHashSet<(Kind, Subject)>,
    violations: BTreeMap<(Span, Kind), Violation>,
}

impl Ledger {
    /// Records one test of a fact. A fact counts once, however often it is tested, and a place has at most
    /// one violation of each kind.
    pub fn check(
        &mut self,
        kind: Kind,
        subject: Subject,
        holds: bool,
        complaint: impl FnOnce() -> Diagnostic,
    ) {
        self.count(kind, subject);
        if !holds {
            let (diagnostic, seed) = (complaint(), self.seed);
            self.violations.entry((diagnostic.span, kind)).or_insert(Violation { kind, seed, diagnostic });
        }
    }

    /// Records that a fact has been tested, and has held.
    pub fn count(&mut self, kind: Kind, subject: Subject) {
        self.checked.insert((kind, subject));
    }

    /// How many facts of each kind were tested, and the violations in source order.
    pub fn close(self) -> (BTreeMap<Kind, usize>, Vec<Violation>) {
        let mut counts = BTreeMap::new();
        self.checked.iter().for_each(|&(kind, _)| *counts.entry(kind).or_default() += 1);
        (counts, self.violations.into_values().collect())
    }
}
