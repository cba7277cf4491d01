"""Thread states against the kernel's own accounting."""
import bisect
import collections
import json
import os
import re
from pathlib import Path

import pytest

from product import PROGRAMS, STATES, record, report, rows, summary
from sources import SOURCES

pytestmark = pytest.mark.scheduler


def stolen_ns():
    return int(Path("/proc/stat").read_text().split()[8]) * 10**9 // os.sysconf("SC_CLK_TCK")


def record_truth(directory, rounds, **options):
    """What each thread says of itself, and the time that the hypervisor may have taken."""
    before = stolen_ns()
    printed = record(directory, PROGRAMS / "accounting", rounds, **options).stdout
    stolen = stolen_ns() - before + 10**9 // os.sysconf("SC_CLK_TCK")
    return [json.loads(line) for line in printed.splitlines()], stolen


def seen_until_done(directory, tid):
    done = rows("markers", directory, "--thread", tid)[-1]
    assert done["text"] == "done"
    return rows("threads", directory, "--thread", tid, "--to", f"{done['start_ns']}ns")[0]


@pytest.fixture(scope="module", params=SOURCES)
def accounted(tmp_path_factory, request):
    directory = tmp_path_factory.mktemp("accounting")
    return directory, *record_truth(directory, 1000, flags=request.param)


def test_switch_counts_equal_getrusage(accounted):
    directory, truths, _ = accounted
    assert len(truths) == 7
    for truth in truths:
        seen = seen_until_done(directory, truth["tid"])
        assert abs(seen["switches"] - truth["voluntary"] - truth["involuntary"]) <= 1, truth
        assert abs(seen["preemptions"] - truth["involuntary"]) <= 1, truth


@pytest.mark.parametrize("state, counted", [("execution_ns", "cpu_ns"),
                                            ("preemption_ns", "delay_ns")])
def test_times_equal_the_kernels(accounted, state, counted):
    directory, truths, stolen = accounted
    for truth in truths:
        seen = seen_until_done(directory, truth["tid"])
        margin = 0.03 * truth[counted] + 5000 * seen["switches"] + stolen
        assert abs(seen[state] - truth[counted]) <= margin, (truth, seen)


def test_states_sum_to_each_lifetime(accounted):
    for thread in rows("threads", accounted[0], "--process", "*", "--show-tracer"):
        total = sum(thread[f"{state}_ns"] for state in STATES)
        assert total == thread["end_ns"] - thread["start_ns"]


def test_no_marker_is_stamped_off_a_core(accounted):
    directory = accounted[0]
    running = collections.defaultdict(list)
    for row in rows("segments", directory, "--state", "execution"):
        running[row["tid"]].append((row["start_ns"], row["start_ns"] + row["duration_ns"]))

    markers = rows("markers", directory)
    assert len(markers) > 2500
    for marker in markers:
        for time in (marker["start_ns"], marker["start_ns"] + marker["duration_ns"]):
            segments = running[marker["tid"]]
            start, end = segments[bisect.bisect(segments, (time, 2**63)) - 1]
            assert start <= time <= end, marker


def test_every_switch_of_an_unthrottled_ping_pong_is_counted(out):
    # The buffers hold it all, so the recorder need not get a core in time.
    truths, _ = record_truth(out, 10_000, flags=["--buffer-size", "32M"])
    players = [truth for truth in truths if truth["name"] in ("ping", "pong")]
    assert sum(truth["voluntary"] + truth["involuntary"] for truth in players) >= 10_000
    for truth in players:
        seen = seen_until_done(out, truth["tid"])
        assert abs(seen["switches"] - truth["voluntary"] - truth["involuntary"]) <= 1
    assert report("summary", out)["lost_events"] == 0


@pytest.mark.root
def test_a_quota_and_its_throttling_are_shown(out, limited_to):
    record(out, "sh", "-c", "while :; do :; done", flags=["--duration", "700ms"],
           under=limited_to(0.2))
    facts = summary(out)
    assert facts["cpu_quota"] == 0.2 and facts["throttled_ns"] > 0
    assert sum(row["throttled"] * row["duration_ns"] for row in rows("utilization", out)
               ) == pytest.approx(facts["throttled_ns"], rel=0.001)


@pytest.mark.parametrize("source", SOURCES)
def test_lost_scheduler_events_are_counted_and_shown_as_unknown(out, source):
    # The shell's parent is the recorder, which cannot drain its rings while it is stopped.
    script = f"kill -STOP $PPID; '{PROGRAMS}/accounting' 4000; kill -CONT $PPID; sleep 0.1"
    done = record(out, "sh", "-c", script, flags=["--buffer-size", "64K", *source])
    threads = report("threads", out)
    assert threads["lost_events"] > 2000
    for text in (done.stderr, " ".join(threads["warnings"])):
        assert re.search(r"\d+ scheduler events were lost.*--buffer-size 8M", text)
    assert sum(thread["unknown_ns"] for thread in threads["rows"]) > 0
    for thread in threads["rows"]:
        total = sum(thread[f"{state}_ns"] for state in STATES)
        assert total == thread["end_ns"] - thread["start_ns"]
