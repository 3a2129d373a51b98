//! What a program leaves with its framework under a name, as with `app.set("db", db)`, and fetches elsewhere.
//!
//! Handlers know the application only by a mark's type, so all the applications of a program share one set of names.

use rustc_hash::{FxHashMap, FxHashSet};

use super::marked::Namer;
use super::solver::{Node, Solver};
use crate::analysis::Key;
use crate::ir::{Op, ValueId};
use crate::models::marks::{Meaning, Operation};

pub(super) struct Services {
    nodes: FxHashMap<Key, Node>,
    /// The nodes that give to one of those, or with `false` get from it.
    joined: FxHashSet<(Key, Node, bool)>,
    /// The assignments of members that may be given an object.
    stores: Vec<ValueId>,
}

impl Services {
    pub fn new(solver: &Solver<'_>) -> Services {
        let values = &solver.program.values;
        let may_store = |&at: &ValueId| matches!((values[at].op, &values[at].operands[..]), (Op::Set(_), &[_, .., stored]) if solver.may_refer(stored));
        let (nodes, joined) = Default::default();
        Services { nodes, joined, stores: values.indices().filter(may_store).collect() }
    }
}

impl<'a> Solver<'a> {
    /// Lets the node give to the service of this name, or with `false` get it.
    pub(super) fn join_service(&mut self, services: &mut Services, key: Key, node: Node, gives: bool) {
        if key != Key::Unknown && services.joined.insert((key, node, gives)) {
            let service = *services.nodes.entry(key).or_insert_with(|| self.nodes(1));
            if gives { self.flow(node, service) } else { self.flow(service, node) }
        }
    }

    /// Does that for the members of what is marked as holding services.
    pub(super) fn join_held_services(&mut self, services: &mut Services, namer: &mut Namer<'a>) {
        let program = self.program;
        let operands = |at: ValueId| &program.values[at].operands;
        let given = services.stores.extract_if(.., |&mut at| self.holds_services(operands(at)[0], namer));
        for at in Vec::from_iter(given) {
            let stored = operands(at)[operands(at).len() - 1];
            self.join_service(services, self.analysis.key(at), Node::of(stored), true);
        }
        if services.nodes.is_empty() {
            return;
        }
        for (at, instruction) in program.values.iter_enumerated().filter(|it| matches!(it.1.op, Op::Get(_))) {
            let key = self.analysis.key(at);
            if services.nodes.contains_key(&key) && self.holds_services(instruction.operands[0], namer) {
                self.join_service(services, key, Node::of(at), false);
            }
        }
    }

    fn holds_services(&self, object: ValueId, namer: &mut Namer<'a>) -> bool {
        self.held(object).any(|referent| {
            let name = namer.of_referent(self, referent);
            let mut marks = name.into_iter().flat_map(|it| namer.marks(it));
            marks.any(|it| matches!(it.meaning, Meaning::Operation(Operation::HoldsServices)))
        })
    }
}
