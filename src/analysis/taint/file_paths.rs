//! What the way in which a file's path was made means for a test of it.

use super::code::Code;
use super::safety::Safety;
use super::texts::HOLE;
use crate::ir::{Coercing, Op, ValueId};
use crate::models::marks::{Hazard, Labels, Operands, Operation};

/// The instructions that are followed back from a path to where it was normalised.
const MAX_STEPS: usize = 4;

impl Code<'_> {
    /// Whether a call that passes the test may have normalised the path.
    fn is_normalized_by(
        &self,
        path: ValueId,
        steps: usize,
        test: &dyn Fn(ValueId, Operands) -> bool,
    ) -> bool {
        let made = self.awaited(self.before_implicit_calls(path));
        if let Some(parts) = self.operation(made, Operation::Normalizes) {
            return test(made, parts);
        }
        let (mut earlier, parts) = (self.choices(made), &self.program.values[made].operands);
        if let Op::FreeValue(variable) = self.program.values[made].op {
            let calls = &self.callers[self.program.function_of(made)];
            let is_normalized = |&call: &ValueId| {
                self.program.values[call]
                    .binding(variable)
                    .is_some_and(|it| self.is_normalized_by(it, steps - 1, test))
            };
            return steps > 0 && (1..=MAX_STEPS).contains(&calls.len()) && calls.iter().all(is_normalized);
        }
        let keeping = [Operation::Restates, Operation::Parent];
        earlier.extend(keeping.into_iter().filter_map(|it| self.operation(made, it)).flatten());
        let is_fixed = |&part: &ValueId| self.shapes(part).iter().all(|it| !it.contains(HOLE));
        earlier
            .extend(parts.first().copied().filter(|_| self.joins(made) && parts[1..].iter().all(is_fixed)));
        steps > 0 && earlier.into_iter().any(|it| self.is_normalized_by(it, steps - 1, test))
    }

    /// Whether the path has had each `..` resolved.
    pub fn is_normalized(&self, path: ValueId) -> bool {
        self.is_normalized_by(path, MAX_STEPS, &|_, _| true)
    }

    /// What a path is joined from, in a few steps, or else the path itself.
    pub fn parts_of_path(&self, path: ValueId) -> Vec<ValueId> {
        let split = |part: ValueId| {
            self.operation(self.awaited(part), Operation::Normalizes).unwrap_or([part].into_iter().collect())
        };
        (0..MAX_STEPS).fold(vec![path], |parts, _| parts.into_iter().flat_map(split).collect())
    }

    /// Whether it was normalised inside a folder, which its `..` have left without a trace.
    fn has_spent_parents(&self, path: ValueId) -> bool {
        self.is_normalized_by(path, MAX_STEPS, &|made, parts| {
            let is_in_folder = |first: ValueId| {
                let start = self.start(first);
                (parts.len() > 1 || start != self.resolve(first)) && !self.is_input(start)
            };
            self.does(made, Operation::Resolves) || parts.first().copied().is_some_and(is_in_folder)
        })
    }

    /// What is left, for this path, of the safety of a text. That it has no `..` may show nothing.
    pub fn as_path(&self, path: ValueId, safety: Safety) -> Safety {
        let upward = Labels::of([Hazard::Path]);
        match safety.lost & Labels::of_paths() == upward && self.has_spent_parents(path) {
            true => Safety { lost: safety.lost & !upward, ..safety },
            false => safety,
        }
    }

    /// The first of the values from which a text is put together.
    pub fn start(&self, text: ValueId) -> ValueId {
        let first = |&made: &ValueId| {
            let instruction = &self.program.values[made];
            let mut parts = instruction.operands.iter().filter(|&&it| self.literal_text(it) != Some(""));
            let is_text = self.joins(made) || instruction.op == Op::Coercing(Coercing::ToString);
            parts.next().filter(|_| is_text).map(|&it| self.resolve(it))
        };
        std::iter::successors(Some(self.resolve(text)), first).take(4 * MAX_STEPS).last().unwrap_or(text)
    }

    /// Whether the folder is made in a way that leaves no separator at its end.
    pub fn lacks_separator(&self, folder: ValueId) -> bool {
        let made = self.members.resolve(self.awaited(folder));
        let is_name =
            |&last: &ValueId| self.shapes(last).iter().all(|it| it.ends_with(char::is_alphanumeric));
        self.does(made, Operation::Resolves)
            || self.operation(made, Operation::Normalizes).is_some_and(|it| it.last().is_some_and(is_name))
    }
}
