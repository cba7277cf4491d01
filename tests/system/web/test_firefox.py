"""The main ways through the page, in Firefox."""
import shutil

import pytest

from diagnosis import saved
from firefox import start_firefox
from page import RED, Page, middle
from product import cvviz, longest, rows

pytestmark = pytest.mark.skipif(not shutil.which("firefox-esr"), reason="needs firefox-esr")


@pytest.fixture(scope="module")
def firefox(tmp_path_factory):
    with start_firefox(tmp_path_factory.mktemp("profile")) as started:
        yield started


def test_a_picked_wait_has_its_stack_and_outlasts_a_reload(firefox, serve, showcase):
    wait = longest(showcase, "waiter", "synchronization")
    page = Page(firefox, f"{serve('view', showcase).url}#view=threads")
    assert page.pixels(page.x(middle(wait)), page.y("waiter")) == [RED]
    page.click_at(page.x(middle(wait)), page.y("waiter"))
    page.reload()
    assert [row["Function"].split()[0] for row in page.table()] == wait["stack"]
    page.press("e")
    assert "Stacks" in page.names()


def test_a_finding_leads_to_its_evidence_and_a_drag_zooms(firefox, serve):
    page = Page(firefox, serve("view", saved("lock-contention")).url)
    page.click("lock-contention")
    assert len(page.names("thread.chosen")) == 2
    start, end = page.range()
    page.drag(500, 300, 700, 300)
    assert start < page.range()[0] < page.range()[1] < end


def test_an_export_opens_from_a_file_with_its_compact_lanes(firefox, tmp_path):
    service = saved("tail-backlog")
    cvviz("export", service, "--format", "html", "-o", tmp_path / "page.html")
    page = Page(firefox, f"{(tmp_path / 'page.html').as_uri()}#view=threads&tab=latency")
    assert page.text(".verdict") == rows("latency", service)[0]["verdict"]
    assert any("open at once" in tip for tip in page.tooltips(page.lane("Default")[1] - 8))
