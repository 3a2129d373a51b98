//! Turns a pattern of code into conditions on the [relations of patterns](crate::facts).

use std::ops::Range;

use crate::datalog::matcher::Operand::{Any, Number, Symbol, Variable};
use crate::datalog::matcher::{Capture, Condition, Demand, Matcher, Mistake, Operand, Patterns};
use crate::facts::constant_kind;
use crate::frontend::pattern::{self, Fault, Pattern, Shape};
use crate::ir::Constant;
use crate::source::Language;

pub(super) const PATTERNS: Patterns =
    Patterns { languages: &["js", "yak"], translate, equality: "equality_class", making: "made_by" };

/// What stands before a pattern in this language.
pub(super) fn word(language: Language) -> &'static str {
    match language {
        Language::JavaScript => "js",
        Language::Yak => "yak",
    }
}

fn translate(name: &str, code: &str) -> Result<Matcher, Mistake> {
    let language =
        Language::ALL.into_iter().find(|&it| word(it) == name).expect("the parser knows the words");
    let build = |whole: Pattern| {
        let mut builder =
            Builder { matcher: Matcher { variables: 1, ..Matcher::default() }, names: Vec::new(), language };
        builder.whole(&whole)?;
        let path = Variable(builder.fresh());
        builder.holds(&whole.at, "span", [Variable(0), path.clone(), Any, Any]);
        builder.holds(&whole.at, "file", [path, text(language.name()), Any]);
        builder.matcher.captures.sort_by_key(|it| it.at.start);
        Ok(builder.matcher)
    };
    pattern::parse(language, code).and_then(build).map_err(|Fault { at, message, help }| Mistake {
        at,
        message,
        help,
    })
}

type Done = Result<(), Fault>;
type At = Range<usize>;

fn text(text: &str) -> Operand {
    Symbol(text.to_owned())
}

/// The name that `call_to` would give a value of this form.
fn path(pattern: &Pattern) -> Option<String> {
    match &pattern.shape {
        Shape::Name(name) | Shape::Module(name) => Some(name.clone()),
        Shape::Member(parts) if let Shape::Name(member) = &parts[1].shape => {
            Some(format!("{}.{member}", path(&parts[0])?))
        }
        Shape::Call { callee, arguments, is_new: false, .. }
            if matches!(arguments[..], [Pattern { shape: Shape::Gap, .. }]) =>
        {
            Some(path(callee)? + "()")
        }
        _ => None,
    }
}

/// The comparison that says the same with its sides swapped.
fn mirrored(opcode: &str) -> Option<&str> {
    let pairs = [["less", "greater"], ["less-equal", "greater-equal"]];
    let other = pairs.iter().find_map(|pair| Some(pair[1 - pair.iter().position(|&it| it == opcode)?]));
    other.or(opcode.ends_with("equal").then_some(opcode))
}

fn is_any_text(constant: &Constant) -> bool {
    matches!(constant, Constant::String(text) if **text == *b"...")
}

fn written(constant: &Constant) -> Operand {
    if is_any_text(constant) { Any } else { text(&constant.text()) }
}

fn is_hole(pattern: &Pattern) -> bool {
    matches!(pattern.shape, Shape::Any | Shape::Capture(_))
}

struct Builder {
    matcher: Matcher,
    /// The variables that capture a name, and not a value.
    names: Vec<usize>,
    language: Language,
}

impl Builder {
    fn fresh(&mut self) -> usize {
        self.matcher.variables += 1;
        self.matcher.variables - 1
    }

    fn demand(&mut self, at: &At, demand: Demand) {
        self.matcher.conditions.push(Condition { at: at.clone(), demand });
    }

    fn holds<const N: usize>(&mut self, at: &At, relation: &'static str, operands: [Operand; N]) {
        self.demand(at, Demand::Holds(relation, operands.into()));
    }

    /// The conditions that `add` adds, taken out again.
    fn apart(&mut self, add: impl FnOnce(&mut Self) -> Done) -> Result<Vec<Condition>, Fault> {
        let first = self.matcher.conditions.len();
        add(self)?;
        Ok(self.matcher.conditions.split_off(first))
    }

    fn atom<const N: usize>(at: &At, relation: &'static str, operands: [Operand; N]) -> Condition {
        Condition { at: at.clone(), demand: Demand::Holds(relation, operands.into()) }
    }

