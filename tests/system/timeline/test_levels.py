"""The capture levels that need no privilege, recorded by a user who has none."""
import json
import os
import tempfile

import pytest

from product import MARKERS, STATES, record, report, rows, run, summary
from users import AS_USER, USERS_LEVEL
from waits import WAITS, WAYS, share, waits_of

NEEDS_PERF = pytest.mark.skipif(USERS_LEVEL != "process",
                                reason="kernel.perf_event_paranoid is above 2")
LEVELS = [pytest.param("process", marks=NEEDS_PERF), "sampled"]


@pytest.fixture(scope="module")
def record_as_user(prefix):
    def execute(directory, *command, flags=(), under=(), **options):
        return run(*AS_USER, *under, prefix / "bin/cvviz", "record", *flags, "-o", directory, "--",
                   *command, **options)

    return execute


def total(threads, *states):
    return sum(thread[f"{state}_ns"] for thread in threads for state in states)


@pytest.mark.parametrize("level", LEVELS)
@pytest.mark.parametrize("habit, wait", [("sleeper", "sleep"), ("convoy", "synchronization"),
                                         ("crowd", "blocked")])
def test_states_follow_the_kernels_accounting(record_as_user, programs, public, level, habit, wait):
    done = record_as_user(public / "r", programs / "habits", habit, 1, 0.3,
                          flags=["--capture", level])
    counted = {row["tid"]: row for row in map(json.loads, done.stdout.splitlines())}
    seen = [row for row in rows("threads", public / "r") if row["tid"] in counted]
    assert len(seen) == len(counted) > 0
    assert all(total([row], *STATES) == row["end_ns"] - row["start_ns"] for row in seen)

    # The threads linger in poll(), which is I/O.
    margin = 0.1 * (total(seen, *STATES) - total(seen, "io"))
    for state in ("execution", "preemption"):
        assert total(seen, state) == pytest.approx(sum(row[state] for row in counted.values()),
                                                   abs=margin), state
    # A wait that the recorder had no core to look at is blocked, but none gets a wrong reason.
    assert total(seen, *set(WAITS) - {wait, "blocked", "io"}) < margin
    if level == "sampled":
        assert all(row["switches"] is None for row in seen)
    else:
        # A thread still switches a few times after it has counted.
        assert sum(row["switches"] for row in seen) == pytest.approx(
            sum(row["switches"] for row in counted.values()), abs=10 * len(seen))


@pytest.fixture(scope="module", params=LEVELS)
def waits(request, record_as_user, programs):
    with tempfile.TemporaryDirectory(dir="/var/tmp") as on_disk:
        os.chmod(on_disk, 0o777)
        record_as_user("r", programs / "waits", cwd=on_disk, flags=["--capture", request.param])
        yield f"{on_disk}/r"


def test_each_long_wait_has_its_state_api_object_and_stack(waits):
    for name, state, api, thing, cause in WAYS:
        if cause not in ("thread", "timer"):
            continue
        segments = waits_of(waits, "--thread", name)
        assert share(segments, lambda row: row["state"] == state and row["api"] == api
                     and f"wait_{name}" in row["stack"]) >= 0.8, name
        longest = max(segments, key=lambda row: row["duration_ns"])
        assert longest["object"].startswith(thing) if thing else longest["object"] is None
        assert longest["waker_tid"] is None


def test_estimates_are_marked_with_what_sudo_would_add(waits):
    read = report("segments", waits)
    assert read["estimated"] and summary(waits)["estimated"] == read["estimated"]
    assert [text for text in read["warnings"] if "estimates" in text and "--sudo" in text]
    running = {row["estimated"] for row in read["rows"] if row["state"] == "execution"}
    assert running == {read["capture"] == "sampled"}


@pytest.mark.scheduler
def test_nothing_is_marked_as_an_estimate_at_level_full(weather):
    read = report("segments", weather)
    assert read["estimated"] is None and {row["estimated"] for row in read["rows"]} == {False}


def test_where_perf_events_are_refused_it_samples(record_as_user, programs, public):
    sandbox = [programs / "no-perf"]
    done = record_as_user(public / "r", programs / "habits", "sleeper", 0.3, under=sandbox)
    assert "Capture level sampled" in done.stderr and "--sudo adds" in done.stderr
    assert summary(public / "r")["flags"] == 1
    naps = waits_of(public / "r", "--thread", "sleeper 0", "--state", "sleep")
    # The program keeps frame pointers, which /proc does not show.
    assert share(naps, lambda row: {"take_nap", "keep_habit"} <= set(row["stack"] or [])) > 0.9

    refused = record_as_user(public / "s", "true", flags=["--capture", "process"], under=sandbox,
                             status=125)
    assert "cannot capture at level process" in refused.stderr and not (public / "s").exists()


# It needs a user of its own: the other tests' --sudo uses up what the kernel allows ours.
@pytest.mark.root
@NEEDS_PERF
def test_with_little_locked_memory_the_buffers_shrink(record_as_user, programs, public):
    record_as_user(public / "r", programs / "habits", "crowd", 0.2,
                   under=["prlimit", "--memlock=0"])
    assert summary(public / "r")["capture"] == "process"
    assert "count_to" in {row["function"] for row in rows("execution", public / "r")}


@pytest.mark.parametrize("level", LEVELS)
def test_child_processes_are_followed(out, level):
    record(out, "sh", "-c", "sleep 0.3 & (setsid -f sleep 0.4); wait", flags=["--capture", level])
    sleepers = rows("threads", out, "--process", "sleep")
    assert len(sleepers) == 2 and all(thread["sleep_ns"] > 0 for thread in sleepers)
    assert {thread["role"] for thread in sleepers} == {"target"}


@NEEDS_PERF
def test_a_thread_that_calls_exec_stays_one_thread(out):
    record(out, MARKERS, "exec", flags=["--capture", "process"])
    threads = rows("threads", out)
    assert len(threads) == 2 and len({thread["tid"] for thread in threads}) == 1
    assert all(thread["unknown_ns"] == 0 for thread in threads)
