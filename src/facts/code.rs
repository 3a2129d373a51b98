//! The SSA itself: functions, variables, blocks and instructions.

use rustc_hash::FxHashMap;

use super::extract::Extraction;
use super::program::ProgramFacts;
use super::row::Node;
use super::schema::Type::{Block, Function, Number, Symbol, Value, Variable};
use super::schema::{Relation, Stage, Topic};
use super::words::{BINARY_OPCODES, OPCODES, OUTCOMES, ROLES, TERMINATORS, TRUTHS, among};
use crate::ir::{Container, Definition, Op, ValueId};

pub(super) static TOPIC: Topic = Topic {
    title: "Functions, variables and instructions",
    introduction: "",
    relations: &[
        &FUNCTION,
        &FUNCTION_PARENT,
        &PARAMETER,
        &PARAMETER_NAME,
        &VARIADIC,
        &RETURNS,
        &CLOSURE,
        &VARIABLE,
        &VARIABLE_OWNER,
        &CAPTURED,
        &VALUE_OF,
        &BLOCK,
        &BLOCK_ROLE,
        &ENTRY,
        &EXIT,
        &EDGE,
        &EXCEPTION_EDGE,
        &TERMINATOR,
        &GUARD_OF,
        &BRANCH_TARGET,
        &BLOCK_CONDITION,
        &DEAD_CODE,
        &INSTRUCTION,
        &FUNCTION_OF,
        &OPERAND,
        &BINARY_OPERATION,
        &PHI_EDGE,
        &LITERAL,
        &GLOBAL,
        &TYPE_OF,
        &MEMBER_GET,
        &MEMBER_SET,
        &INDEX_GET,
        &INDEX_SET,
        &LIST_ELEMENT,
        &MAP_ENTRY,
        &UNPACKS,
    ],
    extract: |out| {
        functions(out);
        variables(out);
        blocks(out);
        instructions(out);
        containers(out);
    },
    stage: Stage::Plain,
};

pub(super) static FUNCTION: Relation = Relation::stored(
    "function",
    &[("f", Function), ("name", Symbol)],
    "A function. Top-level code is `\"main\"`. A literal takes the name that it is assigned to, and is \
     otherwise `\"anonymous\"`.",
);

pub(super) static FUNCTION_PARENT: Relation = Relation::stored(
    "function_parent",
    &[("f", Function), ("parent", Function)],
    "`f` is written directly inside `parent`.",
);

static PARAMETER: Relation = Relation::stored(
    "parameter",
    &[("f", Function), ("index", Number), ("v", Value)],
    "`v` is the value that a parameter has when `f` is entered.",
);

static PARAMETER_NAME: Relation = Relation::stored(
    "parameter_name",
    &[("f", Function), ("index", Number), ("v", Value), ("name", Symbol)],
    "As `parameter`, with the name that it is declared with. That of a pattern, such as `{a, b}`, is empty.",
);

static VARIADIC: Relation = Relation::stored(
    "variadic",
    &[("f", Function)],
    "The last parameter collects the remaining arguments in a list.",
);

static RETURNS: Relation = Relation::stored(
    "returns",
    &[("f", Function), ("v", Value)],
    "`f` may return `v`. Several results are one list, and running off the end returns a nil.",
);

pub(super) static CLOSURE: Relation =
    Relation::stored("closure", &[("v", Value), ("f", Function)], "`v` makes a function value of `f`.");

pub(super) static VARIABLE: Relation = Relation::stored(
    "variable",
    &[("x", Variable), ("name", Symbol)],
    "One declaration of a variable or parameter.",
);

pub(super) static VARIABLE_OWNER: Relation =
    Relation::stored("variable_owner", &[("x", Variable), ("f", Function)], "`f` declares `x`.");

static CAPTURED: Relation = Relation::stored(
    "captured",
    &[("x", Variable)],
    "A function nested in the owner of `x` reads or writes it.",
);

pub(super) static VALUE_OF: Relation =
    Relation::stored("value_of", &[("v", Value), ("x", Variable)], "`x` holds the value `v` at some time.");

pub(super) static BLOCK: Relation =
    Relation::stored("block", &[("b", Block), ("f", Function)], "A basic block of `f`.");

