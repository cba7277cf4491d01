"""Why threads wait, and who ends the wait."""
import collections
import os
import random
import subprocess
import sys
import tempfile

import pytest

from product import BUILD, PROGRAMS, cvviz, record, report, rows, run
from sources import SOURCES
from users import IN_PID_NAMESPACE
from waits import WAITS, WAYS, share, waits_of

pytestmark = pytest.mark.scheduler

# The kernel at times gives no event for a disk request's completion, and the report then lacks it.
COMPLETED = 0.8


@pytest.fixture(scope="module", params=SOURCES[::2])
def waits(tmp_path_factory, request):
    directory = tmp_path_factory.mktemp("waits")
    # /tmp may be in memory, and these waits need a disk.
    with tempfile.TemporaryDirectory(dir=BUILD) as on_disk:
        record(directory, PROGRAMS / "waits", cwd=on_disk, flags=request.param)
    return directory


@pytest.mark.parametrize("name, state, api, thing, cause", WAYS)
def test_each_way_to_wait_has_its_state_api_object_and_stack(waits, name, state, api, thing, cause):
    segments = waits_of(waits, "--thread", name)
    assert share(segments, lambda row: row["state"] == state and row["api"] == api
                 and f"wait_{name}" in row["stack"]) >= 0.95
    longest = max(segments, key=lambda row: row["duration_ns"])
    assert longest["object"].startswith(thing) if thing else longest["object"] is None
    assert cause in (None, longest["cause"])


def test_timers_and_devices_blame_no_thread(waits):
    segments = waits_of(waits)
    unblamed = [row for row in segments if row["cause"] in ("timer", "device")]
    assert {row["cause"] for row in unblamed} == {"timer", "device"}
    assert all(row["waker_tid"] is None and row["waker_stack"] is None for row in unblamed)


def test_a_lock_is_one_object_however_many_words_it_has(waits):
    locks = [row for row in rows("locks", waits) if row["object"].startswith("the_")]
    assert sorted((row["object"], row["kind"]) for row in locks) == [
        (f"the_{kind}", kind) for kind in ("barrier", "condition", "mutex", "rwlock", "semaphore")]
    by_kind = {row["kind"]: row for row in locks}
    assert by_kind["condition"]["waits"] >= 2
    assert "wait_mutex" in by_kind["mutex"]["waiter_stack"]
    assert "release_all" in by_kind["mutex"]["waker_stack"]


@pytest.mark.root
@pytest.mark.parametrize("source", SOURCES[::2])
def test_in_a_pid_namespace_a_thread_that_ends_at_once_has_its_wakers_stack(out, source):
    with tempfile.TemporaryDirectory(dir=BUILD) as on_disk:
        record(out, PROGRAMS / "waits", cwd=on_disk, under=IN_PID_NAMESPACE, flags=source)
    locks = {row["object"]: row for row in rows("locks", out)}
    for name in ("the_mutex", "the_rwlock", "the_semaphore"):
        assert "release_all" in (locks[name]["waker_stack"] or []), name


def test_threads_have_their_start_functions(waits):
    threads = {row["name"]: row for row in reversed(rows("threads", waits))}
    assert (threads["waits"]["main"], threads["waits"]["start_function"]) == (True, "main")
    assert (threads["pipe"]["main"], threads["pipe"]["start_function"]) == (False, "start_waiter")


def test_disk_requests_have_their_thread_file_and_bytes(waits):
    def row_of(thread, file):
        return next(row for row in rows("disk", waits, "--thread", thread)
                    if (row["file"] or "").endswith(file))

    direct, synced = row_of("direct", "/direct"), row_of("fsync", "/synced")
    assert direct["reads"] >= COMPLETED * 200
    assert COMPLETED * 200 * 65536 <= direct["read_bytes"] < 201 * 65536
    assert direct["read_ns"] > 0 and os.path.exists(f"/sys/block/{direct['device']}")
    assert synced["write_bytes"] >= COMPLETED * 20 * 65536 and synced["write_ns"] > 0


def test_read_ahead_belongs_to_its_own_file(out):
    script = """
import os, time
data, log = os.open("data", os.O_RDWR | os.O_CREAT), os.open("log", os.O_WRONLY | os.O_CREAT)
os.pwrite(data, bytes(16 << 20), 0)
os.fsync(data)
os.posix_fadvise(data, 0, 0, os.POSIX_FADV_DONTNEED)
while os.read(data, 1 << 17):
    os.write(log, b".")
    os.fdatasync(log)
time.sleep(0.2)
"""
    with tempfile.TemporaryDirectory(dir=BUILD) as on_disk:
        record(out, sys.executable, "-c", script, cwd=on_disk)
    read = {os.path.basename(row["file"] or ""): row["read_bytes"] for row in rows("disk", out)}
    assert read["data"] >= COMPLETED * (16 << 20) and read["log"] < 1 << 20


