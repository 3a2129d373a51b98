//! Joins modules into a program. Its root makes each file's module object and top-level function, runs them, and
//! publishes what they export.
//!
//! Each module's code is appended as it is, and its [placeholders](super::body::Link) are then replaced.

mod exports;
mod hosts;
mod imports;
mod mocks;
mod sharing;

use oxc::span::Span;
use rustc_hash::{FxHashMap, FxHashSet};

use super::body::{Body, Link, Placeholder};
use super::emit::Emit;
use super::semantics::ECMASCRIPT;
use super::{Company, Form, Module, Request};
use crate::frontend::{Built, Status};
use crate::graph::Graph;
use crate::ir::{
    BlockId, Builder, Constant, Container, Declaration, Declared, FunctionId, Holder, Offer, Op, PieceKind,
    Program, Relocation, Traits, ValueId, VariableId,
};
use crate::source::{self, Diagnostic, FileId};

/// What Node and bundlers put in `module`, besides `exports`.
const MODULE_MEMBERS: [&str; 9] =
    ["children", "filename", "hot", "id", "loaded", "parent", "path", "paths", "require"];

const START: Span = Span::new(0, 0);

/// A module, and its place in a program.
pub(crate) struct Member {
    /// It has a body.
    pub module: Module,
    /// What each of its imports stands for.
    pub targets: Vec<Target>,
    pub offer: Offer,
    /// Whatever may import it is in the run, and says so.
    pub has_known_importers: bool,
    pub company: Company,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Target {
    /// An index into the program's members.
    File(usize),
    /// A file of another program, which counts as a module of the host's.
    Apart,
    /// Why there is no file.
    Unusable(String),
}

impl Member {
    /// The files that it imports, each with the specifier.
    fn files(&self) -> impl Iterator<Item = (&str, usize)> {
        self.module.imports.iter().zip(&self.targets).filter_map(|(request, target)| match *target {
            Target::File(file) => Some((&*request.specifier, file)),
            _ => None,
        })
    }

    fn required(&self) -> impl Iterator<Item = usize> {
        self.module.imports.iter().zip(&self.targets).filter_map(|(request, target)| match *target {
            Target::File(file) if matches!(request.form, Form::Require | Form::Computed) => Some(file),
            _ => None,
        })
    }

    /// Whether it, or code of the project's that it runs, may get hold of a module without naming it.
    fn loads_any(&self) -> bool {
        let interface = &self.module.interface;
        interface.loads_any
            || !interface.is_whole
            || self.targets.iter().any(|it| matches!(it, Target::Unusable(_)))
    }

    /// The file that one of its `export ... from` names.
    fn source(&self, specifier: &str) -> Option<usize> {
        match self.targets[Request::find(&self.module.imports, specifier, Form::Declaration)?] {
            Target::File(file) => Some(file),
            _ => None,
        }
    }
}

/// The root's variables for one file.
#[derive(Clone, Copy)]
struct Slots {
    /// The namespace of an ES module, or the `module` of CommonJS.
    object: VariableId,
    main: VariableId,
}

struct Linker<'a> {
    builder: Builder,
    members: &'a [Member],
    /// The member at hand.
    file: usize,
    slots: Vec<Slots>,
    forwarders: exports::Forwarders,
    stems: mocks::Stems,
    /// The host's paths that any file assigns to.
    assigned: FxHashSet<String>,
    /// By the declaration of an import of CommonJS: whether Node runs the file as it is, and the copy that it makes.
    copies: FxHashMap<ValueId, [VariableId; 2]>,
    /// The files that export a variable which `eval` may assign.
    evaluating: FxHashSet<usize>,
    /// The top-level function of each file so far.
    mains: Vec<FunctionId>,
    /// The files that may be loaded anew, or once more after they have failed.
    reloaded: FxHashSet<usize>,
    /// The files whose exports another may assign.
    stubbed: FxHashSet<usize>,
    /// Those of each file so far.
    read_from_exports: Vec<Vec<VariableId>>,
    /// Classes so far that have private names.
    private_scopes: usize,
    statements: Vec<(BlockId, source::Span)>,
    diagnostics: Vec<Diagnostic>,
}

impl Emit for Linker<'_> {
    fn builder(&mut self) -> &mut Builder {
        &mut self.builder
    }

    fn file(&self) -> FileId {
        FileId(self.file as u32)
    }
}

