//! The rules that wait on each node.

use super::solver::{CallId, Field, Node};
use crate::analysis::chains::{Chains, Cursor};
use crate::ir::ValueId;

/// What follows for each referent of a node.
#[derive(Clone, Copy)]
pub(super) enum Use {
    Flow(Node),
    /// Likewise, but only if it is the program's own.
    Own(Node),
    /// An instruction reads its field.
    Read(Field, Node, ValueId),
    /// That instruction finds it, or runs it if it is a getter.
    Found(Node, ValueId),
    /// Its field is a part of the node. With `true`, only if it is the program's own.
    View(Field, Node, bool),
    Write(Field, Node),
    /// It has a method with this `this`.
    Receiver(Node),
    /// It is a function that the node gets as a getter, or of which it gets an instance.
    Getter(Node),
    Instance(Node),
    Callee(CallId),
}

/// No instruction has these numbers.
const FLOW: u32 = u32::MAX;
const OTHER: u32 = u32::MAX - 1;

/// Solving adds [`Use::Flow`] and [`Use::Found`] by the million, so each is kept as two numbers.
#[derive(Default)]
pub(super) struct Uses {
    /// A node with an instruction or [`FLOW`], or else an index into `others` with [`OTHER`].
    chains: Chains<[u32; 2]>,
    others: Vec<Use>,
}

impl Uses {
    pub fn push(&mut self, node: Node, user: Use) {
        let packed = match user {
            Use::Flow(to) => [to.raw(), FLOW],
            Use::Found(to, site) => [to.raw(), site.raw()],
            _ => {
                self.others.push(user);
                [self.others.len() as u32 - 1, OTHER]
            }
        };
        self.chains.push(node.raw(), packed);
    }

    /// At the newest.
    #[inline]
    pub fn start(&self, node: Node) -> Cursor {
        self.chains.start(node.raw())
    }

    /// The node that the rule is likely to add to, and the next rule.
    #[inline]
    pub fn peek(&self, cursor: Cursor) -> (Node, Cursor) {
        let ([to, _], next) = self.chains.peek(cursor).unwrap_or_default();
        (Node::from_raw(to), next)
    }

    #[inline]
    pub fn next(&self, cursor: &mut Cursor) -> Option<Use> {
        Some(match self.chains.next(cursor)? {
            [to, FLOW] => Use::Flow(Node::from_raw(to)),
            [index, OTHER] => self.others[index as usize],
            [to, site] => Use::Found(Node::from_raw(to), ValueId::from_raw(site)),
        })
    }
}
