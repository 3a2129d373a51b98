//! Strings, templates, arrays and objects, and the keys of properties.

use oxc::ast::ast::*;
use oxc::span::GetSpan;
use smallvec::SmallVec;

use super::context::Home;
use super::{Emit, Key, Lowering, Values};
use crate::frontend::js::specifier::plain_string;
use crate::ir::{Coercing, Constant, Container, Contents, Definition, Op, ValueId};
use crate::source::Symbol;

/// oxc writes a lone surrogate, and U+FFFD itself, as U+FFFD and four hex digits.
fn wtf8(escaped: &str) -> Vec<u8> {
    let mut parts = escaped.split('\u{FFFD}');
    let mut bytes = parts.next().unwrap_or_default().as_bytes().to_vec();
    for part in parts {
        let unit = part.get(..4).and_then(|digits| u16::from_str_radix(digits, 16).ok());
        let (unit, rest) = unit.map_or((0xFFFD, part), |unit| (unit, &part[4..]));
        bytes.extend(
            [0xE0 | (unit >> 12), 0x80 | (unit >> 6 & 0x3F), 0x80 | (unit & 0x3F)].map(|byte| byte as u8),
        );
        bytes.extend(rest.as_bytes());
    }
    bytes
}

/// An element of an array or of an argument list.
#[derive(Clone, Copy)]
pub(super) enum Element<'a> {
    One(&'a Expression<'a>),
    Spread(&'a SpreadElement<'a>),
    Hole(Span),
}

/// The name that a key spells, if it can be known without evaluating anything.
fn spelling<'a>(key: &'a PropertyKey<'a>) -> Option<std::borrow::Cow<'a, str>> {
    match key {
        PropertyKey::StaticIdentifier(name) => Some(name.name.as_str().into()),
        PropertyKey::NumericLiteral(number) => {
            Some(Constant::number(number.value).text().into_owned().into())
        }
        _ => plain_string(key.as_expression()?).map(Into::into),
    }
}

fn sets_prototype(property: &ObjectProperty<'_>) -> bool {
    let is_plain = !(property.computed || property.shorthand || property.method);
    is_plain && property.kind == PropertyKind::Init && property.key.is_specific_static_name("__proto__")
}

impl<'a> Lowering<'a> {
    pub(super) fn text_constant(&mut self, text: &'a str, has_surrogates: bool, span: Span) -> ValueId {
        match has_surrogates {
            true => self.constant(Constant::String(wtf8(text).into()), span),
            false => self.string(text, span),
        }
    }

    pub(super) fn pattern(&mut self, literal: &'a RegExpLiteral<'a>) -> ValueId {
        let text = self.builder.intern(Constant::String(self.text(literal.span).as_bytes().into()));
        self.emit(Op::New(Container::Pattern(text)), &[], literal.span)
    }

    pub(super) fn cooked(&mut self, part: &'a TemplateElement<'a>, span: Span) -> ValueId {
        match part.value.cooked {
            Some(text) => self.text_constant(text.as_str(), part.lone_surrogates, span),
            None => self.undefined(span),
        }
    }

    pub(super) fn template(&mut self, template: &'a TemplateLiteral<'a>) -> ValueId {
        if template.expressions.is_empty() {
            return self.cooked(&template.quasis[0], template.span);
        }
        let mut parts = Values::new();
        for (index, text) in template.quasis.iter().enumerate() {
            if !text.value.raw.is_empty() {
                parts.push(self.cooked(text, text.span));
            }
            if let Some(expression) = template.expressions.get(index) {
                let value = self.expression(expression);
                parts.push(self.coerce(Coercing::ToString, &[value], expression.span()));
            }
        }
        self.emit(Op::Template, &parts, template.span)
    }

    pub(super) fn array(&mut self, array: &'a ArrayExpression<'a>) -> ValueId {
        let elements = array.elements.iter().map(|element| match element {
            ArrayExpressionElement::SpreadElement(spread) => Element::Spread(spread),
            ArrayExpressionElement::Elision(hole) => Element::Hole(hole.span),
            _ => Element::One(element.to_expression()),
        });
        self.array_of(elements, array.span)
    }

    pub(super) fn array_of(&mut self, elements: impl Iterator<Item = Element<'a>>, span: Span) -> ValueId {
        let (mut array, mut run) = (None, Values::new());
        let mut flush = |this: &mut Self, run: &mut Values| {
            if array.is_none() || !run.is_empty() {
                let part = this.emit(Op::New(Container::Array), &std::mem::take(run), span);
                match array {
                    Some(array) => {
                        _ = this
                            .surely(|this| this.emit(Op::Extend(Contents::Elements), &[array, part], span))
                    }
                    None => array = Some(part),
                }
            }
            array.expect("it has just been made")
        };
        for element in elements {
            match element {
                Element::One(expression) => run.push(self.expression(expression)),
                Element::Hole(span) => run.push(self.undefined(span)),
                Element::Spread(spread) => {
                    let operands = [flush(self, &mut run), self.expression(&spread.argument)];
                    self.emit(Op::Extend(Contents::Elements), &operands, spread.span);
                }
            }
        }
        flush(self, &mut run)
    }

