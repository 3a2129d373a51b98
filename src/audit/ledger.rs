//! The kinds of fact that the audit checks, and the record of how they fared.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;

use crate::source::{Diagnostic, Span};

macro_rules! kinds {
    ($($kind:ident $name:literal,)*) => {
        /// A kind of fact. Most are named after the relation that states them.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub(crate) enum Kind {
            $($kind,)*
        }

        impl Kind {
            pub const ALL: &[Kind] = &[$(Kind::$kind,)*];

            pub fn name(self) -> &'static str {
                match self {
                    $(Kind::$kind => $name,)*
                }
            }
        }
    };
}

kinds! {
    Ssa "ssa",
    Binding "call_binding",
    SideEffect "side_effect",
    Dominates "dominates",
    PostDominates "post_dominates",
    ControlDepends "control_depends",
    InLoop "in_loop",
    Calls "calls",
    Escapes "escapes",
    FreeValue "free_value",
    Writes "writes",
    Pure "pure",
    Behaviour "effects",
    MayWrite "may_write",
    MayAlias "may_alias",
    Type "type_of",
    Constant "constant",
    ValueNumber "value_number",
    EqualAt "equal_at",
    RangeAt "range_at",
    Shape "never_nil_and_length",
    Redundant "redundant",
    LoopInvariant "loop_invariant",
    Decided "decided",
    Unreachable "unreachable",
    InBounds "in_bounds",
    Slice "in_slice",
    Optimized "optimized",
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
