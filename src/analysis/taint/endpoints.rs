//! The sources and the sinks that the marks find in a program.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::access_path::{self as path, ANY, ELEMENT};
use super::calls::MAX_CALLEES;
use super::cleaning::Cleaning;
use super::code::Code;
use crate::analysis::Kinds;

use crate::ir::{Call, Container, FunctionId, Op, ValueId};
use crate::models::marks::{Hazard, Labels, Mark, Meaning, Operand, Operation, Place};
use crate::models::{Receiver, TaintBase};

/// The calls that are followed up from a read of a request's member, to see whether that was replaced.
const MAX_CALLERS: usize = 2;
/// The values that are searched for one that confines a call, or for a source.
const MAX_OPTIONS: usize = 64;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Source {
    pub value: ValueId,
    pub path: String,
    pub kind: &'static str,
    pub labels: u32,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Sink {
    pub at: ValueId,
    pub value: ValueId,
    pub path: String,
    pub kind: &'static str,
}

pub(super) fn sources(code: &Code<'_>, cleaning: &Cleaning) -> Vec<Source> {
    let (program, analysis, mut found) = (code.program, code.analysis, Vec::new());
    // `at` is the call that registers a handler.
    let mut add = |value: ValueId, mark: &Mark, at: Option<ValueId>| {
        let Meaning::Source(kind) = mark.meaning else { return };
        let lost = [&cleaning.results, &cleaning.values]
            .into_iter()
            .filter_map(|it| it.get(&value))
            .fold(Labels::NONE, |all, it| all | it.lost);
        // A look-up may yet be a source of what is stored.
        let lost = if is_lookup(code, value) { Labels::NONE } else { lost };
        // With its error dropped, a call that has one other result gives just that.
        let is_pair = analysis.callees(value).library.iter().all(|it| it.signature.results.len() <= 2);
        let is_unwrapped = is_pair && program.values[value].as_call().is_some_and(|it| it.form.unwrap);
        let path = mark.part.strip_prefix(".0").filter(|_| is_unwrapped).unwrap_or(&mark.part);
        for (part, safety) in at.and_then(|it| code.expected(it)).unwrap_or_else(|| vec![Default::default()])
        {
            found.push(Source {
                value,
                path: [path, &part].concat(),
                kind,
                labels: (!(lost | safety.lost)).0,
            });
        }
    };
    let assigned = assignments(code);
    // A class is no handler, though it may be called `Query`.
    let is_class =
        |it: &(FunctionId, usize)| program.name(program.functions[it.0].name).starts_with(char::is_uppercase);
    let handlers = |holder| {
        if code.lookup.functions(holder).iter().any(is_class) {
            Vec::new()
        } else {
            code.lookup.callables(holder)
        }
        .into_iter()
    };
    for &(at, mark) in code.marked.all.iter().filter(|it| matches!(it.1.meaning, Meaning::Source(_))) {
        let (holders, parameter) = match (&mark.place, code.call(at)) {
            (&Place::Callback(operand, parameter), Some(call)) => (code.operands(call, operand), parameter),
            (&Place::Handler(parameter), _) => {
                (program.values[at].operands.last().copied().into_iter().collect(), parameter)
            }
            (Place::Value | Place::Each, _) if !is_replaced(code, &assigned, at) => {
                add(at, mark, None);
                continue;
            }
            _ => continue,
        };
        let functions = holders.into_iter().flat_map(handlers);
        functions
            .flat_map(|it| analysis.chosen_parameters(it, 0, parameter))
            .for_each(|it| add(it, mark, Some(at)));
    }
    for &(_, value, mark) in &code.marked.entries {
        let Place::Handler(parameter) = mark.place else { continue };
        // A table of resolvers has a table for each type.
        let table = &program.values[code.members.resolve(value)];
        let inner = table.operands.iter().copied().filter(|_| table.op == Op::New(Container::Object));
        let functions = inner.chain([value]).flat_map(handlers);
        functions
            .flat_map(|it| analysis.chosen_parameters(it, 0, parameter))
            .for_each(|it| add(it, mark, None));
    }
    for &(id, mark) in &code.marked.functions {
        analysis.declared_parameters(id, &mark.place).for_each(|it| add(it, mark, None));
    }
    for (parameter, decorator) in code.decorated.iter().copied() {
        // A decorator may be given a pipe that makes a number or the like.
        let arguments = program.values[decorator].as_call().map_or(&[][..], |it| it.arguments);
        let is_parsed = arguments.iter().any(|&it| code.does(code.resolve(it), Operation::SchemaHarmless));
        code.marks(decorator)
            .filter(|it| it.place == Place::Decorated && !is_parsed)
            .for_each(|it| add(parameter, it, None));
    }
    found.extend(fields(code, &found));
    let mut given: FxHashMap<_, _> = found.iter().map(|it| (it.value, (it.kind, it.labels))).collect();
    given.retain(|_, it| ["remote", "browser"].contains(&it.0));
    for &(at, _) in
        code.marked.all.iter().filter(|it| matches!(it.1.meaning, Meaning::Operation(Operation::Decodes)))
    {
        let source = |(kind, labels): (_, u32)| {
            // What a link cannot choose stays so, but for the page's own address, whose parts it can.
            let regained = Labels::of(
                [Hazard::Nosql].into_iter().chain((kind == "browser").then_some(Hazard::Redirect)),
            );
            Source { value: at, path: String::new(), kind, labels: labels | regained.0 }
        };
        found.extend(encoded_source(code, &given, at).map(source));
    }
    found.extend(library_inputs(code).map(|value| Source {
        value,
        path: String::new(),
        kind: "library",
        labels: Labels::ALL.0,
    }));
    found.into_iter().sorted_unstable().dedup().collect()
}

/// The reads of sources that have data in every field. Otherwise it would be a guess that one has the field's name.
fn fields(code: &Code<'_>, sources: &[Source]) -> Vec<Source> {
    let whole = sources.iter().filter(|it| it.path.starts_with(ANY)).into_group_map_by(|it| it.value);
    let whole = FxHashMap::from_iter(whole);
    let reads = code.instructions().filter(|&at| matches!(code.program.values[at].op, Op::Get(_)));
    let each = reads.take_while(|_| !whole.is_empty()).flat_map(|at| {
        let read = whole.get(&code.resolve(code.program.values[at].operands[0])).into_iter().flatten();
        read.map(move |&it| Source { value: at, path: it.path[ANY.len()..].to_owned(), ..it.clone() })
    });
    each.collect()
}

/// Whether the instruction passes on nothing that it is given.
fn is_lookup(code: &Code<'_>, at: ValueId) -> bool {
    code.marks(at).any(|it| matches!(it.meaning, Meaning::Sanitizer(Labels::MODELLED)))
}

/// The source close by that a call decodes. No test or sanitizer of the encoded text holds of the result, so that is a source anew.
fn encoded_source<T: Copy>(code: &Code<'_>, sources: &FxHashMap<ValueId, T>, at: ValueId) -> Option<T> {
    let mut pending = code.operation(at, Operation::Decodes)?.to_vec();
    for _ in 0..MAX_OPTIONS {
        let made = code.resolve(pending.pop()?);
        let (instruction, callees) = (&code.program.values[made], code.hints.callees(made));
        match (sources.get(&made), instruction.as_call()) {
            (Some(&source), _) => return Some(source),
            _ if is_lookup(code, made) || !callees.functions.is_empty() => {}
            _ if let Some(escape) = code.escape(made) => pending.push(escape.given),
            (_, Some(call)) => {
                pending.extend(call.receiver.iter().chain(call.arguments.iter().filter(|_| !callees.unknown)))
            }
            _ if matches!(instruction.op, Op::Get(_)) => pending.push(instruction.operands[0]),
            // What one of several callers passes is no source for the others.
            _ if matches!(instruction.op, Op::Parameter(_)) => {
                pending.extend(code.choices(made).into_iter().exactly_one().ok())
            }
            _ if matches!(instruction.op, Op::Phi(_)) || code.joins(made) => {
                pending.extend(&instruction.operands)
            }
            _ => {}
        }
    }
    None
}

/// What the users of a published package give its functions. A name that starts with `_` says "keep out".
fn library_inputs<'a>(code: &'a Code<'_>) -> impl Iterator<Item = ValueId> + 'a {
    let program = code.program;
    let is_open = move |&it: &FunctionId| !program.name(program.functions[it].name).starts_with('_');
    let functions = code.published().iter().copied().filter(is_open);
    let given = functions.flat_map(move |it| program.values_of(it));
    given.filter(move |&it| matches!(program.values[it].op, Op::Parameter(_) | Op::Arguments))
}

type Assignments = FxHashMap<(ValueId, String), Vec<ValueId>>;

/// The instructions that assign each member of a parameter.
fn assignments(code: &Code<'_>) -> Assignments {
    let sets = code.instructions().filter(|&it| matches!(code.program.values[it].op, Op::Set(_)));
    let member = |at: ValueId| {
        let object = code.resolve(code.program.values[at].operands[0]);
        let is_given = matches!(code.program.values[object].op, Op::Parameter(_));
        Some(((object, code.access(at).filter(|it| is_given && path::is_exact(&it.1))?.1), at))
    };
    sets.filter_map(member).into_group_map().into_iter().collect()
}

/// Whether the program has put something else in the member that is read here.
fn is_replaced(code: &Code<'_>, assigned: &Assignments, read: ValueId) -> bool {
    fn before(
        code: &Code<'_>,
        assigned: &Assignments,
        (object, key): (ValueId, &str),
        at: ValueId,
        depth: usize,
    ) -> bool {
        let (program, object) = (code.program, code.resolve(object));
        let precedes = |&set: &ValueId| {
            set < at
                && code.analysis.dominators.dominates(program.values[set].block, program.values[at].block)
        };
        let mut calls = code.callers[program.function_of(object)].iter().peekable();
        let passes_replaced = |&call: &ValueId| {
            code.whole_arguments(call)
                .any(|(to, from)| to == object && before(code, assigned, (from, key), call, depth + 1))
        };
        assigned.get(&(object, key.to_owned())).is_some_and(|sets| sets.iter().any(precedes))
            || (depth < MAX_CALLERS && calls.peek().is_some() && calls.all(passes_replaced))
    }
    code.access(read).is_some_and(|(object, key)| before(code, assigned, (object, &key), read, 0))
}

pub(super) fn sinks(code: &Code<'_>) -> Vec<Sink> {
    let mut found = Vec::new();
    let mut add = |at: ValueId, value: ValueId, mark: &Mark, path: &str| {
        if let Meaning::Sink(kind) = mark.meaning {
            let is_line = kind == "command/arguments" && code.has_option(at, Operation::Shells);
            let kind = if is_line { "command" } else { kind };
            // A list becomes a text, or is spread. A response sends it as JSON.
            let path = if path.is_empty() && !matches!(kind, "html" | "html/typed") { ELEMENT } else { path };
            if code.constant(value).is_none() || kind.contains('/') {
                found.extend(path::all_choices(path).into_iter().map(|path| Sink { at, value, path, kind }));
            }
        }
    };
    for &(at, mark) in code.marked.all.iter().filter(|it| matches!(it.1.meaning, Meaning::Sink(_))) {
        // Among the very many things that a registry's call may run, a library's function is most likely a stray.
        let is_stray = code.hints.callees(at).functions.len() > MAX_CALLEES
            || code.lookup.vague_callees(at, false).is_some();
        // The option that confines a call may itself be a sink.
        let is_bound = code.operation_mark(at, Operation::Confines).is_some_and(|it| it.part == mark.part);
        let counts = !is_stray && (is_bound || !is_confined(code, at));
        for value in code.marked_operands(at, mark).into_iter().filter(|_| counts) {
            // What an option is set to has a text of its own.
            let is_judged = matches!(mark.meaning, Meaning::Sink("html/type" | "sql/maybe"));
            let option = code.entry(value, &mark.part).filter(|_| is_judged);
            if option.is_some() || mark.part.is_empty() || !matches!(mark.meaning, Meaning::Sink("html/type"))
            {
                add(at, option.unwrap_or(value), mark, &mark.part);
            }
        }
    }
    for (at, value, mark) in code.marked_entries() {
        add(at, value, mark, &mark.part);
    }
    for (function, mark) in returning(code) {
        for at in code.program.values_of(function).filter(|&it| code.program.values[it].op == Op::Return) {
            add(at, code.program.values[at].operands[0], mark, &mark.part);
        }
    }
    for at in code.instructions() {
        for (function, index, value) in code.call(at).map(|call| handed(code, at, call)).unwrap_or_default() {
            let takes = |it: &Operand| {
                matches!(*it, Operand::Argument(at) if at == index)
                    || matches!(*it, Operand::From(at) if at <= index)
            };
            for mark in code.marks_of(&code.names(function)).into_iter().filter(|it| it.applies(|_| None)) {
                if matches!(&mark.place, Place::Operands(operands) if operands.iter().any(takes)) {
                    add(at, value, mark, ANY);
                }
            }
        }
    }
    found.into_iter().sorted_unstable().dedup().collect()
}

/// The functions whose results have a mark.
fn returning<'a>(code: &Code<'a>) -> Vec<(FunctionId, &'a Mark)> {
    let (program, mut found) = (code.program, code.marked.functions.clone());
    let mut decorators = FxHashMap::default();
    for &(at, mark) in &code.marked.all {
        match (&mark.place, code.call(at)) {
            (&Place::Returned(Some(operand)), Some(call)) => {
                let functions =
                    code.operands(call, operand).into_iter().flat_map(|it| code.lookup.callables(it));
                found.extend(functions.map(|it| (it, mark)));
            }
            (Place::Returned(None), _) => _ = decorators.insert(at, mark),
            _ => {}
        }
    }
    let applied = if decorators.is_empty() { Vec::new() } else { code.analysis.decorators() };
    let targets =
        applied.iter().filter_map(|it| Some((it.target, *decorators.get(&it.value)?))).into_group_map();
    for (id, function) in program.functions.iter_enumerated().filter(|_| !targets.is_empty()) {
        found.extend(targets.get(&function.span).into_iter().flatten().map(|&mark| (id, mark)));
    }
    found.retain(|it| matches!(it.1.place, Place::Returned(_)));
    found
}

