//! The marks that the models put on each instruction.

use itertools::Itertools;
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use super::code::{Code, INSTRUCTIONS_PER_TASK};
use super::safety::Safety;
use crate::analysis::Kinds;
use crate::analysis::hints::{Name, Step};
use crate::ir::{Call, CallForm, Constant, Container, Declared, Definition, FunctionId, Op, Part, ValueId};
use crate::models::marks::{Mark, Meaning, Operand, Operands, Operation, Place};
use crate::models::{Intrinsic, Receiver};

/// Where hints name nothing, a name is read off so many instructions.
const LONGEST_NAME: usize = 4;
/// The name of a member whose key is not known.
const COMPUTED: &str = "?";

pub(super) type Names = SmallVec<[Name; 4]>;

#[derive(Default)]
pub(super) struct Marked<'a> {
    /// Sorted by instruction.
    pub all: Vec<(ValueId, &'a Mark)>,
    /// The entries of object literals, each with the literal and a mark on such a member.
    pub entries: Vec<(ValueId, ValueId, &'a Mark)>,
    /// Those of the program's own functions.
    pub functions: Vec<(FunctionId, &'a Mark)>,
    /// Where each instruction's start there.
    starts: Vec<u32>,
}

impl<'a> Marked<'a> {
    pub fn new(code: &Code<'a>) -> Marked<'a> {
        let values = &code.program.values;
        let live = (0..values.len()).into_par_iter().with_min_len(INSTRUCTIONS_PER_TASK).map(ValueId::new);
        let each = live.filter(|&at| code.is_live(values[at].block));
        let each = each.flat_map_iter(|at| code.find_marks(at).into_iter().map(move |mark| (at, mark)));
        let (all, (entries, functions)): (Vec<_>, _) =
            rayon::join(|| each.collect(), || (Marked::entries(code), code.function_marks()));
        let mut starts = Vec::with_capacity(values.len() + 1);
        for (index, &(at, _)) in (0..).zip(&all) {
            starts.resize(at.index() + 1, index);
        }
        starts.resize(values.len() + 1, all.len() as u32);
        Marked { all, entries, functions, starts }
    }

    fn entries(code: &Code<'a>) -> Vec<(ValueId, ValueId, &'a Mark)> {
        let (program, mut entries) = (code.program, Vec::new());
        for at in code.instructions().filter(|&it| program.values[it].op == Op::New(Container::Object)) {
            for entry in
                program.values[at].operands.chunks_exact(2).filter(|it| program.literal(it[1]).is_none())
            {
                let name = code.literal_text(entry[0]).map(|key| code.any_member(key));
                entries.extend(code.marks_of(name.as_slice()).into_iter().map(|mark| (at, entry[1], mark)));
            }
        }
        entries
    }
}

impl<'a> Code<'a> {
    pub fn marks(&self, at: ValueId) -> impl Iterator<Item = &'a Mark> + Clone + use<'_, 'a> {
        let starts = &self.marked.starts[at.index()..];
        self.marked.all[starts[0] as usize..starts[1] as usize].iter().map(|it| it.1)
    }

    /// The entries that are marked as an assignment to their member would be.
    pub fn marked_entries(&self) -> impl Iterator<Item = (ValueId, ValueId, &'a Mark)> {
        self.marked.entries.iter().copied().filter(|it| it.2.place == Place::Assigned)
    }

    /// The operands of a call, or of what it runs by way of `call` or `apply`.
    pub fn call(&self, at: ValueId) -> Option<Call<'a>> {
        let (program, call) = (self.program, self.program.values[at].as_call()?);
        let method = program.member_name(call.callee).filter(|_| call.receiver.is_some());
        let model = method.and_then(|name| self.analysis.models.method(Receiver::Function, name));
        let (Some(callee), Some((&this, arguments))) = (call.receiver, call.arguments.split_first()) else {
            return Some(call);
        };
        let (arguments, spread) = match (model.and_then(|it| it.intrinsic), arguments) {
            _ if !self.analysis.kinds(callee).contains(Kinds::FUNCTION) => return Some(call),
            (Some(Intrinsic::Call), _) => (arguments, call.form.spread),
            (Some(Intrinsic::Apply), &[list]) => match &program.values[program.origin(list)] {
                made if made.op == Op::New(Container::Array) && !made.operands.is_empty() => {
                    (&made.operands[..], false)
                }
                _ => (arguments, true),
            },
            _ => return Some(call),
        };
        let callee = program.origin(callee);
        Some(Call { form: CallForm { spread, ..call.form }, callee, receiver: Some(this), arguments })
    }

    /// The functions that a call is given at an operand, or in it.
    pub fn given_functions(&self, at: ValueId, operand: Operand) -> impl Iterator<Item = FunctionId> {
        let given = self.call(at).into_iter().flat_map(move |call| operand.values(call));
        given.flat_map(|it| self.lookup.callables(it))
    }

    /// The operands of a mark on this instruction.
    pub fn marked_operands(&self, at: ValueId, mark: &Mark) -> Operands {
        match (&mark.place, self.call(at)) {
            (Place::Operands(_), Some(call)) => mark.operands(call),
            (Place::Assigned, _) => self.program.values[at].operands.last().copied().into_iter().collect(),
            _ => Operands::new(),
        }
    }

    pub fn operation_mark(&self, at: ValueId, wanted: Operation) -> Option<&'a Mark> {
        self.marks(at).find(|mark| matches!(mark.meaning, Meaning::Operation(it) if it == wanted))
    }

    /// The operands, if the instruction does this.
    pub fn operation(&self, at: ValueId, wanted: Operation) -> Option<Operands> {
        self.operation_mark(at, wanted).map(|mark| self.marked_operands(at, mark))
    }

    pub fn does(&self, at: ValueId, wanted: Operation) -> bool {
        self.operation_mark(at, wanted).is_some()
    }

    /// Whether a call may have an option that a mark for this operation names, or needs none.
    pub fn has_option(&self, call: ValueId, operation: Operation) -> bool {
        self.marks(call).any(|mark| {
            matches!(mark.meaning, Meaning::Operation(it) if it == operation)
                && self.has_marked_option(call, mark)
        })
    }

    fn has_marked_option(&self, call: ValueId, mark: &Mark) -> bool {
        let is_set = |options: ValueId| {
            self.option(call, options, &mark.part).any(|it| self.constant(it) != Some(&Constant::Bool(false)))
        };
        match self.marked_operands(call, mark).first() {
            Some(&options) => is_set(options) || self.choices(self.resolve(options)).into_iter().any(is_set),
            None => mark.place == Place::Value,
        }
    }

    /// Whether the object may be one with arbitrary keys, such as a request's body.
    pub fn is_record(&self, object: ValueId) -> bool {
        let made = self.resolve(object);
        let is_literal = self.program.values[made].op == Op::New(Container::Object);
        let copied = is_literal.then(|| self.extensions(made)).into_iter().flatten().map(|it| it.1);
        let mut marks = copied.chain([object]).flat_map(|it| self.marks_of(&self.names(it)));
        marks.any(|it| matches!(it.meaning, Meaning::Operation(Operation::Record)))
    }

    pub fn names(&self, value: ValueId) -> Names {
        self.names_within(value, LONGEST_NAME)
    }

    fn names_within(&self, value: ValueId, depth: usize) -> Names {
        let hinted = self.lookup.names(value, &mut self.namer());
        if !hinted.is_empty() || depth == 0 {
            return hinted;
        }
        let value = self.resolve(value);
        match self.program.values[value].op {
            Op::Global(name) => [self.name_of(Step::Root(self.program.name(name)))].into_iter().collect(),
            Op::Get(_) => self.member_names(value, depth - 1),
            _ => hinted,
        }
    }

    fn name_of(&self, step: Step<'a>) -> Name {
        self.namer().name(step)
    }

    /// Those of the member that an instruction reads or writes. A computed key may be one of a few texts.
    fn member_names(&self, access: ValueId, depth: usize) -> Names {
        let operands = &self.program.values[access].operands;
        let mut objects = self.names_within(operands[0], depth);
        // A member's name alone may give it a type.
        let member = self.program.member_name(self.resolve(operands[0])).map(|key| self.any_member(key));
        objects.extend(member.filter(|&it| self.namer().spellings(it).len() > 1));
        let keys: SmallVec<[&str; 2]> = match self.program.member_name(access) {
            Some(key) => [key].into_iter().collect(),
            None if objects.is_empty() => SmallVec::new(),
            None => {
                Some(self.literals(operands[1])).filter(|it| !it.is_empty()).unwrap_or(smallvec![COMPUTED])
            }
        };
        objects
            .into_iter()
            .cartesian_product(keys)
            .map(|(object, key)| self.name_of(Step::Member(object, key)))
            .collect()
    }

    /// Those of the library functions that a call may run.
    pub fn callee_names(&self, at: ValueId, call: Call<'a>) -> Names {
        let mut names =
            if self.lookup.is_instance(call.callee) { Names::new() } else { self.names(call.callee) };
        let proved = self.analysis.callees(at);
        let models = proved.library.iter().filter(|it| !proved.unknown || it.receiver.is_none());
        let models = models.chain(self.lookup.models(at)).filter(|it| !it.forwards());
        names.extend(models.map(|model| self.name_of(Step::Root(&model.name))));
        names
    }

    pub fn marks_of(&self, names: &[Name]) -> SmallVec<[&'a Mark; 4]> {
        self.marks_where(names, |_| true)
    }

    fn marks_where(&self, names: &[Name], test: impl Fn(&Mark) -> bool) -> SmallVec<[&'a Mark; 4]> {
        let namer = self.namer();
        names.iter().flat_map(|&name| namer.marks(name)).copied().filter(|it| test(it)).collect()
    }

    /// What the marks say of all that a library's function gives.
    pub fn sanitizing(&self, function: ValueId) -> Safety {
        let results: Names =
            self.names(function).into_iter().map(|name| self.name_of(Step::Result(name))).collect();
        let lost = self
            .marks_of(&results)
            .into_iter()
            .filter_map(|it| if let Meaning::Sanitizer(lost) = it.meaning { Some(lost) } else { None });
        lost.map(Safety::without).fold(Safety::NONE, Safety::and)
    }

    /// Those of each function of the program's: by its name, or by a directive such as `"use server"`.
    fn function_marks(&self) -> Vec<(FunctionId, &'a Mark)> {
        let program = self.program;
        let (mut inside, mut atop) = (FxHashMap::default(), FxHashMap::default());
        for it in &program.declarations {
            if let Declared::Directive { name, is_file } = &it.kind {
                if *is_file {
                    atop.insert(it.span.file, &**name)
                } else {
                    inside.insert(it.span, &**name)
                };
            }
        }
        let exported = self.hints.exported_functions(|file| atop.contains_key(&file));
        let directed = exported.into_iter().filter_map(|(file, _, id)| Some((id, *atop.get(&file)?)));
        let with_own =
            program.functions.iter_enumerated().filter_map(|(id, it)| Some((id, *inside.get(&it.span)?)));
        let own = self.hints.function_names().into_iter().chain(with_own);
        let marks =
            |(id, name)| self.marks_of(&[self.name_of(Step::Own(name))]).into_iter().map(move |it| (id, it));
        let applies = |&(id, mark): &(FunctionId, &Mark)| {
            !matches!(mark.place, Place::Declared(..))
                || self.analysis.declared_parameters(id, &mark.place).next().is_some()
        };
        own.chain(directed).flat_map(marks).filter(applies).collect()
    }

    pub fn any_member(&self, key: &'a str) -> Name {
        self.namer().any_member(key)
    }

    fn find_marks(&self, at: ValueId) -> SmallVec<[&'a Mark; 4]> {
        let (program, op) = (self.program, self.program.values[at].op);
        let mut marks = match op {
            Op::Call(_) => self.call_marks(at),
            Op::Global(_) => self.marks_of(&self.names(at)),
            Op::Element(index) => {
                let lists = self.names(program.values[at].operands[0]).into_iter();
                self.marks_of(&Names::from_iter(lists.map(|it| self.name_of(Step::Element(it, index)))))
            }
            Op::Part(Part::Item) => {
                self.marks_of(&self.looped(at).map(|it| self.names(it)).unwrap_or_default())
            }
            Op::Get(_) | Op::Set(_) | Op::Define(_, Definition::Value) => {
                let mut names = self.member_names(at, LONGEST_NAME);
                names.extend(program.member_name(at).map(|key| self.any_member(key)));
                self.marks_of(&names)
            }
            _ => return SmallVec::new(),
        };
        marks.retain(|mark| match op {
            Op::Call(_) => true,
            Op::Part(_) => mark.place == Place::Each,
            Op::Global(_) | Op::Get(_) | Op::Element(_) => {
                mark.place == Place::Value && !matches!(mark.meaning, Meaning::Flow(_))
            }
            _ => matches!(mark.place, Place::Assigned | Place::Handler(_)),
        });
        if marks.len() > 1 {
            marks = marks.into_iter().unique_by(|&mark| std::ptr::from_ref(mark)).collect();
        }
        marks
    }

    fn call_marks(&self, at: ValueId) -> SmallVec<[&'a Mark; 4]> {
        let (program, callees) = (self.program, self.hints.callees(at));
        let Some(call) = self.call(at) else { return SmallVec::new() };
        let mut names = self.callee_names(at, call);
        let own = callees.functions.iter().map(|&it| program.name(program.functions[it].name));
        names.extend(own.map(|name| self.name_of(Step::Own(name))));
        let method = program.member_name(self.resolve(call.callee)).filter(|_| callees.functions.is_empty());
        names.extend(method.map(|method| self.any_member(method)));
        let results: Names = names.iter().map(|&name| self.name_of(Step::Result(name))).collect();

        let mut marks = self.marks_where(&names, |mark| match mark.place {
            Place::Value => matches!(mark.meaning, Meaning::Flow(_)),
            _ => matches!(mark.place, Place::Operands(_) | Place::Callback(..) | Place::Returned(Some(_))),
        });
        marks.extend(self.marks_where(&results, |it| {
            matches!(it.place, Place::Value | Place::Decorated | Place::Returned(None))
        }));
        // A model knows better than a member's name does.
        let is_modelled = !callees.unknown
            && !callees.library.is_empty()
            && callees.library.iter().all(|it| !it.forwards());
        let cleans =
            |mark: &Mark| matches!((&mark.meaning, &mark.place), (Meaning::Sanitizer(_), Place::Value));
        if marks.iter().any(|it| cleans(it) && !it.name.contains(['*', ' '])) {
            marks.retain(|it| !cleans(it) || !it.name.starts_with('*'));
        }
        marks.retain(|mark| {
            let is_guess = mark.is_by_member_alone() && !matches!(mark.meaning, Meaning::Operation(_));
            !(is_modelled && is_guess)
                && mark.applies(|index| Some(self.stored_constant(*call.arguments.get(index)?)?.text()))
        });
        let read = Vec::from_iter(marks.iter().flat_map(|mark| self.marks_of_read(call, mark)));
        marks.extend(read);
        marks
    }

    /// If the call reads a member or a stream for the program, the sources and sanitizers that the read itself would have.
    fn marks_of_read(&self, call: Call<'a>, mark: &Mark) -> SmallVec<[&'a Mark; 4]> {
        match mark.meaning {
            Meaning::Operation(Operation::ReadsPath) if let [object, path] = mark.operands(call)[..] => {
                let list = &self.program.values[self.resolve(path)];
                let first = list.operands.first().filter(|_| list.op == Op::New(Container::Array));
                let key =
                    self.literal_text(*first.unwrap_or(&path)).and_then(|it| it.split(['.', '[']).next());
                let names = self.names(object).into_iter().cartesian_product(key);
                let names = Names::from_iter(names.map(|(it, key)| self.name_of(Step::Member(it, key))));
                self.marks_of_data(&names, Place::Value)
            }
            Meaning::Operation(Operation::Drains) if let [given, ..] = mark.operands(call)[..] => {
                self.marks_of_each(self.selected(given, mark).unwrap_or(given))
            }
            _ => SmallVec::new(),
        }
    }

    /// The sources and sanitizers that a loop over the stream would have.
    pub fn marks_of_each(&self, stream: ValueId) -> SmallVec<[&'a Mark; 4]> {
        self.marks_of_data(&self.names(stream), Place::Each)
    }

    fn marks_of_data(&self, names: &[Name], place: Place) -> SmallVec<[&'a Mark; 4]> {
        self.marks_where(names, |it| {
            it.place == place
                && it.part.is_empty()
                && matches!(it.meaning, Meaning::Source(_) | Meaning::Sanitizer(_))
        })
    }
}
