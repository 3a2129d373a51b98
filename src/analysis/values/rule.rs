//! The reasons for which two classes are merged. Each union in an e-graph names one.

macro_rules! rules {
    ($($rule:ident $name:literal $meaning:literal)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(super) enum Rule { $($rule),* }

        impl Rule {
            pub const ALL: &[Rule] = &[$(Rule::$rule),*];

            pub fn name(self) -> &'static str {
                match self { $(Rule::$rule => $name),* }
            }

            pub fn meaning(self) -> &'static str {
                match self { $(Rule::$rule => $meaning),* }
            }
        }
    };
}

rules! {
    Definition "definition" "that is how it is computed"
    Copy "copy" "it is a copy"
    Fold "fold" "the operands are constants"
    Commute "commute" "the operator commutes on these types"
    Polynomial "polynomial" "int arithmetic wraps, so its terms can be regrouped"
    Concatenate "concatenate" "strings join in any grouping"
    Neutral "neutral" "the constant leaves a value of this type as it is"
    Absorb "absorb" "the constant fixes the result for any int"
    SameOperands "same-operands" "both operands are one value, and its type has no NaN"
    Involution "involution" "doing it twice changes nothing"
    Bitwise "bitwise" "bit by bit, both are one Boolean function of their operands"
    KnownBits "known-bits" "the bits of the operands that are known settle it"
    Double "double" "doubling a float is exact"
    Reciprocal "reciprocal" "the divisor is a power of two"
    Shift "shift" "a shift left multiplies by a power of two"
    NonNegative "non-negative" "the int is not negative and the divisor is a power of two"
    Cancel "cancel" "the product does not wrap around"
    Mirror "mirror" "it is the same comparison, read from the right"
    Opposite "opposite" "it is the negation of the opposite comparison"
    Adjacent "adjacent" "no integer lies between the two bounds"
    Balance "balance" "the same is added to both sides"
    Range "range" "the ranges of the operands leave one result"
    SameType "same-type" "the value has that type already"
    Truthy "truthy" "a function is always true"
    Falsy "falsy" "a value equals nil if it is false"
    Filled "filled" "it was made with an entry, and none can have been removed"
    Length "length" "a list keeps the length that it was made with"
    Appended "appended" "the call adds so many elements"
    Agree "agree" "every path that can be taken brings this value"
    Gate "gate" "the branch before the join chooses the input"
    Choose "choose" "the condition settles the choice"
    Distribute "distribute" "the operator can be applied on each path before the join"
    LoopKeeps "loop-keeps" "it starts so, and each round of the loop restores it"
    Counter "counter" "each round of the loop adds the same step"
    Twins "twins" "they start equal, and each round of the loop keeps them equal"
    Unchanged "unchanged" "nothing in between can write there"
    Stored "stored" "that is what was stored there"
    Joined "joined" "the entry is read on each path before the join"
    Imported "imported" "the functions that supply it always give this"
    Inlined "inlined" "that is what the callee computes from these arguments"
    Narrowed "narrowed" "here the operands' types are known from the code before"
    Bounded "bounded" "here each is at most the other"
    Condition "condition" "a condition that guards this place says so"
}

impl Rule {
    /// Whether it goes by what the operands of the written term are equal to.
    pub fn looks_at_operands(self) -> bool {
        use Rule::{Commute, Condition, Definition, Mirror, Opposite, Unchanged};
        !matches!(self, Definition | Commute | Mirror | Opposite | Unchanged | Condition)
    }
}