pub(super) static BLOCK_ROLE: Relation = Relation::stored(
    "block_role",
    &[("b", Block), ("role", Symbol)],
    "What the block is for, as `ssalog ir` shows it.",
)
.with_words(&[(1, ROLES)]);

static ENTRY: Relation =
    Relation::stored("entry", &[("f", Function), ("b", Block)], "The block in which `f` starts.");

static EXIT: Relation = Relation::stored(
    "exit",
    &[("f", Function), ("b", Block)],
    "The block in which `f` ends, after its deferred code. If `f` never returns, no edge leads to it.",
);

static EDGE: Relation = Relation::stored(
    "edge",
    &[("from", Block), ("to", Block)],
    "The control-flow graph, exception edges included.",
);

static EXCEPTION_EDGE: Relation = Relation::stored(
    "exception_edge",
    &[("from", Block), ("to", Block)],
    "An `edge` that an error takes to its handler or to deferred code.",
);

static TERMINATOR: Relation = Relation::stored(
    "terminator",
    &[("b", Block), ("v", Value), ("opcode", Symbol)],
    "`v` is the last instruction of `b`. This is far smaller than `instruction`.",
)
.with_words(&[(2, TERMINATORS)]);

static GUARD_OF: Relation = Relation::stored(
    "guard_of",
    &[("v", Value), ("guard", Value)],
    "An error of `v` would be caught, and `guard` ends its block.",
);

static BRANCH_TARGET: Relation = Relation::stored(
    "branch_target",
    &[("branch", Value), ("outcome", Symbol), ("b", Block)],
    "Where a `\"branch\"` instruction goes for the outcomes `\"true\"` and `\"false\"`, and a `\"guard\"` for \
     `\"ok\"` and `\"error\"`. A guard follows each instruction whose error would be caught.",
)
.with_words(&[(1, OUTCOMES)]);

static BLOCK_CONDITION: Relation = Relation::stored(
    "block_condition",
    &[("b", Block), ("condition", Value), ("outcome", Symbol)],
    "The only way into `b` is a branch that found `condition` to be `\"true\"`, or `\"false\"`. So that has \
     happened before anything that `b` dominates.",
)
.with_words(&[(2, TRUTHS)]);

static DEAD_CODE: Relation = Relation::stored(
    "dead_code",
    &[("b", Block), ("f", Function)],
    "A statement of `f` that no path reaches, such as one after a `return`. It has a location and a text, \
     but no instructions, and is not in `block`.",
);

pub(super) static INSTRUCTION: Relation = Relation::stored(
    "instruction",
    &[("v", Value), ("b", Block), ("index", Number), ("opcode", Symbol)],
    "`v` stands at this index of `b`.",
)
.with_words(&[(3, OPCODES)]);

pub(super) static FUNCTION_OF: Relation =
    Relation::stored("function_of", &[("v", Value), ("f", Function)], "`v` is an instruction of `f`.");

pub(super) static OPERAND: Relation = Relation::stored(
    "operand",
    &[("v", Value), ("index", Number), ("used", Value)],
    "`v` uses another value. A phi's operands are its inputs. A call's are its callee, its receiver if it \
     has one, and its arguments.",
);

static BINARY_OPERATION: Relation = Relation::stored(
    "binary_operation",
    &[("v", Value), ("opcode", Symbol), ("left", Value), ("right", Value)],
    "`v` is an operator with two operands, such as a sum or a comparison.",
)
.with_words(&[(1, BINARY_OPCODES)]);

static PHI_EDGE: Relation = Relation::stored(
    "phi_edge",
    &[("phi", Value), ("from", Block), ("v", Value)],
    "The phi gives `v` when control comes from the block `from`.",
);

static LITERAL: Relation = Relation::stored(
    "literal",
    &[("v", Value), ("text", Symbol)],
    "`v` is one occurrence of a literal. `text` is as in `constant`, which also holds computed values.",
);

static GLOBAL: Relation = Relation::stored(
    "global",
    &[("v", Value), ("name", Symbol)],
    "`v` reads a name that the program does not define, such as `\"println\"` or `\"poc.HTTP\"`.",
);

static TYPE_OF: Relation = Relation::stored(
    "type_of",
    &[("v", Value), ("type", Symbol)],
    "The value's type, as models write it: `\"int\"`, `\"[]string\"`, `\"nil | string\"`, `\"any\"`. An \
     instruction that never gives a value has none.",
);

