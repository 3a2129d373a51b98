//! A tree as an outline. Dominator trees are long and thin, and in layers they would drift sideways.

use super::{Heading, Layout, MARGIN, PADDING, Pen, Rectangle, Size};

const INDENT: i32 = 44;
const ROW_GAP: i32 = 18;
/// How far from a box's left side the edges to its children leave.
const TRUNK: i32 = 20;

/// Each box has a row. A box's children follow it, indented, but for the last, which carries its line on.
/// The edges lead from parents to children, in the order of the children.
pub(crate) fn outline(sizes: &[Size], edges: &[(usize, usize)]) -> Layout {
    let mut children = vec![Vec::new(); sizes.len()];
    let mut is_root = vec![true; sizes.len()];
    for &(parent, child) in edges {
        children[parent].push(child);
        is_root[child] = false;
    }
    let mut boxes: Vec<Rectangle> =
        sizes.iter().map(|&(width, height)| Rectangle { x: 0, y: 0, width, height }).collect();
    let mut pending: Vec<(usize, i32)> =
        (0..sizes.len()).rev().filter(|&node| is_root[node]).map(|root| (root, MARGIN)).collect();
    let (mut right, mut y) = (0, MARGIN);
    while let Some((node, x)) = pending.pop() {
        (boxes[node].x, boxes[node].y) = (x, y);
        (right, y) = (right.max(x + boxes[node].width), y + boxes[node].height + ROW_GAP);
        let indents = std::iter::once(x).chain(std::iter::repeat(x + INDENT));
        pending.extend(children[node].iter().rev().copied().zip(indents));
    }
    let route = |&(parent, child): &(usize, usize)| {
        let (from, to, trunk) = (boxes[parent], boxes[child], boxes[parent].x + TRUNK);
        let mut pen = Pen::new(Heading::Down, (trunk, from.y + from.height));
        let title = to.y + PADDING * 7 / 4;
        match to.x == from.x {
            true => pen.draw('L', &[(trunk, to.y)]),
            false => pen.draw('L', &[(trunk, title), (to.x, title)]),
        }
        pen.finish((trunk, to.y))
    };
    let routes = edges.iter().map(route).collect();
    Layout { size: (right + MARGIN, y - ROW_GAP + MARGIN), boxes, routes, is_column: false }
}
