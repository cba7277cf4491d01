"""What the user pointed at, typed or set is what the page goes on with."""
import re
import shutil

import pytest
from selenium.webdriver import Keys
from selenium.webdriver.common.action_chains import ActionChains

from diagnosis import saved
from page import RED, middle, set_screen
from product import (BUILD, MARKERS, SOURCE, WEATHER, WEATHER_PROVIDERS, cvviz, longest, marker,
                     record, rows, run, wait_until)

pytestmark = pytest.mark.scheduler


def test_zoomed_in_the_paths_report_is_the_part_of_the_path_that_is_drawn(view, showcase):
    whole = rows("critical-path", showcase)
    part = max(whole, key=lambda row: row["duration_ns"] * (row["name"] == "holder"))
    start = part["start_ns"] + part["duration_ns"] // 4
    end = start + part["duration_ns"] // 2
    page = view(showcase, at=f"view=threads&report=path&path=1&from={start}&to={end}")
    drawn = page.script("""return fetch(performance.getEntriesByType("resource")
        .findLast(({name}) => name.includes("api/path")).name).then((answer) => answer.json())""")
    assert {item["thread"] for item in drawn} == {part["thread"]}
    assert {row["Thread"] for row in page.table()} == {"holder"}


def test_a_click_on_red_picks_a_wait_where_segments_are_merged(view):
    page = view(saved("lock-contention"))
    box, (top, bottom) = page.find("#timeline").rect, page.lanes("thread")[1][1:]
    places = [(x, top + row) for x in range(int(box["x"]) + 200, int(box["x"]) + 900, 37)
              for column in [page.pixels(x, top, 1, bottom - top)]
              for row in range(1, len(column) - 1) if column[row - 1:row + 2] == [RED] * 3]
    picks = list(dict(places).items())[:8]
    assert len(picks) == 8
    for x, y in picks:
        page.click_at(x, y)
        assert page.text("#tab h2") == "Synchronization"


def test_going_to_the_waker_shows_the_stack_with_which_it_woke(view, showcase):
    wait = longest(showcase, "waiter", "synchronization")
    page = view(showcase)
    page.click_at(page.x(middle(wait)), page.y("waiter"))
    page.click("Unblocking Stack")
    page.click("Go to it")
    assert "holder" in page.text("#tab .note")
    assert [row["Function"].split()[0] for row in page.table()] == wait["waker_stack"]


def test_reload_and_back_keep_the_picked_span_and_its_path(view, showcase):
    page = view(showcase)
    page.click_at(page.x(middle(marker(showcase, "inner"))),
                  page.lane("holder", "Showcase / Steps")[0] + 27)
    page.click("Its critical path")
    before = page.text("#tab")
    page.reload()
    assert page.text("#tab") == before and page.text("#tab h2") == "inner"
    assert page.named("Its critical path").get_attribute("aria-pressed") == "true"
    page.press(Keys.ESCAPE)
    assert page.text("#tab") != before
    page.back()
    assert page.text("#tab") == before


def test_reload_keeps_a_tables_sort_and_search(view, showcase):
    page = view(showcase, at="view=threads&report=markers")
    page.type("#tab input[type=search]", "tick 24")
    page.click("Start", "th button")
    texts = [row["Text"] for row in page.table()]
    assert texts[0] == "tick 249" and len(texts) == 11
    page.reload()
    assert [row["Text"] for row in page.table()] == texts
    page.back()
    assert page.table()[0]["Text"] == "tick 24"


def test_reload_keeps_the_scroll_position_under_a_sort(view, out):
    record(out, WEATHER, 40, 1)
    page = view(out, at="view=threads&unfold=1&sort=execution")
    page.wheel(50, 300, 1500)
    wait_until(lambda: "scroll=1500" in page.browser.current_url)
    lanes = page.lanes()
    page.reload()
    assert page.lanes() == lanes


def test_a_deadlock_without_spans_has_its_threads_as_tasks_and_marked_stacks(view):
    page = view(saved("deadlock"), at="view=threads&tab=tasks")
    assert re.search(r"at [\d.]+ m?s, the middle of the view", page.text("#tab .note"))
    assert [row["Status"] for row in page.table()].count("deadlocked") == 2
    page.click("deadlocked", "#tab td")
    wait_until(lambda: "the picked instant" in page.text("#tab .note"))
    page.click("Parallel Stacks")
    notes = [row["Note"] for row in page.table() if row["Note"]]
    assert len([note for note in notes if note.startswith("deadlocked, holds ")]) >= 2


