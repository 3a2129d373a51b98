//! What instructions do. Operands are listed in brackets.
//!
//! An operator means one thing whatever the source language; where languages differ, they pick
//! different operators. [`UnaryOp`], [`BinaryOp`] and members follow Yak; [`Coercing`] and properties follow
//! ECMAScript.

use super::{ConstantId, FunctionId, TypeId, VariableId};
use crate::source::Symbol;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub(crate) enum Op {
    /// One occurrence of an immutable literal.
    Constant(ConstantId),
    /// The argument at this index.
    Parameter(u32),
    /// The receiver of the call, or the object being constructed.
    This,
    /// A new object that has all the arguments under their indexes, and a `length`.
    Arguments,
    /// A name that the host supplies: qualified (`poc.HTTP`) if the models know it. One that they do
    /// not know may hold anything, and something else at each read.
    Global(Symbol),
    /// A new function value, which shares the present instances of the cells around it.
    Closure(FunctionId),
    /// `[one input for each predecessor]`, with the variable that it merges.
    Phi(VariableId),
    /// `[value]`, as a variable holds it: the same, except that a char becomes an int.
    Copy,

    /// Makes a new, unassigned instance of the variable. As a value it is [`super::Semantics::unassigned`].
    Declare(VariableId),
    /// What the variable holds now.
    Load(VariableId),
    /// `[value]`
    Store(VariableId),
    /// What an outer variable holds when the function is entered. It stands in the entry block.
    FreeValue(VariableId),
    /// `[cause, before?]`: what a cell holds after `cause`, which is a call or waits for other tasks.
    /// `before` is its earlier value, and is left out if `cause` certainly assigns it. Between `cause` and
    /// its [`Op::Guard`] it also holds after an error; anywhere else, only after a normal return.
    SideEffect(VariableId),
    /// `[call, before]`: a side effect on the variable that a method's receiver was read from. It is the
    /// new receiver if the method rebinds or changes an immutable one, and `before` otherwise.
    Receiver(VariableId),
    /// `[value]`: an error if the value comes from a variable that is still unassigned.
    CheckAssigned,

    /// `[operand]`
    Unary(UnaryOp),
    /// `[left, right]`
    Binary(BinaryOp),
    /// `[operand]` or `[left, right]`. Converting an object may run its `valueOf` or `toString`.
    Coercing(Coercing),
    /// `[operand?]`: converts. With no operand it gives the type's zero value.
    Cast(TypeId),
    /// `[parts...]`: the text of each part, as a cast to string gives it, joined.
    Template,

    /// A new object; the operands are as [`Container`] says.
    New(Container),
    /// `[object, key?]`
    Get(Access),
    /// `[object, key?, value]`
    Set(Access),
    /// `[object, key?, call]`: if the call's method rebinds, stores the new receiver there.
    SetReceiver(Access),
    /// `[object, key?, value]`: makes an own property, whatever the object inherits.
    Define(Access, Definition),
    /// `[object, key?]`: gives a bool.
    Delete(Access),
    /// `[object, prototype]`: the object now inherits from the prototype.
    Inherit,
    /// `[target, source]`: `...source` in a new array or object.
    Extend(Contents),
    /// `[iterable]`: the element at this position, or undefined.
    Element(u32),
    /// `[object]`: a new array of the names that `for (... in object)` visits.
    Keys,
    /// `[object]`: such as a module's exports. The host may read it, and do what it likes with what it holds.
    Publish,
    /// `[object, bounds...]`: a copy of a part. The bounds present are in the order low, high, step.
    Slice { low: bool, high: bool, step: bool },
    /// `[list]`: an element of a list or of bytes, which must have exactly `count` elements.
    Extract { index: u32, count: u32 },

    /// `[subject]`: starts a range loop.
    Iterate,
    /// `[iterator]`: advances it.
    Next,
    /// `[next]`: one part of that step.
    Part(Part),

    /// `[iterator]`: tells it that the loop was left early.
    Close,

    /// `[value]`: suspends the function, so that any other code may run, and gives what the promise settles to.
    Await,
    /// `[value]`: hands the value to the generator's consumer, suspends likewise, and gives what is sent back.
    Yield,
    /// `[callee, receiver?, arguments...]`
    Call(CallForm),
    /// `[channel, value]`: gives nil.
    Send,
    /// `[channel]`: gives a new list of the value and of whether one came.
    Receive,

    /// `[condition, message...]`: an error unless the condition is the bool true.
    Assert,
    /// The error that led here. It is the first instruction of a handler, after the phis.
    Catch,
    /// `[error]`: makes the error pending while deferred code runs.
    Unwind,
    /// Takes the pending error, or gives nil.
    Recover,
    /// Follows the deferred code: raises the error that this activation made pending, if it still is.
    Resume,
    /// `[operands...]`: code that the language refuses to compile. It may give any value.
    Invalid,

    /// Goes to the only successor.
    Jump,
    /// `[condition]`: goes to the first successor if it is truthy, and else to the second.
    Branch,
    /// Goes to the first successor, or to the second (a handler) if the instruction before it failed.
    /// Only side effects stand between the two. An error anywhere else leaves the function.
    Guard,
    /// `[value]`: fixes the function's result and goes to the only successor: the exit, or deferred code.
    Return,
    /// `[error]`: goes to the handler if there is a successor, and else leaves the function.
    Throw,
    /// Returns the result: nil if an error was recovered before any [`Op::Return`].
    Exit,
}

