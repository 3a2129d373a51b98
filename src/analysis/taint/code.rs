//! The live code of a program, and the names of its values.

use std::sync::{Mutex, MutexGuard, OnceLock};

use index_vec::{IndexVec, index_vec};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::access_path as path;
use super::marks::Marked;
use super::texts::Shapes;
use crate::analysis::hints::{Hints, Lookup, Namer};
use crate::analysis::values::Values;
use crate::analysis::{Analysis, Behaviour, Key, Kinds, Members, Passing, choices};
use crate::ir::{BlockId, Call, Constant, FunctionId, Offer, Op, Program, Traits, ValueId, VariableId};
use crate::models::marks::{Mark, Meaning, Operation};
use crate::models::{FunctionModel, Intrinsic, Receiver, TaintBase, TaintPart};

/// A chain of member reads that is longer than this is not followed to its end.
const LONGEST_CHAIN: usize = 8;
/// The reads between two uses of a variable, past which they are not known to be of one value.
const MOST_GETTERS: usize = 64;
/// A parameter with more callers, or a call with more results, may be anything.
const MAX_CHOICES: usize = 8;
/// The instructions that are searched for a source behind a value.
const MAX_INGREDIENTS: usize = 32;
/// Those of an object literal that are searched for a spread.
const LONGEST_LITERAL: usize = 2048;
/// The literals, each spread into the next, in which an entry is sought.
const MAX_SPREADS: usize = 2;

/// Fewer than this are not worth handing to another thread.
pub(super) const INSTRUCTIONS_PER_TASK: usize = 1 << 14;

pub(super) const TEXTLESS: Kinds = Kinds::INT
    .union(Kinds::FLOAT)
    .union(Kinds::DOUBLE)
    .union(Kinds::BIGINT)
    .union(Kinds::BOOL)
    .union(Kinds::NIL)
    .union(Kinds::NULLISH);

/// The program, with what value numbering knows of it.
pub(super) struct Code<'a> {
    pub analysis: &'a Analysis<'a>,
    pub program: &'a Program,
    pub hints: &'a Hints<'a>,
    pub members: &'a Members<'a>,
    pub values: &'a Values,
    pub lookup: Lookup<'a>,
    /// One for each thread. A name means something only to the one that made it, and nothing depends on its number.
    pub namers: Vec<Mutex<Namer<'a>>>,
    pub marked: Marked<'a>,
    /// The live instructions that probably run each function.
    pub callers: IndexVec<FunctionId, SmallVec<[ValueId; 2]>>,
    /// The classes of which top-level code makes the only instance, sorted.
    pub only_made: Vec<FunctionId>,
    /// In a loop a shape depends on which was sought first, so only one task at a time may seek any.
    pub known_shapes: Mutex<FxHashMap<ValueId, Shapes>>,
    /// Each parameter with each of its decorators.
    pub decorated: Vec<(ValueId, ValueId)>,
    published: OnceLock<Vec<FunctionId>>,
    only_routed: OnceLock<Vec<FunctionId>>,
    handed_pieces: OnceLock<FxHashSet<ValueId>>,
    changed: OnceLock<FxHashSet<ValueId>>,
    live: IndexVec<BlockId, bool>,
}

