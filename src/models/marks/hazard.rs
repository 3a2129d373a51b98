//! The ways in which outside data can do harm, and what makes it harmless for each.

use std::ops::{BitAnd, BitOr, Not};

use strum::VariantArray;

#[derive(Clone, Copy, Debug, PartialEq, Eq, VariantArray, strum::EnumString, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub(crate) enum Hazard {
    /// That of a plain `Taint`, for which no model makes anything harmless.
    Plain,
    /// That of an `InputTaint`: being outside data at all.
    Input,
    Command,
    Code,
    Sql,
    /// An object where a query expects a value.
    Nosql,
    /// A path that leads up.
    Path,
    /// A path that starts at the root.
    Absolute,
    /// The host of a request.
    Url,
    Redirect,
    Html,
    /// The text of a regular expression.
    Pattern,
    /// A long text that a regular expression is run on.
    Length,
    /// The key `__proto__`.
    Key,
    /// The keys `constructor` and `prototype`, which lead to a prototype too.
    Constructor,
    /// No hazard: data has it until it is put into a longer text, after the start.
    Whole,
}

impl Hazard {
    /// What a harmless text may hold besides letters and digits, and the characters that a harmful one needs.
    fn characters(self) -> Option<(&'static str, &'static str)> {
        Some(match self {
            Hazard::Plain | Hazard::Length | Hazard::Constructor | Hazard::Whole => return None,
            Hazard::Input => ("_-.", ""),
            Hazard::Command => ("_-.,:/@+=", ";&|$`\n"),
            Hazard::Code | Hazard::Url | Hazard::Redirect => ("_-", ""),
            Hazard::Sql => ("_-.@", "'"),
            Hazard::Nosql => ("_-.,:/@+= ", ""),
            Hazard::Path | Hazard::Absolute => ("_-.,@+= ", "/"),
            Hazard::Html => ("_-.,:/@+ ", "<"),
            Hazard::Pattern => ("_-.,:/@= ", "*+("),
            Hazard::Key => ("-", "_"),
        })
    }
}

/// A set of ASCII characters other than letters and digits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Punctuation(pub u128);

impl Punctuation {
    pub fn of(characters: impl IntoIterator<Item = u8>) -> Punctuation {
        let marks = characters.into_iter().filter(|byte| byte.is_ascii() && !byte.is_ascii_alphanumeric());
        Punctuation(marks.fold(0, |set, byte| set | 1 << byte))
    }

    pub fn is_within(self, other: Punctuation) -> bool {
        self.0 & !other.0 == 0
    }

    pub fn text(self) -> String {
        (0..128u8).filter(|byte| self.0 >> byte & 1 == 1).map(char::from).collect()
    }
}

/// Two labels for each hazard: data may have it, and has it by a path that needs no guess.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Labels(pub u32);

impl Labels {
    pub const NONE: Labels = Labels(0);
    /// [`Hazard::Whole`] has no use for its second, and a cell of a fact has no room for it.
    pub const ALL: Labels = Labels((1 << (2 * Hazard::VARIANTS.len() - 1)) - 1);
    /// The second label of each.
    pub const SURE: Labels = Labels(Labels::ALL.0 & 0xAAAA_AAAA);
    /// Those that models can take away.
    pub const MODELLED: Labels = Labels(Labels::ALL.0 & !3);

    pub fn of(hazards: impl IntoIterator<Item = Hazard>) -> Labels {
        Labels(hazards.into_iter().fold(0, |labels, hazard| labels | 3 << (2 * hazard as u32))) & Labels::ALL
    }

    pub fn of_paths() -> Labels {
        Labels::of([Hazard::Path, Hazard::Absolute])
    }

    pub fn of_keys() -> Labels {
        Labels::of([Hazard::Key, Hazard::Constructor])
    }

    fn judged(is_harmless: impl Fn(Punctuation, Punctuation) -> bool) -> Labels {
        let judge = |(allowed, needed): (&str, &str)| {
            is_harmless(Punctuation::of(allowed.bytes()), Punctuation::of(needed.bytes()))
        };
        Labels::of(Hazard::VARIANTS.iter().copied().filter(|it| it.characters().is_some_and(judge)))
    }

    /// Those that a text cannot have if it holds no other punctuation.
    pub fn limited_to(held: Punctuation) -> Labels {
        let has_dots = Punctuation::of(*b".").is_within(held);
        Labels::judged(|allowed, _| held.is_within(allowed))
            | Labels::lacking(Punctuation(!held.0))
            | Labels::of((!has_dots).then_some(Hazard::Path))
    }

    /// Those that a text cannot have if it holds none of these.
    pub fn lacking(absent: Punctuation) -> Labels {
        Labels::judged(|_, needed| needed.0 != 0 && needed.is_within(absent))
    }
}

impl BitOr for Labels {
    type Output = Labels;

    fn bitor(self, other: Labels) -> Labels {
        Labels(self.0 | other.0)
    }
}

impl BitAnd for Labels {
    type Output = Labels;

    fn bitand(self, other: Labels) -> Labels {
        Labels(self.0 & other.0)
    }
}

impl Not for Labels {
    type Output = Labels;

    fn not(self) -> Labels {
        Labels(!self.0 & Labels::ALL.0)
    }
}
