//! `ssalog lsp`, as an editor talks to it. tests/editor has the test with a real one.

use std::io::{BufReader, Read, Write};
use std::process::Child;
use std::sync::mpsc;
use std::time::Duration;

use lsp_server::{Message, Notification, Request};
use pretty_assertions::assert_eq;
use serde_json::{Value, json};

use crate::sandbox::Sandbox;

#[path = "../../src/fuzz/mutate.rs"]
#[expect(dead_code, reason = "a session is not shrunk")]
mod mutate;

/// Only a test that fails waits so long.
const PATIENCE: Duration = Duration::from_secs(120);
const RUNS: &str =
    "const { exec } = require('child_process');\nexports.run = function run(x) { exec(x); };\n";
const CALLS: &str =
    "const { run } = require('./run');\nrequire('express')().get('/', function home(req) { run('ls'); });\n";

struct Editor {
    sandbox: Sandbox,
    server: Child,
    messages: mpsc::Receiver<Message>,
}

impl Editor {
    fn start(files: &[(&str, &str)]) -> Editor {
        let sandbox = Sandbox::new(&[&[("ssalog.toml", "select = [\"command-injection\"]")], files].concat());
        let mut server = sandbox.command("lsp --stdio").spawn().unwrap();
        let (mut output, (sender, messages)) =
            (BufReader::new(server.stdout.take().unwrap()), mpsc::channel());
        std::thread::spawn(move || {
            while let Ok(Some(message)) = Message::read(&mut output) {
                _ = sender.send(message);
            }
        });
        let mut editor = Editor { sandbox, server, messages };
        editor.ask("initialize", json!({ "rootUri": editor.uri(""), "capabilities": {} }));
        editor
    }

    fn uri(&self, path: &str) -> String {
        format!("file://{}", self.sandbox.path(path).display()).replace(' ', "%20")
    }

    fn send(&mut self, message: impl Into<Message>) {
        message.into().write(self.server.stdin.as_mut().unwrap()).unwrap();
    }

    fn open(&mut self, path: &str, text: &str) {
        let params = json!({ "textDocument": { "uri": self.uri(path), "text": text } });
        self.send(Notification::new("textDocument/didOpen".to_owned(), params));
    }

    fn change(&mut self, path: &str, text: &str) {
        let params =
            json!({ "textDocument": { "uri": self.uri(path) }, "contentChanges": [{ "text": text }] });
        self.send(Notification::new("textDocument/didChange".to_owned(), params));
    }

    /// The result, or the code of the error.
    fn ask(&mut self, method: &str, params: Value) -> Value {
        self.send(Request::new(1.into(), method.to_owned(), params));
        loop {
            if let Message::Response(response) = self.messages.recv_timeout(PATIENCE).unwrap() {
                return response.response_result.unwrap_or_else(|error| error.code.into());
            }
        }
    }

    fn ask_at(&mut self, method: &str, path: &str, line: u32, character: u32) -> Value {
        let at = json!({ "line": line, "character": character });
        let params = json!({ "textDocument": { "uri": self.uri(path) }, "position": at, "range": { "start": at, "end": at } });
        self.ask(&format!("textDocument/{method}"), params)
    }

    fn hover(&mut self, path: &str, line: u32, character: u32) -> String {
        self.ask_at("hover", path, line, character)["contents"]["value"]
            .as_str()
            .unwrap_or_default()
            .to_owned()
    }

    /// Waits until a file is shown with so many.
    #[track_caller]
    fn diagnostics(&self, path: &str, count: usize) -> Value {
        loop {
            if let Message::Notification(Notification { mut params, .. }) =
                self.messages.recv_timeout(PATIENCE).unwrap()
                && params["uri"] == self.uri(path)
                && params["diagnostics"].as_array().unwrap().len() == count
            {
                return params["diagnostics"].take();
            }
        }
    }
}

impl Drop for Editor {
    fn drop(&mut self) {
        self.server.stdin.take();
        _ = self.server.wait();
    }
}

fn range(line: u32, from: u32, to: u32) -> Value {
    json!({ "start": { "line": line, "character": from }, "end": { "line": line, "character": to } })
}

#[test]
fn an_unsaved_edit_brings_a_finding_in_another_file_and_its_undoing_takes_it_away() {
    let mut editor = Editor::start(&[("run.js", RUNS), ("my server.js", CALLS)]);
    editor.open("my server.js", CALLS);
    editor.change("my server.js", &CALLS.replace("'ls'", "req.query.x"));
    let found = &editor.diagnostics("run.js", 1)[0];
    assert_eq!((&found["code"], &found["range"]), (&json!("command-injection"), &range(1, 32, 39)));
    assert_eq!(found["relatedInformation"][0]["location"]["uri"], editor.uri("my server.js"));

    // The file alone does not show the flow, which stays all the same.
    editor.open("run.js", &format!("\n\n{RUNS}"));
    assert_eq!(editor.diagnostics("run.js", 1)[0]["range"], range(3, 32, 39));
    editor.change("my server.js", CALLS);
    editor.diagnostics("run.js", 0);
}

