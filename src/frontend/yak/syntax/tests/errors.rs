//! What a user reads about a faulty text.

use pretty_assertions::assert_eq;

use super::super::parser::{MAX_ERRORS, MAX_WARNINGS};
use super::{parsed, reports};
use crate::source::Severity;

/// Checks that each text has one error, whose report starts as given and holds the given help.
#[track_caller]
fn errors(cases: &[(&str, &str, &str)]) {
    let wrong = cases.iter().map(|case| (case, reports(case.0))).filter(|((text, start, help), reports)| {
        let as_given = matches!(&reports[..], [only] if only.starts_with(start) && only.contains(help));
        !as_given || !parsed(text).0.diagnostics[0].is_error()
    });
    assert_eq!(
        wrong.map(|((text, ..), reports)| format!("{text:?}: {reports:?}")).collect::<Vec<_>>(),
        [""; 0]
    );
}

#[test]
fn bad_tokens() {
    errors(&[
        ("a = 1e5", "1 «1e5» `1e5` is not a number", "no exponent"),
        ("a = 2.5E-3", "1 «2.5E»", "no exponent"),
        ("a = 1_000", "1 «1_000»", "separated by `_`"),
        ("a = 089", "1 «089»", "octal"),
        ("a = 0h123", "1 «0h123»", "pairs"),
        ("2nd = 0", "1 «2nd»", "cannot start with a digit"),
        ("a = 1.\n", "1 «1.» a float needs a digit", "`1.0`"),
        ("g（1）", "1 «（» unexpected character `（` (U+FF08)", "ASCII `(`"),
        ("名字 = 1", "1 «名»", "only ASCII"),
        ("a =\u{a0}1", "1 «\u{a0}»", "ordinary space"),
        ("a = b \\\n+ c", "1 «\\» unexpected character `\\`", "end it with an operator"),
        ("a = @", "1 «@» unexpected character `@`", ""),
        ("a\n/* b\nc", "2 «/*» this comment is never closed", "`*/`"),
    ]);
}

