//! Roles for a run that is split among processes.
//!
//! A file's role may depend on files outside its program. So roles are assigned once among all the files, and
//! handed to the process that analyses each program.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::{Assigned, Candidate, Roles, Whence};
use crate::facts::{Role, Standing};
use crate::source::Language;
use crate::workspace::files::display_path;

/// The role of a file that nobody has named, in a form that can be sent.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Settled {
    role: String,
    is_test: bool,
}

impl Settled {
    fn assigned(&self) -> Option<Assigned> {
        let standing = Standing { role: Role::parse(&self.role)?, is_named: false };
        Some(Assigned { standing, is_test: self.is_test })
    }

    /// Whether findings in the file are reported by default.
    pub fn is_reported(&self) -> bool {
        self.assigned().is_none_or(|assigned| assigned.standing.is_reported())
    }
}

impl Roles {
    /// The roles of all the files of a folder. Each has its absolute path, its text, and the indexes of its imports.
    pub fn settle(&self, folder: &Path, files: &[(PathBuf, String, Vec<usize>)]) -> Vec<Settled> {
        let paths: Vec<String> = files.iter().map(|(path, ..)| display_path(path)).collect();
        let candidates = files.iter().zip(&paths).map(|((file, text, imports), path)| Candidate {
            path,
            text,
            whence: Whence::Disk,
            is_javascript: Language::of_named(file) == Language::JavaScript,
            imports: imports.clone(),
            signs: None,
        });
        let roles = Roles { roots: vec![folder.to_owned()], ..self.clone() };
        let settled =
            |it: Assigned| Settled { role: it.standing.role.name().to_owned(), is_test: it.is_test };
        roles.assign(&candidates.collect::<Vec<_>>()).into_iter().map(settled).collect()
    }

    /// The roles of these files, if all of them are settled.
    pub(super) fn recall(&self, files: &[Candidate<'_>]) -> Option<Vec<Assigned>> {
        files.iter().map(|file| self.settled.get(file.path)?.assigned()).collect()
    }
}
