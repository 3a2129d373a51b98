"""The Spark job, on a master and two workers of this machine's. The package ssalog must be installed."""

import base64
import hashlib
import io
import json
import os
import signal
import socket
import subprocess
import sys
import tarfile
import time
from contextlib import suppress
from pathlib import Path

import pyspark
import pytest
from pyspark.sql import SparkSession

from ssalog import find_binary

PACKAGES = 8
# Only a test that fails waits so long.
PATIENCE = 300
# The first time that it is asked for `slow`, it names its worker and waits to be killed.
NPM = """#!/bin/sh
for package; do :; done
if [ "$package" = slow@1.0.0 ] && [ -n "$WORKER" ] && mkdir "{registry}/asked" 2>/dev/null; then
    touch "{registry}/asked/$WORKER"
    while [ -d "{registry}/asked" ] && [ ! -e "{registry}/asked/killed" ]; do sleep 0.1; done
    exit 1
fi
cp "{registry}/$package.tgz" .
"""
RULES = """#include "shell.dl"
rule("shell", "error", "A shell is run").
finding("shell", c, "this runs a shell") :- shell(c).
.decl endless(n: number)
endless(0) :- call_to(_, "poison").
endless(n) :- endless(m), n = min k : { k = range(m + 1, m + 100000) }.
finding("shell", c, "never") :- call_to(c, _), endless(n), n < 0.
"""
LIMITS = ["--timeout=5", "--max-seconds=0", "--max-tuples=0"]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def wait_for(is_done):
    deadline = time.monotonic() + PATIENCE
    while not is_done():
        assert time.monotonic() < deadline
        time.sleep(0.1)


class Cluster:
    def __init__(self, folder):
        self.folder, self.registry, self.processes = folder, folder / "registry", {}
        self.registry.mkdir()
        (self.registry / "npm").write_text(NPM.replace("{registry}", str(self.registry)))
        (self.registry / "npm").chmod(0o755)
        (folder / "spark-defaults.conf").write_text(
            "spark.ui.enabled false\nspark.master.rest.enabled false\nspark.driver.host 127.0.0.1\n"
        )
        self.environment = os.environ | {
            "PATH": f"{self.registry}:{os.environ['PATH']}",
            "PYSPARK_PYTHON": sys.executable,
            "SPARK_LOCAL_IP": "127.0.0.1",
            "SPARK_CONF_DIR": str(folder),
            "SPARK_HOME": str(Path(pyspark.__file__).parent),
            "SPARK_MASTER_OPTS": "-Dspark.master.rest.enabled=false",
        }

    def open(self):
        folder, port = self.folder, free_port()
        self.master = f"spark://127.0.0.1:{port}"
        self.start("master", "master.Master", "--port", port)
        for name in ("first", "second"):
            self.start(name, "worker.Worker", "--cores", 1, "--memory", "1g", "--work-dir", folder / name, self.master)
        wait_for(lambda: (folder / "master.log").read_text().count("Registering worker") == 2)

    def start(self, name, role, *arguments):
        launcher = Path(pyspark.__file__).parent / "bin/spark-class"
        command = [launcher, f"org.apache.spark.deploy.{role}", "--host", "127.0.0.1", "--webui-port", 0, *arguments]
        environment = self.environment | {"WORKER": name, "XDG_CACHE_HOME": str(self.folder / f"{name}-cache")}
        with (self.folder / f"{name}.log").open("w") as log:
            self.processes[name] = subprocess.Popen(
                list(map(str, command)), env=environment, stdout=log, stderr=log, start_new_session=True
            )

    def kill(self, name):
        with suppress(ProcessLookupError):
            os.killpg(self.processes[name].pid, signal.SIGKILL)
        self.processes[name].wait()

    def project(self, folder, packages):
        """A lock file of these packages, with rules, a model and settings that only the driver has."""
        locked = {}
        for name, text in packages.items():
            archive = self.registry / f"{name}@1.0.0.tgz"
            with tarfile.open(archive, "w:gz") as tar:
                member = tarfile.TarInfo("package/index.js")
                member.size = len(text)
                tar.addfile(member, io.BytesIO(text.encode()))
            integrity = "sha512-" + base64.b64encode(hashlib.sha512(archive.read_bytes()).digest()).decode()
            locked[f"node_modules/{name}"] = {"version": "1.0.0", "integrity": integrity}
        (folder / "rules").mkdir()
        (folder / "package-lock.json").write_text(json.dumps({"lockfileVersion": 3, "packages": locked}))
        (folder / "corpus.toml").write_text('version = 1\n[source.deps]\nlockfile = "package-lock.json"\n')
        (folder / "ssalog.toml").write_text('rules = ["rules/main.dl"]\nmodels = ["model.toml"]\n')
        (folder / "model.toml").write_text('language = "javascript"\n[functions]\nsh = { type = "(any) -> string" }\n')
        (folder / "rules/main.dl").write_text(RULES)
        (folder / "rules/shell.dl").write_text('.decl shell(c: Value)\nshell(c) :- call_to(c, "sh"), type_of(c, _).\n')

    def job(self, folder, *arguments):
        command = [sys.executable, "-m", "ssalog.spark", *arguments, "--master", self.master, "--tasks", "4"]
        environment = self.environment | {"XDG_CACHE_HOME": str(folder / "driver-cache")}
        return subprocess.Popen(command, cwd=folder, env=environment, stderr=subprocess.PIPE, text=True)

    def alone(self, folder, *arguments):
        command = [find_binary(), "corpus", *arguments, "--cache", self.folder / "local-cache"]
        return subprocess.run(command, cwd=folder, env=self.environment, capture_output=True, text=True, check=False)


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    cluster = Cluster(tmp_path_factory.mktemp("cluster"))
    try:
        cluster.open()
        yield cluster
    finally:
        for name in cluster.processes:
            cluster.kill(name)


