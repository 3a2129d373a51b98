//! The programs in `corpus/truth` and `corpus/projects`, each checked by itself.

use std::path::{Path, PathBuf};

use pretty_assertions::assert_eq;

use crate::sandbox::{Run, Sandbox};

fn cases(folder: &str) -> Vec<PathBuf> {
    let entries = Path::new(env!("CARGO_MANIFEST_DIR")).join("corpus").join(folder).read_dir().unwrap();
    let cases: Vec<PathBuf> = entries.map(|entry| entry.unwrap().path()).collect();
    assert!(cases.len() > 10);
    cases
}

fn run(arguments: &str, case: &Path) -> Run {
    Run::from(Sandbox::new(&[]).command(arguments).arg(case).output().unwrap())
}

/// The rule of each finding of a run that left nothing undone.
fn findings(case: &Path) -> Vec<String> {
    let report = run("check --format json", case).json();
    assert_eq!(report["complete"], true, "{}", case.display());
    report["findings"].as_array().unwrap().iter().map(|it| it["rule"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn no_check_reports_on_a_correct_program() {
    for case in cases("truth") {
        assert_eq!(findings(&case), [""; 0], "{}", case.display());
        if case.extension().is_some_and(|extension| extension == "yak") {
            run("audit --seeds 40", &case).exits(0);
        }
    }
}

#[test]
fn each_layout_of_a_project_shows_its_one_injection() {
    for case in cases("projects") {
        assert_eq!(findings(&case), ["command-injection"], "{}", case.display());
    }
}
