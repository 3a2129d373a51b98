import pytest

import patterns
import scoring
import suites
from build import Finding, Place, Report
from trees import Package

MARKED = Place("zip.js", 7)
CASE = suites.Case("zip", "path-traversal", frozenset({MARKED}), Package("zip", "1.0.0"), None)
HIT = Finding("zip-slip", MARKED)


@pytest.mark.parametrize(
    ("findings", "detected", "near", "other"),
    [
        ([], False, False, 0),
        ([HIT], True, False, 0),
        ([HIT, Finding("path-traversal", Place("zip.js", 8))], True, False, 1),
        ([Finding("command-injection", MARKED)], False, False, 1),
        ([Finding("dead-store", MARKED)], False, False, 0),
        ([Finding("zip-slip", Place("zip.js", 8))], False, True, 1),
        ([Finding("zip-slip", Place("write.js", 7))], False, False, 1),
        ([Finding("zip-slip", Place("write.js", 7), frozenset({MARKED}))], False, True, 1),
    ],
)
def test_only_a_rule_of_the_class_on_a_marked_line_detects(findings, detected, near, other):
    report = Report(findings)
    assert bool(scoring.detections(CASE, report)) == detected
    assert scoring.is_near(CASE, report) == near
    assert scoring.other_findings(CASE, report) == other


@pytest.mark.parametrize(
    ("fixed", "quiet"),
    [
        (Report([]), True),
        (Report([Finding("zip-slip", Place("write.js", 1))]), True),
        (Report([Finding("zip-slip", Place("zip.js", 12))]), False),
        (Report([], files_not_analysed=frozenset({"zip.js"})), False),
        (Report([], rules_cut_short=frozenset({"zip-slip"})), False),
        (Report([], complete=False), False),
        (Report([], False, frozenset({"flow.js"}), frozenset({"redos"})), True),
    ],
)
def test_a_fix_counts_only_if_the_rule_looked_and_found_less(fixed, quiet):
    assert scoring.is_quiet_after_fix(CASE, Report([HIT]), fixed) == quiet


def test_a_missed_case_is_not_quiet_after_its_fix():
    assert not scoring.is_quiet_after_fix(CASE, Report([]), Report([]))


def test_each_class_of_the_suites_has_its_rules():
    assert {case.category for case in suites.ossf() + suites.secbench()} == set(scoring.RULES)


def test_lines_are_compared_only_in_files_that_semgrep_has_read():
    ours = [Finding("md5", Place(path, line)) for path, line in [("a.js", 1), ("a.js", 2), ("huge.js", 1)]]
    results = [{"check_id": "benches.md5", "path": "a.js", "start": {"line": line}} for line in (2, 3, 4)]
    counts = patterns.agreement(ours, {"paths": {"scanned": ["a.js"]}, "results": results})
    assert [counts["md5", side] for side in patterns.SIDES] == [1, 1, 2]
