"""Everything that needs DuckDB, as a program, since it runs in a virtual environment of its own.

duck.py job ARCHIVE OUT      make the finished tables in OUT
duck.py compare OUT OUT      fail unless two sets of finished tables have the same rows
duck.py queries OUT          print a query for /twitter for each user, with a random phrase and tag
"""

import os
import sys
from pathlib import Path
from urllib.parse import urlencode

import duckdb

DIFFERENCE = """
(FROM read_parquet($1) EXCEPT ALL FROM read_parquet($2))
UNION ALL (FROM read_parquet($2) EXCEPT ALL FROM read_parquet($1))
"""
QUERIES = """
WITH users AS (
    SELECT user_id, row_number() OVER (ORDER BY hash(user_id)) AS place
    FROM (SELECT DISTINCT user_id FROM read_parquet($folder || '/contacts.parquet'))
), words AS (
    SELECT string_split(text, ' ')[3] AS phrase, hashtags[1] AS hashtag,
        row_number() OVER (ORDER BY hash(id)) AS place
    FROM read_parquet($folder || '/contact_tweets.parquet') WHERE phrase <> ''
)
SELECT user_id, ['reply', 'retweet', 'both'][1 + place % 3], phrase, hashtag
FROM users JOIN words USING (place) ORDER BY place
"""


def job(archive: str, out: str) -> None:
    script = Path(__file__).with_suffix(".sql").read_text()
    os.chdir(out)
    duckdb.execute("SET VARIABLE archive = ?", [archive])
    duckdb.execute(script)


def compare(one: str, other: str) -> None:
    for table in ("contacts", "contact_tweets"):
        files = [f"{folder}/{table}.parquet" for folder in (one, other)]
        if odd := duckdb.execute(DIFFERENCE, files).fetchone():
            sys.exit(f"only one {table} table has the row {odd}")


def queries(folder: str) -> None:
    for row in duckdb.execute(QUERIES, {"folder": folder}).fetchall():
        print(urlencode(dict(zip(("user_id", "type", "phrase", "hashtag"), row, strict=True))))


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["job", archive, out]:
            job(archive, out)
        case ["compare", one, other]:
            compare(one, other)
        case ["queries", folder]:
            queries(folder)
        case _:
            sys.exit(__doc__)
