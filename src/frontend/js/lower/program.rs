//! The root of a program of modules: it makes each file's module object and top-level function, runs them,
//! and publishes what they export.

use oxc::allocator::Allocator;
use oxc::semantic::SemanticBuilder;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Lowering;
use super::forwarders::Forwarders;
use super::host::Hosts;
use super::mocks::{Stems, imported_files};
use crate::frontend::js::Module;
use crate::frontend::js::parse::errors;
use crate::frontend::js::semantics::ECMASCRIPT;
use crate::frontend::{Built, Status};
use crate::graph::Graph;
use crate::ir::{
    Access, BlockId, Builder, CallForm, Constant, Container, Contents, FunctionId, MAIN, Op, Program, Traits,
    ValueId, VariableId,
};
use crate::models::Models;
use crate::source::{Diagnostic, FileId, Span};

/// What Node and bundlers put in `module`, besides `exports`.
const MODULE_MEMBERS: [&str; 9] =
    ["children", "filename", "hot", "id", "loaded", "parent", "path", "paths", "require"];

/// The root's variables for one file.
#[derive(Clone, Copy)]
pub(super) struct Slots {
    /// The namespace of an ES module, or the `module` of CommonJS.
    pub object: VariableId,
    pub main: VariableId,
}

/// What the files of a program have in common.
#[derive(Default)]
pub(super) struct Shared {
    pub slots: Vec<Slots>,
    pub hosts: Hosts,
    pub forwarders: Forwarders,
    pub stems: Stems,
    /// The files that export a variable which `eval` may assign.
    pub evaluating: FxHashSet<usize>,
    /// Classes so far that have private names.
    pub private_scopes: usize,
    /// Where each statement starts, for finding the dead ones.
    pub statements: Vec<(BlockId, Span)>,
    pub diagnostics: Vec<Diagnostic>,
}

/// Lowers files that import one another. One that cannot be used exports unknown values.
pub(crate) fn build(mut modules: Vec<Module>, models: &Models) -> Built {
    let mut builder = Builder::new(Program { semantics: &ECMASCRIPT, ..Program::default() });
    let name = builder.program.names.get_or_intern_static("program");
    builder.function(name, None, Span::default());
    let files = (0..modules.len() as u32).map(FileId);
    let mut shared = Shared { forwarders: Forwarders::new(&modules), ..Shared::default() };
    for (file, module) in files.clone().zip(&modules) {
        shared.slots.push(make_module_object(&mut builder, module, start_of(file)));
    }
    let (mut broken_includes, mut is_partial) = (Vec::new(), false);
    for file in files.clone() {
        let failure = modules[file.0 as usize].outline.failure.take();
        if let Some((status, errors)) = lower_file(&mut builder, &mut shared, &modules, file, failure, models)
        {
            broken_includes.push((file, status));
            shared.diagnostics.extend(errors.into_iter().map(|error| moved_to(file, error)));
        } else if let Some((status, errors)) = modules[file.0 as usize].outline.omitted.take() {
            is_partial = true;
            broken_includes.push((file, status));
            shared.diagnostics.extend(errors.into_iter().map(|error| moved_to(file, error)));
        }
    }
    for (file, slots) in files.clone().zip(&shared.slots) {
        let main = builder.emit(Op::Load(slots.main), &[], start_of(file));
        builder.emit(Op::Call(CallForm { binds_this: true, ..CallForm::default() }), &[main], start_of(file));
    }
    let loads_any = modules.iter().any(|module| module.outline.loads_any);
    let is_entry = entries(&modules);
    for ((file, module), slots) in files.zip(&modules).zip(&shared.slots) {
        let mut exports = builder.emit(Op::Load(slots.object), &[], start_of(file));
        if !module.outline.is_es_module {
            let access = exports_property(&mut builder);
            exports = builder.emit(Op::Get(access), &[exports], start_of(file));
        }
        builder.emit(Op::Publish, &[exports], start_of(file));
        // Whoever loads an ES module cannot change its namespace.
        let is_loaded = loads_any || is_entry[file.0 as usize];
        if shared.evaluating.contains(&(file.0 as usize)) || (is_loaded && !module.outline.is_es_module) {
            let holder = builder.variable(None, start_of(file), builder.position());
            builder.program.variables[holder].exposed = true;
            builder.emit(Op::Store(holder), &[exports], start_of(file));
        }
    }
    return_undefined(&mut builder, Span::default());
    shared.hosts.unfold_assigned(&mut builder);
    shared.statements.sort_by_key(|&(_, span)| (span.file, span.start));

    let (mut program, status) = match broken_includes.len() == modules.len() {
        true if modules.len() == 1 && !is_partial => (Program::default(), broken_includes.remove(0).1),
        _ => (builder.finish(&shared.statements), Status::Ok),
    };
    for module in modules {
        program.sources.add(module.path, module.text);
    }
    Built { program, status, broken_includes, diagnostics: shared.diagnostics }
}

/// The files that the host loads for itself: those that their package offers, and those that nothing else leads to.
fn entries(modules: &[Module]) -> Vec<bool> {
    let imports =
        (0..).zip(modules).flat_map(|(from, it)| imported_files(it, None).map(move |to| (from, to as u32)));
    let imports: Vec<(u32, u32)> = imports.collect();
    let cycles = Graph::group(modules.len(), imports.iter().copied()).components();
    let cycle = |file: u32| cycles[file as usize];
    let imported: FxHashSet<u32> =
        imports.into_iter().filter(|&(from, to)| cycle(from) != cycle(to)).map(|(_, to)| cycle(to)).collect();
    (0..).zip(modules).map(|(file, module)| module.is_entry || !imported.contains(&cycle(file))).collect()
}

