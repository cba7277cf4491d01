"""The Latency tab and the Span tab show what cvviz report latency says."""
import pytest

from diagnosis import saved
from page import middle
from product import cvviz, marker, rows

INK = "#1f2630"
LATENCY = "view=threads&tab=latency"


@pytest.fixture(scope="module")
def service():
    return saved("tail-hard-input")


def drag_over(page, left, top, right, bottom):
    """In shares of the picture."""
    box = page.find(".latency canvas").rect
    page.drag(box["x"] + left * box["width"], box["y"] + top * box["height"],
              box["x"] + right * box["width"], box["y"] + bottom * box["height"])


def test_the_finding_leads_to_the_rows_of_the_report(view, service):
    page, expected = view(service, at=""), rows("latency", service)
    assert "request %d: 600 spans, median" in page.text("#page")
    page.click("tail-latency")
    assert page.text(".verdict") == expected[0]["verdict"]
    assert [row["Example"] for row in page.table()] == [row["example_text"] for row in expected]
    page.click(expected[0]["example_text"], "td")
    page.click("Span", "#tabs button")
    assert page.text("#tab h2") == expected[0]["example_text"]


def test_a_part_of_the_histogram_is_explained_and_marked(view, service):
    page = view(service, at=LATENCY)

    def is_marked(text):
        return INK in page.pixels(page.x(marker(service, text)["start_ns"]) - 2,
                                  page.y("Default"), 5, 1)

    assert not is_marked("request 250")
    drag_over(page, 0.2, 0.01, 0.2, 0.2)
    assert page.text(".verdict").startswith("The chosen 6 of 600")
    assert "expand_pattern" in page.table()[0]["Where the time went"]
    assert is_marked("request 250") and not is_marked("request 300")
    page.browser.refresh()
    page.settle()
    assert is_marked("request 250")
    page.click("Back to the slowest")
    assert page.text(".verdict").startswith("The slowest 6") and not is_marked("request 250")


def test_a_part_of_the_plot_is_chosen_by_time_too(view, service):
    page = view(service, at=LATENCY)
    drag_over(page, 0.66, 0.01, 0.99, 0.2)
    assert page.text(".verdict").startswith("The chosen 3 of 600")


def test_flows_are_a_kind_of_their_own(view):
    page = view(saved("tail-backlog-flows"), at=LATENCY)
    page.choose("#tab select", "job %d (Default, 600 flows)")
    assert "the queue, while worker 0" in page.table()[0]["Where the time went"]


def test_the_span_tab_has_the_reports_rows_also_in_an_export(view, visit, tmp_path):
    frames = saved("tail-frames")
    expected = rows("latency", frames, "--span", "frame 120")
    cvviz("export", frames, "--format", "html", "-o", tmp_path / "page.html")
    for open_page in (lambda: view(frames),
                      lambda: visit((tmp_path / "page.html").as_uri() + "#view=threads")):
        page = open_page()
        page.click_at(page.x(middle(marker(frames, "frame 120"))), page.y("Default"))
        assert page.text(".verdict") == expected[0]["verdict"]
        assert [row["Where the time went"] for row in page.table()] == [
            row["description"] or "everything else" for row in expected]
        page.click("a sleep in usleep", "td")
        page.click("Current Stack")
        assert "load_texture" in page.text("#tab")
        page.click("Latency")
        assert page.text(".verdict") == rows("latency", frames)[0]["verdict"]
