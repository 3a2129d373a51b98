//! Finding and reading sources, good and bad, and writing results.

use pretty_assertions::assert_eq;

use crate::sandbox::{Run, Sandbox};

const FILES: &str = "file(path, _, status)";

#[test]
fn files_as_people_save_them_give_the_facts_of_a_clean_one() {
    let clean = "x = `a\nb` // 注释\nprintln(\"中\", x)\n";
    let sandbox = Sandbox::new(&[
        ("clean.yak", clean),
        ("crlf.yak", &clean.replace('\n', "\r\n")),
        ("cr.yak", &clean.replace('\n', "\r")),
        ("bom.yak", &format!("\u{FEFF}{clean}")),
        ("unended.yak", clean.trim_end()),
        ("插件/端口 扫描.yak", clean),
    ]);
    let goal = "argument(_, i, v), source_text(v, text), location(v, _, line, column)";
    let expected = sandbox.rows(goal, "clean.yak");
    assert!(expected.len() == 2 && expected[1].contains("\t`a\\nb`\t"), "{expected:?}");
    for path in ["crlf.yak", "cr.yak", "bom.yak", "unended.yak", "插件"] {
        assert_eq!(sandbox.rows(goal, path), expected, "{path}");
    }
    assert_eq!(sandbox.rows(FILES, "插件"), ["插件/端口 扫描.yak\tok"]);
}

#[test]
fn an_empty_file_is_a_program() {
    assert_eq!(Sandbox::new(&[("a.yak", "")]).rows("function(_, name)", "a.yak --strict"), ["main"]);
}

#[test]
fn a_broken_file_is_named_and_the_others_are_analysed() {
    let sandbox = Sandbox::new(&[("bad.yak", "x = 1\ny = (2 +\n"), ("good.yak", "println(1)")]);
    sandbox.write("wide.yak", b"x\0=\x001\0");
    let run = sandbox.run(&format!("query --format tsv '{FILES}' .")).exits(0);
    assert_eq!(run.rows(), ["bad.yak\tsyntax-error", "good.yak\tok", "wide.yak\tsyntax-error"]);
    run.tells("bad.yak:2:").tells("wide.yak:1:2");
    assert_eq!(sandbox.rows("call_to(_, name)", "."), ["println"]);
    sandbox.run("query 'call_to(_, name)' . --strict").exits(2).tells("2 files could not be analysed");
}

#[test]
fn paths_that_give_nothing_to_analyse_are_errors() {
    let sandbox = Sandbox::new(&[
        ("docs/notes.txt", ""),
        ("out/a.yak", ""),
        ("out/.gitignore", "*.yak"),
        ("a.yak", ""),
    ]);
    let query = |paths: &str| sandbox.run(&format!("query '{FILES}' {paths}"));
    query("a.yak nope.yak").refuses("cannot read nope.yak");
    query("docs").refuses("no source files in docs");
    query("out").refuses("a .gitignore excludes the 1 there");
    query("docs a.yak").exits(0).tells("warning: no source files in docs");
}

#[test]
fn gitignore_is_honoured_unless_a_file_is_named() {
    let sandbox = Sandbox::new(&[
        (".gitignore", "/src/made/\n*.tmp.yak\n"),
        ("src/a.yak", ""),
        ("src/b.tmp.yak", ""),
        ("src/made/c.yak", ""),
    ]);
    assert_eq!(sandbox.rows(FILES, "."), ["src/a.yak\tok"]);
    assert_eq!(sandbox.rows(FILES, "src"), ["src/a.yak\tok"]);
    assert_eq!(sandbox.rows(FILES, "src src/b.tmp.yak"), ["src/a.yak\tok", "src/b.tmp.yak\tok"]);
}

#[test]
fn a_gitignore_above_a_repository_does_not_count() {
    let sandbox = Sandbox::new(&[(".gitignore", "*\n"), ("project/.git/HEAD", ""), ("project/a.yak", "")]);
    assert_eq!(sandbox.rows(FILES, "project"), ["project/a.yak\tok"]);
}

