//! The slots as numbered nodes, the flows between them, and the queue of those that have changed.
//!
//! A node that waits in the queue has there the shape that its users last saw. So each user meets each
//! referent once (difference propagation, Pearce, Kelly and Hankin, 2004).

use std::collections::VecDeque;
use std::hint::black_box;

use index_vec::{IndexVec, define_index_type, index_vec};
use rustc_hash::FxHashMap;

use super::constraint::Slot;
use super::context::Context;
use super::shape::{Ref, Shape};
use crate::analysis::chains::{AHEAD, Chains, Cursor};
use crate::ir::{FunctionId, ValueId, VariableId};

define_index_type! {
    /// The values come first, then the cells, then the results, then the other slots as they are met.
    pub(super) struct Node = u32;
    DISABLE_MAX_INDEX_CHECK = true;
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Default)]
    pub(super) struct Flags: u8 {
        /// Its shape was settled beforehand.
        const FIXED = 1;
        /// It is part of a container.
        const ENTRY = 1 << 1;
        /// Something has been stored in the entry.
        const STORED = 1 << 2;
        const ESCAPES = 1 << 3;
        const PUBLISHES = 1 << 4;
        const REARRANGES = 1 << 5;
        const LOCKS = 1 << 6;
        const REPARENTS = 1 << 7;
    }
}

pub(super) struct Network {
    shapes: IndexVec<Node, Shape>,
    flags: IndexVec<Node, Flags>,
    /// The node's last place in the queue, counting from 1 all that were ever queued.
    tickets: IndexVec<Node, u32>,
    flows: Chains<Node>,
    queue: VecDeque<(Node, Shape)>,
    served: u32,
    first_cell: usize,
    first_result: usize,
    first_other: usize,
    /// By instruction, its [`Slot::Scratch`]es. They are many, and are mostly asked for in order.
    scratches: Chains<(u32, Node)>,
    named: FxHashMap<Slot, Node>,
    /// Referents that have reached a node which is past its budget.
    pub spilled: Vec<Ref>,
}

/// What the slots hold in the end.
pub(super) struct Contents {
    pub values: IndexVec<ValueId, Shape>,
    pub cells: IndexVec<VariableId, Shape>,
    pub results: IndexVec<FunctionId, Shape>,
    /// All but the scratch slots.
    pub others: Vec<(Slot, Shape)>,
    /// How many were past the budget.
    pub overfull: usize,
}

impl Network {
    pub fn new(context: &Context) -> Network {
        let program = context.program;
        let (first_cell, first_result) =
            (program.values.len(), program.values.len() + program.variables.len());
        let count = first_result + program.functions.len();
        let mut network = Network {
            shapes: index_vec![Shape::default(); count],
            flags: index_vec![Flags::empty(); count],
            tickets: index_vec![0; count],
            flows: Chains::default(),
            queue: VecDeque::new(),
            served: 0,
            first_cell,
            first_result,
            first_other: count,
            scratches: Chains::default(),
            named: FxHashMap::default(),
            spilled: Vec::new(),
        };
        let values = program.values.indices().map(Slot::Value);
        for slot in
            values.chain(program.variables.indices().map(Slot::Cell)).chain([Slot::World, Slot::Unassigned])
        {
            if let Some(shape) = context.settled(slot) {
                let node = network.node(slot);
                (network.shapes[node], network.flags[node]) = (shape.clone(), Flags::FIXED);
            }
        }
        network
    }

    fn numbered(&self, slot: Slot) -> Option<Node> {
        match slot {
            Slot::Value(value) => Some(Node::new(value.index())),
            Slot::Cell(variable) => Some(Node::new(self.first_cell + variable.index())),
            Slot::Result(function) => Some(Node::new(self.first_result + function.index())),
            Slot::Scratch(at, step) => self.scratches.of(at.raw()).find(|it| it.0 == step).map(|it| it.1),
            _ => None,
        }
    }

    pub fn node(&mut self, slot: Slot) -> Node {
        self.numbered(slot).unwrap_or_else(|| {
            let next = self.shapes.next_idx();
            if let Slot::Scratch(at, step) = slot {
                self.scratches.push(at.raw(), (step, next));
                return self.add();
            }
            let node = *self.named.entry(slot).or_insert(next);
            if node == next {
                self.add();
                self.flags[node].set(Flags::ENTRY, matches!(slot, Slot::Field(..)));
            }
            node
        })
    }

