"""What the rate limits cost, and what they spare an ordinary user in a flood."""

import statistics
import time
from collections import defaultdict
from contextlib import closing
from functools import partial
from itertools import cycle

from .client import Client, Request
from .deployment import Deployment
from .posting import new_post, posting
from .processes import Server, repeating
from .results import Figure, Results, Void
from .wrk import Load

FLOODERS = 50
# The ordinary user is many accounts in turn, so that none comes near a limit.
ORDINARY = 200
REST_SECONDS = 0.01
TURNS = 3


def measure(results: Results, braid: Deployment, unlimited: Server) -> None:
    names = braid.data.sample(FLOODERS + ORDINARY)
    with (
        posting(braid, unlimited.url, names) as by_name,
        braid.serve(BRAID_RATE_LIMITS="on") as limited,
    ):
        tokens = list(by_name.values())
        servers = {"off": unlimited, "on": limited}
        results.record("braid.limits", cost, servers, tokens[FLOODERS:], braid.options.repeats)
        results.record("braid.flood", flood, limited, tokens, braid.options.seconds)


def timeline(token: str) -> Request:
    return Request("/v1/me/timeline", token=token)


def cost(servers: dict[str, Server], tokens: list[str], repeats: int) -> Figure:
    """Median times on two processes over the same databases, which take turns."""
    times: dict[str, list[float]] = defaultdict(list)
    with closing(Client(servers["off"].url)) as off, closing(Client(servers["on"].url)) as on:
        post = off.ok(new_post(tokens[0])).json()["id"]
        for number, token in zip(range(25 * repeats), cycle(tokens)):
            vote = Request(f"/v1/posts/{post}/vote", "PUT", {"value": number % 2}, token)
            sides = [("off", off), ("on", on)][:: 1 if number % 2 else -1]
            for work, request in (("post", new_post(token)), ("vote", vote)):
                for side, client in sides:
                    times[f"{work}_{side}_ms"].append(client.ok(request).milliseconds)
            for side, client in sides:
                # The first read after a write applies it.
                client.ok(timeline(token))
                times[f"read_{side}_ms"].append(client.ok(timeline(token)).milliseconds)
    return {name: statistics.median(taken) for name, taken in times.items()}


def flood(server: Server, tokens: list[str], seconds: int) -> Figure:
    """An ordinary user's p99 while 50 accounts post at full speed, and while they only read."""
    flooders, ordinary = tokens[:FLOODERS], cycle(tokens[FLOODERS:])

    def is_refused_by_the_limit(client: Client) -> None:
        if (status := client.send(new_post(flooders[0])).status) not in (201, 429):
            raise Void(f"a flooding account got {status}")

    posts = Load(map(new_post, flooders), is_refused_by_the_limit, refusable=True)
    reads = Load(map(timeline, flooders), lambda _: None)
    times: dict[str, list[float]] = defaultdict(list)
    figure: Figure = {}
    with closing(Client(server.url)) as client:

        def visit(label: str) -> None:
            token = next(ordinary)
            times[f"read_{label}"].append(client.ok(timeline(token)).milliseconds)
            time.sleep(REST_SECONDS)
            times[f"post_{label}"].append(client.ok(new_post(token)).milliseconds)

        # In the first run, the flooders use up what they may post at once.
        for label, load in [("burst", posts), *[("reads", reads), ("flood", posts)] * TURNS]:
            with repeating(partial(visit, label), REST_SECONDS):
                run = load.run(server.url, seconds)
            figure |= {f"{label}_rate": run["rate"], f"{label}_refused": run["refused"]}
    p99 = {f"{name}_ms": statistics.quantiles(taken, n=100)[98] for name, taken in times.items()}
    return figure | p99 | {"samples": len(times["post_flood"])}
