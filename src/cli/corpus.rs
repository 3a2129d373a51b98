//! `ssalog corpus`: regression runs, and the merging of their shards.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::ValueEnum;

use super::check::{Choice, rehearse};
use super::console::{self, Failed, Outcome, Verdict, count, fail};
use super::outputs::{Outputs, replaceable_by_report};
use super::session::{Shared, parse_size, progress_bar};
use super::subject::{Budgets, parse_seconds};
use crate::corpus::baseline::{Baseline, Provenance, Scope, Status};
use crate::corpus::compare::{Comparison, Share};
use crate::corpus::manifest::Manifest;
use crate::corpus::runner::Runner;
use crate::corpus::shard::{self, Shard};
use crate::corpus::sources::{self, Lister, Source};
use crate::corpus::{provenance, report, store, worker};
use crate::driver::{Checks, Language, Settings, Staged, Tests, display_path, read_text};
use crate::source::{SourceMap, printable};

#[derive(clap::Subcommand, Debug)]
pub(super) enum Command {
    /// Analyse a corpus, and compare the results with a baseline
    #[command(
        mut_arg("verbose", |flag| flag.help("List every difference in full")),
        mut_arg("profile", |flag| flag.help("List the slowest programs")),
        mut_arg("strict", |flag| flag.help("Exit with 2, and write no baseline, if any file fails"))
    )]
    Run(Box<RunArgs>),
    /// Join the shards of a run, and compare the whole with a baseline
    Merge(MergeArgs),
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
    /// Give up on a program that takes more CPU time; 0 for no limit
    #[arg(long, value_name = "SECONDS", default_value = "600", value_parser = parse_seconds)]
    timeout: f64,
    /// Give up on a program that needs more memory (Linux only); 0 for no limit
    #[arg(long, value_name = "BYTES", default_value = "8G", value_parser = parse_size)]
    max_memory: u64,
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
    /// Draw the findings on the sources of this corpus
    #[arg(long, value_name = "DIR|MANIFEST")]
    corpus: Option<PathBuf>,
    /// List every difference in full
    #[arg(long, short)]
    verbose: bool,
}

/// What both commands do with their results.
#[derive(clap::Args, Debug)]
struct Ending {
    /// The recorded results to compare with
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    /// Accept the differences: write the baseline
    #[arg(long, requires = "baseline")]
    bless: bool,
    /// Write the results here, as a baseline or a shard of one
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Write a JUnit XML report, with a test case for each file
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Write a Markdown summary, with the slowest programs
    #[arg(long, value_name = "FILE")]
    summary: Option<PathBuf>,
    /// Keep fetched sources here [default: ~/.cache/ssalog]
    #[arg(long, value_name = "DIR")]
    cache: Option<PathBuf>,
}

pub(super) fn run(command: &Command) -> Outcome {
    match command {
        Command::Run(args) => run_corpus(args),
        Command::Merge(args) => merge(args),
    }
}

