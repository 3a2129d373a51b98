//! The syntax tree of a Yak file.
//!
//! Invariant: no path from the root passes through more than `max_nesting` nested expressions, blocks
//! and types, so a walker may recurse. Runs of binary operators and `if` chains are flat.
//!
//! Parentheses leave no node, and an expression's span leaves out the parentheses around it.

use crate::ir::{BinaryOp, TypeName, UnaryOp};
use crate::source::{Span, Symbol};

/// An identifier where it is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Name {
    pub symbol: Symbol,
    pub span: Span,
}

/// Statements between braces, or the body of a `switch` clause. Empty statements are left out.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Block {
    pub statements: Vec<Stmt>,
    pub span: Span,
}

/// A statement. Its span leaves out the terminator.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Stmt {
    pub kind: StmtKind,
    pub span: Span,
}

/// Targets are any expressions: the parser does not judge whether they can be assigned.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum StmtKind {
    /// Also a function declaration, which is a named [`ExprKind::Function`].
    Expr(Expr),
    /// `targets = values`. `declares` is set for `:=`, and for either sign after `var`.
    /// Neither list is empty, and their lengths may differ.
    Assign {
        targets: Vec<Expr>,
        values: Vec<Expr>,
        declares: bool,
    },
    /// `target op= value`.
    Compound {
        target: Box<Expr>,
        op: BinaryOp,
        value: Box<Expr>,
    },
    /// `target++` (`op` is `Add`) or `target--` (`Sub`).
    Step {
        target: Expr,
        op: BinaryOp,
    },
    /// `var p, q` with no values.
    Declare(Vec<Name>),
    Block(Block),
    /// `if`, then each `elif` and `else if`, in order. An arm's `init` is in scope to the chain's end.
    If {
        arms: Vec<IfArm>,
        otherwise: Option<Block>,
    },
    For(Box<For>),
    Range(Box<Range>),
    Switch(Box<Switch>),
    Try(Box<Try>),
    Break,
    Continue,
    Fallthrough,
    Return(Vec<Expr>),
    Defer(Expr),
    Go(Expr),
    /// The condition, then the message and any further operands. Never empty.
    Assert(Vec<Expr>),
    /// `include "path"`, with the span of the string.
    Include {
        path: String,
        path_span: Span,
    },
}

/// `if [init;] condition { body }`.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct IfArm {
    pub init: Option<Box<Stmt>>,
    pub condition: Expr,
    pub body: Block,
}

/// `for { }`, `for condition { }` or `for init; condition; step { }`.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct For {
    pub init: Option<Stmt>,
    pub condition: Option<Expr>,
    pub step: Option<Stmt>,
    pub body: Block,
}

/// `for targets := range subject { }` or `for targets in subject { }`. `targets` may be empty.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Range {
    pub form: RangeForm,
    pub targets: Vec<Expr>,
    pub subject: Expr,
    pub body: Block,
}

/// The keyword of a [`Range`] loop. `:=` and `=` before `range` mean the same.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum RangeForm {
    Range,
    In,
}

/// `switch [subject] { cases default }`.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Switch {
    pub subject: Option<Expr>,
    pub cases: Vec<Case>,
    pub default: Option<Block>,
}

/// `case values: body`. The body's span starts at `case`.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Case {
    pub values: Vec<Expr>,
    pub body: Block,
}

/// `try { body } catch [name] { handler } [finally { }]`.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Try {
    pub body: Block,
    pub name: Option<Name>,
    pub handler: Block,
    pub finally: Option<Block>,
}

/// An expression.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Expr {
    pub kind: ExprKind,
    pub span: Span,
}

