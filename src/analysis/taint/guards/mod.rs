//! Guards: what the tests on every path to a point have shown of a value.
//!
//! Each edge out of a branch gives [facts](Fact) about [places](super::places). They hold in all that the edge
//! dominates, and at a join as far as every way there has them. A function's facts about its parameters hold after a
//! call of it, and its callers' facts about their arguments hold inside it.

mod conditions;
mod demands;
mod elements;
mod lists;
mod middleware;
mod predicates;
mod prefixes;
mod rows;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::code::Code;
use super::places::{Place, Places};
use super::safety::Safety;
use crate::analysis::Kinds;
use crate::graph::{Graph, Visit};
use crate::ir::{BlockId, FunctionId, Op, Traits, ValueId};
use crate::models::Stops;
use crate::models::marks::{Labels, Operation, Punctuation};
use prefixes::Start;

pub(crate) use rows::Outcome;

/// The dominators that are searched for the facts of one way to a join.
const MAX_CHAIN: usize = 256;
/// The facts that one way keeps.
const MAX_FACTS: usize = 64;
/// A function with more callers inherits nothing from them.
const MAX_CALLERS: usize = 8;

const VERDICT: &str = ".@verdict";

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Claim {
    /// It is falsy. That counts chiefly beside another way's claim, as in `v && !ok(v)`.
    Empty,
    Safe(Safety),
    Starts(Start),
    /// The validators that have run on a request found nothing wrong. It is about the request's [`VERDICT`].
    Valid,
    /// The validation that is the place's root has passed. It too is about a [`VERDICT`].
    Accepted,
    /// The test has had this outcome. It stands in this function, or in one that got the place for a parameter.
    Passed {
        test: ValueId,
        outcome: bool,
        parameter: Option<ValueId>,
    },
}

impl Claim {
    /// Whether two that differ have something in common.
    fn is_graded(self) -> bool {
        matches!(self, Claim::Empty | Claim::Safe(_))
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Fact {
    pub place: Place,
    pub claim: Claim,
}

/// Which claims are sought.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Sought {
    Safety,
    /// [`Claim::Passed`], for a rule's own `clears`.
    Outcomes,
}

pub(super) struct Guards<'a> {
    code: &'a Code<'a>,
    sought: Sought,
    pub places: Places,
    /// By block, each fact with the instruction from which it holds.
    pub starts: FxHashMap<BlockId, Vec<(ValueId, Fact)>>,
    /// Those of the edges into joins, and out of instructions that may fail.
    pub edges: FxHashMap<(BlockId, BlockId), Vec<Fact>>,
    /// The blocks that no run gets to the end of, and the edges that none takes.
    stopped: FxHashSet<BlockId>,
    cut: FxHashSet<(BlockId, BlockId)>,
    /// What holds of a finished function's parameters if it returns, and if its result, or a member of that, has this truth.
    ensured: FxHashMap<FunctionId, Vec<Fact>>,
    answers: FxHashMap<(FunctionId, Option<&'a str>, bool), Vec<Fact>>,
    /// The reads of a URL's host that the program goes on to look up.
    inspected: FxHashSet<ValueId>,
    /// That at whose end the condition in hand is known.
    block: BlockId,
    /// The instructions that have been read for the condition in hand, and the functions that it has led into.
    work: usize,
    helpers: usize,
    /// The collections that get elements which are no literals, each with whether one is outside data.
    growing: Option<FxHashMap<ValueId, bool>>,
    /// The characters that any test of a place refuses, and the labels which it keeps all the same by where it is put.
    refused: Option<FxHashMap<Place, Punctuation>>,
    distrusted: FxHashMap<Place, Labels>,
}

/// What holds if one of the two does.
fn either(first: &[Fact], second: &[Fact]) -> Vec<Fact> {
    let about = |facts: &[Fact], place: Place| {
        let claims = facts.iter().filter(|it| it.place == place).map(|it| it.claim);
        claims.filter(|it| it.is_graded()).reduce(|a, b| match (a, b) {
            (Claim::Safe(a), Claim::Safe(b)) => Claim::Safe(a.and(b)),
            _ => Claim::Empty,
        })
    };
    let common = |place: Place| {
        let claim = match (about(first, place)?, about(second, place)?) {
            (Claim::Safe(a), Claim::Safe(b)) => Claim::Safe(Some(a.or(b)).filter(|it| *it != Safety::NONE)?),
            (Claim::Empty, other) | (other, _) => other,
        };
        Some(Fact { place, claim })
    };
    let passed = first.iter().filter(|it| !it.claim.is_graded() && second.contains(it));
    first
        .iter()
        .map(|it| it.place)
        .sorted_unstable()
        .dedup()
        .filter_map(common)
        .chain(passed.copied())
        .collect()
}

impl<'a> Guards<'a> {
    pub fn new(code: &'a Code<'a>, sought: Sought) -> Guards<'a> {
        let (starts, edges, stopped, cut, ensured, answers) = Default::default();
        let places = Places::new(code);
        let mut guards = Guards {
            code,
            sought,
            places,
            starts,
            edges,
            stopped,
            cut,
            ensured,
            answers,
            inspected: prefixes::inspected_hosts(code),
            block: BlockId::new(0),
            work: 0,
            helpers: 0,
            growing: None,
            refused: None,
            distrusted: FxHashMap::default(),
        };
        let calls = code.callers.iter_enumerated().flat_map(|(callee, calls)| {
            calls.iter().map(move |&call| (code.program.function_of(call), callee))
        });
        let (calls, mut order) = (Graph::group(code.program.functions.len(), calls), Vec::new());
        calls.walk(calls.keys(), |visit| {
            order.extend(if let Visit::Leave(it) = visit { Some(it) } else { None })
        });
        order.iter().for_each(|&function| guards.read_function(function));
        if sought == Sought::Safety {
            guards.pass_middleware();
            order.iter().rev().for_each(|&function| guards.inherit(function));
        }
        guards
    }

