//! The folder that installing the dependencies would link a package's name to, in npm, pnpm, Yarn and Lerna.
//!
//! Invariant: a name is the project's own only if the importer's `package.json` does not ask for another copy.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use globset::{GlobBuilder, GlobMatcher};
use itertools::Itertools;
use nodejs_semver::{Range, Version};
use oxc_resolver::PathUtil;
use yaml_rust2::parser::{Event, Parser};

use super::folders::{Folder, Folders, LERNA, MANIFEST, PNPM_WORKSPACE};
use super::specifier::split_package;

/// Where a package's name leads.
pub(super) enum Package {
    /// To a folder of the project.
    Own(PathBuf),
    /// To the project, but to no one folder, for this reason.
    Lost(&'static str),
    Outside,
}

/// The nearest folder whose `package.json` depends on the name, and what it asks for.
pub(super) fn dependency<'f>(from: &'f Folder, name: &str) -> Option<(&'f Folder, &'f str)> {
    from.ancestors().find_map(|folder| Some((folder, folder.manifest.as_ref()?.dependency(name)?)))
}

/// The real folder of the package in the nearest `node_modules` that has it.
pub(super) fn installed(from: &Folder, name: &str) -> Option<PathBuf> {
    let mut stores = from.ancestors().filter(|folder| folder.has("node_modules"));
    stores.find_map(|folder| folder.path.join("node_modules").join(name).canonicalize().ok())
}

/// The innermost `node_modules` that a path is in.
pub(super) fn packages_of(path: &Path) -> Option<&Path> {
    path.ancestors().find(|above| above.ends_with("node_modules"))
}

impl Folders {
    /// `named` has the packages of this name whose folders the user named.
    pub fn package(&self, from: &Folder, name: &str, named: &[PathBuf]) -> Package {
        let (asker, wanted) = dependency(from, name).map_or((None, "*"), |(by, wanted)| (Some(by), wanted));
        let (protocol, rest) = wanted.split_once(':').unwrap_or(("", wanted));
        let is_place = matches!(protocol, "file" | "link" | "portal")
            || matches!(protocol, "" | "workspace") && rest.starts_with(['.', '/']);
        let place = asker.filter(|_| is_place).and_then(|by| by.path.join(rest).canonicalize().ok());
        if let Some(place) = place.filter(|place| place.is_dir()) {
            return Package::Own(place);
        }
        if protocol == "workspace" {
            // `workspace:other@*` gives a package a second name.
            let name = rest.rsplit_once('@').map_or(name, |(other, _)| other);
            let root = || from.ancestors().find(|it| it.name() == Some(name)).map(|it| it.path.clone());
            let found = match self.members_called(from, name) {
                [] if named.is_empty() => Vec::from_iter(root()),
                [] => named.to_vec(),
                members => members.to_vec(),
            };
            return only(found).unwrap_or(Package::Lost("no package of the workspace has that name"));
        }

        let installed = installed(from, name);
        if let Some(folder) = installed.as_ref().filter(|folder| named.contains(folder)) {
            return Package::Own(folder.clone());
        }
        let range =
            Range::parse(rest).ok().filter(|_| matches!(protocol, "" | "npm") && !rest.contains(['@', '/']));
        let fitting = |folders: &[PathBuf], if_unknown: bool| {
            let fits = |path: &&PathBuf| {
                let folder = self.get(path);
                let version =
                    folder.manifest.as_ref().and_then(|it| Version::parse(it.text("version")?).ok());
                let satisfies = range.as_ref().zip(version).map(|(range, it)| range.satisfies(&it));
                // A package that depends on its own name means a published release.
                asker.is_none_or(|by| by.path != **path)
                    && (matches!(wanted, "" | "*") || satisfies.unwrap_or(if_unknown))
            };
            only(folders.iter().filter(fits).cloned().collect())
        };
        let is_copied = installed.is_some_and(|folder| packages_of(&folder).is_some());
        let is_renamed = protocol == "npm" && range.is_none();
        let members = if is_copied { &[] } else { self.members_called(from, name) };
        fitting(members, false)
            .or_else(|| fitting(named, true).filter(|_| !is_renamed))
            .unwrap_or(Package::Outside)
    }

    /// The file of settings that an `extends` names in a package of the project.
    pub fn shared_tsconfig(&self, from: &Path, specifier: &str) -> Option<PathBuf> {
        let (name, rest) = split_package(specifier);
        let Package::Own(root) = self.package(&self.get(from), name, &[]) else { return None };
        let folder = self.get(&root);
        let manifest = &folder.manifest.as_ref()?.0;
        let declared = manifest["exports"][format!(".{rest}")].as_str();
        let declared = declared.or(manifest["tsconfig"].as_str().filter(|_| rest.is_empty()));
        let path = declared.map_or_else(|| format!(".{rest}"), str::to_owned);
        let candidates =
            ["", ".json", "/tsconfig.json"].map(|end| root.normalize_with(format!("{path}{end}")));
        candidates.into_iter().find(|file| file.is_file())
    }

