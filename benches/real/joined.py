"""What `check` costs when whole applications are one program."""

import json
import shutil
from collections.abc import Sequence
from pathlib import Path

from build import Build
from edits import scratch_beside
from process import NotMeasured
from suites import Application
from tables import Table
from trees import Trees

COPIED = "audiobookshelf", "server"
COPIES = 10


def join(build: Build, parts: Sequence[Path], table: Table, label: str, scratch: Path) -> None:
    """Adds a row: the parts one by one, and then with an index file that imports each source of each."""
    scratch.mkdir()
    imports, reports = [], []
    for number, part in enumerate(parts):
        tree = shutil.copytree(part, scratch / f"part{number}", symlinks=True, ignore=shutil.ignore_patterns(".git"))
        reports.append(build.check(tree))
        sources = build.query(tree, 'file_role(path, "source"), file(path, "javascript", "ok")')
        imports += [f"./{tree.name}/{row['path']}" for row in sources if not row["path"].endswith((".html", ".d.ts"))]
    (scratch / "index.js").write_text("".join(f"import {json.dumps(path)};\n" for path in imports))
    whole, apart = build.check(scratch), sum(it.seconds for it in reports)
    findings = [sum(len(it.findings) for it in reports), len(whole.findings)]
    cost = [round(apart, 1), round(whole.seconds, 1), round(whole.seconds / apart, 2), whole.mebibytes]
    table.add(label, [*cost, *findings, len(whole.rules_cut_short)])


def measure(applications: Sequence[Application], trees: Trees, build: Build) -> list[Table]:
    """All the applications together, and copies of one's server."""
    columns = ["CPU s, apart", "Joined", "Ratio", "MiB", "Findings, apart", "Joined findings", "Rules cut short"]
    table = Table("As one program", ["Program", *columns])
    try:
        unpacked = {it.name: trees.unpack(it.commit) for it in applications}
        with scratch_beside(next(iter(unpacked.values()))) as scratch:
            if tree := unpacked.get(COPIED[0]):
                label = f"{COPIES} copies of {COPIED[0]}'s {COPIED[1]}"
                join(build, [tree / COPIED[1]] * COPIES, table, label, scratch / "copies")
            if len(unpacked) > 1:
                join(build, list(unpacked.values()), table, f"{len(unpacked)} applications", scratch / "all")
    except NotMeasured as error:
        table.failures.append(str(error))
    return [table]
