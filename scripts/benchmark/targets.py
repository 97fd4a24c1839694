"""The speed targets, and whether the figures meet them."""

from collections.abc import Iterator
from dataclasses import dataclass

from .results import Figure
from .routes import ROUTES, SOCIAL_ROUTES, TIMELINES

Figures = dict[str, Figure]


@dataclass(frozen=True)
class Target:
    """A bound on a figure, or on its ratio to another. Each is named as `KEY:FIELD`."""

    work: str
    value: str
    per: str = ""
    at_least: float = 0
    at_most: float = 0

    def judge(self, figures: Figures) -> tuple[float | None, str]:
        """The measured value, and `met`, `missed`, `void` or `not measured`."""
        names = [name.split(":") for name in (self.value, self.per) if name]
        found = [figures.get(key, {}) for key, _ in names]
        if any("void" in figure for figure in found):
            return None, "void"
        numbers = [figure.get(field) for figure, (_, field) in zip(found, names, strict=True)]
        known: list[float] = [number for number in numbers if number is not None]
        if len(known) < len(numbers):
            return None, "not measured"
        value = known[0] / known[1] if self.per else known[0]
        met = value >= self.at_least if self.at_least else value <= self.at_most
        verdict = ["met" if met else "missed"]
        if len({figure["run"] for figure in found}) > 1:
            verdict.append("across runs")
        if not all(figure.get("fully_warm", True) for figure in found):
            verdict.append("warm-up cut short")
        return value, ", ".join(verdict)


def to_wire(title: str, work: str, share: float) -> Target:
    return Target(
        f"{title}, to the wire", f"braid.{work}:rate", f"wire.{work}:rate", at_least=share
    )


def social(title: str, prefix: str) -> Iterator[Target]:
    for route in SOCIAL_ROUTES:
        yield to_wire(title + route, prefix + route, 0.35)
        shares = (f"braid.{prefix}{route}-{user}:share" for user in ("hiding", "alone"))
        name = f"{title}{route}, with 1,000 blocks and mutes to with none"
        yield Target(name, next(shares), next(shares), at_least=0.8)
    streams = f"braid.{prefix}streams"
    yield Target(f"{title}streams, p99 ms to delivery", f"{streams}:p99_ms", at_most=100)
    yield Target(f"{title}streams, KiB each", f"{streams}:kib_a_stream", at_most=20)


def windows(kind: str) -> Iterator[Target]:
    for title, field, least, most in (
        ("events a second", "events_a_second", 3, 0),
        ("peak memory", "peak_mib", 0, 0.25),
    ):
        ours, theirs = (f"{side}.windows-{kind}:{field}" for side in ("braid", "flink"))
        yield Target(f"Windows, {kind}: {title}, to Flink's", ours, theirs, least, most)