    fn members_called<'f>(&self, from: &'f Folder, name: &str) -> &'f [PathBuf] {
        let find = |root: &'f Folder| root.members.get_or_init(|| self.members(root)).get(name);
        from.ancestors().find_map(find).map_or(&[], Vec::as_slice)
    }

    pub fn members(&self, root: &Folder) -> BTreeMap<String, Vec<PathBuf>> {
        let patterns = self.patterns(root);
        let excluded: Vec<GlobMatcher> =
            patterns.iter().filter_map(|it| glob(it.strip_prefix('!')?)).collect();
        let mut paths: Vec<PathBuf> =
            patterns.iter().filter(|it| !it.starts_with('!')).flat_map(|it| expand(&root.path, it)).collect();
        paths.retain(|path| {
            !excluded.iter().any(|glob| glob.is_match(path) || glob.is_match(path.join(MANIFEST)))
        });
        let paths = paths.iter().filter_map(|path| root.path.join(path).canonicalize().ok());
        self.by_name(paths.sorted().dedup())
    }

    /// The patterns of the folders that a workspace's root lists.
    fn patterns(&self, root: &Folder) -> Vec<String> {
        let file = root.path.join(PNPM_WORKSPACE);
        let text = root.has(PNPM_WORKSPACE).then(|| self.read(&file)).flatten();
        let listed = text.and_then(|text| pnpm_packages(&text).map_err(|it| self.malformed(&file, it)).ok());
        listed.filter(|listed| !listed.is_empty()).unwrap_or_else(|| {
            let key = root.manifest.as_ref().map(|manifest| &manifest.0["workspaces"]);
            let list = key.and_then(|key| key.as_array().or(key["packages"].as_array()));
            let lerna = (list.is_none() && root.has(LERNA)).then(|| self.json(&root.path.join(LERNA)));
            match list.or_else(|| lerna.as_ref()?["packages"].as_array()) {
                Some(list) => list.iter().filter_map(|it| Some(it.as_str()?.to_owned())).collect(),
                None => Vec::from_iter(lerna.map(|_| "packages/*".to_owned())),
            }
        })
    }
}

fn only(folders: Vec<PathBuf>) -> Option<Package> {
    match folders.as_slice() {
        [] => None,
        [folder] => Some(Package::Own(folder.clone())),
        _ => Some(Package::Lost("several packages have that name")),
    }
}

/// The list under `packages`. No tree is built, since YAML's aliases can make one of any size.
fn pnpm_packages(text: &str) -> Result<Vec<String>, yaml_rust2::ScanError> {
    let mut parser = Parser::new_from_str(text);
    let (mut packages, mut depth, mut is_listing) = (Vec::new(), 0, false);
    loop {
        match parser.next_token()?.0 {
            Event::StreamEnd => return Ok(packages),
            Event::MappingStart(..) | Event::SequenceStart(..) => depth += 1,
            Event::MappingEnd | Event::SequenceEnd => depth -= 1,
            Event::Scalar(key, ..) if depth == 1 => is_listing = key == "packages",
            Event::Scalar(pattern, ..) if depth == 2 && is_listing => packages.push(pattern),
            _ => {}
        }
    }
}

fn parts(pattern: &str) -> Vec<&str> {
    pattern.split(['/', '\\']).filter(|part| !matches!(*part, "" | ".")).collect()
}

fn glob(pattern: &str) -> Option<GlobMatcher> {
    Some(GlobBuilder::new(&parts(pattern).join("/")).literal_separator(true).build().ok()?.compile_matcher())
}

/// The folders with a `package.json` that a pattern matches, from the root.
fn expand(root: &Path, pattern: &str) -> Vec<PathBuf> {
    let parts = parts(pattern);
    let plain = parts.iter().take_while(|part| !part.contains(['*', '?', '[', '{'])).count();
    let Some(glob) = glob(&format!("{pattern}/{MANIFEST}")) else { return Vec::new() };
    let start: PathBuf = parts[..plain].iter().collect();
    let depth = (!parts.contains(&"**")).then_some(parts.len() - plain);
    let walker = ignore::WalkBuilder::new(root.join(start))
        .standard_filters(false)
        .hidden(true)
        .max_depth(depth)
        .filter_entry(|entry| entry.file_name() != "node_modules" && entry.path().is_dir())
        .build();
    let folders = walker.flatten().filter_map(|entry| Some(entry.path().strip_prefix(root).ok()?.to_owned()));
    folders.filter(|it| glob.is_match(it.join(MANIFEST)) && root.join(it).join(MANIFEST).exists()).collect()
}
