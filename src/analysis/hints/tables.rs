//! Calls such as `actions[name]()`, where the tables have more functions than a node has room for.
//!
//! They count only if the key may be any of the table's. Most other keys are one of a few, and all the functions would
//! mix what those calls pass.

use itertools::Itertools;

use super::Basis;
use super::solver::{CallId, FrameId, Ref, Referent, Solver};
use crate::analysis::points_to::Form;
use crate::ir::{Access, Op, ValueId};

/// The functions that one such call is taken to run.
const MAX_ENTRIES: usize = 1024;

impl Solver<'_> {
    /// Lets each run the functions that were dropped on the way from the tables to its callee.
    pub(super) fn link_tables(&mut self) {
        self.basis = Basis::Flow;
        for id in self.calls.indices() {
            self.crowded_out(id).into_iter().flatten().for_each(|function| self.call(id, function));
        }
        self.solve(Basis::Flow);
    }

    fn crowded_out(&self, id: CallId) -> Option<Vec<Ref>> {
        let call = Some(&self.calls[id]).filter(|it| it.form == Some(Form::Plain) && it.hops == 0)?;
        let callee = self.program.values[call.site].as_call()?.callee;
        let (frame, read) =
            self.is_full(self.node(call.frame, callee)).then(|| self.source(call.frame, callee))?;
        let read = Some(&self.program.values[read])
            .filter(|it| it.op == Op::Get(Access::Computed) && self.may_be_any_key(frame, it.operands[1]))?;
        let tables = self.members(self.node(frame, read.operands[0]));
        let tables = tables.filter(|&it| matches!(self.referents[it].referent, Referent::Object(_)));
        let entries = tables.flat_map(|it| self.properties(it)).flat_map(|(_, node)| self.read_back(node));
        Some(entries.filter(|&it| self.as_function(it).is_some()).unique().take(MAX_ENTRIES).collect())
    }

    /// Whether a loop gives it, or it is a part of a request.
    fn may_be_any_key(&self, frame: FrameId, key: ValueId) -> bool {
        let (frame, key) = self.source(frame, key);
        matches!(self.program.values[key].op, Op::Part(_))
            || self.members(self.node(frame, key)).any(|it| self.is_marked(it))
    }
}
