//! `corpus run`: what a baseline holds, and what a later run says of each kind of change.

use pretty_assertions::assert_eq;

use crate::sandbox::{RULES, Sandbox};

pub const RUN: &str = "corpus run c --rules r.dl --baseline base";
pub const BLESS: &str = "corpus run c --rules r.dl --baseline base --bless";

const SCRIPT: &str = "n = 2 * 3\nf = x => {\n    return x + n\n}\nexec.System(\"id\")\nprintln(f(n))\n";

pub const FILES: [(&str, &str); 8] = [
    ("r.dl", RULES),
    ("c/a.yak", SCRIPT),
    ("c/broken.yak", "x = (\n"),
    ("c/lib.yak", "size = 1\nprintln(size)\n"),
    ("c/uses lib.yak", "include \"lib.yak\"\nsleep(size)\n"),
    ("c/js/main.js", "const { twice } = require('./util');\nconsole.log(twice(2));\n"),
    ("c/js/util.js", "exports.twice = function (x) {\n  return x * 2;\n};\n"),
    ("c/js/alone.ts", "export const one: number = 1;\n"),
];

pub fn blessed() -> Sandbox {
    let sandbox = Sandbox::new(&FILES);
    sandbox.run(BLESS).exits(0).tells("ran 7 files in 6 programs (6 ok, 1 syntax-error): 4 findings");
    sandbox
}

#[test]
fn a_baseline_is_the_same_wherever_and_however_it_is_made() {
    let first = blessed();
    assert_eq!(first.run(RUN).exits(0).tells("no differences from base").out, "");

    let second = Sandbox::new(&[]);
    for (path, text) in FILES {
        second.write(path.replace("c/", "deep/er/"), format!("\u{FEFF}{}", text.replace('\n', "\r\n")));
    }
    let corpus = second.path("deep/er");
    second.run(&format!("corpus run '{}' --rules r.dl -o new/base --jobs 1", corpus.display())).exits(0);
    assert_eq!(second.read("new/base"), first.read("base"));
    assert_eq!(std::fs::read_dir(second.path("new")).unwrap().count(), 1, "something was left behind");
}

#[test]
fn digests_do_not_depend_on_the_numbers_of_nodes_or_values() {
    let (sandbox, part) =
        (blessed(), |base: String| base[base.find("file js/util.js").unwrap()..].to_owned());
    let before = part(sandbox.read("base"));
    // This renumbers all of util.js, which comes second in the program.
    sandbox.write("c/js/main.js", format!("let k = 7 + 8, g = () => k;\n{}", FILES[5].1));
    sandbox.run(BLESS).exits(0).prints("js/main.js: the input changed").omits("js/util.js");
    assert_eq!(part(sandbox.read("base")), before);
    assert!(before.contains("relation value_number "));
}

#[test]
fn moved_lines_keep_their_findings_and_change_only_positions() {
    let sandbox = blessed();
    sandbox
        .write("c/a.yak", format!("// New.\n\n{}// The end.\n", SCRIPT.replace("    return", "\n\treturn")));
    let run = sandbox.run(RUN).exits(1).tells("in 1 file: 2 changed relations, 1 changed input;");
    assert_eq!(run.out, "a.yak: the input changed\n  relations: end_location, location\n");
}

#[test]
fn new_and_lost_findings_are_drawn_on_the_source() {
    let sandbox = blessed();
    sandbox.write("c/a.yak", format!("exec.System(\"ls\")\n{}", SCRIPT.replace("println(f(n))\n", "")));
    let run = sandbox.run(RUN).exits(1).tells("1 new finding, 1 lost finding");
    let run = run.prints("new finding: this runs a shell [shell]").prints("1 │ exec.System(\"ls\")");
    run.prints("lost finding at a.yak:6:1: this prints [print]").prints("call_to");

    // The line is still there, further down, but no longer calls the library.
    sandbox.write("c/a.yak", format!("exec = {{}}\n\n{SCRIPT}"));
    sandbox.run(RUN).exits(1).prints("lost finding: this runs a shell").prints("7 │ exec.System(\"id\")");
    sandbox.run(BLESS).exits(0).tells("accepting differences in 1 file: 1 lost finding");
    sandbox.run(RUN).exits(0);
}

