//! Branches, loops and `switch`.

use oxc::ast::ast::*;
use oxc::semantic::{ScopeId, SymbolId};
use oxc::span::GetSpan;

use super::exits::{Enclosing, Iteration};
use super::{Emit, Lowering, end_of};
use crate::ir::{BlockId, Coercing, Constant, Op, Part, Test, ValueId, VariableId};

/// What `for-in` and `for-of` have in common.
struct EachLoop<'a> {
    target: &'a ForStatementLeft<'a>,
    subject: &'a Expression<'a>,
    body: &'a Statement<'a>,
    scope: ScopeId,
    span: Span,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Over {
    Keys,
    Values,
    AwaitedValues,
}

impl<'a> Lowering<'a> {
    pub(super) fn if_chain(&mut self, mut arm: &'a IfStatement<'a>) {
        let done = self.block("if.done", arm.span);
        loop {
            let then = self.block("if.then", arm.consequent.span());
            let next = arm.alternate.as_ref().map_or(done, |rest| self.block("if.else", rest.span()));
            self.condition(Test::If, &arm.test, then, next);
            self.builder.switch_to(then);
            self.arm(&arm.consequent);
            self.jump(done, end_of(arm.consequent.span()));
            self.builder.switch_to(next);
            match &arm.alternate {
                Some(Statement::IfStatement(next)) => arm = next,
                Some(last) => {
                    self.arm(last);
                    self.jump(done, end_of(last.span()));
                    break self.builder.switch_to(done);
                }
                None => break,
            }
        }
    }

    /// A loop's test. `while (true)` has no way out, as `for (;;)` has none.
    fn loop_test(&mut self, test: Option<&'a Expression<'a>>, body: BlockId, done: BlockId, span: Span) {
        match test {
            Some(Expression::BooleanLiteral(literal)) if literal.value => self.jump(body, literal.span),
            Some(test) => self.condition(Test::Loop, test, body, done),
            None => self.jump(body, span),
        }
    }

    fn loop_body(&mut self, body: &'a Statement<'a>, on_break: BlockId, on_continue: BlockId) {
        self.within(Enclosing::Break(on_break), |this| {
            this.within(Enclosing::Continue(on_continue), |this| this.statement(body));
        });
        self.jump(on_continue, end_of(body.span()));
    }

    fn loop_blocks(&mut self, body: Span, span: Span) -> [BlockId; 3] {
        [self.block("loop", span), self.block("loop.body", body), self.block("loop.done", span)]
    }

    pub(super) fn while_loop(&mut self, it: &'a WhileStatement<'a>) {
        let [test, body, done] = self.loop_blocks(it.body.span(), it.span);
        self.builder.continue_in(test);
        self.loop_test(Some(&it.test), body, done, it.span);
        self.builder.switch_to(body);
        self.loop_body(&it.body, done, test);
        self.builder.switch_to(done);
    }

    pub(super) fn do_loop(&mut self, it: &'a DoWhileStatement<'a>) {
        let (body, test) = (self.block("loop", it.span), self.block("loop.test", it.test.span()));
        let done = self.block("loop.done", it.span);
        self.builder.continue_in(body);
        self.loop_body(&it.body, done, test);
        self.builder.switch_to(test);
        self.loop_test(Some(&it.test), body, done, it.span);
        self.builder.switch_to(done);
    }

    pub(super) fn for_loop(&mut self, it: &'a ForStatement<'a>) {
        self.scoped(it.scope_id(), |this| {
            this.disposing(|this| {
                let mut counters = Vec::new();
                match &it.init {
                    Some(ForStatementInit::VariableDeclaration(variables)) => {
                        this.variables(variables);
                        if variables.kind == VariableDeclarationKind::Let {
                            counters = this.captured_counters(it);
                        }
                    }
                    Some(init) => this.discard(init.to_expression()),
                    None => {}
                }
                let head = this.text(Span::new(it.span.start, it.body.span().start));
                if !counters.is_empty() && ["=>", "{", "eval"].iter().any(|sign| head.contains(sign)) {
                    this.loop_with_closures_in_head(it, &counters);
                } else {
                    this.counting_loop(it, &counters);
                }
            });
        });
    }

