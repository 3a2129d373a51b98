//! What [patterns of code](../../docs/patterns.md) are matched against, besides the relations of instructions.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::extract::Extraction;
use super::schema::Type::{Number, Symbol, Value};
use super::schema::{Needs, Relation, Stage, Topic};
use crate::analysis::{Members, choices, equality};
use crate::ir::{Coercing, Constant, Container, Definition, Instruction, Op, Program, ValueId, VariableId};

/// The steps that are followed back from a value to what made it.
const MAX_STEPS: usize = 12;

pub(super) static TOPIC: Topic = Topic {
    title: "Patterns",
    introduction: "A [pattern](patterns.md) becomes atoms of these relations, and of those about instructions. The first two are \
        useful by themselves. The others are [unstable](rule-language.md#the-shipped-library).",
    relations: &[
        &MADE_BY,
        &EQUALITY_CLASS,
        &WRITTEN_NAME,
        &REACHED_NAME,
        &TYPED_CONSTANT,
        &EXPRESSION,
        &PART_OF,
        &PART_COUNT,
        &INTERPOLATION,
        &JSX_TAG,
        &OBJECT_ENTRY,
        &MEMBER_READ,
        &GLOBAL_MEMBER,
        &UNARY_OPERATION,
        &CHOICE,
    ],
    extract: |out| {
        identities(out);
        names(out);
        containers(out);
        operators(out);
    },
    stage: Stage::Both,
};

static MADE_BY: Relation = Relation::stored(
    "made_by",
    &[("v", Value), ("maker", Value)],
    "`v` gets its value from `maker`: directly, or through copies, variables that are assigned once, members that are stored in one \
     place, `await` and `?.`. It is a best effort, since it ignores what unknown code may store.",
);

static EQUALITY_CLASS: Relation = Relation::stored(
    "equality_class",
    &[("v", Value), ("first", Value)],
    "Values with the same `first` count as equal: they have one `value_number`, or in different functions are the same \
     constant, or read it from a variable that is assigned once. Two reads of one member are in one class too, if no other call or store lies \
     between them. So are two calls of a built-in that only computes, such as `s.split(\"-\")`, unless they give lists that are kept somewhere.",
);

static WRITTEN_NAME: Relation = Relation::stored(
    "written_name",
    &[("v", Value), ("name", Symbol)],
    "A variable of this name holds `v`, or `v` is `this`, a global or an import that is called or written so.",
)
.unstable();

static REACHED_NAME: Relation = Relation::stored(
    "reached_name",
    &[("v", Value), ("name", Symbol)],
    "As `value_name`, without the names of methods, and with those under which a function or a package's member is exported.",
)
.unstable();

static TYPED_CONSTANT: Relation = Relation::stored(
    "typed_constant",
    &[("v", Value), ("kind", Symbol), ("text", Symbol)],
    "As `constant`, with what tells `1` from `\"1\"`.",
)
.with_words(&[(1, &["string", "number", "float", "char", "bool", "nil", "other"])])
.unstable();

static EXPRESSION: Relation = Relation::stored(
    "expression",
    &[("v", Value), ("kind", Symbol)],
    "What `v` is written as. An assignment is one to a member or an index, and `\"strings\"` are the texts of a tagged template.",
)
.with_words(&[(1, &["call", "new", "list", "object", "template", "strings", "assignment", "undefined"])])
.unstable();

static PART_OF: Relation = Relation::stored(
    "part_of",
    &[("whole", Value), ("index", Number), ("v", Value)],
    "An argument of a call, an element of a list literal or a part of a template, before any spread.",
)
.unstable();

static PART_COUNT: Relation = Relation::stored(
    "part_count",
    &[("whole", Value), ("n", Number)],
    "The number of those parts, or of an object literal's entries, unless it has a spread or is added to.",
)
.unstable();

static INTERPOLATION: Relation = Relation::stored(
    "interpolation",
    &[("template", Value), ("index", Number)],
    "This part of the template is no piece of its own text.",
)
.unstable();

static JSX_TAG: Relation = Relation::stored(
    "jsx_tag",
    &[("element", Value), ("name", Symbol)],
    "As `jsx_element`. It also has the name under which a renamed component was declared or exported.",
)
.unstable();

static OBJECT_ENTRY: Relation = Relation::stored(
    "object_entry",
    &[("object", Value), ("name", Symbol), ("v", Value)],
    "The literal has this entry, or it is stored into what the literal has made.",
)
.unstable();

static MEMBER_READ: Relation = Relation::stored(
    "member_read",
    &[("v", Value), ("object", Value), ("name", Symbol)],
    "As `member_get`. It also has each `global_member`, which is its own `object`.",
)
.unstable();

