//! The library calls that make, fill, list or lock an object, and leave it in our sight: `Object.create`, `assign`, `values`,
//! `entries`, `defineProperty`, `setPrototypeOf`, `freeze` and `util.inherits`. In any other form, such a call lets the object escape.

use super::accessors::intercept_all;
use super::constraint::Constraint::{self, *};
use super::constraint::{Field, Missing, Read, Slot, Transfer};
use super::context::Context;
use super::descriptors::Descriptor;
use super::referent::Elements;
use super::shape::Shape;
use crate::analysis::{Key, Kinds, property_key};
use crate::ir::ValueId;
use crate::models::Intrinsic;

impl Context<'_, '_> {
    /// What the call does, and the slot with the object that it is about. `scratch` gives new slots.
    pub fn reflect(
        &self,
        call: ValueId,
        intrinsic: Intrinsic,
        mut scratch: impl FnMut() -> Slot,
    ) -> Option<(Vec<Constraint>, Slot)> {
        let site = Some(self.site(call)).filter(|it| !it.form.spread && !it.form.construct)?;
        let (first, rest) = site.arguments.split_first().map(|(&first, rest)| (Slot::Value(first), rest))?;
        let (mut constraints, object) = (Vec::new(), scratch());
        // An array's length, methods and iterator are followed by its kind.
        let escape_array = |given: Slot, array: Slot| {
            [Transfers(given, Transfer::Only(Kinds::ARRAY), array), Escapes(array)]
        };
        match (intrinsic, rest) {
            (Intrinsic::Lock, []) => constraints.extend([Flows(first, object), Locks(first)]),
            (Intrinsic::Create, []) => {
                let (made, shape) = self.allocate(call, 1, Kinds::OBJECT, Elements::Any);
                constraints.extend([Gets(object, shape), Stores(made, Field::Prototype, first)]);
            }
            (Intrinsic::Values | Intrinsic::Entries, []) => {
                let (list, shape) = self.allocate(call, 1, Kinds::ARRAY, Elements::Any);
                let (value, element) = (scratch(), scratch());
                constraints.extend([
                    Gets(object, shape),
                    Stores(list, Field::Unnamed, element),
                    Reads(first, Read::at(Key::Unknown, Kinds::WITH_PROPERTIES), value),
                    Transfers(first, Transfer::Gives(Kinds::STRING, Kinds::STRING), value),
                ]);
                constraints.extend(intercept_all(first, scratch(), value));
                if intrinsic == Intrinsic::Values {
                    constraints.push(Flows(value, element));
                } else {
                    let key = scratch();
                    constraints.push(Gets(key, Shape::of(Kinds::STRING)));
                    constraints.extend(self.pairs(call, 2, [key, value], element));
                }
            }
            (Intrinsic::SetPrototype, &[prototype]) => {
                constraints.extend([
                    Flows(first, object),
                    Writes(first, Field::Prototype, Slot::Value(prototype)),
                    Reparents(first),
                ]);
                constraints.extend(escape_array(first, scratch()));
            }
            (Intrinsic::Inherits, &[parent]) => {
                let (parent, inherited) = (Slot::Value(parent), scratch());
                for (class, prototype) in [(first, object), (parent, inherited)] {
                    let read = Read::at(self.keys.prototype, Kinds::WITH_PROPERTIES);
                    constraints.push(Reads(class, Read { missing: Missing::Inherited, ..read }, prototype));
                    constraints.extend(intercept_all(class, scratch(), prototype));
                    // A built-in's is a member of its model.
                    if let Key::Name(name) = self.keys.prototype {
                        constraints.push(Transfers(
                            class,
                            Transfer::Property { name, called: false },
                            prototype,
                        ));
                    }
                }
                let name = self.program.names.get(self.program.semantics.objects.parent);
                constraints.extend([
                    Writes(object, Field::Prototype, inherited),
                    Reparents(object),
                    Writes(first, name.map_or(Field::Unnamed, |it| Field::At(Key::Name(it))), parent),
                ]);
                constraints.extend(escape_array(object, scratch()));
            }
            (Intrinsic::Define, &[key, literal]) => {
                let key =
                    Some(property_key(self.program, self.keys, key)).filter(|&it| self.is_plain_key(it))?;
                let define = |value| [Writes(first, Field::At(key), value), Locks(first)];
                match Descriptor::of(self.program, call)? {
                    Descriptor::Getter(getter) => constraints.extend(self.plain_getter(first, key, getter)?),
                    Descriptor::Value(value) => constraints.extend(define(Slot::Value(value))),
                    Descriptor::Bare => constraints.extend(define(Slot::Unassigned)),
                }
                // The descriptor may inherit more from a patched prototype.
                let more = scratch();
                constraints.extend([
                    Transfers(Slot::Value(literal), Transfer::Patched, more),
                    Intercepts(Slot::World, more, first, scratch()),
                ]);
                constraints.push(Transfers(first, Transfer::Only(Kinds::REFERENCE), object));
            }
            // A source's own `__proto__` would set the prototype.
            (Intrinsic::Assign, _) if self.implicit.spelling_proto.is_empty() => {
                let (boxing, characters) =
                    (Transfer::Gives(Kinds::PRIMITIVE - Kinds::NULLISH, Kinds::OBJECT), scratch());
                constraints.extend([
                    Transfers(first, Transfer::Only(Kinds::REFERENCE), object),
                    Transfers(first, boxing, object),
                ]);
                constraints.extend(escape_array(first, scratch()));
                constraints.push(Writes(object, Field::Unnamed, characters));
                for source in rest.iter().copied().map(Slot::Value) {
                    constraints.extend([
                        Receives(object, source),
                        Transfers(source, Transfer::Gives(Kinds::STRING, Kinds::STRING), characters),
                    ]);
                }
                for operand in self.arguments(call) {
                    constraints.extend(intercept_all(operand, scratch(), scratch()));
                }
            }
            _ => return None,
        }
        Some((constraints, object))
    }
}
