"""What `check` costs beside a linter, and after an edit: from the command line with its cache, and in the editor."""

import json
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import suites
from build import Build
from planting import plant
from process import NotMeasured, Outcome, execute
from suites import Application
from tables import Table
from trees import Commit, Trees, check_out, object_store, output_of

# One thread, none of the project's settings, and the rules that are nearest to an analysis of flow.
OXLINT = "--threads 1 --disable-nested-config --silent --format json -A all"
OXLINT_RULES = ["no-unreachable", "no-constant-condition", "no-useless-assignment"]
REPLAYED = "hedgedoc"
COMMITS = 50


def beside_oxlint(applications: Iterable[Application], trees: Trees, build: Build, oxlint: Path) -> list[Table]:
    """Cold runs."""
    table = Table("Beside oxlint", ["Application", "CPU s", "MiB", "oxlint's CPU s", "Ratio"])
    settings = build.logs / "oxlintrc.json"
    build.logs.mkdir(parents=True, exist_ok=True)
    settings.write_text("{}")
    command = [str(oxlint), *OXLINT.split(), f"--config={settings}", *(f"-D{rule}" for rule in OXLINT_RULES), "."]
    totals = 0.0, 0.0
    for application in applications:
        try:
            tree = trees.unpack(application.commit)
            ours = build.check(tree)
            theirs = execute(command, tree, build.logs / f"{tree.name}.oxlint", build.timeout, codes={0, 1}).seconds
        except NotMeasured as error:
            table.failures.append(f"{application.name}: {error}")
            continue
        totals = totals[0] + ours.seconds, totals[1] + theirs
        table.add(
            application.name, [round(ours.seconds, 1), ours.mebibytes, round(theirs, 2), round(ours.seconds / theirs)]
        )
    if totals[1] and not table.failures:
        table.add("all", [round(totals[0], 1), "", round(totals[1], 2), round(totals[0] / totals[1])])
    return [table]


def check(build: Build, tree: Path, cache: Path | None) -> tuple[Outcome, bytes]:
    """A run, and all that it printed."""
    log = build.logs / f"{tree.name}.{'cached' if cache else 'cold'}"
    command = [str(build.binary), "check", "--format=json", "--jobs=1", f"--cache={cache}" if cache else "--no-cache"]
    outcome = execute(command, tree, log, build.timeout, codes={0, 1, 2})
    return outcome, Path(f"{log}.out").read_bytes() + Path(f"{log}.err").read_bytes()


class Editor:
    """As much of an editor as times the server's answers."""

    def __init__(self, server: "subprocess.Popen[bytes]") -> None:
        assert server.stdin and server.stdout
        self.input, self.output = server.stdin, server.stdout

    def send(self, method: str, params: dict[str, Any], **rest: int) -> None:
        """Sends a notification, or with an `id` a request."""
        body = json.dumps({"jsonrpc": "2.0", "method": method, "params": params, **rest}).encode()
        self.input.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self.input.flush()

    def waits(self, uri: str) -> list[float]:
        """The seconds until a file's own findings are shown, and until those of the project are."""
        started, seconds = time.monotonic(), list[float]()
        while len(seconds) < 2:
            header = self.output.readline()
            self.output.readline()
            message = json.loads(self.output.read(int(header.split()[1]))) if header else {}
            if not message or message.get("method") == "window/showMessage":
                raise NotMeasured("the server failed")
            if message.get("params", {}).get("uri") == uri:
                seconds.append(time.monotonic() - started)
        return seconds


def in_editor(build: Build, file: Path, tree: Path, texts: list[str], scratch: Path) -> list[float]:
    """The waits after a file is changed from one text to another."""
    environment = {"XDG_CACHE_HOME": str(scratch)}
    with subprocess.Popen(
        [build.binary, "lsp"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment
    ) as server:
        editor, document = Editor(server), {"uri": file.as_uri()}
        editor.send("initialize", {"rootUri": tree.as_uri(), "capabilities": {}}, id=1)
        editor.send("textDocument/didOpen", {"textDocument": {**document, "text": texts[0]}})
        editor.waits(file.as_uri())
        editor.send("textDocument/didChange", {"textDocument": document, "contentChanges": [{"text": texts[1]}]})
        seconds = editor.waits(file.as_uri())
        editor.send("shutdown", {}, id=2)
        editor.send("exit", {})
        server.communicate()
    return seconds


@contextmanager
def scratch_beside(tree: Path) -> Iterator[Path]:
    """A folder that no settings of another project reach."""
    with tempfile.TemporaryDirectory(dir=tree.parent) as folder:
        yield Path(folder).resolve()


def after_edits(applications: Iterable[Application], trees: Trees, build: Build) -> list[Table]:
    """The edit plants the application's first flow in one function. The figures are shares of a cold run."""
    columns = ["Cold, CPU s", "First run", "No change", "One edit", "Editor: the file", "Editor: the project"]
    table = Table("After an edit", ["Application", *columns])
    for application in applications:
        row = next(row for row in suites.rows("planted.tsv") if row["app"] == application.name)
        try:
            original = trees.unpack(application.commit)
            with scratch_beside(original) as scratch:
                tree = shutil.copytree(original, scratch / application.name, symlinks=True)
                seconds = [check(build, tree, cache)[0].seconds for cache in (None, scratch, scratch)]
                file = tree / row["path"]
                before = file.read_text()
                plant(tree, [row])
                seconds.append(check(build, tree, scratch)[0].seconds)
                seconds += in_editor(build, file, tree, [before, file.read_text() + "\n"], scratch)
            table.add(application.name, [round(seconds[0], 1), *(round(it / seconds[0], 3) for it in seconds[1:])])
        except NotMeasured as error:
            table.failures.append(f"{application.name}: {error}")
    return [table]


def replay(application: Application, trees: Trees, build: Build) -> list[Table]:
    """Checks the application's last commits in their order, with one cache and without."""
    table = Table("Replayed commits", ["Application", "Commits", "Same answer", "CPU s, cold", "With the cache"])
    try:
        original = trees.unpack(application.commit)
        log = ["rev-list", "--first-parent", f"--max-count={COMMITS}", "--reverse", application.commit.revision]
        commits = [Commit(application.commit.name, it) for it in output_of("git", *log, cwd=original).split()]
        objects = object_store(trees.mirrors / application.commit.name.replace("/", "+"))
        if not objects:
            raise NotMeasured(f"there is no clone of {application.commit.name}")
        same, seconds = 0, [0.0, 0.0]
        with scratch_beside(original) as scratch:
            tree, build = scratch / application.name, replace(build, logs=build.logs / "replay")
            for commit in commits:
                tree.mkdir()
                check_out(objects, commit.revision, tree)
                (cold, expected), (cached, answer) = check(build, tree, None), check(build, tree, scratch)
                seconds = [seconds[0] + cold.seconds, seconds[1] + cached.seconds]
                same += answer == expected
                table.failures += [f"the cache changes the answer at {commit.revision}"] * (answer != expected)
                shutil.rmtree(tree)
        table.add(application.name, [len(commits), same, *(round(it) for it in seconds)])
    except NotMeasured as error:
        table.failures.append(f"{application.name}: {error}")
    return [table]