/// Links files that import one another.
pub(crate) fn link(mut members: Vec<Member>) -> Built {
    let bodies = members.iter_mut().map(|it| it.module.body.take().expect("a member has a body"));
    // Each is freed as soon as it is appended, unless someone else holds it.
    let bodies: Vec<_> = bodies.collect();
    let (slots, stems, copies, evaluating, private_scopes, statements, diagnostics) = Default::default();
    let mut linker = Linker {
        builder: Builder::new(Program { semantics: &ECMASCRIPT, ..Program::default() }),
        members: &members,
        file: 0,
        forwarders: exports::Forwarders::new(&members),
        assigned: bodies.iter().flat_map(|body| &body.links.assigned).cloned().collect(),
        slots,
        stems,
        copies,
        evaluating,
        mains: Vec::new(),
        reloaded: FxHashSet::default(),
        stubbed: FxHashSet::default(),
        read_from_exports: Vec::new(),
        private_scopes,
        statements,
        diagnostics,
    };
    let name = linker.intern("program");
    linker.builder.function(name, None, source::Span::default());
    let required = FxHashSet::from_iter(members.iter().flat_map(Member::required));
    linker.for_each_file(|this| this.make_module_object(required.contains(&this.file)));
    let is_lost = matches!(&bodies[..], [only] if only.failure.as_ref().is_some_and(|it| !it.is_partial));
    let mut broken_includes = Vec::new();
    for (file, body) in bodies.into_iter().enumerate() {
        linker.file = file;
        linker.append(&body);
        let (id, Some(failure)) = (linker.file(), body.failure.clone()) else { continue };
        broken_includes.push((id, failure.status));
        linker.diagnostics.extend(failure.errors.into_iter().map(|error| moved_to(id, error)));
    }
    linker.for_each_file(|this| this.run_file(this.file, START));
    linker.expose_stubbed();
    linker.publish();

    let Linker { builder, mut statements, diagnostics, .. } = linker;
    statements.sort_by_key(|&(_, span)| (span.file, span.start));
    let (mut program, status) = match is_lost {
        true => (Program::default(), broken_includes.remove(0).1),
        false => (builder.finish(&statements), Status::Ok),
    };
    members.into_iter().for_each(|Member { module, .. }| _ = program.sources.add(module.path, module.text));
    Built { program, status, broken_includes, diagnostics }
}

fn moved_to(file: FileId, mut diagnostic: Diagnostic) -> Diagnostic {
    diagnostic.span.file = file;
    diagnostic.labels.iter_mut().for_each(|(span, _)| span.file = file);
    diagnostic
}

/// The files that nothing else leads to, so that the host must load them.
fn roots(members: &[Member]) -> Vec<bool> {
    let imports = (0..).zip(members).flat_map(|(from, it)| it.files().map(move |(_, to)| (from, to as u32)));
    let imports: Vec<(u32, u32)> = imports.collect();
    let cycles = Graph::group(members.len(), imports.iter().copied()).components();
    let cycle = |file: u32| cycles[file as usize];
    let imported: FxHashSet<u32> =
        imports.into_iter().filter(|&(from, to)| cycle(from) != cycle(to)).map(|(_, to)| cycle(to)).collect();
    (0..members.len() as u32).map(|file| !imported.contains(&cycle(file))).collect()
}

