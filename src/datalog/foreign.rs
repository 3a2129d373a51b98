//! The functors that a user writes in Rust.

use std::sync::Arc;

use super::schema::Column;
use super::types::TypeId;
use super::values::Value;

/// Takes the declared parameters and their values. `None` is no value, and an error is its message.
type Call = dyn Fn(&[Column], Vec<Value>) -> Result<Option<Value>, String> + Send + Sync;

#[derive(Clone)]
pub(crate) struct Foreign {
    pub name: String,
    pub call: Arc<Call>,
}

impl std::fmt::Debug for Foreign {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "@{}", self.name)
    }
}

/// A `.functor`, and the function of its name if the host has one.
#[derive(Clone, Debug)]
pub(super) struct Declared {
    pub columns: Vec<Column>,
    pub parameters: Vec<TypeId>,
    pub result: TypeId,
    pub span: crate::source::Span,
    pub function: Option<Foreign>,
}
