"""braid-etl h1b beside DuckDB."""

import shutil
import subprocess
from argparse import Namespace
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path

from .processes import Command, timed
from .race import duck, into_empty, race
from .results import Figure, Results, say

YEARS = range(2015, 2019)


def measure(options: Namespace, results: Results) -> None:
    folder: Path = options.work / f"h1b-{options.applications}"
    data, ours, theirs = (folder / name for name in ("data", "braid-tables", "duckdb-tables"))
    if not (whole := folder / "generated").exists():
        say(f"generating {data}")
        shutil.rmtree(folder, ignore_errors=True)
        rows = options.applications
        flags = [f"--applications={rows}", f"--registrations={rows * 6 // 5}", f"--out={data}"]
        subprocess.run([options.etl, "generate-h1b", *flags], check=True)
        subprocess.run(["sync", "--file-system", folder], check=True)
        whole.touch()
    etl: Command = [
        *(options.etl, "h1b", "--out", ours, "--work-dir", folder, "--plan"),
        *("--applications", data / "applications", "--registrations", data / "registrations"),
        *(
            f"--{kind}={year}={data}/{kind}/{year}.csv"
            for kind in ("wages", "geography")
            for year in YEARS
        ),
        *("--rejects", folder / "rejects"),
    ]
    sides: dict[str, Callable[[], Figure]] = {
        "etl": partial(into_empty, ours, etl, folder / "etl.log"),
        "duckdb": partial(
            into_empty, theirs, duck(options, "h1b", data, theirs), folder / "duckdb.log"
        ),
    }
    compare = partial(timed, duck(options, "compare-h1b", ours, theirs), folder / "compare.log")
    race(results, "h1b", sides, cache(compare), list(data.rglob("*.csv")))
