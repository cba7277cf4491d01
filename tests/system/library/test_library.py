"""libcvmarkers inside real programs."""
import collections
import os
import re
import signal
import uuid

import pytest

from plain_lttng import Daemon
from product import BUILD, MARKERS, SOURCE, WEATHER, WEATHER_PROVIDERS, record, report, rows, run
from sanitizers import IS_SANITIZED

DEFAULT_GUID = "8d4925ab-505a-483b-a7e0-6f824a07a6f0"
SILENT = "evaluated=0 span=0 enabled=0 high=0 errno=1\n"


def markers_of(out, mode, **options):
    record(out, MARKERS, mode, **options)
    return {row["text"]: row for row in rows("markers", out)}


def end(span):
    return span["start_ns"] + span["duration_ns"]


def test_it_needs_libc_alone():
    dynamic = run("readelf", "-d", BUILD / "libcvmarkers/.libs/libcvmarkers.so").stdout
    runtimes = {"libasan", "libubsan"} if IS_SANITIZED else set()
    assert set(re.findall(r"NEEDED.*\[(lib.*)\.so", dynamic)) == {"libc", *runtimes}


def test_lttng_is_loaded_only_on_request():
    def loads_lttng(**variables):
        environment = {**os.environ, "LD_DEBUG": "files", **variables}
        return "liblttng-ust" in run(MARKERS, "observe", env=environment).stderr

    assert not loads_lttng()
    assert not loads_lttng(CVMARKERS="off")
    assert loads_lttng(CVMARKERS="on")


def test_arguments_are_evaluated_only_when_someone_listens(out):
    assert run(MARKERS, "observe").stdout == SILENT
    assert run(MARKERS, "observe", env={**os.environ, "CVMARKERS": "on"}).stdout == SILENT
    heard = record(out, MARKERS, "observe").stdout
    assert heard == "evaluated=1 span=1 enabled=1 high=1 errno=1\n"


def test_the_provider_file_rejects_inside_the_program(out, tmp_path):
    (tmp_path / "p").write_text("[Tests]\nimportance = high\n")
    done = record(out, MARKERS, "observe", flags=["--providers", tmp_path / "p"])
    assert "span=0 enabled=0 high=1" in done.stdout
    assert not [text for text in report("summary", out)["warnings"] if "[Tests]" in text]


def test_a_bad_provider_file_does_not_stop_the_host(out, tmp_path):
    (tmp_path / "p").write_text("nonsense")
    done = record(out, "env", f"CVMARKERS_PROVIDERS={tmp_path / 'p'}", MARKERS, "observe")
    assert "span=1" in done.stdout


def test_cv_enable_stands_in_for_the_variable(out):
    record(out, "env", "-u", "CVMARKERS", MARKERS, "enable")
    assert [row["text"] for row in rows("markers", out)] == ["after"]


def test_every_form_of_every_call(out):
    record(out, MARKERS, "forms")
    kinds = [("span", "normal", 0), ("span", "low", 5), ("flag", "normal", 0), ("flag", "high", 6),
             ("message", "normal", 0), ("message", "critical", 7), ("alert", "critical", -1),
             ("scenario", "critical", 0)]
    texts = [("n=1", "n=%d"), ("n=2", "n=%d"), ("100%d", "100%d")]
    found = rows("markers", out)
    fields = ["type", "importance", "category", "text", "format"]
    assert [tuple(row[field] for field in fields) for row in found] == [
        kind + text for text in texts for kind in kinds]
    assert not any(row["open"] for row in found)
    assert found[0]["guid"] == str(uuid.uuid5(uuid.UUID(DEFAULT_GUID), "Tests"))


def test_spans_nest_overlap_and_cross_threads(out):
    spans = markers_of(out, "shapes")
    outer, inner, first, second = (spans[text] for text in ("outer", "inner", "first", "second"))
    assert outer["start_ns"] < inner["start_ns"] < end(inner) < end(outer)
    assert first["start_ns"] < second["start_ns"] < end(first) < end(second)
    assert spans["handed over"]["tid"] == outer["tid"]
    assert [text for text, span in spans.items() if span["open"]] == ["never left"]


