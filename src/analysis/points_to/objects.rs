//! The solver's rules about one referent: what is stored in it, what a read finds there, and who else holds it.
//!
//! Each rule joins two things that may be found in either order, so it stands on both sides: a new view looks
//! at the object's marks, and a new mark at its views.

use super::constraint::{Constraint, Field, Missing, Read, Slot, Transfer};
use super::network::{Flags, Node};
use super::referent::{Elements, Ref};
use super::shape::Shape;
use super::solver::{Solver, Task, Use};
use crate::analysis::{Key, Kinds};

const ANYWHERE: Field = Field::At(Key::Unknown);

bitflags::bitflags! {
    #[derive(Clone, Copy, Default, PartialEq, Eq)]
    pub(super) struct Marks: u8 {
        /// Unknown code may call it, or read and write it.
        const ESCAPED = 1;
        /// Unknown code may read it.
        const READABLE = 1 << 1;
        const CALLED_BY_HOST = 1 << 2;
        /// Its elements may be moved or dropped, so that any may be under any index, or gone.
        const REARRANGED = 1 << 3;
        /// The program gives it a prototype.
        const HEIR = 1 << 4;
        /// It is such a prototype.
        const PROTOTYPE = 1 << 5;
        /// It has reached a slot that is past its budget.
        const SPILLED = 1 << 6;
        /// It may have accessors that the program did not write.
        const EXOTIC = 1 << 7;
    }
}

/// The marks of each referent.
#[derive(Default)]
pub(super) struct Marked(Vec<Marks>);

impl Marked {
    pub fn of(&self, referent: Ref) -> Marks {
        self.0.get(referent.0 as usize).copied().unwrap_or_default()
    }

    /// Whether it has any of the marks.
    pub fn has(&self, referent: Ref, marks: Marks) -> bool {
        self.of(referent).intersects(marks)
    }

    pub fn those(&self, mark: Marks) -> impl Iterator<Item = Ref> {
        (0..).zip(&self.0).filter(move |(_, marks)| marks.contains(mark)).map(|(number, _)| Ref(number))
    }

    pub fn add(&mut self, referent: Ref, mark: Marks) {
        if referent.0 as usize >= self.0.len() {
            self.0.resize(referent.0 as usize + 1, Marks::empty());
        }
        self.0[referent.0 as usize] |= mark;
    }
}

/// Whether the name can be no symbol's, and no spelling of a number or another primitive.
fn is_ordinary(name: &str) -> bool {
    !name.starts_with(|first: char| first.is_ascii_digit() || matches!(first, '-' | '@'))
        && !matches!(name, "undefined" | "null" | "true" | "false" | "NaN" | "Infinity")
}

