//! Declares the types and relations of the schema and of each file, and resolves names to them.

use super::components::Unit;
use super::names::{Declared, Names, Side, Sight, View, redeclared, unstable};
use super::{Checker, counted};
use crate::datalog::foreign;
use crate::datalog::program::Program;
use crate::datalog::relation::{MAX_ARITY, Relation, RelationId};
use crate::datalog::schema::{Access, Schema};
use crate::datalog::syntax::ast::{Attribute, Declaration, Name, TypeDefinition};
use crate::datalog::syntax::unsupported;
use crate::datalog::types::{Kind, Members, PRIMITIVES, TypeId};
use crate::source::{Diagnostic, Span, did_you_mean};

pub(super) fn too_many_columns(span: Span) -> Diagnostic {
    Diagnostic::error(span, format!("this passes the column limit of {MAX_ARITY}"))
        .help("no flag raises this limit; group some of the columns in a record".to_owned())
}

/// A program that holds the schema and nothing else.
pub(super) fn builtins(schema: &Schema) -> (Program, Names) {
    let mut program = Program::default();
    let mut names = Names::default();
    for (name, kind) in PRIMITIVES {
        names.types.insert(Side::Library, name.to_owned(), kind.root());
    }
    let find = |names: &Names, name: &str| {
        names.types.get(Side::Library, name).expect("a schema declares the types that it uses")
    };
    for (name, parent) in &schema.types {
        let id = program.types.add(name, Some(find(&names, parent)));
        program.types[id].in_schema = true;
        names.types.insert(Side::Library, name.clone(), id);
    }
    for builtin in &schema.relations {
        let columns =
            builtin.columns.iter().map(|column| (column.name.as_str(), find(&names, &column.type_name)));
        let id = add_relation(&mut program, &builtin.name, columns.collect());
        program.relations[id.index()].access = builtin.access.clone();
        names.relations.insert(Side::Library, builtin.name.clone(), id);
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
        bounded: false,
        magic: false,
        choices: Vec::new(),
        size_limit: None,
        subsumed: None,
        is_subsumed: false,
        rules: Vec::new(),
        stratum: 0,
    });
    RelationId(program.relations.len() as u32 - 1)
}

