//! How arguments reach a function's parameters, and results its callers.

use smallvec::{SmallVec, smallvec};

use super::constraint::Constraint::{self, *};
use super::constraint::{Callback, Field, Form, Slot, Transfer};
use super::context::Context;
use super::referent::{Elements, Referents};
use super::shape::{Ref, Shape};
use crate::analysis::{Key, Kinds};
use crate::ir::{FunctionId, Op, Traits, ValueId};

/// What one call passes. With `repeat`, the last argument stands for any number of them.
struct Passed {
    this: Slot,
    arguments: SmallVec<[Slot; 4]>,
    repeat: bool,
    /// A later call may pass more.
    is_partial: bool,
    result: Slot,
}

impl Passed {
    fn new(this: Slot, arguments: SmallVec<[Slot; 4]>, repeat: bool, result: Slot) -> Passed {
        Passed { this, arguments, repeat, is_partial: false, result }
    }

    /// Leaves `this` and the first arguments to the call of `bind` that has passed them.
    fn come_after(&mut self, fixed: u8) {
        self.this = Slot::Nothing;
        self.arguments.insert_many(0, (0..fixed).map(|_| Slot::Nothing));
    }
}

impl Context<'_, '_> {
    /// A call's arguments. A spread one is its elements.
    pub fn arguments(&self, call: ValueId) -> impl Iterator<Item = Slot> + '_ {
        let site = self.site(call);
        let spread = site.form.spread.then(|| site.arguments.len() - 1);
        let slot = move |(index, &value)| {
            if Some(index) == spread { Slot::Spread(call) } else { Slot::Value(value) }
        };
        site.arguments.iter().enumerate().map(slot)
    }

    /// What an unknown callee is given.
    pub fn handed_over(&self, call: ValueId) -> impl Iterator<Item = Slot> + '_ {
        let site = self.site(call);
        self.arguments(call).chain(site.receiver.filter(|_| site.form.binds_this).map(Slot::Value))
    }

    /// The slot for a call's result. A task's result is lost.
    pub fn result(&self, call: ValueId) -> Slot {
        match self.program.values[call].as_call() {
            Some(site) if site.form.task => Slot::Scratch(call, 0),
            _ => Slot::Value(call),
        }
    }

    pub fn link(&self, call: ValueId, form: Form, function: FunctionId) -> Vec<Constraint> {
        let site = self.site(call);
        let this = site.receiver.map_or(Slot::Unassigned, Slot::Value);
        let (arguments, repeat) = (self.arguments(call).collect(), site.form.spread);
        let mut passed = Passed::new(this, arguments, repeat, self.result(call));
        let mut constraints = Vec::new();
        if matches!(form, Form::Call | Form::Apply | Form::Bind) {
            passed.this = passed.arguments.first().copied().unwrap_or(Slot::Unassigned);
            passed.arguments.drain(..passed.arguments.len().saturating_sub(usize::from(repeat)).min(1));
        }
        match form {
            Form::Apply => (passed.arguments, passed.repeat) = (smallvec![Slot::Applied(call)], true),
            Form::Bind => (passed.result, passed.is_partial) = (Slot::Scratch(call, 0), true),
            Form::Bound(fixed) => passed.come_after(fixed),
            Form::Plain if site.form.construct => {
                if site.receiver.is_none() {
                    let (object, shape) = self.allocate(call, 0, Kinds::OBJECT, Elements::Any);
                    let prototype = Slot::Field(Ref(function.raw()), Field::At(self.keys.prototype));
                    passed.this = Slot::Scratch(call, 1);
                    constraints
                        .extend([Gets(passed.this, shape), Stores(object, Field::Prototype, prototype)]);
                    constraints.extend(self.default_prototype(function));
                }
                let returned = Slot::Scratch(call, 2);
                constraints.push(Flows(passed.this, passed.result));
                let replaced = site.receiver.into_iter().flat_map(|_| self.under_construction(call));
                let only_objects = Transfer::Only(Kinds::REFERENCE);
                constraints
                    .extend(replaced.chain([passed.result]).map(|to| Transfers(returned, only_objects, to)));
                passed.result = returned;
            }
            _ => {}
        }
        self.pass(function, passed, &mut constraints);
        constraints
    }

    /// What a call of unknown code does.
    pub fn link_unknown(&self, call: ValueId) -> impl Iterator<Item = Constraint> {
        let given = self.handed_over(call).map(Escapes);
        given
            .chain(self.replace_this(call, Shape::of(Kinds::WITH_PROPERTIES)))
            .chain([self.flow(Slot::World, self.result(call))])
            .chain(self.evaluate(call, None).into_iter().flatten())
    }

    /// If the call is `super(...)`, its callee is the host's and makes the object.
    pub fn replace_this(&self, call: ValueId, made: Shape) -> impl Iterator<Item = Constraint> {
        let is_super =
            matches!(self.program.values[call].op, Op::Call(form) if form.construct && form.receiver);
        let slots = is_super.then(|| self.under_construction(call)).into_iter().flatten();
        slots.map(move |slot| Gets(slot, made.clone()))
    }

    /// An object that `super(...)` returns is the `this` and the result of the constructor around that call.
    fn under_construction(&self, call: ValueId) -> impl Iterator<Item = Slot> {
        let mut around = self.program.ancestors(self.program.function_of(call));
        let slots = |function: FunctionId| {
            Some([Slot::Value(self.implicit_parameters[function].this?), Slot::Result(function)])
        };
        around.find_map(slots).into_iter().flatten()
    }

    /// The object that a function's `prototype` starts as, and the instruction that stands for its making.
    pub fn prototype_of(&self, function: FunctionId) -> (ValueId, (Ref, Shape)) {
        let site = self.program.blocks[self.program.functions[function].exit].terminator();
        (site, self.allocate(site, 0, Kinds::OBJECT, Elements::Any))
    }

    pub fn default_prototype(&self, function: FunctionId) -> Vec<Constraint> {
        let (site, (prototype, shape)) = self.prototype_of(function);
        let [made, maker] = [0, 1].map(|index| Slot::Scratch(site, index));
        vec![
            Gets(made, shape),
            Stores(Ref(function.raw()), Field::At(self.keys.prototype), made),
            Gets(maker, Referents::closure(function)),
            Stores(prototype, Field::At(self.keys.constructor), maker),
        ]
    }

    /// The same, for a function that a library calls.
    pub fn link_callback(&self, callback: Callback, function: FunctionId) -> Vec<Constraint> {
        let mut arguments: SmallVec<[Slot; 4]> =
            (1..=callback.arity.unwrap_or(0)).map(|index| callback.slot(index)).collect();
        let definition = &self.program.functions[function];
        let fits = callback.arity.is_some_and(|arity| {
            arity as usize == definition.parameters.len() || definition.traits.contains(Traits::OBJECT)
        });
        arguments.extend((!fits).then_some(Slot::World));
        let mut passed = Passed::new(Slot::World, arguments, !fits, callback.slot(0));
        if callback.fixed > 0 {
            passed.come_after(callback.fixed);
        }
        // A library may give no `this`, and a sloppy function then gets the global object.
        let this = self.implicit_parameters[function].this;
        let this = this.filter(|_| callback.fixed == 0 && definition.traits.contains(Traits::BOXES_THIS));
        let mut constraints = Vec::from_iter(
            this.map(|it| Transfers(Slot::Unassigned, Transfer::GlobalObject, Slot::Value(it))),
        );
        self.pass(function, passed, &mut constraints);
        constraints
    }

    pub fn link_host(&self, function: FunctionId) -> Vec<Constraint> {
        let passed = Passed::new(Slot::World, smallvec![Slot::World], true, Slot::Escaping);
        let mut constraints = Vec::new();
        self.pass(function, passed, &mut constraints);
        // The host may construct it, and then its methods are those of its prototype.
        if let Some(this) = self.implicit_parameters[function].this {
            let prototype = Slot::Field(Ref(function.raw()), Field::At(self.keys.prototype));
            constraints.push(Flows(prototype, Slot::Value(this)));
        }
        constraints
    }

    fn pass(&self, function: FunctionId, passed: Passed, constraints: &mut Vec<Constraint>) {
        let (definition, implicit) = (&self.program.functions[function], self.implicit_parameters[function]);
        let Passed { this, arguments, repeat, is_partial, result } = passed;
        let fixed = &definition.parameters[..definition.parameters.len() - usize::from(definition.variadic)];
        let repeated = arguments.last().copied().filter(|_| repeat);
        let given = arguments.len() - usize::from(repeat);
        for (index, parameter) in fixed.iter().map(|&parameter| Slot::Value(parameter)).enumerate() {
            let argument = arguments.get(index).copied().or(repeated);
            constraints.extend(argument.map(|argument| self.flow(argument, parameter)));
            if index >= given && !is_partial && definition.traits.contains(Traits::OBJECT) {
                constraints.push(Gets(parameter, Shape::of(self.unassigned)));
            }
        }
        for (collector, from) in [(implicit.rest, fixed.len()), (implicit.arguments, 0)] {
            let Some(list) = collector.map(|collector| self.collector(function, collector).0) else {
                continue;
            };
            let each = (0..).zip(arguments[..given].iter().skip(from));
            constraints.extend(each.map(|(index, &slot)| Stores(list, Field::At(Key::Index(index)), slot)));
            let anywhere = Field::element_of(self.referents.kinds(list));
            constraints.extend(repeated.map(|argument| Stores(list, anywhere, argument)));
        }
        match implicit.this.map(Slot::Value) {
            Some(parameter) if definition.traits.contains(Traits::BOXES_THIS) => {
                let boxes = [
                    Transfer::Only(Kinds::REFERENCE),
                    Transfer::Gives(Kinds::PRIMITIVE, Kinds::OBJECT),
                    Transfer::GlobalObject,
                ];
                constraints.extend(boxes.map(|transfer| Transfers(this, transfer, parameter)));
            }
            parameter => constraints.extend(parameter.map(|parameter| self.flow(this, parameter))),
        }
        // What a generator holds is out of our sight.
        constraints.push(match definition.traits {
            _ if result == Slot::Escaping => Escapes(Slot::Result(function)),
            // A module that has run already gives nothing of its own.
            traits if traits.contains(Traits::RUNS_ONCE) => Gets(result, Shape::any()),
            traits if traits.contains(Traits::GENERATOR) => Gets(result, Shape::of(Kinds::OBJECT)),
            traits if traits.contains(Traits::ASYNC) => Gets(result, self.promise_of(function)),
            _ => Flows(Slot::Result(function), result),
        });
    }

    /// The container of a rest parameter, or of all the arguments.
    pub fn collector(&self, function: FunctionId, parameter: ValueId) -> (Ref, Shape) {
        let kind = match self.program.values[parameter].op {
            Op::Arguments => Kinds::OBJECT,
            _ if self.program.functions[function].traits.contains(Traits::OBJECT) => Kinds::ARRAY,
            _ => Kinds::LIST,
        };
        self.allocate(parameter, 0, kind, Elements::Any)
    }
}
