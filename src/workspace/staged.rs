//! Replacing a file: the new one is written beside its place and renamed into it.
//!
//! Invariant: a reader sees the old file or the new one. On Linux the new one has no name while it is written
//! (`O_TMPFILE`), so a process that is killed leaves nothing behind.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Component, Path, PathBuf};

use tempfile::TempPath;

use super::files::{is_stream, regular_file};

/// Starts the name of whatever is not yet in its place.
pub(crate) const SCRATCH: &str = ".ssalog-";

/// How many links are followed in one path, as on Linux.
const MAX_LINKS: usize = 40;

/// A file that has been written beside its place. Until it is committed, an earlier one there is untouched.
#[must_use]
pub(crate) struct Staged(Option<(Scratch, PathBuf)>);

impl Staged {
    /// The file that writing to a path makes or replaces, once its folders are made. A device has none.
    pub fn destination(path: &Path) -> io::Result<Option<PathBuf>> {
        (!is_stream(path)).then(|| resolved(path)).transpose()
    }

    /// A link stays a link, and a file keeps its permissions. A device is written at once.
    pub fn write(path: &Path, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<Staged> {
        let Some(target) = Staged::destination(path)? else {
            return fill(&File::options().append(true).open(path)?, write).map(|()| Staged(None));
        };
        let earlier = match regular_file(path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => None,
            metadata => Some(metadata?),
        };
        let scratch = Scratch::write(target.parent().unwrap_or(&target), write)?;
        if let Some(earlier) = earlier {
            match &scratch {
                Scratch::Unnamed(file) => file.set_permissions(earlier.permissions())?,
                Scratch::Named(path) => std::fs::set_permissions(path, earlier.permissions())?,
            }
        }
        Ok(Staged(Some((scratch, target))))
    }

    /// Waits until the file is on the disk, so that a power cut after the commit cannot leave it empty.
    pub fn synced(self) -> io::Result<Staged> {
        match &self.0 {
            Some((Scratch::Unnamed(file), _)) => file.sync_all()?,
            Some((Scratch::Named(path), _)) => {
                File::options().read(true).write(cfg!(windows)).open(path)?.sync_all()?
            }
            None => {}
        }
        Ok(self)
    }

    pub fn commit(self) -> io::Result<()> {
        self.0.map_or(Ok(()), |(scratch, target)| scratch.move_to(&target))
    }
}

/// An absolute path without links or `..`. Unlike a canonical one, it need not exist, nor need a link's target.
pub(crate) fn resolved(path: &Path) -> io::Result<PathBuf> {
    fn follow(path: &Path, links: &mut usize) -> io::Result<PathBuf> {
        let mut real = PathBuf::new();
        for part in path.components() {
            match part {
                Component::ParentDir => _ = real.pop(),
                _ => real.push(part),
            }
            if let Ok(target) = real.read_link() {
                *links += 1;
                if *links > MAX_LINKS {
                    return Err(io::Error::other("its links form a loop"));
                }
                real = follow(&real.with_file_name(target), links)?;
            }
        }
        Ok(real)
    }
    follow(&std::path::absolute(path)?, &mut 0)
}

/// A written file that is gone when it is dropped.
pub(crate) enum Scratch {
    Unnamed(File),
    Named(TempPath),
}

impl Scratch {
    pub fn write(folder: &Path, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<Scratch> {
        if let Some(file) = unnamed::create(folder) {
            return fill(&file, write).map(|()| Scratch::Unnamed(file));
        }
        let named =
            tempfile::Builder::new().prefix(SCRATCH).make_in(folder, |path| File::create_new(path))?;
        fill(named.as_file(), write).map(|()| Scratch::Named(named.into_temp_path()))
    }

    /// The target must be on the same file system.
    pub fn move_to(self, target: &Path) -> io::Result<()> {
        let named = match self {
            Scratch::Named(path) => path,
            // A link cannot take the place of a file, so it gets a name of its own first.
            Scratch::Unnamed(file) => tempfile::Builder::new()
                .prefix(SCRATCH)
                .make_in(target.parent().unwrap_or(target), |path| unnamed::link(&file, path))?
                .into_temp_path(),
        };
        named.persist(target).map_err(|failed| failed.error)
    }
}

fn fill(file: &File, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    let mut out = BufWriter::with_capacity(64 << 10, file);
    write(&mut out).and_then(|()| out.flush())
}

#[cfg(target_os = "linux")]
mod unnamed {
    use std::os::fd::AsRawFd;

    use rustix::fs::{AtFlags, CWD, Mode, OFlags, linkat, open};
    use rustix::process::{Resource, getrlimit};

    use super::{File, Path, PathBuf, io};

    fn handle(file: &File) -> PathBuf {
        format!("/proc/self/fd/{}", file.as_raw_fd()).into()
    }

    /// Such a file must stay open, so there is none once half of the descriptors are in use.
    pub fn create(folder: &Path) -> Option<File> {
        let flags = OFlags::TMPFILE | OFlags::WRONLY | OFlags::CLOEXEC;
        let file = File::from(open(folder, flags, Mode::from_raw_mode(0o666)).ok()?);
        let has_room =
            getrlimit(Resource::Nofile).current.is_none_or(|most| (file.as_raw_fd() as u64) < most / 2);
        (has_room && handle(&file).exists()).then_some(file)
    }

    pub fn link(file: &File, path: &Path) -> io::Result<()> {
        Ok(linkat(CWD, handle(file), CWD, path, AtFlags::SYMLINK_FOLLOW)?)
    }
}

#[cfg(not(target_os = "linux"))]
mod unnamed {
    use super::{File, Path, io};

    pub fn create(_folder: &Path) -> Option<File> {
        None
    }

    pub fn link(_file: &File, _path: &Path) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }
}
