//! `corpus`: files that fail hard, runs that are interrupted, and shards.

use pretty_assertions::assert_eq;

use crate::corpus::{BLESS, FILES, RUN, blessed};
use crate::sandbox::{RULES, Sandbox};

/// A rule that never ends on a program that calls `spin`.
pub const ENDLESS: &str = r#"
rule("endless", "note", "It counts for ever").
.decl reached(n: number)
reached(0) :- call_to(_, "spin").
reached(n + 1) :- reached(n).
finding("endless", c, "never") :- call_to(c, "spin"), reached(n), n < 0.
"#;

pub const NO_BUDGETS: &str = "--max-seconds 0 --max-tuples 0";

/// A blessed corpus, and then one more file, the smallest, on which the rules never end.
pub fn with_endless_file() -> Sandbox {
    let sandbox = Sandbox::new(&FILES);
    sandbox.write("r.dl", format!("{RULES}{ENDLESS}"));
    sandbox.write("c/z.yak", "f()");
    sandbox.run(&format!("{BLESS} {NO_BUDGETS}")).exits(0);
    sandbox.write("c/z.yak", "spin()");
    sandbox.write("c/broken.yak", "x = (     \n");
    sandbox
}

/// Runs ssalog after a shell's `ulimit`.
#[cfg(target_os = "linux")]
fn run_limited(sandbox: &Sandbox, limits: &str, arguments: &str) -> crate::sandbox::Run {
    let mut shell = std::process::Command::new("sh");
    shell.env("SSALOG_NO_CACHE", "1");
    shell.args(["-c", &format!("{limits}; exec \"$0\" {arguments}"), env!("CARGO_BIN_EXE_ssalog")]);
    shell.current_dir(sandbox.path("")).output().unwrap().into()
}

#[test]
fn a_file_that_hangs_is_recorded_and_the_run_goes_on() {
    let sandbox = with_endless_file();
    // As the largest, it is analysed first.
    sandbox.write("c/z.yak", format!("spin(){}", "\n".repeat(1000)));
    let run = sandbox.run(&format!("{BLESS} {NO_BUDGETS} --timeout 3 --jobs 1")).exits(0);
    run.prints("began to fail: timeout (it took more than 3 s").tells("(6 ok, 1 syntax-error, 1 timeout)");
    assert!(sandbox.read("base").contains("\nfile z.yak timeout "));

    // It stays accepted while its text is the same, and every report says that it was not checked.
    let again = format!("{RUN} {NO_BUDGETS} --timeout 3 --junit j.xml --summary s.md");
    sandbox.run(&again).exits(0).tells("no rule was checked on 1 file");
    assert!(sandbox.read("j.xml").contains("<skipped message=\"its status is timeout\"/>"));
    assert!(sandbox.read("s.md").contains("no rule was checked on 1 file"));
    sandbox.write("c/z.yak", "spin(); exec.System(1)");
    sandbox.run(&again).exits(1).prints("z.yak: the input changed");
}

/// The worker is held for longer than the limit, as on a machine that is busy with other things.
#[cfg(target_os = "linux")]
#[test]
fn time_in_which_a_worker_does_not_run_is_not_counted() {
    use rustix::process::{Pid, Signal, kill_process};

    let sandbox = Sandbox::new(&[("r.dl", RULES)]);
    (0..300).for_each(|number| sandbox.write(format!("c/{number}.yak"), "println(1)"));
    let mut run = sandbox.command(&format!("{BLESS} --timeout 2 --jobs 1")).spawn().unwrap();
    while std::fs::read_to_string(sandbox.path("base.journal")).unwrap_or_default().lines().count() < 2 {
        assert_eq!(run.try_wait().unwrap(), None);
        std::thread::sleep(std::time::Duration::from_millis(1));
    }
    let threads = std::fs::read_dir(format!("/proc/{}/task", run.id())).unwrap().flatten();
    let children = threads.filter_map(|thread| std::fs::read_to_string(thread.path().join("children")).ok());
    let worker = Pid::from_raw(children.collect::<String>().trim().parse().unwrap()).unwrap();
    kill_process(worker, Signal::STOP).unwrap();
    std::thread::sleep(std::time::Duration::from_millis(2500));
    kill_process(worker, Signal::CONT).unwrap();
    crate::sandbox::Run::from(run.wait_with_output().unwrap()).exits(0).tells("(300 ok)");
}

#[cfg(target_os = "linux")]
#[test]
fn a_file_that_exhausts_memory_is_recorded() {
    let sandbox = with_endless_file();
    let doubling = ".decl text(t: symbol)\ntext(\"ab\") :- call_to(_, \"spin\").\n\
                    text(cat(t, t)) :- text(t), strlen(t) < 500000.\n\
                    .decl many(t: symbol)\nmany(cat(t, to_string(n))) :- text(t), n = range(0, 100000).\n\
                    finding(\"shell\", c, t) :- call_to(c, \"spin\"), many(t), strlen(t) = 0.";
    sandbox.write("r.dl", format!("{RULES}{doubling}"));
    let run = sandbox.run(&format!("{RUN} {NO_BUDGETS} --max-memory 150M")).exits(1);
    run.prints("began to fail: out-of-memory").tells("(6 ok, 1 syntax-error, 1 out-of-memory)");
}

#[cfg(target_os = "linux")]
#[test]
fn a_file_whose_process_is_killed_is_recorded() {
    let sandbox = with_endless_file();
    let run = run_limited(&sandbox, "ulimit -t 2", &format!("{RUN} {NO_BUDGETS}")).exits(1);
    run.prints("began to fail: crashed (its process ended (signal")
        .tells("(6 ok, 1 syntax-error, 1 crashed)");
}

