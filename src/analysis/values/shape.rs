//! What an instruction's result is a function of, and, apart from that, whether it can fail.

use smallvec::SmallVec;

use super::interval::Interval;
use super::term::Operator;
use crate::analysis::{Analysis, Behaviour, Kinds};
use crate::ir::{
    Access, BinaryOp, Call, Coercing, Constant, ConstantId, Container, Op, TypeName, UnaryOp, ValueId,
};
use crate::models::Intrinsic;
use crate::source::Symbol;

/// What has a length that never changes.
pub(super) const SEQUENCE: Kinds = Kinds::LIST.union(Kinds::TEXT);
/// What the host may change during any call that meets the outside world.
pub(super) const FOREIGN: Kinds = Kinds::HOST.union(Kinds::CHANNEL);
/// What has entries that are named.
const RECORD: Kinds = Kinds::MAP.union(Kinds::ORDERED_MAP).union(Kinds::HOST);
/// Keys that are equal only if they are identical, and that stay as they are.
const PLAIN_KEY: Kinds = Kinds::INT.union(Kinds::STRING).union(Kinds::BOOL);

const READING: Behaviour = Behaviour::INSPECTS.union(Behaviour::READS_HEAP);

pub(super) enum Shape {
    /// Nothing but itself is known to equal it.
    Fresh,
    Literal(ConstantId),
    Constant(Constant),
    Same(ValueId),
    Global(Symbol),
    Apply {
        operator: Operator,
        operands: SmallVec<[ValueId; 4]>,
        reads: Reads,
    },
    /// One entry of an object. The operator is [`Operator::Index`] or [`Operator::Member`].
    Entry {
        operator: Operator,
        object: ValueId,
        key: KeyOperand,
    },
}

/// How much of the heap an operator looks at.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Reads {
    Nothing,
    /// This object, but not those that it holds.
    Object(ValueId),
    Everything,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum KeyOperand {
    Name(Symbol),
    Position(u32),
    Value(ValueId),
}

impl KeyOperand {
    pub fn of(access: Access, operands: &[ValueId]) -> KeyOperand {
        match access {
            Access::Member(name) | Access::Property(name) => KeyOperand::Name(name),
            Access::DynamicMember | Access::Index | Access::Computed => KeyOperand::Value(operands[1]),
        }
    }
}

