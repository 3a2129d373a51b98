"""Runs the twenty rules of benches/patterns in ssalog and in Semgrep, and counts where the two agree."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

from build import Build, Finding, Place
from process import NotMeasured, execute
from suites import Application
from tables import Table
from trees import Trees

RULES = Path(__file__).resolve().parent.parent / "patterns"
SIDES = ["Both", "Only ssalog", "Only Semgrep"]
# One thread, no network, and tests too, which it would pass over by default.
SEMGREP_FLAGS = ["--json", "--jobs=1", "--metrics=off", "--disable-version-check", "--x-ignore-semgrepignore-files"]


def agreement(ours: Iterable[Finding], report: dict[str, Any]) -> Counter[tuple[str, str]]:
    """The lines that each rule reports, by the side that reports them, in the files that Semgrep has read."""
    scanned = set(report["paths"]["scanned"])
    left = {(found.rule, found.place) for found in ours if found.place.path in scanned and found.rule != "syntax-error"}
    right = {
        (item["check_id"].rpartition(".")[2], Place(item["path"], item["start"]["line"])) for item in report["results"]
    }
    lines = zip(SIDES, (left & right, left - right, right - left), strict=True)
    return Counter((rule, side) for side, found in lines for rule, _ in found)


def measure(applications: Iterable[Application], trees: Trees, build: Build, semgrep: Path) -> list[Table]:
    """The cost in each application, and the agreement of each rule in all of them."""
    cost = Table("Patterns beside Semgrep", ["Application", "CPU s", "Semgrep's", "Ratio"])
    build = replace(build, check_flags=["--rules", str(RULES / "rules.dl")], logs=build.logs / "patterns")
    counts: Counter[tuple[str, str]] = Counter()
    seconds: dict[str, tuple[float, float]] = {}
    for application in applications:
        try:
            tree = trees.unpack(application.commit)
            ours = build.check(tree)
            command = [str(semgrep), "scan", "--config", str(RULES / "semgrep.yml"), *SEMGREP_FLAGS, "."]
            passed_over = build.query(tree, 'file_role(path, role), (role = "vendored" ; role = "generated")')
            command += [f"--exclude=/{row['path']}" for row in passed_over]
            theirs = execute(command, tree, build.logs / f"{tree.name}.semgrep", build.timeout, codes={0})
        except NotMeasured as error:
            cost.failures.append(f"{application.name}: {error}")
            continue
        counts.update(agreement(ours.findings, theirs.json))
        seconds[application.name] = ours.seconds, theirs.seconds
    if seconds and not cost.failures:
        seconds["all"] = sum(own for own, _ in seconds.values()), sum(other for _, other in seconds.values())
    for name, (own, other) in seconds.items():
        cost.add(name, [round(own, 1), round(other, 1), round(own / other, 2)])

    lines = Table("Lines that the patterns match", ["Rule", *SIDES])
    for rule in sorted({rule for rule, _ in counts}):
        lines.add(rule, [counts[rule, side] for side in SIDES])
    lines.add("all", [sum(count for (_, other), count in counts.items() if other == side) for side in SIDES])
    return [cost, lines]
