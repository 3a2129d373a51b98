//! Yak programs on which the regular reading of the language, or of a library, gives a false fact.

use pretty_assertions::assert_eq;

use crate::sandbox::Sandbox;

/// What `relation` says of the argument of each `println`, after its line.
#[track_caller]
fn printed(relation: &str, script: &str) -> Vec<String> {
    let goal = format!(
        r#"call_to(_c, "println"), location(_c, _, line, _), argument(_c, 0, _v), {relation}(_v, it)"#
    );
    Sandbox::new(&[("a.yak", script)]).rows(&goal, ".")
}

#[test]
fn a_list_method_on_a_parameter_assigns_the_callers_variable() {
    for call in
        ["Push(1)", "Append(1)", "Extend([1])", "Insert(0, 1)", "Unshift(1)", "Shift()", "Clear()", "Pop()"]
    {
        let script = format!(
            "seen = [5]; other = [5]\nchange = list => {{ list.{call} }}\nchange(seen)\nprintln(len(seen))\n\
             println(len(other))\nfunc {{ own = [5]; change(own); println(len(own)) }}"
        );
        assert_eq!(printed("constant", &script), ["5\t1", "6\t1"], "{call}");
    }
    let script = "hosts = []\nadd = (list, h) => { list.Push(h) }\nadd(hosts, cli.String(\"h\"))\ncli.check()\n\
                  println(100 / len(hosts))\nexec.System(hosts[0])~";
    let run = Sandbox::new(&[("a.yak", script)]).run("check .").exits(1);
    run.prints("command-injection").omits("division-by-zero").omits("index-out-of-range");
}

#[test]
fn past_the_budget_every_place_may_be_assigned() {
    let lists: String = (0..70).map(|n| format!("xs{n} = []; add(xs{n})\n")).collect();
    let script = format!("add = list => {{ list.Push(1) }}\n{lists}last = []; add(last); println(len(last))");
    assert_eq!(printed("constant", &script), [""; 0]);
    Sandbox::new(&[("a.yak", &script)]).run("check .").exits(0).omits("undefined-name");
}

#[test]
fn a_result_that_may_be_a_leftover_is_unknown() {
    for (function, is_known) in [
        ("f = func() { defer recover(); len(id); die(id); return nil }", false),
        ("stop = func() { recover() }; f = func() { defer stop(); len(id); die(id) }", false),
        ("f = func() { try { n = 1 + atoi(id)~ } catch { } }", false),
        ("var f; try { f = func() { len(id); return nil } } catch { }", false),
        ("f = func() { len(id); try { defer len(id) } catch { }; return nil }", false),
        ("f = func() { defer len(id); die(id) }; g = func() { defer recover() }", true),
        ("f = func() { try { n = 1 + atoi(id)~ } catch { return nil }; return nil }", true),
    ] {
        let script = format!("{function}\nprintln(f())");
        assert_eq!(printed("type_of", &script), [if is_known { "2\tnil" } else { "2\tany" }], "{function}");
        assert_eq!(printed("constant", &script).len(), usize::from(is_known), "{function}");
    }
}

#[test]
fn a_defer_in_a_try_block_may_end_its_function() {
    let script =
        "done = false\nf = func() { try { defer len(id) } catch { }; done = true }\nf()\nprintln(done)";
    assert_eq!(printed("constant", script), [""; 0]);
    assert_eq!(printed("constant", &script.replace("defer ", "")), ["4\ttrue"]);
    Sandbox::new(&[("a.yak", script)]).run("audit --print a.yak").exits(0).prints("false");
}

#[test]
fn find_takes_a_map_and_may_give_any_match() {
    let script = "m = {\"a\": 1, \"b\": 2}\nf = v => v > 0\nprintln(x.Find(m, f))\nprintln(x.Find([\"a\"], v => true))\n\
                  if x.Find(m, f) == x.Find(m, f) { println(1) }";
    assert_eq!(printed("type_of", script), ["3\tint | nil", "4\tstring | nil", "5\tint"]);
    Sandbox::new(&[("a.yak", script)]).run("check .").exits(0);
}

#[test]
fn host_rows_shared_results_and_extreme_arguments_pass_the_audit() {
    let sandbox = Sandbox::new(&[
        (
            "rows.yak",
            "for i, node in xpath.Find(xpath.LoadHTMLDocument(\"<p>a</p>\")~, \"//p\") { println(i, node) }",
        ),
        ("shared.yak", "rewrite = func(packet) { return poc.ReplaceHTTPPacketBody(packet, \"x\") }"),
        (
            "extremes.yak",
            "f = (a, b) => a\nleast = -9223372036854775807 - 1\nprintln(f(least, 0), f(0, least))",
        ),
        ("list.yak", "println(poc.ReplaceHTTPPacketBody([]int{}, \"x\"))"),
    ]);
    sandbox.run("audit --seeds 40 .").exits(0);
}
