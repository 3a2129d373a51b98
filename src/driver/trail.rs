//! The paths of taint findings, from the relation `trail` of `rules/lib/flows.dl`.
//!
//! A row is `(from, to, node, note)`. The states are records that mean nothing here, except that a path
//! starts and ends with nil. Every path through the rows matches calls with returns, so the shortest is shown.

use std::collections::{BTreeSet, VecDeque};

use rustc_hash::{FxHashMap, FxHashSet};

use crate::datalog::{Evaluation, Program, RelationId, Value};

const NIL: &str = "nil";

/// What to tell the user of a rule that [`is_shortened`].
pub(crate) const SHORTENED: &str = "data was followed only as deeply as the shipped checks follow it, since the program is large; \
    state `near_sighted()` of the rule's instance to accept that, or `exhaustive()` to follow all";

/// Whether some taint that a relation rests on was followed less deeply than it would be in a smaller program.
pub(crate) fn is_shortened(evaluation: &mut Evaluation<'_>, program: &Program, relation: RelationId) -> bool {
    let mut notes = Trail::relations(program, relation, "shortened").into_iter();
    notes.any(|it| evaluation.rows(it).is_ok_and(|rows| !rows.is_empty()))
}

/// A node that a finding points at, such as one that tainted data passes, and what happens there.
#[derive(Clone)]
pub(crate) struct Waypoint {
    pub node: i64,
    pub note: String,
}

#[derive(Clone, Copy)]
struct Link<'a> {
    from: &'a str,
    to: &'a str,
    node: i64,
    note: &'a str,
}

/// Shortest paths from the sources.
#[derive(Default)]
pub(super) struct Trail<'a> {
    /// The last link to each state.
    states: FxHashMap<&'a str, Link<'a>>,
    /// The links to each sink, the one of the shortest path first.
    sinks: FxHashMap<i64, Vec<Link<'a>>>,
    /// All the links to each state that is reached.
    incoming: FxHashMap<&'a str, Vec<Link<'a>>>,
}

impl<'a> Trail<'a> {
    /// The relation of this name in each instance whose `flow` the findings read.
    pub fn relations(program: &Program, finding: RelationId, member: &str) -> Vec<RelationId> {
        let member_of = |flow: RelationId| {
            let instance = program.name(flow).strip_suffix("flow").filter(|it| it.ends_with('.'))?;
            // Two files may give their instances one name, but each has its own workings.
            let (named, workings) =
                (|id| program.name(id).strip_suffix(member) == Some(instance), program.reads(flow));
            let shared = |&other: &RelationId| {
                program.reads(other).iter().filter(|id| workings.binary_search(id).is_ok()).count()
            };
            program.declared().filter(|&id| named(id)).max_by_key(shared)
        };
        program.reads(finding).into_iter().filter_map(member_of).collect()
    }

    pub fn new(rows: &'a [Vec<Value>]) -> Trail<'a> {
        let mut links: FxHashMap<&str, Vec<Link>> = FxHashMap::default();
        for row in rows {
            if let [Value::Record(from), Value::Record(to), Value::Number(node), Value::Symbol(note)] =
                &row[..]
            {
                links.entry(from).or_default().push(Link { from, to, node: *node, note });
            }
        }
        let (mut trail, mut pending) = (Trail::default(), VecDeque::from([NIL]));
        while let Some(state) = pending.pop_front() {
            for link in links.remove(state).into_iter().flatten() {
                if link.to == NIL {
                    trail.sinks.entry(link.node).or_default().push(link);
                    continue;
                }
                trail.incoming.entry(link.to).or_default().push(link);
                if !trail.states.contains_key(link.to) {
                    trail.states.insert(link.to, link);
                    pending.push_back(link.to);
                }
            }
        }
        trail
    }

    /// The steps that have a note, from a source on. Empty if no flow ends at the node.
    pub fn to(&self, sink: i64) -> Vec<Waypoint> {
        self.through(self.sinks.get(&sink).and_then(|links| links.first()).into_iter().collect())
    }

    /// Every source from which data gets to the sink.
    pub fn origins(&self, sink: i64) -> BTreeSet<i64> {
        let mut pending = Vec::from_iter(self.sinks.get(&sink).into_iter().flatten());
        let (mut origins, mut seen) = (BTreeSet::new(), FxHashSet::default());
        while let Some(link) = pending.pop() {
            if link.from == NIL {
                origins.insert(link.node);
            } else if seen.insert(link.from) {
                pending.extend(self.incoming.get(link.from).into_iter().flatten());
            }
        }
        origins
    }

    /// For a sink that is not `inside`, a path through each step at which data leaves for it and does not come back.
    pub fn exits(&self, sink: i64, inside: impl Fn(i64) -> bool) -> Vec<Vec<Waypoint>> {
        // The next link from each state that leads to the sink by way of the outside alone.
        let mut onward: FxHashMap<&str, &Link<'_>> = FxHashMap::default();
        let mut pending: VecDeque<&Link<'_>> = self.sinks.get(&sink).into_iter().flatten().collect();
        let (mut paths, mut seen) = (Vec::new(), FxHashSet::default());
        while let Some(link) = pending.pop_front() {
            if !link.note.is_empty() && inside(link.node) {
                if seen.insert(link.node) {
                    let rest = std::iter::successors(Some(link), |link| onward.get(link.to).copied());
                    paths.push(self.through(rest.collect()));
                }
            } else if link.from != NIL && !onward.contains_key(link.from) {
                onward.insert(link.from, link);
                pending.extend(self.incoming.get(link.from).into_iter().flatten());
            }
        }
        paths
    }

    /// The steps with a note on a shortest path that ends in these links.
    fn through(&self, last: Vec<&Link<'a>>) -> Vec<Waypoint> {
        let start = last.first().and_then(|link| self.states.get(link.from));
        let before: Vec<_> = std::iter::successors(start, |link| self.states.get(link.from)).collect();
        let noted = before.into_iter().rev().chain(last).filter(|link| !link.note.is_empty());
        noted.map(|link| Waypoint { node: link.node, note: link.note.into() }).collect()
    }
}