static GLOBAL_MEMBER: Relation = Relation::stored(
    "global_member",
    &[("v", Value), ("owner", Symbol), ("name", Symbol)],
    "`v` is a `global` with a qualified name, such as `fs.readFile`.",
)
.unstable();

static UNARY_OPERATION: Relation = Relation::stored(
    "unary_operation",
    &[("v", Value), ("opcode", Symbol), ("operand", Value)],
    "`v` is an operator with one operand. For `\"?:\"`, it is a `choice` by this test alone.",
)
.unstable();

static CHOICE: Relation = Relation::stored(
    "choice",
    &[("v", Value), ("operator", Symbol), ("left", Value), ("right", Value)],
    "`v` is the phi that an operator gives, which for `\"?:\"` is one of its last two operands. Where it gives no value, as in the \
     test of an `if`, `v` is the branch between the operands that stand next to it.",
)
.with_words(&[(1, &["&&", "||", "??", "?:"])])
.unstable();

pub(super) fn needs_values(needs: &Needs) -> bool {
    needs.has(&EQUALITY_CLASS) || needs.has(&TYPED_CONSTANT)
}

pub(crate) fn constant_kind(constant: &Constant) -> &'static str {
    match constant {
        Constant::String(_) => "string",
        Constant::Int(_) | Constant::Number(_) => "number",
        Constant::Float(_) => "float",
        Constant::Char(_) => "char",
        Constant::Bool(_) => "bool",
        Constant::Nil | Constant::Null | Constant::Undefined => "nil",
        Constant::BigInt(_) | Constant::Type(_) => "other",
    }
}

fn results(program: &Program) -> impl Iterator<Item = ValueId> {
    program.values.iter_enumerated().filter(|it| it.1.op.has_result()).map(|it| it.0)
}

fn identities(out: &Extraction<'_>) {
    let (analysis, program) = (out.analysis, out.program);
    let constant = |value: ValueId| program.literal(value).or_else(|| out.values().constant(value));
    out.fill(&MADE_BY, |rows| {
        let (members, mut makers) = (Members::new(analysis), Vec::new());
        let earlier = |&value: &ValueId| {
            let instruction = &program.values[value];
            match (instruction.op, &instruction.operands[..]) {
                (Op::Copy | Op::Await, &[inner]) | (Op::Receiver(_), &[_, inner]) => Some(inner),
                (Op::Phi(_), _) => {
                    choices::chained(program, value).filter(|_| choices::is_result(program, value))
                }
                (Op::FreeValue(variable) | Op::Load(variable), _) => analysis.only_value(variable),
                (Op::SideEffect(variable), _) => analysis.only_value(variable),
                // An object that may be from outside, or that is read before it is set up, holds something else too.
                (Op::Get(_), &[object, ..]) => members.stored(value).filter(|&stored| {
                    let is_this = program.values[analysis.resolve(object)].op == Op::This;
                    (is_this || !analysis.alias_classes(object).contains(&0))
                        && (stored < value || program.function_of(stored) != program.function_of(value))
                }),
                _ => None,
            }
        };
        for value in results(program) {
            makers.extend(std::iter::successors(Some(value), earlier).take(MAX_STEPS));
            makers.sort_unstable();
            for maker in makers.drain(..).dedup() {
                rows.push_encoded(&[rows.cell(value), rows.cell(maker)]);
            }
        }
    });
    out.fill(&EQUALITY_CLASS, |rows| rows.extend(equality::classes(analysis, out.values())));
    out.fill(&TYPED_CONSTANT, |rows| {
        let mut texts = FxHashMap::default();
        for (value, constant) in results(program).filter_map(|it| Some((it, constant(it)?))) {
            let text =
                *texts.entry(std::ptr::from_ref(constant)).or_insert_with(|| rows.cell(&*constant.text()));
            let kind = rows.word(constant_kind(constant));
            rows.push_encoded(&[rows.cell(value), kind, text]);
        }
    });
}

/// How `this`, a global or an import is written. An import has no variable: it is a read of its module, with no dot.
fn spelling(program: &Program, value: ValueId) -> Option<&str> {
    let instruction = &program.values[value];
    let reads_module = |read: &Instruction| {
        matches!(read.op, Op::Get(_))
            && match program.values[read.operands[0]].op {
                Op::Global(_) => program.values[read.operands[0]].span == read.span,
                op => op.variable().is_some_and(|it| program.variables[it].name.is_none()),
            }
    };
    let is_module =
        || program.values.get(value + 1).is_some_and(|it| reads_module(it) && it.operands[0] == value);
    let marks: &[u8] = match instruction.op {
        Op::This => return Some("this"),
        Op::Global(_) if !is_module() => b"_$.",
        _ if reads_module(instruction) => b"_$",
        _ => return None,
    };
    let text = program.sources.text(instruction.span);
    (!text.is_empty() && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || marks.contains(&byte)))
        .then_some(text)
}

