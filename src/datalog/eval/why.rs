//! Explains a goal from the finished relations, so that evaluation itself records nothing.
//!
//! The search runs rules backwards, breadth first from the goal. A derivation of height h lies within h
//! levels of it, so the lowest one in the levels searched so far is the lowest of all, as soon as it is no
//! higher than they are deep. Heights are settled as in Knuth's generalisation of Dijkstra's algorithm (1977).

use std::collections::VecDeque;
use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;

use super::Evaluation;
use super::explanation::{Binding, Explanation, Fact, Failure, Step};
use super::plan::{Plan, Tuple, plan};
use super::task::{Task, Wanted};
use crate::datalog::functor::Comparison;
use crate::datalog::program::Program;
use crate::datalog::relation::RelationId;
use crate::datalog::rule::{Form, Literal, Rule, Term, Var, Variable, variables_of};
use crate::datalog::store::Table;
use crate::datalog::values::Word;
use crate::source::Diagnostic;

/// The values of a rule's variables, as far as they are known.
type Assignment = Vec<Option<Word>>;

/// A plan for some literals, and the variables that its rows give.
type Search = (Plan, Vec<Var>);

/// A rule whose variables have values.
struct Instance<'a> {
    rule: &'a Rule,
    conclusion: usize,
    assignment: Assignment,
    /// One for each atom of the body.
    premises: Vec<usize>,
}

/// Tuples and the instances that derive them. Node 0 is the goal.
#[derive(Default)]
struct Graph<'a> {
    nodes: Vec<(RelationId, Tuple)>,
    ids: FxHashMap<(RelationId, Tuple), usize>,
    /// The nodes that were searched and that no rule gives.
    given: Vec<usize>,
    instances: Vec<Instance<'a>>,
}

fn word(term: Term, assignment: &Assignment) -> Option<Word> {
    match term {
        Term::Var(var) => assignment[var],
        Term::Const(word) => Some(word),
    }
}

/// The values that make a rule's head fit a pattern.
fn unify(rule: &Rule, pattern: impl Iterator<Item = Option<Word>>) -> Option<Assignment> {
    let mut assignment = vec![None; rule.variables.len()];
    for (&term, wanted) in rule.head.iter().zip(pattern).filter(|(_, wanted)| wanted.is_some()) {
        match (word(term, &assignment), term) {
            (None, Term::Var(var)) => assignment[var] = wanted,
            (known, _) if known != wanted => return None,
            _ => {}
        }
    }
    Some(assignment)
}

/// Symmetry, transitivity and reflexivity as rules, for each `eqrel` relation.
fn equivalence_rules(program: &Program) -> Vec<Rule> {
    let laws: [([Var; 2], &[[Var; 2]]); 3] =
        [([0, 1], &[[1, 0]]), ([0, 2], &[[0, 1], [1, 2]]), ([0, 0], &[[0, 1]])];
    let mut rules = Vec::new();
    for id in program.declared().filter(|&id| program.relation(id).eqrel) {
        let (span, type_id) = (program.relation(id).span.unwrap_or_default(), program.relation(id).types[0]);
        let terms = |pair: &[Var; 2]| pair.map(Term::Var).to_vec();
        rules.extend(laws.iter().map(|(head, body)| Rule {
            relation: id,
            head: terms(head),
            body: body.iter().map(|pair| Literal { form: Form::Atom(id, terms(pair)), span }).collect(),
            variables: ["a", "b", "c"].map(|name| Variable { name: name.to_owned(), span, type_id }).into(),
            span,
            head_span: span,
        }));
    }
    rules
}

impl<'a> Graph<'a> {
    fn add(&mut self, rule: &'a Rule, conclusion: usize, assignment: Assignment) {
        let mut premises = Vec::new();
        for literal in &rule.body {
            if let Form::Atom(relation, args) = &literal.form {
                let node = (*relation, args.iter().filter_map(|&arg| word(arg, &assignment)).collect());
                premises.push(*self.ids.entry(node).or_insert_with_key(|node| {
                    self.nodes.push(node.clone());
                    self.nodes.len() - 1
                }));
            }
        }
        self.instances.push(Instance { rule, conclusion, assignment, premises });
    }

    /// For each node that has a derivation, its least height and the instance that ends it.
    fn heights(&self) -> Vec<Option<(usize, Option<&Instance<'a>>)>> {
        let mut users = vec![Vec::new(); self.nodes.len()];
        let mut missing: Vec<usize> = self.instances.iter().map(|instance| instance.premises.len()).collect();
        let mut queue: VecDeque<_> = self.given.iter().map(|&node| (node, 0, None)).collect();
        for (at, instance) in self.instances.iter().enumerate() {
            instance.premises.iter().for_each(|&premise| users[premise].push(at));
            queue.extend(instance.premises.is_empty().then_some((instance.conclusion, 0, Some(instance))));
        }
        let mut best = vec![None; self.nodes.len()];
        while let Some((node, height, instance)) = queue.pop_front() {
            if best[node].is_none() {
                best[node] = Some((height, instance));
                for &user in &users[node] {
                    missing[user] -= 1;
                    let instance = &self.instances[user];
                    if missing[user] == 0 {
                        queue.push_back((instance.conclusion, height + 1, Some(instance)));
                    }
                }
            }
        }
        best
    }
}

