"""cvviz report and cvviz providers."""
import csv
import io
import json
import os
import shutil

import pytest

from product import MARKERS, STATES, WEATHER_PROVIDERS, cvviz, record, report, rows, summary

GROUND = "Calculating Ground Temperature"


@pytest.mark.parametrize("kind", ["summary", "threads", "markers", "channels", "segments",
                                  "utilization", "cores", "execution", "blocking", "preemption",
                                  "disk", "locks"])
def test_the_three_formats_show_one_table(weather, kind):
    # Real numbers stay the text that they were written as.
    document = json.loads(cvviz("report", kind, weather, "--format=json").stdout, parse_float=str)
    assert (document["schema"], document["report"], document["lost_events"]) == (1, kind, 0)
    assert document["cores"] == len(os.sched_getaffinity(0)) and document["duration_ns"] > 0

    def as_csv(value):
        if isinstance(value, list):
            return " < ".join(value)
        return "" if value is None else value if isinstance(value, str) else json.dumps(value)

    table = csv.DictReader(io.StringIO(cvviz("report", kind, weather, "--format=csv").stdout))
    assert list(table) == [{key: as_csv(value) for key, value in row.items()}
                           for row in document["rows"]]
    assert len(cvviz("report", kind, weather).stdout.splitlines()) > len(document["rows"])


@pytest.mark.scheduler
def test_channels_are_thread_provider_and_series(weather):
    assert [(r["name"], r["provider"], r["series"], r["markers"])
            for r in rows("channels", weather)] == [
        ("weather", "WeatherApp", "Simulation", 2),
        ("worker 0", "WeatherApp", "Ground", 4), ("worker 0", "WeatherApp", "Atmosphere", 4),
        ("worker 1", "WeatherApp", "Ground", 4), ("worker 1", "WeatherApp", "Atmosphere", 5)]


@pytest.mark.scheduler
def test_threads_are_chosen_by_name_id_and_process(weather):
    def names(*flags):
        return [row["name"] for row in rows("threads", weather, *flags)]

    main, first, _ = rows("threads", weather)
    assert names("--thread", "worker 1") == ["worker 1"]
    assert names("--thread", f"{first['tid']}#1", "--thread", "weather") == ["weather", "worker 0"]
    assert names("--hide", "worker*") == ["weather"]
    assert names("--process", main["pid"]) == names("--process", "weather") == names()
    assert summary(weather, "--hide", "worker 1")["markers"] == 10


def test_adjoining_ranges_add_up(weather):
    middle = f"{rows('markers', weather)[9]['start_ns']}ns"
    halves = rows("threads", weather, "--to", middle) + rows("threads", weather, "--from", middle)
    for whole in rows("threads", weather):
        for field in [f"{state}_ns" for state in STATES] + ["switches", "migrations"]:
            parts = [row[field] or 0 for row in halves if row["thread"] == whole["thread"]]
            assert sum(parts) == (whole[field] or 0)


def test_a_span_sets_the_range(weather):
    third = [row for row in rows("markers", weather) if row["text"] == GROUND][2]
    document = report("markers", weather, "--span", f"{GROUND}#3")
    assert (document["from_ns"], document["duration_ns"]) == (third["start_ns"],
                                                              third["duration_ns"])
    assert {row["text"] for row in document["rows"]} == {GROUND}


def test_a_section_renames_its_provider_and_an_idle_one_is_named(weather, tmp_path):
    (tmp_path / "p").write_text(WEATHER_PROVIDERS.read_text().replace("[WeatherApp]", "[Sky]")
                                + "[Typo]\n")
    document = report("channels", weather, "--providers", tmp_path / "p")
    assert {row["provider"] for row in document["rows"]} == {"Sky"}
    assert len([text for text in document["warnings"] if "matched no provider" in text]) == 1
    assert "[Typo]" in cvviz("report", "summary", weather, "--providers", tmp_path / "p").stdout


