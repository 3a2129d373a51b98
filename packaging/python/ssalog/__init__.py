"""The `ssalog` command, and in `ssalog.spark` a job that runs it on a cluster."""

import os
import shutil
from importlib.metadata import files
from pathlib import Path


def find_binary() -> Path:
    """The command that `SSALOG_BINARY` names, or else the one that came with this package, on the PATH or not."""
    if chosen := os.environ.get("SSALOG_BINARY"):
        if found := shutil.which(chosen):
            return Path(found).resolve()
        raise FileNotFoundError(f"SSALOG_BINARY names `{chosen}`, which is no command")
    for file in files("ssalog") or []:
        if file.name in {"ssalog", "ssalog.exe"} and (found := shutil.which(str(file.locate()))):
            return Path(found).resolve()
    raise FileNotFoundError("the ssalog command is missing from its package; install that again")
