//! Lets unknown code read and assign the top-level variables that other scripts, or a template, can.
//!
//! Other code may read every top-level name of a classic script. It may assign the variables that the script's
//! functions use or that start empty, and whatever another analysed file names or declares again.

use oxc::span::Span;

use super::Linker;
use crate::frontend::js::body::{Declared, IsScript, Shareable};
use crate::frontend::js::emit::Emit;
use crate::ir::Relocation;

impl Linker<'_> {
    pub(super) fn share(&mut self, top_level: &Shareable, to: &Relocation) {
        let company = &self.member().company;
        let is_script = match top_level.is_script {
            IsScript::Never => false,
            IsScript::IfLoaded => company.is_loaded,
            IsScript::IfUsed => company.is_loaded || !company.used.is_empty(),
            IsScript::Always => true,
        };
        if let Some((window, exports)) =
            top_level.this.filter(|(this, exports)| !is_script && this != exports)
        {
            self.builder.replace(to.value(window), to.value(exports));
        }
        for declared in &top_level.names {
            let (name, here) = (to.name(declared.name), self.builder.position());
            let is_among =
                |names: &[Box<str>]| names.iter().any(|it| &**it == self.builder.program.name(name));
            let is_named = declared.is_in_template || (is_script && is_among(&company.used));
            let is_assigned = match declared.kind {
                _ if !is_script && !is_named => continue,
                Declared::Constant => false,
                Declared::Definition => is_script && (is_named || is_among(&company.redeclared)),
                Declared::Scratch => is_named,
                Declared::Variable => true,
            };
            let variable = match declared.variable {
                Some(variable) => to.variable(variable),
                None => self.builder.variable(Some(name), to.span(declared.span), here),
            };
            let shared = &mut self.builder.program.variables[variable];
            (shared.visible, shared.exposed) = (true, shared.exposed || is_assigned);
            // An earlier script may have given it a value.
            if is_script && declared.is_var {
                let span = Span::empty(declared.span.start);
                let earlier = self.global("@script", span);
                self.store(variable, earlier, span);
            }
        }
    }
}
