//! What `this`, `arguments` and `super` mean where the code stands. Functions and classes both set it.

use oxc::ast::ast::{Class, FormalParameters};
use oxc::span::Span;

use super::Lowering;
use super::scope::Held;
use crate::ir::{Op, ValueId, VariableId};

/// What an arrow function takes over from the code around it.
#[derive(Clone, Copy, Default)]
pub(super) struct Context<'a> {
    pub this: Option<Held>,
    pub arguments: Option<Held>,
    pub home: Option<Home>,
    /// In a constructor, what `super(...)` must do.
    pub construction: Option<Construction<'a>>,
}

/// Where `super.key` looks.
#[derive(Clone, Copy)]
pub(super) enum Home {
    /// In the prototype of the object literal that this variable holds.
    Object(VariableId),
    /// In the parent class if the member is static, and else in its `prototype`.
    Class { parent: Option<Held>, is_static: bool },
}

/// What a constructor does besides its body.
#[derive(Clone, Copy)]
pub(super) struct Construction<'a> {
    pub parent: Option<Held>,
    pub parameters: Option<&'a FormalParameters<'a>>,
    pub class: &'a Class<'a>,
    /// Where the class's keys start in [`Lowering::class_keys`].
    pub keys: usize,
    /// A function that defines the fields, if there are several `super(...)` to do that after.
    pub initializer: Option<Held>,
}

impl Lowering<'_> {
    /// Gives the function that has just begun a `this` and `arguments` of its own.
    pub(super) fn begin_context(&mut self, home: Option<Home>, span: Span) {
        let this = Some(self.hold_lazily(Op::This, span));
        let arguments = Some(self.hold_lazily(Op::Arguments, span));
        self.context = Context { this, arguments, home, construction: None };
    }

    pub(super) fn this(&mut self, span: Span) -> ValueId {
        let this = self.held(self.context.this.expect("top-level code has a `this`"), span);
        let is_given = self.is_strict() && self.context.arguments.is_some();
        if is_given { this } else { self.unless_in_es_module(this, span) }
    }
}