    /// The pattern is about the instruction itself, so that one place in the code is one match.
    fn whole(&mut self, pattern: &Pattern) -> Done {
        let at = &pattern.at;
        match (&pattern.shape, path(pattern)) {
            (Shape::Any | Shape::Capture(_) | Shape::Gap, _) => {
                return Err(Fault::new(
                    at.clone(),
                    "this pattern matches everything",
                    "put it inside a call, a member or an operator",
                ));
            }
            (Shape::Constant(constant), _) => {
                self.holds(at, "literal", [Variable(0), Any]);
                // The front end adds many of its own.
                matches!(constant, Constant::Undefined | Constant::Nil)
                    .then(|| self.holds(at, "expression", [Variable(0), text("undefined")]));
                self.constant(at, constant, 0);
            }
            (Shape::Module(_), _) => {
                let help = "match a use of it, as in `require(\"fs\").$_`, or ask `import_of`";
                return Err(Fault::new(at.clone(), "a pattern cannot match an import by itself", help));
            }
            (Shape::Name(name), _) => self.holds(at, "written_name", [Variable(0), text(name)]),
            (Shape::Member(parts), Some(_)) => {
                self.operand(pattern, 0)?;
                let member = self.name(&parts[1])?;
                self.holds(at, "member_read", [Variable(0), Any, member]);
            }
            _ => self.instruction(pattern, 0)?,
        }
        Ok(())
    }

    fn constant(&mut self, at: &At, constant: &Constant, value: usize) {
        self.holds(at, "typed_constant", [Variable(value), text(constant_kind(constant)), written(constant)]);
    }

    /// The variable of an earlier capture of this name. If there is none, `new` becomes it.
    fn capture(&mut self, name: &str, at: &At, new: usize, is_name: bool) -> Result<Option<usize>, Fault> {
        let Some(first) = self.matcher.captures.iter().find(|it| it.name == name) else {
            self.matcher.captures.push(Capture { name: name.to_owned(), at: at.clone(), variable: new });
            self.names.extend(is_name.then_some(new));
            return Ok(None);
        };
        match self.names.contains(&first.variable) == is_name {
            true => Ok(Some(first.variable)),
            false => Err(Fault::new(
                at.clone(),
                format!("`${name}` stands for both a value and a name"),
                "give one of them another variable",
            )),
        }
    }

    /// A member, a key, a tag or an attribute.
    fn name(&mut self, pattern: &Pattern) -> Result<Operand, Fault> {
        Ok(match &pattern.shape {
            Shape::Name(name) => text(name),
            Shape::Capture(name) => {
                let new = self.fresh();
                Variable(self.capture(name, &pattern.at, new, true)?.unwrap_or(new))
            }
            Shape::Any => Any,
            _ => return Err(misplaced(&pattern.at)),
        })
    }

    /// Adds an atom whose last columns are the values of these patterns.
    fn with_operands<const N: usize>(
        &mut self,
        at: &At,
        relation: &'static str,
        first: [Operand; N],
        patterns: &[Pattern],
    ) -> Done {
        let values: Vec<usize> = patterns.iter().map(|_| self.fresh()).collect();
        self.demand(
            at,
            Demand::Holds(relation, first.into_iter().chain(values.iter().copied().map(Variable)).collect()),
        );
        patterns.iter().zip(values).try_for_each(|(pattern, value)| self.operand(pattern, value))
    }

    /// The value has this form, wherever it was made.
    fn operand(&mut self, pattern: &Pattern, value: usize) -> Done {
        let at = &pattern.at;
        match &pattern.shape {
            Shape::Any => return Ok(()),
            Shape::Gap => return Err(misplaced(at)),
            Shape::Capture(name) => {
                if let Some(first) = self.capture(name, at, value, false)? {
                    let class = self.fresh();
                    [first, value]
                        .into_iter()
                        .for_each(|it| self.holds(at, PATTERNS.equality, [Variable(it), Variable(class)]));
                }
                return Ok(());
            }
            _ => {}
        }
        let maker = self.fresh();
        let made = Builder::atom(at, "made_by", [Variable(value), Variable(maker)]);
        let Some(path) = path(pattern) else {
            self.matcher.conditions.push(made);
            return self.instruction(pattern, maker);
        };
        let mut ways =
            vec![vec![Builder::atom(at, "written_name", [Variable(maker), text(&path)]), made.clone()]];
        if self.language == Language::JavaScript {
            ways.push(vec![Builder::atom(at, "reached_name", [Variable(value), text(&path)])]);
        }
        if !matches!(pattern.shape, Shape::Name(_) | Shape::Module(_)) {
            ways.push([vec![made], self.apart(|this| this.instruction(pattern, maker))?].concat());
        }
        self.demand(at, Demand::Either(vec![value], ways));
        Ok(())
    }

