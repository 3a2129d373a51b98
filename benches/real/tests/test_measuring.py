from dataclasses import replace

import pytest

import applications
import call_graphs
import tables
import vulnerabilities
from build import Place
from suites import Application, Case
from tables import NO_FIGURE
from trees import Commit

SERVER = """const app = require("express")();
app.get("/", (req, res) => {
  require("child_process").exec(%s);
});
"""
VULNERABLE, FIXED = SERVER % "req.query.name", SERVER % '"ls"'
ABSENT = Commit("shop/door", "0" * 40)


def case(vulnerable, fixed=None, line=3):
    return Case(f"line {line}", "command-injection", frozenset({Place("lib/server.js", line)}), vulnerable, fixed)


def test_a_suite_is_scored_from_its_commits(trees, commit, build):
    before, after = commit({"lib/server.js": VULNERABLE}), commit({"lib/server.js": FIXED})
    cases = [case(before, after), case(before, after, line=2), case(ABSENT, line=1)]
    totals, details = vulnerabilities.measure("Suite", cases, trees, build)
    assert totals.rows["all"][:-1] == [3, "1 of 2", "1 of 1", 1, 1, 0]
    assert totals.failures == ["line 1, vulnerable tree: there is no clone of shop/door"]
    assert [cells[0] for cells in details.rows.values()] == ["detected, and quiet after the fix", "near", NO_FIGURE]


def test_a_fixed_file_that_does_not_parse_is_not_quiet(trees, commit, build):
    before, after = commit({"lib/server.js": VULNERABLE}), commit({"lib/server.js": FIXED + "let = = ;"})
    totals, _ = vulnerabilities.measure("Suite", [case(before, after)], trees, build)
    assert totals.rows["all"][1:3] == ["1 of 1", "0 of 1"]


def test_an_application_gives_counts_and_no_places(trees, commit, build):
    pinned = commit({"secret.js": VULNERABLE, "broken.js": "let = = ;", "lost.js": 'require("./nowhere");\n'})
    measured = applications.measure([Application("till", pinned), Application("door", ABSENT)], trees, build)
    cost, left, findings, calls = measured
    assert cost.rows["till"][2:] == [2, 5]
    assert left.rows["till"] == ["no", 1, 0, 1]
    assert findings.rows == {"command-injection": [1, NO_FIGURE], "all": [1, NO_FIGURE]}
    assert {*cost.rows["door"], *left.rows["door"], *calls.rows["door"], *calls.rows["all"]} == {NO_FIGURE}
    assert "secret" not in "".join(map(tables.markdown, measured))


def test_only_calls_that_are_written_in_own_code_count(trees, commit, build):
    till = """
        import { helper } from "./helper";
        import tool from "tool";
        @tool() class Till {}
        export function sell(item: any) {
          try { helper(); } finally { item.weigh(); }
          tool.ring();
          item();
          return <b>{1}</b>;
        }
    """
    files = {
        "package.json": "{}",
        "till.tsx": till,
        "helper.ts": "export function helper() {}",
        "test/till.test.ts": 'import { sell } from "../till"; sell(1); make()(); make().x();',
        "vendor/scales.js": "module.exports = (x) => x.weigh();",
    }
    counts = applications.call_counts(build, trees.unpack(commit(files)))
    assert applications.shares(counts) == [4, 50.0, 75.0]


def test_a_rule_that_is_cut_short_is_no_finding_and_no_refused_file(trees, commit, build, tmp_path):
    (tmp_path / "endless.dl").write_text("""
        rule("endless", "error", "Counts for ever").
        .decl up(n: number)
        up(0).
        up(n + 1) :- up(n).
        finding("endless", f, "below zero") :- function(f, _), up(-1).
    """)
    limited = replace(build, check_flags=["--rules", str(tmp_path / "endless.dl"), "--max-tuples", "1000"])
    report = limited.check(trees.unpack(commit({"server.js": VULNERABLE})))
    assert (report.findings, applications.undone(report)[:3]) == ([], ["no", 0, 1])


@pytest.mark.parametrize(
    ("script", "timeout", "cause"),
    [
        ("kill -KILL $$", 300, "signal 9"),
        ("echo secret.js:3 >&2; exit 101", 300, "exit 101"),
        ("exit 0", 300, "exit 0 with no report"),
        ("""echo '{"complete": true, "findings": []}'; exit 2""", 300, "calls itself complete"),
        ("sleep 600", 0.1, "timed out"),
    ],
)
def test_a_run_that_fails_has_no_figures(trees, commit, broken_build, script, timeout, cause):
    pinned, build = commit({"lib/server.js": VULNERABLE}), broken_build(script, timeout)
    cost, *others = applications.measure([Application("till", pinned)], trees, build)
    totals, _ = vulnerabilities.measure("Suite", [case(pinned)], trees, build)
    assert {cell for table in [cost, *others] for cells in table.rows.values() for cell in cells} == {NO_FIGURE}
    assert totals.rows["all"] == [1, *[NO_FIGURE] * 6]
    for [failure] in (cost.failures, totals.failures):
        assert cause in failure
        assert "secret" not in failure


def test_a_harness_that_fails_has_no_figures(build, tmp_path):
    [table] = call_graphs.measure(["no-such-library"], tmp_path, build)
    assert set(table.rows["all"]) == {NO_FIGURE}
    assert table.failures[0].startswith("exit 2")
