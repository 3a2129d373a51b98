//! A pattern in JavaScript, from oxc's syntax tree.

use std::ops::Range;

use oxc::allocator::Allocator;
use oxc::ast::ast::*;
use oxc::parser::{ParseOptions, Parser};
use oxc::span::{GetSpan, SourceType};

use super::lower::binary_operator;
use super::parse::errors;
use super::specifier::{as_require, plain_string};
use crate::frontend::pattern::{Fault, Pattern, Reader, Shape};
use crate::ir::Constant;
use crate::source::FileId;

type Read<T = Pattern> = Result<T, Fault>;

fn range(node: &impl GetSpan) -> Range<usize> {
    node.span().start as usize..node.span().end as usize
}

fn text(text: &str) -> Shape {
    Shape::Constant(Constant::String(text.as_bytes().into()))
}

fn module(specifier: &str) -> Shape {
    Shape::Module(specifier.strip_prefix("node:").unwrap_or(specifier).to_owned())
}

pub(in crate::frontend) fn read_pattern(code: &str, reader: Reader<'_>) -> Read {
    let (allocator, options) =
        (Allocator::default(), ParseOptions { preserve_parens: false, ..Default::default() });
    let parsed = Parser::new(&allocator, code, SourceType::tsx().with_module(true))
        .with_options(options)
        .parse_expression();
    match parsed {
        Ok(tree)
            if code[range(&tree).end..].trim_matches(|c: char| c.is_whitespace() || c == ')').is_empty() =>
        {
            expression(&tree, reader)
        }
        Ok(tree) => Err(Fault::new(
            range(&tree).end..code.len(),
            "a pattern is one expression",
            "join several patterns with `,` in a rule",
        )),
        Err(found) => {
            let first = errors(&found, FileId::default(), code).into_iter().next();
            let (at, message) =
                first.map_or((0..code.len(), String::new()), |it| (it.span.range(), it.message));
            let help = "a pattern is one expression, in which `$name` is any value and `...` is any further arguments or entries";
            Err(Fault::new(at, format!("this is no JavaScript expression: {message}"), help))
        }
    }
}

fn expression(node: &Expression<'_>, reader: Reader<'_>) -> Read {
    let (node, at) = (node.get_inner_expression(), range(node));
    let reader = reader.inside(&at)?;
    let inner = |node| expression(node, reader);
    let both = |left, right| Ok(Box::new([inner(left)?, inner(right)?]));
    let shape = match node {
        Expression::Identifier(it) if it.name == "undefined" => Shape::Constant(Constant::Undefined),
        Expression::Identifier(it) if it.name == "NaN" => Shape::Constant(Constant::number(f64::NAN)),
        Expression::Identifier(it) if it.name == "Infinity" => {
            Shape::Constant(Constant::number(f64::INFINITY))
        }
        Expression::Identifier(_) | Expression::ThisExpression(_) => return Ok(reader.name(range(node))),
        Expression::BooleanLiteral(it) => Shape::Constant(Constant::Bool(it.value)),
        Expression::NullLiteral(_) => Shape::Constant(Constant::Null),
        Expression::NumericLiteral(it) => Shape::Constant(Constant::number(it.value)),
        Expression::BigIntLiteral(it) => Shape::Constant(Constant::BigInt(it.value.as_str().into())),
        Expression::StringLiteral(it) => text(&it.value),
        Expression::RegExpLiteral(_) => {
            let (pattern, flags) = reader.code[range(node)][1..].rsplit_once('/').unwrap_or_default();
            Shape::Regex(pattern.to_owned(), flags.to_owned())
        }
        Expression::TemplateLiteral(it) => template(it, reader)?,
        Expression::TaggedTemplateExpression(it) => tagged(it, reader)?,
        Expression::CallExpression(it) => call(it, reader)?,
        Expression::ImportExpression(it) => match plain_string(&it.source) {
            Some(specifier) => module(specifier),
            None => {
                let callee = Box::new(reader.name(at.start..at.start + "import".len()));
                Shape::Call { callee, arguments: vec![inner(&it.source)?], is_new: false, unwraps: false }
            }
        },
        Expression::NewExpression(it) => Shape::Call {
            callee: Box::new(inner(&it.callee)?),
            arguments: arguments(&it.arguments, reader)?,
            is_new: true,
            unwraps: false,
        },
        Expression::ChainExpression(it) => match &it.expression {
            ChainElement::CallExpression(it) => call(it, reader)?,
            ChainElement::TSNonNullExpression(it) => return inner(&it.expression),
            other => member(other.to_member_expression(), reader)?,
        },
        _ if let Some(it) = node.as_member_expression() => member(it, reader)?,
        Expression::UnaryExpression(it) => unary(it, inner(&it.argument)?)?,
        Expression::BinaryExpression(it) => {
            Shape::Binary(binary_operator(it.operator).spelling().0, both(&it.left, &it.right)?)
        }
        Expression::LogicalExpression(it) => Shape::Choice(it.operator.as_str(), both(&it.left, &it.right)?),
        Expression::ConditionalExpression(it) => {
            Shape::Conditional(Box::new([inner(&it.test)?, inner(&it.consequent)?, inner(&it.alternate)?]))
        }
        Expression::AwaitExpression(it) => Shape::Await(Box::new(inner(&it.argument)?)),
        Expression::AssignmentExpression(it) if it.operator.is_logical() => {
            return Err(Fault::unsupported(at, "a logical assignment"));
        }
        Expression::AssignmentExpression(it) => {
            let target = match it.left.as_member_expression() {
                Some(target) => member(target, reader)?,
                None => Shape::Any,
            };
            let operator = it.operator.to_binary_operator().map(|it| binary_operator(it).spelling().0);
            Shape::Assign(
                operator,
                Box::new([Pattern { at: range(&it.left), shape: target }, inner(&it.right)?]),
            )
        }
        Expression::ArrayExpression(it) => {
            let element = |it: &ArrayExpressionElement<'_>| match it.as_expression() {
                Some(it) => expression(it, reader),
                None => Err(no_spread(range(it))),
            };
            Shape::List(it.elements.iter().map(element).collect::<Read<_>>()?)
        }
        Expression::ObjectExpression(it) => {
            Shape::Object(it.properties.iter().map(|it| entry(it, reader)).collect::<Read<_>>()?)
        }
        Expression::JSXElement(it) => element(it, reader)?,
        Expression::ArrowFunctionExpression(_) | Expression::FunctionExpression(_) => {
            return Err(Fault::unsupported(at, "a function"));
        }
        Expression::ClassExpression(_) => return Err(Fault::unsupported(at, "a class")),
        _ => return Err(Fault::unsupported(at, "this kind of expression")),
    };
    Ok(Pattern { at, shape })
}