/// How a [`Op::Get`] or [`Op::Set`] names its key.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Access {
    /// `object.name`: an entry, else a method, else an error. There is no key operand.
    Member(Symbol),
    /// `object.$key`: the same, with the name as an operand.
    DynamicMember,
    /// `object[key]`
    Index,
    /// `object.name`: an own or inherited property, or undefined. It may run an accessor. No key operand.
    Property(Symbol),
    /// `object[key]`: the same, with the key converted to a property name.
    Computed,
}

impl Access {
    /// The key, where it is no operand.
    pub fn name(self) -> Option<Symbol> {
        match self {
            Access::Member(name) | Access::Property(name) => Some(name),
            _ => None,
        }
    }

    pub fn is_property(self) -> bool {
        matches!(self, Access::Property(_) | Access::Computed)
    }
}

/// What [`Op::Define`] makes of its value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Definition {
    Value,
    Getter,
    Setter,
}

/// What [`Op::Extend`] copies.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Contents {
    /// What iterating gives, appended.
    Elements,
    /// The own properties.
    Properties,
}

/// What [`Op::New`] makes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Container {
    /// `[elements...]`. With no type (the whole `[]T`), the element type is inferred and then enforced.
    List(Option<TypeId>),
    /// `[key, value, key, value...]`. With no type, likewise. An omap has its own type.
    Map(Option<TypeId>),
    /// `[sizes...]`: a list of zero values, an empty map or a channel.
    Sized(TypeId),
    /// Mutable bytes that start as this string constant.
    Bytes(ConstantId),
    /// The list of strings that the fuzz tags in this string constant expand to. It may be random.
    Fuzz(ConstantId),
    /// `[elements...]`: an array, which grows in place and converts nothing.
    Array,
    /// `[key, value, key, value...]`: a plain object. Each key is a string constant.
    Object,
    /// A regular expression, of which this string constant is the whole literal: `/a+/g`.
    Pattern(ConstantId),
}

/// A part of one step of a range loop.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Part {
    /// Whether there was a step. The other parts exist only if there was.
    Ok,
    /// The first target of `range`: an index, a key, a count or a channel's value.
    Key,
    /// The second target of `range`.
    Value,
    /// The only target of `in`: an element, a key, a count or a channel's value.
    Item,
    /// One of several targets of `in`.
    Column { index: u32, count: u32 },
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct CallForm {
    /// The callee is a member of the second operand.
    pub receiver: bool,
    /// The last argument's elements are passed one by one.
    pub spread: bool,
    /// `~`: a host function's last result is raised if it is an error, and dropped if it is nil.
    pub unwrap: bool,
    /// `go`: the call runs as a task of its own, and the instruction gives nil.
    pub task: bool,
    /// The callee gets the receiver as its [`Op::This`], or undefined if there is none. The callee need not be
    /// a member of it.
    pub binds_this: bool,
    /// `new`: the callee's `this` is a new object, which is the result unless the callee returns another.
    /// With a receiver it is `super(...)`, and the receiver stands for the new object.
    pub construct: bool,
}

