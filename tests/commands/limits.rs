//! Input that is too deep, too large, hostile or not a file at all, and output that cannot be written.

use pretty_assertions::assert_eq;

use crate::sandbox::{RULES, Run, Sandbox};

const FILES: &str = "query --format tsv 'file(path, _, status)'";

fn nest(before: &str, after: &str, times: usize) -> String {
    format!("x = {}1{}\n", before.repeat(times), after.repeat(times))
}

/// Texts after which only a parser can tell what is code.
const MISLEADING: [&str; 6] =
    ["", "{}\n/[/*]/.test(s);\n", "{} /`/\n", "// c\u{2028}", "for await (a of b) /`/\n", "<a>/*</a>\n"];

/// Runs under a cap on memory, so that a guard which fails takes nothing else down.
#[cfg(target_os = "linux")]
fn capped(sandbox: &Sandbox, megabytes: usize, command: &str) -> Run {
    let script = format!("ulimit -c 0; ulimit -d {}; exec \"$0\" {command} --jobs 1", megabytes << 10);
    let mut shell = std::process::Command::new("sh");
    shell.env("SSALOG_NO_CACHE", "1");
    shell.args(["-c", &script, env!("CARGO_BIN_EXE_ssalog")]).current_dir(sandbox.path(""));
    Run::from(shell.output().unwrap())
}

#[cfg(target_os = "linux")]
#[test]
fn nesting_and_backtracking_are_refused_wherever_they_hide() {
    let hostile = [
        nest("[\"]\", ", "]", 20_000),
        nest("a => ", "", 20_000),
        nest("f<(a = ", "", 40),
        format!("x = [{}]", "a < b, ".repeat(5000)),
    ];
    let sandbox = Sandbox::new(&[("z.js", "f()"), ("page.vue", &format!("<script lang=ts>{}", hostile[2]))]);
    for (row, start) in MISLEADING.iter().enumerate() {
        for (column, text) in hostile.iter().enumerate() {
            sandbox.write(format!("{row}{column}.tsx"), format!("{start}{text}"));
        }
    }
    let run = capped(&sandbox, 1000, &format!("{FILES} . --max-nesting 20")).exits(0);
    let (last, refused) = run.rows().split_last().map(|(last, rest)| (last.clone(), rest.to_vec())).unwrap();
    assert!(last == "z.js\tok" && refused.iter().all(|row| row.ends_with("\tlimited")), "{}", run.out);
    assert_eq!(run.err.matches("--max-nesting").count(), MISLEADING.len() * hostile.len() + 1);
}

#[test]
fn what_only_looks_nested_is_not_refused() {
    let brackets = "[(<".repeat(100_000);
    let text = format!("{{}}\n/[/*]/.test('{brackets}'); x = <a>{}</a> // {brackets}", "(".repeat(100_000));
    Sandbox::new(&[("a.tsx", &text)]).run(&format!("{FILES} . --strict")).exits(0);
}

#[cfg(target_os = "linux")]
#[test]
fn running_out_of_memory_is_said_and_is_a_failure() {
    let sandbox = Sandbox::new(&[("a.js", "f()")]);
    std::fs::File::create(sandbox.path("b.js")).unwrap().set_len(1 << 30).unwrap();
    capped(&sandbox, 300, "check . --max-file-size 2G").refuses("out of memory");
}

#[test]
fn deep_jsx_meets_the_limit_on_nesting() {
    let sandbox = Sandbox::new(&[]);
    for path in ["a.jsx", "a.tsx"] {
        let status = |text: String| {
            sandbox.write(path, text);
            sandbox.run(&format!("{FILES} {path}")).exits(0)
        };
        for (before, after) in [("<a>", "</a>"), ("<>", "</>"), ("<a.b c={", "}/>"), ("<a {...b} c={", "}/>")]
        {
            status(nest(before, after, 40)).prints("\tok");
            status(nest(before, after, 600)).tells("nested more than 500 levels");
            status(nest(before, after, 20_000)).tells("nested more than 500 levels");
        }
    }
    sandbox.write("b.js", nest("a + ", "", 20_000));
    sandbox.run(&format!("{FILES} b.js --max-nesting 20")).tells("chains more than 10000 operators\n");
}

#[test]
fn long_lists_and_chains_are_not_nesting() {
    let arms: String = (1..5000).map(|arm| format!(" else if (a == {arm}) {{ f() }}")).collect();
    let chain = format!("a = g()\nif (a == 0) {{ f() }}{arms}\n");
    let typed =
        format!("x = [{}]\n{}", "1 << 2, a < b && c, f<T>(), ".repeat(1100), "y = a < b\n".repeat(1100));
    let quotes = format!("x = <a>{}</a>", "\\'".repeat(100_000));
    let sandbox = Sandbox::new(&[("a.js", &chain), ("a.yak", &chain), ("b.ts", &typed), ("c.js", &quotes)]);
    sandbox.run(&format!("{FILES} . --strict")).exits(0);
}

