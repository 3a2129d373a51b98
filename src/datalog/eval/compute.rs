//! The machine's expressions, string tests and ranges.

use std::cmp::Ordering;
use std::sync::{Arc, PoisonError};

use super::budget::{Limit, MAX_SYMBOL};
use super::held::Held;
use super::machine::{JoinOutcome, Machine};
use super::plan::{Operation, Register};
use crate::datalog::functor::{
    Functor, PatternError, Test, binary, number_text, order, pattern, substring, unary,
};
use crate::datalog::rule::{Expr, Term};
use crate::datalog::store::Store;
use crate::datalog::syntax::unsupported;
use crate::datalog::types::Kind;
use crate::datalog::values::{Value, Values, Word, from_float, to_float};
use crate::source::{Diagnostic, Span, one_line};

/// How many computed patterns are kept compiled.
const MAX_PATTERNS: usize = 4096;
/// How many are kept from one evaluation to the next.
const MAX_SHARED_PATTERNS: usize = 512;

/// The values of a `range`, as Soufflé gives them.
struct Progression {
    kind: Kind,
    next: Option<i64>,
    end: i64,
    step: i64,
    /// How each value compares with the end. With a step of zero it is `Equal`, and there is one value.
    direction: Ordering,
}

impl Progression {
    fn advance(&mut self, values: &Values) -> Option<i64> {
        let (value, kind) = (self.next.take()?, self.kind);
        if self.direction.is_eq() {
            return (value != self.end).then_some(value);
        }
        // A step that overflows, or is lost in rounding, ends the range.
        let next = binary(Functor::Add, kind, value, self.step, values);
        self.next = next.filter(|&next| order(kind, value, next, values) == self.direction);
        (order(kind, value, self.end, values) == self.direction).then_some(value)
    }
}

