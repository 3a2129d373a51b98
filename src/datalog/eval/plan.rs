//! Turns an ordered body into operations on registers.
//!
//! Each variable has a register, and so has each constant. Three things keep a plan from enumerating what
//! its head does not need: an atom that binds nothing of use is only tested; a loop that binds no output
//! stops at its first success; and once a variable has had its last use, repeats of the others are dropped.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicUsize};

use itertools::Itertools;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::estimate::{Chooser, key_of};
use super::order::Order;
use super::task::{Task, Wanted};
use crate::datalog::functor::{Aggregator, Comparison, Functor, Test};
use crate::datalog::relation::RelationId;
use crate::datalog::rule::{Aggregate, Expr, Form, Literal, Term, Var};
use crate::datalog::types::Kind;
use crate::datalog::values::Word;
use crate::source::Span;

pub(super) type Register = usize;
pub(super) type Registers = Box<[Register]>;
pub(super) type Tuple = SmallVec<[Word; 8]>;

/// An aggregate that costs more than this remembers its results.
const WORTH_REMEMBERING: f64 = 40.0;

#[derive(Default)]
pub(super) struct Plan {
    pub operations: Vec<Operation>,
    /// The registers at the start.
    pub registers: Vec<Word>,
    /// The indexes that it reads.
    pub indexes: Vec<usize>,
    /// The width of each [`Operation::Project`].
    pub projections: Vec<usize>,
    /// It must see each tuple that it gives at once.
    pub is_eager: bool,
    /// Other threads have failed to help with it.
    pub is_serial: AtomicBool,
    /// The rows of a slice when they last did, or 0.
    pub slice: AtomicUsize,
}

impl Plan {
    /// Whether its outermost loop can run in parts, on other threads. Those have no facts to ask, and it must not matter when
    /// its tuples reach the target.
    pub fn is_divisible(&self, target: usize) -> bool {
        !self.is_eager && is_divisible(&self.operations[self.outermost() + 1..], target)
    }

    /// The place of its first loop, or else 0.
    pub fn outermost(&self) -> usize {
        self.operations
            .iter()
            .position(|it| is_loop(it) || matches!(it, Operation::EmitEach { .. }))
            .unwrap_or(0)
    }
}

fn is_divisible(operations: &[Operation], target: usize) -> bool {
    operations.iter().all(|operation| match operation {
        Operation::Ask { .. } | Operation::Fetch(_) => false,
        Operation::Member(table, ..) => *table != target,
        Operation::Loop { source, .. }
        | Operation::EmitEach { source, .. }
        | Operation::Exists(source, _) => !matches!(*source, Source::Table(table) if table == target),
        Operation::Absent(body) => is_divisible(body, target),
        Operation::Aggregate(it) => it.bodies.iter().all(|body| is_divisible(body, target)),
        _ => true,
    })
}

/// How a row is taken apart, as pairs of an offset in it and a register.
#[derive(Default)]
pub(super) struct Pattern {
    pub binds: Vec<(usize, Register)>,
    /// Tested after the binds.
    pub checks: Vec<(usize, Register)>,
}

/// A run of rows.
pub(super) enum Source {
    Table(usize),
    /// The new rows of a table.
    Delta(usize),
    Index(usize, Registers),
    Sorted(Box<Interval>),
}

/// The rows of a sorted table that have a key, and a number within bounds.
pub(super) struct Interval {
    pub sorted: usize,
    pub key: Registers,
    pub bounds: [Option<Expr>; 2],
    pub descending: bool,
}

/// Where a column of the head comes from.
#[derive(Clone, Copy)]
pub(super) enum Pick {
    Row(usize),
    Register(Register),
}