    /// The instruction has this form.
    fn instruction(&mut self, pattern: &Pattern, made: usize) -> Done {
        let (at, it) = (&pattern.at, Variable(made));
        match &pattern.shape {
            Shape::Constant(constant) => self.constant(at, constant, made),
            Shape::Regex(source, flags) => self.holds(at, "regex_literal", [it, text(source), text(flags)]),
            Shape::Member(parts) => self.member(at, parts, made)?,
            Shape::Index(parts) => match &parts[1].shape {
                Shape::Constant(key @ Constant::String(_)) => {
                    let object = self.fresh();
                    self.holds(at, "member_get", [it, Variable(object), written(key)]);
                    self.operand(&parts[0], object)?;
                }
                _ => self.with_operands(at, "index_get", [it], &parts[..])?,
            },
            Shape::Call { callee, arguments, is_new, unwraps } => {
                // This comes first, so that `why` shows no call that nobody wrote.
                self.holds(at, "expression", [it.clone(), text(if *is_new { "new" } else { "call" })]);
                self.with_operands(&callee.at, "callee", [it.clone()], std::slice::from_ref(callee))?;
                self.parts(at, arguments, made, false)?;
                unwraps.then(|| self.holds(at, "unwraps", [it]));
            }
            Shape::Unary(opcode, operand) => {
                self.with_operands(at, "unary_operation", [it, text(opcode)], std::slice::from_ref(operand))?
            }
            Shape::Binary(opcode, sides)
                if let Some(other) =
                    mirrored(opcode).filter(|other| other != opcode || !sides.iter().all(is_hole)) =>
            {
                let [left, right] = [self.fresh(), self.fresh()];
                let way = |opcode, a, b| {
                    vec![Builder::atom(
                        at,
                        "binary_operation",
                        [it.clone(), text(opcode), Variable(a), Variable(b)],
                    )]
                };
                self.demand(
                    at,
                    Demand::Either(
                        vec![made, left, right],
                        vec![way(opcode, left, right), way(other, right, left)],
                    ),
                );
                self.operand(&sides[0], left)?;
                self.operand(&sides[1], right)?;
            }
            Shape::Binary(opcode, sides) => {
                self.with_operands(at, "binary_operation", [it, text(opcode)], &sides[..])?
            }
            Shape::Choice(operator, sides) => {
                self.with_operands(at, "choice", [it, text(operator)], &sides[..])?
            }
            Shape::Conditional(parts) => {
                if !matches!(parts[0].shape, Shape::Any) {
                    self.with_operands(
                        &parts[0].at,
                        "unary_operation",
                        [it.clone(), text("?:")],
                        &parts[..1],
                    )?;
                }
                self.with_operands(at, "choice", [it, text("?:")], &parts[1..])?;
            }
            Shape::Assign(operator, sides) => self.assignment(at, *operator, sides, made)?,
            Shape::List(elements) => self.sequence(at, "list", elements, made)?,
            Shape::Strings(texts) => self.sequence(at, "strings", texts, made)?,
            Shape::Template(parts) => self.sequence(at, "template", parts, made)?,
            Shape::Object(entries) => {
                self.holds(at, "expression", [it.clone(), text("object")]);
                if self.entries("object_entry", entries, made)? == entries.len() {
                    self.holds(at, "part_count", [it, Number(entries.len() as i64)]);
                }
            }
            Shape::Await(promise) => self.with_operands(at, "awaits", [it], std::slice::from_ref(promise))?,
            Shape::Element(tag, attributes) => {
                let name = self.name(tag)?;
                if is_hole(tag) {
                    self.holds(&tag.at, "jsx_element", [it, name]);
                } else {
                    let component = Variable(self.fresh());
                    let reached = vec![
                        Builder::atom(&tag.at, "jsx_element", [it.clone(), Any]),
                        Builder::atom(&tag.at, "argument", [it.clone(), Number(0), component.clone()]),
                        Builder::atom(&tag.at, "reached_name", [component, name.clone()]),
                    ];
                    let written = vec![Builder::atom(&tag.at, "jsx_tag", [it, name])];
                    self.demand(&tag.at, Demand::Either(vec![made], vec![written, reached]));
                }
                self.entries("jsx_attribute", attributes, made)?;
            }
            Shape::Any | Shape::Gap | Shape::Capture(_) | Shape::Name(_) | Shape::Module(_) => {
                unreachable!("these are no instructions")
            }
        }
        Ok(())
    }

    /// A library's member is read by one instruction, with no other for its module.
    fn member(&mut self, at: &At, [object, key]: &[Pattern; 2], made: usize) -> Done {
        let (name, holder) = (self.name(key)?, self.fresh());
        let read = |relation| Builder::atom(at, relation, [Variable(made), Variable(holder), name.clone()]);
        match path(object).filter(|_| is_hole(key)) {
            Some(owner) => {
                let plain =
                    [vec![read("member_get")], self.apart(|this| this.operand(object, holder))?].concat();
                let columns = [made]
                    .into_iter()
                    .chain(if let Variable(name) = name { Some(name) } else { None })
                    .collect();
                let qualified =
                    vec![Builder::atom(at, "global_member", [Variable(made), text(&owner), name.clone()])];
                self.demand(at, Demand::Either(columns, vec![plain, qualified]));
                Ok(())
            }
            None => {
                self.matcher.conditions.push(read(if is_hole(object) {
                    "member_read"
                } else {
                    "member_get"
                }));
                self.operand(object, holder)
            }
        }
    }