macro_rules! operators {
    ($($kind:ident { $($(#[$doc:meta])* $name:ident $opcode:literal $written:literal,)* })*) => {$(
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, strum::FromRepr)]
        pub(crate) enum $kind {
            $($(#[$doc])* $name,)*
        }

        impl $kind {
            /// The opcode, and the operator as it is written.
            pub fn spelling(self) -> (&'static str, &'static str) {
                match self {
                    $($kind::$name => ($opcode, $written),)*
                }
            }
        }
    )*};
}

operators! {
    UnaryOp {
        Not "not" "!",
        Negate "negate" "-",
        Plus "plus" "+",
        Complement "complement" "^",
    }
    BinaryOp {
        Add "add" "+",
        Sub "subtract" "-",
        Mul "multiply" "*",
        Div "divide" "/",
        Rem "remainder" "%",
        ShiftLeft "shift-left" "<<",
        ShiftRight "shift-right" ">>",
        BitAnd "bit-and" "&",
        BitClear "bit-clear" "&^",
        BitOr "bit-or" "|",
        BitXor "bit-xor" "^",
        Equal "equal" "==",
        NotEqual "not-equal" "!=",
        Less "less" "<",
        LessEqual "less-equal" "<=",
        Greater "greater" ">",
        GreaterEqual "greater-equal" ">=",
        In "in" "in",
    }
    Coercing {
        Negate "negate" "-",
        /// Unary `+`.
        ToNumber "plus" "+",
        /// The old value of `x++`: a number, or a bigint as it is.
        ToNumeric "to-numeric" "to-numeric ",
        /// A template's part.
        ToString "to-string" "to-string ",
        Complement "complement" "~",
        Increment "increment" "increment ",
        Decrement "decrement" "decrement ",
        TypeOf "typeof" "typeof ",
        /// Whether it is null or undefined, for `??` and `?.`.
        IsNullish "is-nullish" "is-nullish ",
        Add "add" "+",
        Sub "subtract" "-",
        Mul "multiply" "*",
        Div "divide" "/",
        Rem "remainder" "%",
        Power "power" "**",
        ShiftLeft "shift-left" "<<",
        ShiftRight "shift-right" ">>",
        ShiftRightUnsigned "shift-right-unsigned" ">>>",
        BitAnd "bit-and" "&",
        BitOr "bit-or" "|",
        BitXor "bit-xor" "^",
        LooseEqual "equal" "==",
        LooseNotEqual "not-equal" "!=",
        StrictEqual "strict-equal" "===",
        StrictNotEqual "strict-not-equal" "!==",
        Less "less" "<",
        LessEqual "less-equal" "<=",
        Greater "greater" ">",
        GreaterEqual "greater-equal" ">=",
        In "in" "in",
        InstanceOf "instanceof" "instanceof",
    }
}

impl Coercing {
    pub fn is_unary(self) -> bool {
        self <= Coercing::IsNullish
    }

    /// Whether it takes its operands as they are, and so neither runs code nor fails.
    pub fn is_total(self) -> bool {
        matches!(
            self,
            Coercing::TypeOf | Coercing::IsNullish | Coercing::StrictEqual | Coercing::StrictNotEqual
        )
    }
}

impl Op {
    /// The word by which facts name the instruction. For most it is the variant's name, as in `free-value`.
    pub fn opcode(self) -> &'static str {
        match self {
            Op::Constant(_) => "literal",
            Op::Receiver(_) => "side-effect",
            Op::Unary(op) => op.spelling().0,
            Op::Binary(op) => op.spelling().0,
            Op::Coercing(op) => op.spelling().0,
            Op::Element(_) => "extract",
            Op::SetReceiver(_) => "set",
            Op::Part(Part::Ok) => "next-ok",
            Op::Part(Part::Key) => "next-key",
            Op::Part(_) => "next-value",
            _ => self.into(),
        }
    }

    pub fn is_terminator(self) -> bool {
        matches!(self, Op::Jump | Op::Branch | Op::Guard | Op::Return | Op::Throw | Op::Exit)
    }

    /// Whether other instructions can use this one's result.
    pub fn has_result(self) -> bool {
        !self.is_terminator()
            && !matches!(
                self,
                Op::Store(_)
                    | Op::CheckAssigned
                    | Op::Set(_)
                    | Op::SetReceiver(_)
                    | Op::Define(..)
                    | Op::Inherit
                    | Op::Extend(_)
                    | Op::Publish
                    | Op::Close
                    | Op::Assert
                    | Op::Unwind
                    | Op::Resume
            )
    }

    /// Whether the instruction fails for some operands. Types may rule that out.
    pub fn may_fail(self) -> bool {
        match self {
            Op::Unary(op) => op != UnaryOp::Not,
            Op::Binary(op) => !matches!(op, BinaryOp::Equal | BinaryOp::NotEqual),
            Op::New(container) => !matches!(
                container,
                Container::Bytes(_) | Container::Array | Container::Object | Container::Pattern(_)
            ),
            Op::Coercing(op) => !op.is_total(),
            Op::Define(access, _) => access == Access::Computed,
            Op::Part(part) => matches!(part, Part::Value | Part::Column { .. }),
            Op::CheckAssigned
            | Op::Cast(_)
            | Op::Delete(_)
            | Op::Extend(_)
            | Op::Element(_)
            | Op::Close
            | Op::Await
            | Op::Yield
            | Op::Get(_)
            | Op::Set(_)
            | Op::SetReceiver(_)
            | Op::Slice { .. }
            | Op::Extract { .. }
            | Op::Iterate
            | Op::Next
            | Op::Call(_)
            | Op::Send
            | Op::Receive
            | Op::Assert
            | Op::Resume
            | Op::Invalid => true,
            _ => false,
        }
    }

    /// The variable that the instruction is about.
    pub fn variable(self) -> Option<VariableId> {
        match self {
            Op::Phi(variable)
            | Op::Declare(variable)
            | Op::Load(variable)
            | Op::Store(variable)
            | Op::FreeValue(variable)
            | Op::SideEffect(variable)
            | Op::Receiver(variable) => Some(variable),
            _ => None,
        }
    }
}
