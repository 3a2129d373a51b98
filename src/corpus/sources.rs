//! The files of a corpus, and the digests of their text.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use rayon::prelude::*;

use super::baseline::NO_CONTENT;
use super::fetch::{Fetched, Omission, downloads, fetch};
use super::hash;
use super::manifest::{DeclaredSource, Manifest, Origin};
use crate::driver::content_digest;
use crate::source::Language;
use crate::workspace::{display_path, read_source, reason, walk};

/// A folder, and the files in it that count. Programs do not reach beyond these.
pub(crate) struct Source {
    /// Absolute.
    pub root: PathBuf,
    /// What its files' names start with in a baseline.
    pub prefix: String,
    pub is_foreign: bool,
    /// By their paths from the root.
    pub files: BTreeMap<String, File>,
}

pub(crate) struct File {
    /// From the root.
    pub path: PathBuf,
    pub digest: u64,
    pub size: u64,
    /// It is Yak and may have an `include`, so any other file may bear on it.
    pub may_include: bool,
}

impl Source {
    /// A message about one of its files, with the name of the source if it has one.
    pub(super) fn remark(&self, text: &str) -> String {
        self.prefix
            .strip_suffix('/')
            .map_or_else(|| text.to_owned(), |name| format!("source `{name}`: {text}"))
    }

    /// Reads one of its files again, if that had a text.
    pub(super) fn text(&self, file: &File) -> Option<String> {
        (file.size > 0).then(|| read_source(&self.root.join(&file.path)).ok().map(|text| text.to_string()))?
    }
}

/// What to know when listing a corpus.
pub(crate) struct Lister<'a> {
    pub cache: Option<&'a Path>,
    /// A larger file is not read.
    pub max_file_size: u64,
    /// Takes news of a download.
    pub tell: &'a (dyn Fn(&str) + Sync),
    pub warn: &'a dyn Fn(&str),
}

/// The sources of a corpus, in the order of its manifest.
#[derive(Default)]
pub(crate) struct Sources {
    pub found: Vec<Source>,
    /// The name of each that could not be fetched, and why.
    pub unfetched: Vec<(String, String)>,
    /// How many packages of lock files have no source file.
    pub empty: usize,
}

