"""Measures `check` on real applications. A finding may be an open vulnerability, so only counts leave this module."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from build import Build, Report
from process import NotMeasured
from suites import Application
from tables import NO_FIGURE, Cell, Table
from trees import Trees


def size(build: Build, tree: Path) -> list[Cell]:
    """The files that were analysed, and their lines."""
    files = [tree / row["path"] for row in build.query(tree, 'file(path, _, "ok")')]
    return [len(files), sum(len(file.read_bytes().splitlines()) for file in files)]


def call_counts(build: Build, tree: Path) -> Counter[str]:
    """The counts of names.dl."""
    rows = build.query(tree, "call_count(kind, n)", Path(__file__).with_name("names.dl"))
    return Counter({row["kind"]: row["n"] for row in rows})


def shares(counts: Counter[str]) -> list[Cell]:
    """The row of the table of calls. There is no share of no calls."""
    calls = counts["written"]
    return [calls, *(round(100 * counts[kind] / calls, 1) for kind in ("unnamed", "open") if calls)]


def undone(report: Report) -> list[Cell]:
    """The row of the table of work left undone."""
    imports = NO_FIGURE if report.unresolved_imports is None else report.unresolved_imports
    return ["yes" if report.complete else "no", len(report.files_not_analysed), len(report.rules_cut_short), imports]


def findings_by_rule(reports: dict[str, Report | None]) -> Table:
    """A column for each application, and a row for each rule that reports in any."""
    table = Table("Findings by rule", ["Rule", *reports])
    counts = [Counter(found.rule for found in report.findings) if report else None for report in reports.values()]
    for rule in sorted({rule for count in counts for rule in count or ()}):
        table.add(rule, [NO_FIGURE if count is None else count[rule] for count in counts])
    table.add("all", [NO_FIGURE if count is None else count.total() for count in counts])
    return table


def measure(applications: Iterable[Application], trees: Trees, build: Build) -> list[Table]:
    """Checks each application, and then asks for its size and its calls in runs that are not timed."""
    cost = Table("Applications", ["Application", "CPU s", "MiB", "Files", "Lines"])
    left = Table(
        "Work left undone",
        ["Application", "Complete", "Files not analysed", "Rules cut short", "Own imports unresolved"],
    )
    calls = Table("Calls", ["Application", "Calls", "Without a name, %", "With an unknown callee, %"])
    reports: dict[str, Report | None] = {}
    all_calls: Counter[str] = Counter()
    for application in applications:
        name = application.name
        reports[name] = None
        for table in (cost, left, calls):
            table.add(name, [])
        try:
            tree = trees.unpack(application.commit)
            report = reports[name] = build.check(tree)
            left.add(name, undone(report))
            cost.add(name, [round(report.seconds, 1), report.mebibytes, *size(build, tree)])
        except NotMeasured as error:
            cost.failures.append(f"{name}: {error}")
            continue
        try:
            counts = call_counts(build, tree)
            calls.add(name, shares(counts))
            all_calls.update(counts)
        except NotMeasured as error:
            calls.failures.append(f"{name}: {error}")
    calls.add("all", [] if cost.failures or calls.failures else shares(all_calls))
    return [cost, left, findings_by_rule(reports), calls]
