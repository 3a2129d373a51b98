"""What is measured: the rows of apps.tsv, ossf.tsv and secbench.tsv."""

import csv
from dataclasses import dataclass
from pathlib import Path

from build import Place
from trees import Commit, Package


@dataclass(frozen=True)
class Application:
    """A real application at a pinned commit."""

    name: str
    commit: Commit


@dataclass(frozen=True)
class Case:
    """A published vulnerability, and the lines that its benchmark marks."""

    name: str
    category: str
    places: frozenset[Place]
    vulnerable: Commit | Package
    fixed: Commit | Package | None


def rows(table: str) -> list[dict[str, str]]:
    """Reads a table that lies beside this file."""
    with Path(__file__).with_name(table).open(encoding="utf-8", newline="") as lines:
        return list(csv.DictReader(lines, delimiter="\t", quoting=csv.QUOTE_NONE))


def places(text: str) -> frozenset[Place]:
    """Parses `file:line,file:line`."""
    parts = (item.rpartition(":") for item in text.split(","))
    return frozenset(Place(path, int(line)) for path, _, line in parts)


def applications() -> list[Application]:
    """The applications."""
    return [Application(row["app"], Commit(row["repository"], row["commit"])) for row in rows("apps.tsv")]


def ossf() -> list[Case]:
    """The cases from the OpenSSF CVE Benchmark."""
    cases = []
    for row in rows("ossf.tsv"):
        vulnerable, fixed = (Commit(row["repository"], row[side]) for side in ("pre", "post"))
        cases.append(Case(row["cve"], row["class"], places(row["places"]), vulnerable, fixed))
    return cases


def secbench() -> list[Case]:
    """The cases from SecBench.js. Many have no fixed version."""
    cases = []
    for row in rows("secbench.tsv"):
        name, _, version = row["package"].rpartition("@")
        fixed = Package(name, row["fixed"]) if row["fixed"] else None
        cases.append(Case(row["package"], row["class"], places(row["sink"]), Package(name, version), fixed))
    return cases