#[test]
fn output_is_the_same_for_any_threads_order_or_repeats() {
    let sandbox = Sandbox::new(&[]);
    for number in 0..12 {
        sandbox.write(format!("d{}/{number}.yak", number % 2), "println(1)\n".repeat(40 - 3 * number));
    }
    let one = sandbox.rows("call_to(c, _), location(c, path, line, _)", "d0 d1 --jobs 1");
    assert_eq!(one.len(), 282);
    assert_eq!(
        sandbox.rows("call_to(c, _), location(c, path, line, _)", "d1/../d0/2.yak d1 ./d0 . --jobs 4"),
        one
    );
}

#[test]
fn an_include_is_sought_in_the_working_directory_and_then_beside_its_file() {
    let sandbox = Sandbox::new(&[
        (
            "app/main.yak",
            "include \"first.yak\"\ninclude \"second.yak\"\ninclude \"./main.yak\"\ninclude \"gone.yak\"\ninclude \"app\"",
        ),
        ("first.yak", ""),
        ("app/first.yak", "x = 1"),
        ("app/second.yak", "y = 2"),
    ]);
    let run = sandbox.run(&format!("query --format tsv '{FILES}' app/main.yak")).exits(0);
    assert_eq!(run.rows(), ["app/main.yak\tok", "app/second.yak\tok", "first.yak\tok"]);
    assert_eq!(run.err.lines().count(), 3, "{}", run.err);
    run.tells("twice").tells("warning: app/main.yak:4:").tells("it is a folder, not a regular file");
}

#[test]
fn a_limit_names_its_flag() {
    let nested = |depth| format!("x = {}1{}", "[".repeat(depth), "]".repeat(depth));
    let sandbox = Sandbox::new(&[("deep.yak", &nested(100_000)), ("fair.yak", &nested(1500))]);
    let query = |rest: &str| sandbox.run(&format!("query --format tsv '{FILES}' {rest}")).exits(0);
    query("deep.yak").prints("limited").tells("--max-nesting");
    query("fair.yak --max-nesting 4000").prints("ok");
    query(". --max-file-size 1K").prints("fair.yak\tlimited").tells("--max-file-size");
}

#[test]
fn models_are_loaded_and_their_mistakes_shown() {
    let model = "language = \"yak\"\n[functions]\n\"my.size\" = { type = \"() -> int\", effect = \"io\" }\n";
    let sandbox = Sandbox::new(&[
        ("a.yak", "my.size()"),
        ("m.toml", model),
        ("bad.toml", &model.replace("effect", "efect")),
    ]);
    assert_eq!(sandbox.rows("call_to(_c, _), type_of(_c, t)", "a.yak --models m.toml"), ["int"]);
    sandbox.run("query 'pure(f)' a.yak --models bad.toml").refuses("bad.toml:3:");
    sandbox.run("query 'pure(f)' a.yak --models none.toml").refuses("cannot read none.toml");
}

