//! Declares the types and relations of the schema and of each file, and resolves names to them.

use rustc_hash::FxHashMap;

use super::Checker;
use super::components::{Scope, Unit};
use crate::datalog::program::{MAX_ARITY, Program, Relation, RelationId};
use crate::datalog::schema::{Access, Schema};
use crate::datalog::syntax::ast::{Attribute, Declaration, Name, TypeDefinition};
use crate::datalog::syntax::unsupported;
use crate::datalog::types::{Kind, Members, PRIMITIVES, TypeId, Types};
use crate::datalog::values::Values;
use crate::source::{Diagnostic, Span, did_you_mean};

pub(super) fn too_many_columns(span: Span) -> Diagnostic {
    Diagnostic::error(span, format!("this passes the column limit of {MAX_ARITY}"))
        .help("no flag raises this limit; group some of the columns in a record".to_owned())
}

/// The full names that a file, or the schema, declares.
#[derive(Default)]
pub(super) struct Names {
    pub types: FxHashMap<String, TypeId>,
    pub relations: FxHashMap<String, RelationId>,
    /// For a goal: names that two files give to different relations, with both declarations.
    pub ambiguous: FxHashMap<String, [Span; 2]>,
}

/// The names of a file as one of its scopes sees them.
#[derive(Clone, Copy)]
pub(super) struct View<'a> {
    pub names: &'a Names,
    pub scopes: &'a [Scope],
    pub scope: usize,
}

impl<'a> View<'a> {
    /// The prefixes under which a name is looked for, innermost first.
    fn prefixes(self) -> impl Iterator<Item = &'a str> {
        let chain =
            std::iter::successors(self.scopes.get(self.scope), |scope| self.scopes.get(scope.parent?));
        chain.map(|scope| scope.prefix.as_str()).filter(|prefix| !prefix.is_empty()).chain([""])
    }

    fn find<T: Copy>(self, name: &str, among: &FxHashMap<String, T>) -> Option<T> {
        self.prefixes().find_map(|prefix| match prefix {
            "" => among.get(name).copied(),
            _ => among.get(&format!("{prefix}{name}")).copied(),
        })
    }

    fn suggest<T>(self, name: &str, among: [&FxHashMap<String, T>; 2]) -> Option<String> {
        let all = || among.iter().flat_map(|names| names.keys());
        let visible = all().flat_map(|full| self.prefixes().filter_map(|prefix| full.strip_prefix(prefix)));
        did_you_mean(name, visible)
    }

    fn type_name(self, name: &'a Name) -> &'a str {
        self.scopes.get(self.scope).map_or(&name.text, |scope| scope.substitute(&name.text))
    }
}

pub(super) fn redeclared(what: &str, name: &Name, first: Span) -> Diagnostic {
    let error = Diagnostic::error(name.span, format!("the {what} `{}` is declared twice", name.text));
    if first == name.span {
        error.help("if its file is included twice, put `#pragma once` at the top".to_owned())
    } else {
        error.label(first, "first here")
    }
}

/// A program that holds the schema and nothing else.
pub(super) fn builtins(schema: &Schema) -> (Program, Names) {
    let mut program = Program {
        relations: Vec::new(),
        rules: Vec::new(),
        strata: Vec::new(),
        types: Types::new(),
        values: Values::default(),
        patterns: FxHashMap::default(),
        later_patterns: Default::default(),
        goal: None,
        inputs: Vec::new(),
        outputs: Vec::new(),
    };
    let mut names = Names::default();
    names.types.extend(PRIMITIVES.map(|(name, kind)| (name.to_owned(), kind.root())));
    let find =
        |names: &Names, name: &str| *names.types.get(name).expect("a schema declares the types that it uses");
    for (name, parent) in &schema.types {
        let id = program.types.add(name, Some(find(&names, parent)));
        program.types[id].in_schema = true;
        names.types.insert(name.clone(), id);
    }
    for builtin in &schema.relations {
        let columns =
            builtin.columns.iter().map(|column| (column.name.as_str(), find(&names, &column.type_name)));
        let id = add_relation(&mut program, &builtin.name, columns.collect());
        program.relations[id.index()].access = builtin.access.clone();
        names.relations.insert(builtin.name.clone(), id);
    }
    (program, names)
}

