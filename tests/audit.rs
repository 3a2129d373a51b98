//! `ssalog audit`, as its users run it.

use std::path::Path;
use std::process::{Command, Output};

use pretty_assertions::assert_eq;

const SAMPLES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/corpus/run");

fn audit(path: impl AsRef<Path>, flags: &[&str]) -> Output {
    Command::new(env!("CARGO_BIN_EXE_ssalog")).arg("audit").arg(path.as_ref()).args(flags).output().unwrap()
}

fn text(bytes: &[u8]) -> &str {
    std::str::from_utf8(bytes).unwrap()
}

#[test]
fn print_reproduces_each_sample() {
    let paths = std::fs::read_dir(SAMPLES).unwrap().map(|entry| entry.unwrap().path());
    let scripts: Vec<_> =
        paths.filter(|path| path.extension().is_some_and(|ending| ending == "yak")).collect();
    assert!(scripts.len() >= 40);
    for script in scripts {
        let (output, expected) =
            (audit(&script, &["--print"]), std::fs::read(script.with_extension("out")).unwrap());
        assert_eq!(text(&output.stdout), text(&expected), "{}", script.display());
        assert!(output.status.success(), "{}", text(&output.stderr));
    }
}

/// Audits a script in a folder of its own, which is also the working directory.
fn audit_text(script: &str, flags: &[&str]) -> (Output, tempfile::TempDir) {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("script.yak"), script).unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_ssalog"));
    let output = command.current_dir(&folder).args(["audit", "script.yak"]).args(flags).output().unwrap();
    (output, folder)
}

#[test]
fn the_samples_violate_no_fact_and_json_has_the_totals() {
    let output = audit(SAMPLES, &["--format", "json", "--optimize"]);
    let report: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
    let total = |key: &str| report[key].as_u64().unwrap();
    assert_eq!((output.status.code(), total("violations")), (Some(0), 0), "{report:#}");
    assert!(total("facts_checked") > 5000);
    assert!(
        total("blocks_reached") <= total("blocks") && total("blocks_reached") * 10 >= total("blocks") * 8
    );
}

#[test]
fn the_report_is_the_same_for_any_thread_count() {
    let [one, three] =
        ["1", "3"].map(|jobs| audit(SAMPLES, &["--format", "json", "--seeds", "2", "--jobs", jobs]));
    assert_eq!(text(&one.stdout), text(&three.stdout));
}

#[test]
fn print_shows_only_the_scripts_own_output_and_why_it_ended() {
    let (output, _) = audit_text("func unused() { println(2) }\nprintln(1)\npanic(\"stop\")", &["--print"]);
    assert_eq!((output.status.code(), text(&output.stdout)), (Some(0), "1\n"));
    let report = text(&output.stderr);
    assert!(report.contains("script.yak:3:1: the script ended with an uncaught error: stop"), "{report}");
    assert!(report.contains("0 violations"), "{report}");
}

#[test]
fn a_violation_is_drawn_on_its_source_and_exits_with_1() {
    let models = tempfile::Builder::new().suffix(".toml").tempfile().unwrap();
    let lie =
        "language = \"yak\"\n[functions]\nsprint = { type = \"(...any) -> int\", effect = \"reads\" }\n";
    std::fs::write(&models, lie).unwrap();
    let (output, _) = audit_text("println(sprint(1))", &["--models", models.path().to_str().unwrap()]);
    let report = text(&output.stdout);
    assert_eq!(output.status.code(), Some(1));
    assert!(report.contains("type_of: this gave \"1\", but its type is `int`"), "{report}");
    assert!(report.contains("script.yak:1:9") && report.contains("println(sprint(1))"), "{report}");
}

#[test]
fn a_script_cannot_touch_files() {
    let (output, folder) = audit_text("file.Save(\"made.txt\", \"x\")\nos.Remove(\"script.yak\")", &[]);
    let names: Vec<_> = std::fs::read_dir(&folder).unwrap().map(|entry| entry.unwrap().file_name()).collect();
    assert_eq!((output.status.code(), names), (Some(0), vec!["script.yak".into()]));
}

#[test]
fn a_run_that_is_abandoned_names_its_budget() {
    let (output, _) = audit_text("for {}", &["--max-steps", "100"]);
    assert!(text(&output.stdout).contains("4 runs of 1 program: 4 max-steps"), "{}", text(&output.stdout));
}

#[test]
fn nothing_to_audit_is_not_a_clean_audit() {
    let (output, _) = audit_text("x = (", &[]);
    assert_eq!((output.status.code(), text(&output.stdout)), (Some(2), ""));
}
