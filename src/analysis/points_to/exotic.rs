//! Which of the program's own objects may have accessors that the program did not write.
//!
//! Unknown code may make an object reactive in place, and an object inherits the accessors of its prototypes.

use rustc_hash::FxHashSet;

use super::PointsTo;
use super::constraint::{Field, Slot};
use super::marks::Marks;
use super::referent::Referent;
use super::shape::{Ref, Shape};
use crate::analysis::Kinds;
use crate::graph::Lists;
use crate::ir::{Op, Program};

impl PointsTo<'_> {
    /// `slots` are those of the solver that no value, cell or result has.
    pub(super) fn mark_exotic(&mut self, program: &Program, slots: &[(Slot, Shape)]) {
        let mut pending: Vec<Ref> = Vec::new();
        if self.meets_unknown_code(program, slots) {
            pending.extend(self.marked.those(Marks::ESCAPED));
        }
        let mut inherited = Vec::new();
        for (slot, shape) in slots {
            let &Slot::Field(heir, Field::Prototype) = slot else { continue };
            inherited.extend(shape.refs().iter().map(|prototype| (prototype.0, heir)));
            let is_foreign = shape.unlisted().intersects(Kinds::WITH_PROPERTIES)
                || shape.refs().iter().any(|&prototype| self.may_lend_accessors(program, prototype));
            pending.extend(is_foreign.then_some(heir));
        }
        let heirs = Lists::group(self.referents.count(), inherited.into_iter());
        while let Some(object) = pending.pop() {
            let is_own =
                self.referents.as_object(object).is_some() || self.referents.as_function(object).is_some();
            if is_own && !self.marked.has(object, Marks::EXOTIC) {
                self.marked.add(object, Marks::EXOTIC);
                pending.extend(heirs.of(object.0));
            }
        }
    }

    /// Otherwise only built-ins hold what has escaped, and each accessor that they install is found by its name.
    fn meets_unknown_code(&self, program: &Program, slots: &[(Slot, Shape)]) -> bool {
        let filled = slots.iter().filter_map(|(slot, shape)| match *slot {
            Slot::Field(object, Field::All) if !shape.refs().is_empty() => Some(object),
            _ => None,
        });
        let filled: FxHashSet<Ref> = filled.collect();
        let is_exported = |shape: &Shape| {
            self.referents.functions(shape).next().is_some()
                || shape.refs().iter().any(|it| filled.contains(it))
        };
        self.callees.iter().any(|(_, callees)| callees.unknown)
            || program.variables.iter().any(|it| it.name.is_some() && (it.exposed || it.visible))
            || program
                .instructions()
                .any(|(_, it)| it.op == Op::Publish && is_exported(&self.values[it.operands[0]]))
    }

    /// Whether it is the host's, and no prototype of plain objects or arrays.
    fn may_lend_accessors(&self, program: &Program, prototype: Ref) -> bool {
        match self.referents.get(prototype) {
            Referent::Module(path) => !program.semantics.objects.prototypes.contains(&&*path),
            Referent::Typed(_) => true,
            _ => false,
        }
    }
}
