//! The things that a value can refer to, numbered as the solver meets them.

use std::cell::RefCell;
use std::ops::Deref;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::shape::{Ref, Shape};
use crate::analysis::Kinds;
use crate::ir::{FunctionId, ValueId};
use crate::models::Type;

#[derive(Clone, Debug)]
pub(crate) enum Referent {
    /// Every closure of one function.
    Function(FunctionId),
    Object(Object),
    /// A value from outside, of which the type is known.
    Typed(Arc<Type>),
    /// A library function, or a method that is about to be called: an index into the models met so far.
    Library(usize),
    /// An object of the host's that has a name: a module, a prototype or the global object.
    Module(Arc<str>),
    /// A library call's several results, which are only ever unpacked.
    Results(Arc<[Type]>),
}

/// Every container made at one place.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Object {
    pub site: ValueId,
    /// Tells apart the containers that one library call makes.
    pub part: u32,
    pub kind: Kinds,
    pub elements: Elements,
    /// How many results of a call it holds, if that is what it is for.
    pub results: u32,
    /// Its declared element type is itself a container's.
    pub holds_typed: bool,
}

/// What a container does to the values that are stored in it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Elements {
    /// It keeps them as they are.
    Any,
    /// It converts them to this kind.
    Declared(Kinds),
    /// It may have taken the kind of its first elements, if that is among these, and then converts to it.
    Inferred(Kinds),
}

#[derive(Default)]
pub(crate) struct Table {
    all: Vec<(Referent, Kinds)>,
    objects: FxHashMap<Object, Ref>,
    types: FxHashMap<Arc<Type>, Ref>,
    results: FxHashMap<Arc<[Type]>, Ref>,
    /// The collections of a named type that the program makes, by their sites, and the same as a set.
    sites: FxHashMap<(ValueId, Type), Ref>,
    collections: FxHashSet<Ref>,
    /// Modules.
    names: FxHashMap<Arc<str>, Ref>,
}

/// The program's functions come first, so that a function's number is its [`Ref`].
pub(crate) struct Referents<T = RefCell<Table>> {
    functions: u32,
    /// The kind of a library module.
    module: Kinds,
    table: T,
}

/// The table grows while the solver runs. After that it is fixed, so that threads can share it.
pub(crate) trait Lookup {
    fn read(&self) -> impl Deref<Target = Table>;
}

impl Lookup for RefCell<Table> {
    fn read(&self) -> impl Deref<Target = Table> {
        self.borrow()
    }
}

impl Lookup for Table {
    fn read(&self) -> impl Deref<Target = Table> {
        self
    }
}

fn number(all: &mut Vec<(Referent, Kinds)>, referent: Referent, kinds: Kinds) -> Ref {
    all.push((referent, kinds));
    Ref(all.len() as u32 - 1)
}

impl<T: Lookup> Referents<T> {
    pub fn count(&self) -> usize {
        self.table.read().all.len()
    }

    pub fn get(&self, referent: Ref) -> Referent {
        self.table.read().all[referent.0 as usize].0.clone()
    }

    pub fn kinds(&self, referent: Ref) -> Kinds {
        self.table.read().all[referent.0 as usize].1
    }

    pub fn as_function(&self, referent: Ref) -> Option<FunctionId> {
        (referent.0 < self.functions).then(|| FunctionId::from_raw(referent.0))
    }

    pub fn as_object(&self, referent: Ref) -> Option<Object> {
        match self.table.read().all[referent.0 as usize].0 {
            Referent::Object(object) => Some(object),
            _ => None,
        }
    }

    pub fn as_library(&self, referent: Ref) -> Option<usize> {
        match self.table.read().all[referent.0 as usize].0 {
            Referent::Library(model) => Some(model),
            _ => None,
        }
    }

    pub fn is_collection(&self, referent: Ref) -> bool {
        self.table.read().collections.contains(&referent)
    }

    /// The program's own collections that the value may be.
    pub fn collections<'a>(&'a self, shape: &'a Shape) -> impl Iterator<Item = Ref> + 'a {
        shape.refs().iter().copied().filter(|&it| self.is_collection(it))
    }

    pub fn functions<'a>(&'a self, shape: &'a Shape) -> impl Iterator<Item = FunctionId> + 'a {
        shape.refs().iter().map_while(|&referent| self.as_function(referent))
    }

    /// The kinds in which the value may be something that unknown code holds too.
    pub fn foreign(&self, shape: &Shape) -> Kinds {
        let table = self.table.read();
        shape.refs().iter().fold(shape.unlisted(), |kinds, referent| match &table.all[referent.0 as usize] {
            (Referent::Typed(_) | Referent::Module(_), more) => kinds | *more,
            _ => kinds,
        })
    }
}

