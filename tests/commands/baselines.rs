//! Baselines as files, and `check --baseline`.

use pretty_assertions::assert_eq;

use crate::corpus::{BLESS, FILES, RUN, blessed};
use crate::sandbox::{RULES, Run, Sandbox};

/// The path and line of each finding.
fn places(run: &Run) -> Vec<String> {
    let place =
        |finding: &serde_json::Value| format!("{}:{}", finding["path"].as_str().unwrap(), finding["line"]);
    run.json()["findings"].as_array().unwrap().iter().map(place).collect()
}

#[test]
fn check_shows_only_new_findings() {
    let sandbox = Sandbox::new(&FILES);
    let check = "check c --rules r.dl --baseline known --format json";
    sandbox.run(check).refuses("there is no baseline at known");
    sandbox.run(&format!("{check} --bless")).exits(0).tells("4 written to known");
    sandbox.run(check).exits(0).tells("0 new findings, 4 in the baseline");

    sandbox.write(
        "c/a.yak",
        format!("// Moved.\nprintln(0)\nif true {{\n{}}}\n", FILES[1].1.replace('\n', "\n  ")),
    );
    sandbox.write("c/copy/lib.yak", FILES[3].1);
    assert_eq!(places(&sandbox.run(check).exits(1)), ["c/a.yak:2", "c/copy/lib.yak:2"]);
    sandbox.run("corpus run c --rules r.dl --baseline known").refuses("holds only findings");
}

#[test]
fn of_two_equal_lines_the_one_that_was_added_is_new() {
    let old = "a = () => {\n    println(1)\n}\n";
    let sandbox = Sandbox::new(&[("r.dl", RULES), ("a.yak", old)]);
    let check = "check . --rules r.dl --baseline known --format json";
    sandbox.run(&format!("{check} --bless")).exits(0);
    sandbox.write("a.yak", format!("{}{old}", old.replace("a =", "b =")));
    assert_eq!(places(&sandbox.run(check).exits(1)), ["a.yak:2"]);
    sandbox.write("a.yak", format!("{old}{}", old.replace("a =", "b =")));
    assert_eq!(places(&sandbox.run(check).exits(1)), ["a.yak:5"]);
}

#[test]
fn check_takes_a_corpus_baseline_from_any_folder() {
    let sandbox = blessed();
    let whole = sandbox.path("c");
    for paths in ["c", ".", "c/a.yak", &format!("'{}'", whole.display())] {
        sandbox.run(&format!("check {paths} --rules r.dl --baseline base")).exits(0);
    }
    let mut inside = sandbox.command("check ../a.yak --rules ../../r.dl --baseline ../../base");
    Run::from(inside.current_dir(sandbox.path("c/js")).output().unwrap()).exits(0).tells("2 in the baseline");
    sandbox.run("check c --rules r.dl --baseline base --bless").refuses("holds more than findings");

    sandbox.write("other/b.yak", "println(1)");
    sandbox
        .run("check other --rules r.dl --baseline base")
        .exits(1)
        .tells("none of the files that base lists");
}

#[test]
fn a_baseline_of_findings_says_where_its_paths_start() {
    let sandbox = Sandbox::new(&[("r.dl", RULES), ("app/a.yak", "println(1)")]);
    let run_in = |folder: &str, arguments: &str| {
        Run::from(sandbox.command(arguments).current_dir(sandbox.path(folder)).output().unwrap())
    };
    run_in("app", "check . --rules ../r.dl --baseline ci/known --bless").exits(0);
    assert!(sandbox.read("app/ci/known").contains("\nroot ..\n"));
    // Seen from its own folder, the copy has the name that the baseline lists.
    sandbox.write("app/copy/a.yak", "println(1)");
    run_in("app/copy", "check a.yak --rules ../../r.dl --baseline ../ci/known").exits(1);
    run_in("app/copy", "check ../a.yak --rules ../../r.dl --baseline ../ci/known").exits(0);

    sandbox.write("far/away/known", sandbox.read("app/ci/known"));
    run_in("app", "check a.yak --rules ../r.dl --baseline ../far/away/known").exits(0);
}

#[test]
fn a_corpus_run_gives_the_warnings_of_check() {
    let sandbox = Sandbox::new(&[("r.dl", RULES), ("c/a.yak", "println(1) // ssalog-ignore: prnt")]);
    sandbox.write("c.toml", "version = 1\n[source.ours]\npath = 'c'");
    sandbox
        .run("corpus run c --rules r.dl -o out")
        .exits(0)
        .tells("warning: a.yak:1:")
        .tells("no rule `prnt`");
    sandbox.run("corpus run c.toml --rules r.dl -o out").exits(0).tells("source `ours`: a.yak:1:");
}

#[test]
fn a_baseline_of_files_elsewhere_has_no_absolute_path() {
    let (here, there) = (Sandbox::new(&[("r.dl", RULES)]), Sandbox::new(&FILES));
    there.write("c/bad.yak", b"\xFF");
    let check = format!("check '{}' --rules r.dl --baseline known", there.path("c").display());
    here.run(&format!("{check} --bless")).exits(0);
    let known = here.read("known");
    assert!(
        known.contains("\nfile a.yak\n") && !known.contains(there.path("c").to_str().unwrap()),
        "{known}"
    );
    here.run(&check).exits(0);
}

#[test]
fn a_run_that_is_not_complete_blesses_nothing() {
    let sandbox = Sandbox::new(&FILES);
    sandbox.write("r.dl", format!("{RULES}{}", crate::runs::ENDLESS));
    sandbox.write("c/spin.yak", "spin()");
    sandbox
        .run("check c --rules r.dl --baseline known --bless --max-tuples 5000")
        .exits(2)
        .tells("left as it was");
    assert!(!sandbox.path("known").exists());
}

#[test]
fn a_baseline_that_was_saved_another_way_is_read_or_named() {
    let sandbox = blessed();
    let base = sandbox.read("base");
    for same in
        [format!("\u{FEFF}{}", base.replace('\n', "\r\n")), base.replace("\n  ", " \n\n\t").trim().into()]
    {
        sandbox.write("base", same);
        sandbox.run(RUN).exits(0);
    }
    let utf16: Vec<u8> = format!("\u{FEFF}{base}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    sandbox.write("base", utf16);
    sandbox.run(RUN).exits(0);
    for (bytes, cause, is_blessable) in [
        (b"\xFF".to_vec(), "save it as UTF-8", false),
        (
            base.replace("version 1", "version 3").into(),
            "of version 3, and this ssalog reads versions 1 to 2",
            false,
        ),
        ("{}".into(), "does not begin with `ssalog baseline, version 1`", false),
        (Vec::new(), "the file is empty", true),
        (base.replace("\nend\n", "").into(), "cut short", true),
        (
            base.replace("\nengine", "\n=======\nengine").into(),
            "base:3: the baseline is damaged: a merge",
            true,
        ),
        (base.replace("\nsetting", "\noption").into(), "unknown key `option`", true),
    ] {
        sandbox.write("base", bytes);
        sandbox.run(RUN).refuses(cause);
        sandbox.run("check c --baseline base").refuses(cause);
        sandbox.run(BLESS).exits(if is_blessable { 0 } else { 2 });
    }
}
