//! Which of a call's values a mark is about.

use smallvec::SmallVec;

use super::{Mark, Operand, Place};
use crate::ir::{Call, ValueId};

pub(crate) type Operands = SmallVec<[ValueId; 3]>;

impl Operand {
    /// A list that is spread stands for each argument from its place on.
    pub fn values(self, call: Call<'_>) -> Operands {
        let last = call.arguments.len().saturating_sub(1);
        let first = |index: usize| if call.form.spread { index.min(last) } else { index };
        match self {
            Operand::Receiver => call.receiver.into_iter().collect(),
            Operand::Argument(index) => call.arguments.get(first(index)).copied().into_iter().collect(),
            Operand::From(index) => call.arguments.get(first(index)..).unwrap_or_default().into(),
        }
    }
}

impl Mark {
    /// They end before the first that the call lacks.
    pub fn operands(&self, call: Call<'_>) -> Operands {
        let Place::Operands(operands) = &self.place else { return Operands::new() };
        operands.iter().map(|it| it.values(call)).take_while(|values| !values.is_empty()).flatten().collect()
    }
}
