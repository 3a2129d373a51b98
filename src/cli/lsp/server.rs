//! What the server knows, and how edits change it.
//!
//! Invariant: an edit stops the jobs that began before it, so no result about an older text is shown as that of a newer one.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::mpsc::Sender;
use std::time::{Duration, Instant};

use lsp_server::{ErrorCode, Message, Notification, Request};
use serde_json::{Value, json};

use super::alone::Alone;
use super::calls::{self, Edge};
use super::document::{Document, Documents, Texts};
use super::findings::{Report, Shown};
use super::job::Job;
use super::rules::Rules;
use super::wire;
use crate::driver::is_rule_file;
use crate::facts::Facts;
use crate::source::Language;
use crate::workspace::canonical_name;

/// How long typing must pause before the project is checked.
const PAUSE: Duration = Duration::from_millis(300);

pub(super) enum Event {
    Message(Message),
    /// The output of a job, with the number of changes before its start.
    Checked(u64, String),
    Calls(u64, String),
    End,
}

pub(super) struct Server {
    pub(super) documents: Documents,
    /// `None` while the settings or the rules have a mistake.
    pub(super) alone: Option<Alone>,
    /// Those of the document that was last asked about.
    pub(super) facts: Option<(PathBuf, Facts)>,
    pub(super) shown: BTreeMap<PathBuf, Vec<Shown>>,
    pub(super) scratch: Option<tempfile::TempDir>,
    events: Sender<Event>,
    folders: Vec<PathBuf>,
    changes: u64,
    /// The documents whose own findings are out of date.
    edited: BTreeSet<PathBuf>,
    /// When to check the project.
    due: Option<Instant>,
    check: Option<Job>,
    query: Option<Job>,
    edges: Option<Vec<Edge>>,
    waiting: Vec<Request>,
    /// The last that the user was shown.
    complaint: String,
}

fn is_source(path: &Path) -> bool {
    Language::of(path).or_else(|| Language::of_found(path)).is_some()
}

impl Server {
    /// The first folder is the working directory.
    pub fn new(folders: Vec<PathBuf>, events: Sender<Event>) -> Server {
        Server {
            documents: Documents::new(),
            alone: Alone::load().ok(),
            facts: None,
            shown: BTreeMap::new(),
            scratch: tempfile::tempdir().ok(),
            events,
            folders,
            changes: 0,
            edited: BTreeSet::new(),
            due: Some(Instant::now()),
            check: None,
            query: None,
            edges: None,
            waiting: Vec::new(),
            complaint: String::new(),
        }
    }

    pub fn note(&mut self, Notification { method, params }: Notification) -> Option<()> {
        let uri = &params["textDocument"]["uri"];
        let path = wire::path_of(uri);
        match &*method {
            "textDocument/didOpen" => {
                self.edit(path?, uri.as_str()?, params["textDocument"]["text"].as_str()?)
            }
            "textDocument/didChange" => {
                let change =
                    params["contentChanges"].as_array()?.last().filter(|it| it["range"].is_null())?;
                self.edit(path?, uri.as_str()?, change["text"].as_str()?);
            }
            "textDocument/didClose" => {
                let path = path?;
                self.shown.remove(&path);
                self.publish(&path);
                self.documents.remove(&path);
                self.outdate();
            }
            "textDocument/didSave" => self.saved(&[path?]),
            "workspace/didChangeWatchedFiles" => {
                self.saved(&Vec::from_iter(
                    params["changes"].as_array()?.iter().filter_map(|it| wire::path_of(&it["uri"])),
                ));
            }
            "$/cancelRequest" => {
                for request in self.waiting.extract_if(.., |it| json!(it.id) == params["id"]) {
                    wire::respond(
                        request.id,
                        Err((ErrorCode::RequestCanceled, "it was cancelled".to_owned())),
                    );
                }
            }
            _ => {}
        }
        Some(())
    }

    fn edit(&mut self, path: PathBuf, uri: &str, text: &str) {
        let new = Document::new(&path, uri.to_owned(), text.to_owned());
        if is_rule_file(&path) {
            self.edited.insert(path.clone());
        } else if is_source(&path) {
            let mut texts = Texts::new(&self.documents);
            let old = texts.get(&path);
            // To open a file outdates nothing, but it may lie outside what has been checked.
            if old.file().text() != new.file().text() {
                let shown = self.shown.remove(&path).unwrap_or_default();
                self.shown.insert(
                    path.clone(),
                    shown.into_iter().filter_map(|it| it.after_edit(old, &new)).collect(),
                );
                self.outdate();
            } else if !self.documents.contains_key(&path) {
                self.due = Some(Instant::now() + PAUSE);
            }
            self.edited.insert(path.clone());
        } else {
            return;
        }
        self.facts = None;
        self.documents.insert(path, new);
    }

