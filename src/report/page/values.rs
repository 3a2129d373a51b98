//! What the page says of each instruction, as one array for each property.

use index_vec::{IndexVec, index_vec};
use rustc_hash::FxHashMap;
use serde::Serialize;

use crate::ir::{Constant, Printer, ValueId};
use crate::report::listing::Listing;
use crate::report::values::{Known, add_opportunities};
use crate::source::{SourceMap, Span, printable};

/// Characters of a constant that are kept.
const CONSTANT_WIDTH: usize = 2000;

/// Turns spans into the offsets of JavaScript's strings, which count UTF-16 units.
pub(super) struct Offsets {
    /// For each file, the end of each character beyond ASCII, and by how many the bytes outnumber the units there.
    surpluses: Vec<Vec<(u32, u32)>>,
}

impl Offsets {
    pub fn new(sources: &SourceMap) -> Offsets {
        let of_text = |text: &str| {
            let wide = text.char_indices().filter(|(_, c)| !c.is_ascii());
            let counted = wide.scan(0, |surplus, (at, c)| {
                *surplus += (c.len_utf8() - c.len_utf16()) as u32;
                Some(((at + c.len_utf8()) as u32, *surplus))
            });
            counted.collect()
        };
        Offsets { surpluses: sources.files().map(|(_, file)| of_text(file.text())).collect() }
    }

    /// The file, the start and the end.
    pub fn of(&self, span: Span) -> [u32; 3] {
        let surpluses = &self.surpluses[span.file.0 as usize];
        let units = |bytes: u32| {
            let before = &surpluses[..surpluses.partition_point(|&(end, _)| end <= bytes)];
            bytes - before.last().map_or(0, |&(_, surplus)| surplus)
        };
        [span.file.0, units(span.start), units(span.end)]
    }
}

/// `ValueColumns` in `types.js` describes these.
#[derive(Default, Serialize)]
pub(super) struct Columns {
    file: Vec<u32>,
    start: Vec<u32>,
    length: Vec<u32>,
    flags: Vec<u8>,
    operands: Vec<Vec<i64>>,
    /// How far before it the first instruction with its value number is, or -1 if it has none.
    leader: Vec<i64>,
    /// The value number of each instruction that is the first with it.
    numbers: Vec<u32>,
    operation: Vec<Box<str>>,
    names: Vec<Box<str>>,
    r#type: Vec<Box<str>>,
    constant: Vec<Box<str>>,
    range: Vec<Box<str>>,
    notes: Vec<Box<str>>,
}

impl Columns {
    pub fn new(
        listing: &Listing,
        known: &Known,
        offsets: &Offsets,
        is_written: &[bool],
        is_meant: &[bool],
    ) -> Columns {
        let (program, printer) = (listing.program, Printer(listing.program));
        let mut notes: IndexVec<ValueId, Vec<String>> = index_vec![Vec::new(); program.values.len()];
        add_opportunities(known, &mut notes);
        let mut is_listed = vec![false; program.values.len()];
        for value in program.blocks.indices().flat_map(|block| listing.values(block)) {
            is_listed[value.index()] = true;
        }
        let (mut columns, mut constants) = (Columns::default(), FxHashMap::default());
        let mut leaders = FxHashMap::default();
        let text = |text: Option<String>| text.unwrap_or_default().into_boxed_str();
        for ((value, instruction), notes) in program.values.iter_enumerated().zip(notes) {
            let ([file, start, end], index) = (offsets.of(instruction.span), value.index());
            let flags = [
                instruction.op.has_result(),
                is_written[index],
                is_listed[index],
                printer.is_inline(value),
                is_meant[index],
            ];
            let (number, constant) = (known.values.number(value), known.values.constant(value));
            let notes: Vec<String> = listing.callees(value).into_iter().chain(notes).collect();
            columns.file.push(file);
            columns.start.push(start);
            columns.length.push(end - start);
            columns.flags.push(flags.iter().zip(0..).map(|(&flag, bit)| u8::from(flag) << bit).sum());
            columns
                .operands
                .push(instruction.uses().map(|used| index as i64 - used.index() as i64).collect());
            let leader = number.map(|number| *leaders.entry(number).or_insert(index));
            columns.leader.push(leader.map_or(-1, |leader| (index - leader) as i64));
            columns.numbers.extend(number.filter(|_| leader == Some(index)).map(|number| number.raw()));
            columns.operation.push(printer.operation(value).into());
            columns.names.push(text(listing.holders(value)));
            columns.r#type.push(text(listing.type_name(value)));
            let spelled = || text(constant.map(|constant| spell(printer, constant)));
            columns.constant.push(constants.entry(number).or_insert_with(spelled).clone());
            columns.range.push(text(known.range(value, value)));
            columns.notes.push(notes.join("; ").into());
        }
        columns
    }
}

/// As a listing writes the constant, with more room for a string.
fn spell(printer: Printer, constant: &Constant) -> String {
    if !matches!(constant, Constant::String(_)) {
        return printer.constant(constant);
    }
    let text = constant.text();
    let head: String = text.chars().take(CONSTANT_WIDTH).collect();
    let cut = if head.len() < text.len() { "…" } else { "" };
    format!("\"{}{cut}\"", printable(&head.replace('\\', "\\\\").replace('"', "\\\"")))
}
