"""The `ssalog` command, and in `ssalog.spark` a job that runs it on a cluster."""

import shutil
from importlib.metadata import files
from pathlib import Path


def find_binary() -> Path:
    """The command that was installed with this package, whether or not that is on the PATH."""
    for file in files("ssalog") or []:
        if file.name in {"ssalog", "ssalog.exe"} and (found := shutil.which(str(file.locate()))):
            return Path(found).resolve()
    raise FileNotFoundError("the ssalog command is missing from its package; install that again")
