//! The graph that slices walk, as `slicing.js` reads it.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::analysis::dependence::{Edge, Step};

/// Edges of one kind between vertices of one sort. Grouped like this, each list changes in small steps.
#[derive(Default, Serialize)]
pub(super) struct EdgeGroup {
    /// Twice the kind, plus 1 for control dependence.
    step: u8,
    from: Vec<u32>,
    /// How far each edge's end is from its start.
    distance: Vec<i64>,
    /// Empty, unless the edges enter or leave functions.
    call: Vec<u32>,
}

/// The vertices below `values` are the instructions.
pub(super) fn grouped(mut edges: Vec<Edge>, values: usize) -> Vec<EdgeGroup> {
    edges.sort_unstable();
    let mut groups: BTreeMap<_, EdgeGroup> = BTreeMap::new();
    for Edge { from, to, step, control } in edges {
        let (kind, call) = match step {
            Step::Local => (0, None),
            Step::Global => (1, None),
            Step::Enter(call) => (2, Some(call)),
            Step::Leave(call) => (3, Some(call)),
            Step::First => (4, None),
            Step::Last => (5, None),
        };
        let step = 2 * kind + u8::from(control);
        let group = groups.entry((step, [from, to].map(|vertex| (vertex as usize) < values))).or_default();
        group.step = step;
        group.from.push(from);
        group.distance.push(i64::from(to) - i64::from(from));
        group.call.extend(call.map(|call| call.raw()));
    }
    groups.into_values().collect()
}
