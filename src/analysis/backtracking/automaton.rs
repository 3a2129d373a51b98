//! The position automaton of a pattern (Glushkov), with two edges wherever a matcher has several ways to go.
//!
//! A state is entered by a letter of one kind, so anchors and word boundaries are exact. Lookarounds,
//! backreferences and long counts are approximate: what passes them is marked as uncertain.
//! States are numbered in the order of the pattern, so only the edge of a loop leads back.

use std::ops::Range;

use super::Budget;
use super::alphabet::{Alphabet, Contexts, KINDS, Kind, Letters, context};
use super::syntax::{LARGE_GROUP_BOUND, Node, Pattern, Repeat};

/// The optional repeats of a small bound that get states of their own.
const MAX_OPTIONAL_COPIES: u32 = 16;
pub(super) const START: usize = 0;

pub(super) struct State {
    /// What enters it.
    pub letters: Letters,
    kind: Kind,
    pub edges: Vec<Edge>,
    /// The kinds before which the match certainly succeeds, a bit for each.
    accepts: u8,
    /// The letters that may follow without making success certain at once.
    pub undecided: Letters,
    /// The states of the outermost loop around it, if any. No cycle leaves them.
    pub component: Range<usize>,
}

impl State {
    fn new(letters: Letters, kind: Kind) -> Self {
        State { letters, kind, edges: Vec::new(), accepts: 0, undecided: 0, component: 0..0 }
    }

    pub fn accepts_before(&self, kind: Kind) -> bool {
        self.accepts >> kind as u8 & 1 == 1
    }

    fn can_fail(&self) -> bool {
        self.accepts != (1 << KINDS.len()) - 1
    }
}

#[derive(Clone, Copy)]
pub(super) struct Edge {
    pub to: usize,
    pub is_certain: bool,
    /// The loop that it repeats, as an index into `Automaton::loops`.
    pub repeats: Option<u32>,
}

pub(super) struct Automaton<'a> {
    pub states: Vec<State>,
    /// The spans of the loops, inner before outer.
    pub loops: Vec<Range<u32>>,
    /// The states that skip input until a match begins.
    pub scan: Range<usize>,
    pub alphabet: &'a Alphabet,
    pub budget: &'a Budget,
    /// The bodies of the groups that have ended.
    groups: Vec<Option<&'a Node>>,
}

/// Where a path that reads nothing may be taken, and whether it certainly may.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Condition(Contexts, bool);

const ALWAYS: Condition = Condition(Contexts::MAX, true);
const PERHAPS: Condition = Condition(Contexts::MAX, false);

impl Condition {
    fn and(self, other: Self) -> Self {
        Condition(self.0 & other.0, self.1 && other.1)
    }
}

type Ends = smallvec::SmallVec<[(usize, Condition); 2]>;

/// The ways into a part of the pattern, out of it, and through it without reading.
#[derive(Default)]
struct Fragment {
    first: Ends,
    last: Ends,
    /// Its states are all `START` and mean nothing.
    empty: Ends,
}

impl Fragment {
    fn empty(condition: Condition) -> Self {
        Fragment { empty: [(START, condition)].into_iter().collect(), ..Fragment::default() }
    }

    /// JavaScript rejects an optional repeat that reads nothing, so there is one way to skip it.
    fn optional(self) -> Self {
        Fragment { empty: Fragment::empty(ALWAYS).empty, ..self }
    }
}

impl<'a> Automaton<'a> {
    pub fn new(pattern: &'a Pattern, alphabet: &'a Alphabet, budget: &'a Budget) -> Option<Self> {
        let start = State::new(0, Kind::Edge);
        let groups = vec![None; pattern.groups];
        let mut this =
            Automaton { states: vec![start], loops: Vec::new(), scan: 0..0, alphabet, budget, groups };
        let mut before = Fragment { last: Fragment::empty(ALWAYS).empty, ..Fragment::default() };
        if !pattern.is_sticky {
            let any = this.read(alphabet.all());
            this.close(&any, 1, 0..0)?;
            this.scan = 1..this.states.len();
            before = this.then(before, any.optional())?;
        }
        let body = this.fragment(&pattern.root, false)?;
        for (state, Condition(contexts, is_certain)) in this.then(before, body)?.last {
            let state = &mut this.states[state];
            let kinds = KINDS.into_iter().filter(|&it| is_certain && contexts & context(state.kind, it) != 0);
            state.accepts |= kinds.map(|it| 1 << it as u8).sum::<u8>();
        }
        for index in 0..this.states.len() {
            let state = &this.states[index];
            let next = state.edges.iter().filter(|it| it.is_certain).map(|it| &this.states[it.to]);
            let before = KINDS
                .into_iter()
                .filter(|&it| state.accepts_before(it))
                .map(|it| alphabet.by_kind[it as usize]);
            let decided = next.filter(|it| !it.can_fail()).map(|it| it.letters).chain(before);
            this.states[index].undecided = decided.fold(alphabet.all(), |all, it| all & !it);
        }
        Some(this)
    }

