"""The Threads view."""
import pytest

from page import Page, start_browser
from product import MARKERS, WEATHER, WEATHER_PROVIDERS, record, rows, wait_until

pytestmark = pytest.mark.scheduler

GREEN, ALERT_RED, WHITE = "#3c9d5b", "#e01b24", "#ffffff"


@pytest.fixture(scope="module")
def browser():
    with start_browser() as started:
        yield started


@pytest.fixture
def view(browser, serve):
    yield lambda *arguments: Page(browser, serve("view", *arguments).url)
    assert [entry for entry in browser.get_log("browser") if entry["level"] == "SEVERE"] == []
    browser.get("about:blank")


@pytest.fixture
def page(view, weather):
    return view(weather)


def marker(directory, text, *flags):
    return next(row for row in rows("markers", directory, *flags) if text in row["text"])


def middle(span):
    return span["start_ns"] + span["duration_ns"] / 2


def test_each_thread_has_a_lane_with_its_channels_below(page):
    channels = ["WeatherApp / Ground", "WeatherApp / Atmosphere"]
    assert [lane[0] for lane in page.lanes()] == [
        "weather", "weather (main)", "WeatherApp / Simulation",
        "worker 0", *channels, "worker 1", *channels]


def test_threads_are_coloured_by_state(page, weather):
    work = max(rows("segments", weather, "--thread", "worker 0", "--state", "execution"),
               key=lambda row: row["duration_ns"])
    page.wheel(page.x(middle(work)), 300, -360)
    x, y = page.x(middle(work)), page.lane("worker 0")[0] + 15
    assert page.pixels(x, y) == [GREEN]
    assert f"Core {work['core']}" in page.tooltip(x, y)
    assert "Execution" in page.find("#legend").text


def test_a_wait_is_red_and_its_tooltip_has_the_cause(page, weather):
    wait = max((row for row in rows("segments", weather, "--thread", "weather")
                if row["object"] == "meeting"), key=lambda row: row["duration_ns"])
    x, y = page.x(middle(wait)), page.lane("weather (main)")[0] + 15
    assert page.pixels(x, y) == ["#d6554f"]
    assert "API pthread_barrier_wait Object meeting In direct Woken by worker" in page.tooltip(x, y)


def test_categories_colour_spans(page, weather):
    def colour(text, series):
        span = marker(weather, text, "--thread", "worker 0")
        return page.pixels(page.x(middle(span)),
                           page.lane("worker 0", f"WeatherApp / {series}")[0] + 2)

    assert colour("Solar", "Ground") == colour("Ground Temperature", "Ground")
    assert colour("Solar", "Ground") != colour("Pressure", "Atmosphere") != ["#000000"]


def test_importance_sizes_flags_and_a_critical_one_has_its_mark(page, weather):
    top, bottom = page.lane("WeatherApp / Simulation")

    def glyph(text):
        return page.pixels(page.x(marker(weather, text)["start_ns"]), top, 10, bottom - top)

    low, critical = glyph("Iteration 0"), glyph("Iteration 1")
    colour = max(set(critical) - {"#000000"}, key=critical.count)
    assert 0 < 2 * low.count(colour) < critical.count(colour)
    assert WHITE in critical and WHITE not in low


def test_an_alert_is_red_and_has_a_tooltip(page, weather):
    x = page.x(marker(weather, "Storm")["start_ns"])
    top = page.lane("worker 1", "WeatherApp / Atmosphere")[0]
    assert page.pixels(x + 3, top + 12) == [ALERT_RED]
    text = page.tooltip(x + 3, top + 12)
    assert "Storm warning in cell 24576 Type alert Channel WeatherApp / Atmosphere" in text


def test_zooming_and_panning(page):
    whole = page.range()
    y, time = page.lane("worker 0")[0] + 15, whole[1] // 2
    x = page.x(time)
    page.wheel(x, y, -360)
    start, end = page.range()
    assert end - start < whole[1] / 3 and abs(page.x(time) - x) < 6

    page.pointer(x, y, lambda p: p.pointer_down().move_to_location(int(x) - 100, int(y))
                 .pointer_up())
    assert page.range()[0] > start and page.range()[1] - page.range()[0] == end - start
    page.find("#scroller").send_keys("aaw")
    wait_until(lambda: page.range()[1] - page.range()[0] < end - start)
    page.find("#zoom-all").click()
    wait_until(lambda: page.range() == whole)


def test_a_double_click_zooms_to_a_span(page, weather):
    span = marker(weather, "Ground Temperature", "--thread", "worker 1")
    page.pointer(page.x(middle(span)), page.lane("worker 1", "WeatherApp / Ground")[0] + 10,
                 lambda pointer: pointer.double_click())
    start, end = page.range()
    assert start < span["start_ns"] and span["duration_ns"] < end - start < span["duration_ns"] * 2


def test_a_provider_file_removes_channels(view, weather):
    names = [lane[0] for lane in view(weather, "--providers", WEATHER_PROVIDERS).lanes()]
    assert names.count("WeatherApp / Ground") == 2 and "WeatherApp / Atmosphere" not in names


def test_many_threads_scroll(view, out):
    record(out, WEATHER, 60, 1)
    page = view(out)
    assert len(page.lanes()) < 40
    page.wheel(50, 300, 100_000)
    wait_until(lambda: "worker 59" in [lane[0] for lane in page.lanes()])


def test_the_programs_text_stays_text(view, out):
    record(out, MARKERS, "hostile")
    page = view(out)
    top = page.lane("Default / <img src=x>")[0]
    assert "</script>" in page.tooltip(page.x(middle(rows("markers", out)[0])), top + 10)
    assert page.browser.execute_script(
        "return document.querySelectorAll('main img, main b, #tooltip script').length") == 0
