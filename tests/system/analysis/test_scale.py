"""cvviz scale: its runs, its folder and its verdict.

sharing.c counts its work in CPU time, so the verdicts on it hold on a busy machine. The thresholds
are tested on scripted timelines, in tests/unit/analysis/test-speedup.c.
"""
import csv
import io
import json
import os
import pty
import signal
import subprocess
from pathlib import Path

import pytest

from diagnosis import Diagnosis, saved
from product import CVVIZ, NOBODY, PRIVILEGE, SOURCE, cvviz, report, rows, run, summary, wait_until


@pytest.fixture(scope="module")
def sharing(tmp_path_factory):
    program = tmp_path_factory.mktemp("build") / "sharing"
    run("cc", "-g", "-O1", "-pthread", SOURCE / "tests/programs/sharing.c", "-o", program)
    return program


def scale(out, threads, *command, flags=(), **options):
    return cvviz("scale", *PRIVILEGE, "-o", out, "--threads", threads, *flags, "--", *command,
                 **options)


def measure(out, threads, *command, flags=()):
    return json.loads(scale(out, threads, *command, flags=["--format", "json", *flags]).stdout)


def section(read, name):
    return [row for row in read["rows"] if row["section"] == name]


def test_each_count_is_put_in_every_place_and_recorded(out):
    done = scale(out, "10,2,1,2", "env", "N={}", "sh", "-c", "echo $N -T{}x{}")
    assert done.stdout.splitlines()[:3] == ["1 -T1x1", "2 -T2x2", "10 -T10x10"]
    assert sorted(os.listdir(out)) == ["threads-01", "threads-02", "threads-10"]
    assert summary(out / "threads-10")["command"].startswith("env N=10 ")


@pytest.mark.scheduler
def test_the_figures_are_those_of_the_recordings(out, sharing):
    read = measure(out, "2,4", sharing, "divided", "{}")
    first, second = section(read, "run")
    assert (read["report"], first["speedup"], second["ideal_speedup"]) == ("scale", 1, 2)
    assert second["speedup"] == pytest.approx(first["wall_ns"] / second["wall_ns"], rel=1e-3)
    assert second["efficiency_percent"] == pytest.approx(50 * second["speedup"], rel=1e-3)
    for row in first, second:
        threads = report("threads", row["directory"])
        assert (threads["capture"], len(threads["rows"])) == ("full", row["threads"])
        assert row["wall_ns"] == threads["duration_ns"]
        assert row["cpu_ns"] == sum(thread["execution_ns"] for thread in threads["rows"])


@pytest.mark.scheduler
def test_each_run_has_its_first_finding(out, sharing):
    contended = section(measure(out, "1,4", sharing, "locked", "{}"), "run")[1]
    finding = rows("findings", contended["directory"])[0]
    assert (contended["pattern"], contended["subject"]) == (finding["pattern"], finding["subject"])


@pytest.mark.scheduler
def test_growing_work_is_inflation_and_names_its_function(out, sharing):
    read = measure(out, "1,2,3", sharing, "repeated", "{}")
    finding, = section(read, "finding")
    assert (finding["pattern"], finding["threads"]) == ("work-inflation", 3)
    assert finding["subject"] == section(read, "function")[0]["subject"] == "burn"
    assert finding["lost_ns"] > 0 and finding["from_ns"] < finding["to_ns"]
    assert "in burn" in finding["evidence"]
    assert "false sharing" in finding["advice"] and "memory bandwidth" in finding["advice"]
    assert ("SMT" in finding["advice"]) == (summary(finding["directory"])["siblings"] != "none")


@pytest.mark.parametrize("suffix, is_inflated", [("", True), ("-fixed", False)])
def test_false_sharing_shows_only_as_cpu_time_that_grows(suffix, is_inflated):
    """On saved recordings, since its cost depends on where the host puts the two cores."""
    one, two = (saved(f"work-inflation-{threads}{suffix}") for threads in (1, 2))
    Diagnosis(two).is_clean()
    changes = json.loads(cvviz("diff", one, two, "--format", "json").stdout)["rows"]
    counting, = (row for row in changes
                 if (row["section"], row["name"]) == ("function", "count_events"))
    assert (counting["change_percent"] >= 50) == is_inflated


@pytest.mark.scheduler
def test_spinning_in_a_lock_is_not_inflation(out, sharing):
    read = measure(out, "1,3", sharing, "spinning", "{}")
    spinning = section(read, "run")[1]
    assert spinning["useful_cpu_ns"] < spinning["cpu_ns"] and section(read, "finding") == []


@pytest.mark.scheduler
def test_the_text_has_both_plots_and_is_silent_without_growth(tmp_path, sharing):
    grown, level = (scale(tmp_path / mode, "1,2", sharing, mode, "{}").stdout
                    for mode in ("repeated", "divided"))
    assert "work-inflation: burn" in grown and "inflation" not in level
    bars = [line for line in grown.splitlines() if "#" in line]
    assert len(bars) == 4 and all(line.count("|") == 1 for line in bars)
    assert bars[2].endswith("#|") and "|#" in bars[3]


