//! The specifiers that a computed one may be.

use std::collections::BTreeSet;
use std::path::Path;

use crate::frontend::js::{Form, Request};
use crate::source::normal;
use crate::workspace::discover::Found;
use crate::workspace::files::display_path;

/// A pattern that more names fit says too little to be followed.
const MAX_FITTING: usize = 64;

/// The request itself. For a pattern such as `./drivers/*.js`, one for each name of an input, or of a folder of
/// inputs, that can stand for the `*`.
pub(super) fn expand(found: &Found, from: &str, request: &Request) -> Vec<Request> {
    let pattern = request.specifier.split_once('*').filter(|_| request.form == Form::Computed);
    let Some((start, end)) = pattern else { return vec![request.clone()] };
    let marked = display_path(&normal(&Path::new(from).with_file_name(format!("{start}*"))));
    let prefix = marked.trim_end_matches('*');
    let inputs = found.inputs[found.inputs.partition_point(|it| it.path.as_str() < prefix)..].iter();
    let rests = inputs.map_while(|it| it.path.strip_prefix(prefix)).filter(|rest| !rest.starts_with("../"));
    let stem = end.split(['.', '/']).next().unwrap_or_default();
    let names = rests.filter_map(|rest| rest.split(['.', '/']).next()?.strip_suffix(stem));
    let names = BTreeSet::from_iter(names.filter(|name| !name.is_empty()));
    let fitting = |name| Request { specifier: format!("{start}{name}{end}").into(), form: Form::Computed };
    if names.len() <= MAX_FITTING { names.into_iter().map(fitting).collect() } else { Vec::new() }
}
