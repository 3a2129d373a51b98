//! What a program leaves with its framework under a name, as with `app.set("db", db)`, and fetches elsewhere.
//!
//! Handlers know the application only by a mark's type, so all the applications of a program share one set of names.

use rustc_hash::{FxHashMap, FxHashSet};

use super::marked::Namer;
use super::solver::{FrameId, Node, Solver};
use crate::analysis::Key;
use crate::ir::{Op, ValueId};
use crate::models::marks::{Mark, Meaning, Operation};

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

    /// The name is what is given, or the option of that which the mark names. Without the option it is the class's own.
    pub(super) fn service_name(&self, (frame, given): (FrameId, ValueId), mark: &Mark, service: Node) -> Key {
        let Some(option) = mark.part.strip_prefix('.') else { return self.key_of(frame, given) };
        match self.options((frame, given)).into_iter().flatten().find(|it| it.0 == option) {
            Some((_, (frame, name))) => self.key_of(frame, name),
            None => self
                .functions(service)
                .next()
                .map_or(Key::Unknown, |it| Key::Name(self.program.functions[it].name)),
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
