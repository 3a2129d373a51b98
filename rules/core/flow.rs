//! What each value can be, and which functions each call can reach.
//!
//! An inclusion-based analysis (Andersen, 1994) that builds the call graph as it goes, with kinds in place of
//! types. It is optimistic: a slot holds nothing until something reaches it. It tells fields and allocation
//! sites apart, but not call sites or the order of stores. Whatever unknown code can reach has *escaped*.
//!
//! Each rule joins two recursive relations at most, so that a round costs what is new in it.

use ascent::ascent_run;

use super::constraint::{Callback, Constraint, Entry, Form, Missing, Operator, Read, Sides, Slot, Transfer};
use super::context::{Context, conversions};
use super::instructions::Input;
use super::referent::{Elements, Ref};
use super::shape::Shape;
use crate::analysis::{Key, Kinds};
use crate::ir::{BinaryOp, FunctionId, ValueId};

pub(super) struct Output {
    pub holds: Vec<(Slot, Shape)>,
    pub calls: Vec<(ValueId, Form, FunctionId)>,
    pub calls_library: Vec<(ValueId, Ref)>,
    pub callback: Vec<(Callback, FunctionId)>,
    pub unknown_callee: Vec<(ValueId,)>,
    pub unknown_callback: Vec<(Callback,)>,
    pub escaped: Vec<(Ref,)>,
    pub rearranged: Vec<(Ref,)>,
    pub inherits: Vec<(Ref,)>,
}

