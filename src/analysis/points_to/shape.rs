//! What a value can be: its kinds, and which of the program's functions and objects it can refer to.

use std::cmp::Ordering;
use std::sync::Arc;

use ascent::Lattice;
use smallvec::SmallVec;

use crate::analysis::Kinds;
use crate::analysis::set::grown;

/// Budget `referents`: a value that can refer to more things counts as coming from outside, and they escape.
pub(crate) const MAX_REFERENTS: usize = 32;

/// The number of a referent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Ref(pub u32);

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Shape {
    pub kinds: Kinds,
    /// The kinds in which the value may also be something unlisted: anything that unknown code holds.
    pub outside: Kinds,
    /// Sorted, and never empty.
    refs: Option<Arc<[Ref]>>,
}

impl Shape {
    /// Anything of these kinds that unknown code can produce.
    pub fn of(kinds: Kinds) -> Shape {
        Shape { kinds, outside: kinds & Kinds::REFERENCE, refs: None }
    }

    pub fn any() -> Shape {
        Shape::of(Kinds::ANY)
    }

    pub fn referring(kinds: Kinds, referent: Ref) -> Shape {
        Shape { kinds, outside: Kinds::empty(), refs: Some(Arc::from([referent])) }
    }

    pub fn is_overfull(&self) -> bool {
        self.all_refs().len() > MAX_REFERENTS
    }

    /// Every referent, even past the budget.
    pub fn all_refs(&self) -> &[Ref] {
        self.refs.as_deref().unwrap_or_default()
    }

    /// The referents that others see: none past the budget.
    pub fn refs(&self) -> &[Ref] {
        if self.is_overfull() { &[] } else { self.all_refs() }
    }

    /// The kinds in which others must assume an unlisted referent.
    pub fn unlisted(&self) -> Kinds {
        if self.is_overfull() { self.kinds & Kinds::REFERENCE } else { self.outside }
    }

    /// The shape as others see it.
    pub fn bounded(&self) -> Shape {
        if self.is_overfull() { Shape::of(self.kinds) } else { self.clone() }
    }

    pub fn settled(&self) -> Shape {
        Shape { kinds: self.kinds.settled(), ..self.bounded() }
    }

    /// The part that has these kinds.
    pub fn only(&self, kinds: Kinds, kinds_of: impl Fn(Ref) -> Kinds) -> Shape {
        let refs = self.those(self.refs(), |it| kinds_of(it).intersects(kinds));
        Shape { kinds: self.kinds & kinds, outside: self.unlisted() & kinds, refs }
    }

    /// The part that is none of these referents, which are all of the kind [`Kinds::OBJECT`].
    pub fn without(&self, is_dropped: impl Fn(Ref) -> bool, kinds_of: impl Fn(Ref) -> Kinds) -> Shape {
        let refs = self.those(self.refs(), |it| !is_dropped(it));
        let listed = refs.iter().flat_map(|refs| refs.iter().map(|&it| kinds_of(it))).collect();
        Shape {
            kinds: (self.kinds - Kinds::OBJECT) | self.unlisted() | listed,
            outside: self.unlisted(),
            refs,
        }
    }

    /// Some of its referents. If they are all, the list is shared.
    fn those(&self, among: &[Ref], is_kept: impl Fn(Ref) -> bool) -> Option<Arc<[Ref]>> {
        let kept: SmallVec<[Ref; MAX_REFERENTS]> = among.iter().copied().filter(|&it| is_kept(it)).collect();
        match kept.len() {
            0 => None,
            count if count == self.all_refs().len() => self.refs.clone(),
            _ => Some(kept[..].into()),
        }
    }

    /// Its referents together with those of another, if that adds any.
    pub fn refs_with(&self, other: &Shape) -> Option<Arc<[Ref]>> {
        grown(self.all_refs(), other.refs.as_ref()?)
    }

    pub fn set_refs(&mut self, refs: Arc<[Ref]>) {
        self.refs = Some(refs);
    }

    /// Says whether anything was new.
    pub fn absorb(&mut self, other: &Shape) -> bool {
        let refs = self.refs_with(other);
        let is_new =
            refs.is_some() || !self.kinds.contains(other.kinds) || !self.outside.contains(other.outside);
        self.kinds |= other.kinds;
        self.outside |= other.outside;
        self.refs = refs.or(self.refs.take());
        is_new
    }

    /// `earlier` is what it was before it grew.
    pub fn without_refs_of(self, earlier: &Shape) -> Shape {
        let (all, old) = (self.all_refs(), earlier.all_refs());
        if old.is_empty() {
            return self;
        }
        let fresh = || self.those(all, |referent| old.binary_search(&referent).is_err());
        Shape { refs: (all.len() > old.len()).then(fresh).flatten(), ..self }
    }

    fn covers(&self, other: &Shape) -> bool {
        !self.clone().absorb(other)
    }
}

impl PartialOrd for Shape {
    fn partial_cmp(&self, other: &Shape) -> Option<Ordering> {
        crate::analysis::set::order(self.covers(other), other.covers(self))
    }
}

impl Lattice for Shape {
    fn meet_mut(&mut self, _: Shape) -> bool {
        unreachable!("the rules only join shapes")
    }

    fn join_mut(&mut self, other: Shape) -> bool {
        self.absorb(&other)
    }
}

impl FromIterator<Shape> for Shape {
    fn from_iter<I: IntoIterator<Item = Shape>>(shapes: I) -> Shape {
        shapes.into_iter().fold(Shape::default(), Shape::join)
    }
}
