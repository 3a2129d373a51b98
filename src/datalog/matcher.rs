//! What a pattern of code comes to: conditions on the host's relations. The host parses the code.

use std::ops::Range;

/// How the host reads patterns.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Patterns {
    /// The names that stand before a pattern, as `js` does.
    pub languages: &'static [&'static str],
    /// Takes one of those, and the code.
    pub translate: fn(&str, &str) -> Result<Matcher, Mistake>,
    /// A relation of two columns. Nodes are equal if it gives them the same second one.
    pub equality: &'static str,
    /// One that gives a captured node the nodes at which another pattern may match it.
    pub making: &'static str,
}

/// What is wrong with a part of a pattern.
#[derive(Clone, Debug)]
pub(crate) struct Mistake {
    pub at: Range<usize>,
    pub message: String,
    pub help: Option<String>,
}

/// Its variables are numbered. The first is the node that matches.
#[derive(Clone, Debug, Default)]
pub(crate) struct Matcher {
    /// Each name once, in the order of the text.
    pub captures: Vec<Capture>,
    pub conditions: Vec<Condition>,
    pub variables: usize,
}

#[derive(Clone, Debug)]
pub(crate) struct Capture {
    pub name: String,
    pub at: Range<usize>,
    pub variable: usize,
}

/// With the part of the code that asks for it.
#[derive(Clone, Debug)]
pub(crate) struct Condition {
    pub at: Range<usize>,
    pub demand: Demand,
}

#[derive(Clone, Debug)]
pub(crate) enum Demand {
    Holds(&'static str, Vec<Operand>),
    /// The first number is the second, plus so much.
    Exceeds(usize, usize, i64),
    /// Likewise, or more.
    AtLeast(usize, Operand, i64),
    /// One of the alternatives holds. Each binds these variables, and no other of its own is used outside.
    Either(Vec<usize>, Vec<Vec<Condition>>),
}

#[derive(Clone, Debug)]
pub(crate) enum Operand {
    Any,
    Variable(usize),
    Number(i64),
    Symbol(String),
}
