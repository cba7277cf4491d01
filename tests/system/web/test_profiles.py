"""Call trees, flame graphs and flame charts, and the way from them to the source."""
import csv
import io
import re

import pytest

from diagnosis import saved
from product import SOURCE, record, report, rows, run, wait_until

pytestmark = pytest.mark.scheduler

PROFILE = "view=threads&report=execution"


@pytest.fixture(scope="module")
def depths(tmp_path_factory):
    directory = tmp_path_factory.mktemp("depths")
    run("gcc", "-O2", "-g", "-fno-optimize-sibling-calls", "-fno-ipa-icf",
        SOURCE / "tests/programs/depths.c", "-o", directory / "depths")
    record(directory / "out", directory / "depths")
    return directory / "out"


def functions(page):
    return [row["Function"] for row in page.table()]


def set_noise(page, percent):
    page.find("#tab input[type=number]").clear()
    page.type("#tab input[type=number]", str(percent))


def test_a_thread_unfolds_into_its_phases(view, depths):
    page = view(depths)
    page.fold("depths (main)")
    top = page.lane("Stacks")[0]
    times = [next(row["example_ns"] for row in rows("execution", depths) if row["function"] == name)
             for name in ("parse_input", "visit_leaf")]
    tips = page.tooltips(top + 24)
    assert {"parse_input", "descend"} <= {tip.split(" ")[0] for tip in tips}
    assert all(page.tooltip(page.x(time) + 2, top + 8).startswith("main") for time in times)


def test_a_deep_row_shows_its_function(view, depths):
    page = view(depths, at=PROFILE)
    cell = page.named("▾visit_leaf", "#tab td")
    left, right = page.script("""
        const text = document.createRange();
        text.selectNode(arguments[0].lastChild);
        return [text.getBoundingClientRect().right, arguments[0].getBoundingClientRect().right];""",
                              cell)
    assert functions(page).index("visit_leaf") > 60 and left <= right


def test_profiles_go_bottom_up_fold_and_focus_as_the_command_does(view, depths):
    def expected(*flags):
        return [row["function"] for row in rows("execution", depths, *flags)]

    page = view(depths, at=PROFILE)
    page.click("Fold", "label")
    assert functions(page) == expected("--fold") and functions(page).count("descend") == 1
    page.click("Bottom-up", "label")
    assert functions(page) == expected("--fold", "--bottom-up")
    assert functions(page)[:4] == ["work_for", "visit_leaf", "descend", "main"]
    page.click("Bottom-up", "label")
    page.script("arguments[0].parentNode.querySelector('button').click()",
                page.named("▾descend", "#tab td"))
    page.settle()
    assert functions(page) == expected("--fold", "--focus", "descend")
    assert functions(page)[:2] == ["descend", "visit_leaf"]


def test_noise_changes_no_total_and_hides_no_match(view, depths, tmp_path):
    page = view(depths, at=f"{PROFILE}&flame=1")
    whole = page.named("all").get_attribute("title")
    assert whole.startswith(f"all: {report('execution', depths)['total']:,} samples")
    set_noise(page, 50)
    assert page.named("all").get_attribute("title") == whole
    assert "parse_input" not in page.text(".flame")
    page.type("#tab input[type=search]", "rare")
    assert "rare_step" in page.script("return document.querySelector('.flame').textContent")
    page.click("Call tree")
    saved_rows = csv.DictReader(io.StringIO(page.download("CSV", tmp_path / "csv").read_text()))
    assert [row["function"] for row in saved_rows] == functions(page)
    assert functions(page)[-2:] == ["main", "rare_step"]


def test_a_double_click_in_a_scrolled_flame_graph_opens_that_functions_source(view, depths):
    page = view(depths, at=f"{PROFILE}&flame=1")
    bar = page.named("visit_leaf", ".flame button")
    page.script("arguments[0].scrollIntoView({block: 'center'})", bar)
    page.double_click(bar)
    assert wait_until(lambda: page.text("dialog [aria-current]")) == "work_for(300);"


def margins(page):
    """The samples and the wait of each line that has either, by its code."""
    lines = page.script("""return [...document.querySelectorAll(".source div")].slice(1)
        .map((line) => [line.textContent.trim(), line.dataset.margin])""")
    return {code: (margin[:8].strip(), margin[8:19].strip())
            for code, margin in lines if margin[:19].strip()}


def test_the_margin_has_each_lines_samples(view, depths):
    page = view(depths, at=PROFILE)
    page.click("depths.c:", "#tab a")
    count = next(row["inclusive_samples"] for row in rows("execution", depths)
                 if row["function"] == "parse_input")
    assert margins(page)["parse_input();"][0] == str(count)


def test_a_place_in_a_finding_opens_the_source_with_the_time_waited(view, out, programs):
    record(out, programs / "deadlock", flags=["--duration", "1s"])
    page = view(out, at="")
    place = rows("findings", out)[0]["place"]
    page.click(re.search(r"\((.*)\)", place)[1], ".finding a")
    line = page.text("dialog [aria-current]")
    assert "pthread_mutex_lock" in line and margins(page)[line][1].endswith("s")


def test_a_lock_finding_opens_on_a_wait_with_its_holder(view):
    recording = saved("lock-contention")
    finding = rows("findings", recording)[0]
    page = view(recording, at="")
    page.click("lock-contention")
    start, end = page.range()
    assert start < finding["example_ns"] and end - start < 4 * finding["example_duration_ns"]
    assert len(page.names("thread.chosen")) == 2
    page.click("Current Stack")
    assert "ledger_lock" in page.text("#tab")


def test_an_imbalance_opens_on_the_straggler(view):
    recording = saved("load-imbalance")
    straggler = rows("findings", recording)[0]["thread"]
    page = view(recording, at="")
    page.click("load-imbalance")
    name, = (row["name"] for row in rows("threads", recording) if row["thread"] == straggler)
    assert name in page.names("thread.chosen")


def test_the_longest_waits_are_listed_and_lead_to_their_stacks(view, showcase):
    expected = rows("waits", showcase)
    page = view(showcase)
    page.click("Longest Waits")
    assert [row["Thread"] for row in page.table()] == [row["name"] for row in expected]
    assert (expected[0]["object"], expected[0]["holder_name"]) == ("ledger", "holder")
    page.click("waiter", "#tab td")
    page.click("Current Stack")
    assert "await_ledger" in page.text("#tab")
