//! The ways in which a file writes which module it wants.

use oxc::ast::ast::*;

/// A module that a file asks for. One specifier may stand for a different file in each form.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Request {
    pub specifier: Box<str>,
    pub form: Form,
}

/// How a request is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum Form {
    /// `import ... from` or `export ... from`, which TypeScript may compile to `require`.
    Declaration,
    /// `import()`
    ImportCall,
    Require,
    /// `require` of a computed specifier. A file asks for a [pattern](pattern_of), and gets the specifiers that fit.
    Computed,
    /// `import type`, which loads nothing.
    Type,
}

impl Request {
    /// Its index among sorted requests.
    pub(super) fn find(requests: &[Request], specifier: &str, form: Form) -> Option<usize> {
        requests.binary_search_by(|it| (&*it.specifier, it.form).cmp(&(specifier, form))).ok()
    }
}

/// The text of a string, or of a template with no substitution.
pub(super) fn plain_string<'a>(expression: &Expression<'a>) -> Option<&'a str> {
    match expression.get_inner_expression() {
        Expression::StringLiteral(literal) if !literal.lone_surrogates => Some(literal.value.as_str()),
        Expression::TemplateLiteral(literal) if !literal.quasis[0].lone_surrogates => {
            literal.single_quasi().map(|text| text.as_str())
        }
        _ => None,
    }
}

/// The name and the specifier in `require("specifier")`.
pub(super) fn as_require<'a>(call: &'a CallExpression<'a>) -> Option<(&'a IdentifierReference<'a>, &'a str)> {
    let (name, argument) = required_expression(call)?;
    Some((name, plain_string(argument)?))
}

/// The name and the argument in `require(argument)`.
pub(super) fn required_expression<'a>(
    call: &'a CallExpression<'a>,
) -> Option<(&'a IdentifierReference<'a>, &'a Expression<'a>)> {
    let (Expression::Identifier(name), [argument]) = (&call.callee, call.arguments.as_slice()) else {
        return None;
    };
    Some((name, argument.as_expression().filter(|_| name.name == "require")?))
}

/// What a relative specifier with one computed part has before and after that, as in `"./drivers/" + name`.
pub(super) fn pattern_of<'a>(specifier: &Expression<'a>) -> Option<(&'a str, &'a str)> {
    let sum = |it: &'_ Expression<'a>| match it.get_inner_expression() {
        Expression::BinaryExpression(sum) if sum.operator == BinaryOperator::Addition => {
            plain_string(&sum.left)
        }
        _ => None,
    };
    let parts = match specifier.get_inner_expression() {
        Expression::TemplateLiteral(template) if let [start, end] = &template.quasis[..] => {
            (start.value.cooked?.as_str(), end.value.cooked?.as_str())
        }
        Expression::BinaryExpression(outer) if outer.operator == BinaryOperator::Addition => {
            match sum(&outer.left) {
                Some(start) => (start, plain_string(&outer.right)?),
                None => (plain_string(&outer.left)?, ""),
            }
        }
        _ => return None,
    };
    Some(parts)
        .filter(|(start, _)| (start.starts_with("./") || start.starts_with("../")) && !start.contains('*'))
}

/// `__dirname + "/x"`, the same as a template, or `path.join(__dirname, "x")`, as it is spelt.
pub(super) struct OwnPath<'a> {
    /// `./x`
    pub specifier: String,
    pub folder: &'a IdentifierReference<'a>,
    /// The `path` of `path.join`.
    pub library: Option<&'a Expression<'a>>,
}

impl<'a> OwnPath<'a> {
    pub fn of(path: &'a Expression<'a>) -> Option<OwnPath<'a>> {
        let (folder, rest, library) = match path.get_inner_expression() {
            Expression::BinaryExpression(sum) if sum.operator == BinaryOperator::Addition => {
                (&sum.left, plain_string(&sum.right)?.to_owned(), None)
            }
            Expression::TemplateLiteral(template) => {
                match (&template.quasis[..], &template.expressions[..]) {
                    ([start, rest], [folder]) if start.value.raw.is_empty() => {
                        (folder, rest.value.cooked?.to_string(), None)
                    }
                    _ => return None,
                }
            }
            Expression::CallExpression(call) => {
                let (Expression::StaticMemberExpression(callee), [folder, parts @ ..]) =
                    (&call.callee, &call.arguments[..])
                else {
                    return None;
                };
                let parts: Vec<&str> =
                    parts.iter().map(|it| plain_string(it.as_expression()?)).collect::<Option<_>>()?;
                // `resolve` starts again at a part that is absolute.
                let joins = callee.property.name == "join"
                    || (callee.property.name == "resolve" && !parts.iter().any(|it| it.starts_with('/')));
                let folder = folder.as_expression().filter(|_| joins && !parts.is_empty())?;
                (folder, format!("/{}", parts.join("/")), Some(&callee.object))
            }
            _ => return None,
        };
        let folder =
            folder.get_identifier_reference().filter(|it| it.name == "__dirname" && rest.starts_with('/'))?;
        Some(OwnPath { specifier: format!(".{rest}"), folder, library })
    }
}
