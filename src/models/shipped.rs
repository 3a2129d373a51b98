//! The models embedded in the binary, parsed one entry at a time when first asked for.
//!
//! A shipped file keeps each entry on one line, with its name in quotes, so one pass over the lines
//! indexes it. A test holds this index against the full loader.

use std::sync::{LazyLock, OnceLock};

use rustc_hash::FxHashMap;

use super::load::{self, Section};
use super::table::{Entry, Space, split_name};

macro_rules! embed {
    ($($name:literal),*) => { [$(($name, include_str!(concat!("../../rules/models/yak/", $name)))),*] };
}

/// The name and text of each shipped file.
pub(super) const YAK_FILES: &[(&str, &str)] = &embed!(
    "builtins.toml",
    "text.toml",
    "system.toml",
    "network.toml",
    "security.toml",
    "ai.toml",
    "host-types.toml"
);

pub(super) static YAK: LazyLock<Shipped> = LazyLock::new(|| Shipped::index(YAK_FILES));

#[derive(Debug)]
struct Line {
    name: &'static str,
    text: &'static str,
    section: Section,
    entry: OnceLock<Box<Entry>>,
}

/// One language's shipped models. Their modules do not nest.
#[derive(Debug, Default)]
pub(super) struct Shipped {
    /// The lines of each module and receiver, sorted by name.
    owners: [FxHashMap<&'static str, Vec<Line>>; 3],
    /// The owner and name of each method whose effect is `modifies-self`.
    pub self_modifying: Vec<(&'static str, &'static str)>,
    pub entry_points: Vec<&'static str>,
}

impl Shipped {
    fn index(files: &[(&str, &'static str)]) -> Shipped {
        let mut shipped = Shipped::default();
        for (_, file) in files {
            let mut section = None;
            for text in file.lines() {
                if let Some(header) = text.strip_prefix('[') {
                    section = Section::named(header.trim_end_matches(']'));
                } else if let Some((key, _)) =
                    text.trim_start().strip_prefix('"').and_then(|s| s.split_once('"'))
                {
                    match section {
                        Some(section) => shipped.add(section, key, text),
                        // Only `entry_points` has lines of quoted names before the first section.
                        None => shipped.entry_points.push(key),
                    }
                }
            }
        }
        for lines in shipped.owners.iter_mut().flat_map(|owners| owners.values_mut()) {
            lines.sort_by_key(|line| line.name);
        }
        shipped
    }

    fn add(&mut self, section: Section, key: &'static str, text: &'static str) {
        let (mut owner, name) = split_name(key);
        if section == Section::Methods {
            let generic = [("[]", "list"), ("map[", "map"), ("chan ", "chan")];
            owner =
                generic.iter().find(|(start, _)| owner.starts_with(start)).map_or(owner, |(_, name)| name);
            if text.contains("\"modifies-self\"") {
                self.self_modifying.push((owner, name));
            }
        }
        let line = Line { name, text, section, entry: OnceLock::new() };
        self.owners[section.space() as usize].entry(owner).or_default().push(line);
    }

    fn lines(&self, space: Space, owner: &str) -> &[Line] {
        self.owners[space as usize].get(owner).map_or(&[], Vec::as_slice)
    }

    pub fn get(&self, space: Space, owner: &str, name: &str) -> Option<&Entry> {
        let lines = self.lines(space, owner);
        let line = &lines[lines.binary_search_by_key(&name, |line| line.name).ok()?];
        Some(line.entry.get_or_init(|| {
            Box::new(load::line(line.section, line.text).expect("every shipped entry loads, as a test shows"))
        }))
    }

    pub fn has_module(&self, module: &str) -> bool {
        !module.is_empty() && !self.lines(Space::Global, module).is_empty()
    }

    /// The names in a module, in no order. The empty module holds the built-ins and the modules.
    pub fn members(&self, module: &str) -> Vec<&'static str> {
        let modules =
            self.owners[Space::Global as usize].keys().filter(|name| module.is_empty() && !name.is_empty());
        self.lines(Space::Global, module).iter().map(|line| line.name).chain(modules.copied()).collect()
    }

    #[cfg(test)]
    pub fn len(&self) -> usize {
        self.owners.iter().flat_map(|owners| owners.values()).map(Vec::len).sum()
    }
}
