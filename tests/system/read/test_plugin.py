"""The plugin, under the stock babeltrace2 command."""
import collections
import re

import pytest

from product import BUILD, SOURCE, documented_block, rows, run
from sanitizers import BABELTRACE
from scripted_trace import ScriptedTrace

FILTER = "--component=flt.cvmarkers.timeline"
SWITCHES = 33000


def count_events(printed):
    return collections.Counter(re.findall(r"^\[.*?\] \(.*?\) (\w+): ", printed, re.M))


@pytest.mark.scheduler
def test_the_documented_command_prints_the_merged_and_filtered_timeline(weather, tmp_path):
    for name, target in {"build": BUILD, "examples": SOURCE / "examples",
                         "cvviz-weather-1": weather}.items():
        (tmp_path / name).symlink_to(target)
    command = documented_block("docs/reference/plugin.md", FILTER)
    printed = run("sh", "-c", command, cwd=tmp_path).stdout
    counts = count_events(printed)
    assert counts.pop("segment") > 30 and counts == {"span": 4, "flag": 1}
    assert printed.count('text = "Calculating Ground Temperature"') == 4

    totals = collections.Counter()
    for duration, tid, state in re.findall(
            r'segment: .*duration_ns = (\d+).* tid = (\d+).*state = "(\w+)"', printed):
        totals[int(tid), f"{state}_ns"] += int(duration)
    threads = {row["tid"]: row for row in rows("threads", weather)}
    assert {tid for tid, _ in totals} == set(threads)
    assert all(threads[tid][field] == total for (tid, field), total in totals.items())


@pytest.mark.scheduler
def test_the_process_parameter_takes_a_name_or_an_id(weather):
    def spans(value):
        printed = run(*BABELTRACE, weather, FILTER, f"--params=process={value}").stdout
        return count_events(printed)["span"]

    assert spans('"weather"') == spans(rows("threads", weather)[0]["pid"]) == 16
    assert spans('"other"') == 0


def test_the_timeline_can_be_written_as_ctf(weather, out):
    run(*BABELTRACE, weather, FILTER, "--output-format=ctf", f"--output={out}")
    counts = count_events(run("babeltrace2", out).stdout)
    assert (counts["span"], counts["flag"], counts["alert"]) == (16, 2, 1)


def test_a_long_timeline_is_whole_across_its_packets(tmp_path, out):
    script = ScriptedTrace()
    for _ in range(SWITCHES // 2):
        script.switch(0, 7)
        script.switch(7, 0)
    run(*BABELTRACE, script.write(tmp_path / "trace"), FILTER, "--output-format=ctf",
        f"--output={out}")
    counted = run("babeltrace2", out, "--component=sink.utils.counter", "--params=step=+0").stdout
    assert f" {SWITCHES - 1} Event messages" in counted and " 2 Packet end messages" in counted


def test_the_sink_writes_an_index_and_replaces_nothing_else(weather, tmp_path):
    def write(path, *before, **options):
        return run(*BABELTRACE, weather, *before, "--component=sink.cvmarkers.index",
                   f'--params=path="{path}"', **options)

    write(tmp_path / "index")
    assert b"Storm warning" in (tmp_path / "index").read_bytes()
    (tmp_path / "notes").write_text("mine")
    assert "not an index" in " ".join(write(tmp_path / "notes", status=1).stderr.split())
    assert "leave flt" in " ".join(write(tmp_path / "index", FILTER, status=1).stderr.split())


@pytest.mark.parametrize("params, cause", [("provider=x", "expected one of providers, process"),
                                           ('providers="/etc/passwd"', "/etc/passwd:1: expected")])
def test_a_bad_parameter_names_its_cause(weather, params, cause):
    done = run(*BABELTRACE, weather, FILTER, f"--params={params}", status=1)
    assert cause in " ".join(done.stderr.split())
