"""Slow requests, in services whose tail has a planted cause: tests/programs/tails.c."""
import re
import shlex

import pytest

from diagnosis import all_of, saved
from product import BUILD, PROGRAMS, SOURCE, STATES, cvviz, record, report, rows, run

# The recording: the first row's cause, the finding's subject, and what its evidence names.
PLANTED = {
    "lock": ("lock", "table_lock", all_of("look_up", "rebuilder", "rebuild_table")),
    "fsync": ("io", "journal.bin", all_of("fsync", "commit_journal")),
    "backlog": ("queue", "queue behind answer", all_of("worker 0", "inferred")),
    "backlog-flows": ("queue", "queue behind answer", "^(?!.*inferred).*worker 0"),
    "rival": ("preemption|queue", "nightly-backup", r"nightly-backup \(pid \d+"),
    "hard-input": ("execution", "expand_pattern", "called from"),
    "slow-peer": ("sleep", "usleep", "tails"),
    "paging": ("paging", "fill_scratch", "paging"),
    "helper": ("execution", "make_thumbnail", "thumbnailer"),
    "frames": ("sleep", "load_texture", all_of("usleep", '"frame 120"')),
}


def tails_in(directory):
    return [row for row in rows("findings", directory) if row["pattern"] == "tail-latency"]


@pytest.mark.parametrize("name", PLANTED)
def test_the_planted_cause_is_named(name):
    cause, subject, evidence = PLANTED[name]
    directory = saved(f"tail-{name}")
    (finding,) = tails_in(directory)
    assert subject in finding["subject"] and re.search(evidence, finding["evidence"])
    assert re.fullmatch(cause, rows("latency", directory, "--kind", finding["format"])[0]["cause"])
    assert finding["subject"].split()[-1] in cvviz(*shlex.split(finding["next"])[1:]).stdout


@pytest.mark.parametrize("name", [*PLANTED, "none", "varied"])
def test_the_rows_sum_to_the_extra_time_and_each_has_an_example(name):
    directory = saved(f"tail-{name}")
    spans = {(row["thread"], row["start_ns"]): row["text"] for row in rows("markers", directory)}
    found = [row for row in rows("latency", directory) if row["type"] == "span"]
    slow, typical = found[0]["slow_mean_ns"], found[0]["typical_mean_ns"]
    assert [sum(row[key] for row in found) for key in ("extra_ns", "slow_ns", "typical_ns")] == [
        slow - typical, slow, typical]
    for row in found:
        assert spans[row["example_thread"], row["example_ns"]] == row["example_text"]
    for kind in rows("spans", directory):
        assert sum(kind[f"{state}_ns"] for state in [*STATES, "queued"]) == kind["total_ns"]


def test_the_holder_is_found_behind_a_chain_of_waiters():
    directory = saved("tail-lock")
    waits = [row for row in rows("segments", directory) if row["object"] == "table_lock"]
    assert sum(row["waker_name"].startswith("worker") for row in waits) > len(waits) / 2
    first = rows("latency", directory)[0]
    assert [first[key] for key in ("subject", "name", "function")] == [
        "table_lock", "rebuilder", "rebuild_table"]


@pytest.mark.parametrize("name", ["none", "varied"])
def test_a_service_without_a_planted_cause_has_no_finding(name):
    assert tails_in(saved(f"tail-{name}")) == []
    assert "The work simply varies" in rows("latency", saved("tail-varied"))[0]["verdict"]


def test_a_request_does_not_take_on_the_sleep_of_the_thread_that_accepted_it():
    (requests,) = rows("spans", saved("tail-hard-input"))
    assert (requests["count"], requests["inferred"]) == (600, 600)
    assert requests["sleep_ns"] < requests["total_ns"] / 50 < requests["execution_ns"]


def test_an_inferred_queue_is_as_long_as_one_that_flows_mark():
    requests, jobs = rows("spans", saved("tail-backlog-flows"))
    assert (jobs["type"], jobs["count"], jobs["queued_ns"]) == ("flow", 600, jobs["total_ns"])
    assert (requests["inferred"], requests["queued_ns"]) == (0, jobs["total_ns"])
    (inferred,) = rows("spans", saved("tail-backlog"))
    assert inferred["queued_ns"] / inferred["total_ns"] == pytest.approx(
        requests["queued_ns"] / requests["total_ns"], abs=0.03)


def test_the_summary_lists_the_kinds_of_span():
    text = cvviz("report", "summary", saved("tail-none")).stdout
    assert re.search(r"request %d: 600 spans, median [\d.]+ .s, p99 [\d.]+ .s", text)


def test_the_tail_is_one_percent_or_what_is_asked_for():
    directory = saved("tail-fsync")
    assert rows("latency", directory)[0]["slow_count"] == 6
    assert rows("latency", directory, "--tail", "10%", "--kind", "request 7")[0]["slow_count"] == 60
    one = rows("latency", directory, "--span", "request 250")[0]
    assert (one["slow_count"], one["example_text"], one["cause"]) == (1, "request 250", "io")


@pytest.mark.parametrize("flags, status, message", [
    (["--kind", "reqest %d"], 1, 'There are "request %d"'),
    (["--tail", "0"], 2, "above zero"),
    (["--tail", "90"], 2, "from 0 to 50"),
    (["--tail", "1", "--span", "request 1"], 2, "explains one span"),
])
def test_bad_options_name_their_remedy(flags, status, message):
    assert message in cvviz("report", "latency", saved("tail-none"), *flags, status=status).stderr


def test_a_recording_without_spans_says_what_to_add():
    read = report("latency", saved("true"))
    assert read["rows"] == [] and "cv_span_enter" in read["warnings"][-1]


@pytest.mark.scheduler
@pytest.mark.parametrize("flags", [[], ["--batch"], ["--capture", "sampled"]])
def test_a_live_service_has_all_of_its_requests_followed(flags, out, tmp_path):
    library = BUILD / "libcvmarkers/.libs"
    run("cc", "-g", "-D_GNU_SOURCE", "-pthread", SOURCE / "tests/programs/tails.c",
        SOURCE / "examples/patterns/example.c", "-I", SOURCE, "-I", SOURCE / "include", "-L",
        library, f"-Wl,-rpath,{library}", "-lcvmarkers", "-o", tmp_path / "tails")
    record(out, tmp_path / "tails", "none", "--flows", flags=flags)
    requests, jobs = sorted(rows("spans", out), key=lambda row: row["type"], reverse=True)
    assert (requests["count"], jobs["count"], requests["inferred"]) == (600, 600, 0)
    assert requests["queued_ns"] >= jobs["total_ns"] > 0
    assert {row["format"] for row in rows("latency", out)} == {"request %d", "job %d"}


@pytest.mark.parametrize("flags", [[], ["--batch"]])
def test_another_language_passes_a_format_with_a_ready_text(flags, out):
    record(out, PROGRAMS / "markers", "ready-texts", flags=flags)
    assert {(row["type"], row["format"], row["count"]) for row in rows("spans", out)} == {
        ("span", "GET /users/{name} %n%s", 3), ("flow", "mail to {name}", 3),
        ("span", "parse %d", 3)}
