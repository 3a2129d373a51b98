//! Runs every command in the tutorial and the README, in the order of the page.
//!
//! A block whose info string has `title=FILE` is written to that file. Each command of a `console` block must print
//! what follows it, and `UPDATE_SNAPSHOTS=1` rewrites that. A command in an `sh` block or in running text must do its
//! job, or be one that `.ci/run` runs. Anything else that looks like a command fails the test.

use std::io::Read;
use std::path::Path;

use pretty_assertions::assert_eq;
use regex::Regex;

use crate::sandbox::Sandbox;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

/// The folders that the pages' commands read.
const SAMPLES: [&str; 2] = ["corpus/samples", "corpus/shop"];

/// The ways to start ssalog.
const PROGRAMS: [&str; 2] = ["ssalog ", "cargo run -q -- "];

/// The commands that a test cannot run, each with the text in `.ci/run` that does.
const RUN_BY_CI: [(&str, &str); 3] = [
    ("cargo test", "\nstep cargo test --locked\n"),
    ("cargo install --locked --path .", "\nstep installed_copy_answers --path "),
    (".ci/run", "#!/usr/bin/env bash\n"),
];

/// The columns that the README's output may take.
const README_WIDTH: usize = 100;

#[test]
fn the_tutorial_shows_what_its_commands_print() {
    check_page("docs/tutorial.md");
}

#[test]
fn the_readme_shows_what_its_commands_print() {
    let page = check_page("README.md");
    for line in page.split("```").skip(1).step_by(2).flat_map(str::lines) {
        assert!(line.chars().count() <= README_WIDTH, "too wide: {line}");
    }
}

#[test]
fn a_command_that_nothing_runs_is_an_error() {
    for (page, problem) in [
        ("Run `npm test` first.", "nothing runs `npm test`"),
        ("Run `cargo\nbench` first.", "nothing runs `cargo bench`"),
        ("Run `FAST=1 cargo test`.", "nothing runs `FAST=1 cargo test`"),
        ("Run `./configure`.", "nothing runs `./configure`"),
        ("```sh\ncargo test\nmake # all\n```", "nothing runs `make`"),
        ("```console\n$ ls\n```", "nothing runs `ls`"),
        ("```console\nssalog schema\n```", "starts with no command"),
        ("```console\n$ ssalog schema | head\n```", "needs a shell"),
        ("```bash\nssalog schema\n```", "nothing reads a `bash` block"),
        ("```\nssalog schema\n```", "nothing reads a `` block"),
        ("Run `ssalog check PATH`.", "cannot read PATH"),
        ("```sh\nssalog chek .\n```", "unrecognized subcommand"),
    ] {
        let error = replay(page).unwrap_err();
        assert!(error.contains(problem), "{page}: {error}");
    }
    let prose = "`check`, `--format sarif`, `my-rules/a.dl`, `f(a, b)` and `// expect: a` are no commands.";
    assert_eq!(replay(prose).unwrap(), prose);
}

/// Holds a page against its commands, and returns it.
fn check_page(page: &str) -> String {
    let path = Path::new(ROOT).join(page);
    let page = std::fs::read_to_string(&path).unwrap();
    assert!(page.contains("```console\n"));
    let replayed = replay(&page).unwrap_or_else(|error| panic!("{error}"));
    if std::env::var_os("UPDATE_SNAPSHOTS").is_some() {
        std::fs::write(path, &replayed).unwrap();
    } else {
        assert_eq!(page, replayed);
    }
    replayed
}

/// The page as it should read.
fn replay(page: &str) -> Result<String, String> {
    let sandbox = Sandbox::new(&[]);
    for folder in SAMPLES {
        for sample in Path::new(ROOT).join(folder).read_dir().unwrap().map(Result::unwrap) {
            sandbox.write(Path::new(folder).join(sample.file_name()), std::fs::read(sample.path()).unwrap());
        }
    }
    let replay = |(index, part): (usize, &str)| match index % 2 {
        0 => replay_prose(&sandbox, part),
        _ => replay_block(&sandbox, part),
    };
    Ok(page.split("```").enumerate().map(replay).collect::<Result<Vec<_>, _>>()?.join("```"))
}