def test_preemption_names_who_took_the_core(waits):
    """On a quiet machine that is the thread which yields, and on a busy one it may be anyone."""
    hog, = rows("threads", waits, "--thread", "hog")
    takers = rows("preemption", waits, "--thread", "hog")
    assert sum(row["total_ns"] for row in takers) == hog["preemption_ns"]
    assert (None, "queued") in [(row["tid"], row["cause"]) for row in takers]
    named = {(row["tid"], row["name"]) for row in takers if row["cause"] == "displaced"}
    segments = rows("segments", waits, "--thread", "hog")
    assert named - {(None, None)} and named == {(row["preemptor_tid"], row["preemptor_name"])
                                                for row in segments if row["cause"] == "displaced"}


@pytest.mark.parametrize("state", ["synchronization", "io", "sleep", "memory", "preemption"])
def test_a_blocking_profile_adds_up_to_the_threads_time(waits, state):
    flags = ["--hide", "mutex", "--from", "20ms", "--to", "300ms"]
    tree = rows("blocking", waits, "--state", state, "--noise", 0, *flags)
    total = sum(row[f"{state}_ns"] for row in rows("threads", waits, *flags))
    assert sum(row["inclusive_ns"] for row in tree if row["depth"] == 0) == total
    assert sum(row["exclusive_ns"] for row in tree) == total
    assert "wait_mutex" not in [row["function"] for row in tree]


def test_call_trees_have_a_noise_threshold_and_my_code(waits):
    def functions(*flags):
        return [row["function"] for row in rows("blocking", waits, *flags)]

    tree = rows("blocking", waits, "--noise", 0)
    least = 0.2 * sum(row["inclusive_ns"] for row in tree if row["depth"] == 0)
    loud = [row["function"] for row in tree if row["inclusive_ns"] >= least]
    assert functions("--noise", 20) == loud and 0 < len(loud) < len(tree)
    assert functions("--thread", "mutex", "--my-code") == [
        "start_waiter", "wait_mutex", "pthread_mutex_lock"]


def test_a_hidden_thread_leaves_every_report(waits):
    def hidden(kind, name, *flags):
        return cvviz("report", kind, waits, "--hide", name, *flags).stdout

    assert "the_mutex" not in hidden("locks", "mutex") and "the_mutex" in hidden("locks", "pipe")
    assert "wait_hog" not in hidden("execution", "hog", "--noise", 0)
    assert "wait_direct" not in hidden("segments", "direct")
    assert " direct " not in hidden("disk", "direct") and " hog " not in hidden("cores", "hog")


def test_utilization_sums_to_the_cores_and_agrees_with_the_threads(waits):
    for flags in ([], ["--hide", "hog"]):
        table = rows("utilization", waits, *flags)
        for row in table:
            parts = [row[part] for part in ("target", "other", "system", "idle", "unknown")]
            assert min(parts) >= 0 and sum(parts) == pytest.approx(os.cpu_count())
        assert sum(row["target"] * row["duration_ns"] for row in table) == pytest.approx(
            sum(row["execution_ns"] for row in rows("threads", waits, *flags)))
    assert any(row["system"] > 0 for row in table)


def test_cores_lists_the_most_migrated_first(waits):
    table = rows("cores", waits)
    assert [row["migrations"] for row in table] == sorted(
        (row["migrations"] for row in rows("threads", waits)), reverse=True)
    assert table[0]["migration_percent"] == pytest.approx(
        100 * table[0]["migrations"] / table[0]["switches"])


def test_a_hand_off_names_the_waker_and_its_unlocking_function(out):
    record(out, PROGRAMS / "locks", "hand-off")
    names = {row["tid"]: row["name"] for row in rows("threads", out)}
    segments = waits_of(out)
    handed = [row for row in segments if row["object"] == "baton"]
    right = [row for row in handed if "pass_baton" in (row["waker_stack"] or [])
             and {names[row["tid"]], names[row["waker_tid"]]} == {"odd", "even"}]
    assert len(handed) > 100 and len(right) >= 0.99 * len(handed)
    assert {row["waker_tid"] for row in segments if row["state"] == "sleep"} == {None}


def test_one_of_libcs_locks_is_named_after_its_public_caller(out):
    record(out, PROGRAMS / "locks", "rand")
    lock, = [row for row in rows("locks", out) if "roll_dice" in row["waiter_stack"]]
    assert (lock["object"], lock["kind"]) == ("rand", "libc")