OTHER, WARM = "other.task4:rate", "braid.task4:rate"
TARGETS = [
    Target("Task 4, to the other server", WARM, OTHER, at_least=150),
    to_wire("Task 4", "task4", 0.5),
    Target(
        "Task 4, the other server's p99 to Braid's",
        "other.task4:p99_ms",
        "braid.task4:p99_ms",
        at_least=50,
    ),
    Target("Sustained, to the warm rate", "braid.sustained:rate", WARM, at_least=0.8),
    Target(
        "Sustained, worst minute to the warm rate",
        "braid.sustained:worst_minute",
        WARM,
        at_least=0.5,
    ),
    *(to_wire(f"After a restart, {route}", f"restart-{route}", 0.3) for route in TIMELINES),
    Target(
        "Task 4 during votes, to none", "braid.votes:rate", "braid.no-votes:rate", at_least=0.85
    ),
    Target("Votes a second meanwhile", "braid.votes:votes_a_second", at_least=95),
    Target("Cache off, to the other server", "braid.cache-off:rate", OTHER, at_least=5),
    to_wire("Task 5", "task5", 0.8),
    Target("Task 5, to the other server", "braid.task5:rate", "other.task5:rate", at_least=1),
    to_wire("Task 2", "task2", 0.5),
    to_wire("Task 3", "task3", 0.5),
    to_wire("Timeline", "timeline", 0.5),
    Target("Live mix, to the other server's task 4", "braid.live:rate", OTHER, at_least=80),
    Target(
        "Live mix, with the streams to without",
        "braid.live-streams:on_rate",
        "braid.live-streams:off_rate",
        at_least=0.9,
    ),
    Target("Live mix, stale reads", "braid.live:stale_reads", at_most=0),
    Target(
        "A post's latency, most followed to unfollowed",
        "braid.fanout:famous_ms",
        "braid.fanout:unfollowed_ms",
        at_most=1.2,
    ),
    *(
        Target(
            f"A {work}'s time, with the limits to without",
            f"braid.limits:{work}_on_ms",
            f"braid.limits:{work}_off_ms",
            at_most=bound,
        )
        for work, bound in (("post", 1.1), ("vote", 1.1), ("read", 1.02))
    ),
    *(
        Target(
            f"A user's p99 to {work}, in a flood to under reads",
            f"braid.flood:{work}_flood_ms",
            f"braid.flood:{work}_reads_ms",
            at_most=2,
        )
        for work in ("read", "post")
    ),
    Target(
        "First import, time to the other loader's",
        "braid.import:seconds",
        "other.import:seconds",
        at_most=0.5,
    ),
    Target(
        "Import time, for ten times the users",
        "growth.large:seconds",
        "growth.small:seconds",
        at_most=12,
    ),
    Target("The worst write's time, to the baseline's", "current.writes:worst_ratio", at_most=1.5),
    Target(
        "Import time, to the baseline's",
        "current.import:seconds",
        "baseline.import:seconds",
        at_most=1.1,
    ),
    Target(
        "Cache off, to the baseline",
        "current.cache-off:rate",
        "baseline.cache-off:rate",
        at_least=1,
    ),
    *(
        Target(f"{title}, to the baseline", f"current.{work}:rate", f"baseline.{work}:rate", 0.9)
        for title, work in (("Task 4", "task4"), ("Live mix", "live"))
    ),
    Target(
        "A post's time, to the baseline's",
        "current.writes:POST /v1/posts",
        "baseline.writes:POST /v1/posts",
        at_most=1.25,
    ),
    *(
        Target(f"Search, to {title}", "braid.search-posts:rate", f"{side}.search-posts:rate", 2)
        for title, side in (("FTS5", "fts5"), ("MongoDB's text index", "mongodb"))
    ),
    *social("", ""),
    *social("At scale, ", "scale-"),
    Target("At scale, the importer's peak MiB", "scale.import:peak_mib", at_most=1024),
    Target(
        "At scale, the build's time to the import's",
        "braid.scale-build:seconds",
        "scale.import:seconds",
        at_most=0.25,
    ),
    Target(
        "At scale, the replica's size to the input files'",
        "braid.scale-build:disk_mib",
        "braid.scale-build:input_mib",
        at_most=1.5,
    ),
    Target(
        "At scale, peak anonymous MiB above the cache's budget",
        "braid.scale-memory:over_budget",
        at_most=256,
    ),
    *(to_wire(f"At scale, {route}", f"scale-{route}", 0.3) for route in ROUTES),
    *(
        Target(f"At scale, {route}: {title}", f"braid.scale-{route}:{field}", at_most=bound)
        for route in TIMELINES
        for title, field, bound in (
            ("p99, ms", "p99_ms", 10),
            ("seconds from ready to its last turn's end", "since_ready", 60),
        )
    ),
    *(
        Target(
            f"Pipeline, {work}: DuckDB's time to braid-etl's",
            f"duckdb.{work}:seconds",
            f"etl.{work}:seconds",
            at_least=times,
        )
        for work, times in (("tweets", 2), ("tweets-dense", 1.5), ("h1b", 2))
    ),
    *(
        Target(f"Pipeline, {work}: peak MiB", f"etl.{work}:peak_mib", at_most=2048)
        for work in ("tweets", "tweets-tenth", "tweets-dense", "tweets-spilling", "load", "h1b")
    ),
    to_wire("/qrcode", "qrcode", 0.9),
    to_wire("/blockchain", "blockchain", 0.25),
    to_wire("/twitter", "twitter", 0.5),
    Target(
        "/twitter with the cache off, to MySQL's look-ups",
        "braid.twitter-cache-off:rate",
        "mysql.twitter-cache-off:rate",
        at_least=0.5,
    ),
    *(target for kind in ("fixed", "sliding", "session") for target in windows(kind)),
]


def write_ratios(figures: Figures) -> dict[str, float]:
    """Each write's time, to the baseline's."""
    ours, theirs = (figures.get(f"{side}.writes", {}) for side in ("current", "baseline"))
    return {
        route: ours[route] / theirs[route] for route in ours if "/" in route and route in theirs
    }


def with_derived(figures: Figures) -> Figures:
    """A copy with the fields that are worked out from others."""
    figures = {key: dict(figure) for key, figure in figures.items()}
    if ratios := write_ratios(figures):
        figures["current.writes"]["worst_ratio"] = max(ratios.values())
    return figures