    /// The `let` variables of a loop for which a closure could tell that each iteration has its own.
    fn captured_counters(&self, it: &'a ForStatement<'a>) -> Vec<SymbolId> {
        let (scoping, scope) = (self.scoping, it.scope_id());
        // The initialiser of a field is a function, though it has no scope.
        let all = scoping.scope_flags(scope).contains_direct_eval() || self.text(it.span).contains("class");
        let is_captured = |&symbol: &SymbolId| {
            all || scoping.get_resolved_references(symbol).any(|reference| {
                let mut between = scoping.scope_ancestors(reference.scope_id()).take_while(|&at| at != scope);
                between.any(|at| scoping.scope_flags(at).is_function())
            })
        };
        let mut counters: Vec<SymbolId> = scoping.iter_bindings_in(scope).filter(is_captured).collect();
        counters.sort_unstable();
        counters
    }

    fn transfer(&mut self, from: VariableId, to: VariableId) {
        let span = self.builder.program.variables[to].span;
        let value = self.builder.emit(Op::Load(from), &[], span);
        self.builder.emit(Op::Store(to), &[value], span);
    }

    /// From here on the symbol means a new variable, which starts with the value of `from`.
    pub(super) fn iteration_copy(&mut self, symbol: SymbolId, from: VariableId) -> VariableId {
        let original = self.variable(symbol);
        self.rebind(symbol, self.scoping.symbol_span(symbol));
        self.binding(symbol).ready = true;
        let copy = self.variable(symbol);
        self.builder.program.variables[copy].copy_of = Some(original);
        self.transfer(from, copy);
        copy
    }

    /// The body works on copies of the counters, which are what its closures capture.
    fn counting_loop(&mut self, it: &'a ForStatement<'a>, counters: &[SymbolId]) {
        let [test, body, done] = self.loop_blocks(it.body.span(), it.span);
        let step = self.block("loop.step", it.update.as_ref().map_or(it.span, GetSpan::span));
        self.builder.continue_in(test);
        self.loop_test(it.test.as_ref(), body, done, it.span);
        self.builder.switch_to(body);
        let originals: Vec<VariableId> = counters.iter().map(|&symbol| self.variable(symbol)).collect();
        let pairs = || counters.iter().copied().zip(originals.iter().copied());
        pairs().for_each(|(symbol, original)| _ = self.iteration_copy(symbol, original));
        self.loop_body(&it.body, done, step);
        self.builder.switch_to(step);
        for (symbol, original) in pairs() {
            let copy = self.variable(symbol);
            self.transfer(copy, original);
            self.binding(symbol).variable = Some(original);
        }
        it.update.iter().for_each(|update| self.discard(update));
        self.jump(test, it.span);
        self.builder.switch_to(done);
    }

    /// The update, the test and the body all work on one iteration's copies.
    fn loop_with_closures_in_head(&mut self, it: &'a ForStatement<'a>, counters: &[SymbolId]) {
        let span = it.span;
        let [head, body, done] = self.loop_blocks(it.body.span(), span);
        let (step, again) = (self.block("loop.step", span), self.temporary(span));
        let carriers: Vec<VariableId> = counters.iter().map(|_| self.temporary(span)).collect();
        let carry = |this: &mut Self, is_again: bool| {
            for (&symbol, &carrier) in counters.iter().zip(&carriers) {
                let variable = this.variable(symbol);
                this.transfer(variable, carrier);
            }
            let flag = this.constant(Constant::Bool(is_again), end_of(span));
            this.store(again, flag, span);
            this.jump(head, span);
        };
        carry(self, false);
        self.builder.switch_to(head);
        counters.iter().zip(&carriers).for_each(|(&symbol, &from)| _ = self.iteration_copy(symbol, from));
        if let Some(update) = &it.update {
            let again = self.load(again, update.span());
            self.when(again, update.span(), |this| this.discard(update));
        }
        self.loop_test(it.test.as_ref(), body, done, span);
        self.builder.switch_to(body);
        self.loop_body(&it.body, done, step);
        self.builder.switch_to(step);
        carry(self, true);
        self.builder.switch_to(done);
    }

    pub(super) fn for_in(&mut self, it: &'a ForInStatement<'a>) {
        if let ForStatementLeft::VariableDeclaration(variables) = &it.left
            && variables.has_init()
        {
            self.variables(variables);
        }
        let (target, subject, body) = (&it.left, &it.right, &it.body);
        self.each(&EachLoop { target, subject, body, scope: it.scope_id(), span: it.span }, Over::Keys);
    }

    pub(super) fn for_of(&mut self, it: &'a ForOfStatement<'a>) {
        let (target, subject, body) = (&it.left, &it.right, &it.body);
        let over = if it.r#await { Over::AwaitedValues } else { Over::Values };
        self.each(&EachLoop { target, subject, body, scope: it.scope_id(), span: it.span }, over);
    }

