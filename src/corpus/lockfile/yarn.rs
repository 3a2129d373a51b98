//! Yarn's lock files. They do not say which packages are for development, so the project's `package.json` files must.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use serde_json::Value;

use super::{Locked, entries, is_own, split};

/// A package's name, and the range of its versions that is asked for.
type Request = (String, String);

pub(super) struct Entry {
    /// Those that it answers.
    requests: Vec<Request>,
    dependencies: Vec<Request>,
    /// `None` for one of the project's own.
    package: Option<Locked>,
}

fn request(name: &str, range: &str) -> Request {
    (name.trim_matches('"').to_owned(), range.trim_matches('"').trim_start_matches("npm:").to_owned())
}

fn requests(heading: &str) -> Vec<Request> {
    let each = heading.split(", ").filter_map(|it| split(it.trim_matches('"')));
    each.map(|(name, range)| request(name, range)).collect()
}

fn listed(owner: &Value, keys: &[&str]) -> Vec<Request> {
    let pairs = keys.iter().flat_map(|key| entries(&owner[key]));
    pairs.map(|(name, range)| request(name, range.as_str().unwrap_or_default())).collect()
}

/// Yarn 2 and later. Its checksums are of Yarn's own copies, and not of the registry's archives.
pub(super) fn later(lock: &Value, projects: &[Value]) -> Vec<Entry> {
    let entry = |(heading, entry): (&String, &Value)| {
        let (name, place) = split(entry["resolution"].as_str()?)?;
        let locked = |address| Some(Locked::new(name, entry["version"].as_str()?, None, address));
        let package = match place.split_once(':')? {
            // A patch has an entry for what it is applied to.
            ("patch", _) => return None,
            ("workspace", folder) if projects.iter().any(|it| it["name"] == name || folder == ".") => {
                return None;
            }
            ("workspace" | "link" | "portal", _) => None,
            ("npm", _) => locked(None),
            _ => locked(Some("elsewhere")),
        };
        Some(Entry { requests: requests(heading), dependencies: listed(entry, &["dependencies"]), package })
    };
    entries(lock).filter_map(entry).collect()
}

/// Yarn 1, whose format is its own.
pub(super) fn first(text: &str) -> Result<Vec<Entry>, String> {
    let mut blocks: Vec<(&str, BTreeMap<&str, &str>, Vec<Request>)> = Vec::new();
    for line in text.lines().filter(|it| !it.trim().is_empty() && !it.starts_with('#')) {
        let Some((_, fields, dependencies)) = blocks.last_mut().filter(|_| line.starts_with("  ")) else {
            blocks.push((line.trim_end().trim_end_matches(':'), BTreeMap::new(), Vec::new()));
            continue;
        };
        match line.trim().split_once(' ') {
            Some((name, range)) if line.starts_with("    ") => dependencies.push(request(name, range)),
            field => fields.extend(field.map(|(key, it)| (key, it.trim().trim_matches('"')))),
        }
    }
    let entry = |(heading, fields, dependencies): (&str, BTreeMap<&str, &str>, Vec<Request>)| {
        let malformed = || format!("the entry `{heading}` has no name or no version");
        let (name, range) = split(heading.trim_start_matches('"')).ok_or_else(malformed)?;
        let alias = range.strip_prefix("npm:").and_then(|it| it.split([',', '"', ':']).next());
        let alias =
            alias.filter(|it| it.starts_with(|c: char| c == '@' || c.is_alphabetic()) || it.contains('@'));
        let name = alias.map_or(name, |it| split(it).map_or(it, |it| it.0));
        let [version, integrity, address] =
            ["version", "integrity", "resolved"].map(|key| fields.get(key).copied());
        let package = Locked::new(name, version.ok_or_else(malformed)?, integrity, address);
        Ok(Entry { requests: requests(heading), dependencies, package: (!is_own(range)).then_some(package) })
    };
    blocks.into_iter().map(entry).collect()
}

/// All but the packages to which only the `devDependencies` of the projects lead.
pub(super) fn needed(all: Vec<Entry>, projects: &[Value]) -> Vec<Locked> {
    let requests =
        all.iter().enumerate().flat_map(|(index, it)| it.requests.iter().map(move |it| (it, index)));
    let by_name = requests.into_group_map_by(|((name, _), _)| name);
    // Where `resolutions` has replaced a range, any version may be meant.
    let answers = |wanted: &Request| {
        let named = by_name.get(&wanted.0).map_or(&[][..], Vec::as_slice);
        let is_exact = named.iter().any(|it| it.0 == wanted);
        Vec::from_iter(named.iter().filter(|it| !is_exact || it.0 == wanted).map(|it| it.1))
    };
    let reached = |keys: &[&str], mut pending: Vec<usize>| {
        pending.extend(projects.iter().flat_map(|it| listed(it, keys)).flat_map(|it| answers(&it)));
        let mut reached = BTreeSet::new();
        while let Some(index) = pending.pop() {
            if reached.insert(index) {
                pending.extend(all[index].dependencies.iter().flat_map(answers));
            }
        }
        reached
    };
    let for_development = reached(&["devDependencies"], Vec::new());
    let others = (0..all.len()).filter(|it| !for_development.contains(it)).collect();
    let needed = reached(&["dependencies", "optionalDependencies"], others);
    all.into_iter().enumerate().filter(|it| needed.contains(&it.0)).filter_map(|it| it.1.package).collect()
}
