//! Tests of the engine through its interface: text in, rows or diagnostics out.

mod extensions;
mod host;
mod language;
mod mistakes;
mod naive;
mod random;
mod why;

use std::cell::RefCell;

use super::*;
use crate::source::{Diagnostic, SourceMap};

const LIBRARY: [(&str, &str); 4] = [
    (
        "reach.dl",
        "#pragma once\n.decl reach(a: Block, b: Block)\nreach(a, b) :- edge(a, b).\nreach(a, c) :- reach(a, b), edge(b, c).\n",
    ),
    (
        "guarded.dl",
        "#ifndef GUARD\n#define GUARD\n#include \"guarded.dl\"\n.decl one(x: number)\none(1).\n#endif\n",
    ),
    ("ping.dl", "#include \"pong.dl\"\n"),
    ("pong.dl", "#include \"ping.dl\"\n"),
];

fn schema() -> Schema {
    let relation = |name: &str, columns: &[(&str, &str)], access| Builtin {
        words: &[],
        is_unstable: false,
        name: name.to_owned(),
        columns: columns.iter().map(|(name, type_name)| Column::new(name, type_name)).collect(),
        access,
    };
    let types = [("Node", "number"), ("Block", "Node"), ("Value", "Node")];
    let texts = [("id", "symbol"), ("severity", "symbol"), ("message", "symbol")];
    let finding = [("rule", "symbol"), ("at", "Node"), ("message", "symbol")];
    Schema {
        types: types.map(|(name, parent)| (name.to_owned(), parent.to_owned())).into(),
        relations: vec![
            relation("edge", &[("from", "Block"), ("to", "Block")], Access::Stored),
            relation("call_to", &[("call", "Value"), ("name", "symbol")], Access::Stored),
            relation("line", &[("node", "Node"), ("line", "number")], Access::Stored),
            relation("before", &[("a", "Node"), ("b", "Node")], Access::OnDemand(vec![vec![0, 1]])),
            relation("twice", &[("x", "number"), ("y", "number")], Access::OnDemand(vec![vec![0], vec![1]])),
            relation("rule", &texts, Access::Derived { declared_by: None }),
            relation("finding", &finding, Access::Derived { declared_by: Some(5) }),
        ],
    }
}

/// A small program's facts, and a log of what was asked of them.
#[derive(Default)]
struct Facts(RefCell<Vec<usize>>);

impl FactSource for Facts {
    fn scan(&self, relation: usize, sink: &mut Sink<'_>) {
        use Datum::{Number, Symbol};
        self.0.borrow_mut().push(relation);
        match relation {
            0 => [(1, 2), (2, 3), (3, 4), (1, 3), (1, 2)]
                .iter()
                .for_each(|&(a, b)| sink(&[Number(a), Number(b)])),
            1 => [(10, "open"), (11, "exec"), (12, "close")]
                .iter()
                .for_each(|&(a, b)| sink(&[Number(a), Symbol(b)])),
            _ => [1, 10, 11, 12].iter().for_each(|&node| sink(&[Number(node), Number(100 + node)])),
        }
    }

    fn lookup(&self, relation: usize, bound: &[Option<Datum<'_>>], sink: &mut Sink<'_>) {
        use Datum::Number;
        self.0.borrow_mut().push(relation);
        let (a, b) = match (relation, bound[0], bound[1]) {
            (3, Some(Number(a)), Some(Number(b))) if a < b => (a, b),
            (3, Some(_), Some(_)) => return,
            // These may disagree with what is bound, and come twice, as the trait allows.
            (4, Some(Number(x)), _) => (x, 2 * x),
            (4, _, Some(Number(y))) => (y / 2, y / 2 * 2),
            _ => panic!("relation {relation} was asked with {bound:?}"),
        };
        sink(&[Number(a), Number(b)]);
        sink(&[Number(a), Number(b)]);
    }
}

struct Compiled {
    sources: SourceMap,
    program: Option<Program>,
    diagnostics: Vec<Diagnostic>,
}

fn build(files: &[&str], goal: Option<&str>, standalone: bool) -> Compiled {
    let mut sources = SourceMap::default();
    let files: Vec<_> =
        files.iter().enumerate().map(|(at, text)| sources.add(format!("{at}.dl"), *text)).collect();
    let request = Request {
        files: &files,
        goal: goal.map(|goal| Goal::Body(sources.add("goal", goal))),
        standalone,
        ..Request::default()
    };
    let mut resolve = |_: &str, name: &str| match LIBRARY.iter().find(|file| file.0 == name) {
        Some((path, text)) => Ok((path.to_string(), text.to_string())),
        None => Err("no such file".to_owned()),
    };
    let (program, diagnostics) = compile(&schema(), request, &mut sources, &mut resolve);
    Compiled { sources, program, diagnostics }
}

impl Compiled {
    #[track_caller]
    fn program(&self) -> &Program {
        let report: String = self.diagnostics.iter().map(|it| it.render(&self.sources, false)).collect();
        self.program.as_ref().unwrap_or_else(|| panic!("{report}"))
    }
}

/// Rows as `1,a 2,b`. A row of no columns is `yes`.
fn shown(rows: &[Vec<Value>]) -> String {
    let row = |row: &Vec<Value>| match &row[..] {
        [] => "yes".to_owned(),
        values => values.iter().map(Value::to_string).collect::<Vec<_>>().join(","),
    };
    rows.iter().map(row).collect::<Vec<_>>().join(" ")
}

#[track_caller]
fn ask(rules: &str, goal: &str) -> String {
    let compiled = build(&[rules], Some(goal), false);
    let (program, facts) = (compiled.program(), Facts::default());
    shown(&Evaluation::new(program, &facts, Settings::default()).rows(program.goal().unwrap()).unwrap())
}
