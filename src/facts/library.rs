//! What the models say of the names and calls of a program, and the structure of types.

use rustc_hash::FxHashMap;

use super::extract::Extraction;
use super::program::ProgramFacts;
use super::row::{Answers, Bound};
use super::schema::Type::{Number, Symbol, Value, Variable};
use super::schema::{Relation, Stage, Topic};
use crate::ir::{Access, Op, ValueId};
use crate::models::{Item, Models, Receiver, Signature, Type};
use crate::source::closest;

/// Budget `suggestions`: the unknown names of one program for which a similar one is sought.
const MAX_SUGGESTIONS: usize = 200;

pub(super) static TOPIC: Topic = Topic {
    title: "Libraries and types",
    introduction: "A type is a symbol, written as in `type_of` and the [models](models.md#types).",
    relations: &[&LIBRARY_CALLEE, &LIBRARY_NAME, &UNKNOWN_NAME, &CLOSEST_NAME, &TYPE_PART, &CONVERTIBLE],
    extract,
    stage: Stage::Plain,
};

static LIBRARY_CALLEE: Relation = Relation::stored(
    "library_callee",
    &[("call", Value), ("name", Symbol), ("type", Symbol)],
    "The call may run the library function or method `name`, whose model has this type. See also `calls` and \
     `unknown_callee`.",
);

static LIBRARY_NAME: Relation = Relation::stored(
    "library_name",
    &[("x", Variable), ("kind", Symbol)],
    "The variable has the name of something that the host supplies.",
)
.with_words(&[(1, &["module", "function", "value"])]);

static UNKNOWN_NAME: Relation = Relation::stored(
    "unknown_name",
    &[("v", Value), ("owner", Symbol), ("name", Symbol)],
    "`v` reads a name that no model has. `owner` is empty for a global, and otherwise the Yak module, the \
     built-in receiver (`\"string\"`, `\"bytes\"` or `\"list\"`) or the host type that it is a member of. A host \
     type's model may be incomplete.",
);

static CLOSEST_NAME: Relation = Relation::stored(
    "closest_name",
    &[("v", Value), ("name", Symbol)],
    "The member, global or variable that an `unknown_name` may be a misspelling of. It is sought for the first \
     200 names of a program.",
);

static TYPE_PART: Relation = Relation::stored(
    "type_part",
    &[("type", Symbol), ("role", Symbol), ("index", Number), ("part", Symbol)],
    "A direct part of a type. A variadic function's last parameter is its `\"rest\"`. Several results, such as \
     `\"(bytes, error)\"`, are each a `\"result\"`. A type that is no union is its own only `\"alternative\"`.",
)
.with_words(&[(1, &["alternative", "element", "key", "parameter", "rest", "result"])])
.on_demand(&[&[0]], &[], type_part);

static CONVERTIBLE: Relation = Relation::stored(
    "convertible",
    &[("given", Symbol), ("wanted", Symbol)],
    "A Yak library may accept a value of the type `given` for a parameter of the type `wanted`. It holds \
     whenever that is in doubt, as it is for `any` and for host types.",
)
.on_demand(&[&[0, 1]], &[], convertible);

