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
