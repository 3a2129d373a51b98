//! What the instructions leave to a language, as data. A front end gives its program one such table, and the
//! analyses read that instead of asking which language they have.

use super::Constant;

/// How a function that installs accessors is told their keys.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Installer {
    /// By the argument at this index.
    Keyed(usize),
    Unkeyed,
    /// By a second argument, which few calls have.
    Create,
}

#[derive(Debug)]
pub(crate) struct Semantics {
    /// What a variable holds before it is assigned, and a parameter that is given no argument.
    pub unassigned: Constant,
    /// Objects, and functions too, have properties and prototypes. Otherwise they are maps.
    pub has_properties: bool,
    /// The host's names for the object whose properties its other names are.
    pub global_object: &'static [&'static str],
    /// The methods that every object inherits, whether or not a model says more.
    pub inherited: &'static [&'static str],
    /// The key under which every object has an accessor for its prototype.
    pub prototype_key: Option<&'static str>,
    /// The methods that the language calls by itself.
    pub conversions: &'static [&'static str],
    /// The names through which a program gets hold of a conversion's symbol, to use it as a computed key.
    pub conversion_symbols: &'static [&'static str],
    /// The keys under which an object that stands for a pattern does the work of a string's method, each with
    /// the host's name for it.
    pub matchers: &'static [(&'static str, &'static str)],
    /// The functions that install accessors or make proxies, by their whole names and as members.
    pub installers: &'static [(&'static str, Installer)],
}

/// Maps and `nil`, and no code that runs without a call.
pub(super) static PLAIN: Semantics = Semantics {
    unassigned: Constant::Nil,
    has_properties: false,
    global_object: &[],
    inherited: &[],
    prototype_key: None,
    conversions: &[],
    conversion_symbols: &[],
    matchers: &[],
    installers: &[],
};
