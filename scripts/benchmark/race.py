"""Times a job of braid-etl's beside the same job in DuckDB."""

import shutil
import subprocess
import sys
from argparse import Namespace
from collections.abc import Callable
from pathlib import Path

from .processes import Command, timed
from .results import Figure, Results

DUCKDB = "duckdb==2.0.1"
ROUNDS = 3


def duck(options: Namespace, *arguments: str | Path) -> Command:
    home = options.work / DUCKDB.replace("==", "-")
    if not (installed := home / "installed").exists():
        subprocess.run([sys.executable, "-m", "venv", "--clear", home], check=True)
        subprocess.run([home / "bin/pip", "install", "--quiet", DUCKDB], check=True)
        installed.touch()
    return [home / "bin/python", "-I", Path(__file__).with_name("duck.py"), *arguments]


def into_empty(out: Path, command: Command, log: Path) -> Figure:
    """Time a job that writes to `out`. Replacing an earlier run's files would wait for the disk."""
    shutil.rmtree(out, ignore_errors=True)
    out.mkdir()
    return timed(command, log)


def race(
    results: Results,
    work: str,
    sides: dict[str, Callable[[], Figure]],
    compare: Callable[[], object],
    inputs: list[Path],
) -> None:
    """The two take turns, and each keeps its best time, so both read from the page cache."""
    rounds = [{side: run() for side, run in sides.items()} for _ in range(ROUNDS)]

    def best(side: str) -> Figure:
        compare()
        return {
            "seconds": min(figures[side]["seconds"] for figures in rounds),
            "peak_mib": max(figures[side]["peak_mib"] for figures in rounds),
            "input_bytes": sum(file.stat().st_size for file in inputs),
        }

    for side in sides:
        results.record(f"{side}.{work}", best, side)
