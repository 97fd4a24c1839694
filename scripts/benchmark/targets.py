"""The speed targets, and whether the figures meet them."""

from dataclasses import dataclass

from .results import Figure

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


OTHER, WARM = "other.task4:rate", "braid.task4:rate"
TARGETS = [
    Target("Task 4, to the other server", WARM, OTHER, at_least=150),
    Target("Task 4, to the wire", WARM, "wire.task4:rate", at_least=0.5),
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
    Target("Cold start, seconds to half the warm rate", "braid.cold:to_half", at_most=180),
    Target("Cache off, to the other server", "braid.cache-off:rate", OTHER, at_least=5),
    Target("Task 5, to the wire", "braid.task5:rate", "wire.task5:rate", at_least=0.8),
    Target("Task 5, to the other server", "braid.task5:rate", "other.task5:rate", at_least=1),
    Target("Task 2, to the wire", "braid.task2:rate", "wire.task2:rate", at_least=0.5),
    Target("Task 3, to the wire", "braid.task3:rate", "wire.task3:rate", at_least=0.5),
    Target("Timeline, to the wire", "braid.timeline:rate", "wire.timeline:rate", at_least=0.5),
    Target("Live mix, to the other server's task 4", "braid.live:rate", OTHER, at_least=50),
    Target("Live mix, stale reads", "braid.live:stale_reads", at_most=0),
    Target(
        "A post's latency, most followed to unfollowed",
        "braid.fanout:famous_ms",
        "braid.fanout:unfollowed_ms",
        at_most=1.2,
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
    Target("At scale, the importer's peak MiB", "scale.import:peak_mib", at_most=1024),
    Target(
        "At scale, the server's peak MiB above its cache budget",
        "scale.zipf-on:over_budget",
        at_most=256,
    ),
    Target(
        "At scale, uniform reads to the same with the cache off",
        "scale.uniform-on:rate",
        "scale.uniform-off:rate",
        at_least=1,
    ),
    *(
        Target(
            f"Pipeline, {work}: DuckDB's time to braid-etl's",
            f"duckdb.{work}:seconds",
            f"etl.{work}:seconds",
            at_least=2,
        )
        for work in ("tweets", "tweets-dense")
    ),
    *(
        Target(f"Pipeline, {work}: peak MiB", f"etl.{work}:peak_mib", at_most=2048)
        for work in ("tweets", "tweets-tenth", "tweets-dense", "tweets-spilling", "load")
    ),
    Target("/twitter, to the wire", "braid.twitter:rate", "wire.twitter:rate", at_least=0.5),
    Target(
        "/twitter with the cache off, to MySQL's look-ups",
        "braid.twitter-cache-off:rate",
        "mysql.twitter-cache-off:rate",
        at_least=0.5,
    ),
]


def with_derived(figures: Figures) -> Figures:
    """A copy with the fields that are worked out from others."""
    figures = {key: dict(figure) for key, figure in figures.items()}
    cold, warm = figures.get("braid.cold", {}), figures.get("braid.task4", {})
    if "curve" in cold and "rate" in warm:
        reached = (second for second, rate in cold["curve"] if rate >= warm["rate"] / 2)
        cold["to_half"] = next(reached, float("inf"))
        cold["fully_warm"] = warm.get("fully_warm", True)
    if "peak_mib" in (last := figures.get("scale.zipf-on", {})):
        last["over_budget"] = last["peak_mib"] - last["budget_mib"]
    return figures
