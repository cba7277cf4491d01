"""What a span costs the thread that makes it, in that thread's CPU time."""
import re
from collections.abc import Callable, Iterator

import tracy
from harness import (CVVIZ, PROGRAMS, Bench, Check, Failure, complete, items, need_program,
                     row, run, size_of, summary)

SPANS = PROGRAMS / "spans"
CHEAP, BATCHED, PLAIN = 100_000_000, 2_000_000, 200_000  # spans a thread, by what they cost
LOST, STRAY = r"(\d+) marker events were lost", r"Leaves without a span.*?: (\d+)"
Figures = dict[str, float]


def number_in(text: str, pattern: str) -> int:
    found = re.search(pattern, text)
    return int(found[1]) if found else 0


def cost(output: str) -> Figures:
    return {"ns": float(output.split()[0])}


def recorded(bench: Bench, *command: object, flags: tuple[object, ...] = ()) -> Figures:
    """A discarded event is cheaper than a recorded one, so the loss is shown beside the cost."""
    done = complete(CVVIZ, "record", *flags, "-o", bench.fresh("recording"), "--", *command)
    return cost(done.stdout) | {"lost events": number_in(done.stderr, LOST)}


def uftrace(bench: Bench, threads: int) -> Figures:
    return cost(run("uftrace", "record", "--no-libcall", "--no-event", "-d", bench.fresh("uftrace"),
                    PROGRAMS / "calls", threads, BATCHED // 2, cwd=bench.scratch))


@row("off")
def off(bench: Bench) -> Iterator[Check]:
    """A span with nobody listening, arguments included"""
    got = bench.alternate({"empty loop": lambda: cost(run(SPANS, "empty", 1, CHEAP)),
                           "span": lambda: cost(run(SPANS, "formatted", 1, CHEAP))})
    yield Check("over the empty loop", got["span"]["ns"] - got["empty loop"]["ns"], "<=", 1, "ns")


@row("rejected")
def rejected(bench: Bench) -> Iterator[Check]:
    """A span that the provider file rejects"""
    providers = bench.fresh("providers")
    providers.write_text("[Bench]\nimportance = high\n")
    got = bench.alternate({"span": lambda: cost(bench.record(
        SPANS, "formatted", 1, CHEAP // 2, flags=("--providers", providers))[1])})
    yield Check("a span", got["span"]["ns"], "<=", 5, "ns")


@row("plain")
def plain(bench: Bench) -> Iterator[Check]:
    """A plain span with constant text"""
    got = bench.alternate({
        "span": lambda: recorded(bench, SPANS, "constant", 1, PLAIN),
        "two tracepoints": lambda: recorded(bench, PROGRAMS / "bare-tracepoints", 1, PLAIN)})
    yield Check("of two bare tracepoints", got["span"]["ns"] / got["two tracepoints"]["ns"],
                "<=", 1.15)


def batched_against(bench: Bench, peer: str, measure: Callable[[int], Figures],
                    target: float) -> Iterator[Check]:
    for threads in 1, 2:
        ours, theirs = bench.alternate({
            f"span, {threads} at once": lambda: recorded(bench, SPANS, "constant", threads, BATCHED,
                                                         flags=("--batch",)),
            f"{peer}, {threads} at once": lambda: measure(threads)}).values()
        yield Check(f"of {peer}, {threads} at once", ours["ns"] / theirs["ns"], "<=", target)


@row("batch-counter")
def batch_counter(bench: Bench) -> Iterator[Check]:
    """A span under --batch, against two readings of the cycle counter"""
    return batched_against(bench, "two rdtsc",
                           lambda threads: cost(run(SPANS, "counter", threads, BATCHED)), 1.6)


@row("batch-uftrace")
def batch_uftrace(bench: Bench) -> Iterator[Check]:
    """A span under --batch, against a call under uftrace"""
    need_program("uftrace", "uftrace")
    return batched_against(bench, "a uftrace call", lambda threads: uftrace(bench, threads), 0.35)


@row("batch-tracy")
def batch_tracy(bench: Bench) -> Iterator[Check]:
    """A span under --batch, against a Tracy zone"""
    zones = tracy.build(bench.scratch)
    return batched_against(bench, "a Tracy zone",
                           lambda threads: cost(tracy.run_alone(zones, threads, BATCHED)), 0.8)


def flood(bench: Bench, *pace: int) -> Figures:
    """Each enter and each leave is in the timeline, or is counted as lost."""
    spans = 20_000_000
    directory, output = bench.record(SPANS, "constant", 2, spans // 2, *pace, flags=("--batch",))
    report = summary(directory)
    facts, warnings = items(report), " ".join(report["warnings"])
    if not facts.get("spans"):
        raise Failure("no span was recorded")
    seen = 2 * facts["spans"] - facts.get("never_left", 0) + number_in(warnings, STRAY)
    counted = number_in(warnings, LOST)
    return {"M spans a second": spans / float(output.split()[1]) / 1e6,
            "lost events": counted,
            "events unaccounted for": abs(2 * spans - seen - counted),
            "bytes a span": size_of(directory) / facts["spans"]}


@row("batch-volume")
def batch_volume(bench: Bench) -> Iterator[Check]:
    """20M batched spans on 2 threads"""
    runs: dict[str, list[Figures]] = {"paced": [], "flat out": []}

    def take(name: str, *pace: int) -> Figures:
        runs[name].append(flood(bench, *pace))
        return runs[name][-1]

    got = bench.alternate({"paced": lambda: take("paced", 5_000_000),
                           "flat out": lambda: take("flat out")}, rounds=min(bench.rounds, 3))
    yield Check("the pace that was reached", round(got["paced"]["M spans a second"], 1), ">=", 10,
                "M a second")
    yield Check("lost at that pace, in all runs", sum(one["lost events"] for one in runs["paced"]),
                "<=", 0, "events")
    yield Check("lost flat out and not counted, in all runs",
                sum(one["events unaccounted for"] for one in runs["flat out"]), "<=", 0, "events")
    yield Check("a span on disk", got["paced"]["bytes a span"], "<=", 24, "bytes")
