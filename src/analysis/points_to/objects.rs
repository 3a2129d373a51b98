//! The solver's rules about one referent: what is stored in it, what a read finds there, and who else holds it.
//!
//! Each rule joins two things that may be found in either order, so it stands on both sides: a new view looks
//! at the object's marks, and a new mark at its views.

use super::constraint::{ANYWHERE, Constraint, Field, Form, Missing, Read, Slot, Transfer};
use super::marks::Marks;
use super::network::{Flags, Node};
use super::referent::{Elements, Object};
use super::shape::{Ref, Shape};
use super::solver::{Solver, Task, Use};
use crate::analysis::{Key, Kinds};
use crate::ir::{Op, Program, Traits, ValueId};
use crate::source::Symbol;

/// Whether the name can be no symbol's, and no spelling of a number or another primitive.
fn is_ordinary(program: &Program, name: Symbol) -> bool {
    let name = program.name(name);
    !name.starts_with(|first: char| first.is_ascii_digit() || matches!(first, '-' | '@'))
        && !program.semantics.objects.primitives.contains(&name)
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
            Field::At(Key::Name(name)) if is_ordinary(context.program, name) => &[ANYWHERE],
            Field::At(Key::Name(_) | Key::Index(_)) => &[ANYWHERE, Field::Unnamed],
            _ => &[],
        };
        for &entry in [read.entry.seen()].iter().chain(loose) {
            let entry = self.entry(object, entry);
            self.network.flow(entry, view);
        }
        if read.entry == Field::At(context.keys.prototype)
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
            self.network.flow(from, target);
        }
        self.note_methods(object, from);
        if !self.network.set(target, Flags::STORED) {
            return;
        }
        if entry == Field::Prototype {
            self.mark(object, Marks::HEIR);
            self.tasks.push(Task::Attach(target, Use::Inherit(object)));
        }
        if matches!(entry, Field::At(_) | Field::Unnamed) {
            if keeps {
                let all = self.entry(object, Field::All);
                self.network.flow(target, all);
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

    /// An accessor or a conversion that unknown code puts in a prototype gets each heir that it runs on.
    pub fn inherit(&mut self, heir: Ref, prototypes: &Shape) {
        let mut is_outside = prototypes.unlisted().intersects(Kinds::WITH_PROPERTIES);
        for prototype in self.context.containers(prototypes, Kinds::all()) {
            self.heirs.push(prototype.0, heir);
            is_outside |= self.marked.has(prototype, Marks::ESCAPED);
        }
        if is_outside {
            self.mark(heir, Marks::ESCAPED);
        }
    }

    /// `super` is lowered to the parent that a class names. With any other, it is unknown code.
    fn reparent(&mut self, object: Ref) {
        let (program, referents) = (self.context.program, self.context.referents);
        let is_prototype = |site: &ValueId| program.values[*site].op == Op::Exit;
        let of_prototype = referents
            .as_object(object)
            .map(|it| it.site)
            .filter(is_prototype)
            .map(|it| program.function_of(it));
        let class = referents.as_function(object).or(of_prototype);
        let Some(class) = class.filter(|&it| program.functions[it].traits.contains(Traits::CLASS)) else {
            return;
        };
        self.mark(object, Marks::ESCAPED);
        for call in program.values_within(class).filter(|_| of_prototype.is_none()) {
            if matches!(program.values[call].op, Op::Call(form) if form.construct && form.receiver) {
                self.call(&Shape::any(), call, Form::Plain);
            }
        }
    }

    /// The host calls a function that is stored just as it is written on the object that has it.
    fn note_methods(&mut self, object: Ref, stored: Node) {
        let context = self.context;
        let shape = self.network.shape(stored);
        if !self.network.has(stored, Flags::FIXED) || !shape.kinds.contains(Kinds::FUNCTION) {
            return;
        }
        let shape = shape.clone();
        let functions = context.referents.functions(&shape);
        for this in functions.filter_map(|function| context.implicit_parameters[function].this) {
            match self.marked.has(object, Marks::READABLE) {
                true => self.give_this(this, object),
                false => self.receivers.push(object.0, this),
            }
        }
    }

    fn give_this(&mut self, this: ValueId, object: Ref) {
        self.give(Slot::Value(this), &Shape::referring(self.context.referents.kinds(object), object));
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
        // An array that a library makes may have members too, as a match has.
        let is_built = |made: Object| {
            made.kind == Kinds::ARRAY && self.context.program.values[made.site].as_call().is_some()
        };
        if self.marked.has(source, Marks::ESCAPED)
            || self.context.referents.as_object(source).is_some_and(is_built)
        {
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
                self.tasks.extend(self.heirs.of(referent.0).map(|heir| Task::Mark(heir, Marks::ESCAPED)));
                let mut cursor = self.copies.start(referent.0);
                while let Some(copy) = self.copies.next(&mut cursor) {
                    self.store_anything(copy);
                }
            }
            Marks::READABLE => self.reveal(referent),
            Marks::REPARENTED => self.reparent(referent),
            Marks::CALLED_BY_HOST => {
                let function = context.referents.as_function(referent).expect("only a function is called");
                self.state_all(context.link_host(function));
            }
            Marks::REARRANGED if context.referents.kinds(referent).intersects(Kinds::LIST | Kinds::ARRAY) => {
                let anywhere = Field::element_of(context.referents.kinds(referent));
                let [all, anywhere] = [Field::All, anywhere].map(|entry| Slot::Field(referent, entry));
                self.state(Constraint::Flows(all, anywhere));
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
        if context.referents.is_collection(referent) {
            [Field::All, Field::First]
                .into_iter()
                .for_each(|it| self.give(Slot::Field(referent, it), &Shape::any()));
        }
        if context.referents.is_collection(referent) || context.made(referent).is_some() {
            self.flag_slot(Slot::Field(referent, Field::All), Flags::ESCAPES);
        }
        context.parts(referent).for_each(|part| self.flag_slot(Slot::Field(referent, part), Flags::ESCAPES));
        let mut cursor = self.receivers.start(referent.0);
        while let Some(this) = self.receivers.next(&mut cursor) {
            self.give_this(this, referent);
        }
    }
}