    fn read_function(&mut self, function: FunctionId) {
        let (code, definition) = (self.code, &self.code.program.functions[function]);
        for &block in definition.blocks.iter().filter(|&&block| code.is_live(block)) {
            let ways = self.ways_to(block);
            if ways.is_empty() && block != definition.entry {
                self.stopped.insert(block);
                continue;
            }
            let (top, mut common) = (code.analysis.dominators.parent(block), None::<Vec<Fact>>);
            for from in ways {
                let mut facts = self.on_way(from, Some(block), top);
                self.read_finished_loop(from, block, &mut facts);
                if narrow(&mut common, facts) {
                    break;
                }
            }
            self.hold(code.program.blocks[block].values[0], common.unwrap_or_default());
            self.read_block(block);
        }
        let mut ensured = self.on_way(definition.exit, None, None);
        ensured.retain(|it| it.claim != Claim::Empty && self.outlives(it, function));
        self.ensured.insert(function, ensured);
    }

    /// The blocks from which control can get to this one, other than round a loop.
    fn ways_to(&self, block: BlockId) -> Vec<BlockId> {
        let is_open = |&from: &BlockId| {
            from < block
                && self.code.successors(from).any(|it| it == block)
                && !self.stopped.contains(&from)
                && !self.cut.contains(&(from, block))
        };
        self.code.program.blocks[block].predecessors.iter().copied().filter(is_open).collect()
    }

    /// What has been shown since `top`, by the end of a block or on one of its edges.
    fn on_way(&self, from: BlockId, to: Option<BlockId>, top: Option<BlockId>) -> Vec<Fact> {
        let chain =
            self.code.analysis.dominators.ancestors(from).take_while(|&it| Some(it) != top).take(MAX_CHAIN);
        let started = chain.filter_map(|block| self.starts.get(&block)).flatten().map(|it| &it.1);
        let last = to.and_then(|to| self.edges.get(&(from, to))).into_iter().flatten();
        last.chain(started).take(MAX_FACTS).copied().collect()
    }

    /// What has been shown of the parts of values, in its own function, when the instruction runs.
    fn known_of_parts(&self, at: ValueId) -> Vec<Fact> {
        let block = self.code.program.values[at].block;
        let mut known = self.on_way(block, None, None);
        known.retain(|fact| {
            let is_later = |&(start, other): &(ValueId, Fact)| start > at && other == *fact;
            !self.places.path(fact.place).is_empty()
                && !self.starts.get(&block).is_some_and(|it| it.iter().any(is_later))
        });
        known
    }

