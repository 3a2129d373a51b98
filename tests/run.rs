//! `ssalog run`, as a user of Soufflé would call it.

use std::fs;
use std::process::{Command, Stdio};

use pretty_assertions::assert_eq;
use tempfile::TempDir;

struct Project(TempDir);

struct Outcome {
    code: Option<i32>,
    stdout: String,
    stderr: String,
}

impl Project {
    fn new(files: &[(&str, &[u8])]) -> Project {
        let folder = TempDir::new().unwrap();
        for (name, content) in files {
            let path = folder.path().join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, content).unwrap();
        }
        Project(folder)
    }

    fn command(&self, args: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_ssalog"));
        command.current_dir(self.0.path()).args(["run", "p.dl"]).args(args);
        command
    }

    fn run(&self, args: &[&str]) -> Outcome {
        let output = self.command(args).output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Outcome { code: output.status.code(), stdout: text(output.stdout), stderr: text(output.stderr) }
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.0.path().join(name)).unwrap()
    }
}

const PATHS: &[u8] = b".decl edge, path(from: number, to: symbol)
.input edge
.output path
.printsize path
path(a, b) :- edge(a, b).
path(a, c) :- path(a, b), edge(to_number(b), c).
";

#[test]
fn files_as_people_save_them_give_one_result() {
    let clean = b"10\t-2\n-2\t3\n";
    for facts in [
        &clean[..],
        b"10\t-2\r-2\t3\r",
        b"10\t-2\r\n-2\t3\r\n",
        b"\xEF\xBB\xBF10\t-2\n-2\t3",
        b"10\t-2\r\n\n-2\t3\n  \n\n",
    ] {
        let project = Project::new(&[("p.dl", PATHS), ("事实/edge.facts", facts)]);
        let outcome = project.run(&["-F", "事实", "-Dout", "-j4"]);
        assert_eq!((outcome.code, &*outcome.stdout, &*outcome.stderr), (Some(0), "path\t3\n", ""));
        assert_eq!(project.read("out/path.csv"), "-2\t3\n10\t-2\n10\t3\n");
    }
}

#[test]
fn results_can_be_printed() {
    let outcome = Project::new(&[("p.dl", PATHS), ("edge.facts", b"1\t2\n")]).run(&["-D", "-", "--profile"]);
    assert_eq!(
        outcome.stdout,
        "---------------\npath\nfrom\tto\n===============\n1\t2\n===============\npath\t1\n"
    );
    assert!(outcome.stderr.contains("path (p.dl:5)"), "{}", outcome.stderr);
}

#[test]
fn a_malformed_fact_file_is_named_with_its_place() {
    for (facts, told) in [
        (&b"1\t2\nx1\t3\n"[..], ["`x1` is not a value of type `number`", "edge.facts:2:1"]),
        (b"1\t2\n2\t3\n3,4\n", ["`edge` needs 2 fields, and this line has 1", "edge.facts:3:1"]),
        (b"1\0\t\x002\0", ["UTF-16", "edge.facts"]),
    ] {
        let project = Project::new(&[("p.dl", PATHS), ("edge.facts", facts)]);
        let outcome = project.run(&[]);
        assert!(
            outcome.code == Some(2) && told.iter().all(|it| outcome.stderr.contains(it)),
            "{}",
            outcome.stderr
        );
        assert!(!project.0.path().join("path.csv").exists());
    }
    let outcome = Project::new(&[("p.dl", PATHS)]).run(&[]);
    assert!(outcome.code == Some(2) && outcome.stderr.contains("-F names the folder"), "{}", outcome.stderr);
    let project = Project::new(&[("p.dl", PATHS), ("edge.facts", b"1\t2\t3\n")]);
    assert!(project.run(&[]).stderr.contains("edge.facts:1:5"));
    assert_eq!(project.run(&["-w"]).stderr, "");
}

