"""What was not captured is never shown as none, as idle or as a fact."""
import pytest

from diagnosis import saved
from product import WEATHER, record, summary
from scripted_trace import ScriptedTrace

NONE = "There is none"


@pytest.mark.scheduler
def test_a_profile_without_samples_says_so(view, out):
    record(out, WEATHER, 1, 1, flags=["--frequency", "0"])
    text = view(out, at="view=threads&report=execution").text("#tab")
    assert "--frequency" in text and NONE not in text


def test_without_root_disks_and_other_processes_are_unknown(view):
    page = view(saved("convoy-sampled"), at="view=threads&report=disk")
    assert "sees no disks" in page.text("#tab") and NONE not in page.text("#tab")
    assert page.names("disk") == []
    page.click("Cores")
    assert page.tooltip(page.x(page.range()[0]) + 2, page.y("Core 1")).startswith("Unknown")


@pytest.fixture
def patchy(out):
    """Another tool's trace, which lost most of its time."""
    script = ScriptedTrace()
    script.add("lttng_statedump_process_state", tid=7, pid=7, name="app")
    script.switch(0, 7)
    script.switch(7, 0)
    script.time += 50_000_000
    script.lose_events()
    script.switch(0, 7)
    script.switch(7, 0)
    return script.write(out)


def test_with_much_unknown_the_cores_used_are_a_lower_bound(view, patchy):
    figures = summary(patchy)
    assert figures["used_on_average"] is None and figures["unknown_percent"] > 80
    assert f"used at least {figures['used_at_least']:.2f}" in view(patchy, at="").text(".cards")


def test_an_unseen_core_is_not_idle_and_a_machine_is_no_program(view, patchy):
    page = view(patchy, at="view=cores")
    assert page.tooltip(page.x(sum(page.range()) / 2), page.y("Core 0")).startswith("Unknown")
    page.click("Utilization")
    assert "Selected threads" in page.text("#side") and "program" not in page.text("#side")
