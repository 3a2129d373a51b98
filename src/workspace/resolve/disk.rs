//! The file system as oxc's resolver sees it.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use oxc_resolver::{FileMetadata, FileSystem, FileSystemOs, ResolveError};
use serde_json::Value;

use super::folders::{Folders, MANIFEST};
use super::specifier::is_path;
use super::tsconfig::parse_with_comments;
use crate::workspace::files::read_text;

/// The disk, with `package.json` and `tsconfig.json` read as any other file is: a pipe is never opened.
#[derive(Default)]
pub(super) struct Disk {
    pub folders: Arc<Folders>,
    /// Every missing file seems to be there, so that the resolver tells where a build would put one.
    pub is_built: bool,
}

impl Disk {
    fn seen(&self, path: &Path, metadata: io::Result<FileMetadata>) -> io::Result<FileMetadata> {
        match metadata {
            Err(_) if self.is_built && !path.ends_with(MANIFEST) => Ok(FileMetadata::new(true, false, false)),
            Ok(it) if it.is_file() && path.parent().is_some_and(|folder| self.folders.is_hidden(folder)) => {
                Err(io::ErrorKind::NotFound.into())
            }
            metadata => metadata,
        }
    }

    /// The text of a tsconfig.json, with a path in place of each package of the workspace that it extends.
    fn with_bases_linked(&self, folder: &Path, text: &str) -> Option<String> {
        let mut settings = parse_with_comments(text)?;
        let bases = match settings.get_mut("extends")? {
            Value::Array(bases) => bases.as_mut_slice(),
            base => std::slice::from_mut(base),
        };
        let mut is_changed = false;
        for base in bases {
            let package = base.as_str().filter(|base| !is_path(base));
            if let Some(file) = package.and_then(|base| self.folders.shared_tsconfig(folder, base)) {
                (*base, is_changed) = (file.to_str()?.into(), true);
            }
        }
        is_changed.then(|| settings.to_string())
    }
}

impl FileSystem for Disk {
    fn new() -> Disk {
        Disk::default()
    }

    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        self.read_to_string(path).map(String::into_bytes)
    }

    fn read_to_string(&self, path: &Path) -> io::Result<String> {
        FileSystemOs::metadata(path)?;
        let folder = path.parent().unwrap_or(path);
        if path.ends_with(MANIFEST) {
            // One that is malformed has been reported, and must not hide the files beside it.
            let folder = self.folders.get(folder);
            let contents = folder.manifest.as_ref().map(|it| &it.0).filter(|it| it.is_object());
            return Ok(contents.map_or_else(|| "{}".to_owned(), Value::to_string));
        }
        let text = read_text(path).map_err(io::Error::other)?;
        Ok(self.with_bases_linked(folder, &text).unwrap_or(text))
    }

    fn metadata(&self, path: &Path) -> io::Result<FileMetadata> {
        self.seen(path, FileSystemOs::metadata(path))
    }

    fn symlink_metadata(&self, path: &Path) -> io::Result<FileMetadata> {
        self.seen(path, FileSystemOs::symlink_metadata(path))
    }

    fn read_link(&self, path: &Path) -> Result<PathBuf, ResolveError> {
        FileSystemOs::read_link(path)
    }

    fn canonicalize(&self, path: &Path) -> io::Result<PathBuf> {
        FileSystemOs::canonicalize(path)
    }
}
