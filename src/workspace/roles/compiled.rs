//! A package that ships only compiled code has that as its source.

use std::collections::BTreeMap;
use std::path::Path;

use super::folders::{Site, name};
use super::paths::{is_build, is_minified_name};
use super::{Candidate, Signs, pattern, text};
use crate::facts::Role;
use crate::source::Language;
use crate::workspace::discover::walk;
use crate::workspace::files::{absolute, display_path};

/// Takes the generated files of each such package for its source. Those named `.min.js` count only if it has no others.
pub(super) fn reclaim(files: &[Candidate<'_>], sites: &[Site<'_>], signs: &mut [Signs]) {
    let mut packages: BTreeMap<&Path, Vec<usize>> = BTreeMap::new();
    for (at, site) in sites.iter().enumerate().filter(|&(at, _)| files[at].is_javascript) {
        // Whoever names a folder such as `dist` means what is in it.
        let package = site.package().or(Some(site.root.as_path()).filter(|root| is_build(root)));
        package.into_iter().for_each(|package| packages.entry(package).or_default().push(at));
    }
    for (folder, members) in packages {
        let is_generated =
            |at: &usize| signs[*at].stated.is_none() && signs[*at].role(false) == Role::Generated;
        let is_code =
            |at: &usize| is_product(folder, &sites[*at].whole) && !text::only_forwards(files[*at].text);
        let mut compiled: Vec<usize> = members.iter().copied().filter(is_generated).filter(is_code).collect();
        let Some(site) = compiled.first().map(|&at| &sites[at]) else { continue };
        let mut written = members.iter().copied().filter(|&at| signs[at].is_source()).filter(is_code);
        let main = site.folder(folder).package.as_ref().and_then(|package| package.main.clone());
        let main = absolute(&folder.join(main.as_deref().unwrap_or("index.js")));
        let entries = [main.with_added_extension("js"), main.join("index.js"), main];
        let is_compiled = |at: &usize| is_generated(at) || text::is_converted_module(files[*at].text);
        let has_compiled_entry =
            members.iter().any(|at| entries.contains(&sites[*at].whole) && is_compiled(at));
        let has_sources = match has_compiled_entry {
            // Scripts beside a compiled entry are not what it was compiled from.
            true => written.any(|at| pattern!(r"\.(?:[cm]?ts|[jt]sx|vue|svelte)$").is_match(files[at].path)),
            false => written.next().is_some(),
        };
        if has_sources || has_source_folder(site, folder, &compiled, sites) {
            continue;
        }
        if compiled.iter().any(|&at| !is_minified_name(files[at].path)) {
            compiled.retain(|&at| !is_minified_name(files[at].path));
        }
        compiled.into_iter().for_each(|at| signs[at].is_generated = false);
    }
}

/// Whether the file is a part of what the package does, and not of its types, tools or examples.
fn is_product(package: &Path, file: &Path) -> bool {
    let around = pattern!(
        r"(?i-u)^(?:bin|scripts?|tools|tasks|examples?|demos?|docs?|bench(?:marks?)?|coverage|\.[a-z0-9_-]+)/"
    );
    let tool = pattern!(
        r"^\.|\.d\.[cm]?ts$|\.(?:config|conf)(?:\.[a-z]+)+$|^(?:[gG]ulpfile|[gG]runtfile|example|demo)\."
    );
    let inside = display_path(file.strip_prefix(package).unwrap_or(file));
    !around.is_match(&inside) && !tool.is_match(name(file))
}

/// Whether the package has sources on the disk, which this run may have been told to leave out. Those in a
/// language that ssalog cannot read do not count, since the compiled code is then all that can be checked.
fn has_source_folder(site: &Site<'_>, package: &Path, compiled: &[usize], sites: &[Site<'_>]) -> bool {
    let is_written = |file: &Path| {
        let file = absolute(file);
        Language::of(&file).is_some()
            && is_product(package, &file)
            && compiled.iter().all(|&at| sites[at].whole != file)
    };
    let folders = ["src", "source"].map(|name| package.join(name));
    folders.iter().any(|folder| site.exists(folder) && !walk(folder, false, is_written).files.is_empty())
}
