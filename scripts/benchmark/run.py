"""The order of the phases, and who is paused when.

The other server goes first, with Braid's databases paused and no Braid process. It then stays
paused to the end. The wire takes turns with each of Braid's reads. Writes come last, and are
undone.
"""

import json
import os
import shlex
import shutil
import signal
import subprocess
import sys
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from . import (
    baseline,
    breadth,
    h1b,
    harness,
    limits,
    reads,
    report,
    scale,
    search,
    streams,
    tweets,
    votes,
    windows,
    wire,
    writes,
)
from .deployment import Deployment
from .logins import write_logins
from .options import CHECKOUT, SCALE_PHASES, parse
from .posting import remove_posts
from .processes import Server, paused, timed
from .results import FAILURES, Figure, Results, say
from .social import Social
from .wrk import Load

TASKS = (4, 5, 2, 3)
# The phases that start databases of their own after the main ones have stopped.
OWN_STACK = {"baseline", "growth", "twitter", *SCALE_PHASES}


def main() -> int:
    options = parse()
    if not shutil.which("wrk"):
        sys.exit("scripts/bench needs wrk on PATH; on Debian or Ubuntu: apt-get install wrk")
    for ending in (signal.SIGTERM, signal.SIGHUP):
        # Unwinding is what resumes paused processes and stops ours.
        signal.signal(ending, signal.default_int_handler)
    results = Results(options.out)
    try:
        build(options)
        Run(options, results).everything()
    except (*FAILURES, subprocess.CalledProcessError, KeyboardInterrupt) as error:
        say(f"stopped early: {str(error) or 'interrupted'}")
        return 1
    finally:
        print(report.write(results, options.out))
        say(f"wrote results.json, results.md and plot.svg in {options.out}")
    return int(any("void" in figure for figure in results.of_this_run().values()))


def build(options: Namespace) -> None:
    """Build the programs that the phases need and that no flag names."""
    wanted = []
    if not (options.braid and options.wire):
        wanted.append("--bin braid --example wire")
    if options.phases & {"tweets", "twitter", "h1b"} and not options.etl:
        wanted.append("-p braid-etl")
    if "twitter" in options.phases and not options.lookup:
        wanted.append("-p braid -p braid-recommend --example lookup")
    for targets in wanted:
        command = ["cargo", "build", "--release", "--locked", *targets.split()]
        command.append("--message-format=json-render-diagnostics")
        for line in subprocess.check_output(command, cwd=CHECKOUT).splitlines():
            if built := json.loads(line).get("executable"):
                name = Path(built).name.removeprefix("braid-")
                setattr(options, name, getattr(options, name) or Path(built))


