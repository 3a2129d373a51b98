//! The entries of `ssalog repl`: from a line editor on a terminal, and from plain lines otherwise.

use std::io::{self, IsTerminal};
use std::path::PathBuf;

use rustyline::completion::Completer;
use rustyline::error::ReadlineError;
use rustyline::history::FileHistory;
use rustyline::{CompletionType, Config, Editor};

use super::console::{Failed, fail};
use crate::workspace::reason;

pub(super) struct Prompt {
    editor: Option<Editor<Words, FileHistory>>,
    history: Option<PathBuf>,
}

/// What Tab completes.
struct Words(Vec<String>);

impl Words {
    /// Where the last word starts, and the words that it may be the start of.
    fn endings(&self, typed: &str) -> (usize, Vec<String>) {
        let start = typed.trim_end_matches(|c: char| c.is_alphanumeric() || matches!(c, '_' | '.')).len();
        let start = if typed[..start].trim_start() == ":" { start - 1 } else { start };
        let mut words: Vec<String> =
            self.0.iter().filter(|word| word.starts_with(&typed[start..])).cloned().collect();
        words.sort();
        words.dedup();
        (start, words)
    }
}

impl Completer for Words {
    type Candidate = String;

    fn complete(
        &self,
        line: &str,
        at: usize,
        _: &rustyline::Context<'_>,
    ) -> rustyline::Result<(usize, Vec<String>)> {
        Ok(self.endings(&line[..at]))
    }
}

impl rustyline::hint::Hinter for Words {
    type Hint = String;
}
impl rustyline::highlight::Highlighter for Words {}
impl rustyline::validate::Validator for Words {}
impl rustyline::Helper for Words {}

/// `ssalog/history` in the XDG state folder.
fn history_file() -> Option<PathBuf> {
    let state = std::env::var_os("XDG_STATE_HOME").map(PathBuf::from).filter(|folder| folder.is_absolute());
    let folder = state.or_else(|| Some(std::env::home_dir()?.join(".local/state")))?.join("ssalog");
    std::fs::create_dir_all(&folder).ok()?;
    Some(folder.join("history"))
}

impl Prompt {
    pub fn new() -> Result<Prompt, Failed> {
        if !io::stdin().is_terminal() {
            return Ok(Prompt { editor: None, history: None });
        }
        let config = Config::builder().completion_type(CompletionType::List).build();
        let mut editor =
            Editor::with_config(config).map_err(|error| fail(format!("cannot use the terminal: {error}")))?;
        let history = history_file();
        if let Some(file) = &history {
            // There is none the first time.
            let _ = editor.load_history(file);
        }
        Ok(Prompt { editor: Some(editor), history })
    }

    pub fn is_interactive(&self) -> bool {
        self.editor.is_some()
    }

    /// The next entry, which may take several lines. An empty line ends an unfinished one.
    pub fn read(&mut self, words: Vec<String>) -> Result<Option<String>, Failed> {
        if let Some(editor) = &mut self.editor {
            editor.set_helper(Some(Words(words)));
        }
        let mut entry = String::new();
        loop {
            match self.line(if entry.is_empty() { "?- " } else { ".. " }) {
                Ok(line) if entry.is_empty() && code(&line).trim().is_empty() => {}
                Ok(line) => {
                    entry.extend([&line, "\n"]);
                    if line.trim().is_empty() || is_finished(&entry) {
                        break;
                    }
                }
                Err(ReadlineError::Interrupted) => entry.clear(),
                Err(ReadlineError::Eof) => break,
                Err(ReadlineError::Io(error)) => {
                    return Err(fail(format!("cannot read the input: {}", reason(&error))));
                }
                Err(error) => return Err(fail(format!("cannot read the input: {error}"))),
            }
        }
        if let Some(editor) = &mut self.editor {
            // History is a convenience: a session goes on without it.
            let _ = editor.add_history_entry(entry.trim_end());
            let _ = self.history.as_ref().map(|file| editor.append_history(file));
        }
        Ok((!entry.is_empty()).then_some(entry))
    }

    fn line(&mut self, prompt: &str) -> rustyline::Result<String> {
        match &mut self.editor {
            Some(editor) => editor.readline(prompt),
            None => Ok(io::stdin()
                .lines()
                .next()
                .ok_or(ReadlineError::Eof)??
                .trim_start_matches('\u{FEFF}')
                .to_owned()),
        }
    }
}

/// The text with its strings emptied and its comments removed.
fn code(text: &str) -> String {
    static NOT_CODE: std::sync::LazyLock<regex::Regex> = std::sync::LazyLock::new(|| {
        regex::Regex::new(r#"(")(?:[^"\\\n]|\\.)*"|//.*|/\*(?s:.*?)\*/"#).expect("the pattern is well formed")
    });
    NOT_CODE.replace_all(text, "$1$1").into_owned()
}

/// Whether an entry is whole: its brackets are closed, and a rule has its full stop.
fn is_finished(entry: &str) -> bool {
    let code = code(entry);
    let code = code.trim();
    let open = code.matches(['(', '[', '{']).count() > code.matches([')', ']', '}']).count();
    let awaits_stop = code.contains(":-") && !code.ends_with(['.', '}']);
    code.starts_with(':') || !(open || awaits_stop || code.ends_with([',', ';']))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn relations_and_commands_are_completed() {
        let words = Words(["calls", "call_to", "constant", ":reload"].map(str::to_owned).into());
        assert_eq!(words.endings("中(x), !cal"), (9, vec!["call_to".to_owned(), "calls".to_owned()]));
        assert_eq!(words.endings(":re"), (0, vec![":reload".to_owned()]));
    }

    #[test]
    fn an_entry_goes_on_until_it_is_whole() {
        for unfinished in ["p(x) :-", "p(x) :- q(x)", "p(x), // and", ".comp C {", "p(\")\""] {
            assert!(!is_finished(unfinished), "{unfinished}");
        }
        for finished in ["p(x)", "p(x) :- q(x). // done,", "p(\":-(\")", ".decl p(x: number)", ":why p("] {
            assert!(is_finished(finished), "{finished}");
        }
    }
}
