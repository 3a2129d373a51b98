//! Makes a script inside markup say what runs, where a server or a compiler changes it first.
//!
//! What they put in is an unknown global. No rewrite adds a call, or moves anything that the user wrote.

use std::sync::LazyLock;

use oxc::allocator::{Allocator, ArenaVec, GetAllocator, TakeIn};
use oxc::ast::ast::*;
use oxc::ast::builder::AstBuilder;
use oxc::ast_visit::{VisitMut, walk_mut};
use oxc::span::GetSpan;
use regex::{Captures, Regex};
use rustc_hash::FxHashSet;

/// A tag of a server's template that prints a value.
static PRINTING: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?s)\{\{\{.+?\}\}\}|\{\{.+?\}\}|\{!!.+?!!\}|\[\[\$\{.+?\}\]\]|<%[=-].+?%>|<\?(?:=|php\s+echo\b).+?\?>")
        .expect("it is valid")
});
/// One in the same brackets that chooses or repeats text, as in Handlebars and Go.
static CONTROLLING: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^\{\{\{?[-~\s]*(?:[#/^]|(?:if|else|end|range|with|each|block|define)\b)")
        .expect("it is valid")
});
/// The start of any tag, or a variable that a build puts in.
static ANY_TAG: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"\{\{|\{%|\{!!|\[\[\$\{|<%|<\?(?:=|php)|\$\{|%[A-Z][A-Z0-9_]{2,}%").expect("it is valid")
});

/// Whether code that does not parse may do so once a server has rendered it.
pub(super) fn has_template_tags(code: &str) -> bool {
    ANY_TAG.find_iter(code).any(|tag| tag.as_str() != "${")
}

/// The code with an identifier of its own, of the same length, in the place of each tag that prints a value.
pub(super) fn fill_template_tags(code: &str) -> String {
    let mut count = 0_usize;
    let fill = |found: &Captures<'_>| {
        count += 1;
        match &found[0] {
            tag if CONTROLLING.is_match(tag) => tag.to_owned(),
            tag => format!("${:x}", count & 0xFFFF)
                .chars()
                .chain(std::iter::repeat('_'))
                .take(tag.len())
                .collect(),
        }
    };
    PRINTING.replace_all(code, fill).into_owned()
}

fn unknown<'a>(name: &str, span: Span, builder: &AstBuilder<'a>) -> Expression<'a> {
    Expression::new_identifier(span, builder.allocator().alloc_str(name), builder)
}

/// `name ? name : written`
fn or_unknown<'a>(name: &str, written: &mut Expression<'a>, builder: &AstBuilder<'a>) {
    let span = written.span();
    let [test, other] = [(); 2].map(|()| unknown(name, span, builder));
    *written = Expression::new_conditional_expression(span, test, other, written.take_in(builder), builder);
}

/// Makes the spans of a script count from the start of its file.
pub(super) fn shift(program: &mut Program<'_>, start: u32) {
    struct Shift(u32);
    impl VisitMut<'_> for Shift {
        fn visit_span(&mut self, span: &mut Span) {
            *span = Span::new(span.start + self.0, span.end + self.0);
        }
    }
    Shift(start).visit_program(program);
    program.comments.iter_mut().for_each(|comment| Shift(start).visit_span(&mut comment.span));
}

/// Makes each string of a page unknown that holds a tag of a template, as `"{{ mode }}"` does, or a byte of the
/// page's own encoding. Likewise a sample that Thymeleaf replaces, as in `/*[[${user}]]*/ null`.
pub(super) fn open_strings<'a>(program: &mut Program<'a>, text: &str, allocator: &'a Allocator) {
    struct Strings<'a, 't>(AstBuilder<'a>, &'t str);
    impl<'a> VisitMut<'a> for Strings<'a, '_> {
        fn visit_expression(&mut self, it: &mut Expression<'a>) {
            walk_mut::walk_expression(self, it);
            let has_tag = |span: Span| {
                self.1
                    .get(span.start as usize..span.end as usize)
                    .is_some_and(|it| ANY_TAG.is_match(it) || it.contains('\u{FFFD}'))
            };
            let is_open = match it {
                Expression::StringLiteral(literal) => has_tag(literal.span),
                Expression::TemplateLiteral(literal) => {
                    literal.quasis.iter().any(|quasi| has_tag(quasi.span))
                }
                _ => false,
            };
            let before = self.1.get(..it.span().start as usize).unwrap_or_default().trim_end();
            let is_sample = (it.is_literal()
                || matches!(it, Expression::ArrayExpression(_) | Expression::ObjectExpression(_)))
                && (before.ends_with("]]*/") || before.ends_with(")]*/"));
            if is_open || is_sample {
                or_unknown(&format!("@template.{}", it.span().start), it, &self.0);
            }
        }

        fn visit_property_key(&mut self, it: &mut PropertyKey<'a>) {
            if !matches!(it, PropertyKey::StringLiteral(_)) {
                walk_mut::walk_property_key(self, it);
            }
        }
    }
    Strings(AstBuilder::new(allocator), text).visit_program(program);
}

/// In Svelte, the parent gives the value of a variable that is exported, and `$: ...` runs again at any time.
pub(super) fn compile_svelte<'a>(program: &mut Program<'a>, allocator: &'a Allocator) {
    let builder = &AstBuilder::new(allocator);
    let mut listed = FxHashSet::default();
    for statement in &program.body {
        if let Statement::ExportNamedDeclaration(export) = statement {
            listed.extend(export.specifiers.iter().map(|specifier| specifier.local.name().as_str()));
        }
    }
    for statement in &mut program.body {
        let (variables, is_exported) = match statement {
            Statement::LabeledStatement(labelled) if labelled.label.name == "$" => {
                *statement = escaping(statement.take_in(builder), builder);
                continue;
            }
            Statement::VariableDeclaration(variables) => (variables, false),
            Statement::ExportDeclaration(export) => match &mut export.declaration {
                Declaration::VariableDeclaration(variables) => (variables, true),
                _ => continue,
            },
            _ => continue,
        };
        let is_variable = !variables.kind.is_const();
        for declarator in variables.declarations.iter_mut().filter(|_| is_variable) {
            let Some(id) = declarator.id.get_binding_identifier() else { continue };
            if is_exported || listed.contains(id.name.as_str()) {
                let (name, span) = (format!("$$props.{}", id.name), id.span);
                match &mut declarator.init {
                    Some(default) => or_unknown(&name, default, builder),
                    None => declarator.init = Some(unknown(&name, span, builder)),
                }
            }
        }
    }
}

/// `$$reactive = () => { statement }`
fn escaping<'a>(statement: Statement<'a>, builder: &AstBuilder<'a>) -> Statement<'a> {
    let span = statement.span();
    let kind = FormalParameterKind::ArrowFormalParameters;
    let parameters = FormalParameters::boxed(span, kind, ArenaVec::new_in(builder), None, builder);
    let body = ArrowFunctionBody::new_function_body(span, ArenaVec::new_in(builder), [statement], builder);
    let function =
        Expression::new_arrow_function_expression(span, false, None, parameters, None, body, builder);
    let target = AssignmentTarget::new_assignment_target_identifier(span, "$$reactive", builder);
    let assignment =
        Expression::new_assignment_expression(span, AssignmentOperator::Assign, target, function, builder);
    Statement::new_expression_statement(span, assignment, builder)
}