static MEMBER_GET: Relation = Relation::stored(
    "member_get",
    &[("v", Value), ("object", Value), ("name", Symbol)],
    "`v` is `object.name`, or `object[\"name\"]` with a string literal.",
);

static MEMBER_SET: Relation = Relation::stored(
    "member_set",
    &[("set", Value), ("object", Value), ("name", Symbol), ("v", Value)],
    "`set` is `object.name = v`, or `object[\"name\"] = v` with a string literal.",
);

static INDEX_GET: Relation = Relation::stored(
    "index_get",
    &[("v", Value), ("object", Value), ("key", Value)],
    "`v` is `object[key]` or `object.$key`.",
);

static INDEX_SET: Relation = Relation::stored(
    "index_set",
    &[("set", Value), ("object", Value), ("key", Value), ("v", Value)],
    "`set` is `object[key] = v` or `object.$key = v`.",
);

static LIST_ELEMENT: Relation = Relation::stored(
    "list_element",
    &[("list", Value), ("index", Number), ("v", Value)],
    "A list or array literal has `v` at this index. Elements after a spread are left out.",
);

static MAP_ENTRY: Relation = Relation::stored(
    "map_entry",
    &[("map", Value), ("key", Value), ("v", Value)],
    "A map or object literal has the entry `key: v`. From a spread or a computed key on, an object's entries \
     are in `member_set` and `index_set` instead.",
);

static UNPACKS: Relation = Relation::stored(
    "unpacks",
    &[("v", Value), ("list", Value), ("index", Number), ("length", Number)],
    "`v` is an element of `list`, which must have exactly `length` elements, as in Yak's `a, b = list`.",
);

/// The outcome of a branch or guard that leads to the successor at this index.
pub(super) fn outcome(op: Op, index: usize) -> &'static str {
    let outcomes = if op == Op::Branch { ["true", "false"] } else { ["ok", "error"] };
    outcomes[index]
}

/// The name that `function` or `variable` gives a node, in backquotes.
pub(super) fn quoted(facts: &ProgramFacts, names: &Relation, node: Node) -> String {
    let by_node = facts.index(names, || {
        let rows = facts.rows::<(Node, &str)>(names);
        rows.map(|(node, name)| (node, format!("`{name}`"))).collect::<FxHashMap<_, _>>()
    });
    by_node.get(&node).cloned().unwrap_or_default()
}

fn functions(out: &Extraction<'_>) {
    let program = out.program;
    let functions = || program.functions.iter_enumerated();
    out.fill(&FUNCTION, |rows| rows.extend(functions().map(|(id, f)| (id, program.name(f.name)))));
    out.fill(&FUNCTION_PARENT, |rows| rows.extend(functions().filter_map(|(id, f)| Some((id, f.parent?)))));
    out.fill(&PARAMETER, |rows| {
        for (id, function) in functions() {
            rows.extend(function.parameters.iter().enumerate().map(|(index, &value)| (id, index, value)));
        }
    });
    out.fill(&PARAMETER_NAME, |rows| {
        for (id, function) in functions() {
            for (index, &value) in function.parameters.iter().enumerate() {
                let span = program.values[value].span;
                let holders = &program.holders[program.holders.partition_point(|&(held, _)| held < value)..];
                let holders = holders.iter().take_while(|&&(held, _)| held == value);
                let mut declared = holders.map(|&(_, variable)| &program.variables[variable]);
                let own = declared
                    .find(|it| it.span.file == span.file && (span.start..span.end).contains(&it.span.start));
                let name = own.and_then(|it| it.name).map_or("", |name| program.name(name));
                rows.push((id, index, value, name));
            }
        }
    });
    out.fill(&VARIADIC, |rows| rows.extend(functions().filter(|(_, f)| f.variadic).map(|(id, _)| (id,))));
    out.fill(&RETURNS, |rows| {
        let ends = program.blocks.iter().map(|block| (block.function, &program.values[block.terminator()]));
        let returns = ends.filter(|(_, end)| end.op == Op::Return);
        rows.extend_distinct(returns.map(|(f, end)| (f, end.operands[0])));
    });
    out.fill(&CLOSURE, |rows| {
        for (value, instruction) in program.values.iter_enumerated() {
            if let Op::Closure(function) = instruction.op {
                rows.push((value, function));
            }
        }
    });
}

