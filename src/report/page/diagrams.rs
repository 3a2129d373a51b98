//! The graphs of the page, laid out: what each box says, where it stands, and the way of each edge.

use std::collections::BTreeSet;

use serde::Serialize;

use super::program::{CallEdge, Function};
use crate::analysis::Tree;
use crate::ir::{self, BlockId, Op, Program, ValueId};
use crate::report::layout::{self, Heading, Layout, Route, Size};
use crate::report::listing::EdgeKind;
use crate::source::{Span, one_line};

/// Characters of a line in a box.
const CAPTION_WIDTH: usize = 30;
/// Lines of source in the box of a block.
const CAPTION_LINES: usize = 4;

#[derive(Serialize)]
pub(super) struct Diagram {
    size: Size,
    /// The left, top, width and height of each.
    boxes: Vec<[i32; 4]>,
    /// The two boxes, the kind, the path, and where the label is.
    edges: Vec<(usize, usize, &'static str, String, i32, i32)>,
    /// It was over the budget of the layout.
    pub column: bool,
}

impl Diagram {
    fn new(
        layout: Layout,
        edges: &[(usize, usize)],
        kinds: impl IntoIterator<Item = &'static str>,
    ) -> Diagram {
        let edge = |((&(from, to), kind), Route { path, label: (x, y) })| (from, to, kind, path, x, y);
        Diagram {
            size: layout.size,
            boxes: layout.boxes.iter().map(|it| [it.x, it.y, it.width, it.height]).collect(),
            edges: edges.iter().zip(kinds).zip(layout.routes).map(edge).collect(),
            column: layout.is_column,
        }
    }
}

fn sizes(captions: &[&[String]]) -> Vec<Size> {
    captions.iter().map(|lines| layout::measure(lines)).collect()
}

pub(super) fn control_flow(captions: &[&[String]], edges: Vec<((usize, usize), EdgeKind)>) -> Diagram {
    let (edges, kinds): (Vec<_>, Vec<_>) = edges.into_iter().unzip();
    Diagram::new(layout::top_down(&sizes(captions), &edges), &edges, kinds.into_iter().map(EdgeKind::name))
}

pub(super) fn dominator_tree(captions: &[&[String]], function: &ir::Function, dominators: &Tree) -> Diagram {
    let local = |block: BlockId| block.index() - function.entry.index();
    let edge = |&block: &BlockId| Some((local(dominators.parent(block)?), local(block)));
    let edges: Vec<_> = function.blocks.iter().filter_map(edge).collect();
    Diagram::new(layout::outline(&sizes(captions), &edges), &edges, std::iter::repeat(EdgeKind::Plain.name()))
}

/// `None` if it is over the budget: a column of functions would say nothing. The script gives the edges their kinds.
pub(super) fn call_graph(program: &Program, captions: &[&[String]], calls: &[CallEdge]) -> Option<Diagram> {
    let caller = |edge: &CallEdge| program.function_of(ValueId::from_raw(edge.call)).index();
    let pairs: BTreeSet<_> = calls.iter().map(|edge| (caller(edge), edge.callee as usize)).collect();
    let edges = Vec::from_iter(pairs);
    Some(Diagram::new(
        layout::layered(&sizes(captions), &edges, Heading::Right)?,
        &edges,
        std::iter::repeat(EdgeKind::Plain.name()),
    ))
}

/// A block's name, then the outermost pieces of source that it runs, and last the condition on which it branches.
pub(super) fn block_caption(program: &Program, id: BlockId, is_written: &[bool]) -> Vec<String> {
    let block = &program.blocks[id];
    let last = &program.values[block.terminator()];
    let condition =
        Some(last.span).filter(|_| last.op == Op::Branch && is_written[block.terminator().index()]);
    let is_piece = |value: &&ValueId| {
        is_written[value.index()] && !matches!(program.values[**value].op, Op::Parameter(_) | Op::Branch)
    };
    let mut spans: Vec<Span> =
        block.values.iter().filter(is_piece).map(|&value| program.values[value].span).collect();
    spans.sort_unstable_by_key(|span| (span.file, span.start, std::cmp::Reverse(span.end)));
    let is_inside = |inner: &Span, outer: &Span| {
        inner.file == outer.file && outer.start <= inner.start && inner.end <= outer.end
    };
    // What a module does on its own account has the whole file as its span.
    let whole = program.functions[block.function].span;
    spans.retain(|span| !is_inside(&whole, span) && condition.is_none_or(|it| !is_inside(span, &it)));
    // A function that ends without `return` returns at its brace.
    spans.retain(|&span| program.sources.text(span) != "}");
    // A line is shown once, from where its first piece starts to where its last ends.
    let line = |span: &Span| (span.file, program.sources.position(*span).0);
    spans.dedup_by(|next, kept| {
        let joins = is_inside(next, kept) || line(next) == line(kept);
        kept.end = if joins { kept.end.max(next.end) } else { kept.end };
        joins
    });
    let text = |span: Span, width| one_line(program.sources.text(span), width);
    let room = CAPTION_LINES - usize::from(condition.is_some());
    let shown = if spans.len() > room { room - 1 } else { spans.len() };
    let mut lines = vec![format!("{id:?} {}", block.role)];
    lines.extend(spans[..shown].iter().map(|&span| text(with_targets(program, span), CAPTION_WIDTH)));
    lines.extend((shown < spans.len()).then(|| format!("… {} more", spans.len() - shown)));
    lines.extend(condition.map(|span| format!("{} ?", text(span, CAPTION_WIDTH - 2))));
    lines
}

/// The span with the rest of its assignment: the targets before it on its line, or the pattern that it starts.
fn with_targets(program: &Program, span: Span) -> Span {
    const REACH: usize = 4 * CAPTION_WIDTH;
    let text = program.sources.file(span.file).text();
    let (before, after) = (&text[..span.start as usize], &text[span.end as usize..]);
    let before = &before[before.ceil_char_boundary(before.len().saturating_sub(REACH))..];
    let lead = |marks: &[char]| before.rsplit(marks).next().unwrap_or(before).trim_start();
    let (targets, opening) = (lead(&['\n', ';', '(', ')', '{']), lead(&['\n', ';']));
    let is_targets = |text: &str| text.chars().all(|c| c.is_alphanumeric() || "_$, :".contains(c));
    let is_declaring = |text: &str| ["", "const", "let", "var"].contains(&text.trim_end());
    if targets.trim_end().strip_suffix('=').is_some_and(is_targets) {
        Span { start: span.start - targets.len() as u32, ..span }
    } else if opening.trim_end().strip_suffix(['{', '[']).is_some_and(is_declaring) {
        let after = &after[..after.floor_char_boundary(REACH)];
        let rest = after.find(['\r', '\n', ';']).unwrap_or(after.len());
        Span { start: span.start - opening.len() as u32, end: span.end + rest as u32, ..span }
    } else {
        span
    }
}

pub(super) fn function_caption(function: &Function) -> Vec<String> {
    let sets = [("reads", &function.free_values), ("writes", &function.side_effects)];
    let set = |(verb, names): (&str, &Option<String>)| {
        Some(one_line(&format!("{verb} {}", names.as_ref()?), CAPTION_WIDTH))
    };
    let traits = (!function.traits.is_empty()).then(|| function.traits.join(", "));
    [one_line(&function.label, CAPTION_WIDTH)]
        .into_iter()
        .chain(sets.into_iter().filter_map(set))
        .chain(traits)
        .collect()
}