#[test]
fn a_run_that_is_killed_leaves_the_baseline_whole_and_resumes() {
    let sandbox = with_endless_file();
    let (before, bless) = (sandbox.read("base"), format!("{BLESS} {NO_BUDGETS} --jobs 1"));
    let mut child = sandbox.command(&bless).spawn().unwrap();
    // The title, and the six programs that end.
    let journal = || std::fs::read_to_string(sandbox.path("base.journal")).unwrap_or_default();
    while journal().matches('\n').count() < 7 {
        assert_eq!(child.try_wait().unwrap(), None);
        std::thread::sleep(std::time::Duration::from_millis(10));
    }
    child.kill().unwrap();
    child.wait().unwrap();
    assert_eq!(sandbox.read("base"), before);

    // One line is torn, and one program has changed since.
    sandbox.write("base.journal", &journal()[..journal().len() - 20]);
    sandbox.write("c/js/util.js", "exports.twice = x => x + x;\n");
    sandbox.write("c/z.yak", "f()");
    // The file with an `include` is done again too, since any file might be the one that it names.
    sandbox.run(&bless).exits(0).tells("resumed an earlier run, which had done 3 programs");
    assert!(!sandbox.path("base.journal").exists());
    sandbox.run(&format!("corpus run c --rules r.dl -o fresh {NO_BUDGETS}")).exits(0);
    assert_eq!(sandbox.read("base"), sandbox.read("fresh"));
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_loses_nothing() {
    let sandbox = blessed();
    let before = sandbox.read("base");
    sandbox.write("c/new.yak", "println(1)");
    let run = run_limited(&sandbox, "trap '' XFSZ; ulimit -f 2", BLESS);
    run.exits(2).tells("an interrupted run will start over").tells("cannot write base: file too large");
    sandbox.run(&format!("{BLESS} --junit /dev/full")).exits(2).tells("no space left on device");
    assert_eq!(sandbox.read("base"), before);

    // What was done for other rules or settings is not used.
    for other in ["--select shell", "--confidence low"] {
        assert!(!sandbox.run(&format!("{RUN} {other} --junit /dev/full")).exits(2).err.contains("resumed"));
    }
    sandbox.run(BLESS).exits(0).tells("which had done 7 programs");
}

#[test]
fn shards_merged_in_any_order_are_a_single_run() {
    let sandbox = Sandbox::new(&FILES);
    for flags in ["", "--relations call_to"] {
        sandbox.run(&format!("{BLESS} {flags}")).exits(0);
        for number in 1..=3 {
            sandbox
                .run(&format!("corpus run c --rules r.dl --shard {number}/3 -o {number} {flags}"))
                .exits(0);
            assert!(sandbox.read(number.to_string()).contains("\nfile "));
        }
        for order in ["1 2 3", "1 3 2", "2 1 3", "2 3 1", "3 1 2", "3 2 1"] {
            assert_eq!(sandbox.run(&format!("corpus merge {order}")).exits(0).out, sandbox.read("base"));
        }
    }
    sandbox.run("corpus merge 3 1 2 --baseline base --summary s.md").exits(0).tells("no differences");
    assert!(sandbox.read("s.md").contains("| `js/main.js` | 2 | "));
    sandbox.run("corpus merge 3 1 2 --baseline merged --bless").exits(0);
    assert_eq!(sandbox.read("merged"), sandbox.read("base"));
}

#[test]
fn shards_compare_their_own_files_and_merge_compares_all() {
    let sandbox = blessed();
    let shards = || (1..=8).map(|number| sandbox.run(&format!("{RUN} --shard {number}/8 -o part{number}")));
    assert!(shards().all(|run| run.code == Some(0)));

    sandbox.write("c/js/alone.ts", "export const one = (;\n");
    std::fs::remove_file(sandbox.path("c/a.yak")).unwrap();
    let out: String = shards().map(|run| run.out).collect();
    assert_eq!([out.matches("began to fail").count(), out.matches("the input is gone").count()], [1, 1]);
    let parts: String = (1..=8).map(|number| format!(" part{number}")).collect();
    let merged = sandbox.run(&format!("corpus merge --baseline base --corpus c{parts}"));
    assert_eq!(merged.exits(1).out, sandbox.run(RUN).exits(1).out);
}

#[test]
fn shards_that_do_not_make_one_run_are_refused() {
    let sandbox = blessed();
    let shard = |flags: &str| sandbox.run(&format!("corpus run c --rules r.dl --bless {flags}")).exits(0);
    shard("--shard 1/2 --baseline one");
    shard("--shard 2/2 --baseline two");
    shard("--shard 2/3 --baseline third");
    shard("--shard 2/2 --baseline selected --select shell");
    sandbox.write("c/a.yak", FILES[1].1.replace('3', "4"));
    shard("--shard 2/2 --baseline edited");
    for (shards, cause) in [
        ("two", "missing 1/2"),
        ("one two one", "shard 1/2 is given twice"),
        ("one third", "among 2 shards, and the other among 3"),
        ("one selected", "rule `print` no longer runs"),
        ("one edited", "their corpora differ"),
        ("one base", "base is not a shard"),
        ("one none", "there is no shard at none"),
    ] {
        sandbox.run(&format!("corpus merge {shards} -o whole")).refuses(cause);
    }
    assert!(!sandbox.path("whole").exists());
    sandbox.run(&format!("{BLESS} --shard 1/2")).refuses("a shard is only part of a baseline");
    sandbox.run("corpus run c --baseline one").refuses("one is only shard 1/2");
    for bad in ["0/2", "3/2", "1", "1/0", "a/b"] {
        sandbox.run(&format!("{RUN} --shard {bad}")).refuses("write K/N");
    }
}
