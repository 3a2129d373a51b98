//! The values close to one in the graph, whatever their data. It serves explanations, and rules that ask where an
//! object comes from.

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::access_path::{self as path, ANY, COMPUTED, FULFILLED, KEYS};
use super::edge::{Edge, Mode};
use super::graph::Graph;
use crate::ir::ValueId;

/// The values that one search lists.
const MAX_NEAR: usize = 160;
/// The edges from a list of keys to one of them.
const MAX_KEY_STEPS: usize = 2;

#[derive(Clone, Copy, PartialEq, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
pub(crate) enum Direction {
    /// Those that it is made from.
    Before,
    /// Those that are made from it.
    After,
    /// Those whose very object it may be.
    Same,
    /// Those of which it is a key, by a loop over them.
    Keys,
}

/// Where the object is before an edge, if it is under `key` of the edge's end. It is followed into one entry at most.
fn held_before<'a>(edge: &Edge<'a>, key: &'a str) -> Option<&'a str> {
    let moves_object =
        !matches!(edge.mode, Mode::Derive | Mode::Convert | Mode::Publish | Mode::Outward | Mode::WriteBack)
            && !edge.safety.is_guess();
    let take = if edge.take == FULFILLED { "" } else { edge.take };
    let is_entry =
        |key: &str| path::keys(key).count() == 1 && key != COMPUTED && key != ANY && !path::is_failure(key);
    match (key, take, edge.put) {
        _ if !moves_object => None,
        // A copy gives another object its contents, unless it is a return.
        ("", "", "") => Some("").filter(|_| edge.mode != Mode::Copy || edge.at < edge.to),
        (_, "", "") => Some(key),
        ("", _, "") => Some(take).filter(|it| is_entry(it)),
        (_, "", put) if !key.is_empty() => path::within(put, key).filter(|it| it.is_empty() && is_entry(put)),
        _ => None,
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Visit<'a> {
    value: ValueId,
    /// The entry of the value that holds the object.
    key: &'a str,
    /// The last call whose result the search has followed into its callee, and through which it must leave again.
    call: Option<ValueId>,
}

impl<'a> Visit<'a> {
    fn before(self, edge: &Edge<'a>) -> Option<Visit<'a>> {
        let call = match edge.mode {
            Mode::Return => Some(edge.at),
            Mode::Enter if self.call.is_some_and(|it| it != edge.at) => return None,
            Mode::Enter => None,
            _ => self.call,
        };
        Some(Visit { value: edge.from, key: held_before(edge, self.key)?, call })
    }
}

impl Graph<'_> {
    /// Each with its distance in edges, the nearest first.
    pub fn near(self, start: ValueId, direction: Direction) -> Vec<(ValueId, usize)> {
        if direction == Direction::Keys {
            let lists = self.search(start, Direction::Before, MAX_KEY_STEPS).into_iter();
            let holders = |(list, distance)| {
                self.edges_to(list)
                    .filter(|it| it.take == KEYS && it.mode != Mode::Derive)
                    .map(move |it| (it.from, distance))
            };
            return lists.flat_map(holders).collect();
        }
        self.search(start, direction, usize::MAX)
    }

    fn search(self, start: ValueId, direction: Direction, furthest: usize) -> Vec<(ValueId, usize)> {
        let first = Visit { value: start, key: "", call: None };
        let (mut found, mut seen, mut done) = (vec![(first, 0)], FxHashSet::from_iter([first]), 0);
        while let Some(&(visit, distance)) =
            found.get(done).filter(|it| it.1 < furthest && found.len() < MAX_NEAR)
        {
            let next: Vec<Visit<'_>> = match direction {
                Direction::After => {
                    self.links_from(visit.value).map(|it| Visit { value: it.to, ..first }).collect()
                }
                Direction::Same => self.edges_to(visit.value).filter_map(|it| visit.before(&it)).collect(),
                _ => self.links_to(visit.value).map(|it| Visit { value: it.from, ..first }).collect(),
            };
            found.extend(next.into_iter().filter(|&it| seen.insert(it)).map(|it| (it, distance + 1)));
            done += 1;
        }
        let whole = found.into_iter().take(MAX_NEAR).filter(|it| it.0.key.is_empty());
        whole.map(|(visit, distance)| (visit.value, distance)).unique_by(|it| it.0).collect()
    }
}