/// A loop with `cut` set ends when the rest of the plan first succeeds.
pub(super) enum Operation {
    Loop {
        source: Source,
        pattern: Pattern,
        cut: bool,
    },
    /// The last loop and the head in one.
    EmitEach {
        source: Source,
        head: Box<[Pick]>,
    },
    /// The last loop of a `count`.
    CountEach(Source),
    /// Passes if it is true that there is such a row.
    Exists(Source, bool),
    /// Passes if it is true that the table has the tuple.
    Member(usize, Registers, bool),
    Ask {
        relation: RelationId,
        bound: Box<[Option<Register>]>,
        pattern: Pattern,
        cut: bool,
        distinct: bool,
    },
    Fetch(Box<Fetch>),
    Range {
        value: Register,
        kind: Kind,
        args: Vec<Expr>,
        is_test: bool,
        cut: bool,
    },
    /// With a span if the rest of the body holds, so that having no value deserves a warning.
    Assign(Register, Expr, Option<Span>),
    /// Passes if it is true that the registers are equal.
    Same(Register, Register, bool),
    Compare(Comparison, Kind, [Expr; 2]),
    Test(Test, bool, [Expr; 2], Span),
    Pack(Register, Registers),
    /// With the length that the record must have.
    Unpack(Register, usize, Pattern),
    Absent(Vec<Operation>),
    Aggregate(Box<Reduction>),
    /// Passes the first time that the registers have these values.
    Project(usize, Registers),
    /// The rest makes the head's records and symbols from these registers. A helper leaves that to the main thread.
    Handover(Registers),
    Emit(Registers),
    /// Adds a value to the innermost aggregate, unless these registers have had their values before.
    Fold(Register, Option<Registers>),
}

/// A loop over a relation that is not loaded.
pub(super) struct Fetch {
    pub relation: RelationId,
    /// The column that is searched. With none, every row is visited.
    pub by: Option<usize>,
    /// The columns whose values are known, that one included.
    pub known: Box<[(usize, Kind, Register)]>,
    /// Of the other columns.
    pub pattern: Pattern,
    pub cut: bool,
    /// It ends with the first row that fits.
    pub once: bool,
}

pub(super) struct Reduction {
    pub aggregator: Aggregator,
    pub kind: Kind,
    pub bodies: Vec<Vec<Operation>>,
    pub result: Register,
    pub is_test: bool,
    pub inputs: Registers,
    /// Results by inputs. They stay true, since an aggregate reads only complete relations.
    pub memory: Option<Mutex<FxHashMap<Tuple, Option<Word>>>>,
}

/// Plans a body that gives tuples of `head`. `None` if it cannot run with the task's inputs.
pub(super) fn plan(chooser: &mut Chooser<'_>, mut task: Task<'_>, head: &[Term]) -> Option<Plan> {
    let variables = chooser.variables;
    let last = postpone_definitions(&mut task, variables);
    let order = chooser.choose(&task)?;
    let plan = Plan { registers: vec![0; variables], ..Plan::default() };
    let mut builder = Builder { chooser, plan, bound: vec![false; variables], uses: Vec::new() };
    task.inputs.iter().for_each(|&var| builder.bound[var] = true);
    let mut operations = builder.body(&task, &order, true);
    if last.iter().any(|literal| interns(literal)) {
        operations.push(Operation::Handover(
            task.outputs
                .iter()
                .copied()
                .filter(|&var| builder.bound[var])
                .sorted_unstable()
                .dedup()
                .collect(),
        ));
    }
    for literal in last.iter().rev() {
        let mut operation = builder.constraint(literal, false);
        if let Operation::Assign(_, _, warning) = &mut operation {
            *warning = Some(literal.span);
        }
        operations.push(operation);
        literal.variables(&mut |var| builder.bound[var] = true);
    }
    let head = builder.registers(head);
    let emit = match operations.pop_if(|last| is_plain_loop(last) && !head.is_empty()) {
        Some(Operation::Loop { source, pattern, .. }) => {
            let pick = |&register: &Register| match pattern.binds.iter().find(|bind| bind.1 == register) {
                Some(&(offset, _)) => Pick::Row(offset),
                None => Pick::Register(register),
            };
            Operation::EmitEach { source, head: head.iter().map(pick).collect() }
        }
        _ => Operation::Emit(head),
    };
    operations.push(emit);
    Some(Plan { operations, ..builder.plan })
}

/// Whether a definition is likely to make a value that needs a word of its own.
fn interns(literal: &Literal) -> bool {
    let is_integer =
        |side: &Expr| matches!(side, Expr::Term(_) | Expr::Apply(_, Kind::Number | Kind::Unsigned, _));
    !matches!(&literal.form, Form::Compare(_, Kind::Number | Kind::Unsigned, sides) if sides.iter().all(is_integer))
}

