//! What a slice holds, and what it leaves out. Integer literals of three digits mark the sources.

use pretty_assertions::assert_eq;

use super::*;
use crate::source::FileId;

/// The marks in the slice of what `print` is called with.
fn marks(relation: &str, source: &str) -> String {
    let goal =
        format!("call_to(_c, \"print\"), {relation}(_c, _v), literal(_v, t), match(\"[0-9][0-9][0-9]\", t)");
    ask(source, &goal).join(" ")
}

#[track_caller]
fn check(cases: &[(&str, &str)]) {
    let found: Vec<_> = cases.iter().map(|&(source, _)| (source, marks("in_data_slice", source))).collect();
    let expected: Vec<_> = cases.iter().map(|&(source, marks)| (source, marks.to_owned())).collect();
    assert_eq!(found, expected);
}

/// These marks get into the slice by control dependence alone.
#[track_caller]
fn check_control(cases: &[(&str, &str)]) {
    for &(source, expected) in cases {
        assert_eq!((source, marks("in_data_slice", source)), (source, String::new()));
        assert_eq!((source, marks("in_slice", source).as_str()), (source, expected));
    }
}

#[test]
fn calls_are_matched_with_returns() {
    check(&[
        ("id = x => x; a = id(101); b = id(102); print(b)", "102"),
        ("id = x => x; twice = y => id(id(y)); twice(101); print(twice(102))", "102"),
        ("second = (a, b) => b; print(second(101, 102))", "102"),
        ("show = x => print(x); show(101); show(102)", "101 102"),
        ("f = (n, a, b) => n > 0 ? f(n - 1, b, a) : a; f(1, 100, 100); print(f(2, 101, 102))", "101 102"),
        ("rest = (a, more...) => more[0]; print(rest(101, 102))", "102"),
        ("pick = (a, b) => b; xs = [1, 2]; xs[1] = 101; print(pick(xs...))", "101"),
        ("two = () => { return 101, 102 }; a, b = two(); print(b)", "102"),
        ("unused = 100; print([101].Map(x => x + 102))", "101 102"),
        ("[101].Map(x => print(x))", "101"),
    ]);
}

#[test]
fn variables_are_followed_through_closures() {
    check(&[
        ("x = 101; set = () => { x = 102 }; set(); print(x)", "102"),
        ("x = 101; set = () => { if c { x = 102 } }; set(); print(x)", "101 102"),
        ("x = 101; set = v => { x = v }; set(102); set(103); print(x)", "103"),
        ("x = 101; get = () => x; get(); x = 102; print(get()); x = 103", "102"),
        ("x = 101; y = 102; both = () => { x++; y++ }; both(); print(y)", "102"),
        ("adder = n => (v => n + v); add = adder(101); print(add(102))", "101 102"),
        (
            "cell = () => { n = 101; return [v => { n = v }, () => n] }; s, g = cell(); s(102); print(g())",
            "101 102",
        ),
        ("x = 101; go func { x = 102 }; print(x)", "101 102"),
        ("x = 101; f = () => { x = 102; fail(); x = 103 }; try { f() } catch e { print(x) }", "101 102 103"),
    ]);
}

#[test]
fn reads_see_the_writes_that_may_reach_them() {
    check(&[
        ("o = {\"a\": 101, \"b\": 102}; print(o.b)", "102"),
        ("o = {\"a\": 101}; p = {\"a\": 102}; p.a = 103; print(o.a)", "101"),
        ("o = {\"a\": 101}; p = o; p.a = 102; print(o.a); o.a = 103", "102"),
        ("o = {\"a\": 101}; if 1 > 2 { o.a = 102 }; print(o.a)", "101 102"),
        ("o = {\"a\": 101}; if c { o.a = 102 } else { print(o.a) }", "101"),
        ("o = {\"a\": 101}; for c { print(o.a); o.a = 102 }", "101 102"),
        ("o = {\"a\": 101}; for c { o.a = 102; print(o.a); o.a = 103 }", "102"),
        ("o = {\"a\": 101}; for { if c { break }; o.a = 102 }; print(o.a)", "101 102"),
        ("o = {\"a\": 101}; o[k] = 102; print(o.a)", "101 102"),
        ("o = {\"a\": 101}; try { o.a = 102 } catch e { print(o.a) }", "101 102"),
        ("put = (m, v) => { m.a = v }; o = {\"a\": 101, \"b\": 100}; put(o, 102); print(o.a)", "101 102"),
        ("put = m => { m.a = 102 }; o = {\"a\": 101}; print(o.a); put(o)", "101"),
        ("build = () => { m = {}; m.a = 101; return m }; print(build().a)", "101"),
        ("o = {\"a\": 101}; f = () => { print(o.a); o.a = 102 }; f(); f()", "101 102"),
        ("o = {\"a\": 101}; f = () => { print(o.a); o.a = 102 }; f()", "101"),
        ("o = {\"a\": 101}; go func { o.a = 102 }; o.a = 103; print(o.a)", "101 102 103"),
        ("ch = make(chan int); go func { ch <- 101 }; print(<-ch)", "101"),
        ("xs = [101]; xs.Push(102); for x in xs { print(x) }", "101 102"),
        ("xs = [101, 102]; xs.Reverse(); print(xs[0])", "101 102"),
    ]);
}

