//! The members that a value has without anyone storing them: methods, fields, and the contents of modules.

use ascent::Lattice;

use super::context::Context;
use super::patches::{GLOBAL, SOME_PROTOTYPE, prototypes};
use super::referent::Referent;
use super::shape::Shape;
use crate::analysis::Kinds;
use crate::models::{Item, Receiver, Type};

const WITH_METHODS: [(Kinds, Receiver); 6] = [
    (Kinds::STRING, Receiver::String),
    (Kinds::BYTES, Receiver::Bytes),
    (Kinds::LIST, Receiver::List),
    (Kinds::MAP, Receiver::Map),
    (Kinds::ORDERED_MAP, Receiver::OrderedMap),
    (Kinds::CHANNEL, Receiver::Channel),
];
use crate::source::Symbol;

impl Context<'_, '_> {
    pub fn global(&self, name: &str) -> Shape {
        let is_class = |name: &str| matches!(self.models.global(name), Some(Item::Function(_)));
        let mut shape = match self.models.global(name) {
            Some(Item::Function(model)) => Shape::referring(Kinds::FUNCTION, self.library(model)),
            Some(Item::Module) => self.referents.module(name),
            Some(Item::Value(ty)) => self.referents.of_type(ty),
            None if self.program.semantics.objects.class_of(name).is_some_and(is_class) => {
                self.prototype(name)
            }
            None => Shape::any(),
        };
        if self.program.semantics.global_object.contains(&name) {
            shape.absorb(&self.referents.module(GLOBAL));
        }
        shape.join(Shape::of(Kinds::ANY.when(self.patches.borrow().has_path(name))))
    }

    /// The same for a name that the program reads, as it does a few of them very often.
    pub fn named_global(&self, name: Symbol) -> Shape {
        self.globals.borrow_mut().entry(name).or_insert_with(|| self.global(self.program.name(name))).clone()
    }

    /// That of arrays is an array, and that of functions a function.
    fn prototype(&self, path: &str) -> Shape {
        let found = prototypes(self.program.semantics).into_iter().find(|&(_, other, _)| other == path);
        let kind = found.map_or(Kinds::empty(), |it| it.0);
        let mut shape = self.referents.module(path).join(Shape::of(kind & Kinds::FUNCTION));
        shape.kinds |= kind & Kinds::ARRAY;
        shape
    }

    /// The built-in prototypes that the value may inherit from directly.
    pub fn built_in_prototype(&self, shape: &Shape) -> Shape {
        let listed: Kinds = shape.refs().iter().map(|&referent| self.referents.kinds(referent)).collect();
        let certain = (listed & Kinds::ARRAY) | shape.kinds.when(Kinds::PRIMITIVE.contains(shape.kinds));
        let named =
            prototypes(self.program.semantics).into_iter().filter(|it| certain.contains(it.0)).map(|it| it.1);
        let other = (!certain.contains(shape.kinds)).then_some(SOME_PROTOTYPE);
        named.chain(other).map(|path| self.referents.module(path)).collect()
    }

    /// A method that is not `called` at once is unknown code.
    fn modelled(&self, receiver: Receiver, name: &str, called: bool) -> Option<Shape> {
        match self.models.method(receiver, name) {
            Some(model) if called => Some(Shape::referring(Kinds::FUNCTION, self.library(model))),
            Some(_) => Some(Shape::of(Kinds::FUNCTION)),
            None => Some(self.referents.of_type(self.models.field(receiver.name(), name)?)),
        }
    }

    /// What a member can be, apart from a container's entry.
    pub fn member(&self, shape: &Shape, name: &str, called: bool) -> Shape {
        let mut result = Shape::of(Kinds::ANY.when(shape.unlisted().contains(Kinds::HOST)));
        let mut is_module = !shape.unlisted().contains(Kinds::MAP);
        for &referent in shape.refs() {
            match self.referents.get(referent) {
                Referent::Module(module) => result.join_mut(self.global(&format!("{module}.{name}"))),
                Referent::Typed(ty) if matches!(*ty, Type::Named(_) | Type::Error) => {
                    let receiver = Receiver::of(&ty).expect("a host type can have methods");
                    // A host object's member may be written with a small first letter.
                    let capitalised = || {
                        let (first, rest) = name.split_at_checked(1)?;
                        self.modelled(receiver, &(first.to_ascii_uppercase() + rest), called)
                    };
                    let found = self.modelled(receiver, name, called).or_else(capitalised);
                    result.join_mut(found.unwrap_or_else(Shape::any))
                }
                _ => {
                    is_module &= self.referents.kinds(referent) != Kinds::MAP;
                    continue;
                }
            };
        }
        let kinds = shape.kinds - Kinds::MAP.when(is_module);
        for (kind, receiver) in WITH_METHODS.into_iter().filter(|(kind, _)| kinds.contains(*kind)) {
            // These may have methods that no model lists.
            let unlisted = || Shape::of(Kinds::FUNCTION.when(called && !Kinds::MAPS.contains(kind)));
            result.join_mut(self.modelled(receiver, name, called).unwrap_or_else(unlisted));
        }
        result
    }

