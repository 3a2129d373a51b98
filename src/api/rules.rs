//! Rule files, and what they find.

use std::path::Path;

use super::{Error, Functors};
use crate::driver::{self, RuleFile};
use crate::report::finding;
use crate::source::{self, decode};

/// Checked rule files, in Soufflé's dialect of Datalog.
///
/// ```
/// use ssalog::{Analyzer, Rules};
///
/// let rules = Rules::parse("shell.dl", r#"
///     rule("shell", "warning", "A shell is run").
///     finding("shell", c, "this runs a shell") :- call_to(c, "exec.System").
/// "#)?;
/// let findings = Analyzer::new().source("a.yak", "\nexec.System(`id`)").check(&rules)?;
/// assert_eq!((findings[0].rule.as_str(), findings[0].line), ("shell", Some(2)));
/// # Ok::<(), ssalog::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Rules {
    pub(super) files: Vec<RuleFile>,
}

impl Rules {
    /// Checks the text of a rule file. Messages call it `path`, and its includes are looked for beside that.
    pub fn parse(path: &str, text: &str) -> Result<Rules, Error> {
        Rules::parse_with(path, text, &Functors::new())
    }

    /// Likewise, for rules that call [`Functors`].
    pub fn parse_with(path: &str, text: &str, functors: &Functors) -> Result<Rules, Error> {
        Rules::new(vec![RuleFile::new(path.to_owned(), decode(text.into()).map_err(Error::new)?)], functors)
    }

    /// Reads and checks rule files, and the `.dl` files under folders.
    pub fn load(paths: impl IntoIterator<Item: AsRef<Path>>) -> Result<Rules, Error> {
        Rules::load_with(paths, &Functors::new())
    }

    /// Likewise, for rules that call [`Functors`].
    pub fn load_with(
        paths: impl IntoIterator<Item: AsRef<Path>>,
        functors: &Functors,
    ) -> Result<Rules, Error> {
        let paths: Vec<_> = paths.into_iter().map(|path| path.as_ref().to_owned()).collect();
        Rules::new(RuleFile::read(&paths).map_err(Error::new)?, functors)
    }

    fn new(mut files: Vec<RuleFile>, functors: &Functors) -> Result<Rules, Error> {
        files.iter_mut().for_each(|file| file.functors.clone_from(&functors.0));
        driver::compile(&files, None, Default::default()).map_err(Error::rejected)?;
        Ok(Rules { files })
    }
}

/// How much a finding matters, least first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Severity {
    /// Worth knowing.
    Note,
    /// Likely to be wrong.
    Warning,
    /// Wrong.
    Error,
}

/// One thing that a rule reports, or a file that could not be analysed.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Finding {
    /// The rule's id, or the status of an unusable file: `syntax-error`, `limited` or `unreadable`.
    pub rule: String,
    /// That of the rule.
    pub severity: Severity,
    /// What is wrong.
    pub message: String,
    /// The file.
    pub path: String,
    /// Counted from 1. `None` if the finding is about the file as a whole.
    pub line: Option<u32>,
    /// In characters, counted from 1.
    pub column: Option<u32>,
    /// An identity that stays the same when other lines change.
    pub fingerprint: String,
}

impl Finding {
    pub(super) fn new(finding: finding::Finding) -> Finding {
        Finding {
            rule: finding.rule,
            severity: match finding.severity {
                source::Severity::Note => Severity::Note,
                source::Severity::Warning => Severity::Warning,
                source::Severity::Error => Severity::Error,
            },
            message: finding.message,
            path: finding.path,
            line: finding.region.map(|region| region.line),
            column: finding.region.map(|region| region.column),
            fingerprint: finding.fingerprint,
        }
    }
}
