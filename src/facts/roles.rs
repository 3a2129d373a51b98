//! Whose code each file is. The driver decides it, and the facts keep it.

use rustc_hash::{FxHashMap, FxHashSet};

use super::program::ProgramFacts;
use super::row::Field;
use super::schema::Relation;
use super::schema::Type::Symbol;

/// The last column of `file_role`.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, serde::Deserialize,
)]
pub(crate) enum Role {
    #[default]
    Source,
    Test,
    Vendored,
    /// Minified and bundled files too.
    Generated,
}

impl Role {
    pub const ALL: [Role; 4] = [Role::Source, Role::Test, Role::Vendored, Role::Generated];

    pub const fn name(self) -> &'static str {
        match self {
            Role::Source => "source",
            Role::Test => "test",
            Role::Vendored => "vendored",
            Role::Generated => "generated",
        }
    }

    pub fn parse(word: &str) -> Option<Role> {
        Role::ALL.into_iter().find(|role| role.name() == word)
    }

    /// Whether the project's own people write such a file.
    pub fn is_own(self) -> bool {
        matches!(self, Role::Source | Role::Test)
    }
}

/// What a file is to a run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Standing {
    pub role: Role,
    /// The user asked for this very file.
    pub is_named: bool,
}

impl Standing {
    /// Whether checks report on it by default.
    pub fn is_reported(self) -> bool {
        self.role.is_own() || self.is_named
    }
}

pub(super) static FILE_ROLE: Relation = Relation::stored(
    "file_role",
    &[("path", Symbol), ("role", Symbol)],
    "[Whose code](roles.md) a file is: `\"source\"`, `\"test\"`, `\"vendored\"`, or `\"generated\"`, which covers \
     minified and bundled files. Every `file` has one role.",
)
.with_words(&[(1, &[Role::Source.name(), Role::Test.name(), Role::Vendored.name(), Role::Generated.name()])]);

pub(super) static NAMED_FILE: Relation =
    Relation::internal("named_file", &[("path", Symbol)], "Checks report on the file whatever its role.");

impl ProgramFacts {
    /// Takes the standing of each of its sources, in their order.
    pub fn set_standings(&mut self, standings: impl IntoIterator<Item = Standing>) {
        let (mut roles, mut named) = (Vec::new(), Vec::new());
        for ((_, file), standing) in self.sources.files().zip(standings) {
            let row =
                [file.path(), standing.role.name()].map(|it| self.pool.cell(self.layout, Field::Symbol(it)));
            roles.extend(row);
            named.extend(standing.is_named.then_some(row[0]));
        }
        (self.tables[FILE_ROLE.index()], self.tables[NAMED_FILE.index()]) = (Some(roles), Some(named));
    }

    /// A database of the first release has none.
    pub fn has_roles(&self) -> bool {
        !self.table(&FILE_ROLE).is_empty()
    }

    /// The standing of each of its sources, in their order.
    pub fn standings(&self) -> Vec<Standing> {
        let roles: FxHashMap<&str, &str> = self.rows(&FILE_ROLE).collect();
        let named: FxHashSet<(&str,)> = self.rows(&NAMED_FILE).collect();
        let standing = |path: &str| Standing {
            role: roles.get(path).and_then(|word| Role::parse(word)).unwrap_or_default(),
            is_named: named.contains(&(path,)),
        };
        self.sources.files().map(|(_, file)| standing(file.path())).collect()
    }
}
