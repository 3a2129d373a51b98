//! The words that a model file may use, which depend on the language that it describes.

use super::function::{Callbacks, Intrinsic};
use super::types::Type;

/// The language that a model file describes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Dialect {
    Yak,
    JavaScript,
}

impl Dialect {
    pub const ALL: [Dialect; 2] = [Dialect::Yak, Dialect::JavaScript];

    /// As it stands after `language =`.
    pub fn name(self) -> &'static str {
        match self {
            Dialect::Yak => "yak",
            Dialect::JavaScript => "javascript",
        }
    }

    /// The types that are written as one word.
    pub fn words(self) -> &'static [(&'static str, Type)] {
        match self {
            Dialect::Yak => &[
                ("any", Type::Any),
                ("nil", Type::Nil),
                ("bool", Type::Bool),
                ("int", Type::Int),
                ("byte", Type::Byte),
                ("float", Type::Float),
                ("string", Type::String),
                ("bytes", Type::Bytes),
                ("error", Type::Error),
                ("omap", Type::OrderedMap),
                ("func", Type::Function(None)),
            ],
            Dialect::JavaScript => &[
                ("any", Type::Any),
                ("undefined", Type::Undefined),
                ("null", Type::Null),
                ("bool", Type::Bool),
                ("number", Type::Number),
                ("bigint", Type::BigInt),
                ("symbol", Type::Symbol),
                ("string", Type::String),
                ("object", Type::Object),
                ("func", Type::Function(None)),
            ],
        }
    }

    /// The values of `callbacks`. The first is the default of a function that takes a function.
    pub fn callbacks(self) -> [(&'static str, Callbacks); 3] {
        let deferred = match self {
            Dialect::Yak => ("later", Callbacks::Later),
            Dialect::JavaScript => ("queued", Callbacks::Queued),
        };
        [deferred, ("now", Callbacks::Now), ("never", Callbacks::Never)]
    }

    /// The values of `intrinsic`.
    pub fn intrinsics(self) -> &'static [(&'static str, Intrinsic)] {
        match self {
            Dialect::Yak => &[("length", Intrinsic::Length)],
            Dialect::JavaScript => &[
                ("call", Intrinsic::Call),
                ("apply", Intrinsic::Apply),
                ("bind", Intrinsic::Bind),
                ("prototype", Intrinsic::Prototype),
                ("match", Intrinsic::Match),
                ("mock", Intrinsic::Mock),
                ("live", Intrinsic::Live),
            ],
        }
    }

    /// What the private names of a library start with.
    pub fn private_marks(self) -> &'static [char] {
        match self {
            Dialect::Yak => &['$', '_'],
            Dialect::JavaScript => &['_'],
        }
    }

    /// What a module's name may hold besides the characters of other names.
    pub fn module_punctuation(self) -> &'static [char] {
        match self {
            Dialect::Yak => &[],
            Dialect::JavaScript => &['/', '-', '@'],
        }
    }
}
