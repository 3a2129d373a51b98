//! The threads that analyse programs.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Mutex;

use rayon::{BroadcastContext, Yield};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::plan::{Plan, plan};
use super::{Settings, Unit};
use crate::workspace::{Cache, Found, Key};

/// The most that `--max-nesting` can be raised to.
pub(crate) const MAX_NESTING: usize = 20_000;

/// One file may import many, and its program has several batches of checks.
const THREADS_PER_FILE: usize = 8;

/// A worker's stack is the base, and this much for each level of nesting. Untouched pages cost nothing.
const STACK_PER_LEVEL: usize = 64 << 10;
const STACK_BASE: usize = 16 << 20;

/// The most threads that `--jobs` gives.
const MAX_THREADS: usize = 1024;

/// As many as were asked for, or else one for each core.
pub(crate) fn threads(jobs: Option<usize>) -> usize {
    jobs.unwrap_or_else(|| std::thread::available_parallelism().map_or(1, usize::from)).min(MAX_THREADS)
}

/// A pool of threads whose stacks are deep enough for the front ends.
pub(crate) struct Workers(rayon::ThreadPool);

impl Workers {
    /// Starts `jobs` threads, or one for each core, and no more than so many `files` can keep busy.
    pub fn new(jobs: Option<usize>, files: usize, settings: &Settings) -> Result<Workers, String> {
        rayon::ThreadPoolBuilder::new()
            .num_threads(threads(jobs).min(files.saturating_mul(THREADS_PER_FILE)).max(1))
            .stack_size(STACK_BASE + STACK_PER_LEVEL * settings.limits.nesting)
            .build()
            .map(Workers)
            .map_err(|error| {
                format!("cannot start the worker threads: {error}; lower --jobs or --max-nesting")
            })
    }

    /// Analyses each program and hands it, with its index, to `job`. The results are in the inputs' order.
    ///
    /// If the analysis or the job panics, the job is given a unit that says so, and the others go on.
    pub fn each<'m, T: Send>(
        &self,
        found: &Found,
        settings: &'m Settings,
        job: impl Fn(usize, Unit<'m>) -> T + Sync,
    ) -> Vec<T> {
        self.each_plan(found, settings, |index, plan| attempt(plan, found, settings, |unit| job(index, unit)))
    }

    /// Likewise, but a program whose result is in the cache is not analysed. `run` stands for all that a result depends
    /// on besides its program, and `job` says whether its result may be kept.
    pub fn each_cached<'m, T: Send + Serialize + DeserializeOwned>(
        &self,
        found: &Found,
        settings: &'m Settings,
        (cache, run): (&Cache, &Key),
        job: impl Fn(Unit<'m>) -> (T, bool) + Sync,
    ) -> Vec<T> {
        self.each_plan(found, settings, |_, mut plan| {
            let key = plan.key(run, found, settings);
            if let Some(result) = key.as_ref().and_then(|key| cache.get(key)) {
                return result;
            }
            let (result, may_keep) = attempt(plan, found, settings, &job);
            if let Some(key) = key.filter(|_| may_keep) {
                cache.put(&key, &result);
            }
            result
        })
    }

    fn each_plan<T: Send>(
        &self,
        found: &Found,
        settings: &Settings,
        job: impl Fn(usize, Plan) -> T + Sync,
    ) -> Vec<T> {
        self.run(|| {
            let mut plans: Vec<_> =
                plan(found, settings, &Default::default()).into_iter().enumerate().collect();
            plans.sort_by_cached_key(|(_, plan)| {
                plan.members.iter().map(|it| it.module.text.len()).sum::<usize>()
            });
            // The largest start first, so that none is left for one thread at the end. A lone thread takes them
            // last, when no other program's modules wait in memory.
            if self.0.current_num_threads() > 1 {
                plans.reverse();
            }
            let plans = Mutex::new(plans.into_iter());
            let next = || {
                // A program that is under way is larger than those that wait, so its tasks come first.
                while rayon::yield_now() == Some(Yield::Executed) {}
                plans.lock().expect("taking a plan cannot panic").next()
            };
            let work = |_: BroadcastContext<'_>| {
                Vec::from_iter(std::iter::from_fn(next).map(|(index, plan)| (index, job(index, plan))))
            };
            let mut results = Vec::from_iter(rayon::broadcast(work).into_iter().flatten());
            results.sort_unstable_by_key(|&(index, _)| index);
            results.into_iter().map(|(_, result)| result).collect()
        })
    }

    /// Runs a task on a worker, where rayon's parallel iterators use this pool.
    pub fn run<T: Send>(&self, task: impl FnOnce() -> T + Send) -> T {
        self.0.install(task)
    }
}

fn attempt<'m, T>(plan: Plan, found: &Found, settings: &'m Settings, job: impl Fn(Unit<'m>) -> T) -> T {
    let input = &plan.first.clone();
    catch_unwind(AssertUnwindSafe(|| job(Unit::build(plan, found, settings)))).unwrap_or_else(|payload| {
        let cause = payload.downcast_ref::<String>().map(String::as_str);
        let cause = cause.or(payload.downcast_ref::<&str>().copied()).unwrap_or("a panic");
        job(Unit::crashed(input, cause))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_in_one_program_is_reported_and_the_others_go_on() {
        let (mut found, settings) = (Found::default(), Settings::default());
        found.add_text("a.yak", "").unwrap();
        found.add_text("b.yak", "").unwrap();
        let results = Workers::new(Some(2), 2, &settings).unwrap().each(&found, &settings, |index, unit| {
            assert!(index == 1 || unit.crashed, "planted");
            unit.diagnostics.first().map(|diagnostic| diagnostic.message.clone())
        });
        assert!(results[0].as_ref().unwrap().contains("a.yak: internal error: planted"));
        assert_eq!(results[1], None);
    }
}
