"""The build of ssalog that is measured, and what it reports on a tree."""

import re
from collections.abc import Container, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from process import NotMeasured, Outcome, execute

# The findings that stand for work left undone.
UNDONE = {"syntax-error", "limited", "unreadable"}
STOPPED_RULE = re.compile(r"rule `([^`]+)`")


class Place(NamedTuple):
    """A line of a file, whose path is relative to its tree. A whole file is its line 0."""

    path: str
    line: int


@dataclass(frozen=True)
class Finding:
    """Where a rule reports, and the steps of the path that leads there."""

    rule: str
    place: Place
    steps: frozenset[Place] = frozenset()
    is_eval: bool = False


@dataclass(frozen=True)
class Report:
    """The outcome of `check`. Work left undone is not among the `findings`."""

    findings: Sequence[Finding]
    complete: bool = True
    files_not_analysed: frozenset[str] = frozenset()
    rules_cut_short: frozenset[str] = frozenset()
    unresolved_imports: int | None = None
    seconds: float = 0.0
    mebibytes: int = 0


def work_left_undone(report: dict[str, Any]) -> list[dict[str, Any]]:
    """A report's `undone`. Version 0.1.0, which later builds are compared with, says it only in its findings."""
    if "undone" in report:
        return list(report["undone"])
    return [
        {"kind": "rule", "rule": stopped[1]}
        if (stopped := STOPPED_RULE.match(item["message"]))
        else {"kind": "file", "path": item["path"]}
        for item in report["findings"]
        if item["rule"] in UNDONE
    ]


def read_report(outcome: Outcome) -> Report:
    """Converts the output of `check --format json`."""

    def place(item: dict[str, Any]) -> Place:
        return Place(item["path"], item["line"] or 0)

    def finding(item: dict[str, Any]) -> Finding:
        is_eval = item["rule"] == "command-injection" and item["message"].startswith("this code ")
        return Finding(item["rule"], place(item), frozenset(map(place, item.get("flow", []))), is_eval)

    if outcome.code == 2 and outcome.json["complete"]:
        raise NotMeasured("exit 2, with a report that calls itself complete")
    findings = [item for item in outcome.json["findings"] if item["rule"] not in UNDONE]
    undone = work_left_undone(outcome.json)
    return Report(
        [finding(item) for item in findings],
        outcome.json["complete"],
        frozenset(item["path"] for item in undone if item["kind"] == "file"),
        frozenset(item["rule"] for item in undone if item["kind"] == "rule"),
        outcome.json.get("unresolved_imports"),
        outcome.seconds,
        outcome.mebibytes,
    )


@dataclass(frozen=True)
class Build:
    """A binary, and how it is run: on one thread, from the root of a tree."""

    binary: Path
    logs: Path
    timeout: float
    check_flags: Sequence[str] = ()

    def check(self, tree: Path) -> Report:
        """Runs the default checks."""
        return read_report(self._run(["check", *self.check_flags], tree, "check", codes={0, 1, 2}))

    def query(self, tree: Path, goal: str, rules: Path | None = None) -> list[dict[str, Any]]:
        """The answers to a goal, each by the names of its variables."""
        arguments = ["query", "--max-seconds", "0", *(["--rules", str(rules)] if rules else []), goal]
        return list(self._run(arguments, tree, goal.partition("(")[0], codes={0}).json)

    def _run(self, arguments: list[str], tree: Path, label: str, codes: Container[int]) -> Outcome:
        command = [str(self.binary), *arguments, "--format", "json", "--jobs", "1", "."]
        return execute(command, tree, self.logs / f"{tree.name}.{label}", self.timeout, codes)
