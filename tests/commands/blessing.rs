//! What a baseline can accept: never a rule that was cut short, and an unusable file only while its text is the same.

use pretty_assertions::assert_eq;

use crate::corpus::{BLESS, RUN};
use crate::runs::{ENDLESS, with_endless_file};
use crate::sandbox::{RULES, Sandbox};
use crate::version_1::stored;

const CHECK: &str = "check c --rules r.dl --max-file-size 200 --baseline known";

/// Files that cannot be analysed, each for another cause, with an edit that leaves its error as it was.
fn unusable() -> [(&'static str, String, String); 3] {
    let broken = "a()\nb()\nx = )\nc()\nd()\ne()\n";
    [
        ("c/broken.yak", broken.into(), broken.replace("e()", "exec.System(e)")),
        ("c/broken.js", broken.into(), broken.replace("e()", "eval(e)")),
        ("c/large.js", "a();\n".repeat(50), "b();\n".repeat(50)),
    ]
}

#[test]
fn a_file_that_cannot_be_analysed_is_accepted_only_while_its_text_is_the_same() {
    for bless in [CHECK.to_owned(), CHECK.replace("check", "corpus run")] {
        let sandbox = Sandbox::new(&[("r.dl", RULES), ("c/a.yak", "println(1)")]);
        unusable().iter().for_each(|(path, text, _)| sandbox.write(path, text));
        sandbox.run(&format!("{bless} --bless")).exits(0);
        for (path, text, edited) in unusable() {
            sandbox.run(CHECK).exits(0).tells(&format!("{path} is not checked in full"));
            sandbox.write(path, edited);
            let run = sandbox.run(CHECK).exits(1).prints(path).tells("1 new finding, 3 in the baseline");
            run.tells(&format!("{path} cannot be analysed, and is reported again: its text has changed"));
            sandbox.run(&bless).exits(1);
            sandbox.write(path, text);
        }
        sandbox.write("c/broken.js", format!("\u{FEFF}{}", unusable()[1].1.replace('\n', "\r\n")));
        sandbox.run(CHECK).exits(0);
    }
}

#[cfg(unix)]
#[test]
fn a_broken_link_is_accepted_until_it_leads_to_a_text() {
    let sandbox = Sandbox::new(&[("r.dl", RULES), ("c/a.yak", "")]);
    std::os::unix::fs::symlink("../target", sandbox.path("c/link.js")).unwrap();
    sandbox.run(&format!("{CHECK} --bless")).exits(0);
    sandbox.run(CHECK).exits(0);
    sandbox.write("target", "x = (");
    sandbox.run(CHECK).exits(1).prints("c/link.js");
}

#[test]
fn an_entry_of_version_1_vouches_for_no_more_than_its_line() {
    let (sandbox, check) = (stored(), "check project --baseline findings.baseline");
    sandbox.run(check).exits(0);
    sandbox.write("project/broken.yak", "x = (\n\n\nexec.System(y)\n");
    sandbox.run(check).exits(1).tells("does not record its text").tells("1 new finding, 3 in the baseline");
    assert!(!sandbox.run(&format!("{check} --bless")).exits(0).err.contains("has lost"));
    sandbox.run(check).exits(0).tells("4 in the baseline");
}

#[test]
fn a_rule_that_version_1_holds_as_cut_short_hides_nothing() {
    let sandbox = Sandbox::new(&[("r.dl", &format!("{RULES}{ENDLESS}")), ("c/z.yak", "spin()")]);
    let entry = r#"finding limited 38d394c2 94c294c2 - "rule `endless` was cut short: it met a limit""#;
    sandbox.write(
        "known",
        format!("ssalog baseline, version 1\nscope findings\nroot .\nfile c/z.yak\n{entry}\nend"),
    );
    sandbox.run(&format!("{CHECK} --max-tuples 5000")).exits(2).tells("1 new finding, 0 in the baseline");
    sandbox.write("c/z.yak", "f()\n".repeat(100));
    sandbox.run(CHECK).exits(1).tells("1 new finding, 0 in the baseline");
}

#[test]
fn a_corpus_run_in_which_a_rule_was_cut_short_is_never_blessed_and_never_passes() {
    let sandbox = with_endless_file();
    let before = sandbox.read("base");
    let run = sandbox.run(&format!("{BLESS} --max-tuples 5000 -o cut")).exits(2);
    let run = run.tells("(6 ok, 1 syntax-error, 1 cut-short)").tells("the baseline is left as it was");
    run.prints("began to fail: cut-short").tells("such as z.yak, where rule `endless`");
    assert_eq!(sandbox.read("base"), before);

    // Nor does it help to take the results for a baseline, as this version or the first wrote them.
    let cut = sandbox.read("cut");
    for text in [cut.replace("version 2", "version 1").replace("z.yak cut-short", "z.yak limited"), cut] {
        sandbox.write("base", text);
        let run = sandbox.run(&format!("{RUN} --max-tuples 5000 --junit j.xml --summary s.md"));
        assert!(!run.refuses("the run is incomplete").err.contains("no differences"));
        assert!(sandbox.read("j.xml").contains("failures=\"0\" errors=\"1\""));
        assert!(sandbox.read("s.md").contains("**The run is incomplete:**"));
    }
    sandbox.run(&format!("{BLESS} --ignore endless")).exits(0).prints("ceased to fail: it was cut-short");
}

#[test]
fn merging_shards_blesses_no_rule_that_was_cut_short() {
    let sandbox = with_endless_file();
    let shard = |number| {
        sandbox.run(&format!("corpus run c --rules r.dl --max-tuples 5000 --shard {number}/2 -o {number}"))
    };
    let mut codes = [1, 2].map(|number| shard(number).code.unwrap());
    codes.sort_unstable();
    assert_eq!(codes, [0, 2]);
    sandbox.run("corpus merge 1 2 --baseline whole --bless").refuses("the run is incomplete");
    assert!(!sandbox.path("whole").exists());
}