@pytest.mark.parametrize("arguments, status, cause", [
    (["nonsense"], 2, "Choose from: summary"),
    (["threads", "--format", "xml"], 2, "text, csv or json"),
    (["blocking", "--state", "busy"], 2, "Choose from: execution"),
    (["locks", "--state", "io"], 2, "takes no --state"),
    (["execution", "--noise", "lots"], 2, "from 0 to 100"),
    (["threads", "--from", "3"], 2, "with a unit"),
    (["threads", "--from", "2ms", "--to", "1ms"], 2, "is after"),
    (["threads", "--from", "1h"], 1, "outside the recording"),
    (["threads", "--thread", "nobody at all"], 1, "matches nothing"),
    (["threads", "--span", f"{GROUND}#5"], 1, "is #4"),
    (["threads", "--providers", "/nowhere"], 1, "/nowhere: cannot read"),
])
def test_a_mistake_names_its_cause(weather, arguments, status, cause):
    assert cause in cvviz("report", *arguments, weather, status=status).stderr


def test_what_is_no_recording_is_refused(tmp_path):
    assert "no recording here" in cvviz("report", "summary", cwd=tmp_path, status=1).stderr
    assert "no readable trace" in cvviz("report", "summary", tmp_path, status=1).stderr
    assert "No such file" in cvviz("report", "summary", tmp_path / "x", status=1).stderr


def test_the_programs_text_stays_text(out):
    record(out, MARKERS, "hostile")
    assert rows("markers", out)[0]["text"] == '=1+1,"</script>\n\033[2J\ufffd'
    for kind in ("markers", "threads"):
        for form in ("text", "csv", "json"):
            assert "\033" not in cvviz("report", kind, out, "--format", form).stdout
    assert "\"'=1+1," in cvviz("report", "markers", out, "--format", "csv").stdout


def test_providers_shows_the_file_as_understood(tmp_path):
    (tmp_path / "p").write_text("[App]\ncategories = 100-200, 1, 0\n[*]\nenabled = no\n")
    document = json.loads(cvviz("providers", tmp_path / "p", "--format", "json").stdout)
    assert (document["schema"], document["report"]) == (1, "providers")
    assert document["rows"] == [
        {"name": "App", "guid": None, "enabled": True, "importance": "low",
         "categories": "0-1,100-200", "skip_series": None},
        {"name": "*", "guid": None, "enabled": False, "importance": "low", "categories": "all",
         "skip_series": None}]
    (tmp_path / "p").write_text("[App]\n\ncolour = red\n")
    assert "p:3: unknown key" in cvviz("providers", tmp_path / "p", status=1).stderr


def contents(directory):
    return {path: path.read_bytes() for path in directory.rglob("*") if path.is_file()}


@pytest.fixture
def copy(weather, out):
    return shutil.copytree(weather, out)


def test_a_cut_stream_is_read_to_its_last_whole_packet(copy):
    for stream in copy.glob("markers/**/markers_?"):
        stream.write_bytes(stream.read_bytes() + stream.read_bytes()[:1000])
    before = contents(copy)
    document = report("markers", copy)
    assert len(document["rows"]) == 19 and "last 1000 of" in " ".join(document["warnings"])
    assert contents(copy) == before


@pytest.mark.parametrize("size", [0, 20, 3000, 5000, 9000])
def test_cut_metadata_gives_an_answer_and_no_hang(copy, size):
    os.truncate(next(copy.glob("markers/**/metadata")), size)
    document = report("threads", copy)
    assert any("markers/ust" in text for text in document["warnings"])


def test_a_newer_format_is_refused_by_name(copy):
    manifest = copy / "manifest.ini"
    manifest.write_text(manifest.read_text().replace("version=2", "version=99"))
    assert "format version 99" in cvviz("report", "summary", copy, status=1).stderr


def test_the_index_is_a_cache_that_is_rebuilt_and_pruned(copy, weather, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    expected = rows("markers", copy, "--no-cache")
    assert not list(tmp_path.glob("cache/**/*.index"))
    assert rows("markers", copy) == expected
    index, = tmp_path.glob("cache/**/*.index")
    os.truncate(index, 5000)
    assert rows("markers", copy) == expected
    shutil.rmtree(copy / "markers")
    assert rows("markers", copy) == []
    shutil.rmtree(copy)
    rows("markers", weather)
    assert not index.exists()
