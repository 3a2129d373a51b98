//! The manifest: a TOML file that pins the sources of a corpus.
//!
//! Invariant: what this module lets through cannot be taken for an option by `git` or `npm`, and names one
//! content for good.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use base64::prelude::{BASE64_STANDARD, Engine};
use globset::{GlobBuilder, GlobMatcher};
use itertools::Itertools;
use regex::Regex;
use serde::Deserialize;
use toml::Spanned;

use super::baseline::Shard;
use super::hash;
use super::lockfile::{self, Locked};
use super::worker::listable;
use crate::source::{Diagnostic, FileId, Span};
use crate::workspace::{Projects, read_text};

const VERSION: i64 = 1;

/// A package's name and one exact version.
static NPM_SPEC: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^(@\w[\w.-]*/)?\w[\w.-]*@\d+\.\d+\.\d+([-+][\w.+-]+)?$").expect("the pattern is well formed")
});

pub(crate) struct Manifest {
    /// The relations that get lines of their own, if not all.
    pub relations: Option<Vec<String>>,
    /// Sorted by name.
    pub(super) sources: Vec<DeclaredSource>,
    pub lockfiles: Vec<PathBuf>,
}

/// One `[source.NAME]`, or one package of its lock file.
pub(super) struct DeclaredSource {
    pub name: String,
    /// A lock file names it. So it may have no source file, and needs no integrity.
    pub is_locked: bool,
    pub origin: Origin,
    pub include: Vec<Pattern>,
    pub exclude: Vec<Pattern>,
}

/// Where a source's files come from. An integrity is `sha512-` and a digest in Base64, as npm writes it.
pub(super) enum Origin {
    Folder(PathBuf),
    Git {
        repository: PathBuf,
        commit: String,
    },
    /// The folder is the manifest's, where the search for npm's settings starts.
    Npm {
        package: String,
        integrity: Option<String>,
        folder: PathBuf,
    },
    Tarball {
        file: PathBuf,
        integrity: Option<String>,
    },
    /// Why a package of a lock file cannot be fetched.
    Nowhere(String),
}

/// A glob, from the root of a source.
pub(super) struct Pattern {
    pub text: String,
    matcher: GlobMatcher,
}

impl Pattern {
    /// Whether it matches the file, or a folder that the file is in.
    pub fn covers(&self, file: &Path) -> bool {
        file.ancestors()
            .take_while(|part| !part.as_os_str().is_empty())
            .any(|part| self.matcher.is_match(part))
    }

    /// Whether it may match the path or something under it, which is not there to be listed.
    pub fn may_reach(&self, path: &Path) -> bool {
        let is_literal = |part: &&str| !part.contains(['*', '?', '[', '{', '\\']);
        let start: PathBuf = self.matcher.glob().glob().split('/').take_while(is_literal).collect();
        path.starts_with(&start) || start.starts_with(path)
    }
}

type Text = Spanned<String>;

