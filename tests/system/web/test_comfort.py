"""Themes, screens, colours, help, progress, warnings and a folder's list."""
import itertools
import math
import shutil

import pytest

from emitter import record_with_loss
from page import middle, set_screen
from product import MARKERS, longest, record, report, run, summary
from users import AS_USER

pytestmark = pytest.mark.scheduler

# Machado, Oliveira and Fernandes (2009), at full severity, for linear RGB.
VISIONS = {
    "typical": [[1, 0, 0], [0, 1, 0], [0, 0, 1]],
    "protanopia": [[.1523, 1.0526, -.2049], [.1145, .7863, .0992], [-.0039, -.0481, 1.0520]],
    "deuteranopia": [[.3673, .8606, -.2280], [.2801, .6725, .0474], [-.0118, .0429, .9689]],
    "tritanopia": [[1.2555, -.0767, -.1788], [-.0784, .9308, .1476], [.0047, .6914, .3039]],
}
TO_XYZ = [[.4339, .3762, .1899], [.2126, .7152, .0722], [.0177, .1095, .8728]]


def lab(colour, vision):
    def times(matrix, vector):
        return [min(max(sum(a * b for a, b in zip(row, vector)), 0), 1) for row in matrix]

    linear = [((byte / 255 + .055) / 1.055) ** 2.4 for byte in bytes.fromhex(colour[1:])]
    x, y, z = (value ** (1 / 3) for value in times(TO_XYZ, times(vision, linear)))
    return 116 * y - 16, 500 * (x - y), 200 * (y - z)


def test_the_states_stay_apart_with_each_kind_of_colour_blindness(view, showcase):
    states = view(showcase).browser.execute_async_script(
        "import('./draw/palette.js').then(({STATES}) => arguments[0](STATES))")
    colours = [state["colour"] for name, state in states.items() if name != "unknown"]
    assert len(colours) == 8
    for vision, (one, other) in itertools.product(VISIONS, itertools.combinations(colours, 2)):
        assert math.dist(lab(one, VISIONS[vision]), lab(other, VISIONS[vision])) > 14, vision


def test_the_theme_switches_the_page_and_the_canvas_and_is_remembered(view, showcase):
    page = view(showcase)

    def colours():
        return (page.find("html").value_of_css_property("background-color"),
                page.pixels(500, page.y("showcase saved.bin")))

    assert colours() == ("rgba(255, 255, 255, 1)", ["#e6eaf0"])
    page.click("Dark")
    page.browser.refresh()
    page.settle()
    assert colours() == ("rgba(22, 26, 32, 1)", ["#2a323d"])
    page.click("Light")


@pytest.mark.parametrize("name", ["utilization", "threads&report=synchronization", "cores"])
def test_a_small_dense_screen_has_room_for_all_and_is_sharp(browser, view, showcase, name):
    set_screen(browser, 1280, 720, 2)
    page = view(showcase, at=f"view={name}")
    timeline = page.find("#timeline")
    assert timeline.rect["height"] > 300
    assert int(timeline.get_attribute("width")) == 2 * timeline.rect["width"]
    assert page.script("""return [...document.querySelectorAll("button, input, select")]
        .filter((control) => !control.closest(".contents"))
        .map((control) => control.getBoundingClientRect())
        .filter(({right, bottom}) => right > 1280 || bottom > 720).length""") == 0


def test_what_is_this_explains_a_colour_a_lane_and_a_column(view, showcase):
    page = view(showcase)
    wait = page.x(middle(longest(showcase, "waiter", "synchronization"))), page.y("waiter")
    after_its_end = summary(showcase)["duration_ns"] * 0.95
    heading = page.named("Switches", "th").rect
    for place, expected in [(wait, "Synchronization Close The thread is blocked on another"),
                            ((60, page.y("Disk reads")), "Disk lane"),
                            ((page.x(after_its_end), page.y("waiter")), "Thread lane"),
                            ((heading["x"] + 20, heading["y"] + 8), "Switches Close How often")]:
        page.click("What is this?")
        page.click_at(*place)
        assert page.text("dialog").startswith(expected)
        page.click("Close")
    assert "pick=" not in page.browser.current_url
    assert page.script("""return [...document.querySelectorAll(".lane, th, .entry")]
        .filter(({dataset}) => !dataset.helpText).length""") == 0


def test_lost_events_are_on_the_page(view, out):
    record_with_loss(out, 200_000)
    lost = report("summary", out)["lost_events"]
    page = view(out, at="")
    assert lost > 0 and f"{lost:,} events lost" in page.text("#facts")
    assert "--buffer-size" in page.text("#warnings")


@pytest.mark.root
def test_a_low_capture_level_is_on_the_page(view, public, prefix):
    # Without a /proc of its own, a user gets the markers alone.
    run("unshare", "--pid", "--fork", *AS_USER, prefix / "bin/cvviz", "record", "-o",
        public / "out", "--", "true")
    page = view(public / "out", at="view=cores")
    assert page.text("#facts .caution") == "capture: markers"
    assert "sudo" in page.text("#warnings")
    for steps in (["Utilization"], ["Threads", "Locks"], ["Synchronization"]):
        for step in steps:
            page.click(step)
        assert "no scheduler events" in page.text("#tab")


def test_a_folder_lists_its_recordings_and_a_long_reading_shows_progress(
        view, showcase, tmp_path):
    folder = tmp_path / "all"
    shutil.copytree(showcase, folder / "first <b> 50%#")
    record(folder / "large", MARKERS, "flood", 400_000)
    page = view(folder, at="")
    first = next(row for row in page.table("#page") if row["Recording"] == "first <b> 50%#")
    figures = summary(showcase)
    assert first["Command"] == figures["command"] and first["Size"].endswith("iB")
    assert first["Date"].startswith(figures["started"][:19].replace("T", " "))
    amount, unit = first["Duration"].split()
    assert float(amount) * {"ms": 1e6, "s": 1e9}[unit] == pytest.approx(
        figures["duration_ns"], rel=1e-3)

    page.click("first", "td")
    page.click("Threads", ".card")
    assert "holder" in page.names()
    page.click("Recordings", "a")
    page.named("large", "td").click()
    assert " read." in page.named("Reading the recording", "#page").text
    page.named("Threads", ".card")
