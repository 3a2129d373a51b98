//! How the code was written, as far as SSA forgets it: nested statements, and the names in them.
//!
//! Invariant: no analysis reads an outline. It is there for rules, and a front end may leave it empty.

use super::{FunctionId, VariableId};
use crate::source::Span;

#[derive(Clone, Debug, Default)]
pub(crate) struct Outline {
    pub pieces: Vec<Piece>,
    /// Each function literal, and what it is written in, sorted.
    pub literals: Vec<(FunctionId, Holder)>,
    /// A variable, and the one of its name that was in scope where it was declared.
    pub hidden: Vec<(VariableId, VariableId)>,
}

/// A stretch of source text that a rule can point at.
#[derive(Clone, Debug)]
pub(crate) struct Piece {
    pub kind: PieceKind,
    pub span: Span,
    pub parent: Holder,
}

#[derive(Clone, Debug)]
pub(crate) enum PieceKind {
    /// A statement or a block, by the word that facts have for it.
    Construct(&'static str),
    /// A variable's name, and the word for what is done with it there.
    Name(VariableId, &'static str),
    /// Something that parses and that the language does not compile, and why.
    Refused(Box<str>),
}

/// What a piece or a function literal is written in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Holder {
    Function(FunctionId),
    /// An index into [`Outline::pieces`].
    Piece(u32),
}

impl Outline {
    pub fn add(&mut self, kind: PieceKind, span: Span, parent: Holder) -> Holder {
        self.pieces.push(Piece { kind, span, parent });
        Holder::Piece(self.pieces.len() as u32 - 1)
    }
}