impl<S: Held<Store>, V: Held<Values>> Machine<'_, S, V> {
    /// The raw value of an expression, if it has one.
    #[inline(always)]
    pub fn value(&mut self, expr: &Expr) -> Option<i64> {
        match expr {
            Expr::Term(Term::Var(var)) => Some(self.values.raw(self.registers[*var])),
            Expr::Term(Term::Const(word)) => Some(self.values.raw(*word)),
            Expr::Apply(functor, kind, args) => self.apply(*functor, *kind, args),
        }
    }

    fn apply(&mut self, functor: Functor, kind: Kind, args: &[Expr]) -> Option<i64> {
        match (kind, args) {
            (Kind::Number, [left, right]) => {
                binary(functor, Kind::Number, self.value(left)?, self.value(right)?, &self.values)
            }
            _ => self.apply_any(functor, kind, args),
        }
    }

    #[inline(never)]
    fn apply_any(&mut self, functor: Functor, kind: Kind, args: &[Expr]) -> Option<i64> {
        match (functor, args) {
            (Functor::Concatenate | Functor::Substring, _) => self.text(functor, args),
            (Functor::Foreign(index), _) => self.foreign(index, args),
            (Functor::ToString, [only]) if kind != Kind::Symbol => {
                let text = number_text(kind, self.value(only)?);
                Some(self.interner()?.intern(&text).into())
            }
            (_, []) => {
                self.interner()?;
                self.counter += 1;
                Some(self.counter)
            }
            (_, [only]) => unary(functor, kind, self.value(only)?, &self.values),
            (_, [first, rest @ ..]) => {
                let mut result = self.value(first)?;
                for arg in rest {
                    result = binary(functor, kind, result, self.value(arg)?, &self.values)?;
                }
                Some(result)
            }
        }
    }

    #[inline(never)]
    fn text(&mut self, functor: Functor, args: &[Expr]) -> Option<i64> {
        let mut text = String::new();
        if functor == Functor::Substring {
            let (whole, start, length) =
                (self.value(&args[0])?, self.value(&args[1])?, self.value(&args[2])?);
            text = substring(self.values.symbol(whole as Word), start, length);
        } else {
            for arg in args {
                let part = self.value(arg)?;
                text.push_str(self.values.symbol(part as Word));
                if text.len() > MAX_SYMBOL {
                    self.budget.exceed(Limit::Symbol);
                    return None;
                }
            }
        }
        self.spend(text.len() / 16).then_some(())?;
        Some(self.interner()?.intern(&text).into())
    }

    fn foreign(&mut self, index: usize, args: &[Expr]) -> Option<i64> {
        let (types, declared) = (&self.program.types, &self.program.functors[index]);
        let function = declared.function.as_ref()?;
        self.interner()?;
        let mut given = Vec::with_capacity(args.len());
        for (arg, &id) in args.iter().zip(&declared.parameters) {
            let raw = self.value(arg)?;
            given.push(self.values.primitive(raw, types[id].kind));
        }
        let problem = match ((function.call)(&declared.columns, given), types[declared.result].kind) {
            (Ok(None), _) => return None,
            (Ok(Some(Value::Number(number))), Kind::Number) => return Some(number),
            (Ok(Some(Value::Unsigned(number))), Kind::Unsigned) => return Some(number as i64),
            (Ok(Some(Value::Float(number))), Kind::Float) => return Some(from_float(number)),
            (Ok(Some(Value::Symbol(text))), Kind::Symbol) => {
                return Some(self.interner()?.intern(&text).into());
            }
            (Ok(Some(other)), _) => {
                format!("it gave `{other}`, which is no `{}`", types[declared.result].name)
            }
            (Err(problem), _) => problem,
        };
        self.budget.exceed(Limit::Refused(Diagnostic::error(
            declared.span,
            format!("`@{}` does not fit its declaration: {problem}", function.name),
        )));
        None
    }

    #[inline]
    pub fn assign(&mut self, register: Register, expr: &Expr, warning: &Option<Span>) -> bool {
        let raw = self.value(expr).and_then(|raw| self.word(raw));
        match (raw, warning) {
            (Some(word), _) => self.registers[register] = word,
            (None, Some(span)) => self.warn(*span, &|| {
                Diagnostic::warning(*span, "this has no value for some tuples, which are left out")
                    .help("it divides by zero, or converts a symbol that is not a number".to_owned())
            }),
            (None, None) => {}
        }
        raw.is_some()
    }

    /// Warns once of each place.
    #[cold]
    fn warn(&mut self, span: Span, warning: &dyn Fn() -> Diagnostic) {
        if self.interner().is_some()
            && self.budget.exceeded().is_none()
            && self.warnings.iter().all(|earlier| earlier.span != span)
        {
            self.warnings.push(warning());
        }
    }

    /// `None` if the test has no outcome, as with a malformed pattern.
    pub fn test(&mut self, test: Test, args: &[Expr; 2], span: Span) -> Option<bool> {
        let (needle, text) = (self.value(&args[0])? as Word, self.value(&args[1])? as Word);
        self.spend(8 + self.values.symbol(text).len() / 16).then_some(())?;
        if test == Test::Contains {
            return Some(self.values.symbol(text).contains(self.values.symbol(needle)));
        }
        let literal =
            self.program.patterns.get(&needle).filter(|regex| regex.is_some() || args[0].var().is_none());
        if literal.is_none() && !self.patterns.contains_key(&needle) {
            self.compile_pattern(needle, span);
        }
        let regex = literal.or_else(|| self.patterns.get(&needle))?;
        Some(regex.as_ref()?.is_match(self.values.symbol(text)))
    }

    fn compile_pattern(&mut self, symbol: Word, span: Span) {
        let text = self.values.symbol(symbol);
        let shared = || self.program.later_patterns.lock().unwrap_or_else(PoisonError::into_inner);
        let known = shared().get(text).cloned();
        let (compiled, shown) = (known.map_or_else(|| pattern(text).map(Arc::new), Ok), one_line(text, 60));
        if let Ok(regex) = &compiled
            && shared().len() < MAX_SHARED_PATTERNS
        {
            shared().insert(text.to_owned(), regex.clone());
        }
        match &compiled {
            Ok(_) => {}
            Err(PatternError::Unsupported(feature)) => {
                self.budget.exceed(Limit::Refused(unsupported(span, feature)))
            }
            Err(PatternError::Malformed(reason)) => {
                self.warn(span, &|| {
                    Diagnostic::warning(span, format!("the pattern `{shown}` is malformed: {reason}"))
                });
            }
        }
        self.spend(10_000);
        if self.patterns.len() >= MAX_PATTERNS {
            self.patterns.clear();
        }
        self.patterns.insert(symbol, compiled.ok());
    }

    fn progression(&mut self, kind: Kind, args: &[Expr]) -> Option<Progression> {
        let (start, end) = (self.value(&args[0])?, self.value(&args[1])?);
        let (step, direction) = match args.get(2) {
            Some(step) => {
                let step = self.value(step)?;
                (step, order(kind, 0, step, &self.values))
            }
            None => {
                let direction = order(kind, start, end, &self.values);
                let step = -(direction as i64);
                (if kind == Kind::Float { from_float(step as f64) } else { step }, direction)
            }
        };
        let is_defined = kind != Kind::Float || [start, end, step].iter().all(|&raw| !to_float(raw).is_nan());
        is_defined.then_some(Progression { kind, next: Some(start), end, step, direction })
    }

    pub fn is_in_range(&mut self, register: Register, kind: Kind, args: &[Expr]) -> bool {
        let Some(mut range) = self.progression(kind, args) else { return false };
        let wanted = self.values.raw(self.registers[register]);
        if let Some(start) = range.next.filter(|_| kind == Kind::Number && range.step != 0) {
            return wanted.cmp(&range.end) == range.direction
                && wanted.cmp(&start) != range.direction
                && wanted.abs_diff(start).is_multiple_of(range.step.unsigned_abs());
        }
        while let Some(value) = range.advance(&self.values).filter(|_| self.spend(1)) {
            if value == wanted {
                return true;
            }
        }
        false
    }

    pub fn each_in_range(
        &mut self,
        register: Register,
        kind: Kind,
        args: &[Expr],
        cut: bool,
        rest: &[Operation],
    ) -> JoinOutcome {
        let Some(mut range) = self.progression(kind, args) else { return JoinOutcome::Miss };
        let mut outcome = JoinOutcome::Miss;
        while let Some(value) = range.advance(&self.values) {
            let Some(word) = self.word(value) else { return JoinOutcome::Stop };
            self.registers[register] = word;
            match if self.spend(1) { self.run(rest) } else { JoinOutcome::Stop } {
                JoinOutcome::Miss => {}
                JoinOutcome::Hit if !cut => outcome = JoinOutcome::Hit,
                other => return other,
            }
        }
        outcome
    }
}
