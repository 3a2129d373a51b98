//! `ssalog.toml`: which checks a project runs, and with which models. A flag takes the place of the key of the same name.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::{Path, PathBuf};

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use serde::Deserialize;
use strum::VariantNames;
use toml::Spanned;

use super::console::{self, Failed, fail};
use crate::driver::RuleFile;
use crate::facts::Role;
use crate::report::finding::Confidence;
use crate::source::{Diagnostic, FileId, SourceMap, Span, did_you_mean};
use crate::workspace::{absolute, display_path, read_text};

const FILE_NAME: &str = "ssalog.toml";

const KEYS: [&str; 11] = [
    "rules",
    "shipped",
    "models",
    "exclude",
    "roles",
    "select",
    "enable",
    "ignore",
    "severity",
    "sources",
    "confidence",
];

/// The words of `--sources`.
pub(super) const SOURCES: [&str; 4] = ["remote", "library", "stored", "local"];

/// Those of `--confidence`.

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub(super) struct Config {
    rules: Vec<PathBuf>,
    shipped: bool,
    models: Vec<PathBuf>,
    pub exclude: Vec<String>,
    roles: BTreeMap<Spanned<String>, Vec<Spanned<String>>>,
    pub select: Vec<Spanned<String>>,
    pub enable: Vec<Spanned<String>>,
    pub ignore: Vec<Spanned<String>>,
    pub severity: Option<Spanned<String>>,
    #[serde(rename = "sources")]
    source_kinds: Vec<Spanned<String>>,
    confidence: Option<Spanned<String>>,
    #[serde(skip)]
    folder: PathBuf,
    #[serde(skip)]
    sources: SourceMap,
}

impl Config {
    /// Reads the file that is named, or else the nearest one in or above the working directory.
    pub fn load(named: Option<&Path>) -> Result<Config, Failed> {
        let Some(path) = named.map(Path::to_owned).or_else(nearest) else { return Ok(Config::default()) };
        let text = read_text(&path).map_err(fail)?;
        let mut place =
            Config { folder: path.parent().unwrap_or(Path::new("")).to_owned(), ..Config::default() };
        place.sources.add(display_path(&path), &*text);
        let malformed =
            |error: toml::de::Error| place.error(error.span().unwrap_or(0..0), error.message(), None);
        let table = toml::de::DeTable::parse(&text).map_err(malformed)?;
        if let Some(key) = table.get_ref().keys().find(|key| !KEYS.contains(&&**key.get_ref())) {
            return Err(place.unknown("key", key.get_ref(), key.span(), &KEYS));
        }
        let config: Config = toml::from_str(&text).map_err(malformed)?;
        Ok(Config { folder: place.folder, sources: place.sources, ..config })
    }

    pub fn runs_shipped(&self) -> bool {
        self.shipped || self.rules.is_empty()
    }

    /// Where the file is.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// The rule files and folders, which the file names relative to itself.
    pub fn rules(&self) -> Vec<PathBuf> {
        self.rules.iter().map(|path| self.folder.join(path)).collect()
    }

    /// The model files, likewise.
    pub fn models(&self) -> Vec<PathBuf> {
        self.models.iter().map(|path| self.folder.join(path)).collect()
    }

    /// The kinds of source that are listed.
    pub fn sources(&self) -> Result<Vec<String>, Failed> {
        self.source_kinds.iter().map(|word| self.known("source", word, &SOURCES).map(str::to_owned)).collect()
    }

    pub fn confidence(&self) -> Result<Option<&str>, Failed> {
        self.confidence
            .as_ref()
            .map(|word| self.known("confidence level", word, Confidence::VARIANTS))
            .transpose()
    }

    fn known<'w>(&self, noun: &str, word: &'w Spanned<String>, known: &[&str]) -> Result<&'w str, Failed> {
        match known.contains(&&**word.get_ref()) {
            true => Ok(word.get_ref()),
            false => Err(self.unknown(noun, word.get_ref(), word.span(), known)),
        }
    }

    /// The files that are given each role, by patterns that start at the file's folder.
    pub fn roles(&self) -> Result<Vec<(Role, Gitignore)>, Failed> {
        let compile = |(word, patterns): (&Spanned<String>, &Vec<Spanned<String>>)| {
            let Some(role) = Role::parse(word.get_ref()) else {
                return Err(self.unknown("role", word.get_ref(), word.span(), &Role::ALL.map(Role::name)));
            };
            let mut builder = GitignoreBuilder::new(absolute(&Path::new(".").join(&self.folder)));
            for pattern in patterns {
                let line = pattern.get_ref().strip_prefix('.').filter(|rest| rest.starts_with('/'));
                let added = builder.add_line(None, line.unwrap_or(pattern.get_ref()));
                added.map_err(|error| self.error(pattern.span(), &error.to_string(), None))?;
            }
            Ok((role, builder.build().map_err(|error| self.error(word.span(), &error.to_string(), None))?))
        };
        self.roles.iter().map(compile).collect()
    }

    /// The rules that `check` runs when no flag names any: those of the settings, the shipped ones, or both.
    pub fn checks(&self) -> Result<Vec<RuleFile>, Failed> {
        let mut files =
            if self.rules.is_empty() { Vec::new() } else { RuleFile::read(&self.rules()).map_err(fail)? };
        if self.runs_shipped() {
            files.extend(RuleFile::shipped());
        }
        Ok(files)
    }

    /// Reports a mistake at a place in the file.
    pub fn error(&self, at: Range<usize>, message: &str, help: Option<String>) -> Failed {
        let diagnostic = Diagnostic::error(Span::new(FileId(0), at.start, at.end), message).help(help);
        console::fail_with(&[diagnostic], &self.sources)
    }

    /// Reports a word that is none of the `known` ones. `noun` is what each is, as in `key`.
    fn unknown(&self, noun: &str, word: &str, at: Range<usize>, known: &[&str]) -> Failed {
        let listed = || format!("the {noun}s are {}", known.join(", "));
        let help = did_you_mean(word, known.iter().copied()).unwrap_or_else(listed);
        self.error(at, &format!("unknown {noun} `{word}`"), Some(help))
    }
}

/// The search ends at the root of a repository.
fn nearest() -> Option<PathBuf> {
    let mut folder = PathBuf::new();
    for _ in std::env::current_dir().ok()?.ancestors() {
        if folder.join(FILE_NAME).symlink_metadata().is_ok() {
            return Some(folder.join(FILE_NAME));
        }
        if folder.join(".git").exists() {
            break;
        }
        folder.push("..");
    }
    None
}
