//! Unpacking a tar archive.
//!
//! Invariant: nothing is written outside the folder, and no link leads out of it. Links are made last, so no
//! file is written through one. Every entry is either unpacked or named as left out.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};

use tar::EntryType;

use super::Omission;
use crate::workspace::{display_path, reason};

/// What one archive may unpack to.
const MAX_UNPACKED_BYTES: u64 = 8 << 30;
const MAX_UNPACKED_FILES: usize = 1_000_000;

/// How many links may lead to each other, as on Linux.
const MAX_LINK_DEPTH: usize = 40;

/// Where the paths of an archive's files start.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Start {
    AtTheRoot,
    /// Inside the folder that holds all the rest, if there is one.
    InTheTopFolder,
}

/// Unpacks an archive to `target`, by way of a folder in `scratch`, and says what it left out.
pub(super) fn unpack(
    archive: impl Read,
    start: Start,
    scratch: &Path,
    target: &Path,
) -> Result<Vec<Omission>, String> {
    let extract = || -> io::Result<Vec<Omission>> {
        let folder = scratch.canonicalize()?.join("unpacked");
        fs::create_dir(&folder)?;
        let mut tree = Tree { folder, links: Vec::new(), omitted: Vec::new() };
        tree.fill(archive)?;
        let top = if start == Start::InTheTopFolder { tree.top_folder()? } else { None };
        let root = top.unwrap_or_else(|| tree.folder.clone());
        tree.link(&root);
        fs::rename(&root, target)?;
        let omission = |(path, why): (PathBuf, String)| {
            Some(Omission { path: display_path(path.strip_prefix(&root).ok()?), why })
        };
        Ok(tree.omitted.into_iter().filter_map(omission).collect())
    };
    extract().map_err(|error| format!("cannot unpack the archive: {}", reason(&error)))
}

/// The files that have been unpacked. Its paths are absolute.
struct Tree {
    /// Canonical.
    folder: PathBuf,
    /// The symbolic links that are still to be made, each with its target as it is written.
    links: Vec<(PathBuf, PathBuf)>,
    omitted: Vec<(PathBuf, String)>,
}

impl Tree {
    /// Where a path of the archive lies, unless that is outside.
    fn place(&self, path: &Path) -> Option<PathBuf> {
        let parts = || path.components().filter(|part| *part != Component::CurDir);
        let is_inside = parts().all(|part| matches!(part, Component::Normal(_)));
        is_inside.then(|| self.folder.components().chain(parts()).collect())
    }

    fn fill(&mut self, archive: impl Read) -> io::Result<()> {
        let mut bytes = 0u64;
        for (index, entry) in tar::Archive::new(archive).entries()?.enumerate() {
            let mut entry = entry?;
            let kind = entry.header().entry_type();
            if kind.is_pax_global_extensions() {
                continue;
            }
            let path = entry.path()?.into_owned();
            let outside =
                || io::Error::other(format!("its entry {} leads out of its folder", path.display()));
            let place = self.place(&path).ok_or_else(outside)?;
            bytes = bytes.saturating_add(entry.size());
            if bytes > MAX_UNPACKED_BYTES || index >= MAX_UNPACKED_FILES {
                let gibibytes = MAX_UNPACKED_BYTES >> 30;
                return Err(io::Error::other(format!(
                    "it is over {gibibytes} GiB or {MAX_UNPACKED_FILES} files"
                )));
            }
            // The oldest format marks a folder only by the slash.
            if kind.is_dir() || entry.path_bytes().ends_with(b"/") || place == self.folder {
                continue;
            }
            fs::create_dir_all(place.parent().unwrap_or(&self.folder))?;
            let linked = entry.link_name()?.unwrap_or_default().into_owned();
            match kind {
                EntryType::Regular | EntryType::Continuous | EntryType::GNUSparse => {
                    self.vacate(&place)?;
                    if io::copy(&mut entry, &mut File::create(place)?)? < entry.size() {
                        return Err(io::Error::other("it was cut short"));
                    }
                }
                EntryType::Link => match self.place(&linked).filter(|original| original.is_file()) {
                    // This is how tar stores a file that it was given twice.
                    Some(original) if original == place => {}
                    Some(original) => self.vacate(&place).and_then(|()| fs::hard_link(original, place))?,
                    None => self.omitted.push((place, leads_nowhere(&linked))),
                },
                EntryType::Symlink => self.links.push((place, linked)),
                _ => self.omitted.push((place, "it is no file, folder or link".to_owned())),
            }
        }
        Ok(())
    }

    /// A later entry replaces an earlier one, as it does for tar. The earlier one may have other names, which stay.
    fn vacate(&mut self, place: &Path) -> io::Result<()> {
        if place.is_file() {
            fs::remove_file(place)?;
            let why = "a later entry of the archive has the same name, and takes its place";
            self.omitted.push((place.to_owned(), why.to_owned()));
        }
        Ok(())
    }

    /// What macOS leaves beside the folder does not count.
    fn top_folder(&self) -> io::Result<Option<PathBuf>> {
        let is_litter = |path: &PathBuf| {
            let name = path.file_name().unwrap_or_default().as_encoded_bytes();
            name.starts_with(b"._") || name == b".DS_Store"
        };
        let entries = fs::read_dir(&self.folder)?.map(|entry| Ok(entry?.path()));
        let mut entries: Vec<PathBuf> = entries.collect::<io::Result<_>>()?;
        entries.retain(|path| !is_litter(path));
        let holds_all = |top: &PathBuf| {
            self.links
                .iter()
                .map(|(place, _)| place)
                .chain(self.omitted.iter().map(|(place, _)| place))
                .all(|place| place.starts_with(top) && place != top)
        };
        Ok(entries.pop().filter(|top| entries.is_empty() && top.is_dir() && holds_all(top)))
    }

    /// Makes the links that lead to something under `root`. One may lead to another, so that takes rounds.
    fn link(&mut self, root: &Path) {
        for _ in 0..MAX_LINK_DEPTH {
            let before = self.links.len();
            for (place, written) in std::mem::take(&mut self.links) {
                match route(&place, &written, root).map(|route| symlink(&route, &place)) {
                    Some(Ok(())) => {}
                    Some(Err(error)) => {
                        self.omitted
                            .push((place, format!("it is a link that cannot be made: {}", reason(&error))));
                    }
                    None => self.links.push((place, written)),
                }
            }
            if self.links.len() == before {
                break;
            }
        }
        self.omitted.extend(self.links.drain(..).map(|(place, written)| (place, leads_nowhere(&written))));
    }
}

fn leads_nowhere(written: &Path) -> String {
    format!("it is a link to {}, which is not in the source", display_path(written))
}

/// The way from a link to what it stands for, if that is under `root`. It holds wherever `root` is moved.
fn route(link: &Path, written: &Path, root: &Path) -> Option<PathBuf> {
    let folder = link.parent().filter(|_| written.is_relative())?;
    let real = folder.join(written).canonicalize().ok()?;
    let up = folder.strip_prefix(root).ok()?.components().map(|_| Component::ParentDir);
    Some(
        [Component::CurDir].into_iter().chain(up).chain(real.strip_prefix(root).ok()?.components()).collect(),
    )
}

fn symlink(route: &Path, link: &Path) -> io::Result<()> {
    cfg_select! {
        unix => { std::os::unix::fs::symlink(route, link) }
        windows => {
            match link.with_file_name(route).is_dir() {
                true => std::os::windows::fs::symlink_dir(route, link),
                false => std::os::windows::fs::symlink_file(route, link),
            }
        }
    }
}
