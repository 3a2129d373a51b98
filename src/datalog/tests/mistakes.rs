//! What a user is told of each mistake.

use pretty_assertions::assert_eq;

use super::{Compiled, ask, build};

/// Each diagnostic as `the text that it points at | message | help`.
fn told(compiled: &Compiled) -> String {
    let lines = compiled.diagnostics.iter().map(|it| {
        format!(
            "{} | {} | {}",
            compiled.sources.text(it.span),
            it.message,
            it.help.as_deref().unwrap_or_default()
        )
    });
    lines.collect::<Vec<_>>().join("\n")
}

#[track_caller]
fn assert_refused(compiled: Compiled, expected: &str) {
    assert!(compiled.program.is_none(), "accepted, where {expected:?} was due");
    let told = told(&compiled);
    assert!(told.starts_with(expected) && !told.contains('\n'), "found    {told}\nexpected {expected}");
}

#[test]
fn mistakes_in_goals() {
    for (goal, expected) in [
        ("cal_to(c, n)", "cal_to | unknown relation `cal_to` | did you mean `call_to`?"),
        (
            "call_to(c)",
            "call_to(c) | `call_to` has 2 columns, not 1 | it is `call_to(call: Value, name: symbol)`",
        ),
        ("edge(b, _), call_to(b, _)", "b | `b` is a `Block`, where a `Value` belongs"),
        ("edge(b, _), !call_to(b, _)", "b | `b` is a `Block`, where a `Value` belongs"),
        ("edge(b, _), call_to(c, _), b = c", "c | `c` is a `Block`, where a `Value` belongs"),
        ("line(_, l), call_to(l, _)", "l | `l` is a `number`, where a `Value` belongs"),
        ("call_to(c, 5)", "5 | this is a `number`, where a `symbol` belongs | put a literal in quotes"),
        ("call_to(_, n), n > 3", "3 | this is a `number`, where a `symbol` belongs"),
        ("y = x + 1", "x | `x` is not bound"),
        ("call_to(c, _), !line(c, l)", "l | `l` is not bound | a negation only tests values"),
        ("edge(a, _) ; edge(a, b)", "b | `b` is not bound | each alternative must bind every column"),
        ("n = count : edge(a, _), a > 1", "a | `a` is not bound | to group by `a`"),
        ("edge(a, _), a < _", "_ | `_` has no value here"),
        (
            "edge(a, _), before(a, b)",
            "before(a, b) | `before(a, b)` is answered on demand, and needs `a` and `b` bound",
        ),
        ("twice(x, y)", "twice(x, y) | `twice(x, y)` is answered on demand, and needs `x`, or `y` bound"),
        ("call_to(_, n), match(\"a(\", n)", "match(\"a(\", n) | this pattern is malformed: unclosed group"),
        ("call_to(_, n), match(\"(?!a)\", n)", "match(\"(?!a)\", n) | unsupported feature: look-around"),
        ("call_to(_, n), match(\"\\d\", n)", "\"\\d\" | unknown escape `\\d` in this string | write `\\\\d`"),
        ("call_to(c, 'exec')", "' | a string takes double quotes"),
        ("edge(a, b), a == b", "== | expected `(` or a comparison, found `==` | equality is `=`"),
        ("edge(a, b) && edge(b, a)", "&& | expected `,`, `;` or the end of the goal, found `&&` | `,` means"),
        ("p(a) :- edge(a, _)", ":- | a goal is a rule's body, not a rule"),
        ("edge(count, b)", ", | expected `:`, found `,` | `count` is reserved for aggregates"),
        ("call_to(_, n), strln(n) > 1", "strln | unknown function `strln` | did you mean `strlen`?"),
        (
            "x = 9223372036854775808",
            "9223372036854775808 | 9223372036854775808 is out of the range of `number`",
        ),
        ("call_to(_, x) ; edge(x, _)", "x | `x` has a different type in each alternative"),
        ("", " | expected a variable or a value, found the end of the text"),
    ] {
        assert_refused(build(&[], Some(goal), false), expected);
    }
}