/// `open` functions are called by the host.
pub(super) fn solve(context: &Context, mut input: Input, open: &[FunctionId]) -> Output {
    let referents = context.referents;
    let shapes = input.take_shapes();
    let rules = ascent_run! {
        lattice holds(Slot, Shape) = shapes;
        relation flows(Slot, Slot) = input.flows;
        relation transfers(Slot, Transfer, Slot) = input.transfers;
        // The container's slot, what is read or written, and the value's slot.
        relation reads(Slot, Read, Slot) = input.reads;
        relation writes(Slot, Entry, Slot) = input.writes;
        relation stores(Ref, Entry, Slot) = input.stores;
        relation copies(Slot, Ref) = input.copies;
        relation escapes(Slot) = input.escapes;
        relation publishes(Slot) = input.publishes;
        // The container's elements may be moved or dropped.
        relation rearranges(Slot) = input.rearranges;
        relation intercepts(Slot, Slot, Slot) = input.intercepts;
        relation calls_back(Slot, Callback) = input.calls_back;
        relation operand(Slot, ValueId, Operator, bool) = input.operand;
        relation callee(Slot, ValueId, Form) = input.callee;
        relation called_by_host(FunctionId) = open.iter().map(|&function| (function,)).collect();

        // Values move.
        holds(to, to.admit(shape)) <-- holds(from, shape), flows(from, to);
        holds(to, result) <-- holds(from, shape), transfers(from, transfer, to),
            let result = context.transfer(*transfer, shape), if !result.kinds.is_empty();

        // Operators.
        lattice operands(ValueId, Operator, Sides);
        operands(value, operator, Sides(shape.kinds.when(*left), shape.kinds.when(!left))) <--
            holds(slot, shape), operand(slot, value, operator, left);
        holds(Slot::Value(*value), context.operate(*operator, kinds.0, kinds.1)) <-- operands(value, operator, kinds);
        relation joins_lists(ValueId);
        joins_lists(value) <-- operands(value, operator, kinds),
            if *operator == Operator::Binary(BinaryOp::Add) && (kinds.0 | kinds.1).contains(Kinds::LIST);
        states(constraint) <-- joins_lists(value), for constraint in context.concatenate(*value);

        // A read sees its own key, and whatever was stored under a key that we do not know.
        relation looks(Ref, Read, Slot);
        holds(to, result) <-- holds(container, shape), reads(container, read, to),
            let result = context.read_unlisted(shape, *read), if !result.kinds.is_empty();
        looks(object, read, to) <-- holds(container, shape), reads(container, read, to),
            for object in context.containers(shape, read.from);
        flows(Slot::Entry(*object, read.entry.seen()), to) <-- looks(object, read, to);
        relation has_loose(Ref);
        has_loose(object) <-- holds(?Slot::Entry(object, Entry::At(Key::Unknown)), _);
        flows(Slot::Entry(*object, Entry::At(Key::Unknown)), to) <-- looks(object, read, to), has_loose(object),
            if matches!(read.entry, Entry::At(Key::Name(_) | Key::Index(_)));

        // Prototypes.
        relation inherits(Ref);
        inherits(object) <-- stores(object, ?Entry::Prototype, _);
        relation asks_prototype(Ref, Read, Slot);
        asks_prototype(object, read, to) <-- looks(object, read, to), inherits(object), if !context.has_own(*object, *read);
        asks_prototype(object, read, to) <-- looks(object, read, to), rearranged(object), if read.missing == Missing::Inherited;
        reads(Slot::Entry(*object, Entry::Prototype), read, to) <-- asks_prototype(object, read, to);
        transfers(Slot::Entry(*object, Entry::Prototype), Transfer::Property { name, called: false }, to) <--
            asks_prototype(object, read, to), if let Entry::At(Key::Name(name)) = read.entry;
        states(constraint) <-- looks(object, read, _), if read.entry == Entry::At(context.prototype_key),
            if let Some(function) = referents.as_function(*object), for constraint in context.default_prototype(function);

        // Writes. A container with a declared element type holds that type whatever is stored.
        stores(object, entry, from) <-- holds(container, shape), writes(container, entry, from),
            for object in context.containers(shape, if *entry == Entry::Keys { Kinds::MAPS } else { Kinds::all() });
        escapes(from) <-- holds(container, shape), writes(container, _, from), if context.is_foreign(shape);
        flows(from, Slot::Entry(*object, *entry)) <-- stores(object, entry, from), if context.keeps(*object, *entry);
        flows(Slot::Entry(*object, *entry), Slot::Entry(*object, Entry::All)) <--
            stores(object, entry, _), if matches!(entry, Entry::At(_)) && context.keeps(*object, *entry);

        // A copy has its source's entries under the same keys.
        relation copied(Ref, Ref);
        copied(source, target) <-- holds(slot, shape), copies(slot, target),
            for source in context.containers(shape, Kinds::all());
        stores(target, entry, Slot::Entry(*source, *entry)) <-- stores(source, entry, _), copied(source, target),
            if matches!(entry, Entry::At(_));
        stores(target, Entry::At(Key::Unknown), Slot::World) <-- holds(slot, shape), copies(slot, target),
            if context.is_foreign(shape);
        stores(target, Entry::At(Key::Unknown), Slot::World) <-- escaped(source), copied(source, target);

        // A container with an inferred element type may convert what is stored to the kind of its first elements.
        relation inferred_from(Slot, Slot, Kinds, Kinds);
        inferred_from(Slot::Entry(*object, Entry::First), Slot::Entry(*object, *entry), referents.kinds(*object), allowed) <--
            stores(object, entry, _), if *entry != Entry::Keys, if let Elements::Inferred(allowed) = context.elements(*object);
        lattice enforces(Slot, Kinds, Kinds);
        enforces(entry, container, shape.kinds & *allowed) <--
            holds(first, shape), inferred_from(first, entry, container, allowed);
        holds(entry, Shape::of(conversions(*container, shape.kinds) & *enforced)) <--
            holds(entry, shape), enforces(entry, container, enforced);

        // In a rearranged container, any element may be under any index, or gone.
        relation rearranged(Ref);
        rearranged(object) <-- holds(slot, shape), rearranges(slot), for object in context.containers(shape, Kinds::all());
        flows(Slot::Entry(*object, Entry::All), Slot::Entry(*object, Entry::At(Key::Unknown))) <--
            rearranged(object), if referents.kinds(*object).intersects(Kinds::LIST | Kinds::ARRAY);
        holds(to, Shape::of(read.missing.kinds(referents.kinds(*object)))) <-- looks(object, read, to), rearranged(object);

        // Calls.
        relation calls(ValueId, Form, FunctionId);
        calls(call, form, function) <-- holds(slot, shape), callee(slot, call, form),
            for function in referents.functions(shape);
        states(constraint) <-- calls(call, form, function), for constraint in context.link(*call, *form, *function);

        relation calls_library(ValueId, Ref);
        calls_library(call, *model) <-- holds(slot, shape), callee(slot, call, form),
            if *form == Form::Plain, for model in shape.refs(), if referents.as_library(*model).is_some();
        states(constraint) <-- calls_library(call, model), for constraint in context.instantiate(*call, *model);

        relation unknown_callee(ValueId);
        unknown_callee(call) <-- holds(slot, shape), callee(slot, call, form),
            if *form == Form::Plain && context.is_unknown_function(shape);
        escapes(given) <-- unknown_callee(call), for given in context.handed_over(*call), if context.may_refer(given);
        holds(context.result(*call), context.world()) <-- unknown_callee(call);

        // An accessor counts as unknown code.
        escapes(given), holds(result, Shape::any()) <-- holds(key, shape), intercepts(key, given, result),
            if shape.kinds.may_be_name();

        // Callbacks. A library function that is passed as one counts as unknown code.
        relation callback(Callback, FunctionId);
        callback(site, function) <-- holds(slot, shape), calls_back(slot, site), for function in referents.functions(shape);
        states(constraint) <-- callback(site, function), for constraint in context.link_callback(*site, *function);

        relation unknown_callback(Callback);
        unknown_callback(site) <-- holds(slot, shape), calls_back(slot, site),
            if shape.unlisted().contains(Kinds::FUNCTION) || shape.refs().iter().any(|r| referents.as_library(*r).is_some());
        escapes(site.slot(index)) <-- unknown_callback(site), for index in 1..=site.arity.unwrap_or(0);
        holds(site.slot(0), Shape::any()) <-- unknown_callback(site);

        // Escape. Unknown code may call an escaped function, and read and write an escaped container.
        // It may only read one that is published.
        relation escaped(Ref);
        relation readable(Ref);
        escaped(referent) <-- holds(slot, shape), escapes(slot), for referent in shape.all_refs();
        escaped(referent) <-- holds(_, shape), if shape.is_overfull(), for referent in shape.all_refs();
        readable(referent) <-- holds(slot, shape), publishes(slot), for referent in shape.all_refs();
        readable(referent) <-- escaped(referent);
        escaped(referent), called_by_host(function) <-- readable(referent), if let Some(function) = referents.as_function(*referent);
        states(constraint) <-- called_by_host(function), for constraint in context.link_host(*function);
        escapes(Slot::Entry(*object, entry)) <-- readable(object), for entry in context.parts(*object);
        escapes(Slot::Entry(*object, Entry::Prototype)) <-- readable(object), inherits(object);
        holds(to, context.read_escaped(*object, *read)) <-- looks(object, read, to), escaped(object);
        // The host calls a method on the object that has it, or on one that inherits from that.
        holds(Slot::Value(this), Shape::referring(referents.kinds(*object), *object)) <--
            stores(object, _, method), readable(object), for this in context.receivers(*method);

        // What calls and models state joins what the instructions stated.
        relation states(Constraint);
        holds(slot, shape.clone()) <-- states(?Constraint::Gets(slot, shape));
        flows(from, to) <-- states(?Constraint::Flows(from, to));
        transfers(from, transfer, to) <-- states(?Constraint::Transfers(from, transfer, to));
        reads(container, read, to) <-- states(?Constraint::Reads(container, read, to));
        writes(container, entry, from) <-- states(?Constraint::Writes(container, entry, from));
        stores(object, entry, from) <-- states(?Constraint::Stores(object, entry, from));
        escapes(slot) <-- states(?Constraint::Escapes(slot));
        rearranges(slot) <-- states(?Constraint::Rearranges(slot));
        calls_back(slot, site) <-- states(?Constraint::CallsBack(slot, site));

        // A value that was settled beforehand gets a tuple once a rule needs it.
        holds(slot, shape.clone()) <--
            (flows(slot, _) | transfers(slot, _, _) | reads(slot, _, _) | writes(slot, _, _) | escapes(slot)
                | rearranges(slot) | calls_back(slot, _)),
            if let Some(shape) = context.settled(*slot);
    };
    Output {
        holds: rules.holds,
        calls: rules.calls,
        calls_library: rules.calls_library,
        callback: rules.callback,
        unknown_callee: rules.unknown_callee,
        unknown_callback: rules.unknown_callback,
        escaped: rules.escaped,
        rearranged: rules.rearranged,
        inherits: rules.inherits,
    }
}
