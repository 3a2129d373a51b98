"""Plants a sink at the end of real paths through each application, and counts those that `check` finds."""

import shutil
import tempfile
from collections.abc import Iterable
from pathlib import Path

import suites
from build import Build, Place
from process import NotMeasured
from tables import Table
from trees import Trees


def plant(tree: Path, rows: list[dict[str, str]]) -> set[tuple[str, Place]]:
    """Adds each row's code after its line, and gives the rule and the place of each finding that is then due."""
    due = set()
    for path in {row["path"] for row in rows}:
        lines = (tree / path).read_bytes().split(b"\n")
        own = sorted((row for row in rows if row["path"] == path), key=lambda row: int(row["after"]))
        for added, row in enumerate(own):
            lines.insert(int(row["after"]) + added, row["code"].encode())
            due.add((row["rule"], Place(path, int(row["after"]) + added + 1)))
        (tree / path).write_bytes(b"\n".join(lines))
    return due


def measure(applications: Iterable[suites.Application], trees: Trees, build: Build) -> list[Table]:
    """One row for each application."""
    table = Table("Planted flows", ["Application", "Planted", "Found"])
    for application in applications:
        rows = [row for row in suites.rows("planted.tsv") if row["app"] == application.name]
        try:
            original = trees.unpack(application.commit)
            with tempfile.TemporaryDirectory(dir=original.parent) as folder:
                tree = Path(folder, f"{application.name}-planted")
                shutil.copytree(original, tree, symlinks=True)
                due = plant(tree, rows)
                found = {(finding.rule, finding.place) for finding in build.check(tree).findings}
            table.add(application.name, [len(due), len(due & found)])
        except NotMeasured as error:
            table.failures.append(f"{application.name}: {error}")
            table.add(application.name, [])
    return [table]