/// The library functions that a call has called for it, as `list.map(exec)` and `exec.bind(null, line)` do. Each
/// comes with an argument's index, and the value that holds that argument.
pub(super) fn handed<'a>(code: &Code<'a>, at: ValueId, call: Call<'a>) -> Vec<(ValueId, usize, ValueId)> {
    let is_library = |&value: &ValueId| {
        code.analysis.kinds(value).contains(Kinds::FUNCTION) && code.lookup.functions(value).is_empty()
    };
    if let Some(bound) = code.bound(call).filter(is_library) {
        return call
            .arguments
            .iter()
            .skip(1)
            .enumerate()
            .map(|(index, &value)| (bound, index, value))
            .collect();
    }
    let (callees, promise) =
        (code.hints.callees(at), Receiver::Named(code.program.semantics.objects.promise));
    let likely = code
        .likely(call, &[promise, Receiver::Array])
        .filter(|_| callees.unknown && callees.functions.is_empty());
    let steps = callees.library.iter().copied().chain(likely).flat_map(|model| model.taint.iter().flatten());
    let passing = steps.filter_map(|step| {
        let TaintBase::CallbackParameter { argument, parameter } = step.to.base else { return None };
        let value = match step.from.base {
            TaintBase::Receiver => call.receiver?,
            TaintBase::Argument(index) => *call.arguments.get(index as usize)?,
            _ => return None,
        };
        Some((call.arguments.get(argument as usize).copied().filter(is_library)?, parameter as usize, value))
    });
    // The list itself comes after each element and its index.
    passing.filter(|it| it.1 < 2).collect()
}

