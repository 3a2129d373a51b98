//! The paths of taint findings, from the relation `trail` of `rules/lib/taint.dl`.
//!
//! A row is `(from, to, node, note)`. The states are records that mean nothing here, except that a path
//! starts and ends with nil. Every path through the rows matches calls with returns, so the shortest is shown.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;

use crate::datalog::{Program, RelationId, Value};

const NIL: &str = "nil";

/// A node that a finding points at, such as one that tainted data passes, and what happens there.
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
    /// The last link to each state, and to each sink.
    states: FxHashMap<&'a str, Link<'a>>,
    sinks: FxHashMap<i64, Link<'a>>,
}

impl<'a> Trail<'a> {
    /// The `trail` of each instance whose `flow` the findings read.
    pub fn relations(program: &Program, finding: RelationId) -> Vec<RelationId> {
        let trail_of = |flow: RelationId| {
            let instance = program.name(flow).strip_suffix(".flow")?;
            // Two files may give their instances one name, but each has its own workings.
            let (named, workings) =
                (|id| program.name(id).strip_suffix(".trail") == Some(instance), program.reads(flow));
            let shared = |&trail: &RelationId| {
                program.reads(trail).iter().filter(|id| workings.binary_search(id).is_ok()).count()
            };
            program.declared().filter(|&id| named(id)).max_by_key(shared)
        };
        program.reads(finding).into_iter().filter_map(trail_of).collect()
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
                    trail.sinks.entry(link.node).or_insert(link);
                } else if !trail.states.contains_key(link.to) {
                    trail.states.insert(link.to, link);
                    pending.push_back(link.to);
                }
            }
        }
        trail
    }

    /// The steps that have a note, from a source on. Empty if no flow ends at the node.
    pub fn to(&self, sink: i64) -> Vec<Waypoint> {
        let links = std::iter::successors(self.sinks.get(&sink), |link| self.states.get(link.from));
        let noted = links.filter(|link| !link.note.is_empty());
        let mut path: Vec<_> =
            noted.map(|link| Waypoint { node: link.node, note: link.note.into() }).collect();
        path.reverse();
        path
    }
}