    fn saved(&mut self, paths: &[PathBuf]) {
        if paths.iter().any(|it| is_rule_file(it) || it.extension().is_some_and(|end| end == "toml")) {
            self.alone = Alone::load().ok();
            self.edited.extend(self.documents.keys().filter(|it| is_rule_file(it)).cloned());
        }
        self.outdate();
    }

    fn outdate(&mut self) {
        self.changes += 1;
        (self.check, self.query, self.edges, self.facts) = (None, None, None, None);
        self.due = Some(Instant::now() + PAUSE);
        for request in self.waiting.drain(..) {
            wire::respond(request.id, Err((ErrorCode::ContentModified, "a file has changed".to_owned())));
        }
    }

    /// When [`Server::catch_up`] has work next, even if no event comes.
    pub fn due(&self) -> Option<Instant> {
        self.due.filter(|_| self.check.is_none())
    }

    /// Does what the edits so far call for. It is for when no message waits, so that a burst of them costs one analysis.
    pub fn catch_up(&mut self) {
        for path in std::mem::take(&mut self.edited) {
            let Some(document) = self.documents.get(&path) else { continue };
            if is_rule_file(&path) {
                let diagnostics = Rules::new(&path, &self.documents).diagnostics();
                wire::notify(
                    "textDocument/publishDiagnostics",
                    json!({ "uri": document.uri, "diagnostics": diagnostics }),
                );
            } else if let Some(alone) = &mut self.alone {
                let shown = self.shown.entry(path.clone()).or_default();
                for finding in alone.findings(&path, document).into_iter().map(Shown::from) {
                    if !shown.iter().any(|it| it.is_like(&finding)) {
                        shown.push(finding);
                    }
                }
                self.publish(&path);
            }
        }
        if self.due().is_some_and(|due| due <= Instant::now()) {
            self.due = None;
            self.check = self.start(&["check", "--force-exclude"], Event::Checked);
        }
    }

    fn start(&mut self, command: &[&str], event: fn(u64, String) -> Event) -> Option<Job> {
        let open = self.documents.keys().filter(|it| !is_rule_file(it) && it.is_file());
        let paths =
            Vec::from_iter(self.folders.iter().chain(open).map(|it| OsString::from(canonical_name(it))));
        let (events, changes) = (self.events.clone(), self.changes);
        let done = move |output| _ = events.send(event(changes, output));
        let job = (!paths.is_empty()).then(|| Job::start(command, &paths, &self.documents, done))?;
        job.map_err(|error| self.complain(format!("cannot start the analysis: {error}"))).ok()
    }

    fn complain(&mut self, message: String) {
        // A project may have only rules, or no file yet.
        if message != self.complaint && !message.starts_with("error: no source files") {
            wire::notify("window/showMessage", json!({ "type": 1, "message": format!("ssalog: {message}") }));
        }
        self.complaint = message;
    }

    fn publish(&self, path: &Path) {
        let texts = &mut Texts::new(&self.documents);
        let diagnostics =
            Vec::from_iter(self.shown.get(path).into_iter().flatten().map(|it| it.diagnostic(texts)));
        wire::notify(
            "textDocument/publishDiagnostics",
            json!({ "uri": texts.get(path).uri, "diagnostics": diagnostics }),
        );
    }

    pub fn checked(&mut self, changes: u64, output: &str) {
        let Some(job) = self.check.take_if(|_| changes == self.changes) else { return };
        let report: Report = match job.finish(output) {
            Ok(report) => report,
            Err(message) => return self.complain(message),
        };
        self.complaint.clear();
        // A document that was never saved is in no program, and keeps its own findings.
        let is_new = |path: &PathBuf| self.documents.contains_key(path) && !path.is_file();
        let mut paths =
            BTreeSet::from_iter(self.shown.extract_if(.., |path, _| !is_new(path)).map(|it| it.0));
        for finding in report.findings {
            let path = wire::canonical(finding.place.path.as_ref());
            self.shown.entry(path.clone()).or_default().push(finding);
            paths.insert(path);
        }
        paths.iter().for_each(|path| self.publish(path));
    }

    pub fn ask_about_calls(&mut self, request: Request) {
        if self.edges.is_none() && self.query.is_none() {
            self.query = self.start(&["query", calls::GOAL], Event::Calls);
        }
        match &self.query {
            Some(_) => self.waiting.push(request),
            None => {
                let answer = self.answer_from_calls(&request, self.edges.as_deref().unwrap_or_default());
                wire::respond(request.id, Ok(answer));
            }
        }
    }

    pub fn has_calls(&mut self, changes: u64, output: &str) {
        let Some(job) = self.query.take_if(|_| changes == self.changes) else { return };
        let edges =
            job.finish(output).map(|rows: Vec<Value>| Vec::from_iter(rows.iter().filter_map(Edge::of)));
        for request in std::mem::take(&mut self.waiting) {
            let answer = edges.as_ref().map(|edges| self.answer_from_calls(&request, edges));
            wire::respond(request.id, answer.map_err(|message| (ErrorCode::RequestFailed, message.clone())));
        }
        self.edges = edges.ok();
    }
}
