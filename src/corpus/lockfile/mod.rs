//! The packages that a lock file of npm, pnpm or Yarn pins.

mod yarn;

use std::collections::BTreeSet;

use serde_json::{Map, Value};
use yaml_rust2::parser::{Event, Parser};

/// What the registry's address of an archive has between the package and the file.
const IN_REGISTRY: &str = "/-/";
/// No lock file nests deeper.
const MAX_DEPTH: usize = 64;

#[derive(Debug)]
pub(super) struct Locked {
    pub name: String,
    pub version: String,
    /// The SHA-512 of its archive, if the file has that.
    pub integrity: Option<String>,
    pub is_in_registry: bool,
}

impl Locked {
    fn new(name: &str, version: &str, integrity: Option<&str>, address: Option<&str>) -> Locked {
        let integrity = integrity.and_then(|all| all.split_whitespace().find(|it| it.starts_with("sha512-")));
        let file = format!("{}-{version}.tgz", name.rsplit('/').next().unwrap_or(name));
        let is_usual =
            |it: &str| it.contains(IN_REGISTRY) && it.split('#').next().is_some_and(|it| it.ends_with(&file));
        // With a digest, no other content can be taken for it.
        let is_archive = |it: &str| it.starts_with("http") && (is_usual(it) || integrity.is_some());
        Locked {
            name: name.to_owned(),
            version: version.to_owned(),
            integrity: integrity.map(str::to_owned),
            is_in_registry: address.is_none_or(is_archive) && !version.contains(':'),
        }
    }

    /// A fork may have the name and the version of what it was made from.
    pub fn id(&self) -> String {
        format!("{}@{}{}", self.name, self.version, if self.is_in_registry { "" } else { "+elsewhere" })
    }
}

/// Sorted, each version of a package once. The project's own packages are left out, and so are those for development
/// unless they are wanted. The text tells which tool wrote it. `projects` has the `package.json` of the root and of each
/// member of its workspace.
pub(super) fn read(text: &str, wants_dev: bool, projects: &[Value]) -> Result<Vec<Locked>, String> {
    let has_line = |start: &str| text.lines().any(|line| line.starts_with(start));
    let projects = if wants_dev { &[] } else { projects };
    let mut packages = match () {
        () if has_line("<<<<<<<") => return Err("it has a merge conflict".to_owned()),
        () if text.trim_start().starts_with('{') => {
            of_npm(&serde_json::from_str(text).map_err(|error| error.to_string())?, wants_dev)?
        }
        () if has_line("lockfileVersion:") => of_pnpm(&yaml(text)?, wants_dev)?,
        () if has_line("__metadata:") => yarn::needed(yarn::later(&yaml(text)?, projects), projects),
        () if has_line("# yarn lockfile v1") => yarn::needed(yarn::first(text)?, projects),
        () => return Err("it is no lock file of npm, pnpm or Yarn".to_owned()),
    };
    packages.sort_by_cached_key(|it| (it.id(), it.integrity.is_none(), it.integrity.clone()));
    packages.dedup_by(|a, b| {
        a.id() == b.id() && (a.integrity.is_none() || a.integrity == b.integrity || !a.is_in_registry)
    });
    if let Some(pair) = packages.windows(2).find(|pair| pair[0].id() == pair[1].id()) {
        return Err(format!("it pins {} with two digests", pair[0].id()));
    }
    Ok(packages)
}

/// Whether a version stands for a folder of the project's. An archive in the project is someone else's package.
fn is_own(version: &str) -> bool {
    ["file:", "link:"].iter().any(|it| version.starts_with(it))
        && ![".tgz", ".tar"].iter().any(|it| version.contains(it))
}

fn entries(value: &Value) -> impl Iterator<Item = (&String, &Value)> {
    value.as_object().into_iter().flatten()
}

/// `@scope/name@rest`, at the `@` after the name.
fn split(text: &str) -> Option<(&str, &str)> {
    let at = text.match_indices('@').map(|it| it.0).find(|&at| at > 0)?;
    Some((&text[..at], &text[at + 1..]))
}

fn of_npm(lock: &Value, wants_dev: bool) -> Result<Vec<Locked>, String> {
    if !lock["lockfileVersion"].is_number() {
        return Err("it has no `lockfileVersion`, so it is no lock file".to_owned());
    }
    // Version 1 has a tree of names, and the later ones a list of folders.
    let is_tree = lock["packages"].is_null();
    let installed =
        entries(&lock["packages"]).filter_map(|(path, it)| Some((path.rsplit_once("node_modules/")?.1, it)));
    let mut pending = Vec::from_iter(installed);
    pending.extend(entries(&lock["dependencies"]).filter(|_| is_tree).map(|(name, it)| (name.as_str(), it)));
    let mut packages = Vec::new();
    while let Some((name, entry)) = pending.pop() {
        pending.extend(
            entries(&entry["dependencies"]).filter(|_| is_tree).map(|(name, it)| (name.as_str(), it)),
        );
        let version = entry["version"].as_str().unwrap_or_default();
        if entry["link"] == true || is_own(version) || (entry["dev"] == true && !wants_dev) {
            continue;
        }
        let alias = version.strip_prefix("npm:").and_then(split);
        let (name, version) = alias.unwrap_or((entry["name"].as_str().unwrap_or(name), version));
        packages.push(Locked::new(name, version, entry["integrity"].as_str(), entry["resolved"].as_str()));
    }
    Ok(packages)
}