fn variables(out: &Extraction<'_>) {
    let program = out.program;
    out.fill(&VARIABLE, |rows| {
        rows.extend(out.declarations().filter_map(|(id, x)| Some((id, program.name(x.name?)))))
    });
    out.fill(&VARIABLE_OWNER, |rows| rows.extend(out.declarations().map(|(id, x)| (id, x.owner))));
    out.fill(&CAPTURED, |rows| {
        let captured = program.variables.iter_enumerated().filter(|(_, variable)| variable.captured);
        rows.extend_distinct(captured.filter_map(|(id, _)| Some((out.variable(id)?,))));
    });
    out.fill(&VALUE_OF, |rows| {
        rows.extend_distinct(
            program.holders.iter().filter_map(|&(value, x)| Some((value, out.variable(x)?))),
        );
    });
}

fn blocks(out: &Extraction<'_>) {
    let program = out.program;
    let blocks = || program.blocks.iter_enumerated();
    let functions = || program.functions.iter_enumerated();
    // Each edge with its source's terminator and its index there.
    let edges = || {
        blocks().flat_map(|(from, block)| {
            block.successors.iter().enumerate().map(move |(index, &to)| (from, block.terminator(), index, to))
        })
    };
    let op = |value: ValueId| program.values[value].op;
    out.fill(&BLOCK, |rows| rows.extend(blocks().map(|(id, block)| (id, block.function))));
    out.fill(&BLOCK_ROLE, |rows| {
        for (id, block) in blocks() {
            let role = rows.word(among(ROLES, block.role));
            rows.push_encoded(&[rows.cell(id), role]);
        }
    });
    out.fill(&ENTRY, |rows| rows.extend(functions().map(|(id, function)| (id, function.entry))));
    out.fill(&EXIT, |rows| rows.extend(functions().map(|(id, function)| (id, function.exit))));
    out.fill(&EDGE, |rows| rows.extend(edges().map(|(from, _, _, to)| (from, to))));
    out.fill(&EXCEPTION_EDGE, |rows| {
        let errors =
            edges().filter(|&(_, end, index, _)| matches!((op(end), index), (Op::Guard, 1) | (Op::Throw, _)));
        rows.extend(errors.map(|(from, _, _, to)| (from, to)));
    });
    out.fill(&TERMINATOR, |rows| {
        for (id, end) in blocks().map(|(id, block)| (id, block.terminator())) {
            let opcode = rows.word(among(TERMINATORS, op(end).opcode()));
            rows.push_encoded(&[rows.cell(id), rows.cell(end), opcode]);
        }
    });
    out.fill(&GUARD_OF, |rows| {
        rows.extend(blocks().filter_map(|(id, block)| Some((program.guarded(id)?, block.terminator()))));
    });
    out.fill(&BRANCH_TARGET, |rows| {
        let choices = edges().filter(|&(_, end, ..)| matches!(op(end), Op::Branch | Op::Guard));
        for (_, end, index, to) in choices {
            let outcome = rows.word(outcome(op(end), index));
            rows.push_encoded(&[rows.cell(end), outcome, rows.cell(to)]);
        }
    });
    out.fill(&BLOCK_CONDITION, |rows| {
        for (_, end, index, to) in edges() {
            if op(end) == Op::Branch && program.blocks[to].predecessors.len() == 1 {
                rows.push((to, program.values[end].operands[0], outcome(Op::Branch, index)));
            }
        }
    });
    out.fill(&DEAD_CODE, |rows| {
        let dead = program.dead_code.iter().enumerate();
        rows.extend(dead.map(|(index, &(function, _))| (program.blocks.next_idx() + index, function)));
    });
}

