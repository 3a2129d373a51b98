//! Seeded Yak programs that are hard on the analyses.
//!
//! The generator knows a type for each variable, so that most programs run to their end. It breaks its own
//! rules only inside `try`. Each function has a *rank* and calls only those of a lower one, which keeps
//! closures that replace one another from recursing for ever. One statement, or one brace, stands on each line.

mod expressions;
mod statements;

use std::rc::Rc;

use fastrand::Rng;

/// The rank of top-level code.
const TOP: u8 = 4;

#[derive(Clone, PartialEq)]
enum Ty {
    Int,
    Float,
    Text,
    Bool,
    Any,
    Bytes,
    /// A list of ints, usually not empty.
    Ints,
    /// A list of anything.
    Mixed,
    /// A map of ints with the keys `a` and `b`.
    Counts,
    /// A map of anything, with ints `a` and `b`, a list `xs`, a function `f` of rank 1, and `v`.
    Record,
    Records,
    /// A list of functions like a record's.
    Thunks,
    Function(Rc<Signature>),
}

#[derive(PartialEq)]
struct Signature {
    parameters: Vec<Ty>,
    result: Ty,
    rank: u8,
}

fn thunk() -> Ty {
    Ty::Function(Rc::new(Signature { parameters: Vec::new(), result: Ty::Int, rank: 1 }))
}

impl Ty {
    fn accepts(&self, other: &Ty) -> bool {
        match (self, other) {
            (Ty::Function(a), Ty::Function(b)) => {
                a.parameters == b.parameters && a.result == b.result && b.rank <= a.rank
            }
            _ => self == other || *self == Ty::Any,
        }
    }
}

struct Variable {
    name: String,
    ty: Ty,
    /// A loop's counter, or a recursive function.
    is_fixed: bool,
}

/// Where the code being written stands.
#[derive(Clone)]
struct Place {
    rank: u8,
    result: Option<Ty>,
    in_loop: bool,
    in_try: bool,
    nesting: u8,
}

struct Generator {
    rng: Rng,
    variables: Vec<Variable>,
    place: Place,
    names: usize,
    statements_left: usize,
    /// What this program uses. Each of these makes the analyses forget, and so hides their mistakes.
    uses_unknown_code: bool,
    uses_tasks: bool,
    uses_eval: bool,
    /// How often, in eighths, a statement is plain integer code, which value numbering knows most about.
    arithmetic: u8,
}

pub(crate) fn program(seed: u64) -> String {
    let mut rng = Rng::with_seed(seed);
    let mut generator = Generator {
        variables: Vec::new(),
        place: Place { rank: TOP, result: None, in_loop: false, in_try: false, nesting: 0 },
        names: 0,
        statements_left: rng.usize(6..30),
        uses_unknown_code: rng.u8(..4) == 0,
        uses_tasks: rng.u8(..6) == 0,
        uses_eval: rng.u8(..25) == 0,
        arithmetic: rng.u8(..6),
        rng,
    };
    let mut text = generator.declaration(Ty::Int);
    for _ in 0..generator.rng.usize(1..5) {
        let ty = generator.ty();
        text += &generator.declaration(ty);
    }
    while generator.statements_left > 0 {
        text += &generator.statement();
    }
    let has_no_cycle =
        |variable: &&Variable| matches!(variable.ty, Ty::Int | Ty::Float | Ty::Text | Ty::Ints | Ty::Counts);
    let last = generator
        .variables
        .iter()
        .filter(has_no_cycle)
        .map(|variable| format!("println({})\n", variable.name));
    text + &last.collect::<String>()
}

const INTS: &[&str] = &[
    "0",
    "1",
    "1",
    "2",
    "3",
    "5",
    "7",
    "(-1)",
    "(-2)",
    "64",
    "97",
    "9223372036854775807",
    "4611686018427387904",
];

impl Generator {
    fn one_in(&mut self, count: u8) -> bool {
        self.rng.u8(..count) == 0
    }

    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())].clone()
    }

    fn fresh(&mut self, stem: &str) -> String {
        self.names += 1;
        format!("{stem}{}", self.names)
    }

    fn declare(&mut self, name: &str, ty: Ty, is_fixed: bool) {
        self.variables.retain(|variable| variable.name != name);
        self.variables.push(Variable { name: name.to_owned(), ty, is_fixed });
    }

    /// A variable in scope, more likely a recent one.
    fn find(&mut self, wanted: impl Fn(&Variable) -> bool) -> Option<(String, Ty)> {
        let found: Vec<&Variable> = self.variables.iter().filter(|variable| wanted(variable)).collect();
        let recent = if self.rng.bool() { found.len().saturating_sub(3) } else { 0 };
        self.rng.choice(&found[recent..]).map(|variable| (variable.name.clone(), variable.ty.clone()))
    }

    fn plain_ty(&mut self) -> Ty {
        use Ty::*;
        self.pick(&[
            Int, Int, Int, Int, Float, Text, Bool, Any, Any, Bytes, Ints, Ints, Mixed, Counts, Record,
            Record, Records, Thunks,
        ])
    }

    fn ty(&mut self) -> Ty {
        if !self.one_in(3) || self.place.nesting > 2 {
            return self.plain_ty();
        }
        if self.one_in(3) {
            return thunk();
        }
        let rank = self.rng.u8(..TOP.min(self.place.rank + 1));
        let part = |this: &mut Self| if this.one_in(4) { thunk() } else { this.plain_ty() };
        let parameters = (0..self.rng.usize(..3)).map(|_| part(self)).collect();
        Ty::Function(Rc::new(Signature { parameters, result: part(self), rank }))
    }

    /// Fills a template. `$i`, `$f`, `$s`, `$b`, `$a`, `$y`, `$l`, `$m`, `$c`, `$r`, `$R` and `$T` are expressions of
    /// the types of [`Ty`] in its order, and `$t` a thunk. `@` in place of `$` asks for a variable, `$k` for a
    /// small int, and `$B` for statements. `$1` repeats the first hole. `None` if there is no such variable.
    fn fill(&mut self, template: &str, depth: u8) -> Option<String> {
        let (mut text, mut holes, mut letters) = (String::new(), Vec::<String>::new(), template.chars());
        while let Some(letter) = letters.next() {
            if letter != '$' && letter != '@' {
                text.push(letter);
                continue;
            }
            let hole = match letters.next()? {
                '{' => "${".to_owned(),
                'k' => self.rng.u8(..4).to_string(),
                'B' => self.block(),
                digit @ '1'..='9' => holes[digit as usize - '1' as usize].clone(),
                code => {
                    use Ty::*;
                    let types = [
                        Int,
                        Float,
                        Text,
                        Bool,
                        Any,
                        Bytes,
                        Ints,
                        Mixed,
                        Counts,
                        Record,
                        Records,
                        Thunks,
                        thunk(),
                    ];
                    let ty = &types["ifsbaylmcrRTt".find(code).expect("a template names a type")];
                    match letter {
                        '@' => self.find(|variable| variable.ty == *ty && !variable.is_fixed)?.0,
                        _ => self.expression(ty, depth.saturating_sub(1)),
                    }
                }
            };
            text += &hole;
            holes.push(hole);
        }
        Some(text)
    }

    fn any_of(&mut self, templates: &[&str], depth: u8) -> Option<String> {
        (0..4).find_map(|_| {
            let template = self.pick(templates);
            self.fill(template, depth)
        })
    }
}
