//! `ssalog lsp`: a server of the Language Server Protocol, for sources and for rule files.
//!
//! One thread answers. It analyses a document [alone](alone) for what must come at once, and leaves the whole project to
//! [jobs](job), which are the ordinary commands.

mod alone;
mod calls;
mod document;
mod findings;
mod job;
mod requests;
mod rules;
mod server;
mod values;
mod wire;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::sync::mpsc::{self, Sender};
use std::time::{Duration, Instant};

use lsp_server::{ErrorCode, Message, Request};
use serde_json::{Value, json};

use self::server::{Event, Server};
use super::console::{Outcome, Verdict, fail};

/// The files of which the editor is asked to report changes from outside it.
const WATCHED: &str = "**/*.{yak,js,mjs,cjs,jsx,ts,mts,cts,tsx,vue,svelte,astro,html,dl,toml,json}";

#[derive(clap::Args, Debug)]
pub(super) struct Args {
    /// Talk on standard input and output, as it always does; some editors pass this
    #[arg(long)]
    stdio: bool,
}

pub(super) fn run() -> Outcome {
    let (sender, events) = mpsc::channel();
    let reader = sender.clone();
    std::thread::spawn(move || {
        while let Some(message) = wire::receive(&mut std::io::stdin().lock()) {
            _ = reader.send(Event::Message(message));
        }
        _ = reader.send(Event::End);
    });

    let (mut server, mut is_shut_down): (Option<Server>, bool) = (None, false);
    loop {
        let event = events.try_recv().ok().or_else(|| {
            guarded(|| server.as_mut().map(Server::catch_up));
            let due = server.as_ref().and_then(Server::due);
            events
                .recv_timeout(due.map_or(Duration::MAX, |it| it.saturating_duration_since(Instant::now())))
                .ok()
        });
        match (event, &mut server) {
            (Some(Event::End), _) => break,
            (Some(Event::Message(Message::Notification(note))), _) if note.method == "exit" => break,
            (Some(Event::Message(Message::Request(request))), server) => {
                match (&*request.method, &mut *server) {
                    ("initialize", None) if !is_shut_down => {
                        *server = Some(initialize(request, sender.clone()))
                    }
                    (_, None) => {
                        let code = if is_shut_down {
                            ErrorCode::InvalidRequest
                        } else {
                            ErrorCode::ServerNotInitialized
                        };
                        wire::respond(request.id, Err((code, "the server is not running".to_owned())));
                    }
                    ("shutdown", _) => {
                        (*server, is_shut_down) = (None, true);
                        wire::respond(request.id, Ok(Value::Null));
                    }
                    (_, Some(server)) if requests::is_about_calls(&request) => {
                        _ = guarded(|| server.ask_about_calls(request))
                    }
                    (_, Some(server)) => {
                        let failure =
                            || Err((ErrorCode::InternalError, "this is a bug in ssalog".to_owned()));
                        let answer = guarded(|| server.answer(&request)).unwrap_or_else(failure);
                        wire::respond(request.id, answer);
                    }
                }
            }
            (Some(Event::Message(Message::Notification(note))), Some(server)) => {
                _ = guarded(|| server.note(note))
            }
            (Some(Event::Checked(changes, output)), Some(server)) => {
                _ = guarded(|| server.checked(changes, &output))
            }
            (Some(Event::Calls(changes, output)), Some(server)) => {
                _ = guarded(|| server.has_calls(changes, &output))
            }
            _ => {}
        }
    }
    if is_shut_down { Ok(Verdict::Clean) } else { Err(fail("the editor left without a `shutdown` request")) }
}

/// A panic has been printed, and loses one answer.
fn guarded<T>(task: impl FnOnce() -> T) -> Option<T> {
    catch_unwind(AssertUnwindSafe(task)).ok()
}

fn initialize(Request { id, params, .. }: Request, events: Sender<Event>) -> Server {
    let uris = params["workspaceFolders"]
        .as_array()
        .map_or(vec![&params["rootUri"]], |all| all.iter().map(|it| &it["uri"]).collect());
    let folders: Vec<PathBuf> = uris.into_iter().filter_map(wire::path_of).filter(|it| it.is_dir()).collect();
    if let Some(Err(error)) = folders.first().map(std::env::set_current_dir) {
        wire::log(&format!("cannot enter the project's folder: {error}"));
    }
    let capabilities = json!({
        "textDocumentSync": { "openClose": true, "change": 1, "save": true },
        "hoverProvider": true,
        "documentHighlightProvider": true,
        "callHierarchyProvider": true,
        "codeActionProvider": { "codeActionKinds": ["quickfix"] },
        "completionProvider": {},
        "definitionProvider": true,
    });
    let about = json!({ "name": "ssalog", "version": env!("CARGO_PKG_VERSION") });
    wire::respond(id, Ok(json!({ "capabilities": capabilities, "serverInfo": about })));
    if params["capabilities"]["workspace"]["didChangeWatchedFiles"]["dynamicRegistration"] == true {
        let (method, options) =
            ("workspace/didChangeWatchedFiles", json!({ "watchers": [{ "globPattern": WATCHED }] }));
        let registration = json!({ "id": method, "method": method, "registerOptions": options });
        wire::request("client/registerCapability", json!({ "registrations": [registration] }));
    }
    Server::new(folders, events)
}
