//! What ten times the input costs `check`, with all default rules.

use std::fs;

use crate::process::{Job, take_turns};
use crate::shapes::{LANGUAGES, shapes};
use crate::{Args, Score, print_header};

/// The sizes of each shape, in lines, roughly.
const SIZES: [usize; 2] = [4_000, 40_000];
const MAX_TIME: f64 = 13.0;
const MAX_MEMORY: f64 = 11.0;

pub fn measure(args: &Args, score: &mut Score) {
    print_header(&["Shape", "Language", "Small", "Large", "Time", "Memory"]);
    for language in LANGUAGES {
        let [small, large] = SIZES.map(|lines| shapes(language, lines));
        for ((name, small), (_, large)) in small.into_iter().zip(large) {
            if !format!("{name}, {}", language.name).contains(&args.shapes) {
                continue;
            }
            let folders = [small, large].map(|files| {
                let folder = tempfile::tempdir().expect("there is a temporary folder");
                for (index, text) in files.iter().enumerate() {
                    let path = folder.path().join(format!("{index}.{}", language.extension));
                    fs::write(path, text).expect("the program can be written");
                }
                folder
            });
            let check = || Job::new(&args.binary, "check --strict --jobs 1 --format json");
            let jobs = folders.each_ref().map(|folder| Some(check().arg(folder.path())));
            let [small, large] = take_turns(jobs, args.runs).map(|run| run.expect("it has run"));
            let ratios = [(large.cpu / small.cpu, MAX_TIME), (large.mebibytes / small.mebibytes, MAX_MEMORY)];
            let ratios = ratios.map(|(ratio, most)| score.judge(format!("{ratio:.1}"), ratio <= most));
            let costs = [small.shown(), large.shown()];
            println!("| {name} | {} | {} | {} |", language.name, costs.join(" | "), ratios.join(" | "));
        }
    }
}