    fn hold(&mut self, start: ValueId, facts: Vec<Fact>) {
        if !facts.is_empty() {
            let block = self.code.program.values[start].block;
            self.starts.entry(block).or_default().extend(facts.into_iter().map(|fact| (start, fact)));
        }
    }

    fn read_block(&mut self, id: BlockId) {
        let (program, block) = (self.code.program, &self.code.program.blocks[id]);
        self.block = id;
        for &at in &block.values {
            self.read_continuation(at);
            let (stops, facts) = (self.always_stops(at), self.if_completed(at));
            match program.guarded(id) == Some(at) {
                true if stops => _ = self.cut.insert((id, block.successors[0])),
                true if !facts.is_empty() => _ = self.edges.insert((id, block.successors[0]), facts),
                false if stops => _ = self.stopped.insert(id),
                false if !facts.is_empty() => self.hold(at + 1, facts),
                _ => {}
            }
        }
        let end = &program.values[block.terminator()];
        for (&to, outcome) in block.successors.iter().zip([true, false]).filter(|_| end.op == Op::Branch) {
            let facts = self.if_has(end.operands[0], outcome);
            self.edges.extend((!facts.is_empty()).then_some(((id, to), facts)));
        }
    }

    /// The callback of `check(v).then(...)` starts with what awaiting the check would show.
    fn read_continuation(&mut self, at: ValueId) {
        let (code, program) = (self.code, self.code.program);
        if let Some(&[promise, callback]) = code.operation(at, Operation::Continues).as_deref()
            && let Op::Closure(function) = program.values[program.origin(callback)].op
        {
            let facts = self.if_returned(program.origin(promise), at, true);
            self.hold(program.blocks[program.functions[function].entry].values[0], facts);
        }
    }

    /// Whether the value is falsy on this way into a join, by the branch that leads there.
    pub fn is_empty_on(&self, value: ValueId, from: BlockId, join: BlockId) -> bool {
        let empty = Fact { place: self.places.of(value), claim: Claim::Empty };
        // A member that is read in that block may have been filled since.
        let first = self.code.program.blocks[from].values[0];
        let started =
            self.starts.get(&from).into_iter().flatten().filter(|it| it.0 == first && value < first);
        self.edges
            .get(&(from, join))
            .into_iter()
            .flatten()
            .chain(started.map(|it| &it.1))
            .any(|it| *it == empty)
    }

    /// Whether one way out of the block shows a verdict to be good.
    pub fn is_tested_at(&self, verdict: ValueId, block: BlockId) -> bool {
        let good = Fact { place: self.places.of(verdict), claim: Claim::Empty };
        let ways = self.code.program.blocks[block].successors.iter();
        ways.filter_map(|&to| self.edges.get(&(block, to))).any(|facts| facts.contains(&good))
    }

    /// Whether every way to the instruction does.
    pub fn is_past_verdict(&self, verdict: ValueId, at: ValueId) -> bool {
        let good = Fact { place: self.places.of(verdict), claim: Claim::Empty };
        self.on_way(self.code.program.values[at].block, None, None).contains(&good)
    }

    fn always_stops(&self, at: ValueId) -> bool {
        let (code, callees) = (self.code, self.code.hints.callees(at));
        let Some(call) = code.program.values[at].as_call() else { return false };
        let is_error = |&given: &ValueId| !code.analysis.kinds(given).contains(Kinds::NIL);
        let never_returns = |&function: &FunctionId| {
            let exit = code.program.functions[function].exit;
            !code.program.functions[function].traits.intersects(Traits::NOT_RUN_BY_CALL)
                && (!code.is_live(exit) || self.stopped.contains(&exit))
        };
        matches!(callees.library[..], [model] if model.stops == Some(Stops::Exits))
            || (code.does(at, Operation::Stops) && call.arguments.iter().all(is_error))
            || (!call.form.task
                && !callees.functions.is_empty()
                && callees.functions.iter().all(never_returns))
    }

    /// Whether a fact of a function means something to its callers.
    fn outlives(&self, fact: &Fact, function: FunctionId) -> bool {
        let (program, root) = (self.code.program, fact.place.root);
        matches!(fact.claim, Claim::Passed { parameter: None, .. })
            || matches!(program.values[root].op, Op::Parameter(_) | Op::This | Op::FreeValue(_))
            || program.function_of(root) != function
    }

