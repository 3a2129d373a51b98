//! A scratch folder, and runs of `ssalog` in it.

use std::fs::File;
use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use rustix_openpty::rustix::termios::Winsize;

/// Reports each call of `exec.System`, and as a note each call of `println`.
pub const RULES: &str = r#"
rule("shell", "error", "A shell is run").
rule("print", "note", "Something is printed").
.decl shell(c: Value)
shell(c) :- call_to(c, "exec.System").
finding("shell", c, "this runs a shell") :- shell(c).
finding("print", c, "this prints") :- call_to(c, "println").
"#;

pub struct Sandbox(tempfile::TempDir);

impl Sandbox {
    pub fn new(files: &[(&str, &str)]) -> Sandbox {
        let sandbox = Sandbox(tempfile::tempdir().unwrap());
        for (path, text) in files {
            sandbox.write(path, text);
        }
        sandbox
    }

    pub fn path(&self, path: impl AsRef<Path>) -> PathBuf {
        self.0.path().canonicalize().unwrap().join(path)
    }

    pub fn write(&self, path: impl AsRef<Path>, bytes: impl AsRef<[u8]>) {
        let path = self.path(path);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, bytes).unwrap();
    }

    pub fn read(&self, path: impl AsRef<Path>) -> String {
        std::fs::read_to_string(self.path(path)).unwrap()
    }

    /// The arguments are split as a shell would split them.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_ssalog"));
        command.args(shlex::split(arguments).unwrap()).current_dir(self.path(""));
        // With the cache, a test that compares two runs would compare one with itself.
        command.env("SSALOG_NO_CACHE", "1");
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    pub fn run(&self, arguments: &str) -> Run {
        self.feed(arguments, "")
    }

    /// Its standard output is a wide terminal, on which tables are aligned.
    pub fn run_on_terminal(&self, arguments: &str) -> Run {
        let size = Winsize { ws_row: 50, ws_col: 400, ws_xpixel: 0, ws_ypixel: 0 };
        let terminal = rustix_openpty::openpty(None, Some(&size)).unwrap();
        let child = self.command(arguments).env("NO_COLOR", "1").stdout(terminal.user).spawn().unwrap();
        // A terminal that its program has closed ends with an error.
        let mut shown = Vec::new();
        _ = File::from(terminal.controller).read_to_end(&mut shown);
        shown.retain(|&byte| byte != b'\r');
        Run::from(Output { stdout: shown, ..child.wait_with_output().unwrap() })
    }

    pub fn feed(&self, arguments: &str, input: &str) -> Run {
        let mut child = self.command(arguments).spawn().unwrap();
        child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
        Run::from(child.wait_with_output().unwrap())
    }

    /// The rows of a query that succeeds, as tsv without the header.
    #[track_caller]
    pub fn rows(&self, goal: &str, rest: &str) -> Vec<String> {
        self.run(&format!("query --format tsv '{goal}' {rest}")).exits(0).rows()
    }
}

#[derive(Debug)]
pub struct Run {
    pub code: Option<i32>,
    pub out: String,
    pub err: String,
}

impl From<Output> for Run {
    fn from(output: Output) -> Run {
        let text = |bytes| String::from_utf8(bytes).unwrap();
        let run = Run { code: output.status.code(), out: text(output.stdout), err: text(output.stderr) };
        assert!(!run.err.contains("panicked"), "{}", run.err);
        assert!(!run.out.contains('\x1b') && !run.err.contains('\x1b'), "a terminal escape: {run:?}");
        run
    }
}

impl Run {
    #[track_caller]
    pub fn exits(self, code: i32) -> Run {
        assert_eq!(self.code, Some(code), "stdout:\n{}\nstderr:\n{}", self.out, self.err);
        self
    }

    #[track_caller]
    pub fn prints(self, text: &str) -> Run {
        assert!(self.out.contains(text), "stdout lacks {text:?}:\n{}", self.out);
        self
    }

    #[track_caller]
    pub fn omits(self, text: &str) -> Run {
        assert!(!self.out.contains(text), "stdout has {text:?}:\n{}", self.out);
        self
    }

    #[track_caller]
    pub fn tells(self, text: &str) -> Run {
        assert!(self.err.contains(text), "stderr lacks {text:?}:\n{}", self.err);
        self
    }

    /// It failed for this reason, and printed no result.
    #[track_caller]
    pub fn refuses(self, text: &str) -> Run {
        assert_eq!(self.out, "");
        self.exits(2).tells(text)
    }

    pub fn rows(&self) -> Vec<String> {
        self.out.lines().skip(1).map(str::to_owned).collect()
    }

    pub fn json(&self) -> serde_json::Value {
        serde_json::from_str(&self.out).unwrap()
    }
}