fn start_of(file: FileId) -> Span {
    Span::new(file, 0, 0)
}

fn moved_to(file: FileId, mut diagnostic: Diagnostic) -> Diagnostic {
    diagnostic.span.file = file;
    diagnostic.labels.iter_mut().for_each(|(span, _)| span.file = file);
    diagnostic
}

fn exports_property(builder: &mut Builder) -> Access {
    Access::Property(builder.program.names.get_or_intern_static("exports"))
}

fn return_undefined(builder: &mut Builder, span: Span) {
    let exit = builder.program.functions[builder.current_function()].exit;
    let undefined = builder.constant(Constant::Undefined, span);
    builder.end(Op::Return, &[undefined], &[exit], span);
}

fn make_module_object(builder: &mut Builder, module: &Module, span: Span) -> Slots {
    let [object, main] = [(); 2].map(|()| builder.variable(None, span, builder.position()));
    let mut value = builder.emit(Op::New(Container::Object), &[], span);
    if !module.outline.is_es_module {
        let key = |builder: &mut Builder, name: &str| {
            builder.constant(Constant::String(name.as_bytes().into()), span)
        };
        let mut entries = vec![key(builder, "exports"), value];
        for member in MODULE_MEMBERS.iter().filter(|_| module.outline.inspects_module) {
            let name = builder.program.names.get_or_intern(format!("@module.{member}"));
            entries.extend([key(builder, member), builder.emit(Op::Global(name), &[], span)]);
        }
        value = builder.emit(Op::New(Container::Object), &entries, span);
    }
    builder.emit(Op::Store(object), &[value], span);
    Slots { object, main }
}

type Failure = (Status, Vec<Diagnostic>);

/// Makes the closure of a file's top-level code.
fn lower_file(
    builder: &mut Builder,
    shared: &mut Shared,
    modules: &[Module],
    file: FileId,
    failure: Option<Failure>,
    models: &Models,
) -> Option<Failure> {
    let (module, slots, root) = (&modules[file.0 as usize], shared.slots[file.0 as usize], builder.current());
    let span = Span::new(file, 0, module.text.trim_end().len());
    let name = builder.program.names.get_or_intern_static("main");
    let main: FunctionId = builder.function(name, Some(MAIN), span);
    builder.program.functions[main].traits = Traits::RUNS_ONCE;
    builder.switch_to(builder.program.functions[main].entry);
    // A component's default export is its compiler's.
    if module.outline.markup.is_some() {
        export_unknown(builder, module, slots, start_of(file));
    }
    let failure = failure.or_else(|| {
        let lowered = module.outline.stack.run(|| lower_code(builder, shared, modules, file, models));
        lowered.unwrap_or_else(|error| Some((Status::Limited, vec![error])))
    });
    if failure.is_some() {
        export_unknown(builder, module, slots, start_of(file));
    }
    return_undefined(builder, Span { start: span.end, ..span });
    builder.switch_to(root);
    let closure = builder.emit(Op::Closure(main), &[], start_of(file));
    builder.emit(Op::Store(slots.main), &[closure], start_of(file));
    failure
}

fn export_unknown(builder: &mut Builder, module: &Module, slots: Slots, span: Span) {
    let name = builder.program.names.get_or_intern(&module.path);
    let operands: [ValueId; 2] =
        [Op::Load(slots.object), Op::Global(name)].map(|op| builder.emit(op, &[], span));
    let op = match module.outline.is_es_module {
        true => Op::Extend(Contents::Properties),
        false => Op::Set(exports_property(builder)),
    };
    builder.emit(op, &operands, span);
}

fn lower_code(
    builder: &mut Builder,
    shared: &mut Shared,
    modules: &[Module],
    file: FileId,
    models: &Models,
) -> Option<Failure> {
    let module = &modules[file.0 as usize];
    let allocator = Allocator::default();
    let trees = module.trees(&allocator);
    let checked: Vec<_> =
        trees.iter().map(|tree| SemanticBuilder::new().with_check_syntax_error(true).build(tree)).collect();
    if let Some(broken) = checked.iter().find(|it| it.diagnostics.has_errors()) {
        return Some((Status::SyntaxError, errors(&broken.diagnostics, file, &module.text)));
    }
    for (tree, checked) in trees.iter().zip(&checked) {
        let scoping = checked.semantic.scoping();
        let mut lowering = Lowering {
            builder,
            shared,
            models,
            modules,
            file,
            scoping,
            is_typescript: tree.source_type.is_typescript(),
            scopes: super::scope::Scopes::new(scoping),
            links: Default::default(),
            frame: Default::default(),
            context: Default::default(),
            private_names: Vec::new(),
            class_keys: Vec::new(),
            strings: FxHashMap::default(),
        };
        lowering.note_live_variables(tree);
        if trees.len() == 1 {
            lowering.top_level(tree);
            continue;
        }
        // One script runs whether or not the one before it has failed.
        let span = oxc::span::Span::empty(tree.span.start);
        let runs = lowering.global("@script", span);
        lowering.when(runs, span, |this| this.top_level(tree));
    }
    None
}
