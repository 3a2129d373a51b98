//! Whether a JavaScript regular expression backtracks exponentially or polynomially (ReDoS).
//!
//! The ambiguity of the pattern's automaton suggests inputs, and a backtracking matcher counts its steps on them.
//! Only what the matcher confirms is reported, so the automaton may be approximate, and every budget falls back
//! on silence. The approach follows Weideman et al., "Analyzing matching time behavior of backtracking regular
//! expression matchers by using ambiguity of NFA" (2016).

mod alphabet;
mod ambiguity;
mod automaton;
mod matcher;
mod syntax;
#[cfg(test)]
mod tests;
mod witness;

use std::cell::Cell;

use alphabet::Alphabet;
use automaton::Automaton;
use matcher::Matcher;
use witness::Search;

/// The work for one pattern, in units of about one step of the matcher. A third is reserved for polynomial growth.
const MAX_WORK: usize = 2_500_000;

/// How the steps of a match grow with the number of pumps.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub(crate) enum Growth {
    Exponential,
    /// At least quadratic.
    Polynomial,
}

/// A repetition that is slow on `prefix`, then `pump` many times, then `suffix`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Blowup {
    pub growth: Growth,
    /// The bytes of the repetition in the pattern.
    pub start: u32,
    pub end: u32,
    pub prefix: String,
    pub pump: String,
    pub suffix: String,
}

impl Blowup {
    /// The slow inputs, as JavaScript.
    pub fn example(&self) -> String {
        let quoted =
            |text: &str| Some(serde_json::Value::from(text).to_string()).filter(|_| !text.is_empty());
        let pumped = quoted(&self.pump).map(|pump| pump + ".repeat(n)");
        Vec::from_iter([quoted(&self.prefix), pumped, quoted(&self.suffix)].into_iter().flatten()).join(" + ")
    }
}

/// At most one blowup of each growth, the exponential first, for one search from the start of the input.
/// An invalid pattern has none.
pub(crate) fn analyse(pattern: &str, flags: &str) -> Vec<Blowup> {
    if !pattern.contains(['*', '+', '{']) {
        return Vec::new();
    }
    analyse_within(pattern, flags, &Budget(Cell::new(MAX_WORK))).unwrap_or_default()
}

fn analyse_within(pattern: &str, flags: &str, budget: &Budget) -> Option<Vec<Blowup>> {
    let pattern = syntax::parse(pattern, flags, budget).filter(|it| it.has_loop)?;
    let alphabet = Alphabet::new(&pattern, budget)?;
    let automaton = Automaton::new(&pattern, &alphabet, budget)?;
    let mut search = Search::new(&automaton, Matcher::new(&pattern, &alphabet));
    let reserve = budget.0.get() / 3;
    budget.spend(reserve)?;
    let exponential = ambiguity::exponential(&automaton).find_map(|it| search.confirm(&it));
    budget.0.update(|left| left + reserve);
    // A loop that is exponential is polynomial too, which is no news.
    let known = exponential.as_ref().map_or(0..0, |it| it.start..it.end);
    let polynomial = ambiguity::polynomial(&automaton)
        .filter(|it| it.span.end <= known.start || known.end <= it.span.start)
        .find_map(|it| search.confirm(&it));
    Some(exponential.into_iter().chain(polynomial).collect())
}

/// The work that is left.
struct Budget(Cell<usize>);

impl Budget {
    /// `None` once it has run out.
    fn spend(&self, work: usize) -> Option<()> {
        self.0.set(self.0.get().saturating_sub(work));
        (self.0.get() > 0).then_some(())
    }
}