fn is_plain_loop(operation: &Operation) -> bool {
    matches!(operation, Operation::Loop { pattern, cut: false, .. } if pattern.checks.is_empty())
}

/// Takes out the literals that only compute a value for the head, last first. They run when all else holds.
fn postpone_definitions<'a>(task: &mut Task<'a>, variables: usize) -> Vec<&'a Literal> {
    let mut uses = vec![0; variables];
    task.body.iter().for_each(|literal| literal.variables(&mut |var| uses[var] += 1));
    let mut last = Vec::new();
    loop {
        let defined = |literal: &Literal| {
            let is_new = |var: &Var| uses[*var] == 1 && !task.inputs.contains(var);
            match &literal.form {
                Form::Compare(Comparison::Equal, _, sides) => {
                    sides.iter().find_map(|side| side.var().filter(is_new))
                }
                Form::Record(whole, _) => Some(*whole).filter(is_new),
                _ => None,
            }
        };
        let found = task.body.iter().enumerate().find_map(|(at, literal)| Some((at, defined(literal)?)));
        let Some((at, result)) = found else { break };
        let literal = task.body.remove(at);
        if let Some((delta, _)) = task.delta.as_mut().filter(|delta| delta.0 > at) {
            *delta -= 1;
        }
        literal.variables(&mut |var| uses[var] -= 1);
        literal.variables(&mut |var| task.outputs.push(var));
        task.outputs.retain(|&var| var != result);
        last.push(literal);
    }
    // `autoinc()` gives a number for each solution, so none may be skipped.
    if last.iter().chain(&task.body).any(|literal| literal.counts()) {
        task.outputs.extend((0..variables).filter(|&var| uses[var] > 1));
    }
    last
}

struct Builder<'a, 'b> {
    chooser: &'a mut Chooser<'b>,
    plan: Plan,
    bound: Vec<bool>,
    /// The uses of each variable that are still to come, with those of the literal in hand.
    uses: Vec<u32>,
}

impl Builder<'_, '_> {
    fn register(&mut self, term: Term) -> Register {
        match term {
            Term::Var(var) => var,
            Term::Const(word) => {
                self.plan.registers.push(word);
                self.plan.registers.len() - 1
            }
        }
    }

    fn registers(&mut self, terms: &[Term]) -> Registers {
        terms.iter().map(|&term| self.register(term)).collect()
    }

    fn is_bound(&self, term: Term) -> bool {
        term.is_bound(&|var| self.bound[var])
    }

    fn body(&mut self, task: &Task<'_>, order: &Order, is_outermost: bool) -> Vec<Operation> {
        let outer = (self.bound.clone(), std::mem::replace(&mut self.uses, task.uses(self.bound.len())));
        let mut operations = Vec::new();
        // The variables that loops have bound since the last projection.
        let mut varying: Vec<Var> = Vec::new();
        for placed in &order.literals {
            let literal = task.body[placed.literal];
            if is_outermost && placed.after_projection && varying.iter().any(|&var| self.uses[var] == 0) {
                let live = (0..self.bound.len()).filter(|&var| self.bound[var] && self.uses[var] > 0);
                varying = live.collect();
                operations.push(Operation::Project(self.plan.projections.len(), varying.clone().into()));
                self.plan.projections.push(varying.len());
            }
            let has_outputs = task.outputs.iter().all(|&var| self.bound[var]);
            let cut = task.wanted == Wanted::One || (task.wanted == Wanted::Distinct && has_outputs);
            let is_delta = task.delta.is_some_and(|delta| delta.0 == placed.literal);
            let is_first = !operations.iter().any(is_loop);
            let walk = Walk { is_delta, is_first, cut, is_counted: task.wanted == Wanted::All };
            let operation = match &literal.form {
                Form::Atom(relation, args) => match placed.by {
                    by if self.chooser.view(*relation).is_some() => self.fetch(*relation, args, by, walk),
                    Some(column) => self.search(task, relation.index(), args, column, walk),
                    None => self.atom(*relation, args, walk),
                },
                Form::Absent(..) | Form::Aggregate(_) => self.nested(literal, &order.nested[placed.literal]),
                _ => self.constraint(literal, cut),
            };
            literal.variables(&mut |var| {
                if !std::mem::replace(&mut self.bound[var], true) && is_loop(&operation) {
                    varying.push(var);
                }
                self.uses[var] -= 1;
            });
            operations.push(operation);
        }
        if !is_outermost {
            (self.bound, self.uses) = outer;
        }
        operations
    }