fn needed(owner: &Value) -> impl Iterator<Item = (&String, &Value)> {
    entries(&owner["dependencies"]).chain(entries(&owner["optionalDependencies"]))
}

fn of_pnpm(lock: &Value, wants_dev: bool) -> Result<Vec<Locked>, String> {
    let version = lock["lockfileVersion"].as_str().unwrap_or_default();
    if !version.parse().is_ok_and(|it: f64| (6.0..10.0).contains(&it)) {
        return Err(format!("it has version {version} of pnpm's format, and only 6 to 9 are read"));
    }
    // Version 6 marks the packages for development. In 9 they are those that nothing else leads to.
    let mut pending = Vec::from_iter(entries(&lock["importers"]).flat_map(|(_, it)| needed(it)));
    let mut reached = BTreeSet::new();
    while let Some((name, wanted)) = pending.pop() {
        let version = wanted.as_str().or(wanted["version"].as_str()).unwrap_or_default();
        // An alias gives the other's name too.
        let key = Some(format!("{name}@{version}")).filter(|it| !lock["snapshots"][it].is_null());
        let key = key.unwrap_or_else(|| version.to_owned());
        if lock["snapshots"][&key].is_null() && !lock["snapshots"].is_null() && !is_own(version) {
            return Err(format!(
                "it needs {name}@{version}, and has no snapshot of that; it may have been cut short"
            ));
        }
        if !reached.contains(&key) {
            pending.extend(needed(&lock["snapshots"][&key]));
            reached.insert(key);
        }
    }
    let bare = |key: &'_ str| key.trim_start_matches('/').split('(').next().unwrap_or_default().to_owned();
    let reached: BTreeSet<String> = reached.iter().map(|it| bare(it)).collect();
    let mut packages = Vec::new();
    for (key, entry) in entries(&lock["packages"]) {
        let (key, resolution) = (bare(key), &entry["resolution"]);
        let is_dev =
            if lock["snapshots"].is_null() { entry["dev"] == "true" } else { !reached.contains(&key) };
        if resolution["directory"].is_null() && (wants_dev || !is_dev) {
            let (name, version) = split(&key).unwrap_or((entry["name"].as_str().unwrap_or(&key), ""));
            let address = resolution["tarball"].as_str().or(resolution["repo"].as_str().map(|_| "git"));
            packages.push(Locked::new(name, version, resolution["integrity"].as_str(), address));
        }
    }
    Ok(packages)
}

/// The last document, with each scalar as a string. An alias is refused, since those can make a tree of any size.
fn yaml(text: &str) -> Result<Value, String> {
    let (mut parser, mut open) = (Parser::new_from_str(text), vec![Vec::new()]);
    loop {
        let value =
            match parser.next_token().map_err(|error| error.to_string())?.0 {
                Event::StreamEnd => return Ok(open.concat().pop().unwrap_or_default()),
                Event::Alias(_) => return Err("it has an alias, which no lock file has".to_owned()),
                Event::MappingStart(..) | Event::SequenceStart(..) if open.len() > MAX_DEPTH => {
                    return Err("it nests too deeply".to_owned());
                }
                Event::MappingStart(..) | Event::SequenceStart(..) => {
                    open.push(Vec::new());
                    continue;
                }
                Event::Scalar(text, ..) => Value::String(text),
                Event::SequenceEnd => Value::Array(open.pop().unwrap_or_default()),
                Event::MappingEnd => {
                    let pairs = itertools::Itertools::tuples(open.pop().into_iter().flatten());
                    Map::from_iter(pairs.map(|(key, value): (Value, Value)| {
                        (key.as_str().unwrap_or_default().to_owned(), value)
                    }))
                    .into()
                }
                _ => continue,
            };
        open.last_mut().into_iter().zip([value]).for_each(|(items, value)| items.push(value));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const NPM_3: &str = include_str!("../../../corpus/lockfiles/npm-3.lock");
    const NPM_1: &str = include_str!("../../../corpus/lockfiles/npm-1.lock");
    const PNPM_9: &str = include_str!("../../../corpus/lockfiles/pnpm-9.lock");
    const PNPM_6: &str = include_str!("../../../corpus/lockfiles/pnpm-6.lock");
    const YARN_1: &str = include_str!("../../../corpus/lockfiles/yarn-1.lock");
    const YARN_4: &str = include_str!("../../../corpus/lockfiles/yarn-4.lock");

    fn summary(text: &str, wants_dev: bool) -> String {
        let one = |it: &Locked| {
            let place =
                if it.is_in_registry { it.integrity.as_deref().unwrap_or("registry") } else { "elsewhere" };
            format!("{}@{} {place}; ", it.name, it.version)
        };
        read(text, wants_dev, &[]).unwrap().iter().map(one).collect()
    }

    #[test]
    fn each_format_gives_the_same_packages() {
        let (first, rest) = ("@s/a@1.0.0 sha512-A; ", "b@2.0.0 registry; g@3.0.0 elsewhere; ");
        for text in [NPM_3, NPM_1, PNPM_9, PNPM_6] {
            assert_eq!(summary(text, false), [first, rest].concat(), "{text}");
            assert_eq!(summary(text, true), [first, rest, "t@4.0.0 registry; "].concat(), "{text}");
        }
        assert_eq!(
            [summary(YARN_1, false), summary(YARN_4, false)],
            [[first, rest].concat(), rest.to_owned()]
        );
    }

    #[test]
    fn a_fork_or_an_archive_is_never_taken_for_the_registrys_package() {
        let npm = |entries: &str| format!(r#"{{"lockfileVersion": 1, "dependencies": {{ {entries} }} }}"#);
        let fork = r#""a": {"version": "1.0.0", "resolved": "https://g.example/a/-/archive/a.tar.gz", "dependencies": {"a": {"version": "1.0.0"}}}"#;
        assert_eq!(summary(&npm(fork), false), "a@1.0.0 registry; a@1.0.0 elsewhere; ");
        assert_eq!(summary(&npm(r#""a": {"version": "file:a.tgz"}"#), false), "a@file:a.tgz elsewhere; ");
        let yarn = "# yarn lockfile v1\n\"a@file:a.tgz\":\n  version \"1.0.0\"\n  resolved \"file:a.tgz#1\"\n\"b@npm:^1\":\n  version \"1.0.0\"\n";
        assert_eq!(summary(yarn, false), "a@1.0.0 elsewhere; b@1.0.0 registry; ");
        assert!(
            read(&PNPM_9.replace("  g@3.0.0: {}\n", ""), false, &[]).unwrap_err().contains("needs g@3.0.0")
        );
    }

    #[test]
    fn what_is_no_sound_lock_file_is_refused() {
        for (text, says) in [
            (r#"{"name": "package.json"}"#, "no `lockfileVersion`"),
            ("# yarn lockfile v1\n<<<<<<< ours\n", "merge conflict"),
            ("lockfileVersion: 5.4\n", "only 6 to 9"),
            ("lockfileVersion: &a 9\nb: *a\n", "alias"),
            ("", "no lock file"),
        ] {
            assert!(read(text, false, &[]).unwrap_err().contains(says), "{text}");
        }
    }

    #[test]
    fn the_projects_tell_which_of_yarns_packages_are_for_development() {
        let first = "# yarn lockfile v1
a@^1:\n  version \"1.0.0\"\n  dependencies:\n    \"@s/both\" \"^1\"\n    forced \"^1\"
\"@s/both@^1\", \"@s/both@^1.0\":\n  version \"1.0.0\"
a@^2:\n  version \"2.0.0\"
forced@2:\n  version \"2.0.0\"
tool@^1:\n  version \"1.0.0\"\n  optionalDependencies:\n    \"@s/both\" \"^1.0\"\n    a \"^2\"\n    forced \"2\"
unexplained@1:\n  version \"1.0.0\"\n";
        let later = "__metadata: {version: 8}
'a@npm:^1': {version: 1.0.0, resolution: 'a@npm:1.0.0', dependencies: {'@s/both': 'npm:^1', forced: ^1}}
'@s/both@npm:^1, @s/both@npm:^1.0': {version: 1.0.0, resolution: '@s/both@npm:1.0.0'}
'a@npm:^2': {version: 2.0.0, resolution: 'a@npm:2.0.0'}
'forced@npm:2': {version: 2.0.0, resolution: 'forced@npm:2.0.0'}
'tool@npm:^1': {version: 1.0.0, resolution: 'tool@npm:1.0.0', dependencies: {'@s/both': ^1.0, a: ^2, forced: 2}}
'unexplained@npm:1': {version: 1.0.0, resolution: 'unexplained@npm:1.0.0'}
'root@workspace:.': {version: 0.0.0, resolution: 'root@workspace:.', dependencies: {tool: ^1}}
'app@workspace:app': {version: 0.0.0, resolution: 'app@workspace:app', dependencies: {a: ^1, tool: ^1}}";
        let projects = [
            serde_json::json!({ "devDependencies": { "tool": "^1" } }),
            serde_json::json!({ "name": "app", "dependencies": { "a": "^1" }, "devDependencies": { "tool": "^1" } }),
        ];
        for text in [first, later] {
            let ids = |wants_dev, projects| {
                Vec::from_iter(read(text, wants_dev, projects).unwrap().iter().map(Locked::id))
            };
            assert_eq!(
                ids(false, &projects),
                ["@s/both@1.0.0", "a@1.0.0", "forced@2.0.0", "unexplained@1.0.0"]
            );
            assert_eq!([ids(true, &projects).len(), ids(false, &[]).len()], [6, 6]);
        }
    }
}
