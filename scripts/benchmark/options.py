"""The command line."""

import argparse
import os
from pathlib import Path

from .routes import ROUTES

CHECKOUT = Path(__file__).resolve().parents[2]

PHASES = {
    "import": "a repeated import (the first is timed whenever the stores are empty)",
    "restart": "task 4 and the timeline, for all users, from a new process as soon as it is ready",
    "task4": "task 4, warm",
    "sustained": "task 4 for --sustained-minutes (not by default)",
    "task5": "task 5, top users",
    "task2": "task 2, warm",
    "task3": "task 3, warm",
    "timeline": "/v1/me/timeline, signed in",
    "social": "threads, notifications, the front page and home, also with 1,000 blocks and mutes",
    "search": "search for two words",
    "search-rivals": "that beside SQLite's FTS5 and MongoDB's text index (not by default)",
    "streams": "--sign-ins open streams, during 100 posts a second",
    "bytes": "gzip and If-None-Match",
    "cache-off": "task 4 with BRAID_CACHE=off",
    "votes": "task 4 during 100 votes a second, and with none",
    "live": "timelines, users' posts and new posts at once",
    "live-streams": "that with BRAID_STREAMS on and off",
    "fanout": "a post by the most followed account and by one that nobody follows",
    "limits": "writes and reads with the rate limits on and off, and a user during a flood",
    "breadth": "every route, for an ordinary and an extreme user",
    "embedded": "import, tasks 4 and 5 and every route, on SQLite",
    "qrcode": "/qrcode, encoding and decoding mixed",
    "blockchain": "/blockchain, chains of 2 to 10 blocks with the target 007",
    "growth": "first imports of a tenth of --users and of --users (not by default)",
    "baseline": "import, reads and each write, beside --baseline (only with that flag)",
    "scale": "import, the replica's build and every read, at the --scale sizes (not by default)",
    "low-memory": "task 4 there, with memory for half the replica; takes the rest of the "
    "machine's (only by --only)",
    "tweets": "braid-etl beside DuckDB, on three archives (not by default)",
    "h1b": "braid-etl h1b beside DuckDB (not by default)",
    "twitter": "/twitter, warm and with the cache off (not by default)",
    "windows": "braid windows beside Flink; needs JDK 25 and Maven (not by default)",
}
SCALE_PHASES = {"scale", "low-memory"}
LONG_PHASES = {
    "sustained",
    "search-rivals",
    "growth",
    "baseline",
    "tweets",
    "twitter",
    "windows",
    "h1b",
    *SCALE_PHASES,
}


