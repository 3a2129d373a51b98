//! The sources that the marks find in a program, and the types that they give its parameters.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::access_path::{self as path, ANY};
use super::cleaning::Cleaning;
use super::code::Code;
use super::safety::Safety;
use super::streams;
use crate::ir::{Access, Container, FunctionId, Op, ValueId};
use crate::models::marks::{Hazard, Labels, Mark, Meaning, Operation, Place};

/// The calls that are followed up from a read of a request's member, to see whether that was replaced.
const MAX_CALLERS: usize = 2;
/// The values that are searched for the source that a call decodes.
const MAX_STEPS: usize = 64;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Source {
    pub value: ValueId,
    pub path: String,
    pub kind: &'static str,
    pub labels: u32,
}

pub(super) fn sources(code: &Code<'_>, cleaning: &Cleaning) -> Vec<Source> {
    let (program, analysis, mut found) = (code.program, code.analysis, Vec::new());
    // `at` is the call that registers a handler.
    let mut add = |value: ValueId, mark: &Mark, at: Option<ValueId>| {
        let Meaning::Source(kind) = mark.meaning else { return };
        let lost = cleaning.results.get(&value).map_or(Labels::NONE, |it| it.lost)
            | cleaning.of_value(code, value).lost;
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
            (&Place::Callback(operand, parameter), Some(call)) => (operand.values(call), parameter),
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
    streams::piped(code).into_iter().for_each(|(value, mark)| add(value, mark, None));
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
    for (part, lost) in cleaned_parts(code, cleaning).into_iter().unique() {
        let is_cleaned = |it: &&mut Source| {
            code.does(it.value, Operation::Record)
                && part.is_none_or(|part| program.member_name(it.value) == Some(part))
        };
        found.iter_mut().filter(is_cleaned).for_each(|it| it.labels &= !lost.0);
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

/// The labels that middleware probably takes from the parts of requests, by the name of a part or for all. It may
/// not be mounted before every handler, so only the sure ones are among them.
fn cleaned_parts<'a>(code: &Code<'a>, cleaning: &Cleaning) -> Vec<(Option<&'a str>, Labels)> {
    let program = code.program;
    let doubted =
        |value: ValueId| Some(Safety::DOUBT.within(*cleaning.results.get(&code.resolve(value))?).lost);
    // The key is each of the part's own, in a function that hands the request on.
    let covers = |at: ValueId, name: &str, key: ValueId| {
        let item = Some(code.resolve(key)).filter(|&it| matches!(program.values[it].op, Op::Part(_)));
        let mut listed =
            item.and_then(|it| code.looped(it)).into_iter().flat_map(|it| &program.values[it].operands);
        program.functions[program.function_of(at)].parameters.len() == 3
            && listed.any(|&it| program.member_name(code.resolve(it)) == Some(name))
    };
    let cleaned = |at: ValueId| match (program.values[at].op, &program.values[at].operands[..]) {
        (Op::Set(Access::Computed), &[part, key, stored])
            if code.does(code.resolve(part), Operation::Record) =>
        {
            let name = program.member_name(code.resolve(part)).filter(|it| covers(at, it, key))?;
            Some((Some(name), doubted(stored)?))
        }
        _ if code.does(at, Operation::CleansRequests) => Some((None, doubted(at)?)),
        _ => None,
    };
    code.instructions().filter_map(cleaned).collect()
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
    pending.extend(code.access(at).map(|(parsed, _)| parsed));
    for _ in 0..MAX_STEPS {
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

/// The parameters and the variables of closures that have a type by a mark, with that.
pub(super) fn typed(code: &Code<'_>) -> Vec<(ValueId, String)> {
    let given = code
        .instructions()
        .filter(|&it| matches!(code.program.values[it].op, Op::Parameter(_) | Op::FreeValue(_)));
    let types = |value: ValueId| {
        code.lookup.marked_types(value, &mut code.namer()).into_iter().map(move |ty| (value, ty.to_owned()))
    };
    given.flat_map(types).sorted_unstable().dedup().collect()
}
