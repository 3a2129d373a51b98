//! Finds the [patches](super::patches) of a program in the solver's answer.
//!
//! A built-in object is a referent like any other, so the solver follows it through aliases, helpers and
//! containers. It is patched where the program writes to it, or hands it to code that may. The solver goes on
//! when there are new patches, so only those are noted that can change its answer.

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::constraint::Slot;
use super::descriptors::literal_entries;
use super::marks::Marks;
use super::patches::{GLOBAL, INSTANCES, Patches, SOME_PROTOTYPE, instances_of, prototypes};
use super::referent::Referent;
use super::shape::{Ref, Shape};
use super::solver::Solver;
use crate::analysis::{Key, Kinds, key_at};
use crate::ir::{Access, Op, Program, ValueId};
use crate::models::{FunctionModel, Intrinsic, Models, Receiver};
use crate::source::Symbol;

/// The reads and variables that are followed from an object back to a parameter.
const LONGEST_PATH: usize = 8;

/// No property has this name.
const LOCK: &str = "@lock";

/// Adds the patches that the solver's answer shows. Says whether they change that answer.
pub(super) fn open_patched(solver: &mut Solver) -> bool {
    let earlier = solver.context.patches.replace(find(solver));
    solver.context.globals.take();
    solver.context.inherited.take();
    let is_news = !earlier.name_the_same(&solver.context.patches.borrow());
    if is_news {
        solver.apply_patches();
    }
    is_news || open_to_inherited_elements(solver)
}

/// An element of a built-in prototype shows through each hole of each object, so all may hold anything. Says whether that was news.
fn open_to_inherited_elements(solver: &mut Solver) -> bool {
    let context = solver.context;
    let count = if context.patches.borrow().have_elements { context.referents.count() as u32 } else { 0 };
    let is_closed =
        |&it: &Ref| context.is_container(it, Kinds::all()) && !solver.marked.has(it, Marks::ESCAPED);
    let closed = Vec::from_iter((0..count).map(Ref).filter(is_closed));
    closed.iter().for_each(|&it| solver.mark(it, Marks::ESCAPED));
    !closed.is_empty()
}

fn find(solver: &Solver) -> Patches {
    let context = solver.context;
    let mut finder = Finder {
        solver,
        program: context.program,
        models: context.models,
        patches: context.patches.borrow().clone(),
        untracked: UntrackedWrites::default(),
        writes_any_global: false,
    };
    context.writes.iter().for_each(|&(write, access)| finder.write(write, access));
    for &(call, model) in &solver.calls.libraries {
        let model = context.model(model);
        model.modifies.into_iter().for_each(|index| finder.modification(call, index));
        if model.intrinsic == Some(Intrinsic::SetPrototype) {
            let proto = context.program.semantics.objects.proto;
            for &object in finder.first_argument(call) {
                finder.patch(object, Some(proto), ANYTHING);
            }
        }
        if model.intrinsic == Some(Intrinsic::Inherits) {
            finder.new_parent(call);
        }
        if model.intrinsic == Some(Intrinsic::Lock) {
            finder.lock(call);
        }
        finder.evaluation(call, model);
    }
    solver.calls.unknown_callees.iter().sorted_unstable().for_each(|&call| finder.unknown_call(call));
    finder.lost_objects();
    finder.named_globals();
    finder.patches
}

/// The program's functions that are written to objects which the solver has lost sight of.
#[derive(Default)]
struct UntrackedWrites {
    names: FxHashSet<Symbol>,
    /// Those written to the `prototype` of such an object.
    methods: FxHashSet<Symbol>,
    has_computed: bool,
}

struct Finder<'s, 'c, 'a, 'm> {
    solver: &'s Solver<'c, 'a, 'm>,
    program: &'a Program,
    models: &'m Models,
    patches: Patches,
    untracked: UntrackedWrites,
    /// The global object is written to under a computed key.
    writes_any_global: bool,
}

/// What a patch puts in place.
#[derive(Clone, Copy)]
struct Stored {
    kinds: Kinds,
    /// It may be a function of the program's.
    is_own_code: bool,
}

const ANYTHING: Stored = Stored { kinds: Kinds::ANY, is_own_code: true };

