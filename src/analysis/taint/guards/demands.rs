//! What schemas demand of a request: those of a route, of a library's middleware, and of the program's own `validate(schema)`.

use itertools::Itertools;

use crate::analysis::taint::access_path as path;
use crate::analysis::taint::code::Code;
use crate::analysis::taint::patterns::Pattern;
use crate::analysis::taint::places::Places;
use crate::analysis::taint::schemas::{Parts, Side, below};
use crate::ir::{Access, Constant, Container, Op, ValueId};
use crate::models::marks::{Meaning, Operation, Punctuation};

/// The members that are followed from a parameter to a schema, or from a literal to a part of the request.
const MAX_DEPTH: usize = 4;

/// What the call of a library demands, if it is one that can. The paths start at the request.
pub(super) fn by_library(code: &Code<'_>, call: ValueId) -> Option<Parts> {
    if let Some(mark) = code.operation_mark(call, Operation::DemandsPart) {
        let schema = *code.marked_operands(call, mark).first()?;
        return Some(below(&mark.part, code.accepts(call, schema, Side::Given)));
    }
    let mark = code.operation_mark(call, Operation::Demands).filter(|_| !code.is_loosened(call))?;
    let mut parts = Parts::new();
    for entry in code
        .marked_operands(call, mark)
        .into_iter()
        .filter_map(|it| code.selected(it, mark))
        .flat_map(|it| code.settled_entries(it))
    {
        let of_name = entry.name.into_iter().flat_map(|name| code.marks_of(&[code.any_member(name)]));
        let mut marks = entry.key.into_iter().flat_map(|key| code.marks(code.resolve(key))).chain(of_name);
        let renamed = marks.find(|it| matches!(it.meaning, Meaning::Operation(Operation::NamesPart)));
        if let Some(part) = renamed.map(|it| it.part.to_string()).or_else(|| entry.path()) {
            parts.extend(below(&part, code.accepts(call, entry.value, Side::Given)));
        }
    }
    Some(parts)
}

/// What the patterns in a route's path demand, as in `/jobs/:id(\d+)`.
pub(super) fn by_path(route: &str) -> Parts {
    let parameters = route.rsplit('/').filter_map(|segment| segment.strip_prefix(':'));
    let parameters =
        parameters.map(|it| it.trim_end_matches('?')).map(|it| it.split_once('(').unwrap_or((it, "")));
    let demand = |(name, pattern): (&str, &str)| {
        // To Express, a star there stands for anything. It decodes a parameter only after the match.
        let pattern =
            Pattern::new(&format!("^(?:{})$", pattern.strip_suffix(')').filter(|it| !it.contains('*'))?), "");
        pattern.held().filter(|&held| !Punctuation::of(*b"%").is_within(held))?;
        Some((format!(".params{}", path::field(name)), pattern.if_matched()))
    };
    parameters.unique_by(|it| it.0).filter_map(demand).collect()
}

/// Middleware of the program's own, as one call has made it.
pub(super) struct Made<'p, 'a> {
    pub code: &'a Code<'a>,
    pub places: &'p Places,
    /// That call, or else the middleware itself.
    pub maker: ValueId,
    /// The middleware's parameter.
    pub request: ValueId,
}

impl Made<'_, '_> {
    /// What is known of the request once this validation in the middleware has passed.
    pub fn if_passed(&self, call: ValueId) -> Parts {
        let Some((schema, data)) = self.code.validated_by(call) else { return Parts::new() };
        let accepted = self.code.accepts(call, self.given(schema, MAX_DEPTH), Side::Given);
        let mut parts = Parts::new();
        for (inside, part) in self.requested(data, MAX_DEPTH) {
            let is_key = |rest: &&str| rest.is_empty() || rest.starts_with('.');
            parts.extend(accepted.iter().filter_map(|(path, safety)| {
                Some(([&part, path.strip_prefix(&inside).filter(is_key)?].concat(), *safety))
            }));
        }
        parts
    }

    /// What is known of a part of the request that is given this value, if that is the result of one of these validations.
    pub fn if_stored(&self, part: &str, stored: ValueId, passed: &[ValueId]) -> Option<Parts> {
        let (code, made) = (self.code, self.code.awaited(stored));
        let (call, holder) = code.access(made).map_or((made, String::new()), |it| (code.awaited(it.0), it.1));
        code.operation_mark(call, Operation::Validates)
            .filter(|it| *it.part == holder && passed.contains(&call))?;
        let schema = self.given(code.validated_by(call)?.0, MAX_DEPTH);
        Some(below(part, code.accepts(call, schema, Side::Result)))
    }