fn replay_prose(sandbox: &Sandbox, prose: &str) -> Result<String, String> {
    // A program with arguments, perhaps after a variable, or a script by its path.
    let command = Regex::new(r"^(\$ |[A-Z_]+=|[\w.~][\w./-]* |\.[\w.]*/)").unwrap();
    for code in prose.split('`').skip(1).step_by(2).map(|code| code.replace('\n', " ")) {
        if command.is_match(&code) {
            run_unseen(sandbox, &code)?;
        }
    }
    Ok(prose.to_owned())
}

fn replay_block(sandbox: &Sandbox, block: &str) -> Result<String, String> {
    let (info, body) = block.split_once('\n').unwrap();
    match info {
        "console" => return Ok(format!("{info}\n{}", replay_session(sandbox, body)?)),
        "sh" => {
            for line in body.replace("\\\n", "").lines() {
                let command = line.split_once(" #").map_or(line, |(command, _)| command).trim();
                if !command.is_empty() && !command.starts_with('#') {
                    run_unseen(sandbox, command)?;
                }
            }
        }
        _ => match info.split_once("title=") {
            Some((_, file)) => sandbox.write(file, body),
            None => return Err(format!("nothing reads a `{info}` block")),
        },
    }
    Ok(block.to_owned())
}

/// Each command, and what it prints. A command follows `$ `, and goes on after a `\`.
fn replay_session(sandbox: &Sandbox, session: &str) -> Result<String, String> {
    if !session.starts_with("$ ") {
        return Err(format!("this block starts with no command:\n{session}"));
    }
    let mut text = String::new();
    for found in Regex::new(r"(?m)^\$ ((?:.*\\\n)*.*)\n").unwrap().captures_iter(session) {
        text += &found[0];
        let command = found[1].replace("\\\n", "");
        if ["query ", "search "].iter().any(|name| arguments(&command).is_ok_and(|it| it.starts_with(name))) {
            let run = sandbox.run_on_terminal(arguments(&command)?);
            text += &(run.err + &run.out);
            continue;
        }
        // One pipe takes both streams, in the order in which a terminal would show them.
        let (mut reader, writer) = std::io::pipe().unwrap();
        let mut child = (sandbox.command(arguments(&command)?))
            .stdout(writer.try_clone().unwrap())
            .stderr(writer)
            .spawn()
            .unwrap();
        drop(child.stdin.take());
        reader.read_to_string(&mut text).unwrap();
        child.wait().unwrap();
    }
    Ok(text)
}

/// Runs a command whose output the page does not show. It may find something, and may not fail.
fn run_unseen(sandbox: &Sandbox, command: &str) -> Result<(), String> {
    if let Some((_, step)) = RUN_BY_CI.iter().find(|(known, _)| *known == command) {
        // A packaged crate has no `.ci`.
        let is_packaged = Path::new(ROOT).join("Cargo.toml.orig").exists();
        let is_run =
            is_packaged || std::fs::read_to_string(Path::new(ROOT).join(".ci/run")).unwrap().contains(step);
        return if is_run { Ok(()) } else { Err(format!(".ci/run no longer runs `{command}`")) };
    }
    let run = sandbox.run(arguments(command)?);
    if matches!(run.code, Some(0 | 1)) { Ok(()) } else { Err(format!("`{command}` failed:\n{}", run.err)) }
}

/// What a command passes to ssalog.
fn arguments(command: &str) -> Result<&str, String> {
    let arguments = PROGRAMS.iter().find_map(|program| command.strip_prefix(program));
    let arguments = arguments.ok_or_else(|| format!("nothing runs `{command}`"))?;
    let mut unquoted = arguments.split('\'').step_by(2);
    match unquoted.any(|text| text.contains(['|', '&', ';', '<', '>', '$', '*', '(', '~'])) {
        true => Err(format!("`{command}` needs a shell")),
        false => Ok(arguments),
    }
}
