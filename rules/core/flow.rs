//! What each value can be, and which functions each call can reach.
//!
//! An inclusion-based analysis (Andersen, 1994) that builds the call graph as it goes, with kinds in place of
//! types. It is optimistic: a slot holds nothing until something reaches it. It tells fields and allocation
//! sites apart, but not call sites or the order of stores. Whatever unknown code can reach has *escaped*.
//!
//! Each rule joins two recursive relations at most, so that a round costs what is new in it.

use ascent::ascent_run;

use super::constraint::{Callback, Constraint, Entry, Operator, Read, Sides, Slot, Transfer};
use super::context::{Context, conversions};
use super::instructions::Input;
use super::referent::{Elements, Ref};
use super::shape::Shape;
use crate::analysis::{Key, Kinds};
use crate::ir::{BinaryOp, FunctionId, ValueId};

const CHARS: Transfer = Transfer::Gives(Kinds::CHAR, Kinds::CHAR);

pub(super) struct Output {
    pub holds: Vec<(Slot, Shape)>,
    pub calls: Vec<(ValueId, FunctionId)>,
    pub calls_library: Vec<(ValueId, Ref)>,
    pub callback: Vec<(Callback, FunctionId)>,
    pub unknown_callee: Vec<(ValueId,)>,
    pub unknown_callback: Vec<(Callback,)>,
    pub escaped: Vec<(Ref,)>,
    pub rearranged: Vec<(Ref,)>,
}

/// `open` functions are called by the host.
pub(super) fn solve(context: &Context, input: Input, open: &[FunctionId]) -> Output {
    let referents = context.referents;
    let rules = ascent_run! {
        lattice holds(Slot, Shape);
        relation gets(Slot, Shape) = input.gets;
        relation flows(Slot, Slot) = input.flows;
        relation transfers(Slot, Transfer, Slot) = input.transfers;
        // The container's slot, what is read or written, and the value's slot.
        relation reads(Slot, Read, Slot) = input.reads;
        relation writes(Slot, Entry, Slot) = input.writes;
        relation stores(Ref, Entry, Slot) = input.stores;
        relation escapes(Slot) = input.escapes;
        // A library call may move or drop the container's elements.
        relation rearranges(Slot) = input.rearranges;
        relation calls_back(Slot, Callback) = input.calls_back;
        relation operand(Slot, ValueId, Operator, bool) = input.operand;
        relation callee(Slot, ValueId) = input.callee;
        relation called_by_host(FunctionId) = open.iter().map(|&function| (function,)).collect();

        // Values move.
        holds(slot, shape.clone()) <-- gets(slot, shape);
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

        // Reads of containers.
        holds(to, result) <-- holds(container, shape), reads(container, read, to),
            let result = context.read_unlisted(shape, *read), if !result.kinds.is_empty();
        flows(entry, to) <-- holds(container, shape), reads(container, read, to),
            for object in referents.objects(shape, read.from), for entry in context.entries_read(object, *read);
        flows(Slot::Entry(object, Entry::Missing), to) <-- holds(container, shape), reads(container, read, to),
            if read.missing_is_nil, for object in referents.objects(shape, read.from & Kinds::MAPS);

        // Writes. A container with a declared element type holds that type whatever is stored.
        stores(object, entry, from) <-- holds(container, shape), writes(container, entry, from),
            for object in referents.objects(shape, if *entry == Entry::Keys { Kinds::MAPS } else { Kinds::all() });
        escapes(from) <-- holds(container, shape), writes(container, _, from),
            if referents.foreign(shape).intersects(Kinds::MUTABLE);
        flows(from, Slot::Entry(*object, Entry::Keys)) <-- stores(object, entry, from), if *entry == Entry::Keys;
        flows(from, Slot::Entry(*object, *entry)), flows(Slot::Entry(*object, *entry), Slot::Entry(*object, Entry::All)) <--
            stores(object, entry, from),
            if *entry != Entry::Keys && !matches!(context.elements(*object), Elements::Declared(_));

        // A container with an inferred element type may convert what is stored to the kind of its first elements.
        relation inferred_from(Slot, Slot, Kinds, Kinds);
        inferred_from(Slot::Entry(*object, Entry::First), Slot::Entry(*object, *entry), referents.kinds(*object), allowed) <--
            stores(object, entry, _), if *entry != Entry::Keys, if let Elements::Inferred(allowed) = context.elements(*object);
        lattice enforces(Slot, Kinds, Kinds);
        enforces(entry, container, shape.kinds & *allowed) <--
            holds(first, shape), inferred_from(first, entry, container, allowed);
        holds(entry, Shape::of(conversions(*container, shape.kinds) & *enforced)) <--
            holds(entry, shape), enforces(entry, container, enforced);

        // After a library has rearranged a container, any element may be under any key, or gone.
        relation rearranged(Ref);
        rearranged(object) <-- holds(slot, shape), rearranges(slot), for object in referents.objects(shape, Kinds::all());
        flows(Slot::Entry(*object, Entry::All), Slot::Entry(*object, Entry::At(Key::Unknown))) <--
            rearranged(object), if referents.kinds(*object) == Kinds::LIST;
        holds(Slot::Entry(*object, Entry::Missing), Shape::of(Kinds::NIL)) <-- rearranged(object);

        // Calls.
        relation calls(ValueId, FunctionId);
        calls(call, function) <-- holds(slot, shape), callee(slot, call), for function in referents.functions(shape);
        states(constraint) <-- calls(call, function), for constraint in context.link(*call, *function);

        relation calls_library(ValueId, Ref);
        calls_library(call, *model) <-- holds(slot, shape), callee(slot, call),
            for model in shape.refs(), if referents.as_library(*model).is_some();
        states(constraint) <-- calls_library(call, model), for constraint in context.instantiate(*call, *model);

        relation unknown_callee(ValueId);
        unknown_callee(call) <-- holds(slot, shape), callee(slot, call), if context.is_unknown_function(shape);
        escapes(argument) <-- unknown_callee(call), for argument in context.arguments(*call);
        flows(Slot::World, context.result(*call)) <-- unknown_callee(call);
        // The callee may be a function that has escaped, and a char reaches that, or comes back, as it is.
        transfers(argument, CHARS, Slot::World) <-- unknown_callee(call), for argument in context.arguments(*call);
        transfers(Slot::Result(*function), CHARS, Slot::World) <-- called_by_host(function);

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
        relation escaped(Ref);
        escaped(referent) <-- holds(slot, shape), escapes(slot), for referent in shape.all_refs();
        escaped(referent) <-- holds(_, shape), if shape.is_overfull(), for referent in shape.all_refs();
        called_by_host(function) <-- escaped(referent), if let Some(function) = referents.as_function(*referent);
        escapes(Slot::Entry(*object, Entry::All)), escapes(Slot::Entry(*object, Entry::Keys)), rearranged(object),
        stores(object, Entry::At(Key::Unknown), Slot::World), stores(object, Entry::Keys, Slot::World) <--
            escaped(object), if referents.as_object(*object).is_some();
        escapes(Slot::Result(*function)) <-- called_by_host(function);
        states(constraint) <-- called_by_host(function), for constraint in context.link_host(*function);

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
    }
}
