"""Starts, times and pauses other programs."""

import os
import re
import signal
import subprocess
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from .results import Figure, Void

Command = Sequence[str | Path]
Environment = Mapping[str, str]
START_SECONDS = 120


@dataclass(frozen=True)
class Server:
    url: str
    pid: int


@contextmanager
def serving(command: Command, log: Path, env: Environment | None = None) -> Iterator[Server]:
    """Run a server that prints `Address: URL` once it listens."""
    with running(command, log, env) as process:
        deadline = time.monotonic() + START_SECONDS
        while not (found := re.search(r"^Address: (\S+)\n", log.read_text(), re.MULTILINE)):
            if process.poll() is not None or time.monotonic() > deadline:
                raise failure(command, log)
            time.sleep(0.02)
        yield Server(found[1], process.pid)


def timed(command: Command, log: Path, env: Environment | None = None) -> Figure:
    """Run a command to its end, for its wall time and its own peak resident memory."""
    start, peak = time.monotonic(), 0.0
    with running(command, log, env) as process:
        # The kernel's figure at exit would count this process's memory from before the exec.
        while process.poll() is None:
            peak = max(peak, peak_mib(process.pid))
            time.sleep(0.02)
    if process.returncode:
        raise failure(command, log)
    return {"seconds": time.monotonic() - start, "peak_mib": peak}


@contextmanager
def running(
    command: Command, log: Path, env: Environment | None = None
) -> Iterator[subprocess.Popen[bytes]]:
    """Run a command with its output in a file, and never leave it behind."""
    with log.open("wb") as output:
        process = subprocess.Popen(
            command, env=env, stdin=subprocess.DEVNULL, stdout=output, stderr=output
        )
    try:
        yield process
    finally:
        process.terminate()
        with suppress(subprocess.TimeoutExpired):
            process.wait(10)
        process.kill()
        process.wait()


@contextmanager
def paused(pids: Sequence[int]) -> Iterator[None]:
    """Stop processes in order, and resume them in reverse whatever happens."""
    try:
        for pid in pids:
            os.kill(pid, signal.SIGSTOP)
        yield
    finally:
        for pid in reversed(pids):
            with suppress(ProcessLookupError, PermissionError):
                os.kill(pid, signal.SIGCONT)


def peak_mib(pid: int) -> float:
    """The most resident memory that a process has had; 0 once it has ended."""
    with suppress(OSError):
        if found := re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text()):
            return int(found[1]) / 1024
    return 0


def failure(command: Command, log: Path) -> Void:
    last_lines = " / ".join(log.read_text(errors="replace").splitlines()[-3:])
    return Void(f"{Path(command[0]).name} failed: {last_lines} (see {log})")
