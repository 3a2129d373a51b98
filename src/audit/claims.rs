//! The facts under audit, gathered in one place, so that a test can replace any of them with a false one.
//!
//! Most are read from the relations, as users' rules would read them. The rest are the answers that one
//! stage gives the next, and the value numbers and opportunities that the optimiser is given.

use std::cell::RefCell;
use std::rc::Rc;

use index_vec::{IndexVec, index_vec};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::values::{Constraints, Number, Opportunities, Values};
use crate::analysis::{Analysis, Behaviour, Key, Kinds, Tree};
use crate::datalog::{Datum, FactSource};
use crate::facts::{Facts, Needs, Node, ProgramFacts, index_of};
use crate::ir::{BlockId, Constant, FunctionId, Program, ValueId, VariableId};
use crate::models::Type;

/// The relations that are read.
const RELATIONS: [&str; 17] = [
    "idom",
    "ipdom",
    "control_depends",
    "in_loop",
    "calls",
    "unknown_callee",
    "escapes",
    "free_value",
    "writes",
    "unknown_effects",
    "pure",
    "type_of",
    "never_nil",
    "known_length",
    "equal_at",
    "range_at",
    "in_slice",
];

/// A type's text, and what it means if it can be parsed.
type TypeText = Rc<(String, Option<Type>)>;

/// A fact that is worked out when it is asked for.
pub(super) type Question<'a, Q, A = bool> = Box<dyn Fn(Q) -> A + 'a>;

pub(super) struct Claims<'a> {
    pub analysis: &'a Analysis<'a>,
    pub program: &'a Program,

    pub dominators: Tree,
    pub post_dominators: Tree,
    /// The branches that control each block.
    pub controls: IndexVec<BlockId, Vec<ValueId>>,
    /// The headers of the loops around each block.
    pub loops: IndexVec<BlockId, Vec<BlockId>>,

    pub calls: FxHashSet<(ValueId, FunctionId)>,
    pub unknown_callees: FxHashSet<ValueId>,
    pub escapes: FxHashSet<FunctionId>,
    pub unknown_effects: FxHashSet<FunctionId>,
    pub pure: FxHashSet<FunctionId>,
    pub free_value: Question<'a, (FunctionId, VariableId)>,
    pub writes: Question<'a, (FunctionId, VariableId)>,

    pub behaviours: IndexVec<ValueId, Behaviour>,
    pub function_behaviours: IndexVec<FunctionId, Behaviour>,
    pub may_write: Question<'a, (ValueId, ValueId, Key)>,
    pub may_alias: Question<'a, (ValueId, ValueId)>,
    pub is_contended: Question<'a, (FunctionId, ValueId, Key)>,

    pub kinds: IndexVec<ValueId, Kinds>,
    pub types: IndexVec<ValueId, Option<TypeText>>,
    pub constants: IndexVec<ValueId, Option<Constant>>,
    pub numbers: IndexVec<ValueId, Option<Number>>,
    pub equal_at: Question<'a, (ValueId, ValueId, ValueId)>,
    pub range_at: Question<'a, (ValueId, ValueId), Option<(i64, i64)>>,
    pub never_nil: FxHashSet<ValueId>,
    pub lengths: FxHashMap<ValueId, i64>,
    pub opportunities: Opportunities,

    pub slice: Question<'a, ValueId, Rc<FxHashSet<ValueId>>>,
}

/// Asks each question once.
fn remembered<'a, Q, A>(answer: impl Fn(Q) -> A + 'a) -> Question<'a, Q, A>
where
    Q: Copy + Eq + std::hash::Hash + 'a,
    A: Clone + 'a,
{
    let answers = RefCell::new(FxHashMap::default());
    Box::new(move |question| answers.borrow_mut().entry(question).or_insert_with(|| answer(question)).clone())
}

struct Relations(Facts);

impl Relations {
    fn index(name: &str) -> usize {
        index_of(name).expect("the audit reads relations of the schema")
    }