    /// The head of a loop over an iterator. It leaves off in the body, and gives the item and the blocks that
    /// take the next step and end the loop.
    pub(super) fn step(
        &mut self,
        iterator: ValueId,
        at: Span,
        spans: [Span; 3],
    ) -> (ValueId, BlockId, BlockId) {
        let [item, body, whole] = spans;
        let [test, body, done] = self.loop_blocks(body, whole);
        self.builder.continue_in(test);
        let next = self.emit(Op::Next, &[iterator], at);
        let more = self.emit(Op::Part(Part::Ok), &[next], at);
        self.branch(more, body, done, at);
        self.builder.switch_to(body);
        (self.emit(Op::Part(Part::Item), &[next], item), test, done)
    }

    fn each(&mut self, it: &EachLoop<'a>, over: Over) {
        let (at, is_async) = (it.subject.span(), over == Over::AwaitedValues);
        // The subject sees the loop's variables, though never assigned.
        let mut subject = self.scoped(it.scope, |this| this.expression(it.subject));
        self.scoping.iter_bindings_in(it.scope).for_each(|symbol| self.binding(symbol).variable = None);
        if over == Over::Keys {
            subject = self.emit(Op::Keys, &[subject], at);
        }
        let iterator = self.emit(Op::Iterate, &[subject], at);
        let target = match it.target {
            ForStatementLeft::VariableDeclaration(variables) => variables.declarations[0].id.span(),
            target => target.span(),
        };
        let (mut item, test, done) = self.step(iterator, at, [target, it.body.span(), it.span]);
        if is_async {
            item = self.suspend(item, target);
        }
        if over == Over::Keys {
            self.within(Enclosing::Break(done), |this| this.iteration(it, item, test));
        } else {
            let iteration = Iteration { iterator, is_async, outer_handler: self.builder.handler };
            // Only a handler in this function could see that an error closes the iterator.
            let unwind = iteration.outer_handler.map(|_| self.block("unwind", it.span));
            self.builder.handler = unwind;
            self.within(Enclosing::Break(done), |this| {
                this.within(Enclosing::Iteration(iteration), |this| this.iteration(it, item, test));
            });
            if let Some(unwind) = unwind {
                self.builder.switch_to(unwind);
                let error = self.emit(Op::Catch, &[], end_of(it.span));
                self.close(iteration, at);
                self.throw(error, end_of(it.span));
            }
        }
        self.builder.switch_to(done);
        if is_async {
            self.pause(at);
        }
    }

    fn iteration(&mut self, it: &EachLoop<'a>, item: ValueId, test: BlockId) {
        let body = |this: &mut Self| {
            match it.target {
                ForStatementLeft::VariableDeclaration(variables) => {
                    this.bind_with_default(&variables.declarations[0].id, None, item);
                    if variables.kind.is_using() {
                        this.begin_finally(Some((item, variables.kind.is_await())), variables.span);
                    }
                }
                target => this.assign_to(target.to_assignment_target(), item),
            }
            this.statement(it.body);
        };
        self.within(Enclosing::Continue(test), |this| this.scoped(it.scope, |this| this.disposing(body)));
        self.jump(test, end_of(it.body.span()));
    }

    pub(super) fn switch(&mut self, it: &'a SwitchStatement<'a>) {
        let subject = self.expression(&it.discriminant);
        let mut starts: Vec<BlockId> = it.cases.iter().map(|case| self.block("case", case.span)).collect();
        let done = self.block("switch.done", it.span);
        starts.push(done);
        self.scopes.skippable.insert(it.scope_id());
        let clauses = |this: &mut Self| {
            this.hoist(it.cases.iter().flat_map(|case| &case.consequent));
            for (case, &start) in it.cases.iter().zip(&starts) {
                let Some(test) = &case.test else { continue };
                let candidate = this.expression(test);
                let matches = this.coerce(Coercing::StrictEqual, &[subject, candidate], test.span());
                let next = this.block("case.next", test.span());
                this.test(Test::Case, matches, start, next, test.span());
                this.builder.switch_to(next);
            }
            let default = it.cases.iter().position(|case| case.test.is_none());
            this.jump(default.map_or(done, |index| starts[index]), it.span);
            for (case, blocks) in it.cases.iter().zip(starts.windows(2)) {
                this.builder.switch_to(blocks[0]);
                this.statements(&case.consequent);
                this.jump(blocks[1], end_of(case.span));
            }
        };
        self.within(Enclosing::Break(done), |this| this.scoped(it.scope_id(), |this| this.hiding(clauses)));
        self.builder.switch_to(done);
    }
}
