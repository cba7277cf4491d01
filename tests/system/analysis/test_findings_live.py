"""Today's recorder gives the rules what they need. Each assertion holds on a busy machine too.

Whether a fault is the costliest depends on the machine's load, so test_findings.py asks that of
saved recordings.
"""
import os
import subprocess
import tempfile

import pytest

from diagnosis import Diagnosis, all_of
from product import BUILD, SOURCE, record, rows, run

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
    assert any(function in row["stack"] for row in rows("segments", out, "--state", state))


def test_the_owners_of_a_mutex_and_an_rwlock_close_a_cycle(out, tmp_path):
    """A barrier makes this deadlock certain. That of examples/patterns is a race."""
    run("cc", "-O2", "-g", "-D_GNU_SOURCE", "-pthread", "-I", SOURCE, "-o", tmp_path / "stuck",
        SOURCE / "tests/programs/stuck.c", SOURCE / "examples/patterns/example.c")
    record(out, tmp_path / "stuck", "rwlock", flags=["--duration", "2s"])
    Diagnosis(out).opens_with("deadlock", all_of("config_lock", "cache_lock"))


def test_waits_without_a_timeout_are_a_hang(out):
    record(out, PATTERNS / "hang", flags=["--duration", "2s"])
    Diagnosis(out).opens_with("hang", "parcel_ready|take_parcel")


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
