//! Front ends: text in, a [`Program`] and diagnostics out. No syntax tree leaves this module.

pub(crate) mod js;
pub(crate) mod pattern;
pub(crate) mod yak;

use serde::{Deserialize, Serialize};

use crate::ir::Program;
use crate::source::{Diagnostic, FileId, Text};

/// Bounds on one program. Past one, its status is [`Status::Limited`].
#[derive(Clone, Copy, Debug)]
pub(crate) struct Limits {
    /// `--max-nesting`: nested expressions, blocks and types in one file.
    pub nesting: usize,
    /// `--max-includes`: files that one program pulls in.
    pub includes: usize,
}

impl Default for Limits {
    fn default() -> Limits {
        Limits { nesting: 500, includes: 200 }
    }
}

/// How far a file got, best first: the last column of `file`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) enum Status {
    Ok,
    Limited,
    SyntaxError,
    /// No front end was given its text.
    Unreadable,
}

impl Status {
    pub const ALL: [Status; 4] = [Status::Ok, Status::Limited, Status::SyntaxError, Status::Unreadable];

    pub const fn name(self) -> &'static str {
        match self {
            Status::Ok => "ok",
            Status::Limited => "limited",
            Status::SyntaxError => "syntax-error",
            Status::Unreadable => "unreadable",
        }
    }
}

/// Reads an included file. It is given the including file's path and the path as written, and returns
/// the file's path and text, or why it has none. One file has one path.
pub(crate) type ReadInclude<'a> = dyn Fn(&str, &str) -> Result<(String, Text), String> + 'a;

/// The program that a first line such as `#!/usr/bin/env -S node --flag` runs, and then its other arguments, each
/// without its folder.
pub(crate) fn shebang(text: &str) -> impl Iterator<Item = &str> {
    let line = text.strip_prefix("#!").and_then(|rest| rest.lines().next()).unwrap_or_default();
    let words =
        line.split_whitespace().map(|word| word.strip_prefix("-S").unwrap_or(word).trim_matches(['"', '\'']));
    let arguments = words.filter(|word| !word.is_empty() && !word.starts_with('-') && !word.contains('='));
    let is_launcher =
        |name: &&str| ["env", "npx", "pnpx", "bunx", "pnpm", "yarn", "exec", "dlx"].contains(name);
    arguments.filter_map(|word| word.rsplit('/').next()).skip_while(is_launcher)
}

/// What a front end makes of a file.
pub(crate) struct Built {
    /// Its sources hold the file first, then those that it includes. It has no functions unless the
    /// status is [`Status::Ok`].
    pub program: Program,
    pub status: Status,
    /// Included files that could not be used. Like a missing one, such a file counts as unknown code.
    pub broken_includes: Vec<(FileId, Status)>,
    pub diagnostics: Vec<Diagnostic>,
}
