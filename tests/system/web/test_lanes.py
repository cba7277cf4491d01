"""The Threads view's lanes: what they show, and their order."""
import pytest
from selenium.webdriver import Keys

from page import BLANK, GREEN, RED, middle
from product import MARKERS, WEATHER, WEATHER_PROVIDERS, longest, marker, record, rows, wait_until

pytestmark = pytest.mark.scheduler

ALERT_RED, WHITE = "#e01b24", "#ffffff"
MAIN, CHILD = "showcase (main)", "child (main)"


@pytest.fixture
def page(view, showcase):
    return view(showcase)


def test_disks_come_first_and_then_each_process_with_its_threads_and_their_channels(page):
    assert page.names() == [
        "Disk reads", "Disk writes", "showcase saved.bin", MAIN, "Default", "Showcase / Steps",
        "holder", "Showcase / Steps", "waiter", "Showcase / Ticks", "child", CHILD]


def test_threads_are_coloured_by_state(page, showcase):
    work = longest(showcase, "holder", "execution")
    page.wheel(page.x(middle(work)), page.y("holder"), -360)
    x, y = page.x(middle(work)), page.y("holder")
    assert page.pixels(x, y) == page.pixels(x, y - 6) == [GREEN]
    assert f"Core {work['core']}" in page.tooltip(x, y)


def test_a_wait_is_red_and_thinner_and_its_tooltip_has_the_cause(page, showcase):
    x, y = page.x(middle(longest(showcase, "waiter", "synchronization"))), page.y("waiter")
    assert page.pixels(x, y) == [RED] != page.pixels(x, y - 6)
    assert ("API pthread_mutex_lock Object ledger In await_ledger Woken by holder"
            in page.tooltip(x, y))


@pytest.mark.parametrize("lane, noun", [("Disk reads", "read"), ("Disk writes", "write")])
def test_a_disk_lane_has_the_requests(page, showcase, lane, noun):
    saving = marker(showcase, "Saving")
    left, right = page.x(saving["start_ns"]), page.x(saving["start_ns"] + saving["duration_ns"])
    colours = page.pixels(left, page.y(lane), int(right - left))
    texts = [page.tooltip(round(left) + i, page.y(lane))
             for i, colour in enumerate(colours) if colour == "#8957b0"]
    assert any(f" {noun}" in text and "saved.bin" in text for text in texts)


def test_nested_spans_stack_and_an_overlapping_one_is_clear_of_them(page, showcase):
    top = page.lane("holder", "Showcase / Steps")[0]

    def at(text, row):
        span = marker(showcase, text)
        return page.tooltip(page.x(span["start_ns"] + span["duration_ns"] / 5), top + 18 * row + 9)

    assert at("inner", 0).startswith("outer ") and at("inner", 1).startswith("inner ")
    assert at("overlapping", 0).startswith("outer ")
    assert at("overlapping", 1).startswith("overlapping ")


def test_a_span_that_was_never_left_runs_to_the_end(page, showcase):
    text = page.tooltip(page.x(middle(marker(showcase, "never left"))), page.y("Showcase / Steps"))
    assert "Duration never left, open for" in text


def test_crowded_markers_merge_into_the_most_important_with_a_count(page, showcase):
    tick = marker(showcase, "tick 0")
    text = page.tooltip(page.x(tick["start_ns"]) + 3, page.y("Showcase / Ticks"))
    assert text.startswith("tick 7 Markers the most important of 250")


def test_categories_colour_spans(view, weather):
    page = view(weather)

    def colour(text, series):
        span = marker(weather, text, "--thread", "worker 0")
        return page.pixels(page.x(middle(span)),
                           page.lane("worker 0", f"WeatherApp / {series}")[0] + 1)

    assert colour("Solar", "Ground") == colour("Ground Temperature", "Ground")
    assert colour("Solar", "Ground") != colour("Pressure", "Atmosphere") != [BLANK]


def test_importance_sizes_flags_and_a_critical_one_has_its_mark(view, weather):
    page = view(weather)
    top, bottom = page.lane("WeatherApp / Simulation")

    def glyph(text):
        return page.pixels(page.x(marker(weather, text)["start_ns"]), top, 10, bottom - top)

    low, critical = glyph("Iteration 0"), glyph("Iteration 1")
    colour = max(set(critical) - {BLANK}, key=critical.count)
    assert 0 < 2 * low.count(colour) < critical.count(colour)
    assert WHITE in critical and WHITE not in low


