"""Tokens for signed-in requests.

A real sign-in costs a password hash, so logins in bulk are written straight into MySQL, and so are
subscriptions. They reach no journal, and a replica has them only if it is built afterwards.
"""

import base64
import hashlib
import hmac
import json
import random
import subprocess
import time
from collections.abc import Iterable
from contextlib import closing
from itertools import batched

from .client import Client, Request
from .deployment import Deployment
from .results import say

LIFETIME_SECONDS = 10 * 365 * 86_400
ROWS_AT_ONCE = 10_000
SUBSCRIPTIONS = 2


def sign_in(braid: Deployment, url: str, names: Iterable[str]) -> dict[str, str]:
    """Tokens by name: the written ones if the site has those, or else from real sign-ins."""
    if braid.logins.exists():
        return {name: written_token(braid, name) for name in names}
    with closing(Client(url)) as client:
        return {
            name: client.ok(
                Request("/v1/sessions", "POST", {"name": name, "password": password})
            ).json()["token"]
            for name, password in braid.data.passwords(set(names)).items()
        }


def write_logins(braid: Deployment, names: Iterable[str]) -> None:
    """Give each user a login and some communities, in migrated stores. It can be repeated."""
    say("writing logins")
    expiry, communities = int(time.time()) + LIFETIME_SECONDS, braid.data.communities()
    logins, subscriptions = [], []
    for name in names:
        digest = hashlib.sha256(written_token(braid, name).encode()).hexdigest()
        # Generated names are ASCII, so their keys are their lower case.
        key = literal(name.lower())
        logins.append(f"(0x{digest},{key},{expiry})")
        for community in random.Random(name).sample(communities, SUBSCRIPTIONS):
            choice = literal(json.dumps({"subscribed": community}))
            subscriptions.append(f"({key},{literal(community.lower())},{choice},0)")
    insert(braid, "logins (token, user_key, expires_at)", logins)
    if braid.with_submissions:
        insert(braid, "preferences", subscriptions)
    braid.logins.touch()


def insert(braid: Deployment, table: str, rows: list[str]) -> None:
    statements = "".join(
        f"INSERT IGNORE INTO {braid.namespace}_{table} VALUES {','.join(some)};\n"
        for some in batched(sorted(rows), ROWS_AT_ONCE, strict=False)
    )
    settings = f"--defaults-file={braid.env['BRAID_STACK_DIR']}/mysql/my.cnf"
    command = [braid.stack("bin", "mysql").strip(), settings, "--no-login-paths", "braid"]
    subprocess.run(command, input=statements, text=True, check=True)


def literal(text: str) -> str:
    return f"0x{text.encode().hex()}"


def written_token(braid: Deployment, name: str) -> str:
    digest = hmac.digest(braid.env["BRAID_SECRET"].encode(), f"bench {name}".encode(), "sha256")
    return base64.urlsafe_b64encode(digest).decode().rstrip("=")
