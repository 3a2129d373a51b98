"""Measures `check` on a suite of published vulnerabilities."""

from collections import Counter, defaultdict
from collections.abc import Iterable

import scoring
from build import Build
from process import NotMeasured
from suites import Case
from tables import Cell, Table
from trees import Trees

COLUMNS = ["Class", "Cases", "Detected", "Quiet after the fix", "Near", "Other findings", "Incomplete", "CPU s"]


def tally(case: Case, trees: Trees, build: Build, failures: list[str]) -> Counter[str]:
    """The case's part of each column. The fixed tree is checked only if the case is detected."""
    counts = Counter(cases=1)
    side = "vulnerable"
    try:
        report = build.check(trees.unpack(case.vulnerable))
        counts.update(
            measured=1,
            detected=int(bool(scoring.detections(case, report))),
            near=int(scoring.is_near(case, report)),
            other=scoring.other_findings(case, report),
            incomplete=int(not report.complete or bool(report.files_not_analysed or report.rules_cut_short)),
            milliseconds=round(1000 * report.seconds),
        )
        if case.fixed and counts["detected"]:
            side = "fixed"
            fixed = build.check(trees.unpack(case.fixed))
            counts.update(fixes=1, quiet=int(scoring.is_quiet_after_fix(case, report, fixed)))
    except NotMeasured as error:
        failures.append(f"{case.name}, {side} tree: {error}")
    return counts


def row(counts: Counter[str]) -> list[Cell]:
    """A class's cells. A case that could not be measured is neither detected nor missed."""
    if not counts["measured"]:
        return [counts["cases"]]
    return [
        counts["cases"],
        f"{counts['detected']} of {counts['measured']}",
        f"{counts['quiet']} of {counts['fixes']}",
        counts["near"],
        counts["other"],
        counts["incomplete"],
        round(counts["milliseconds"] / 1000, 1),
    ]


def verdict(counts: Counter[str]) -> list[Cell]:
    """One case's cells."""
    word = next((word for word in ("quiet", "detected", "near") if counts[word]), "missed")
    return [word.replace("quiet", "detected, and quiet after the fix"), counts["other"]] if counts["measured"] else []


def measure(title: str, cases: Iterable[Case], trees: Trees, build: Build) -> list[Table]:
    """Gives the totals by class, and the verdict on each case."""
    totals = Table(title, COLUMNS)
    details = Table(f"{title}, by case", ["Case", "Verdict", "Other findings"], is_detail=True)
    by_class: dict[str, Counter[str]] = defaultdict(Counter)
    for case in cases:
        counts = tally(case, trees, build, totals.failures)
        by_class[case.category].update(counts)
        details.add(f"{case.name} ({case.category})", verdict(counts))
    for category, counts in sorted(by_class.items()):
        totals.add(category, row(counts))
    totals.add("all", row(sum(by_class.values(), Counter())))
    return [totals, details]
