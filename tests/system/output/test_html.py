"""The HTML export, opened from a file with no server."""
import re

import pytest

from page import GREEN, RED, middle
from product import MARKERS, PROGRAMS, cvviz, longest, marker, record, rows
from scripted_trace import ScriptedTrace

pytestmark = pytest.mark.scheduler


@pytest.fixture
def export(visit, tmp_path):
    def open_export(directory, *flags):
        cvviz("export", directory, "--format", "html", "-o", tmp_path / "page.html", *flags)
        return visit((tmp_path / "page.html").as_uri())
    return open_export


def test_it_has_the_three_views_and_asks_for_nothing(export, showcase):
    page = export(showcase)
    work = longest(showcase, "holder", "execution")
    wait = longest(showcase, "waiter", "synchronization")
    page.click("Threads", ".card")
    assert page.pixels(page.x(middle(wait)), page.y("waiter")) == [RED]
    page.click_at(page.x(middle(wait)), page.y("waiter"))
    page.click("Unblocking Stack")
    assert [row["Function"].split()[0] for row in page.table()] == wait["waker_stack"]
    page.click_at(page.x(middle(work)), page.y("holder"))
    page.press("f")
    page.click("Cores")
    assert page.tooltip(page.x(middle(work)), page.y(f"Core {work['core']}")).startswith("holder")
    page.click("Utilization")
    box = page.find("#timeline").rect
    x, y = page.x(middle(work)), box["y"] + box["height"] - 2
    assert page.pixels(x, y) == [GREEN] and f"pid {work['pid']}" in page.tooltip(x, y)
    assert page.script("""return performance.getEntriesByType("resource")
        .filter(({name}) => !name.startsWith("data:")).length""") == 0


def test_its_figures_are_the_terminals(export, showcase, tmp_path):
    page = export(showcase)
    page.click("Threads", ".card")
    page.wheel(page.x(middle(marker(showcase, "inner"))), 300, -360)
    share = rows("states", showcase)[0]["percent"]
    assert "Profile of the whole export" in page.find("#side").get_attribute("textContent")
    assert page.named("Execution").text.split()[1] == f"{share:.1f}%"
    page.click("Execution")
    assert [row["Function"] for row in page.table()] == [
        row["function"] for row in rows("execution", showcase)]
    assert "of the whole export" in page.text("#tab .note")
    page.click("Locks")
    assert page.download("CSV", tmp_path / "saved").read_text() == cvviz(
        "report", "locks", showcase, "--format", "csv").stdout
    page.type("#search", "tick 24")
    assert page.text("#search-count") == "11 found"


def test_it_holds_only_the_selection(export, showcase):
    span = marker(showcase, "inner")
    page = export(showcase, "--span", "inner", "--thread", "holder")
    page.click("Threads", ".card")
    assert page.names("thread") == ["holder"]
    assert page.range() == [span["start_ns"], span["start_ns"] + span["duration_ns"]]


def test_processes_that_had_one_pid_are_told_apart(export, out):
    script = ScriptedTrace()
    script.add("lttng_statedump_process_state", tid=7, pid=7, name="app")
    script.switch(0, 7)
    for _ in range(2):
        script.add("sched_process_fork", parent_tid=7, parent_pid=7, child_tid=8, child_pid=8)
        script.switch(7, 8)
        script.add("sched_switch", prev_comm="app", prev_tid=8, prev_state=16, next_comm="app",
                   next_tid=7)
    runs = [row for row in rows("segments", script.write(out), "--state", "execution")
            if row["pid"] == 8]
    page = export(out)
    page.click("Cores", ".card")
    tips = [page.tooltip(page.x(middle(run)), page.y("Core 0")) for run in runs]
    page.click("Utilization")
    box = page.find("#timeline").rect
    tips += [page.tooltip(page.x(middle(run)), box["y"] + box["height"] - 2) for run in runs]
    assert [re.search(r"pid (8(#2)?)", tip)[1] for tip in tips] == ["8", "8#2", "8", "8#2"]
    assert sorted(row["PID"] for row in page.table()) == ["7", "8", "8#2"]


def test_the_programs_text_stays_text(export, out):
    record(out, MARKERS, "hostile")
    page = export(out)
    page.click("Threads", ".card")
    page.click("Markers")
    assert "</script>" in page.text("#tab") and "Default / <img src=x>" in page.names()


@pytest.mark.parametrize("kind, search", [("markers", "TICK 24"), ("markers", "steps"),
                                          ("threads", "hold"), ("execution", "ledger")])
def test_a_search_finds_what_it_does_on_the_server(export, view, showcase, kind, search):
    tables = []
    for open_page in (export, view):
        page = open_page(showcase)
        page.browser.get(f"{page.browser.current_url.split('#')[0]}#view=threads&report={kind}")
        page.settle()
        page.type("#tab input[type=search]", search)
        tables.append([list(row.values())[0] for row in page.table()])
    assert tables[0] == tables[1] != []


def test_past_its_budget_it_draws_coarser_and_keeps_the_figures(export, out, tmp_path):
    script = ScriptedTrace()
    for i in range(200_000):  # Each switch makes two segments and a run.
        script.switch(1 + i % 2, 2 - i % 2)
    page = export(script.write(out))
    assert (tmp_path / "page.html").stat().st_size < 10 << 20
    assert "the lanes merge" in page.text("#warnings")
    page.click("Threads", ".card")
    assert [row["Switches"] for row in page.table()] == [
        f"{row['switches']:,}" for row in rows("threads", out)]
    assert GREEN in page.pixels(page.x(sum(page.range()) / 2), page.lanes("thread")[0][1], 1, 22)


def test_past_its_budget_the_slowest_spans_stay_whole(export, out):
    record(out, PROGRAMS / "batches", "flood=400000", flags=["--batch"])
    expected = rows("latency", out)[0]
    page = export(out, "--name-others")
    assert "the lanes merge" in page.text("#warnings")
    page.click("Threads", ".card")
    page.click("Latency")
    assert page.text(".verdict") == expected["verdict"]
    page.click(expected["example_text"], "td")
    page.click("Span", "#tabs button")
    assert "took" in page.text(".verdict")
    x = page.x(expected["example_ns"] + expected["example_duration_ns"] / 2)
    tips = [page.tooltip(x, top + 9) for _, top, _ in page.lanes("channel")]
    assert any("Type span" in tip and "the most important" not in tip for tip in tips)
