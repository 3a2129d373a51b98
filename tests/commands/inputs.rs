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
    sandbox.write("gbk.yak", b"x = 1\n// \xD6\xD0\xCE\xC4\n");
    sandbox.write("wide.yak", b"\xFF\xFEx\0");
    let run = sandbox.run(&format!("query --format tsv '{FILES}' .")).exits(0);
    assert_eq!(
        run.rows(),
        ["bad.yak\tsyntax-error", "gbk.yak\tunreadable", "good.yak\tok", "wide.yak\tunreadable"]
    );
    run.tells("bad.yak:2:")
        .tells("gbk.yak: it is not UTF-8 (byte 0xD6 on line 2)")
        .tells("wide.yak: it is UTF-16");
    assert_eq!(sandbox.rows("call_to(_, name)", "."), ["println"]);
    sandbox.run("query 'call_to(_, name)' . --strict").exits(2).tells("3 files could not be analysed");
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
    query("docs/notes.txt").refuses("unsupported extension");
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
fn scripts_inside_markup_are_not_skipped_in_silence() {
    let files = ["a.js", "b.vue", "c/d.VUE", "e.svelte", "f.html", "old/g.astro"].map(|path| (path, ""));
    let sandbox = Sandbox::new(&files);
    sandbox.write(".gitignore", "old/");
    let run = sandbox.run("check .").exits(0).tells("checked 1 file");
    let run = run.tells("skipped 2 .vue files in .:").tells("skipped 1 .svelte file in .:");
    assert_eq!(run.err.matches("skipped").count(), 2);
    sandbox.run("check c").refuses("no source files in c");
}