#[test]
fn a_changed_rule_is_told_from_a_changed_input() {
    let sandbox = blessed();
    sandbox.write("r.dl", format!("// A comment.\n{RULES}"));
    assert!(!sandbox.run(RUN).exits(0).err.contains("though"));

    sandbox.write("r.dl", RULES.replace("\"exec.System\"", "\"sleep\"").replace("this prints", "it prints"));
    let run = sandbox.run(RUN).exits(1).tells("1 new finding, 1 lost finding, 2 altered findings;");
    let run = run.prints("rule `shell` was edited").prints("uses lib.yak: rule `shell` changed\n");
    let run = run.prints("lost finding: this runs a shell").prints("5 │ exec.System(\"id\")");
    run.prints("it prints [print]; it was: this prints").omits("input").omits("relation").omits("engine");

    sandbox.write("r.dl", RULES);
    sandbox.run(&format!("{RUN} --select shell")).exits(1).prints("rule `print` no longer runs");
}

#[test]
fn a_rule_changes_with_what_it_includes_and_not_with_other_rules() {
    let rule = |id: &str, body: &str| {
        format!("rule(\"{id}\", \"note\", \"x\").\nfinding(\"{id}\", c, \"y\") :- {body}.\n")
    };
    let shared = |name: &str| format!(".decl wanted(c: Value)\nwanted(c) :- call_to(c, \"{name}\").\n");
    let sandbox = Sandbox::new(&[
        ("c/a.yak", SCRIPT),
        ("rules/one.dl", &format!("#include \"../shared.dl\"\n{}", rule("one", "wanted(c)"))),
        ("rules/two.dl", &rule("two", "call_to(c, \"println\")")),
        ("shared.dl", &shared("println")),
    ]);
    sandbox.run("corpus run c --rules rules --baseline base --bless").exits(0);
    sandbox.write("shared.dl", shared("exec.System"));
    sandbox
        .run("corpus run c --rules rules --baseline base")
        .exits(1)
        .prints("rule `one` was edited")
        .omits("two");
}

#[test]
fn a_setting_or_the_engine_is_blamed_when_no_input_or_rule_changed() {
    let sandbox = blessed();
    let run = sandbox.run(&format!("{RUN} --numbering local")).exits(1);
    run.prints("a.yak: the setting `numbering` changed").prints("went from egraph to local").omits("input");

    // What an earlier engine might have written.
    let base = sandbox.read("base");
    sandbox.write("base", base.replace("\nengine ", "\nengine old-"));
    sandbox.run(RUN).exits(0).tells("though the engine went from old-");
    sandbox.write("base", sandbox.read("base").replacen("relation call_to 3 ", "relation call_to 1 ", 1));
    sandbox.run(RUN).exits(1).prints("a.yak: the engine changed\n  relations: call_to +2\n");
}

#[test]
fn an_edit_is_blamed_for_what_it_does_to_other_files_of_the_program() {
    let sandbox = blessed();
    sandbox.write("c/lib.yak", "size = \"large\"\nprintln(size)\n");
    sandbox.write("c/js/main.js", "console.log(2);\n");
    let run = sandbox.run(RUN).exits(1).prints("uses lib.yak: the input lib.yak, in its program, changed");
    run.prints("js/util.js: the input js/main.js, in its program, changed").omits("engine").omits("alone");
}

#[test]
fn files_come_and_go_and_begin_and_cease_to_fail() {
    let sandbox = blessed();
    sandbox.write("c/broken.yak", "x = 1\n");
    sandbox.write("c/js/alone.ts", crate::losses::LFS_POINTER);
    sandbox.write("c/new.yak", "");
    std::fs::remove_file(sandbox.path("c/a.yak")).unwrap();
    let run = sandbox.run(RUN).exits(1).tells("1 file began to fail, 1 file ceased to fail");
    let run = run.prints("began to fail: unreadable").prints("ceased to fail: it was syntax-error");
    run.prints("new.yak: the input is new").prints("a.yak: the input is gone\n  lost finding at a.yak:5:1");
    let base = sandbox.read("base");
    sandbox.run(&format!("{BLESS} --strict")).refuses("such as js/alone.ts (unreadable)");
    assert_eq!(sandbox.read("base"), base);
}

