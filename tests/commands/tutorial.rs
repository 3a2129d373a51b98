//! Runs the tutorial and the README. A block whose info string has `title=FILE` is written to that file, and each
//! command of a `console` block must print what follows it. `UPDATE_SNAPSHOTS=1` rewrites the pages.

use std::io::Read;
use std::path::Path;

use pretty_assertions::assert_eq;

use crate::sandbox::Sandbox;

#[test]
fn the_tutorial_shows_what_its_commands_print() {
    check_page("docs/tutorial.md", "$ ssalog ");
}

#[test]
fn the_readme_shows_what_its_command_prints() {
    check_page("README.md", "$ cargo run -q -- ");
}

/// `prompt` is what stands before the arguments of each command.
fn check_page(page: &str, prompt: &str) {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let sandbox = Sandbox::new(&[]);
    for sample in root.join("corpus/samples").read_dir().unwrap().map(Result::unwrap) {
        sandbox.write(
            Path::new("corpus/samples").join(sample.file_name()),
            std::fs::read(sample.path()).unwrap(),
        );
    }
    let path = root.join(page);
    let page = std::fs::read_to_string(&path).unwrap();
    assert!(page.contains(&format!("```console\n{prompt}")));
    let replay = |(index, part): (usize, &str)| {
        if index % 2 == 1 { replay(&sandbox, prompt, part) } else { part.to_owned() }
    };
    let replayed = page.split("```").enumerate().map(replay).collect::<Vec<_>>().join("```");
    if std::env::var_os("UPDATE_SNAPSHOTS").is_some() {
        std::fs::write(path, replayed).unwrap();
    } else {
        assert_eq!(page, replayed);
    }
}

/// A fenced block as it should read.
fn replay(sandbox: &Sandbox, prompt: &str, block: &str) -> String {
    let (info, body) = block.split_once('\n').unwrap();
    if let Some((_, file)) = info.split_once("title=") {
        sandbox.write(file, body);
    }
    if info != "console" {
        return block.to_owned();
    }
    let mut text = format!("{info}\n");
    for arguments in body.lines().filter_map(|line| line.strip_prefix(prompt)) {
        text += &format!("{prompt}{arguments}\n");
        // One pipe takes both streams, in the order in which a terminal would show them.
        let (mut reader, writer) = std::io::pipe().unwrap();
        let mut child =
            sandbox.command(arguments).stdout(writer.try_clone().unwrap()).stderr(writer).spawn().unwrap();
        reader.read_to_string(&mut text).unwrap();
        child.wait().unwrap();
    }
    text
}
