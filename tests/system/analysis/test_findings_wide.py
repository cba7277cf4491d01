"""Each pattern on 16 and 64 CPUs, in recordings that recordings/make_wide.sh made under QEMU."""
import pytest

from diagnosis import Diagnosis, saved

SUBJECTS = {
    "lock-contention": "ledger_lock",
    "load-imbalance": "worker 0 in render",
    "serial-phase": "merge",
    "bottleneck-stage": "pack",
    "too-few-threads": "render",
    "spin-wait": "await_flag",
    "oversubscription": "work_evenly|take_part",
    "cpu-throttling": "quota",
    "cpu-competition": "backup",
    "inefficient-io": "journal",
    "blocking-call": "sleep",
    "paging": "touch_pages",
    "deadlock": "ledger_lock, stock_lock",
    "hang": "parcels",
}

# In these, the emulator takes longer to start and end the threads than they work.
RANGES = {"oversubscription-64": ["--from", "4s", "--to", "12s"],
          "cpu-competition-64": ["--from", "69s", "--to", "78s"]}


@pytest.mark.parametrize("cpus", [16, 64])
@pytest.mark.parametrize("pattern", SUBJECTS)
def test_a_pattern_is_the_first_finding(pattern, cpus):
    name = f"{pattern}-{cpus}"
    Diagnosis(saved(name, "wide"), *RANGES.get(name, [])).opens_with(pattern, SUBJECTS[pattern])


@pytest.mark.parametrize("cpus", [16, 64])
def test_even_work_has_no_finding(cpus):
    """The emulator takes over a second to start 64 threads, which is a serial phase."""
    assert [row for row in Diagnosis(saved(f"even-{cpus}", "wide")).findings
            if row["subject"] != "team_start"] == []