#[test]
fn a_closed_pipe_is_no_error() {
    let sandbox = Sandbox::new(&[("a.yak", "println(1)")]);
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let run =
        Run::from(sandbox.command("query 'location(n, p, l, c)' a.yak").stdout(writer).output().unwrap());
    assert_eq!(run.exits(0).err, "");
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_fails_the_command() {
    let full = std::fs::File::options().write(true).open("/dev/full").unwrap();
    let output = Sandbox::new(&[]).command("schema").stdout(full).output().unwrap();
    Run::from(output).refuses("cannot write the output: no space left");
}

#[cfg(unix)]
#[test]
fn pipes_and_bad_links_are_named_and_never_waited_on() {
    use std::os::unix::fs::symlink;
    let sandbox = Sandbox::new(&[("src/a.yak", "include \"pipe.yak\"")]);
    symlink(".", sandbox.path("src/again")).unwrap();
    symlink("nowhere", sandbox.path("src/dangling.yak")).unwrap();
    symlink("itself.yak", sandbox.path("src/itself.yak")).unwrap();
    assert!(
        std::process::Command::new("mkfifo").arg(sandbox.path("src/pipe.yak")).status().unwrap().success()
    );
    let run = sandbox.run(&format!("query --format tsv '{FILES}' src")).exits(0);
    let unreadable = ["dangling", "itself", "pipe"].map(|name| format!("src/{name}.yak\tunreadable"));
    assert_eq!(run.rows()[1..], unreadable);
    run.tells("src/again: it is a symbolic link that loops").tells("src/pipe.yak: it is a named pipe");
}

#[test]
fn a_malformed_byte_is_read_as_the_runtime_reads_it() {
    let sandbox = Sandbox::new(&[]);
    let text = b"// \xA9 M\xFCller \xD6\xD0\xCE\xC4\nf(\"a\xE4\xB8z\")\n";
    for (path, constant) in [("a.js", "a\u{FFFD}z"), ("a.yak", "a\u{FFFD}\u{FFFD}z")] {
        sandbox.write(path, text);
        let goal = "argument(_, _, _v), constant(_v, text), span(_v, _, start, end)";
        assert_eq!(sandbox.rows(goal, &format!("{path} --strict")), [format!("{constant}\t19\t25")]);
    }
    sandbox.write("r.dl", b".decl p(x: symbol)\np(\"M\xFCller\").\n");
    sandbox.run("query 'p(x)' a.js --rules r.dl").refuses("r.dl: it is not UTF-8 (see line 2)");
}

#[test]
fn a_span_is_an_offset_in_the_file_however_it_is_saved() {
    let clean = "// é\n// b\nf(`a\nb`)\n";
    let crlf = clean.replace('\n', "\r\n");
    let wide: Vec<u8> = format!("\u{FEFF}{crlf}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let goal =
        "argument(_c, _, _v), constant(_v, text), location(_c, _, line, column), span(_c, _, start, end)";
    for (bytes, span) in [
        (clean.as_bytes(), "11\t19"),
        (crlf.as_bytes(), "13\t22"),
        (format!("\u{FEFF}{clean}").as_bytes(), "14\t22"),
        (&wide, "26\t44"),
    ] {
        let sandbox = Sandbox::new(&[]);
        sandbox.write("a.js", bytes);
        sandbox.run("facts a.js -o db").exits(0);
        for from in ["a.js", "--facts db"] {
            assert_eq!(sandbox.rows(goal, from), [format!("a\\nb\t3\t1\t{span}")]);
        }
    }
}

#[test]
fn a_check_on_how_code_is_written_finds_the_same_under_crlf() {
    let text =
        "switch YAK_DIR {\ncase \"a\":\ncase \"b\": println(1)\ncase \"c\": case \"d\": println(2)\n}\n";
    let findings =
        |text: &str| Sandbox::new(&[("a.yak", text)]).run("check . --format json").prints("empty-case").out;
    assert_eq!(findings(&text.replace('\n', "\r\n")), findings(text));
}

#[test]
fn files_that_only_look_like_sources_are_none() {
    let sandbox = Sandbox::new(&[
        ("a.ts", "Go()"),
        ("cast.ts", "<TS>x"),
        (".#a.ts", "user@host.1234"),
        ("._a.js", "\0\x05\x16\x07"),
        ("de.ts", "\u{FEFF}<?xml version=\"1.0\"?>\n<TS/>"),
        ("fr.ts", "<!DOCTYPE TS><TS/>"),
    ]);
    let packet = [&b"\x47\x40\0\x10"[..], &[0xFF; 184]].concat();
    sandbox.write("clip.ts", packet.repeat(9));
    sandbox.write("camera.mts", [&[0; 4][..], &packet].concat().repeat(9));
    #[cfg(unix)]
    std::os::unix::fs::symlink("user@host.1234", sandbox.path(".#b.js")).unwrap();
    let run = sandbox.run(&format!("query --format tsv '{FILES}' .")).exits(0);
    assert_eq!((run.rows(), run.err), (vec!["a.ts\tok".into(), "cast.ts\tok".into()], String::new()));
}

#[test]
fn a_node_modules_that_nothing_installs_is_named() {
    let files = ["package.json", "a.js", "node_modules/b/index.js", "packages/node_modules/c/index.js"];
    let run = Sandbox::new(&files.map(|path| (path, "{}"))).run("check .").exits(0);
    assert_eq!(run.err.matches("node_modules").count(), 1, "{}", run.err);
    run.tells("packages/node_modules is left out");
}

#[test]
fn a_submodule_that_is_not_checked_out_is_named() {
    let sandbox = Sandbox::new(&[("a.js", ""), (".gitmodules", "[submodule \"x\"]\n\tpath = lib/x\n")]);
    for folder in ["lib/x", "lib/empty"] {
        std::fs::create_dir_all(sandbox.path(folder)).unwrap();
    }
    let run = sandbox.run("check .").exits(0).tells("lib/x is a git submodule");
    assert!(!run.err.contains("lib/empty"), "{}", run.err);
}
