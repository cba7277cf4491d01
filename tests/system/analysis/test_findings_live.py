"""Today's recorder gives the rules what they need. Each assertion holds on a busy machine too.

Whether a fault is the costliest depends on the machine's load, so test_findings.py asks that of
saved recordings.
"""
import os
import re
import subprocess
import tempfile

import pytest

from diagnosis import Diagnosis, all_of
from product import BUILD, SOURCE, record, record_command, rows, run

pytestmark = pytest.mark.scheduler

PATTERNS = BUILD / "examples/patterns"


def test_a_contended_lock_is_named(out):
    record(out, PATTERNS / "lock-contention")
    assert "ledger_lock" in [row["object"] for row in rows("locks", out)]


def test_a_loop_around_a_pause_is_spinning(out):
    record(out, PATTERNS / "spin-wait")
    Diagnosis(out).books("spinning")


@pytest.mark.parametrize("pattern, state, function", [("inefficient-io", "io", "flush_journal"),
                                                      ("paging", "memory", "look_up_price")])
def test_a_wait_for_the_disk_has_its_function(out, pattern, state, function):
    # The build directory is on a disk, which /tmp may not be.
    with tempfile.TemporaryDirectory(dir=BUILD) as disk:
        if run("stat", "-fc%T", disk).stdout.strip() == "tmpfs":
            pytest.skip("the build directory is not on a disk")
        record(out, PATTERNS / pattern, cwd=disk)
        assert os.listdir(disk) == []
    assert any(function in (row["stack"] or []) for row in rows("segments", out, "--state", state))


def test_the_owners_of_a_mutex_and_an_rwlock_close_a_cycle(out, tmp_path):
    """A barrier makes this deadlock certain. That of examples/patterns is a race."""
    run("cc", "-O2", "-g", "-D_GNU_SOURCE", "-pthread", "-I", SOURCE, "-o", tmp_path / "stuck",
        SOURCE / "tests/programs/stuck.c", SOURCE / "examples/patterns/example.c")
    record(out, tmp_path / "stuck", "rwlock", flags=["--duration", "2s"])
    Diagnosis(out).opens_with("deadlock", all_of("config_lock", "cache_lock"))


def test_waits_without_a_timeout_are_a_hang(out):
    record(out, PATTERNS / "hang", flags=["--duration", "2s"])
    Diagnosis(out).opens_with("hang", "parcel_ready|take_parcel")


@pytest.mark.parametrize("pattern", ["deadlock", "hang"])
def test_a_stuck_program_that_ctrl_c_kills_is_still_stuck(out, pattern):
    run("timeout", "--signal=INT", "4", *record_command(out, PATTERNS / pattern), status=124)
    Diagnosis(out).opens_with(pattern)


@pytest.mark.root
def test_time_over_the_quota_is_throttled(out, limited_to):
    """The quota is so small that the program reaches it whatever else wants the cores."""
    record(out, *limited_to(0.05), PATTERNS / "cpu-throttling", flags=["--duration", "1s"])
    Diagnosis(out).books("throttled")


def test_a_rival_for_the_cores_is_seen(out):
    program = PATTERNS / "cpu-competition"
    with subprocess.Popen([program, "--rival", "30"], stdout=subprocess.PIPE, text=True) as rival:
        try:
            assert "nightly-backup" in rival.stdout.readline()
            record(out, program, flags=["--duration", "500ms"])
        finally:
            rival.kill()
    # The machine may have a greedier process of its own, which is then the subject.
    Diagnosis(out).opens_with("cpu-competition")
    assert rival.pid in [row["pid"] for row in rows("preemption", out)]


@pytest.fixture(scope="module")
def threads(tmp_path_factory):
    program = tmp_path_factory.mktemp("built") / "threads"
    run("cc", "-O2", "-g", "-pthread", SOURCE / "tests/diagnosis/programs/threads.c", "-o", program)
    return program


def test_a_mutex_that_processes_share_is_one_lock_with_its_holder(threads, out):
    record(out, threads, "processes")
    [lock] = [row for row in rows("locks", out) if "share_across" in (row["waiter_place"] or "")]
    assert lock["pid"] is None and "update_index" in lock["holder_stack"]
    waits = [row for row in rows("segments", out) if row["api"] == "pthread_mutex_lock"]
    assert waits and all(row["holder_pid"] not in (None, row["pid"]) for row in waits)


@pytest.mark.parametrize("level", ["full", "sampled"])
@pytest.mark.parametrize("mode, subjects", [("lost-post", ["never"]), ("poll", []), ("recv", [])])
def test_only_a_socket_makes_a_waiting_program_a_server(threads, out, level, mode, subjects):
    record(out, threads, mode, flags=["--duration", "1s", "--capture", level])
    assert [row["subject"] for row in Diagnosis(out).findings
            if row["pattern"] == "hang"] == subjects


@pytest.mark.parametrize("pair", [
    "os.pipe()",
    "[end.detach() for end in socket.socketpair()]",
    "(lambda server: [socket.create_connection(server.getsockname()).detach(), "
    "server.accept()[0].detach()])(socket.create_server(('127.0.0.1', 0)))"],
    ids=["pipe", "unix", "tcp"])
def test_without_root_the_other_end_of_a_descriptor_is_found(out, pair):
    record(out, "/usr/bin/python3", "-c", f"""if True:
        import os, socket, time
        reader, writer = {pair}
        is_reader = os.fork()
        os.close(writer if is_reader else reader)
        for _ in range(12):
            os.read(reader, 1) if is_reader else (time.sleep(0.08), os.write(writer, b"x"))
        """, flags=["--capture", "sampled"])
    [peer] = re.findall(r"cvviz_peer: .* pid = (\d+), peer_pid = (\d+)",
                        run("babeltrace2", out / "kernel").stdout)
    assert set(map(int, peer)) == {row["pid"] for row in rows("threads", out)}
