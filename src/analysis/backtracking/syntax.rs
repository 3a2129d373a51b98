//! A pattern as a small tree with its flags applied. Only this file knows oxc.
//!
//! No tree is deeper than `MAX_NESTING` groups, so its readers may recurse.

use std::ops::Range;

use oxc::allocator::Allocator;
use oxc::regular_expression::{LiteralParser, Options, ast};
use regex_syntax::hir::{Class, ClassUnicode, HirKind};

use super::Budget;
use super::alphabet::{Contexts, DIGITS, Kind, NEWLINES, SPACES, Set, WORDS, class, contexts};

const MAX_PATTERN_BYTES: usize = 16_384;
const MAX_NESTING: usize = 48;
/// A character with this many optional repeats is a loop. The usual fix, a bound of up to 256, is not.
const LARGE_CHARACTER_BOUND: u32 = 500;
/// Any other body is a loop from this bound on, as each repeat may double the work.
pub(super) const LARGE_GROUP_BOUND: u32 = 25;
pub(super) const UNBOUNDED: u32 = u32::MAX;

pub(super) enum Node {
    /// An index into `Pattern::sets`.
    Set(usize),
    Assertion(Contexts),
    Sequence(Vec<Node>),
    Choice(Vec<Node>),
    Group(usize, Box<Node>),
    Reference {
        group: usize,
        ignores_case: bool,
    },
    Look {
        is_behind: bool,
        is_negated: bool,
        body: Box<Node>,
    },
    Repeat(Box<Repeat>),
}

pub(super) struct Repeat {
    pub min: u32,
    pub max: u32,
    pub is_greedy: bool,
    /// Whether it is as good as unbounded.
    pub is_loop: bool,
    pub span: Range<u32>,
    /// The capturing groups in the body.
    pub groups: Range<usize>,
    pub body: Node,
}

impl Repeat {
    /// The count after which it behaves the same however long the input is.
    pub fn small_bound(&self) -> u32 {
        if self.max < LARGE_CHARACTER_BOUND { self.max } else { self.min }
    }
}

pub(super) struct Pattern {
    pub root: Node,
    pub sets: Vec<Set>,
    pub groups: usize,
    pub is_sticky: bool,
    pub is_unicode: bool,
    pub has_loop: bool,
    pub has_reference: bool,
    /// Whether an assertion tells one `Kind` of character from another.
    pub has_kinds: bool,
}

/// `None` if the pattern is invalid, is over a limit or has a class of strings.
pub(super) fn parse(text: &str, flags: &str, budget: &Budget) -> Option<Pattern> {
    if text.len() > MAX_PATTERN_BYTES || nesting(text, flags.contains('v')) > MAX_NESTING {
        return None;
    }
    let allocator = Allocator::default();
    let parsed = LiteralParser::new(&allocator, text, Some(flags), Options::default()).parse().ok()?;
    let pattern = Pattern {
        root: Node::Sequence(Vec::new()),
        sets: Vec::new(),
        groups: 0,
        is_sticky: flags.contains('y'),
        is_unicode: flags.contains(['u', 'v']),
        has_loop: false,
        has_reference: false,
        has_kinds: false,
    };
    let mut modifiers = ast::Modifier::empty();
    for (flag, modifier) in [('i', ast::Modifier::I), ('m', ast::Modifier::M), ('s', ast::Modifier::S)] {
        modifiers.set(modifier, flags.contains(flag));
    }
    let mut lowering = Lowering { pattern, modifiers, names: Vec::new(), budget };
    let root = lowering.choice(&parsed.body)?;
    Some(Pattern { root, ..lowering.pattern })
}

/// The depth of groups and classes, which oxc's parser does not limit.
fn nesting(text: &str, classes_nest: bool) -> usize {
    let (mut groups, mut classes, mut deepest) = (0usize, 0usize, 0);
    let mut bytes = text.bytes();
    while let Some(byte) = bytes.next() {
        match byte {
            b'\\' => _ = bytes.next(),
            b'[' if classes == 0 || classes_nest => classes += 1,
            b']' => classes = classes.saturating_sub(1),
            b'(' if classes == 0 => groups += 1,
            b')' if classes == 0 => groups = groups.saturating_sub(1),
            _ => {}
        }
        deepest = deepest.max(groups + classes);
    }
    deepest
}

struct Lowering<'a> {
    pattern: Pattern,
    modifiers: ast::Modifier,
    names: Vec<(&'a str, usize)>,
    budget: &'a Budget,
}

impl<'a> Lowering<'a> {
    fn choice(&mut self, choice: &ast::Disjunction<'a>) -> Option<Node> {
        let mut options = Vec::with_capacity(choice.body.len());
        for option in &choice.body {
            let terms = option.body.iter().map(|term| self.term(term)).collect::<Option<_>>()?;
            options.push(Node::Sequence(terms));
        }
        if options.len() == 1 { options.pop() } else { Some(Node::Choice(options)) }
    }

