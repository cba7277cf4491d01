"""The reports spans, critical-path, stacks and tasks, on real programs."""
import json
import urllib.error
import urllib.request

import pytest

from product import STATES, cvviz, longest, marker, record, report, rows

scheduler = pytest.mark.scheduler


def end_of(row):
    return row["start_ns"] + row["duration_ns"]


def assert_tiles(path, start, end):
    assert [row["start_ns"] for row in path] + [end] == [start] + [end_of(row) for row in path]


def time_of(path, name, state):
    return sum(row["duration_ns"] for row in path if (row["name"], row["state"]) == (name, state))


@pytest.fixture
def contended(showcase):
    """An instant at which the holder is in its inner span, and the waiter wants the ledger."""
    inner = marker(showcase, "inner")
    return f"{inner['start_ns'] + inner['duration_ns'] // 2}ns"


@pytest.mark.parametrize("by", ["format", "text", "thread"])
def test_spans_account_for_every_span_and_all_of_its_time(weather, by):
    spans = [row for row in rows("markers", weather) if row["type"] in ("span", "scenario")]
    groups = rows("spans", weather, "--by", by)
    totals = [row["total_ns"] for row in groups]
    assert sum(row["count"] for row in groups) == len(spans) > 0
    assert sum(totals) == sum(row["duration_ns"] for row in spans)
    assert totals == sorted(totals, reverse=True)
    assert totals == [sum(row[f"{state}_ns"] for state in STATES) for row in groups]
    assert {(row["example_ns"], row["max_ns"], row["example_text"]) for row in groups} <= {
        (row["start_ns"], row["duration_ns"], row["text"]) for row in spans}


@scheduler
def test_the_path_leads_through_the_lock_the_joins_and_the_child(showcase):
    path = rows("critical-path", showcase)
    threads = rows("threads", showcase)
    assert_tiles(path, threads[0]["start_ns"], max(row["end_ns"] for row in threads))
    assert time_of(path, "holder", "execution") > 140e6
    assert time_of(path, "waiter", "sleep") > 140e6
    assert time_of(path, "child", "execution") > 15e6


@scheduler
def test_a_spans_path_tiles_the_span(showcase):
    span = marker(showcase, "Contending")
    path = rows("critical-path", showcase, "--span", "Contending")
    assert_tiles(path, span["start_ns"], end_of(span))
    assert path[-1]["tid"] == span["tid"]


@scheduler
def test_stacks_show_every_thread_and_what_it_waits_for(showcase, contended):
    tree = rows("stacks", showcase, "--at", contended)
    leaves = {name: row for row in tree if row["state"] for name in row["names"]}
    assert sum(row["count"] for row in tree if row["depth"] == 0) == len(leaves) == 3
    assert (leaves["waiter"]["api"], leaves["waiter"]["object"]) == ("pthread_mutex_lock", "ledger")
    assert leaves["showcase"]["api"] == "pthread_join"
    by_span = rows("stacks", showcase, "--at", contended, "--by", "span", "--my-code")
    assert next(row for row in by_span if row["function"] == "main")["names"] == ["Contending"]


@scheduler
def test_tasks_are_the_open_spans(showcase, contended):
    scenario, outer, inner = rows("tasks", showcase, "--at", contended)
    assert [row["text"] for row in (scenario, outer, inner)] == ["Contending", "outer", "inner"]
    assert (scenario["status"], scenario["api"]) == ("waiting", "pthread_join")
    assert scenario["location"] == f"main (showcase.c:{scenario['line']})"
    assert inner["status"] in ("running", "runnable")


@scheduler
def test_without_an_instant_a_stuck_program_shows_where_it_is(out):
    record(out, "sleep", 60, flags=["--duration", "500ms"])
    assert [row["state"] for row in rows("stacks", out) if row["state"]] == ["sleep"]


@pytest.mark.parametrize("words, status, cause", [
    (["tasks", "--at", "1h"], 1, "outside the range"),
    (["stacks", "--from", "2us", "--at", "1us"], 1, "outside the range"),
    (["stacks", "--at", "5"], 2, "with a unit"),
    (["stacks", "--by", "format"], 2, "span"),
    (["spans", "--by", "span"], 2, "format"),
    (["spans", "--at", "1us"], 2, "takes no --at"),
    (["stacks", "--noise", "5"], 2, "takes no --noise")])
def test_a_wrong_option_is_explained(weather, words, status, cause):
    assert cause in cvviz("report", *words, weather, status=status).stderr


@scheduler
def test_the_server_takes_an_instant_a_grouping_and_a_thread(serve, showcase, contended):
    url = serve("view", showcase, "--no-open").url
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))

    def get(route):
        with opener.open(f"{url}api/report/{route}", timeout=30) as response:
            return json.load(response)

    assert get(f"stacks?at={contended}&by=span") == report(
        "stacks", showcase, "--at", contended, "--by", "span")
    wait = longest(showcase, "waiter", "sleep")
    assert get(f"critical-path?thread={wait['thread']}&to={end_of(wait)}")["rows"] == rows(
        "critical-path", showcase, "--thread", "waiter", "--to", f"{end_of(wait)}ns")
    for route in ("critical-path?thread=99999999", "spans?thread=0", "tasks?at=1h"):
        with pytest.raises(urllib.error.HTTPError):
            get(route)
