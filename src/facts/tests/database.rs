//! Databases: the same answers after a round trip, and clear errors for damaged ones.

use std::collections::BTreeMap;

use pretty_assertions::assert_eq;

use super::*;
use crate::datalog::FactSource;

fn sample() -> Facts {
    let mut sources = SourceMap::default();
    sources.add("m\tbad.yak", "(");
    Facts::new(vec![
        program("z 中.yak", SAMPLE, &Needs::everything()),
        ProgramFacts::failed(&sources, "yak", Status::SyntaxError),
        program(
            "a.yak",
            "include \"lib.yak\"\nprintln(-9223372036854775807 - included)",
            &Needs::everything(),
        ),
        program("empty.yak", "", &Needs::everything()),
    ])
}

/// The text of each file of a database.
pub(super) type Files = BTreeMap<String, String>;

pub(super) fn saved(facts: &Facts) -> Files {
    let mut files = Files::new();
    let written = crate::facts::database::write(facts, |name, fill| {
        let mut bytes = Vec::new();
        fill(&mut bytes)?;
        files.insert(name.to_owned(), String::from_utf8(bytes).unwrap());
        Ok(())
    });
    written.unwrap();
    files
}

pub(super) fn open(files: &Files, needs: &Needs) -> Result<Facts, String> {
    let mut read =
        |name: &str| files.get(name).map(|text| text.clone().into()).ok_or("it is gone".to_owned());
    crate::facts::database::read(needs, &mut read).map_err(|malformed| malformed.to_string())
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

#[test]
fn a_database_gives_the_same_answers() {
    let opened = open(&saved(&sample()), &Needs::everything()).unwrap();
    assert_eq!(dump(&opened), dump(&sample()));
    let text = Value::Symbol("tab\t \"quoted\" back\\slash\r\n中\0".to_owned());
    assert!(rows(&opened, "literal(_, t)").contains(&vec![text]));
}

#[test]
fn files_saved_on_windows_read_the_same() {
    let mut files = saved(&sample());
    files.values_mut().for_each(|text| *text = format!("\u{FEFF}{text}\n\n").replace('\n', "\r\n"));
    assert_eq!(dump(&open(&files, &Needs::everything()).unwrap()), dump(&sample()));
}

#[test]
fn damage_is_named_with_its_place() {
    let mut files = saved(&sample());
    let complaint = |file: &str, change: &dyn Fn(String) -> String| {
        let mut damaged = files.clone();
        damaged.insert(file.to_owned(), change(files[file].clone()));
        open(&damaged, &Needs::everything()).err().unwrap()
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

    files.remove("edge.facts");
    assert_eq!(open(&files, &Needs::everything()).err().unwrap(), "edge.facts: cannot read it: it is gone");
    assert!(open(&files, &Needs::slicing()).is_ok());
}

/// ssalog's own parser takes many of these as names, and Soufflé's takes none.
#[test]
fn the_declarations_use_no_word_that_souffle_reserves() {
    let reserved = "as autoinc band bnot bor brie bshl bshr bshru btree btree_delete bxor cat contains count \
                    debug_delta eqrel false inline input land lnot lor lxor magic match max mean min nil no_inline \
                    no_magic ord output overridable printsize range recursive_iteration_cnt stateful strlen \
                    substr sum to_float to_number to_string to_unsigned true";
    let files = saved(&Facts::new(Vec::new()));
    let declarations =
        Vec::from_iter(files["facts.dl"].lines().filter_map(|line| line.strip_prefix(".decl ")));
    assert!(declarations.len() > 50);
    for declaration in declarations {
        for word in declaration.split(['(', ':', ',', ' ']) {
            assert!(!reserved.split(' ').any(|reserved| reserved == word), "`{word}` in {declaration}");
        }
    }
}
