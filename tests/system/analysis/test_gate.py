"""cvviz record --repeat, and cvviz diff as a gate. Verdicts are tested on saved recordings."""
import json
import shutil
import signal
import statistics
import subprocess

import pytest

from diagnosis import saved
from product import (PROGRAMS, cvviz, documented_block, record, record_command, report, run,
                     wait_until)

REQUESTS = "request %d"


def diff(before, after, *flags, status=0):
    done = cvviz("diff", before, after, "--format", "json", *flags, status=status)
    return json.loads(done.stdout)["rows"], done.stderr


@pytest.fixture
def folder(tmp_path):
    def make(name, *recordings):
        for number, recording in enumerate(recordings):
            shutil.copytree(saved(recording), tmp_path / name / f"run-{number}")
        return tmp_path / name

    return make


def test_repeat_makes_a_folder_of_runs_that_diff_takes(out, tmp_path):
    (tmp_path / "input").write_text("line\n")
    with open(tmp_path / "input") as given:
        done = record(out, "sh", "-c", "cat; echo {}", flags=["--repeat", 3], stdin=given)
    assert done.stdout == "line\n{}\n" * 3
    assert sorted(path.name for path in out.iterdir()) == ["run-1", "run-2", "run-3"]
    wall = diff(out, out, "--fail-over", "0", "--show-tracer")[0][0]
    assert (wall["before_runs"], wall["after_runs"], wall["verdict"]) == (3, 3, "pass")
    assert wall["before_ns"] == statistics.median(
        report("states", path)["duration_ns"] for path in out.iterdir())
    assert wall["change_low_percent"] < 0 == wall["change_percent"] < wall["change_high_percent"]


def test_repeat_stops_at_a_run_that_fails_with_its_status(out, tmp_path):
    done = record(out, "sh", "-c", "mkdir once || exit 7", flags=["--repeat", 3], cwd=tmp_path,
                  status=7)
    assert "stopped at run 2" in done.stderr and len(list(out.iterdir())) == 2
    record(tmp_path / "none", "./missing", flags=["--repeat", 2], status=127)
    assert not (tmp_path / "none").exists()


def test_an_interrupted_repeat_is_no_success(out, tmp_path):
    command = record_command(out, "sh", "-c", "touch began; exec sleep 100", flags=["--repeat", 9])
    with subprocess.Popen(command, cwd=tmp_path) as recorder:
        wait_until((tmp_path / "began").exists)
        recorder.send_signal(signal.SIGTERM)
    assert recorder.returncode > 0 and len(list(out.iterdir())) == 1


@pytest.mark.parametrize("words, message", [
    ("--repeat 0 true", "1 to 1000"), ("--repeat 2 --ring 8M true", "no --ring"),
    ("--repeat 2 --all", "add --duration")])
def test_repeat_refuses_what_it_cannot_do(words, message, tmp_path):
    assert message in cvviz("record", *words.split(), cwd=tmp_path, status=125).stderr
    assert list(tmp_path.iterdir()) == []


def test_a_p99_that_grew_fails_while_the_wall_time_passes():
    before, after = saved("tail-latency-fixed"), saved("tail-latency")
    found, said = diff(before, after, "--fail-over", "60", "--measure", "wall", "--measure",
                       f"p99:{REQUESTS}", "--measure", f"p50:{REQUESTS}", status=3)
    assert {row["section"]: row["verdict"] for row in found if row["gated"]} == {
        "wall": "pass", "p50": "pass", "p99": "fail"}
    assert f'the p99 of "{REQUESTS}" grew by' in said
    assert "p99 of spans" in cvviz("diff", before, after, "--fail-over", "60").stdout


def test_the_cpu_time_can_be_gated():
    pair = saved("tail-none"), saved("tail-varied")
    assert "the CPU time grew" in diff(*pair, "--fail-over", "200", "--measure", "cpu", status=3)[1]
    diff(*pair, "--fail-over", "200")


@pytest.mark.parametrize("before, after, measure", [
    ("cpu-competition-fixed", "cpu-competition", "wall"),
    ("tail-none", "tail-rival", f"p99:{REQUESTS}")])
def test_it_cannot_tell_where_another_process_accounts_for_the_change(before, after, measure):
    found, said = diff(saved(before), saved(after), "--fail-over", "25", "--measure", measure,
                       status=4)
    assert [row["verdict"] for row in found if row["gated"]] == ["cannot tell"]
    assert "cannot tell" in said and "other processes" in said


def test_it_cannot_tell_where_the_spread_accounts_for_the_change(folder):
    before = folder("before", "hang-fixed", "tail-none", "tail-varied")
    after = folder("after", "hang-fixed", "tail-varied", "tail-varied")
    found, said = diff(before, after, "--fail-over", "10", status=4)
    assert found[0]["change_low_percent"] < 0 and found[0]["change_percent"] > 10
    assert "the spread between runs" in said


def test_one_spoiled_run_does_not_hide_a_change(folder):
    before = folder("before", *["tail-none"] * 4, "tail-varied")
    found, _ = diff(before, folder("after", *["tail-varied"] * 5), "--fail-over", "10", status=3)
    assert found[0]["change_low_percent"] > 10


def test_a_measure_that_is_missing_never_passes():
    marked, plain = saved("tail-none"), saved("true")
    gate = ["--fail-over", "10", "--measure"]
    assert REQUESTS in cvviz("diff", marked, marked, *gate, "p99:reqest", status=1).stderr
    assert "one side only" in diff(marked, plain, *gate, f"p99:{REQUESTS}", status=4)[1]
    for measure in ("p99", "p99:", "p90:x", "wall:x", ""):
        assert "--measure expects" in cvviz("diff", marked, marked, *gate, measure, status=2).stderr


def test_markdown_is_a_short_comment(folder):
    before, after = folder("a", *["tail-latency-fixed"] * 2), folder("b", *["tail-latency"] * 2)
    text = cvviz("diff", before, after, "--format", "markdown", "--fail-over", "10", "--measure",
                 f"p99:{REQUESTS}", status=3).stdout
    assert text.startswith("### Performance: failed\n") and len(text.splitlines()) < 20
    assert f"| p99 of `{REQUESTS}` |" in text and "New: tail-latency, `prices_lock`" in text


def test_a_programs_text_stays_text_in_markdown(out):
    record(out, PROGRAMS / "markers", "span", "a|b `@all` <img>\n# x")
    text = cvviz("diff", out, out, "--format", "markdown", "--measure", "p50:a|b `@all` <img>\n# x")
    assert "| p50 of `` a\\|b `@all` <img>\\n# x `` |" in text.stdout


@pytest.mark.scheduler
def test_the_guides_job_runs(prefix, tmp_path):
    script = documented_block("docs/guides/ci.md", "set -eu")
    for side in ("base", "head"):
        (tmp_path / side).mkdir()
        (tmp_path / side / "bench").write_text(
            f'#!/bin/sh\nexec {PROGRAMS}/markers span "request 1"\n')
        (tmp_path / side / "bench").chmod(0o755)
    done = run("env", f"PATH={prefix}/bin:/usr/bin:/bin", "RUNS=2", "sh", "-c", script,
               cwd=tmp_path, status=None)
    comment = (tmp_path / "comment.md").read_text()
    assert done.returncode == 3 * comment.startswith("### Performance: failed"), done.stderr
    assert "| p99 of `request 1` |" in comment and "Medians of 2 runs" in comment