impl Referents {
    pub fn new(functions: usize, module: Kinds) -> Referents {
        let all = (0..functions).map(|index| (Referent::Function(FunctionId::new(index)), Kinds::FUNCTION));
        let table = Table { all: all.collect(), ..Table::default() };
        Referents { functions: functions as u32, module, table: RefCell::new(table) }
    }

    /// Adds the parts of each type, which naming a type asks for, and then fixes the table.
    pub fn fixed(self) -> Referents<Table> {
        for referent in (self.functions..).map(Ref).take_while(|it| (it.0 as usize) < self.count()) {
            match self.get(referent) {
                Referent::Results(types) => types.iter().for_each(|part| _ = self.of_type(part)),
                Referent::Typed(ty) => match &*ty {
                    Type::Map(key, value) => _ = [key, value].map(|part| self.of_type(part)),
                    Type::List(part) | Type::Channel(part) => _ = self.of_type(part),
                    _ => {}
                },
                _ => {}
            }
        }
        Referents { functions: self.functions, module: self.module, table: self.table.into_inner() }
    }

    pub fn closure(function: FunctionId) -> Shape {
        Shape::referring(Kinds::FUNCTION, Ref(function.raw()))
    }

    pub fn object(&self, object: Object) -> Ref {
        let Table { all, objects, .. } = &mut *self.table.borrow_mut();
        *objects.entry(object).or_insert_with(|| number(all, Referent::Object(object), object.kind))
    }

    /// A value of the host's that is made here. What is stored in it is followed until it escapes.
    pub fn collection(&self, site: ValueId, ty: &Type) -> Shape {
        let Table { all, sites, collections, .. } = &mut *self.table.borrow_mut();
        let made = *sites
            .entry((site, ty.clone()))
            .or_insert_with(|| number(all, Referent::Typed(Arc::new(ty.clone())), Kinds::OBJECT));
        collections.insert(made);
        Shape::referring(Kinds::OBJECT, made)
    }

    /// The string that, as a key, leads to an object's prototype. It is followed as if it were an object.
    pub fn proto_key(&self) -> Shape {
        let Table { all, types, .. } = &mut *self.table.borrow_mut();
        let entry = types.entry(Arc::new(Type::String));
        let key = entry.or_insert_with_key(|ty| number(all, Referent::Typed(ty.clone()), Kinds::STRING));
        Shape::referring(Kinds::STRING, *key)
    }

    pub fn add_library(&self, index: usize) -> Ref {
        number(&mut self.table.borrow_mut().all, Referent::Library(index), Kinds::FUNCTION)
    }

    pub fn module(&self, name: &str) -> Shape {
        let Table { all, names, .. } = &mut *self.table.borrow_mut();
        let entry = names.entry(name.into());
        let module =
            entry.or_insert_with_key(|name| number(all, Referent::Module(name.clone()), self.module));
        Shape::referring(self.module, *module)
    }

    pub fn results(&self, types: &[Type]) -> Shape {
        let Table { all, results, .. } = &mut *self.table.borrow_mut();
        let referent = results.get(types).copied().unwrap_or_else(|| {
            let referent = number(all, Referent::Results(types.into()), Kinds::LIST);
            results.insert(types.into(), referent);
            referent
        });
        Shape::referring(Kinds::LIST, referent)
    }

    /// Any value of the type that the host may supply.
    pub fn of_type(&self, ty: &Type) -> Shape {
        shape_of(ty, &|ty, kinds| {
            let Table { all, types, .. } = &mut *self.table.borrow_mut();
            types.get(ty).copied().unwrap_or_else(|| {
                let ty = Arc::new(ty.clone());
                let referent = number(all, Referent::Typed(ty.clone()), kinds & Kinds::REFERENCE);
                types.insert(ty, referent);
                referent
            })
        })
    }
}

impl Referents<Table> {
    /// Any value of a type that is a part of some referent's.
    pub fn of_part(&self, ty: &Type) -> Shape {
        shape_of(ty, &|ty, _| self.table.types[ty])
    }
}

fn shape_of(ty: &Type, referent: &dyn Fn(&Type, Kinds) -> Ref) -> Shape {
    let kinds = Kinds::of_type(ty);
    match ty {
        Type::Union(members) => members.iter().map(|member| shape_of(member, referent)).collect(),
        Type::Variable(_) => Shape::any(),
        // Nothing keeps other values out of an array.
        Type::Any | Type::Function(_) | Type::Array(_) | Type::Object => Shape::of(kinds),
        _ if !kinds.intersects(Kinds::REFERENCE) => Shape::of(kinds),
        _ => Shape::referring(kinds, referent(ty, kinds)),
    }
}
