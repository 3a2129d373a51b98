//! Baselines and reports on disk.
//!
//! Invariant: a file is written beside its place and renamed into it, so a reader sees the old one or the new.

use std::fs;
use std::io;
use std::path::Path;

use super::baseline::{Baseline, Scope};
use super::format::{self, Unusable};
use crate::driver::is_rule_file;
use crate::source::Language;
use crate::workspace::{Staged, display_path, read_text, reason};

pub(crate) fn load(path: &Path) -> Result<Baseline, String> {
    let shown = display_path(path);
    if path.try_exists().is_ok_and(|exists| !exists) {
        return Err(format!("there is no baseline at {shown}; --bless writes one"));
    }
    format::parse(&read_text(path)?).map_err(|unusable| match unusable {
        Unusable::Foreign(why) => format!("cannot use {shown} as a baseline: {why}"),
        Unusable::Damaged(line, why) => format!("{shown}:{line}: the baseline is damaged: {why}"),
    })
}

/// Refuses to let a baseline of this scope replace anything but another one, sound or damaged, that covers no
/// more. It gives the one that is there, if that is sound.
pub(crate) fn replaceable(path: &Path, scope: Scope) -> Result<Option<Baseline>, String> {
    let refusal = |why: &str| format!("will not replace {}: {why}", display_path(path));
    let Some(place) = Staged::destination(path).map_err(|error| refusal(&reason(&error)))? else {
        return Ok(None);
    };
    if place.is_dir() {
        return Err(refusal("it is a folder"));
    }
    if !place.is_file() {
        return Ok(None);
    }
    let text = read_text(if path.exists() { path } else { &place })?;
    // An empty file is a baseline that was cut short, unless its name says otherwise.
    let is_input = Language::of(&place).is_some()
        || is_rule_file(&place)
        || place.extension().is_some_and(|extension| extension == "toml");
    if is_input && text.trim().is_empty() {
        return Err(refusal("it has the name of a source, of rules or of settings"));
    }
    let old = match format::parse(&text) {
        Ok(old) => old,
        Err(Unusable::Damaged(..)) => return Ok(None),
        Err(Unusable::Foreign(why)) => return Err(refusal(&why)),
    };
    match (old.scope, scope) {
        (Scope::Corpus | Scope::Shard(..), Scope::Findings) => {
            Err(refusal("it holds more than findings; bless it with `ssalog corpus run`"))
        }
        (Scope::Corpus | Scope::Findings, Scope::Shard(..)) => Err(refusal(
            "a shard is only part of a baseline; write each to a file of its own, and join them with `ssalog corpus merge`",
        )),
        _ => Ok(Some(old)),
    }
}

pub(crate) fn save(path: &Path, text: &str) -> Result<(), String> {
    let write = || -> io::Result<()> {
        path.parent().map_or(Ok(()), fs::create_dir_all)?;
        Staged::write(path, |out| out.write_all(text.as_bytes()))?.synced()?.commit()
    };
    write().map_err(|error| format!("cannot write {}: {}", display_path(path), reason(&error)))
}
