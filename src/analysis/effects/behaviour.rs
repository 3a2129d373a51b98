//! What one instruction does by itself, given the types of its operands and the models of its callees.

use super::literals::Literals;
use crate::analysis::key::Keys;
use crate::analysis::points_to::{PointsTo, Ref};
use crate::analysis::{Key, Kinds, is_opaque, key_at};
use crate::ir::{Access, Coercing, Container, Op, Part, Program, UnaryOp, ValueId};
use crate::models::{Callbacks, Effect, FunctionModel, Models};

bitflags::bitflags! {
    /// What an instruction, or a call of a function, may do besides giving a value or failing.
    /// A call with none of these is a function of its callee and its arguments.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
    pub(crate) struct Behaviour: u16 {
        /// Looks inside its own operands or arguments, as `==` and `len` do with a list.
        const INSPECTS = 1;
        /// Reads the entries of objects. For a function, those that it has not just made.
        const READS_HEAP = 1 << 1;
        const WRITES_HEAP = 1 << 2;
        /// Reads a cell that is assigned more than once.
        const READS_VARIABLES = 1 << 3;
        const WRITES_VARIABLES = 1 << 4;
        /// Its result may be a new object or closure.
        const ALLOCATES = 1 << 5;
        /// Meets the outside world, so it may give another result each time.
        const IO = 1 << 6;
        /// Lets other tasks and escaped functions run.
        const WAITS = 1 << 7;
        /// Runs unknown code, which may change whatever has escaped.
        const UNKNOWN = 1 << 8;
        /// May run a getter of unknown code, and so escaped functions. It changes no object from outside.
        const GETTER = 1 << 9;
    }
}

impl Behaviour {
    pub(in crate::analysis) fn when(self, condition: bool) -> Behaviour {
        if condition { self } else { Behaviour::empty() }
    }
}

/// The containers that a write may land in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(in crate::analysis) enum Target {
    Object(Ref),
    /// Any container of these kinds that unknown code holds.
    Foreign(Kinds),
    Bytes,
}

pub(in crate::analysis) struct Inspector<'a> {
    pub program: &'a Program,
    pub models: &'a Models,
    pub points_to: &'a PointsTo<'a>,
    pub keys: &'a Keys,
}

impl<'a> Inspector<'a> {
    pub fn may_be(&self, value: ValueId, kinds: Kinds) -> bool {
        self.points_to.values[value].kinds.intersects(kinds)
    }

    /// Whether it may have contents that can change, as a function with properties has too.
    pub fn may_be_mutable(&self, value: ValueId) -> bool {
        self.may_be(value, self.points_to.mutable)
    }

    /// Whether it may bring its own iterator.
    pub fn may_iterate_itself(&self, value: ValueId) -> bool {
        self.may_be(value, self.points_to.mutable & (Kinds::OBJECT | Kinds::FUNCTION))
            || (self.points_to.implicit.has_iterators && self.points_to.shared(value).contains(Kinds::ARRAY))
    }

