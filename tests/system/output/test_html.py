"""The HTML export, opened from a file with no server."""
import pytest

from page import GREEN, RED, middle
from product import MARKERS, cvviz, longest, marker, record, rows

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
    start, end = page.range()
    share = rows("states", showcase, "--from", f"{start}ns", "--to", f"{end}ns")[0]["percent"]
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


def test_the_programs_text_stays_text(export, out):
    record(out, MARKERS, "hostile")
    page = export(out)
    page.click("Threads", ".card")
    page.click("Markers")
    assert "</script>" in page.text("#tab") and "Default / <img src=x>" in page.names()


def test_past_its_limit_it_says_how_to_narrow_the_selection(out, tmp_path):
    record(out, MARKERS, "flood", 310_000, flags=["--buffer-size", "32M"])
    done = cvviz("export", out, "--format", "html", "-o", tmp_path / "page.html", status=1)
    assert "up to 300000" in done.stderr and "--from and --to" in done.stderr
    assert not (tmp_path / "page.html").exists()
