//! Keeps a command from writing over what it reads, or two results to one file.
//!
//! Invariant: files are compared by what they are, and not by their paths, so no link and no spelling gets past.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use super::console::{Failed, fail};
use super::session::Shared;
use crate::driver::{Checks, is_rule_file};
use crate::source::Language;
use crate::workspace::{Staged, display_path, reason};

/// How many bytes at the start of a file tell what it is.
const HEAD: u64 = 4096;

/// What the start of a summary, a JUnit report or a page holds.
const REPORT_MARKS: [&str; 3] = [
    "## ssalog corpus\n",
    "<testsuites name=\"ssalog corpus\"",
    "<title>ssalog</title>\n<link rel=\"icon\" href=\"data:,\">",
];

/// Likewise for a baseline and a database's manifest.
const STORE_MARKS: [&str; 2] = ["ssalog baseline, version ", "ssalog fact database, version "];

/// The extensions and names of the files that steer an analysis or a fetch.
const SETTINGS: [&str; 9] =
    ["toml", "json", "jsonc", "yaml", "yml", "gitattributes", "gitignore", "gitmodules", "npmrc"];

/// What tells a regular file from every other.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Identity(cfg_select! { unix => { (u64, u64) } _ => { PathBuf } });

impl Identity {
    fn of(path: &Path) -> Option<Identity> {
        let metadata = path.metadata().ok().filter(|metadata| metadata.is_file())?;
        cfg_select! {
            unix => {
                use std::os::unix::fs::MetadataExt;
                Some(Identity((metadata.dev(), metadata.ino())))
            }
            _ => { path.canonicalize().ok().filter(|_| metadata.is_file()).map(Identity) }
        }
    }
}

/// The files that a run would replace, each with its purpose and its path as it was given.
pub(super) struct Outputs(BTreeMap<Identity, (String, PathBuf)>);

fn destination(path: &Path) -> Result<Option<PathBuf>, Failed> {
    Staged::destination(path)
        .map_err(|error| fail(format!("cannot write {}: {}", display_path(path), reason(&error))))
}

impl Outputs {
    /// Refuses outputs of which one would replace another, or lie inside it. Several may go to one stream.
    pub fn new(named: impl IntoIterator<Item = (impl Into<String>, PathBuf)>) -> Result<Outputs, Failed> {
        let (mut files, mut places) = (BTreeMap::new(), BTreeMap::<PathBuf, String>::new());
        for (purpose, path) in named {
            let (purpose, place) = (purpose.into(), destination(&path)?);
            if let Some(place) = &place {
                let above = place.ancestors().find_map(|above| places.get(above));
                let below =
                    places.range(place.clone()..).next().filter(|(other, _)| other.starts_with(place));
                if let Some(other) = above.or(below.map(|(_, other)| other)) {
                    let path = display_path(&path);
                    return Err(fail(format!("{path} is named for two purposes: {other} and {purpose}")));
                }
                places.insert(place.clone(), purpose.clone());
            }
            // A stream may have been opened on a file.
            files.extend(Identity::of(place.as_ref().unwrap_or(&path)).map(|file| (file, (purpose, path))));
        }
        Ok(Outputs(files))
    }

    /// Refuses to replace any of these inputs. `what` is what each is, as in `a source`.
    pub fn spare(
        &self,
        what: &str,
        inputs: impl IntoIterator<Item = impl AsRef<Path>>,
    ) -> Result<(), Failed> {
        let mut inputs = inputs.into_iter().take_while(|_| !self.0.is_empty());
        let Some((purpose, path)) = inputs.find_map(|input| self.0.get(&Identity::of(input.as_ref())?))
        else {
            return Ok(());
        };
        Err(fail(format!(
            "will not replace {}: it is {what}; name another file for {purpose}",
            display_path(path)
        )))
    }

    /// The rule files, and what they include.
    pub fn spare_rules(&self, checks: &Checks) -> Result<(), Failed> {
        self.spare("a rule file", checks.compiled.sources.files().map(|(_, file)| file.path()))
    }

    /// The settings and the models.
    pub fn spare_settings(&self, shared: &Shared) -> Result<(), Failed> {
        self.spare("the settings", &shared.config)?;
        self.spare("a model", shared.model_files()?)
    }
}

fn ends_in(path: &Path, extensions: &[&str]) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_ascii_lowercase();
    name.rsplit_once('.').is_some_and(|(_, extension)| extensions.contains(&extension))
}

/// Whether this is the name of a web page.
fn is_page(path: &Path) -> bool {
    ends_in(path, &["html", "htm"])
}

/// Refuses to let a report replace a file of a kind that ssalog reads, whether or not this run was given it.
/// Imports and project files are found only in the course of the work.
pub(super) fn replaceable_by_report(path: &Path) -> Result<(), Failed> {
    let Some(place) = destination(path)?.filter(|place| place.exists()) else { return Ok(()) };
    let refuse = |what: &str| Err(fail(format!("will not replace {}: it is {what}", display_path(path))));
    if !place.is_file() {
        return refuse(if place.is_dir() { "a folder" } else { "not a regular file" });
    }
    let head = head(&place).unwrap_or_default();
    let holds = |marks: &[&str]| marks.iter().any(|mark| head.contains(mark));
    let is_named = |is_kind: &dyn Fn(&Path) -> bool| is_kind(path) || is_kind(&place);
    let is_source =
        is_named(&|name| if is_page(name) { head.contains('<') } else { Language::of(name).is_some() });
    match () {
        () if is_page(&place) && holds(&REPORT_MARKS) => Ok(()),
        () if is_source || head.starts_with("#!") => refuse("a source file"),
        () if is_named(&is_rule_file) => refuse("a rule file"),
        () if holds(&REPORT_MARKS) => Ok(()),
        () if is_named(&|name| ends_in(name, &SETTINGS)) => refuse("a file of settings, models or data"),
        () if holds(&STORE_MARKS) || ends_in(&place, &["facts"]) => {
            refuse("a baseline or part of a fact database")
        }
        () => Ok(()),
    }
}

fn head(path: &Path) -> io::Result<String> {
    let mut bytes = Vec::new();
    File::open(path)?.take(HEAD).read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).replace('\r', ""))
}