    /// The key in `object[key]`. Array indices stay operands, however they are written, and so do strings that
    /// look like the names of symbols.
    pub(super) fn computed_key(&mut self, key: &'a Expression<'a>) -> Key {
        match plain_string(key)
            .filter(|name| !name.starts_with(|c: char| c.is_ascii_digit()) && !name.starts_with("@@"))
        {
            Some(name) => self.named(name),
            None => self.well_known_symbol(key).unwrap_or_else(|| Key::Computed(self.expression(key))),
        }
    }

    pub(super) fn key(&mut self, key: &'a PropertyKey<'a>) -> Key {
        match key {
            PropertyKey::StaticIdentifier(name) => self.named(&name.name),
            PropertyKey::PrivateIdentifier(name) => Key::Named(self.private_name(name)),
            _ => self.computed_key(key.to_expression()),
        }
    }

    /// The name of a function that is the value of this key.
    pub(super) fn key_name(&mut self, written: &'a PropertyKey<'a>, key: Key) -> Option<Symbol> {
        match (written, key) {
            (PropertyKey::PrivateIdentifier(name), _) => Some(self.intern(self.text(name.span))),
            (_, Key::Named(name)) => Some(name),
            _ => spelling(written).map(|name| self.intern(&name)),
        }
    }

    /// The names of the leading properties that are plain values, unless one is repeated.
    fn leading_names(&mut self, object: &'a ObjectExpression<'a>) -> SmallVec<[Symbol; 8]> {
        let name = |property: &'a ObjectPropertyKind<'a>| {
            let property = property.as_property()?;
            let is_plain = property.kind == PropertyKind::Init && !sets_prototype(property);
            spelling(&property.key).filter(|_| is_plain).map(|name| self.intern(&name))
        };
        let names: SmallVec<[Symbol; 8]> = object.properties.iter().map_while(name).collect();
        let mut sorted = names.clone();
        sorted.sort_unstable();
        if sorted.windows(2).any(|pair| pair[0] == pair[1]) { SmallVec::new() } else { names }
    }

    pub(super) fn object(&mut self, literal: &'a ObjectExpression<'a>) -> ValueId {
        let span = literal.span;
        let is_method = |it: &&ObjectProperty| it.method || it.kind != PropertyKind::Init;
        let mut methods =
            literal.properties.iter().filter_map(ObjectPropertyKind::as_property).filter(is_method);
        let home =
            methods.any(|method| self.text(method.span).contains("super")).then(|| self.temporary(span));

        let (names, mut entries) = (self.leading_names(literal), Values::new());
        for (property, &name) in
            literal.properties.iter().filter_map(ObjectPropertyKind::as_property).zip(&names)
        {
            entries.push(match &property.key {
                PropertyKey::StaticIdentifier(key) => self.string(key.name.as_str(), key.span),
                key => self.spell(name, key.span()),
            });
            entries.push(self.property_value(property, Some(name), home.map(Home::Object)));
        }
        let object = self.emit(Op::New(Container::Object), &entries, span);
        home.into_iter().for_each(|home| self.store(home, object, span));

        for property in &literal.properties[names.len()..] {
            match property {
                ObjectPropertyKind::SpreadProperty(spread) => {
                    let source = self.expression(&spread.argument);
                    self.emit(Op::Extend(Contents::Properties), &[object, source], spread.span);
                }
                ObjectPropertyKind::ObjectProperty(property) if sets_prototype(property) => {
                    let prototype = self.expression(&property.value);
                    self.emit(Op::Inherit, &[object, prototype], property.span);
                }
                ObjectPropertyKind::ObjectProperty(property) => {
                    let key = self.key(&property.key);
                    let name = self.key_name(&property.key, key);
                    let value = self.property_value(property, name, home.map(Home::Object));
                    let definition = match property.kind {
                        PropertyKind::Init => Definition::Value,
                        PropertyKind::Get => Definition::Getter,
                        PropertyKind::Set => Definition::Setter,
                    };
                    let define = |access| Op::Define(access, definition);
                    self.access(define, object, key, Some(value), property.span);
                }
            }
        }
        object
    }

    fn property_value(
        &mut self,
        it: &'a ObjectProperty<'a>,
        name: Option<Symbol>,
        home: Option<Home>,
    ) -> ValueId {
        match &it.value {
            Expression::FunctionExpression(function) if it.method || it.kind != PropertyKind::Init => {
                self.function(function, name, home, it.span)
            }
            value => self.named_expression(value, name),
        }
    }
}
