"""The views Utilization and Cores."""
import pytest

from page import BLANK, GREEN, middle
from product import longest, rows


@pytest.fixture
def work(showcase):
    return longest(showcase, "holder", "execution")


@pytest.fixture
def zoomed(view, showcase, work):
    """A view of the longest run and a little to each side."""
    margin = work["duration_ns"] // 10
    start, end = work["start_ns"] - margin, work["start_ns"] + work["duration_ns"] + margin
    return lambda name: view(showcase, at=f"view={name}&from={start}&to={end}")


def test_utilization_stacks_the_cores_and_its_tooltip_names_the_process(zoomed, showcase, work):
    page = zoomed("utilization")
    box = page.find("#timeline").rect
    x, y = page.x(middle(work)), box["y"] + box["height"] - 2
    assert page.pixels(x, y) == [GREEN]
    assert f"showcase, pid {work['pid']} " in page.tooltip(x, y)

    start, end = page.range()
    flags = ["--from", f"{start}ns", "--to", f"{end}ns"]
    (mean,) = rows("utilization", showcase, *flags, "--interval", "1h")
    for label, user in [("The program", "target"), ("Other processes", "other"),
                        ("System", "system"), ("Idle", "idle")]:
        assert f"{label} {mean[user]:.2f}" in page.text("#side")
    assert [row["PID"] for row in page.table()] == [
        str(row["pid"] or "–") for row in rows("processes", showcase, *flags)]


def test_a_core_lane_has_each_thread_in_the_legends_colour(zoomed, work):
    page = zoomed("cores")
    x, y = page.x(middle(work)), page.lane(f"Core {work['core']}")[0] + 8
    assert page.tooltip(x, y).startswith(f"holder, {work['tid']} Process showcase")
    swatches = page.script("""return Object.fromEntries([...document.querySelectorAll("td .swatch")]
        .map((swatch) => [swatch.parentNode.textContent, swatch.style.background]))""")
    red, green, blue = bytes.fromhex(page.pixels(x, y)[0][1:])
    assert swatches["holder"] == f"rgb({red}, {green}, {blue})"
    assert len(set(swatches.values())) == len(swatches) > 1


def test_the_legend_is_the_cores_report(view, showcase):
    table = view(showcase, at="view=cores").table()
    assert [[row[name] for name in row if name != "Process"] for row in table] == [
        [row["name"], str(row["tid"]), str(row["switches"]), str(row["migrations"]),
         f"{row['migration_percent'] + 1e-9:.1f}%"] for row in rows("cores", showcase)]


def test_choosing_in_the_legend_filters_the_lanes(zoomed, work):
    page = zoomed("cores")
    x, y = page.x(middle(work)), page.lane(f"Core {work['core']}")[0] + 8
    drawn = page.pixels(x, y, 2)
    page.click("waiter", "td")
    assert BLANK in page.pixels(x, y, 2) and page.tooltip(x, y) == ""
    page.click("holder", "td")
    assert page.pixels(x, y, 2) == drawn
    page.click("2 threads chosen: show all")
    assert "only=" not in page.browser.current_url
