//! Git submodules that a plain clone leaves empty.

use std::path::Path;

use crate::workspace::files::{display_path, read_text};

/// A warning, if the folder is empty and the nearest `.gitmodules` lists it.
pub(super) fn missing_submodule(folder: &Path) -> Option<String> {
    if folder.read_dir().ok()?.next().is_some() {
        return None;
    }
    let whole = folder.canonicalize().ok()?;
    let root = whole.ancestors().find(|above| above.join(".gitmodules").is_file())?;
    let list = read_text(&root.join(".gitmodules")).ok()?;
    let settings = list.lines().filter_map(|line| line.split_once('='));
    let mut paths =
        settings.filter(|(key, _)| key.trim() == "path").map(|(_, path)| path.trim().trim_matches('"'));
    paths.any(|path| root.join(path) == whole).then(|| {
        format!(
            "{} is a git submodule that is not checked out, so its sources are missing; run `git submodule update --init`",
            display_path(folder)
        )
    })
}
