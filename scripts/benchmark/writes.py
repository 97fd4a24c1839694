"""The workloads that post: the live mix, and the cost of fame."""

import statistics
from collections.abc import Iterator
from contextlib import closing, contextmanager

from .client import Client, Request
from .deployment import Deployment
from .posting import is_new, new_post, posting
from .processes import Server
from .results import Figure, Void
from .wrk import Load

PAGE = 30


def live(braid: Deployment, server: Server) -> Figure:
    """Six timelines, three users' posts and one new post in every ten requests."""
    with live_mix(braid, server) as load:
        figure = load.run(server.url, braid.options.seconds)
    return figure | {"judged_reads": 2 * figure["checked"], "stale_reads": 0}


def live_by_streams(braid: Deployment) -> Figure:
    """The live mix on a new process each time, in an order that cancels a steady drift."""
    runs: list[tuple[str, float]] = []
    for setting in ("off", "on", "on", "off"):
        with braid.serve(BRAID_STREAMS=setting) as server:
            runs.append((setting, live(braid, server)["rate"]))
    means = {
        f"{side}_rate": statistics.fmean(rate for setting, rate in runs if setting == side)
        for side in ("off", "on")
    }
    return means | {"rates": runs}


@contextmanager
def live_mix(braid: Deployment, server: Server) -> Iterator[Load]:
    """The load, warmed. A stale read voids whatever it measured."""
    options, cast = braid.options, braid.data.cast
    names = braid.data.sample(options.sign_ins)
    author, follower = cast.followed_by_ordinary, cast.ordinary
    stale: list[str] = []
    with posting(braid, server.url, [*names, author, follower]) as tokens:

        def pages(name: str) -> list[Request]:
            paths = ["/v1/me/timeline", f"/v1/users/{name}/posts"]
            return [Request(path, token=tokens[name]) for path in paths]

        def mix(name: str) -> list[Request]:
            timeline, posts = pages(name)
            return [timeline] * 6 + [posts] * 3 + [new_post(tokens[name])]

        def post_then_read(client: Client) -> None:
            post = client.ok(new_post(tokens[author])).json()["id"]
            for page in (pages(follower)[0], pages(author)[1]):
                if is_stale([item["id"] for item in client.ok(page).json()["items"]], post):
                    stale.append(post)

        reads = Load((page for name in names for page in pages(name)), post_then_read)
        reads.warm_then_run(server.url, 1, options.warm_seconds)
        yield Load((request for name in names for request in mix(name)), post_then_read)
    if stale:
        raise Void(f"{len(stale)} stale reads, the first without {stale[0]}")


def is_stale(page: list[str], post: str) -> bool:
    """Whether a newest-first page lacks a post that newer ones have not pushed off it."""
    pushed_off = len(page) == PAGE and all(is_new(other) and other > post for other in page)
    return post not in page and not pushed_off


def fanout(braid: Deployment, server: Server) -> Figure:
    """The two authors take turns, so that both meet the same disk and the same noise."""
    cast = braid.data.cast
    authors = {"famous_ms": cast.most_followed, "unfollowed_ms": cast.unfollowed}
    times: dict[str, list[float]] = {label: [] for label in authors}
    with (
        posting(braid, server.url, list(authors.values())) as tokens,
        closing(Client(server.url)) as client,
    ):
        for _ in range(10 * braid.options.repeats):
            for label, name in authors.items():
                times[label].append(client.ok(new_post(tokens[name])).milliseconds)
    return {label: statistics.median(taken) for label, taken in times.items()}