/// Whether a call has an option that keeps it within bounds, such as a root folder.
fn is_confined(code: &Code<'_>, at: ValueId) -> bool {
    let (program, mut pending) = (code.program, Vec::new());
    let has_option = |mark: &Mark| {
        code.marked_operands(at, mark).into_iter().any(|options| {
            let made = code.resolve(options);
            let sets = |set: ValueId| {
                matches!(program.values[set].op, Op::Set(_))
                    && code
                        .access(set)
                        .is_some_and(|(object, key)| key == *mark.part && code.resolve(object) == made)
            };
            code.entry(options, &mark.part).is_some_and(|it| code.literal_text(it) != Some("/"))
                || program.values_of(program.function_of(made)).any(sets)
        })
    };
    if code
        .marks(at)
        .any(|mark| matches!(mark.meaning, Meaning::Operation(Operation::Confines)) && has_option(mark))
    {
        return true;
    }
    pending.extend(code.call(at).into_iter().flat_map(|call| call.arguments));
    for _ in 0..MAX_OPTIONS {
        let Some(value) = pending.pop().map(|&it| code.members.resolve(it)) else { break };
        if code.operation_mark(value, Operation::Confines).is_some_and(|it| it.place == Place::Value) {
            return true;
        }
        if matches!(program.values[value].op, Op::New(Container::Object) | Op::Phi(_)) {
            pending
                .extend(program.values[value].operands.iter().filter(|&&it| program.literal(it).is_none()));
        }
    }
    false
}

