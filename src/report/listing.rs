//! A program's SSA as text for people, and its control-flow graphs for Graphviz.

use std::fmt::Write;

use itertools::Itertools;
use unicode_width::UnicodeWidthStr;

use super::place;
use crate::analysis::optimize::Optimized;
use crate::analysis::{Analysis, ControlDependence};
use crate::ir::{BlockId, FunctionId, Op, Printer, Program, ValueId, VariableId};
use crate::source::{Span, one_line, printable};

/// Characters of a parameter that are shown. A pattern may take many lines.
const PARAMETER_WIDTH: usize = 80;

/// The column at which the remarks on an instruction start.
const REMARKS: usize = 52;

/// Further remarks on an instruction.
pub(crate) type Notes<'a> = dyn Fn(ValueId) -> Vec<String> + 'a;

/// Why control takes an edge.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub(super) enum EdgeKind {
    Plain,
    True,
    False,
    Error,
}

impl EdgeKind {
    pub fn name(self) -> &'static str {
        self.into()
    }
}

/// The words for the parts of a program, which listings, pictures and pages share.
pub(super) struct Listing<'a> {
    analysis: &'a Analysis<'a>,
    optimized: Option<&'a Optimized>,
    pub program: &'a Program,
    control: ControlDependence,
    printer: Printer<'a>,
    notes: &'a Notes<'a>,
    /// The literals and host names that some instruction shows in place.
    shown: Vec<bool>,
}

/// The functions, each with its free values and side effects, and each block with the condition for it.
/// They are those of the optimised program, if there is one.
pub(crate) fn listing(
    analysis: &Analysis,
    optimized: Option<&Optimized>,
    functions: &[FunctionId],
    notes: &Notes,
) -> String {
    let listing = Listing::new(analysis, optimized, notes);
    let text = |&function: &FunctionId| {
        let mut lines = listing.header(function);
        for &block in &listing.program.functions[function].blocks {
            lines.push(listing.block_header(block));
            lines.extend(listing.values(block).map(|value| {
                align(format!("    {}", listing.printer.instruction(value)), listing.remarks(value))
            }));
        }
        lines.join("\n") + "\n"
    };
    functions.iter().map(text).join("\n")
}

/// One cluster for each function. Exception edges are dashed.
pub(crate) fn dot(
    analysis: &Analysis,
    optimized: Option<&Optimized>,
    functions: &[FunctionId],
    notes: &Notes,
) -> String {
    let listing = Listing::new(analysis, optimized, notes);
    let label = |lines: Vec<String>| {
        let escaped =
            |line: &String| line.replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;") + "\\l";
        lines.iter().map(escaped).collect::<String>()
    };
    let mut out = String::from("digraph ssa {\n  node [shape=box, fontname=monospace];\n");
    let mut line = |text: String| writeln!(out, "{text}").expect("writing to memory succeeds");
    for &function in functions {
        line(format!("  subgraph cluster_{function:?} {{"));
        line(format!("    fontname=monospace; labeljust=l; label=\"{}\";", label(listing.header(function))));
        for &block in &listing.program.functions[function].blocks {
            line(format!("    {block:?} [label=\"{}\"];", label(listing.block_lines(block))));
            for (to, kind) in listing.successors(block) {
                let style = match kind {
                    EdgeKind::True => " [label=true]",
                    EdgeKind::False => " [label=false]",
                    EdgeKind::Error => " [style=dashed]",
                    EdgeKind::Plain => "",
                };
                line(format!("    {block:?} -> {to:?}{style};"));
            }
        }
        line("  }".to_owned());
    }
    out + "}\n"
}

fn align(text: String, remarks: Vec<String>) -> String {
    if remarks.is_empty() {
        return text;
    }
    format!("{text}{} ; {}", " ".repeat(REMARKS.saturating_sub(text.width())), printable(&remarks.join("  ")))
}