#[test]
fn a_comma_between_brackets_is_no_delimiter_unless_fields_may_be_quoted() {
    let run = |options: &str, facts: &[u8]| {
        let program = format!(".decl t(a: symbol, b: symbol) .input t({options}) .output t");
        Project::new(&[("p.dl", program.as_bytes()), ("t.facts", facts)]).run(&["-D", "-"])
    };
    assert!(run(r#"delimiter=",""#, b"f[a,b],c\n").stdout.contains("\nf[a,b]\tc\n"));
    assert!(run(r#"delimiter=",""#, b"a,b[,c\n").stderr.contains("is never closed"));
    assert!(run("rfc4180=true", b"f[a,b]\n").stdout.contains("\nf[a\tb]\n"));
}

#[test]
fn quoted_fields_and_records_survive_a_round_trip() {
    let program = br#".type L = [name: symbol, rest: L]
.decl t(text: symbol, list: L, size: float)
.input t(filename="in.csv", rfc4180=true, headers=true, columns="3:1:0")
.output t(rfc4180=true, headers=true)
.output t(filename="plain.txt", delimiter="|")"#;
    let facts = b"header\n1.5,\"[\"\"a,]\"\", [b, nil]]\",skipped,\"two\nlines, \"\"quoted\"\"\"\n";
    let project = Project::new(&[("p.dl", program), ("in.csv", facts)]);
    assert_eq!(project.run(&[]).stderr, "");
    let row = "\"two\nlines, \"\"quoted\"\"\",\"[\"\"a,]\"\", [\"\"b\"\", nil]]\",1.5\n";
    assert_eq!(project.read("t.csv"), format!("text,list,size\n{row}"));
    assert_eq!(project.read("plain.txt"), "two\nlines, \"quoted\"|[a,], [b, nil]]|1.5\n");
}

#[test]
fn includes_and_macros_come_from_the_command_line() {
    let project = Project::new(&[
        ("p.dl", b"#include \"a.dl\"\n#include \"lib/b.dl\"\n#ifdef ON\nn(LIMIT).\n#endif\n"),
        ("lib/a.dl", b"#include \"../lib/b.dl\"\n"),
        ("lib/b.dl", b".once\n.decl n(x: number) .output n\n"),
    ]);
    assert_eq!(project.run(&["-I", "lib", "-M", "ON LIMIT=7"]).stderr, "");
    assert_eq!(project.read("n.csv"), "7\n");
}

#[test]
fn a_rule_that_counts_for_ever_is_stopped() {
    let project = Project::new(&[("p.dl", b".decl n(x: number) .output n\nn(0).\nn(x + 1) :- n(x).\n")]);
    for (flag, value) in [("--max-tuples", "1000"), ("--max-seconds", "0.2")] {
        let outcome = project.run(&[flag, value]);
        let is_named = outcome.stderr.contains("a rule for `n`") && outcome.stderr.contains(flag);
        assert!(outcome.code == Some(2) && is_named, "{}", outcome.stderr);
    }
}

#[test]
fn threads_that_share_a_join_share_its_budget() {
    // The first rows give little, so the threads take many of the others at once.
    let program = b".decl a, b, t(x: number, y: number) .printsize t
a(x, 0) :- x = range(0, 32). a(x, 1) :- x = range(32, 60000).
b(0, range(0, 1000)). b(1, range(0, 2000)).
t(x, z) :- a(x, y), b(y, z).";
    let outcome = Project::new(&[("p.dl", program)]).run(&["-j4", "--max-tuples", "1000000"]);
    let count = outcome.stderr.split_once("stopped here, with ").and_then(|it| it.1.split(' ').next());
    assert!(count.unwrap().parse::<u32>().unwrap() < 2_000_000, "{}", outcome.stderr);
}

#[test]
fn a_magic_relation_is_computed_only_where_it_is_asked() {
    let program = b".decl step, path(a: number, b: number) magic .decl answer(b: number) .printsize answer
step(x, x + 1) :- x = range(0, 1000).
path(a, b) :- step(a, b).
path(a, c) :- path(a, b), step(b, c).
answer(b) :- path(900, b).";
    assert_eq!(Project::new(&[("p.dl", program)]).run(&["--max-tuples", "2000"]).stdout, "answer\t100\n");
    let lifted = Project::new(&[("p.dl", program)]).run(&["--max-tuples", "0", "--max-seconds", "0"]);
    assert_eq!(lifted.stdout, "answer\t100\n");
}

#[test]
fn a_closed_pipe_is_not_an_error() {
    let project = Project::new(&[("p.dl", b".decl n(x: number) .output n n(range(0, 100000)).")]);
    let mut child = project.command(&["-D-"]).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    drop(child.stdout.take());
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), &output.stderr[..]), (Some(0), &b""[..]));
}

#[test]
fn compressed_files_are_written_and_read() {
    let first =
        b".decl p(s: symbol, n: number) p(\"a b\", 1). .output p(compress=true, filename=\"p.facts\")";
    let project = Project::new(&[("p.dl", first)]);
    assert_eq!(project.run(&[]).code, Some(0));
    let packed = fs::read(project.0.path().join("p.facts")).unwrap();
    assert!(packed.starts_with(b"\x1f\x8b"));

    let second = b".decl p(s: symbol, n: number) .input p .output p";
    let project = Project::new(&[("p.dl", second), ("p.facts", &packed)]);
    assert_eq!((project.run(&[]).code, &*project.read("p.csv")), (Some(0), "a b\t1\n"));
    let outcome = Project::new(&[("p.dl", second), ("p.facts", &packed[..packed.len() - 6])]).run(&[]);
    assert!(outcome.code == Some(2) && outcome.stderr.contains("p.facts"), "{}", outcome.stderr);
}