    fn fragment(&mut self, node: &'a Node, is_copy: bool) -> Option<Fragment> {
        self.budget.spend(30)?;
        match node {
            Node::Set(set) => Some(self.read(self.alphabet.sets[*set])),
            Node::Assertion(contexts) => Some(Fragment::empty(Condition(*contexts, true))),
            Node::Sequence(terms) => {
                let mut all = Fragment::empty(ALWAYS);
                for (index, term) in terms.iter().enumerate() {
                    let next = match term {
                        // Reading a leading lookbehind puts what it asks for into the witness.
                        Node::Look { is_behind: true, is_negated: false, body } if index == 0 => {
                            let body = self.fragment(body, is_copy)?;
                            self.then(body, Fragment::empty(PERHAPS))?
                        }
                        _ => self.fragment(term, is_copy)?,
                    };
                    all = self.then(all, next)?;
                }
                Some(all)
            }
            Node::Choice(options) => options.iter().try_fold(Fragment::default(), |mut all, option| {
                let Fragment { first, last, empty } = self.fragment(option, is_copy)?;
                all.first.extend(first);
                all.last.extend(last);
                all.empty.extend(empty);
                Some(all)
            }),
            Node::Group(group, body) => {
                let fragment = self.fragment(body, is_copy);
                self.groups[*group] = Some(body);
                fragment
            }
            // A reference reads something that its group could. One within such a copy is skipped.
            Node::Reference { group, .. } => match self.groups.get(*group) {
                Some(&Some(body)) if !is_copy => {
                    let copy = self.fragment(body, true)?;
                    self.then(Fragment::empty(PERHAPS), copy)
                }
                _ => Some(Fragment::empty(PERHAPS)),
            },
            // The body is a dead end, since its cost is paid even when it matches.
            Node::Look { body, .. } => {
                Some(Fragment { first: self.fragment(body, is_copy)?.first, ..Fragment::empty(PERHAPS) })
            }
            Node::Repeat(repeat) => self.repeat(repeat, is_copy),
        }
    }

    fn repeat(&mut self, repeat: &'a Repeat, is_copy: bool) -> Option<Fragment> {
        let is_cut = repeat.min >= LARGE_GROUP_BOUND && !matches!(repeat.body, Node::Set(_));
        let required = if is_cut { 0 } else { repeat.min.saturating_sub(repeat.is_loop.into()) };
        let mut all = Fragment::empty(ALWAYS);
        for _ in 0..required {
            let copy = self.fragment(&repeat.body, is_copy)?;
            all = self.then(all, copy)?;
        }
        if !repeat.is_loop {
            let count = repeat.max.saturating_sub(repeat.min).min(MAX_OPTIONAL_COPIES);
            let copies: Vec<_> =
                (0..count).map(|_| self.fragment(&repeat.body, is_copy)).collect::<Option<_>>()?;
            let nest =
                |rest, copy| Some(self.then(Fragment { empty: Ends::new(), ..copy }, rest)?.optional());
            let rest = copies.into_iter().rev().try_fold(Fragment::empty(ALWAYS), nest)?;
            return self.then(all, rest);
        }
        let first_state = self.states.len();
        let mut body = self.fragment(&repeat.body, is_copy)?;
        self.close(&body, first_state, repeat.span.clone())?;
        if repeat.min == 0 {
            return Some(body.optional());
        }
        // The required repeat may read nothing and leave the input to the next.
        body.first.extend(self.through(&body.first, &body.empty)?);
        all = self.then(all, body)?;
        if is_cut { self.then(all, Fragment::empty(PERHAPS)) } else { Some(all) }
    }

    fn read(&mut self, letters: Letters) -> Fragment {
        let by_kind = self.alphabet.by_kind.map(|it| it & letters);
        let mut ends = Ends::new();
        for (kind, letters) in KINDS.into_iter().zip(by_kind).filter(|it| it.1 != 0) {
            ends.push((self.states.len(), ALWAYS));
            self.states.push(State::new(letters, kind));
        }
        Fragment { first: ends.clone(), last: ends, empty: Ends::new() }
    }

    /// Makes a loop of the newest states.
    fn close(&mut self, body: &Fragment, first_state: usize, span: Range<u32>) -> Option<()> {
        let component = first_state..self.states.len();
        self.states[first_state..].iter_mut().for_each(|it| it.component = component.clone());
        self.loops.push(span);
        self.link(&body.last, &body.first, Some(self.loops.len() as u32 - 1))
    }

    fn then(&mut self, mut left: Fragment, mut right: Fragment) -> Option<Fragment> {
        self.link(&left.last, &right.first, None)?;
        left.first.extend(self.through(&right.first, &left.empty)?);
        right.last.extend(self.through(&left.last, &right.empty)?);
        Some(Fragment {
            first: left.first,
            last: right.last,
            empty: self.through(&left.empty, &right.empty)?,
        })
    }

    /// Each end by way of each empty path. Two of a kind show ambiguity as well as more do.
    fn through(&self, ends: &Ends, empty: &Ends) -> Option<Ends> {
        self.budget.spend(2 * ends.len() * empty.len())?;
        let mut all: Ends =
            empty.iter().flat_map(|path| ends.iter().map(|it| (it.0, it.1.and(path.1)))).collect();
        if empty.len() > 1 {
            self.budget.spend(4 * all.len())?;
            all.sort_unstable();
            all = all.chunk_by(|a, b| a == b).flat_map(|it| it.iter().take(2).copied()).collect();
        }
        Some(all)
    }

    fn link(&mut self, last: &Ends, first: &Ends, repeats: Option<u32>) -> Option<()> {
        self.budget.spend(4 * last.len() * first.len())?;
        for (&(from, leaving), &(to, entering)) in itertools::iproduct!(last, first) {
            let Condition(contexts, is_certain) = leaving.and(entering);
            if contexts & context(self.states[from].kind, self.states[to].kind) != 0 {
                self.states[from].edges.push(Edge { to, is_certain, repeats });
            }
        }
        Some(())
    }
}
