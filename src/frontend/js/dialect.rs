//! Which grammar a file is read with: by its name, its first line, or Flow's pragma.

use std::path::Path;
use std::sync::LazyLock;

use oxc::ast::AstKind;
use oxc::ast::ast::Program;
use oxc::ast_visit::Visit;
use oxc::span::{GetSpan, SourceType, Span};
use regex::Regex;

use crate::frontend::shebang;

/// The one error of a Flow file that cannot be analysed.
pub(crate) const FLOW: &str = "this file is written in Flow, and cannot be read as TypeScript";

/// JavaScript, which may always hold JSX.
pub(super) const JAVASCRIPT: SourceType = SourceType::unambiguous().with_jsx(true);

pub(super) fn extension(path: &str) -> String {
    Path::new(path).extension().unwrap_or_default().to_string_lossy().to_ascii_lowercase()
}

/// The dialect of an extension, or of a script's `lang`.
pub(super) fn named(extension: &str) -> Option<SourceType> {
    SourceType::from_extension(extension).ok().map(|it| it.with_jsx(it.is_javascript()))
}

pub(crate) fn is_typescript(path: &str) -> bool {
    named(&extension(path)).is_some_and(SourceType::is_typescript)
}

/// Whether the file only declares types, as `x.d.ts` does.
pub(crate) fn is_declaration_file(path: &str) -> bool {
    SourceType::from_path(path).is_ok_and(SourceType::is_typescript_definition)
}

fn runs_typescript(program: &str) -> bool {
    program.starts_with("ts-node") || ["tsx", "bun", "deno"].contains(&program)
}

/// Whether the program that a shebang names runs JavaScript or TypeScript.
pub(crate) fn is_runtime(program: &str) -> bool {
    ["node", "nodejs", "babel-node", "zx"].contains(&program) || runs_typescript(program)
}

/// The dialect of a file that is all code.
pub(super) fn of_file(path: &str, text: &str) -> SourceType {
    let by_shebang = || named("ts").filter(|_| shebang(text).any(runs_typescript));
    named(&extension(path)).or_else(by_shebang).unwrap_or(JAVASCRIPT)
}

/// Whether the comments before the first statement have `@flow` or `@noflow`.
pub(super) fn has_flow_pragma(code: &str) -> bool {
    static HEAD: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"^(?:#!.*)?(?:\s|//.*|/\*(?s:.*?)\*/|["']use [a-z ]+["'];?)*"#).expect("it is valid")
    });
    static PRAGMA: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"[\s/*]@(?:no)?flow(?:[\s*]|$)").expect("it is valid"));
    (code.contains("@flow") || code.contains("@noflow"))
        && HEAD.find(code).is_some_and(|head| PRAGMA.is_match(head.as_str()))
}

/// The first construct of a tree of TypeScript that means something else in Flow.
pub(super) fn unlike_flow(program: &Program<'_>) -> Option<Span> {
    struct Search(Option<Span>);
    impl<'a> Visit<'a> for Search {
        fn enter_node(&mut self, node: AstKind<'a>) {
            let differs = match node {
                // In Flow, an enum's members are strings, `<a>b` is JSX, and `a<b>` at the end of a line compares.
                AstKind::TSEnumDeclaration(_)
                | AstKind::TSTypeAssertion(_)
                | AstKind::TSInstantiationExpression(_) => true,
                // In Flow, a bare field is defined.
                AstKind::PropertyDefinition(field) => {
                    field.value.is_none() && field.type_annotation.is_none()
                }
                _ => false,
            };
            self.0 = self.0.or(differs.then(|| node.span()));
        }
    }
    let mut search = Search(None);
    search.visit_program(program);
    search.0
}
