//! The Yak front end.

mod syntax;

use super::{Built, Limits, ReadInclude};
use crate::models::Models;

/// Parses a file and lowers it with its includes. It recurses up to `limits.nesting` deep.
pub(crate) fn build(path: &str, text: String, models: &Models, limits: Limits, read: &ReadInclude) -> Built {
    let _ = (path, text, models, limits, read);
    todo!()
}