    /// Each parameter of a function, and its `this`, with what a call passes for it.
    fn passed(&self, call: ValueId, function: FunctionId) -> Vec<(ValueId, ValueId)> {
        self.code.whole_arguments(call).filter(|it| self.code.program.function_of(it.0) == function).collect()
    }

    /// The free values of a function, each with what its variable holds at a call.
    fn captured(
        &self,
        call: ValueId,
        function: FunctionId,
    ) -> impl Iterator<Item = (ValueId, ValueId)> + use<'a> {
        let program = self.code.program;
        program.blocks[program.functions[function].entry].values.iter().filter_map(move |&read| {
            let Op::FreeValue(variable) = program.values[read].op else { return None };
            Some((read, program.values[call].binding(variable)?))
        })
    }

    /// A function's facts, as they are about the arguments of a call.
    fn in_caller(&mut self, call: ValueId, function: FunctionId, facts: &[Fact]) -> Vec<Fact> {
        if facts.is_empty() {
            return Vec::new();
        }
        let (passed, mut lifted) = (self.passed(call, function), Vec::new());
        let given = Vec::from_iter(passed.iter().copied().chain(self.captured(call, function)));
        for &Fact { place, claim } in facts {
            if let Claim::Passed { test, outcome, parameter: None } = claim {
                lifted.extend(passed.iter().map(|&(parameter, argument)| Fact {
                    place: self.places.of(argument),
                    claim: Claim::Passed { test, outcome, parameter: Some(parameter) },
                }));
            } else if let Some(&(_, argument)) = given.iter().find(|it| it.0 == place.root) {
                let path = self.places.path(place).to_owned();
                match claim {
                    Claim::Safe(safety) if path.is_empty() => self.conclude(argument, safety, &mut lifted),
                    _ => lifted.extend(
                        self.places
                            .extended(self.places.of(argument), &path)
                            .map(|place| Fact { place, claim }),
                    ),
                }
            } else if self.code.program.function_of(place.root) != function {
                lifted.push(Fact { place, claim });
            }
        }
        lifted.truncate(MAX_FACTS);
        lifted
    }

    /// Gives a function the facts that all its callers have about parts of their arguments.
    fn inherit(&mut self, function: FunctionId) {
        let (code, mut common) = (self.code, None::<Vec<Fact>>);
        let calls = &code.callers[function];
        if calls.len() > MAX_CALLERS
            || calls.iter().any(|&it| code.hints.callees(it).callbacks.contains(&function))
        {
            return;
        }
        for &call in calls {
            let known = self.known_of_parts(call);
            let mut facts = Vec::new();
            for (parameter, argument) in
                if known.is_empty() { Vec::new() } else { self.passed(call, function) }
            {
                let given = self.places.of(argument);
                for fact in known.iter().filter(|it| it.place.root == given.root) {
                    let part = self.places.path(fact.place).strip_prefix(self.places.path(given));
                    let Some(part) = part.filter(|it| it.starts_with('.')).map(str::to_owned) else {
                        continue;
                    };
                    facts.extend(
                        self.places
                            .extended(self.places.of(parameter), &part)
                            .map(|place| Fact { place, ..*fact }),
                    );
                }
            }
            if narrow(&mut common, facts) {
                return;
            }
        }
        self.hold(
            code.program.blocks[code.program.functions[function].entry].values[0],
            common.unwrap_or_default(),
        );
    }
}

/// All that some facts claim of a place.
fn safety_of(place: Place, facts: &[Fact]) -> Safety {
    let safety = |fact: &Fact| if let Claim::Safe(it) = fact.claim { Some(it) } else { None };
    facts.iter().filter(|it| it.place == place).filter_map(safety).fold(Safety::NONE, Safety::and)
}

/// Adds one more way to those that `common` holds on. Says whether nothing is left.
fn narrow(common: &mut Option<Vec<Fact>>, way: Vec<Fact>) -> bool {
    let facts = common.take().map(|earlier| either(&earlier, &way)).unwrap_or(way);
    common.insert(facts).is_empty()
}