impl Lister<'_> {
    pub fn folder(&self, folder: &Path) -> Result<Sources, String> {
        let (origin, include, exclude) = (Origin::Folder(folder.to_owned()), Vec::new(), Vec::new());
        let declared = DeclaredSource { name: String::new(), origin, is_locked: false, include, exclude };
        let source = self.source(&declared, fetch(&declared, None, &|| ())?, String::new())?;
        Ok(Sources { found: vec![source], ..Sources::default() })
    }

    pub fn manifest(&self, manifest: &Manifest) -> Result<Sources, String> {
        let Lister { cache, tell, .. } = *self;
        let one =
            |source: &DeclaredSource| fetch(source, cache, &|| tell(&format!("fetching {}", source.name)));
        let fetched: Vec<_> =
            downloads()?.install(|| manifest.sources.par_iter().with_max_len(1).map(one).collect());
        let mut sources = Sources::default();
        for (declared @ DeclaredSource { name, .. }, fetched) in manifest.sources.iter().zip(fetched) {
            match fetched.map(|it| self.source(declared, it, format!("{name}/"))) {
                Err(why) => sources.unfetched.push((name.clone(), why)),
                Ok(Err(why)) => return Err(format!("source `{name}`: {why}")),
                Ok(Ok(source)) if source.files.is_empty() => sources.empty += 1,
                Ok(Ok(source)) => sources.found.push(source),
            }
        }
        Ok(sources)
    }

    fn source(&self, declared: &DeclaredSource, fetched: Fetched, prefix: String) -> Result<Source, String> {
        let Fetched { folder, omissions } = fetched;
        for Omission { path, why } in omissions.iter().filter(|it| may_matter(declared, Path::new(&it.path)))
        {
            (self.warn)(&format!("{prefix}{path} is left out: {why}"));
        }
        let shown = display_path(&folder);
        let root = folder.read_dir().and_then(|_| folder.canonicalize());
        let root = root.map_err(|error| format!("cannot list {shown}: {}", reason(&error)))?;
        let is_foreign = !matches!(declared.origin, Origin::Folder(_));
        let listing = walk(&root, !is_foreign, |file| Language::of_found(file).is_some());
        if let Some(error) = listing.unlisted.into_iter().min() {
            return Err(error);
        }
        listing.warnings.iter().for_each(|warning| (self.warn)(warning));
        let mut paths: Vec<&Path> =
            listing.files.iter().filter_map(|file| file.strip_prefix(&root).ok()).collect();
        let mut patterns = declared.include.iter().chain(&declared.exclude).filter(|_| !declared.is_locked);
        let known = || paths.iter().copied().chain(omissions.iter().map(|it| Path::new(&it.path)));
        if let Some(idle) = patterns.find(|pattern| !known().any(|path| pattern.covers(path))) {
            return Err(format!("the pattern `{}` matches no source file", idle.text));
        }
        paths.retain(|path| {
            declared.include.is_empty() || declared.include.iter().any(|part| part.covers(path))
        });
        paths.retain(|path| !declared.exclude.iter().any(|part| part.covers(path)));
        if paths.is_empty() && !declared.is_locked {
            return Err(format!("no source files in {shown}, or only ones that are ignored or excluded"));
        }
        // Of the spellings of one file, the shortest is kept.
        paths.sort_by_key(|path| (path.as_os_str().len(), *path));
        let real = |path: &&Path| root.join(path).canonicalize().unwrap_or_else(|_| root.join(path));
        let mut files = BTreeMap::new();
        for path in paths.into_iter().unique_by(real) {
            let name = display_path(path);
            if files.insert(name.clone(), self.file(&root, path)).is_some() {
                return Err(format!("two files are called {name}: their names are not UTF-8"));
            }
        }
        Ok(Source { root, prefix, is_foreign, files })
    }

    /// A file without a text is known by its bytes.
    fn file(&self, root: &Path, path: &Path) -> File {
        let whole = root.join(path);
        let size = whole.metadata().ok().filter(|metadata| metadata.is_file()).map_or(0, |file| file.len());
        match (size <= self.max_file_size).then(|| read_source(&whole)) {
            Some(Ok(text)) => File {
                path: path.to_owned(),
                digest: hash(&text),
                size: text.len() as u64,
                may_include: Language::of_found(&whole) == Some(Language::Yak) && text.contains("include"),
            },
            _ => {
                let digest = content_digest(&whole).unwrap_or(NO_CONTENT);
                File { path: path.to_owned(), digest, size: 0, may_include: false }
            }
        }
    }
}

/// Whether the patterns of a source may ask for a path that it lacks, or for something under that.
fn may_matter(declared: &DeclaredSource, path: &Path) -> bool {
    (declared.include.is_empty() || declared.include.iter().any(|pattern| pattern.may_reach(path)))
        && !declared.exclude.iter().any(|pattern| pattern.covers(path))
}

/// Where each file lies.
pub(crate) fn paths(sources: &[Source]) -> impl Iterator<Item = PathBuf> {
    sources.iter().flat_map(|source| source.files.values().map(|file| source.root.join(&file.path)))
}

/// The digest of each file, by its name in a baseline.
pub(crate) fn inputs(sources: &[Source]) -> BTreeMap<String, u64> {
    let mut inputs = BTreeMap::new();
    for Source { prefix, files, .. } in sources {
        inputs.extend(files.iter().map(|(path, file)| (format!("{prefix}{path}"), file.digest)));
    }
    inputs
}

/// The text of the file that a baseline calls `name`, if it still has this digest.
pub(crate) fn text(sources: &[Source], name: &str, digest: u64) -> Option<String> {
    let read = |source: &Source| source.text(source.files.get(name.strip_prefix(&source.prefix)?)?);
    sources.iter().find_map(read).filter(|text| hash(text) == digest)
}