fn names(out: &Extraction<'_>) {
    let program = out.program;
    let globals = || {
        program.values.iter_enumerated().filter_map(|(value, it)| {
            if let Op::Global(name) = it.op { Some((value, program.name(name))) } else { None }
        })
    };
    let qualified = || globals().filter_map(|(value, name)| Some((value, name.rsplit_once('.')?)));
    out.fill(&WRITTEN_NAME, |rows| {
        let variable = |(value, x): (ValueId, VariableId)| Some((value, program.variables[x].name?));
        let reads = program
            .values
            .iter_enumerated()
            .filter_map(|(value, it)| Some((value, it.op.variable().filter(|_| it.op.has_result())?)));
        let written = program.values.indices().filter_map(|value| Some((value, spelling(program, value)?)));
        let mut cells = Vec::new();
        for (value, name) in program.holders.iter().copied().chain(reads).filter_map(variable) {
            cells.push([rows.cell(value), rows.name(program, name)]);
        }
        cells.extend(globals().chain(written).map(|(value, name)| [rows.cell(value), rows.cell(name)]));
        cells.sort();
        cells.dedup();
        rows.set_encoded(cells.into_flattened());
    });
    out.fill(&REACHED_NAME, |rows| {
        for (value, name) in out.hints().reached_names(|name| rows.cell(name)) {
            rows.push_encoded(&[rows.cell(value), name]);
        }
    });
    out.fill(&JSX_TAG, |rows| {
        for (element, written, call) in super::expressions::jsx_elements(program) {
            let declared = match program.values[out.analysis.resolve(call.arguments[0])].op {
                Op::Global(name) => program.name(name).rsplit('.').next(),
                Op::Closure(function) => Some(program.name(program.functions[function].name)),
                Op::Get(access) => access.name().map(|name| program.name(name)),
                _ => None,
            };
            rows.extend_distinct([written].into_iter().chain(declared).map(|name| (element, name)));
        }
    });
    out.fill(&GLOBAL_MEMBER, |rows| {
        rows.extend(qualified().map(|(value, (owner, name))| (value, owner, name)))
    });
    out.fill(&MEMBER_READ, |rows| {
        let gets = program.values.iter_enumerated().filter(|it| matches!(it.1.op, Op::Get(_)));
        rows.extend(
            gets.filter_map(|(value, it)| Some((value, it.operands[0], program.member_name(value)?))),
        );
        rows.extend(qualified().map(|(value, (_, name))| (value, value, name)));
    });
}