impl<'a> Code<'a> {
    pub fn new(analysis: &'a Analysis<'a>, hints: &'a Hints<'a>, values: &'a Values) -> Code<'a> {
        let program = &analysis.program;
        let mut live = index_vec![false; program.blocks.len()];
        let mut pending: Vec<BlockId> = program.functions.iter().map(|function| function.entry).collect();
        while let Some(block) = pending.pop() {
            if !std::mem::replace(&mut live[block], true) {
                pending.extend(values.successors(program, block));
            }
        }
        let mut callers = index_vec![SmallVec::new(); program.functions.len()];
        for (at, instruction) in program.values.iter_enumerated().filter(|it| live[it.1.block]) {
            if matches!(instruction.op, Op::Call(_) | Op::Get(_) | Op::Set(_)) {
                for callee in hints.callees(at).all() {
                    let calls: &mut SmallVec<_> = &mut callers[callee];
                    calls.extend((calls.last() != Some(&at)).then_some(at));
                }
            }
        }
        let is_single =
            |calls: &[ValueId]| matches!(*calls, [call] if program.runs_once(program.function_of(call)));
        let only_made = program.functions.indices().filter(|&it| is_single(&callers[it])).collect();
        let (members, lookup) = (hints.members(), Lookup::new(hints));
        let namers =
            (0..rayon::current_num_threads()).map(|_| Mutex::new(Namer::new(analysis.models))).collect();
        let (marked, known_shapes) = Default::default();
        let code = Code {
            analysis,
            program,
            hints,
            members,
            values,
            lookup,
            namers,
            marked,
            callers,
            only_made,
            known_shapes,
            decorated: analysis.decorated_parameters(),
            published: OnceLock::new(),
            only_routed: OnceLock::new(),
            handed_pieces: OnceLock::new(),
            changed: OnceLock::new(),
            live,
        };
        Code { marked: Marked::new(&code), ..code }
    }

    pub fn namer(&self) -> MutexGuard<'_, Namer<'a>> {
        let own = &self.namers[rayon::current_thread_index().unwrap_or(0)];
        own.try_lock().expect("only this thread uses it, for one name at a time")
    }

    pub fn is_live(&self, block: BlockId) -> bool {
        self.live[block]
    }

    pub fn blocks(&self) -> impl Iterator<Item = BlockId> {
        self.program.blocks.indices().filter(move |&block| self.live[block])
    }

    pub fn instructions(&self) -> impl Iterator<Item = ValueId> {
        self.blocks().flat_map(move |block| self.program.blocks[block].values.iter().copied())
    }

    /// Those of a function, and of the functions that are written inside it.
    pub fn instructions_within(&self, function: FunctionId) -> impl Iterator<Item = ValueId> {
        self.program.values_within(function).filter(|&it| self.live[self.program.values[it].block])
    }

    /// Those that control can go to.
    pub fn successors(&self, block: BlockId) -> impl Iterator<Item = BlockId> {
        self.values.successors(self.program, block).filter(move |_| self.live[block])
    }

    /// The node that stands for a function's result, and for what it throws.
    pub fn exit(&self, function: FunctionId) -> ValueId {
        self.program.blocks[self.program.functions[function].exit].terminator()
    }

    pub fn constant(&self, value: ValueId) -> Option<&'a Constant> {
        self.program.literal(self.resolve(value)).or_else(|| self.values.constant(value))
    }

