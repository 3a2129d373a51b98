//! Functions in Rust that rules can call.

use std::sync::Arc;

use super::{FromRow, IntoValue, Value};
use crate::datalog::{self, Column, Foreign};
use crate::driver::holds_nodes;

/// The functions behind the `.functor` declarations of some [`Rules`](super::Rules).
///
/// ```
/// use ssalog::{Analyzer, Functors, Rules};
///
/// let functors = Functors::new().with("shout", |(text,): (String,)| Some(text.to_uppercase()));
/// let rules = Rules::parse_with("shout.dl", ".functor shout(text: symbol): symbol", &functors)?;
/// let facts = Analyzer::new().source("a.yak", "println(1)").analyze()?;
/// let rows: Vec<(String,)> = facts.query_with(&rules, "call_to(_, _name), loud = @shout(_name)")?;
/// assert_eq!(rows[0].0, "PRINTLN");
/// # Ok::<(), ssalog::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Functors(pub(super) Vec<Foreign>);

impl Functors {
    /// None yet.
    pub fn new() -> Functors {
        Functors::default()
    }

    /// Makes `@name(...)` call the function, with its arguments as a tuple. If it gives `None`, the rule does not fire.
    ///
    /// It may be called any number of times, in any order, so it must give the same for the same arguments.
    /// Types that do not fit the declaration are an error of the evaluation.
    pub fn with<Arguments: FromRow, Output: IntoValue>(
        mut self,
        name: &str,
        function: impl Fn(Arguments) -> Option<Output> + Send + Sync + 'static,
    ) -> Functors {
        let call = move |columns: &[Column], values: Vec<datalog::Value>| {
            let row =
                values.into_iter().zip(columns).map(|(value, column)| Value::new(value, holds_nodes(column)));
            let arguments = Arguments::from_row(row.collect());
            let arguments =
                arguments.ok_or_else(|| format!("it takes {}", std::any::type_name::<Arguments>()))?;
            Ok(function(arguments).map(|it| it.into_value().plain()))
        };
        self.0.retain(|it| it.name != name);
        self.0.push(Foreign { name: name.to_owned(), call: Arc::new(call) });
        self
    }
}