#[test]
fn an_include_counts_the_nesting_around_it() {
    let inside = |path| format!("{}\ninclude \"{path}\"\n{}", "if p {".repeat(8), "}".repeat(8));
    let sandbox = Sandbox::new(&[
        ("a.yak", &inside("b.yak")),
        ("b.yak", &inside("c.yak")),
        ("c.yak", &inside("d.yak")),
    ]);
    sandbox.run(&format!("{FILES} a.yak --max-nesting 20")).prints("limited").tells("the limit of 20 levels");
}

#[test]
fn one_flag_raises_the_limits_on_rules() {
    let types: String = (0..150).map(|at| format!(".type T{at} <: T{}\n", at + 1)).collect();
    for rules in [
        format!("p({}1{}).", "(".repeat(900), ")".repeat(900)),
        format!("p(1{}).", " * 1".repeat(900)),
        format!("p(1). p(1) :- p(1){}.", ", 1 < 2".repeat(600)),
        format!("p(1). p(1) :- {}p(1){}.", "!(!(".repeat(200), "))".repeat(200)),
        format!("#if {}1{}\np(1).\n#endif", "(".repeat(900), ")".repeat(900)),
        format!("{types}.type T150 <: number p(1)."),
    ] {
        let sandbox =
            Sandbox::new(&[("p.dl", &format!(".decl p(x: number) .printsize p\n{rules}")), ("a.yak", "")]);
        sandbox.run("run p.dl").refuses("raise `--max-rule-size` from 500");
        sandbox.run("run p.dl --max-rule-size 5000").exits(0).prints("p\t1");
        assert_eq!(sandbox.rows("p(x)", "a.yak --rules p.dl --max-rule-size 5000"), ["1"]);
    }
}

#[test]
fn a_runaway_rule_is_given_up_at_the_same_program_for_any_threads() {
    let runaway = r#"rule("up", "note", "Counts"). .decl n(c: Value, i: number)
        n(c, 0) :- call_to(c, "loop"). n(c, i + 1) :- n(c, i).
        finding("up", c, "counted") :- n(c, -1) ; call_to(c, "println")."#;
    let sandbox = Sandbox::new(&[("r.dl", &format!("{RULES}{runaway}"))]);
    for number in 10..30 {
        sandbox
            .write(format!("{number}.yak"), if number % 2 == 0 { "println(1)" } else { "println(loop())" });
    }
    let check = |flags| {
        sandbox.run(&format!("check . --rules r.dl --max-tuples 500 --format github {flags}")).exits(2)
    };
    let counts = |run: &Run| {
        ["did not finish", "--max-overruns", "counted", "this prints"].map(|it| run.out.matches(it).count())
    };
    let (one, many) = (check("--jobs 1"), check("--jobs 8"));
    assert_eq!(counts(&one), [3, 14, 3, 20]);
    assert_eq!((one.out, one.err), (many.out, many.err));
    assert_eq!(counts(&check("--max-overruns 0")), [10, 0, 10, 20]);
}

#[test]
fn a_bundle_on_one_line_gives_a_narrow_report() {
    let bundle: String = (0..500).map(|at| format!("exec.System(\"é{at}\");")).collect();
    let sandbox = Sandbox::new(&[("a.yak", &bundle), ("r.dl", RULES)]);
    let column = bundle[..bundle.rfind("exec").unwrap()].chars().count() + 1;
    let run = sandbox.run("check --rules r.dl a.yak").exits(1).prints(&format!("a.yak:1:{column} "));
    assert!(run.out.lines().all(|line| line.chars().count() < 100), "{}", run.out);
}

#[test]
fn a_file_that_is_not_text_is_a_syntax_error() {
    let sandbox = Sandbox::new(&[]);
    sandbox.write("x.js", b"\x7fELF\x02\x01\x01\0\0\0\xff");
    sandbox.run("check x.js").exits(1).prints("syntax-error");
    sandbox.write("mixed.yak", "t = <<<A\r\nx\nA\n");
    sandbox.run("ir mixed.yak").refuses("mixes CRLF and LF");
}