def parse() -> argparse.Namespace:
    """Read the options, and work out `phases` from them."""
    parser = argparse.ArgumentParser(
        prog="scripts/bench",
        description="Measure Braid on databases of its own. Needs Linux, wrk and cargo.\n"
        "Exits with 1 if any measurement is void; a missed target is only reported.",
        epilog="phases:\n" + "\n".join(f"  {name:10} {text}" for name, text in PHASES.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )

    def number(flag: str, default: int, text: str) -> None:
        parser.add_argument(
            flag, type=positive, default=default, metavar="N", help=f"{text} ({default})"
        )

    add = parser.add_argument
    add("--only", type=phases, metavar="PHASE,...", help="run just these phases")
    add("--skip", type=phases, default=set(), metavar="PHASE,...", help="leave these out")
    add("--sustained", action="store_true", help="add the sustained phase")
    add("--scale", action="store_true", help="add the growth and scale phases")
    add("--tweets", action="store_true", help="add the tweets and twitter phases")
    work = CHECKOUT / "data" / "bench"
    add("--work", type=path, default=work, metavar="DIR", help="kept for reuse (data/bench)")
    add("--out", type=path, metavar="DIR", help="figures are added here (WORK/results-USERS)")
    add("--reimport", action="store_true", help="empty the work folder's stores first")
    add("--keep-stack", action="store_true", help="leave the databases running, and so warm")
    add("--braid", type=path, metavar="FILE", help="use this binary; do not build one")
    add("--baseline", type=path, metavar="FILE", help="another braid binary to compare with")
    add("--wire", type=path, metavar="FILE", help="use this build of the wire example")
    add("--etl", type=path, metavar="FILE", help="use this build of braid-etl")
    add("--lookup", type=path, metavar="FILE", help="use this build of the lookup example")
    add(
        "--set",
        type=setting,
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="a setting for Braid, which otherwise has its defaults",
    )
    number("--port", 17600, "the first of the databases' four ports, or eight with --baseline")
    number("--users", 100_000, "users to generate")
    number("--sign-ins", 10_000, "users in the timeline, social, streams and live phases")
    number("--seconds", 10, "length of a timed run")
    number("--brief-seconds", 1, "length of a run of one route in breadth")
    number("--repeats", 20, "times that breadth makes each write; fanout makes ten times as many")
    number(
        "--warm-seconds", 20, "longest warm-up of Braid, and that of the databases for cache-off"
    )
    number("--sustained-minutes", 15, "length of the sustained run")
    number("--scale-users", 2_611_448, "users at scale")
    number("--scale-follows", 16_024_501, "follows at scale")
    number("--scale-comments", 37_564_141, "comments at scale")
    number("--scale-sign-ins", 500_000, "users who get a login when the replica is built at scale")
    number("--scale-seconds", 8, "length of a timed run at scale; low-memory's are thrice that")
    add(
        "--routes",
        type=routes,
        default=list(ROUTES),
        metavar="ROUTE,...",
        help=f"the reads to time at scale, of: {', '.join(ROUTES)}",
    )
    add("--keep-replica", action="store_true", help="at scale, reuse the last run's replica")
    add(
        "--no-scale-social",
        action="store_true",
        help="at scale, leave out social, search and streams",
    )
    add("--no-scale-check", action="store_true", help="at scale, leave out the closing braid check")
    add("--leave-mib", type=positive, metavar="N", help="for low-memory (half the replica's size)")
    number("--tweet-lines", 2_000_000, "lines in a tweet archive")
    number("--window-events", 20_000_000, "events in the windows phase")
    number("--flink-heap-mib", 512, "Flink's heap there")
    number("--applications", 2_500_000, "H-1B applications; there are a fifth more registrations")
    add("--compare-url", metavar="URL", help="another server that answers tasks 2 to 5")
    add(
        "--compare-pid",
        type=positive,
        action="append",
        default=[],
        metavar="PID",
        help="a process of that side, paused unless it is being timed; repeat for each",
    )
    add(
        "--compare-loader",
        metavar="COMMAND",
        help="loads that side, and is timed; the data folder is added as its last argument",
    )
    number("--compare-warm-seconds", 90, "warm-up of that side")

    options = parser.parse_args()
    if options.users < 2000:
        parser.error("--users must be at least 2000, for task 5 to have users with 300 followers")
    if options.applications < 250_000:
        parser.error("--applications must be at least 250000, for every year to be CSV")
    if options.compare_url and not options.compare_url.startswith("http://"):
        parser.error("--compare-url must start with http://")
    for pid in options.compare_pid:
        if pid in (1, os.getpid(), os.getppid()) or not Path(f"/proc/{pid}").exists():
            parser.error(f"--compare-pid {pid} is not a process that can be paused")
    chosen = options.only or set(PHASES) - LONG_PHASES
    chosen |= {"sustained"} if options.sustained else set()
    chosen |= {"growth", "scale"} if options.scale else set()
    chosen |= {"tweets", "twitter"} if options.tweets else set()
    chosen |= {"baseline"} if options.baseline else set()
    options.phases = chosen - options.skip
    if "baseline" in options.phases and not (options.baseline and options.baseline.is_file()):
        parser.error("the baseline phase needs --baseline to name a file")
    if "sustained" in options.phases:
        # It is judged against the warm rate.
        options.phases.add("task4")
    users = options.scale_users if options.phases <= SCALE_PHASES else options.users
    options.out = options.out or options.work / f"results-{users}"
    return options


def phases(text: str) -> set[str]:
    names = set(text.split(","))
    if unknown := names - set(PHASES):
        raise argparse.ArgumentTypeError(f"no such phase: {', '.join(sorted(unknown))}")
    return names


def routes(text: str) -> list[str]:
    names = set(text.split(","))
    if unknown := names - set(ROUTES):
        raise argparse.ArgumentTypeError(f"no such route: {', '.join(sorted(unknown))}")
    return [route for route in ROUTES if route in names]


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be at least 1")
    return int(text)


def path(text: str) -> Path:
    return Path(text).resolve()


def setting(text: str) -> tuple[str, str]:
    name, value = text.split("=", 1)
    if name.endswith(("_URL", "_DIR", "_SECRET")):
        raise argparse.ArgumentTypeError("the benchmark uses only storage of its own")
    return name, value
