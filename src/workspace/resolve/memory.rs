//! A text from memory imports only other inputs, never a file that nobody named.

use std::path::Path;

use itertools::Itertools;

use super::Resolved;
use super::specifier::Rules;
use crate::source::normal;
use crate::workspace::discover::{Found, Input};
use crate::workspace::files::display_path;

pub(super) fn among_inputs<'a>(found: &'a Found, from: &str, specifier: &str) -> Option<&'a Input> {
    let path = normal(&Path::new(from).with_file_name(specifier));
    let (index, path) = (display_path(&path.join("index")), display_path(&path));
    let is_folder = matches!(specifier.rsplit('/').next(), Some("" | "." | ".."));
    let mut candidates = Vec::new();
    for rules in Rules::of(from) {
        if !is_folder {
            for (written, endings) in rules.aliases() {
                let stem = path.strip_suffix(&written);
                candidates.extend(endings.iter().filter_map(|ending| Some(format!("{}{ending}", stem?))));
            }
            candidates.push(path.clone());
            candidates.extend(rules.endings().iter().map(|ending| format!("{path}{ending}")));
        }
        candidates.extend(rules.endings().iter().map(|ending| format!("{index}{ending}")));
    }
    candidates.iter().find_map(|path| found.input(path))
}

/// For the sources of a fact database, which has no settings: a specifier that was no module of the host's means
/// the one input whose path ends as it does.
pub(super) fn by_alias(found: &Found, specifier: &str) -> Resolved {
    let (hosts, name) = (found.hosts.as_ref()?, specifier.trim_start_matches("node:"));
    let member = format!("{name}.");
    if hosts.contains(name) || hosts.range(member.clone()..).next().is_some_and(|it| it.starts_with(&member))
    {
        return None;
    }
    let fitting = |tail: &str| {
        let ends_so = |input: &&Input| {
            let module = Path::new(&input.path).with_extension("");
            module.ends_with(Path::new(tail).with_extension(""))
                || module.ends_with(tail)
                || module.ends_with(Path::new(tail).join("index"))
        };
        found.inputs.iter().filter(ends_so).exactly_one().ok()
    };
    let tails = specifier.match_indices('/').map(|(at, _)| &specifier[at + 1..]).take(2);
    let file = [specifier].into_iter().chain(tails).find_map(fitting).cloned();
    Some(file.ok_or_else(|| "the database does not say which file it was".to_owned()))
}