#[test]
fn strings_survive_a_database() {
    let sandbox = Sandbox::new(&[
        ("a.yak", "f(\"a\\tb\\r\\n\\\"c\\\" \\\\n\\x00\", `'\t\n`, \" \", \"\")\n"),
        ("b.js", "f('a\\tb\\r\\n\"c\" \\\\n\\0\\u2028', `\t\n`, '\\ufeff')\n"),
    ]);
    let query = "query --format json 'argument(_, _, v), constant(v, text), source_text(v, written)'";
    let live = sandbox.run(&format!("{query} .")).exits(0).json();
    assert_eq!(live[0]["text"], "a\tb\r\n\"c\" \\n\0");
    assert_eq!(live.as_array().unwrap().len(), 7);
    sandbox.run("facts . -o db").exits(0);
    assert_eq!(sandbox.run(&format!("{query} --facts db")).exits(0).json(), live);
}

/// [`Run`] fails on an escape in either stream.
#[cfg(unix)]
#[test]
fn no_command_passes_an_escape_on() {
    let rules = "rule(\"r\", \"note\", \"\x1b[2J\").\nfinding(\"r\", v, t) :- constant(v, t).\n";
    let sandbox = Sandbox::new(&[
        (
            "\x1b[1m/a\x1b.yak",
            "f = x => x // \x1b[2J\nprintln(f(\"\x1b[2J\"), {\"\x1b\": 1}) // ok\ninclude \"\x1b\"\n",
        ),
        (
            "\x1b[1m/b\x1b.js",
            "const o = { '\x1b[2J'() {} }; o['\x1b[2J'](require('./\x1b'), require('\x1b').f())\n",
        ),
        ("\x1b[1m/c\x1b.yak", "\x1b[2J"),
        ("r\x1b.dl", rules),
    ]);
    let mut commands = vec!["facts . -o \x1b".to_owned(), "run \x1b.dl".to_owned(), "audit .".to_owned()];
    commands.extend(
        ["text", "json", "sarif", "github"]
            .map(|to| format!("check . --rules r\x1b.dl --profile --format {to}")),
    );
    commands.extend(
        ["table", "tsv", "csv", "json"]
            .map(|to| format!("query 'constant(v, t), file(p, _, _)' . -v --format {to}")),
    );
    commands.extend(
        ["test . --rules r\x1b.dl", "why 'finding(_, _, t), contains(\"J\", t)' . --rules r\x1b.dl"]
            .map(String::from),
    );
    for file in ["\x1b[1m/a\x1b.yak", "\x1b[1m/b\x1b.js"] {
        commands.extend(
            ["--values", "--optimize", "--format dot", "--format svg"]
                .map(|flag| format!("ir {file} {flag}")),
        );
        commands.push(format!("slice {file}:1"));
    }
    for command in commands {
        let run = sandbox.run(&command);
        assert!(
            run.out.contains("1b") || run.out.contains("1B") || run.err.contains("1b"),
            "{command}: {run:?}"
        );
    }
    sandbox
        .feed("repl .", ":load r\x1b.dl\nfinding(_, v, t)\n:rules\n:why constant(_, \"\x1b\")\n:\x1b\n")
        .prints("\\x1b");
}

#[cfg(unix)]
fn make_pipe(sandbox: &Sandbox, path: &str) {
    assert!(std::process::Command::new("mkfifo").arg(sandbox.path(path)).status().unwrap().success());
}

#[cfg(unix)]
#[test]
fn no_pipe_is_waited_on() {
    let sandbox = Sandbox::new(&[
        ("app/a.js", "require('./b')"),
        ("lib/b.js", ""),
        ("in.dl", ".decl p(x: number) .input p .printsize p"),
        ("out.dl", ".decl p(x: number) .output p"),
        ("stdin.dl", ".decl p(x: number) .input p(filename=\"/dev/stdin\") .printsize p"),
    ]);
    for path in ["app/package.json", "lib/.gitignore", "pipe.dl", "p.facts", "p.csv"] {
        make_pipe(&sandbox, path);
    }
    sandbox.run(&format!("{FILES} app")).exits(0).prints("app/a.js\tok");
    sandbox
        .run(&format!("{FILES} ."))
        .exits(2)
        .prints("app/a.js\tok")
        .tells("lib/.gitignore is a named pipe");
    for command in ["check lib", "run pipe.dl", "run in.dl", "run out.dl"] {
        sandbox.run(command).refuses("is a named pipe");
    }
    sandbox.run("run /dev/zero").refuses("not a regular file");
    sandbox.feed("run stdin.dl", "1\n2\n").exits(0).prints("p\t2");
}