#[test]
fn positions_count_utf16_whatever_ends_the_lines_and_the_quick_fix_silences() {
    let mut editor = Editor::start(&[]);
    let lines = [
        "require('express')().get('/', (req) => {",
        "  '😀é'; require('child_process').exec(req.query.x);",
        "});",
    ];
    for (path, end) in [("lf.js", "\n"), ("crlf.js", "\r\n")] {
        editor.open(path, &lines.join(end));
        assert_eq!(editor.diagnostics(path, 1)[0]["range"], range(1, 9, 51));
        let actions = editor.ask_at("codeAction", path, 1, 12);
        let comment = format!("  // ssalog-ignore: command-injection{end}");
        assert_eq!(
            actions[0]["edit"]["changes"][editor.uri(path)],
            json!([{ "range": range(1, 0, 0), "newText": comment }])
        );
        editor.change(path, &format!("{}{end}{comment}{}", lines[0], lines[1..].join(end)));
        editor.diagnostics(path, 0);
    }
    editor.open(
        "t.js",
        "require('express')().get('/', (req) => `\n${require('child_process').exec(req.query.x)}`);",
    );
    editor.diagnostics("t.js", 1);
    let actions = editor.ask_at("codeAction", "t.js", 1, 12);
    assert_eq!(
        actions[0]["edit"]["changes"][editor.uri("t.js")][0]["newText"],
        "/* ssalog-ignore: command-injection */ "
    );
}

#[test]
fn hover_and_highlights_show_what_is_proved() {
    let mut editor = Editor::start(&[]);
    let text = "let n = 0;\nconst bump = () => { n++; };\nconst k = 2 * 3, b = input() & 255;\nif (b > 9) log(b, k, b + 1, 1 + b);\nbump();\n";
    editor.open("a.js", text);
    for (line, character, says) in [
        (2, 6, "constant: 6"),
        (3, 18, "constant: 6"),
        (2, 29, "range: 0 to 255"),
        (3, 15, "range: 10 to 255"),
        (4, 1, "bump may assign n"),
    ] {
        let hover = editor.hover("a.js", line, character);
        assert!(hover.contains(says), "{line}:{character}: {hover}");
    }
    let equal = editor.ask_at("documentHighlight", "a.js", 3, 23);
    assert_eq!(equal, json!([{ "range": range(3, 21, 26) }, { "range": range(3, 28, 33) }]));
}

#[test]
fn callers_and_callees_cross_files() {
    let mut editor = Editor::start(&[("run.js", RUNS), ("server.js", CALLS)]);
    editor.open("server.js", CALLS);
    let run = editor.ask_at("prepareCallHierarchy", "server.js", 1, 52)[0].take();
    assert_eq!((&run["name"], &run["uri"]), (&json!("run"), &json!(editor.uri("run.js"))));
    let callers = editor.ask("callHierarchy/incomingCalls", json!({ "item": run }));
    assert_eq!(
        (&callers[0]["from"]["name"], &callers[0]["fromRanges"]),
        (&json!("home"), &json!([range(1, 51, 60)]))
    );
    assert_eq!(
        editor.ask("callHierarchy/outgoingCalls", json!({ "item": callers[0]["from"] }))[0]["to"],
        run
    );
}

#[test]
fn a_rule_file_has_mistakes_names_and_definitions() {
    let mut editor = Editor::start(&[]);
    let text = "#include \"taint.dl\"\n// Calls of the shell.\n.decl shell(c: Value)\nshell(c) :- cal_to(c, \"x\").\n.init t = Taint\n";
    editor.open("r.dl", text);
    let mistake = &editor.diagnostics("r.dl", 1)[0];
    assert!(mistake["message"].as_str().unwrap().contains("did you mean `call_to`?"), "{mistake}");
    assert_eq!(mistake["range"]["start"], json!({ "line": 3, "character": 12 }));
    let names = editor.ask_at("completion", "r.dl", 3, 14);
    assert!(
        ["shell", "call_to"].iter().all(|name| names
            .as_array()
            .unwrap()
            .iter()
            .any(|it| it["label"] == *name))
    );

    editor.change("r.dl", &text.replace("cal_to", "call_to"));
    editor.diagnostics("r.dl", 0);
    assert!(editor.hover("r.dl", 3, 14).contains("call_to(call: Value, name: symbol)"));
    assert!(editor.hover("r.dl", 3, 1).contains("Calls of the shell."));
    assert_eq!(
        editor.ask_at("definition", "r.dl", 3, 1),
        json!({ "uri": editor.uri("r.dl"), "range": range(2, 6, 11) })
    );
    let library = editor.ask_at("definition", "r.dl", 4, 12);
    let copy = std::fs::read_to_string(&library["uri"].as_str().unwrap()["file://".len()..]).unwrap();
    assert!(
        copy.lines()
            .nth(library["range"]["start"]["line"].as_u64().unwrap() as usize)
            .unwrap()
            .contains(".comp Taint")
    );
}

