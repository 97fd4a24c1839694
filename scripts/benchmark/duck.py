"""Everything that needs DuckDB, as a program, since it runs in a virtual environment of its own.

duck.py job ARCHIVE OUT      make the finished tables in OUT
duck.py compare OUT OUT      fail unless two sets of finished tables have the same rows
duck.py h1b DATA OUT         make the H-1B tables and answers in OUT
duck.py compare-h1b OUT OUT  fail unless two sets of those say the same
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
# The two sides have different ids, so rows are compared with those that they refer to.
H1B = {
    "employers": "SELECT * EXCLUDE id FROM '{out}/employers.parquet'",
    "attorneys": "SELECT name FROM '{out}/attorneys.parquet'",
    "jobs": "SELECT count(*) FROM '{out}/jobs.parquet'",
    "applications": """
        SELECT a.* EXCLUDE (employer_id, job_id, attorney_id), j.* EXCLUDE (id, employer_id),
            e.name AS employer, e.city, e.state, t.name AS attorney
        FROM '{out}/applications.parquet' a
        JOIN '{out}/jobs.parquet' j ON j.id = a.job_id AND j.employer_id = a.employer_id
        JOIN '{out}/employers.parquet' e ON e.id = a.employer_id
        LEFT JOIN '{out}/attorneys.parquet' t ON t.id = a.attorney_id""",
    "sponsors": "SELECT age_band, employers, cases FROM '{out}/sponsors_by_age.csv'",
    "pay": """
        SELECT soc_code, cases, round(mean_pay, 2), round(mean_local_average, 2)
        FROM '{out}/pay_by_occupation.csv'""",
}


def job(name: str, variable: str, folder: str, out: str) -> None:
    script = Path(__file__).with_name(name).read_text()
    os.chdir(out)
    duckdb.execute(f"SET VARIABLE {variable} = ?", [folder])
    duckdb.execute(script)


def compare(one: str, other: str) -> None:
    for table in ("contacts", "contact_tweets"):
        files = [f"{folder}/{table}.parquet" for folder in (one, other)]
        if odd := duckdb.execute(DIFFERENCE, files).fetchone():
            sys.exit(f"only one {table} table has the row {odd}")


def compare_h1b(*folders: str) -> None:
    for table, rows in H1B.items():
        digest = f"SELECT count(*), sum(hash(t::VARCHAR)) FROM ({rows}) t"
        one, other = (
            duckdb.execute(digest.format(out=folder.replace("'", "''"))).fetchone()
            for folder in folders
        )
        if one != other:
            sys.exit(f"the two {table} tables differ: {one} and {other} are their rows and hashes")


def queries(folder: str) -> None:
    for row in duckdb.execute(QUERIES, {"folder": folder}).fetchall():
        print(urlencode(dict(zip(("user_id", "type", "phrase", "hashtag"), row, strict=True))))


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["job", archive, out]:
            job("duck.sql", "archive", archive, out)
        case ["h1b", data, out]:
            job("h1b.sql", "data", data, out)
        case ["compare-h1b", one, other]:
            compare_h1b(one, other)
        case ["compare", one, other]:
            compare(one, other)
        case ["queries", folder]:
            queries(folder)
        case _:
            sys.exit(__doc__)
