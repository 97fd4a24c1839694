"""The tweet pipeline beside DuckDB, and /twitter beside the wire and MySQL."""

import json
import random
import shutil
import subprocess
from argparse import Namespace
from functools import partial
from pathlib import Path
from urllib.parse import parse_qsl, urlencode

from . import reads, wire
from .client import Client, Request
from .processes import Command, timed
from .race import duck, into_empty, race
from .results import Figure, Results, Void, say
from .site import Site
from .wrk import Load

# Valid lines in a hundred: the real archive's share, and one that makes the later steps large.
REALISTIC, DENSE = 13, 90
SMALL_MEMORY_MIB = 256
# The only form that the generator writes.
LONE_SURROGATE = rb'\ud83d"'


class Archive:
    """Generated on first use, and then kept."""

    def __init__(self, options: Namespace, lines: int, valid: int) -> None:
        self.options = options
        self.folder: Path = options.work / f"tweets-{lines}-valid-{valid}"
        self.files, self.popular = self.folder / "tweets", self.folder / "popular-hashtags.txt"
        self.tables = self.folder / "braid-tables"
        self.command: Command = [
            *(options.etl, "tweets", "--input", self.files, "--popular-hashtags", self.popular),
            *("--work-dir", self.folder, "--rejects", self.folder / "rejects", "--plan"),
        ]
        if not (whole := self.folder / "generated").exists():
            say(f"generating {self.folder}")
            shutil.rmtree(self.folder, ignore_errors=True)
            flags = [f"--lines={lines}", f"--valid={valid}", f"--out={self.folder}"]
            subprocess.run([options.braid, "generate-tweets", *flags], check=True)
            self.mend()
            subprocess.run(["sync", "--file-system", self.folder], check=True)
            whole.touch()

    def mend(self) -> None:
        """Copy the lines that DuckDB cannot parse for their lone surrogate, and mend them."""
        with (self.folder / "mended.json").open("wb") as mended:
            for path in self.files.iterdir():
                with path.open("rb", buffering=1 << 20) as file:
                    lines = (line for line in file if LONE_SURROGATE in line)
                    mended.writelines(line.replace(LONE_SURROGATE, rb'\ufffd"') for line in lines)

    def make_tables(self, *flags: str) -> Figure:
        command: Command = [*self.command, "--out", self.tables, *flags]
        return into_empty(self.tables, command, self.folder / "etl.log")


def pipeline(options: Namespace, results: Results) -> None:
    lines = options.tweet_lines
    beside_duckdb(results, "tweets", Archive(options, lines, REALISTIC))
    beside_duckdb(results, "tweets-tenth", Archive(options, lines // 10, REALISTIC))
    dense = Archive(options, lines, DENSE)
    beside_duckdb(results, "tweets-dense", dense)

    def spilling() -> Figure:
        figure = dense.make_tables(f"--memory-mib={SMALL_MEMORY_MIB}")
        compare(dense)
        return figure

    results.record("etl.tweets-spilling", spilling)


def beside_duckdb(results: Results, work: str, archive: Archive) -> None:
    theirs = archive.folder / "duckdb-tables"
    job = duck(archive.options, "job", archive.folder, theirs)
    duckdb = partial(into_empty, theirs, job, archive.folder / "duckdb.log")
    inputs = list(archive.files.iterdir())
    race(
        results,
        work,
        {"etl": archive.make_tables, "duckdb": duckdb},
        partial(compare, archive),
        inputs,
    )


def compare(archive: Archive) -> None:
    command = duck(archive.options, "compare", archive.tables, archive.folder / "duckdb-tables")
    timed(command, archive.folder / "compare.log")


def serving(options: Namespace, results: Results) -> None:
    archive = Archive(options, options.tweet_lines, DENSE)
    archive.make_tables()
    queries = subprocess.check_output(duck(options, "queries", archive.tables), text=True).split()
    requests = [Request(f"/twitter?{query}") for query in queries]
    site = Site(options, archive.folder / "real", embedded=False)
    with site.up(fresh=True):
        report = site.folder / "report.json"
        figure = timed([*archive.command, "--report", report], site.folder / "etl.log", site.env)
        results.put("etl.load", figure | json.loads(report.read_text())["totals"])
        with site.serve() as server:
            site.check(server, "--tweets", archive.files, "--popular-hashtags", archive.popular)
            cases = json.loads(site.answers.read_text())

            def check(client: Client) -> None:
                case = random.choice(cases)
                answer = client.ok(Request(f"/twitter?{urlencode(dict(case['query']))}"))
                if answer.body.decode().partition("\n")[2] != case["body"]:
                    raise Void("/twitter gave a wrong answer")

            load = Load(requests, check)
            wire.warm(results, "twitter", site, server, lambda: load)
            pages = (Request(page_path(query)) for query in queries)
            results.record("braid.twitter-json", reads.warm, options, server, Load(pages, check))
        with site.serve(BRAID_CACHE="off") as server:
            results.record("braid.twitter-cache-off", reads.warm, options, server, load)
        users = "\n".join(dict(parse_qsl(query))["user_id"] for query in queries)
        results.record("mysql.twitter-cache-off", look_ups, site, users)


def page_path(query: str) -> str:
    user, _, rest = query.removeprefix("user_id=").partition("&")
    return f"/v1/twitter/users/{user}/recommendations?{rest}"


def look_ups(site: Site, users: str) -> Figure:
    command = [site.options.lookup, str(site.options.seconds)]
    return {"rate": float(subprocess.check_output(command, input=users, env=site.env, text=True))}
