"""Make the stack's MongoDB a writable replica set with an account named braid.

Usage: mongodb_setup.py PORT CA_FILE < PASSWORD, with an empty CA_FILE for plain TCP.
Each step is skipped when already done, so the script is run until it succeeds.
"""

import sys
import time
from typing import Any

from pymongo import MongoClient
from pymongo.database import Database
from pymongo.errors import OperationFailure, PyMongoError

AUTHENTICATION_FAILED = 18
ELECTION_SECONDS = 10


def set_up(port: int, ca_file: str, password: str) -> None:
    """Initiate the set and create the account, as MongoDB lets loopback do once."""
    address = f"127.0.0.1:{port}"
    anonymous = connect(address, ca_file)
    if "setName" not in anonymous.command("hello"):
        members = [{"_id": 0, "host": address}]
        anonymous.command("replSetInitiate", {"_id": "braid", "members": members})
    await_primary(anonymous)
    try:
        connect(address, ca_file, username="braid", password=password).command("ping")
    except OperationFailure as error:
        if error.code != AUTHENTICATION_FAILED:
            raise
        anonymous.command("createUser", "braid", pwd=password, roles=["root"])


def connect(address: str, ca_file: str, **options: Any) -> Database[dict[str, Any]]:
    """Open the admin database."""
    if ca_file:
        options.update(tls=True, tlsCAFile=ca_file)
    client: MongoClient[dict[str, Any]] = MongoClient(
        address, directConnection=True, timeoutMS=5000, **options
    )
    return client.admin


def await_primary(admin: Database[dict[str, Any]]) -> None:
    """Wait for the only member to elect itself."""
    deadline = time.monotonic() + ELECTION_SECONDS
    while not admin.command("hello")["isWritablePrimary"]:
        if time.monotonic() > deadline:
            sys.exit("the replica set has no primary")
        time.sleep(0.1)


if __name__ == "__main__":
    try:
        set_up(int(sys.argv[1]), sys.argv[2], sys.stdin.read())
    except PyMongoError as failure:
        sys.exit(str(failure))
