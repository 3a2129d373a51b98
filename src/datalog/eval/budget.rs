//! The limits of one evaluation. Once one is exceeded, it stays so.

use std::time::Duration;

use cpu_time::ThreadTime;

use crate::datalog::Limits;
use crate::datalog::values::Values;
use crate::source::{Diagnostic, Span};

/// The most tuples that any budget allows, so that row numbers and ids fit their words.
const MAX_TUPLES: u64 = 500_000_000;
/// The longest symbol that `cat` may make, in bytes.
pub(super) const MAX_SYMBOL: usize = 1 << 26;
/// How much work is done between two looks at the clock.
const CHECK_EVERY: u64 = 1 << 14;

/// The budgets of one evaluation, and whether to time its rules.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Settings {
    /// The budget of CPU time, which messages call `--max-seconds`. A busy machine does not use it up.
    pub max_time: Option<Duration>,
    /// The budget of derived tuples, which messages call `--max-tuples`. Each record, symbol and large
    /// number that rules make counts as a tuple too.
    pub max_tuples: Option<u64>,
    /// How many tuples a `bounded` relation takes. It refuses any more, and the evaluation goes on without them.
    pub capacity: Option<usize>,
    pub profile: bool,
    /// How many threads share a large join. With 0 or 1 no thread is started.
    pub threads: usize,
    /// What the rules are to be compiled under.
    pub limits: Limits,
}

pub(super) enum Limit {
    Time,
    Tuples,
    Symbol,
    Refused(Diagnostic),
    /// A helper has met what only the main thread can do.
    Helper,
}

#[derive(Default)]
pub(super) struct Budget {
    pub settings: Settings,
    /// Rows visited, and the like.
    pub work: u64,
    next_check: u64,
    /// The CPU time of this thread at which the budget is used up.
    deadline: Option<Duration>,
    tuples: u64,
    /// Those that were derived before the budget was last renewed.
    earlier_tuples: u64,
    max_tuples: u64,
    /// The weight of the interned values that is already counted, or that came from facts.
    weight: u64,
    exceeded: Option<Limit>,
}

fn deadline(settings: Settings) -> Option<Duration> {
    settings.max_time.map(|most| ThreadTime::now().as_duration().saturating_add(most))
}

impl Budget {
    pub fn new(settings: Settings) -> Budget {
        let max_tuples = settings.max_tuples.map_or(MAX_TUPLES, |most| most.min(MAX_TUPLES));
        Budget { settings, deadline: deadline(settings), max_tuples, ..Budget::default() }
    }

    /// Starts the clock and the count afresh. It refuses once a limit is exceeded, or a whole budget of
    /// tuples is held, so that memory stays within two budgets.
    pub fn renew(&mut self) -> bool {
        self.earlier_tuples += std::mem::take(&mut self.tuples);
        self.deadline = deadline(self.settings);
        self.exceeded.is_none() && self.earlier_tuples <= self.max_tuples
    }

    /// What is left, for one of the helpers that run at once. It has its share of the tuples, so that memory stays bounded.
    pub fn rest(&self) -> Settings {
        let max_time = self.deadline.map(|it| it.saturating_sub(ThreadTime::now().as_duration()));
        let max_tuples = Some((self.tuples_left() / self.settings.threads) as u64);
        Settings { max_time, max_tuples, threads: 0, ..self.settings }
    }

    /// Counts the CPU time that helpers have used.
    pub fn charge(&mut self, time: Duration) {
        self.deadline = self.deadline.map(|it| it.saturating_sub(time));
    }

    /// Values that were interned since the last rule ran are not the rules' doing.
    pub fn resume(&mut self, values: &Values) {
        self.weight = values.weight();
    }

    #[inline]
    pub fn spend(&mut self, work: usize, values: &Values) -> bool {
        self.work += work as u64;
        self.work < self.next_check || self.check(values)
    }

    #[cold]
    fn check(&mut self, values: &Values) -> bool {
        self.next_check = if self.exceeded.is_some() { 0 } else { self.work + CHECK_EVERY };
        if self.deadline.is_some_and(|deadline| ThreadTime::now().as_duration() >= deadline) {
            self.exceed(Limit::Time);
        }
        self.add_tuples(0, values)
    }

    pub fn add_tuples(&mut self, count: usize, values: &Values) -> bool {
        let weight = values.weight();
        self.tuples += count as u64 + weight - std::mem::replace(&mut self.weight, weight);
        if self.tuples > self.max_tuples {
            self.exceed(Limit::Tuples);
        }
        self.exceeded.is_none()
    }

    pub fn tuples_left(&self) -> usize {
        self.max_tuples.saturating_sub(self.tuples) as usize
    }

    pub fn exceed(&mut self, limit: Limit) {
        self.exceeded.get_or_insert(limit);
        self.next_check = 0;
    }

    pub fn exceeded(&self) -> Option<&Limit> {
        self.exceeded.as_ref()
    }

    /// The error for a limit that was exceeded, at the rule for `subject` that was running.
    pub fn error(&self, subject: &str, span: Span, rows: usize) -> Option<Diagnostic> {
        let (limit, help) = match self.exceeded()? {
            Limit::Time => (
                format!("the time budget of {} s", self.settings.max_time.unwrap_or_default().as_secs_f64()),
                "raise `--max-seconds`, or see with `--profile` where the time goes",
            ),
            Limit::Tuples => (
                format!("the tuple budget of {}", self.max_tuples),
                "bound the rule, as with `n < 100`, or raise `--max-tuples`",
            ),
            Limit::Symbol => {
                (format!("the symbol limit of {} MiB", MAX_SYMBOL >> 20), "bound the rule with `strlen`")
            }
            Limit::Refused(error) => return Some(error.clone()),
            Limit::Helper => unreachable!("a helper reports nothing"),
        };
        let error = Diagnostic::error(span, format!("{subject} ran past {limit}"));
        Some(error.label(span, format!("stopped here, with {rows} tuples")).help(help.to_owned()))
    }
}
