//! The models embedded in the binary, parsed one entry at a time when first asked for.
//!
//! A shipped file keeps each entry on one line, with its name in quotes, so one pass over the lines
//! finds where each module lies. A test holds this index against the full loader.

use std::ops::Range;
use std::sync::OnceLock;

use rustc_hash::FxHashMap;

use super::dialect::Dialect;
use super::function::Receiver;
use super::load::{self, Section};
use super::table::{Entry, Space, split_name};

macro_rules! embed {
    ($language:literal: $($name:literal),*) => {
        [$(($name, include_str!(concat!("../../rules/models/", $language, "/", $name)))),*]
    };
}

const YAK_FILES: &[(&str, &str)] = &embed!(
    "yak":
    "builtins.toml",
    "text.toml",
    "system.toml",
    "network.toml",
    "security.toml",
    "ai.toml",
    "host-types.toml"
);

const JAVASCRIPT_FILES: &[(&str, &str)] = &embed!("javascript": "builtins.toml", "node.toml", "express.toml", "packages.toml", "frameworks.toml", "mocks.toml");

/// The name and text of each shipped file.
pub(super) fn files(dialect: Dialect) -> &'static [(&'static str, &'static str)] {
    match dialect {
        Dialect::Yak => YAK_FILES,
        Dialect::JavaScript => JAVASCRIPT_FILES,
    }
}

/// A language's index, which is made when it is first asked for.
pub(super) fn of(dialect: Dialect) -> &'static Shipped {
    static INDEXES: [OnceLock<Shipped>; Dialect::ALL.len()] = [const { OnceLock::new() }; _];
    INDEXES[dialect as usize].get_or_init(|| Shipped::index(dialect))
}

#[derive(Debug)]
struct Line {
    name: &'static str,
    text: &'static str,
    section: Section,
    entry: OnceLock<Box<Entry>>,
}

/// Consecutive lines of one section that name the same module or receiver.
#[derive(Debug)]
struct Run {
    file: &'static str,
    range: Range<usize>,
    section: Section,
}

/// A module or a receiver.
#[derive(Debug, Default)]
struct Owner {
    runs: Vec<Run>,
    /// The lines of the runs, sorted by name.
    lines: OnceLock<Vec<Line>>,
}

impl Owner {
    fn lines(&self) -> &[Line] {
        self.lines.get_or_init(|| {
            let mut lines = Vec::new();
            for Run { file, range, section } in &self.runs {
                lines.extend(file[range.clone()].lines().filter_map(|text| {
                    Some(Line {
                        name: split_name(key(text)?).1,
                        text,
                        section: *section,
                        entry: OnceLock::new(),
                    })
                }));
            }
            lines.sort_by_key(|line| line.name);
            lines
        })
    }
}

/// The quoted name that a line starts with.
fn key(line: &str) -> Option<&str> {
    let rest = line.trim_ascii_start().strip_prefix('"')?;
    Some(&rest[..rest.bytes().position(|byte| byte == b'"')?])
}

/// Whether a line names a member of `owner`. This is cheaper than finding the name and splitting it.
fn continues(owner: &str, line: &str) -> bool {
    let member = line.strip_prefix('"').and_then(|rest| rest.strip_prefix(owner)?.strip_prefix('.'));
    member.is_some_and(|rest| rest.bytes().find(|byte| matches!(byte, b'.' | b'"')) == Some(b'"'))
}

/// The name of an owner as it is looked up, such as `list` for `[]T`.
fn owner_name(written: &str, dialect: Dialect) -> &str {
    let list = if dialect == Dialect::Yak { Receiver::List } else { Receiver::Array };
    let generic = [("[]", list), ("map[", Receiver::Map), ("chan ", Receiver::Channel)];
    generic.iter().find(|(start, _)| written.starts_with(start)).map_or(written, |(_, kind)| kind.name())
}

/// One language's shipped models. Each module has an entry of its own, not only nested modules.
#[derive(Debug)]
pub(super) struct Shipped {
    dialect: Dialect,
    owners: [FxHashMap<&'static str, Owner>; 3],
    /// The owner and name of each method whose effect is `modifies-self`.
    pub self_modifying: Vec<(&'static str, &'static str)>,
    pub entry_points: Vec<&'static str>,
}

impl Shipped {
    fn index(dialect: Dialect) -> Shipped {
        let mut shipped = Shipped {
            dialect,
            owners: Default::default(),
            self_modifying: Vec::new(),
            entry_points: Vec::new(),
        };
        for (_, file) in files(dialect) {
            for (owner, run) in shipped.scan(file) {
                let owners = &mut shipped.owners[run.section.space() as usize];
                owners.entry(owner_name(owner, dialect)).or_default().runs.push(run);
            }
        }
        shipped
    }

    /// Cuts a file into runs, and notes its entry points and self-modifying methods.
    fn scan(&mut self, file: &'static str) -> Vec<(&'static str, Run)> {
        let mut runs: Vec<(&str, Run)> = Vec::new();
        let (mut section, mut end) = (None, 0);
        for text in file.split_inclusive('\n') {
            end += text.len();
            if let Some(header) = text.strip_prefix('[') {
                section = Section::named(header.trim_end().trim_end_matches(']'));
            }
            // Only `entry_points` has lines of quoted names before the first section.
            let Some(section) = section else {
                self.entry_points.extend(key(text));
                continue;
            };
            if section == Section::Methods && text.contains("\"modifies-self\"") {
                self.self_modifying.extend(
                    key(text).map(split_name).map(|(owner, name)| (owner_name(owner, self.dialect), name)),
                );
            }
            let start = end - text.len();
            match runs.last_mut() {
                Some((owner, run)) if run.range.end == start && continues(owner, text) => run.range.end = end,
                _ => runs.extend(
                    key(text).map(|key| (split_name(key).0, Run { file, range: start..end, section })),
                ),
            }
        }
        runs
    }

    fn lines(&self, space: Space, owner: &str) -> &[Line] {
        self.owners[space as usize].get(owner).map_or(&[], Owner::lines)
    }

    pub fn get(&self, space: Space, owner: &str, name: &str) -> Option<&Entry> {
        let lines = self.lines(space, owner);
        let line = &lines[lines.binary_search_by_key(&name, |line| line.name).ok()?];
        Some(line.entry.get_or_init(|| {
            Box::new(
                load::line(self.dialect, line.section, line.text)
                    .expect("every shipped entry loads, as a test shows"),
            )
        }))
    }

    pub fn has_module(&self, module: &str) -> bool {
        !module.is_empty() && self.owners[Space::Global as usize].contains_key(module)
    }

    /// The names of an owner's entries, sorted.
    pub fn names<'a>(&'a self, space: Space, owner: &str) -> impl Iterator<Item = &'static str> + use<'a> {
        self.lines(space, owner).iter().map(|line| line.name)
    }

    /// The names in a module, in no order. The empty module holds the built-ins and the modules.
    pub fn members(&self, module: &str) -> Vec<&'static str> {
        let nested = self.owners[Space::Global as usize].keys().map(|name| split_name(name));
        let nested =
            nested.filter(|(owner, name)| *owner == module && !name.is_empty()).map(|(_, name)| name);
        self.names(Space::Global, module).chain(nested).collect()
    }

    #[cfg(test)]
    pub fn len(&self) -> usize {
        self.owners.iter().flat_map(|owners| owners.values()).map(|owner| owner.lines().len()).sum()
    }
}
