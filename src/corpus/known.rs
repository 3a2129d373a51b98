//! `check --baseline` and `--since`: which findings a baseline, or an earlier run, already holds.
//!
//! A baseline of findings says where its paths start, from its own place. That of a corpus cannot, since it
//! is the same wherever it lies, so its start is searched for, as is that of a baseline that was moved.
//!
//! Invariant: a file that cannot be analysed is accepted by its text, and never by the place of its error alone,
//! since nothing else in it is checked.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::baseline::{Baseline, FileRecord, Message, NO_CONTENT, Recorded, Scope, Status};
use super::hash;
use super::matching::pair;
use crate::report::finding::{Finding, Undone};
use crate::workspace::{absolute, display_path, read_text};

/// How many of a baseline's paths are tried in each folder that they might start at.
const PROBES: usize = 200;

/// A baseline of findings alone, to be saved at `place`. Its paths start at the working directory, or else at the nearest folder that
/// holds all of the files.
pub(crate) fn record(findings: &[Finding], place: &Path, named: &[PathBuf]) -> Baseline {
    let paths: Vec<PathBuf> = findings.iter().map(|finding| absolute(Path::new(&finding.path))).collect();
    let holds_all = |folder: &&Path| paths.iter().all(|path| path.starts_with(folder) && path != folder);
    let (here, first) = (absolute(Path::new(".")), named.first().map(|path| absolute(path)));
    let around = first.iter().chain(paths.first()).flat_map(|path| path.ancestors());
    let root = [here.as_path()].into_iter().chain(around).find(holds_all).unwrap_or(&here);
    let levels = absolute(place).ancestors().skip(1).position(|folder| folder == root);
    let mut baseline = Baseline { scope: Scope::Findings, root: levels, ..Baseline::default() };
    for (finding, path) in findings.iter().zip(&paths) {
        let name = display_path(path.strip_prefix(root).unwrap_or(path));
        // A message about a whole file may name it.
        let message = finding.message.replace(&finding.path, &name);
        let recorded = Recorded { message: Message::Text(message), ..Recorded::of(finding) };
        let file = baseline.results.files.entry(name).or_default();
        file.findings.push(recorded);
        if let Some((status, digest)) = Status::named(&finding.rule).zip(text_digest(finding)) {
            (file.status, file.input) = (status, digest);
        }
    }
    baseline.results.files.values_mut().for_each(FileRecord::tidy);
    baseline
}

/// The digest of the file that a finding says could not be analysed, unless its content is unknown.
fn text_digest(finding: &Finding) -> Option<u64> {
    let Some(Undone::File(digest)) = finding.undone else { return None };
    let path = Path::new(&finding.path);
    digest.or_else(|| (path.symlink_metadata().is_ok() && !path.is_file()).then_some(NO_CONTENT))
}

/// Whether a baseline's record of a file accepts that it cannot be analysed. `None` if it never did, and an error
/// says why it no longer does.
fn accepts(scope: Scope, file: &FileRecord, finding: &Finding) -> Option<Result<(), &'static str>> {
    let is_about_file = |old: &&Recorded| old.rule == finding.rule && !old.is_cut_short();
    let old = file.findings.iter().find(is_about_file).filter(|_| !file.status.is_undone())?;
    let has_digest = scope != Scope::Findings || file.status != Status::OK;
    Some(match text_digest(finding) {
        None => Err("its text is unknown, so no baseline can accept it; leave it out with --exclude"),
        Some(digest) if has_digest && digest == file.input => Ok(()),
        Some(_) if has_digest => Err("its text has changed since it was blessed"),
        // An identity is a digest of a line, which may be all that there is.
        Some(_) if old.region.is_some() && is_whole_text(old.identity, &finding.path) => Ok(()),
        Some(_) => Err("the baseline does not record its text; if that is as it should be, bless again"),
    })
}

fn is_whole_text(identity: u32, path: &str) -> bool {
    read_text(Path::new(path))
        .is_ok_and(|text| hash(&String::from_iter(text.split_whitespace())) as u32 == identity)
}

/// The folder that a baseline at `place` names, unless it holds none of its files, or none that has findings.
fn recorded_root(baseline: &Baseline, place: &Path, reported: &[PathBuf]) -> Option<PathBuf> {
    let root = absolute(place).ancestors().skip(1).nth(baseline.root?)?.to_owned();
    let has_files = baseline.results.files.keys().any(|path| root.join(path).symlink_metadata().is_ok());
    (has_files && reported.iter().any(|path| path.starts_with(&root))).then_some(root)
}

/// The folder in which most of a baseline's files are found, among the working directory and the folders at
/// and above the paths that are checked and the files that have findings. Those paths are absolute.
fn search_root(baseline: &Baseline, named: &[PathBuf], reported: &[PathBuf]) -> Option<PathBuf> {
    let files = &baseline.results.files;
    let probes: Vec<&String> = files.keys().step_by(files.len() / PROBES + 1).collect();
    let here = absolute(Path::new("."));
    let folders: BTreeSet<&Path> =
        named.iter().chain(reported).chain([&here]).flat_map(|path| path.ancestors()).collect();
    let score = |folder: &Path| {
        let found = probes.iter().filter(|path| folder.join(path).symlink_metadata().is_ok()).count();
        // A corpus run starts at the folder that it is given, and `check` at the working directory.
        let is_usual = if baseline.scope == Scope::Findings { folder == here } else { *named == [folder] };
        (found, is_usual, folder == here, folder.as_os_str().len())
    };
    let scored = folders.into_iter().filter(|folder| folder.is_dir()).map(|folder| (score(folder), folder));
    scored.max().filter(|((found, ..), _)| *found > 0).map(|(_, folder)| folder.to_owned())
}

