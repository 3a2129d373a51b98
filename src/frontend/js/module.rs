//! One file, compiled by itself.
//!
//! Invariant: a module is a function of its path and text, of the [`Options`], and of which of its requests name
//! modules of the host's. It is the same whatever the other files hold, and on any thread.

use std::sync::Arc;

use oxc::allocator::Allocator;
use oxc::semantic::SemanticBuilder;
use xxhash_rust::xxh3::xxh3_64;

use super::body::{Body, Failure};
use super::interface::{Interface, Reader};
use super::lower::{File, lower};
use super::parse::{BoundedParser, Stop, errors, nested_too_deeply};
use super::scripts::{self, Surroundings};
use super::{Form, Globals, Request};
use crate::frontend::{Limits, Status};
use crate::models::Models;
use crate::source::{Diagnostic, FileId, Text};

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Module {
    pub path: String,
    pub text: Text,
    /// The requests that do not name a module of the host's, sorted.
    pub imports: Vec<Request>,
    pub globals: Globals,
    pub(super) interface: Interface,
    pub(super) body: Option<Arc<Body>>,
    /// The imports, and such requests as only ask for types.
    own: Vec<Request>,
    project: Project,
}

#[derive(Clone, Copy)]
pub(crate) struct Options<'a> {
    /// With none, the module gets no body: it only tells how its file is tied to others.
    pub models: Option<&'a Models>,
    pub limits: Limits,
    pub project: Project,
}

/// What the settings around a file say of it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Project {
    /// So a file needs no pragma.
    pub uses_flow: bool,
    /// Its package has `"type": "module"`.
    pub has_es_modules: bool,
}

/// What a module is, besides its file.
type Parts = (Interface, Vec<Request>, Globals, Option<Body>);

/// Parses a file, once. `imports` picks, in their order, the requests that do not name a module of the host's.
pub(crate) fn compile(
    path: String,
    text: Text,
    options: Options<'_>,
    imports: impl Fn(&[Request]) -> Vec<Request> + Sync,
) -> Module {
    let compiler = Compiler { path: &path, text: &text, options, imports: &imports };
    let (interface, own, globals, body) = BoundedParser::run(&text, options.limits, |it| compiler.run(it))
        .unwrap_or_else(|error| compiler.failed(Status::Limited, vec![error]));
    Module {
        path,
        text,
        imports: loaded(&own),
        own,
        globals,
        interface,
        body: body.map(Arc::new),
        project: options.project,
    }
}

fn loaded(requests: &[Request]) -> Vec<Request> {
    requests.iter().filter(|it| it.form != Form::Type).cloned().collect()
}

impl Module {
    /// Whether it can load no module but its imports, nor have one loaded.
    pub fn names_its_imports(&self) -> bool {
        self.interface.is_whole && !self.interface.loads_any && !self.interface.tells_its_place
    }

    /// All that it is a function of, besides its text, the models and the limits.
    pub fn circumstances(&self) -> impl std::fmt::Debug {
        (&self.path, &self.own, self.project)
    }

    /// The same with its body. If it has none yet, the file is parsed again.
    pub fn with_body(self, models: &Models, limits: Limits) -> Module {
        let options = Options { models: Some(models), limits, project: self.project };
        match self.body {
            Some(_) => self,
            None => compile(self.path, self.text, options, |_| self.own.clone()),
        }
    }
}

struct Compiler<'a> {
    path: &'a str,
    text: &'a str,
    options: Options<'a>,
    imports: &'a (dyn Fn(&[Request]) -> Vec<Request> + Sync),
}

impl Compiler<'_> {
    fn run(&self, parser: &BoundedParser) -> Result<Parts, Stop> {
        let Compiler { path, text, options: Options { models, limits, project }, .. } = *self;
        let (allocator, mut reader) = (Allocator::default(), Reader::new(limits.nesting));
        let reading =
            scripts::read(parser, &allocator, path, text, project.uses_flow, |range, parsed, is_sound| {
                if is_sound {
                    reader.read(range.start, parsed);
                }
            })?;
        if let Some(at) = reader.too_deep {
            return Ok(self.failed(Status::Limited, vec![nested_too_deeply(at, text, limits)]));
        }
        if reading.trees.is_empty() && !reading.errors.is_empty() {
            return Ok(self.failed(Status::SyntaxError, reading.errors));
        }
        let (trees, surroundings) = (reading.trees, &reading.surroundings);
        let interface = Interface {
            is_whole: reading.errors.is_empty(),
            ..reader.finish(path, text, surroundings, project.has_es_modules)
        };
        // A relative specifier needs no search to be the project's own.
        let types = interface.types.iter().filter(|it| !it.specifier.starts_with('.'));
        let own = (self.imports)(&Vec::from_iter(interface.requests.iter().chain(types).cloned()));
        let imports = loaded(&own);
        let shares_names = Globals::shares_names(&interface, surroundings);
        let analysed = trees.iter().filter(|_| shares_names || models.is_some());
        let checked = Vec::from_iter(
            analysed.map(|tree| SemanticBuilder::new().with_check_syntax_error(true).build(tree)),
        );
        let scopings = || checked.iter().map(|it| it.semantic.scoping());
        let globals = Globals::of(path, text, surroundings, scopings().filter(|_| shares_names));

        let failure = |errors, is_partial| Failure { status: Status::SyntaxError, errors, is_partial };
        let (trees, failure) = match checked.iter().find(|it| it.diagnostics.has_errors()) {
            Some(broken) => (Vec::new(), Some(failure(errors(&broken.diagnostics, FileId(0), text), false))),
            None => (
                trees.iter().zip(scopings()).collect(),
                (!reading.errors.is_empty()).then(|| failure(reading.errors, true)),
            ),
        };
        let digest = xxh3_64(text.as_bytes());
        let file =
            File { path, text, digest, interface: &interface, surroundings, imports: &imports, own: &own };
        let body = models.map(|models| lower(&file, &trees, failure, models));
        Ok((interface, own, globals, body))
    }

    fn failed(&self, status: Status, errors: Vec<Diagnostic>) -> Parts {
        let (interface, surroundings) = (Interface::default(), &Surroundings::default());
        let file = File {
            path: self.path,
            text: self.text,
            digest: 0,
            interface: &interface,
            surroundings,
            imports: &[],
            own: &[],
        };
        let failure = Some(Failure { status, errors, is_partial: false });
        let body = self.options.models.map(|models| lower(&file, &[], failure, models));
        let globals = Globals::of(self.path, self.text, surroundings, std::iter::empty());
        (interface, Vec::new(), globals, body)
    }
}
