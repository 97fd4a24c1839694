"""Signed-in users, and the removal of what they posted."""

import json
from collections.abc import Iterator
from contextlib import closing, contextmanager

from .client import Client, Request, side_by_side
from .deployment import Deployment
from .results import Void, say


def sign_in(braid: Deployment, url: str, names: list[str]) -> dict[str, str]:
    """Tokens by name. Each costs a password hash, so they are kept for later runs."""
    file = braid.folder / "tokens.json"
    tokens: dict[str, str] = json.loads(file.read_text()) if file.exists() else {}
    with closing(Client(url)) as client:
        oldest = next(iter(tokens.values()), "")
        if oldest and client.patiently(Request("/v1/me", token=oldest)).status == 401:
            tokens = {}

    def log_in(client: Client, account: tuple[str, str]) -> None:
        name, password = account
        answer = client.patiently(
            Request("/v1/sessions", "POST", {"name": name, "password": password})
        )
        if answer.status != 201:
            raise Void(f"signing in as {name} gave {answer.status}")
        tokens[name] = answer.json()["token"]

    if missing := set(names) - set(tokens):
        say(f"signing in {len(missing)} users")
        try:
            # A process hashes on only half the cores, so a second one takes the rest.
            with braid.serve(BRAID_PASSWORD_SWEEP="off") as second:
                accounts = list(braid.data.passwords(missing).items())
                side_by_side([url, second.url], accounts, log_in, threads=8)
        finally:
            file.write_text(json.dumps(tokens))
    return {name: tokens[name] for name in names}


@contextmanager
def posting(braid: Deployment, url: str, names: list[str]) -> Iterator[dict[str, str]]:
    """Sign users in, and afterwards delete their new posts, so that the files are true again."""
    remove_posts(braid, url)
    tokens = sign_in(braid, url, names)
    (braid.folder / "posters.json").write_text(json.dumps(names))
    yield tokens
    remove_posts(braid, url)


def remove_posts(braid: Deployment, url: str) -> None:
    """Delete the posts of the last `posting`, even one of a run that was cut short."""
    posters = braid.folder / "posters.json"
    if not posters.exists():
        return
    tokens = sign_in(braid, url, json.loads(posters.read_text()))

    def remove(client: Client, name: str) -> None:
        while True:
            page = client.ok(Request(f"/v1/users/{name}/posts")).json()["items"]
            new = [post["id"] for post in page if is_new(post["id"])]
            for post in new:
                client.ok(Request(f"/v1/posts/{post}", "DELETE", token=tokens[name]))
            if not new or len(new) < len(page):
                return

    say(f"deleting the new posts of {len(tokens)} users")
    side_by_side([url], list(tokens), remove, threads=16)
    posters.unlink()


def is_new(post_id: str) -> bool:
    return post_id.startswith("b_")


def new_post(token: str) -> Request:
    content = "Took the long way home along the river and counted three herons. " * 2
    return Request("/v1/posts", "POST", {"content": content, "community": "hiking"}, token)
