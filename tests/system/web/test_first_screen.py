"""What a service, a build, a pool and a wide machine look like before anything is clicked."""
import re

import pytest
from selenium.webdriver import Keys

from diagnosis import saved
from page import BLANK, middle, set_screen
from product import WEATHER, marker, record, rows, wait_until

pytestmark = pytest.mark.scheduler

UNITS = 10


@pytest.fixture(scope="module")
def build(tmp_path_factory):
    directory = tmp_path_factory.mktemp("build")
    for i in range(UNITS):
        (directory / f"unit{i}.c").write_text("#include <stdio.h>\n" + "".join(
            f'void f{j}(int n) {{ while (n--) printf("%d", n * {j}); }}\n' for j in range(30)))
    record(directory / "out", "make", "-j2", "CC=gcc", "CFLAGS=-O2",
           *(f"unit{i}.o" for i in range(UNITS)), cwd=directory)
    return directory / "out"


def test_a_channel_of_many_overlapping_spans_is_one_lane_that_unfolds_at_the_longest(view):
    service = saved("tail-backlog")
    worst = max((row for row in rows("markers", service) if row["type"] == "span"),
                key=lambda row: row["duration_ns"])
    page = view(service)
    top, bottom = page.lane("Default")
    assert bottom - top < 70
    tip = page.tooltip(page.x(middle(worst)), bottom - 8)
    assert int(re.match(r"(\d+) spans open at once", tip)[1]) > 6 and worst["text"] in tip
    page.click_at(page.x(middle(worst)), bottom - 8)
    top, bottom = page.lane("Default")
    assert bottom - top > 6 * 18 and page.text("#tab h2") == worst["text"]


def test_many_flows_are_drawn_only_for_the_picked_one_or_once_they_are_few(view):
    page = view(saved("tail-backlog-flows"))

    def has_arrows():
        box, (top, bottom) = page.find("#timeline").rect, page.lane("worker 0")
        colours = map(bytes.fromhex, (colour[1:] for colour in set(
            page.pixels(box["x"], top + 1, box["width"], bottom - top - 1))))
        return any(red < 50 and green < 120 and blue > 170 for red, green, blue in colours)

    page.pointer(5, 5)
    assert not has_arrows()
    page.click("Markers")
    page.type("#tab input[type=search]", "job 300")
    page.click("flow", "#tab td")
    page.click("Fit")
    assert has_arrows()
    page.press(Keys.ESCAPE)
    assert not has_arrows()
    page.browser.get(f"{page.browser.current_url}&from=50000000&to=55000000")
    page.settle()
    assert has_arrows()


def test_a_build_is_a_few_lanes_of_bars_that_say_what_they_work_on(view, build):
    page = view(build)
    assert len(page.lanes()) < 16 and len(rows("processes", build)) > 3 * UNITS
    assert page.names("process")[0].startswith("make")
    compilers = [row for row in rows("threads", build) if row["name"] == "cc1"]
    assert len(compilers) == UNITS
    x = page.x((compilers[4]["start_ns"] + compilers[4]["end_ns"]) / 2)
    y, = (top + 10 for _, top, _ in page.lanes("packed")
          if f"PID {compilers[4]['pid']} " in page.tooltip(x, top + 10))
    source = re.search(r"unit\d\.c", page.tooltip(x, y))[0]
    page.click_at(x, y)
    assert f"cc1 {source}" in page.names("process") and "cc1 (main)" in page.names("thread")


def test_rows_say_which_process_they_belong_to(view, build):
    owners = {row["Process"] for row in view(build).table() if row["Thread"] == "cc1"}
    assert {owner.split(" (")[0] for owner in owners} == {f"cc1 unit{i}.c" for i in range(UNITS)}


def test_a_process_folds_with_its_children_into_summed_states(view, showcase):
    page = view(showcase)
    page.fold("showcase saved.bin")
    assert page.names()[2:] == ["showcase saved.bin"]
    tip = page.tooltip(page.x(middle(marker(showcase, "inner"))), page.y("showcase saved.bin"))
    assert tip.startswith("Threads in each state") and "Execution" in tip
    page.back()
    assert "child" in page.names("process")


def test_a_pool_is_one_lane_and_its_heading_stays_while_it_is_scrolled(view, out):
    record(out, WEATHER, 40, 1)
    page = view(out)
    assert page.names("pool") == ["worker *"] and "worker 3" not in page.names()
    assert "40 threads" in page.text(".lane.pool")
    page.click_at(80, page.y("worker *"))
    assert "worker 0" in page.names("thread") and page.fixed_names() == []
    page.wheel(50, 300, 100_000)
    wait_until(lambda: "worker 39" in page.names())
    assert page.fixed_names() == ["weather"]


@pytest.fixture(scope="module")
def family(tmp_path_factory):
    """Nine children sleep, and the last one works."""
    directory = tmp_path_factory.mktemp("family")
    record(directory, "sh", "-c", "for i in 1 2 3 4 5 6 7 8 9; do sleep 3 & done; "
           "perl -e '1 while times < 0.3; sleep 2' & wait")
    return directory


def test_idle_lanes_go_last(view, family):
    names = [name.split()[0] for name in view(family).names("process")]
    assert names[:3] == ["sh", "perl", "sleep"]


def test_a_process_can_be_moved_and_pinned(view, family):
    page = view(family)
    _, perl, sleep, *_ = page.names("process")
    page.drag(80, page.y(perl), 80, page.y(sleep))
    assert page.names("process")[1:3] == [sleep, perl]
    page.click_at(80, page.y(perl))
    page.press("i")
    set_screen(page.browser, height=600)
    page.wheel(50, 200, 100_000)
    wait_until(lambda: "scroll=" in page.browser.current_url)
    page.reload()
    assert page.fixed_names()[:2] == [perl, "perl (main)"]


def test_all_of_64_cores_fit_the_screen_with_readable_labels(view):
    page = view(saved("even-64", "wide"), at="view=cores")
    lanes, box = page.lanes(), page.find("#scroller").rect
    assert lanes[-1][0].endswith(" to 63") and lanes[-1][2] <= box["y"] + box["height"]
    assert min(bottom - top for _, top, bottom in lanes) >= 20
    _, top, bottom = lanes[-1]
    assert set(page.pixels(page.x(sum(page.range()) / 2), top + 1, 1, bottom - top - 1)) != {BLANK}
    page.click("Show tall lanes")
    assert page.names()[:2] == ["Core 0", "Core 1"]
    page.click("Utilization")
    assert page.names()[0] == "64 cores" and len(page.names()) < 20