    fn term(&mut self, term: &ast::Term<'a>) -> Option<Node> {
        use ast::LookAroundAssertionKind::{Lookbehind, NegativeLookahead, NegativeLookbehind};
        Some(match term {
            ast::Term::Character(it) => self.set(class(&[(it.value, it.value)]), false)?,
            ast::Term::Dot(_) if self.modifiers.contains(ast::Modifier::S) => self.set(class(&[]), true)?,
            ast::Term::Dot(_) => self.set(class(NEWLINES), true)?,
            ast::Term::CharacterClassEscape(it) => self.set(escape(it.kind), false)?,
            ast::Term::UnicodePropertyEscape(it) => self.set(self.property(it)?, false)?,
            ast::Term::CharacterClass(it) => self.set(self.members(it)?, it.negative)?,
            ast::Term::BoundaryAssertion(it) => self.assertion(it.kind),
            ast::Term::LookAroundAssertion(it) => Node::Look {
                is_behind: matches!(it.kind, Lookbehind | NegativeLookbehind),
                is_negated: matches!(it.kind, NegativeLookahead | NegativeLookbehind),
                body: Box::new(self.choice(&it.body)?),
            },
            ast::Term::Quantifier(it) => self.repeat(it)?,
            ast::Term::CapturingGroup(it) => {
                let group = self.pattern.groups;
                self.pattern.groups += 1;
                self.names.extend(it.name.map(|name| (name.as_str(), group)));
                Node::Group(group, Box::new(self.choice(&it.body)?))
            }
            ast::Term::IgnoreGroup(it) => {
                let outer = self.modifiers;
                self.modifiers =
                    it.modifiers.as_ref().map_or(outer, |it| (outer | it.enabling) - it.disabling);
                let body = self.choice(&it.body)?;
                self.modifiers = outer;
                body
            }
            ast::Term::IndexedReference(it) => self.reference((it.index as usize).checked_sub(1)?),
            ast::Term::NamedReference(it) => {
                self.reference(self.names.iter().rfind(|(name, _)| *name == it.name.as_str())?.1)
            }
        })
    }

    fn set(&mut self, members: ClassUnicode, is_negated: bool) -> Option<Node> {
        let set = Set { members, is_negated, ignores_case: self.modifiers.contains(ast::Modifier::I) };
        let sets = &mut self.pattern.sets;
        self.budget.spend(sets.len())?;
        let index = sets.iter().position(|it| *it == set).unwrap_or(sets.len());
        sets.extend((index == sets.len()).then_some(set));
        Some(Node::Set(index))
    }

    fn reference(&mut self, group: usize) -> Node {
        self.pattern.has_reference = true;
        Node::Reference { group, ignores_case: self.modifiers.contains(ast::Modifier::I) }
    }

    fn assertion(&mut self, kind: ast::BoundaryAssertionKind) -> Node {
        use ast::BoundaryAssertionKind::{Boundary, End, NegativeBoundary, Start};
        let is_multiline = self.modifiers.contains(ast::Modifier::M);
        self.pattern.has_kinds |= is_multiline || matches!(kind, Boundary | NegativeBoundary);
        let ends_line = |it| it == Kind::Edge || is_multiline && it == Kind::Newline;
        Node::Assertion(contexts(|before, after| match kind {
            Start => ends_line(before),
            End => ends_line(after),
            Boundary => (before == Kind::Word) != (after == Kind::Word),
            NegativeBoundary => (before == Kind::Word) == (after == Kind::Word),
        }))
    }

    fn repeat(&mut self, it: &ast::Quantifier<'a>) -> Option<Node> {
        let first_group = self.pattern.groups;
        let body = self.term(&it.body)?;
        let [min, max] = [it.min, it.max.unwrap_or(u64::MAX)].map(|it| it.try_into().unwrap_or(UNBOUNDED));
        let is_loop = match body {
            Node::Set(_) => max.saturating_sub(min) >= LARGE_CHARACTER_BOUND,
            _ => max >= LARGE_GROUP_BOUND,
        };
        self.pattern.has_loop |= is_loop;
        let (span, groups) = (it.span.start..it.span.end, first_group..self.pattern.groups);
        Some(Node::Repeat(Box::new(Repeat { min, max, is_greedy: it.greedy, is_loop, span, groups, body })))
    }

    /// The characters that a class lists, before its own negation.
    fn members(&self, of: &ast::CharacterClass) -> Option<ClassUnicode> {
        use ast::CharacterClassContents as Item;
        let mut all = class(&[]);
        for (index, item) in of.body.iter().enumerate() {
            let members = match item {
                Item::Character(it) => class(&[(it.value, it.value)]),
                Item::CharacterClassRange(it) => class(&[(it.min.value, it.max.value)]),
                Item::CharacterClassEscape(it) => escape(it.kind),
                Item::UnicodePropertyEscape(it) => self.property(it)?,
                Item::NestedCharacterClass(it) => negated_if(it.negative, self.members(it)?),
                Item::ClassStringDisjunction(_) => return None,
            };
            self.budget.spend(2 * (all.ranges().len() + members.ranges().len()))?;
            match of.kind {
                ast::CharacterClassContentsKind::Intersection if index > 0 => all.intersect(&members),
                ast::CharacterClassContentsKind::Subtraction if index > 0 => all.difference(&members),
                _ => all.union(&members),
            }
        }
        Some(all)
    }

    fn property(&self, it: &ast::UnicodePropertyEscape) -> Option<ClassUnicode> {
        let value = it.value.map(|value| format!("={value}")).unwrap_or_default();
        let parsed = regex_syntax::parse(&format!(r"\p{{{}{value}}}", it.name)).ok()?;
        let HirKind::Class(Class::Unicode(members)) = parsed.into_kind() else { return None };
        self.budget.spend(500 + 2 * members.ranges().len())?;
        Some(negated_if(it.negative, members))
    }
}

fn escape(kind: ast::CharacterClassEscapeKind) -> ClassUnicode {
    use ast::CharacterClassEscapeKind::{D, NegativeD, NegativeS, NegativeW, S, W};
    let ranges = match kind {
        D | NegativeD => DIGITS,
        S | NegativeS => SPACES,
        W | NegativeW => WORDS,
    };
    negated_if(matches!(kind, NegativeD | NegativeS | NegativeW), class(ranges))
}

fn negated_if(is_negated: bool, mut members: ClassUnicode) -> ClassUnicode {
    if is_negated {
        members.negate();
    }
    members
}