impl<'s, 'a> Finder<'s, '_, 'a, '_> {
    /// Its referents, even past the budget.
    fn refs(&self, slot: Slot) -> &'s [Ref] {
        self.solver.network.shape_of(slot).map_or(&[], Shape::all_refs)
    }

    fn first_argument(&self, call: ValueId) -> &'s [Ref] {
        self.solver.context.arguments(call).next().map_or(&[], |it| self.refs(it))
    }

    fn shape(&self, value: ValueId) -> &'s Shape {
        self.solver.network.shape_of(Slot::Value(value)).expect("every value has a node")
    }

    fn write(&mut self, write: ValueId, access: Access) {
        let (context, program) = (self.solver.context, self.program);
        let operands = &program.values[write].operands;
        let name = match key_at(program, context.keys, write) {
            Key::Name(name) => Some(name),
            Key::Unknown if access == Access::Computed && self.shape(operands[1]).kinds.may_be_name() => None,
            _ => return self.write_element(operands[0]),
        };
        let stored = match program.values[write].op {
            Op::Delete(_) => Stored { kinds: Kinds::UNDEFINED, is_own_code: false },
            _ => {
                let shape = self.shape(operands[operands.len() - 1]);
                let is_own_code =
                    shape.all_refs().iter().any(|&it| context.referents.as_function(it).is_some());
                Stored { kinds: shape.kinds, is_own_code }
            }
        };
        let object = self.shape(operands[0]);
        for &referent in object.all_refs() {
            self.patch(referent, name.map(|name| program.name(name)), stored);
        }
        self.untracked.has_computed |= stored.is_own_code && name.is_none() && object.is_overfull();
        let is_lost = object.unlisted().intersects(Kinds::WITH_PROPERTIES) && object.refs().is_empty();
        if stored.is_own_code && is_lost && !self.is_input(operands[0]) {
            let is_prototype =
                key_at(program, context.keys, program.origin(operands[0])) == context.keys.prototype;
            if is_prototype { &mut self.untracked.methods } else { &mut self.untracked.names }.extend(name);
        }
    }

    fn write_element(&mut self, object: ValueId) {
        let (context, plain) = (self.solver.context, self.program.semantics.objects.prototypes);
        let is_prototype = |&it: &Ref| matches!(context.referents.get(it), Referent::Module(path) if plain.contains(&&*path));
        self.patches.have_elements |= self.shape(object).all_refs().iter().any(is_prototype);
    }

    /// Whether the value is, or is read from, what the host passes to a function.
    fn is_input(&self, value: ValueId) -> bool {
        let (program, solver) = (self.program, self.solver);
        let source = |&value: &ValueId| match program.values[value].op {
            Op::Get(_) | Op::Copy => Some(program.values[value].operands[0]),
            Op::Load(variable) => solver.context.only_values[variable],
            _ => None,
        };
        let root = std::iter::successors(Some(value), source).take(LONGEST_PATH).last().unwrap_or(value);
        matches!(program.values[root].op, Op::Parameter(_) | Op::This)
            && solver.marked.has(Ref(program.function_of(root).raw()), Marks::CALLED_BY_HOST)
    }

    /// A call such as `Object.assign(object, { a })` or `Reflect.set(object, "a", 1)`.
    fn modification(&mut self, call: ValueId, index: usize) {
        let site = self.solver.context.site(call);
        let mut slots = self.solver.context.arguments(call);
        let Some(object) = slots.by_ref().take(index + 1).last() else { return };
        let rest = site.arguments.get(index + 1..).unwrap_or_default();
        let members = match rest.first().and_then(|&key| self.program.literal_text(key)) {
            Some(name) => Some(vec![name]),
            None if site.form.spread => None,
            None => rest
                .iter()
                .map(|&source| literal_entries(self.program, source, call))
                .collect::<Option<Vec<_>>>()
                .map(|it| it.concat().into_iter().map(|(key, _)| key).collect()),
        };
        for &referent in self.refs(object) {
            match &members {
                Some(names) => names.iter().for_each(|name| self.patch(referent, Some(name), ANYTHING)),
                None => self.patch(referent, None, ANYTHING),
            }
        }
    }

    /// Unknown code may patch the member that is named after an object, as in `spyOn(Date, "now")`, or any member
    /// of a module or a prototype. It is given a function to call it, and the global object to read it.
    fn unknown_call(&mut self, call: ValueId) {
        let Some(site) = self.program.values[call].as_call().filter(|site| site.form.binds_this) else {
            return;
        };
        let receiver = site.receiver.map(Slot::Value);
        let given = receiver.into_iter().chain(self.solver.context.arguments(call));
        let operands = &self.program.values[call].operands[1..];
        // In `console.log.apply(console, all)` it is only the `this`.
        let (program, models) = (self.program, self.models);
        let forwards = || {
            matches!(program.values[site.callee].op, Op::Get(Access::Property(name))
            if models.method(Receiver::Function, program.name(name)).is_some_and(FunctionModel::forwards))
        };
        for (index, slot) in given.enumerate() {
            if self.refs(slot).is_empty() || (index == 1 && forwards()) {
                continue;
            }
            let name = operands.get(index + 1).and_then(|&next| self.program.literal_text(next));
            for &referent in self.refs(slot) {
                if self.solver.context.is_container(referent, Kinds::all()) {
                    continue;
                }
                let is_argument = receiver.is_none() || index > 0;
                match (self.solver.context.referents.get(referent), name) {
                    (Referent::Module(path), Some(_))
                        if is_argument && self.program.semantics.objects.class_of(&path).is_some() =>
                    {
                        self.patch(referent, name, ANYTHING)
                    }
                    (_, Some(name)) if self.has_member(referent, name) => {
                        self.patch(referent, Some(name), ANYTHING)
                    }
                    (Referent::Module(path), _) if is_argument && &*path != GLOBAL => {
                        self.patch(referent, None, ANYTHING)
                    }
                    _ => {}
                }
            }
        }
    }

    /// The instances of a built-in class that is given a parent may inherit anything.
    fn new_parent(&mut self, call: ValueId) {
        let context = self.solver.context;
        for &class in self.first_argument(call) {
            if context.referents.as_library(class).is_some() {
                let path =
                    format!("{}.{}", context.model(class).name, self.program.semantics.objects.prototype);
                self.patch_prototype(&path, None, ANYTHING);
            }
        }
    }

    /// A frozen prototype keeps its members, but its heirs can no longer be assigned those.
    fn lock(&mut self, call: ValueId) {
        let context = self.solver.context;
        for &object in self.first_argument(call) {
            if let Referent::Module(path) = context.referents.get(object)
                && self.is_prototype(&path)
            {
                self.patch_prototype(
                    &path,
                    Some(LOCK),
                    Stored { kinds: Kinds::UNDEFINED, is_own_code: false },
                );
            }
        }
    }

    /// Code in a literal may replace, or hide, each built-in that it names.
    fn evaluation(&mut self, call: ValueId, model: &FunctionModel) {
        for word in self.solver.context.words_of_code(call, Some(model)) {
            if self.models.global(word).is_some() {
                self.patches.add(GLOBAL, Some(word));
            }
        }
    }

    /// A built-in that has escaped may come back as an unknown object, and be patched as that.
    fn lost_objects(&mut self) {
        let (context, untracked) = (self.solver.context, std::mem::take(&mut self.untracked));
        let is_among = |names: &FxHashSet<Symbol>, name: &str| {
            context.program.names.get(name).is_some_and(|name| names.contains(&name))
        };
        for referent in self.solver.marked.those(Marks::ESCAPED) {
            let (members, path) = match context.referents.get(referent) {
                Referent::Module(path) if &*path == GLOBAL => (self.models.members(""), None),
                Referent::Module(path) => (self.members(&path), Some(path.to_string())),
                Referent::Library(_) => {
                    let path = &context.model(referent).name;
                    (self.members(path), Some(path.to_string()))
                }
                Referent::Typed(ty) => {
                    (Receiver::of(&ty).map(|it| self.models.members_of(it.name())).unwrap_or_default(), None)
                }
                _ => continue,
            };
            let function = Stored { kinds: Kinds::FUNCTION, is_own_code: true };
            for name in members.into_iter().filter(|name| is_among(&untracked.names, name)) {
                self.patch(referent, Some(name), function);
            }
            let Some(path) = path else { continue };
            // The solver itself dropped it, from a helper that is given too many objects.
            if untracked.has_computed && self.solver.marked.has(referent, Marks::SPILLED) {
                self.patch(referent, None, function);
            }
            let prototype = format!("{path}.{}", self.program.semantics.objects.prototype);
            for name in self.members(&prototype).into_iter().filter(|name| is_among(&untracked.methods, name))
            {
                self.patch_prototype(&prototype, Some(name), function);
            }
        }
    }

    /// A computed key names a global only if the program has that name as a string or as a key.
    fn named_globals(&mut self) {
        if !self.writes_any_global {
            return;
        }
        for (value, instruction) in self.program.instructions() {
            let name = match instruction.op {
                Op::Set(access) | Op::Define(access, _) => access.name().map(|name| self.program.name(name)),
                _ => self.program.literal_text(value),
            };
            if name.is_some_and(|name| self.is_global(name)) {
                self.patches.add(GLOBAL, name);
            }
        }
    }

    /// Whether it is a global that has a model, and that the program reads by its name.
    fn is_global(&self, name: &str) -> bool {
        let program = self.program;
        program.names.get(name).is_some_and(|it| program.globals.contains(&it))
            && self.models.global(name).is_some()
    }

    /// Whether some value that has no named type has a built-in method of this name.
    fn is_inherited(&self, name: &str) -> bool {
        let prototypes = prototypes(self.program.semantics);
        name.starts_with('@') || prototypes.iter().any(|&(.., it)| self.models.method(it, name).is_some())
    }

    /// The names that the models have under a path.
    fn members(&self, path: &str) -> Vec<&'s str> {
        let models: &'s Models = self.solver.context.models;
        match prototypes(self.program.semantics).iter().find(|&&(_, owner, _)| owner == path) {
            Some((.., receiver)) => models.members_of(receiver.name()),
            None => models.members(path),
        }
    }

    fn has_member(&self, referent: Ref, name: &str) -> bool {
        let has = |path: &str| {
            self.models.aliases(path).any(|path| self.models.global(&format!("{path}.{name}")).is_some())
        };
        match self.solver.context.referents.get(referent) {
            Referent::Module(path) if &*path == GLOBAL => self.is_global(name),
            Referent::Module(path) if &*path == SOME_PROTOTYPE => self.is_inherited(name),
            Referent::Module(path) => {
                has(&path) || (self.is_prototype(&path) && self.members(&path).contains(&name))
            }
            Referent::Library(_) => has(&self.solver.context.model(referent).name),
            Referent::Typed(ty) => Receiver::of(&ty).is_some_and(|it| self.models.method(it, name).is_some()),
            _ => false,
        }
    }

    /// Notes a write to the referent, if that is the host's. With no name, the key may be any.
    fn patch(&mut self, referent: Ref, name: Option<&str>, stored: Stored) {
        let context = self.solver.context;
        if context.is_container(referent, Kinds::all()) {
            return;
        }
        let is_known = name.is_none_or(|name| self.has_member(referent, name));
        let is_code = stored.kinds.contains(Kinds::FUNCTION);
        match context.referents.get(referent) {
            Referent::Module(path) if self.is_prototype(&path) => {
                self.patch_prototype(&path, name, stored);
                self.patch_path(&path, name, stored);
            }
            // Built-ins do not look one another up there.
            Referent::Module(path) if &*path == GLOBAL && name.is_some() && is_known => {
                self.patches.add(GLOBAL, name)
            }
            Referent::Module(path) if &*path == GLOBAL => self.writes_any_global |= name.is_none(),
            Referent::Module(path) => self.patch_path(&path, name, stored),
            Referent::Library(_) => self.patch_path(&context.model(referent).name, name, stored),
            Referent::Typed(ty) => {
                let Some(receiver) = Receiver::of(&ty) else { return };
                let field = name.and_then(|name| self.models.field(receiver.name(), name));
                let is_retyped = field.is_some_and(|ty| !Kinds::of_type(ty).contains(stored.kinds));
                match name {
                    Some(name) if name == self.program.semantics.objects.proto => {
                        self.patches.add(&instances_of(receiver), None)
                    }
                    Some(_) if is_known || is_retyped => self.patches.add(INSTANCES, name),
                    Some(it) if self.program.semantics.objects.of_collections.contains(&it) => {
                        self.patches.add(&instances_of(receiver), name)
                    }
                    None if stored.is_own_code => self.patches.add(&instances_of(receiver), None),
                    _ => {}
                }
                self.patches.are_called |= stored.is_own_code || (is_code && is_known && name.is_some());
            }
            _ => {}
        }
    }

    /// A member with no model is unknown already.
    fn patch_path(&mut self, path: &str, name: Option<&str>, stored: Stored) {
        for path in self.models.aliases(path) {
            let has_model = match name {
                Some(name) => self.models.global(&format!("{path}.{name}")).is_some(),
                None => !self.models.members(path).is_empty(),
            };
            if has_model {
                self.patches.add(path, name);
                self.patches.are_called |= stored.kinds.contains(Kinds::FUNCTION);
            }
        }
    }

    fn patch_prototype(&mut self, path: &str, name: Option<&str>, stored: Stored) {
        let plain = self.program.semantics.objects.prototypes;
        let owner = match path {
            _ if plain.contains(&path) => path,
            // Helpers that bind or mix in methods write under computed keys to prototypes of the program's own.
            SOME_PROTOTYPE if name.is_none() => return,
            SOME_PROTOTYPE => plain[0],
            _ => INSTANCES,
        };
        self.patches.add(owner, name);
        if stored.kinds.contains(Kinds::FUNCTION)
            && (owner == INSTANCES || name.is_none_or(|name| self.is_inherited(name)))
        {
            (self.patches.are_called, self.patches.are_inherited) = (true, true);
        }
    }

    fn is_prototype(&self, path: &str) -> bool {
        self.program.semantics.objects.class_of(path).is_some() || path == SOME_PROTOTYPE
    }
}
