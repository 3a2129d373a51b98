//! The messages of the protocol on the standard streams, and its names for files.

use std::io::{self, BufRead, Read};
use std::path::{Path, PathBuf};

use lsp_server::{ErrorCode, Message, Notification, RequestId, Response};
use percent_encoding::percent_decode_str;
use serde_json::{Value, json};

use crate::workspace::{absolute, display_path};

const HEADER: &[u8] = b"Content-Length";

/// What a request gets.
pub(super) type Answer = Result<Value, (ErrorCode, String)>;

/// The next message. After a malformed one it goes on at the next header. `None` is the end of the input.
pub(super) fn receive(input: &mut impl BufRead) -> Option<Message> {
    loop {
        let mut skipped = Vec::new();
        while !skipped.ends_with(HEADER) {
            skipped.drain(..skipped.len().saturating_sub(HEADER.len()));
            input.read_until(b'h', &mut skipped).ok().filter(|&read| read > 0)?;
        }
        match Message::read(&mut HEADER.chain(&mut *input)) {
            Ok(message) => return message,
            Err(error) if error.kind() == io::ErrorKind::InvalidData => {
                log("a malformed message was passed over")
            }
            Err(_) => return None,
        }
    }
}

/// An editor that has gone closes the input too, which ends the server.
fn send(message: impl Into<Message>) {
    _ = message.into().write(&mut io::stdout().lock());
}

pub(super) fn respond(id: RequestId, answer: Answer) {
    send(match answer {
        Ok(value) => Response::new_ok(id, value),
        Err((code, message)) => Response::new_err(id, code as i32, message),
    });
}

pub(super) fn request(method: &str, params: Value) {
    send(lsp_server::Request::new(method.to_owned().into(), method.to_owned(), params));
}

pub(super) fn notify(method: &str, params: Value) {
    send(Notification::new(method.to_owned(), params));
}

pub(super) fn log(message: &str) {
    notify("window/logMessage", json!({ "type": 2, "message": message }));
}

/// The canonical path that a `file:` URI stands for.
pub(super) fn path_of(uri: &Value) -> Option<PathBuf> {
    let rest = uri.as_str()?.strip_prefix("file://")?;
    let decoded = percent_decode_str(rest.strip_prefix("localhost").unwrap_or(rest)).decode_utf8().ok()?;
    let path = decoded.strip_prefix('/').map(|rest| if cfg!(windows) { rest } else { &decoded })?;
    Some(canonical(Path::new(path)))
}

/// A file that is not saved yet keeps this name once it is.
pub(super) fn canonical(path: &Path) -> PathBuf {
    let in_folder = || Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?));
    path.canonicalize().ok().or_else(in_folder).unwrap_or_else(|| absolute(path))
}

pub(super) fn uri_of(path: &Path) -> String {
    crate::report::export::file_uri(&display_path(path))
}

/// Markdown that shows a user's text as it is.
pub(super) fn code_block(text: &str) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    format!("{0}\n{text}\n{0}", "`".repeat(longest.max(2) + 1))
}
