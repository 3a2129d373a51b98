//! The languages that have a front end. No analysis asks which it has: their differences are in `ir::Semantics`.

use super::Replacing;

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub(crate) enum Language {
    Yak,
    /// TypeScript, JSX and scripts inside markup too.
    JavaScript,
}

impl Language {
    pub const ALL: [Language; 2] = [Language::Yak, Language::JavaScript];

    /// As the relation `file` and model files spell it.
    pub fn name(self) -> &'static str {
        match self {
            Language::Yak => "yak",
            Language::JavaScript => "javascript",
        }
    }

    pub fn named(name: &str) -> Option<Language> {
        Language::ALL.into_iter().find(|language| language.name() == name)
    }

    /// How its runtime reads malformed bytes.
    pub fn replacing(self) -> Replacing {
        match self {
            Language::Yak => Replacing::Byte,
            Language::JavaScript => Replacing::Sequence,
        }
    }
}
