//! Shell completions and man pages.

use crate::sandbox::Sandbox;

#[test]
fn completions_know_the_commands_and_flags() {
    let sandbox = Sandbox::new(&[]);
    for shell in ["bash", "zsh", "fish", "elvish", "powershell"] {
        sandbox.run(&format!("completions {shell}")).exits(0).prints("merge").prints("max-memory");
    }
    sandbox.run("completions csh").refuses("possible values");
}

#[test]
fn there_is_a_man_page_for_each_command() {
    let sandbox = Sandbox::new(&[("file", "")]);
    sandbox.run("man").exits(0).prints(".TH ssalog 1").prints("ssalog\\-check(1)");
    sandbox.run("man -o share/man1").exits(0);
    assert!(sandbox.read("share/man1/ssalog-corpus-run.1").contains("\\-\\-bless"));
    sandbox.run("man -o file").refuses("cannot write to file");
}