#[test]
fn files_outside_the_corpus_have_no_say() {
    let sandbox = Sandbox::new(&[("r.dl", RULES), ("out.yak", "println(1)"), ("out.js", "exports.x = 1;")]);
    sandbox.write("c/a.yak", format!("include {:?}\ninclude \"../out.yak\"\n", sandbox.path("out.yak")));
    sandbox.write("c/a.js", "require('../out');");
    sandbox.run(BLESS).exits(0).tells("ran 2 files in 2 programs (2 ok): 0 findings");
    assert!(!sandbox.read("base").contains("out."));
}

#[test]
fn folded_relations_still_show_a_change_and_their_totals_name_it() {
    let sandbox = Sandbox::new(&FILES);
    sandbox.run(&format!("{BLESS} --relations call_to")).exits(0);
    assert!(!sandbox.read("base").contains("relation literal"));
    sandbox.write("c/js/alone.ts", "export const one: number = 2;\n");
    let run = sandbox.run(&format!("{RUN} --relations call_to")).exits(1).prints("relations: (folded)\n");
    assert!(
        run.out.lines().any(|line| line.split_whitespace().eq(["literal", "folded", "+0"])),
        "{}",
        run.out
    );
    sandbox.run(&format!("{RUN} --relations cal_to")).refuses("did you mean `call_to`?");
    sandbox.run(&format!("{RUN} --relations dominates")).refuses("has no digest");
}

#[cfg(unix)]
#[test]
fn reports_keep_a_users_text_as_text() {
    let sandbox = blessed();
    sandbox.write("r.dl", RULES.replace("this runs a shell", "<b>]]> & `x` | @me\\n# y"));
    sandbox.write("c/<i>\"\x1b|.yak", "exec.System(1)");
    sandbox.run(&format!("{RUN} --junit out/j.xml --summary out/s.md")).exits(1);
    let (junit, summary) = (sandbox.read("out/j.xml"), sandbox.read("out/s.md"));
    for part in [
        r#"<testsuite name="ssalog corpus" tests="8" failures="2" errors="0""#,
        r#"name="&lt;i&gt;&quot;\x1b|.yak""#,
        "<failure type=\"difference\" message=\"the input is new\">",
        r"&lt;b&gt;]]&gt; &amp; `x` | @me\n# y [shell]</failure>",
        "<system-out>its status is syntax-error</system-out>",
    ] {
        assert!(junit.contains(part), "{part} is not in {junit}");
    }
    for part in [
        "**Differences in 2 files: 1 new finding, 1 altered finding, 1 changed input.**",
        r#"| new | `<i>"\x1b\|.yak:1:1` | `` <b>]]> & `x` \| @me\n# y [shell] `` |"#,
        "| `broken.yak` | syntax-error |",
        "### Slowest programs",
        "| `js/main.js` | 2 | ",
    ] {
        assert!(summary.contains(part), "{part} is not in {summary}");
    }
}

#[test]
fn a_run_that_cannot_be_done_says_why() {
    let sandbox = Sandbox::new(&FILES);
    sandbox.write("empty/x.txt", "");
    sandbox.run(RUN).refuses("there is no baseline at base; --bless writes one");
    sandbox.run("corpus run c").refuses("--baseline");
    sandbox.run("corpus run empty -o base").refuses("no source files in empty");
    sandbox.run("corpus run nowhere -o base").refuses("cannot read nowhere");
    sandbox.run("corpus run c/a.yak -o base").refuses("name a folder or a manifest");
    sandbox.run("corpus run c --baseline r.dl --bless").refuses("will not replace r.dl");
    sandbox.run("corpus run c --baseline c/js --bless").refuses("it is a folder");
    sandbox.run(&format!("{BLESS} --junit ./base")).refuses("named for two purposes");
    assert_eq!(sandbox.read("r.dl"), RULES);
}