impl<'a> Listing<'a> {
    pub fn new(
        analysis: &'a Analysis<'a>,
        optimized: Option<&'a Optimized>,
        notes: &'a Notes<'a>,
    ) -> Listing<'a> {
        let program = optimized.map_or(&analysis.program, |optimized| &optimized.program);
        let mut shown = vec![false; program.values.len()];
        let printer = Printer(program);
        for used in program.values.iter().flat_map(|instruction| instruction.uses()) {
            shown[used.index()] = printer.is_inline(used);
        }
        let control = ControlDependence::new(program, &[]);
        Listing { analysis, optimized, program, control, printer, notes, shown }
    }

    pub fn values(&self, block: BlockId) -> impl Iterator<Item = ValueId> + '_ {
        self.program.blocks[block].values.iter().copied().filter(|value| !self.shown[value.index()])
    }

    /// A block's name and its instructions, for a box in a graph.
    pub fn block_lines(&self, block: BlockId) -> Vec<String> {
        let line = |value| align(self.printer.instruction(value), (self.notes)(value));
        let title = format!("{block:?} {}", self.program.blocks[block].role);
        std::iter::once(title).chain(self.values(block).map(line)).collect()
    }

    fn successors(&self, block: BlockId) -> impl Iterator<Item = (BlockId, EdgeKind)> + '_ {
        let block = &self.program.blocks[block];
        let terminator = self.program.values[block.terminator()].op;
        block.successors.iter().enumerate().map(move |(index, &to)| match (terminator, index) {
            (Op::Branch, 0) => (to, EdgeKind::True),
            (Op::Branch, _) => (to, EdgeKind::False),
            (Op::Guard, 1) | (Op::Throw, _) => (to, EdgeKind::Error),
            _ => (to, EdgeKind::Plain),
        })
    }

    /// A function's edges, with its blocks counted from 0.
    pub fn edges(&self, function: FunctionId) -> impl Iterator<Item = ((usize, usize), EdgeKind)> + '_ {
        let function = &self.program.functions[function];
        let local = |block: BlockId| block.index() - function.entry.index();
        (function.blocks.iter()).flat_map(move |&from| {
            self.successors(from).map(move |(to, kind)| ((local(from), local(to)), kind))
        })
    }

    /// `line:column`, after the path unless that is the program's first file.
    fn position(&self, span: Span) -> String {
        let (line, column) = self.program.sources.position(span);
        match span.file.0 {
            0 => format!("{line}:{column}"),
            _ => place(&self.program.sources, span),
        }
    }

    /// `name(a, b)`
    pub fn signature(&self, id: FunctionId) -> String {
        let (program, function) = (self.program, &self.program.functions[id]);
        let text = |&value: &ValueId| program.sources.text(program.values[value].span);
        let parameters = function.parameters.iter().map(|it| one_line(text(it), PARAMETER_WIDTH)).join(", ");
        let dots = if function.variadic { "..." } else { "" };
        format!("{}({parameters}{dots})", printable(program.name(function.name)))
    }

    /// The names in a set of free values or side effects, unless it has none.
    pub fn outer_names(&self, variables: Option<&[VariableId]>) -> Option<String> {
        let names = variables.map_or("too many to list".to_owned(), |variables| self.names(variables));
        Some(names).filter(|names| !names.is_empty())
    }

    pub fn header(&self, id: FunctionId) -> Vec<String> {
        let (analysis, program) = (self.analysis, self.program);
        let function = &program.functions[id];
        let name =
            |function: FunctionId| printable(program.name(program.functions[function].name)).into_owned();
        let mut remarks = vec![place(&program.sources, function.span)];
        remarks.extend(function.parent.map(|parent| format!("in {}", name(parent))));
        remarks.extend(analysis.is_pure(id).then(|| "pure".to_owned()));
        remarks.extend(analysis.escapes(id).then(|| "escapes".to_owned()));
        let mut lines = vec![align(format!("function {id:?} {}", self.signature(id)), remarks)];
        let read = analysis.free_values(id);
        let sets = [("free values", read.as_deref()), ("side effects", analysis.written_variables(id))];
        for (title, variables) in sets {
            lines.extend(self.outer_names(variables).map(|names| format!("  {title}: {names}")));
        }
        if analysis.function_behaviour(id).contains(crate::analysis::Behaviour::UNKNOWN) {
            lines.push("  may run unknown code".to_owned());
        }
        lines
    }

    fn names(&self, variables: &[VariableId]) -> String {
        let named = variables.iter().filter(|&&x| self.program.variables[x].name.is_some());
        named.map(|&x| self.printer.variable(x)).dedup().join(", ")
    }

    pub fn block_header(&self, id: BlockId) -> String {
        const SHOWN: usize = 4;
        let block = &self.program.blocks[id];
        let some = |items: Vec<String>, separator: &str| match items.len() {
            count if count > SHOWN => {
                format!("{} and {} more", items[..SHOWN].join(separator), count - SHOWN)
            }
            _ => items.join(separator),
        };
        let mut text = format!("  {id:?} {}", block.role);
        if !block.predecessors.is_empty() {
            text += &format!(
                ", from {}",
                some(block.predecessors.iter().map(|from| format!("{from:?}")).collect(), " ")
            );
        }
        let condition = |&(branch, successor): &(ValueId, usize)| {
            let instruction = &self.program.values[branch];
            match (self.program.guarded(instruction.block), successor) {
                (Some(guarded), _) => {
                    let op = self.program.values[guarded].op;
                    let subject = match op.has_result() {
                        true => format!("{guarded:?}"),
                        false => format!("{:?}'s {}", instruction.block, op.opcode()),
                    };
                    format!("{subject} {}", if successor == 0 { "succeeds" } else { "fails" })
                }
                (None, 0) => self.printer.operand(instruction.operands[0]),
                (None, _) => format!("not {}", self.printer.operand(instruction.operands[0])),
            }
        };
        let is_outside = |&&(branch, _): &&(ValueId, usize)| {
            !self.analysis.dominators.dominates(id, self.program.values[branch].block)
        };
        let (first, again): (Vec<_>, Vec<_>) = self.control.controls(id).iter().partition(is_outside);
        for (word, controls) in [("when", first), ("again when", again)] {
            if !controls.is_empty() {
                text += &format!(", {word} {}", some(controls.into_iter().map(condition).collect(), " or "));
            }
        }
        text + ":"
    }

    /// The names of the variables that hold the value, if any do.
    pub fn holders(&self, value: ValueId) -> Option<String> {
        let holders = &self.program.holders;
        let holders = &holders[holders.partition_point(|&(held, _)| held < value)..];
        let variables: Vec<VariableId> =
            holders.iter().map_while(|&(held, x)| (held == value).then_some(x)).collect();
        (!variables.is_empty()).then(|| self.names(&variables))
    }

    /// The value as the analysis knows it.
    fn origin(&self, value: ValueId) -> ValueId {
        self.optimized.map_or(value, |optimized| optimized.origins[value])
    }

    pub fn type_name(&self, value: ValueId) -> Option<String> {
        self.analysis.type_name(self.origin(value)).filter(|_| self.program.values[value].op.has_result())
    }

    /// What a call may run, where the instruction itself does not say.
    pub fn callees(&self, value: ValueId) -> Option<String> {
        self.program.values[value].as_call().filter(|call| !self.printer.is_inline(call.callee))?;
        let origin = self.origin(value);
        let unknown = self.analysis.callees(origin).unknown.then(|| "unknown code".to_owned());
        let names: Vec<String> =
            self.analysis.callee_names(origin).into_iter().map(String::from).chain(unknown).collect();
        (!names.is_empty()).then(|| format!("calls {}", names.join(" or ")))
    }

    fn remarks(&self, value: ValueId) -> Vec<String> {
        let instruction = &self.program.values[value];
        let mut remarks = Vec::new();
        if !matches!(instruction.op, Op::Jump | Op::Guard | Op::Exit) {
            remarks.push(self.position(instruction.span));
        }
        remarks.extend(match (self.holders(value), self.type_name(value)) {
            (Some(names), Some(ty)) => Some(format!("{names}: {ty}")),
            (names, ty) => names.or(ty),
        });
        remarks.extend(self.callees(value));
        remarks.extend((self.notes)(value));
        remarks
    }
}