def test_an_alert_is_red_and_has_a_tooltip(view, weather):
    page = view(weather)
    x = page.x(marker(weather, "Storm")["start_ns"])
    top = page.lane("worker 1", "WeatherApp / Atmosphere")[0]
    assert page.pixels(x + 3, top + 10) == [ALERT_RED]
    text = page.tooltip(x + 3, top + 10)
    assert "Storm warning in cell 24576 Type alert Channel WeatherApp / Atmosphere" in text


def test_a_provider_file_removes_channels(view, weather):
    names = view(weather, "--providers", WEATHER_PROVIDERS).names()
    assert names.count("WeatherApp / Ground") == 2 and "WeatherApp / Atmosphere" not in names


def test_markers_gather_at_the_top(page):
    page.click("Lanes")
    page.click("Markers at the top")
    assert page.names()[2:] == ["Default", *["Showcase / Steps"] * 2, "Showcase / Ticks",
                                "showcase saved.bin", MAIN, "holder", "waiter", "child", CHILD]


@pytest.mark.parametrize("label, field, sign", [
    ("End time", "end_ns", 1), ("Execution", "execution_ns", -1), ("Sleep", "sleep_ns", -1)])
def test_threads_sort_within_their_process(page, showcase, label, field, sign):
    page.choose("#sort", f"Sort by: {label}")
    threads = sorted(rows("threads", showcase, "--process", "showcase"),
                     key=lambda row: sign * row[field])
    expected = [MAIN if row["main"] else row["name"] for row in threads]
    assert [name for name in page.names("thread") if name != CHILD] == expected
    assert expected != [MAIN, "holder", "waiter"]


def test_lanes_move_by_dragging_by_the_menu_and_by_keys(page):
    page.drag(60, page.y("waiter"), 60, page.y(MAIN))
    assert page.names()[3:5] == ["waiter", "Showcase / Ticks"]
    page.pointer(60, page.y(MAIN), lambda pointer: pointer.context_click())
    page.click("Move to the bottom")
    assert page.names("thread") == ["waiter", "holder", MAIN, CHILD]
    page.press(Keys.UP, holding=Keys.ALT)
    assert page.names("thread") == ["waiter", MAIN, "holder", CHILD]
    page.browser.refresh()
    page.settle()
    assert page.names("thread") == ["waiter", MAIN, "holder", CHILD]


def test_hiding_takes_lanes_out_of_the_view_and_of_the_figures(page, showcase):
    page.click_at(60, page.y("holder"))
    page.click_at(60, page.y(CHILD), holding=Keys.CONTROL)
    page.click("Lanes")
    page.click("Hide")
    assert page.names("thread") == [MAIN, "waiter"] and "child" not in page.names()
    assert [row["Thread"] for row in page.table()] == ["showcase", "waiter"]
    share = rows("states", showcase, "--hide", "holder", "--hide", "child")[0]["percent"]
    assert page.named("Execution").text.split()[1] == f"{share:.1f}%"

    page.click_at(60, page.y("waiter"))
    page.press("h", holding=Keys.SHIFT)
    assert page.names("thread") == ["waiter"]
    page.click("3 hidden: show all")
    assert len(page.names("thread")) == 4


def test_only_the_lanes_on_screen_are_made_or_fetched(view, out):
    record(out, WEATHER, 200, 1)
    page = view(out, at="view=threads&unfold=1")
    assert len(page.lanes()) < 40
    page.wheel(50, 300, 100_000)
    wait_until(lambda: "worker 199" in page.names())
    asked = page.script("""return performance.getEntriesByType("resource")
        .filter(({name}) => name.includes("api/lanes"))
        .flatMap(({name}) => new URL(name).searchParams.get("threads").split(","))""")
    assert 0 < len(set(asked)) < 60


def test_the_programs_text_stays_text(view, out):
    record(out, MARKERS, "hostile")
    page = view(out)
    top = page.lane("Default / <img src=x>")[0]
    assert "</script>" in page.tooltip(page.x(middle(rows("markers", out)[0])), top + 10)
    for place in ("Markers", "Providers"):
        page.click(place)
        assert "<img src=x>" in page.text("#tab")
        assert page.script(
            "return document.querySelectorAll('main img, main b, body script').length") == 0