pub(super) fn add_relation(program: &mut Program, name: &str, columns: Vec<(&str, TypeId)>) -> RelationId {
    program.relations.push(Relation {
        name: name.to_owned(),
        columns: columns.iter().map(|&(name, id)| program.types.column(name, id)).collect(),
        types: columns.iter().map(|column| column.1).collect(),
        access: Access::Derived { declared_by: None },
        span: None,
        inline: false,
        eqrel: false,
        magic: false,
        rules: Vec::new(),
        stratum: 0,
    });
    RelationId(program.relations.len() as u32 - 1)
}

impl Checker {
    pub(super) fn find_relation(&self, view: View<'_>, name: &Name) -> Result<RelationId, Diagnostic> {
        let Name { text, span } = name;
        if let Some(&[first, second]) = view.names.ambiguous.get(text) {
            return Err(Diagnostic::error(*span, format!("two rule files declare `{text}`"))
                .label(first, "here")
                .label(second, "and here")
                .help("load one of them, or rename one relation".to_owned()));
        }
        let found = view.find(text, &view.names.relations).or(self.builtins.relations.get(text).copied());
        found.ok_or_else(|| {
            let help = view.suggest(text, [&view.names.relations, &self.builtins.relations]);
            let help = help.unwrap_or_else(|| match view.scopes {
                [] => "a goal may use the built-in relations, and those of the rule files that are loaded"
                    .to_owned(),
                _ => format!("declare it: `.decl {text}(...)`"),
            });
            Diagnostic::error(*span, format!("unknown relation `{text}`")).help(help)
        })
    }

    pub(super) fn find_type(&self, view: View<'_>, name: &Name) -> Result<TypeId, Diagnostic> {
        let text = view.type_name(name);
        view.find(text, &view.names.types).or(self.builtins.types.get(text).copied()).ok_or_else(|| {
            let help = view.suggest(text, [&view.names.types, &self.builtins.types]);
            let help = help
                .unwrap_or("the primitive types are `symbol`, `number`, `unsigned` and `float`".to_owned());
            Diagnostic::error(name.span, format!("unknown type `{text}`")).help(help)
        })
    }

    pub(super) fn declare(&mut self, unit: &Unit<'_>) -> Names {
        let mut names = Names::default();
        let before = self.diagnostics.len();
        self.declare_types(unit, &mut names);
        if self.diagnostics.len() > before {
            return names;
        }
        for &(scope, declaration) in &unit.relations {
            let name = format!("{}{}", unit.scopes[scope].prefix, declaration.name.text);
            let view = View { names: &names, scopes: &unit.scopes, scope };
            match self.declare_relation(view, &name, declaration) {
                Ok(id) => {
                    let is_listed = unit.magic.iter().any(|&listed| listed == "*" || listed == name);
                    self.program.relations[id.index()].magic = declaration.magic.unwrap_or(is_listed);
                    names.relations.insert(name, id);
                }
                Err(error) => self.diagnostics.push(error),
            }
        }
        names
    }