#[derive(Deserialize)]
struct Versioned {
    version: Option<Spanned<i64>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Written {
    #[serde(rename = "version")]
    _version: i64,
    relations: Option<Vec<Text>>,
    #[serde(default)]
    source: BTreeMap<Text, WrittenSource>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct WrittenSource {
    path: Option<Text>,
    git: Option<Text>,
    commit: Option<Text>,
    npm: Option<Text>,
    tarball: Option<Text>,
    lockfile: Option<Text>,
    dev: Option<Spanned<bool>>,
    skip: Option<Spanned<Vec<String>>>,
    integrity: Option<Text>,
    #[serde(default)]
    include: Vec<Text>,
    #[serde(default)]
    exclude: Vec<Text>,
}

fn error(at: Range<usize>, message: impl Into<String>) -> Diagnostic {
    Diagnostic::error(Span::new(FileId(0), at.start, at.end), message)
}

/// The text, if it is as `is_sound` wants it.
fn require(text: &Text, is_sound: impl Fn(&str) -> bool, what: &str) -> Result<String, Diagnostic> {
    match is_sound(text.get_ref()) {
        true => Ok(text.get_ref().clone()),
        false => Err(error(text.span(), format!("this is not {what}"))),
    }
}

impl Manifest {
    /// Its paths are relative to `folder`, which must be absolute. An error points into the text, as file 0.
    pub fn parse(text: &str, folder: &Path) -> Result<Manifest, Diagnostic> {
        let malformed = |fault: toml::de::Error| error(fault.span().unwrap_or(0..0), fault.message());
        match toml::from_str::<Versioned>(text).map_err(malformed)?.version {
            None => {
                let help =
                    format!("a corpus is a folder, or a manifest that begins with `version = {VERSION}`");
                return Err(error(0..0, "the manifest has no version").help(help));
            }
            Some(version) if *version.get_ref() != VERSION => {
                let message = format!("this ssalog reads manifests of version {VERSION} only");
                return Err(error(version.span(), message).help("upgrade ssalog".to_owned()));
            }
            Some(_) => {}
        }
        let written: Written = toml::from_str(text).map_err(malformed)?;
        if written.source.is_empty() {
            let help = "add a table such as `[source.app]`, with `path = \"src\"`".to_owned();
            return Err(error(0..0, "the manifest has no sources").help(help));
        }
        let relation = |name: &Text| listable(name.get_ref()).map_err(|message| error(name.span(), message));
        let sources = written.source.iter().map(|(name, source)| source.check(name, folder));
        Ok(Manifest {
            relations: written.relations.map(|names| names.iter().map(relation).collect()).transpose()?,
            sources: sources.flatten_ok().collect::<Result<_, _>>()?,
            lockfiles: written
                .source
                .values()
                .flat_map(|it| &it.lockfile)
                .map(|it| folder.join(it.get_ref()))
                .collect(),
        })
    }

    /// Keeps every Nth source, and gives a digest of how all of them are declared.
    pub fn deal(&mut self, shard: Shard) -> u64 {
        let described = self.sources.iter().map(|it| {
            let pin = match &it.origin {
                Origin::Git { commit, .. } => Some(commit),
                Origin::Npm { package, integrity, .. } => integrity.as_ref().or(Some(package)),
                Origin::Tarball { integrity, .. } => integrity.as_ref(),
                Origin::Folder(_) | Origin::Nowhere(_) => None,
            };
            let patterns = [&it.include, &it.exclude].map(|all| all.iter().map(|it| &it.text).collect_vec());
            format!("{:?}", (&it.name, pin, patterns))
        });
        let (digest, mut numbers) = (hash(&String::from_iter(described)), (1..=shard.of).cycle());
        self.sources.retain(|_| numbers.next() == Some(shard.number));
        digest
    }

    /// The local archives that it names.
    pub fn archives(&self) -> impl Iterator<Item = &Path> {
        self.sources.iter().filter_map(|source| match &source.origin {
            Origin::Tarball { file, .. } => Some(file.as_path()),
            _ => None,
        })
    }
}

impl WrittenSource {
    fn check(&self, name: &Text, folder: &Path) -> Result<Vec<DeclaredSource>, Diagnostic> {
        let is_name = |name: &str| {
            !matches!(name, "" | "." | "..") && !name.contains(|c: char| c.is_control() || "/\\:".contains(c))
        };
        let patterns = |texts: &[Text]| texts.iter().map(pattern).collect::<Result<Vec<_>, _>>();
        let own = require(name, is_name, "a name that a folder could have")?;
        let declared = |(name, origin)| {
            let (include, exclude) = (patterns(&self.include)?, patterns(&self.exclude)?);
            Ok(DeclaredSource { name, origin, is_locked: self.lockfile.is_some(), include, exclude })
        };
        let others = [&self.path, &self.git, &self.commit, &self.npm, &self.tarball, &self.integrity];
        let of_lockfile = self.dev.as_ref().map(Spanned::span).or(self.skip.as_ref().map(Spanned::span));
        match (&self.lockfile, others.into_iter().flatten().next(), of_lockfile) {
            (Some(_), Some(other), _) => Err(error(other.span(), "this does not go with `lockfile`")),
            (Some(file), None, _) => self.locked(&own, file, folder)?.into_iter().map(declared).collect(),
            (None, _, Some(at)) => Err(error(at, "this goes only with `lockfile`")),
            (None, _, None) => Ok(vec![declared((own, self.origin(name, folder)?))?]),
        }
    }

    /// The name and origin of each package.
    fn locked(&self, own: &str, file: &Text, folder: &Path) -> Result<Vec<(String, Origin)>, Diagnostic> {
        let (path, failed) = (folder.join(file.get_ref()), |cause| error(file.span(), cause));
        let (text, wants_dev) =
            (read_text(&path).map_err(failed)?, self.dev.as_ref().is_some_and(|it| *it.get_ref()));
        let projects = Projects::new(None).workspace(&path.with_file_name(""));
        let mut packages = lockfile::read(&text, wants_dev, &projects)
            .map_err(|it| failed(format!("cannot use this file: {it}")))?;
        for skipped in self.skip.iter().flat_map(Spanned::get_ref) {
            if packages.extract_if(.., |it| it.name == *skipped || it.id() == *skipped).count() == 0 {
                return Err(failed(format!(
                    "`skip` has `{skipped}`, which is not among the packages of this file"
                )));
            }
        }
        if packages.is_empty() {
            return Err(failed("this file pins no package, or only ones for development".to_owned()));
        }
        let source = |locked: Locked| {
            let (package, Locked { integrity, is_in_registry, .. }) = (locked.id(), locked);
            let origin = match is_in_registry && is_package(&package) {
                true => Origin::Npm { package: package.clone(), integrity, folder: path.with_file_name("") },
                false => Origin::Nowhere(format!(
                    "it is not from a registry; give it a table of its own, and add skip = [{package:?}] to that of `{own}`"
                )),
            };
            (format!("{own}/{package}"), origin)
        };
        Ok(packages.into_iter().map(source).collect())
    }

    fn origin(&self, name: &Text, folder: &Path) -> Result<Origin, Diagnostic> {
        if let (Some(commit), None) = (&self.commit, &self.git) {
            return Err(error(commit.span(), "`commit` goes only with `git`"));
        }
        if let (Some(integrity), None, None) = (&self.integrity, &self.npm, &self.tarball) {
            return Err(error(integrity.span(), "`integrity` goes only with `npm` or `tarball`"));
        }
        let integrity = self
            .integrity
            .as_ref()
            .map(|text| require(text, is_integrity, "an integrity: `sha512-` and 88 characters of Base64"));
        let integrity = integrity.transpose()?;
        match (&self.path, &self.git, &self.npm, &self.tarball) {
            (Some(path), None, None, None) => Ok(Origin::Folder(folder.join(path.get_ref()))),
            (None, Some(git), None, None) => {
                let commit =
                    self.commit.as_ref().ok_or_else(|| error(git.span(), "`git` needs a `commit`"))?;
                let is_hash = |text: &str| {
                    matches!(text.len(), 40 | 64) && text.bytes().all(|byte| byte.is_ascii_hexdigit())
                };
                let commit = require(commit, is_hash, "a commit's full hash; a branch or a tag can move")?;
                let address = require(git, is_repository, "a repository's URL or path")?;
                let is_remote = address.split('/').next().is_some_and(|start| start.contains(':'));
                let repository = if is_remote { address.into() } else { folder.join(address) };
                Ok(Origin::Git { repository, commit: commit.to_ascii_lowercase() })
            }
            (None, None, Some(npm), None) => {
                let package =
                    require(npm, is_package, "a package and an exact version, as in `express@4.21.2`")?;
                Ok(Origin::Npm { package, integrity, folder: folder.to_owned() })
            }
            (None, None, None, Some(file)) => {
                Ok(Origin::Tarball { file: folder.join(file.get_ref()), integrity })
            }
            _ => Err(error(
                name.span(),
                "a source needs exactly one of `path`, `git`, `npm`, `tarball` and `lockfile`",
            )),
        }
    }
}

fn is_integrity(text: &str) -> bool {
    let digest = text.strip_prefix("sha512-").and_then(|digest| BASE64_STANDARD.decode(digest).ok());
    digest.is_some_and(|digest| digest.len() == 64)
}

/// To git, `helper::address` names a program to run.
pub(super) fn is_repository(text: &str) -> bool {
    let names_helper = text.split(['/', '[']).next().is_some_and(|start| start.contains("::"));
    !text.is_empty() && !text.starts_with('-') && !text.contains(char::is_control) && !names_helper
}

/// To npm, what ends like an archive is a file.
pub(super) fn is_package(text: &str) -> bool {
    let is_archive = [".tgz", ".tar.gz", ".tar"].iter().any(|end| text.to_ascii_lowercase().ends_with(end));
    text.is_ascii() && !is_archive && NPM_SPEC.is_match(text)
}

fn pattern(text: &Text) -> Result<Pattern, Diagnostic> {
    let written = text.get_ref();
    let glob =
        GlobBuilder::new(written.trim_start_matches("./").trim_matches('/')).literal_separator(true).build();
    let glob =
        glob.map_err(|fault| error(text.span(), format!("this is not a pattern: {}", fault.kind())))?;
    Ok(Pattern { text: written.clone(), matcher: glob.compile_matcher() })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_fetched_sources_of_version_1_are_read() {
        let text = include_str!("../../tests/fixtures/version-1/fetched.toml");
        let manifest = Manifest::parse(text, Path::new("/here")).unwrap();
        let [
            Origin::Npm { package, integrity: Some(_), .. },
            Origin::Git { repository, commit },
            Origin::Tarball { file, integrity: Some(_) },
        ] = Vec::from_iter(manifest.sources.iter().map(|source| &source.origin))[..]
        else {
            panic!("a source is of another kind");
        };
        assert_eq!([package.as_str(), &commit[..8]], ["@scope/name@1.2.3-beta.1", "01234567"]);
        assert_eq!(
            [repository, file],
            ["https://example.org/plugins.git", "/here/vendor/name.tgz"].map(Path::new)
        );
    }
}