def test_the_saved_providers_keep_no_more_than_the_recording_did(view, out, tmp_path):
    record(out, WEATHER, 2, 2, flags=["--providers", WEATHER_PROVIDERS])
    page = view(out, at="view=threads&tab=providers")
    record(tmp_path / "again", WEATHER, 2, 2,
           flags=["--providers", page.download("Download", tmp_path / "saved")])
    first, second = (sorted(row["text"] for row in rows("markers", directory))
                     for directory in (out, tmp_path / "again"))
    assert first == second


def test_a_mistake_in_the_providers_cannot_be_saved(view, weather):
    page = view(weather, at="view=threads&tab=providers")
    page.type("#tab input[type=text]", "1-x" + Keys.ENTER)
    assert not page.find("#download-providers").is_enabled() and "1-x" in page.text("#tab .note")


def test_providers_with_any_name_are_saved_as_a_valid_file(view, out, tmp_path):
    record(out, MARKERS, "hostile")
    page = view(out, at="view=threads&tab=providers")
    cvviz("report", "markers", out, "--providers", page.download("Download", tmp_path / "saved"))


def test_a_counters_range_leaves_its_name_whole(view, out, tmp_path):
    (tmp_path / "wide.c").write_text("""#include <cvmarkers.h>
        int main(void) { cv_counter(0, "bytes in use", -123456789.5);
                         cv_counter(0, "bytes in use", 987654321987.5); }""")
    library = BUILD / "libcvmarkers/.libs"
    run("cc", "-I", SOURCE / "include", tmp_path / "wide.c", "-o", tmp_path / "wide",
        f"-L{library}", f"-Wl,-rpath,{library}", "-lcvmarkers")
    record(out, tmp_path / "wide")
    name = view(out).find(".lane.counter .name")
    assert 0 < name.get_property("scrollWidth") <= name.get_property("clientWidth")


def test_a_merged_markers_tooltip_has_its_own_duration(view):
    page = view(saved("tail-hard-input"))
    tips = [tip for tip in page.tooltips(page.y("Default")) if "the most important of" in tip]
    spreads = [re.search(r"lie within (\S+ \S+):.* Duration (\S+ \S+)", tip) for tip in tips]
    assert spreads and all(found[1] != found[2] for found in spreads)


def test_a_programs_recordings_have_their_own_titles_and_sort_by_time(view, weather, tmp_path):
    for name, started in [("east", "2026-03-01T09:00:00+09:00"),
                          ("west", "2026-03-01T01:00:00-08:00")]:
        manifest = shutil.copytree(weather, tmp_path / "all" / name) / "manifest.ini"
        manifest.write_text(re.sub(r"(?m)^started.*", f"started={started}", manifest.read_text()))
    page = view(tmp_path / "all", at="")
    assert [row["Recording"] for row in page.table("#page")] == ["west", "east"]
    page.click("west", "td")
    assert wait_until(lambda: page.browser.title.startswith("west: "))


@pytest.mark.parametrize("width", [1000, 640])
def test_no_control_falls_off_a_narrow_page(view, showcase, browser, width):
    set_screen(browser, width=width)
    page = view(showcase, at="view=threads&report=execution")
    assert page.script("""
        return [...document.querySelectorAll(
            ":is(header, #toolbar, #tabs, .tools) :is(button, input, select)")]
          .filter((control) => control.getBoundingClientRect().right > innerWidth)
          .map((control) => control.outerHTML)""") == []


def test_after_choosing_a_sort_s_zooms_out(view, showcase):
    page = view(showcase, at="view=threads&from=1000000&to=2000000")
    page.choose("#sort", "Sort by: Execution")
    page.find("#sort").send_keys("s")
    page.settle()
    start, end = page.range()
    assert page.find("#sort").get_attribute("value") == "execution" and end - start > 1_000_000


def test_escape_cancels_a_drag(view, showcase):
    page = view(showcase)
    before = page.range()
    page.pointer(500, 300, lambda pointer: pointer.pointer_down().move_to_location(800, 300))
    assert page.text("#measured")
    ActionChains(page.browser).send_keys(Keys.ESCAPE).release().perform()
    page.settle()
    assert page.range() == before and not page.text("#measured")
