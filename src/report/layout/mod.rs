//! Places the boxes of a directed graph, and routes its edges.
//!
//! Invariant: no two boxes overlap, every edge is drawn, and the result depends on the graph alone.

mod column;
mod layers;
mod outline;
#[cfg(test)]
mod tests;

use std::fmt::Write;

use unicode_width::UnicodeWidthStr;

pub(crate) use layers::BUDGET;
pub(super) use layers::layered;
pub(super) use outline::outline;

/// The size of a character of a monospaced font of 12 pixels, with a little to spare.
const CHARACTER_WIDTH: f64 = 7.25;
pub(super) const LINE_HEIGHT: i32 = 16;
/// Between a box's border and its text.
pub(super) const PADDING: i32 = 8;

const MARGIN: i32 = 16;
const BOX_GAP: i32 = 32;
const LANE_GAP: i32 = 12;

pub(crate) type Point = (i32, i32);
/// A width and a height.
pub(crate) type Size = (i32, i32);

/// The way that edges point.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Heading {
    Down,
    Right,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Rectangle {
    pub x: i32,
    pub y: i32,
    pub width: i32,
    pub height: i32,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Route {
    /// SVG path data.
    pub path: String,
    /// The centre of its label.
    pub label: Point,
}

/// Boxes and routes, in the order in which their sizes and edges were given.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Layout {
    pub size: Size,
    pub boxes: Vec<Rectangle>,
    pub routes: Vec<Route>,
    /// The graph was over the budget, and is drawn as one column.
    pub is_column: bool,
}

/// The size of a box that holds these lines.
pub(super) fn measure(lines: &[String]) -> Size {
    let columns = lines.iter().map(|line| line.width()).max().unwrap_or(0);
    let width = (columns as f64 * CHARACTER_WIDTH).ceil() as i32;
    (width + 2 * PADDING, lines.len() as i32 * LINE_HEIGHT + PADDING + PADDING / 2)
}

/// Lays a graph out from the top down: in layers, or else as a column. No edge may be given twice.
pub(super) fn top_down(sizes: &[Size], edges: &[(usize, usize)]) -> Layout {
    layered(sizes, edges, Heading::Down).unwrap_or_else(|| column::column(sizes, edges))
}

impl Heading {
    /// Turns a point of a top-down picture into one of this, and back.
    fn turn(self, (x, y): Point) -> Point {
        if self == Heading::Down { (x, y) } else { (y, x) }
    }
}

/// SVG path data, from the points of a top-down picture.
struct Pen {
    heading: Heading,
    path: String,
}

impl Pen {
    fn new(heading: Heading, start: Point) -> Pen {
        let mut pen = Pen { heading, path: String::new() };
        pen.draw('M', &[start]);
        pen
    }

    fn draw(&mut self, command: char, points: &[Point]) {
        for (index, &point) in points.iter().enumerate() {
            let (x, y) = self.heading.turn(point);
            write!(self.path, "{}{x} {y}", if index == 0 { command } else { ' ' })
                .expect("writing to memory succeeds");
        }
    }

    fn finish(self, label: Point) -> Route {
        Route { label: self.heading.turn(label), path: self.path }
    }
}
