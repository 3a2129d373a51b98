//! Rule files as they are written.

use std::ops::Range;

use crate::datalog::functor::{Aggregator, Comparison, Functor, Test};
use crate::datalog::matcher::Matcher;
use crate::source::Span;

/// A name, with its dots if it is qualified.
#[derive(Clone, Debug)]
pub struct Name {
    pub text: String,
    pub span: Span,
}

#[derive(Debug)]
pub enum Item {
    Type(Name, TypeDefinition),
    Relation(Declaration),
    Clause(Clause),
    Directive(Directive),
    Component(Component),
    Instance(Name, Reference),
    Override(Name),
    /// `.functor`, with the types of its parameters and of its result.
    Functor(Name, Vec<Name>, Name),
    /// `.limitsize`
    SizeLimit(Name, usize),
    /// `.pragma "magic-transform"`, with the relations that it lists, or `*`.
    Magic(Vec<String>),
    /// `.pragma "unstable"`
    Unstable,
}

#[derive(Debug)]
pub enum TypeDefinition {
    Subtype(Name),
    /// An alias is a union of one type.
    Union(Vec<Name>),
    Record(Vec<Attribute>),
    /// An algebraic data type.
    Branches(Vec<(Name, Vec<Attribute>)>),
}

#[derive(Clone, Debug)]
pub struct Attribute {
    pub name: Name,
    pub type_name: Name,
}

#[derive(Debug)]
pub struct Declaration {
    pub name: Name,
    pub attributes: Vec<Attribute>,
    pub inline: bool,
    pub eqrel: bool,
    pub overridable: bool,
    pub bounded: bool,
    /// `magic` or `no_magic`.
    pub magic: Option<bool>,
    /// The sets of columns of its `choice-domain`.
    pub choices: Vec<Vec<Name>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    Input,
    Output,
    PrintSize,
}

#[derive(Debug)]
pub struct Directive {
    pub direction: Direction,
    pub relation: Name,
    pub options: Vec<(Name, Name)>,
}

#[derive(Debug)]
pub struct Component {
    /// Its name and parameters.
    pub head: Reference,
    pub bases: Vec<Reference>,
    pub items: Vec<Item>,
}

/// `Graph<Node>`.
#[derive(Debug)]
pub struct Reference {
    pub name: Name,
    pub arguments: Vec<Name>,
}

#[derive(Debug)]
pub struct Clause {
    pub heads: Vec<Atom>,
    pub body: Option<Formula>,
    /// It is `a <= b :- rest`. The head is `a`, and the body is `a, b, rest`.
    pub is_subsumption: bool,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct Atom {
    pub name: Name,
    pub args: Vec<Expr>,
    pub span: Span,
}

/// ``js(v, `CODE`)``
#[derive(Clone, Debug)]
pub struct Pattern {
    /// The subject, and then a variable for each capture.
    pub args: Vec<Expr>,
    pub matcher: Matcher,
    pub code: Code,
}

impl Pattern {
    pub fn captures(&self) -> &[Expr] {
        &self.args[1..]
    }
}

/// The text between a pattern's backquotes.
#[derive(Clone, Debug)]
pub struct Code {
    pub text: String,
    pub span: Span,
}

impl Code {
    /// Where a part of it is written. What a macro has made stands at the macro's use.
    pub fn span_of(&self, part: &Range<usize>) -> Span {
        let start = self.span.start as usize;
        let is_there = self.span.range().len() == self.text.len() && part.end <= self.text.len();
        if is_there { Span::new(self.span.file, start + part.start, start + part.end) } else { self.span }
    }
}

#[derive(Clone, Debug)]
pub struct Formula {
    pub kind: FormulaKind,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum FormulaKind {
    Atom(Atom),
    Pattern(Box<Pattern>),
    Compare(Comparison, Box<[Expr; 2]>),
    Test(Test, Box<[Expr; 2]>),
    Truth(bool),
    Not(Box<Formula>),
    And(Vec<Formula>),
    Or(Vec<Formula>),
}

#[derive(Clone, Debug)]
pub struct Expr {
    pub kind: ExprKind,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum ExprKind {
    Variable(String),
    Wildcard,
    /// Of whichever numeric type its place asks for.
    Integer(i128),
    Unsigned(u64),
    Float(f64),
    String(String),
    Nil,
    Record(Vec<Expr>),
    /// `$Name(...)`
    Branch(Name, Vec<Expr>),
    /// `@name(...)`
    Foreign(Name, Vec<Expr>),
    Cast(Box<Expr>, Name),
    Apply(Functor, Vec<Expr>),
    Range(Vec<Expr>),
    Aggregate(Aggregator, Option<Box<Expr>>, Box<Formula>),
}

impl Expr {
    /// The expressions directly inside this one. An aggregate has none: it is a scope of its own.
    pub fn operands(&self) -> &[Expr] {
        match &self.kind {
            ExprKind::Record(args)
            | ExprKind::Apply(_, args)
            | ExprKind::Range(args)
            | ExprKind::Branch(_, args)
            | ExprKind::Foreign(_, args) => args,
            ExprKind::Cast(inner, _) => std::slice::from_ref(inner),
            _ => &[],
        }
    }

