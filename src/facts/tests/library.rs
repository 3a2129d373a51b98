//! What the models say of names and calls, and the structure of types.

use pretty_assertions::assert_eq;

use super::*;

#[test]
fn a_library_call_has_the_type_of_its_model() {
    assert_eq!(
        ask(
            "read = file.ReadFile\ntext, err = read(\"a\")",
            "library_callee(_c, name, type), unpacks(_, _c, 1, n)"
        ),
        ["file.ReadFile (string) -> (bytes, error) 2"]
    );
    assert_eq!(ask("file = 1; len = 2; mine = 3", "library_name(_, kind)"), ["function", "module"]);
}

#[test]
fn unknown_names_have_an_owner_and_perhaps_a_similar_name() {
    let source = "total = 1; s = str
        println(totl, s.Splt, \"a\".Rfind, \"a\".lower, [1].Qqqq, {\"k\": 1}.other, now().unix, now().Unxi)";
    assert_eq!(
        ask(source, "unknown_name(_, owner, name)"),
        [" totl", "list Qqqq", "str Splt", "string lower", "time.Time Unxi"]
    );
    assert_eq!(ask(source, "closest_name(_, name)"), ["Lower", "Split", "Unix", "total"]);
}

#[test]
fn suggestions_end_at_their_budget() {
    let reads: String = (0..300).map(|index| format!("println(running_total{index})\n")).collect();
    let source = format!("running_total = 1\n{reads}");
    assert_eq!(ask(&source, "n = count : { unknown_name(_, _, _) }"), ["300"]);
    assert_eq!(ask(&source, "n = count : { closest_name(_, \"running_total\") }"), ["200"]);
}

#[test]
fn types_have_parts() {
    let parts = |ty: &str| ask("", &format!("type_part(\"{ty}\", role, index, part), part != \"{ty}\""));
    assert_eq!(
        parts("(string, ...any) -> (int, error)"),
        ["parameter 0 string", "rest 1 any", "result 0 int", "result 1 error"]
    );
    assert_eq!(parts("(bytes, error)"), ["result 0 bytes", "result 1 error"]);
    assert_eq!(parts("map[string][]int"), ["element 0 []int", "key 0 string"]);
    assert_eq!(parts("number | undefined"), ["alternative 0 number", "alternative 1 undefined"]);
    assert_eq!(ask("", "type_part(\"((\", role, _, part)"), ["alternative (("]);
}

#[test]
fn conversions_are_those_of_a_host_call() {
    for (given, wanted, converts) in [
        ("int", "float", true),
        ("float", "int", false),
        ("int", "string", false),
        ("bytes", "string", true),
        ("nil", "int", true),
        ("[]string", "[]bytes", true),
        ("[]string", "string", false),
        ("(bytes, error)", "string", false),
        ("int | string", "string", true),
        ("omap", "map[string]any", true),
        ("int", "time.Duration", true),
        ("error", "string", false),
    ] {
        let goal = format!("t = \"{given}\", convertible(t, \"{wanted}\")");
        assert_eq!(ask("", &goal).len(), usize::from(converts), "{goal}");
    }
}
