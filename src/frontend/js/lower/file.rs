//! A file's trees into the body of its module.

use oxc::ast::ast::Program;
use oxc::semantic::Scoping;
use oxc::span::Span;

use super::scope::Scopes;
use super::{Emit, Lowering};
use crate::frontend::js::Request;
use crate::frontend::js::body::{Body, Failure, Link, Links};
use crate::frontend::js::declarations::declarations;
use crate::frontend::js::interface::Interface;
use crate::frontend::js::scripts::Surroundings;
use crate::ir::{self, Builder, Contents, Fragment, Op};
use crate::models::Models;
use crate::source::{self, FileId};

/// All that the lowering knows besides the trees and the models.
pub(in crate::frontend::js) struct File<'a> {
    pub path: &'a str,
    pub text: &'a str,
    pub digest: u64,
    pub interface: &'a Interface,
    pub surroundings: &'a Surroundings,
    /// The requests that do not name a module of the host's, sorted.
    pub imports: &'a [Request],
    /// Those, and such as only ask for types.
    pub own: &'a [Request],
}

/// A file that has failed has no trees, and exports unknown values.
pub(in crate::frontend::js) fn lower(
    file: &File<'_>,
    trees: &[(&Program<'_>, &Scoping)],
    failure: Option<Failure>,
    models: &Models,
) -> Body {
    let (mut builder, mut links) = (Builder::new(ir::Program::default()), Links::default());
    let span = source::Span::new(FileId(0), 0, file.text.trim_end().len());
    let name = builder.program.names.get_or_intern_static("main");
    builder.function(name, None, span);
    let empty = Scoping::default();
    // A component's default export is its compiler's. An ES module that exports nothing has none.
    let may_export_nothing = file.interface.may_be_es_module && !file.interface.names_commonjs;
    if file.surroundings.markup.is_some()
        || may_export_nothing
        || failure.as_ref().is_some_and(|it| !it.is_partial)
    {
        Lowering::new(&mut builder, &mut links, models, file, &empty).export_unknown();
    }
    if failure.is_some() {
        Lowering::new(&mut builder, &mut links, models, file, &empty).run_unseen(Span::empty(0));
    }
    for &(tree, scoping) in trees {
        let mut lowering = Lowering::new(&mut builder, &mut links, models, file, scoping);
        lowering.is_typescript = tree.source_type.is_typescript();
        lowering.note_live_variables(tree);
        if trees.len() == 1 {
            lowering.top_level(tree);
            continue;
        }
        // One script runs whether or not the one before it has failed.
        let span = Span::empty(tree.span.start);
        let runs = lowering.global("@script", span);
        lowering.when(runs, span, |this| this.top_level(tree));
    }
    Lowering::new(&mut builder, &mut links, models, file, &empty).return_undefined(Span::empty(span.end));
    let declarations =
        trees.iter().flat_map(|(tree, scoping)| declarations(tree, scoping, file.own)).collect();
    Body { code: Fragment::new(builder), links, declarations, failure }
}

impl<'a> Lowering<'a> {
    fn new(
        builder: &'a mut Builder,
        links: &'a mut Links,
        models: &'a Models,
        file: &'a File<'a>,
        scoping: &'a Scoping,
    ) -> Lowering<'a> {
        let (top_level, frame, context, private_names, class_keys, strings, host_members) =
            Default::default();
        Lowering {
            builder,
            links,
            models,
            file,
            scoping,
            is_typescript: false,
            scopes: Scopes::new(scoping),
            top_level,
            frame,
            context,
            private_names,
            class_keys,
            strings,
            host_members,
        }
    }

    fn export_unknown(&mut self) {
        let span = Span::empty(0);
        let (object, unknown) = (self.link(Link::Own, span), self.global(self.file.path, span));
        if self.file.interface.is_es_module {
            self.emit(Op::Extend(Contents::Properties), &[object, unknown], span);
        } else {
            let key = self.named("exports");
            self.set(object, key, unknown, span);
        }
    }
}
