//! `include`, which compiles another file in place.

use super::Lowering;
use crate::frontend::Status;
use crate::frontend::yak::parse;
use crate::ir::{CallForm, Constant, Op};
use crate::source::{Diagnostic, Span};

impl Lowering<'_> {
    pub(super) fn include(&mut self, written: &str, span: Span) {
        let sources = &self.builder.program.sources;
        let (path, text) = match (self.read_include)(sources.file(span.file).path(), written) {
            Ok(found) => found,
            Err(cause) => {
                let warning = Diagnostic::warning(span, format!("cannot include `{written}`: {cause}"));
                self.diagnostics.push(warning.help("it counts as unknown code".to_owned()));
                return self.unknown_code(written, span);
            }
        };
        if sources.files().any(|(_, file)| file.path() == path || (file.text() == &*text && !text.is_empty()))
        {
            self.refuse(span, &format!("`{written}` is included twice"), &[]);
            return;
        }
        if sources.files().len() > self.limits.includes {
            if std::mem::replace(&mut self.status, Status::Limited) == Status::Ok {
                let message = format!("the program includes more than {} files", self.limits.includes);
                let help = "raise the limit with `--max-includes`".to_owned();
                self.diagnostics.push(Diagnostic::error(span, message).help(help));
            }
            return;
        }
        let program = &mut self.builder.program;
        let file = program.sources.add(path, text);
        let (parsed, status) = parse(program, file, self.scopes.depth(), self.limits.nesting);
        self.diagnostics.extend(parsed.diagnostics);
        if status == Status::Ok {
            self.statements(&parsed.statements);
        } else {
            self.broken_includes.push((file, status));
            self.unknown_code(written, span);
        }
    }

    /// Stands in for a file that we cannot read: like `eval`, it may do anything in this scope.
    fn unknown_code(&mut self, written: &str, span: Span) {
        self.scopes.expose();
        let name = self.builder.program.names.get_or_intern_static("include");
        let callee = self.builder.emit(Op::Global(name), &[], span);
        let path = self.builder.constant(Constant::String(written.as_bytes().into()), span);
        self.builder.emit(Op::Call(CallForm::default()), &[callee, path], span);
    }
}
