//! What an import does and gives, now that the kind of its module is known: an ES module, CommonJS, or no file.

use oxc::span::Span;

use super::{Linker, Target};
use crate::frontend::js::body::{Import, Imported, host_module};
use crate::frontend::js::emit::{Emit, Key};
use crate::ir::{Container, Contents, Op, ValueId};
use crate::source::{Diagnostic, printable};

impl Linker<'_> {
    pub(super) fn file_of(&self, import: Import) -> Option<usize> {
        if let Target::File(file) = self.member().targets[import] { Some(file) } else { None }
    }

    fn is_commonjs(&self, import: Import) -> bool {
        self.file_of(import).is_some_and(|file| !self.is_es_module(file))
    }

    pub(super) fn module_object(&mut self, file: usize, span: Span) -> ValueId {
        self.load(self.slots[file].object, span)
    }

    /// The namespace, or `module.exports`.
    pub(super) fn exports_of(&mut self, file: usize, span: Span) -> ValueId {
        let object = self.module_object(file, span);
        if self.is_es_module(file) {
            object
        } else {
            self.surely(|this| this.get_named(object, "exports", span))
        }
    }

    pub(super) fn run_file(&mut self, file: usize, span: Span) {
        let main = self.load(self.slots[file].main, span);
        self.invoke(&[main], false, span);
    }

    pub(super) fn run(&mut self, import: Import, span: Span) {
        match &self.member().targets[import] {
            // The programmer wrote no such call, so it covers none of the text.
            &Target::File(file) => {
                self.reloaded.extend(self.builder.handler.map(|_| file));
                self.run_file(file, Span::empty(span.start));
            }
            Target::Apart => {}
            Target::Unusable(cause) => {
                let specifier = printable(&self.member().module.imports[import].specifier);
                let warning =
                    Diagnostic::warning(self.at(span), format!("cannot import `{specifier}`: {cause}"));
                self.diagnostics.push(warning.help("it counts as unknown code".to_owned()));
                self.run_unseen(Span::empty(span.start));
            }
        }
    }

    pub(super) fn export(&mut self, import: Import, imported: Imported, span: Span) -> ValueId {
        let file = self.file_of(import);
        let exports = match file {
            Some(file) => self.exports_of(file, span),
            None => self.global(host_module(&self.member().module.imports[import].specifier), span),
        };
        match (imported, file.map(|file| &self.members[file].module.interface)) {
            (Imported::Named(name), _) => self.get(exports, Key::Named(name), span),
            (Imported::Default, Some(it)) if it.is_es_module => self.get_named(exports, "default", span),
            // Node gives `module.exports`; compilers and bundlers give its `default`.
            (Imported::Default, Some(it)) if it.imitates_es_module => {
                let compiled = self.global("@compiled", span);
                self.replace_when(compiled, exports, span, |this| this.get_named(exports, "default", span))
            }
            _ => exports,
        }
    }

    pub(super) fn required(&mut self, import: Import, span: Span) -> ValueId {
        let value = self.export(import, Imported::Namespace, span);
        // It may be missing, which is what a `try` around it is for.
        if self.builder.handler.is_some() && self.file_of(import).is_none() {
            self.emit(Op::CheckAssigned, &[value], span);
        }
        value
    }

    /// For CommonJS, Node makes a namespace with a copy of the exports.
    pub(super) fn promised(&mut self, import: Import, span: Span) -> ValueId {
        let exports = self.export(import, Imported::Namespace, span);
        if !self.is_commonjs(import) {
            return exports;
        }
        let entry = [self.string("default", span), self.export(import, Imported::Default, span)];
        let object = self.emit(Op::New(Container::Object), &entry, span);
        self.emit(Op::Extend(Contents::Properties), &[object, exports], span);
        object
    }

    /// Node gives an ES module a copy of CommonJS's exports, where compilers and bundlers read them at each use.
    pub(super) fn bind(&mut self, bound: ValueId, import: Import, imported: Imported, span: Span) {
        if !self.is_commonjs(import) || !self.is_es_module(self.file) {
            return;
        }
        // Taken before the module has run, it has the right type and equals no later read.
        let copy = match imported {
            Imported::Default => return,
            Imported::Namespace => self.promised(import, span),
            Imported::Named(_) => self.export(import, imported, span),
        };
        let holders = [self.global("@native", span), copy].map(|value| {
            let holder = self.temporary(span);
            self.store(holder, value, span);
            holder
        });
        self.copies.insert(bound, holders);
    }

    pub(super) fn read(&mut self, bound: ValueId, import: Import, imported: Imported, span: Span) -> ValueId {
        let value = self.export(import, imported, span);
        let Some(&[is_native, copy]) = self.copies.get(&bound) else { return value };
        let is_native = self.load(is_native, span);
        self.replace_when(is_native, value, span, |this| this.load(copy, span))
    }
}
