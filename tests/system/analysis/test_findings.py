"""Each example shows its own pattern, and no longer does once it is fixed."""
import contextlib
import os
import subprocess
import tempfile

import pytest

from diagnosis import CORES, LIVE, UNTIL_STUCK, all_of, diagnose_uncrowded
from product import BUILD, run

pytestmark = LIVE

PATTERNS = BUILD / "examples/patterns"
RIVAL = "nightly-backup"
# With many narrow bands, several near the axis cost about the same.
SLOWEST = "worker 0 in render_row" if CORES <= 4 else r"worker \d+ in render_row"

# The command, which begins with the pattern's name: its subject, and its phase if it has markers.
EXAMPLES = {
    "lock-contention": ("ledger_lock", "Posting payments"),
    "load-imbalance": (SLOWEST, "Rendering frames"),
    "load-imbalance --exit": (SLOWEST, "Rendering frames"),
    "load-imbalance --spin": (SLOWEST, "Rendering frames"),
    "serial-phase": ("index_document", "Building the index"),
    "too-few-threads": (r"encoder \d+ in encode_block", ""),
    "bottleneck-stage": ("blur 0 in blur_image", "Blurring image"),
    "spin-wait": ("poll_for_order", ""),
    "oversubscription": ("simulate_walks", "Simulating walks"),
    "inefficient-io": ("/sensor-journal-", "Logging readings"),
    "paging": ("look_up_price", ""),
    "deadlock": (all_of("checking_lock", "savings_lock"), ""),
    "hang": ("parcel_ready|take_parcel", ""),
}
ENDLESS = {"deadlock", "hang"}
ON_DISK = {"inefficient-io", "paging"}


@pytest.fixture
def diagnose(out):
    def record_example(pattern, *options, **how):
        # The build directory is on a disk, which /tmp may not be.
        with tempfile.TemporaryDirectory(dir=BUILD) as disk:
            if pattern in ON_DISK and run("stat", "-fc%T", disk).stdout.strip() == "tmpfs":
                pytest.skip("the build directory is not on a disk")
            found = diagnose_uncrowded(out, PATTERNS / pattern, *options, cwd=disk, **how)
            assert os.listdir(disk) == []
        return found

    return record_example


@pytest.mark.parametrize("command", EXAMPLES)
def test_an_example_opens_with_its_pattern(diagnose, command, attempt):
    pattern, *options = command.split()
    found = diagnose(pattern, *options, flags=UNTIL_STUCK if pattern in ENDLESS else [])
    found.opens_with(pattern, *EXAMPLES[command])


@pytest.mark.parametrize("command", EXAMPLES)
def test_a_fixed_example_lacks_its_pattern(diagnose, command, attempt):
    pattern, *options = command.split()
    diagnose(pattern, *options, "--fixed").lacks(pattern)


@pytest.mark.root
def test_a_pool_larger_than_its_quota_is_throttled(diagnose, limited_to, attempt):
    diagnose("cpu-throttling", under=limited_to(0.6 * CORES)).opens_with("cpu-throttling", "quota")


@pytest.mark.root
def test_a_pool_sized_to_its_quota_is_not_throttled(diagnose, limited_to, attempt):
    diagnose("cpu-throttling", "--fixed", under=limited_to(0.6 * CORES)).lacks("cpu-throttling")


@contextlib.contextmanager
def rival(*options):
    with subprocess.Popen([PATTERNS / "cpu-competition", "--rival", *options, "30"],
                          stdout=subprocess.PIPE, text=True) as process:
        try:
            assert RIVAL in process.stdout.readline()
            yield
        finally:
            process.kill()


def test_a_rival_for_the_cores_is_named(diagnose, attempt):
    with rival():
        found = diagnose("cpu-competition", competition=True)
    # The machine may have a greedier process of its own, which is then the subject.
    found.opens_with("cpu-competition")
    found.check(RIVAL in found.findings[0]["evidence"], f"evidence that names {RIVAL}")


def test_a_rival_at_idle_priority_is_not_blamed(diagnose, attempt):
    with rival("--fixed"):
        diagnose("cpu-competition", competition=True).lacks("cpu-competition", RIVAL)


def test_one_recording_cannot_show_false_sharing(diagnose, attempt):
    diagnose("work-inflation").lacks("work-inflation")
