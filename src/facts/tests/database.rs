//! Databases: the same answers after a round trip, and clear errors for damaged ones.

use std::fs;
use std::path::Path;

use pretty_assertions::assert_eq;

use super::*;
use crate::datalog::FactSource;

fn sample() -> Facts {
    let mut sources = SourceMap::default();
    sources.add("m\tbad.yak", "(");
    Facts::new(vec![
        program("z 中.yak", SAMPLE, &Needs::everything()),
        ProgramFacts::failed(&sources, "yak", FileStatus::SyntaxError),
        program(
            "a.yak",
            "include \"lib.yak\"\nprintln(-9223372036854775807 - included)",
            &Needs::everything(),
        ),
        program("empty.yak", "", &Needs::everything()),
    ])
}

fn saved() -> tempfile::TempDir {
    let scratch = tempfile::tempdir().unwrap();
    folder::save(&sample(), scratch.path()).unwrap();
    scratch
}

fn dump(facts: &Facts) -> Vec<String> {
    let mut lines = Vec::new();
    for relation in schema::catalogue().iter().filter(|relation| relation.is_stored()) {
        facts.scan(relation.index(), &mut |row| lines.push(format!("{}{row:?}", relation.name)));
    }
    lines.sort();
    for goal in [
        "source_text(n, t)",
        "writes(f, x)",
        "depends(v, on)",
        "call_to(c, _), in_slice(c, v), dominates(v, c)",
    ] {
        lines.extend(rows(facts, goal).iter().map(|row| format!("{goal}{row:?}")));
    }
    lines
}

fn edit(folder: &Path, file: &str, change: impl Fn(String) -> String) {
    fs::write(folder.join(file), change(fs::read_to_string(folder.join(file)).unwrap())).unwrap();
}

#[test]
fn a_database_gives_the_same_answers() {
    let scratch = saved();
    let opened = folder::open(scratch.path(), &Needs::everything()).unwrap();
    assert_eq!(dump(&opened), dump(&sample()));
    let text = Value::Symbol("tab\t \"quoted\" back\\slash\r\n中\0".to_owned());
    assert!(rows(&opened, "literal(_, t)").contains(&vec![text]));
}

#[test]
fn files_saved_on_windows_read_the_same() {
    let scratch = saved();
    for entry in fs::read_dir(scratch.path()).unwrap() {
        let name = entry.unwrap().file_name().into_string().unwrap();
        edit(scratch.path(), &name, |text| format!("\u{FEFF}{text}\n\n").replace('\n', "\r\n"));
    }
    assert_eq!(dump(&folder::open(scratch.path(), &Needs::everything()).unwrap()), dump(&sample()));
    folder::save(&sample(), scratch.path()).unwrap();
}

#[test]
fn damage_is_named_with_its_place() {
    let scratch = saved();
    let complaint = |file: &str, change: &dyn Fn(String) -> String| {
        let whole = fs::read(scratch.path().join(file)).unwrap();
        edit(scratch.path(), file, change);
        let message = folder::open(scratch.path(), &Needs::everything()).err().unwrap();
        fs::write(scratch.path().join(file), whole).unwrap();
        message[scratch.path().display().to_string().len() + 1..].to_owned()
    };
    for (row, expected) in [
        ("0", "1:2: expected the 2 columns of function(f: Function, name: symbol), and found 1"),
        ("0\t中\tx", "1:5: expected the 2 columns of function(f: Function, name: symbol), and found 3"),
        ("zero\tmain", "1:1: expected a number for `f`, and found `zero`"),
        ("0\t中\\q", "1:4: unknown escape; a backslash is written `\\\\`"),
        ("1\tmain", "1:1: `f` must be the number of a Function in a.yak"),
        ("-1\tmain", "1:1: -1 is not the number of a node"),
    ] {
        assert_eq!(
            complaint("function.facts", &|text| format!("{row}\n{text}")),
            format!("function.facts:{expected}")
        );
    }
    assert!(
        complaint("edge.facts", &|_| String::new()).starts_with("edge.facts:1:1: the file was cut short")
    );
    assert!(
        complaint("node_span.facts", &|text| format!("0\t0\t9999\n{text}"))
            .starts_with("node_span.facts:1:5: ")
    );
    let newer = complaint("manifest.txt", &|text| text.replacen("version 1", "version 99", 1));
    assert!(
        newer.starts_with("manifest.txt:1:31: a newer ssalog wrote this database (version 99)"),
        "{newer}"
    );

    fs::remove_file(scratch.path().join("edge.facts")).unwrap();
    assert!(
        folder::open(scratch.path(), &Needs::everything())
            .err()
            .unwrap()
            .contains("edge.facts: cannot read it")
    );
    assert!(folder::open(scratch.path(), &Needs::slicing()).is_ok());
}

#[test]
fn only_a_database_is_ever_replaced() {
    let scratch = tempfile::tempdir().unwrap();
    let target = scratch.path().join("new/db");
    folder::save(&sample(), &target).unwrap();
    folder::save(&all_facts("x = 1"), &target).unwrap();
    assert_eq!(folder::open(&target, &Needs::of([])).unwrap().programs().len(), 1);
    assert_eq!(fs::read_dir(target.parent().unwrap()).unwrap().count(), 1);

    fs::write(target.join("mine.facts"), "precious").unwrap();
    assert!(folder::save(&sample(), &target).unwrap_err().contains("other files, such as mine.facts"));
    assert!(folder::save(&sample(), &target.join("mine.facts")).is_err());
    assert_eq!(fs::read_to_string(target.join("mine.facts")).unwrap(), "precious");
    assert!(folder::open(scratch.path(), &Needs::of([])).err().unwrap().contains("is not a fact database"));
}
