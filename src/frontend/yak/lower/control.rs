//! Branches, loops, `switch`, `try` and the jumps out of them.

use super::Lowering;
use crate::frontend::yak::syntax::ast::{
    Block, For, IfArm, Name, Range, RangeForm, Stmt, StmtKind, Switch, Try,
};
use crate::ir::{BinaryOp, BlockId, Holder, Op, Part, PieceKind, Test, VariableId};
use crate::source::Span;

/// Where the jumps inside one loop or switch go.
pub(super) struct Targets {
    on_break: BlockId,
    /// `None` for a switch.
    on_continue: Option<BlockId>,
    /// The next clause of a switch, and the depth of the statements that may fall into it.
    on_fallthrough: Option<(BlockId, usize)>,
}

impl Targets {
    pub fn is_loop(&self) -> bool {
        self.on_continue.is_some()
    }
}

fn end_of(span: Span) -> Span {
    Span { start: span.end, ..span }
}

impl Lowering<'_> {
    pub(super) fn if_chain(&mut self, arms: &[IfArm], otherwise: Option<&Block>, span: Span) {
        let done = self.builder.block("if.done", span);
        self.scoped(|this| {
            for (index, arm) in arms.iter().enumerate() {
                if let Some(init) = &arm.init {
                    this.statement(init);
                }
                let then = this.builder.block("if.then", arm.body.span);
                let rest =
                    arms.get(index + 1).map(|arm| arm.condition.span).or(otherwise.map(|block| block.span));
                let next = rest.map_or(done, |span| this.builder.block("if.else", span));
                this.condition(Test::If, &arm.condition, then, next);
                this.body("block", then, &arm.body, done);
                this.builder.switch_to(next);
            }
            if let Some(block) = otherwise {
                this.body("block", this.builder.current(), block, done);
            }
        });
        self.builder.switch_to(done);
    }

    fn body(&mut self, kind: &'static str, start: BlockId, block: &Block, next: BlockId) {
        self.builder.switch_to(start);
        self.block(kind, block);
        self.builder.jump(next, end_of(block.span));
    }

    fn loop_body(&mut self, body: &Block, on_break: BlockId, on_continue: BlockId) {
        self.frame.targets.push(Targets { on_break, on_continue: Some(on_continue), on_fallthrough: None });
        self.body("block", self.builder.current(), body, on_continue);
        self.frame.targets.pop();
    }

    pub(super) fn for_loop(&mut self, header: &For, span: Span) {
        self.prepare_loop_defers(&header.body, span);
        let test = self.builder.block("loop", span);
        let body = self.builder.block("loop.body", header.body.span);
        let done = self.builder.block("loop.done", span);
        self.scoped(|this| {
            header.init.iter().for_each(|init| this.statement(init));
            let counters: Vec<VariableId> = match &header.init {
                Some(Stmt { kind: StmtKind::Assign { declares: true, .. }, .. }) => {
                    this.scopes.innermost().to_vec()
                }
                _ => Vec::new(),
            };
            this.builder.continue_in(test);
            match &header.condition {
                Some(condition) => this.condition(Test::Loop, condition, body, done),
                None => this.builder.jump(body, span),
            }
            let step = this.builder.block("loop.step", header.step.as_ref().map_or(span, |step| step.span));
            this.builder.switch_to(body);
            let copies: Vec<VariableId> = this.scoped(|this| {
                let copies = counters.iter().map(|&counter| this.iteration_copy(counter)).collect();
                this.loop_body(&header.body, done, step);
                copies
            });
            this.builder.switch_to(step);
            for (&counter, &copy) in counters.iter().zip(&copies) {
                this.transfer(copy, counter);
            }
            // A step that nothing reaches is no dead statement of the user's.
            let recorded = this.statements.len();
            header.step.iter().for_each(|step| this.statement(step));
            this.statements.truncate(recorded);
            this.builder.jump(test, span);
        });
        self.builder.switch_to(done);
    }

    /// The body of `for i := ...` works on a copy of `i`, which is what its closures capture.
    fn iteration_copy(&mut self, counter: VariableId) -> VariableId {
        let original = &self.builder.program.variables[counter];
        let name =
            Name { symbol: original.name.expect("a scope holds named variables"), span: original.span };
        let copy = self.declare(name);
        self.builder.program.variables[copy].copy_of = Some(counter);
        self.transfer(counter, copy);
        copy
    }

    fn transfer(&mut self, from: VariableId, to: VariableId) {
        let span = self.builder.program.variables[to].span;
        let value = self.load(from, span);
        self.store(to, value, span);
    }

    pub(super) fn range_loop(&mut self, header: &Range, span: Span) {
        self.prepare_loop_defers(&header.body, span);
        let at = header.subject.span;
        let subject = self.expression(&header.subject);
        let count = header.targets.len() as u32;
        if header.form == RangeForm::Range && count > 2 {
            self.refuse(header.targets[2].span, "`range` gives at most two values", &[]);
        }
        let iterator = self.builder.emit(Op::Iterate, &[subject], at);
        let test = self.builder.block("loop", span);
        let body = self.builder.block("loop.body", header.body.span);
        let done = self.builder.block("loop.done", span);
        self.builder.continue_in(test);
        let next = self.builder.emit(Op::Next, &[iterator], at);
        let more = self.builder.emit(Op::Part(Part::Ok), &[next], at);
        self.builder.branch(more, body, done, at);
        self.builder.switch_to(body);
        self.scoped(|this| {
            for (index, target) in (0..).zip(&header.targets) {
                let part = match header.form {
                    RangeForm::Range if index == 0 => Part::Key,
                    RangeForm::Range => Part::Value,
                    RangeForm::In if count == 1 => Part::Item,
                    RangeForm::In => Part::Column { index, count },
                };
                let value = this.builder.emit(Op::Part(part), &[next], target.span);
                let place = this.place(target, true, "assign");
                this.write(place, value, target.span);
            }
            this.loop_body(&header.body, done, test);
        });
        self.builder.switch_to(done);
    }

    pub(super) fn switch(&mut self, switch: &Switch, span: Span) {
        let done = self.builder.block("switch.done", span);
        let clauses: Vec<&Block> =
            switch.cases.iter().map(|case| &case.body).chain(&switch.default).collect();
        let mut starts: Vec<BlockId> =
            clauses.iter().map(|body| self.builder.block("case", body.span)).collect();
        starts.push(done);
        self.scoped(|this| {
            let subject = switch.subject.as_ref().map(|subject| this.expression(subject));
            // Tests and bodies are lowered in source order, which decides what their names mean.
            let mut test = this.builder.current();
            for (index, clause) in clauses.iter().enumerate() {
                this.builder.switch_to(test);
                for value in switch.cases.get(index).map_or(&[][..], |case| &case.values) {
                    test = this.builder.block("case.next", value.span);
                    match subject {
                        Some(subject) => {
                            let candidate = this.expression(value);
                            let equal = Op::Binary(BinaryOp::Equal);
                            let matches = this.builder.emit(equal, &[subject, candidate], value.span);
                            this.builder.test(Test::Case, matches, starts[index], test, value.span);
                        }
                        None => this.condition(Test::Case, value, starts[index], test),
                    }
                    this.builder.switch_to(test);
                }
                let on_fallthrough = Some((starts[index + 1], this.frame.depth + 1));
                this.frame.targets.push(Targets { on_break: done, on_continue: None, on_fallthrough });
                this.body("case", starts[index], clause, done);
                this.frame.targets.pop();
            }
            this.builder.switch_to(test);
            this.builder.jump(starts[switch.cases.len()], span);
        });
        self.builder.switch_to(done);
    }

    pub(super) fn jump(&mut self, kind: &StmtKind, span: Span) {
        let targets = &self.frame.targets;
        let (target, problem) = match kind {
            StmtKind::Break => (targets.last().map(|to| to.on_break), "`break` is outside a loop or switch"),
            StmtKind::Continue => {
                (targets.iter().rev().find_map(|to| to.on_continue), "`continue` is outside a loop")
            }
            _ => {
                let next = targets.last().and_then(|to| to.on_fallthrough);
                let direct = next.filter(|&(_, depth)| depth == self.frame.depth);
                (direct.map(|(block, _)| block), "`fallthrough` is not directly in a `case`")
            }
        };
        match target {
            Some(_) => self.builder.leave(Op::Jump, &[], target, span),
            // Yak compiles a jump to a loop outside the function, and fails when it runs.
            None if !matches!(kind, StmtKind::Fallthrough) && self.is_written_in_loop() => {
                self.builder.emit(Op::Invalid, &[], span);
            }
            None => drop(self.refuse(span, problem, &[])),
        }
    }

    fn is_written_in_loop(&self) -> bool {
        let outline = &self.builder.program.outline;
        let mut holder = self.holder;
        loop {
            holder = match holder {
                Holder::Piece(index) => match &outline.pieces[index as usize] {
                    piece if matches!(piece.kind, PieceKind::Construct("for" | "range")) => return true,
                    piece => piece.parent,
                },
                Holder::Function(function) => {
                    match outline.literals.binary_search_by_key(&function, |it| it.0) {
                        Ok(index) => outline.literals[index].1,
                        Err(_) => return false,
                    }
                }
            };
        }
    }

    /// Yak's `finally` is only the code that follows: jumps and errors in the handler skip it.
    pub(super) fn try_catch(&mut self, blocks: &Try, span: Span) {
        let handler = self.builder.block("catch", blocks.handler.span);
        let done = match &blocks.finally {
            Some(finally) => self.builder.block("finally", finally.span),
            None => self.builder.block("try.done", span),
        };
        self.scoped(|this| {
            let variable = blocks.name.map(|name| this.declare(name));
            this.scopes.unassigned.extend(variable);
            this.frame.handlers.push(handler);
            this.aim_errors();
            this.leftovers.open_tries += 1;
            this.block("block", &blocks.body);
            this.stop_after_try(handler, end_of(blocks.body.span));
            this.builder.jump(done, end_of(blocks.body.span));
            this.leftovers.open_tries -= 1;
            this.frame.handlers.pop();
            this.aim_errors();

            this.builder.switch_to(handler);
            let at = blocks.name.map_or(blocks.handler.span, |name| name.span);
            let error = this.builder.emit(Op::Catch, &[], at);
            if let Some(variable) = variable {
                this.store(variable, error, at);
                this.scopes.unassigned.remove(&variable);
            }
            this.body("catch", handler, &blocks.handler, done);

            this.builder.switch_to(done);
            this.scopes.unassigned.extend(variable);
            blocks.finally.iter().for_each(|finally| this.block("finally", finally));
        });
    }
}
