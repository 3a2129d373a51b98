//! What is known to make a piece of data harmless.

use std::borrow::Cow;

use crate::models::marks::{Hazard, Labels, Punctuation};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Safety {
    /// The labels that the data has lost.
    pub lost: Labels,
    /// If a test has shown it, all that the data holds besides letters and digits.
    pub punctuation: Option<Punctuation>,
}

impl Safety {
    pub const NONE: Safety = Safety::without(Labels::NONE);
    /// The data may be harmless, or may not have come this way at all.
    pub const GUESS: Safety = Safety::without(Labels::SURE);
    /// A test that ssalog cannot judge has been passed.
    pub const DOUBT: Safety = Safety::without(Labels(Labels::SURE.0 & Labels::MODELLED.0));
    /// It is one of some constants, or a number.
    pub const CONSTANT: Safety = Safety { lost: Labels::MODELLED, punctuation: Some(Punctuation(0)) };

    pub const fn without(lost: Labels) -> Safety {
        Safety { lost, punctuation: None }
    }

    pub fn against(hazards: impl IntoIterator<Item = Hazard>) -> Safety {
        Safety::without(Labels::of(hazards))
    }

    /// That of a text which a test has shown to hold no other punctuation. A rule's `safe_punctuation` judges it too.
    pub fn limited_to(held: Punctuation) -> Safety {
        Safety { lost: Labels::limited_to(held) & !Labels::of([Hazard::Input]), punctuation: Some(held) }
    }

    /// That of a text which a test has shown to hold none of these.
    pub fn lacking(absent: Punctuation) -> Safety {
        let held = Punctuation(Punctuation::of(0..128).0 & !absent.0);
        Safety { lost: Labels::lacking(absent), punctuation: Some(held) }
    }

    pub fn is_guess(self) -> bool {
        self.lost & Labels::SURE == Labels::SURE
    }

    /// Whether the data is no object.
    pub fn is_text(self) -> bool {
        Labels::of([Hazard::Nosql]) & !self.lost == Labels::NONE
    }

    /// As much of it as is about these.
    pub fn within(self, hazards: Safety) -> Safety {
        Safety::without(self.lost & hazards.lost)
    }

    /// Both hold.
    pub fn and(self, other: Safety) -> Safety {
        let common = self.punctuation.zip(other.punctuation).map(|(a, b)| Punctuation(a.0 & b.0));
        Safety {
            lost: self.lost | other.lost,
            punctuation: common.or(self.punctuation).or(other.punctuation),
        }
    }

    /// One of the two holds.
    pub fn or(self, other: Safety) -> Safety {
        let punctuation = self.punctuation.zip(other.punctuation).map(|(a, b)| Punctuation(a.0 | b.0));
        Safety { lost: self.lost & other.lost, punctuation }
    }

    /// The punctuation as rules see it. No punctuation has a letter in it.
    pub fn text(self) -> Cow<'static, str> {
        self.punctuation.map_or("any".into(), |it| it.text().into())
    }

    pub fn from_row(lost: u32, punctuation: &str) -> Safety {
        let is_known = !punctuation.starts_with(char::is_alphabetic);
        Safety { lost: Labels(lost), punctuation: is_known.then(|| Punctuation::of(punctuation.bytes())) }
    }
}
