//! How far near-sighted goals follow data. These bounds keep the shipped checks quick on large programs, and can lose flows.

use super::access_path::{self as path, ANY};
use super::demand::Demand;
use super::graph::Held;
use super::steps::Step;

/// Where no more values than this lead to a sink, data is followed through any number of named fields.
const FEW_VALUES: usize = 4000;
/// Up to this many, through three. Above it, that costs a tenth more time and memory.
const SOME_VALUES: usize = 100_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::FromRepr)]
pub(crate) enum Sight {
    Full,
    /// The data has come by a guess.
    Guessed,
    /// The data is one of very many like it, as the inputs of a library or a page are.
    Plentiful,
}

/// Whether the data lies deeper than so many keys. The last of them is allowed only to a path that costs little: written
/// data has many other names, and errors and computed keys get everywhere.
fn is_deeper(data: &Held<String>, most: usize) -> bool {
    let keys = path::keys(&data.path).count();
    let is_costly = || {
        let has_position = path::keys(&data.path).any(|it| !path::starts_with_name(it));
        data.is_written() || path::is_failure(&data.path) || data.path.contains(ANY) || !has_position
    };
    keys > most || (keys == most && is_costly())
}

/// Whether it is all fields, but for one position at most.
fn is_plain(path: &str) -> bool {
    let mut others = path::keys(path).filter(|key| !path::starts_with_name(key));
    others.next().is_none_or(|key| key != ANY && !key.starts_with(".@")) && others.next().is_none()
}

impl Demand {
    /// That of the data after a step, or `None` if it is not followed there.
    pub(super) fn sight_after(&self, data: Held<&str>, step: &Step) -> Option<Sight> {
        let (next, is_guess, is_large) = (&step.next, step.safety.is_guess(), self.size > FEW_VALUES);
        let is_far = || {
            let is_wild = is_guess
                && !path::is_whole(data.path)
                && (data.sight == Sight::Guessed || step.kind == "call");
            is_wild
                || step.kind == "share"
                || (step.way() != "local"
                    && (next.is_written() || (is_large && path::starts_with_name(&next.path))))
                || path::keys(&next.path).count() > 1
        };
        let is_three_fields = || {
            path::keys(&next.path).count() == 3
                && path::keys(&next.path).all(path::starts_with_name)
                && !matches!(step.way(), "share" | "capture")
        };
        match data.sight {
            _ if !self.is_near_sighted => Some(Sight::Full),
            Sight::Plentiful if is_large => (!is_guess && !is_deeper(next, 2)).then_some(Sight::Plentiful),
            sight if is_guess || sight == Sight::Guessed => (!is_far()).then_some(Sight::Guessed),
            Sight::Full if !is_large => {
                (path::keys(&next.path).count() <= 3 || is_plain(&next.path)).then_some(Sight::Full)
            }
            Sight::Full if self.size <= SOME_VALUES && is_three_fields() => Some(Sight::Full),
            sight => (!is_deeper(next, 3)).then_some(sight),
        }
    }
}
