"""What recording the scheduler, with stacks, costs the program and the disk."""
import os
import re
import signal
import socket
import subprocess
import time
from collections.abc import Iterator

from harness import (BUILD, CVVIZ, PROGRAMS, Bench, Check, Failure, complete, items, need_program,
                     need_root, row, run, size_of, summary)

USAGE = PROGRAMS / "usage"
CONVOY = (USAGE, BUILD / "examples/patterns/lock-contention")
PING_PONG = (USAGE, PROGRAMS / "ping-pong", 100_000)
DEEP = 26  # with libc's frames and the thread's own, 30
CROWD = BUILD / "tests/programs/crowd"
CPU, SIZE, LOST = "us of CPU a switch", "bytes a switch", "lost stacks"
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


def children_cpu() -> float:
    times = os.times()
    return 1e6 * (times.children_user + times.children_system)


def ours(bench: Bench, *flags: str, depth: int = 0) -> Figures:
    """A lost stack is cheaper than a kept one, so the losses are shown beside the cost.

    The recorder's own time is without what it takes to start and to stop.
    """
    flags = ("--capture", "full", *flags)
    before = children_cpu()
    bench.record("true", flags=flags)
    between = children_cpu()
    directory, output = bench.record(*PING_PONG, depth, flags=flags)
    everything = children_cpu() - between - (between - before)
    cpu, switches = usage(output)
    facts = items(summary(directory))
    return for_each_switch(output, size_of(directory)) | {
        "us in the recorder": (everything - cpu) / switches,
        "lost events": facts["lost_events"], LOST: facts.get("lost_stacks", 0)}


def perf(bench: Bench, *words: str, depth: int = 0) -> Figures:
    data = bench.fresh("perf.data")
    command = ("perf", *words, "--no-buildid-cache", "-o", data, "--")
    before = children_cpu()
    complete(*command, "true")
    before = 2 * children_cpu() - before
    done = complete(*command, *PING_PONG, depth)
    cpu, switches = usage(done.stdout)
    lost = re.search(r"samples and lost ([\d.]+)%", done.stderr)
    return for_each_switch(done.stdout, size_of(data)) | {
        "us in the recorder": (children_cpu() - before - cpu) / switches,
        "% of samples lost": float(lost[1]) if lost else 0}


def perf_with_stacks(bench: Bench, depth: int = 0) -> Figures:
    return perf(bench, "record", "--call-graph", "dwarf", "-e", "sched:sched_switch",
                "-e", "sched:sched_waking", depth=depth)


def offcputime(depth: int) -> Figures:
    """It is given the program's id, so that it takes no other's stacks."""
    program = subprocess.Popen(["sh", "-c", 'read go; exec "$@"', "sh", *map(str, PING_PONG[1:]),
                                str(depth)], stdin=subprocess.PIPE)
    with subprocess.Popen(["offcputime", "-p", str(program.pid)], stdout=subprocess.PIPE,
                          stderr=subprocess.DEVNULL) as peer:
        time.sleep(1)  # it does not say when it has begun
        assert program.stdin
        program.stdin.close()
        used = os.wait4(program.pid, 0)[2]
        peer.send_signal(signal.SIGINT)
        if b"ping-pong" not in peer.communicate()[0]:
            raise Failure("offcputime saw nothing of the program")
    return {CPU: 1e6 * (used.ru_utime + used.ru_stime) / (used.ru_nvcsw + used.ru_nivcsw)}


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
                100 * (got["recorded"]["ms of CPU"] / got["alone"]["ms of CPU"] - 1), "<=", 3, "%")


@row("switch-cost")
def switch_cost(bench: Bench) -> Iterator[Check]:
    """CPU time added to a context switch, stacks on, and the recorder's own"""
    need_perf()
    got = bench.alternate({
        "alone": lambda: for_each_switch(run(*PING_PONG)),
        "cvviz": lambda: ours(bench),
        "cvviz --source perf": lambda: ours(bench, "--source", "perf"),
        "cvviz --capture process": lambda: ours(bench, "--capture", "process"),
        "perf": lambda: perf_with_stacks(bench)})
    added = {name: got[name][CPU] - got["alone"][CPU] for name in got}
    yield Check("of perf record --call-graph dwarf", added["cvviz"] / added["perf"], "<=", 0.5)
    yield Check("stacks lost", got["cvviz"][LOST], "<=", 0, "stacks")


