"""Unpacks pinned commits and npm packages. Nothing in them is built or run."""

import os
import re
import shlex
import shutil
import subprocess
import tarfile
import tempfile
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from process import NotMeasured

# A clone may lack large files, as a partial clone does. Only one with such an extension could change a figure.
READ_BY_SSALOG = re.compile(r"|\.([cm]?[jt]sx?|vue|svelte|astro|html?|json|yaml|toml|yak)")


class Commit(NamedTuple):
    """A commit of the GitHub repository OWNER/NAME."""

    name: str
    revision: str


class Package(NamedTuple):
    """A version of an npm package."""

    name: str
    revision: str


def output_of(*command: str | Path, cwd: Path, env: dict[str, str] | None = None) -> str:
    """Runs a tool that has to succeed."""
    try:
        done = subprocess.run(command, cwd=cwd, env=env, capture_output=True, text=True, errors="replace", check=False)
    except OSError as error:
        raise NotMeasured(f"cannot start {command[0]}: {error.strerror}") from error
    if done.returncode != 0:
        cause = done.stderr.strip().partition("\n")[0]
        raise NotMeasured(f"`{command[0]} {command[1]}` failed: {cause}")
    return done.stdout


def object_store(clone: Path) -> Path | None:
    """The objects of a bare or a plain clone, which may be one folder further down."""
    heads = (head for pattern in ("HEAD", "*/HEAD", "*/.git/HEAD") for head in sorted(clone.glob(pattern)))
    return next((head.with_name("objects") for head in heads if head.with_name("objects").is_dir()), None)


def check_out(objects: Path, revision: str, folder: Path) -> None:
    """Makes `folder` what a plain clone is. No settings of git apply, so no hook or filter runs."""
    env = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    env |= {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}

    def git(*arguments: str) -> str:
        return output_of("git", *arguments, cwd=folder, env=env)

    git("init", "--template=")
    (folder / ".git/objects/info/alternates").write_text(f"{objects.resolve()}\n")
    try:
        git("read-tree", revision)
    except NotMeasured as error:
        raise NotMeasured(f"the clone lacks the commit {revision}") from error
    try:
        git("checkout-index", "--all")
    except NotMeasured as error:
        lacking = git("ls-files", "--deleted", "-z").split("\0")[:-1]
        if not lacking:
            raise
        if sources := sum(bool(READ_BY_SSALOG.fullmatch(PurePosixPath(path).suffix)) for path in lacking):
            raise NotMeasured(f"the clone lacks {sources} of the sources of {revision}") from error


def extract(tarball: Path, folder: Path) -> None:
    """Unpacks as npm does: regular files only, without the top folder."""
    with tarfile.open(tarball) as archive:
        for member in archive:
            parts = PurePosixPath(member.name).parts[1:]
            if member.isfile() and parts and ".." not in parts and (content := archive.extractfile(member)):
                file = folder.joinpath(*parts)
                file.parent.mkdir(parents=True, exist_ok=True)
                file.write_bytes(content.read())


def download(package: Package, folder: Path) -> None:
    """Gets a package from the registry that npm is set up to use."""
    with tempfile.TemporaryDirectory() as scratch:
        output_of("npm", "pack", "--ignore-scripts", f"{package.name}@{package.revision}", cwd=Path(scratch))
        extract(next(Path(scratch).glob("*.tgz")), folder)


@dataclass
class Trees:
    """The unpacked trees, which are kept in `folder`. `mirrors` has a clone OWNER+NAME of each repository."""

    mirrors: Path
    folder: Path
    # The command that makes each clone that was needed and is absent.
    wanted_clones: set[str] = field(default_factory=set)

    def unpack(self, origin: Commit | Package) -> Path:
        """Gives the tree's folder, which is there only once it is whole."""
        name = origin.name.replace("/", "+")
        tree = self.folder / f"{name}@{origin.revision[:12] if isinstance(origin, Commit) else origin.revision}"
        if tree.is_dir():
            return tree
        partial = Path(f"{tree}.partial")
        shutil.rmtree(partial, ignore_errors=True)
        partial.mkdir(parents=True)
        try:
            if isinstance(origin, Package):
                download(origin, partial)
            elif objects := object_store(self.mirrors / name):
                check_out(objects, origin.revision, partial)
            else:
                url = f"https://github.com/{origin.name}"
                self.wanted_clones.add(shlex.join(["git", "clone", "--mirror", url, str(self.mirrors / name)]))
                raise NotMeasured(f"there is no clone of {origin.name}")
            return partial.rename(tree)
        finally:
            shutil.rmtree(partial, ignore_errors=True)
