"""Absent, offline and isolated CPUs, and Yama."""
import pytest

from guest import LASTING_WAYS, RESULTS, longest_wait
from product import report, rows, summary


@pytest.mark.parametrize("name", ["full", "process"])
def test_only_online_cpus_count(name):
    assert (RESULTS / "cpus").read_text().split() == ["0,2", "0-15"]
    facts = summary(RESULTS / name)
    assert (facts["online"], facts["affinity"]) == (2, "0")
    for row in rows("utilization", RESULTS / name):
        assert sum(row[part] for part in ("target", "other", "system", "idle")) == pytest.approx(2)


def test_probes_outlast_a_threads_exit_on_a_kernel_that_swaps_events():
    spans = {row["format"]: row["count"] for row in rows("spans", RESULTS / "probes")}
    assert spans == {"descend": 60, "refuse": 10}


def test_a_cpu_that_comes_online_is_warned_of():
    assert any("CPU 1 came online" in text
               for text in report("summary", RESULTS / "hotplug")["warnings"])


def test_a_lack_of_locked_memory_is_given_as_the_reason_for_a_lower_level():
    assert report("summary", RESULTS / "no-locked-memory")["capture"] == "sampled"
    assert "ulimit -l" in (RESULTS / "no-locked-memory.log").read_text()


def test_an_isolated_cpu_counts_once_a_child_is_pinned_to_it():
    facts = summary(RESULTS / "isolated")
    assert (facts["allowed"], facts["affinity"]) == (2, "0,2")


@pytest.mark.parametrize("name, state", [way[:2] for way in LASTING_WAYS])
def test_under_yama_a_wait_has_its_state(name, state):
    wait = longest_wait("yama", name)
    assert wait["state"] == state and not wait["stack"]