fn containers(out: &Extraction<'_>) {
    let program = out.program;
    let is_object =
        |value: ValueId| matches!(program.values[value].op, Op::New(Container::Map(_) | Container::Object));
    // An enum, a namespace and a module's exports are objects too, and their members are assigned.
    let is_implied = |value: ValueId| {
        let instruction = &program.values[value];
        instruction.op == Op::New(Container::Object)
            && !program.sources.text(instruction.span).starts_with('{')
    };
    // The elements after a spread are gathered in an array that nobody wrote.
    let tail = |it: &Instruction| match (it.op, &it.operands[..]) {
        (Op::Extend(_), &[_, part]) if program.values[part].span == it.span => Some(part),
        _ => None,
    };
    let tails: FxHashSet<ValueId> = program.values.iter().filter_map(tail).collect();
    let written = |value: ValueId| {
        let instruction = &program.values[value];
        let text = || program.sources.text(instruction.span);
        let is_stand_in = |callee: ValueId| matches!(program.values[callee].op, Op::Global(name) if program.semantics.is_stand_in(program.name(name)));
        let is_nothing = || {
            matches!(program.literal(value), Some(Constant::Undefined | Constant::Nil))
                && (["undefined", "nil"].contains(&text()) || text().starts_with("void"))
        };
        let operands = &instruction.operands[..];
        Some(match (instruction.op, instruction.as_call()) {
            (_, Some(call)) if is_stand_in(call.callee) => return None,
            (_, Some(call)) => {
                let fixed = &call.arguments[..call.arguments.len() - usize::from(call.form.spread)];
                (if call.form.construct { "new" } else { "call" }, fixed)
            }
            (Op::New(_), _) if tails.contains(&value) => return None,
            (Op::New(Container::Array), _) if !text().starts_with('[') => ("strings", operands),
            (Op::Constant(_), _) if is_nothing() => ("undefined", &[][..]),
            (Op::New(Container::List(_) | Container::Array), _) => ("list", operands),
            (Op::Template, _) => ("template", operands),
            (Op::Set(_), _) if !is_implied(out.analysis.resolve(operands[0])) => ("assignment", &[][..]),
            _ if is_object(value) && !is_implied(value) => ("object", &[][..]),
            _ => return None,
        })
        .filter(|_| !instruction.span.range().is_empty())
    };
    let listed = std::cell::LazyCell::new(|| {
        Vec::from_iter(program.values.indices().filter_map(|value| Some((value, written(value)?))))
    });
    let all = || listed.iter().copied();
    out.fill(&EXPRESSION, |rows| {
        for (value, (kind, _)) in all() {
            let kind = rows.word(kind);
            rows.push_encoded(&[rows.cell(value), kind]);
        }
    });
    out.fill(&PART_OF, |rows| {
        let plain = |part: ValueId| match &program.values[part] {
            converted if converted.op == Op::Coercing(Coercing::ToString) => converted.operands[0],
            _ => part,
        };
        for (whole, (_, parts)) in all() {
            rows.extend(parts.iter().enumerate().map(|(index, &part)| (whole, index, plain(part))));
        }
    });
    out.fill(&INTERPOLATION, |rows| {
        for (whole, (_, parts)) in all().filter(|(_, (kind, _))| *kind == "template") {
            let is_text = |part: ValueId| program.literal(part).is_some();
            rows.extend((0..parts.len()).filter(|&index| !is_text(parts[index])).map(|index| (whole, index)));
        }
    });
    out.fill(&PART_COUNT, |rows| {
        let (mut spread, mut defined) = (FxHashSet::default(), FxHashMap::<ValueId, usize>::default());
        for (value, instruction) in program.values.iter_enumerated() {
            match instruction.op {
                Op::Extend(_) => _ = spread.insert(instruction.operands[0]),
                Op::Set(_)
                    if let object = out.analysis.resolve(instruction.operands[0])
                        && is_object(object) =>
                {
                    _ = spread.insert(object)
                }
                Op::Call(form) if form.spread => _ = spread.insert(value),
                Op::Define(..) => *defined.entry(instruction.operands[0]).or_default() += 1,
                _ => {}
            }
        }
        for (whole, (kind, parts)) in all().filter(|(whole, (kind, _))| {
            !spread.contains(whole) && !["assignment", "undefined"].contains(kind)
        }) {
            let entries = || program.values[whole].operands.len() / 2 + defined.get(&whole).unwrap_or(&0);
            rows.push((whole, if kind == "object" { entries() } else { parts.len() }));
        }
    });
    out.fill(&OBJECT_ENTRY, |rows| {
        let mut entries = Vec::new();
        for (value, instruction) in program.values.iter_enumerated() {
            match (instruction.op, &instruction.operands[..]) {
                (Op::Set(_) | Op::Define(_, Definition::Value), &[object, .., stored]) => {
                    let object = Some(out.analysis.resolve(object)).filter(|&it| is_object(it));
                    entries.extend(
                        object
                            .zip(program.member_name(value))
                            .map(|(object, name)| (object, name.into(), stored)),
                    );
                }
                (_, pairs) if is_object(value) => {
                    // Of two entries with one key, the later replaces the earlier.
                    let each = pairs
                        .chunks_exact(2)
                        .rev()
                        .filter_map(|pair| Some((value, program.literal(pair[0])?.text(), pair[1])));
                    entries.extend(each.unique_by(|it| it.1.clone()));
                }
                _ => {}
            }
        }
        rows.extend_distinct(entries.iter().map(|(object, name, stored)| (*object, &**name, *stored)));
    });
}

fn operators(out: &Extraction<'_>) {
    let choices = std::cell::LazyCell::new(|| choices::list(out.analysis));
    out.fill(&CHOICE, |rows| {
        rows.extend_distinct(choices.iter().map(|it| (it.at, it.operator, it.left, it.right)))
    });
    out.fill(&UNARY_OPERATION, |rows| {
        for (value, instruction) in out.program.values.iter_enumerated() {
            if let (Op::Unary(_) | Op::Coercing(_), &[operand]) = (instruction.op, &instruction.operands[..])
            {
                rows.push((value, instruction.op.opcode(), operand));
            }
        }
        rows.extend(choices.iter().filter_map(|it| Some((it.at, "?:", it.test?))));
    });
}
