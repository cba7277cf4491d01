"""The cores and the quota that count are the program's, whatever the recorder's are."""
import os
import subprocess
from pathlib import Path

import pytest

from product import CVVIZ, PRIVILEGE, record, run, summary

CPUS = sorted(os.sched_getaffinity(0))
SPIN = "while :; do :; done"


def group_of(words):
    """The directory of the group that the words of limited_to() enter."""
    return Path(words[2].split(">")[1].split(";")[0]).parent


@pytest.mark.skipif(len(CPUS) < 2, reason="needs two cores")
def test_a_child_may_use_a_cpu_that_the_recorder_may_not(out):
    record(out, "sh", "-c", f"taskset -c {CPUS[1]} sleep 1.5; true",
           under=["taskset", "-c", CPUS[0]])
    assert summary(out)["allowed"] == 2


@pytest.mark.root
def test_a_looser_limit_above_is_seen_to_throttle(out, limited_to):
    """The inner quota is the tighter, but its period is so long that the outer runs out first."""
    parent = group_of(limited_to(0.1))
    child = parent / "child"
    child.mkdir()
    try:
        if (child / "cpu.cfs_quota_us").exists():
            (child / "cpu.cfs_period_us").write_text("1000000")
            (child / "cpu.cfs_quota_us").write_text("99000")
        else:
            (parent / "cgroup.subtree_control").write_text("+cpu")
            (child / "cpu.max").write_text("99000 1000000")
        record(out, "sh", "-c", f"echo $$ >{child}/cgroup.procs; {SPIN}",
               flags=["--duration", "700ms"])
    finally:
        child.rmdir()
    facts = summary(out)
    assert facts["cpu_quota"] == 0.099 and facts["throttled_ns"] > 0


@pytest.mark.root
def test_the_recorders_quota_is_not_that_of_a_process_that_it_attaches_to(out, limited_to):
    with subprocess.Popen(["sleep", "60"]) as sleeper:
        try:
            run(*limited_to(0.93), CVVIZ, "record", *PRIVILEGE, "-o", out, "--pid", sleeper.pid,
                "--duration", "500ms")
        finally:
            sleeper.kill()
    assert summary(out).get("cpu_quota") != 0.93
