//! Reading the facts of analysed programs.

use itertools::Itertools;

use super::{Error, FromRow, Node, Rules, Value};
use crate::datalog::{self, Evaluation};
use crate::driver::{self, holds_nodes};
use crate::facts;

/// The facts of one or more programs. Any number of threads may query them at once.
pub struct Facts {
    pub(super) facts: facts::Facts,
    pub(super) errors: Vec<Error>,
    pub(super) budgets: datalog::Settings,
}

/// Where a node is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
pub struct Location<'a> {
    /// The file.
    pub path: &'a str,
    /// Counted from 1.
    pub line: u32,
    /// In characters, counted from 1.
    pub column: u32,
    /// The node's source text.
    pub text: &'a str,
}

/// `path:line:column`
impl std::fmt::Display for Location<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}:{}:{}", self.path, self.line, self.column)
    }
}

impl std::fmt::Debug for Facts {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let programs: Vec<&str> = self.facts.programs().map(|program| program.path()).collect();
        f.debug_struct("Facts").field("programs", &programs).finish_non_exhaustive()
    }
}

impl Facts {
    /// The rows of a built-in relation, sorted. One that needs a bound argument, such as `dominates`,
    /// is an error here: ask about it in a [query](Facts::query).
    pub fn relation<Row: FromRow>(&self, name: &str) -> Result<Vec<Row>, Error> {
        let relation = driver::relation(name).map_err(Error::new)?;
        // A column's name may be a reserved word.
        let variables = relation.columns.iter().map(|(column, _)| format!("{column}_")).join(", ");
        self.query(&format!("{name}({variables})"))
    }

    /// The answers to a rule body, sorted. There is a column for each variable whose name does not start
    /// with `_`, in order of first appearance.
    pub fn query<Row: FromRow>(&self, goal: &str) -> Result<Vec<Row>, Error> {
        self.query_with(&Rules::default(), goal)
    }

    /// Like [`Facts::query`], for a goal that may use the relations that `rules` define.
    pub fn query_with<Row: FromRow>(&self, rules: &Rules, goal: &str) -> Result<Vec<Row>, Error> {
        let compiled =
            driver::compile(&rules.files, Some(goal), self.budgets.limits).map_err(Error::rejected)?;
        let columns = compiled.program.columns(compiled.goal());
        let rows = Evaluation::new(&compiled.program, &self.facts, self.budgets).rows(compiled.goal());
        let mismatch = || {
            let types = columns.iter().map(|column| column.type_name.as_str()).join(", ");
            let wanted = std::any::type_name::<Row>();
            Error::new(format!("the rows of `{goal}` are ({types}), and cannot be read as {wanted}"))
        };
        let read = |row: Vec<datalog::Value>| {
            let values =
                row.into_iter().zip(columns).map(|(value, column)| Value::new(value, holds_nodes(column)));
            Row::from_row(values.collect()).ok_or_else(mismatch)
        };
        rows.map_err(|overrun| Error::drawn(&[overrun], &compiled.sources))?.into_iter().map(read).collect()
    }

    /// `None` if these facts have no such node.
    pub fn location(&self, node: Node) -> Option<Location<'_>> {
        let place = self.facts.place(node.0)?;
        let (line, column) = place.position();
        Some(Location { path: place.path(), line, column, text: place.text() })
    }

    /// Why files could not be analysed. Such a file has its row in `file`, and no other facts.
    pub fn errors(&self) -> &[Error] {
        &self.errors
    }
}
