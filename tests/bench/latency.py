"""The rows about slow requests: how long their report takes, and how good the gate is."""
import json
import subprocess
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from harness import CVVIZ, PROGRAMS, Bench, Check, Failure, need_root, row, run

SPANS = 1_000_000
TRIES, RUNS = 50, 5
GATE_REQUESTS, GATE_ROUNDS = 2000, 150_000


@row("latency")
def latency(bench: Bench) -> Iterator[Check]:
    """The report latency, on a million spans that are handed from one thread to another"""
    need_root("recording the scheduler")
    recording, _ = bench.record(PROGRAMS / "requests", SPANS, 3000, flags=["--batch"])

    def report(*flags: str) -> dict[str, float]:
        start = time.monotonic()
        text = run(CVVIZ, "report", "latency", recording, "--format=json", *flags)
        seconds = time.monotonic() - start
        if (count := json.loads(text)["rows"][0]["count"]) != SPANS:
            raise Failure(f"the recording has {count} spans of {SPANS}")
        return {"s": seconds}

    report()
    times = bench.alternate({"first": lambda: report("--no-cache"), "with its index": report})
    yield Check("the first report", times["first"]["s"], "<", 2, "s")


@row("gate")
def gate(bench: Bench) -> Iterator[Check]:
    """diff --fail-over 10 with five runs a side, on the same program and with 20% more work"""
    need_root("recording the scheduler")

    def record(name: str, rounds: int) -> Path:
        folder = bench.fresh(name)
        run(CVVIZ, "record", "--repeat", RUNS, "-o", folder, "--", PROGRAMS / "requests",
            GATE_REQUESTS, rounds)
        return folder

    def judge(before: Path, after: Path) -> int:
        return subprocess.run([CVVIZ, "diff", before, after, "--fail-over", "10", "--no-cache"],
                              capture_output=True).returncode

    same: Counter[int] = Counter()
    slower: Counter[int] = Counter()
    before = record("base-0", GATE_ROUNDS)
    for attempt in range(1, TRIES + 1):
        slower[judge(before, record("slower", GATE_ROUNDS * 12 // 10))] += 1
        again = record(f"base-{attempt % 2}", GATE_ROUNDS)
        same[judge(before, again)] += 1
        before = again
    for name, statuses in (("the same program", same), ("20% more work", slower)):
        print(f"  {name:<28}{statuses[0]} passed, {statuses[3]} failed, {statuses[4]} cannot tell")
    if (same | slower).keys() - {0, 3, 4}:
        raise Failure(f"cvviz diff exited with {sorted(same | slower)}")
    yield Check("failures of the same program", same[3], "<=", 1, f"of {TRIES}")
    yield Check("failures of 20% more work", slower[3], ">=", 48, f"of {TRIES}")
