//! Whose code each file is, by its path, its text and its imports. docs/roles.md lists the signs.
//!
//! To take a project's own code for another's hides real findings, so a doubt is settled for `source`.
//! Invariant: no folder above a file's *root* has a say. That is the named folder which holds it, or else the root
//! of its project.

mod compiled;
mod folders;
mod paths;
mod settled;
mod text;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use ignore::Match;
use ignore::gitignore::Gitignore;
use rayon::prelude::*;

use super::files::absolute;
use crate::facts::{Facts, Role, Standing};
use folders::{Folders, Site};
pub(crate) use settled::Settled;

/// How checks and queries treat the imports between tests and the rest.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Tests {
    /// Tests are one program with the code that they import
    #[default]
    Linked,
    /// The application is analysed without its tests, to which it is unknown code
    Apart,
}

/// What decides roles, besides the files themselves.
#[derive(Clone, Debug, Default)]
pub(crate) struct Roles {
    /// The patterns of the settings. They start at an absolute path.
    overrides: Vec<(Role, Gitignore)>,
    /// The files that are reported on whatever their role, absolute.
    pub named: BTreeSet<PathBuf>,
    /// The roles that were assigned among more files than are now at hand, by path.
    pub settled: BTreeMap<String, Settled>,
    /// The named folders, absolute.
    roots: Vec<PathBuf>,
    folders: Folders,
}

/// Where the files of a run come from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Whence<'a> {
    Disk,
    /// The working directory, which stands for a named folder.
    Corpus,
    /// Nothing on the disk belongs to them. Their paths start at this one.
    Memory(&'a Path),
}

/// A file whose role is wanted.
pub(crate) struct Candidate<'a> {
    pub path: &'a str,
    /// Empty if it cannot be read.
    pub text: &'a str,
    pub whence: Whence<'a>,
    pub is_javascript: bool,
    /// The indexes of the files that it imports.
    pub imports: Vec<usize>,
    /// Those that [`Roles::signs`] has found already.
    pub signs: Option<&'a Signs>,
}

/// How strongly a file looks like a test, or like something that only tests use.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Testing {
    #[default]
    No,
    /// It is one if tests import it, and the application does not.
    Possible,
    /// It is one unless the application imports it.
    Likely,
    Certain,
}

/// What a file shows of itself.
#[derive(Clone, Debug, Default)]
pub(crate) struct Signs {
    /// A role that the settings or `.gitattributes` state, which nothing else changes.
    stated: Option<Role>,
    is_vendored: bool,
    /// The folder that makes it vendored, if that could also be a part of the application.
    doubtful_folder: Option<PathBuf>,
    is_generated: bool,
    testing: Testing,
    is_named: bool,
}

impl Signs {
    fn role(&self, is_test: bool) -> Role {
        match self.stated {
            Some(role) => role,
            None if self.is_vendored || self.doubtful_folder.is_some() => Role::Vendored,
            None if self.is_generated => Role::Generated,
            None if is_test => Role::Test,
            None => Role::Source,
        }
    }

    /// Whether findings in the file are reported, unless its imports show otherwise.
    pub fn is_reported(&self) -> bool {
        Standing { role: self.role(false), is_named: self.is_named }.is_reported()
    }

    fn is_source(&self) -> bool {
        self.role(self.testing > Testing::Possible) == Role::Source
    }
}

/// What [`Roles::assign`] makes of a file.
#[derive(Clone, Copy)]
pub(crate) struct Assigned {
    pub standing: Standing,
    /// It is on the side of the tests, even if it is vendored or generated.
    pub is_test: bool,
}

impl Roles {
    pub fn new(overrides: Vec<(Role, Gitignore)>) -> Roles {
        Roles { overrides, ..Roles::default() }
    }

    /// Takes note of the files and folders that the user has named.
    pub fn name(&mut self, paths: &[PathBuf]) {
        let (folders, files): (Vec<_>, Vec<_>) = paths.iter().partition(|path| path.is_dir());
        self.roots = folders.into_iter().map(|folder| absolute(folder)).collect();
        self.named = files.into_iter().map(|file| absolute(file)).collect();
    }

    /// Gives roles to the files of a database that holds none, by their paths below the folder that they share.
    pub fn supply(&self, facts: &mut Facts) {
        if facts.programs().all(|program| program.has_roles()) {
            return;
        }
        let files =
            || facts.programs().flat_map(|program| program.sources().files().map(move |it| (program, it.1)));
        let folders: Vec<&Path> = files().filter_map(|(_, file)| Path::new(file.path()).parent()).collect();
        let is_shared = |above: &&Path| folders.iter().all(|folder| folder.starts_with(above));
        let root =
            folders.first().and_then(|first| first.ancestors().find(is_shared)).unwrap_or(Path::new(""));
        let candidates: Vec<Candidate<'_>> = files()
            .map(|(program, file)| Candidate {
                path: file.path(),
                text: file.text(),
                whence: Whence::Memory(root),
                is_javascript: program.language() == crate::source::Language::JavaScript.name(),
                imports: Vec::new(),
                signs: None,
            })
            .collect();
        let mut standings = self.assign(&candidates).into_iter().map(|it| it.standing);
        for program in facts.programs_mut() {
            let count = program.sources().files().len();
            program.set_standings(standings.by_ref().take(count));
        }
    }