    fn assignment(
        &mut self,
        at: &At,
        operator: Option<&str>,
        [target, value]: &[Pattern; 2],
        made: usize,
    ) -> Done {
        let (object, stored) = (self.fresh(), self.fresh());
        let (Shape::Member(parts) | Shape::Index(parts)) = &target.shape else {
            let help = "a variable is only a name for a value, so match the value alone";
            return Err(Fault::new(
                target.at.clone(),
                "a pattern can match an assignment only to a member or an index",
                help,
            ));
        };
        let (name, index) = match (&target.shape, &parts[1].shape) {
            (Shape::Member(_), Shape::Any) => (Some(Variable(self.fresh())), None),
            (Shape::Member(_), _) => (Some(self.name(&parts[1])?), None),
            (_, Shape::Constant(key)) if is_any_text(key) => (Some(Variable(self.fresh())), None),
            (_, Shape::Constant(key @ Constant::String(_))) => (Some(written(key)), None),
            _ => (None, Some(self.fresh())),
        };
        let (relation, key) =
            name.map_or_else(|| ("index_set", index.map_or(Any, Variable)), |name| ("member_set", name));
        self.holds(&target.at, relation, [Variable(made), Variable(object), key.clone(), Variable(stored)]);
        self.holds(at, "expression", [Variable(made), text("assignment")]);
        self.operand(&parts[0], object)?;
        index.into_iter().try_for_each(|index| self.operand(&parts[1], index))?;
        let Some(opcode) = operator else { return self.operand(value, stored) };
        // The old value is a read of the same entry.
        let (old, right) = (self.fresh(), self.fresh());
        self.holds(at, "binary_operation", [Variable(stored), text(opcode), Variable(old), Variable(right)]);
        self.holds(
            at,
            if index.is_some() { "index_get" } else { "member_get" },
            [Variable(old), Variable(object), key],
        );
        self.operand(value, right)
    }

    /// Says how many are no gaps.
    fn entries(
        &mut self,
        relation: &'static str,
        entries: &[[Pattern; 2]],
        made: usize,
    ) -> Result<usize, Fault> {
        let listed = entries.iter().filter(|[key, _]| !matches!(key.shape, Shape::Gap));
        for [key, value] in listed.clone() {
            let name = self.name(key)?;
            self.with_operands(&key.at, relation, [Variable(made), name], std::slice::from_ref(value))?;
        }
        Ok(listed.count())
    }

    /// The arguments of a call, the elements of a list, or the parts of a template.
    fn sequence(&mut self, at: &At, kind: &str, parts: &[Pattern], made: usize) -> Done {
        self.holds(at, "expression", [Variable(made), text(kind)]);
        self.parts(at, parts, made, kind == "template")
    }

    fn parts(&mut self, at: &At, parts: &[Pattern], made: usize, is_template: bool) -> Done {
        // The next index is so many after this one, or after a gap at least that.
        let (mut last, mut distance, mut is_open) = (Number(0), 0, false);
        for part in parts {
            if let Shape::Gap = part.shape {
                is_open = true;
                continue;
            }
            last = self.position(&part.at, &last, distance, is_open);
            (distance, is_open) = (1, false);
            if is_template && is_hole(part) {
                self.holds(&part.at, "interpolation", [Variable(made), last.clone()]);
            }
            self.with_operands(
                &part.at,
                "part_of",
                [Variable(made), last.clone()],
                std::slice::from_ref(part),
            )?;
        }
        if !is_open {
            let count = self.position(at, &last, distance, false);
            self.holds(at, "part_count", [Variable(made), count]);
        }
        Ok(())
    }

    fn position(&mut self, at: &At, last: &Operand, distance: i64, is_open: bool) -> Operand {
        if let (Number(index), false) = (last, is_open) {
            return Number(index + distance);
        }
        let index = self.fresh();
        match (last, is_open) {
            (&Variable(last), false) => self.demand(at, Demand::Exceeds(index, last, distance)),
            _ => self.demand(at, Demand::AtLeast(index, last.clone(), distance)),
        }
        Variable(index)
    }
}

fn misplaced(at: &At) -> Fault {
    Fault::new(
        at.clone(),
        "`...` stands only among arguments, elements, entries or a template's parts",
        "write `$_` for any one value",
    )
}