/// Classifies any instruction with a result but a phi. `kinds` may be sharper than the analysis.
pub(super) fn shape(analysis: &Analysis, value: ValueId, kinds: impl Fn(ValueId) -> Kinds) -> Shape {
    let program = &analysis.program;
    let instruction = &program.values[value];
    let operands = instruction.operands.as_slice();
    let apply = |operator, reads| Shape::Apply { operator, operands: operands.into(), reads };
    let deeply = || {
        let is_mutable = operands.iter().any(|&operand| kinds(operand).intersects(Kinds::MUTABLE));
        if is_mutable { Reads::Everything } else { Reads::Nothing }
    };
    let shape = match instruction.op {
        Op::Constant(id) => return Shape::Literal(id),
        Op::Copy if !kinds(operands[0]).contains(Kinds::CHAR) => return Shape::Same(operands[0]),
        Op::Copy => apply(Operator::Settle, Reads::Nothing),
        Op::Declare(_) => Shape::Constant(program.semantics.unassigned.clone()),
        Op::Send => Shape::Constant(Constant::Nil),
        Op::Coercing(op) => match analysis.behaviour(value) {
            behaviour
                if behaviour.is_empty() || operands.iter().all(|&it| kinds(it).is_only(Kinds::PRIMITIVE)) =>
            {
                apply(Operator::Coercing(op), Reads::Nothing)
            }
            behaviour if READING.contains(behaviour) => apply(Operator::Coercing(op), Reads::Everything),
            _ => Shape::Fresh,
        },
        Op::Get(Access::Property(_))
            if kinds(operands[0]) == Kinds::STRING && analysis.key(value) == analysis.keys.length =>
        {
            apply(Operator::Units, Reads::Nothing)
        }
        Op::Get(access) if access.is_property() => match KeyOperand::of(access, operands) {
            _ if !Behaviour::READS_HEAP.contains(analysis.behaviour(value)) => Shape::Fresh,
            key => Shape::Entry { operator: Operator::Member, object: operands[0], key },
        },
        Op::Global(name) if analysis.behaviour(value).is_empty() => Shape::Global(name),
        Op::Receiver(_) => {
            let callees = analysis.callees(operands[0]);
            let stays = !callees.unknown && callees.library.iter().all(|model| !model.rebinds);
            match operands.get(1) {
                Some(&before) if stays && kinds(before).is_only(Kinds::MUTABLE) => Shape::Same(before),
                _ => Shape::Fresh,
            }
        }
        Op::Unary(UnaryOp::Not) => apply(Operator::Unary(UnaryOp::Not), shallowly(operands[0], &kinds)),
        Op::Unary(op) if !kinds(operands[0]).contains(Kinds::HOST) => {
            apply(Operator::Unary(op), Reads::Nothing)
        }
        Op::Binary(op) => {
            let (left, right) = (kinds(operands[0]), kinds(operands[1]));
            let reads = match op {
                BinaryOp::Equal | BinaryOp::NotEqual if let Some(other) = against_nil(operands, &kinds) => {
                    // A channel equals only itself.
                    if kinds(other) == Kinds::CHANNEL
                        && is_allocation(program.values[program.origin(other)].op)
                    {
                        return Shape::Constant(Constant::Bool(op == BinaryOp::NotEqual));
                    }
                    shallowly(other, &kinds)
                }
                BinaryOp::Equal | BinaryOp::NotEqual | BinaryOp::In | BinaryOp::Rem => deeply(),
                _ => Reads::Nothing,
            };
            let allocates = Kinds::of_binary(op, left, right).intersects(Kinds::LIST | Kinds::BYTES);
            if allocates { Shape::Fresh } else { apply(Operator::Binary(op), reads) }
        }
        Op::Cast(ty) => match scalar(&program.types[ty]) {
            Some(to) if operands.is_empty() => super::fold::zero(to).map_or(Shape::Fresh, Shape::Constant),
            Some(to) => apply(Operator::Cast(to), deeply()),
            None => Shape::Fresh,
        },
        Op::Template => apply(Operator::Template, deeply()),
        Op::Slice { low, high, step } if kinds(operands[0]) == Kinds::STRING => {
            apply(Operator::Slice { low, high, step }, Reads::Nothing)
        }
        Op::Get(Access::Index) if kinds(operands[0]) == Kinds::STRING => {
            apply(Operator::Index, Reads::Nothing)
        }
        Op::Get(access) => {
            let operator = if access == Access::Index { Operator::Index } else { Operator::Member };
            match KeyOperand::of(access, operands) {
                _ if access != Access::Index && !kinds(operands[0]).intersects(RECORD) => Shape::Fresh,
                KeyOperand::Value(key) if !kinds(key).is_only(PLAIN_KEY) => {
                    apply(operator, Reads::Everything)
                }
                key => Shape::Entry { operator, object: operands[0], key },
            }
        }
        // What is unpacked straight from a call is seldom read twice, and there is a lot of it.
        Op::Extract { index, .. } if !matches!(program.values[operands[0]].op, Op::Call(_)) => {
            Shape::Entry { operator: Operator::Index, object: operands[0], key: KeyOperand::Position(index) }
        }
        _ => instruction.as_call().map_or(Shape::Fresh, |call| call_shape(analysis, value, call, &kinds)),
    };
    match &shape {
        Shape::Apply { reads: Reads::Everything, .. } if analysis.reads_what_getters_change(value) => {
            Shape::Fresh
        }
        Shape::Apply { operands, reads, .. } => {
            // Other tasks fill and drain a channel whenever they like.
            let is_channel = |kinds: Kinds| kinds & FOREIGN == Kinds::CHANNEL && *reads != Reads::Nothing;
            let mut all = operands.iter().map(|&operand| kinds(operand));
            if all.any(|kinds| kinds.is_empty() || is_channel(kinds)) { Shape::Fresh } else { shape }
        }
        _ => shape,
    }
}

/// The side of a comparison whose other side is nil.
pub(super) fn against_nil(sides: &[ValueId], kinds: impl Fn(ValueId) -> Kinds) -> Option<ValueId> {
    Some(sides[1 - (0..2).rfind(|&side| kinds(sides[side]) == Kinds::NIL)?])
}

/// What the truth or the size of a value depends on.
pub(super) fn shallowly(value: ValueId, kinds: impl Fn(ValueId) -> Kinds) -> Reads {
    if kinds(value).intersects(Kinds::MUTABLE - Kinds::LIST) { Reads::Object(value) } else { Reads::Nothing }
}

fn scalar(name: &TypeName) -> Option<Kinds> {
    match name {
        TypeName::Bool => Some(Kinds::BOOL),
        TypeName::Byte => Some(Kinds::BYTE),
        TypeName::Int => Some(Kinds::INT),
        TypeName::Float => Some(Kinds::FLOAT),
        TypeName::String => Some(Kinds::STRING),
        _ => None,
    }
}

/// The instruction as a call, if it passes its arguments plainly, and all that it may run has this meaning.
pub(super) fn intrinsic_call<'a>(
    analysis: &'a Analysis,
    value: ValueId,
    meaning: Intrinsic,
) -> Option<Call<'a>> {
    let call =
        analysis.program.values[value].as_call().filter(|call| !call.form.spread && !call.form.task)?;
    let callees = analysis.callees(value);
    let is_known = !callees.unknown && callees.functions.is_empty() && !callees.library.is_empty();
    (is_known && callees.library.iter().all(|model| model.intrinsic == Some(meaning))).then_some(call)
}

/// The value whose length a call gives, if that is all it does.
pub(super) fn measured(analysis: &Analysis, value: ValueId) -> Option<ValueId> {
    let call = intrinsic_call(analysis, value, Intrinsic::Length)?;
    match (call.receiver, call.arguments, analysis.callees(value).library[0].receiver.is_some()) {
        (Some(subject), [], true) | (_, &[subject], false) => Some(subject),
        _ => None,
    }
}

