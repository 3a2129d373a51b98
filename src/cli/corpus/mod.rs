//! `ssalog corpus`: regression runs, and the merging of their shards.

mod ending;
mod listing;
mod pin;
mod query;
mod work;

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use clap::ValueEnum;
use itertools::Itertools;

use self::ending::Ending;
use self::listing::{Listing, Shelf};
use self::work::Work;
use super::check::{Choice, rehearse};
use super::console::{self, Failed, Outcome, Verdict, count, fail};
use super::session::Shared;
use super::subject::Budgets;
use crate::corpus::baseline::{Provenance, Scope, Status};
use crate::corpus::compare::Share;
use crate::corpus::pool::Pool;
use crate::corpus::runner::Runner;
use crate::corpus::shard::{self, Shard};
use crate::corpus::{provenance, report, sources, store, worker};
use crate::datalog;
use crate::driver::{Checks, Inspector, Settings};
use crate::source::printable;
use crate::workspace::{Staged, Tests, display_path, read_text};

#[derive(clap::Subcommand, Debug)]
pub(super) enum Command {
    /// Analyse a corpus, and compare the results with a baseline
    #[command(
        mut_arg("verbose", |flag| flag.help("List every difference in full, or without a baseline every finding")),
        mut_arg("profile", |flag| flag.help("List the slowest programs")),
        mut_arg("strict", |flag| flag.help("Exit with 2, and write no baseline, if any file fails"))
    )]
    Run(Box<RunArgs>),
    /// Join the shards of a run, and compare the whole with a baseline
    Merge(MergeArgs),
    /// Answer a goal or a pattern on each source of a corpus
    #[command(
        mut_arg("timeout", |flag| flag.help("Give up on a source that takes more CPU time; 0 for no limit")),
        mut_arg("max_memory", |flag| flag.help("Give up on a source that needs more memory (Linux only); 0 for no limit")),
        mut_arg("profile", |flag| flag.hide(true))
    )]
    Query(Box<query::Args>),
    /// Print a manifest that pins packages and repositories as they are today
    Pin(pin::Args),
}

#[derive(clap::Args, Debug)]
#[command(group = clap::ArgGroup::new("target").args(["baseline", "output"]).required(true).multiple(true))]
pub(super) struct RunArgs {
    /// A folder of sources, or a manifest that pins some
    #[arg(value_name = "DIR|MANIFEST")]
    corpus: PathBuf,
    #[command(flatten)]
    ending: Ending,
    /// Analyse only the Kth of N shares of the programs
    #[arg(long, value_name = "K/N")]
    shard: Option<Shard>,
    /// Record only these relations apart, or `none`, and fold the others into one line a file
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    relations: Vec<String>,
    /// Deal out whole sources of the manifest to the shards, so that each fetches only its own
    #[arg(long, requires = "shard", conflicts_with = "baseline")]
    by_source: bool,
    #[command(flatten)]
    work: Work,
    #[command(flatten)]
    choice: Choice,
    #[command(flatten)]
    budgets: Budgets,
    #[command(flatten)]
    shared: Shared,
}

#[derive(clap::Args, Debug)]
pub(super) struct MergeArgs {
    /// The results of every shard, in any order. Without --baseline or --output, the whole is printed
    #[arg(value_name = "SHARD", required = true)]
    shards: Vec<PathBuf>,
    #[command(flatten)]
    ending: Ending,
    #[command(flatten)]
    shelf: Shelf,
    /// Draw the findings on the sources of this corpus
    #[arg(long, value_name = "DIR|MANIFEST")]
    corpus: Option<PathBuf>,
    /// List every difference in full
    #[arg(long, short)]
    verbose: bool,
}

pub(super) fn run(command: &Command) -> Outcome {
    match command {
        Command::Run(args) => run_corpus(args),
        Command::Merge(args) => merge(args),
        Command::Query(args) => query::run(args),
        Command::Pin(args) => pin::run(args),
    }
}