fn extract(out: &Extraction<'_>) {
    let (program, analysis) = (out.program, out.analysis);
    out.fill(&LIBRARY_CALLEE, |rows| {
        let mut types: FxHashMap<&str, String> = FxHashMap::default();
        for (call, _) in out.calls() {
            let mut models = analysis.callees(call).library.clone();
            models.sort_by_key(|&model| &model.name);
            models.dedup_by_key(|&mut model| &model.name);
            for model in models {
                let ty = types.entry(&model.name).or_insert_with(|| model.signature.to_string());
                rows.push((call, &*model.name, ty.as_str()));
            }
        }
    });
    out.fill(&LIBRARY_NAME, |rows| {
        rows.extend(out.declarations().filter_map(|(id, variable)| {
            let kind = match analysis.models.global(program.name(variable.name?))? {
                Item::Module => "module",
                Item::Function(_) => "function",
                Item::Value(_) => "value",
            };
            Some((id, kind))
        }));
    });
    if out.wants(&UNKNOWN_NAME) || out.wants(&CLOSEST_NAME) {
        let unknown = unknown_names(out);
        out.fill(&UNKNOWN_NAME, |rows| {
            rows.extend(unknown.iter().map(|(value, owner, name)| (*value, owner.name(), *name)))
        });
        out.fill(&CLOSEST_NAME, |rows| {
            let mut found = FxHashMap::default();
            for (value, owner, name) in &unknown {
                let key = (owner.name(), *name, program.function_of(*value));
                if found.len() < MAX_SUGGESTIONS {
                    found.entry(key).or_insert_with(|| closest(name, known_names(out, *value, owner, name)));
                }
                rows.extend(found.get(&key).copied().flatten().map(|similar| (*value, similar)));
            }
        });
    }
}

/// Where a name is looked up. The empty module holds the globals.
#[derive(Clone)]
enum Owner {
    Module(String),
    Receiver(String),
}

impl Owner {
    fn name(&self) -> &str {
        let (Owner::Module(name) | Owner::Receiver(name)) = self;
        name
    }

    /// What has all the members of a value of this type. A map's entries, and an error's own methods, are open.
    fn of_type(text: &str, models: &Models) -> Option<Owner> {
        let ty = if several_results(text).is_some() { Type::List(Box::new(Type::Any)) } else { parse(text)? };
        let ty = match &ty {
            Type::Union(members) if members.len() == 2 && members[1] == Type::Nil => &members[0],
            other => other,
        };
        let receiver = Receiver::of(ty)?;
        let is_closed =
            matches!(receiver, Receiver::String | Receiver::Bytes | Receiver::List | Receiver::Named(_));
        (is_closed && !models.members_of(receiver.name()).is_empty())
            .then(|| Owner::Receiver(receiver.name().to_owned()))
    }

    fn has(&self, name: &str, models: &Models) -> bool {
        match self {
            Owner::Module(module) => models.global(&format!("{module}.{name}")).is_some(),
            Owner::Receiver(owner) => {
                let has = |name: &str| {
                    models.method(Receiver::Named(owner), name).is_some()
                        || models.field(owner, name).is_some()
                };
                // A host object's member may be written with a small first letter.
                let is_host = || matches!(Type::parse(owner), Some(Type::Named(_)));
                let capitalised = |(first, rest): (&str, &str)| has(&(first.to_ascii_uppercase() + rest));
                has(name) || (is_host() && name.split_at_checked(1).is_some_and(capitalised))
            }
        }
    }
}

fn unknown_names<'a>(out: &Extraction<'a>) -> Vec<(ValueId, Owner, &'a str)> {
    let (program, analysis, models) = (out.program, out.analysis, out.analysis.models);
    let mut owners = FxHashMap::default();
    let mut owner_of = |object: ValueId| match only_global(analysis, object) {
        Some(name) if models.global(program.name(name)) == Some(Item::Module) => {
            Some(Owner::Module(program.name(name).to_owned()))
        }
        _ => (owners.entry(analysis.type_key(object)))
            .or_insert_with(|| Owner::of_type(&analysis.type_name(object)?, models))
            .clone(),
    };
    let unknown = program.values.iter_enumerated().filter_map(|(value, instruction)| match instruction.op {
        Op::Global(name) => {
            let name = program.name(name);
            // A front end renames, with a space, a library name that the program assigns to.
            let is_unknown = models.global(name).is_none() && !name.contains(' ');
            is_unknown.then(|| (value, Owner::Module(String::new()), name))
        }
        Op::Get(Access::Member(name)) => {
            let (owner, name) = (owner_of(instruction.operands[0])?, program.name(name));
            (!owner.has(name, models)).then_some((value, owner, name))
        }
        _ => None,
    });
    unknown.collect()
}