#[test]
fn bad_strings() {
    errors(&[
        ("a\ng(\"bc)\nd", "2 «\"bc)» this string is never closed", "same line"),
        ("a = \"b\nc d\ne\"\nf", "1 «\"b» this string is never closed", "backticks"),
        ("if a { b = `c\n}", "1 «`c» this string is never closed", "closing backtick"),
        (r#"a = r"(b)\1""#, r"1 «\1» this `\1` is not a valid escape", "backticks"),
        (r#"a = "c:\users""#, r"1 «\u»", "four hex digits"),
        (r#"a = f"\xZ""#, r"1 «\x»", "two hex digits"),
        ("f`a\\\nb`", r"1 «\» a backslash cannot end a line", ""),
        ("b'z'", "1 «b'z'» a character cannot have a prefix", "double quotes"),
        (r#"f"$5""#, "1 «$» a `$` in a template", r"`\$`"),
        ("if a {\ng(f\"${b\")\n}", "2 «f\"${b\")» this template is never closed", "`${` with `}`"),
        ("f'a\nb", "1 «f'a» this template is never closed", ""),
        (r#"f"${g({k: 1})}""#, "1 «{» `${ }` cannot hold a map", "variable"),
        (r#"f"${}""#, "1 «}» expected an expression, found `}`", ""),
        ("a = <<<END\nb\n END", "1 «<<<END» this heredoc is never closed", "`END` at the very start"),
        ("a = <<<END\nEND", "1 «<<<END» this heredoc is never closed", "one line of text"),
        ("a = <<<'END'\nb c\nEND\nd", "1 «<<<'END'» `<<<` must be followed", "no spaces or quotes"),
    ]);
}

#[test]
fn keywords_as_names() {
    errors(&[
        (
            "cfg.default",
            "1 «default» `default` is a keyword, so it cannot be the name of a member",
            "[\"default\"]",
        ),
        ("cfg.string()", "1 «string»", "a member"),
        ("class = 1", "1 «class» `class` is a keyword", "`class_`"),
        ("g(new)", "1 «new»", "a variable"),
        ("map = {}", "1 «map»", "a variable"),
        ("go := 1", "1 «go»", "a variable"),
        ("default = 1", "1 «default»", "a variable"),
        ("g(a, fn)", "1 «fn»", "a variable"),
        ("var range = 1", "1 «range»", "a variable"),
        ("var a, int", "1 «int»", "a variable"),
        ("func g(map) {}", "1 «map»", "a parameter"),
        ("(a, in) => a", "1 «in»", "a parameter"),
        ("func make() {}", "1 «make»", "a function"),
        ("g(default)", "1 «default» expected an expression", "keyword"),
        ("class A {}", "1 «class» `class` is reserved", "no classes"),
    ]);
}

#[test]
fn habits_of_other_languages() {
    errors(&[
        ("while a < 1 {\nb\n}", "1 «while» Yak has no `while` statement", "`for condition { }`"),
        ("while (a) { b }", "1 «while»", "`for condition { }`"),
        ("let a = 1", "1 «let»", ":="),
        ("import \"fmt\"", "1 «import»", "no import"),
        ("assert(a, b)", "1 «,» expected `)`", "`assert condition, message`"),
        ("panic(a, b)", "1 «,»", "exactly one"),
        ("panic()", "1 «panic()» `panic` needs a value", ""),
        ("var a int", "1 «int»", "has no type"),
        ("a = []rune(s)", "1 «rune»", "the types are"),
        ("make(map[string]error)", "1 «error» expected a type", "the types are"),
        ("if a and b {}", "1 «and» expected `{`", "`&&`"),
        ("if not a {}", "1 «not»", "`!`"),
        ("a === b", "1 «=»", "`==`"),
        ("if a = 1 {}", "1 «a = 1» an assignment cannot be a condition", "`==`"),
        ("g(a = 1)", "1 «=»", "a statement of its own"),
        ("a = n--1", "1 «--»", "`a - -b`"),
        ("a = ~b", "1 «~»", "`^`"),
        ("[a...]", "1 «...»", "last argument"),
        ("g(a..., b)", "1 «...» `...` must come last", "move it"),
        ("func(r ...int) {}", "1 «...»", "`rest int...`"),
        ("func(a = 1) {}", "1 «=» a parameter cannot have a default value", ""),
        ("try {} catch (e) {}", "1 «(» `catch` takes no parentheses", ""),
        ("try {} finally {}", "1 «try» this `try` has no `catch`", ""),
        ("for var i = 0; i < 1; i++ {}", "1 «var» a loop header cannot hold `var`", "i := 0"),
        ("for (k := range m) {}", "1 «:=»", ""),
        ("for { break outer }", "1 «outer»", "no labels"),
        ("switch a := 1; a { default: }", "1 «:=» `switch` cannot have an initializer", ""),
        ("if a {} elif b := 1; b {}", "1 «b := 1» `elif` cannot", "`else if`"),
        ("$a = 1", "1 «$a»", "follow a `.`"),
    ]);
}

#[test]
fn misplaced_pieces() {
    errors(&[
        ("if a {\n}\nelse {\n}", "3 «else» `else` must be on the same line", "`} else`"),
        ("a\nelse { b }", "2 «else» this `else` belongs to no `if`", ""),
        ("case 1: a", "1 «case» this `case` belongs to no `switch`", ""),
        ("if a\n{\nb\n}", "1 «\n» expected `{`, found the end of the line", "move the `{` up"),
        ("a =\n1", "1 «\n» expected an expression", "cannot break after `=`"),
        ("a = /* b */ 1", "1 «/* b */» expected an expression, found a comment", "counts as a line break"),
        ("a = b\n&& c\n&& d", "2 «&&»", "cannot start with an operator"),
        ("a\n.b()\n.c()", "2 «.»", "around `.`"),
        ("[1\n, 2]", "2 «,»", "move the `,` up"),
        ("[\n1\n2\n]", "3 «2» expected `,` or `]`, found `2`", ""),
        ("g(/* a */)", "1 «(» an empty argument list", "`()`"),
        ("a b", "1 «b» expected `;` or a new line after the statement, found `b`", ""),
        ("retrun a", "1 «a»", "did you mean `return`?"),
        ("func g() {} a", "1 «a» expected `;` or a new line", ""),
        ("if a {\n\"k\": 1,\n}", "2 «:»", "braces of a map"),
        ("a, b", "1 «» expected `=` or `:=`", "end of the file"),
        ("if { a }", "1 «{» expected a condition", ""),
        ("for a; b {}", "1 «{» expected the loop's second `;`", ""),
        ("switch a {}", "1 «}» expected `case` or `default`", ""),
        ("switch a { default:\ncase 1: }", "2 «case» no clause can follow `default`", ""),
        ("include a", "1 «a» expected a path in quotes", ""),
    ]);
}

#[test]
fn unbalanced_brackets() {
    errors(&[
        ("a\ng(b, [c]\nd = 1", "2 «(» this `(` is never closed", ""),
        ("if a {\ng(b]\n}", "2 «(» this `(` is never closed", ""),
        ("g(a[0)", "1 «[» this `[` is never closed", ""),
        ("func g() {\nif a {\nb\n", "2 «{» this `{` is never closed", ""),
        ("a\n}\nb", "2 «}» this `}` closes nothing", ""),
        ("if a {\ng(b))\n}", "2 «)» this `)` closes nothing", ""),
        ("func g() {\nm = {k: 1\nb = 2\n}", "3 «b» expected `,` or `}`", ""),
    ]);
}

#[test]
fn indentation_finds_the_brace_that_was_left_open() {
    let text = "func g() {\n  if a {\n    b\n  if c {\n  }\n}\n";
    let labels = &parsed(text).0.diagnostics[0].labels;
    assert_eq!(labels[1].0.start as usize, text.find("a {").unwrap() + 2);
}

#[test]
fn each_faulty_statement_is_reported_and_the_rest_are_kept() {
    let text = "a = )\nb\nfunc g() {\n c d\n e\n h(1 2,\n 3)\n}\nfor i = ; i; i++ { j }\nk; l.map; m";
    let lines: Vec<_> =
        reports(text).iter().map(|report| report.split(' ').next().unwrap().to_owned()).collect();
    assert_eq!(lines, ["1", "4", "6", "9", "10"]);
    assert_eq!(parsed(text).1, "b; (func g [] {e}); k; m");
}

#[test]
fn what_yak_would_not_compile_is_a_warning() {
    let cases = [
        ("9223372036854775808", "(invalid)", "is too large for an integer"),
        ("0xFFFFFFFFFFFFFFFF", "(invalid)", "is too large for an integer"),
        (r#"g("a\d", b)"#, "(call g (invalid) b)", r"«\d» this `\d` is not a valid escape"),
        (r#""\$""#, "(invalid)", r"«\$»"),
        (r#""\中""#, "(invalid)", r"«\中»"),
        (r"'\0'", "(invalid)", "three digits"),
        (r#"b"\U00110000""#, "(invalid)", "must name a character"),
        (r#"f"${a}\d${b}""#, "(invalid a b)", r"«\d»"),
        (r#"u"a""#, "(invalid)", "`u` is not a string prefix"),
        ("&a", "(invalid a)", "no pointers"),
        ("b = *a.c", "b = (invalid a.c)", "`*` is not a prefix operator"),
        ("a[:]", "(invalid a)", "«[:]» this slice has no bounds"),
        ("a[b:c:]", "(invalid a b c)", "an empty step"),
        ("include 'ab'", "(invalid)", "only a plain string"),
        ("for a in &b; c; {}", "(for (a In (invalid b)); c; _ {})", "no pointers"),
    ];
    for (text, tree, cause) in cases {
        let (parsed, printed) = parsed(text);
        let severities: Vec<_> = parsed.diagnostics.iter().map(|diagnostic| diagnostic.severity).collect();
        assert_eq!((printed.as_str(), severities), (tree, vec![Severity::Warning]), "{text}");
        let report = &reports(text)[0];
        assert!(report.contains(cause) && report.contains("Yak would refuse to run"), "{report}");
    }
}

#[test]
fn reports_are_capped_with_a_note() {
    for (line, limit) in [("a b\n", MAX_ERRORS), ("&a\n", MAX_WARNINGS)] {
        assert_eq!(reports(&line.repeat(limit)).len(), limit);
        let reports = reports(&line.repeat(500));
        assert_eq!(reports.len(), limit + 1);
        assert!(reports[limit].contains(&format!("only the first {limit}")), "{}", reports[limit]);
    }
    assert_eq!(parsed(&"&a\n".repeat(500)).0.statements.len(), 500);
}
