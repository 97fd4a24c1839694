"""Braid with storage of its own: the real four databases, or embedded."""

import os
import re
import shutil
import subprocess
import time
from argparse import Namespace
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from .client import Client, Request
from .options import CHECKOUT
from .processes import Command, Server, serving, timed
from .results import Figure, Void, say

DATABASES = ("mysql", "neo4j", "mongodb", "redis")
# A first start may migrate the databases and build a replica.
READY_SECONDS = 3 * 3600


class Site:
    """Everything lives in `folder`, which `empty` deletes."""

    def __init__(self, options: Namespace, folder: Path, *, embedded: bool) -> None:
        self.options, self.folder, self.embedded = options, folder, embedded
        self.braid: Path = options.braid
        self.imported = self.folder / "imported"
        self.replica = self.folder / "sqlite" / "replica"
        self.answers = self.folder / "answers.json"
        # The caller's own settings could point at real data, or change what is measured.
        self.env = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith("BRAID_")
            or name == "BRAID_TOOLS_DIR"
            or (name.startswith("BRAID_STACK_") and name.endswith("_MIB"))
        }
        self.env |= dict(options.set) | {
            "BRAID_STACK_DIR": str(self.folder / "stack"),
            "BRAID_STACK_PORT": str(options.port),
            "BRAID_DATA_DIR": str(self.replica.parent),
        }
        self.namespace = self.env.get("BRAID_NAMESPACE", "braid")

    @contextmanager
    def up(self, *, fresh: bool, keep: bool = False) -> Iterator[None]:
        """Start the databases: empty ones if `fresh`, or if an import was cut short."""
        if fresh or not self.imported.exists():
            self.empty()
        self.folder.mkdir(mode=0o700, exist_ok=True)
        try:
            if not self.embedded:
                self.stack("up")
                script = 'eval "$("$0" env)" && env -0'
                listing = self.output(["bash", "-c", script, CHECKOUT / "scripts/stack"])
                self.env = dict(entry.split("=", 1) for entry in listing.split("\0") if entry)
            yield
        finally:
            if not keep:
                self.stack("down")

    def empty(self) -> None:
        if self.folder.exists():
            self.stack("down")
            shutil.rmtree(self.folder)

    def database_pids(self) -> list[int]:
        return [] if self.embedded else [int(self.stack("pid", name)) for name in DATABASES]

    @contextmanager
    def serve(self, **settings: str) -> Iterator[Server]:
        command: Command = [self.braid, "serve", "--listen", "127.0.0.1:0"]
        log = self.folder / f"serve{'-'.join(['', *settings.values()]).replace('/', '_')}.log"
        # A baseline from before the limits refuses their setting.
        has_limits = "BRAID_RATE_LIMITS" in self.output([self.braid, "serve", "--help"])
        lifted = {"BRAID_RATE_LIMITS": "off"} if has_limits else {}
        with serving(command, log, lifted | self.env | settings) as server:
            self.await_ready(server, READY_SECONDS)
            server.ready_seconds = time.monotonic() - server.started
            yield server

    def await_ready(self, server: Server, seconds: int = 60) -> None:
        deadline = time.monotonic() + seconds
        with closing(Client(server.url)) as client:
            while client.send(Request("/readyz")).status != 200:
                if time.monotonic() > deadline or "no replica could" in server.log.read_text():
                    raise Void(f"Braid did not become ready (see {server.log})")
                time.sleep(0.1)

    def replica_mib(self) -> float:
        """What the replica takes on disk."""
        return sum(file.stat().st_blocks for file in self.replica.rglob("*")) * 512 / 2**20

    def start_up(self, server: Server) -> Figure:
        """What it took a server to become ready. `seconds` is there if it built the replica."""
        figure = {"ready_seconds": server.ready_seconds, "anonymous_mib": server.anonymous_mib}
        if built := re.search(r"the replica is built.*?seconds\W+([\d.]+)", server.log.read_text()):
            figure["seconds"] = float(built[1])
        return figure | {"disk_mib": self.replica_mib()}

    def check(self, server: Server, *against: str | Path) -> None:
        """Run `braid check`, which also leaves the answers that the spot checks expect."""
        say("braid check")
        command: Command = [
            *(self.braid, "check", "--url", server.url, *against),
            *("--save-answers", self.answers),
        ]
        timed(command, self.folder / "check.log", self.env)

    def stack(self, *arguments: str) -> str:
        return self.output([CHECKOUT / "scripts/stack", *arguments])

    def output(self, command: Command) -> str:
        return subprocess.check_output(command, env=self.env, text=True)