#[test]
fn operators_and_libraries_read_deeply() {
    check(&[
        ("inner = [101]; outer = {\"k\": [inner]}; inner[0] = 102; other = [100]; print(outer)", "101 102"),
        ("inner = [101]; outer = [inner]; inner[0] = 102; print(outer == [])", "101 102"),
        ("inner = [101]; outer = [inner]; text = sprint(outer); inner[0] = 102; print(text)", "101"),
        ("raw = b\"a\"; raw[0] = 101; texts = make([]string, 1); texts[0] = raw; print(texts[0][0])", "101"),
        ("inner = [101]; wrapped = [1].Map(x => inner); inner[0] = 102; print(wrapped)", "101 102"),
    ]);
}

#[test]
fn errors_carry_what_raised_them() {
    check(&[
        ("x = 100; try { panic(101) } catch e { print(e) }", "101"),
        ("f = v => { panic(v) }; try { f(101) } catch e { print(e) }", "101"),
        ("xs = [1]; try { xs[101] } catch e { print(e) }", "101"),
        (
            "f = () => { defer func { print(recover()) }; panic(101) }; g = () => { panic(100) }; f(); g()",
            "101",
        ),
    ]);
}

#[test]
fn unknown_code_may_pass_on_whatever_it_was_given() {
    check(&[
        ("keep(101); print(fetch()); keep(102)", "101"),
        ("o = {\"a\": 101}; keep(o); change(102); print(o.a)", "101 102"),
        ("o = {\"a\": 101}; change(102); print(o.a)", "101"),
        ("keep(() => 101); print(fetch())", "101"),
        ("keep(v => print(v)); run(101)", "101"),
        ("x = 101; eval(string(102)); print(x)", "101 102"),
    ]);
}

#[test]
fn data_passes_through_the_state_of_host_objects() {
    let buffer = |rest: &str| format!("b = bufio.NewBuffer(); {rest}");
    check(&[
        (&buffer("b.WriteString(sprint(101)); print(b.String()); b.WriteString(sprint(102))"), "101"),
        (&buffer("put = (to, v) => to.WriteString(v); put(b, sprint(101)); print(b.String())"), "101"),
        (&buffer("w = bufio.NewWriter(b)~; w.WriteString(sprint(101)); w.Flush(); print(b.String())"), "101"),
        (&buffer("all = [[b]]; b.WriteString(sprint(101)); print(all)"), "101"),
        (&buffer("b.WriteString(sprint(101)); print(mystery(b))"), "101"),
        (&buffer("m = sync.NewMap(); m.Store(1, 101); println(b, 102); print(b.String())"), ""),
        ("m = sync.NewMap(); m.Store(1, 101); v, ok = m.Load(1); print(v)", "101"),
        ("r = http.NewRequest(`GET`, `x`)~; r.Header.Set(`k`, sprint(101)); print(r.Header.Get(`k`))", "101"),
    ]);
}

#[test]
fn what_follows_an_explicit_way_out_depends_on_it() {
    check_control(&[
        ("if c > 101 { die(1) }; print(1)", "101"),
        ("if c > 101 { os.Exit(1) }; print(1); if c > 102 { fail(1) }", "101"),
        ("assert c > 101; print(1); assert c > 102", "101"),
        ("assert c > 101; if c > 102 { println(1) }; print(1)", "101"),
        ("need = v => { if v > 101 { die(1) } }; need(102); print(1)", "101 102"),
        ("try { if c > 101 { os.Exit(1) } } catch e {}; print(1)", "101"),
        ("try { if c > 101 { die(1) } } catch e {}; print(1)", ""),
    ]);
}

