"""Runs a command under a time limit, and takes its CPU time and peak memory."""

import os
import signal
import subprocess
import sys
import threading
from collections.abc import Container, Sequence
from contextlib import suppress
from dataclasses import dataclass
from json import loads
from pathlib import Path
from typing import Any

# The unit of `ru_maxrss`, in bytes.
RSS_UNIT = 1 if sys.platform == "darwin" else 1024


class NotMeasured(Exception):
    """There is no figure. The message says why, and quotes nothing of what ssalog printed."""


@dataclass(frozen=True)
class Outcome:
    """What a command that ended by itself printed, and what it cost."""

    json: Any
    code: int
    seconds: float
    mebibytes: int


def execute(command: Sequence[str | Path], cwd: Path, log: Path, timeout: float, codes: Container[int]) -> Outcome:
    """Runs a command that prints JSON and exits with one of `codes`. Its output is kept in `log`.out and `log`.err."""
    log.parent.mkdir(parents=True, exist_ok=True)
    out, err = Path(f"{log}.out"), Path(f"{log}.err")
    with out.open("wb") as stdout, err.open("wb") as stderr:
        try:
            child = subprocess.Popen(
                command,
                cwd=cwd,
                env={**os.environ, "SSALOG_NO_CACHE": "1"},
                stdin=subprocess.DEVNULL,
                stdout=stdout,
                stderr=stderr,
                start_new_session=True,
            )
        except OSError as error:
            raise NotMeasured(f"cannot start {command[0]}: {error.strerror}") from error
    stopped = threading.Event()

    def stop() -> None:
        stopped.set()
        with suppress(ProcessLookupError):
            os.killpg(child.pid, signal.SIGKILL)

    timer = threading.Timer(timeout, stop)
    timer.start()
    try:
        _, status, usage = os.wait4(child.pid, 0)
    except KeyboardInterrupt:
        stop()
        raise
    finally:
        timer.cancel()
    code = child.returncode = os.waitstatus_to_exitcode(status)

    if stopped.is_set():
        raise NotMeasured(f"timed out after {timeout:g} s")
    if code not in codes:
        raise NotMeasured(f"{f'signal {-code}' if code < 0 else f'exit {code}'}; see {err}")
    try:
        printed = loads(out.read_bytes())
    except ValueError as error:
        raise NotMeasured(f"exit {code} with no report; see {err}") from error
    return Outcome(printed, code, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * RSS_UNIT >> 20)