    /// Visits the rows that agree with `bound`, which has an entry for each column.
    fn each(&self, name: &str, bound: &[Option<Node>], mut visit: impl FnMut(&[Datum])) {
        let bound: Vec<_> =
            bound.iter().map(|node| node.map(|node| Datum::Number(self.0.number(0, node)))).collect();
        self.0.lookup(Relations::index(name), &bound, &mut visit);
    }

    fn node(&self, datum: Datum) -> Option<Node> {
        let Datum::Number(number) = datum else { return None };
        self.0.place(number).map(|place| place.node)
    }

    fn rows<const N: usize>(&self, name: &str, bound: [Option<Node>; N]) -> Vec<[Option<Node>; N]> {
        let mut rows = Vec::new();
        self.each(name, &bound, |row| rows.push(std::array::from_fn(|column| self.node(row[column]))));
        rows
    }

    fn tree(&self, name: &str, program: &Program) -> Tree {
        let mut parents = vec![None; program.blocks.len()];
        for row in self.rows(name, [None; 2]) {
            if let [Some(Node::Block(block)), Some(Node::Block(parent))] = row {
                parents[block.index()] = Some(parent);
            }
        }
        Tree::from_parents(parents)
    }

    /// The second column, by the block in the first.
    fn by_block<T: Clone>(
        &self,
        name: &str,
        program: &Program,
        id: fn(Node) -> Option<T>,
    ) -> IndexVec<BlockId, Vec<T>> {
        let mut related = index_vec![Vec::new(); program.blocks.len()];
        for [first, second] in self.rows(name, [None; 2]) {
            if let Some(block) = first.and_then(block) {
                related[block].extend(second.and_then(id));
            }
        }
        related
    }

    fn set<T: Eq + std::hash::Hash>(&self, name: &str, id: fn(Node) -> Option<T>) -> FxHashSet<T> {
        self.rows(name, [None]).into_iter().filter_map(|[node]| id(node?)).collect()
    }

    fn accesses<'a>(self: &Rc<Self>, name: &'static str) -> Question<'a, (FunctionId, VariableId)> {
        let relations = self.clone();
        remembered(move |(f, x)| {
            !relations.rows(name, [Some(Node::Function(f)), Some(Node::Variable(x))]).is_empty()
        })
    }

    fn equal_at<'a>(self: &Rc<Self>) -> Question<'a, (ValueId, ValueId, ValueId)> {
        let relations = self.clone();
        remembered(move |(at, a, b)| {
            !relations.rows("equal_at", [at, a, b].map(|v| Some(Node::Value(v)))).is_empty()
        })
    }

    fn range_at<'a>(self: &Rc<Self>) -> Question<'a, (ValueId, ValueId), Option<(i64, i64)>> {
        let relations = self.clone();
        remembered(move |(at, value)| {
            let mut range = None;
            let bound = [Some(Node::Value(at)), Some(Node::Value(value)), None, None];
            relations.each("range_at", &bound, |row| {
                if let [_, _, Datum::Number(low), Datum::Number(high)] = *row {
                    range = Some((low, high));
                }
            });
            range
        })
    }

    fn lengths(&self) -> FxHashMap<ValueId, i64> {
        let mut lengths = FxHashMap::default();
        self.each("known_length", &[None; 2], |row| {
            if let (Some(Node::Value(value)), Datum::Number(length)) = (self.node(row[0]), row[1]) {
                lengths.insert(value, length);
            }
        });
        lengths
    }

    fn types(&self, program: &Program) -> IndexVec<ValueId, Option<TypeText>> {
        let mut types = index_vec![None; program.values.len()];
        let mut parsed: FxHashMap<String, Rc<_>> = FxHashMap::default();
        self.each("type_of", &[None; 2], |row| {
            if let (Some(Node::Value(value)), Datum::Symbol(text)) = (self.node(row[0]), row[1]) {
                let ty = parsed
                    .entry(text.to_owned())
                    .or_insert_with(|| Rc::new((text.to_owned(), parse_type(text))));
                types[value] = Some(ty.clone());
            }
        });
        types
    }
}

