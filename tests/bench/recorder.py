"""What recording the scheduler, with stacks, costs the program and the disk."""
import re
import time
from collections.abc import Iterator

from harness import (BUILD, PROGRAMS, Bench, Check, complete, items, need_program, need_root, row,
                     run, size_of, summary)

USAGE = PROGRAMS / "usage"
CONVOY = (USAGE, BUILD / "examples/patterns/lock-contention")
PING_PONG = (USAGE, PROGRAMS / "ping-pong", 25_000)
CPU, SIZE = "us of CPU a switch", "bytes a switch"
Figures = dict[str, float]


def usage(output: str) -> tuple[float, float]:
    """The program's CPU time in microseconds, and its switches."""
    cpu, switches = output.splitlines()[-1].split()
    return float(cpu), float(switches)


def in_all(output: str) -> Figures:
    cpu, switches = usage(output)
    return {"ms of CPU": cpu / 1000, "switches": switches}


def for_each_switch(output: str, size: int = 0) -> Figures:
    cpu, switches = usage(output)
    return {CPU: cpu / switches} | ({SIZE: size / switches} if size else {})


def ours(bench: Bench, *flags: str) -> Figures:
    """A lost stack is cheaper than a kept one, so the losses are shown beside the cost."""
    directory, output = bench.record(*PING_PONG, flags=("--capture", "full", *flags))
    facts = items(summary(directory))
    return for_each_switch(output, size_of(directory)) | {
        "lost events": facts["lost_events"], "lost stacks": facts.get("lost_stacks", 0)}


def perf(bench: Bench, *words: str) -> Figures:
    data = bench.fresh("perf.data")
    done = complete("perf", *words, "--no-buildid-cache", "-o", data, "--", *PING_PONG)
    lost = re.search(r"samples and lost ([\d.]+)%", done.stderr)
    return for_each_switch(done.stdout, size_of(data)) | {
        "% of samples lost": float(lost[1]) if lost else 0}


def need_perf() -> None:
    need_root("recording the scheduler")
    need_program("perf", "linux-perf")


@row("convoy")
def convoy(bench: Bench) -> Iterator[Check]:
    """Recording a lock convoy, stacks on"""
    need_root("recording the scheduler")

    def recorded(*flags: str) -> Figures:
        return in_all(bench.record(*CONVOY, flags=("--capture", "full", *flags))[1])

    got = bench.alternate({"alone": lambda: in_all(run(*CONVOY)), "recorded": recorded,
                           "with --frequency 0": lambda: recorded("--frequency", "0")})
    yield Check("more CPU time in the program",
                100 * (got["recorded"]["ms of CPU"] / got["alone"]["ms of CPU"] - 1), "<=", 4, "%")


@row("switch-cost")
def switch_cost(bench: Bench) -> Iterator[Check]:
    """CPU time added to a context switch, stacks on"""
    need_perf()
    got = bench.alternate({
        "alone": lambda: for_each_switch(run(*PING_PONG)),
        "cvviz": lambda: ours(bench),
        "cvviz --stack-size 2K": lambda: ours(bench, "--stack-size", "2K"),
        "perf": lambda: perf(bench, "record", "--call-graph", "dwarf",
                             "-e", "sched:sched_switch", "-e", "sched:sched_waking")})
    added = {name: got[name][CPU] - got["alone"][CPU] for name in got}
    yield Check("of perf record --call-graph dwarf", added["cvviz"] / added["perf"], "<=", 1)


@row("switch-size")
def switch_size(bench: Bench) -> Iterator[Check]:
    """Size of a switch on disk, stacks on"""
    need_perf()
    got = bench.alternate({"cvviz": lambda: ours(bench),
                           "perf sched": lambda: perf(bench, "sched", "record")})
    yield Check("of perf sched record", got["cvviz"][SIZE] / got["perf sched"][SIZE], "<", 1)


@row("record-true")
def record_true(bench: Bench) -> Iterator[Check]:
    """cvviz record -- true"""
    def timed() -> Figures:
        bench.fresh("recording")
        start = time.monotonic()
        bench.record("true")
        return {"s": time.monotonic() - start}

    got = bench.alternate({"cvviz": timed})
    yield Check("from start to exit", got["cvviz"]["s"], "<", 1.2, "s")
