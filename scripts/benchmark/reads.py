"""The read workloads, each with the checker that judges its answers."""

import random
import statistics
from argparse import Namespace
from contextlib import closing
from typing import Any

from .client import Client, Request
from .deployment import Deployment
from .logins import sign_in
from .processes import Server
from .results import Figure, Void
from .wrk import Checker, Load

BYTES_SAMPLE = 2_000


def task_request(task: int, name: str) -> Request:
    return Request(f"/MiniSite/task{task}?id={name}")


def expecting(pairs: list[tuple[Request, Any]]) -> Checker:
    """A checker that makes one of the requests and compares the answer's JSON."""

    def check(client: Client) -> None:
        request, body = random.choice(pairs)
        if client.ok(request).json() != body:
            raise Void(f"{request} gave a wrong answer")

    return check


def task_answers(braid: Deployment, task: int) -> list[tuple[Request, Any]]:
    cases = [case for case in braid.expected(task) if case["cache_hit"] is not False]
    return [(task_request(task, case["id"]), case["body"]) for case in cases]


def task_load(braid: Deployment, task: int) -> Load:
    """Task 5 over the top users, or another task over everybody."""
    names = braid.data.cast.top_users if task == 5 else braid.data.names()
    requests = (task_request(task, name) for name in names)
    return Load(requests, expecting(task_answers(braid, task)))


def warm(options: Namespace, server: Server, load: Load) -> Figure:
    figure = load.warm_then_run(server.url, options.seconds, options.warm_seconds)
    return figure | {"anonymous_mib": server.anonymous_mib}


def warm_task(braid: Deployment, server: Server, task: int) -> Figure:
    return warm(braid.options, server, task_load(braid, task))


def sustained(braid: Deployment, server: Server) -> Figure:
    seconds = braid.options.sustained_minutes * 60
    figure = task_load(braid, 4).run(server.url, seconds)
    counts = figure.pop("per_second")[:seconds]
    minutes = [statistics.fmean(counts[at : at + 60]) for at in range(0, len(counts), 60)]
    figure["anonymous_mib"] = server.anonymous_mib
    return figure | {"per_minute": minutes, "worst_minute": min(minutes)}


def timeline_load(braid: Deployment, server: Server, users: int) -> Load:
    """Asks for newest first. The checker also asks for rank order, which task 4's answers fix."""
    tokens = sign_in(braid, server.url, braid.data.sample(users))
    best = {
        case["id"]: [comment["cid"] for comment in case["body"]["comments"]]
        for case in braid.expected(4)
    }
    judged = list(sign_in(braid, server.url, list(best)).items())

    def check(client: Client) -> None:
        name, token = random.choice(judged)
        top = client.ok(Request("/v1/me/timeline?sort=top", token=token)).json()["items"]
        new = client.ok(Request("/v1/me/timeline", token=token)).json()["items"]
        order = [(post["created_at"], post["id"]) for post in new]
        is_ordered = order == sorted(set(order), reverse=True)
        # Task 4 shows no submissions, so its page reaches further down.
        comments = [post["id"] for post in top if not post["id"].startswith("t3_")]
        is_whole = len(new) == len(top) >= len(best[name])
        if comments != best[name][: len(comments)] or not is_whole or not is_ordered:
            raise Void(f"the timeline of {name} is wrong")

    requests = (Request("/v1/me/timeline", token=token) for token in tokens.values())
    return Load(requests, check)


def compressed(braid: Deployment, server: Server, task: int) -> Figure:
    def zipped(request: Request) -> Request:
        return request.with_header("Accept-Encoding", "gzip")

    answers = [(zipped(request), body) for request, body in task_answers(braid, task)]
    requests = map(zipped, bytes_sample(braid, task))
    return warm(braid.options, server, Load(requests, expecting(answers)))


def unchanged(braid: Deployment, server: Server, task: int) -> Figure:
    with closing(Client(server.url)) as client:
        requests = [
            request.with_header("If-None-Match", client.ok(request).headers.get("ETag", "none"))
            for request in bytes_sample(braid, task)
        ]

    def check(client: Client) -> None:
        if (status := client.send(random.choice(requests)).status) != 304:
            raise Void(f"an unchanged page gave {status}, not 304")

    return warm(braid.options, server, Load(requests, check))


def bytes_sample(braid: Deployment, task: int) -> list[Request]:
    names = braid.data.cast.top_users if task == 5 else braid.data.sample(BYTES_SAMPLE)
    return [task_request(task, name) for name in names]