impl Checker<'_> {
    pub(super) fn find_relation(&self, view: View<'_>, name: &Name) -> Result<RelationId, Diagnostic> {
        let Name { text, span } = name;
        if let Some(&[first, second]) = view.names.ambiguous.get(text) {
            return Err(Diagnostic::error(*span, format!("two rule files declare `{text}`"))
                .label(first, "here")
                .label(second, "and here")
                .help("load one of them, or rename one relation".to_owned()));
        }
        let builtin = self.builtins.relations.get(Side::Library, text);
        let may_use = |id: &RelationId| {
            !self.schema.relations[id.index()].is_unstable
                || view.sight.sees_unstable
                || view.sight.side(name) == Side::Library
        };
        view.find(name, &view.names.relations).or(builtin.filter(may_use)).ok_or_else(|| {
            if builtin.is_some() || view.is_unstable(name, &view.names.relations) {
                return unstable(name);
            }
            let is_language = self.languages.contains(&text.as_str());
            let help = is_language.then(|| format!("put a pattern between backquotes: {text}(v, `f($x)`)"));
            let help = help.or_else(|| view.suggest(name, &view.names.relations, &self.builtins.relations));
            let help = help.unwrap_or_else(|| match view.scopes {
                [] => "a goal may use the built-in relations, and those of the rule files that are loaded"
                    .to_owned(),
                _ => format!("declare it: `.decl {text}(...)`"),
            });
            Diagnostic::error(*span, format!("unknown relation `{text}`")).help(help)
        })
    }

    /// Fails unless it takes so many arguments, and can be called.
    pub(super) fn find_functor(
        &self,
        view: View<'_>,
        name: &Name,
        arguments: usize,
    ) -> Result<usize, Diagnostic> {
        let (text, span) = (&name.text, name.span);
        let Some(index) = view.find(name, &view.names.functors) else {
            return Err(Diagnostic::error(span, format!("unknown functor `@{text}`"))
                .help(format!("declare it: `.functor {text}(x: number): number`")));
        };
        let foreign::Declared { parameters, result, function, .. } = &self.program.functors[index];
        if function.is_none() {
            Err(unsupported(span, "functors from a shared library")
                .help(format!("write `{text}` in Rust, and give it to `Rules::parse_with`")))
        } else if parameters
            .iter()
            .chain([result])
            .any(|&id| matches!(self.program.types[id].kind, Kind::Record(_)))
        {
            Err(unsupported(span, "records in a functor's parameters or result"))
        } else if parameters.len() != arguments {
            Err(Diagnostic::error(
                span,
                format!("`@{text}` takes {}, not {arguments}", counted(parameters.len(), "argument")),
            ))
        } else {
            Ok(index)
        }
    }

    /// Fails for a built-in one.
    pub(super) fn own_relation(&mut self, id: RelationId, name: &Name) -> Result<&mut Relation, Diagnostic> {
        let relation = Some(&mut self.program.relations[id.index()]).filter(|it| it.span.is_some());
        relation.ok_or_else(|| {
            Diagnostic::error(name.span, format!("`{}` is built in, so it keeps all its tuples", name.text))
        })
    }

    pub(super) fn find_type(&self, view: View<'_>, name: &Name) -> Result<TypeId, Diagnostic> {
        let meant = view.type_name(name);
        let text = &meant.text;
        let found = view.find(meant, &view.names.types).or(self.builtins.types.get(Side::Library, text));
        found.ok_or_else(|| {
            if view.is_unstable(meant, &view.names.types) {
                return unstable(meant);
            }
            let primitives = "the primitive types are `symbol`, `number`, `unsigned` and `float`".to_owned();
            let help = view.suggest(meant, &view.names.types, &self.builtins.types).unwrap_or(primitives);
            Diagnostic::error(name.span, format!("unknown type `{text}`")).help(help)
        })
    }

    pub(super) fn declare(&mut self, unit: &Unit<'_>, sight: Sight<'_>) -> Names {
        let mut names = Names::default();
        let before = self.diagnostics.len();
        self.declare_types(unit, sight, &mut names);
        if self.diagnostics.len() > before {
            return names;
        }
        for &(scope, declaration) in &unit.relations {
            let name = format!("{}{}", unit.scopes[scope].prefix, declaration.name.text);
            let view = View { names: &names, sight, scopes: &unit.scopes, scope };
            match self.declare_relation(view, &name, declaration) {
                Ok(id) => {
                    let is_listed = unit.magic.iter().any(|&listed| listed == "*" || listed == name);
                    self.program.relations[id.index()].magic = declaration.magic.unwrap_or(is_listed);
                    self.program.relations[id.index()].bounded = declaration.bounded;
                    names.relations.insert(sight.side(&declaration.name), name, id);
                }
                Err(error) => self.diagnostics.push(error),
            }
        }
        for &(scope, name, parameters, result) in &unit.functors {
            let view = View { names: &names, sight, scopes: &unit.scopes, scope };
            let types: Result<Vec<TypeId>, _> =
                parameters.iter().chain([result]).map(|it| self.find_type(view, it)).collect();
            let Ok(mut parameters) = types.map_err(|error| self.diagnostics.push(error)) else { continue };
            let result = parameters.pop().expect("the result is last");
            let columns = parameters.iter().map(|&id| self.program.types.column("", id)).collect();
            let function = self.functors.iter().find(|it| it.name == name.text).cloned();
            if let Some(first) =
                names.functors.insert(sight.side(name), name.text.clone(), self.program.functors.len())
            {
                self.diagnostics.push(redeclared("functor", name, self.program.functors[first].span));
            }
            self.program.functors.push(foreign::Declared {
                columns,
                parameters,
                result,
                span: name.span,
                function,
            });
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
        let earlier = view.names.relations.get(view.sight.side(&it.name), name);
        if let Some(first) = earlier.and_then(|id| self.program.relation(id).span) {
            return Err(redeclared("relation", &it.name, first));
        }
        let columns = self.attributes(view, &it.attributes)?;
        let kind = |column: (&str, TypeId)| self.program.types[column.1].kind;
        if it.eqrel && !matches!(columns[..], [first, second] if kind(first) == kind(second)) {
            return Err(Diagnostic::error(it.name.span, "an `eqrel` relation has two columns of one type"));
        }
        let index = |wanted: &Name| {
            columns.iter().position(|column| column.0 == wanted.text).ok_or_else(|| {
                Diagnostic::error(wanted.span, format!("`{}` has no column `{}`", it.name.text, wanted.text))
                    .help(did_you_mean(&wanted.text, columns.iter().map(|column| column.0)))
            })
        };
        let choices: Vec<Vec<usize>> =
            it.choices.iter().map(|key| key.iter().map(index).collect()).collect::<Result<_, _>>()?;
        if it.eqrel && !choices.is_empty() {
            return Err(Diagnostic::error(it.name.span, "an `eqrel` relation has no `choice-domain`"));
        }
        let id = add_relation(&mut self.program, name, columns);
        let relation = &mut self.program.relations[id.index()];
        relation.choices = choices;
        (relation.span, relation.inline, relation.eqrel) =
            (Some(it.name.span), it.inline && !it.eqrel, it.eqrel);
        Ok(id)
    }

    /// Types may be used before they are defined, and records may be recursive.
    fn declare_types(&mut self, unit: &Unit<'_>, sight: Sight<'_>, names: &mut Names) {
        let full = |at: usize| format!("{}{}", unit.scopes[unit.types[at].0].prefix, unit.types[at].1.text);
        let side = |at: usize| sight.side(unit.types[at].1);
        let mut places: Declared<usize> = Declared::default();
        for (at, &(_, name, _)) in unit.types.iter().enumerate() {
            if PRIMITIVES.iter().any(|primitive| primitive.0 == name.text) {
                self.diagnostics
                    .push(Diagnostic::error(name.span, format!("`{}` is a primitive type", name.text)));
            } else if let Some(first) = places.insert(side(at), full(at), at) {
                self.diagnostics.push(redeclared("type", name, unit.types[first].1.span));
            }
        }
        let mut pending: Vec<usize> = (0..unit.types.len()).collect();
        let mut is_stuck = false;
        for _ in 0..self.limits.nesting() {
            let mut waiting = Vec::new();
            for &at in &pending {
                let (scope, name, definition) = unit.types[at];
                let view = View { names, sight, scopes: &unit.scopes, scope };
                let parts = match definition {
                    TypeDefinition::Subtype(base) => std::slice::from_ref(base),
                    TypeDefinition::Union(members) => members,
                    TypeDefinition::Record(_) | TypeDefinition::Branches(_) => &[],
                };
                let is_later = |part: &Name| {
                    view.find(view.type_name(part), &places)
                        .is_some_and(|at| names.types.get(side(at), &full(at)).is_none())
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
                names.types.insert(side(at), full(at), id);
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
            let id = names.types.get(side(at), &full(at)).expect("every type has been defined");
            let lists = match definition {
                TypeDefinition::Record(fields) => vec![(None, fields)],
                TypeDefinition::Branches(branches) => {
                    branches.iter().map(|(name, fields)| (Some(name), fields)).collect()
                }
                _ => Vec::new(),
            };
            for (branch, fields) in lists {
                let fields = self.attributes(View { names, sight, scopes: &unit.scopes, scope }, fields);
                let Ok(fields) = fields.map_err(|error| self.diagnostics.push(error)) else { continue };
                let (defined, fields) = (&mut self.program.types[id], fields.iter().map(|it| it.1).collect());
                let Some(branch) = branch else {
                    defined.fields = fields;
                    continue;
                };
                let name = format!("{}{}", unit.scopes[scope].prefix, branch.text);
                if names
                    .branches
                    .insert(sight.side(branch), name.clone(), (id, defined.branches.len()))
                    .is_some()
                {
                    self.diagnostics.push(Diagnostic::error(
                        branch.span,
                        format!("the branch `{name}` is declared twice"),
                    ));
                }
                defined.branches.push((name, fields));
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
            (TypeDefinition::Record(_) | TypeDefinition::Branches(_), _) => Ok(types.add(name, None)),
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
