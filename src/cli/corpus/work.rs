//! The flags by which `corpus run` and `corpus query` get their workers.

use std::time::Duration;

use super::listing::Shelf;
use crate::cli::check::wants_cache;
use crate::cli::console;
use crate::cli::session::{Shared, parse_size, progress_bar};
use crate::cli::subject::parse_seconds;
use crate::corpus::pool::Pool;
use crate::corpus::sources::Source;
use crate::driver::{self, Settings};
use crate::workspace::{Cache, Key, default_cache};

#[derive(clap::Args, Debug)]
pub(super) struct Work {
    /// Give up on a program that takes more CPU time; 0 for no limit
    #[arg(long, value_name = "SECONDS", default_value = "600", value_parser = parse_seconds)]
    timeout: f64,
    /// Give up on a program that needs more memory (Linux only); 0 for no limit
    #[arg(long, value_name = "BYTES", default_value = "8G", value_parser = parse_size)]
    max_memory: u64,
    #[command(flatten)]
    pub shelf: Shelf,
    /// Analyse everything again, and keep no result; so does SSALOG_NO_CACHE=1
    #[arg(long)]
    no_cache: bool,
}

impl Work {
    /// Runs a job on a pool, with a bar that shows its progress. `key` stands for the rules and the settings.
    pub fn with_pool<T>(
        &self,
        sources: &[Source],
        (shared, settings): (&Shared, &Settings),
        key: Key,
        job: impl FnOnce(Pool<'_>) -> T,
    ) -> T {
        let progress = progress_bar(sources.iter().map(|source| source.files.len()).sum());
        let place = self.shelf.cache.clone().or_else(default_cache);
        let place = place.filter(|_| wants_cache(self.no_cache) && !shared.profile);
        let outcome = job(Pool {
            sources,
            stamp: key.short(),
            arguments: std::env::args_os().skip(1).collect(),
            listed: None,
            roles: &settings.roles,
            jobs: driver::threads(shared.jobs),
            timeout: (self.timeout > 0.0).then(|| Duration::from_secs_f64(self.timeout)),
            max_memory: (self.max_memory > 0).then_some(self.max_memory),
            cache: place.and_then(|it| Cache::open(&it)).map(|cache| (cache, key)),
            warn: &|message| progress.suspend(|| console::warn(message)),
            progress: &|done, all| {
                progress.set_length(all as u64);
                progress.set_position(done as u64);
            },
        });
        progress.finish_and_clear();
        outcome
    }
}