impl Solver<'_, '_, '_> {
    fn entry(&mut self, object: Ref, entry: Field) -> Node {
        self.network.node(Slot::Field(object, entry))
    }

    /// A read sees its own key, and whatever was stored under a key that we do not know.
    pub fn view(&mut self, object: Ref, read: Read) -> Node {
        if let Some(&view) = self.views.get(&(object, read)) {
            return view;
        }
        let (context, view) = (self.context, self.network.add());
        self.views.insert((object, read), view);
        self.reads.push(object.0, (read, view));
        self.network.give(view, &context.read_referent(object, read));
        let loose: &[Field] = match read.entry {
            Field::At(Key::Name(name)) if is_ordinary(context.program.name(name)) => &[ANYWHERE],
            Field::At(Key::Name(_) | Key::Index(_)) => &[ANYWHERE, Field::Unnamed],
            _ => &[],
        };
        for &entry in [read.entry.seen()].iter().chain(loose) {
            let entry = self.entry(object, entry);
            self.network.points_to(entry, view);
        }
        if read.entry == Field::At(context.prototype_key)
            && let Some(function) = context.referents.as_function(object)
        {
            self.state_all(context.default_prototype(function));
        }
        self.widen_view(object, read, view, self.marked.of(object));
        view
    }

    /// Adds what the read finds because the object has these marks.
    fn widen_view(&mut self, object: Ref, read: Read, view: Node, marks: Marks) {
        let context = self.context;
        if marks.contains(Marks::ESCAPED) {
            self.network.give(view, &context.read_escaped(object, read));
        }
        if marks.contains(Marks::REARRANGED) {
            self.network.give(view, &Shape::of(read.missing.kinds(context.referents.kinds(object))));
        }
        if (marks.contains(Marks::HEIR) && !context.has_own(object, read))
            || (marks.contains(Marks::REARRANGED) && read.missing == Missing::Inherited)
        {
            let prototype = self.entry(object, Field::Prototype);
            self.tasks.push(Task::Attach(prototype, Use::Read(read, view)));
            if let Field::At(Key::Name(name)) = read.entry {
                let unstored = Transfer::Property { name, called: false };
                self.tasks.push(Task::Attach(prototype, Use::Transfer(unstored, view)));
            }
        }
    }

    /// A container with a declared element type holds that type whatever is stored.
    pub fn store(&mut self, object: Ref, entry: Field, from: Node) {
        let (context, target) = (self.context, self.entry(object, entry));
        let keeps = context.keeps(object, entry);
        if keeps {
            self.network.points_to(from, target);
        }
        self.note_methods(object, from);
        if !self.network.set(target, Flags::STORED) {
            return;
        }
        if entry == Field::Prototype {
            self.mark(object, Marks::HEIR);
        }
        if matches!(entry, Field::At(_) | Field::Unnamed) {
            if keeps {
                let all = self.entry(object, Field::All);
                self.network.points_to(target, all);
            }
            self.keys.push(object.0, entry);
            let mut cursor = self.copies.start(object.0);
            while let Some(copy) = self.copies.next(&mut cursor) {
                self.tasks.push(Task::Store(copy, entry, target));
            }
        }
        if let Elements::Inferred(allowed) = context.elements(object)
            && entry != Field::Keys
        {
            let (first, container) = (self.entry(object, Field::First), context.referents.kinds(object));
            let user = Use::Convert { first, entry: target, container, allowed };
            self.tasks.extend([first, target].map(|node| Task::Attach(node, user)));
        }
    }

    /// The host calls a function that is stored just as it is written on the object that has it.
    fn note_methods(&mut self, object: Ref, stored: Node) {
        let context = self.context;
        if !self.network.has(stored, Flags::FIXED)
            || !self.network.shape(stored).kinds.contains(Kinds::FUNCTION)
        {
            return;
        }
        let stored = self.network.shape(stored).clone();
        for this in context
            .referents
            .functions(&stored)
            .filter_map(|function| context.implicit_parameters[function].this)
        {
            match self.marked.has(object, Marks::READABLE) {
                true => {
                    self.give(Slot::Value(this), &Shape::referring(context.referents.kinds(object), object))
                }
                false => self.receivers.push(object.0, this),
            }
        }
    }

    pub fn store_anything(&mut self, object: Ref) {
        self.state(Constraint::Stores(object, ANYWHERE, Slot::World));
    }

    /// A copy has its source's entries under the same keys.
    pub fn copy(&mut self, source: Ref, target: Ref) {
        self.copies.push(source.0, target);
        let mut cursor = self.keys.start(source.0);
        while let Some(entry) = self.keys.next(&mut cursor) {
            self.state(Constraint::Stores(target, entry, Slot::Field(source, entry)));
        }
        if self.marked.has(source, Marks::ESCAPED) {
            self.store_anything(target);
        }
    }

    pub fn mark(&mut self, referent: Ref, mark: Marks) {
        if !self.marked.has(referent, mark) {
            self.tasks.push(Task::Mark(referent, mark));
        }
    }

    pub fn note_mark(&mut self, referent: Ref, mark: Marks) {
        if self.marked.has(referent, mark) {
            return;
        }
        self.marked.add(referent, mark);
        let mut cursor = self.reads.start(referent.0);
        while let Some((read, view)) = self.reads.next(&mut cursor) {
            self.widen_view(referent, read, view, mark);
        }
        let context = self.context;
        match mark {
            Marks::ESCAPED => {
                self.mark(referent, Marks::READABLE);
                let mut cursor = self.copies.start(referent.0);
                while let Some(copy) = self.copies.next(&mut cursor) {
                    self.store_anything(copy);
                }
            }
            Marks::READABLE => self.reveal(referent),
            Marks::CALLED_BY_HOST => {
                let function = context.referents.as_function(referent).expect("only a function is called");
                self.state_all(context.link_host(function));
            }
            Marks::REARRANGED if context.referents.kinds(referent).intersects(Kinds::LIST | Kinds::ARRAY) => {
                let anywhere = Field::element_of(context.referents.kinds(referent));
                self.state(Constraint::Flows(
                    Slot::Field(referent, Field::All),
                    Slot::Field(referent, anywhere),
                ));
            }
            _ => {}
        }
        if self.marked.of(referent).contains(Marks::READABLE | Marks::HEIR) {
            self.flag_slot(Slot::Field(referent, Field::Prototype), Flags::ESCAPES);
        }
    }

    /// Unknown code gets all that a readable object holds, and may call a readable function.
    fn reveal(&mut self, referent: Ref) {
        let context = self.context;
        if context.referents.as_function(referent).is_some() {
            self.mark(referent, Marks::ESCAPED);
            self.mark(referent, Marks::CALLED_BY_HOST);
        }
        context.parts(referent).for_each(|part| self.flag_slot(Slot::Field(referent, part), Flags::ESCAPES));
        let mut cursor = self.receivers.start(referent.0);
        while let Some(this) = self.receivers.next(&mut cursor) {
            self.give(Slot::Value(this), &Shape::referring(context.referents.kinds(referent), referent));
        }
    }
}