def test_runs_that_were_cut_short_are_not_judged(out):
    read = measure(out, "1,2", "sleep", "10{}", flags=["--duration", "100ms"])
    assert [row["speedup"] for row in read["rows"]] == [None, None]
    assert "--duration ended the run with 2 threads" in " ".join(read["warnings"])


def test_the_programs_output_stays_out_of_csv(out):
    done = scale(out, "1,2", "echo", "noise {}", flags=["--format", "csv"])
    assert [row["threads"] for row in csv.DictReader(io.StringIO(done.stdout))] == ["1", "2"]
    assert "noise 1" in done.stderr and "noise 2" in done.stderr


def test_each_run_reads_a_file_on_standard_input_afresh(out, tmp_path):
    (tmp_path / "input").write_text("abc")
    with open(tmp_path / "input") as file:
        assert scale(out, "1,2", "head", "-c{}", stdin=file).stdout.startswith("aabTHREADS")


def test_the_default_folder_is_not_the_newest_recording(tmp_path):
    cvviz("record", "true", cwd=tmp_path)
    for _ in range(2):
        cvviz("scale", "--threads", "1", "true", "{}", cwd=tmp_path)
    assert sorted(os.listdir(tmp_path)) == ["cvviz-true-1", "cvviz-true-scale-1",
                                            "cvviz-true-scale-2"]
    assert "cvviz-true-1" in cvviz("report", "summary", cwd=tmp_path).stdout


def test_a_failing_run_stops_it(out):
    done = scale(out, "1,2,3", "test", "{}", "=", "1", status=1)
    assert "run with 2 threads: test exited with status 1" in done.stderr and done.stdout == ""
    assert sorted(os.listdir(out)) == ["threads-1", "threads-2"]


def test_a_missing_program_leaves_nothing(out):
    assert "command not found" in scale(out, "1,2", "./missing", "{}", status=1).stderr
    assert not out.exists()


def test_it_overwrites_nothing(tmp_path):
    (tmp_path / "mine").touch()
    assert "overwrites nothing" in scale(tmp_path, "1", "true", "{}", status=1).stderr
    assert os.listdir(tmp_path) == ["mine"]


@pytest.mark.parametrize("how", ["Ctrl-C", "SIGTERM"])
def test_an_interruption_ends_it_cleanly(out, tmp_path, how):
    keyboard, terminal = pty.openpty()
    pid = tmp_path / "pid"
    # The program takes it well, so its status does not tell that the run was cut short.
    script = f"trap 'exit 0' INT TERM; echo $$ >{pid}; while :; do sleep 0.0{{}}; done"
    with subprocess.Popen(["setsid", "--ctty", CVVIZ, "scale", "-o", out, "--threads", "1,2", "--",
                           "sh", "-c", script], stdin=terminal, stderr=subprocess.PIPE,
                          text=True) as process:
        program = wait_until(lambda: pid.exists() and pid.read_text().strip())
        if how == "Ctrl-C":
            os.write(keyboard, b"\x03")
        else:
            process.send_signal(signal.SIGTERM)
        errors = process.communicate(timeout=30)[1]
    os.close(keyboard)
    os.close(terminal)
    assert process.returncode == 1 and "interrupted" in errors
    assert os.listdir(out) == ["threads-1"] and not Path("/proc", program).exists()
    assert "not finished" not in " ".join(report("summary", out / "threads-1")["warnings"])


@pytest.mark.root
def test_under_plain_sudo_every_run_is_full_and_the_callers(prefix, public):
    caller = {"PATH": "/usr/bin:/bin", "SUDO_UID": str(NOBODY), "SUDO_GID": str(NOBODY)}
    done = run(prefix / "bin/cvviz", "scale", "--threads", "1,2", "env", "N={}", "id", "-u",
               cwd=public, env=caller)
    assert done.stdout.split()[:2] == [str(NOBODY)] * 2
    assert {path.stat().st_uid for path in public.rglob("*")} == {NOBODY}
    assert [summary(path)["capture"] for path in public.glob("*/threads-*")] == ["full", "full"]


@pytest.mark.parametrize("arguments, hint", [
    (["--threads", "1,2", "true"], "write {}"),
    (["true", "{}"], "--threads"),
    (["--threads", "1,2"], "name the program"),
    (["--threads", "1", "--format", "xml", "true", "{}"], "--format"),
    *((["--threads", counts, "true", "{}"], "--threads") for counts in ("", "0", "1,,2", "1-4")),
])
def test_bad_usage_records_nothing(tmp_path, arguments, hint):
    assert hint in cvviz("scale", *arguments, cwd=tmp_path, status=2).stderr
    assert os.listdir(tmp_path) == []