/// What [`remove`] did.
pub(crate) struct Removal {
    pub known: usize,
    /// The files that the baseline lists as not analysed, but does not vouch for as they are. Each has the reason.
    pub lapsed: BTreeMap<String, &'static str>,
    /// The baseline lists files, and none of them was found at or under the paths.
    pub is_elsewhere: bool,
}

/// Leaves only the findings that the baseline, which was read from `place`, does not hold.
pub(crate) fn remove(
    findings: &mut Vec<Finding>,
    baseline: &Baseline,
    place: &Path,
    named: &[PathBuf],
) -> Removal {
    let mut by_file: BTreeMap<&str, Vec<usize>> = BTreeMap::new();
    (0..findings.len()).for_each(|index| by_file.entry(&findings[index].path).or_default().push(index));
    let paths: Vec<PathBuf> = by_file.keys().map(|path| absolute(Path::new(path))).collect();
    let named: Vec<PathBuf> = named.iter().map(|path| absolute(path)).collect();
    let root = recorded_root(baseline, place, &paths).or_else(|| search_root(baseline, &named, &paths));
    let root = root.unwrap_or_else(|| absolute(Path::new(".")));
    let (mut is_known, mut lapsed) = (vec![false; findings.len()], BTreeMap::new());
    for (path, indexes) in paths.iter().zip(by_file.into_values()) {
        let name = path.strip_prefix(&root).ok().map(display_path);
        let Some(file) = name.and_then(|name| baseline.results.files.get(&name)) else { continue };
        let new: Vec<Recorded> = indexes.iter().map(|&index| Recorded::of(&findings[index])).collect();
        for (index, partner) in indexes.into_iter().zip(pair(&file.findings, &new)) {
            let finding = &findings[index];
            is_known[index] = match finding.undone {
                None => partner.is_some(),
                Some(Undone::Rule) => false,
                Some(Undone::File(_)) => {
                    let verdict = accepts(baseline.scope, file, finding);
                    lapsed.extend(verdict.and_then(Result::err).map(|why| (finding.path.clone(), why)));
                    verdict == Some(Ok(()))
                }
            };
        }
    }
    let known = is_known.iter().filter(|&&known| known).count();
    let mut is_known = is_known.into_iter();
    findings.retain(|_| is_known.next() == Some(false));
    Removal { known, lapsed, is_elsewhere: known == 0 && is_elsewhere(baseline, &root, &named) }
}

/// Leaves only the findings that are not among the earlier ones, and counts the others. `place` gives the path that an
/// earlier finding in the same file has. One to which a new flow leads stays, with just the new origins, and is
/// passed to `renew`.
pub(crate) fn remove_earlier(
    findings: &mut Vec<Finding>,
    earlier: &[Finding],
    place: impl Fn(&str) -> Option<String>,
    renew: impl Fn(&mut Finding),
) -> usize {
    let earlier = earlier.iter().into_group_map_by(|it| &it.path);
    let mut is_known = Vec::new();
    for new in findings.chunk_by_mut(|a, b| a.path == b.path) {
        let old = place(&new[0].path).and_then(|it| earlier.get(&it)).map_or(&[][..], Vec::as_slice);
        let partners = pair(
            &old.iter().copied().map(Recorded::of).collect_vec(),
            &new.iter().map(Recorded::of).collect_vec(),
        );
        is_known.extend(new.iter_mut().zip(partners).map(|(finding, partner)| {
            match (finding.undone, partner) {
                (None, Some(index)) => {
                    keep_new_origins(finding, old[index], &place);
                    let is_known = finding.origins.is_empty();
                    if !is_known {
                        renew(finding);
                    }
                    is_known
                }
                (None, None) => false,
                (Some(Undone::File(Some(_))), _) => old.iter().any(|it| it.undone == finding.undone),
                (Some(_), _) => false,
            }
        }));
    }
    let mut is_known = is_known.into_iter();
    findings.extract_if(.., |_| is_known.next() == Some(true)).count()
}

/// An earlier origin accounts for one that is as it was, or else has moved to another file, or else was reworded in its own.
fn keep_new_origins(finding: &mut Finding, earlier: &Finding, place: impl Fn(&str) -> Option<String>) {
    let mut old = Vec::from_iter(earlier.origins.iter().map(|(step, text)| (Some(step.path.clone()), *text)));
    for (by_file, by_text) in [(true, true), (false, true), (true, false)] {
        let key = |(file, text): &(Option<String>, u32)| {
            (file.clone().filter(|_| by_file), by_text.then_some(*text))
        };
        let mut left = old.drain(..).into_group_map_by(key);
        finding.origins.retain(|(step, text)| {
            left.get_mut(&key(&(place(&step.path), *text))).and_then(Vec::pop).is_none()
        });
        old.extend(left.into_values().flatten().sorted_unstable());
    }
}

fn is_elsewhere(baseline: &Baseline, root: &Path, named: &[PathBuf]) -> bool {
    let is_checked = |file: PathBuf| named.iter().any(|path| file.starts_with(path)) && file.exists();
    let files = &baseline.results.files;
    // Files that are named one by one may well be new.
    let has_folder = named.iter().any(|path| path.is_dir());
    has_folder && !files.is_empty() && !files.keys().any(|name| is_checked(root.join(name)))
}