    /// The part of the request that an instruction reads or writes. Its key may be one that the maker was given.
    fn accessed(&self, at: ValueId) -> Option<String> {
        let (object, key) = self.code.access(at)?;
        let object = Some(self.places.of(object)).filter(|it| it.root == self.request)?;
        Some([self.places.path(object), &self.given_key(at, MAX_DEPTH).unwrap_or(key)].concat())
    }

    /// The part of the request that an instruction changes.
    pub fn changed(&self, at: ValueId) -> Option<String> {
        let object = Some(self.places.of(self.code.changed_by(at)?)).filter(|it| it.root == self.request)?;
        // The request is no collection. Koa's `ctx.set` adds to the response.
        let is_changed = |path: &&str| !path.is_empty() || !self.code.does(at, Operation::Adds);
        self.accessed(at).or_else(|| Some(self.places.path(object)).filter(is_changed).map(str::to_owned))
    }

    /// Each path in the value at which it has a part of the request, with that part.
    fn requested(&self, value: ValueId, depth: usize) -> Vec<(String, String)> {
        let (code, made) = (self.code, self.code.resolve(value));
        let own = match code.program.values[made].op {
            Op::Get(_) => self.accessed(made).filter(|it| path::is_exact(it)),
            Op::New(Container::Object) if depth > 0 => {
                let inside = |(key, entry): (String, ValueId)| {
                    self.requested(entry, depth - 1)
                        .into_iter()
                        .map(move |(inside, part)| (key.clone() + &inside, part))
                };
                let entries =
                    code.settled_entries(made).into_iter().filter_map(|it| Some((it.path()?, it.value)));
                return entries.flat_map(inside).collect();
            }
            _ => (self.places.of(value) == self.places.of(self.request)).then(String::new),
        };
        Vec::from_iter(own.map(|part| (String::new(), part)))
    }

    /// The value, or what the maker's arguments make of it.
    fn given(&self, value: ValueId, depth: usize) -> ValueId {
        let (code, program, made) = (self.code, self.code.program, self.code.resolve(value));
        let argument = |it: ValueId| Some(code.whole_arguments(self.maker).find(|flow| flow.0 == it)?.1);
        let is_parameter = |it: ValueId| {
            matches!(program.values[it].op, Op::Parameter(_))
                && code.hints.callees(self.maker).functions.contains(&program.function_of(it))
        };
        let found = match (program.values[made].op, &program.values[made].operands[..]) {
            (Op::Parameter(_), _) => argument(made),
            (Op::Phi(_), &[first, second]) => [[first, second], [second, first]]
                .into_iter()
                .find(|it| is_parameter(code.resolve(it[0])) && self.is_default(made, code.resolve(it[0])))
                .map(|[parameter, default]| argument(code.resolve(parameter)).unwrap_or(default)),
            (Op::Get(_), &[object, ..]) if depth > 0 => {
                let key = self.given_key(made, depth - 1).or_else(|| Some(code.access(made)?.1));
                key.and_then(|key| code.entry(self.given(object, depth - 1), &key))
            }
            _ => None,
        };
        found.unwrap_or(made)
    }

    /// Whether it is a test of the parameter for being absent that chooses between the inputs of the phi.
    fn is_default(&self, phi: ValueId, parameter: ValueId) -> bool {
        let (code, program) = (self.code, self.code.program);
        let fork = code.analysis.dominators.parent(program.values[phi].block);
        let branch =
            fork.map(|it| &program.values[program.blocks[it].terminator()]).filter(|it| it.op == Op::Branch);
        branch.map(|it| code.resolve(it.operands[0])).is_some_and(|test| {
            match program.values[test].operands[..] {
                [tested] => code.resolve(tested) == parameter,
                [tested, other] => {
                    code.resolve(tested) == parameter && code.constant(other) == Some(&Constant::Undefined)
                }
                _ => test == parameter,
            }
        })
    }

    fn given_key(&self, access: ValueId, depth: usize) -> Option<String> {
        let instruction = &self.code.program.values[access];
        let (Op::Get(Access::Computed) | Op::Set(Access::Computed)) = instruction.op else { return None };
        self.code.literal_text(self.given(instruction.operands[1], depth)).map(path::field)
    }
}