fn no_spread(at: Range<usize>) -> Fault {
    Fault::new(
        at,
        "a pattern cannot match a spread",
        "write `...` alone for any further arguments or entries",
    )
}

fn arguments(given: &[Argument<'_>], reader: Reader<'_>) -> Read<Vec<Pattern>> {
    given
        .iter()
        .map(|it| expression(it.as_expression().ok_or_else(|| no_spread(range(it)))?, reader))
        .collect()
}

fn call(it: &CallExpression<'_>, reader: Reader<'_>) -> Read<Shape> {
    if let Some((_, specifier)) = as_require(it) {
        return Ok(module(specifier));
    }
    let callee = Box::new(expression(&it.callee, reader)?);
    Ok(Shape::Call { callee, arguments: arguments(&it.arguments, reader)?, is_new: false, unwraps: false })
}

fn member(it: &MemberExpression<'_>, reader: Reader<'_>) -> Read<Shape> {
    let object = expression(it.object(), reader)?;
    Ok(match it {
        MemberExpression::StaticMemberExpression(it) => {
            Shape::Member(Box::new([object, reader.name(range(&it.property))]))
        }
        MemberExpression::PrivateFieldExpression(it) => {
            let help = "ask `member_get`, in which its name starts with `#`";
            return Err(Fault::new(range(&it.field), "a pattern cannot match a private member", help));
        }
        MemberExpression::ComputedMemberExpression(it) => {
            Shape::Index(Box::new([object, expression(&it.expression, reader)?]))
        }
    })
}

fn unary(it: &UnaryExpression<'_>, operand: Pattern) -> Read<Shape> {
    let opcode = match (it.operator, &operand.shape) {
        (UnaryOperator::UnaryNegation, &Shape::Constant(Constant::Number(bits))) => {
            return Ok(Shape::Constant(Constant::number(-f64::from_bits(bits))));
        }
        (UnaryOperator::Void, Shape::Constant(_)) => return Ok(Shape::Constant(Constant::Undefined)),
        (UnaryOperator::UnaryNegation, _) => "negate",
        (UnaryOperator::UnaryPlus, _) => "plus",
        (UnaryOperator::LogicalNot, _) => "not",
        (UnaryOperator::BitwiseNot, _) => "complement",
        (UnaryOperator::Typeof, _) => "typeof",
        (other, _) => return Err(Fault::unsupported(range(it), &format!("`{}`", other.as_str()))),
    };
    Ok(Shape::Unary(opcode, Box::new(operand)))
}

fn piece(it: &TemplateElement<'_>) -> Pattern {
    Pattern { at: range(it), shape: text(it.value.cooked.as_deref().unwrap_or(&it.value.raw)) }
}

fn template(it: &TemplateLiteral<'_>, reader: Reader<'_>) -> Read<Shape> {
    if let [only] = &it.quasis[..] {
        return Ok(piece(only).shape);
    }
    let mut parts = Vec::new();
    for (index, quasi) in it.quasis.iter().enumerate() {
        parts.extend((!quasi.value.raw.is_empty()).then(|| piece(quasi)));
        parts.extend(it.expressions.get(index).map(|it| expression(it, reader)).transpose()?);
    }
    Ok(Shape::Template(parts))
}

/// The tag is called with the list of the texts, and then with the values.
fn tagged(it: &TaggedTemplateExpression<'_>, reader: Reader<'_>) -> Read<Shape> {
    let values: Vec<Pattern> =
        it.quasi.expressions.iter().map(|it| expression(it, reader)).collect::<Read<_>>()?;
    let texts = match values.iter().any(|it| matches!(it.shape, Shape::Gap)) {
        true if it.quasi.quasis.iter().any(|it| !it.value.raw.is_empty()) => {
            return Err(Fault::new(
                range(&it.quasi),
                "a tagged template cannot have both texts and `${...}`",
                "leave out the texts",
            ));
        }
        true => vec![Pattern { at: range(&it.quasi), shape: Shape::Gap }],
        false => it.quasi.quasis.iter().map(piece).collect(),
    };
    let arguments =
        [Pattern { at: range(&it.quasi), shape: Shape::Strings(texts) }].into_iter().chain(values).collect();
    Ok(Shape::Call {
        callee: Box::new(expression(&it.tag, reader)?),
        arguments,
        is_new: false,
        unwraps: false,
    })
}

fn entry(it: &ObjectPropertyKind<'_>, reader: Reader<'_>) -> Read<[Pattern; 2]> {
    let ObjectPropertyKind::ObjectProperty(property) = it else { return Err(no_spread(range(it))) };
    let key = match (&property.key, property.key.static_name()) {
        (PropertyKey::StaticIdentifier(name), _) => reader.name(range(&**name)),
        (key, Some(name)) => Pattern { at: range(key), shape: Shape::Name(name.into_owned()) },
        (key, None) => return Err(Fault::unsupported(range(key), "a computed key")),
    };
    Ok([key, expression(&property.value, reader)?])
}

fn element(it: &JSXElement<'_>, reader: Reader<'_>) -> Read<Shape> {
    if let Some(child) =
        it.children.iter().find(|&child| !["", "..."].contains(&reader.code[range(child)].trim()))
    {
        return Err(Fault::new(
            range(child),
            "a pattern cannot match an element's children",
            "leave them out, or write `...`",
        ));
    }
    let tag = range(&it.opening_element.name);
    if reader.code[tag.clone()].contains('.') && reader.code[tag.clone()].contains('$') {
        return Err(Fault::new(tag, "a pattern cannot match a part of a tag", "capture the whole tag"));
    }
    let attribute = |item: &JSXAttributeItem<'_>| {
        let JSXAttributeItem::Attribute(it) = item else { return Err(no_spread(range(item))) };
        let value = match &it.value {
            None => Pattern { at: range(item), shape: Shape::Constant(Constant::Bool(true)) },
            Some(JSXAttributeValue::StringLiteral(it)) => {
                Pattern { at: range(&**it), shape: text(&super::jsx_text::decoded(&it.value)) }
            }
            Some(JSXAttributeValue::ExpressionContainer(it))
                if let Some(it) = it.expression.as_expression() =>
            {
                expression(it, reader)?
            }
            Some(other) => return Err(Fault::unsupported(range(other), "this kind of attribute")),
        };
        Ok([reader.name(range(&it.name)), value])
    };
    let attributes = it.opening_element.attributes.iter().map(attribute).collect::<Read<_>>()?;
    Ok(Shape::Element(Box::new(reader.name(tag)), attributes))
}
