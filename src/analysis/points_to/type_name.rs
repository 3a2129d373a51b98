//! Shapes as types that people read, in the models' syntax.

use itertools::Itertools;

use super::constraint::Field;
use super::referent::Referent;
use super::{PointsTo, Ref, Shape};
use crate::analysis::{Key, Kinds};
use crate::ir::Program;
use crate::models::{Signature, Type};

/// Containers and functions inside one another, past which a type is `any`. It also ends cycles.
const DEPTH: usize = 4;

/// Alternatives in one union, past which it is `any`.
const WIDTH: usize = 6;

const SIMPLE: [(Kinds, Type); 9] = [
    (Kinds::DOUBLE, Type::Number),
    (Kinds::BIGINT, Type::BigInt),
    (Kinds::SYMBOL, Type::Symbol),
    (Kinds::BOOL, Type::Bool),
    (Kinds::INT, Type::Int),
    (Kinds::BYTE, Type::Byte),
    (Kinds::FLOAT, Type::Float),
    (Kinds::STRING, Type::String),
    (Kinds::BYTES, Type::Bytes),
];

impl PointsTo<'_> {
    pub fn type_name(&self, program: &Program, shape: &Shape) -> Option<String> {
        match self.several(program, shape, DEPTH) {
            Some(types) => Some(format!("({})", types.iter().join(", "))),
            None => (!shape.kinds.is_empty()).then(|| self.type_of(program, shape, DEPTH).to_string()),
        }
    }

    /// The types of the results that a value holds, if it is only lists that hold the same number of a call's results.
    fn several(&self, program: &Program, shape: &Shape, depth: usize) -> Option<Vec<Type>> {
        let (lists, is_list) = (shape.refs(), shape.kinds == Kinds::LIST && shape.unlisted().is_empty());
        let count = |list: Ref| match self.referents.get(list) {
            Referent::Object(object) => object.results,
            Referent::Results(types) => types.len() as u32,
            _ => 0,
        };
        let first = count(*lists.first()?);
        let result = |index: u32| {
            let entries = [Key::Index(index), Key::Unknown].map(Field::At);
            let shapes = lists.iter().flat_map(|&list| entries.map(|entry| self.contents(list, entry)));
            self.type_of(program, &shapes.collect(), depth - 1)
        };
        (is_list && first > 1 && lists.iter().all(|&list| count(list) == first))
            .then(|| (0..first).map(result).collect())
    }

    fn type_of(&self, program: &Program, shape: &Shape, depth: usize) -> Type {
        let kinds = shape.kinds.settled();
        let is_opaque = shape.unlisted().contains(Kinds::HOST) || kinds.contains(Kinds::TYPE | Kinds::HOST);
        if kinds.is_empty() || is_opaque || (depth == 0 && kinds.intersects(Kinds::REFERENCE)) {
            return Type::Any;
        }
        let mut members: Vec<Type> =
            SIMPLE.into_iter().filter(|(kind, _)| kinds.contains(*kind)).map(|(_, ty)| ty).collect();
        members.extend(kinds.contains(Kinds::TYPE).then(|| Type::Named("type".into())));
        for kind in (kinds & Kinds::REFERENCE).iter() {
            let refs: Vec<Ref> =
                shape.refs().iter().copied().filter(|&r| self.referents.kinds(r) == kind).collect();
            let is_listed = !shape.unlisted().contains(kind);
            let part = |entry: Field| {
                let shapes = refs.iter().map(|&container| self.contents(container, entry));
                Box::new(if is_listed {
                    self.type_of(program, &shapes.collect(), depth - 1)
                } else {
                    Type::Any
                })
            };
            match kind {
                Kinds::LIST => members.push(Type::List(part(Field::All))),
                Kinds::MAP => members.push(Type::Map(part(Field::Keys), part(Field::All))),
                Kinds::ARRAY => members.push(Type::Array(part(Field::All))),
                Kinds::OBJECT
                    if !is_listed
                        || refs.iter().any(|&r| !matches!(self.referents.get(r), Referent::Typed(_))) =>
                {
                    members.push(Type::Object)
                }
                Kinds::CHANNEL => members.push(Type::Channel(part(Field::All))),
                Kinds::ORDERED_MAP => members.push(Type::OrderedMap),
                Kinds::FUNCTION => members.push(Type::Function(match refs.as_slice() {
                    &[only] if is_listed => self.signature(program, only, depth).map(Box::new),
                    _ => None,
                })),
                _ => members.extend(
                    refs.iter()
                        .filter_map(|&host| match self.referents.get(host) {
                            Referent::Typed(ty) => Some((*ty).clone()),
                            _ => None,
                        })
                        .unique(),
                ),
            }
        }
        // A host type includes its null pointer.
        members.extend((kinds & (Kinds::NIL | Kinds::HOST) == Kinds::NIL).then_some(Type::Nil));
        members.extend(kinds.contains(Kinds::NULL).then_some(Type::Null));
        members.extend(kinds.contains(Kinds::UNDEFINED).then_some(Type::Undefined));
        match members.len() {
            1 => members.remove(0),
            2..=WIDTH => Type::Union(members),
            _ => Type::Any,
        }
    }

    fn contents(&self, container: Ref, entry: Field) -> Shape {
        match (self.referents.get(container), entry) {
            (Referent::Object(_), _) => self.entry(container, entry),
            (Referent::Typed(ty), entry) => match (&*ty, entry) {
                (Type::Map(part, _), Field::Keys)
                | (Type::Map(_, part) | Type::List(part) | Type::Channel(part), _) => {
                    self.referents.of_part(part)
                }
                _ => Shape::any(),
            },
            (Referent::Results(types), Field::At(Key::Index(index))) => {
                self.referents.of_part(&types[index as usize])
            }
            (Referent::Results(_), Field::At(_)) => Shape::default(),
            (_, Field::Keys) => Shape::of(Kinds::STRING),
            _ => Shape::any(),
        }
    }

    fn signature(&self, program: &Program, function: Ref, depth: usize) -> Option<Signature> {
        let function = match self.referents.get(function) {
            Referent::Function(function) => function,
            Referent::Library(index) if !self.libraries[index].forwards() => {
                return Some(self.libraries[index].signature.erased());
            }
            _ => return None,
        };
        let definition = &program.functions[function];
        let of = |shape: &Shape| self.type_of(program, shape, depth.min(2) - 1);
        let mut parameters: Vec<Type> =
            definition.parameters.iter().map(|&value| of(&self.values[value])).collect();
        if let Some(rest) = parameters.last_mut().filter(|_| definition.variadic) {
            *rest = if let Type::List(element) = rest { (**element).clone() } else { Type::Any };
        }
        let result = &self.results[function];
        let results = self.several(program, result, depth.min(2)).unwrap_or_else(|| vec![of(result)]);
        Some(Signature { parameters, variadic: definition.variadic, results })
    }
}
