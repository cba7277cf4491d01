"""Findings on saved recordings of programs that were not written to show a pattern."""
import re

import pytest

from diagnosis import SAVED, Diagnosis, all_of, saved
from product import cvviz
from recordings.make_findings import RUNS

# The recording: the first finding's pattern, and its subject.
FAULTY = {
    "openmp-one-region": ("load-imbalance", " in sum_pairs"),
    "openmp-short-regions": ("load-imbalance", " in sum_pairs"),
    "std-mutex": ("lock-contention", "counts_mutex"),
    "rand": ("lock-contention", "rand"),
    "python": ("lock-contention", "GIL"),
    "spinlock": ("spin-wait", "take_by_spinning"),
    "stripped-spinlock": ("spin-wait", "stripped"),
    "pthread-spinlock": ("spin-wait", "pthread_spin_lock|use_pthread_spinlock"),
    "yield-lock": ("spin-wait", "take_by_yielding|sched_yield"),
    "xz-one-block": ("too-few-threads", "xz.* in "),
    "script-full": ("serial-phase", "^sh probing.sh$"),
    "pigz-many-threads": ("oversubscription", "pigz"),
    "deadlock-self": ("deadlock", "log_lock"),
    "deadlock-rwlock": ("deadlock", all_of("config_lock", "cache_lock")),
    "deadlock-join": ("deadlock", "log_lock"),
}

SOUND = ["openmp-one-region-dynamic", "openmp-short-regions-dynamic", "pigz", "idle-pool",
         "half-loaded-pool", "idle-server", "balanced-barrier"]


@pytest.mark.parametrize("name", FAULTY)
def test_a_fault_is_the_first_finding(name):
    Diagnosis(saved(name)).opens_with(*FAULTY[name])


@pytest.mark.parametrize("name", SOUND)
def test_a_sound_program_has_no_finding(name):
    Diagnosis(saved(name)).is_clean()


@pytest.mark.parametrize("level", ["process", "sampled"])
@pytest.mark.parametrize("habit, pattern, subject", [("convoy", "lock-contention", "till_lock"),
                                                     ("crowd", "oversubscription", "")])
def test_a_lower_capture_level_gives_the_finding_as_an_estimate(level, habit, pattern, subject):
    found = Diagnosis(saved(f"{habit}-{level}"))
    found.opens_with(pattern, subject)
    assert "estimate" in found.findings[0]["evidence"]


def test_time_that_polling_can_miss_is_not_put_down_to_other_processes():
    found = Diagnosis(saved("script-sampled"))
    assert found.findings == []
    text = cvviz("report", "summary", saved("script-sampled")).stdout
    assert "cannot tell without --sudo" in text


@pytest.mark.parametrize("name, is_suspect", [("std-mutex", True), ("lock-contention", False)])
def test_a_finding_that_the_recording_could_cause_says_so(name, is_suspect):
    evidence = Diagnosis(saved(name)).findings[0]["evidence"]
    assert ("The recording may cause or enlarge this" in evidence) == is_suspect


def test_the_script_can_make_each_saved_recording():
    assert {path.name for path in SAVED.iterdir()} == {f"{name}.tar.xz" for name in RUNS}


def test_no_saved_recording_names_a_place_of_its_machine():
    for name in RUNS:
        data = b"\0".join(path.read_bytes() for path in saved(name).rglob("*") if path.is_file())
        tops = set(re.findall(rb"(?<![\w./])/([a-z]{3,})/", data))
        assert b"usr" in tops and tops <= {b"dev", b"opt", b"usr"}, name
        assert not re.search(rb'(hostname|kernel_release) = "x*[^x"]', data), name