def test_a_waker_in_another_process_has_its_stack_even_through_tcp(out):
    record(out, PROGRAMS / "locks", "tcp")
    waits = [row for row in waits_of(out) if row["api"] == "read"]
    assert all(wait["waker_pid"] not in (None, wait["pid"]) for wait in waits)
    # A timer's interrupt in the middle of a delivery leaves that waker's stack unknown.
    stacks = [wait["waker_stack"] for wait in waits if wait["waker_stack"]]
    assert len(stacks) > len(waits) / 2 and all("answer_parent" in stack for stack in stacks)


def test_a_waker_outside_the_program_gives_its_name_and_no_stack(out):
    with subprocess.Popen(["sh", "-c", "while echo; do sleep 0.05; done"],
                          stdout=subprocess.PIPE) as outsider:
        record(out, "timeout", "0.5", "cat", stdin=outsider.stdout, status=124)
        outsider.kill()
    woken = [row for row in waits_of(out) if row["waker_pid"] == outsider.pid]
    assert woken and {(row["waker_name"], row["waker_stack"]) for row in woken} == {("sh", None)}
    assert "dash" not in run("babeltrace2", out).stdout


@pytest.mark.parametrize("source", SOURCES[::2])
def test_a_reused_descriptor_is_never_given_another_files_name(out, source):
    script = """
import os, time
for pause in [0.0002] * 300 + [0.1]:
    reader, writer = os.pipe()
    if os.fork() == 0:
        time.sleep(pause + 0.001)
        os._exit(0)
    os.close(writer)
    print(time.monotonic_ns(), os.fstat(reader).st_ino)
    os.read(reader, 1)
    os.close(reader)
    os.wait()
"""
    printed = record(out, sys.executable, "-c", script, flags=source).stdout
    start = int(run("babeltrace2", "--clock-cycles", out / "kernel").stdout[1:21])
    pipes = [tuple(map(int, line.split())) for line in printed.splitlines()]
    named = [row for row in waits_of(out) if (row["object"] or "").startswith("pipe:")]
    assert named
    for row in named:
        inode = max(pipe for pipe in pipes if pipe[0] <= start + row["start_ns"])[1]
        assert row["object"] == f"pipe:[{inode}]"


def test_xlibs_event_loop_is_ui(out):
    with subprocess.Popen(["Xvfb", "-displayfd", "1", "-nolisten", "tcp"],
                          stdout=subprocess.PIPE, text=True) as server:
        try:
            display = ":" + server.stdout.readline().strip()
            record(out, PROGRAMS / "window", env={**os.environ, "DISPLAY": display})
        finally:
            server.terminate()
    segments = waits_of(out)
    in_loop = [row for row in segments if "wait_event" in (row["stack"] or [])]
    assert share(in_loop, lambda row: row["state"] == "ui") >= 0.95
    assert sum(row["duration_ns"] for row in in_loop) > 300_000_000
    assert all(row in in_loop for row in segments if row["state"] == "ui")


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    directory = tmp_path_factory.mktemp("inputs")
    words = [f"word{n} " for n in range(5000)]
    generator = random.Random(1)
    for number in range(300):
        (directory / f"{number}.txt").write_text("\n".join(generator.choices(words, k=5000)))
    run("sh", "-c", "cat *.txt >all; git init -q . && git add *.txt", cwd=directory)
    return directory


PYTHON_THREADS = """
import threading
threads = [threading.Thread(target=lambda: sum(i * i for i in range(2000000))) for _ in range(3)]
[thread.start() for thread in threads]
[thread.join() for thread in threads]
"""


@pytest.mark.parametrize("command", [["xz", "-1", "-T4", "-kf", "all"],
                                     ["git", "grep", "--threads=4", "-cE", "w.*d12[0-9]3"],
                                     [sys.executable, "-c", PYTHON_THREADS]],
                         ids=["xz", "git", "python"])
def test_debians_programs_have_a_reason_for_98_percent_of_their_waiting(out, inputs, command):
    record(out, *command, cwd=inputs)
    totals = collections.Counter()
    for thread in rows("threads", out):
        totals.update({state: thread[f"{state}_ns"] for state in WAITS})
    assert totals["blocked"] < 0.02 * sum(totals.values())
    assert share(waits_of(out), lambda row: "[stack cut]" not in (row["stack"] or [])) > 0.9


def test_lost_stacks_are_counted_apart_from_lost_states(out):
    script = f"kill -STOP $PPID; '{PROGRAMS}/accounting' 1000; kill -CONT $PPID; sleep 0.1"
    # Large stacks overflow their buffer long before the whole machine's switches overflow theirs.
    done = record(out, "sh", "-c", script,
                  flags=["--buffer-size", "16M", "--stack-size", "63K", "--source", "perf"])
    read = report("threads", out)
    assert read["lost_events"] == 0 and read["lost_stacks"] > 0
    for text in (done.stderr, " ".join(read["warnings"])):
        assert f"{read['lost_stacks']} stacks were lost" in text
    assert [row for row in waits_of(out) if row["api"] and not row["stack"]]