def ordinary():
    return {f"p{number}": f"{'sh(1);' * (number % 3)} other();" for number in range(PACKAGES)}


def ends(job, code):
    said = job.communicate(timeout=PATIENCE)[1]
    assert job.returncode == code, said
    return said


def test_a_query_gives_parquet_with_the_rows_and_the_failures_of_a_local_run(cluster, tmp_path):
    cluster.project(tmp_path, ordinary() | {"missing": "", "broken": "let = ("})
    (cluster.registry / "missing@1.0.0.tgz").unlink()
    arguments = ["query", "shell(c)", "corpus.toml", "--rules", "rules/shell.dl"]
    assert "no answer for 'deps/missing@1.0.0' (unfetched)" in ends(cluster.job(tmp_path, *arguments, "-o", "rows"), 2)
    expected = [json.loads(line) for line in cluster.alone(tmp_path, *arguments, "--format=jsonl").stdout.splitlines()]
    os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
    with SparkSession.builder.master("local[1]").config("spark.ui.enabled", "false").getOrCreate() as spark:
        written = [json.loads(line) for line in spark.read.parquet(str(tmp_path / "rows")).toJSON().collect()]
    assert len(expected) == 9
    assert sorted(json.dumps(it, sort_keys=True) for it in written) == sorted(
        json.dumps(it, sort_keys=True) for it in expected
    )


def test_a_run_gives_the_local_bytes_though_a_source_is_poison_and_a_worker_is_killed(cluster, tmp_path):
    cluster.project(tmp_path, ordinary() | {"poison": "poison();", "slow": "sh(2);"})
    job, asked = cluster.job(tmp_path, "run", "corpus.toml", *LIMITS, "-o", "spark"), cluster.registry / "asked"
    wait_for(lambda: list(asked.glob("*")) or job.poll() is not None)
    cluster.kill(next(asked.glob("*")).name)
    (asked / "killed").touch()
    assert "no results for deps/poison@1.0.0/index.js" in ends(job, 0)

    assert cluster.alone(tmp_path, "run", "corpus.toml", *LIMITS, "-o", "local").returncode == 0
    baseline = (tmp_path / "spark").read_bytes()
    assert baseline == (tmp_path / "local").read_bytes()
    assert b"file deps/poison@1.0.0/index.js timeout" in baseline
    assert baseline.count(b"finding shell") == 8
    assert not (tmp_path / "driver-cache").exists()


def test_the_environment_can_name_another_binary(tmp_path, monkeypatch):
    other = tmp_path / "other"
    monkeypatch.setenv("SSALOG_BINARY", str(other))
    with pytest.raises(FileNotFoundError, match="SSALOG_BINARY names"):
        find_binary()
    other.touch(mode=0o755)
    assert find_binary() == other.resolve()
