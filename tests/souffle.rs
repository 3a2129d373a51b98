//! Soufflé's own evaluation suite, from a checkout of it:
//!
//! ```text
//! SOUFFLE_TESTS=souffle/tests cargo test --release --test souffle -- --ignored --nocapture
//! ```

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

fn sorted_lines(bytes: &[u8]) -> Vec<String> {
    let mut lines: Vec<String> = String::from_utf8_lossy(bytes).lines().map(str::to_owned).collect();
    lines.sort();
    lines
}

/// The lines of each `.csv` file in a folder.
fn results(folder: &Path) -> BTreeMap<PathBuf, Vec<String>> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let read = |path: PathBuf| {
        (path.strip_prefix(folder).unwrap().to_owned(), sorted_lines(&fs::read(&path).unwrap()))
    };
    paths.filter(|path| path.extension().is_some_and(|extension| extension == "csv")).map(read).collect()
}

/// The feature for which a program is refused, if it is. Any other outcome but the expected one panics.
fn refusal(folder: &Path, name: &str) -> Option<String> {
    let written = tempfile::tempdir().unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_ssalog"));
    command.args(["run", "-w"]).arg(folder.join(format!("{name}.dl")));
    let output = command.arg("-F").arg(folder.join("facts")).arg("-D").arg(written.path()).output().unwrap();
    let stderr = String::from_utf8_lossy(&output.stderr);
    if let Some(rest) = stderr.strip_prefix("error: unsupported feature: ") {
        assert_eq!(output.status.code(), Some(2), "{name}");
        return rest.lines().next().map(str::to_owned);
    }
    assert!(output.status.success(), "{name}: {stderr}");
    assert_eq!(results(written.path()), results(folder), "{name}");
    let printed = fs::read(folder.join(format!("{name}.out"))).unwrap_or_default();
    assert_eq!(sorted_lines(&output.stdout), sorted_lines(&printed), "{name}");
    None
}

#[test]
#[ignore = "needs Soufflé's tests folder in SOUFFLE_TESTS"]
fn each_evaluation_test_gives_its_output_or_is_refused_by_name() {
    let suite =
        Path::new(&std::env::var_os("SOUFFLE_TESTS").expect("SOUFFLE_TESTS is set")).join("evaluation");
    let list = fs::read_to_string(suite.join("CMakeLists.txt")).unwrap();
    let calls = list.lines().map(str::trim).filter_map(|line| {
        line.strip_prefix("positive_test(").or(line.strip_prefix("souffle_positive_functor_test("))
    });
    let names: Vec<&str> = calls.filter_map(|arguments| arguments.split([' ', ')']).next()).collect();
    let mut passed = 0;
    for name in &names {
        match refusal(&suite.join(name), name) {
            Some(feature) => println!("{name}: refused for {feature}"),
            None => passed += 1,
        }
    }
    println!("{passed} of {} give the expected output", names.len());
    assert!(passed >= 153);
}