#[cfg(unix)]
#[test]
fn links_that_double_at_each_level_are_followed_once() {
    let sandbox = Sandbox::new(&[("30/a.yak", "")]);
    for level in 0..30 {
        std::fs::create_dir(sandbox.path(level.to_string())).unwrap();
        for link in ["a", "b"] {
            std::os::unix::fs::symlink(format!("../{}", level + 1), sandbox.path(format!("{level}/{link}")))
                .unwrap();
        }
    }
    assert_eq!(sandbox.run(&format!("{FILES} .")).exits(0).rows(), ["30/a.yak\tok"]);
}

#[cfg(target_os = "linux")]
#[test]
fn names_in_another_encoding_stay_apart() {
    use std::os::unix::ffi::OsStrExt;
    let sandbox = Sandbox::new(&[("r.dl", RULES)]);
    for name in [b"\xD6\xD0.yak", b"\xCE\xC4.yak"] {
        sandbox.write(std::ffi::OsStr::from_bytes(name), "println(1)");
    }
    sandbox.run("check . --rules r.dl").exits(1).prints("\\xce\\xc4.yak:1:1").prints("\\xd6\\xd0.yak:1:1");
}

#[test]
fn a_malformed_package_file_is_named() {
    let sandbox = Sandbox::new(&[("a.js", "require('./b')"), ("b.js", ""), ("package.json", "{,")]);
    sandbox.run(&format!("{FILES} a.js")).exits(0).tells("package.json is malformed");
}

/// The shell caps the size of files, so that a write fails as on a full disk.
#[cfg(unix)]
#[test]
fn a_failed_write_leaves_the_earlier_results() {
    let program = |last| format!(".decl a, b(x: number) .output a, b a({last}). b(range(0, {last})).");
    let sandbox = Sandbox::new(&[("small.dl", &program(1)), ("large.dl", &program(9000)), ("a.yak", "f()")]);
    sandbox.write("b.yak", "g()\n".repeat(2000));
    sandbox.run("run small.dl -D out").exits(0);
    sandbox.run("facts a.yak -o out/db").exits(0);
    for command in ["run large.dl -D out", "facts b.yak -o out/db"] {
        let script = format!("trap '' XFSZ; ulimit -f 8; exec \"$0\" {command}");
        let mut shell = std::process::Command::new("sh");
        shell.env("SSALOG_NO_CACHE", "1");
        shell.args(["-c", &script, env!("CARGO_BIN_EXE_ssalog")]).current_dir(sandbox.path(""));
        Run::from(shell.output().unwrap()).refuses("cannot write");
    }
    let read = |path| std::fs::read_to_string(sandbox.path(path)).unwrap();
    assert_eq!([read("out/a.csv"), read("out/b.csv")], ["1\n", "0\n"]);
    assert_eq!(sandbox.rows("call_to(_, name)", "--facts out/db"), ["f"]);
    assert_eq!(sandbox.path("out").read_dir().unwrap().count(), 3);
}

/// The signal for a file over the shell's cap ends the process in the middle of a write.
#[cfg(target_os = "linux")]
#[test]
fn a_write_that_is_killed_leaves_nothing_behind() {
    let program = ".decl a, b(x: number) .output a, b a(1). b(range(0, 9000)).";
    let sandbox = Sandbox::new(&[("p.dl", program), ("a.yak", &"g()\n".repeat(2000))]);
    std::fs::create_dir(sandbox.path("out")).unwrap();
    for command in ["run p.dl -D out", "facts a.yak -o out/db", "explore a.yak -o out/page.html"] {
        let script = format!("ulimit -c 0; ulimit -f 8; exec \"$0\" {command}");
        let mut shell = std::process::Command::new("sh");
        shell.env("SSALOG_NO_CACHE", "1");
        shell.args(["-c", &script, env!("CARGO_BIN_EXE_ssalog")]).current_dir(sandbox.path(""));
        assert_eq!(Run::from(shell.output().unwrap()).code, None, "{command}");
        assert_eq!(sandbox.path("out").read_dir().unwrap().count(), 0, "{command}");
    }
}

/// A file without a name must stay open, so with few descriptors the rest get names.
#[cfg(unix)]
#[test]
fn a_database_has_more_files_than_may_be_open() {
    let sandbox = Sandbox::new(&[("a.yak", "f()")]);
    let mut shell = std::process::Command::new("sh");
    shell.env("SSALOG_NO_CACHE", "1");
    shell.args(["-c", "ulimit -n 32; exec \"$0\" facts a.yak -o db", env!("CARGO_BIN_EXE_ssalog")]);
    Run::from(shell.current_dir(sandbox.path("")).output().unwrap()).exits(0);
    assert_eq!(sandbox.rows("call_to(_, name)", "--facts db"), ["f"]);
    assert_eq!(sandbox.path("").read_dir().unwrap().count(), 2);
}
