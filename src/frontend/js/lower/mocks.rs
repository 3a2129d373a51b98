//! The calls and assignments by which a test, or any other code, may replace a module or load it anew.

use oxc::ast::ast::*;

use super::scope::Meaning;
use super::{Key, Lowering};
use crate::frontend::js::body::{Imported, Mock};
use crate::frontend::js::specifier::plain_string;
use crate::models::{Intrinsic, Item};

/// The members of Node's `Module`, and of its prototype, that decide what every `require` gives.
const LOADER: [&str; 4] = ["_load", "_resolveFilename", "_cache", "require"];

impl<'a> Lowering<'a> {
    /// Notes a call such as `jest.mock("fs")`, or any that is given the relative path of a module.
    pub(super) fn note_mock(&mut self, call: &'a CallExpression<'a>) {
        if let [object, member, ..] = &call.arguments[..]
            && let (Some(object), Some(name)) =
                (object.as_expression(), member.as_expression().and_then(plain_string))
        {
            self.note_replaced_member(object, name);
            self.note_stub(object);
        }
        let specifier = call.arguments.first().and_then(|first| match first.as_expression()? {
            Expression::ImportExpression(import) => plain_string(&import.source),
            other => plain_string(other),
        });
        let is_relative = |it: &&str| matches!(it.split('/').next(), Some("." | ".."));
        let is_import = matches!(call.arguments.first(), Some(Argument::ImportExpression(_)));
        let mock = match specifier.filter(is_relative) {
            Some(path) if !is_import || self.is_mock(call) => Mock::Path(path.into()),
            _ if !self.is_mock(call) => return,
            _ => specifier.map_or(Mock::Imports, |specifier| Mock::Specifier(specifier.into())),
        };
        self.links.mocks.push(mock);
    }

    /// Notes that a property of `object` is assigned or deleted, if that may be a module or a part of Node's loader.
    pub(super) fn note_loader_assigned(&mut self, object: &'a Expression<'a>, key: Key) {
        self.note_stub(object);
        match (object, key) {
            // An entry of `Module._cache` is a module.
            (Expression::StaticMemberExpression(it), _) if it.property.name == "_cache" => {
                self.note_replaced_member(&it.object, "_cache");
            }
            (_, Key::Named(name)) => {
                let name = self.builder.program.name(name);
                if let Some(member) = LOADER.into_iter().find(|&member| member == name) {
                    self.note_replaced_member(object, member);
                }
            }
            _ => {}
        }
    }

    /// Notes that a member of `object` may be replaced, if that is all that a file of the program exports.
    fn note_stub(&mut self, object: &'a Expression<'a>) {
        if let Expression::Identifier(name) = object.get_inner_expression()
            && let Some(Meaning::Import(_, Imported::Default | Imported::Named(_))) =
                self.meaning(self.name(name))
        {
            return;
        }
        let module = self.possible_host(object).filter(|it| !it.is_global).map(|it| self.host_name(it));
        let own = module.filter(|&module| self.file.imports.iter().any(|it| &*it.specifier == module));
        self.links.mocks.extend(own.map(|it| Mock::Export(it.into())));
    }

    /// Notes that a member of `object` is replaced, as in `Module._load = fake` or `stub(Module, "_load")`.
    fn note_replaced_member(&mut self, object: &'a Expression<'a>, name: &str) {
        if !LOADER.contains(&name) {
            return;
        }
        let owner = match object.get_inner_expression() {
            Expression::StaticMemberExpression(it) if it.property.name == "prototype" => &it.object,
            other => other,
        };
        let is_loader = owner.is_specific_member_access("module", "constructor")
            || self.host_of(owner).is_some_and(|host| self.host_name(host) == "module");
        self.links.mocks.extend(is_loader.then_some(Mock::All));
    }

    fn is_mock(&mut self, call: &'a CallExpression<'a>) -> bool {
        let model = self.possible_host(&call.callee).and_then(|host| self.host_item(host));
        matches!(model, Some(Item::Function(model)) if model.intrinsic == Some(Intrinsic::Mock))
    }
}