class Run:
    def __init__(self, options: Namespace, results: Results) -> None:
        self.options, self.results = options, results
        self.record = results.record
        self.phases: set[str] = options.phases
        self.tasks = [task for task in TASKS if f"task{task}" in self.phases]

    def everything(self) -> None:
        options = self.options
        settings = dict(options.set)
        machine = {"users": options.users, "cores": len(os.sched_getaffinity(0))}
        self.results.put("setup", machine | {"seconds": options.seconds, "settings": settings})
        if self.phases - OWN_STACK - {"embedded", "tweets", "h1b", "windows", *harness.READERS}:
            self.real()
        with paused(options.compare_pid):
            if "embedded" in self.phases:
                self.embedded()
            if self.phases & set(harness.READERS):
                harness.measure(options, self.results)
            if "growth" in self.phases:
                self.growth()
            if "baseline" in self.phases:
                baseline.measure(options, self.results)
            if self.phases & SCALE_PHASES:
                scale.measure(options, self.results)
            if "tweets" in self.phases:
                tweets.pipeline(options, self.results)
            if "h1b" in self.phases:
                h1b.measure(options, self.results)
            if "twitter" in self.phases:
                tweets.serving(options, self.results)
            if "windows" in self.phases:
                windows.measure(options, self.results)

    def real(self) -> None:
        options = self.options
        braid = Deployment(options, "real", users=options.users)
        # The later phases need the ports.
        keep = options.keep_stack and not self.phases & OWN_STACK
        with braid.up(fresh=options.reimport, keep=keep):
            with paused(options.compare_pid):
                self.prepare("braid", braid)
                if "import" in self.phases:
                    self.record("braid.import-again", braid.load)
            with paused(braid.database_pids()):
                self.other_side(braid)
            with paused(options.compare_pid):
                if "cache-off" in self.phases:
                    with braid.serve(BRAID_CACHE="off") as server:
                        self.record("braid.cache-off", self.uncached, braid, server)
                if "live-streams" in self.phases:
                    self.record("braid.live-streams", writes.live_by_streams, braid)
                if "restart" in self.phases:
                    self.restarts(braid)
                with self.checked_afterwards("braid", braid) as server:
                    self.warm_reads(braid, server)
                    self.social(braid, server)
                    if "votes" in self.phases:
                        self.record("braid.votes", votes.measure, self.results, braid, server)
                    if "live" in self.phases:
                        self.record("braid.live", writes.live, braid, server)
                    if "fanout" in self.phases:
                        self.record("braid.fanout", writes.fanout, braid, server)
                    if "limits" in self.phases:
                        limits.measure(self.results, braid, server)
                    if "breadth" in self.phases:
                        breadth.measure(self.results, "braid", braid, server)

    def other_side(self, braid: Deployment) -> None:
        options, url = self.options, self.options.compare_url
        if options.compare_loader:
            say("loading the other side")
            command = [*shlex.split(options.compare_loader), str(braid.data.folder)]
            seconds = timed(command, braid.folder / "other-loader.log")["seconds"]
            self.results.put("other.import", {"seconds": seconds})

        def measure(task: int) -> Figure:
            load = reads.task_load(braid, task)
            if task == 5:
                return load.warm_then_run(url, options.seconds, options.compare_warm_seconds)
            load.run(url, options.compare_warm_seconds if task == 4 else options.seconds)
            return load.run(url, options.seconds)

        if url and (self.tasks or self.phases & {"cache-off", "live"}):
            say("warming the other side")
            # Task 4 always runs: it is the warm-up, and the yardstick of several targets.
            for task in dict.fromkeys([4, *self.tasks]):
                self.record(f"other.task{task}", measure, task)

    def uncached(self, braid: Deployment, server: Server) -> Figure:
        """The databases get a warm-up too, though a shorter one than the other side's."""
        load = reads.task_load(braid, 4)
        load.run(server.url, self.options.warm_seconds)
        return load.run(server.url, self.options.seconds)

    def restarts(self, braid: Deployment) -> None:
        """Each read gets a new process, and one unbroken turn from the moment that it is ready."""
        seconds = self.options.seconds
        with braid.serve() as server:
            timeline = reads.timeline_load(braid, server, self.options.users)

        def measure(work: str, load: Load) -> Figure:
            with braid.serve() as server:
                figure = wire.compare(self.results, work, braid, server, load, seconds, seconds)
            return figure | {"ready_seconds": server.ready_seconds}

        for route, load in (("task4", reads.task_load(braid, 4)), ("timeline", timeline)):
            self.record(f"braid.restart-{route}", measure, f"restart-{route}", load)

    def warm_reads(self, braid: Deployment, server: Server) -> None:
        for task in self.tasks:
            load = partial(reads.task_load, braid, task)
            wire.warm(self.results, f"task{task}", braid, server, load)
            if task == 4 and "sustained" in self.phases:
                self.record("braid.sustained", reads.sustained, braid, server)
        if "timeline" in self.phases:
            load = partial(reads.timeline_load, braid, server, self.options.sign_ins)
            wire.warm(self.results, "timeline", braid, server, load)
        if "bytes" in self.phases:
            for task in (4, 5):
                self.record(f"braid.task{task}-gzip", reads.compressed, braid, server, task)
                self.record(f"braid.task{task}-304", reads.unchanged, braid, server, task)

    def social(self, braid: Deployment, server: Server) -> None:
        options = self.options
        if "streams" in self.phases:
            self.record("braid.streams", streams.measure, braid, server)
        if "social" in self.phases:
            signed_in = braid.data.sample(options.users)
            Social(self.results, "", braid, server, signed_in).measure(options.seconds)
        if self.phases & {"search", "search-rivals"}:
            asked = search.measure(self.results, "", braid, server)
            if "search-rivals" in self.phases:
                search.rivals(self.results, braid, server, asked)

    def embedded(self) -> None:
        braid = Deployment(self.options, "embedded", users=self.options.users)
        with braid.up(fresh=self.options.reimport):
            self.prepare("embedded", braid)
            with self.checked_afterwards("embedded", braid) as server:
                for task in (4, 5):
                    self.record(f"embedded.task{task}", reads.warm_task, braid, server, task)
                breadth.measure(self.results, "embedded", braid, server)

    def growth(self) -> None:
        for size, users in (("small", self.options.users // 10), ("large", self.options.users)):
            braid = Deployment(self.options, "growth", users=users)
            with braid.up(fresh=True):
                self.record(f"growth.{size}", braid.load)
            braid.empty()

    def prepare(self, side: str, braid: Deployment) -> None:
        """Import, sign everybody in and build the replica if need be, and check."""
        if not braid.imported.exists():
            self.results.put(f"{side}.import", braid.load())
        if not (braid.embedded or braid.logins.exists()):
            shutil.rmtree(braid.replica, ignore_errors=True)
            # Opening the stores migrates them.
            with braid.serve(BRAID_CACHE="off"):
                write_logins(braid, braid.data.names())
        with braid.serve() as server:
            if "seconds" in (start := braid.start_up(server)):
                self.results.put(f"{side}.build", start | {"input_mib": braid.data.input_mib()})
            remove_posts(braid, server.url)
            votes.withdraw(braid, server.url)
            braid.check(server, "--data", braid.data.folder)

    @contextmanager
    def checked_afterwards(self, side: str, braid: Deployment) -> Iterator[Server]:
        with braid.serve() as server:
            yield server
            try:
                remove_posts(braid, server.url)
                braid.check(server, "--data", braid.data.folder)
            except FAILURES as error:
                self.results.void_all(f"{side}.", f"the closing check failed: {error}")
                raise
