"""Getting around the page: the views, zooming, the ruler, the search and the URL."""
import pytest
from selenium.webdriver import Keys

from page import middle
from product import WEATHER, marker, record, summary, wait_until

pytestmark = pytest.mark.scheduler


@pytest.fixture
def page(view, showcase):
    return view(showcase)


def length(page):
    start, end = page.range()
    return end - start


def test_the_summary_has_the_terminals_figures_and_leads_to_each_view(view, showcase):
    page, figures = view(showcase, at=""), summary(showcase)
    assert f"Switches {figures['switches']} Preemptions {figures['preemptions']}" in page.text(
        "#page")
    assert f"used {figures['used_on_average']:.2f} of its" in page.text("#page")
    for card, lane in [("Utilization", "1 core"), ("Threads", "holder"), ("Cores", "Core 0")]:
        page.click(card, ".card")
        assert lane in page.names() and page.text("#views [aria-current=true]") == card
        page.browser.back()
        page.settle()


@pytest.mark.parametrize("name", ["Utilization", "Cores"])
def test_the_views_share_the_range_and_the_scenario_bands(page, showcase, name):
    page.drag(page.x(middle(marker(showcase, "outer"))), 500,
              page.x(middle(marker(showcase, "Saving"))), 500)
    zoomed = page.range()
    page.click(name)
    assert page.range() == zoomed and zoomed[0] > 0
    for band in ("#top-band", "#bottom-band"):
        box = page.find(band).rect
        y = box["y"] + box["height"] / 2
        assert page.tooltip(box["x"] + 20, y).startswith("Contending Type scenario")
        assert page.tooltip(box["x"] + box["width"] - 20, y).startswith("Saving")


