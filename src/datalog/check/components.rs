//! Instantiates components: every item of a file ends up in a flat list, with the scope that gives
//! its names their meaning.

use super::counted;
use super::names::{Scope, Side, Sight, redeclared, unstable};
use crate::datalog::Limits;
use crate::datalog::syntax::ast::*;
use crate::source::{Diagnostic, did_you_mean};

/// The items of a file, each with the index of its scope.
#[derive(Default)]
pub(super) struct Unit<'a> {
    pub scopes: Vec<Scope>,
    pub types: Vec<(usize, &'a Name, &'a TypeDefinition)>,
    pub relations: Vec<(usize, &'a Declaration)>,
    pub directives: Vec<(usize, &'a Directive)>,
    pub functors: Vec<(usize, &'a Name, &'a [Name], &'a Name)>,
    pub size_limits: Vec<(usize, &'a Name, usize)>,
    /// The relations that a pragma names for the magic-set transformation.
    pub magic: Vec<&'a str>,
    /// With the heads that are not overridden.
    pub clauses: Vec<(usize, &'a Clause, Vec<&'a Atom>)>,
}

pub(super) fn instantiate<'a>(
    items: impl Iterator<Item = &'a Item> + Clone,
    sight: Sight<'a>,
    limits: Limits,
    errors: &mut Vec<Diagnostic>,
) -> Unit<'a> {
    let mut expander = Expander { unit: Unit::default(), visible: Vec::new(), depth: 0, sight, limits };
    expander.unit.scopes.push(Scope { prefix: String::new(), parent: None, bindings: Vec::new() });
    errors.extend(expander.items(items, 0, &[]).err());
    expander.unit
}

struct Expander<'a> {
    unit: Unit<'a>,
    /// The components that may be named here, innermost last.
    visible: Vec<&'a Component>,
    depth: usize,
    sight: Sight<'a>,
    limits: Limits,
}

impl<'a> Expander<'a> {
    fn items(
        &mut self,
        items: impl Iterator<Item = &'a Item> + Clone,
        scope: usize,
        overridden: &[&str],
    ) -> Result<(), Diagnostic> {
        let first_own = self.visible.len();
        for item in items.clone() {
            if let Item::Component(component) = item {
                let name = &component.head.name;
                let is_namesake = |other: &&&Component| {
                    other.head.name.text == name.text
                        && self.sight.side(&other.head.name) == self.sight.side(name)
                };
                if let Some(first) = self.visible[first_own..].iter().find(is_namesake) {
                    return Err(redeclared("component", name, first.head.name.span));
                }
                self.visible.push(component);
            }
        }
        for item in items {
            match item {
                Item::Type(name, definition) => self.unit.types.push((scope, name, definition)),
                Item::Relation(declaration) => self.unit.relations.push((scope, declaration)),
                Item::Functor(name, parameters, result) => {
                    self.unit.functors.push((scope, name, parameters, result))
                }
                Item::SizeLimit(name, size) => self.unit.size_limits.push((scope, name, *size)),
                Item::Directive(directive) => self.unit.directives.push((scope, directive)),
                Item::Clause(clause) => {
                    let heads = clause.heads.iter().filter(|head| !overridden.contains(&&*head.name.text));
                    self.unit.clauses.push((scope, clause, heads.collect()));
                }
                Item::Instance(name, reference) => {
                    let prefix = format!("{}{}.", self.unit.scopes[scope].prefix, name.text);
                    let visible = self.visible.len();
                    self.component(reference, scope, (&prefix, Some(scope)), &[])?;
                    self.visible.truncate(visible);
                }
                Item::Override(name) if scope == 0 => {
                    return Err(Diagnostic::error(name.span, "`.override` belongs in a component"));
                }
                Item::Magic(names) => self.unit.magic.extend(names.iter().map(String::as_str)),
                Item::Component(_) | Item::Override(_) | Item::Unstable => {}
            }
        }
        Ok(())
    }

    /// Adds the items of the component that `reference` names in the scope `from`, and of its bases.
    fn component(
        &mut self,
        reference: &Reference,
        from: usize,
        (prefix, parent): (&str, Option<usize>),
        overridden: &[&str],
    ) -> Result<(), Diagnostic> {
        let component = self.find(reference, from)?;
        let outer = &self.unit.scopes[from];
        let mut bindings = outer.bindings.clone();
        for (parameter, argument) in component.head.arguments.iter().zip(&reference.arguments) {
            bindings.push((parameter.text.clone(), outer.substitute(argument).clone()));
        }
        let scope = self.unit.scopes.len();
        self.unit.scopes.push(Scope { prefix: prefix.to_owned(), parent, bindings });

        let overrides = component.items.iter().filter_map(|item| match item {
            Item::Override(name) => Some(name),
            _ => None,
        });
        let mut hidden = overridden.to_vec();
        hidden.extend(overrides.clone().map(|name| name.text.as_str()));
        let inherited = self.unit.relations.len();
        self.depth += 1;
        for base in &component.bases {
            self.component(base, scope, (prefix, parent), &hidden)?;
        }
        let is_parameter =
            |base: &Reference| component.head.arguments.iter().any(|it| it.text == base.name.text);
        let extends_parameter = component.bases.iter().any(is_parameter);
        for name in overrides {
            let is_it = |(scope, declaration): &(usize, &Declaration)| {
                declaration.name.text == name.text
                    && (declaration.overridable || extends_parameter)
                    && self.unit.scopes[*scope].prefix == prefix
            };
            if !self.unit.relations[inherited..].iter().any(is_it) {
                let message = format!("no base declares `{}` as `overridable`", name.text);
                return Err(Diagnostic::error(name.span, message));
            }
        }
        self.items(component.items.iter(), scope, overridden)?;
        self.depth -= 1;
        Ok(())
    }

    fn find(&self, reference: &Reference, from: usize) -> Result<&'a Component, Diagnostic> {
        let span = reference.name.span;
        let meant = self.unit.scopes[from].substitute(&reference.name);
        let (name, user) = (meant.text.as_str(), self.sight.side(meant));
        let owner = |component: &Component| self.sight.side(&component.head.name);
        let allowed =
            || self.visible.iter().rev().filter(|it| self.sight.allows(user, owner(it), &it.head.name.text));
        let named = allowed().filter(|found| found.head.name.text == name);
        let Some(&component) = named.min_by_key(|found| owner(found) != user) else {
            if user == Side::Own && self.visible.iter().any(|found| found.head.name.text == name) {
                return Err(unstable(meant));
            }
            let known = allowed().map(|component| component.head.name.text.as_str());
            let help = did_you_mean(name, known).unwrap_or("`#include` the file that defines it".to_owned());
            return Err(Diagnostic::error(span, format!("unknown component `{name}`")).help(help));
        };
        let (wanted, given) = (component.head.arguments.len(), reference.arguments.len());
        if wanted != given {
            let message = format!("`{name}` takes {}, not {given}", counted(wanted, "parameter"));
            return Err(Diagnostic::error(span, message).label(component.head.name.span, "declared here"));
        }
        let (depth, instances) = (self.limits.nesting(), self.limits.instances());
        if self.depth >= depth || self.unit.scopes.len() > instances {
            let message =
                format!("components pass the instance limit of {depth} levels or {instances} in all");
            let remedy = format!("see whether `{name}` contains or extends itself");
            return Err(self.limits.refusal(span, message, &remedy));
        }
        Ok(component)
    }
}
