//! Whether turning an object into a primitive may run the program's own code.
//!
//! Mostly the program spells out a conversion such as `toString`. Otherwise it may still store one under a computed key,
//! which only the solver can tell. Until it does, what is converted waits here. An array may get an iterator in the same way.

use super::constraint::{Constraint, Slot};
use super::marks::Marks;
use super::shape::Shape;
use super::solver::Solver;
use crate::analysis::Kinds;
use crate::ir::ValueId;

pub(super) struct Conversions {
    pub are_possible: bool,
    pub converted: Vec<Slot>,
    /// The object, key and value of each store under a key that is not known.
    pub computed_stores: Vec<[ValueId; 3]>,
}

impl Solver<'_, '_, '_> {
    fn shapes(&self, store: &[ValueId; 3]) -> [&Shape; 3] {
        store.map(|it| self.network.shape_of(Slot::Value(it)).expect("every value has a node"))
    }

    /// A conversion counts as unknown code.
    pub fn convert(&mut self, slot: Slot) {
        match self.conversions.are_possible {
            true => self.state(Constraint::Escapes(slot)),
            false => self.conversions.converted.push(slot),
        }
    }

    /// Lets each array escape that may get a function of the program's as its iterator, under a computed key. Says whether
    /// there were any.
    pub fn open_iterators(&mut self) -> bool {
        let (context, mut arrays) = (self.context, Vec::new());
        for store in self.conversions.computed_stores.iter().filter(|_| context.implicit.has_iterators) {
            let [object, key, stored] = self.shapes(store);
            if key.kinds.contains(Kinds::SYMBOL) && context.referents.functions(stored).next().is_some() {
                arrays.extend(
                    context
                        .containers(object, Kinds::ARRAY)
                        .filter(|&it| !self.marked.has(it, Marks::ESCAPED)),
                );
            }
        }
        arrays.iter().for_each(|&it| self.mark(it, Marks::ESCAPED));
        !arrays.is_empty()
    }

    /// Lets all that is converted escape, if a computed key may get a function. Says whether that was news.
    pub fn open_conversions(&mut self) -> bool {
        let context = self.context;
        let may_convert = |store: &[ValueId; 3]| {
            let [object, key, stored] = self.shapes(store);
            let is_own = |&it| {
                context.referents.as_function(it).is_some() || context.referents.as_object(it).is_some()
            };
            stored.kinds.contains(Kinds::FUNCTION)
                && key.kinds.may_be_name()
                && (object.refs().iter().any(is_own) || context.referents.functions(stored).next().is_some())
        };
        if self.conversions.are_possible || !self.conversions.computed_stores.iter().any(may_convert) {
            return false;
        }
        self.conversions.are_possible = true;
        std::mem::take(&mut self.conversions.converted).into_iter().for_each(|slot| self.convert(slot));
        true
    }
}