#[test]
fn nothing_post_dominates_across_an_explicit_way_out() {
    let source = "a(); if c { b(); die(1); d() }; e(); assert c; f(); g()";
    let pairs = "post_dominates(_x, _y), _x != _y, call_to(_x, x), call_to(_y, y)";
    for anchor in ["callee(_x, _)", "callee(_y, _)", "callee(_x, _), callee(_y, _)"] {
        assert_eq!(ask(source, &format!("{anchor}, {pairs}")), ["die b", "g f"]);
    }
    let deciders = "call_to(_e, \"e\"), instruction(_e, _b, _, _), control_outcome(_b, _v, outcome), \
        instruction(_v, _, _, op)";
    assert_eq!(ask(source, deciders), ["false branch", "ok call"]);
}

#[test]
fn many_writers_are_all_seen() {
    let writes: String = (100..200).map(|mark| format!("if c {{ o.a = {mark} }}\n")).collect();
    let found = marks("in_data_slice", &format!("o = {{}}\n{writes}print(o.a)\no.a = 200"));
    assert_eq!(found, (100..200).map(|mark| mark.to_string()).collect::<Vec<_>>().join(" "));
    let nested: String = (1..30).map(|depth| format!("l{depth} = [l{}]\n", depth - 1)).collect();
    assert_eq!(marks("in_data_slice", &format!("l0 = [1]\n{nested}l0[0] = 101\nprint(l29)")), "101");
}

#[test]
fn control_adds_branches_and_call_sites() {
    check_control(&[
        ("if c > 100 { println(1) }; if c > 101 { print(1) }", "101"),
        ("x = 1; if c > 101 { x = 2 }; print(x)", "101"),
        ("x = 1; if c > 101 { x = 2 } elif c > 100 { println(1) }; print(x)", "101"),
        ("n = 0; for c > 101 { n++; if c > 100 { continue }; println(1) }; print(n)", "101"),
        ("n = 0; for { if c > 101 { break }; if c > 102 { continue }; n++ }; print(n)", "101 102"),
        ("f = () => print(1); if c > 101 { f() }", "101"),
        ("f = v => { if v > 101 { return 1 }; return 2 }; if c > 100 { f(100) }; print(f(102))", "101 102"),
        ("f = v => { if v > 101 { panic(1) } }; try { f(102); print(1) } catch e {}", "101 102"),
        ("o = {}; if c > 101 { o.a = 1 }; print(o.a)", "101"),
    ]);
}

#[test]
fn depends_is_one_step() {
    let source = "f = p => p + 1\no = {}\no.a = f(2)\nprint(o.a)";
    let on = |text: &str| {
        ask(source, &format!("source_text(_v, \"{text}\"), depends(_v, _on), instruction(_on, _, _, op)"))
    };
    assert_eq!(on("f(2)"), ["closure", "literal", "return"]);
    assert_eq!(on("o.a"), ["new", "set"]);
    assert_eq!(ask(source, "parameter(_, 0, _p), depends(_p, _on), source_text(_on, t)"), ["2"]);
    assert_eq!(ask(SAMPLE, "operand(v, _, used), !depends(v, used)"), [""; 0]);
}

#[test]
fn forward_and_backward_are_converses() {
    let facts = all_facts(SAMPLE);
    let values = numbers(&facts, "function_of(v, _)").concat();
    for relation in ["depends", "in_slice", "in_data_slice"] {
        let backward: Vec<_> =
            values.iter().flat_map(|&v| lookup(&facts, relation, [Some(v), None])).collect();
        let mut forward: Vec<_> =
            values.iter().flat_map(|&v| lookup(&facts, relation, [None, Some(v)])).collect();
        forward.sort_unstable();
        assert!(backward.len() > values.len());
        assert!(forward == backward, "{relation}");
    }
}

#[test]
fn criteria_are_a_line_or_the_innermost_at_a_column() {
    let facts =
        program("a.yak", "f = a => {\n    // note\n    print(a + 1, `x\n    y`)\n}\n\n", &Needs::slicing());
    let at = |line, column| {
        let criteria = facts.criteria(FileId(0), line, column);
        criteria.iter().map(|&value| facts.sources().text(facts.span(Node::Value(value)))).collect::<Vec<_>>()
    };
    assert_eq!(at(3, Some(13)), ["a + 1"]);
    assert_eq!(at(3, None), ["print", "1", "a + 1", "`x\n    y`", "print(a + 1, `x\n    y`)"]);
    assert_eq!(at(4, None), ["`x\n    y`"]);
    assert_eq!([at(2, None), at(6, None), at(99, None)].concat(), [""; 0]);
}
