"""The Visible Timeline Profile, its reports, and the Providers tab."""
import csv

import pytest
from selenium.webdriver import Keys

from page import middle
from product import cvviz, longest, marker, report, rows, wait_until


@pytest.fixture
def page(view, showcase):
    return view(showcase)


def column(page, heading):
    return [row[heading] for row in page.table()]


def test_the_profile_has_the_terminals_shares_of_the_range_in_view(page, showcase):
    page.wheel(page.x(middle(marker(showcase, "inner"))), 300, -360)
    start, end = page.range()
    shares = {row["state"]: row["percent"]
              for row in rows("states", showcase, "--from", f"{start}ns", "--to", f"{end}ns")}
    for state in ("execution", "synchronization"):
        assert page.named(state.title()).text.split()[1] == f"{shares[state]:.1f}%"


@pytest.mark.parametrize("entry, heading, kind, field, flags", [
    ("Per-Thread Summary", "Thread", "threads", "name", []),
    ("Execution", "Function", "execution", "function", []),
    ("Synchronization", "Function", "blocking", "function", ["--state", "synchronization"]),
    ("Sleep", "Function", "blocking", "function", ["--state", "sleep"]),
    ("I/O", "Function", "blocking", "function", ["--state", "io"]),
    ("Preemption", "Cause", "preemption", "cause", []),
    ("Disk Operations", "Device", "disk", "device", []),
    ("Locks", "Lock", "locks", "object", []),
    ("Markers", "Text", "markers", "text", [])])
def test_each_entry_opens_the_terminals_report(page, showcase, tmp_path, entry, heading, kind,
                                               field, flags):
    page.click(entry, "#side button")
    assert column(page, heading) == [row[field] for row in rows(kind, showcase, *flags)][:100] != []
    saved = page.download("CSV", tmp_path / "saved").read_text()
    assert saved == cvviz("report", kind, showcase, "--format", "csv", *flags).stdout


def test_a_table_pages_searches_and_sorts_and_saves_what_it_shows(page, tmp_path):
    page.click("Markers")
    page.find("[aria-label='Next rows']").click()
    page.settle()
    assert page.text("#tab .note") == "101 to 200 of 256 rows"
    page.type("#tab [type=search]", "TICK 24")
    page.click("Text")
    page.click("Text")
    expected = [f"tick {i}" for i in [*range(249, 239, -1), 24]]
    assert column(page, "Text") == expected
    with page.download("CSV", tmp_path / "saved").open() as saved:
        assert [row["text"] for row in csv.DictReader(saved)] == expected


def test_a_call_tree_folds_searches_sorts_and_keeps_to_my_code(page):
    page.click("Synchronization")
    whole = column(page, "Function")
    page.find("#tab .twisty").click()
    page.settle()
    assert 1 < len(column(page, "Function")) < len(whole)
    page.find("#tab .twisty").click()
    page.settle()
    page.click("Inclusive time")
    page.click("Inclusive time")
    assert column(page, "Function")[0] != whole[0]
    page.type("#tab [type=search]", "await_")
    assert "pthread_mutex_lock" in column(page, "Function")
    assert "main" not in column(page, "Function")
    page.click("My code", "label")
    assert column(page, "Function")[:2] == ["await_ledger", "pthread_mutex_lock"]


def test_a_flame_graph_is_as_wide_as_the_weights_and_zooms(page, showcase):
    page.click("Execution")
    page.click("Flame graph")
    tree = rows("execution", showcase)
    weight = next(row["inclusive_samples"] for row in tree if row["function"] == "hold_ledger")
    share = weight / report("execution", showcase)["total"]
    whole = page.named("all", ".flame button").rect["width"]
    assert page.named("hold_ledger").rect["width"] == pytest.approx(share * whole, abs=2)
    page.click("hold_ledger")
    wait_until(lambda: page.script("""
        const width = (name) => [...document.querySelectorAll(".flame button")]
          .find(({textContent}) => textContent === name).offsetWidth;
        return width("hold_ledger") === width("all")"""))


@pytest.mark.parametrize("entry, cell", [("Locks", "ledger"), ("Synchronization", "▾await_ledger")])
def test_a_click_on_a_row_picks_its_longest_wait(page, showcase, entry, cell):
    page.click(entry)
    page.click(cell, "td")
    wait_until(lambda: "pick=" in page.browser.current_url)
    page.click("Current Stack")
    assert column(page, "Function")[0].split()[0] == longest(
        showcase, "waiter", "synchronization")["stack"][0]
    assert "Object ledger" in page.text("#tab") and page.names("chosen")[0] == "waiter"


def test_a_click_on_a_row_zooms_to_what_is_too_short_to_see(page, showcase):
    whole = page.range()[1]
    page.click("Preemption")
    page.click("Longest", "th button")
    page.click("Longest", "th button")
    page.find("tbody tr").click()
    page.settle()
    shortest = min(rows("preemption", showcase), key=lambda row: row["max_ns"])
    start, end = page.range()
    assert start < shortest["example_ns"] < end and end - start < whole / 10


def test_the_providers_tab_filters_at_once_and_saves_a_file_that_does_the_same(
        page, showcase, tmp_path):
    page.click("Providers")
    page.click("Ticks", "label")
    assert "Showcase / Ticks" not in page.names()
    page.type("tr:last-child [aria-label=Categories]", "2-3" + Keys.ENTER)
    assert page.names().count("Showcase / Steps") == 1
    page.choose("tr:last-child select", "high")
    saved = page.download("Download", tmp_path / "saved")
    page.click("Markers")
    kept = [row["text"] for row in rows("markers", showcase, "--providers", saved)]
    assert column(page, "Text") == kept == ["Contending", "inner", "Saving"]

    page.click("Providers")
    page.browser.refresh()
    page.settle()
    assert page.find("tr:last-child [aria-label=Categories]").get_attribute("value") == "2-3"
    page.click("Showcase", "label")
    assert page.names("channel") == ["Default"]
    page.click("Reset")
    assert len(page.names("channel")) == 4


def test_a_bad_list_of_categories_is_explained_and_changes_nothing(page):
    page.click("Providers")
    page.type("tr:last-child [aria-label=Categories]", "9-1" + Keys.ENTER)
    assert "9-1" in page.text("#tab .problem") and len(page.names("channel")) == 4
    assert not page.find("#download-providers").is_enabled()


def test_reset_clears_a_bad_list_of_categories(page):
    page.click("Providers")
    page.type("tr:last-child [aria-label=Categories]", "9-1" + Keys.ENTER)
    page.click("Reset")
    assert page.find("tr:last-child [aria-label=Categories]").get_attribute("value") == ""
    assert page.text("#tab .note") == "" and page.find("#download-providers").is_enabled()