    fn nested(&mut self, literal: &Literal, orders: &[Order]) -> Operation {
        let mut bodies: Vec<_> =
            Task::nested(literal).zip(orders).map(|(task, order)| self.body(&task, order, false)).collect();
        let Form::Aggregate(aggregate) = &literal.form else {
            let mut body = bodies.remove(0);
            if let [Operation::Exists(_, wanted) | Operation::Member(_, _, wanted)] = &mut body[..] {
                *wanted = !*wanted;
                return body.remove(0);
            }
            return Operation::Absent(body);
        };
        let Aggregate { aggregator, kind, result, target, ref inputs, ref distinct, .. } = **aggregate;
        let mut is_costly = orders.iter().map(|order| order.cost).sum::<f64>() > WORTH_REMEMBERING;
        for body in &mut bodies {
            let counts_rows = aggregator == Aggregator::Count && distinct.is_none();
            let last = match body.pop_if(|last| counts_rows && is_plain_loop(last)) {
                Some(Operation::Loop { source, .. }) => {
                    is_costly &= !body.is_empty();
                    Operation::CountEach(source)
                }
                _ => Operation::Fold(self.register(target), distinct.clone().map(Registers::from)),
            };
            body.push(last);
        }
        let (is_test, inputs, memory) =
            (self.bound[result], inputs.clone().into(), is_costly.then(Mutex::default));
        let reduction = Reduction { aggregator, kind, bodies, result, is_test, inputs, memory };
        Operation::Aggregate(Box::new(reduction))
    }

    /// Takes apart a row that has these terms at these offsets.
    fn pattern(&mut self, terms: impl Iterator<Item = (usize, Term)>) -> Pattern {
        let mut pattern = Pattern::default();
        for (offset, term) in terms {
            let register = self.register(term);
            if self.is_bound(term) || pattern.binds.iter().any(|bind| bind.1 == register) {
                pattern.checks.push((offset, register));
            } else if self.uses[register] > 1 {
                pattern.binds.push((offset, register));
            }
        }
        pattern
    }

    fn atom(&mut self, relation: RelationId, args: &[Term], walk: Walk) -> Operation {
        let (table, key) = (relation.index(), key_of(args, &|var| self.bound[var]));
        let columns = args.iter().copied().enumerate();
        if self.chooser.is_asked(relation) {
            let bound = args.iter().map(|&arg| self.is_bound(arg).then(|| self.register(arg))).collect();
            let pattern = self.pattern(columns);
            return Operation::Ask { relation, bound, pattern, cut: walk.cut, distinct: walk.is_counted };
        }
        if key.count_ones() as usize == args.len() && !walk.is_delta {
            return Operation::Member(table, self.registers(args), true);
        }
        // New rows that are read once need no index.
        let (source, pattern) = if key == 0 || (walk.is_delta && walk.is_first) {
            (if walk.is_delta { Source::Delta(table) } else { Source::Table(table) }, self.pattern(columns))
        } else {
            let index = self.chooser.store.index(table, key, walk.is_delta);
            self.plan.indexes.push(index);
            let (known, others): (Vec<_>, Vec<_>) = columns.partition(|&(column, _)| key >> column & 1 == 1);
            let offset = |(column, term)| (self.chooser.store.indexes[index].offset(column), term);
            let others: Vec<_> = others.into_iter().map(offset).collect();
            let known = known.iter().map(|&(_, term)| self.register(term)).collect();
            (Source::Index(index, known), self.pattern(others.into_iter()))
        };
        if pattern.binds.is_empty() && pattern.checks.is_empty() && !walk.is_counted {
            return Operation::Exists(source, true);
        }
        Operation::Loop { source, pattern, cut: walk.cut }
    }

    fn fetch(&mut self, relation: RelationId, args: &[Term], by: Option<usize>, walk: Walk) -> Operation {
        let (known, others): (Vec<_>, Vec<_>) =
            args.iter().copied().enumerate().partition(|it| self.is_bound(it.1));
        let kinds: Vec<Kind> = self.chooser.program.kinds(relation).collect();
        let known =
            known.into_iter().map(|(column, term)| (column, kinds[column], self.register(term))).collect();
        let pattern = self.pattern(others.into_iter());
        // Rows that bind nothing would only repeat the rest of the plan.
        let once = pattern.binds.is_empty() && !walk.is_counted;
        Operation::Fetch(Box::new(Fetch { relation, by, known, pattern, cut: walk.cut, once }))
    }

