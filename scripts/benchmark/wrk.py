"""Puts a server under load with `wrk -t1 -c32`, and judges its answers meanwhile.

wrk counts error statuses and socket errors for every request. Bodies are judged by a checker on a
connection of its own, a few times a second, which every side gets alike.
"""

import copy
import json
import statistics
import tempfile
import time
from array import array
from collections.abc import Callable, Iterable
from contextlib import closing, suppress
from pathlib import Path
from subprocess import TimeoutExpired

from .client import Client, Request
from .processes import Command, failure, running
from .results import Figure, Void

Checker = Callable[[Client], None]
CHECK_INTERVAL_SECONDS = 0.2
SLICE_SECONDS = 2


class Load:
    """Requests for wrk to draw from, and the checker that runs beside it."""

    def __init__(
        self, requests: Iterable[Request], checker: Checker, *, refusable: bool = False
    ) -> None:
        """If `refusable`, error statuses are counted in `refused`, and void nothing."""
        self.checker, self.refusable = checker, refusable
        # The folder is private, because requests hold tokens, and goes when this object does.
        self.folder = tempfile.TemporaryDirectory(prefix="braid-bench-")
        self.path = Path(self.folder.name)
        offsets = array("I", [0])
        with (self.path / "requests").open("wb") as file:
            for request in requests:
                offsets.append(offsets[-1] + file.write(request.encoded()))
        (self.path / "offsets").write_bytes(offsets)
        self.count = len(offsets) - 1
        if not self.count:
            raise Void("the data set has no user for this work")

    def checked_by(self, checker: Checker) -> Load:
        """The same requests, for a server whose right answers are different."""
        load = copy.copy(self)
        load.checker = checker
        return load

    def run(self, url: str, seconds: int, draw: str = "uniform", first: int = 0) -> Figure:
        """One timed run. Raises Void on any error or wrong answer."""
        script = Path(__file__).with_name("load.lua")
        command: Command = [
            *("wrk", "-t1", "-c32", f"-d{seconds}s", "--timeout", "30s", "-s", script, url),
            *("--", self.path, draw, str(first)),
        ]
        log, checked = self.path / "output", 0
        with running(command, log) as process, closing(Client(url)) as client:
            while process.poll() is None:
                self.checker(client)
                checked += 1
                with suppress(TimeoutExpired):
                    process.wait(CHECK_INTERVAL_SECONDS)
        if process.returncode or not (last := log.read_text().splitlines()[-1]).startswith("{"):
            raise failure(command, log)
        totals = json.loads(last)
        errors = 0 if self.refusable else totals["bad_statuses"]
        if errors or totals["socket_errors"] or not totals["requests"]:
            raise Void(
                f"{totals['bad_statuses']} error statuses and {totals['socket_errors']} "
                f"socket errors in {totals['requests']} answers"
            )
        return {
            "rate": totals["requests"] / totals["microseconds"] * 1e6,
            "p50_ms": totals["p50"] / 1e3,
            "p99_ms": totals["p99"] / 1e3,
            "mean_bytes": round(totals["bytes"] / totals["requests"]),
            "requests": totals["requests"],
            "checked": checked,
            "refused": totals["bad_statuses"],
            # The first and last seconds are partial.
            "per_second": totals["per_second"][1:-1],
        }

    def warm(self, url: str, seconds: int, limit: int) -> Figure:
        """Make every request once, in runs of `seconds` or less, or as many as `limit` allows."""
        start, made = time.monotonic(), 0
        while made < self.count and time.monotonic() - start < limit:
            made += self.run(url, min(seconds, SLICE_SECONDS), "sweep", made)["requests"]
        return {"warm_seconds": time.monotonic() - start, "fully_warm": made >= self.count}

    def warm_then_run(self, url: str, seconds: int, warm_limit: int) -> Figure:
        warm_up = self.warm(url, seconds, warm_limit)
        return self.run(url, seconds) | warm_up


def pooled(runs: list[Figure]) -> Figure:
    """Runs of one length as one figure. Its p99 is the worst run's, which is an upper bound."""
    requests = sum(run["requests"] for run in runs)
    return {
        "rate": statistics.fmean(run["rate"] for run in runs),
        "p99_ms": max(run["p99_ms"] for run in runs),
        "mean_bytes": sum(run["mean_bytes"] * run["requests"] for run in runs) // requests,
        "requests": requests,
        "checked": sum(run["checked"] for run in runs),
        "rates": [run["rate"] for run in runs],
    }
