"""Times a warm read beside the wire: the bare server, sending as many bytes for each answer."""

import time
from collections.abc import Callable
from functools import partial

from .client import Client, Request
from .processes import Server, paused, peak_mib, serving
from .results import Figure, Results, Void
from .site import Site
from .wrk import Load, pooled

# The wire's status line and headers. wrk counts bytes with the head included.
HEAD_BYTES = 111
# A shared machine's speed drifts by a third within a minute, so the two sides take short turns.
TURN_SECONDS = 2


def compare(
    results: Results, work: str, braid: Site, server: Server, make_load: Callable[[], Load]
) -> None:
    """Record `braid.WORK` and `wire.WORK`."""
    options, pids = braid.options, [server.pid, *braid.database_pids()]
    seconds = min(TURN_SECONDS, options.seconds)

    def measure() -> Figure:
        load = make_load()
        warm_up = load.warm(server.url, options.seconds, options.warm_seconds)
        size = max(load.run(server.url, 1)["mean_bytes"] - HEAD_BYTES, 1)
        bare = load.checked_by(partial(check_size, size))
        ours, theirs = [], []
        with serving([options.wire, str(size)], braid.folder / "wire.log") as wire:
            for _ in range(options.seconds // seconds):
                ours.append(load.run(server.url, seconds))
                with paused(pids):
                    theirs.append(bare.run(wire.url, seconds))
                # A ping that the pause cut in two times out at once, and the next one mends that.
                time.sleep(0.1)
                braid.await_ready(server)
        results.put(f"wire.{work}", pooled(theirs))
        return pooled(ours) | warm_up | {"peak_mib": peak_mib(server.pid)}

    results.record(f"braid.{work}", measure)


def check_size(size: int, client: Client) -> None:
    if len(client.ok(Request("/")).body) != size:
        raise Void("the wire sent the wrong number of bytes")