/// `type_of` has one word that models lack: `type`, which they call `reflect.Type`.
fn parse_type(text: &str) -> Option<Type> {
    let is_gap = |letter: char| !letter.is_alphanumeric() && letter != '.' && letter != '_';
    let renamed = text.split_inclusive(is_gap).map(|word| match word.trim_end_matches(is_gap) {
        "type" => word.replace("type", "reflect.Type"),
        _ => word.to_owned(),
    });
    Type::parse(&renamed.collect::<String>())
}

fn function(node: Node) -> Option<FunctionId> {
    if let Node::Function(id) = node { Some(id) } else { None }
}

fn block(node: Node) -> Option<BlockId> {
    if let Node::Block(id) = node { Some(id) } else { None }
}

fn value(node: Node) -> Option<ValueId> {
    if let Node::Value(id) = node { Some(id) } else { None }
}

impl<'a> Claims<'a> {
    pub fn new(analysis: &'a Analysis<'a>, values: &Values) -> Claims<'a> {
        let program = &analysis.program;
        let facts = ProgramFacts::extract(analysis, "yak", &[], &Needs::of(RELATIONS.map(Relations::index)));
        let relations = Rc::new(Relations(Facts::new(vec![facts])));
        let calls = relations.rows("calls", [None; 2]).into_iter();
        let all = || program.values.indices();
        Claims {
            analysis,
            program,
            dominators: relations.tree("idom", program),
            post_dominators: relations.tree("ipdom", program),
            controls: relations.by_block("control_depends", program, value),
            loops: relations.by_block("in_loop", program, block),
            calls: calls.filter_map(|[call, f]| Some((value(call?)?, function(f?)?))).collect(),
            unknown_callees: relations.set("unknown_callee", value),
            escapes: relations.set("escapes", function),
            unknown_effects: relations.set("unknown_effects", function),
            pure: relations.set("pure", function),
            free_value: relations.accesses("free_value"),
            writes: relations.accesses("writes"),
            behaviours: all().map(|value| analysis.behaviour(value)).collect(),
            function_behaviours: program
                .functions
                .indices()
                .map(|f| analysis.function_behaviour(f))
                .collect(),
            may_write: remembered(|(writer, object, key)| analysis.may_write(writer, object, key)),
            may_alias: remembered(|(a, b)| analysis.may_alias(a, b)),
            is_contended: remembered(|(f, object, key)| analysis.is_contended(f, Some(object), key)),
            kinds: all().map(|value| analysis.kinds(value)).collect(),
            types: relations.types(program),
            constants: all().map(|value| values.constant(value).cloned()).collect(),
            numbers: all().map(|value| values.number(value)).collect(),
            equal_at: relations.equal_at(),
            range_at: relations.range_at(),
            never_nil: relations.set("never_nil", value),
            lengths: relations.lengths(),
            opportunities: Opportunities::new(analysis, values, &Constraints::new(analysis, values)),
            slice: remembered(move |criterion| {
                let rows = relations.rows("in_slice", [Some(Node::Value(criterion)), None]);
                Rc::new(rows.into_iter().filter_map(|[_, member]| value(member?)).collect())
            }),
        }
    }

    /// Whether every path to `b` passes `a`, which is another instruction.
    pub fn dominates(&self, a: ValueId, b: ValueId) -> bool {
        let (home, at) = (self.program.values[a].block, self.program.values[b].block);
        if home == at { a < b } else { self.dominators.dominates(home, at) }
    }

    /// Whether the value has been made, and cannot have failed, whenever `at` starts.
    pub fn is_available(&self, value: ValueId, at: ValueId) -> bool {
        let home = self.program.values[value].block;
        match self.program.guarded(home) == Some(value) {
            true => self
                .dominators
                .dominates(self.program.blocks[home].successors[0], self.program.values[at].block),
            false => self.dominates(value, at),
        }
    }
}
