//! A graph as one column, for one that is too large for layers.

use std::collections::BTreeMap;

use super::{BOX_GAP, Heading, LANE_GAP, Layout, MARGIN, PADDING, Pen, Rectangle, Size};

/// The boxes in their order, one under another. An edge to the next box is straight. The others take lanes: on the
/// right if they go down, and on the left if they go up. Edges to one box share a lane.
pub(super) fn column(sizes: &[Size], edges: &[(usize, usize)]) -> Layout {
    /// Room for a label between the boxes and the nearest lane.
    const SHOULDER: i32 = 48;
    let jumps = || edges.iter().copied().filter(|&(from, to)| to != from + 1);
    let down = lanes(jumps().filter(|(from, to)| from < to));
    let up = lanes(jumps().filter(|(from, to)| from >= to));
    let breadth =
        |lanes: &BTreeMap<usize, i32>| lanes.values().max().map_or(0, |last| SHOULDER + last * LANE_GAP);
    let (left, width) = (MARGIN + breadth(&up), sizes.iter().map(|size| size.0).max().unwrap_or(0));
    let mut bottom = MARGIN - BOX_GAP;
    let stack = |&(_, height): &Size| {
        bottom += BOX_GAP + height;
        Rectangle { x: left, y: bottom - height, width, height }
    };
    let boxes: Vec<Rectangle> = sizes.iter().map(stack).collect();
    let route = |&(from, to): &(usize, usize)| {
        let (leaves, enters) = (boxes[from].y + boxes[from].height, boxes[to].y);
        if to == from + 1 {
            let mut pen = Pen::new(Heading::Down, (left + width / 2, leaves));
            pen.draw('L', &[(left + width / 2, enters)]);
            return pen.finish((left + width / 2, leaves + BOX_GAP / 3));
        }
        let (side, outwards, lane) =
            if from < to { (left + width, 1, down[&to]) } else { (left, -1, up[&to]) };
        let (x, leaves, enters) =
            (side + outwards * (SHOULDER + lane * LANE_GAP), leaves - PADDING, enters + PADDING);
        let mut pen = Pen::new(Heading::Down, (side, leaves));
        pen.draw('L', &[(x, leaves), (x, enters), (side, enters)]);
        pen.finish((side + outwards * SHOULDER / 2, leaves))
    };
    let routes = edges.iter().map(route).collect();
    Layout { size: (left + width + breadth(&down) + MARGIN, bottom + MARGIN), boxes, routes, is_column: true }
}

/// The lane of the edges to each box: the nearest that is free all the way. A stretch inside another comes first.
fn lanes(edges: impl Iterator<Item = (usize, usize)>) -> BTreeMap<usize, i32> {
    let mut stretches: BTreeMap<usize, (usize, usize)> = BTreeMap::new();
    for (from, to) in edges {
        let (top, bottom) = stretches.entry(to).or_insert((to, to));
        (*top, *bottom) = (from.min(*top), from.max(*bottom));
    }
    let mut stretches: Vec<_> = stretches.into_iter().collect();
    stretches.sort_by_key(|&(_, (top, bottom))| (bottom, std::cmp::Reverse(top)));
    let mut ends: Vec<usize> = Vec::new();
    let assign = |(to, (top, bottom)): (usize, (usize, usize))| {
        let lane = ends.iter().position(|&end| end < top).unwrap_or(ends.len());
        ends.resize(ends.len().max(lane + 1), 0);
        ends[lane] = bottom;
        (to, lane as i32)
    };
    stretches.into_iter().map(assign).collect()
}