impl Evaluation<'_> {
    /// Explains the program's goal, which is usually one atom of literals and `_`.
    pub fn why(&mut self) -> Result<Explanation, Diagnostic> {
        let goal = self.machine.program.goal.expect("only a program with a goal is asked why");
        Ok(match self.size(goal)? {
            0 => Explanation::Absent(self.failures(goal)?),
            _ => Explanation::Derived(self.derivation(goal)?),
        })
    }

    /// Plans some literals of a rule, to give every variable that they have.
    fn plan_search(
        &mut self,
        rule: &Rule,
        body: Vec<&Literal>,
        known: &Assignment,
        wanted: Wanted,
    ) -> Result<Option<Search>, Diagnostic> {
        let mut read = Vec::new();
        body.iter().for_each(|literal| literal.atoms(&mut |relation, _| read.push(relation)));
        read.into_iter().try_for_each(|relation| self.require(relation))?;
        let inputs: Vec<Var> = (0..known.len()).filter(|&var| known[var].is_some()).collect();
        let outputs = variables_of(body.iter().copied());
        let head: Vec<Term> = outputs.iter().copied().map(Term::Var).collect();
        let task =
            Task { body, inputs: &inputs, outputs: outputs.clone(), wanted, delta: None, extreme: None };
        Ok(plan(&mut self.chooser(rule, 1000), task, &head).map(|plan| (plan, outputs)))
    }

    fn search(
        &mut self,
        rule: &Rule,
        (plan, outputs): &Search,
        known: &Assignment,
    ) -> Result<Vec<Assignment>, Diagnostic> {
        let scratch = self.machine.program.relations.len();
        self.machine.store.tables[scratch] = Table::new(outputs.len());
        let inputs: Vec<(Var, Word)> =
            known.iter().enumerate().filter_map(|(var, word)| Some((var, (*word)?))).collect();
        self.machine.execute(plan, &inputs, 0..0, scratch);
        self.note_limit(rule, self.machine.store.tables[scratch].len());
        let extended = |row: &[Word]| {
            let mut assignment = known.clone();
            outputs.iter().zip(row).for_each(|(&var, &word)| assignment[var] = Some(word));
            assignment
        };
        self.error
            .clone()
            .map_or_else(|| Ok(self.machine.store.tables[scratch].rows().map(extended).collect()), Err)
    }

    fn derivation(&mut self, goal: RelationId) -> Result<Vec<Step>, Diagnostic> {
        let program = self.machine.program;
        let laws = equivalence_rules(program);
        let mut graph = Graph { nodes: vec![(goal, Tuple::new())], ..Graph::default() };
        let mut plans: FxHashMap<(RelationId, usize), Option<Search>> = FxHashMap::default();
        let (mut searched, mut depth, mut next_look) = (0, 0, 0);
        loop {
            let level = searched..graph.nodes.len();
            searched = level.end;
            for node in level {
                let (relation, tuple) = graph.nodes[node].clone();
                let before = graph.instances.len();
                let own_laws = laws.iter().filter(|law| law.relation == relation);
                for (at, rule) in program.rules_of(relation).chain(own_laws).enumerate() {
                    let Some(known) = unify(rule, tuple.iter().copied().map(Some)) else { continue };
                    let plan = match plans.entry((relation, at)) {
                        Entry::Occupied(plan) => plan.into_mut(),
                        Entry::Vacant(place) => {
                            // `autoinc()` would not give the same number again.
                            let body = rule.body.iter().filter(|literal| !literal.counts()).collect();
                            place.insert(self.plan_search(rule, body, &known, Wanted::Distinct)?)
                        }
                    };
                    if let Some(plan) = plan {
                        self.search(rule, plan, &known)?
                            .into_iter()
                            .for_each(|found| graph.add(rule, node, found));
                    }
                }
                if graph.instances.len() == before {
                    graph.given.push(node);
                }
            }
            // Looking costs as much as the graph is large, so it waits until that has grown by half.
            let is_whole = searched == graph.nodes.len();
            if is_whole || graph.instances.len() >= next_look {
                let heights = graph.heights();
                if is_whole || heights[0].is_some_and(|(height, _)| height <= depth + 1) {
                    return Ok(self.steps(&graph, |node| heights[node].and_then(|best| best.1)));
                }
                next_look = graph.instances.len() * 3 / 2;
            }
            depth += 1;
        }
    }

    fn steps<'g>(&self, graph: &Graph<'_>, best: impl Fn(usize) -> Option<&'g Instance<'g>>) -> Vec<Step> {
        let fact =
            |node: usize| self.fact(graph.nodes[node].0, graph.nodes[node].1.iter().copied().map(Some));
        let mut steps = vec![Step::Given(fact(0))];
        let mut places = FxHashMap::default();
        let mut pending = vec![(0, 0)];
        while let Some((node, place)) = pending.pop() {
            let Some(Instance { rule, assignment, premises, .. }) = best(node) else { continue };
            let (mut atoms, mut shown) = (premises.iter(), Vec::new());
            for literal in &rule.body {
                if let Form::Atom(..) = literal.form {
                    shown.extend(atoms.next().map(|&premise| {
                        *places.entry(premise).or_insert_with(|| {
                            pending.push((premise, steps.len()));
                            steps.push(Step::Given(fact(premise)));
                            steps.len() - 1
                        })
                    }));
                } else if is_written(self.machine.program, rule, literal) {
                    shown.push(steps.len());
                    let bindings = self.bindings(rule, variables_of([literal]), assignment);
                    steps.push(Step::Condition { span: literal.span, bindings });
                }
            }
            steps[place] =
                Step::Rule { fact: (node > 0).then(|| fact(node)), rule: rule.span, premises: shown };
        }
        steps
    }

    /// A goal of one atom is traced into the rules that could give it. Any other is examined itself.
    fn failures(&mut self, goal: RelationId) -> Result<Vec<Failure>, Diagnostic> {
        let program = self.machine.program;
        let mut failures = Vec::new();
        for rule in program.rules_of(goal) {
            let before = failures.len();
            if let [Literal { form: Form::Atom(relation, args), .. }] = &rule.body[..] {
                let pattern = args.iter().map(|&arg| word(arg, &vec![None; rule.variables.len()]));
                for rule in program.rules_of(*relation) {
                    if let Some(known) = unify(rule, pattern.clone()) {
                        failures.extend(self.failure(rule, &known)?);
                    }
                }
            }
            if failures.len() == before {
                failures.extend(self.failure(rule, &vec![None; rule.variables.len()])?);
            }
        }
        failures.dedup();
        Ok(failures)
    }

    /// Adds a rule's literals one by one, in the order of the text as far as they can run in it.
    fn failure(&mut self, rule: &Rule, known: &Assignment) -> Result<Option<Failure>, Diagnostic> {
        let relations = &self.machine.program.relations;
        let mut remaining: Vec<&Literal> = rule.body.iter().filter(|literal| !literal.counts()).collect();
        let (mut taken, mut reached) = (Vec::new(), known.clone());
        loop {
            let bound = |var: Var| reached[var].is_some();
            let can_run =
                |literal: &&Literal| literal.is_ready(relations, &bound) || literal.is_solvable(&bound);
            let Some(literal) = remaining.iter().position(can_run).map(|at| remaining.remove(at)) else {
                return Ok(None);
            };
            taken.push(literal);
            let Some(plan) = self.plan_search(rule, taken.clone(), known, Wanted::One)? else {
                return Ok(None);
            };
            if let Some(solution) = self.search(rule, &plan, known)?.pop() {
                reached = solution;
                continue;
            }
            let missing = match &literal.form {
                Form::Atom(relation, args) => {
                    Some(self.fact(*relation, args.iter().map(|&arg| word(arg, &reached))))
                }
                _ => None,
            };
            let bindings = self.bindings(rule, 0..rule.variables.len(), &reached);
            return Ok(Some(Failure { rule: rule.span, failed: literal.span, missing, bindings }));
        }
    }

    fn fact(&self, relation: RelationId, words: impl Iterator<Item = Option<Word>>) -> Fact {
        let values =
            words.zip(self.machine.program.kinds(relation)).map(|(word, kind)| Some(self.value(word?, kind)));
        Fact { relation, values: values.collect() }
    }

    fn bindings(
        &self,
        rule: &Rule,
        variables: impl IntoIterator<Item = Var>,
        assignment: &Assignment,
    ) -> Vec<Binding> {
        let types = &self.machine.program.types;
        let binding = |var: Var| {
            let Variable { name, type_id, .. } = Some(&rule.variables[var]).filter(|it| it.is_named())?;
            Some(Binding {
                variable: types.column(name, *type_id),
                value: self.value(assignment[var]?, types[*type_id].kind),
            })
        };
        variables.into_iter().filter_map(binding).collect()
    }
}

/// Whether a literal stands in the text as one, and is not just an expression's value.
fn is_written(program: &Program, rule: &Rule, literal: &Literal) -> bool {
    let is_own_value =
        |var: Var| rule.variables[var].name.is_empty() && rule.variables[var].span == literal.span;
    match &literal.form {
        Form::Compare(Comparison::Equal, _, [left, _]) => !left.var().is_some_and(is_own_value),
        Form::Record(..) => false,
        Form::Absent(_, body) => {
            !matches!(body[..], [Literal { form: Form::Atom(id, _), .. }] if program.relation(id).is_subsumed)
        }
        _ => true,
    }
}
