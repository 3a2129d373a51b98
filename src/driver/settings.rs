//! What the analysis of a program depends on, besides its text.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::analysis::values::Numbering;
use crate::frontend::Limits;
use crate::models::{AllModels, Models};
use crate::source::{Language, Text};
use crate::workspace::{Input, Origin, ReadError, Roles, Tests, read_limited};

#[derive(Clone, Debug)]
pub(crate) struct Settings {
    pub models: AllModels,
    pub limits: Limits,
    pub numbering: Numbering,
    /// `--max-file-size`, in bytes.
    pub max_file_size: u64,
    /// Whether to fill [`Unit::lowered`].
    pub keeps_lowered: bool,
    pub roles: Roles,
    pub tests: Tests,
    /// Nothing is wanted of vendored and generated files, so a program that has no others is not analysed.
    pub passes_over: bool,
    /// Only the program that has this input is analysed.
    pub focus: Option<String>,
    /// Most programs may never be analysed, so a file is lowered only in its program's turn.
    pub is_lazy: bool,
    /// Texts that an editor holds, which stand for the files at these canonical paths.
    pub unsaved: BTreeMap<PathBuf, String>,
}

impl Settings {
    pub const MAX_FILE_SIZE: u64 = 64 << 20;

    pub fn models(&self, language: Language) -> &Models {
        match language {
            Language::Yak => &self.models.yak,
            Language::JavaScript => &self.models.javascript,
        }
    }

    pub(super) fn read(&self, input: &Input) -> Result<Text, ReadError> {
        match &input.origin {
            Origin::Disk(file) => self.read_file(file, input.language),
            Origin::Memory(text) => self.admit(text.clone()),
        }
    }

    pub(super) fn read_file(&self, file: &Path, language: Language) -> Result<Text, ReadError> {
        let canonical = (!self.unsaved.is_empty()).then(|| file.canonicalize().ok()).flatten();
        match canonical.and_then(|it| self.unsaved.get(&it)) {
            Some(text) => self.admit(Text::decode(text.as_bytes(), language.replacing())),
            None => read_limited(file, language, self.max_file_size),
        }
    }

    fn admit(&self, text: Text) -> Result<Text, ReadError> {
        let (size, limit) = (text.len() as u64, self.max_file_size);
        if size > limit { Err(ReadError::TooLarge { size, limit }) } else { Ok(text) }
    }
}

impl Default for Settings {
    fn default() -> Settings {
        Settings {
            models: AllModels::default(),
            limits: Limits::default(),
            numbering: Numbering::default(),
            max_file_size: Settings::MAX_FILE_SIZE,
            keeps_lowered: false,
            roles: Roles::default(),
            tests: Tests::default(),
            passes_over: false,
            focus: None,
            is_lazy: false,
            unsaved: BTreeMap::new(),
        }
    }
}