fn instructions(out: &Extraction<'_>) {
    let program = out.program;
    let values = || program.values.iter_enumerated();
    out.fill(&INSTRUCTION, |rows| {
        for (id, block) in program.blocks.iter_enumerated() {
            for (index, &value) in block.values.iter().enumerate() {
                let opcode = rows.word(among(OPCODES, program.values[value].op.opcode()));
                rows.push_encoded(&[rows.cell(value), rows.cell(id), rows.cell(index), opcode]);
            }
        }
    });
    out.fill(&FUNCTION_OF, |rows| {
        for block in &program.blocks {
            rows.extend(block.values.iter().map(|&value| (value, block.function)));
        }
    });
    out.fill(&OPERAND, |rows| {
        for (value, instruction) in values() {
            rows.extend(instruction.operands.iter().enumerate().map(|(index, &used)| (value, index, used)));
        }
    });
    out.fill(&BINARY_OPERATION, |rows| {
        for (value, instruction) in values() {
            if let (Op::Binary(_) | Op::Coercing(_), &[left, right]) =
                (instruction.op, &instruction.operands[..])
            {
                rows.push((value, among(BINARY_OPCODES, instruction.op.opcode()), left, right));
            }
        }
    });
    out.fill(&PHI_EDGE, |rows| {
        for (phi, instruction) in values().filter(|(_, instruction)| matches!(instruction.op, Op::Phi(_))) {
            let inputs = program.blocks[instruction.block].predecessors.iter().zip(&instruction.operands);
            rows.extend(inputs.map(|(&from, &input)| (phi, from, input)));
        }
    });
    out.fill(&LITERAL, |rows| {
        let mut texts = index_vec::index_vec![None; program.constants.len()];
        for (value, instruction) in values() {
            if let Op::Constant(id) = instruction.op {
                let text: &mut Option<u32> = &mut texts[id];
                let text = *text.get_or_insert_with(|| rows.cell(&*program.constants[id].text()));
                rows.push_encoded(&[rows.cell(value), text]);
            }
        }
    });
    out.fill(&GLOBAL, |rows| {
        for (value, instruction) in values() {
            if let Op::Global(name) = instruction.op {
                rows.push((value, program.name(name)));
            }
        }
    });
    out.fill(&TYPE_OF, |rows| {
        let mut names = FxHashMap::default();
        for (value, _) in values().filter(|(_, instruction)| instruction.op.has_result()) {
            let name = || out.analysis.type_name(value).map(|name| rows.cell(name.as_str()));
            if let Some(name) = *names.entry(out.analysis.type_key(value)).or_insert_with(name) {
                rows.push_encoded(&[rows.cell(value), name]);
            }
        }
    });
}

fn containers(out: &Extraction<'_>) {
    let program = out.program;
    let those = |wanted: fn(Op) -> bool| {
        let values = program.values.iter_enumerated().filter(move |(_, instruction)| wanted(instruction.op));
        values.map(|(value, instruction)| (value, instruction.operands.as_slice()))
    };
    let gets = || those(|op| matches!(op, Op::Get(_)));
    let sets = || those(|op| matches!(op, Op::Set(_) | Op::Define(_, Definition::Value)));
    out.fill(&MEMBER_GET, |rows| {
        rows.extend(gets().filter_map(|(get, operands)| Some((get, operands[0], program.member_name(get)?))));
    });
    out.fill(&MEMBER_SET, |rows| {
        for (set, operands) in sets() {
            rows.extend(
                program.member_name(set).map(|name| (set, operands[0], name, operands[operands.len() - 1])),
            );
        }
    });
    out.fill(&INDEX_GET, |rows| {
        rows.extend(gets().filter_map(|(get, operands)| Some((get, operands[0], *operands.get(1)?))));
    });
    out.fill(&INDEX_SET, |rows| {
        rows.extend(
            sets().filter_map(|(set, operands)| Some((set, operands[0], operands[1], *operands.get(2)?))),
        );
    });
    out.fill(&LIST_ELEMENT, |rows| {
        for (list, elements) in those(|op| matches!(op, Op::New(Container::List(_) | Container::Array))) {
            rows.extend(elements.iter().enumerate().map(|(index, &element)| (list, index, element)));
        }
    });
    out.fill(&UNPACKS, |rows| {
        for (value, instruction) in program.values.iter_enumerated() {
            if let Op::Extract { index, count } = instruction.op {
                rows.push((value, instruction.operands[0], index, count));
            }
        }
    });
    out.fill(&MAP_ENTRY, |rows| {
        for (map, entries) in those(|op| matches!(op, Op::New(Container::Map(_) | Container::Object))) {
            rows.extend_distinct(entries.chunks_exact(2).map(|entry| (map, entry[0], entry[1])));
        }
    });
}
