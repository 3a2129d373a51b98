"""Runs `ssalog corpus run` or `corpus query` on Spark. Each task fetches and analyses its own sources.

Start it in a folder that holds the manifest and the rules. Flags that it does not know go to the command.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from py4j.protocol import Py4JError  # type: ignore[import-untyped]
from pyspark import SparkFiles
from pyspark.errors import PySparkException
from pyspark.sql import SparkSession

from ssalog import find_binary

# Manifests, settings, models, rules and lock files travel with the job. Sources and credentials do not.
LOCKING = ("package.json", "package-lock.json", "npm-shrinkwrap.json", "pnpm-lock.yaml", "yarn.lock")
TRAVELLING = ("*.toml", "*.dl", *LOCKING)
# The flags of `run` that are for the whole result, and how many values each takes.
FOR_MERGING = {"--baseline": 1, "--bless": 0, "--junit": 1, "--summary": 1}
TASKS_PER_CORE = 4
# How a trace of Java's starts.
TRACE = "\n\tat "


class JobError(Exception):
    """The job cannot be done. The message says why."""


@dataclass(frozen=True)
class Task:
    """A command, and the files that it needs. It is given the number of a shard."""

    binary: str
    arguments: list[str]
    files: dict[str, bytes]
    shards: int

    def __call__(self, number: int) -> tuple[str, str]:
        """The shard's output and messages. The command records a source that fails, so only other failures raise."""
        with tempfile.TemporaryDirectory() as scratch:
            folder, output = Path(scratch, "job"), Path(scratch, "output")
            # It ends the search for settings.
            (folder / ".git").mkdir(parents=True)
            for name, content in self.files.items():
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                (folder / name).write_bytes(content)
            is_run = self.arguments[0] == "run"
            flags = ["--by-source", f"--output={output}"] if is_run else ["--format=jsonl"]
            command = [SparkFiles.get(self.binary), "corpus", self.arguments[0], f"--shard={number}/{self.shards}"]
            done = subprocess.run(
                [*command, "--jobs=1", *flags, *self.arguments[1:]], cwd=folder, capture_output=True, check=False
            )
            said = done.stderr.decode(errors="replace")
            if is_run and output.exists():
                return output.read_bytes().decode(), said
            # A query sums up once every source has its outcome.
            if not is_run and any(line.startswith("asked ") for line in said.splitlines()):
                return done.stdout.decode(), said
            raise JobError(said or f"ssalog ended with the status {done.returncode}")


def travelling_files() -> dict[str, bytes]:
    """Those under the working directory, by their paths."""
    here = Path.cwd()
    for folder in [here, *here.parents]:
        if folder != here and (folder / "ssalog.toml").exists():
            raise JobError(f"the settings in {folder} would not travel with the job; start it there")
        if (folder / "ssalog.toml").exists() or (folder / ".git").exists():
            break
    files: dict[str, bytes] = {}
    for parent, folders, names in os.walk("."):
        folders[:] = [name for name in folders if name not in {".git", "node_modules"}]
        paths = (Path(parent, name) for name in names)
        files |= {path.as_posix(): path.read_bytes() for path in paths if any(map(path.match, TRAVELLING))}
    return files


def run(spark: SparkSession, task: Task, merging: list[str]) -> int:
    """Joins the shards as `corpus merge` does."""
    shards = spark.sparkContext.parallelize(range(1, task.shards + 1), task.shards).map(task).collect()
    warnings = (line for _, said in shards for line in said.splitlines(keepends=True) if line.startswith("warning:"))
    # The merge repeats those about failed programs.
    sys.stderr.writelines(line for line in warnings if not line.startswith(("warning: no results", "warning: no rule")))
    with tempfile.TemporaryDirectory() as scratch:
        paths = [Path(scratch, str(number)) for number in range(len(shards))]
        for path, (text, _) in zip(paths, shards, strict=True):
            path.write_bytes(text.encode())
        return subprocess.run([find_binary(), "corpus", "merge", *merging, *paths], check=False).returncode


def query(spark: SparkSession, task: Task, output: str) -> int:
    """Writes each line of `--format jsonl` as a row of Parquet."""

    def lines(number: int) -> Iterator[str]:
        return filter(None, task(number)[0].split("\n"))

    records = spark.sparkContext.parallelize(range(1, task.shards + 1), task.shards).flatMap(lines).persist()
    # This one makes the columns the same, whatever failed.
    columns = spark.sparkContext.parallelize(['{"source": null, "status": "", "cause": "", "path": ""}'], 1)
    table = spark.read.json(records.union(columns)).where("source is not null")
    table.write.parquet(output)
    failed = table.where("cause is not null").select("source", "status", "cause").orderBy("source").collect()
    for source, status, cause in failed:
        print(f"error: no answer for {source!r} ({status}): {cause!r}", file=sys.stderr)
    if unanalysed := table.where("path is not null").count():
        print(f"warning: {unanalysed} of the files have no facts; the column `path` names them", file=sys.stderr)
    return 2 if failed or (unanalysed and "--strict" in task.arguments) else 0


def main() -> int:
    """The exit codes are those of the command."""
    parser = argparse.ArgumentParser("python -m ssalog.spark", description=__doc__, allow_abbrev=False)
    parser.add_argument("command", choices=["run", "query"], help="then MANIFEST, or GOAL and MANIFEST")
    parser.add_argument("--master", help="Spark's address (default: that of Spark's own settings)")
    parser.add_argument("--tasks", type=int, help=f"(default: {TASKS_PER_CORE} for each core of the cluster)")
    parser.add_argument("--output", "-o", help="for `run` a baseline, and for `query` a new folder of Parquet")
    for flag, values in FOR_MERGING.items():
        parser.add_argument(flag, action="store" if values else "store_true", help="as for `corpus run`")
    options, rest = parser.parse_known_args()
    given = {flag: vars(options)[flag[2:]] for flag in [*FOR_MERGING, "--output"]}
    merging = [flag if value is True else f"{flag}={value}" for flag, value in given.items() if value]
    if options.command == "query" and (not options.output or len(merging) > 1):
        parser.error("`query` needs --output, and takes no baseline or report")
    if not (options.output or options.baseline) or (options.tasks is not None and options.tasks < 1):
        parser.error("`run` needs --output or --baseline, and --tasks is at least 1")

    binary, files = find_binary(), travelling_files()
    builder = SparkSession.builder.appName("ssalog")
    with (builder.master(options.master) if options.master else builder).getOrCreate() as spark:
        spark.sparkContext.addFile(str(binary))
        shards = options.tasks or TASKS_PER_CORE * spark.sparkContext.defaultParallelism
        task = Task(binary.name, [options.command, *rest], files, shards)
        return run(spark, task, merging) if options.command == "run" else query(spark, task, options.output)


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (JobError, OSError) as failure:
        print(f"error: {failure}", file=sys.stderr)
        sys.exit(2)
    except (Py4JError, PySparkException) as failure:
        # Spark wraps what a task raised in the traces of two languages.
        print(f"error: the job failed: {str(failure).rpartition('JobError: ')[2].partition(TRACE)[0]}", file=sys.stderr)
        sys.exit(2)
