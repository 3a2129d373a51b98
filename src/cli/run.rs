//! `ssalog run`: a stand-in for Soufflé's interpreter, with its flags and its files.

use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use flate2::Compression;
use flate2::write::GzEncoder;

use super::console::{self, Failed, Outcome, Verdict, fail};
use super::outputs::Outputs;
use super::subject::{RuleSize, parse_seconds};
use crate::datalog::{Channel, Evaluation, NoFacts, Program, Request, Schema, Settings, Transfer, compile};
use crate::driver::{self, database};
use crate::source::{Diagnostic, SourceMap};
use crate::workspace::{Staged, read_file_or_stream, read_stream, read_table, reason};

#[derive(clap::Args, Debug)]
pub(crate) struct Args {
    /// The Datalog program
    program: PathBuf,
    /// The folder of the `.input` files
    #[arg(short = 'F', long, value_name = "DIR", default_value = ".")]
    fact_dir: PathBuf,
    /// The folder for the `.output` files, or `-` to print them
    #[arg(short = 'D', long, value_name = "DIR", default_value = ".")]
    output_dir: PathBuf,
    /// Another folder in which to look for included files
    #[arg(short = 'I', long, value_name = "DIR")]
    include_dir: Vec<PathBuf>,
    /// Macros to define, as in "DEBUG LIMIT=10"
    #[arg(short = 'M', long = "macro", value_name = "MACROS")]
    macros: Vec<String>,
    /// How many threads share a large join; `auto` or 0 for one for each core
    #[arg(short = 'j', long, value_name = "N", default_value = "auto", value_parser = parse_jobs)]
    jobs: usize,
    /// Print no warnings
    #[arg(short = 'w', long)]
    no_warn: bool,
    /// Print the time and the tuples of each rule
    #[arg(long)]
    profile: bool,
    /// Stop rules that run longer; 0 for no limit
    #[arg(long, value_name = "SECONDS", default_value_t = 0.0, value_parser = parse_seconds)]
    max_seconds: f64,
    /// Stop rules that derive more tuples; 0 for no limit
    #[arg(long, value_name = "N", default_value_t = 50_000_000)]
    max_tuples: u64,
    #[command(flatten)]
    rule_size: RuleSize,
}

fn parse_jobs(text: &str) -> Result<usize, &'static str> {
    let jobs = if text == "auto" { Ok(0) } else { text.parse() };
    jobs.map(|it| driver::threads(Some(it).filter(|&it| it > 0)))
        .map_err(|_| "write a number of threads, or `auto`")
}

pub(crate) fn run(args: &Args) -> Outcome {
    let mut sources = SourceMap::default();
    let program = load(args, &mut sources)?;
    check_outputs(args, &program, &sources)?;
    let settings = Settings {
        max_time: (args.max_seconds > 0.0).then(|| Duration::from_secs_f64(args.max_seconds)),
        max_tuples: (args.max_tuples > 0).then_some(args.max_tuples),
        capacity: None,
        profile: args.profile,
        threads: args.jobs,
        limits: args.rule_size.limits(),
    };
    let mut evaluation = Evaluation::new(&program, &NoFacts, settings);
    for input in program.inputs() {
        read_input(args, &sources, input, &mut evaluation)?;
    }
    // Nothing is written until all is computed, so a run that fails leaves no partial results.
    let outcome = program.outputs().iter().try_for_each(|output| evaluation.size(output.relation).map(drop));
    if args.profile {
        console::tell(&evaluation.profile().render(&sources));
    }
    report(args, &sources, evaluation.warnings().iter().chain(outcome.as_ref().err()))?;
    // No file is replaced until all are written, so a full disk leaves the earlier results as they were.
    let written =
        program.outputs().iter().filter_map(|output| write_output(args, output, &evaluation).transpose());
    for (path, staged) in written.collect::<Result<Vec<_>, _>>()? {
        staged.commit().map_err(|error| cannot_write(&path, &error))?;
    }
    Ok(Verdict::Clean)
}

/// Refuses to write over the program or its facts, or to write two results to one file.
fn check_outputs(args: &Args, program: &Program, sources: &SourceMap) -> Result<(), Failed> {
    let file = |transfer: &Transfer, folder: &Path| match &transfer.channel {
        Channel::File(name) => Some(folder.join(name)),
        Channel::Standard | Channel::Size => None,
    };
    let (mut distinct, mut files) = (Vec::new(), Vec::new());
    for output in program.outputs().iter().filter(|_| args.output_dir != Path::new("-")) {
        // A directive that is only repeated loses nothing.
        let effect = (output.relation, &output.channel, &output.format);
        if !distinct.contains(&effect) {
            distinct.push(effect);
            let purpose = format!("`.output {}`", program.name(output.relation));
            files.extend(file(output, &args.output_dir).map(|path| (purpose, path)));
        }
    }
    let outputs = Outputs::new(files)?;
    outputs.spare("part of the program", sources.files().map(|(_, file)| file.path()))?;
    outputs
        .spare("an input", program.declared_inputs().iter().filter_map(|input| file(input, &args.fact_dir)))
}

