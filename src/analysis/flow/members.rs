//! The members that a value has without anyone storing them: methods, fields, and the contents of modules.

use ascent::Lattice;

use super::context::Context;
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

/// What every object inherits, whether or not a model says more.
const INHERITED: [&str; 11] = [
    "constructor",
    "hasOwnProperty",
    "isPrototypeOf",
    "propertyIsEnumerable",
    "toLocaleString",
    "toString",
    "valueOf",
    "__defineGetter__",
    "__defineSetter__",
    "__lookupGetter__",
    "__lookupSetter__",
];

impl Context<'_, '_> {
    pub fn global(&self, name: &str) -> Shape {
        match self.models.global(name) {
            Some(Item::Function(model)) => Shape::referring(Kinds::FUNCTION, self.library(model)),
            Some(Item::Module) => self.referents.module(name),
            Some(Item::Value(ty)) => self.referents.of_type(ty),
            None => Shape::any(),
        }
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
                    result.join_mut(
                        self.modelled(receiver, name, called).or_else(capitalised).unwrap_or_else(Shape::any),
                    )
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

    /// Whether the value may be an object of the host's whose model has this method.
    pub fn has_host_method(&self, shape: &Shape, name: &str) -> bool {
        shape.refs().iter().any(|&referent| match self.referents.get(referent) {
            Referent::Typed(ty) => Receiver::of(&ty).is_some_and(|it| self.models.method(it, name).is_some()),
            _ => false,
        })
    }

    fn is_patched(&self, owner: Option<&str>, name: &str) -> bool {
        let text = |symbol| self.program.name(symbol);
        (self.program.patches.iter())
            .any(|patch| patch.owner.map(text) == owner && patch.member.is_none_or(|it| text(it) == name))
    }

    /// What a property can be, apart from what the program has stored.
    pub fn property(&self, shape: &Shape, name: &str, called: bool) -> Shape {
        // Even where it may be anything, the models name what it usually is.
        let is_open = shape.unlisted().intersects(Kinds::WITH_PROPERTIES)
            || name == "__proto__"
            || self.is_patched(None, name);
        let of = |receiver: Receiver| self.modelled(receiver, name, called);
        let inherited =
            || of(Receiver::Object).or_else(|| INHERITED.contains(&name).then(|| Shape::of(Kinds::FUNCTION)));
        let mut result = Shape::of(Kinds::ANY.when(is_open));
        let mut own = Kinds::empty();
        for &referent in shape.refs() {
            let member = |path: &str| {
                let patch = Shape::of(Kinds::ANY.when(self.is_patched(Some(path), name)));
                self.global(&format!("{path}.{name}")).join(patch)
            };
            result.join_mut(match self.referents.get(referent) {
                Referent::Module(module) => member(&module),
                Referent::Library(index) => {
                    let model = self.libraries.borrow().models[index];
                    member(&model.name)
                }
                Referent::Typed(ty) => {
                    let assigned = Shape::of(Kinds::ANY.when(self.overridden.contains(name)));
                    Receiver::of(&ty).and_then(of).unwrap_or_else(Shape::any).join(assigned)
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
            let found = match kind {
                Kinds::OBJECT => inherited().unwrap_or_default(),
                Kinds::ARRAY => {
                    of(Receiver::Array).or_else(inherited).unwrap_or_else(|| Shape::of(Kinds::FUNCTION))
                }
                Kinds::FUNCTION if matches!(name, "caller" | "arguments" | "name") => Shape::any(),
                Kinds::FUNCTION => of(Receiver::Function).or_else(inherited).unwrap_or_default(),
                Kinds::STRING => of(Receiver::String).unwrap_or_else(Shape::any),
                Kinds::DOUBLE => of(Receiver::Number).unwrap_or_else(Shape::any),
                _ => Shape::any(),
            };
            result.join_mut(found);
        }
        result
    }
}
