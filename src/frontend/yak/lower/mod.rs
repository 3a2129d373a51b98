//! A Yak syntax tree into IR, in one pass, with the scoping and order of evaluation of Yak's virtual machine.
//!
//! Names are resolved in source order as the code is built. Reads that no earlier declaration explains are
//! settled at the end, in `scope.rs`. A program that calls a method such as `Push` on a parameter is lowered a
//! second time, for the reason that `homes.rs` gives.

mod assign;
mod call;
mod carriers;
mod control;
mod defer;
mod expression;
mod homes;
mod include;
mod leftovers;
mod scope;
mod statement;

pub(crate) use self::leftovers::ENDS_AFTER_TRY;
use super::syntax::ast::{self, Body};
use super::syntax::{Parsed, REFUSED};
use crate::frontend::{Built, Limits, ReadInclude, Status};
use crate::ir::{
    BlockId, Builder, Constant, FunctionId, Holder, MAIN, Op, PieceKind, Position, Program, ValueId,
    VariableId,
};
use crate::models::Models;
use crate::source::{Diagnostic, FileId, Span, Symbol};

struct Lowering<'a> {
    builder: Builder,
    models: &'a Models,
    limits: Limits,
    read_include: &'a ReadInclude<'a>,
    scopes: scope::Scopes,
    carriers: carriers::Carriers,
    leftovers: leftovers::Leftovers,
    /// The start of the top-level code.
    top: Position,
    frame: Frame,
    /// Inside `omap(...)`, untyped map literals are ordered.
    in_ordered_map: bool,
    /// Where each statement starts, for finding the dead ones.
    statements: Vec<(BlockId, Span)>,
    /// What the code being lowered is written in.
    holder: Holder,
    diagnostics: Vec<Diagnostic>,
    broken_includes: Vec<(FileId, Status)>,
    status: Status,
}

/// The state of the function being lowered.
struct Frame {
    start: Position,
    /// Blocks open around the current statement, within the function's body.
    depth: usize,
    /// The loops and switches around it, innermost last.
    targets: Vec<control::Targets>,
    /// The handlers of the `try` blocks around it, innermost last.
    handlers: Vec<BlockId>,
    deferred: defer::Deferred,
}

impl Frame {
    fn new(start: Position) -> Frame {
        Frame { start, depth: 0, targets: Vec::new(), handlers: Vec::new(), deferred: Default::default() }
    }
}

pub(super) fn lower(
    program: Program,
    file: FileId,
    parsed: Parsed,
    models: &Models,
    limits: Limits,
    read_include: &ReadInclude,
) -> Built {
    let pass = |plan| {
        let span = Span::new(file, 0, program.sources.file(file).text().trim_end().len());
        let mut builder = Builder::new(program.clone());
        let name = builder.program.names.get_or_intern_static("main");
        builder.function(name, None, span);
        let mut lowering = Lowering {
            carriers: carriers::Carriers::new(plan),
            leftovers: Default::default(),
            top: builder.position(),
            frame: Frame::new(builder.position()),
            builder,
            models,
            limits,
            read_include,
            scopes: Default::default(),
            in_ordered_map: false,
            statements: Vec::new(),
            holder: Holder::Function(MAIN),
            diagnostics: parsed.diagnostics.clone(),
            broken_includes: Vec::new(),
            status: Status::Ok,
        };
        lowering.scoped(|this| this.statements(&parsed.statements));
        lowering.return_nil(Span { start: span.end, ..span });
        lowering.bind_late_names();
        lowering.bind_homes();
        lowering
    };
    let first = pass(homes::Plan::default());
    let lowering =
        homes::plan(&first.builder.program, &first.scopes, &first.carriers.rebindings).map_or(first, pass);
    let Lowering { mut builder, leftovers, statements, diagnostics, broken_includes, status, .. } = lowering;
    for diagnostic in &diagnostics {
        if let Some(reason) = diagnostic.message.strip_suffix(REFUSED) {
            let kind = PieceKind::Refused(reason.into());
            builder.program.outline.add(kind, diagnostic.span, Holder::Function(MAIN));
        }
    }
    let program = match status {
        Status::Ok => {
            let mut program = builder.finish(&statements);
            leftovers.mark(&mut program);
            program
        }
        _ => Program { sources: builder.program.sources, ..Program::default() },
    };
    Built { program, status, broken_includes, diagnostics }
}

