"""What holds on both guests of run-machine."""
import json

import pytest

from guest import LASTING_WAYS, RESULTS, longest_wait
from product import rows, summary


@pytest.mark.parametrize("capture", ["full", "process"])
@pytest.mark.parametrize("name, state, api, thing", LASTING_WAYS)
def test_each_way_to_wait_has_its_state_api_object_and_stack(capture, name, state, api, thing):
    assert summary(RESULTS / capture)["capture"] == capture
    wait = longest_wait(capture, name)
    assert (wait["state"], wait["api"]) == (state, api)
    if (RESULTS.parent.name, capture, name) == ("arm64", "process", "flock"):
        # flock calls nothing, and its caller was called through a pointer, so that is unknown.
        assert wait["stack"] == ["flock", "[stack cut]"]
    else:
        assert {f"wait_{name}", "start_waiter"} <= set(wait["stack"])
        assert "[stack cut]" not in wait["stack"]
    assert wait["object"].startswith(thing) if thing else wait["object"] is None


def test_the_guest_reads_its_recording_as_the_host_does():
    assert json.loads((RESULTS / "threads.json").read_text())["rows"] == rows(
        "threads", RESULTS / "full")


def test_throttling_by_a_parent_group_is_not_taken_for_queueing():
    facts = summary(RESULTS / "parent-quota")
    assert facts["cpu_quota"] == 0.55 and facts["throttled_ns"] > 0
    throttled, = [row["core_ns"] for row in rows("scaling", RESULTS / "parent-quota")
                  if row["cause"] == "throttled"]
    without_a_core = sum(row["preemption_ns"] for row in rows("threads", RESULTS / "parent-quota"))
    assert throttled > without_a_core / 2