    pub fn is_ground(&self) -> bool {
        !matches!(self.kind, ExprKind::Variable(_) | ExprKind::Wildcard)
            && self.operands().iter().all(Expr::is_ground)
    }

    fn relations<'a>(&'a self, visit: &mut dyn FnMut(&'a Name)) {
        if let ExprKind::Aggregate(_, target, body) = &self.kind {
            target.iter().for_each(|target| target.relations(visit));
            body.relations(visit);
        }
        self.operands().iter().for_each(|operand| operand.relations(visit));
    }

    /// Visits each use of a variable, in the order of the text.
    pub fn variables<'a>(&'a self, in_aggregates: bool, visit: &mut dyn FnMut(&'a str, Span)) {
        match &self.kind {
            ExprKind::Variable(name) => visit(name, self.span),
            ExprKind::Aggregate(_, target, body) if in_aggregates => {
                target.iter().for_each(|target| target.variables(true, visit));
                body.variables(true, visit);
            }
            _ => self.operands().iter().for_each(|operand| operand.variables(in_aggregates, visit)),
        }
    }
}

impl Formula {
    /// The expressions and the formulas directly inside this one.
    pub fn children(&self) -> (&[Expr], &[Formula]) {
        match &self.kind {
            FormulaKind::Atom(atom) => (&atom.args[..], &[]),
            FormulaKind::Pattern(pattern) => (&pattern.args[..], &[]),
            FormulaKind::Compare(_, args) | FormulaKind::Test(_, args) => (&args[..], &[]),
            FormulaKind::Truth(_) => (&[], &[]),
            FormulaKind::Not(inner) => (&[], std::slice::from_ref(&**inner)),
            FormulaKind::And(parts) | FormulaKind::Or(parts) => (&[], &parts[..]),
        }
    }

    /// Visits each pattern that is in no aggregate.
    pub fn patterns<'a>(&'a self, visit: &mut dyn FnMut(&'a Pattern)) {
        if let FormulaKind::Pattern(pattern) = &self.kind {
            visit(pattern);
        }
        self.children().1.iter().for_each(|part| part.patterns(visit));
    }

    /// Visits the name of each atom, those in aggregates too.
    pub fn relations<'a>(&'a self, visit: &mut dyn FnMut(&'a Name)) {
        if let FormulaKind::Atom(atom) = &self.kind {
            visit(&atom.name);
        }
        let (args, parts) = self.children();
        args.iter().for_each(|arg| arg.relations(visit));
        parts.iter().for_each(|part| part.relations(visit));
    }

    /// Visits each use of a variable, in the order of the text.
    pub fn variables<'a>(&'a self, in_aggregates: bool, visit: &mut dyn FnMut(&'a str, Span)) {
        let (args, parts) = match &self.kind {
            // What only a negated pattern captures is local to it.
            FormulaKind::Not(inner)
                if let FormulaKind::Pattern(pattern) = &inner.kind
                    && !in_aggregates =>
            {
                (&pattern.args[..1], &[][..])
            }
            _ => self.children(),
        };
        args.iter().for_each(|arg| arg.variables(in_aggregates, visit));
        parts.iter().for_each(|part| part.variables(in_aggregates, visit));
    }
}
