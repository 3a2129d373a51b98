//! `ssalog search`: the matches of one pattern.

use super::console::{self, Outcome, Verdict};
use super::query::{answer, needs};
use super::subject::{Subject, reject};
use crate::driver::compile_pattern;
use crate::report::table::Format;
use crate::source::Language;
use crate::workspace::discover;

#[derive(clap::Args, Debug)]
pub(super) struct Args {
    /// Code in which $name is any value and ... is any further arguments, such as 'child_process.exec($command, ...)'
    #[arg(allow_hyphen_values = true, value_parser = parse_code)]
    code: String,
    /// How to print the matches
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    subject: Subject,
}

/// A pattern may start with a hyphen, as `-1` does, so a flag that does not exist ends up here.
fn parse_code(text: &str) -> Result<String, &'static str> {
    if text.starts_with("--") { Err("`search` has no such flag") } else { Ok(text.to_owned()) }
}

/// The languages that have files among the sources, the one with the most first. A database may have any.
fn languages(subject: &Subject) -> Vec<Language> {
    let found = discover(&subject.paths()).ok().filter(|_| subject.facts.is_none());
    let count = |language: &Language| {
        found.iter().flat_map(|it| &it.inputs).filter(|it| it.language == *language).count()
    };
    let mut languages = vec![Language::JavaScript, Language::Yak];
    languages.sort_by_key(|it| std::cmp::Reverse(count(it)));
    let present = languages.iter().take_while(|it| count(it) > 0).count();
    languages.truncate(if present == 0 { languages.len() } else { present });
    languages
}

pub(super) fn run(Args { code, format, subject }: &Args) -> Outcome {
    let (present, limits) = (languages(subject), subject.settings().limits);
    let (readable, others): (Vec<_>, Vec<_>) =
        present.iter().partition(|&&it| compile_pattern(code, &[it], limits).is_ok());
    let compiled = compile_pattern(code, if readable.is_empty() { &present[..1] } else { &readable }, limits)
        .map_err(reject)?;
    for language in others.iter().filter(|_| subject.facts.is_none()) {
        console::warn(format!("this is no pattern in {}, so those files are not searched", language.name()));
    }
    let loaded = subject.load(&needs(&compiled))?;
    answer(&loaded, &compiled, *format)?;
    loaded.session.finish(Verdict::Clean)
}
