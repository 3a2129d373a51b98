//! A graph in layers (Sugiyama, Tagawa and Toda, 1981).
//!
//! dugong, a port of dagre, finds the layers and the places within them. Its work is quadratic when many edges
//! skip many layers, so it has a budget.

use std::collections::BTreeMap;

use dugong::graphlib::{Graph, GraphOptions};
use dugong::{EdgeLabel, GraphLabel, NodeLabel, WorkControl, WorkError};

use super::{BOX_GAP, Heading, LANE_GAP, Layout, MARGIN, Pen, Point, Rectangle, Route, Size};
use crate::graph::{self, Visit};

/// The name of the budget, in pictures and profiles.
pub(crate) const BUDGET: &str = "layout-work";
/// The steps, as dugong counts them, that one graph may take.
const MAX_WORK: usize = 3_000_000;

/// dugong makes a node wherever an edge crosses a layer before it counts much, so those are counted first.
const MAX_CROSSINGS: usize = 12_000;

const LAYER_GAP: i32 = 44;
/// How far an edge from a box to itself reaches out.
const LOOP_REACH: i32 = 22;

struct Allowance(usize);

impl WorkControl for Allowance {
    fn charge(&mut self, units: usize) -> Result<(), WorkError> {
        self.0 = self.0.checked_sub(units).ok_or(WorkError::Interrupted)?;
        Ok(())
    }
}

/// `None` if the graph is over the budget.
pub(crate) fn layered(sizes: &[Size], edges: &[(usize, usize)], heading: Heading) -> Option<Layout> {
    if crossings(sizes.len(), edges) > MAX_CROSSINGS {
        return None;
    }
    let sizes: Vec<Size> = sizes.iter().map(|&size| heading.turn(size)).collect();
    let gap = if heading == Heading::Down { (BOX_GAP, LAYER_GAP) } else { (LOOP_REACH, 2 * LAYER_GAP) };
    let Layers { centres, bends } = Layers::find(&sizes, edges, gap)?;
    // Half the height of each layer, by the line through its middle.
    let mut reaches: BTreeMap<i32, i32> = BTreeMap::new();
    for (&(_, y), &(_, height)) in centres.iter().zip(&sizes) {
        let reach = reaches.entry(y).or_default();
        *reach = (*reach).max((height + 1) / 2);
    }
    let place = |(&(x, y), &(width, height)): (&Point, &Size)| Rectangle {
        x: x - width / 2,
        y: y - height / 2,
        width,
        height,
    };
    let boxes: Vec<Rectangle> = centres.iter().zip(&sizes).map(place).collect();
    // Where each edge crosses the middle of a layer, from its first box to its last.
    let course = |(&(from, to), bends): (&(usize, usize), Vec<Point>)| -> Vec<Point> {
        let crossings = bends.into_iter().filter(|(_, y)| reaches.contains_key(y));
        [centres[from]].into_iter().chain(crossings).chain([centres[to]]).collect()
    };
    let mut courses: Vec<Vec<Point>> = edges.iter().zip(bends).map(course).collect();
    spread_ends(&mut courses, edges, &boxes);

    let route = |(&(from, to), course): (&(usize, usize), &Vec<Point>)| match from == to {
        true => self_loop(boxes[from], heading),
        false => thread(course, (boxes[from], boxes[to]), &reaches, heading),
    };
    let routes = edges.iter().zip(&courses).map(route).collect();
    let corners = boxes.iter().map(|it| (it.x + it.width, it.y + it.height));
    let corners = corners.chain(courses.iter().flatten().copied());
    let (right, bottom) = corners.fold((0, 0), |(right, bottom), (x, y)| (right.max(x), bottom.max(y)));
    let turned = |it: &Rectangle| {
        let ((x, y), (width, height)) = (heading.turn((it.x, it.y)), heading.turn((it.width, it.height)));
        Rectangle { x, y, width, height }
    };
    Some(Layout {
        size: heading.turn((right + LOOP_REACH + MARGIN, bottom + MARGIN)),
        boxes: boxes.iter().map(turned).collect(),
        routes,
        is_column: false,
    })
}

/// How many gaps between layers the edges cross, if each box is in the highest layer that it can be in.
fn crossings(count: usize, edges: &[(usize, usize)]) -> usize {
    let graph = graph::Graph::group(count, edges.iter().map(|&(from, to)| (from as u32, to as u32)));
    let mut postorder = Vec::new();
    graph.walk(0..count as u32, |visit| {
        if let Visit::Leave(node) = visit {
            postorder.push(node);
        }
    });
    let (mut layers, mut is_placed) = (vec![0_usize; count], vec![false; count]);
    for &node in postorder.iter().rev() {
        is_placed[node as usize] = true;
        for &next in graph.of(node).iter().filter(|&&next| !is_placed[next as usize]) {
            layers[next as usize] = layers[next as usize].max(layers[node as usize] + 1);
        }
    }
    edges.iter().map(|&(from, to)| layers[from].abs_diff(layers[to])).sum()
}

