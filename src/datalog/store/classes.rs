//! The classes of an equivalence relation. The smaller class is relabelled in a union.

use rustc_hash::FxHashMap;

use crate::datalog::values::Word;

#[derive(Default)]
pub(super) struct Classes {
    class_of: FxHashMap<Word, usize>,
    members: Vec<Vec<Word>>,
}

impl Classes {
    /// Makes two values equivalent, and reports each pair that this adds while `add` returns true.
    pub fn unite(&mut self, a: Word, b: Word, add: &mut dyn FnMut(Word, Word) -> bool) {
        let mut classes = [a, b].map(|value| {
            *self.class_of.entry(value).or_insert_with(|| {
                add(value, value);
                self.members.push(vec![value]);
                self.members.len() - 1
            })
        });
        classes.sort_by_key(|&class| self.members[class].len());
        let [small, large] = classes;
        if small == large {
            return;
        }
        let moved = std::mem::take(&mut self.members[small]);
        moved.iter().all(|&a| self.members[large].iter().all(|&b| add(a, b) && add(b, a)));
        self.class_of.extend(moved.iter().map(|&value| (value, large)));
        self.members[large].extend(moved);
    }
}