/// Whether a call's result is a function of its operands and the heap, and it has no effect.
pub(super) fn only_reads(analysis: &Analysis, call: ValueId) -> bool {
    let is_scalar = analysis.kinds(call).is_only(Kinds::SCALAR);
    (if is_scalar { READING | Behaviour::ALLOCATES } else { READING }).contains(analysis.behaviour(call))
}

fn call_shape(analysis: &Analysis, value: ValueId, call: Call, kinds: &impl Fn(ValueId) -> Kinds) -> Shape {
    if call.form.task {
        return Shape::Constant(Constant::Nil);
    }
    if !only_reads(analysis, value) {
        return Shape::Fresh;
    }
    if let Some(subject) = measured(analysis, value) {
        let is_fixed = kinds(subject).is_only(SEQUENCE | Kinds::NIL);
        let reads = if is_fixed { Reads::Nothing } else { Reads::Object(subject) };
        return Shape::Apply { operator: Operator::Length, operands: [subject][..].into(), reads };
    }
    let program = &analysis.program;
    let callee = &program.values[call.callee];
    let method = match (callee.op, call.receiver) {
        (Op::Get(Access::Member(name)), Some(receiver))
            if callee.operands[0] == receiver && !kinds(receiver).intersects(RECORD) =>
        {
            Some(name)
        }
        _ => None,
    };
    Shape::Apply {
        operator: Operator::Call { method, spread: call.form.spread, unwrap: call.form.unwrap },
        operands: program.values[value].operands[usize::from(method.is_some())..].into(),
        reads: if analysis.behaviour(value).intersects(READING) || call.form.spread {
            Reads::Everything
        } else {
            Reads::Nothing
        },
    }
}

/// Whether the instruction may change an object, one of the host's included.
pub(super) fn is_writer(analysis: &Analysis, value: ValueId) -> bool {
    const CHANGES: Behaviour =
        Behaviour::WRITES_HEAP.union(Behaviour::IO).union(Behaviour::WAITS).union(Behaviour::UNKNOWN);
    match analysis.program.values[value].op {
        Op::Set(_) | Op::SetReceiver(_) | Op::Send | Op::Receive => true,
        Op::Constant(_) | Op::Copy | Op::Jump | Op::Phi(_) => false,
        _ => analysis.behaviour(value).intersects(CHANGES),
    }
}

/// Whether the instruction certainly makes a new list or map.
pub(super) fn is_allocation(op: Op) -> bool {
    use Container::{Array, List, Map, Object, Sized};
    matches!(op, Op::New(List(_) | Map(_) | Sized(_) | Array | Object))
}

/// Whether the instruction may raise an error, given what is known of its operands.
pub(super) fn can_fail(
    analysis: &Analysis,
    value: ValueId,
    kinds: impl Fn(ValueId) -> Kinds,
    range: impl Fn(ValueId) -> Interval,
) -> bool {
    let instruction = &analysis.program.values[value];
    let is = |index: usize, allowed: Kinds| kinds(instruction.operands[index]).is_only(allowed);
    let both = |allowed| is(0, allowed) && is(1, allowed);
    let right = || range(instruction.operands[1]);
    let is_total = match instruction.op {
        op if !op.may_fail() => true,
        Op::Coercing(Coercing::In | Coercing::InstanceOf) => false,
        Op::Coercing(_) => (0..instruction.operands.len())
            .all(|index| is(index, Kinds::PRIMITIVE - Kinds::BIGINT - Kinds::SYMBOL)),
        Op::Unary(UnaryOp::Complement) => is(0, Kinds::INTEGER),
        Op::Unary(_) => is(0, Kinds::NUMBER),
        Op::Binary(op) => match op {
            BinaryOp::Add => both(Kinds::NUMBER - Kinds::CHAR) || both(Kinds::STRING | Kinds::INT),
            BinaryOp::Sub | BinaryOp::Mul => both(Kinds::NUMBER),
            BinaryOp::Div => {
                both(Kinds::NUMBER) && (is(0, Kinds::FLOAT) || is(1, Kinds::FLOAT) || !right().contains(0))
            }
            BinaryOp::Rem => both(Kinds::INTEGER) && !right().contains(0),
            BinaryOp::ShiftLeft | BinaryOp::ShiftRight => both(Kinds::INTEGER) && right().low >= 0,
            BinaryOp::BitAnd | BinaryOp::BitClear | BinaryOp::BitOr | BinaryOp::BitXor => {
                both(Kinds::INTEGER)
            }
            BinaryOp::In => both(Kinds::TEXT),
            _ => both(Kinds::NUMBER) || both(Kinds::STRING),
        },
        Op::Cast(ty) => match scalar(&analysis.program.types[ty]) {
            None => false,
            Some(_) if instruction.operands.is_empty() => true,
            Some(Kinds::STRING) => is(0, Kinds::SCALAR),
            Some(_) => is(0, Kinds::NUMBER),
        },
        _ => measured(analysis, value).is_some_and(|subject| kinds(subject).is_only(SEQUENCE | Kinds::MAP)),
    };
    !is_total
}
