//! How large and deep rules may be. One number, which messages call `--max-rule-size`, scales every limit.
//!
//! Checking and evaluation recurse over a rule, so these bound the stack as well as the time.

use crate::source::{Diagnostic, Span};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Limits {
    /// Literals in one rule. A join recurses once for each.
    pub size: usize,
}

impl Default for Limits {
    fn default() -> Limits {
        Limits { size: 500 }
    }
}

impl Limits {
    /// The sizes that may be asked for.
    pub const SIZES: std::ops::RangeInclusive<u64> = 500..=5000;

    /// The stack that a thread needs to check and evaluate such rules.
    pub fn stack(self) -> usize {
        self.size << 13
    }

    /// How deep brackets, operators, types, components, macros and includes may nest.
    pub(super) fn nesting(self) -> usize {
        self.size / 5
    }

    /// Named variables in one rule.
    pub(super) fn variables(self) -> usize {
        self.size * 2
    }

    /// Rules that the disjunctions of one clause, or the relations inlined into it, may make.
    pub(super) fn alternatives(self) -> usize {
        self.size * 10
    }

    /// Instances and bases of components in one file.
    pub(super) fn instances(self) -> usize {
        self.size * 20
    }

    /// Tokens that macros and repeated includes may add to one file.
    pub(super) fn expansion(self) -> usize {
        self.size * 2000
    }

    pub(super) fn too_deep(self, span: Span) -> Diagnostic {
        let message = format!("this nests deeper than the nesting limit of {}", self.nesting());
        self.refusal(span, message, "name its parts with variables or relations")
    }

    pub(super) fn check_literals(self, literals: usize, span: Span) -> Result<(), Diagnostic> {
        if literals <= self.size {
            return Ok(());
        }
        let message = format!("this passes the limit of {} literals in one rule", self.size);
        Err(self.refusal(span, message, "split it into several relations"))
    }

    pub(super) fn check_alternatives(self, alternatives: usize, span: Span) -> Result<(), Diagnostic> {
        if alternatives <= self.alternatives() {
            return Ok(());
        }
        let message = format!("this passes the limit of {} alternatives in one rule", self.alternatives());
        Err(self.refusal(span, message, "move some of the alternatives into a relation that is not `inline`"))
    }

    /// The error for a limit that was passed, with the way around it and the flag that raises it.
    pub(super) fn refusal(self, span: Span, message: String, remedy: &str) -> Diagnostic {
        Diagnostic::error(span, message)
            .help(format!("{remedy}, or raise `--max-rule-size` from {}", self.size))
    }
}