    /// What a property can be, apart from what the program has stored.
    pub fn property(&self, shape: &Shape, symbol: Symbol, called: bool) -> Shape {
        let (model, name) = (&self.program.semantics.objects, self.program.name(symbol));
        // Even where it may be anything, the models name what it usually is.
        let is_open = shape.unlisted().intersects(Kinds::WITH_PROPERTIES)
            || name == model.proto
            || self.patches.borrow().has(model.prototypes[0], name);
        let of = |receiver: Receiver| self.modelled(receiver, name, called);
        let mut result = Shape::of(Kinds::ANY.when(is_open));
        let mut own = Kinds::empty();
        for &referent in shape.refs() {
            let member = |path: &str| self.global(&format!("{path}.{name}"));
            result.join_mut(match self.referents.get(referent) {
                Referent::Module(module) if &*module == GLOBAL => self.global(name).join(Shape::any()),
                Referent::Module(module) => member(&module),
                Referent::Library(_) => member(&self.model(referent).name),
                Referent::Typed(ty)
                    if name == model.constructor && self.referents.is_collection(referent) =>
                {
                    Receiver::of(&ty)
                        .map(|it| self.global(it.name()))
                        .into_iter()
                        .chain([Shape::any()])
                        .collect()
                }
                Referent::Typed(ty) => {
                    let is_patched = self.patches.borrow().has_on_instance(Receiver::of(&ty), name);
                    let found = Receiver::of(&ty).and_then(of).unwrap_or_else(Shape::any);
                    found.join(Shape::of(Kinds::ANY.when(is_patched)))
                }
                _ => {
                    own |= self.referents.kinds(referent);
                    continue;
                }
            });
        }
        if is_open {
            return result;
        }
        for kind in (own | (shape.kinds & (Kinds::PRIMITIVE - Kinds::NULLISH))).iter() {
            let mut known = self.inherited.borrow_mut();
            let found =
                known.entry((kind, symbol, called)).or_insert_with(|| self.inherited(kind, name, called));
            result.absorb(found);
        }
        result
    }

    /// What any value of one kind has under the name.
    fn inherited(&self, kind: Kinds, name: &str, called: bool) -> Shape {
        let model = &self.program.semantics.objects;
        let of = |receiver: Receiver| self.modelled(receiver, name, called);
        let inherited = || {
            of(Receiver::Object)
                .or_else(|| model.inherited.contains(&name).then(|| Shape::of(Kinds::FUNCTION)))
        };
        let found = match kind {
            // A module's namespace has one.
            Kinds::OBJECT if name == model.tag => Shape::of(Kinds::STRING),
            Kinds::OBJECT => inherited().unwrap_or_default(),
            Kinds::ARRAY => {
                of(Receiver::Array).or_else(inherited).unwrap_or_else(|| Shape::of(Kinds::FUNCTION))
            }
            Kinds::FUNCTION if name == model.function_name || model.of_activation.contains(&name) => {
                Shape::any()
            }
            Kinds::FUNCTION => of(Receiver::Function).or_else(inherited).unwrap_or_default(),
            Kinds::STRING => of(Receiver::String).unwrap_or_else(Shape::any),
            Kinds::DOUBLE => of(Receiver::Number).unwrap_or_else(Shape::any),
            _ => Shape::any(),
        };
        let is_patched = prototypes(self.program.semantics)
            .iter()
            .any(|&(of, owner, _)| of == kind && self.patches.borrow().has(owner, name));
        found.join(Shape::of(Kinds::ANY.when(is_patched)))
    }
}
