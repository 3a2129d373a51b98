//! What a baseline can accept: never a rule that was cut short, and an unusable file only while its text is the same.

use pretty_assertions::assert_eq;

use crate::corpus::{BLESS, RUN};
use crate::runs::with_endless_file;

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
