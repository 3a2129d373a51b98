//! The public interface. Its types own their data, and show nothing of the modules behind them.

mod analyzer;
mod error;
mod facts;
mod functors;
mod rules;
mod value;

pub use analyzer::Analyzer;
pub use error::Error;
pub use facts::{Facts, Location};
pub use functors::Functors;
pub use rules::{Finding, Rules, Severity};
pub use value::{FromRow, FromValue, IntoValue, Node, Value};
