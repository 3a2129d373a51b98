//! What a file declares besides its code: imports, exports, types, annotations and decorators.
//!
//! Each is known by its span, which is that of the function or instruction that it is about. Invariant: only hints
//! and facts read these, so no must fact rests on a type that the programmer wrote.

use super::VariableId;
use crate::source::{FileId, Span, Symbol};

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Declaration {
    pub span: Span,
    pub kind: Declared,
}

/// Whether a file's package.json leads to it, by `main`, `exports` or a bundler's key.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, serde::Deserialize,
)]
pub(crate) enum Offer {
    #[default]
    None,
    /// It does, and says that the package is `private`.
    Private,
    Published,
}

/// The spans in one are in the declaration's file, whatever they say.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Declared {
    /// The root's variable for a file. It holds the exports, or an object that has them as its `holder`.
    Module {
        object: VariableId,
        holder: Option<Symbol>,
        offer: Offer,
    },
    Import(Box<Import>),
    Export(Box<str>),
    Type(Box<TypeDeclaration>),
    /// The type of a parameter, of a function's result or of a variable, and where that is written.
    Parameter(Annotation, Span),
    Result(Annotation, Span),
    Variable(Span),
    /// The type of an expression, by a cast or by the variable that it initialises.
    Value(Annotation),
    Decorator {
        target: Span,
        class: Span,
        field: Option<Box<str>>,
    },
    /// One that starts a function or the file, with hyphens for its spaces: `use-server`.
    Directive {
        name: Box<str>,
        is_file: bool,
    },
    /// An expression whose value is dropped on purpose, as in `void f()`.
    Voided,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Import {
    pub specifier: Box<str>,
    /// An export's name, `*` for all of them, or empty.
    pub imported: Box<str>,
    pub local: Box<str>,
    /// The linker fills it.
    pub file: Option<FileId>,
}

/// A class, whose span is its constructor's; an interface; or an alias, which has its meaning as its parent.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct TypeDeclaration {
    pub name: Box<str>,
    /// What an interface extends, or a class implements.
    pub parents: Vec<Annotation>,
    pub members: Vec<(Box<str>, Annotation)>,
}

/// A type, as far as it tells which objects a value may be. A promise stands for its value.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Annotation {
    /// One of the program's, with the specifier that it is imported by.
    Own {
        name: Box<str>,
        from: Option<Box<str>>,
    },
    /// A global or a module of the host's, and then members. Its first type argument comes with it.
    Host(Box<[Box<str>]>, Box<Annotation>),
    /// A list of these, or an object of this modelled type that holds them.
    Collection(Option<&'static str>, Box<Annotation>),
    Members(Vec<(Box<str>, Annotation)>),
    /// Any of these. With none, it tells nothing.
    Union(Vec<Annotation>),
}

impl Annotation {
    pub fn is_empty(&self) -> bool {
        matches!(self, Annotation::Union(members) if members.is_empty())
    }
}
