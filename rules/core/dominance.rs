//! Dominators: `a` dominates `b` if a path from a root leads to `b`, and none that avoids `a`.

use ascent::{Dual, ascent_run};

#[cfg(test)]
use crate::{graph::Graph, ir::BlockId};

/// Every block dominates itself, even one that no path reaches.
#[cfg(test)]
pub(crate) fn definition(edge: &Graph<BlockId>, roots: &[BlockId]) -> Vec<(BlockId, BlockId)> {
    ascent_run! {
        relation reached(BlockId);
        relation avoids(BlockId, BlockId);
        relation dominates(BlockId, BlockId);
        reached(*root) <-- for root in roots;
        reached(*b) <-- reached(a), for b in edge.of(*a);
        avoids(a, *root) <-- reached(a), for root in roots, if a != root;
        avoids(a, *c) <-- avoids(a, b), for c in edge.of(*b), if a != c;
        dominates(a, b) <-- reached(a), reached(b), !avoids(a, b);
        dominates(a, a) <-- for a in edge.keys();
    }
    .dominates
}

// The definition is quadratic. The fast form finds immediate dominators, by way of semidominators (Lengauer and
// Tarjan, 1979).
//
// Nodes are numbered in depth-first preorder from the root, 0. The *semidominator* of `w` is the least
// node from which a path leads to `w` through nodes above `w` only. Finding it, and the dominator after
// it, both ask for the least semidominator on a path of the spanning tree. The textbook answers that with
// path compression, which rules cannot express. Here each node has a *skip* ancestor (Myers, 1983), so
// that any path is a logarithmic number of stretches, and a lattice keeps the minimum of each stretch.

/// A node's place in the spanning tree. The root is its own parent and skip.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Ancestors {
    pub parent: u32,
    pub skip: u32,
}

/// The nodes of a tree path that a minimum is taken over.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Stretch {
    Node(u32),
    /// From this node up to, and not including, its skip.
    Span(u32),
}

/// The longest stretch that starts at `v` and stays above `bound`, and the node that follows it.
fn stretch(tree: &[Ancestors], v: u32, bound: u32) -> (Stretch, u32) {
    let Ancestors { parent, skip } = tree[v as usize];
    if skip >= bound && skip != parent { (Stretch::Span(v), skip) } else { (Stretch::Node(v), parent) }
}

/// For each node, whether every edge to a node below it comes from its own subtree. It then dominates them all.
fn sealed(tree: &[Ancestors], edges: &[(u32, u32)]) -> Vec<bool> {
    let widen = |(low, high): (u32, u32), (least, most): (u32, u32)| (low.min(least), high.max(most));
    // The least and the greatest source of an edge into each node, and into those below it. And its last descendant.
    let mut into: Vec<(u32, u32)> = (0..tree.len() as u32).map(|v| (v, v)).collect();
    let (mut below, mut last) = (into.clone(), Vec::from_iter(0..tree.len() as u32));
    edges.iter().for_each(|&(v, w)| into[w as usize] = widen(into[w as usize], (v, v)));
    for v in (1..tree.len()).rev() {
        let parent = tree[v].parent as usize;
        below[parent] = widen(below[parent], widen(below[v], into[v]));
        last[parent] = last[parent].max(last[v]);
    }
    (0..).zip(below).zip(last).map(|((v, (low, high)), last)| low >= v && high <= last).collect()
}

/// The immediate dominator of each node that has one of `edges` into it, which are the edges outside the
/// tree. That of any other node is its parent.
pub(crate) fn immediate_dominators(tree: &[Ancestors], edges: &[(u32, u32)]) -> Vec<(u32, u32)> {
    let parent = |v: u32| tree[v as usize].parent;
    let skip = |v: u32| tree[v as usize].skip;
    let sealed = sealed(tree, edges);
    ascent_run! {
        // A semidominator is a predecessor with a lower number, or that of a node on the way up from a
        // predecessor with a higher one.
        relation join(u32);
        relation climbs(u32, u32);
        relation offers(Stretch, u32);
        join(*w) <-- for (_, w) in edges;
        climbs(*w, *v) <-- for (v, w) in edges, if v > w;
        climbs(w, next) <-- climbs(w, v), let (_, next) = stretch(tree, *v, *w), if next > *w;
        offers(stretch(tree, *v, *w).0, w) <-- climbs(w, v);

        // A span is its first node and two shorter stretches.
        relation wanted(Stretch);
        relation part_of(Stretch, Stretch);
        wanted(s) <-- offers(s, _w);
        wanted(part), part_of(part, Stretch::Span(*v)) <--
            wanted(?Stretch::Span(v)),
            for part in [Stretch::Node(*v), stretch(tree, parent(*v), 0).0, stretch(tree, skip(parent(*v)), 0).0];

        // The least semidominator in a stretch.
        lattice least(Stretch, Dual<u32>);
        least(Stretch::Node(*v), Dual(parent(*v))) <-- wanted(?Stretch::Node(v));
        least(Stretch::Node(*w), Dual(parent(*w).min(*v))) <-- for (v, w) in edges;
        least(Stretch::Node(*w), *semi) <-- least(s, semi), offers(s, w);
        least(whole, *semi) <-- least(part, semi), part_of(part, whole);

        relation semidominator(u32, u32);
        semidominator(w, semi.0) <-- least(?Stretch::Node(w), semi), join(w);

        // The path from a node up to its semidominator, in stretches again. Nothing bypasses one that is sealed.
        relation ascends(u32, u32, u32);
        relation passes(Stretch, u32);
        ascends(w, parent(*w), semi) <-- semidominator(w, semi), if parent(*w) > *semi && !sealed[*semi as usize];
        ascends(w, next, semi) <--
            ascends(w, v, semi), let (_, next) = stretch(tree, *v, *semi), if next > *semi;
        passes(stretch(tree, *v, *semi).0, w) <-- ascends(w, v, semi);

        relation searched(Stretch);
        relation inside(Stretch, Stretch);
        searched(s) <-- passes(s, _w);
        searched(part), inside(part, Stretch::Span(*v)) <--
            searched(?Stretch::Span(v)),
            for part in [Stretch::Node(*v), stretch(tree, parent(*v), 0).0, stretch(tree, skip(parent(*v)), 0).0];

        // The join with the least semidominator in a stretch, and on that whole path. No other kind of
        // node can have one above the path.
        lattice best(Stretch, Dual<(u32, u32)>);
        lattice rival(u32, Dual<(u32, u32)>);
        best(Stretch::Node(*u), Dual((*semi, *u))) <-- searched(?Stretch::Node(u)), semidominator(u, semi);
        best(whole, *found) <-- best(part, found), inside(part, whole);
        rival(w, Dual((*semi, 0))) <-- semidominator(w, semi);
        rival(w, *found) <-- best(s, found), passes(s, w);

        // The semidominator dominates, unless a rival bypasses it. Then the two share their dominator.
        relation follows(u32, u32);
        relation idom(u32, u32);
        idom(w, *semi) <-- rival(w, ?Dual((semi, 0)));
        follows(*u, w) <-- rival(w, ?Dual((_, u))), if *u != 0;
        idom(w, d) <-- idom(u, d), follows(u, w);
    }
    .idom
}
