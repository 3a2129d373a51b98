//! The tokens of Yak, and the classes of them that the grammar speaks of.

use super::ast::Infix;
use crate::ir::BinaryOp;

/// A stretch of source text.
#[derive(Clone, Copy, Debug)]
pub(super) struct Token {
    pub kind: Kind,
    pub start: u32,
    pub end: u32,
    /// For a bracket, the index of the other one of its pair; otherwise [`UNPAIRED`].
    partner: u32,
}

const UNPAIRED: u32 = u32::MAX;

impl Token {
    pub fn new(kind: Kind, start: usize, end: usize) -> Token {
        Token { kind, start: start as u32, end: end as u32, partner: UNPAIRED }
    }

    pub fn partner(self) -> Option<usize> {
        (self.partner != UNPAIRED).then_some(self.partner as usize)
    }

    pub fn pair_with(&mut self, index: usize) {
        self.partner = index as u32;
    }
}

/// Why some text is no token. The parser reports it when it gets there.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Flaw {
    Character,
    Number,
    Escape,
    PrefixedCharacter,
    OpenString,
    OpenTemplate,
    OpenComment,
    OpenHeredoc,
    HeredocLabel,
    BareDollar,
    BraceInTemplate,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Name,
    DollarName,
    Int,
    Float,
    Char,
    /// In any of the three quotes, with its prefix.
    String,
    HexBytes,
    Heredoc,
    TemplateStart,
    TemplateText,
    TemplateEnd,
    /// `${`
    HoleStart,
    HoleEnd,

    If,
    Elif,
    Else,
    Switch,
    Case,
    Default,
    Fallthrough,
    For,
    Range,
    In,
    Not,
    Break,
    Continue,
    Return,
    Try,
    Catch,
    Finally,
    Defer,
    Go,
    Panic,
    Recover,
    Assert,
    Func,
    /// `var` or `any`
    Var,
    Include,
    Make,
    True,
    False,
    Nil,
    /// A type that is one token, other than `var` and `any`.
    TypeName,
    Map,
    Chan,
    Reserved,

    /// An infix operator made of signs. Some are prefix operators too.
    Operator(Infix),
    /// `+=` and its kin.
    Compound(BinaryOp),
    /// `++` or `--`
    Step(BinaryOp),
    Bang,
    Question,
    Colon,
    Assign,
    /// `:=`
    Define,
    /// `=>`
    Arrow,
    Ellipsis,
    Tilde,
    Dot,
    Comma,
    Semicolon,
    OpenParen,
    CloseParen,
    OpenBracket,
    CloseBracket,
    OpenBrace,
    CloseBrace,

    /// A run of line feeds and comments, with the span of the first. Two gaps never touch.
    Gap,
    Bad(Flaw),
    End,
}

impl Kind {
    /// The keyword that a word spells, or `Name`.
    pub fn of_word(word: &[u8]) -> Kind {
        match word {
            b"if" => Kind::If,
            b"elif" => Kind::Elif,
            b"else" => Kind::Else,
            b"switch" => Kind::Switch,
            b"case" => Kind::Case,
            b"default" => Kind::Default,
            b"fallthrough" => Kind::Fallthrough,
            b"for" => Kind::For,
            b"range" => Kind::Range,
            b"in" => Kind::In,
            b"not" => Kind::Not,
            b"break" => Kind::Break,
            b"continue" => Kind::Continue,
            b"return" => Kind::Return,
            b"try" => Kind::Try,
            b"catch" => Kind::Catch,
            b"finally" => Kind::Finally,
            b"defer" => Kind::Defer,
            b"go" => Kind::Go,
            b"panic" => Kind::Panic,
            b"recover" => Kind::Recover,
            b"assert" => Kind::Assert,
            b"func" | b"fn" | b"def" | b"function" => Kind::Func,
            b"var" | b"any" => Kind::Var,
            b"include" => Kind::Include,
            b"make" => Kind::Make,
            b"true" => Kind::True,
            b"false" => Kind::False,
            b"nil" | b"undefined" => Kind::Nil,
            b"bool" | b"string" | b"byte" | b"omap" | b"float" | b"float64" | b"double" => Kind::TypeName,
            b"int" | b"int8" | b"int16" | b"int32" | b"int64" => Kind::TypeName,
            b"uint" | b"uint8" | b"uint16" | b"uint32" | b"uint64" => Kind::TypeName,
            b"map" => Kind::Map,
            b"chan" => Kind::Chan,
            b"class" | b"new" | b"as" | b"export" | b"importmod" => Kind::Reserved,
            _ => Kind::Name,
        }
    }

    pub fn opens(self) -> bool {
        use Kind::*;
        matches!(self, OpenParen | OpenBracket | OpenBrace | TemplateStart | HoleStart)
    }

    pub fn closes(self) -> bool {
        use Kind::*;
        matches!(self, CloseParen | CloseBracket | CloseBrace | TemplateEnd | HoleEnd)
    }

    pub fn assigns(self) -> bool {
        matches!(self, Kind::Assign | Kind::Define | Kind::Compound(_) | Kind::Step(_))
    }

    /// A keyword that starts a type.
    pub fn names_type(self) -> bool {
        matches!(self, Kind::TypeName | Kind::Var | Kind::Map | Kind::Chan)
    }

    /// A keyword that belongs to a statement and to no expression.
    pub fn is_statement_word(self) -> bool {
        use Kind::*;
        matches!(self, If | Elif | Else | Switch | Case | Default | Fallthrough | For | Break | Continue)
            || matches!(self, Return | Try | Catch | Finally | Defer | Go | Assert | Include)
    }

    /// A token that is an operand by itself.
    fn is_atom(self) -> bool {
        use Kind::*;
        matches!(self, Name | Int | Float | Char | String | HexBytes | Heredoc)
            || matches!(self, True | False | Nil | TypeName | Var)
    }

    /// A token that starts an operand, and cannot continue an expression.
    pub fn only_starts_operand(self) -> bool {
        use Kind::*;
        self.is_atom() || matches!(self, TemplateStart | Func | Make | Panic | Recover | Map | Chan | Bang)
    }

    pub fn starts_expression(self) -> bool {
        use BinaryOp::{Add, BitAnd, BitXor, Mul, Sub};
        self.only_starts_operand()
            || matches!(self, Kind::OpenParen | Kind::OpenBracket | Kind::OpenBrace | Kind::Bad(_))
            || matches!(self, Kind::Operator(Infix::Binary(Add | Sub | BitXor | BitAnd | Mul) | Infix::Send))
    }

    pub fn ends_operand(self) -> bool {
        self.is_atom() || self.closes() || matches!(self, Kind::DollarName | Kind::Tilde)
    }
}