    pub fn library_callees(&self, call: ValueId) -> &'a [&'a FunctionModel] {
        self.points_to.callees.get(call).map(|callees| callees.library.as_slice()).unwrap_or_default()
    }

    /// Leaves out cells, and the program's functions that a call runs.
    pub fn behaviour(&self, value: ValueId, literals: &Literals) -> Behaviour {
        use Behaviour as B;
        let instruction = &self.program.values[value];
        let operands = &instruction.operands;
        let inspects =
            || B::INSPECTS.when(operands.iter().any(|&operand| self.may_be(operand, Kinds::MUTABLE)));
        let allocates = || B::ALLOCATES.when(self.may_be(value, Kinds::MUTABLE));
        let reads = || B::READS_HEAP.when(self.may_be_mutable(operands[0]));
        let implicit = self.implicit_calls(value, literals)
            | B::IO.when(self.reads_patch(value) || self.reads_last_match(value));
        // A container that converts what it is given looks into it, as into bytes to make a string.
        let converts = |container: ValueId, stored: &[ValueId]| {
            let is_read = |&v: &ValueId| {
                self.may_be(v, Kinds::MUTABLE) && !self.points_to.stores_unchanged(container, v)
            };
            B::INSPECTS.when(stored.iter().any(is_read))
        };
        match instruction.op {
            Op::Coercing(op) if op.is_total() => B::empty(),
            Op::Coercing(_) => {
                let converts = operands.iter().any(|&operand| self.may_be(operand, Kinds::REFERENCE));
                (B::INSPECTS | B::READS_HEAP).when(converts) | implicit
            }
            Op::Get(access) if access.is_property() => {
                let key = operands.get(1).is_some_and(|&key| self.may_be(key, Kinds::REFERENCE));
                B::READS_HEAP.when(self.may_be(operands[0], Kinds::WITH_PROPERTIES))
                    | B::INSPECTS.when(key)
                    | implicit
            }
            Op::Define(..) | Op::Inherit => B::WRITES_HEAP | implicit,
            Op::Delete(_) | Op::Extend(_) => B::READS_HEAP | B::WRITES_HEAP | implicit,
            Op::Element(_) | Op::Close => reads() | implicit,
            Op::Keys => B::READS_HEAP | B::ALLOCATES | implicit,
            Op::Arguments => B::ALLOCATES,
            Op::Publish => B::IO,
            Op::Await | Op::Yield => B::all(),
            Op::Global(name) => {
                let path = self.program.name(name);
                let is_open = self.models.global(path).is_none() || self.points_to.patches.has_path(path);
                let last = || self.program.names.get(path.rsplit('.').next()?).map(Key::Name);
                let has_accessor =
                    is_open && last().is_some_and(|key| self.points_to.implicit.has_named(key));
                B::IO.when(is_open) | B::WAITS.when(has_accessor)
            }
            Op::Closure(_) | Op::New(Container::Array | Container::Object) => B::ALLOCATES,
            Op::New(Container::Fuzz(_)) => B::ALLOCATES | B::IO,
            Op::New(Container::List(None) | Container::Map(None)) => {
                B::ALLOCATES | B::INSPECTS.when(operands.iter().any(|&v| self.may_be(v, Kinds::BYTES)))
            }
            Op::New(Container::Map(_)) => {
                let keys = operands.iter().step_by(2).any(|&key| self.may_be(key, Kinds::MUTABLE));
                B::ALLOCATES | B::INSPECTS.when(keys) | converts(value, operands)
            }
            Op::New(_) => B::ALLOCATES | converts(value, operands),
            Op::Unary(UnaryOp::Not) | Op::Template | Op::Branch | Op::Assert => inspects(),
            Op::Unary(_) | Op::Binary(_) | Op::Cast(_) => inspects() | allocates(),
            Op::Get(_) => {
                let is_method =
                    self.may_be(value, Kinds::FUNCTION) && !self.points_to.is_program_function(value);
                let key = operands.get(1).is_some_and(|&key| self.may_be(key, Kinds::MUTABLE));
                reads() | B::ALLOCATES.when(is_method) | B::INSPECTS.when(key)
            }
            Op::Slice { .. } => {
                let bounds = operands[1..].iter().any(|&bound| self.may_be(bound, Kinds::HOST));
                reads() | allocates() | B::INSPECTS.when(bounds)
            }
            Op::Extract { .. } | Op::Iterate | Op::Part(Part::Column { .. }) => reads() | implicit,
            Op::Next => {
                let waits = self.may_be(operands[0], Kinds::CHANNEL | Kinds::HOST)
                    || self.may_iterate_itself(operands[0]);
                reads() | implicit | (B::IO | B::WAITS).when(waits)
            }
            Op::Set(access) if access.is_property() => {
                let key = operands.len() == 3 && self.may_be(operands[1], Kinds::REFERENCE);
                B::WRITES_HEAP | B::INSPECTS.when(key) | implicit
            }
            Op::Set(_) => {
                let key = operands.len() == 3 && self.may_be(operands[1], Kinds::MUTABLE);
                B::WRITES_HEAP
                    | B::INSPECTS.when(key)
                    | converts(operands[0], &operands[operands.len() - 1..])
            }
            Op::SetReceiver(_) => B::WRITES_HEAP | B::INSPECTS,
            Op::Send => B::WRITES_HEAP | B::IO | B::WAITS | converts(operands[0], &operands[1..]),
            Op::Receive => B::READS_HEAP | B::WRITES_HEAP | B::IO | B::WAITS | B::ALLOCATES,
            Op::Recover => B::IO,
            Op::Invalid => B::all(),
            Op::Call(form) => {
                let Some(callees) = self.points_to.callees.get(value) else { return B::empty() };
                let library = callees.library.iter().map(|model| self.library(value, model));
                let fresh = B::ALLOCATES
                    .when(!callees.library.is_empty() && self.may_be(value, Kinds::REFERENCE | Kinds::BYTES));
                let spread = B::INSPECTS.when(form.spread);
                library.collect::<B>()
                    | B::all().when(callees.unknown)
                    | B::IO.when(form.task)
                    | fresh
                    | spread
                    | B::ALLOCATES.when(form.construct || !callees.forwarded.is_empty())
                    | implicit
            }
            _ => B::empty(),
        }
    }

    /// Whether the instruction may find what the program puts in a built-in prototype.
    pub fn reads_patch(&self, value: ValueId) -> bool {
        let (instruction, points_to) = (&self.program.values[value], self.points_to);
        match (instruction.op, &instruction.operands[..]) {
            (Op::Get(access), &[object, ..]) if access.is_property() => {
                match key_at(self.program, self.keys, value) {
                    Key::Name(name) => points_to.inherits_patch(object, Some(self.program.name(name))),
                    _ if access == Access::Computed
                        && points_to.values[instruction.operands[1]].kinds.may_be_name() =>
                    {
                        points_to.inherits_patch(object, None)
                    }
                    _ => false,
                }
            }
            (Op::Keys, &[object]) | (Op::Coercing(Coercing::In), &[_, object]) => {
                points_to.inherits_patch(object, None)
            }
            _ => false,
        }
    }

    /// Whether it reads a member of the class of patterns, such as `RegExp.$1`, which each match changes.
    pub fn reads_last_match(&self, value: ValueId) -> bool {
        let instruction = &self.program.values[value];
        matches!(instruction.op, Op::Get(access) if access.is_property())
            && self.points_to.is_library(instruction.operands[0], self.program.semantics.objects.pattern)
            && key_at(self.program, self.keys, value) != self.keys.prototype
    }

    fn library(&self, call: ValueId, model: &FunctionModel) -> Behaviour {
        use Behaviour as B;
        if is_opaque(model) {
            return B::all();
        }
        let given = &self.program.values[call].operands[1..];
        let inspects = B::INSPECTS.when(given.iter().any(|&argument| self.may_be_mutable(argument)));
        let receiver = model.receiver.as_ref().map(Kinds::of_type);
        let reads_only_given = receiver.is_some() || model.intrinsic.is_some() || model.shares;
        let effect = match model.effect {
            Effect::Reads if !reads_only_given => B::READS_HEAP,
            Effect::Io => B::IO | B::READS_HEAP,
            // We know what such a method does only to a list or a map.
            Effect::ModifiesSelf => B::IO
                .when(!receiver.is_some_and(|kinds| kinds.is_only(Kinds::LIST | Kinds::MAPS | Kinds::ARRAY))),
            _ => B::empty(),
        };
        let later = B::IO.when(matches!(model.callbacks, Callbacks::Later | Callbacks::Queued));
        let writes = B::WRITES_HEAP.when(self.modified(call, model).next().is_some());
        let rebinds = B::ALLOCATES.when(model.rebinds);
        inspects | effect | later | writes | rebinds | (B::WAITS | B::IO).when(model.waits)
    }

    /// The operands whose containers a library call changes in place.
    fn modified(&self, call: ValueId, model: &FunctionModel) -> impl Iterator<Item = ValueId> + use<'_, 'a> {
        let site = self.program.values[call].as_call().expect("only a call has a model");
        let in_place = model.effect == Effect::ModifiesSelf && (!model.rebinds || model.shares);
        // A longer view of a list may overwrite what another view has put in the spare room.
        let grows = model.shares && model.receiver.is_none();
        let argument =
            model.modifies.or(grows.then_some(0)).and_then(|index| site.arguments.get(index).copied());
        let receiver = site.receiver.filter(|_| in_place);
        receiver.into_iter().chain(argument).filter(|&v| self.may_be_mutable(v))
    }

    /// The containers that the instruction itself changes, and under which key.
    pub fn written(&self, value: ValueId, mut found: impl FnMut(ValueId, Key)) {
        let instruction = &self.program.values[value];
        match instruction.op {
            Op::Set(_)
            | Op::SetReceiver(_)
            | Op::Define(..)
            | Op::Delete(_)
            | Op::Extend(_)
            | Op::Inherit => found(instruction.operands[0], key_at(self.program, self.keys, value)),
            Op::Send | Op::Receive => found(instruction.operands[0], Key::Unknown),
            Op::Next if self.may_be(instruction.operands[0], Kinds::CHANNEL) => {
                found(instruction.operands[0], Key::Unknown)
            }
            Op::Call(_) => {
                for model in self.library_callees(value) {
                    self.modified(value, model).for_each(|container| found(container, Key::Unknown));
                }
            }
            _ => {}
        }
    }

    pub fn targets(&self, container: ValueId) -> impl Iterator<Item = Target> + use<'_, 'a> {
        let foreign = Some(self.points_to.foreign(container)).filter(|kinds| !kinds.is_empty());
        let bytes = self.may_be(container, Kinds::BYTES).then_some(Target::Bytes);
        self.points_to.objects(container).map(Target::Object).chain(foreign.map(Target::Foreign)).chain(bytes)
    }

    /// Whether a write under `written` to the target may show under `key` in `object`.
    pub fn hits(&self, (target, written): (Target, Key), object: ValueId, key: Key) -> bool {
        let overlaps = |a: Kinds, b: Kinds| {
            !a.is_empty() && !b.is_empty() && (a & b | (a | b) & Kinds::HOST) != Kinds::empty()
        };
        let foreign = self.points_to.foreign(object);
        let (same_container, may_shift) = match target {
            Target::Bytes => (self.may_be(object, Kinds::BYTES), true),
            Target::Foreign(kinds) => (overlaps(kinds, self.points_to.shared(object)), true),
            Target::Object(made) => {
                let is_listed = self.points_to.objects(object).any(|other| other == made);
                let may_be_foreign = self.points_to.has_escaped(made) && !foreign.is_empty();
                let is_seen = is_listed || may_be_foreign || self.points_to.may_inherit(object, made);
                (is_seen, self.points_to.may_be_shifted(made))
            }
        };
        let is_host = foreign.contains(Kinds::HOST)
            && matches!(target, Target::Foreign(kinds) if kinds.contains(Kinds::HOST));
        let same_key = match (written, key) {
            (Key::Unknown, _) | (_, Key::Unknown) => true,
            _ if written == self.keys.proto => true,
            // An array's length and its elements change together. An heir of `Array` is one too.
            (Key::Name(name), Key::Index(_)) | (Key::Index(_), Key::Name(name)) => {
                Key::Name(name) == self.keys.length
                    && (self.may_be(object, Kinds::ARRAY)
                        || self.points_to.shared(object).contains(Kinds::OBJECT))
            }
            (Key::Index(a), Key::Index(b)) => a == b || may_shift,
            // A host object's member may be written with a small first letter.
            (Key::Name(a), Key::Name(b)) if is_host => {
                self.program.name(a).eq_ignore_ascii_case(self.program.name(b))
            }
            _ => written == key,
        };
        same_container && same_key
    }
}