    /// Likewise, behind members that are stored in one place.
    pub fn stored_constant(&self, value: ValueId) -> Option<&'a Constant> {
        self.constant(value).or_else(|| self.program.literal(self.members.resolve(value)))
    }

    pub fn literal_text(&self, value: ValueId) -> Option<&'a str> {
        if let Constant::String(bytes) = self.constant(value)? { str::from_utf8(bytes).ok() } else { None }
    }

    /// What object literals hold under an access path that has a key. Case does not matter, as in the names of headers.
    pub fn entry(&self, object: ValueId, part: &str) -> Option<ValueId> {
        let under = |object: ValueId, key: &str| self.written_entry(object, key, MAX_SPREADS);
        path::keys(part).try_fold(object, under).filter(|_| !part.is_empty())
    }

    /// The operand that a mark selects, or its entry if the mark has a part.
    pub fn selected(&self, operand: ValueId, mark: &Mark) -> Option<ValueId> {
        if mark.part.is_empty() { Some(operand) } else { self.entry(operand, &mark.part) }
    }

    /// What an option may be at a call: its entry, or what the function that makes the options has assigned to it.
    pub fn option(&self, call: ValueId, options: ValueId, key: &str) -> impl Iterator<Item = ValueId> {
        let (program, made) = (self.program, self.resolve(options));
        let assigned = move |set: ValueId| {
            let instruction = Some(&program.values[set]).filter(|it| matches!(it.op, Op::Set(_)))?;
            self.access(set).filter(|(object, own)| own == key && self.resolve(*object) == made)?;
            instruction.operands.last().copied()
        };
        let home = program.function_of(made);
        let earlier =
            program.values_of(home).take_while(move |&it| it < call || program.function_of(call) != home);
        self.entry(options, key).into_iter().chain(earlier.filter_map(assigned))
    }

    fn written_entry(&self, object: ValueId, key: &str, spreads: usize) -> Option<ValueId> {
        self.entries(object).into_iter().rev().find_map(|entry| {
            match entry.path().or_else(|| entry.key.map(|it| self.key(it))) {
                Some(own) => own.eq_ignore_ascii_case(key).then_some(entry.value),
                None => self.written_entry(entry.value, key, spreads.checked_sub(1)?),
            }
        })
    }

    /// Whether some instruction changes what this one has made.
    pub fn is_changed(&self, made: ValueId) -> bool {
        self.changed.get_or_init(|| self.find_changed()).contains(&made)
    }

    /// The instructions that add to an object literal from its first spread or computed key on, each with what it adds.
    pub fn extensions(&self, made: ValueId) -> impl Iterator<Item = (ValueId, ValueId)> {
        let (values, span) = (&self.program.values, self.program.values[made].span);
        let inside = (made.index() + 1..values.len())
            .map(ValueId::new)
            .take_while(move |&it| values[it].span.file == span.file && values[it].span.start < span.end);
        inside.take(LONGEST_LITERAL).filter_map(move |at| match (values[at].op, &values[at].operands[..]) {
            (Op::Extend(_) | Op::Define(..), &[object, .., added]) if object == made => Some((at, added)),
            _ => None,
        })
    }

    /// The instruction behind a value, and behind the `?.` that leads to it.
    pub fn chained(&self, value: ValueId) -> ValueId {
        choices::chained(self.program, value).map_or(value, |last| self.resolve(last))
    }

    /// The instruction behind a value, and behind an `await` of it.
    pub fn awaited(&self, value: ValueId) -> ValueId {
        let made = &self.program.values[self.resolve(value)];
        self.resolve(if made.op == Op::Await { made.operands[0] } else { value })
    }

    /// The parameters of the functions that a call runs, each with the argument that it gets as it is.
    pub fn whole_arguments(&self, call: ValueId) -> impl Iterator<Item = (ValueId, ValueId)> {
        let flows = self.analysis.argument_flows(call, self.hints.callees(call)).into_iter();
        flows.filter(move |it| it.passing == Passing::Whole && it.from != call).map(|it| (it.to, it.from))
    }

    /// The values of which a phi, a parameter or a call of the program's own gives one. Empty if they are not known.
    pub fn choices(&self, value: ValueId) -> SmallVec<[ValueId; 4]> {
        let (program, instruction) = (self.program, &self.program.values[value]);
        let calls = &self.callers[program.function_of(value)];
        let choices: SmallVec<_> = match (instruction.op, &self.hints.callees(value).functions[..]) {
            (Op::Phi(_), _) => instruction.operands.clone(),
            (Op::Parameter(_), _) if calls.len() <= MAX_CHOICES => {
                let passed = |&call: &ValueId| Some(self.whole_arguments(call).find(|it| it.0 == value)?.1);
                calls.iter().map(passed).collect::<Option<_>>().unwrap_or_default()
            }
            (Op::Call(_), &[function]) => {
                let ends = program.blocks[program.functions[function].exit].predecessors.iter();
                let ends = ends.map(|&block| &program.values[program.blocks[block].terminator()]);
                ends.map(|end| (end.op == Op::Return).then(|| end.operands[0]))
                    .collect::<Option<_>>()
                    .unwrap_or_default()
            }
            _ => SmallVec::new(),
        };
        if choices.len() <= MAX_CHOICES { choices } else { SmallVec::new() }
    }

    /// Whether the value is made from one that is marked as a remote source, close by.
    pub fn is_input(&self, value: ValueId) -> bool {
        let mut pending = vec![value];
        for _ in 0..MAX_INGREDIENTS {
            let Some(made) = pending.pop().map(|it| self.resolve(it)) else { break };
            if self
                .marks(made)
                .any(|it| matches!(it.meaning, Meaning::Source("remote" | "browser" | "script")))
            {
                return true;
            }
            match &self.program.values[made] {
                // What another call makes of its arguments may be anything.
                it if let Some(call) = it.as_call() => {
                    use Operation::{Collects, Normalizes, Restates, Values};
                    let kept = [Collects, Normalizes, Restates, Values].map(|it| self.operation(made, it));
                    pending.extend(call.receiver.into_iter().chain(kept.into_iter().flatten().flatten()))
                }
                it if matches!(it.op, Op::Get(_)) => pending.push(it.operands[0]),
                // That a call may have changed a variable does not make it of the call's arguments.
                it if matches!(it.op, Op::SideEffect(_)) => pending.extend(it.operands.get(1)),
                it if matches!(it.op, Op::Parameter(_)) => pending.extend(self.choices(made)),
                it => pending.extend(&it.operands),
            }
        }
        false
    }

    pub fn is_text(&self, value: ValueId) -> bool {
        self.analysis.kinds(value) - TEXTLESS == Kinds::STRING
            || self.does(self.resolve(value), Operation::Text)
    }

    /// The functions that a package offers its users, sorted.
    pub fn published(&self) -> &[FunctionId] {
        self.published.get_or_init(|| self.hints.public_functions(Offer::Published))
    }

    /// The handlers that run only as their routes say, sorted.
    pub fn only_routed(&self) -> &[FunctionId] {
        self.only_routed.get_or_init(|| super::handlers::only_routed(self))
    }

    /// The objects that the value may be, if each exists only once.
    pub fn singletons(&self, value: ValueId) -> SmallVec<[u32; 2]> {
        self.lookup.singletons(value, &self.only_made).collect::<Option<_>>().unwrap_or_default()
    }

    /// The model of a method of this name, for a call whose receiver's type is not known.
    pub fn likely(&self, call: Call<'_>, receivers: &[Receiver<'_>]) -> Option<&'a FunctionModel> {
        let name = call.receiver.and_then(|_| self.program.member_name(call.callee))?;
        receivers.iter().find_map(|&receiver| self.analysis.models.method(receiver, name))
    }

    /// The arguments that a promise's method calls with nothing but its error, as `catch` does.
    pub fn error_handlers(&self, call: Call<'a>) -> impl Iterator<Item = ValueId> {
        let model = self.likely(call, &[Receiver::Named(self.program.semantics.objects.promise)]);
        let steps = model.into_iter().flat_map(|it| it.taint.iter().flatten());
        steps.filter_map(move |step| match (step.from.part, step.to.base) {
            (TaintPart::Error, TaintBase::CallbackParameter { argument, .. }) => {
                call.arguments.get(argument as usize).copied()
            }
            _ => None,
        })
    }

    /// The function of which this is a call of `bind`.
    pub fn bound(&self, call: Call<'_>) -> Option<ValueId> {
        call.receiver.filter(|_| {
            self.likely(call, &[Receiver::Function]).is_some_and(|it| it.intrinsic == Some(Intrinsic::Bind))
        })
    }

    /// The instruction behind copies, and behind variables that are assigned once. It may be in an outer function.
    pub fn resolve(&self, value: ValueId) -> ValueId {
        self.analysis.resolve(value)
    }

    /// What the loop goes through, of whose step this is a part.
    pub fn looped(&self, part: ValueId) -> Option<ValueId> {
        let first = |value: ValueId| self.program.origin(self.program.values[value].operands[0]);
        let iterator = &self.program.values[first(first(part))];
        (iterator.op == Op::Iterate).then(|| iterator.operands[0])
    }

    /// The path that an operand selects as a key.
    pub fn key(&self, operand: ValueId) -> String {
        match self.constant(operand) {
            Some(Constant::Int(index)) if *index < 0 => path::ELEMENT.to_owned(),
            Some(constant) => path::field(&constant.text()),
            None if TEXTLESS.contains(self.analysis.kinds(operand)) => path::ELEMENT.to_owned(),
            None => path::ANY.to_owned(),
        }
    }

    /// The object and the path of an instruction that reads, writes or deletes an entry.
    pub fn access(&self, value: ValueId) -> Option<(ValueId, String)> {
        let instruction = &self.program.values[value];
        let (Op::Get(access) | Op::Set(access) | Op::Define(access, _) | Op::Delete(access)) = instruction.op
        else {
            return None;
        };
        let key = match (access.name(), self.analysis.key(value)) {
            (Some(name), _) | (_, Key::Name(name)) => path::field(self.program.name(name)),
            _ => self.key(instruction.operands[1]),
        };
        Some((instruction.operands[0], key))
    }

    /// The object and the path that a call such as `_.get(o, "a.b")` reads.
    pub fn path_read(&self, operands: &[ValueId]) -> Option<(ValueId, &'a str)> {
        let &[object, key] = operands else { return None };
        Some((object, self.literal_text(key)?))
    }

    /// The match or the split of which the instruction reads a fixed position, and that, if nothing may have moved the pieces.
    pub fn piece(&self, read: ValueId) -> Option<(ValueId, u32)> {
        let instruction = &self.program.values[read];
        let ((Op::Element(index), _) | (Op::Get(_), Key::Index(index))) =
            (instruction.op, self.analysis.key(read))
        else {
            return None;
        };
        let list = self.chained(instruction.operands[0]);
        (self.gives_pieces(list)
            && !self.handed_pieces.get_or_init(|| self.find_handed_pieces()).contains(&list))
        .then_some((list, index))
    }

    fn gives_pieces(&self, call: ValueId) -> bool {
        self.does(call, Operation::Captures) || self.does(call, Operation::Splits)
    }

    /// Those lists that are written to, have a method called, or are handed to other code.
    fn find_handed_pieces(&self) -> FxHashSet<ValueId> {
        let all = self.instructions().map(|it| &self.program.values[it]);
        let handing = all.filter(|it| {
            matches!(it.op, Op::Call(_) | Op::Set(_) | Op::Define(..) | Op::Delete(_) | Op::New(_))
        });
        handing
            .flat_map(|it| &it.operands)
            .map(|&it| self.chained(it))
            .filter(|&it| self.gives_pieces(it))
            .collect()
    }

    /// The value as an exact path from another in its function.
    pub fn name(&self, mut value: ValueId) -> (ValueId, String) {
        let mut name = String::new();
        for _ in 0..LONGEST_CHAIN {
            value = self.before_implicit_calls(value);
            let read = matches!(self.program.values[value].op, Op::Get(_)).then(|| self.access(value));
            let Some((object, key)) = read.flatten().filter(|(_, key)| path::is_exact(key)) else { break };
            name.insert_str(0, &key);
            value = object;
        }
        (value, name)
    }

    /// Whether the value is a side effect that only a getter of unknown code could cause. Taint takes it that none does.
    pub fn is_getter_effect(&self, value: ValueId) -> bool {
        let (analysis, instruction) = (self.analysis, &self.program.values[value]);
        matches!((instruction.op, &instruction.operands[..]), (Op::SideEffect(_), &[cause, _])
            if !analysis.behaviour(cause).intersects(Behaviour::WAITS | Behaviour::WRITES_VARIABLES))
    }

    /// Whether the value is a side effect of code that its cause does not name, such as an accessor or a conversion.
    /// It goes by the name of the value before it, so that a test of `req.id` holds for the next read of that.
    pub fn is_implicit_effect(&self, value: ValueId) -> bool {
        let instruction = &self.program.values[value];
        let (Op::SideEffect(_), &[cause, _]) = (instruction.op, &instruction.operands[..]) else {
            return false;
        };
        let callees = self.analysis.callees(cause);
        match self.program.values[cause].op {
            Op::Get(access) => access.is_property(),
            Op::Coercing(_) => true,
            Op::Call(form) if form.binds_this && !callees.unknown && callees.all().next().is_none() => true,
            _ => self.is_getter_effect(value),
        }
    }

    /// The instruction behind copies and such side effects.
    pub fn before_implicit_calls(&self, value: ValueId) -> ValueId {
        let program = self.program;
        let earlier = |&it: &ValueId| {
            self.is_implicit_effect(it).then(|| program.origin(program.values[it].operands[1]))
        };
        std::iter::successors(Some(program.origin(value)), earlier).take(MOST_GETTERS).last().unwrap_or(value)
    }

    pub fn has_trait(&self, function: FunctionId, wanted: Traits) -> bool {
        self.program.functions[function].traits.contains(wanted)
    }

    /// Whether the variable belongs to a file rather than to a call.
    pub fn is_top_level(&self, variable: VariableId) -> bool {
        let owner = self.program.variables[variable].owner;
        self.program.functions[owner].parent.is_none() || self.has_trait(owner, Traits::RUNS_ONCE)
    }
}