/// The global that a value is on every path.
fn only_global(analysis: &crate::analysis::Analysis<'_>, value: ValueId) -> Option<crate::source::Symbol> {
    /// The phis that are looked through.
    const MAX_PHIS: usize = 16;
    let (mut pending, mut phis, mut found) = (vec![value], Vec::new(), None);
    while let Some(made) = pending.pop().map(|it| analysis.resolve(it)) {
        match &analysis.program.values[made] {
            _ if phis.contains(&made) => {}
            it if matches!(it.op, Op::Phi(_)) && phis.len() < MAX_PHIS => {
                phis.push(made);
                pending.extend(&it.operands);
            }
            it if let Op::Global(name) = it.op
                && *found.get_or_insert(name) == name => {}
            _ => return None,
        }
    }
    found
}

/// The names that the instruction could have read from this owner, in place of `written`.
fn known_names<'a>(out: &Extraction<'a>, value: ValueId, owner: &Owner, written: &str) -> Vec<&'a str> {
    let (program, models) = (out.program, out.analysis.models);
    match owner {
        Owner::Receiver(receiver) => models.members_of(receiver),
        Owner::Module(module) if !module.is_empty() => models.members(module),
        Owner::Module(_) => {
            // A short name is part of many a built-in's, as `port` is of `import` and `b` of `db`.
            let longest = written.len() + usize::from(written.len() > 2);
            let globals = models.members("").into_iter().filter(|name| name.len() <= longest);
            let around: Vec<_> = program.ancestors(program.function_of(value)).collect();
            let variables = program.variables.iter().filter(|variable| around.contains(&variable.owner));
            variables.filter_map(|variable| Some(program.name(variable.name?))).chain(globals).collect()
        }
    }
}

fn parse(text: &str) -> Option<Type> {
    Type::parse(text).or_else(|| Type::parse_javascript(text))
}

/// The types in `(bytes, error)`, which a model file would read as a function with no result.
fn several_results(text: &str) -> Option<Vec<Type>> {
    match text.starts_with('(').then(|| Type::parse(&format!("() -> {text}")))?? {
        Type::Function(Some(signature)) if signature.results.len() > 1 => Some(signature.results),
        _ => None,
    }
}

fn type_part(_: &ProgramFacts, bound: Bound<'_>, answers: &mut Answers<'_>) {
    let Some(text) = bound.get::<&str>(0) else { return };
    let wanted = bound.get::<&str>(1);
    let mut give = |role: &str, first: usize, parts: &[Type]| {
        for (index, part) in (first..).zip(parts).filter(|_| wanted.is_none_or(|wanted| wanted == role)) {
            answers.push((text, role, index, part.to_string().as_str()));
        }
    };
    let results = several_results(text);
    match parse(text).filter(|_| results.is_none()) {
        Some(Type::Union(members)) => return give("alternative", 0, &members),
        Some(Type::List(element) | Type::Array(element) | Type::Channel(element)) => {
            give("element", 0, &[*element])
        }
        Some(Type::Map(key, element)) => {
            give("key", 0, &[*key]);
            give("element", 0, &[*element]);
        }
        Some(Type::Function(Some(signature))) => {
            let Signature { parameters, variadic, results } = *signature;
            let (fixed, rest) = parameters.split_at(parameters.len() - usize::from(variadic));
            give("parameter", 0, fixed);
            give("rest", fixed.len(), rest);
            give("result", 0, &results);
        }
        _ => give("result", 0, &results.unwrap_or_default()),
    }
    answers.push((text, "alternative", 0_usize, text));
}

fn convertible(_: &ProgramFacts, bound: Bound<'_>, answers: &mut Answers<'_>) {
    let Some((given, wanted)) = bound.get::<&str>(0).zip(bound.get::<&str>(1)) else { return };
    let read = |text: &str| match several_results(text) {
        Some(_) => Type::List(Box::new(Type::Any)),
        None => Type::parse(text).unwrap_or(Type::Any),
    };
    if read(given).may_convert_to(&read(wanted)) {
        answers.push((given, wanted));
    }
}
