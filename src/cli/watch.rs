//! `--watch`: runs a command again when something that it reads has changed.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::mpsc;
use std::time::Duration;

use notify::event::ModifyKind;
use notify::{Event, EventKind, RecommendedWatcher, RecursiveMode, Watcher};

use super::console::{self, Outcome, fail};
use crate::driver::is_rule_file;
use crate::source::Language;
use crate::workspace::{absolute, read_text};

/// Changes that are no further apart count as one, as those of saving a file or of a checkout do.
const QUIET: Duration = Duration::from_millis(60);
/// The files that decide which others are read, and how.
const SETTINGS: [&str; 6] =
    ["ssalog.toml", "package.json", "pnpm-workspace.yaml", ".gitignore", ".gitattributes", ".flowconfig"];

/// What one run reads. Without `--watch` it notes nothing.
#[derive(Default)]
pub(super) struct Watch {
    watcher: Option<RecommendedWatcher>,
    files: BTreeSet<PathBuf>,
    /// Each is watched by itself, so that `node_modules` and ignored folders cost nothing.
    folders: BTreeSet<PathBuf>,
    /// Those that are searched for sources or rules. In the others only settings count.
    searched: BTreeSet<PathBuf>,
    error: Option<notify::Error>,
}

/// Whether a change of this file can change findings, whichever files were read so far. A tsconfig.json may extend a file of any name.
fn is_settings(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let is_config = || {
        read_text(path)
            .is_ok_and(|it| ["\"compilerOptions\"", "\"extends\""].iter().any(|key| it.contains(key)))
    };
    SETTINGS.contains(&&*name) || name.ends_with(".json") && (name.contains("config") || is_config())
}

impl Watch {
    pub fn is_on(&self) -> bool {
        self.watcher.is_some()
    }

    /// The package or repository around each source, in which a file that one imports may yet appear.
    pub fn add_projects(&mut self, paths: &[PathBuf]) {
        let root = |path: &PathBuf| {
            let nearest =
                |mark: &str| absolute(path).ancestors().find(|it| it.join(mark).exists()).map(Path::to_owned);
            nearest(".git").or_else(|| nearest("package.json"))
        };
        self.add(paths.iter().filter_map(root).collect::<BTreeSet<_>>());
    }

    /// Files, and folders with all below them.
    pub fn add(&mut self, paths: impl IntoIterator<Item = impl AsRef<Path>>) {
        if !self.is_on() {
            return;
        }
        for path in paths {
            let path = absolute(path.as_ref());
            let target = path.canonicalize().unwrap_or_else(|_| path.clone());
            if path.is_dir() {
                let mut walker = ignore::WalkBuilder::new(&target);
                walker.standard_filters(false).git_ignore(true).parents(true).filter_entry(|entry| {
                    entry.path().is_dir()
                        && entry.file_name() != ".git"
                        && entry.file_name() != "node_modules"
                });
                for folder in walker.build().flatten().map(ignore::DirEntry::into_path) {
                    self.add_folder(&folder);
                    self.searched.insert(folder);
                }
            }
            for path in [path, target] {
                path.ancestors().skip(1).for_each(|folder| self.add_folder(folder));
                self.files.insert(path);
            }
        }
    }

    fn add_folder(&mut self, folder: &Path) {
        if let Some(watcher) = &mut self.watcher
            && self.folders.insert(folder.to_owned())
            && let Err(error) = watcher.watch(folder, RecursiveMode::NonRecursive)
            // The run itself reports a folder that is missing or cannot be read.
            && folder.read_dir().is_ok()
        {
            self.error = Some(error);
        }
    }

    fn minds(&self, event: &Event) -> bool {
        let comes_or_goes = matches!(
            event.kind,
            EventKind::Create(_) | EventKind::Remove(_) | EventKind::Modify(ModifyKind::Name(_))
        );
        let minds = |path: &PathBuf| match path.is_dir() || self.folders.contains(path) {
            _ if is_settings(path) => true,
            true => {
                comes_or_goes
                    && (self.folders.contains(path) || self.files.contains(path) || self.is_searched(path))
            }
            false => {
                self.files.contains(path)
                    || self.is_searched(path) && (is_rule_file(path) || Language::of_found(path).is_some())
            }
        };
        event.need_rescan() || !event.kind.is_access() && event.paths.iter().any(minds)
    }

    fn is_searched(&self, path: &Path) -> bool {
        path.parent().is_some_and(|it| self.searched.contains(it))
    }
}

/// Runs a command once, or else until the user ends it.
pub(super) fn repeat(is_watching: bool, run: impl Fn(&mut Watch) -> Outcome) -> Outcome {
    if !is_watching {
        return run(&mut Watch::default());
    }
    let failed = |error: notify::Error| fail(format!("cannot watch the files: {error}"));
    loop {
        // Each run starts its watches before it reads, so no change falls between two runs.
        let (sender, events) = mpsc::channel();
        let watcher = notify::recommended_watcher(sender).map_err(failed)?;
        let mut watch = Watch { watcher: Some(watcher), ..Watch::default() };
        // A run that fails has said why, and the next edit may mend that.
        _ = run(&mut watch);
        if let Some(error) = watch.error.take() {
            return Err(failed(error));
        }
        console::tell("watching for changes; Ctrl-C ends\n");
        while !watch.minds(&events.recv().map_err(|error| fail(error.to_string()))?.map_err(failed)?) {}
        loop {
            std::thread::sleep(QUIET);
            if events.try_iter().flatten().filter(|it| watch.minds(it)).count() == 0 {
                break;
            }
        }
        console::tell("\n");
    }
}