#[test]
fn a_corpus_run_gives_files_the_roles_and_findings_that_check_does() {
    let rule = "rule(\"eval\", \"error\", \"x\").\nfinding(\"eval\", c, \"y\") :- call_to(c, \"eval\").";
    let sandbox = Sandbox::new(&[
        ("r.dl", rule),
        ("c/package.json", r#"{"name": "shop", "main": "app.js"}"#),
        ("c/app.js", "exports.run = function (x) { eval(x); };"),
        ("c/app.test.js", "eval(require('./app'));"),
        // Each of these has its role because of a file in another program.
        ("c/dist/app.js", "eval(x);"),
        ("c/vendor/alone.js", "eval(x);"),
        ("c/vendor/orders.js", "require('../app'); require('./missing');"),
    ]);
    let places = |flags: &str| {
        let run = sandbox.run(&format!("check c --rules r.dl --format json {flags}")).json();
        let path = |finding: &serde_json::Value| finding["path"].as_str().unwrap()[2..].to_owned();
        Vec::from_iter(run["findings"].as_array().unwrap().iter().map(path))
    };
    let recorded = || {
        let base = sandbox.read("base");
        let blocks = base.split("\nfile ").filter(|block| block.contains("\n  finding eval"));
        Vec::from_iter(blocks.map(|block| block.split(' ').next().unwrap().to_owned()))
    };
    let run = sandbox.run(BLESS).exits(0).tells("recorded no findings in 1 vendored or generated file");
    run.tells(
        "1 import of the project's own found no file in the corpus, such as `./missing` in vendor/orders.js",
    );
    assert_eq!(recorded(), ["app.js", "app.test.js", "vendor/alone.js"]);
    assert_eq!(recorded(), places(""));
    sandbox.run(&format!("{RUN} --tests linked")).exits(1).prints("app.test.js: the setting `tests` changed");
    sandbox.run(&format!("{BLESS} --all-roles")).prints("dist/app.js: the setting `all-roles` changed");
    assert_eq!(recorded(), places("--all-roles"));
}

#[test]
fn a_corpus_has_the_sources_that_check_finds() {
    let sandbox = Sandbox::new(&[
        ("c/App.vue", "<script>import { one } from './lib.js';</script><template>{{ one }}</template>"),
        ("c/lib.js", "export const one = 1;"),
        ("c/empty.svelte", "<p>Hello</p>"),
        ("c/page.html", "<script>show(1)</script>"),
        ("c/plain.html", "<p>Hello</p>"),
        ("c/tool", "#!/usr/bin/env node\nrequire('./lib.js');"),
        ("c/._lib.js", "\0\0"),
        ("c/tsconfig.json", "{"),
        ("c/typed.ts", "import 'alias';"),
    ]);
    sandbox.write("c/latin.js", b"// caf\xE9\nshow(2);");
    sandbox
        .run("corpus run c -o base")
        .exits(0)
        .tells("ran 7 files in 5 programs (7 ok)")
        .tells("tsconfig.json");
    sandbox.run("check c").tells("checked 7 files");
}

#[test]
fn scripts_in_two_programs_share_their_globals_in_any_shard() {
    let rule = "rule(\"number\", \"note\", \"x\").\n\
                finding(\"number\", c, \"y\") :- call_to(c, \"console.log\"), argument(c, 0, v), type_of(v, \"number\").";
    let sandbox =
        Sandbox::new(&[("r.dl", rule), ("c/a.js", "var n = 0; function f() { console.log(n) } f()")]);
    sandbox.run(BLESS).exits(0).tells("1 finding");
    sandbox.write("c/b.js", "n = 'text'");
    sandbox.run("check c --rules r.dl").exits(0);
    for number in 1..=2 {
        sandbox.run(&format!("corpus run c --rules r.dl --shard {number}/2 -o {number}")).exits(0);
    }
    sandbox.run("corpus merge 1 2 --baseline base").exits(1).tells("1 lost finding");
}
