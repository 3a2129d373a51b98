//! The types of a program: a forest of subtypes under the primitives and the records, and unions of them.

use smallvec::SmallVec;

use super::Column;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct TypeId(pub u32);

/// How a value is represented.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Kind {
    Number,
    Unsigned,
    Float,
    Symbol,
    Record(TypeId),
}

/// The primitive types, in the order of their ids.
pub(super) const PRIMITIVES: [(&str, Kind); 4] = [
    ("number", Kind::Number),
    ("unsigned", Kind::Unsigned),
    ("float", Kind::Float),
    ("symbol", Kind::Symbol),
];

impl Kind {
    /// The widest type of this kind.
    pub fn root(self) -> TypeId {
        match self {
            Kind::Number => TypeId(0),
            Kind::Unsigned => TypeId(1),
            Kind::Float => TypeId(2),
            Kind::Symbol => TypeId(3),
            Kind::Record(id) => id,
        }
    }
}

/// A set of values, as the union of types that are not unions themselves.
pub(super) type Members = SmallVec<[TypeId; 2]>;

#[derive(Clone, Debug)]
pub(super) struct Type {
    pub name: String,
    pub kind: Kind,
    /// For a union, the nearest type that holds all of its members.
    pub parent: Option<TypeId>,
    pub members: Members,
    pub fields: Vec<TypeId>,
    /// Those of an algebraic data type, each with its fields. A value is a record that starts with its branch's index.
    pub branches: Vec<(String, Vec<TypeId>)>,
    pub in_schema: bool,
}

#[derive(Clone, Debug)]
pub(super) struct Types(Vec<Type>);

impl std::ops::Index<TypeId> for Types {
    type Output = Type;

    fn index(&self, id: TypeId) -> &Type {
        &self.0[id.0 as usize]
    }
}

impl std::ops::IndexMut<TypeId> for Types {
    fn index_mut(&mut self, id: TypeId) -> &mut Type {
        &mut self.0[id.0 as usize]
    }
}

/// Only the primitives.
impl Default for Types {
    fn default() -> Types {
        let mut types = Types(Vec::new());
        for (name, kind) in PRIMITIVES {
            let id = types.add(name, None);
            types[id].kind = kind;
        }
        types
    }
}

impl Types {
    /// Adds a subtype, or without a parent a record that has no fields yet.
    pub fn add(&mut self, name: &str, parent: Option<TypeId>) -> TypeId {
        let id = TypeId(self.0.len() as u32);
        let kind = parent.map_or(Kind::Record(id), |parent| self[parent].kind);
        let (name, members) = (name.to_owned(), Members::from_slice(&[id]));
        self.0.push(Type {
            name,
            kind,
            parent,
            members,
            fields: Vec::new(),
            branches: Vec::new(),
            in_schema: false,
        });
        id
    }

    /// The type and those above it, nearest first.
    pub fn ancestors(&self, id: TypeId) -> impl Iterator<Item = TypeId> {
        std::iter::successors(Some(id), |&id| self[id].parent)
    }

    pub fn is_within(&self, member: TypeId, set: &[TypeId]) -> bool {
        self.ancestors(member).any(|ancestor| set.contains(&ancestor))
    }

    pub fn intersection(&self, left: &[TypeId], right: &[TypeId]) -> Members {
        let mut both: Members = left.iter().copied().filter(|&id| self.is_within(id, right)).collect();
        both.extend(right.iter().copied().filter(|id| self.is_within(*id, left) && !left.contains(id)));
        both
    }

    /// The narrowest type, other than a union, that holds all of these.
    pub fn enclosing(&self, members: &[TypeId]) -> Option<TypeId> {
        self.ancestors(*members.first()?)
            .find(|&above| members.iter().all(|&id| self.is_within(id, &[above])))
    }

    pub fn column(&self, name: &str, id: TypeId) -> Column {
        let schema_type = self.ancestors(id).find(|&id| self[id].in_schema).map(|id| self[id].name.clone());
        Column { name: name.to_owned(), type_name: self[id].name.clone(), schema_type }
    }
}