/// Each argument of each call of a library, by the function's names, however the call is spelled.
pub(super) fn library_arguments(code: &Code<'_>) -> Vec<(ValueId, String, usize, ValueId)> {
    let mut found = Vec::new();
    for (at, call) in code.instructions().filter_map(|at| Some((at, code.call(at)?))) {
        let direct = code
            .callee_names(at, call)
            .into_iter()
            .cartesian_product(call.arguments.iter().copied().enumerate());
        let indirect = handed(code, at, call).into_iter().flat_map(|(function, index, value)| {
            code.names(function).into_iter().map(move |name| (name, (index, value)))
        });
        let passed = direct.chain(indirect).collect_vec();
        let namer = code.namer.borrow();
        found.extend(
            passed
                .into_iter()
                .map(|(name, (index, value))| (at, namer.spellings(name)[0].clone(), index, value)),
        );
    }
    found.into_iter().sorted_unstable().dedup().collect()
}

/// The parameters and the variables of closures that have a type by a mark, with that.
pub(super) fn typed(code: &Code<'_>) -> Vec<(ValueId, String)> {
    let given = code
        .instructions()
        .filter(|&it| matches!(code.program.values[it].op, Op::Parameter(_) | Op::FreeValue(_)));
    let types = |value: ValueId| {
        let names = code.lookup.names(value, &mut code.namer.borrow_mut());
        let namer = code.namer.borrow();
        Vec::from_iter(names.into_iter().flat_map(|name| namer.types(name)).map(|ty| (value, ty.to_owned())))
    };
    given.flat_map(types).sorted_unstable().dedup().collect()
}
