"""Findings, slow spans, the critical path and one instant's stacks and tasks, on the page."""
import pytest

from diagnosis import saved
from page import middle
from product import SOURCE, cvviz, longest, marker, rows, summary

pytestmark = pytest.mark.scheduler

INK = "#1f2630"


@pytest.fixture(scope="module")
def frames():
    """Nine spans of which one is slow, and then a deadlock in a tenth: recordings/frames.c."""
    return saved("frames")


def test_the_summary_opens_with_the_findings_and_a_click_goes_to_the_evidence(view, frames):
    page, finding = view(frames, at=""), rows("findings", frames)[0]
    assert cvviz("report", "summary", frames).stdout.split()[:3] == ["Findings", "deadlock", "door"]
    assert page.text("#page").startswith("Findings deadlock door")
    assert finding["evidence"] in page.text("#page") and 'span "closing"' in finding["evidence"]
    page.click("deadlock")
    assert page.text("#tabs [aria-selected=true]").startswith("Hints (")
    assert finding["advice"] in page.text("#tab") and page.names("chosen")[0] == "frames (main)"
    start, end = page.range()
    assert 0 < start <= finding["from_ns"] and end == finding["to_ns"]


def test_a_hint_links_to_its_page_of_the_manual_also_offline(view, visit, frames, tmp_path):
    cvviz("export", frames, "--format", "html", "-o", tmp_path / "page.html")
    sentence = (SOURCE / "docs/patterns/deadlock.md").read_text().split("\n")[2]
    for open_page in (lambda: view(frames, at="view=threads&tab=hints"),
                      lambda: visit((tmp_path / "page.html").as_uri() + "#view=threads&tab=hints")):
        page = open_page()
        page.click("About this pattern", "a")
        assert sentence in page.text("dialog") and "Rule" in page.text("dialog")


def test_a_run_too_short_to_judge_says_so(view):
    assert "too short to judge" in summary(saved("true"))["caveat"]
    page = view(saved("true"), at="")
    assert "too short to judge" in page.text("#page")
    page.click("Threads")
    page.click("Hints")
    assert "too short to judge" in page.text("#tab")


def test_a_click_on_a_slow_span_says_why(view, frames):
    page = view(frames)
    page.click_at(page.x(middle(marker(frames, "frame 5"))), page.y("Default"))
    text = page.text("#tab")
    assert text.startswith("frame 5") and "around the median of its kind's 9" in text
    assert "Of the extra time" in text and "a sleep in usleep, at main" in text


def test_the_spans_report_leads_to_the_longest(view, frames):
    page = view(frames)
    page.click("Spans", "#side button")
    assert [(row["Span"], row["Count"]) for row in page.table()] == [
        (row["format"], str(row["count"])) for row in rows("spans", frames)]
    page.choose("[aria-label='Group the rows']", "By text")
    assert len(page.table()) == 10
    page.choose("[aria-label='Group the rows']", "By format")
    page.click("frame %d", "td")
    assert page.text("#tab h2") == "frame 5"


def test_the_critical_path_runs_through_the_holder_and_not_the_waiter(view, showcase):
    page = view(showcase)
    wait = page.x(middle(longest(showcase, "waiter", "synchronization")))
    sleep = page.x(middle(longest(showcase, "waiter", "sleep")))

    def is_on_path(x, lane):
        return INK in page.pixels(x, page.y(lane) - 2, 1, 4)

    assert not is_on_path(wait, "holder")
    page.click("#path")
    assert is_on_path(wait, "holder") and not is_on_path(wait, "waiter")
    assert is_on_path(sleep, "waiter") and not is_on_path(sleep, "showcase (main)")
    page.click("Critical Path", "#side button")
    assert [row["State"] for row in page.table()] == [
        row["state"] for row in rows("critical-path", showcase)][:100]

    page.click_at(page.x(middle(marker(showcase, "outer"))),
                  page.lane("holder", "Showcase / Steps")[0] + 9)
    assert is_on_path(wait, "holder") and not is_on_path(sleep, "waiter")


def test_parallel_stacks_and_tasks_are_of_the_picked_instant(view, showcase):
    time = int(middle(marker(showcase, "inner")))
    thread = longest(showcase, "holder", "execution")["thread"]
    page = view(showcase, at=f"view=threads&pick={thread}:{time}")

    def shown(heading):
        return [row[heading].strip() for row in page.table()]

    page.click("Parallel Stacks")
    assert shown("Function") == [
        row["function"] for row in rows("stacks", showcase, "--at", f"{time}ns")]
    page.choose("#tab select", "By open span")
    assert "await_ledger" not in shown("Function") and "Contending" in shown("Who")
    page.click("Parallel Tasks")
    assert shown("Text") == ["Contending", "outer", "inner"] and shown("Status")[0] == "waiting"


def test_a_task_in_a_cycle_is_deadlocked(view, frames):
    assert [row["status"] for row in rows("tasks", frames)] == ["deadlocked"]
    page = view(frames, at="")
    page.click("deadlock")
    page.click("Parallel Tasks")
    assert [(row["Text"], row["Status"], row["Object"]) for row in page.table()] == [
        ("closing", "deadlocked", "door")]


def test_the_scaling_tab_is_the_terminals_table(view, frames):
    page = view(frames, at="view=utilization&tab=scaling")
    assert [row["Cause"] for row in page.table()] == [
        row["cause"] for row in rows("scaling", frames)]
