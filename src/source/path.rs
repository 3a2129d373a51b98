//! Paths as text, with no look at the disk.

use std::path::{Component, Path, PathBuf};

/// Without `.`, and without each `..` that follows a name.
pub(crate) fn normal(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for part in path.components().filter(|&part| part != Component::CurDir) {
        match (part, normal.components().next_back()) {
            (Component::ParentDir, Some(Component::Normal(_) | Component::RootDir)) => _ = normal.pop(),
            _ => normal.push(part),
        }
    }
    normal
}