/// What dugong decides.
struct Layers {
    centres: Vec<Point>,
    /// The points that each edge passes between its ends.
    bends: Vec<Vec<Point>>,
}

impl Layers {
    fn find(sizes: &[Size], edges: &[(usize, usize)], gap: (i32, i32)) -> Option<Layers> {
        let mut graph = Graph::new(GraphOptions { multigraph: true, compound: true, ..Default::default() });
        graph.set_graph(GraphLabel {
            nodesep: gap.0.into(),
            ranksep: gap.1.into(),
            edgesep: LANE_GAP.into(),
            ..Default::default()
        });
        let name = |index: usize| format!("n{index}");
        for (index, &(width, height)) in sizes.iter().enumerate() {
            let label = NodeLabel { width: width.into(), height: height.into(), ..Default::default() };
            graph.set_node(name(index), label);
        }
        for &(from, to) in edges.iter().filter(|(from, to)| from != to) {
            graph.set_edge_with_label(name(from), name(to), EdgeLabel { weight: 1.0, ..Default::default() });
        }
        dugong::layout_controlled(&mut graph, &mut Allowance(MAX_WORK)).ok()?;

        let round = |x: f64, y: f64| (x.round() as i32, y.round() as i32);
        let centre = |index| graph.node(&name(index)).and_then(|node| Some(round(node.x?, node.y?)));
        let bends = |&(from, to): &(usize, usize)| match graph.edge(&name(from), &name(to), None) {
            Some(EdgeLabel { points, .. }) if points.len() > 2 => {
                points[1..points.len() - 1].iter().map(|point| round(point.x, point.y)).collect()
            }
            _ => Vec::new(),
        };
        let mut centres: Vec<Point> = (0..sizes.len()).map(centre).collect::<Option<_>>()?;
        let mut bends: Vec<Vec<Point>> = edges.iter().map(bends).collect();
        // An edge may pass to the left of every box.
        let left = bends.iter().flatten().map(|&(x, _)| x).fold(0, i32::min);
        for (x, y) in centres.iter_mut().chain(bends.iter_mut().flatten()) {
            (*x, *y) = (*x - left + MARGIN, *y + MARGIN);
        }
        Some(Layers { centres, bends })
    }
}

/// Gives each edge a place of its own on the sides of its boxes, in an order in which they do not cross.
fn spread_ends(courses: &mut [Vec<Point>], edges: &[(usize, usize)], boxes: &[Rectangle]) {
    // The box, whether on its lower side, where the edge heads, the edge, and which of its points this is.
    let mut ends = Vec::new();
    for (edge, (&(from, to), course)) in edges.iter().zip(&*courses).enumerate() {
        let last = course.len() - 1;
        for (node, end, next) in [(from, 0, 1), (to, last, last - 1)].into_iter().filter(|_| from != to) {
            ends.push((node, course[next].1 > course[end].1, course[next].0, edge, end));
        }
    }
    ends.sort_unstable();
    for side in ends.chunk_by(|a, b| (a.0, a.1) == (b.0, b.1)) {
        for (&(node, _, _, edge, end), rank) in side.iter().zip(1..) {
            courses[edge][end].0 = boxes[node].x + boxes[node].width * rank / (side.len() as i32 + 1);
        }
    }
}

/// An edge runs straight through each layer, and curves only in the gaps between layers, where no box is.
fn thread(
    course: &[Point],
    (from, to): (Rectangle, Rectangle),
    reaches: &BTreeMap<i32, i32>,
    heading: Heading,
) -> Route {
    /// The straight end of an edge, for its arrowhead.
    const TIP: i32 = 7;
    let (first, last) = (course[0], course[course.len() - 1]);
    let sign = (last.1 - first.1).signum();
    let side = |it: Rectangle, sign: i32| if sign > 0 { it.y + it.height } else { it.y };
    let mut pen = Pen::new(heading, (first.0, side(from, sign)));
    let mut label = None;
    for pair in course.windows(2) {
        let leaves = (pair[0].0, pair[0].1 + sign * reaches[&pair[0].1]);
        let enters = (pair[1].0, pair[1].1 - sign * (reaches[&pair[1].1] + TIP));
        let middle = (leaves.1 + enters.1) / 2;
        label.get_or_insert(((leaves.0 + enters.0) / 2, middle));
        if leaves.0 != enters.0 {
            pen.draw('L', &[leaves]);
            pen.draw('C', &[(leaves.0, middle), (enters.0, middle), enters]);
        }
    }
    pen.draw('L', &[(last.0, side(to, -sign))]);
    pen.finish(label.unwrap_or(first))
}

fn self_loop(it: Rectangle, heading: Heading) -> Route {
    let (x, y, reach) = (it.x + it.width, it.y + it.height / 2, LOOP_REACH);
    let mut pen = Pen::new(heading, (x, y + 7));
    pen.draw('C', &[(x + reach, y + 14), (x + reach, y - 14), (x, y - 7)]);
    pen.finish((x + reach, y + 20))
}