    /// A node that no slot names.
    pub fn add(&mut self) -> Node {
        self.flags.push(Flags::empty());
        self.tickets.push(0);
        self.shapes.push(Shape::default())
    }

    pub fn shape(&self, node: Node) -> &Shape {
        &self.shapes[node]
    }

    pub fn shape_of(&self, slot: Slot) -> Option<&Shape> {
        Some(&self.shapes[self.numbered(slot).or_else(|| self.named.get(&slot).copied())?])
    }

    /// The part of the node's shape that has been passed on.
    pub fn seen(&self, node: Node) -> Shape {
        match self.tickets[node].checked_sub(self.served + 1) {
            Some(place) => self.queue[place as usize].1.clone(),
            None => self.shapes[node].bounded(),
        }
    }

    pub fn has(&self, node: Node, flag: Flags) -> bool {
        self.flags[node].intersects(flag)
    }

    /// Says whether the flag is new.
    pub fn set(&mut self, node: Node, flag: Flags) -> bool {
        let is_new = !self.has(node, flag);
        self.flags[node] |= flag;
        is_new
    }

    pub fn give(&mut self, to: Node, shape: &Shape) {
        let kinds = if self.has(to, Flags::ENTRY) { shape.kinds.settled() } else { shape.kinds };
        let held = &mut self.shapes[to];
        let refs = if held.is_overfull() {
            self.spilled.extend(shape.all_refs());
            None
        } else {
            held.refs_with(shape)
        };
        if refs.is_none() && held.kinds.contains(kinds) && held.outside.contains(shape.outside) {
            return;
        }
        debug_assert!(!self.flags[to].contains(Flags::FIXED), "a settled slot grows");
        if self.tickets[to] <= self.served {
            self.queue.push_back((to, held.bounded()));
            self.tickets[to] = self.served + self.queue.len() as u32;
        }
        held.kinds |= kinds;
        held.outside |= shape.outside;
        if let Some(refs) = refs {
            held.set_refs(refs);
            if held.is_overfull() {
                self.spilled.extend(held.all_refs());
            }
        }
    }

    pub fn flow(&mut self, from: Node, to: Node) {
        if !self.has(from, Flags::FIXED) {
            self.flows.push(from.raw(), to);
        }
        if !self.shapes[from].kinds.is_empty() {
            self.give(to, &self.shapes[from].bounded());
        }
    }

    /// Now and then, reads what the next nodes of the queue start with, so that their cache misses overlap.
    pub fn warm<U: Copy>(&self, uses: &Chains<U>) {
        if !(self.served as usize).is_multiple_of(AHEAD) {
            return;
        }
        let mut firsts = [(Cursor::default(), Cursor::default()); AHEAD];
        for (first, &(node, _)) in firsts.iter_mut().zip(&self.queue) {
            black_box((self.shapes[node].all_refs().first().copied(), self.flags[node]));
            *first = (self.flows.start(node.raw()), uses.start(node.raw()));
        }
        for &(flow, user) in &firsts[..self.queue.len().min(AHEAD)] {
            black_box(uses.peek(user).map(|it| it.1));
            black_box(self.flows.peek(flow).map(|(to, _)| (self.shapes[to].kinds, self.tickets[to])));
        }
    }

    /// Passes the next changed node's shape along its flows. Gives the node, with all its kinds and its new referents.
    pub fn advance(&mut self) -> Option<(Node, Shape)> {
        let (node, seen) = self.queue.pop_front()?;
        self.served += 1;
        let (shape, mut cursor) = (self.shapes[node].bounded(), self.flows.start(node.raw()));
        while let Some(to) = self.flows.next(&mut cursor) {
            self.give(to, &shape);
        }
        Some((node, shape.without_refs_of(&seen)))
    }

    pub fn finish(self) -> Contents {
        let (mut shapes, mut overfull) = (self.shapes.raw, 0);
        for shape in shapes.iter_mut().filter(|shape| shape.is_overfull()) {
            (*shape, overfull) = (shape.bounded(), overfull + 1);
        }
        let take = |(slot, node): (Slot, Node)| (slot, std::mem::take(&mut shapes[node.index()]));
        let others = self.named.into_iter().map(take).collect();
        shapes.truncate(self.first_other);
        let results = shapes.split_off(self.first_result).into();
        let cells = shapes.split_off(self.first_cell).into();
        Contents { values: shapes.into(), cells, results, others, overfull }
    }
}