    fn attributes<'a>(
        &self,
        view: View<'_>,
        list: &'a [Attribute],
    ) -> Result<Vec<(&'a str, TypeId)>, Diagnostic> {
        if let Some(extra) = list.get(MAX_ARITY) {
            return Err(too_many_columns(extra.name.span));
        }
        let resolve = |(at, Attribute { name, type_name }): (usize, &'a Attribute)| match list[..at]
            .iter()
            .find(|earlier| earlier.name.text == name.text)
        {
            Some(first) => Err(redeclared("column", name, first.name.span)),
            None => Ok((name.text.as_str(), self.find_type(view, type_name)?)),
        };
        list.iter().enumerate().map(resolve).collect()
    }

    fn declare_relation(
        &mut self,
        view: View<'_>,
        name: &str,
        it: &Declaration,
    ) -> Result<RelationId, Diagnostic> {
        if let Some(first) = view.names.relations.get(name).and_then(|&id| self.program.relation(id).span) {
            return Err(redeclared("relation", &it.name, first));
        }
        let columns = self.attributes(view, &it.attributes)?;
        let kind = |column: (&str, TypeId)| self.program.types[column.1].kind;
        if it.eqrel && !matches!(columns[..], [first, second] if kind(first) == kind(second)) {
            return Err(Diagnostic::error(it.name.span, "an `eqrel` relation has two columns of one type"));
        }
        let id = add_relation(&mut self.program, name, columns);
        let relation = &mut self.program.relations[id.index()];
        (relation.span, relation.inline, relation.eqrel) =
            (Some(it.name.span), it.inline && !it.eqrel, it.eqrel);
        Ok(id)
    }

    /// Types may be used before they are defined, and records may be recursive.
    fn declare_types(&mut self, unit: &Unit<'_>, names: &mut Names) {
        let full = |at: usize| format!("{}{}", unit.scopes[unit.types[at].0].prefix, unit.types[at].1.text);
        let mut places: FxHashMap<String, usize> = FxHashMap::default();
        for (at, &(_, name, _)) in unit.types.iter().enumerate() {
            if PRIMITIVES.iter().any(|primitive| primitive.0 == name.text) {
                self.diagnostics
                    .push(Diagnostic::error(name.span, format!("`{}` is a primitive type", name.text)));
            } else if let Some(first) = places.insert(full(at), at) {
                self.diagnostics.push(redeclared("type", name, unit.types[first].1.span));
            }
        }
        let mut pending: Vec<usize> = (0..unit.types.len()).collect();
        let mut is_stuck = false;
        for _ in 0..self.limits.nesting() {
            let mut waiting = Vec::new();
            for &at in &pending {
                let (scope, name, definition) = unit.types[at];
                let view = View { names, scopes: &unit.scopes, scope };
                let parts = match definition {
                    TypeDefinition::Subtype(base) => std::slice::from_ref(base),
                    TypeDefinition::Union(members) => members,
                    TypeDefinition::Record(_) => &[],
                };
                let is_later = |part: &Name| {
                    view.find(view.type_name(part), &places)
                        .is_some_and(|at| !names.types.contains_key(&full(at)))
                };
                if parts.iter().any(is_later) {
                    waiting.push(at);
                    continue;
                }
                let parts: Result<Vec<TypeId>, _> =
                    parts.iter().map(|part| self.find_type(view, part)).collect();
                let defined =
                    parts.and_then(|parts| self.define_type(&full(at), name.span, definition, &parts));
                let id = defined.map_err(|error| self.diagnostics.push(error)).unwrap_or(Kind::Number.root());
                names.types.insert(full(at), id);
            }
            is_stuck = waiting.len() == pending.len();
            pending = waiting;
        }
        if let Some(&at) = pending.first() {
            let (span, message) =
                (unit.types[at].1.span, format!("the type `{}` is defined in terms of itself", full(at)));
            return self.diagnostics.push(if is_stuck {
                Diagnostic::error(span, message)
            } else {
                self.limits.too_deep(span)
            });
        }
        for (at, &(scope, _, definition)) in unit.types.iter().enumerate() {
            if let TypeDefinition::Record(fields) = definition {
                match self.attributes(View { names, scopes: &unit.scopes, scope }, fields) {
                    Ok(fields) => {
                        self.program.types[names.types[&full(at)]].fields =
                            fields.iter().map(|f| f.1).collect()
                    }
                    Err(error) => self.diagnostics.push(error),
                }
            }
        }
    }

    fn define_type(
        &mut self,
        name: &str,
        span: Span,
        definition: &TypeDefinition,
        parts: &[TypeId],
    ) -> Result<TypeId, Diagnostic> {
        let types = &mut self.program.types;
        match (definition, parts) {
            (TypeDefinition::Record(_), _) => Ok(types.add(name, None)),
            (TypeDefinition::Union(_), &[same]) => Ok(same),
            (TypeDefinition::Subtype(_), &[base]) if types[base].members[..] != [base] => {
                Err(unsupported(span, "subtypes of unions"))
            }
            (TypeDefinition::Subtype(_), _) => Ok(types.add(name, Some(parts[0]))),
            (TypeDefinition::Union(_), _) => {
                let mut members: Members =
                    parts.iter().flat_map(|&part| types[part].members.clone()).collect();
                members.sort_by_key(|member| member.0);
                members.dedup();
                let Some(parent) = types.enclosing(&members) else {
                    return Err(Diagnostic::error(span, format!("the union `{name}` mixes primitive types")));
                };
                let id = types.add(name, Some(parent));
                types[id].members = members;
                Ok(id)
            }
        }
    }
}