impl Lowering<'_> {
    /// A function literal's closure. `hint` is the name that it is being assigned to.
    fn function(&mut self, literal: &ast::Function, hint: Option<Symbol>, span: Span) -> ValueId {
        let declared = literal.name.map(|name| self.declare(name));
        let name = literal.name.map(|name| name.symbol).or(hint.filter(|_| !literal.immediate));
        let name = name.unwrap_or_else(|| self.builder.program.names.get_or_intern_static("anonymous"));
        let around = self.holder;
        let closure = self.closure(name, span, |this, function| {
            this.builder.program.outline.literals.push((function, around));
            this.holder = Holder::Function(function);
            this.builder.program.functions[function].variadic = literal.variadic;
            for (index, &parameter) in literal.parameters.iter().enumerate() {
                let value = this.builder.emit(Op::Parameter(index as u32), &[], parameter.span);
                this.builder.program.functions[function].parameters.push(value);
                let variable = this.declare(parameter);
                this.store(variable, value, parameter.span);
                if !literal.variadic || index + 1 < literal.parameters.len() {
                    let declaration = this.scopes.add_parameter();
                    this.receive_home(declaration, parameter.span);
                }
            }
            match &literal.body {
                Body::Block(block) => {
                    this.outlined("block", block.span, |this| {
                        this.scoped(|this| this.statements(&block.statements));
                    });
                    this.return_nil(Span { start: block.span.end - 1, ..block.span });
                }
                Body::Expr(body) => {
                    let value = this.expression(body);
                    this.return_value(value, body.span);
                }
            }
        });
        self.holder = around;
        if let Some(variable) = declared {
            self.store(variable, closure, span);
        }
        closure
    }

    /// Builds a nested function with `body`, which must end in a return, and makes its closure here.
    fn closure(&mut self, name: Symbol, span: Span, body: impl FnOnce(&mut Self, FunctionId)) -> ValueId {
        let (here, handler) = (self.builder.current(), self.builder.handler.take());
        let function = self.builder.function(name, Some(self.builder.current_function()), span);
        self.builder.switch_to(self.builder.program.functions[function].entry);
        let outer = std::mem::replace(&mut self.frame, Frame::new(self.builder.position()));
        self.scoped(|this| body(this, function));
        self.frame = outer;
        self.builder.switch_to(here);
        self.builder.handler = handler;
        self.builder.emit(Op::Closure(function), &[], span)
    }

    /// Lowers a statement or a block, and records it in the outline.
    fn outlined(&mut self, kind: &'static str, span: Span, body: impl FnOnce(&mut Self)) {
        let around = self.holder;
        self.holder = self.builder.program.outline.add(PieceKind::Construct(kind), span, around);
        body(self);
        self.holder = around;
    }

    fn mention(&mut self, variable: VariableId, role: &'static str, span: Span) {
        self.builder.program.outline.add(PieceKind::Name(variable, role), span, self.holder);
    }

    fn return_value(&mut self, value: ValueId, span: Span) {
        let to = self.way_out();
        self.builder.leave(Op::Return, &[value], Some(to), span);
    }

    fn return_nil(&mut self, span: Span) {
        let nil = self.builder.constant(Constant::Nil, span);
        self.return_value(nil, span);
    }

    fn store(&mut self, variable: VariableId, value: ValueId, span: Span) -> ValueId {
        self.builder.emit(Op::Store(variable), &[value], span)
    }

    fn load(&mut self, variable: VariableId, span: Span) -> ValueId {
        self.builder.emit(Op::Load(variable), &[], span)
    }

    /// Reports something that parses but that Yak's compiler rejects, and stands in for it.
    fn refuse(&mut self, span: Span, problem: &str, operands: &[ValueId]) -> ValueId {
        let message = format!("{problem}{REFUSED}");
        self.diagnostics.push(Diagnostic::warning(span, message));
        self.builder.emit(Op::Invalid, operands, span)
    }
}
