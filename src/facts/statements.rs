//! What the programmer wrote, as opposed to what a front end added, and what is written in vain.

use index_vec::index_vec;
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::extract::Extraction;
use super::row;
use super::schema::Type::{Block, Node, Symbol, Value, Variable};
use super::schema::{Relation, Stage, Topic};
use crate::analysis::{Assigned, Behaviour};
use crate::ir::{FunctionId, Op, Program, ValueId};
use crate::models::Effect;
use crate::source::FileId;

pub(super) static TOPIC: Topic = Topic {
    title: "Conditions and statements",
    introduction: "A front end adds branches and stores of its own, as for a default argument or a `finally`. These \
        relations are about those that are written.",
    relations: &[&CONDITION, &DEAD_AFTER, &DEAD_STORE, &UNUSED, &PURE_CALL],
    extract,
    stage: Stage::Plain,
};

static CONDITION: Relation = Relation::stored(
    "condition",
    &[("branch", Value), ("v", Value), ("kind", Symbol)],
    "The branch tests `v`, and its text is that of the test. `kind` is `\"if\"` for an `if` or a `?:`, `\"loop\"`, \
     `\"case\"`, or `\"operator\"` for an `&&`, `||`, `??` or `?.` that gives a value or stands alone. In the test \
     of an `if` or a loop, each operand of `&&` and `||` has a branch.",
)
.with_words(&[(2, &["if", "loop", "case", "operator"])]);

static DEAD_AFTER: Relation = Relation::stored(
    "dead_after",
    &[("b", Block), ("v", Value)],
    "`v` is the last return, throw or jump that is written before the statement `b` of `dead_code`. Dead \
     statements that follow one another share it.",
);

static DEAD_STORE: Relation = Relation::stored(
    "dead_store",
    &[("v", Node), ("x", Variable)],
    "An assignment gives `x` the value `v`, and no read of `x`, in any function, sees that. For a choice such as \
     `a || b`, `v` is the block that joins it. Passing an argument is no assignment.",
);

static UNUSED: Relation = Relation::stored(
    "unused",
    &[("v", Value)],
    "`v` has a result that is no operand, except of a `\"store\"`. A closure may still read it from a variable.",
);

static PURE_CALL: Relation = Relation::stored(
    "pure_call",
    &[("call", Value)],
    "The call, with its callbacks, changes nothing that existed before it, does no I/O and does not wait. It may \
     read anything, fail, or never end.",
);

fn extract(out: &Extraction<'_>) {
    let (program, analysis) = (out.program, out.analysis);
    out.fill(&CONDITION, |rows| {
        let tests = program.tests.iter();
        rows.extend(tests.map(|&(branch, test)| (branch, program.values[branch].operands[0], test.name())));
    });
    out.fill(&DEAD_AFTER, |rows| {
        let mut jumps = FxHashMap::default();
        for (index, &(function, span)) in program.dead_code.iter().enumerate() {
            let jumps = jumps.entry(function).or_insert_with(|| written_jumps(program, function));
            let before = jumps.partition_point(|&jump| end_of(program, jump) <= (span.file, span.start));
            rows.extend(jumps[..before].last().map(|&jump| (program.blocks.next_idx() + index, jump)));
        }
    });
    out.fill(&DEAD_STORE, |rows| {
        let named =
            analysis.unread_assignments().into_iter().filter_map(|(it, x)| Some((it, out.variable(x)?)));
        rows.extend(named.sorted_unstable().dedup().map(|(assigned, variable)| match assigned {
            Assigned::Value(value) => (row::Node::Value(value), variable),
            Assigned::Choice(block) => (row::Node::Block(block), variable),
        }));
    });
    out.fill(&UNUSED, |rows| {
        let mut is_used = index_vec![false; program.values.len()];
        let users = program.values.iter().filter(|user| !matches!(user.op, Op::Store(_)));
        users.flat_map(|user| &user.operands).for_each(|&operand| is_used[operand] = true);
        let results = program.values.iter_enumerated().filter(|(_, instruction)| instruction.op.has_result());
        rows.extend(results.filter(|&(value, _)| !is_used[value]).map(|(value, _)| (value,)));
    });
    out.fill(&PURE_CALL, |rows| {
        let harmless =
            Behaviour::INSPECTS | Behaviour::READS_HEAP | Behaviour::READS_VARIABLES | Behaviour::ALLOCATES;
        for (value, _) in out.calls() {
            let callees = || analysis.callees(value);
            if harmless.contains(analysis.behaviour(value))
                && !analysis.writes_through_getter(value)
                && callees().library.iter().all(|model| model.effect != Effect::ModifiesSelf)
                && !(callees().functions.is_empty() && callees().library.is_empty())
            {
                rows.push((value,));
            }
        }
    });
}

fn end_of(program: &Program, value: ValueId) -> (FileId, u32) {
    let span = program.values[value].span;
    (span.file, span.end)
}

/// The instructions that leave a block for good and have a text, by where they end, the outermost last.
fn written_jumps(program: &Program, function: FunctionId) -> Vec<ValueId> {
    let ends = program.functions[function].blocks.iter().map(|&block| program.blocks[block].terminator());
    let is_written = |&end: &ValueId| {
        let instruction = &program.values[end];
        matches!(instruction.op, Op::Return | Op::Throw | Op::Jump)
            && instruction.span.start < instruction.span.end
    };
    let mut jumps: Vec<ValueId> = ends.filter(is_written).collect();
    jumps.sort_by_key(|&jump| (end_of(program, jump), std::cmp::Reverse(program.values[jump].span.start)));
    jumps
}
