//! Callers and callees, from the call graph of the whole project.

use itertools::Itertools;
use serde::Deserialize;
use serde_json::{Value, json};

use super::document::{Document, Texts};
use crate::report::finding::Region;

/// Each row is an [`Edge`].
pub(super) const GOAL: &str = "calls(_c, _f), function_of(_c, _g), function(_f, callee), function(_g, caller), \
    location(_c, path, l0, c0), end_location(_c, l1, c1), location(_g, _, l2, c2), end_location(_g, l3, c3), \
    location(_f, callee_path, l4, c4), end_location(_f, l5, c5)";

#[derive(Clone, PartialEq, Eq, Hash, serde::Serialize, Deserialize)]
struct Function {
    name: String,
    path: String,
    region: Region,
}

pub(super) struct Edge {
    call: Region,
    caller: Function,
    callee: Function,
}

impl Edge {
    pub fn of(row: &Value) -> Option<Edge> {
        let region = |first: u32| {
            let number =
                |letter: char, index: u32| row[format!("{letter}{index}")].as_u64().map(|it| it as u32);
            let (line, column) = (number('l', first)?, number('c', first)?);
            Some(Region {
                line,
                column,
                end_line: number('l', first + 1)?,
                end_column: number('c', first + 1)?,
            })
        };
        let function = |name: &str, path: &str, first| {
            let (name, path) = (row[name].as_str()?.to_owned(), row[path].as_str()?.to_owned());
            Some(Function { name, path, region: region(first)? })
        };
        Some(Edge {
            call: region(0)?,
            caller: function("caller", "path", 2)?,
            callee: function("callee", "callee_path", 4)?,
        })
    }
}

fn item(function: &Function, texts: &mut Texts<'_>) -> Value {
    let Region { line, column, .. } = function.region;
    let start = texts.location(&function.path, Region { line, column, end_line: line, end_column: column });
    json!({
        "name": function.name,
        "kind": 12,
        "detail": format!("{}:{line}", function.path),
        "uri": start["uri"],
        "range": texts.location(&function.path, function.region)["range"],
        "selectionRange": start["range"],
        "data": function,
    })
}

/// The callees of the call at an offset, or else the function there, whichever is the smaller.
pub(super) fn prepare(edges: &[Edge], document: &Document, offset: usize, texts: &mut Texts<'_>) -> Value {
    let is_here = |function: &Function| function.path == document.file().path();
    let calls = edges.iter().filter(|it| is_here(&it.caller)).map(|it| (it.call, &it.callee));
    let functions = edges.iter().flat_map(|it| [&it.caller, &it.callee]).filter(|it| is_here(it));
    let places =
        calls.chain(functions.map(|it| (it.region, it))).map(|(region, it)| (document.of_region(region), it));
    let smallest =
        places.filter(|(bytes, _)| bytes.contains(&offset)).min_set_by_key(|(bytes, _)| bytes.len());
    smallest.into_iter().map(|it| it.1).unique().map(|it| item(it, texts)).collect()
}

/// The callers of an item that [`prepare`] gave, or its callees.
pub(super) fn neighbours(
    edges: &[Edge],
    of: &Value,
    is_incoming: bool,
    texts: &mut Texts<'_>,
) -> Option<Value> {
    let function = Function::deserialize(&of["data"]).ok()?;
    let ends = edges
        .iter()
        .map(|it| if is_incoming { (&it.callee, &it.caller, it) } else { (&it.caller, &it.callee, it) });
    let edges =
        ends.filter(|(own, ..)| **own == function).map(|(_, other, edge)| (other, edge)).collect_vec();
    let calls = edges.iter().map(|it| it.0).unique().map(|other| {
        let sites = edges.iter().filter(|it| it.0 == other).map(|(_, edge)| edge);
        let ranges = sites.map(|it| texts.location(&it.caller.path, it.call)["range"].take()).collect_vec();
        json!({ if is_incoming { "from" } else { "to" }: item(other, texts), "fromRanges": ranges })
    });
    Some(calls.collect())
}
