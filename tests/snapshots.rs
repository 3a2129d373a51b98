//! `ssalog ir` on each program of `corpus/ssa`, against the `.ir` file beside it, and on the manual's example.
//! Set `UPDATE_SNAPSHOTS=1` to rewrite those files, and read the difference.

use std::fs;
use std::path::Path;
use std::process::Command;

use pretty_assertions::assert_eq;

#[test]
fn every_construct_prints_as_recorded() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("corpus/ssa");
    let paths = fs::read_dir(&folder).unwrap().map(|entry| entry.unwrap().path());
    let programs: Vec<_> = paths.filter(|path| path.extension().is_some_and(|end| end == "yak")).collect();
    assert!(programs.len() > 15);
    for program in programs {
        let output = Command::new(env!("CARGO_BIN_EXE_ssalog"))
            .current_dir(&folder)
            .args(["ir", "--models", "../probes.toml"])
            .arg(program.file_name().unwrap())
            .output()
            .unwrap();
        assert_eq!(String::from_utf8_lossy(&output.stderr), "", "{program:?}");
        let (printed, snapshot) = (String::from_utf8(output.stdout).unwrap(), program.with_extension("ir"));
        if std::env::var_os("UPDATE_SNAPSHOTS").is_some() {
            fs::write(&snapshot, &printed).unwrap();
        }
        assert_eq!(fs::read_to_string(&snapshot).unwrap(), printed, "{program:?}");
    }
}

#[test]
fn the_listing_in_the_manual_is_what_is_printed() {
    let blocks: Vec<&str> = include_str!("../docs/ir.md").split("```").collect();
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("sum.yak"), blocks[1].trim_start_matches("yak").trim_start()).unwrap();
    let output = Command::new(env!("CARGO_BIN_EXE_ssalog"))
        .current_dir(&folder)
        .args(["ir", "sum.yak"])
        .output()
        .unwrap();
    assert_eq!(blocks[3].trim_start(), String::from_utf8(output.stdout).unwrap());
}