    /// The role of each file.
    pub(crate) fn assign(&self, files: &[Candidate<'_>]) -> Vec<Assigned> {
        if let Some(settled) = self.recall(files) {
            return settled;
        }
        let sites: Vec<Site<'_>> = files.iter().map(|file| self.site(file)).collect();
        let mut signs: Vec<Signs> =
            files.par_iter().map(|file| file.signs.cloned().unwrap_or_else(|| self.signs(file))).collect();
        reclaim_folders(files, &mut signs);
        compiled::reclaim(files, &sites, &mut signs);

        let testing = |at: usize| signs[at].testing;
        let tested = spread(files, |at| testing(at) >= Testing::Likely, |_, to| testing(to) != Testing::No);
        let is_start = |at| testing(at) == Testing::No || testing(at) == Testing::Possible && !tested[at];
        let in_application = spread(files, is_start, |_, to| testing(to) != Testing::Certain);
        let role = |at: usize| signs[at].role(!in_application[at]);
        // Whoever names the entry of a library, or of a build, means the rest of it too.
        let is_named = |at: usize| signs[at].is_named;
        let named = spread(files, is_named, |from, to| !role(from).is_own() && role(from) == role(to));
        let assigned = |at: usize| Assigned {
            standing: Standing { role: role(at), is_named: named[at] },
            is_test: !in_application[at],
        };
        (0..files.len()).map(assigned).collect()
    }

    fn site(&self, file: &Candidate<'_>) -> Site<'_> {
        let whole = absolute(Path::new(file.path));
        let root = match file.whence {
            Whence::Memory(root) => absolute(&Path::new(".").join(root)),
            Whence::Corpus => absolute(Path::new(".")),
            Whence::Disk => {
                let named = self.roots.iter().filter(|root| whole.starts_with(root)).max();
                named.cloned().unwrap_or_else(|| self.folders.project_root(&whole, Path::new(file.path)))
            }
        };
        Site::new(whole, root, (!matches!(file.whence, Whence::Memory(_))).then_some(&self.folders))
    }

    pub fn signs(&self, file: &Candidate<'_>) -> Signs {
        let site = &self.site(file);
        let mut signs = Signs { is_named: self.named.contains(&site.whole), ..paths::signs(site, file.text) };
        signs.is_generated |= text::has_generated_header(file.text);
        if file.is_javascript {
            signs.is_generated |= text::is_minified(file.text) || text::is_compiled(file.text);
            if text::imports_test_tool(file.text) {
                signs.testing = signs.testing.max(Testing::Likely);
            }
        }
        match site.attribute(Role::Vendored) {
            Some(true) => signs.stated = Some(Role::Vendored),
            Some(false) => (signs.is_vendored, signs.doubtful_folder) = (false, None),
            None => {}
        }
        signs.is_generated = site.attribute(Role::Generated).unwrap_or(signs.is_generated);
        if let Some(role) = self.overridden(&site.whole) {
            signs.stated = Some(role);
            match role {
                Role::Source => signs.testing = Testing::No,
                Role::Test => signs.testing = Testing::Certain,
                Role::Vendored | Role::Generated => {}
            }
        }
        signs
    }

    /// The role of the longest pattern that matches.
    fn overridden(&self, whole: &Path) -> Option<Role> {
        let matching = self.overrides.iter().filter_map(|(role, patterns)| {
            match patterns.matched_path_or_any_parents(whole.strip_prefix(patterns.path()).ok()?, false) {
                Match::Ignore(pattern) => Some((pattern.original().len(), *role)),
                Match::Whitelist(_) | Match::None => None,
            }
        });
        matching.min_by_key(|&(length, role)| (std::cmp::Reverse(length), role)).map(|(_, role)| role)
    }
}

/// A library does not import the application. So a shop's `vendor` folder that does is a part of it.
fn reclaim_folders(files: &[Candidate<'_>], signs: &mut [Signs]) {
    let imports_source = |at: &usize| files[*at].imports.iter().any(|&to| signs[to].is_source());
    let own: BTreeSet<PathBuf> =
        (0..files.len()).filter(imports_source).filter_map(|at| signs[at].doubtful_folder.clone()).collect();
    for file in signs {
        file.doubtful_folder.take_if(|folder| own.contains(folder));
    }
}

/// Which files are reached from those that `starts` accepts, by the imports that `follows` accepts.
fn spread(
    files: &[Candidate<'_>],
    starts: impl Fn(usize) -> bool,
    follows: impl Fn(usize, usize) -> bool,
) -> Vec<bool> {
    let mut reached: Vec<bool> = (0..files.len()).map(starts).collect();
    let mut pending: Vec<usize> = (0..files.len()).filter(|&at| reached[at]).collect();
    while let Some(from) = pending.pop() {
        let next = files[from].imports.iter().filter(|&&to| follows(from, to));
        pending.extend(next.filter(|&&to| !std::mem::replace(&mut reached[to], true)));
    }
    reached
}

/// A regular expression that is compiled when it is first used.
macro_rules! pattern {
    ($text:expr) => {{
        static PATTERN: std::sync::LazyLock<regex::Regex> =
            std::sync::LazyLock::new(|| regex::Regex::new($text).expect("the pattern is well formed"));
        &*PATTERN
    }};
}
use pattern;