fn run_corpus(args: &RunArgs) -> Outcome {
    let is_worker = std::env::var_os(worker::VARIABLE).is_some();
    if is_worker {
        worker::start_heartbeat();
    }
    let checks = args.choice.checks(&args.shared.config()?, args.budgets.settings(false))?;
    let settings = args.shared.for_checks().settings()?;
    let mut provenance = args.provenance(&checks, settings.tests)?;
    let stamp = provenance.stamp(&checks);
    if is_worker {
        return worker::serve(&checks, settings, stamp).map(|()| Verdict::Clean).map_err(fail);
    }
    let outputs = args.ending.outputs(args.journal())?;
    outputs.spare_rules(&checks)?;
    outputs.spare_settings(&args.shared)?;
    let old = args.ending.prepare(args.shard.map_or(Scope::Corpus, |shard| Scope::Shard(shard, 0)))?;
    rehearse(&checks)?;
    let chosen = args.chosen_relations()?;
    let (sources, in_manifest) = args.ending.list(&args.corpus, settings.max_file_size, &outputs)?;
    let listed: Option<BTreeSet<String>> = chosen.or(in_manifest).map(BTreeSet::from_iter);
    if let Some(names) = &listed {
        let names =
            if names.is_empty() { "none".to_owned() } else { Vec::from_iter(names.clone()).join(",") };
        provenance.settings.insert("relations".to_owned(), names);
    }

    let progress = progress_bar(sources.iter().map(|source| source.files.len()).sum());
    let runner = Runner {
        sources: &sources,
        provenance,
        stamp,
        arguments: std::env::args_os().skip(1).collect(),
        listed,
        roles: &settings.roles,
        shard: args.shard,
        jobs: args.shared.jobs.unwrap_or_else(|| std::thread::available_parallelism().map_or(1, usize::from)),
        timeout: (args.timeout > 0.0).then(|| Duration::from_secs_f64(args.timeout)),
        max_memory: (args.max_memory > 0).then_some(args.max_memory),
        journal: args.journal(),
        warn: &|message| progress.suspend(|| console::warn(message)),
        progress: &|done, programs| {
            progress.set_length(programs as u64);
            progress.set_position(done as u64);
        },
    };
    let finished = runner.run();
    progress.finish_and_clear();
    let finished = finished.map_err(fail)?;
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
            ("max-tuples", self.budgets.settings(false).max_tuples.unwrap_or(0).to_string()),
        ];
        settings.extend((tests == Tests::Linked).then(|| ("tests", "linked".to_owned())));
        settings.extend(checks.all_roles.then(|| ("all-roles", "true".to_owned())));
        let models: Result<Vec<String>, String> =
            shared.model_files()?.iter().map(|path| read_text(path)).collect();
        let models = models.map_err(fail)?;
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
        Some(corpus) => args.ending.list(corpus, Settings::MAX_FILE_SIZE, &outputs)?.0,
        None => Vec::new(),
    };
    if args.ending.baseline.is_none() && args.ending.output.is_none() {
        console::print_text(&new.to_string())?;
    }
    let verdict = args.ending.conclude(old.as_ref(), &new, None, &sources, args.verbose)?;
    args.ending.require_complete(&new).map(|()| verdict)
}

impl Ending {
    /// The baseline is among them even without `--bless`, since no other may take its place.
    fn outputs(&self, journal: Option<PathBuf>) -> Result<Outputs, Failed> {
        let named = [
            ("--baseline", &self.baseline),
            ("--output", &self.output),
            ("--junit", &self.junit),
            ("--summary", &self.summary),
            ("the journal", &journal),
        ];
        Outputs::new(named.into_iter().filter_map(|(purpose, path)| Some((purpose, path.clone()?))))
    }

    /// Makes sure, before any work, that the results may go where they are to. Gives the baseline to compare with.
    fn prepare(&self, scope: Scope) -> Result<Option<Baseline>, Failed> {
        self.junit.iter().chain(&self.summary).try_for_each(|path| replaceable_by_report(path))?;
        self.output.as_ref().map(|path| store::replaceable(path, scope)).transpose().map_err(fail)?;
        let Some(path) = &self.baseline else { return Ok(None) };
        let old = if self.bless { store::replaceable(path, scope) } else { store::load(path).map(Some) };
        let Some(old) = old.map_err(fail)? else { return Ok(None) };
        let misfit = match (old.scope, scope) {
            (Scope::Corpus, _) => return Ok(Some(old)),
            (Scope::Shard(was, _), Scope::Shard(is, _)) if was == is => return Ok(Some(old)),
            _ if self.bless => return Ok(None),
            (Scope::Shard(shard, _), _) => {
                format!("is only shard {shard}; join the shards with `ssalog corpus merge`")
            }
            (Scope::Findings, _) => {
                "holds only findings, for `check --baseline`; --bless replaces it".to_owned()
            }
        };
        Err(fail(format!("{} {misfit}", display_path(path))))
    }

