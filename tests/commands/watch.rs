//! `--watch`: each change brings a new answer.

use std::io::{BufRead, BufReader};
use std::process::Child;
use std::sync::mpsc;
use std::time::Duration;

use crate::sandbox::{RULES, Sandbox};

/// Only a test that fails waits so long.
const PATIENCE: Duration = Duration::from_secs(120);

struct Watching(Child, mpsc::Receiver<String>);

impl Watching {
    fn start(sandbox: &Sandbox, arguments: &str) -> Watching {
        let (output, input) = std::io::pipe().unwrap();
        let child =
            sandbox.command(arguments).stdout(input.try_clone().unwrap()).stderr(input).spawn().unwrap();
        let (sender, lines) = mpsc::channel();
        std::thread::spawn(move || {
            BufReader::new(output).lines().try_for_each(|line| sender.send(line.unwrap()))
        });
        Watching(child, lines)
    }

    /// Reads up to the end of a run that says this.
    #[track_caller]
    fn says(&self, text: &str) {
        for wanted in [text, "watching for changes"] {
            while !self.1.recv_timeout(PATIENCE).expect(text).contains(wanted) {}
        }
    }
}

impl Drop for Watching {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

#[test]
fn check_runs_again_for_sources_and_rules() {
    let sandbox = Sandbox::new(&[("src/a.yak", "println(1)\n"), ("rules/r.dl", RULES), ("part.yak", "")]);
    let watching = Watching::start(&sandbox, "check src --rules rules/r.dl --watch --format github");
    watching.says("1 finding");
    sandbox.write("src/new/deep/b.yak", "include \"part.yak\"\nprintln(2)\n");
    watching.says("2 findings");
    sandbox.write("part.yak", "println(3)\n");
    watching.says("3 findings");
    sandbox.write("rules/r.dl", "rule(");
    watching.says("error");
    sandbox.write("rules/r.dl", RULES.replace("this prints", "mended"));
    watching.says("mended");
    std::fs::remove_dir_all(sandbox.path("src/new")).unwrap();
    watching.says("1 finding");
}

#[test]
fn query_runs_again_when_a_file_is_replaced() {
    let sandbox = Sandbox::new(&[("a.yak", "first()\n")]);
    let watching = Watching::start(&sandbox, "query 'call_to(_, name)' a.yak --watch");
    watching.says("first");
    sandbox.write("a.tmp", "second()\n");
    std::fs::rename(sandbox.path("a.tmp"), sandbox.path("a.yak")).unwrap();
    watching.says("second");
}

#[test]
fn it_sees_a_missing_import_or_folder_appear_and_a_base_of_the_settings_change() {
    let sandbox = Sandbox::new(&[
        ("package.json", "{}"),
        ("tsconfig.json", r#"{ "extends": "./base.json" }"#),
        ("base.json", "{}"),
        ("app/a.ts", "import '../shared/b';\nimport 'alias';\nfirst();\n"),
        ("c.ts", "third();\n"),
    ]);
    let watching = Watching::start(&sandbox, "query 'call_to(_, name)' app --watch");
    watching.says("first");
    sandbox.write("shared/b.ts", "second();\n");
    watching.says("second");
    sandbox.write("base.json", r#"{ "compilerOptions": { "paths": { "alias": ["./c.ts"] } } }"#);
    watching.says("third");
    std::fs::rename(sandbox.path("app"), sandbox.path("away")).unwrap();
    watching.says("error");
    std::fs::rename(sandbox.path("away"), sandbox.path("app")).unwrap();
    watching.says("first");
}
