//! Facts of small Yak programs, as a rule sees them.

mod database;
mod library;
mod relations;
mod slices;
mod syntax;
mod values;

use super::*;
use crate::analysis::analyze;
use crate::datalog::{self, Datum, Evaluation, Request, Value};
use crate::frontend::{Limits, Status, yak};
use crate::source::SourceMap;
use crate::testing::MODELS;

fn program(path: &str, source: &str, needs: &Needs) -> ProgramFacts {
    let include = |_: &str, name: &str| Ok((name.to_owned(), "included = 1".into()));
    let built = yak::build(path, source.to_owned(), &MODELS, Limits::default(), &include);
    assert_eq!(built.status, Status::Ok, "{:?}", built.diagnostics);
    ProgramFacts::extract(&analyze(built.program, &MODELS, &[]), "yak", &[], needs)
}

fn all_facts(source: &str) -> Facts {
    Facts::new(vec![program("a.yak", source, &Needs::everything())])
}

fn compile(goal: &str) -> datalog::Program {
    let mut sources = SourceMap::default();
    let request =
        Request { goal: Some(crate::datalog::Goal::Body(sources.add("goal", goal))), ..Request::default() };
    let (rules, diagnostics) =
        datalog::compile(schema(), request, &mut sources, &mut |_, _| Err(String::new()));
    rules.unwrap_or_else(|| panic!("{diagnostics:?}"))
}

fn rows(facts: &Facts, goal: &str) -> Vec<Vec<Value>> {
    let rules = compile(goal);
    Evaluation::new(&rules, facts, Default::default()).rows(rules.goal().unwrap()).unwrap()
}

/// The distinct answers, sorted, with a space between columns. Only what the goal needs is extracted.
fn ask(source: &str, goal: &str) -> Vec<String> {
    let rules = compile(goal);
    let needs = Needs::of(rules.needs(rules.goal()));
    let rows = rows(&Facts::new(vec![program("a.yak", source, &needs)]), goal);
    let line = |row: &Vec<Value>| row.iter().map(Value::to_string).collect::<Vec<_>>().join(" ");
    let mut lines: Vec<String> = rows.iter().map(line).collect();
    lines.sort();
    lines
}

/// The answers to a goal whose columns are all nodes.
fn numbers(facts: &Facts, goal: &str) -> Vec<Vec<i64>> {
    let number = |value: &Value| value.to_string().parse().unwrap();
    rows(facts, goal).iter().map(|row| row.iter().map(number).collect()).collect()
}

/// What the source itself answers, with no join in between, sorted.
fn lookup(facts: &Facts, relation: &str, bound: [Option<i64>; 2]) -> Vec<[i64; 2]> {
    let mut found = Vec::new();
    let bound = bound.map(|number| number.map(Datum::Number));
    datalog::FactSource::lookup(facts, index_of(relation).unwrap(), &bound, &mut |row| {
        if let [Datum::Number(a), Datum::Number(b)] = *row {
            found.push([a, b]);
        }
    });
    found.sort_unstable();
    found
}

/// It has a row in nearly every relation.
const SAMPLE: &str = r#"include "lib.yak"
state = 0; label = "tab\t \"quoted\" back\\slash\r\n中\x00"
bump = (by, rest...) => { state += by; println(label); return state }
make_counter = () => { n = 0; return () => { n++; return n } }
next = make_counter()
config = {"name": "", "ports": [80, 443]}
for i in 3 {
    for port in config.ports { if port > i { bump(port, 1) } }
    config["last"] = next()
}
guarded = () => {
    defer func { recover() }
    try { body = file.ReadFile(config.name)~; config.ports.Push(len(body)) } catch e { panic(e) }
    return 1
    println("dead")
}
go guarded()
mystery([1, 2].Map(x => x + state), bump)
println(config.ports...)
"#;

