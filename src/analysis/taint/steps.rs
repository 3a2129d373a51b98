//! Where one piece of data goes next.

use super::access_path as path;
use super::edge::{Edge, Mode};
use super::graph::{Graph, Held};
use crate::ir::ValueId;

/// Takes the kind of a step, its instruction, and where it leaves the data.
type Visit<'v> = dyn FnMut(&'static str, ValueId, Held<String>) + 'v;

impl Graph<'_> {
    pub fn steps(self, data: Held<&str>, visit: &mut Visit<'_>) {
        if let Some(paths) = self.told_apart(data) {
            return paths.for_each(|path| self.steps(Held { path: &path, ..data }, visit));
        }
        let mut is_caught = false;
        for edge in self.edges_from(data.value) {
            is_caught |= edge.take == path::THROWN;
            self.forward(data, edge, visit);
        }
        if data.path.starts_with(path::THROWN) {
            if let Some(exit) = self.exit(data.value).filter(|&exit| !is_caught && exit != data.value) {
                visit("pass", data.value, Held { value: exit, path: data.path.to_owned(), since: exit });
            }
        } else if data.is_written() {
            self.edges_to(data.value).for_each(|edge| self.backward(data, edge, visit));
        }
    }

    fn survives(self, data: Held<&str>) -> bool {
        self.exit(data.value).is_none_or(|exit| self.holds_at(data, exit))
    }

    /// Whether the edge may have been taken before the data was written.
    fn precedes(self, edge: Edge<'_>, data: Held<&str>) -> bool {
        edge.at < data.since
            || edge.mode == Mode::Merge
            || self.function(edge.at) != self.function(data.since)
    }

    fn forward(self, data: Held<&str>, edge: Edge<'_>, visit: &mut Visit<'_>) {
        let Edge { at, to, mode, take, put, .. } = edge;
        let rest = match path::within(data.path, take) {
            Some(rest) if mode == Mode::Derive && path::is_failure(rest) => return,
            Some(_) if mode == Mode::Derive => "",
            Some(rest) => rest,
            None if mode == Mode::Return && put.is_empty() && data.path.starts_with(path::THROWN) => {
                data.path
            }
            None => return,
        };
        let mut go =
            |kind, at, since| visit(kind, at, Held { value: to, path: path::join(put, rest), since });
        // The part that is taken may have been overwritten, though the data covers more.
        let part =
            if path::is_exact(take) && !take.is_empty() { &format!("{take}{rest}") } else { data.path };
        let is_inherited = !data.is_written() && data.path.is_empty() && !part.is_empty();
        let holds = || {
            self.holds_at(Held { path: part, ..data }, at)
                && !(is_inherited && self.was_replaced(data.value, part, at))
        };
        match mode {
            Mode::Outward if data.is_written() => go("pass", at, data.since),
            Mode::WriteBack if data.is_written() && self.survives(data) => go("return", at, at),
            Mode::Return if self.survives(data) => go("return", at, to),
            Mode::Enter if holds() => go("call", at, to),
            Mode::Capture if data.is_written() || holds() => go("pass", at, to),
            Mode::Share if data.is_written() || holds() => go("share", at, to),
            Mode::Merge if holds() => go("pass", to, to),
            Mode::Same | Mode::Alias | Mode::Copy | Mode::Derive if holds() => {
                let is_write = to < at && self.function(to) == self.function(at);
                match mode {
                    _ if is_write => go("write", at, at),
                    _ if self.function(to) != self.function(at) => go("callback", at, to),
                    Mode::Derive => go("compute", at, to),
                    _ => go(if take.is_empty() { "pass" } else { "read" }, at, to),
                }
            }
            // A name that the object got before the write sees the data from that write on.
            _ if mode.is_alias() && data.is_written() && !rest.is_empty() && at.max(to) < data.since => {
                go("pass", at, data.since);
            }
            _ => {}
        }
    }

    /// A write to an object is a write to wherever the object came from.
    fn backward(self, data: Held<&str>, edge: Edge<'_>, visit: &mut Visit<'_>) {
        let Some(rest) = path::within(data.path, edge.put) else { return };
        if rest.is_empty() && !edge.put.is_empty() {
            return;
        }
        let take = edge.take.trim_start_matches(path::FULFILLED);
        let held = |since| Held { value: edge.from, path: path::join(take, rest), since };
        let is_argument = edge.mode == Mode::Enter
            || (edge.mode == Mode::Alias && self.function(edge.at) != self.function(edge.to));
        if is_argument {
            if self.survives(data) {
                visit("return", edge.at, held(edge.at));
            }
        } else if edge.mode.is_alias() && self.precedes(edge, data) && edge.from != data.since {
            visit("pass", edge.from, held(data.since));
        }
    }
}
