//! What the analysis of a program depends on, besides its text.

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
            Origin::Disk(file) => read_limited(file, input.language, self.max_file_size),
            Origin::Memory(text) if text.len() as u64 > self.max_file_size => {
                Err(ReadError::TooLarge { size: text.len() as u64, limit: self.max_file_size })
            }
            Origin::Memory(text) => Ok(text.clone()),
        }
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
        }
    }
}
