//! The models embedded in the binary. The build script indexes them, and an entry is parsed when it is first asked
//! for. A test holds this index against the full loader.

use std::sync::OnceLock;

use rustc_hash::FxHashMap;

use super::function::Receiver;
use super::load::{self, Section, Tie};
use super::marks::Marks;
use super::table::{Model, Space, split_name};
use crate::source::Language;

/// The files in one folder of `rules/models`.
struct Embedded {
    language: &'static str,
    groups: &'static [Group],
    self_modifying: &'static [&'static str],
    entry_points: &'static [&'static str],
    marks: MarkTexts,
    ties: &'static [(Tie, &'static str, &'static str)],
}

/// Each section of marks with a key and its texts.
type MarkTexts = &'static [(&'static str, &'static str, &'static [&'static str])];

/// The entries of one section that name the same module or receiver.
#[derive(Debug)]
struct Group {
    section: Section,
    owner: &'static str,
    /// The name and the TOML of each, sorted.
    entries: &'static [(&'static str, &'static str)],
}

static EMBEDDED: &[Embedded] = include!(concat!(env!("OUT_DIR"), "/models.rs"));

pub(super) fn of(language: Language) -> &'static Shipped {
    static INDEXES: [OnceLock<Shipped>; Language::ALL.len()] = [const { OnceLock::new() }; _];
    INDEXES[language as usize].get_or_init(|| Shipped::new(language))
}

/// A group, and those of its entries that have been parsed.
type Parsed = (&'static Group, Vec<OnceLock<Box<Model>>>);

/// The name of an owner as it is looked up, such as `list` for `[]T`.
fn owner_name(written: &str, language: Language) -> &str {
    let list = if language == Language::Yak { Receiver::List } else { Receiver::Array };
    let generic = [("[]", list), ("map[", Receiver::Map), ("chan ", Receiver::Channel)];
    generic.iter().find(|(start, _)| written.starts_with(start)).map_or(written, |(_, kind)| kind.name())
}

/// One language's shipped models. Each module has an entry of its own, not only nested modules.
#[derive(Debug)]
pub(super) struct Shipped {
    language: Language,
    owners: [FxHashMap<&'static str, Vec<Parsed>>; 3],
    /// The owner and name of each method whose effect is `modifies-self`.
    pub self_modifying: Vec<(&'static str, &'static str)>,
    pub entry_points: &'static [&'static str],
    marks: (MarkTexts, OnceLock<Marks>),
    pub ties: &'static [(Tie, &'static str, &'static str)],
}

impl Shipped {
    fn new(language: Language) -> Shipped {
        let embedded = EMBEDDED.iter().find(|it| it.language == language.name());
        let Embedded { groups, self_modifying, entry_points, marks, ties, .. } =
            embedded.expect("each language has a folder");
        let mut owners: [FxHashMap<_, Vec<Parsed>>; 3] = Default::default();
        for group in *groups {
            let owner = owners[group.section.space() as usize].entry(owner_name(group.owner, language));
            owner.or_default().push((group, vec![OnceLock::new(); group.entries.len()]));
        }
        let methods = self_modifying.iter().map(|method| split_name(method));
        let self_modifying = methods.map(|(owner, name)| (owner_name(owner, language), name)).collect();
        Shipped { language, owners, self_modifying, entry_points, marks: (marks, OnceLock::new()), ties }
    }

    pub fn marks(&self) -> &Marks {
        self.marks.1.get_or_init(|| Marks::embedded(self.marks.0))
    }

    fn groups(&self, space: Space, owner: &str) -> &[Parsed] {
        self.owners[space as usize].get(owner).map_or(&[], Vec::as_slice)
    }

    pub fn get(&self, space: Space, owner: &str, name: &str) -> Option<&Model> {
        self.groups(space, owner).iter().find_map(|(group, parsed)| {
            let at = group.entries.binary_search_by_key(&name, |&(name, _)| name).ok()?;
            let parse = || load::entry(self.language, group.section, group.entries[at].1);
            let model = parsed[at]
                .get_or_init(|| parse().expect("every shipped entry loads, as a test shows").into());
            Some(&**model)
        })
    }

    pub fn has_module(&self, module: &str) -> bool {
        !module.is_empty() && self.owners[Space::Global as usize].contains_key(module)
    }

    /// The names of an owner's entries, in no order.
    pub fn names<'a>(&'a self, space: Space, owner: &str) -> impl Iterator<Item = &'static str> + use<'a> {
        self.groups(space, owner).iter().flat_map(|(group, _)| group.entries).map(|&(name, _)| name)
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
        self.owners.iter().flat_map(|owners| owners.values()).flatten().map(|(_, parsed)| parsed.len()).sum()
    }
}
