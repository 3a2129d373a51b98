//! A program's control-flow graphs as one SVG picture, which needs no script, style sheet or font of its own.

use std::fmt::Write;

use super::layout::{self, BUDGET, LINE_HEIGHT, Layout, PADDING, Point, Size};
use super::listing::{EdgeKind, Listing, Notes};
use super::xml_text;
use crate::analysis::Analysis;
use crate::analysis::optimize::Optimized;
use crate::ir::FunctionId;
use crate::source::one_line;

/// Characters of a line that are shown.
const LINE_WIDTH: usize = 140;
const MARGIN: i32 = 16;
const INK: &str = "#1f2430";

/// A whole document.
pub(crate) struct Picture {
    pub text: String,
    /// How many functions were over the budget of the layout.
    pub over_budget: usize,
}

#[derive(Default)]
struct Canvas {
    body: String,
    /// What is drawn so far.
    size: Size,
}

/// The functions, one under another, and then the lines of `footer`. Exception edges are dashed.
pub(crate) fn picture(
    analysis: &Analysis,
    optimized: Option<&Optimized>,
    functions: &[FunctionId],
    notes: &Notes,
    footer: &str,
) -> Picture {
    let listing = Listing::new(analysis, optimized, notes);
    let (mut canvas, mut over_budget) = (Canvas::default(), 0);
    for &function in functions {
        let blocks = &listing.program.functions[function].blocks;
        let texts: Vec<Vec<String>> =
            blocks.iter().map(|&block| shown(&listing.block_lines(block))).collect();
        let sizes: Vec<Size> = texts.iter().map(|lines| layout::measure(lines)).collect();
        let (edges, kinds): (Vec<_>, Vec<_>) = listing.edges(function).unzip();
        let layout = layout::top_down(&sizes, &edges);
        let mut header = listing.header(function);
        header.extend(layout.is_column.then(|| format!("  drawn as one column: over the budget {BUDGET}")));
        over_budget += usize::from(layout.is_column);
        canvas.paragraph(&header, true);
        canvas.graph(&layout, &texts, &kinds);
    }
    if !footer.is_empty() {
        canvas.paragraph(&footer.lines().map(str::to_owned).collect::<Vec<_>>(), false);
    }
    Picture { text: canvas.finish(), over_budget }
}

fn shown(lines: &[String]) -> Vec<String> {
    lines.iter().map(|line| one_line(line, LINE_WIDTH)).collect()
}

fn color(kind: EdgeKind) -> &'static str {
    match kind {
        EdgeKind::Plain => "#5b6475",
        EdgeKind::True => "#1a7f4b",
        EdgeKind::False => "#c2362f",
        EdgeKind::Error => "#9a6700",
    }
}

impl Canvas {
    fn put(&mut self, element: std::fmt::Arguments<'_>) {
        writeln!(self.body, "{element}").expect("writing to memory succeeds");
    }

    /// Lines of text in a box at this corner. The first may be a title.
    fn lines(&mut self, (x, y): Point, lines: &[String], has_title: bool) {
        for (line, row) in lines.iter().zip(1..) {
            let weight = if has_title && row == 1 { r#" font-weight="bold""# } else { "" };
            let (x, y, text) = (x + PADDING, y + row * LINE_HEIGHT + 2, xml_text(line));
            self.put(format_args!(r#"<text x="{x}" y="{y}"{weight} xml:space="preserve">{text}</text>"#));
        }
    }

    fn paragraph(&mut self, lines: &[String], has_title: bool) {
        let lines = shown(lines);
        self.lines((MARGIN - PADDING, self.size.1 + PADDING), &lines, has_title);
        let (width, height) = layout::measure(&lines);
        self.grow((width + MARGIN, height));
    }

    fn graph(&mut self, layout: &Layout, texts: &[Vec<String>], kinds: &[EdgeKind]) {
        let top = self.size.1;
        self.put(format_args!(r#"<g transform="translate(0 {top})">"#));
        for (route, &kind) in layout.routes.iter().zip(kinds) {
            let (path, color, name) = (&route.path, color(kind), kind.name());
            let dashes = if kind == EdgeKind::Error { r#" stroke-dasharray="5 4""# } else { "" };
            self.put(format_args!(
                r#"<path d="{path}" fill="none" stroke="{color}" stroke-width="1.25"{dashes} marker-end="url(#{name})"/>"#
            ));
        }
        for (route, &kind) in layout.routes.iter().zip(kinds).filter(|&(_, &kind)| kind != EdgeKind::Plain) {
            let ((x, y), color, name) = (route.label, color(kind), kind.name());
            let (left, top, y) = (x - 17, y - 6, y + 3);
            self.put(format_args!(r#"<rect x="{left}" y="{top}" width="34" height="12" fill="white"/>"#));
            self.put(format_args!(
                r#"<text x="{x}" y="{y}" font-size="10" text-anchor="middle" fill="{color}">{name}</text>"#
            ));
        }
        for (&layout::Rectangle { x, y, width, height }, lines) in layout.boxes.iter().zip(texts) {
            self.put(format_args!(
                r##"<rect x="{x}" y="{y}" width="{width}" height="{height}" rx="6" fill="#f6f7fa" stroke="#aab1c0"/>"##
            ));
            self.lines((x, y), lines, true);
        }
        self.put(format_args!("</g>"));
        self.grow(layout.size);
    }

    fn grow(&mut self, (width, height): Size) {
        self.size = (self.size.0.max(width), self.size.1 + height);
    }

    fn finish(self) -> String {
        let (width, height) = (self.size.0, self.size.1 + MARGIN);
        let marker = |kind: EdgeKind| {
            let (name, color) = (kind.name(), color(kind));
            format!(
                "<marker id=\"{name}\" viewBox=\"0 0 8 8\" refX=\"8\" refY=\"4\" markerWidth=\"6\" markerHeight=\"6\" \
                 orient=\"auto\"><path d=\"M0 0L8 4L0 8Z\" fill=\"{color}\"/></marker>\n"
            )
        };
        let markers =
            [EdgeKind::Plain, EdgeKind::True, EdgeKind::False, EdgeKind::Error].map(marker).concat();
        format!(
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{width}\" height=\"{height}\" \
             viewBox=\"0 0 {width} {height}\" font-family=\"monospace\" font-size=\"12\" fill=\"{INK}\">\n\
             <defs>\n{markers}</defs>\n<rect width=\"{width}\" height=\"{height}\" fill=\"white\"/>\n{}</svg>\n",
            self.body
        )
    }
}
