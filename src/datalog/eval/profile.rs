//! Where the time of an evaluation went.

use std::fmt::Write;
use std::time::Duration;

use rustc_hash::FxHashMap;

use crate::source::{SourceMap, Span, printable};

/// How many rules the table shows.
const SHOWN: usize = 20;

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Work {
    pub time: Duration,
    /// New tuples.
    pub tuples: u64,
    /// Rows that joins visited.
    pub visited: u64,
}

impl Work {
    pub fn add(&mut self, more: Work) {
        self.time += more.time;
        self.tuples += more.tuples;
        self.visited += more.visited;
    }
}

/// Where the time of one or more evaluations went.
#[derive(Clone, Debug, Default)]
pub(crate) struct Profile {
    pub rules: Vec<RuleCost>,
}

/// The work of one rule, or of listing one built-in relation.
#[derive(Clone, Debug)]
pub(crate) struct RuleCost {
    pub relation: String,
    /// `None` for a built-in relation.
    pub span: Option<Span>,
    pub work: Work,
}

impl Profile {
    /// Adds another's work, rule by rule.
    pub fn merge(&mut self, other: Profile) {
        let key = |cost: &RuleCost| (cost.span, cost.relation.clone());
        let mut places: FxHashMap<_, usize> = self.rules.iter().map(key).zip(0..).collect();
        for cost in other.rules {
            let place = *places.entry(key(&cost)).or_insert(self.rules.len());
            match self.rules.get_mut(place) {
                Some(sum) => sum.work.add(cost.work),
                None => self.rules.push(cost),
            }
        }
    }

    /// A table of the costliest rules.
    pub fn render(&self, sources: &SourceMap) -> String {
        let mut rules: Vec<&RuleCost> = self.rules.iter().collect();
        rules.sort_by_key(|cost| (std::cmp::Reverse(cost.work.time), cost.span));
        let mut table = format!("{:>9} {:>11} {:>13}  rule\n", "seconds", "tuples", "rows visited");
        let mut line = |costs: &[&RuleCost], what: &str| {
            let mut sum = Work::default();
            costs.iter().for_each(|cost| sum.add(cost.work));
            let (seconds, Work { tuples, visited, .. }) = (sum.time.as_secs_f64(), sum);
            _ = writeln!(table, "{seconds:>9.3} {tuples:>11} {visited:>13}  {}", printable(what));
        };
        let (shown, others) = rules.split_at(rules.len().min(SHOWN));
        for &cost in shown {
            let place = cost.span.map_or("built in".to_owned(), |span| {
                format!("{}:{}", sources.file(span.file).path(), sources.position(span).0)
            });
            line(&[cost], &format!("{} ({place})", cost.relation));
        }
        if !others.is_empty() {
            line(others, &format!("{} more", others.len()));
        }
        line(&rules, "in all");
        table
    }
}