#[test]
fn broken_files_and_bad_messages_do_not_end_it() {
    let mut editor = Editor::start(&[]);
    for bytes in [
        &b"Content-Length: 3\r\n\r\n{]}"[..],
        b"Content-Length: x\r\n\r\n{}",
        b"\xFF noise",
        b"Content-Length: 2\r\n\r\n\xFF\xFE",
    ] {
        editor.server.stdin.as_mut().unwrap().write_all(bytes).unwrap();
    }
    editor.send(Notification::new("textDocument/didOpen".to_owned(), json!([1])));
    assert_eq!(editor.ask("no/such", Value::Null), -32601);
    assert_eq!(editor.ask("textDocument/hover", json!({ "position": "x" })), Value::Null);
    for (path, text) in [("a.js", "let = (".to_owned()), ("b.yak", "(".repeat(100_000))] {
        editor.open(path, &text);
        editor.diagnostics(path, 1);
        assert_eq!(editor.hover(path, 99, 99), "");
    }
    assert_eq!(editor.ask("shutdown", Value::Null), Value::Null);
    editor.send(Notification::new("exit".to_owned(), Value::Null));
    assert!(editor.server.wait().unwrap().success());
}

/// `SSALOG_FUZZ=FIRST..END` gives a longer run.
#[test]
fn mutated_messages_cause_no_panic() {
    let mut editor = Editor::start(&[("run.js", RUNS)]);
    let mut errors = editor.server.stderr.take().unwrap();
    let errors = std::thread::spawn(move || {
        let mut text = String::new();
        errors.read_to_string(&mut text).map(|_| text).unwrap()
    });
    let (at, mut samples) = (json!({ "line": 1, "character": 30 }), Vec::new());
    for (path, text) in [("run.js", RUNS), ("a.dl", "// é😀\r\n.decl a(c: Value)\na(c) :- call_to(c, _).")]
    {
        let (uri, range) = (editor.uri(path), range(1, 14, 39));
        let params = json!({
            "textDocument": { "uri": uri, "text": text }, "contentChanges": [{ "text": text }], "position": at, "range": range,
        });
        for method in ["didOpen", "didChange", "didSave", "didClose"] {
            samples.push(json!({ "method": format!("textDocument/{method}"), "params": params }));
        }
        for method in
            ["hover", "documentHighlight", "codeAction", "completion", "definition", "prepareCallHierarchy"]
        {
            samples.push(json!({ "id": 2, "method": format!("textDocument/{method}"), "params": params }));
        }
        let item = json!({ "item": { "uri": uri, "range": range, "selectionRange": range } });
        samples.push(json!({ "id": 2, "method": "callHierarchy/incomingCalls", "params": item }));
    }
    let numbers = std::env::var("SSALOG_FUZZ").unwrap_or("0..300".to_owned());
    let (first, end) = numbers.split_once("..").unwrap();
    for number in first.parse().unwrap()..end.parse().unwrap() {
        let mut rng = fastrand::Rng::with_seed(number);
        let [mut sample, donor] = [(); 2].map(|()| rng.choice(&samples).unwrap().clone());
        // Half of the time it is the document that is damaged, and not the message.
        let text = sample["params"]["textDocument"]["text"].as_str().filter(|_| rng.bool());
        let body = match text.map(|it| mutate::mutate(it, CALLS, &mut rng)) {
            Some(text) => {
                sample["params"]["contentChanges"][0]["text"] = text.into();
                sample.to_string()
            }
            None => mutate::mutate(&sample.to_string(), &donor.to_string(), &mut rng),
        };
        write!(editor.server.stdin.as_mut().unwrap(), "Content-Length: {}\r\n\r\n{body}", body.len())
            .unwrap();
    }
    editor.send(Request::new("last".to_owned().into(), "shutdown".to_owned(), Value::Null));
    editor.send(Notification::new("exit".to_owned(), Value::Null));
    assert!(editor.server.wait().unwrap().success());
    let (errors, answers) = (errors.join().unwrap(), editor.messages.iter());
    assert!(!errors.contains("panicked"), "{errors}");
    assert!(answers.filter(|it| matches!(it, Message::Response(_))).count() > 50);
}
