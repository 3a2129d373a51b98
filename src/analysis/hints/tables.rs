//! Calls such as `actions[name]()` and `providers[name].send()`, where the tables have more entries than a node has room for.
//!
//! The first count only if the key may be any of the table's. Most other keys are one of a few, and all the functions would
//! mix what those calls pass.

use std::collections::HashMap;

use itertools::Itertools;

use super::Basis;
use super::solver::{Call, CallId, Field, FrameId, Node, Ref, Referent, Solver};
use crate::analysis::points_to::Form;
use crate::ir::{Access, Op, ValueId};

/// The functions that one such call is taken to run.
pub(super) const MAX_ENTRIES: usize = 1024;

/// The tables and lists that are too large, each with the node of the entries that fit, by the first of those.
type Tables = HashMap<Ref, Vec<(Ref, Node)>>;

struct Crowded {
    tables: Tables,
    /// What [`Solver::siblings`] has given. Many calls have the same receivers.
    others: HashMap<Vec<Ref>, Vec<Ref>>,
}

impl Solver<'_> {
    /// Lets each run the functions that were dropped on the way from the tables to its callee.
    pub(super) fn link_tables(&mut self) {
        self.basis = Basis::Flow;
        let mut crowded = self.crowded();
        for id in self.calls.indices() {
            self.crowded_out(id).into_iter().flatten().for_each(|function| self.call(id, function));
            self.link_methods(id, &mut crowded);
        }
        self.solve(Basis::Flow);
    }

    fn crowded(&self) -> Crowded {
        let all = self.fields.iter().filter(|(key, value)| key.1 == Field::All && self.is_full(value.0));
        let first = |node: Node| self.members(node).filter(|&it| !self.is_named(it)).last();
        let tables = all.filter_map(|(&(table, _), &(node, _))| Some((first(node)?, (table, node))));
        Crowded { tables: tables.sorted_unstable().into_group_map(), others: HashMap::new() }
    }

    /// Calls the method on the objects for which its receiver had no room.
    fn link_methods(&mut self, id: CallId, crowded: &mut Crowded) -> Option<()> {
        let call = Some(&self.calls[id]).filter(|it| it.form == Some(Form::Plain) && it.hops == 0)?;
        let (this, written) =
            (call.this.filter(|&it| self.is_full(it))?, self.program.values[call.site].as_call()?);
        let name = self.program.member_name(written.callee).map(|_| self.analysis.key(written.callee))?;
        let (call, mut held) =
            (call.clone(), self.members(this).filter(|&it| !self.is_named(it)).collect_vec());
        held.sort_unstable();
        for &object in
            &*crowded.others.entry(held).or_insert_with_key(|held| self.siblings(held, &crowded.tables))
        {
            let (this, method) = (self.nodes(1), self.view(object, Field::At(name)));
            self.add(this, object);
            self.call_again(method, Call { this: Some(this), ..call.clone() });
        }
        Some(())
    }

    /// The other objects in the tables and lists that most of these, which are sorted, come from.
    fn siblings(&self, held: &[Ref], tables: &Tables) -> Vec<Ref> {
        let is_held = |referent: &Ref| held.binary_search(referent).is_ok();
        let is_source = |&&(_, node): &&(Ref, Node)| {
            2 * self.members(node).filter(is_held).count() > self.members(node).len()
        };
        let tables = held.iter().filter_map(|it| tables.get(it)).flatten().filter(is_source);
        let fields = tables.flat_map(|&(table, _)| self.keys.of(table.raw()).map(move |it| (table, it)));
        let entries =
            fields.filter(|&(table, it)| self.is_listed(table, it.0)).flat_map(|(_, it)| self.members(it.1));
        let is_object =
            |&it: &Ref| matches!(self.referents[it].referent, Referent::Instance(_) | Referent::Object(_));
        entries.filter(is_object).filter(|it| !is_held(it)).unique().take(MAX_ENTRIES).collect_vec()
    }

    fn crowded_out(&self, id: CallId) -> Option<Vec<Ref>> {
        let call = Some(&self.calls[id]).filter(|it| it.form == Some(Form::Plain) && it.hops == 0)?;
        let callee = self.program.values[call.site].as_call()?.callee;
        let (frame, read) =
            self.is_full(self.node(call.frame, callee)).then(|| self.source(call.frame, callee))?;
        // A wrapper that was given one entry runs that entry alone.
        let reader = self.program.function_of(read);
        self.program.ancestors(self.program.function_of(call.site)).find(|&it| it == reader)?;
        let read = self.program.alternatives(read).map(|it| &self.program.values[it]).find(|it| {
            it.op == Op::Get(Access::Computed) && self.may_be_any_key(frame, it.operands[1], it.operands[0])
        })?;
        let tables = self.members(self.node(frame, read.operands[0]));
        let tables = tables.filter(|&it| matches!(self.referents[it].referent, Referent::Object(_)));
        let entries = tables.flat_map(|it| self.properties(it)).flat_map(|(_, node)| self.read_back(node));
        Some(entries.filter(|&it| self.as_function(it).is_some()).unique().take(MAX_ENTRIES).collect())
    }

    /// Whether a loop gives it, or a method of a list that was made from the table does, or it is a part of a request.
    fn may_be_any_key(&self, frame: FrameId, key: ValueId, table: ValueId) -> bool {
        let (program, (frame, key), table) =
            (self.program, self.source(frame, key), self.analysis.resolve(table));
        let lists_table = |&(call, callee): &(CallId, FrameId)| {
            let made = || {
                let list = program.values[self.calls[call].site].as_call()?.receiver?;
                program.values[self.analysis.resolve(list)].as_call()
            };
            self.frames[callee].function == self.frames[frame].function
                && made().is_some_and(|it| it.arguments.iter().any(|&it| self.analysis.resolve(it) == table))
        };
        matches!(program.values[key].op, Op::Part(_))
            || (program.values[key].op == Op::Parameter(0) && self.links.iter().any(lists_table))
            || self.members(self.node(frame, key)).any(|it| self.is_marked(it))
    }
}
