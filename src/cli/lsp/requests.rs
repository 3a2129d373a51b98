//! Answers the editor's questions.

use std::path::PathBuf;

use lsp_server::{ErrorCode, Request};
use serde_json::Value;

use super::calls::{self, Edge};
use super::document::Texts;
use super::rules::Rules;
use super::server::Server;
use super::values::{self, Values};
use super::wire::{self, Answer};
use crate::driver::is_rule_file;
use crate::source::Language;

/// Whether the request waits for the call graph.
pub(super) fn is_about_calls(request: &Request) -> bool {
    ["textDocument/prepareCallHierarchy", "callHierarchy/incomingCalls", "callHierarchy/outgoingCalls"]
        .contains(&&*request.method)
}

impl Server {
    /// The open document that a request is about, and the offset of one of its positions.
    fn cursor(&self, params: &Value, position: &Value) -> Option<(PathBuf, usize)> {
        let path = wire::path_of(&params["textDocument"]["uri"])?;
        let offset = self.documents.get(&path)?.offset(position)?;
        Some((path, offset))
    }

    pub(super) fn answer(&mut self, Request { method, params, .. }: &Request) -> Answer {
        let cursor = self.cursor(params, &params["position"]);
        let is_rules = cursor.as_ref().is_some_and(|(path, _)| is_rule_file(path));
        let rules =
            || cursor.clone().filter(|_| is_rules).map(|(path, at)| (Rules::new(&path, &self.documents), at));
        let answer = match method.strip_prefix("textDocument/").unwrap_or_default() {
            "hover" if is_rules => rules().and_then(|(rules, at)| rules.hover(at)),
            "completion" => rules().map(|(rules, _)| rules.completions()),
            "definition" => rules().and_then(|(rules, at)| {
                rules.definition(at, self.scratch.as_ref()?.path(), &mut Texts::new(&self.documents))
            }),
            "hover" => self.about_value(cursor, |values, at| values.hover(at)),
            "documentHighlight" => {
                self.about_value(cursor.filter(|_| !is_rules), |values, at| values.highlights(at))
            }
            "codeAction" => self.quick_fixes(params),
            _ => return Err((ErrorCode::MethodNotFound, format!("ssalog has no method `{method}`"))),
        };
        Ok(answer.unwrap_or_default())
    }

    fn about_value(
        &mut self,
        cursor: Option<(PathBuf, usize)>,
        ask: impl Fn(&Values<'_>, usize) -> Option<Value>,
    ) -> Option<Value> {
        let (path, offset) = cursor?;
        let document = &self.documents[&path];
        if self.facts.as_ref().is_none_or(|(known, _)| *known != path) {
            self.facts = Some((path.clone(), self.alone.as_mut()?.facts(&path, document, &values::needs())?));
        }
        ask(&Values { facts: &self.facts.as_ref()?.1, document }, offset)
    }

    fn quick_fixes(&self, params: &Value) -> Option<Value> {
        let (path, from) = self.cursor(params, &params["range"]["start"])?;
        let (_, to) = self.cursor(params, &params["range"]["end"])?;
        let (document, language, shown) =
            (&self.documents[&path], Language::of_named(&path), self.shown.get(&path)?);
        let fixes = || shown.iter().filter_map(|it| it.quick_fix(document, language, from, to)).collect();
        Some(self.alone.as_ref()?.workers.run(fixes))
    }

    pub(super) fn answer_from_calls(
        &self,
        Request { method, params, .. }: &Request,
        edges: &[Edge],
    ) -> Value {
        let texts = &mut Texts::new(&self.documents);
        let answer = match method.strip_prefix("callHierarchy/") {
            Some(way) => calls::neighbours(edges, &params["item"], way == "incomingCalls", texts),
            None => self
                .cursor(params, &params["position"])
                .map(|(path, offset)| calls::prepare(edges, &self.documents[&path], offset, texts)),
        };
        answer.unwrap_or_default()
    }
}