fn cannot_write(path: &Path, error: &io::Error) -> Failed {
    fail(format!("cannot write {}: {}", path.display(), reason(error)))
}

/// Prints diagnostics, and fails if one is an error.
fn report<'a>(
    args: &Args,
    sources: &SourceMap,
    diagnostics: impl IntoIterator<Item = &'a Diagnostic>,
) -> Result<(), Failed> {
    let mut outcome = Ok(());
    for diagnostic in diagnostics.into_iter().filter(|diagnostic| diagnostic.is_error() || !args.no_warn) {
        console::tell(&diagnostic.render(sources, console::stderr_color()));
        if diagnostic.is_error() {
            outcome = Err(Failed);
        }
    }
    outcome
}

fn load(args: &Args, sources: &mut SourceMap) -> Result<Program, Failed> {
    let path = args.program.display().to_string();
    let text =
        read_file_or_stream(&args.program).map_err(|reason| fail(format!("cannot read {path}: {reason}")))?;
    let file = sources.add(&path, text);
    let define = |word: &str| {
        let (name, value) = word.split_once('=').unwrap_or((word, "1"));
        format!("#define {name} {value}\n")
    };
    let macros: String = args.macros.iter().flat_map(|words| words.split_whitespace()).map(define).collect();
    let prelude =
        sources.add("--macro", format!("#define __SOUFFLE__ 1\n#define RAM_DOMAIN_SIZE 64\n{macros}"));

    // A file keeps the path by which it was first reached.
    let mut known = vec![(args.program.canonicalize().unwrap_or_default(), path)];
    let mut resolve = |from: &str, name: &str| {
        let folders =
            Path::new(from).parent().into_iter().chain(args.include_dir.iter().map(PathBuf::as_path));
        let found = folders.map(|folder| folder.join(name)).find(|path| path.is_file());
        let path = found.ok_or("there is no such file beside this one, or in a folder given with -I")?;
        let real = path.canonicalize().map_err(|error| error.to_string())?;
        let first = known.iter().position(|(other, _)| *other == real).unwrap_or_else(|| {
            known.push((real, path.display().to_string()));
            known.len() - 1
        });
        Ok((known[first].1.clone(), read_file_or_stream(&path)?))
    };
    let request = Request {
        files: &[file],
        goal: None,
        prelude: Some(prelude),
        standalone: true,
        limits: args.rule_size.limits(),
        ..Request::default()
    };
    let (program, diagnostics) = compile(&Schema::default(), request, sources, &mut resolve);
    report(args, sources, &diagnostics)?;
    program.ok_or(Failed)
}

fn read_input(
    args: &Args,
    sources: &SourceMap,
    input: &Transfer,
    evaluation: &mut Evaluation<'_>,
) -> Result<(), Failed> {
    let (path, text) = match &input.channel {
        Channel::File(name) => {
            (args.fact_dir.join(name).display().to_string(), read_table(&args.fact_dir.join(name)))
        }
        _ => ("standard input".to_owned(), read_stream(io::stdin())),
    };
    match text {
        Ok(text) => {
            if let Channel::File(name) = &input.channel {
                database::check_whole(&args.fact_dir.join(name), &text).map_err(fail)?;
            }
            let mut facts = SourceMap::default();
            let file = facts.add(path, text);
            report(args, &facts, &evaluation.read(input, file, facts.file(file).text()))
        }
        Err(reason) => {
            let help =
                (!Path::new(&path).exists()).then(|| "-F names the folder of the fact files".to_owned());
            report(
                args,
                sources,
                [&Diagnostic::error(input.span, format!("cannot read {path}: {reason}")).help(help)],
            )
        }
    }
}

fn write_output(
    args: &Args,
    output: &Transfer,
    evaluation: &Evaluation<'_>,
) -> Result<Option<(PathBuf, Staged)>, Failed> {
    let mut output = output.clone();
    if args.output_dir == Path::new("-") && output.channel != Channel::Size {
        (output.channel, output.format.headers) = (Channel::Standard, true);
    }
    let Channel::File(name) = &output.channel else {
        return console::print(|out| evaluation.write(&output, out)).map(|()| None);
    };
    let path = args.output_dir.join(name);
    let write = |out: &mut dyn io::Write| {
        if !output.format.is_compressed {
            return evaluation.write(&output, out);
        }
        let mut packer = GzEncoder::new(out, Compression::default());
        evaluation.write(&output, &mut packer).and_then(|()| packer.try_finish())
    };
    let stage = |()| Staged::write(&path, |out| write(out));
    let staged = std::fs::create_dir_all(&args.output_dir)
        .and_then(stage)
        .map_err(|error| cannot_write(&path, &error))?;
    Ok(Some((path, staged)))
}