def test_the_wheel_zooms_at_the_pointer(page):
    whole = length(page)
    x = page.x(whole // 3)
    page.wheel(x, 300, -360)
    assert length(page) < whole / 3 and abs(page.x(whole // 3) - x) < 6


def test_dragging_zooms_to_a_range_and_with_shift_pans(page):
    whole = length(page)
    page.drag(page.x(whole * 0.6), 500, page.x(whole * 0.2), 500)
    start, end = page.range()
    assert (start, end) == pytest.approx((whole * 0.2, whole * 0.6), abs=whole / 400)
    page.drag(700, 500, 600, 500, holding=Keys.SHIFT)
    assert page.range()[0] > start and length(page) == end - start


def test_the_slider_and_wasd(page):
    whole = page.range()
    page.type("#zoom", Keys.RIGHT * 10)
    assert length(page) < whole[1] / 2
    page.click("#zoom-all")
    assert page.range() == whole and page.find("#zoom").get_attribute("value") == "0"
    page.press("w", "w")
    start, narrow = page.range()[0], length(page)
    assert narrow < whole[1] / 2
    page.press("d")
    assert page.range()[0] > start
    page.press("a", "a")
    assert page.range()[0] < start and length(page) == narrow
    page.press("s")
    assert length(page) > narrow


def test_a_double_click_zooms_to_a_span(page, showcase):
    span = marker(showcase, "outer")
    page.pointer(page.x(middle(span)), page.lane("holder", "Showcase / Steps")[0] + 9,
                 lambda pointer: pointer.double_click())
    assert page.range()[0] < span["start_ns"]
    assert span["duration_ns"] < length(page) < span["duration_ns"] * 1.2


def test_the_navigator_chooses_and_moves_the_range(page):
    whole, box = length(page), page.find("#navigator").rect

    def at(share):
        return box["x"] + box["width"] * share, box["y"] + 10

    page.drag(*at(0.1), *at(0.3))
    assert page.range() == pytest.approx([whole * 0.1, whole * 0.3], abs=whole / 300)
    page.drag(*at(0.2), *at(0.7))
    assert page.range() == pytest.approx([whole * 0.6, whole * 0.8], abs=whole / 200)


def test_the_ruler_measures_and_does_not_zoom(page, showcase):
    whole, span = page.range(), marker(showcase, "inner")
    page.click("Ruler")
    page.drag(page.x(span["start_ns"]), 500, page.x(span["start_ns"] + span["duration_ns"]), 500)
    label, amount, unit = page.text("#measured").split()
    assert (label, unit) == ("Ruler:", "ms") and page.range() == whole
    assert float(amount) * 1e6 == pytest.approx(span["duration_ns"], abs=whole[1] / 400)
    page.press(Keys.ESCAPE)
    assert page.text("#measured") == ""


def test_search_goes_to_the_next_and_the_previous_match(page, showcase):
    page.press("/")
    page.type("#search", "ER")
    assert page.text("#search-count") == "4 found"
    visited = []
    for key in ("#search-next", "#search-next", "#search-previous", "#search-previous"):
        page.click(key)
        page.press("f")
        visited.append((page.text("#search-count"), sum(page.range()) / 2))
    assert [place for place, _ in visited] == ["1 of 4", "2 of 4", "1 of 4", "4 of 4"]
    assert [time for _, time in visited[:2]] == pytest.approx(
        [middle(marker(showcase, text)) for text in ("outer", "inner")], abs=10)
    assert page.range()[0] < marker(showcase, "never left")["start_ns"] < page.range()[1]


def test_reload_and_back_restore_the_view(page):
    whole = page.range()
    page.wheel(700, 300, -360)
    zoomed = page.range()
    wait_until(lambda: "from=" in page.browser.current_url)
    page.click("Locks")
    page.click("Cores")

    def after(step):
        step()
        page.settle()
        return page.text("#views [aria-current=true]"), page.range(), page.text("#tab h2")

    assert after(page.browser.refresh) == ("Cores", zoomed, "Context switches")
    assert after(page.browser.back) == ("Threads", zoomed, "Locks")
    assert after(page.browser.back) == ("Threads", zoomed, "Per-Thread Summary")
    assert after(page.browser.back) == ("Threads", whole, "Per-Thread Summary")


def test_a_mangled_url_shows_what_it_can(view, showcase):
    page = view(showcase, at="view=threads&from=x&to=-5&hide=9999-99999999999&sort=toString"
                             "&moves=77777:1&pick=88888:1&report=no&tab=no&only=a")
    assert len(page.names("thread")) == 4 and page.text("#warnings") == ""


def test_a_failed_request_is_told_until_it_is_sent_again_and_answered(page):
    page.script("window.working = fetch; window.fetch = () => Promise.reject()")
    page.press("1")
    assert page.text("#warnings") == "cvviz does not answer. Run cvviz view again."
    page.script("window.fetch = working")
    page.press("3")
    assert page.text("#warnings") == ""
    page.script("location.hash = 'tab=hints'")
    page.named("Switches", "#page *")
    page.settle()
    assert page.text("#warnings") == ""


def test_back_straight_after_a_gesture_undoes_only_the_gesture(page):
    whole = page.range()
    page.click("Locks")
    page.browser.execute_async_script("""
        addEventListener("popstate", () => arguments[0]());
        for (const key of "ww") dispatchEvent(new KeyboardEvent("keydown", {key}));
        history.back();""")
    page.settle()
    assert (page.range(), page.text("#tab h2")) == (whole, "Locks")


def test_the_scrolled_lanes_outlast_another_view_and_a_reload_and_are_no_step_back(view, out):
    record(out, WEATHER, 40, 1)
    page = view(out, at="unfold=1")
    page.press("3")
    page.wheel(50, 300, 1000)
    wait_until(lambda: "scroll=1000" in page.browser.current_url)
    scrolled = page.lanes()
    page.press("4", "3")
    assert page.lanes() == scrolled
    page.browser.refresh()
    page.settle()
    assert page.lanes() == scrolled
    for name in ("Cores", "Threads", "Summary"):
        page.browser.back()
        page.settle()
        assert page.text("#views [aria-current=true]") == name