#[test]
fn every_relation_declares_all_that_it_needs() {
    let everything = all_facts(SAMPLE);
    for relation in relations() {
        let anchor = |name: &str| match name {
            "dominates" | "post_dominates" | "in_slice" | "in_data_slice" | "in_known_slice" | "equal_at"
            | "range_at" => "call_to(c0, \"println\"), ",
            _ => "",
        };
        let columns: Vec<String> = (0..relation.columns.len()).map(|column| format!("c{column}")).collect();
        let second = if anchor(relation.name).is_empty() { "" } else { "function_of(c1, _), " };
        let inputs = match relation.name {
            "flow_step" => {
                "call_to(_c, \"println\"), argument(_c, 0, _v), flow_word(_v, _w), c0 = cat(\"labels 1\\nsink \", _w, \" .*\"), \
                 c1 = 0, function_of(c2, _), c3 = \"\", c4 = c2, c5 = c2, "
            }
            "flow_arrives" => "operand(c4, _, c0), c1 = \"\", c2 = c0, c3 = c0, c5 = \"\", ",
            "flow_enters" | "flow_leaves" => "c0 = 0, calls(c1, _f), function_of(c2, _f), ",
            "flow_label" => "c0 = \"sql\", ",
            "flow_near_sighted" => "c0 = \"near-sighted\", ",
            "flow_allows" | "flow_backtracks" => "c0 = \"(a*)*b\", c1 = \"\", ",
            "flow_past" => "operand(c1, _, c0), ",
            "flow_near" => "function_of(c0, _), c1 = \"before\", ",
            "type_part" => "type_of(_, c0), ",
            "convertible" => "type_of(_, c0), type_of(_, c1), ",
            "enclosing" | "span" | "flow_word" | "flow_scalar" | "flow_within" => "function_of(c0, _), ",
            name => anchor(name),
        };
        let goal = format!("{inputs}{second}{}({})", relation.name, columns.join(", "));
        let rules = compile(&goal);
        let alone = Facts::new(vec![program("a.yak", SAMPLE, &Needs::of(rules.needs(rules.goal())))]);
        assert_eq!(rows(&alone, &goal), rows(&everything, &goal), "{goal}");
    }
}

#[test]
fn stored_rows_are_distinct_and_name_a_program() {
    let facts = program("a.yak", SAMPLE, &Needs::everything());
    let mut names = std::collections::BTreeSet::new();
    for relation in schema::catalogue() {
        assert!(names.insert(relation.name), "{} is declared twice", relation.name);
        if relation.is_stored() {
            let distinct: std::collections::BTreeSet<_> = facts.cells(relation).collect();
            assert_eq!(distinct.len(), facts.cells(relation).len(), "{}", relation.name);
            let is_of_a_file = relation.columns[0].0 == "path";
            assert!(
                is_of_a_file || relation.columns.iter().any(|(_, ty)| ty.is_local()),
                "{}",
                relation.name
            );
        }
    }
}

#[test]
fn numbers_are_unique_and_do_not_depend_on_the_order_of_programs() {
    let run =
        |paths: [&str; 2]| Facts::new(paths.map(|path| program(path, "f(1)", &Needs::everything())).into());
    let goal = "location(n, path, _, _)";
    let located = rows(&run(["a.yak", "b.yak"]), goal);
    assert_eq!(located, rows(&run(["b.yak", "a.yak"]), goal));
    assert!(located.windows(2).all(|pair| pair[0][0] != pair[1][0]));

    let facts = run(["a.yak", "b.yak"]);
    let calls = numbers(&facts, "call_to(c, \"f\")").concat();
    assert_eq!(lookup(&facts, "dominates", [Some(calls[0]), Some(calls[1])]), [[0; 2]; 0]);
    let place = facts.place(calls[1]).unwrap();
    assert_eq!((place.path(), place.position(), place.text()), ("b.yak", (1, 1), "f(1)"));
    assert!([-1, i64::MIN, i64::MAX].iter().all(|&number| facts.place(number).is_none()));
    assert_eq!(numbers(&facts.split()[1], "call_to(c, \"f\")"), [[calls[1]]]);
}

#[test]
fn a_file_that_failed_has_one_row() {
    let mut sources = SourceMap::default();
    sources.add("bad.yak", "(");
    let facts = Facts::new(vec![ProgramFacts::failed(&sources, "yak", Status::SyntaxError)]);
    let row = ["bad.yak", "yak", "syntax-error"].map(|text| Value::Symbol(text.to_owned()));
    assert_eq!(rows(&facts, "file(p, l, s)"), [row]);
    for goal in ["location(n, _, _, _)", "depends(a, b)", "writes(f, x)", "source_text(n, t)"] {
        assert!(rows(&facts, goal).is_empty(), "{goal}");
    }
}
