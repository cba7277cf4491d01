"""Counters and flows, from the library to the reports, the exports and the page."""
import json

import pytest

from page import BLANK, middle
from product import BUILD, SOURCE, cvviz, marker, record, rows, run
from sanitizers import BABELTRACE

pytestmark = pytest.mark.scheduler

MAIN = "queue (main)"


@pytest.fixture(scope="module")
def queue(tmp_path_factory):
    directory, library = tmp_path_factory.mktemp("queue"), BUILD / "libcvmarkers/.libs"
    run("cc", "-g", "-pthread", SOURCE / "tests/programs/queue.c", "-I", SOURCE / "include", "-L",
        library, f"-Wl,-rpath,{library}", "-lcvmarkers", "-o", directory / "queue")
    record(directory / "out", directory / "queue")
    return directory / "out"


def end(row):
    return row["start_ns"] + row["duration_ns"]


def lengths(queue):
    return rows("markers", queue, "--text", "length")


def test_a_flow_runs_from_one_thread_or_process_to_another(queue):
    threads = {row["name"]: row["tid"] for row in rows("threads", queue) if not row["main"]}
    flows = [row for row in rows("markers", queue) if row["type"] == "flow"]
    assert [(row["text"], row["receiver_tid"], row["open"]) for row in flows[:4]] == [
        *[(f"job {i}", threads["consumer"], False) for i in range(3)], ("job 3", None, True)]
    assert flows[3]["start_ns"] < end(flows[0]) < end(flows[1]) < end(flows[2])
    assert (flows[0]["format"], flows[0]["importance"]) == ("job %d", "normal")
    assert flows[4]["text"] == "100% forked" and flows[4]["receiver_pid"] not in (
        None, flows[4]["pid"])


def test_a_flow_that_has_not_ended_is_a_scheduled_task(queue):
    after_first = end(marker(queue, "job 0")) + 1
    assert [(row["text"], row["status"]) for row in rows("tasks", queue, "--at", f"{after_first}ns")
            ] == [(f"job {i}", "scheduled") for i in (1, 2, 3)]


def test_a_counter_is_shared_by_its_threads_and_keeps_exact_values(queue):
    points = lengths(queue)
    assert [row["value"] for row in points] == [1, 2, 3, 4, 3, 2, 1]
    assert len({row["tid"] for row in points}) == 2
    length, reading = sorted(rows("counters", queue), key=lambda row: row["name"])
    assert [length[key] for key in ("updates", "min", "max", "last")] == [7, 1, 4, 1]
    assert [reading[key] for key in ("updates", "min", "max")] == [5000, -1234567890.125, 0.1]
    assert rows("markers", queue, "--text", "reading")[-1]["value"] is None


def test_a_counters_mean_is_over_the_time_of_the_range(queue):
    times = [row["start_ns"] for row in lengths(queue)]
    start, stop = times[1] + 1000, times[3]
    (row,) = rows("counters", queue, "--from", f"{start}ns", "--to", f"{stop}ns")
    assert (row["updates"], row["min"], row["max"]) == (1, 2, 3)
    assert row["mean"] == pytest.approx(2 + (stop - times[2]) / (stop - start))


def test_a_provider_file_filters_both(queue, tmp_path):
    (tmp_path / "p").write_text("[Queue]\nimportance = high\n")
    flags = ["--providers", tmp_path / "p"]
    assert [row["name"] for row in rows("counters", queue, *flags)] == ["reading"]
    assert rows("markers", queue, "--text", "job", *flags) == []


def test_the_plugin_and_the_trace_event_export_have_both(queue):
    printed = run(*BABELTRACE, queue,
                  "--component=flt.cvmarkers.timeline").stdout
    job = marker(queue, "job 1")
    assert 'text = "length", open = 0, cut = 0, value = 4 }' in printed
    assert f'text = "job 1", open = 0, cut = 0, receiver_tid = {job["receiver_tid"]} }}' in printed
    events = json.loads(cvviz("export", queue, "--format", "chrome", "-o", "-").stdout)
    assert [event["args"]["value"] for event in sorted(
        (event for event in events["traceEvents"] if event["name"] == "Jobs: length"),
        key=lambda event: event["ts"])] == [1, 2, 3, 4, 3, 2, 1]
    assert [(event["ph"], event["tid"]) for event in events["traceEvents"]
            if event["name"] == "job 1" and event["ph"] in "sf"] == [
                ("s", job["tid"]), ("f", job["receiver_tid"])]


def flow_events(queue, *flags):
    text = cvviz("export", queue, "--format", "chrome", "-o", "-", *flags).stdout
    events = json.loads(text)["traceEvents"]
    return [(events[i - 1], event) for i, event in enumerate(events) if event["ph"] in "sf"]


def test_each_end_of_an_exported_flow_follows_an_instant_of_its_own(queue):
    """Perfetto binds an end to the thread's last slice, and points the arrow at the later one."""
    ends = flow_events(queue)
    assert [event["ph"] for _, event in ends] == ["s", "f"] * 4
    for before, event in ends:
        assert before["ph"] == "i"
        assert all(before[key] == event[key] for key in ("name", "pid", "tid", "ts"))


def test_no_exported_flow_leads_to_a_hidden_thread(queue):
    assert [event["name"] for _, event in flow_events(queue, "--hide", "consumer")] == [
        "100% forked"] * 2


@pytest.fixture(params=["served", "exported"])
def page(request, view, visit, queue, tmp_path):
    if request.param == "served":
        return view(queue)
    cvviz("export", queue, "--format", "html", "-o", tmp_path / "page.html")
    return visit((tmp_path / "page.html").as_uri() + "#view=threads")


def test_a_counter_is_a_graph_lane(page, queue):
    assert page.names("counter") == ["length", "reading"] and "1 to 4" in page.text(".lane.counter")
    top, bottom = page.lane("length")
    times = [row["start_ns"] for row in lengths(queue)]
    low, high = (page.x((times[i] + times[i + 1]) / 2) for i in (0, 3))

    def height(x):
        return min(sum(colour != BLANK for colour in page.pixels(x + i, top, 1, bottom - top))
                   for i in (0, 2))

    assert 0 < 2.5 * height(low) < height(high)
    assert page.tooltip(high, top + 10).startswith("length: 4 Series Queue / Jobs")
    first = marker(queue, "reading")["start_ns"]
    assert any("from -1234570000 to 0.1" in page.tooltip(page.x(first) + i, page.y("reading"))
               for i in range(-1, 40))


def test_a_flow_is_an_arrow_between_its_threads(page, queue):
    job = marker(queue, "job 0")
    x, y = page.x(middle(job)), (page.y(MAIN) + page.y("consumer")) / 2
    assert any(int(colour[5:], 16) > int(colour[1:3], 16) + 100
               for colour in page.pixels(x - 2, y - 2, 5, 5))
    text = page.tooltip(page.x(end(job)), page.y("consumer"))
    assert text.startswith(f"job 0 From {MAIN}, {job['tid']} To consumer")
