"""A recording that still runs."""
import signal
import subprocess

import pytest

from background import SERVICE
from emitter import numbers, record_emitter
from page import RED
from product import BUILD, CVVIZ, PRIVILEGE, rows, wait_until

pytestmark = pytest.mark.scheduler

MARKERS_TABLE = "view=threads&report=markers"


def texts(page):
    return page.script("""return [...document.querySelectorAll("#tab td:first-child")]
        .map((cell) => cell.textContent)""")


@pytest.mark.parametrize("flags", [[], ["--ring", "64M"]])
def test_the_page_follows_pauses_and_ends_with_the_whole_recording(view, out, flags):
    recorder = record_emitter(out, flags=flags)
    try:
        # On a slow machine, the earlier flags have left the window by the time of the next.
        page = view(out, at=MARKERS_TABLE)
        recorder.do("flags 1")
        wait_until(lambda: "0" in texts(page))
        recorder.do("flags 1")
        wait_until(lambda: "1" in texts(page))
        page.click("Pause")
        paused = page.range()
        recorder.do("flags 1")
        wait_until(lambda: 2 in numbers(out))
        assert page.range() == paused and "2" not in texts(page)
        page.click("Resume")
        wait_until(lambda: page.range()[1] > paused[1] and "2" in texts(page))
    finally:
        recorder.end()
    wait_until(lambda: page.script("return document.getElementById('pause')?.hidden"))
    # The switches of a busy machine can push the first flags out of a ring.
    kept = numbers(out) if flags else [0, 1, 2]
    wait_until(lambda: sorted(map(int, texts(page))) == kept)


def test_an_update_holds_only_the_latest_seconds(view, out):
    recorder = record_emitter(out)
    try:
        recorder.do("flags 1")
        page = view(out, at=MARKERS_TABLE)
        flag, = wait_until(lambda: rows("markers", out))
        wait_until(lambda: page.range()[0] > flag["start_ns"] and texts(page) == [])
        start, end = page.range()
        assert end - start < 12_000_000_000
        page.click("All so far")
        wait_until(lambda: page.named("Follow") and len(texts(page)) == 1)
    finally:
        recorder.end()


def test_run_live_shows_the_findings_of_a_program_that_is_stuck(browser, visit, out):
    command = [CVVIZ, "run", "--live", "--no-open", *PRIVILEGE, "-o", out, "--",
               BUILD / "examples/patterns/deadlock"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as running:
        try:
            url = next(line for line in running.stdout if line.startswith("http")).strip()
            page = visit(f"{url}#view=threads&tab=hints")
            page.named("deadlock", ".finding button")
            page.click("Pause")
            lane = page.y(page.names("thread")[1])
            assert page.pixels(page.x(page.range()[1]) - 9, lane) == [RED]
        finally:
            # A page that outlived its server would log an error.
            browser.get("about:blank")
            running.send_signal(signal.SIGINT)
            wait_until(lambda: "finished=true" in (out / "manifest.ini").read_text())
            next(line for line in running.stdout if "deadlock" in line)
            running.send_signal(signal.SIGINT)
    assert rows("findings", out)[0]["pattern"] == "deadlock"


def test_a_report_of_a_running_ring_has_its_present_window(console):
    ring = console.start("--ring", "4M", "--", SERVICE)
    wait_until(lambda: console("report", "markers", ring, "--format", "csv").stdout.count("\n") > 3)
    assert "service" in console("report", "threads", ring).stdout
    assert console.status()["snapshots"] == 0