/// Sub-expressions are listed in source order.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum ExprKind {
    /// `nil`, `undefined` or `()`.
    Nil,
    Bool(bool),
    /// Never negative: a minus sign is a [`UnaryOp`].
    Int(i64),
    Float(f64),
    /// `'a'`, as its code point.
    Char(u32),
    /// Any string form or heredoc, decoded. `\xff` can make it invalid UTF-8.
    String(Vec<u8>),
    /// `b"..."` or `0h...`, decoded.
    Bytes(Vec<u8>),
    /// `x"..."` with its escapes decoded and its fuzz tags as written. It yields a list of strings.
    Fuzz(Vec<u8>),
    Template(Vec<TemplatePart>),
    Name(Symbol),
    /// A type used as a value.
    Type(TypeName),
    /// `[a, b]`, or `[]T{a, b}` with `ty` the whole type `[]T`.
    List {
        ty: Option<Box<TypeName>>,
        items: Vec<Expr>,
    },
    /// `{k: v}`, or `map[K]V{k: v}` with `ty` the whole type.
    Map {
        ty: Option<Box<TypeName>>,
        pairs: Vec<(Expr, Expr)>,
    },
    /// `T(operand)` or `T()`.
    Cast {
        ty: TypeName,
        operand: Option<Box<Expr>>,
    },
    /// `make(T, sizes)`.
    Make {
        ty: Box<TypeName>,
        sizes: Vec<Expr>,
    },
    Function(Box<Function>),
    Panic(Box<Expr>),
    Recover,
    /// `object.name`.
    Member {
        object: Box<Expr>,
        name: Name,
    },
    /// `object.$variable`. The symbol has no `$`; the span includes it.
    DynamicMember {
        object: Box<Expr>,
        variable: Name,
    },
    Index {
        object: Box<Expr>,
        index: Box<Expr>,
    },
    /// `object[low:high:step]`, with at least one of the three.
    Slice {
        object: Box<Expr>,
        low: Option<Box<Expr>>,
        high: Option<Box<Expr>>,
        step: Option<Box<Expr>>,
    },
    /// `spread` is `...` after the last argument, and `unwrap` is `~` after the call.
    Call {
        callee: Box<Expr>,
        arguments: Vec<Expr>,
        spread: bool,
        unwrap: bool,
    },
    Unary {
        op: UnaryOp,
        operand: Box<Expr>,
    },
    /// `<-channel`.
    Receive(Box<Expr>),
    /// A run of operators of one precedence level, folded from the left. `rest` is never empty.
    /// So a run that holds `&&`, `||` or `<-` holds no other operator.
    Binary {
        first: Box<Expr>,
        rest: Vec<Operation>,
    },
    /// `condition ? then : otherwise`.
    Conditional {
        condition: Box<Expr>,
        then: Box<Expr>,
        otherwise: Box<Expr>,
    },
    /// Something that parses but that Yak refuses to compile, with its sub-expressions.
    /// The parser has reported it.
    Invalid(Vec<Expr>),
}

/// One step of a [`ExprKind::Binary`] run.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Operation {
    pub op: Infix,
    pub op_span: Span,
    pub operand: Expr,
    /// The text whose value this step yields: from the start of the run to the end of `operand`,
    /// with balanced parentheses.
    pub span: Span,
}

/// A piece of `f"..."`. Texts are decoded, never empty and never adjacent.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum TemplatePart {
    Text(Vec<u8>, Span),
    Expr(Expr),
}

/// A function literal in any spelling. Type annotations mean nothing, and are dropped.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Function {
    pub name: Option<Name>,
    pub parameters: Vec<Name>,
    /// The last parameter collects a list.
    pub variadic: bool,
    pub body: Body,
    /// `func { }`: the expression calls the function, and has the value that it returns.
    pub immediate: bool,
}

/// What a function runs.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Body {
    Block(Block),
    /// `=> expr`, which returns it.
    Expr(Expr),
}

/// An infix operator.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Infix {
    /// One that is a single instruction. `<>` is `!=`.
    Binary(BinaryOp),
    NotIn,
    And,
    Or,
    /// `channel <- value`
    Send,
}
