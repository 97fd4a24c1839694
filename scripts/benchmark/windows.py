"""`braid windows` beside Flink's local cluster, on one file and with equal panes."""

import os
import random
import re
import subprocess
from argparse import Namespace
from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory

from .options import CHECKOUT
from .processes import Command, timed
from .results import Figure, Results, Void, say

WINDOWS = {"fixed": "fixed:60", "sliding": "sliding:300/60", "session": "session:30"}
KEYS = 100_000
EVENTS_A_SECOND = 10_000
# No event is further behind than this, since Flink's watermark moves by the clock.
LAG = 5


def measure(options: Namespace, results: Results) -> None:
    count = options.window_events
    events, warm_up = (generate(options.work, size) for size in (count, count // 4))
    install = 'source scripts/lib/tools.sh && java_install "$PWD/scripts/flink"'
    classes = subprocess.check_output(["bash", "-c", install], cwd=CHECKOUT, text=True).strip()
    java = ["java", "-XX:+UseParallelGC", f"-Xmx{options.flink_heap_mib}m", "-cp", classes]
    workers = str(len(os.sched_getaffinity(0)))

    def race(kind: str, folder: Path) -> Figure:
        window, panes, log = WINDOWS[kind], folder / "braid", options.work / "flink.log"
        flags = [f"--events={events}", f"--window={window}", f"--lag={LAG}", f"--workers={workers}"]
        # The first run brings the file into the page cache.
        _, ours = (timed([options.braid, "windows", *flags], panes) for _ in range(2))
        job: Command = [*java, "FlinkWindows", window, str(LAG), workers, folder, warm_up, events]
        theirs = timed(job, log)
        if digest([panes]) != digest(folder.glob("flink-*")):
            raise Void("Flink's panes differ")
        seconds = float(re.findall(r"^seconds (\S+)", log.read_text(), re.MULTILINE)[-1])
        results.put(f"flink.windows-{kind}", with_rate(theirs | {"seconds": seconds}))
        return with_rate(ours)

    def with_rate(figure: Figure) -> Figure:
        return figure | {"events_a_second": count / figure["seconds"]}

    for kind in WINDOWS:
        with TemporaryDirectory(dir=options.work) as folder:
            results.record(f"braid.windows-{kind}", race, kind, Path(folder))


def generate(work: Path, count: int) -> Path:
    """Made on first use, and then kept. With uniform keys, combining is no help."""
    path = work / f"events-{count}.jsonl"
    if not path.exists():
        say(f"generating {path}")
        work.mkdir(parents=True, exist_ok=True)
        draw = random.Random(1).random
        with (draft := path.with_suffix(".new")).open("w") as file:
            file.writelines(
                f'{{"key":"k{int(draw() * KEYS)}",'
                f'"time":{1_800_000_000 + place // EVENTS_A_SECOND - int(draw() * LAG)},'
                f'"value":{int(draw() * 100)}}}\n'
                for place in range(count)
            )
        draft.replace(path)
    return path


def digest(paths: Iterable[Path]) -> int:
    """The same for the same lines, in any order."""
    total = 0
    for path in paths:
        with path.open("rb") as file:
            total += sum(map(hash, file))
    return total
