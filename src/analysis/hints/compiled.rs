//! The classes that compilers write out for older engines.

use super::solver::{Field, FrameId, Solver};
use crate::ir::{Container, Op, ValueId};

impl Solver<'_> {
    /// A call such as Babel's `_createClass(Shape, [{ key: "area", value: area }], statics)`. The helper defines each method
    /// under a computed key, which would leave it with no name and no `this`.
    pub(super) fn define_listed_methods(&mut self, frame: FrameId, call: ValueId) {
        let (program, objects) = (self.program, &self.program.semantics.objects);
        let Some([class, lists @ ..]) = program.values[call].as_call().map(|it| it.arguments) else { return };
        for (&list, is_static) in lists.iter().zip([false, true]) {
            let list = &program.values[list];
            for &descriptor in list.operands.iter().filter(|_| list.op == Op::New(Container::Array)) {
                let Some([(first, key), (second, method)]) =
                    self.options((frame, descriptor)).and_then(|it| <[_; 2]>::try_from(it).ok())
                else {
                    continue;
                };
                let is_method = first == objects.listed_key
                    && second == objects.descriptor[0]
                    && matches!(program.values[method.1].op, Op::Closure(_));
                if let Some(field) = self.text(key).filter(|_| is_method).and_then(|it| self.named_field(&it))
                {
                    let class = self.node(frame, *class);
                    let holder = if is_static {
                        class
                    } else {
                        self.read(class, Field::At(self.analysis.keys.prototype))
                    };
                    self.write(frame, holder, field, method.1);
                }
            }
        }
    }
}
