import os
import subprocess
from pathlib import Path

import pytest

from build import Build
from trees import Commit, Trees

ROOT = Path(__file__).resolve().parents[3]


@pytest.fixture
def build(tmp_path):
    """The real ssalog: $SSALOG, or else the debug build."""
    return Build(Path(os.environ.get("SSALOG", ROOT / "target/debug/ssalog")), tmp_path / "runs", timeout=300)


@pytest.fixture
def broken_build(tmp_path):
    """Makes a shell script stand in for ssalog."""

    def make(script, timeout=300):
        binary = tmp_path / "broken"
        binary.write_text(f"#!/bin/sh\n{script}\n")
        binary.chmod(0o755)
        return Build(binary, tmp_path / "runs", timeout)

    return make


@pytest.fixture
def trees(tmp_path):
    return Trees(tmp_path / "mirrors", tmp_path / "trees")


@pytest.fixture
def clone(trees):
    """The folder of the repository `shop/till`."""
    folder = trees.mirrors / "shop+till"
    folder.mkdir(parents=True)
    return folder


@pytest.fixture
def commit(clone):
    """Commits files to `shop/till`."""

    def git(*arguments):
        identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false"]
        return subprocess.check_output(["git", *identity, *arguments], cwd=clone, text=True).strip()

    def make(files):
        for path, text in files.items():
            (clone / path).parent.mkdir(parents=True, exist_ok=True)
            (clone / path).write_text(text)
        git("add", "--all", "--force")
        git("commit", "--quiet", "--message", "Change")
        return Commit("shop/till", git("rev-parse", "HEAD"))

    git("init", "--quiet")
    return make