#[test]
fn mistakes_in_files() {
    for (rules, expected) in [
        (".decl p(x: Blok)", "Blok | unknown type `Blok` | did you mean `Block`?"),
        (".decl p() .decl p()", "p | the relation `p` is declared twice"),
        (".dcl p()", ".dcl | unknown directive `.dcl` | did you mean `.decl`?"),
        (".type A = B .type B = A", "A | the type `A` is defined in terms of itself"),
        (".decl p(x: symbol) p(open).", "open | `open` is not bound | a fact holds only values"),
        (".decl p(v: Value) p(b) :- edge(b, _).", "b | `b` is a `Block`, where a `Value` belongs"),
        (
            ".decl p(n: number) .decl q(n: Node) q(n) :- p(n).",
            "n | `n` is a `number`, where a `Node` belongs",
        ),
        ("edge(1, 2).", "edge | `edge` is built in, so rules cannot add to it"),
        (
            ".decl p, q, r() p() :- !q(). q() :- r(). r() :- p().",
            "!q() | negation in a cycle: p -> q -> r -> p",
        ),
        (".decl p(n: number) p(n) :- n = count : p(_).", "n = count : p(_) | aggregation in a cycle: p -> p"),
        (
            "rule(\"leak\", \"\", \"\"). finding(\"laek\", 1, \"\").",
            "\"laek\" | the rule `laek` is not declared | did you mean `leak`?",
        ),
        (
            ".decl p(a: Node, b: Node) p(a, b) :- before(a, b).",
            "before(a, b) | `before(a, b)` is answered on demand",
        ),
        (".decl p() .input p", "p | only `ssalog run` reads `.input` files"),
        (
            ".decl p() .output p(filenme=\"x\")",
            "filenme | unsupported feature: the I/O option `filenme` | did you mean `filename`?",
        ),
        (".comp C { .init c = C } .init c = C", "C | components pass the instance limit"),
        (".init t = Taint", "Taint | unknown component `Taint`"),
        (
            "#include \"ping.dl\"",
            "\"ping.dl\" | these files include one another: ping.dl -> pong.dl -> ping.dl",
        ),
        ("#include \"gone.dl\"", "\"gone.dl\" | cannot include `gone.dl`: no such file"),
        ("#if 1", "if 1 | this condition has no `#endif`"),
        (".type T = A {} .decl p(x: T) p($B()).", "B | unknown branch `$B`"),
        (".decl p(x: number) choice-domain y", "y | `p` has no column `y`"),
        (".decl p, q(x: number) p(x) <= q(y) :- x < y.", "q(y) | both sides of `<=` must be of one relation"),
        (
            ".functor f(x: number): number .decl p(x: number) p(@f(1)).",
            "f | unsupported feature: functors from a shared library",
        ),
    ] {
        assert_refused(build(&[rules], None, false), expected);
    }
}

#[test]
fn several_mistakes_are_told_at_once() {
    let syntax = ".decl p(x: number)\np(1) :- p(.\np(2).\n.comp C {\np(3 4).\n}\np(5) p(6).\n";
    let places = |compiled: Compiled| -> Vec<u32> {
        compiled.diagnostics.iter().map(|it| compiled.sources.position(it.span).0).collect()
    };
    assert_eq!(places(build(&[syntax], None, false)), [2, 5, 7]);
    assert_eq!(
        places(build(&[".decl p(x: number)\np(1) :- q(1).\np(1, 2).\np(x) :- x > x."], None, false)),
        [2, 3, 4]
    );
}

#[test]
fn warnings_do_not_stop_a_program() {
    let compiled =
        build(&[".decl p(b: Block) p(from) :- edge(from, form), edge(from, _to)."], Some("p(b)"), false);
    assert!(compiled.program.is_some());
    assert_eq!(told(&compiled), "form | `form` is used only once | did you mean `from`?");
    let compiled = build(&[".decl p() p() :- match(\"(\", \"\")."], None, true);
    assert!(compiled.program.is_some() && told(&compiled).contains("malformed"));
}

#[test]
fn huge_inputs_meet_a_named_limit() {
    let many = 20_000;
    let doubling: String = (1..40).map(|n| format!("#define M{n} M{0} M{0}\n", n - 1)).collect();
    let negations: String =
        (1..=200).map(|n| format!(" .decl n{n}(x: number) inline n{n}(x) :- !n{}(x).", n - 1)).collect();
    for (rules, limit) in [
        (format!("p({}1{}).", "(".repeat(many), ")".repeat(many)), "nesting limit"),
        (format!("p({}).", "[".repeat(many)), "nesting limit"),
        (format!("p(1{}).", " + 1".repeat(many)), "nesting limit"),
        (format!("p({}1).", "- ".repeat(many)), "nesting limit"),
        (format!("p(1) :- {}p(1).", "(!".repeat(many)), "nesting limit"),
        (format!("p(1) :- {}", "1 = count : { ".repeat(many)), "nesting limit"),
        (".comp C { ".repeat(many), "nesting limit"),
        (format!("#define F(x) x\np({}1{}).", "F(".repeat(1000), ")".repeat(1000)), "nesting limit"),
        (format!("p(1) :- p(1){}.", ", p(1)".repeat(many)), "limit of 500 literals"),
        (format!("p(1) :- p(1){}.", ", (p(1); p(2))".repeat(40)), "limit of 5000 alternatives"),
        (format!(".decl n0(x: number) inline n0(x).{negations} p(1) :- n200(1)."), "nesting limit"),
        (
            format!("p(max(x{})).", (0..2000).map(|n| format!(", x{n}")).collect::<String>()),
            "limit of 1000 variables",
        ),
        (doubling + "M39", "expansion limit"),
    ] {
        let told = told(&build(&[&format!(".decl p(x: number)\n{rules}")], None, false));
        assert!(told.contains(limit), "{}: {}", &rules[..40], &told[told.len().saturating_sub(200)..]);
    }
}

#[test]
fn what_is_just_within_the_nesting_limit_runs() {
    assert_eq!(ask("", &format!("x = {}1{}", "(1 + ".repeat(45), ")".repeat(45))), "46");
    assert_eq!(ask("", &format!("x = {}1{}", "max(1, ".repeat(95), ")".repeat(95))), "1");
    assert_eq!(ask("", &format!("x = 1{}", " + 1".repeat(95))), "96");
    assert_eq!(ask("", &format!("{}1 = 1{}", "(".repeat(95), ")".repeat(95))), "yes");
    assert_eq!(ask("", &format!("{}true{}", "1 = count : { ".repeat(15), "}".repeat(15))), "yes");
}
