"""Stops, restricted processes and the less common ways to wait, at each capture level."""
import os
import shutil
import tempfile
from pathlib import Path

import pytest

from product import NOBODY, SOURCE, record, report, rows, run
from users import AS_USER, USERS_LEVEL
from waits import share, waits_of

NEEDS_PERF = pytest.mark.skipif(USERS_LEVEL != "process",
                                reason="kernel.perf_event_paranoid is above 2")
LEVELS = [pytest.param("full", marks=pytest.mark.scheduler),
          pytest.param("process", marks=NEEDS_PERF), "sampled"]
AWAIT_THREADS = 'until grep -qs joined /proc/$!/task/*/comm; do sleep 0.02; done; sleep 0.1'


@pytest.fixture(scope="module")
def program():
    with tempfile.TemporaryDirectory(dir="/var/tmp") as directory:
        os.chmod(directory, 0o755)
        path = Path(directory) / "rare-waits"
        run("cc", "-O2", "-g", "-D_GNU_SOURCE", SOURCE / "tests/programs/rare-waits.c", "-pthread",
            "-o", path, umask=0o022)
        yield path


@pytest.fixture(scope="module", params=LEVELS)
def recorded(request, program, tmp_path_factory):
    directory = tmp_path_factory.mktemp("rare") / "r"
    return directory, record(directory, program, 500, flags=["--capture", request.param]).stdout


def longest_wait(directory, thread):
    waits = waits_of(directory, "--thread", thread)
    if not waits or max(row["duration_ns"] for row in waits) < 100e6:
        return None
    return max(waits, key=lambda row: row["duration_ns"])


@pytest.mark.parametrize("call, word", [("futex_wait", "single_word"),
                                        ("futex_waitv", "listed_word")])
def test_a_futex2_call_has_its_object(recorded, call, word):
    if f"_sys_{call}\n" not in Path("/proc/kallsyms").read_text():
        pytest.skip(f"the kernel has no {call}")
    wait = longest_wait(recorded[0], call)
    assert (wait["state"], wait["api"], wait["object"]) == ("synchronization", call, word)


def test_a_condition_has_its_own_address(recorded):
    assert longest_wait(recorded[0], "condition")["object"] == recorded[1].strip()


def test_a_join_on_a_state_names_its_thread(recorded):
    joined, = rows("threads", recorded[0], "--thread", "joined")
    assert longest_wait(recorded[0], "joiner")["object"] == f"thread {joined['tid']}"


def test_an_idle_io_uring_worker_has_a_reason(recorded):
    if not [row for row in rows("threads", recorded[0]) if row["name"].startswith("iou-")]:
        pytest.skip("io_uring is not allowed")
    wait = longest_wait(recorded[0], "iou-*")
    assert (wait["state"], wait["api"]) == ("synchronization", "io_uring worker")


def assert_stopped(directory, api):
    for thread in ("sleeper", "condition", "joiner"):
        stops = [row for row in waits_of(directory, "--thread", thread) if row["api"] == api]
        assert sum(row["duration_ns"] for row in stops) > 200e6, thread
        assert {(row["state"], row["object"]) for row in stops} == {("sleep", None)}
    assert "stopped" in {row["cause"] for row in
                         rows("scaling", directory, "--process", "rare-waits")}


@pytest.mark.parametrize("level", LEVELS)
def test_a_stop_is_not_the_wait_that_it_interrupts(out, program, level):
    script = f'"$0" 20000 & {AWAIT_THREADS}; kill -STOP $!; sleep 0.4; kill -CONT $!; sleep 0.2'
    record(out, "sh", "-c", f"{script}; kill $!", program, flags=["--capture", level])
    assert_stopped(out, "stopped by signal")
    last = [row for row in waits_of(out, "--thread", "condition") if row["duration_ns"] > 50e6][-1]
    assert last["api"] == "pthread_cond_clockwait" and last["object"]


@pytest.mark.root
@pytest.mark.parametrize("level", LEVELS)
@pytest.mark.parametrize("version", [1, 2])
def test_a_frozen_cgroup_is_a_stop(out, program, level, version):
    kind, control, frozen, thawed = {1: ("cgroup", "freezer.state", "FROZEN", "THAWED"),
                                     2: ("cgroup2", "cgroup.freeze", 1, 0)}[version]
    mounts = [words[1] for words in map(str.split, Path("/proc/mounts").read_text().splitlines())
              if words[2] == kind and (version == 2 or "freezer" in words[3])
              and os.access(words[1], os.W_OK)]
    if not mounts:
        pytest.skip(f"no freezer of cgroup v{version} can be written to")
    group = Path(tempfile.mkdtemp(prefix="cvviz-test-", dir=mounts[0]))
    try:
        freezer = (f'{AWAIT_THREADS.replace("$!", "$$")}; echo $$ >"$1/cgroup.procs"; '
                   f'echo {frozen} >"$1/{control}"; sleep 0.7; echo {thawed} >"$1/{control}"; '
                   'sleep 0.3; kill $$')
        record(out, "sh", "-c", f'({freezer}) & exec "$0" 20000', program, group,
               flags=["--capture", level], status=143)
    finally:
        group.rmdir()
    assert_stopped(out, "stopped by freezer")


def copy_with_mode(program, directory, mode):
    if os.statvfs(directory).f_flag & os.ST_NOSUID:
        pytest.skip("the directory is mounted nosuid")
    copy = Path(shutil.copy(program, directory / "restricted"))
    os.chown(copy, NOBODY, NOBODY)
    copy.chmod(mode)
    return copy


def assert_named_in_warning(directory):
    pid = rows("threads", directory, "--thread", "sleeper")[0]["pid"]
    warning, = [text for text in report("threads", directory)["warnings"] if "set-user-id" in text]
    assert f"{pid} (restricted)" in warning


@pytest.mark.root
@pytest.mark.parametrize("mode, shell", [(0o4755, ["sh", "-c", '"$0" "$1"; true']), (0o2755, [])])
def test_a_restricted_process_has_its_reasons_at_level_full(out, program, public, mode, shell):
    record(out, *shell, copy_with_mode(program, public, mode), 400, flags=["--capture", "full"])
    for thread, state in (("sleeper", "sleep"), ("condition", "synchronization")):
        assert share(waits_of(out, "--thread", thread), lambda row: row["state"] == state) > 0.9
    assert_named_in_warning(out)


@pytest.mark.root
@pytest.mark.parametrize("level, mode", [pytest.param("process", 0o4755, marks=NEEDS_PERF),
                                         pytest.param("process", 0o711, marks=NEEDS_PERF),
                                         ("sampled", 0o2755)])
def test_a_user_sees_a_restricted_process_and_is_told_what_lacks(prefix, program, public, level,
                                                                 mode):
    run(*AS_USER, prefix / "bin/cvviz", "record", "--capture", level, "-o", public / "r", "--",
        "sh", "-c", '"$0" 500; true', copy_with_mode(program, public, mode))
    assert longest_wait(public / "r", "sleeper")["state"] == "blocked"
    assert_named_in_warning(public / "r")


def test_an_ordinary_program_is_not_called_restricted(recorded):
    assert not [text for text in report("threads", recorded[0])["warnings"] if "set-user" in text]