def test_scenarios_pass_any_provider_file(out, tmp_path):
    (tmp_path / "p").write_text("[*]\nenabled = no\n")
    flags = ["--providers", tmp_path / "p"]
    record(out, MARKERS, "shapes", flags=flags)
    assert [row["text"] for row in rows("markers", out, *flags)] == ["phase 1"]


def test_long_texts_are_cut_at_a_character(out):
    record(out, MARKERS, "texts")
    found = rows("markers", out)
    cut = "€" * (8192 // 3) + "…"
    assert [row["text"] for row in found] == ["", cut, cut, "€" * 100]
    assert [found[0][key] for key in ("provider", "guid", "series")] == [
        "Default", DEFAULT_GUID, ""]


def test_a_forked_child_has_its_own_ids(out):
    markers = markers_of(out, "fork")
    assert markers["child"]["pid"] == markers["child"]["tid"] != markers["parent"]["pid"]
    assert end(markers["parent"]) > markers["reaped"]["start_ns"]


def test_a_killed_program_keeps_its_open_span(out):
    assert markers_of(out, "crash", status=128 + signal.SIGKILL)["last words"]["open"]


@pytest.mark.parametrize("language", ["c", "c++"])
def test_cvmarkers_disable_needs_no_library(tmp_path, language):
    (tmp_path / "main").write_text("""#include <cvmarkers.h>
int main(void) {
    int frame = 1;
    cv_series *series = cv_series_create(cv_writer_create(0, "a"), "b");
    CV_SPAN_SCOPE(series, "frame %d", frame);
    cv_span_leave(cv_scenario_enter("x"));
    cv_alert(series, "y");
    return cv_is_enabled(series);
}
""")
    run(*os.environ.get("CC", "cc").split(), "-x", language, "-Wall", "-Wextra", "-Wpedantic",
        "-Werror",
        "-DCVMARKERS_DISABLE", f"-I{SOURCE}/include", "main", "-o", "out", cwd=tmp_path)
    assert run(tmp_path / "out").stdout == ""


@pytest.fixture
def plain_session(public):
    """Records a command with the stock lttng command, on a daemon of the test's own."""
    def trace(command, *event_options, **variables):
        daemon.start_session(*event_options)
        run(command, env={**daemon.environment, "CVMARKERS": "on", **variables})
        return daemon.finish()

    with Daemon(public) as daemon:
        yield trace


def event_names(trace):
    return collections.Counter(re.findall(r"cvmarkers:(\w+):", run("babeltrace2", trace).stdout))


def test_a_plain_lttng_session_takes_the_documented_tracepoints(plain_session):
    trace = plain_session(WEATHER)
    assert event_names(trace) == {
        "span_enter_normal": 12, "span_leave_normal": 12, "span_enter_high": 4,
        "span_leave_high": 4, "flag_low": 1, "flag_critical": 1, "alert": 1}
    assert re.search(
        r'flag_low: .*{ pid = \d+, tid = \d+, pid_ns = \d+, '
        r'guid = "9f34bddd-eae4-40c9-b668-91d78fc0b316", '
        r'provider = "WeatherApp", series = "Simulation", category = 0, '
        r'text = "Iteration 0: time = 00:00", format = "Iteration %d: time = %02d:00" }',
        run("babeltrace2", trace).stdout)
    read = report("markers", trace)
    assert (read["capture"], len(read["rows"])) == ("imported", 19)


def test_importance_is_the_log_level(plain_session):
    assert event_names(plain_session(WEATHER, "--loglevel=WARNING")) == {
        "span_enter_high": 4, "span_leave_high": 4, "flag_critical": 1, "alert": 1}


def test_the_variable_names_a_provider_file(plain_session):
    trace = plain_session(WEATHER, CVMARKERS_PROVIDERS=str(WEATHER_PROVIDERS))
    assert len(rows("markers", trace)) == 5


def test_a_skipped_series_is_not_recorded(out, tmp_path):
    (tmp_path / "file").write_text("[WeatherApp]\nskip_series = Ground\n")
    record(out, WEATHER, 1, 1, flags=["--providers", tmp_path / "file"])
    assert {row["series"] for row in rows("channels", out)} == {"Simulation", "Atmosphere"}