fn run_corpus(args: &RunArgs) -> Outcome {
    let is_worker = std::env::var_os(worker::VARIABLE).is_some();
    if is_worker {
        worker::start_heartbeat();
    }
    let checks = args.choice.checks(
        &args.shared.config()?,
        datalog::Settings { profile: false, ..args.budgets.settings(&args.shared) },
    )?;
    let settings = args.shared.for_checks().settings()?;
    let mut provenance = args.provenance(&checks, settings.tests)?;
    let key = Inspector { checks: &checks, draw: None }.key(&settings);
    if is_worker {
        return worker::serve(worker::Task::Check(&checks), settings, key.short())
            .map(|()| Verdict::Clean)
            .map_err(fail);
    }
    let outputs = args.ending.outputs(args.journal())?;
    outputs.spare_rules(&checks)?;
    outputs.spare_settings(&args.shared)?;
    let old = args.ending.prepare(args.shard.map_or(Scope::Corpus, |shard| Scope::Shard(shard, 0)))?;
    rehearse(&checks)?;
    let chosen = args.chosen_relations()?;
    let dealt = args.shard.filter(|_| args.by_source);
    let Listing { sources, relations: in_manifest, digest } =
        args.work.shelf.list(&args.corpus, dealt, settings.max_file_size, &outputs)?;
    let (sources, unfetched) = (sources.found, sources.unfetched);
    if sources.is_empty() && dealt.is_none() {
        unfetched.iter().for_each(|(name, why)| _ = fail(format!("source `{name}`: {why}")));
        return Err(Failed);
    }
    let listed: Option<BTreeSet<String>> = chosen.or(in_manifest).map(BTreeSet::from_iter);
    if let Some(names) = &listed {
        let names = if names.is_empty() { "none".to_owned() } else { names.iter().join(",") };
        provenance.settings.insert("relations".to_owned(), names);
    }

    let run = |pool: Pool<'_>| {
        let (pool, shard) = (Pool { listed, ..pool }, args.shard.filter(|_| !args.by_source));
        Runner { pool, provenance, unfetched: &unfetched, shard, journal: args.journal() }.run()
    };
    let mut finished = args.work.with_pool(&sources, (&args.shared, &settings), key, run).map_err(fail)?;
    if let Some((shard, digest)) = dealt.zip(digest) {
        finished.baseline.scope = Scope::Shard(shard, digest);
    }
    if finished.reused > 0 {
        console::tell(&format!("took {} from the cache\n", count(finished.reused, "unchanged program")));
    }
    let new = &finished.baseline;
    if finished.resumed > 0 {
        console::tell(&format!(
            "resumed an earlier run, which had done {}\n",
            count(finished.resumed, "program")
        ));
    }
    if finished.unreported > 0 && !checks.all_roles {
        let files = count(finished.unreported, "vendored or generated file");
        console::tell(&format!("recorded no findings in {files}; --all-roles checks them\n"));
    }
    for (seconds, first, files) in report::slowest(&new.results).into_iter().filter(|_| args.shared.profile) {
        console::tell(&format!("{seconds:>8.2} s  {} ({})\n", printable(first), count(files, "file")));
    }
    let mut failing =
        new.results.files.iter().filter(|(_, file)| args.shared.strict && file.status != Status::OK);
    if let Some((path, file)) = failing.next() {
        let (files, status) = (count(1 + failing.count(), "file"), file.status.name());
        let failed = fail(format!("--strict: {files} could not be analysed, such as {path} ({status})"));
        finished.close();
        return Err(failed);
    }

    let inputs = sources::inputs(&sources);
    let shard = args.shard.filter(|_| old.as_ref().is_some_and(|old| old.scope == Scope::Corpus));
    let share = shard.map(|shard| Share { inputs: &inputs, own: &finished.own, is_first: shard.number == 1 });
    let verdict = args.ending.conclude(old.as_ref(), new, share, &sources, args.shared.verbose)?;
    let outcome = args.ending.require_complete(new).map(|()| verdict);
    finished.close();
    outcome
}

impl RunArgs {
    /// Limits on time and memory are left out: they are the machine's, and show in a file's status.
    fn provenance(&self, checks: &Checks, tests: Tests) -> Result<Provenance, Failed> {
        let shared = &self.shared;
        let numbering = shared.numbering.to_possible_value().expect("every method has a name");
        let mut settings = vec![
            ("numbering", numbering.get_name().to_owned()),
            ("max-file-size", shared.max_file_size.to_string()),
            ("max-nesting", shared.max_nesting.to_string()),
            ("max-includes", shared.max_includes.to_string()),
            ("max-access-paths", shared.max_paths.to_string()),
            ("max-tuples", self.budgets.settings(shared).max_tuples.unwrap_or(0).to_string()),
        ];
        settings.extend((tests == Tests::Linked).then(|| ("tests", "linked".to_owned())));
        settings.extend(checks.all_roles.then(|| ("all-roles", "true".to_owned())));
        settings.extend((checks.confidence != Default::default()).then(|| ("confidence", "low".to_owned())));
        let paths = shared.model_files()?;
        let models = paths.iter().map(|path| read_text(path)).collect::<Result<Vec<_>, _>>().map_err(fail)?;
        settings.extend((!models.is_empty()).then(|| ("models", provenance::digest_of(&models))));
        let settings: BTreeMap<_, _> =
            settings.into_iter().map(|(name, value)| (name.to_owned(), value)).collect();
        Ok(Provenance::new(checks, settings))
    }

    fn chosen_relations(&self) -> Result<Option<Vec<String>>, Failed> {
        match &self.relations[..] {
            [] => Ok(None),
            [only] if only == "none" => Ok(Some(Vec::new())),
            names => names.iter().map(|name| worker::listable(name.trim()).map(Some).map_err(fail)).collect(),
        }
    }

    /// Beside the file that the run is for, unless that is a stream.
    fn journal(&self) -> Option<PathBuf> {
        let is_file = |path: &&PathBuf| {
            matches!(Staged::destination(path), Ok(Some(_))) && (path.is_file() || !path.exists())
        };
        let mut name =
            self.ending.output.iter().chain(&self.ending.baseline).find(is_file)?.as_os_str().to_owned();
        name.push(self.shard.map(|shard| format!(".{}-of-{}", shard.number, shard.of)).unwrap_or_default());
        name.push(".journal");
        Some(name.into())
    }
}

fn merge(args: &MergeArgs) -> Outcome {
    let read = |path: &PathBuf| match path.exists() {
        true => store::load(path).map(|shard| (display_path(path), shard)),
        false => Err(format!("there is no shard at {}", display_path(path))),
    };
    let new = args.shards.iter().map(read).collect::<Result<_, _>>().and_then(shard::merge).map_err(fail)?;
    let outputs = args.ending.outputs(None)?;
    outputs.spare("a shard", &args.shards)?;
    let old = args.ending.prepare(Scope::Corpus)?;
    let sources = match &args.corpus {
        Some(corpus) => args.shelf.list(corpus, None, Settings::MAX_FILE_SIZE, &outputs)?.sources.found,
        None => Vec::new(),
    };
    if args.ending.baseline.is_none() && args.ending.output.is_none() {
        console::print_text(&new.to_string())?;
    }
    let verdict = args.ending.conclude(old.as_ref(), &new, None, &sources, args.verbose)?;
    args.ending.require_complete(&new).map(|()| verdict)
}
