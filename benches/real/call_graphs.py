"""Measures the call graph and the must-facts against traced runs, by way of ../callgraph."""

from pathlib import Path

from build import Build
from process import NotMeasured, execute
from tables import Table

HARNESS = Path(__file__).resolve().parent.parent / "callgraph"

# Each column, and its key in the harness's report.
FIGURES = {
    "Edges": "edges",
    "Listed, %": "recall_percent",
    "Closed sites, %": "closed_percent",
    "Callees a site": "mean_callees",
    "CPU s": "cpu_seconds",
}


def libraries() -> list[str]:
    """The libraries that have a driver."""
    return sorted(driver.stem for driver in HARNESS.glob("drivers/*js"))


def measure(names: list[str], work: Path, build: Build) -> list[Table]:
    """Runs the harness, which keeps its packages in `work`."""
    table = Table("Traced call graphs", ["Library", *FIGURES, "Facts checked", "Violations"])
    log = build.logs / "callgraph"
    command: list[str | Path] = ["node", HARNESS / "score.cjs", "--binary", build.binary, "--work", work, *names]
    try:
        report = execute(command, HARNESS, log, build.timeout, codes={0, 1}).json
    except NotMeasured as error:
        table.add("all", [])
        table.failures.append(str(error))
        return [table]
    for name, result in [*report["programs"].items(), ("all", report["total"])]:
        figures = [result["ssalog"][key] for key in FIGURES.values()]
        table.add(name, [*figures, result["must_facts_checked"], result["violations"]])
    if report["violations"]:
        table.failures.append(f"facts were false, or calls were missed in silence; see {log}.out")
    return [table]
