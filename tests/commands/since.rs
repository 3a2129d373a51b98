//! `check --since`: only what a change brings.

use std::process::Command;

use pretty_assertions::assert_eq;

use crate::sandbox::Sandbox;

const RUNS: &str = "const { exec } = require('child_process');\nexports.run = (x) => exec(x);\n";
const CALLS: &str = "const { run } = require('./run');\nrequire('express')().get('/', (req) => run('ls'));\n";
const OLD: &str = "const { exec } = require('child_process');\nrequire('express')().get('/', (req) => {\n  exec(req.query.a);\n});\n";

fn git(sandbox: &Sandbox, arguments: &str) -> String {
    let mut git = Command::new("git");
    git.args(["-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"]);
    let output = git.args(arguments.split(' ')).current_dir(sandbox.path("")).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

fn repository(more: &[(&str, &str)]) -> Sandbox {
    let sandbox = Sandbox::new(
        &[&[("app/run.js", RUNS), ("app/server.js", CALLS), ("app/old.js", OLD)], more].concat(),
    );
    for command in ["init -q", "add .", "commit -q -m first"] {
        git(&sandbox, command);
    }
    sandbox
}

fn new_in(sandbox: &Sandbox, folder: &str, rest: &str) -> Vec<String> {
    let mut command =
        sandbox.command(&format!("check --select command-injection --format json --since HEAD {rest}"));
    let run = crate::sandbox::Run::from(command.current_dir(sandbox.path(folder)).output().unwrap());
    let findings = run.json()["findings"].as_array().unwrap().clone();
    run.exits(i32::from(!findings.is_empty()));
    findings.iter().map(|it| format!("{}:{}", it["path"].as_str().unwrap(), it["line"])).collect()
}

#[test]
fn a_finding_is_new_wherever_it_lands_and_the_repository_is_left_alone() {
    let sandbox = repository(&[]);
    assert_eq!(new_in(&sandbox, "", ""), [""; 0]);
    sandbox.write("app/server.js", CALLS.replace("'ls'", "req.query.x"));
    sandbox.write("app/old.js", format!("\n\n{OLD}"));
    sandbox.write("new.js", OLD);
    let state = || (std::fs::read(sandbox.path(".git/index")).unwrap(), git(&sandbox, "count-objects"));
    let before = state();
    assert_eq!(new_in(&sandbox, "", ""), ["app/run.js:2", "new.js:3"]);
    assert_eq!(new_in(&sandbox, "app", ""), ["run.js:2"]);
    assert_eq!(new_in(&sandbox, "app", "../new.js old.js"), ["../new.js:3"]);
    assert_eq!(state(), before);
}

#[test]
fn a_second_flow_to_a_reported_sink_is_new_and_a_reworded_one_is_not() {
    let calls = CALLS.replace("'ls'", "req.query.x");
    let sandbox = repository(&[("app/server.js", &calls)]);
    sandbox.write("app/server.js", calls.replace("req.query.x", "req.body.other"));
    assert_eq!(new_in(&sandbox, "", ""), [""; 0]);
    sandbox.write("app/server.js", &calls);
    sandbox.write("app/more.js", calls.replace("req.query.x", "req.body.y"));
    assert_eq!(new_in(&sandbox, "", ""), ["app/run.js:2"]);
    let run = sandbox.run("check --select command-injection --since HEAD").exits(1);
    let run = run.prints("by a new flow").prints("run(req.body.y)").prints("the new flow starts here");
    assert!(!run.out.contains("req.query.x"));
    // Mending the old flow does not pay for the new one. Moving it to another file makes none.
    sandbox.write("app/server.js", CALLS);
    assert_eq!(new_in(&sandbox, "", ""), ["app/run.js:2"]);
    sandbox.write("app/more.js", &calls);
    assert_eq!(new_in(&sandbox, "", ""), [""; 0]);
}

#[test]
fn only_new_findings_of_low_confidence_are_counted() {
    let guessed = OLD.replace("req.query.a", "unknown(req.query.a)");
    let sandbox = repository(&[("a.js", &guessed)]);
    sandbox.write("b.js", &guessed);
    sandbox.run("check --select command-injection --since HEAD").exits(0).tells("left out 1 finding of low");
}

#[test]
fn it_follows_a_file_that_has_moved() {
    let sandbox = repository(&[]);
    std::fs::remove_file(sandbox.path("app/old.js")).unwrap();
    sandbox.write("lib/moved é.js", OLD.replace("});", "  exec(req.query.b);\n});"));
    assert_eq!(new_in(&sandbox, "", ""), ["lib/moved é.js:4"]);
    assert_eq!(new_in(&sandbox, "", "lib"), ["lib/moved é.js:4"]);
}

#[test]
fn a_removed_comment_and_a_changed_broken_file_are_new() {
    let silenced = OLD.replace("a);", "a); // ssalog-ignore: command-injection");
    let sandbox = repository(&[("b.js", &silenced), ("broken.js", "let = (\n")]);
    assert_eq!(new_in(&sandbox, "", ""), [""; 0]);
    sandbox.write("b.js", OLD);
    sandbox.write("broken.js", "let = (\neval(x)\n");
    assert_eq!(Vec::from_iter(new_in(&sandbox, "", "").iter().map(|it| &it[..2])), ["b.", "br"]);
}

#[test]
fn a_flow_into_an_ignored_file_is_not_new() {
    let calls = CALLS.replace("'ls'", "req.query.x");
    let sandbox = repository(&[(".gitignore", "run.js\n"), ("app/server.js", &calls)]);
    sandbox
        .run("check --select command-injection --since HEAD")
        .exits(0)
        .tells("0 new findings, 2 already in HEAD");
}

#[test]
fn before_the_first_commit_all_is_new() {
    let sandbox = Sandbox::new(&[("old.js", OLD)]);
    git(&sandbox, "init -q");
    assert_eq!(new_in(&sandbox, "", ""), ["old.js:3"]);
}

#[test]
fn a_missing_commit_is_an_error_that_says_what_to_fetch() {
    let sandbox = repository(&[]);
    git(&sandbox, "commit -q --allow-empty -m second");
    git(&sandbox, &format!("clone -q --depth 1 file://{} shallow", sandbox.path("").display()));
    sandbox.run("check shallow --since HEAD~1").refuses("shallow, so fetch it with `git fetch --unshallow`");
    sandbox.run("check shallow --since origin/x").refuses("`git fetch origin x:refs/remotes/origin/x`");
    sandbox.run("check app --since=--output=x").refuses("no commit `--output=x`");
    Sandbox::new(&[("a.js", "")]).run("check --since HEAD").refuses("not a git repository");
}

#[test]
fn a_committed_link_does_not_lead_to_the_files_of_today() {
    let sandbox = repository(&[]);
    std::os::unix::fs::symlink(sandbox.path("app"), sandbox.path("link")).unwrap();
    for command in ["add .", "commit -q -m link"] {
        git(&sandbox, command);
    }
    sandbox.write("app/server.js", CALLS.replace("'ls'", "req.query.x"));
    assert_eq!(new_in(&sandbox, "", "link"), ["link/run.js:2"]);
}

#[test]
fn ignored_settings_and_installed_links_steer_the_commit_too() {
    for specifier in ["@own/run", "alias/run"] {
        let calls = CALLS.replace("'ls'", "req.query.x").replace("./run", specifier);
        let sandbox = repository(&[
            (".gitignore", "node_modules\ntsconfig.json\n"),
            (
                "tsconfig.json",
                r#"{ "compilerOptions": { "allowJs": true, "paths": { "alias/*": ["./app/*"] } } }"#,
            ),
            ("app/server.js", &calls),
            ("run/index.js", RUNS),
            ("node_modules/@own/.keep", ""),
        ]);
        std::os::unix::fs::symlink("../../run", sandbox.path("node_modules/@own/run")).unwrap();
        let mut command = sandbox.command("check .. --select command-injection --since HEAD");
        command.current_dir(sandbox.path("app")).env("GIT_DIR", "../.git").env("GIT_WORK_TREE", "..");
        crate::sandbox::Run::from(command.output().unwrap())
            .exits(0)
            .tells("0 new findings, 2 already in HEAD");
    }
}