    /// Goes through an atom's rows in the order of a column. If that is what a `min` or `max` is of, and
    /// this is its outermost loop, the first solution is the answer.
    fn search(
        &mut self,
        task: &Task<'_>,
        table: usize,
        args: &[Term],
        column: usize,
        walk: Walk,
    ) -> Operation {
        let var = args[column].var().expect("a bounded column has a variable");
        let bounds = task.bounds(var, &|var| self.bound[var]).map(|side| side.cloned());
        let sorted =
            self.chooser.store.sort(table, key_of(args, &|var| self.bound[var]), column, self.chooser.values);
        let (known, others): (Vec<_>, Vec<_>) =
            args.iter().copied().enumerate().partition(|it| self.is_bound(it.1));
        let key = known.iter().map(|&(_, term)| self.register(term)).collect();
        let extreme = task.extreme.filter(|extreme| walk.is_first && extreme.0 == var);
        let interval = Interval { sorted, key, bounds, descending: extreme.is_some_and(|extreme| extreme.1) };
        let pattern = self.pattern(others.into_iter());
        let cut = walk.cut || extreme.is_some();
        Operation::Loop { source: Source::Sorted(Box::new(interval)), pattern, cut }
    }

    fn constraint(&mut self, literal: &Literal, cut: bool) -> Operation {
        let bound = |var: Var| self.bound[var];
        match &literal.form {
            Form::Compare(_, _, [left, right]) if !left.is_bound(&bound) => {
                solve(left, right.clone(), &bound)
            }
            Form::Compare(_, _, [left, right]) if !right.is_bound(&bound) => {
                solve(right, left.clone(), &bound)
            }
            Form::Compare(
                operator @ (Comparison::Equal | Comparison::NotEqual),
                _,
                [Expr::Term(a), Expr::Term(b)],
            ) => Operation::Same(self.register(*a), self.register(*b), *operator == Comparison::Equal),
            Form::Compare(operator, kind, sides) => Operation::Compare(*operator, *kind, sides.clone()),
            Form::Test(test, wanted, args) => Operation::Test(*test, *wanted, args.clone(), literal.span),
            Form::Record(whole, fields) if bound(*whole) => {
                Operation::Unpack(*whole, fields.len(), self.pattern(fields.iter().copied().enumerate()))
            }
            Form::Record(whole, fields) => Operation::Pack(*whole, self.registers(fields)),
            &Form::Range(value, kind, ref args) => {
                Operation::Range { value, kind, args: args.clone(), is_test: bound(value), cut }
            }
            Form::Atom(..) | Form::Absent(..) | Form::Aggregate(_) => {
                unreachable!("only a constraint is given")
            }
        }
    }
}

/// How an atom's rows are gone through.
#[derive(Clone, Copy)]
struct Walk {
    is_delta: bool,
    /// No loop comes before it.
    is_first: bool,
    is_counted: bool,
    cut: bool,
}

pub(super) fn is_loop(operation: &Operation) -> bool {
    matches!(
        operation,
        Operation::Loop { .. } | Operation::Ask { .. } | Operation::Fetch(_) | Operation::Range { .. }
    )
}

/// Assigns to the one unbound variable of `side` what makes it equal `value`.
fn solve(side: &Expr, value: Expr, bound: &impl Fn(Var) -> bool) -> Operation {
    let Expr::Apply(functor, kind, args) = side else {
        return Operation::Assign(side.var().expect("a constant is bound"), value, None);
    };
    let unknown = usize::from(args[0].is_bound(bound));
    let known = args[1 - unknown].clone();
    let (inverse, operands) = match (functor, unknown) {
        (Functor::Add, _) => (Functor::Subtract, vec![value, known]),
        (_, 0) => (Functor::Add, vec![value, known]),
        _ => (Functor::Subtract, vec![known, value]),
    };
    solve(&args[unknown], Expr::Apply(inverse, *kind, operands), bound)
}
