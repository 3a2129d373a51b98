//! A count and a digest of each stored relation's rows, file by file.
//!
//! Invariant: no node number, value number or order of rows goes into a digest. A node stands for its kind,
//! its opcode, name or role, and the text of the lines on which it starts and ends. So blank lines, lines of
//! comment and indentation change only the relations that hold positions. A value number stands for its
//! values in the file. A digest is the sum of its rows' hashes, so the digests of parts can be added up.

use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::code::{BLOCK_ROLE, FUNCTION, INSTRUCTION, VARIABLE};
use super::program::ProgramFacts;
use super::row::{Field, Node};
use super::schema::{Relation, Type, relations};
use super::values::VALUE_NUMBER;
use crate::source::{FileId, SourceFile, Span};

/// The rows of one relation that belong to one file: those whose first node is there.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Digest {
    pub file: FileId,
    pub relation: &'static str,
    pub rows: u64,
    pub sum: u64,
}

/// The stored relations that are about nodes, which is all but those about files.
pub(crate) fn digested() -> impl Iterator<Item = &'static Relation> {
    let has_owner = |relation: &&Relation| relation.columns.iter().any(|(_, ty)| ty.is_local());
    relations().iter().copied().filter(|relation| relation.is_stored()).filter(has_owner)
}

fn mix(state: u64, word: u64) -> u64 {
    xxh3_64_with_seed(&word.to_le_bytes(), state)
}

/// Names for the places in a file that do not depend on white space, or on other lines.
struct Landmarks {
    path: u64,
    /// The start of each line, and a hash of its text and of how many lines above have that text.
    lines: Vec<(u32, u64)>,
    /// How many bytes before each offset are not white space.
    ink: Vec<u32>,
}

impl Landmarks {
    fn new(file: &SourceFile) -> Landmarks {
        let (mut lines, mut ink, mut seen) = (Vec::new(), vec![0], FxHashMap::<u64, u64>::default());
        let mut squeezed = Vec::new();
        for line in file.text().split_inclusive('\n') {
            let (start, before) = (ink.len() - 1, ink[ink.len() - 1]);
            squeezed.clear();
            for byte in line.bytes() {
                if !byte.is_ascii_whitespace() {
                    squeezed.push(byte);
                }
                ink.push(before + squeezed.len() as u32);
            }
            let text = xxh3_64(&squeezed);
            let repeats = seen.entry(text).or_default();
            lines.push((start as u32, mix(text, *repeats)));
            *repeats += 1;
        }
        Landmarks { path: xxh3_64(file.path().as_bytes()), lines, ink }
    }

    fn ink_before(&self, offset: u32) -> u32 {
        self.ink[(offset as usize).min(self.ink.len() - 1)]
    }

    fn byte(&self, offset: u32) -> u64 {
        let line = self.lines.partition_point(|&(start, _)| start <= offset).saturating_sub(1);
        let Some(&(start, text)) = self.lines.get(line) else { return 0 };
        mix(text, (self.ink_before(offset) - self.ink_before(start)).into())
    }

    /// Top-level code begins and ends with its file, whatever is written there.
    fn stretch(&self, node: Node, start: u32, end: u32) -> u64 {
        let to_the_end = self.ink_before(end) == self.ink_before(u32::MAX);
        let place = match node {
            _ if end == 0 => 0,
            _ if start == end && to_the_end => 1,
            Node::Function(_) | Node::Block(_) if start == 0 && to_the_end => 2,
            _ if start == end => self.byte(start),
            _ => mix(self.byte(start), self.byte(end - 1)),
        };
        mix(self.path, place)
    }
}

impl ProgramFacts {
    /// The digests that have rows. Every relation of [`digested`] must have been extracted.
    pub fn digests(&self) -> Vec<Digest> {
        let keys = self.node_keys();
        let file_of = |node: u32| self.spans[node as usize].file;
        let mut classes: FxHashMap<u32, Vec<FileId>> = FxHashMap::default();
        let mut class_keys: FxHashMap<(u32, FileId), u64> = FxHashMap::default();
        for row in self.cells(&VALUE_NUMBER) {
            let key = class_keys.entry((row[1], file_of(row[0]))).or_default();
            *key = key.wrapping_add(keys[row[0] as usize]);
        }
        for &(number, file) in class_keys.keys() {
            classes.entry(number).or_default().push(file);
        }

        let mut digests = Vec::new();
        for relation in digested() {
            let types = || relation.columns.iter().map(|&(_, ty)| ty);
            let first_node = types().position(|ty| ty.is_local() && ty != Type::ValueNumber);
            let first_number = types().position(|ty| ty == Type::ValueNumber);
            let seed = xxh3_64(relation.name.as_bytes());
            let mut sums = vec![(0u64, 0u64); self.sources.files().len()];
            let mut add = |row: &[u32], file: FileId| {
                let hash = types().zip(row).fold(seed, |state, (ty, &cell)| match self.field(ty, cell) {
                    _ if ty == Type::ValueNumber => mix(state, *class_keys.get(&(cell, file)).unwrap_or(&0)),
                    Field::Node(_) => mix(state, keys[cell as usize]),
                    Field::Number(number) => mix(state, number.cast_unsigned()),
                    Field::Symbol(text) => xxh3_64_with_seed(text.as_bytes(), state),
                });
                let (rows, sum) = &mut sums[file.0 as usize];
                (*rows, *sum) = (*rows + 1, sum.wrapping_add(hash));
            };
            for row in self.cells(relation) {
                match first_node {
                    Some(column) => add(row, file_of(row[column])),
                    // A row about a value number alone counts in each file that has such a value.
                    None => {
                        let files = first_number.and_then(|column| classes.get(&row[column]));
                        files.into_iter().flatten().for_each(|&file| add(row, file));
                    }
                }
            }
            let filled = (0..).map(FileId).zip(sums).filter(|(_, (rows, _))| *rows > 0);
            let relation = relation.name;
            digests.extend(filled.map(|(file, (rows, sum))| Digest { file, relation, rows, sum }));
        }
        digests
    }

    /// What stands for each node, by its number.
    fn node_keys(&self) -> Vec<u64> {
        let landmarks: Vec<Landmarks> = self.sources.files().map(|(_, file)| Landmarks::new(file)).collect();
        let key = |(number, span): (u32, &Span)| {
            let node = self.layout.node(number);
            let place = landmarks[span.file.0 as usize].stretch(node, span.start, span.end);
            xxh3_64_with_seed(node.kind().name().as_bytes(), place)
        };
        let mut keys: Vec<u64> = (0..).zip(&self.spans).map(key).collect();
        for (relation, column) in [(&FUNCTION, 1), (&VARIABLE, 1), (&BLOCK_ROLE, 1), (&INSTRUCTION, 3)] {
            for row in self.cells(relation) {
                if let Field::Symbol(label) = self.field(Type::Symbol, row[column]) {
                    keys[row[0] as usize] = xxh3_64_with_seed(label.as_bytes(), keys[row[0] as usize]);
                }
            }
        }
        keys
    }
}
