//! The words that a model file may use, which depend on the language that it describes.

use super::function::{Callbacks, Intrinsic};
use super::types::Type;
use crate::source::Language;

impl Language {
    /// The types that are written as one word.
    pub(super) fn words(self) -> &'static [(&'static str, Type)] {
        match self {
            Language::Yak => &[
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
            Language::JavaScript => &[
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
    pub(super) fn callbacks(self) -> [(&'static str, Callbacks); 3] {
        let deferred = match self {
            Language::Yak => ("later", Callbacks::Later),
            Language::JavaScript => ("queued", Callbacks::Queued),
        };
        [deferred, ("now", Callbacks::Now), ("never", Callbacks::Never)]
    }

    /// The values of `intrinsic`.
    pub(super) fn intrinsics(self) -> &'static [(&'static str, Intrinsic)] {
        match self {
            Language::Yak => &[
                ("length", Intrinsic::Length),
                ("type-of", Intrinsic::TypeOf),
                ("append", Intrinsic::Append),
                ("store", Intrinsic::Store),
            ],
            Language::JavaScript => &[
                ("call", Intrinsic::Call),
                ("apply", Intrinsic::Apply),
                ("bind", Intrinsic::Bind),
                ("prototype", Intrinsic::Prototype),
                ("match", Intrinsic::Match),
                ("sort", Intrinsic::Sort),
                ("compile", Intrinsic::Compile),
                ("mock", Intrinsic::Mock),
                ("live", Intrinsic::Live),
                ("collection", Intrinsic::Collection),
                ("follow", Intrinsic::Follow),
                ("gather", Intrinsic::Gather),
                ("execute", Intrinsic::Execute),
                ("resolve", Intrinsic::Resolve),
                ("store", Intrinsic::Store),
                ("fetch", Intrinsic::Fetch),
                ("create", Intrinsic::Create),
                ("set-prototype", Intrinsic::SetPrototype),
                ("inherits", Intrinsic::Inherits),
                ("define", Intrinsic::Define),
                ("assign", Intrinsic::Assign),
                ("lock", Intrinsic::Lock),
                ("tag", Intrinsic::Tag),
                ("values", Intrinsic::Values),
                ("entries", Intrinsic::Entries),
                ("listen", Intrinsic::Listen),
                ("emit", Intrinsic::Emit),
                ("element", Intrinsic::Element),
                ("instance", Intrinsic::Instance),
                ("route", Intrinsic::Route),
                ("mount", Intrinsic::Mount),
                ("prefix", Intrinsic::Prefix),
                ("hook", Intrinsic::Hook),
                ("unscoped", Intrinsic::Unscoped),
                ("serve", Intrinsic::Serve),
                ("module", Intrinsic::Module),
                ("modules", Intrinsic::Modules),
            ],
        }
    }

    /// What the private names of a library start with.
    pub(super) fn private_marks(self) -> &'static [char] {
        match self {
            Language::Yak => &['$', '_'],
            Language::JavaScript => &['_'],
        }
    }

    /// What a module's name may hold besides the characters of other names.
    pub(super) fn module_punctuation(self) -> &'static [char] {
        match self {
            Language::Yak => &[],
            Language::JavaScript => &['/', '-', '@'],
        }
    }
}
