//! The decorators of a program, each with the instruction that gives it.

use rustc_hash::FxHashMap;

use super::Analysis;
use crate::ir::{Declared, ValueId};
use crate::source::Span;

pub(crate) struct Decorator<'a> {
    /// The expression after the `@`.
    pub value: ValueId,
    /// That of the class, method or parameter that it stands before. For a field it is the class's.
    pub target: Span,
    pub class: Span,
    pub field: Option<&'a str>,
}

impl Analysis<'_> {
    pub fn decorators(&self) -> Vec<Decorator<'_>> {
        let program = &self.program;
        let written = program.declarations.iter().filter_map(|it| match &it.kind {
            Declared::Decorator { target, class, field } => {
                Some((it.span, (target, class, field.as_deref())))
            }
            _ => None,
        });
        let written: FxHashMap<Span, _> = written.collect();
        let applied = |(_, instruction): (_, &crate::ir::Instruction)| {
            let (call, file) = (instruction.as_call()?, instruction.span.file);
            let &(target, class, field) = written.get(&instruction.span)?;
            let [target, class] = [target, class].map(|&span| Span { file, ..span });
            Some(Decorator { value: *call.arguments.first()?, target, class, field })
        };
        program.values.iter_enumerated().filter(|_| !written.is_empty()).filter_map(applied).collect()
    }
}
