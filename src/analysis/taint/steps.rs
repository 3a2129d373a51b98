//! Where one piece of data goes next.

use super::access_path as path;
use super::demand::Demand;
use super::edge::{Edge, Mode};
use super::graph::{Graph, Held};
use super::safety::Safety;
use crate::ir::ValueId;
use crate::models::marks::Labels;

/// One move of a piece of data.
pub(crate) struct Step {
    pub kind: &'static str,
    pub at: ValueId,
    pub next: Held<String>,
    /// What the step, and the guards on the way to it, do to the data.
    pub safety: Safety,
}

impl Step {
    /// Whether it stays in its function, and if not how it leaves.
    pub fn way(&self) -> &'static str {
        match self.kind {
            "call" | "return" | "share" | "capture" => self.kind,
            "callback" => "capture",
            _ => "local",
        }
    }
}

type Visit<'v> = dyn FnMut(Step) + 'v;

impl Graph<'_> {
    /// Those to where the data is wanted.
    pub fn steps(self, data: Held<&str>, demand: &Demand, visit: &mut Visit<'_>) {
        self.all_steps(data, demand, &mut |mut step| {
            let Some(sight) = demand.sight_after(data, &step) else { return };
            step.next.sight = sight;
            if demand.wants(Held::new(step.next.value, &*step.next.path, step.next.since)) {
                self.part_tested_fields(data, &mut step).into_iter().for_each(&mut *visit);
                visit(step);
            }
        });
    }

    /// If a whole object goes into a call after some of its fields were tested or replaced, leaves the step to those, and gives one
    /// for the others.
    fn part_tested_fields(self, data: Held<&str>, step: &mut Step) -> Option<Step> {
        if step.kind != "call" || !data.path.is_empty() || !step.next.path.is_empty() {
            return None;
        }
        let mut fields = self.tested_fields(data, step.at);
        if !data.is_written() {
            let gone = Safety { lost: Labels::ALL, ..Safety::CONSTANT };
            fields.extend(self.replaced_fields(data, step.at).into_iter().map(|it| (it, gone)));
        }
        let shown = fields.iter().map(|it| it.1).reduce(Safety::or)?;
        let next = Held { path: path::except(fields.iter().map(|it| it.0)), ..step.next };
        let others = Step { next, ..*step };
        step.safety = step.safety.and(shown);
        Some(others)
    }

    fn all_steps(self, data: Held<&str>, demand: &Demand, visit: &mut Visit<'_>) {
        if let Some(paths) = self.told_apart(data) {
            return paths.for_each(|path| self.all_steps(Held { path: &path, ..data }, demand, visit));
        }
        let (mut is_caught, mut is_published) = (false, false);
        let is_thrown = data.path.starts_with(path::THROWN);
        for link in self.links_from(data.value) {
            is_caught |= is_thrown && self.edges.text(link.take) == path::THROWN;
            is_published |= link.mode == Mode::Publish && link.at == data.value;
            if demand.wants_some_of(link.to) {
                self.forward(data, self.edges.edge(link), visit);
            }
        }
        if is_thrown {
            if let Some(exit) = self.exit(data.value).filter(|&exit| !is_caught && exit != data.value) {
                let next = Held::new(exit, data.path.to_owned(), exit);
                visit(Step { kind: "pass", at: data.value, next, safety: Safety::NONE });
            }
        } else if data.is_written() && !is_published {
            self.links_to(data.value)
                .filter(|it| demand.wants_some_of(it.from))
                .for_each(|link| self.backward(data, self.edges.edge(link), visit));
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
        let derives = matches!(mode, Mode::Derive | Mode::Convert);
        let rest = match path::within(data.path, take) {
            Some(rest) if derives && path::is_failure(rest) => return,
            Some(_) if derives => "",
            Some(path::TEXT) if !put.is_empty() || mode != Mode::Enter && !mode.is_alias() => "",
            Some("") if mode == Mode::Enter && put.is_empty() && edge.safety.is_text() => path::TEXT,
            Some(rest) if path::is_whole(rest) && !put.is_empty() => "",
            Some(rest) => rest,
            None if mode == Mode::Return && put.is_empty() && data.path.starts_with(path::THROWN) => {
                data.path
            }
            None => return,
        };
        let mut go = |kind, shown: ValueId, since| {
            let moved = path::moved(data.path, take, put).filter(|_| {
                take != path::ELEMENT
                    && put.starts_with(path::ELEMENT)
                    && put != path::ELEMENT
                    && take.starts_with(path::ELEMENT)
            });
            // A loop that wraps an object again and again would make a path of each sequence of its keys.
            let is_wrapped_again =
                || self.links_to(data.value).any(|it| it.mode == Mode::Merge && it.at > it.to);
            let inner =
                if path::starts_with_name(put) && path::keys(rest).nth(1).is_some() && is_wrapped_again() {
                    path::keys(rest).next().unwrap_or(rest)
                } else {
                    rest
                };
            let (path, is_cut) = path::join(moved.as_deref().unwrap_or(put), inner);
            let is_guess = is_cut
                || inner != rest
                || path::is_guess(data.path, take)
                || (mode == Mode::Convert
                    && (path::starts_with_name(data.path) || data.path.starts_with(path::ANY)));
            let guess = if is_guess { Safety::GUESS } else { Safety::NONE };
            let is_local = self.function(to) == self.function(data.value);
            let tested = self
                .awaiting_test(data, at)
                .filter(|&it| is_local && kind != "call" && (mode != Mode::Same || it != data.value))
                .or_else(|| self.past_test(data, at, to).filter(|_| is_local))
                .or_else(|| self.flagged_after(data, kind, at, to));
            let next = Held {
                value: to,
                path,
                since: self.canonical(to, since),
                tested: tested.unwrap_or(to),
                sight: data.sight,
            };
            let kind = if is_local || ["call", "return", "share"].contains(&kind) || kind == "callback" {
                kind
            } else {
                "capture"
            };
            let guarded = match mode {
                Mode::Return | Mode::WriteBack => Safety::NONE,
                Mode::Merge if self.skips_way(data, at, to) => Safety::CONSTANT,
                _ => self.safety_at(data, at),
            };
            visit(Step { kind, at: shown, next, safety: edge.safety.and(guess).and(guarded) })
        };
        // The part that is taken may have been overwritten, though the data covers more.
        let part =
            if path::is_exact(take) && !take.is_empty() { &format!("{take}{rest}") } else { data.path };
        let is_inherited = !data.is_written() && path::is_whole(data.path) && !path::is_whole(part);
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
            Mode::Publish if data.is_written() && (at == data.value || self.survives(data)) => {
                go("share", at, to)
            }
            Mode::Merge if holds() => go("pass", to, to),
            Mode::Same | Mode::Alias | Mode::Copy | Mode::Derive | Mode::Convert if holds() => {
                let is_write = to < at && self.function(to) == self.function(at);
                match mode {
                    _ if is_write => go("write", at, at),
                    _ if self.function(to) != self.function(data.value) => go("callback", at, to),
                    _ if derives => go("compute", at, to),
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
        let rest = if path::is_whole(rest) { "" } else { rest };
        if rest.is_empty() && !edge.put.is_empty() {
            return;
        }
        let take = edge.take.trim_start_matches(path::FULFILLED);
        let mut go = |kind, at, since| {
            let take =
                if take.starts_with(path::ELEMENT) && !path::is_exact(take) { path::ELEMENT } else { take };
            let (path, is_cut) = path::join(take, rest);
            let is_guess = is_cut || path::is_guess(data.path, edge.put) || edge.safety.is_guess();
            let safety = if is_guess { Safety::GUESS } else { Safety::NONE };
            let kind = if kind == "pass" && self.function(edge.from) != self.function(data.value) {
                "capture"
            } else {
                kind
            };
            visit(Step {
                kind,
                at,
                next: Held::new(edge.from, path, self.canonical(edge.from, since)),
                safety,
            })
        };
        let is_argument = edge.mode == Mode::Enter
            || (edge.mode == Mode::Alias && self.function(edge.at) != self.function(edge.to));
        if is_argument {
            if self.survives(data) {
                go("return", edge.at, edge.at);
            }
        } else if edge.mode.is_alias() && self.precedes(edge, data) && edge.from != data.since {
            go("pass", edge.from, data.since);
        }
    }
}
