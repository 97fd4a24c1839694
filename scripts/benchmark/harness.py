"""/qrcode and /blockchain beside the wire, on the cases that `braid check` makes."""

import base64
import json
import random
import zlib
from argparse import Namespace
from collections.abc import Callable
from functools import partial
from typing import Any
from urllib.parse import urlencode

from . import wire
from .client import Client, Request
from .results import Results, Void
from .site import Site
from .wrk import Load

# Braid keeps no answer of either route. So many distinct cases also outgrow the processor's caches.
SAMPLE = 5000


def unpack(body: bytes) -> object:
    return json.loads(zlib.decompress(base64.urlsafe_b64decode(body.partition(b"\n")[2])))


READERS: dict[str, Callable[[bytes], object]] = {"qrcode": bytes.decode, "blockchain": unpack}


def measure(options: Namespace, results: Results) -> None:
    site = Site(options, options.work / "harness", embedded=True)
    with site.up(fresh=True), site.serve() as server:
        for route in (route for route in READERS if route in options.phases):
            site.check(server, f"--{route}", f"--sample={SAMPLE}")
            cases = json.loads(site.answers.read_text())
            wire.warm(results, route, site, server, partial(load, route, cases))


def load(route: str, cases: list[dict[str, Any]]) -> Load:
    pairs = [
        (Request(f"/{route}?{urlencode(dict(case['query']), safe='=')}"), case["body"])
        for case in cases
        if case["body"] not in (None, "INVALID")
    ]

    def check(client: Client) -> None:
        request, expected = random.choice(pairs)
        if READERS[route](client.ok(request).body) != expected:
            raise Void(f"/{route} gave a wrong answer")

    return Load((request for request, _ in pairs), check)
