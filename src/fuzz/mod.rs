//! A seeded mutation fuzzer for each kind of text that ssalog reads, and for the stages behind its parser.
//!
//! A target panics on a fault. The number of an input decides its text, so a failure can be repeated.
//! docs/limits.md says how to start a long run.

mod mutate;
mod project;
mod targets;

use std::collections::BTreeMap;
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;

use crate::workspace::{read_text, walk};

/// Bytes in the largest sample. Small inputs find as much, sooner.
const LARGEST_SAMPLE: usize = 8 << 10;
/// Runs spent on shrinking each failure.
const SHRINK_TRIES: usize = 150;

/// A text to start from. Its name tells a target what kind of file it is.
struct Sample {
    name: String,
    text: String,
}

impl Sample {
    fn new(name: &str, text: &str) -> Sample {
        Sample { name: name.to_owned(), text: text.to_owned() }
    }

    /// The files with these extensions under the project's folders, and under `SSALOG_FUZZ_SAMPLES`.
    fn files(folders: &[&str], extensions: &[&str]) -> Vec<Sample> {
        let own = folders.iter().map(|folder| Path::new(env!("CARGO_MANIFEST_DIR")).join(folder));
        let folders = own.chain(std::env::var_os("SSALOG_FUZZ_SAMPLES").map(Into::into));
        let wanted =
            |path: &Path| path.extension().is_some_and(|found| extensions.iter().any(|it| found == *it));
        let read = |path: &Path| Some(Sample::new(path.file_name()?.to_str()?, &read_text(path).ok()?));
        let files = folders.flat_map(|folder| walk(&folder, false, wanted).files);
        files.filter_map(|path| read(&path)).filter(|sample| sample.text.len() <= LARGEST_SAMPLE).collect()
    }
}

/// The numbers of the inputs in `SSALOG_FUZZ`, which is written `FIRST..END`.
fn long_run() -> Option<Range<u64>> {
    let text = std::env::var("SSALOG_FUZZ").ok()?;
    let range = text.split_once("..").and_then(|(first, end)| Some(first.parse().ok()?..end.parse().ok()?));
    Some(range.expect("SSALOG_FUZZ is a range of numbers, such as 0..5000"))
}

/// Gives `target` the names and mutated texts of samples. It answers whether it accepted the text.
fn fuzz(kind: &str, quick: u64, samples: &[Sample], target: impl Fn(&str, &str) -> bool) {
    let attempt = |name: &str, text: &str| {
        catch_unwind(AssertUnwindSafe(|| target(name, text))).map_err(|panic| {
            let message = panic.downcast_ref::<String>().map(String::as_str);
            // Two failures are the same if they differ only in numbers and in the lines after the first.
            let message = message.or(panic.downcast_ref::<&str>().copied()).unwrap_or_default();
            message.lines().next().unwrap_or_default().replace(|c: char| c.is_ascii_digit(), "")
        })
    };
    let (long_run, latest) = (long_run(), std::env::temp_dir().join(format!("ssalog-fuzz-{kind}")));
    let numbers = long_run.clone().unwrap_or(0..quick);
    let (mut accepted, mut failures) = (0, BTreeMap::new());
    for number in numbers.clone() {
        let mut rng = fastrand::Rng::with_seed(number);
        let Sample { name, text } = &samples[rng.usize(..samples.len())];
        let mut text = text.clone();
        for _ in 0..[1, 1, 1, 2, 2, 4][rng.usize(..6)] {
            text = mutate::mutate(&text, &samples[rng.usize(..samples.len())].text, &mut rng);
        }
        if long_run.is_some() {
            // A hang or a stack overflow leaves its input here.
            std::fs::write(&latest, &text).unwrap();
        }
        match attempt(name, &text) {
            Ok(is_accepted) => accepted += u64::from(is_accepted),
            Err(cause) => {
                failures.entry(cause.clone()).or_insert_with(|| {
                    let small = mutate::shrink(text, SHRINK_TRIES, |text| {
                        attempt(name, text).as_ref() == Err(&cause)
                    });
                    format!("---- input {number}, from {name}: {cause}\n{small}\n")
                });
            }
        }
    }
    let tried = numbers.count() as u64;
    println!("{kind}: {tried} inputs from {} samples, {accepted} accepted", samples.len());
    assert!(failures.is_empty(), "\n{}", failures.into_values().collect::<String>());
    assert!(tried < quick || (1..tried).contains(&accepted), "the mutations are too weak or too strong");
}
