#!/usr/bin/env python3
"""Measures a build of ssalog on real code, and prints Markdown tables. docs/benchmarks.md has the method.

The exit code is 1 if something could not be measured or a traced run contradicted a fact, and 2 for an error.
"""

import argparse
import shlex
import shutil
import sys
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TypeVar

import applications
import call_graphs
import edits
import joined
import patterns
import planting
import suites
import tables
import vulnerabilities
from build import Build
from trees import Trees

PARTS = ["apps", "planted", "ossf", "secbench", "callgraph"]
# These take long, or need another tool, so they run only when they are named.
FURTHER = ["patterns", "oxlint", "edits", "replay", "joined"]
PEERS = {"patterns": "semgrep", "oxlint": "oxlint"}
Subject = TypeVar("Subject", suites.Application, suites.Case)


def executable(text: str) -> Path:
    """A path, or a name on the PATH. It is made absolute, since it runs in other folders."""
    if found := shutil.which(text) or shutil.which(text, path="."):
        return Path(found).resolve()
    raise argparse.ArgumentTypeError(f"{text} is no executable file")


def saved_tables(text: str) -> dict[str, tables.Table]:
    """The file of `--compare`."""
    try:
        return tables.load(text)
    except (OSError, ValueError, TypeError, KeyError) as error:
        raise argparse.ArgumentTypeError(f"{text} cannot be read as a file of --save: {error}") from error


def command_line() -> argparse.ArgumentParser:
    """The arguments."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    add = parser.add_argument
    add("parts", nargs="*", metavar="PART", help=f"{', '.join(PARTS)}, which are the default, or {', '.join(FURTHER)}")
    add("--binary", type=executable, required=True, metavar="SSALOG", help="the build to measure")
    add("--semgrep", type=executable, help="the peer of the part `patterns`")
    add("--oxlint", type=executable, help="the peer of the part `oxlint`")
    add("--mirrors", type=Path, metavar="DIR", help="has a clone OWNER+NAME of each repository (default: WORK/mirrors)")
    work = Path(tempfile.gettempdir(), "ssalog-real")
    add("--work", type=Path, default=work, help="keeps the trees and each run's output (default: %(default)s)")
    add("--only", default="", metavar="NAME,...", help="only these applications, cases, classes or libraries")
    add("--cases", action="store_true", help="also print the verdict on each vulnerability")
    add("--save", type=Path, metavar="FILE", help="write the figures as JSON")
    add("--compare", type=saved_tables, default={}, metavar="FILE", help="show what differs from a saved run")
    add("--check-flags", type=shlex.split, default=[], metavar="FLAGS", help="for `check`, as in --check-flags=--all")
    add("--timeout", type=float, default=600, metavar="S", help="for each run, by the clock (default: %(default)s)")
    return parser


def announced(subjects: Iterable[Subject]) -> Iterator[Subject]:
    """Shows the progress on a terminal."""
    for subject in subjects:
        if sys.stderr.isatty():
            print(f"{subject.name}\x1b[K", end="\r", file=sys.stderr, flush=True)
        yield subject


def measure(
    parts: list[str], only: set[str], trees: Trees, build: Build, work: Path, peers: argparse.Namespace
) -> Iterator[tables.Table]:
    """The tables of each part that has something chosen."""

    def is_chosen(*names: str) -> bool:
        return not only or not only.isdisjoint(names)

    apps = [app for app in suites.applications() if is_chosen(app.name)]
    if "apps" in parts and apps:
        yield from applications.measure(announced(apps), trees, build)
    if "planted" in parts and apps:
        yield from planting.measure(announced(apps), trees, build)
    for part, title, suite in [
        ("ossf", "OpenSSF CVE Benchmark", suites.ossf),
        ("secbench", "SecBench.js", suites.secbench),
    ]:
        if part in parts and (cases := [case for case in suite() if is_chosen(case.name, case.category)]):
            yield from vulnerabilities.measure(title, announced(cases), trees, build)
    if "callgraph" in parts and (libraries := [name for name in call_graphs.libraries() if is_chosen(name)]):
        yield from call_graphs.measure(libraries, work / "callgraph", build)
    if "patterns" in parts and apps:
        yield from patterns.measure(announced(apps), trees, build, peers.semgrep)
    if "oxlint" in parts and apps:
        yield from edits.beside_oxlint(announced(apps), trees, build, peers.oxlint)
    if "edits" in parts and apps:
        yield from edits.after_edits(announced(apps), trees, build)
    for app in apps:
        if "replay" in parts and app.name == edits.REPLAYED:
            yield from edits.replay(app, trees, build)
    if "joined" in parts and apps:
        yield from joined.measure(apps, trees, build)


def known_names() -> set[str]:
    """What `--only` can name."""
    cases = suites.ossf() + suites.secbench()
    names = {name for case in cases for name in (case.name, case.category)}
    return names | {app.name for app in suites.applications()} | set(call_graphs.libraries())


def main() -> int:
    """Prints each table as soon as it is known."""
    parser = command_line()
    options = parser.parse_intermixed_args()
    only = set(filter(None, options.only.split(",")))
    if unknown := (set(options.parts) - {*PARTS, *FURTHER}) | (only - known_names()):
        parser.error(f"there is nothing called {', '.join(sorted(unknown))}")
    for part, peer in PEERS.items():
        if part in options.parts and not getattr(options, peer):
            parser.error(f"the part `{part}` needs --{peer}")
    if options.save and (options.save.is_dir() or not options.save.parent.is_dir()):
        parser.error(f"cannot write {options.save}")
    work = options.work.resolve()
    trees = Trees(options.mirrors or work / "mirrors", work / "trees")
    build = Build(options.binary, work / "runs", options.timeout, options.check_flags)

    measured = []
    for table in measure(options.parts or PARTS, only, trees, build, work, options):
        measured.append(table)
        earlier = options.compare.get(table.title)
        shown = tables.compared(table, earlier) if earlier else table
        if (shown.rows or shown.failures) and (options.cases or not shown.is_detail):
            print(tables.markdown(shown), flush=True)
    if not measured:
        parser.error("--only names nothing in the chosen parts")
    if options.save:
        tables.save(measured, options.save)
    if trees.wanted_clones:
        print("To get the clones that are absent:\n", *sorted(trees.wanted_clones), sep="\n", file=sys.stderr)
    return int(any(table.failures for table in measured))


if __name__ == "__main__":
    try:
        sys.exit(main())
    except OSError as failure:
        print(f"error: {failure}", file=sys.stderr)
        sys.exit(2)