    /// The sources of a corpus, fetched if need be, and the relations that its manifest lists.
    fn list(
        &self,
        corpus: &Path,
        max_file_size: u64,
        outputs: &Outputs,
    ) -> Result<(Vec<Source>, Option<Vec<String>>), Failed> {
        let lister = Lister {
            cache: self.cache.as_deref(),
            max_file_size,
            tell: &|news| console::tell(&format!("{}\n", printable(news))),
            warn: &|message| console::warn(message),
        };
        let spared = |listed: Result<Vec<Source>, String>| {
            let listed = listed.map_err(fail)?;
            outputs.spare("a source", sources::paths(&listed)).map(|()| listed)
        };
        if corpus.is_dir() {
            return Ok((spared(lister.folder(corpus))?, None));
        }
        if Language::of(corpus).is_some() {
            return Err(fail(format!(
                "{} is one source file; name a folder or a manifest",
                display_path(corpus)
            )));
        }
        let mut map = SourceMap::default();
        let file = map.add(display_path(corpus), read_text(corpus).map_err(fail)?);
        let manifest = std::path::absolute(corpus).unwrap_or_else(|_| corpus.to_owned());
        let folder = manifest.parent().unwrap_or(&manifest);
        let manifest = Manifest::parse(map.file(file).text(), folder).map_err(|mistake| {
            console::show(&[mistake], &map);
            Failed
        })?;
        outputs.spare("the manifest", [corpus])?;
        outputs.spare("an archive of the corpus", manifest.archives())?;
        Ok((spared(lister.manifest(&manifest))?, manifest.relations))
    }

    /// Reports the differences, and writes the files. The baseline comes last, so a run that fails leaves it alone.
    fn conclude(
        &self,
        old: Option<&Baseline>,
        new: &Baseline,
        share: Option<Share<'_>>,
        sources: &[Source],
        everything: bool,
    ) -> Outcome {
        for (program, effort) in &new.results.efforts {
            effort.failure.iter().for_each(|why| console::warn(format!("no results for {program}: {why}")));
        }
        new.results.remarks.iter().for_each(console::warn);
        let comparison = Comparison::new(old, new, share);
        console::print_text(
            &report::Text { sources, color: console::stdout_color(), everything }.render(&comparison),
        )?;
        let save = |path: Option<&PathBuf>, text: &dyn Fn() -> String| {
            path.map_or(Ok(()), |path| store::save(path, &text())).map_err(fail)
        };
        save(self.junit.as_ref(), &|| report::junit(&comparison))?;
        save(self.summary.as_ref(), &|| report::markdown(&comparison))?;
        save(self.output.as_ref(), &|| new.to_string())?;
        let is_complete = new.results.undone().next().is_none();
        save(self.baseline.as_ref().filter(|_| self.bless && is_complete), &|| new.to_string())?;

        let say = |line: String| console::tell(&format!("{}\n", printable(&line)));
        say(format!("ran {}", report::overview(&new.results)));
        if comparison.deferred > 0 {
            say(format!(
                "{} that other files include can only be compared by `merge`",
                count(comparison.deferred, "file")
            ));
        }
        self.output.iter().for_each(|path| say(format!("wrote {}", display_path(path))));
        report::without_results(&new.results).into_iter().for_each(console::warn);
        let Some(baseline) = self.baseline.as_deref().map(display_path) else { return Ok(Verdict::Clean) };
        let differs = !comparison.changes.is_empty();
        if !is_complete {
            if differs {
                say(format!("differences from {baseline} in {}", comparison.balance()));
            }
            return Ok(Verdict::Found);
        }
        say(match (self.bless, differs, &comparison.drift[..]) {
            (true, true, _) => format!("wrote {baseline}, accepting differences in {}", comparison.balance()),
            (true, false, _) => format!("wrote {baseline}"),
            (false, true, _) => {
                format!("differences from {baseline} in {}; --bless accepts them", comparison.balance())
            }
            (false, false, []) => format!("no differences from {baseline}"),
            (false, false, [first, _, _, rest @ ..]) => {
                format!("no differences from {baseline}, though {first}, and {} more changed", rest.len() + 2)
            }
            (false, false, drift) => {
                format!("no differences from {baseline}, though {}", drift.join(", and "))
            }
        });
        Ok(if differs && !self.bless { Verdict::Found } else { Verdict::Clean })
    }

    /// Fails a run that left work undone, whatever the baseline says.
    fn require_complete(&self, new: &Baseline) -> Result<(), Failed> {
        let Some(undone) = report::undone(&new.results) else { return Ok(()) };
        let kept = if self.bless { ", and the baseline is left as it was" } else { "" };
        Err(fail(format!("the run is incomplete{kept}: {undone}")))
    }
}