impl<'a> Linker<'a> {
    fn member(&self) -> &'a Member {
        &self.members[self.file]
    }

    fn is_es_module(&self, file: usize) -> bool {
        self.members[file].module.interface.is_es_module
    }

    fn for_each_file(&mut self, mut code: impl FnMut(&mut Self)) {
        for file in 0..self.members.len() {
            self.file = file;
            code(self);
        }
        self.file = 0;
    }

    fn string(&mut self, text: &str, span: Span) -> ValueId {
        self.constant(Constant::String(text.as_bytes().into()), span)
    }

    fn make_module_object(&mut self, is_required: bool) {
        let [object, main] = [(); 2].map(|()| self.temporary(START));
        let interface = &self.member().module.interface;
        // What `require` gives of an ES module may say that it is one.
        let flag = (interface.is_es_module && is_required)
            .then(|| [self.string("__esModule", START), self.global("@compiled", START)]);
        let mut value = self.emit(Op::New(Container::Object), flag.as_slice().as_flattened(), START);
        if !interface.is_es_module {
            let mut entries = vec![self.string("exports", START), value];
            for member in MODULE_MEMBERS.iter().filter(|_| interface.inspects_module) {
                entries
                    .extend([self.string(member, START), self.global(&format!("@module.{member}"), START)]);
            }
            value = self.emit(Op::New(Container::Object), &entries, START);
        }
        self.store(object, value, START);
        self.slots.push(Slots { object, main });
    }

    /// Adds the file's code, and makes the closure of its top level.
    fn append(&mut self, Body { code, links, declarations, .. }: &Body) {
        let (root, main) = (self.builder.current(), self.builder.program.functions.next_idx());
        self.mains.push(main);
        let mut renamed = FxHashMap::default();
        for names in &links.private_names {
            self.private_scopes += 1;
            renamed.extend(
                names.iter().map(|(name, old)| (old.as_bytes(), format!("#{name}@{}", self.private_scopes))),
            );
        }
        let file = self.file();
        let to = code.append_to(&mut self.builder, file, &renamed);
        self.statements
            .extend(links.statements.iter().map(|&(block, span)| (to.block(block), to.span(span))));
        self.read_from_exports.push(links.read_from_exports.iter().map(|&it| to.variable(it)).collect());
        links.globals.iter().for_each(|&name| self.note_global(to.name(name)));
        links.mocks.iter().for_each(|mock| self.replace_modules(mock));
        declarations.iter().for_each(|it| self.declare(to.span(it.span), it.kind.clone(), main));

        let unfolded = self.assigned_hosts(&links.hosts, &to);
        let block_of = |it: &Placeholder| self.builder.program.values[to.value(it.value)].block;
        let mut all = Vec::from_iter(links.placeholders.iter().chain(&unfolded).map(|it| (block_of(it), it)));
        all.sort_unstable_by_key(|&(block, placeholder)| (block, placeholder.value));
        for group in all.chunk_by(|a, b| a.0 == b.0) {
            let mut rest = self.builder.reopen(group[0].0);
            for (_, placeholder) in group {
                self.builder.resume(&mut rest, Some(to.value(placeholder.value)));
                self.fill(placeholder, &to);
            }
            self.builder.resume(&mut rest, None);
        }
        self.builder.switch_to(root);
        let closure = self.emit(Op::Closure(main), &[], START);
        self.store(self.slots[self.file].main, closure, START);
    }

    /// Rules can point at an import or an export.
    fn declare(&mut self, span: source::Span, mut kind: Declared, main: FunctionId) {
        if let Declared::Import(import) = &mut kind {
            let mut files = self.member().files();
            import.file = files.find(|it| it.0 == &*import.specifier).map(|(_, file)| FileId(file as u32));
        }
        let program = &mut self.builder.program;
        match kind {
            Declared::Import(_) => {
                _ = program.outline.add(PieceKind::Construct("import"), span, Holder::Function(main))
            }
            Declared::Export(_) => {
                _ = program.outline.add(PieceKind::Construct("export"), span, Holder::Function(main))
            }
            _ => {}
        }
        program.declarations.push(Declaration { span, kind });
    }

    fn fill(&mut self, placeholder: &Placeholder, to: &Relocation) {
        let own = to.value(placeholder.value);
        let span = self.builder.program.values[own].span;
        let span = Span::new(span.start, span.end);
        self.builder.handler = placeholder.handler.map(|handler| to.block(handler));
        let mut result = None;
        match placeholder.link {
            Link::Own => result = Some(self.module_object(self.file, span)),
            Link::Run(import) => self.run(import, span),
            Link::Export(import, imported) => result = Some(self.export(import, imported.moved(to), span)),
            Link::Required(import) => result = Some(self.required(import, span)),
            Link::Promised(import) => result = Some(self.promised(import, span)),
            Link::Bind(import, imported) => self.bind(own, import, imported.moved(to), span),
            Link::Read(bound, import, imported) => {
                result = Some(self.read(to.value(bound), import, imported.moved(to), span));
            }
            Link::ExportAll(import) => self.export_all(import, span),
            Link::Forward { name, value, is_exposed } => {
                self.forward(to.name(name), to.value(value), is_exposed, span);
            }
            Link::Share(ref top_level) => top_level.iter().for_each(|it| self.share(it, to)),
            Link::Unfold(host) => result = Some(self.unfold(host, span)),
        }
        result.into_iter().for_each(|result| self.builder.replace(own, result));
        self.builder.handler = None;
    }

    /// Ends the root.
    fn publish(&mut self) {
        let (loads_any, is_root) = (self.members.iter().any(Member::loads_any), roots(self.members));
        let has_several_roots = is_root.iter().filter(|&&it| it).count() > 1;
        for &file in &self.reloaded {
            self.builder.program.functions[self.mains[file]].traits |= Traits::RELOADED;
        }
        self.for_each_file(|this| {
            let is_offered = this.member().offer != Offer::None;
            // It may be a plug-in or a file of settings, which a library loads while another file runs.
            if is_root[this.file] && has_several_roots && !is_offered {
                let main = this.load(this.slots[this.file].main, START);
                this.emit(Op::Publish, &[main], START);
            }
            let exports = this.exports_of(this.file, START);
            let is_loaded = loads_any || is_offered || is_root[this.file];
            if is_loaded || !this.member().has_known_importers {
                this.emit(Op::Publish, &[exports], START);
            }
            let holder = (!this.is_es_module(this.file)).then(|| this.intern("exports"));
            let kind =
                Declared::Module { object: this.slots[this.file].object, holder, offer: this.member().offer };
            let span = this.at(START);
            this.builder.program.declarations.push(Declaration { span, kind });
            // Whoever loads an ES module cannot change its namespace.
            if this.evaluating.contains(&this.file) || (is_loaded && !this.is_es_module(this.file)) {
                this.expose(exports, START);
            }
        });
        self.return_undefined(START);
    }
}
