//! What comes from outside is known by its access path: a global or a module, then `.member`, and `()` for a result.

use std::borrow::Cow;

use smallvec::SmallVec;

use super::solver::{Modelled, Node, Ref, Referent, Solver};
use crate::analysis::Key;
use crate::ir::ValueId;
use crate::models::{FunctionModel, Item, Receiver, Type};

/// The steps of the longest path.
const LONGEST_PATH: usize = 12;
/// The same for one that starts with a mark's type. Most of these lead into the data of a request.
const LONGEST_MARKED_PATH: usize = 8;

/// The modelled type that such a value has, if it has one.
pub(super) fn named_type(ty: &Type) -> Option<&str> {
    match ty {
        Type::Instance(name) => Some(name),
        Type::Union(members) => members.iter().find_map(named_type),
        _ => None,
    }
}

impl<'a> Solver<'a> {
    /// The referent, the one that it is a member or a result of, and so on.
    fn path(&self, referent: Ref) -> impl Iterator<Item = Referent<'a>> {
        std::iter::successors(Some(self.referents[referent].referent), |&it| match it {
            Referent::Member(base, _) | Referent::Element(base, _) | Referent::Result(base, _) => {
                Some(self.referents[base].referent)
            }
            _ => None,
        })
    }

    fn is_longest(&self, referent: Ref) -> bool {
        self.path(referent).count()
            >= if self.is_marked(referent) { LONGEST_MARKED_PATH } else { LONGEST_PATH }
    }

    /// Whether it is a method of something that lies on an object of a modelled type, as `req.user.can` is. The program may
    /// well have left that there.
    pub(super) fn is_left_on_typed(&self, referent: Ref) -> bool {
        let mut path = self.path(referent);
        matches!(
            [(); 3].map(|()| path.next()),
            [Some(Referent::Member(..)), Some(Referent::Member(..)), Some(Referent::Typed(..))]
        )
    }

    pub(super) fn model_of(&self, referent: Ref) -> Option<&'a FunctionModel> {
        if let Some(Item::Function(model)) = self.referents[referent].item() { Some(model) } else { None }
    }

    /// Looks up what the models say of a new referent.
    pub(super) fn look_up(&self, referent: Referent<'a>) -> Option<Modelled<'a>> {
        let models = self.analysis.models;
        let model = match referent {
            Referent::Root(path) => models.global(path),
            Referent::Member(base, name) => match *self.referents[base].modelled.as_deref()? {
                Modelled { ty: Some(ty), .. } => {
                    let method = models.method(Receiver::Named(ty), name).map(Item::Function);
                    method.or_else(|| models.field(ty, name).map(Item::Value))
                }
                _ => models.global(&format!("{}.{name}", self.spelling(base))),
            },
            _ => None,
        };
        let ty = match (referent, model) {
            (Referent::Typed(ty, _), _) => Some(ty),
            (Referent::Result(callee, site), _) => match self.model_of(callee) {
                Some(model) => model.signature.results.first().and_then(named_type),
                // A type that is only written in annotations.
                None if site.is_none() => self.modelled_type(callee),
                None => None,
            },
            (_, Some(Item::Value(ty))) => named_type(ty),
            _ => None,
        };
        let ty = ty.filter(|&ty| ty != self.program.semantics.objects.promise);
        (model.is_some() || ty.is_some()).then_some(Modelled { item: model, ty })
    }

    fn modelled_type(&self, class: Ref) -> Option<&'a str> {
        let (models, name) = (self.analysis.models, self.spelling(class));
        let mut methods =
            models.members_of(&name).into_iter().filter_map(|it| models.method(Receiver::Named(&name), it));
        methods.find_map(|model| named_type(model.receiver.as_ref()?))
    }

    /// Gives the node a member of what comes from outside.
    pub(super) fn name_member(&mut self, base: Ref, key: Key, to: Node) {
        let (semantics, known) = (self.program.semantics, self.referents[base].referent);
        let member = match (key, known) {
            _ if self.is_longest(base) => return,
            // What inherits from the prototype of a class is an instance of it.
            _ if key == self.analysis.keys.prototype => Referent::Result(base, None),
            (Key::Name(name), Referent::Root(root)) if semantics.global_object.first() == Some(&root) => {
                Referent::Root(self.program.name(name))
            }
            // `node = node.next`
            (Key::Name(name), Referent::Member(_, last)) if self.program.name(name) == last => return,
            // The default export of a package that is CommonJS is the package.
            (Key::Name(name), Referent::Root(_))
                if self.program.name(name) == semantics.objects.default_export =>
            {
                known
            }
            (Key::Name(name), _) => Referent::Member(base, self.program.name(name)),
            (Key::Index(index), Referent::Result(..)) => Referent::Element(base, index),
            _ => return,
        };
        self.give(to, member);
    }

    /// What a call of something from outside gives, unless that has come from this call already.
    pub(super) fn name_result(&mut self, callee: Ref, site: ValueId, to: Node) -> Option<Ref> {
        let is_cycle = self.path(callee).any(|it| matches!(it, Referent::Result(_, at) if at == Some(site)));
        (!is_cycle && !self.is_longest(callee)).then(|| self.give(to, Referent::Result(callee, Some(site))))
    }

    fn spelling(&self, referent: Ref) -> String {
        let path: SmallVec<[_; LONGEST_PATH]> = self.path(referent).collect();
        let mut text = String::with_capacity(64);
        for step in path.into_iter().rev() {
            match step {
                Referent::Root(name) | Referent::Typed(name, _) | Referent::Marked(name) => text += name,
                Referent::Member(_, name) => text.extend([".", name]),
                Referent::Element(_, index) => text.extend([".", itoa::Buffer::new().format(index)]),
                Referent::Result(..) => text += "()",
                _ => unreachable!("only what comes from outside has a path"),
            }
        }
        text
    }

    /// A built-in method goes by its model's name alone, as `Map.get` does.
    pub(super) fn names_of(&self, referent: Ref) -> SmallVec<[Cow<'a, str>; 2]> {
        let program = self.program;
        if let Referent::Function(frame) = self.referents[referent].referent {
            return [program.name(program.functions[self.frames[frame].function].name).into()]
                .into_iter()
                .collect();
        }
        if !self.is_named(referent) {
            return SmallVec::new();
        }
        let is_global = |name| program.names.get(name).is_some_and(|it| program.globals.contains(&it));
        let model = self.model_of(referent);
        let has_path = match self.path(referent).last() {
            Some(Referent::Root(root)) => {
                model.is_none() || !is_global(root.split('.').next().unwrap_or(root))
            }
            Some(Referent::Typed(..)) => model.is_none(),
            _ => false,
        };
        let path = has_path.then(|| self.spelling(referent).into());
        path.into_iter().chain(model.map(|model| Cow::from(&*model.name))).collect()
    }

    pub(super) fn called_names(&self, call: ValueId) -> impl Iterator<Item = Cow<'a, str>> {
        self.called.get(&call).into_iter().flatten().flat_map(|&callee| self.names_of(callee))
    }
}