@row("switch-deep")
def switch_deep(bench: Bench) -> Iterator[Check]:
    """CPU time added to a context switch, with stacks of 30 frames"""
    need_perf()
    need_program("offcputime", "libbpf-tools")
    got = bench.alternate({
        "alone": lambda: for_each_switch(run(*PING_PONG, DEEP)),
        "cvviz": lambda: ours(bench, depth=DEEP),
        "perf": lambda: perf_with_stacks(bench, DEEP),
        "offcputime": lambda: offcputime(DEEP)})
    added = {name: got[name][CPU] - got["alone"][CPU] for name in got}
    yield Check("of perf record --call-graph dwarf", added["cvviz"] / added["perf"], "<=", 1)


@row("switch-size")
def switch_size(bench: Bench) -> Iterator[Check]:
    """Size of a switch on disk, stacks on"""
    need_perf()
    got = bench.alternate({"cvviz": lambda: ours(bench),
                           "perf sched": lambda: perf(bench, "sched", "record")})
    yield Check("of the whole recording", got["cvviz"][SIZE], "<=", 64, SIZE)


def serve_one_client(*launcher: object) -> Figures:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    address = ("-h", "127.0.0.1", "-p", port)
    words = (*launcher, "redis-server", "--bind", "127.0.0.1", "--port", port, "--save", "")
    with subprocess.Popen([str(word) for word in words], stdout=subprocess.PIPE, text=True,
                          stderr=subprocess.DEVNULL) as server:
        try:
            if not any("Ready to accept" in line for line in server.stdout or ()):
                raise Failure("redis-server did not start")
            table = run("redis-benchmark", *address, "-c", 1, "-n", 40_000, "-t", "get", "--csv",
                        timeout=120)
            run("redis-cli", *address, "shutdown")
            server.communicate(timeout=60)
        finally:
            server.terminate()
    return {"requests a second": float(table.splitlines()[-1].split(",")[1].strip('"'))}


@row("redis")
def redis(bench: Bench) -> Iterator[Check]:
    """Redis with one client, which is not recorded"""
    need_root("recording the scheduler")
    need_program("redis-server", "redis-server")
    alone, recorded = bench.alternate({
        "alone": serve_one_client,
        "recorded": lambda: serve_one_client(CVVIZ, "record", "--capture", "full", "-o",
                                             bench.fresh("recording"), "--")}).values()
    yield Check("of its throughput", recorded["requests a second"] / alone["requests a second"],
                ">=", 0.85)


@row("thread-start")
def thread_start(bench: Bench) -> Iterator[Check]:
    """CPU time added to starting and joining a thread"""
    need_root("recording the scheduler")
    count = 10_000
    command = (USAGE, CROWD, "in-turn", count)
    alone, recorded = bench.alternate({
        "alone": lambda: {"us": usage(run(*command))[0] / count},
        "recorded": lambda: {"us": usage(bench.record(*command)[1])[0] / count}}).values()
    yield Check("added", recorded["us"] - alone["us"], "<=", 40, "us")


@row("live-threads")
def live_threads(bench: Bench) -> Iterator[Check]:
    """5,000 live threads, with the default buffers"""
    need_root("recording the scheduler")
    losses = []

    def recorded() -> Figures:
        facts = items(summary(bench.record(CROWD, "at-once", 5000)[0]))
        losses.append(facts["lost_events"] + facts.get("lost_stacks", 0))
        return {"lost": losses[-1]}

    bench.alternate({"cvviz": recorded})
    yield Check("lost in all rounds", sum(losses), "<=", 0, "events and stacks")


@row("record-true")
def record_true(bench: Bench) -> Iterator[Check]:
    """cvviz record -- true"""
    def timed() -> Figures:
        bench.fresh("recording")
        start = time.monotonic()
        bench.record("true")
        return {"s": time.monotonic() - start}

    got = bench.alternate({"cvviz": timed})
    yield Check("from start to exit", got["cvviz"]["s"], "<=", 0.3, "s")
