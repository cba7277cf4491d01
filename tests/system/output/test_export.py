"""cvviz export."""
import collections
import contextlib
import decimal
import json
import resource
import sqlite3

import pytest

from product import MARKERS, STATES, cvviz, documented_block, record, rows
from scripted_trace import ScriptedTrace


def export(directory, form, *flags):
    return cvviz("export", directory, "--format", form, "-o", "-", *flags).stdout


def chrome_events(directory, *flags):
    text = export(directory, "chrome", *flags)
    return json.loads(text, parse_float=decimal.Decimal)["traceEvents"]


@pytest.fixture
def database(weather, tmp_path):
    cvviz("export", weather, "--format", "sqlite", "--name-others", "-o", tmp_path / "out.db")
    with contextlib.closing(sqlite3.connect(tmp_path / "out.db")) as connection:
        yield connection


def async_tracks(directory):
    """Spans as (text, start, duration, depth) by track name, paired the way Perfetto does it."""
    names, stacks, tracks = {}, collections.defaultdict(list), collections.defaultdict(list)
    events = [event for event in chrome_events(directory) if event["ph"] in "ben"]
    for event in sorted(events, key=lambda event: event["ts"]):
        key, time = (event["pid"], event["cat"], event["id2"]["local"]), event["ts"] * 1000
        track = names.setdefault(key, event["name"])
        if event["ph"] == "b":
            stacks[key].append((event["name"], time))
        elif event["ph"] == "e":
            text, start = stacks[key].pop()
            assert text == event["name"]
            tracks[track].append((text, start, time - start, len(stacks[key])))
    assert not any(stacks.values())
    return tracks


def test_chrome_keeps_overlapping_spans_to_the_nanosecond(out):
    record(out, MARKERS, "shapes")
    assert sorted(span[:3] for spans in async_tracks(out).values() for span in spans) == sorted(
        (row["text"], row["start_ns"], row["duration_ns"]) for row in rows("markers", out))


def test_chrome_has_a_track_for_a_channel_and_another_for_what_overlaps(out):
    record(out, MARKERS, "shapes")
    tid = rows("markers", out)[0]["tid"]
    assert {name.split(f" {tid}: ")[1]: {text: depth for text, _, _, depth in spans}
            for name, spans in async_tracks(out).items()} == {
        "scenarios": {"phase 1": 0},
        "Tests: Series": {"outer": 0, "inner": 1, "first": 0, "handed over": 0, "never left": 0},
        "Tests: Series (2)": {"second": 0}}


@pytest.mark.scheduler
def test_chrome_has_the_selections_names_states_and_flags(weather):
    flags = ["--hide", "worker 0"]
    events = chrome_events(weather, *flags)
    assert [e["args"]["name"] for e in events if e["name"] == "thread_name"] == [
        "weather", "worker 1"]
    assert sorted((e["tid"], e["name"], e["ts"] * 1000, e["dur"] * 1000)
                  for e in events if e["ph"] == "X") == sorted(
        (row["tid"], row["state"], row["start_ns"], row["duration_ns"])
        for row in rows("segments", weather, *flags))
    assert sorted(e["cat"] for e in events if e["ph"] == "i") == ["alert", "flag", "flag"]


def test_processes_that_had_one_pid_stay_apart(out):
    script = ScriptedTrace()
    script.add("lttng_statedump_process_state", tid=7, pid=7, name="app")
    script.switch(0, 7)
    for _ in range(2):
        script.add("sched_process_fork", parent_tid=7, parent_pid=7, child_tid=8, child_pid=8)
        script.switch(7, 8)
        script.add("sched_switch", prev_comm="app", prev_tid=8, prev_state=16, next_comm="app",
                   next_tid=7)
    events = chrome_events(script.write(out))
    ids = {(event["pid"], event["tid"]) for event in events if event["ph"] == "X"}
    assert len({pid for pid, _ in ids}) == len({tid for _, tid in ids}) == len(ids) == 3
    assert [e["args"]["name"] for e in events if e["name"] == "process_name"] == [
        "app", "app", "app (id 8)"]
    assert export(out, "svg").count("(pid 8)") == 2 * export(out, "svg").count("(pid 7)") > 0


@pytest.mark.scheduler
def test_folded_stacks_add_up_to_the_threads_states(weather):
    lines = export(weather, "folded").splitlines()
    totals = collections.Counter()
    for line in lines:
        stack, weight = line.rsplit(" ", 1)
        totals[stack.split(";")[0], stack.split(";")[-1]] += int(weight)
    for thread in rows("threads", weather):
        for state in STATES:
            assert totals[thread["name"], f"[{state}]"] == pytest.approx(
                thread[f"{state}_ns"] / 1000, abs=len(lines))
    assert any(";work;update_solar_input;" in line and "[execution]" in line for line in lines)
    assert any(";pthread_barrier_wait;" in line and "[synchronization]" in line for line in lines)


@pytest.mark.scheduler
def test_the_programs_text_stays_text(out, tmp_path):
    record(out, MARKERS, "hostile")
    assert "\033" not in export(out, "folded") + export(out, "chrome")
    cvviz("export", out, "--format", "sqlite", "-o", tmp_path / "db")
    with contextlib.closing(sqlite3.connect(tmp_path / "db")) as connection:
        assert connection.execute("SELECT text FROM markers").fetchall() == [
            (rows("markers", out)[0]["text"],)]


@pytest.mark.parametrize("kind", ["threads", "markers", "segments", "locks"])
def test_sqlite_holds_the_reports(database, weather, kind):
    database.row_factory = sqlite3.Row
    stored = [{key: json.loads(row[key]) if key.endswith("stack") and row[key] else row[key]
               for key in row.keys()} for row in database.execute(f"SELECT * FROM {kind}")]
    assert stored == rows(kind, weather)


@pytest.mark.scheduler
def test_the_documented_queries_run(database, weather):
    wakers = database.execute(documented_block("docs/reference/exports.md", "Who ends")).fetchall()
    assert any(name == "weather" and (waker or "").startswith("worker")
               for name, waker, _, _ in wakers)
    query = documented_block("docs/reference/exports.md", "Each kind")
    by_state = database.execute(query).fetchall()
    assert sum(row[2] for row in by_state) == sum(
        row["duration_ns"] for row in rows("markers", weather))


@pytest.mark.parametrize("form", ["chrome", "sqlite"])
def test_a_failed_export_leaves_the_old_file_and_no_draft(weather, tmp_path, form):
    rows("summary", weather)
    (tmp_path / "out").write_text("old")
    done = cvviz("export", weather, "--format", form, "-o", tmp_path / "out", status=1,
                 preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000)))
    assert f"{tmp_path}/out: " in done.stderr
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"out": "old"}


@pytest.mark.parametrize("flags, cause", [(["--format", "chrome"], "-o FILE"),
                                          (["-o", "-"], "from: html, archive, svg"),
                                          (["--format", "sqlite", "-o", "-"], "regular file")])
def test_bad_usage_names_its_cause(weather, flags, cause):
    assert cause in cvviz("export", weather, *flags, status=2).stderr
