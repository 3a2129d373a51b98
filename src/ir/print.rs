//! One instruction as text. Listings, graphs and error reports are laid out elsewhere.

use itertools::Itertools;

use super::{
    Access, BlockId, Constant, Container, Definition, Op, Part, Program, ValueId, VariableId, escape_bytes,
};
use crate::source::printable;

/// Characters of a string literal that are shown.
const STRING_WIDTH: usize = 40;

/// Writes literals and host names in place, and every other operand as `vN`.
#[derive(Clone, Copy)]
pub(crate) struct Printer<'a>(pub &'a Program);

impl Printer<'_> {
    /// Whether uses show the instruction in place, so that it needs no line of its own.
    pub fn is_inline(self, value: ValueId) -> bool {
        matches!(self.0.values[value].op, Op::Constant(_) | Op::Global(_))
    }

    pub fn operand(self, value: ValueId) -> String {
        if self.is_inline(value) { self.operation(value) } else { format!("{value:?}") }
    }

    pub fn variable(self, variable: VariableId) -> String {
        printable(self.0.variables[variable].name.map_or("(temporary)", |name| self.0.name(name)))
            .into_owned()
    }

    pub fn constant(self, constant: &Constant) -> String {
        match constant {
            Constant::Nil => "nil".to_owned(),
            Constant::Float(bits) => format!("{:?}", f64::from_bits(*bits)),
            Constant::Char(code) => {
                format!("{:?}", char::from_u32(*code).unwrap_or(char::REPLACEMENT_CHARACTER))
            }
            Constant::String(bytes) => {
                let doubled = bytes.split(|&byte| byte == b'\\').collect::<Vec<_>>().join(&b"\\\\"[..]);
                let text = escape_bytes(&doubled);
                let head: String = text.chars().take(STRING_WIDTH).collect();
                let cut = if head.len() < text.len() { "…" } else { "" };
                format!("\"{}{cut}\"", printable(&head.replace('"', "\\\"")))
            }
            Constant::BigInt(digits) => format!("{digits}n"),
            _ => constant.text().into_owned(),
        }
    }

    /// The whole line: `v3 = v1 + 2`.
    pub fn instruction(self, value: ValueId) -> String {
        let operation = self.operation(value);
        if self.0.values[value].op.has_result() { format!("{value:?} = {operation}") } else { operation }
    }

    fn list(self, values: &[ValueId]) -> String {
        values.iter().map(|&value| self.operand(value)).join(", ")
    }

    fn place(self, access: Access, operands: &[ValueId]) -> String {
        let object = self.operand(operands[0]);
        match access {
            Access::Member(name) | Access::Property(name) => {
                format!("{object}.{}", printable(self.0.name(name)))
            }
            Access::DynamicMember => format!("{object}.${}", self.operand(operands[1])),
            Access::Index | Access::Computed => format!("{object}[{}]", self.operand(operands[1])),
        }
    }

    /// A call's receiver, unless its callee was read from there.
    fn other_receiver(self, operands: &[ValueId]) -> String {
        let callee = &self.0.values[operands[0]];
        match callee.op {
            Op::Get(_) if callee.operands[0] == operands[1] => String::new(),
            _ => format!(" on {}", self.operand(operands[1])),
        }
    }

    fn bindings(self, value: ValueId) -> String {
        let bound =
            |&(variable, held): &(_, _)| format!("{} = {}", self.variable(variable), self.operand(held));
        let bindings: Vec<String> = self.0.values[value].bindings.iter().map(bound).collect();
        if bindings.is_empty() { String::new() } else { format!(" with {}", bindings.join(", ")) }
    }

    /// What stands to the right of the `=`.
    pub fn operation(self, value: ValueId) -> String {
        let program = self.0;
        let instruction = &program.values[value];
        let operands = instruction.operands.as_slice();
        let block = &program.blocks[instruction.block];
        let at = |index: usize| self.operand(operands[index]);
        let last = || at(operands.len() - 1);
        let word = instruction.op.opcode();
        match instruction.op {
            Op::Constant(id) => self.constant(&program.constants[id]),
            Op::Parameter(index) => format!("parameter {index}"),
            Op::Global(name) => printable(program.name(name)).into_owned(),
            Op::Closure(function) => {
                format!("closure {} {function:?}", printable(program.name(program.functions[function].name)))
            }
            Op::Phi(_) => {
                let input = |(from, &held): (&BlockId, _)| format!("{from:?}: {}", self.operand(held));
                format!("phi {}", block.predecessors.iter().zip(operands).map(input).join(", "))
            }
            Op::Declare(variable) | Op::Load(variable) | Op::FreeValue(variable) => {
                format!("{word} {}", self.variable(variable))
            }
            Op::Store(variable) => format!("store {} = {}", self.variable(variable), at(0)),
            Op::SideEffect(variable) | Op::Receiver(variable) => {
                let before = operands.get(1).map(|&before| format!(", was {}", self.operand(before)));
                format!("side-effect {} [{}]{}", at(0), self.variable(variable), before.unwrap_or_default())
            }
            Op::Unary(op) => format!("{}{}", op.spelling().1, at(0)),
            Op::Binary(op) => format!("{} {} {}", at(0), op.spelling().1, at(1)),
            Op::Coercing(op) if operands.len() == 1 => format!("{}{}", op.spelling().1, at(0)),
            Op::Coercing(op) => format!("{} {} {}", at(0), op.spelling().1, at(1)),
            Op::Define(access, definition) => {
                let role = match definition {
                    Definition::Value => "",
                    Definition::Getter => "getter ",
                    Definition::Setter => "setter ",
                };
                format!("define {role}{} = {}", self.place(access, operands), last())
            }
            Op::Delete(access) => format!("delete {}", self.place(access, operands)),
            Op::Element(index) => format!("extract {index} from {}", at(0)),
            Op::Cast(ty) => format!("cast {}({})", program.types[ty], self.list(operands)),
            Op::New(container) => self.container(container, operands),
            Op::Get(access) => self.place(access, operands),
            Op::Set(access) => format!("set {} = {}", self.place(access, operands), last()),
            Op::SetReceiver(access) => {
                format!("set {} = receiver of {}", self.place(access, operands), last())
            }
            Op::Slice { low, high, step } => {
                let mut bounds = operands[1..].iter().map(|&bound| self.operand(bound));
                let parts =
                    [low, high, step].map(|given| given.then(|| bounds.next()).flatten().unwrap_or_default());
                format!("{}[{}]", at(0), parts[..2 + usize::from(step)].join(":"))
            }
            Op::Extract { index, count } => format!("extract {index} of {count} from {}", at(0)),
            Op::Part(Part::Ok) => format!("{}.ok", at(0)),
            Op::Part(Part::Key) => format!("{}.key", at(0)),
            Op::Part(Part::Value | Part::Item) => format!("{}.value", at(0)),
            Op::Part(Part::Column { index, count }) => format!("{}.value {index} of {count}", at(0)),
            Op::Call(form) => {
                let verb = match (form.task, form.construct) {
                    (true, _) => "go",
                    (false, true) => "construct",
                    (false, false) => word,
                };
                let arguments = self.list(&operands[1 + usize::from(form.receiver)..]);
                let spread = if form.spread { "..." } else { "" };
                let unwrap = if form.unwrap { "~" } else { "" };
                let this = if form.receiver && form.binds_this {
                    self.other_receiver(operands)
                } else {
                    String::new()
                };
                format!("{verb} {}({arguments}{spread}){unwrap}{this}{}", at(0), self.bindings(value))
            }
            Op::Jump => format!("jump {:?}", block.successors[0]),
            Op::Branch => format!("branch {} ? {:?} : {:?}", at(0), block.successors[0], block.successors[1]),
            Op::Guard => format!("jump {:?}, on error {:?}", block.successors[0], block.successors[1]),
            Op::Return | Op::Throw => match block.successors.first() {
                Some(&to) if to != program.functions[block.function].exit => {
                    format!("{word} {} to {to:?}", at(0))
                }
                _ => format!("{word} {}", at(0)),
            },
            Op::Exit => format!("exit{}", self.bindings(value)),
            _ => format!("{word} {}", self.list(operands)).trim_end().to_owned(),
        }
    }

    fn container(self, container: Container, operands: &[ValueId]) -> String {
        let program = self.0;
        let named =
            |ty: Option<_>| ty.map(|ty: super::TypeId| format!("{} ", program.types[ty])).unwrap_or_default();
        match container {
            Container::List(ty) => format!("new {}[{}]", named(ty), self.list(operands)),
            Container::Map(ty) => {
                let pair = |pair: &[ValueId]| format!("{}: {}", self.operand(pair[0]), self.operand(pair[1]));
                format!("new {}{{{}}}", named(ty), operands.chunks(2).map(pair).join(", "))
            }
            Container::Array => self.container(Container::List(None), operands),
            Container::Object => self.container(Container::Map(None), operands),
            Container::Pattern(text) => format!("new {}", printable(&program.constants[text].text())),
            Container::Sized(ty) => format!("new {}({})", program.types[ty], self.list(operands)),
            Container::Bytes(text) => format!("new b{}", self.constant(&program.constants[text])),
            Container::Fuzz(text) => format!("new x{}", self.constant(&program.constants[text])),
        }
    }
}
