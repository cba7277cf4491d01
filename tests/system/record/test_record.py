"""cvviz record and cvviz run."""
import configparser
import os
import random
import re
import signal
import subprocess
from pathlib import Path

import pytest

from emitter import descendants, is_running, record_with_loss
from product import (CVVIZ, MARKERS, PRIVILEGE, WEATHER, WEATHER_PROVIDERS, cvviz, record,
                     record_command, report, rows, run, summary, wait_until)


def start_recording(out, script, **options):
    """Returns once the script runs. It has printed its LTTng home, which is kept as `home`."""
    command = record_command(out, "sh", "-c", f"echo $LTTNG_HOME; {script}", **options)
    recorder = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                                stderr=subprocess.PIPE, text=True, process_group=0)
    recorder.home = Path(recorder.stdout.readline().strip())
    recorder.family = descendants(recorder.pid)
    assert "lttng-sessiond" in recorder.family.values() and recorder.home.is_dir()
    return recorder


def pid_of(recorder, name):
    return next(pid for pid, found in recorder.family.items() if found == name)


def assert_nothing_is_left(recorder):
    assert not [name for pid, name in recorder.family.items() if is_running(pid)]
    assert not recorder.home.exists()


@pytest.mark.scheduler
def test_run_shows_a_program_that_we_did_not_write(tmp_path):
    words = random.Random(1).choices([f"word{n} " for n in range(5000)], k=1_500_000)
    (tmp_path / "input").write_text("".join(words))
    done = cvviz("run", *PRIVILEGE, "--no-view", "--", "xz", "-T4", "-k", "input", cwd=tmp_path,
                 env={**os.environ, "XZ_OPT": "-1"})
    assert "xz -T4 -k input" in done.stdout and re.search(r"execution +\d", done.stdout)
    run("xz", "--test", tmp_path / "input.xz")
    threads = rows("threads", tmp_path / "cvviz-xz-1")
    assert len(threads) >= 3
    assert all(thread["name"] == "xz" and thread["execution_ns"] > 0 for thread in threads)


@pytest.mark.scheduler
def test_stock_babeltrace2_prints_both_traces_in_raw_time_order(weather):
    printed = run("babeltrace2", "--clock-cycles", weather).stdout
    times = [int(time) for time in re.findall(r"^\[(\d+)\]", printed, re.M)]
    assert times == sorted(times)
    assert "sched_switch: " in printed and printed.count("cvmarkers:span_enter_") == 16


@pytest.mark.scheduler
def test_children_are_followed_and_the_tracer_is_hidden(out):
    record(out, "sh", "-c", f"'{WEATHER}' 1 1; sleep 0.01; true")
    assert [row["name"] for row in rows("threads", out)] == ["sh", "weather", "worker 0", "sleep"]
    everything = rows("threads", out, "--show-tracer")
    assert {"cvviz", "weather-ust"} <= {r["name"] for r in everything if r["role"] == "tracer"}


@pytest.mark.scheduler
def test_a_thread_that_calls_exec_stays_one_thread(out):
    record(out, MARKERS, "exec")
    old_leader, survivor = rows("threads", out)
    assert survivor["tid"] == survivor["pid"] == old_leader["pid"]
    assert survivor["unknown_ns"] == 0
    assert {row["thread"] for row in rows("markers", out)} == {survivor["thread"]}


def test_the_manifest_has_the_command_and_the_cores(out):
    cpu = min(os.sched_getaffinity(0))
    run("taskset", "-c", cpu, *record_command(out, "echo", "a b"))
    manifest = configparser.ConfigParser()
    manifest.read(out / "manifest.ini")
    assert manifest["recording"]["version"] == "2" and "cpu_quota" in manifest["machine"]
    facts = summary(out)
    assert (facts["command"], facts["affinity"]) == ("echo 'a b'", str(cpu))
    assert (facts["allowed"], facts["online"]) == (1, os.cpu_count())


def test_the_program_keeps_its_streams_signals_and_status(out):
    script = "cat; echo err >&2; grep SigBlk /proc/self/status; ls /proc/self/fd; exit 7"
    done = record(out, "sh", "-c", script, input="in\n", status=7)
    assert done.stdout == run("sh", "-c", script, input="in\n", status=7).stdout
    assert "err\n" in done.stderr and summary(out)["exit_status"] == 7


@pytest.mark.parametrize("program, status, cause", [("no-such-program", 127, "not found"),
                                                    ("/etc/passwd", 126, "Permission denied")])
def test_a_program_that_cannot_run_leaves_nothing(out, program, status, cause):
    assert cause in record(out, program, status=status).stderr
    assert not out.exists()


@pytest.mark.parametrize("flags, cause", [(["--duration", "5"], "with a unit"),
                                          (["--buffer-size", "big"], "such as 512K"),
                                          (["--nonsense"], "--help")])
def test_bad_usage_is_the_recorders_own_failure(out, flags, cause):
    assert cause in record(out, "true", flags=flags, status=125).stderr


@pytest.mark.root
@pytest.mark.parametrize("has_system_daemon", [False, True])
def test_lttng_lists_the_programs_libraries_only_if_another_session_can_want_them(
        out, has_system_daemon):
    socket = "mkdir /run/lttng; touch /run/lttng/client-lttng-sessiond; " * has_system_daemon
    printed = record(out, "sh", "-c", "echo $LTTNG_UST_WITHOUT_BADDR_STATEDUMP", under=[
        "unshare", "--mount", "sh", "-ec", f'mount -t tmpfs none /run; {socket} exec "$@"', "sh"])
    assert printed.stdout == ("\n" if has_system_daemon else "1\n")


def test_a_bad_provider_file_stops_before_the_launch(out, tmp_path):
    (tmp_path / "bad").write_text("[App]\nimportance = urgent\n")
    done = record(out, "touch", tmp_path / "ran", flags=["--providers", tmp_path / "bad"],
                  status=125)
    assert f"{tmp_path}/bad:2: expected importance to be low, normal" in done.stderr
    assert not (tmp_path / "ran").exists() and not out.exists()


def test_the_provider_file_is_stored_in_canonical_form(out):
    out.mkdir()
    record(out, "true", flags=["--providers", WEATHER_PROVIDERS], umask=0)
    assert (out / "providers.ini").stat().st_mode & 0o777 == 0o600
    assert (out / "providers.ini").read_text().endswith("importance = high\ncategories = 0-1\n")
    assert any("[WeatherApp] matched no" in text for text in report("summary", out)["warnings"])


def test_a_recording_is_never_overwritten(tmp_path):
    for word in ("first", "second"):
        cvviz("record", "echo", word, cwd=tmp_path)
    assert "overwrites nothing" in record(tmp_path / "cvviz-echo-1", "true", status=125).stderr
    assert summary(tmp_path / "cvviz-echo-1")["command"] == "echo first"
    assert "echo second" in cvviz("report", "summary", cwd=tmp_path).stdout


def test_two_recordings_at_once_into_a_private_directory(tmp_path):
    tmp_path.chmod(0o700)
    outs = {workers: tmp_path / f"with {workers} ü" for workers in (1, 3)}
    recorders = [start_recording(out, f"read go; '{WEATHER}' {workers} 1")
                 for workers, out in outs.items()]
    for recorder in recorders:
        print("go", file=recorder.stdin, flush=True)
    for recorder, (workers, out) in zip(recorders, outs.items()):
        recorder.communicate(timeout=60)
        assert recorder.returncode == 0 and summary(out)["spans"] == 4 * workers
        assert {path.stat().st_uid for path in out.rglob("*")} == {os.geteuid()}
        assert out.stat().st_mode & 0o777 == 0o700
        assert_nothing_is_left(recorder)


@pytest.mark.root
def test_no_file_is_left_in_shared_memory(out):
    script = 'mount -t tmpfs none /dev/shm && "$@" >&2 && ls -A /dev/shm'
    done = run("unshare", "--mount", "sh", "-c", script, "sh", *record_command(out, WEATHER))
    assert done.stdout == "" and summary(out)["spans"] == 16


@pytest.mark.parametrize("send", [os.kill, os.killpg])
def test_ctrl_c_ends_the_recording_cleanly(out, send):
    recorder = start_recording(out, f"'{MARKERS}' forms; echo; exec sleep 60")
    recorder.stdout.readline()
    wait_until(lambda: "sleep" in descendants(recorder.pid).values())
    send(recorder.pid, signal.SIGINT)
    recorder.communicate(timeout=30)
    assert recorder.returncode == 128 + signal.SIGINT
    assert summary(out)["markers"] == 24
    assert_nothing_is_left(recorder)


def test_duration_ends_even_a_program_that_ignores_sigterm(out):
    recorder = start_recording(out, "trap '' TERM; sleep 60", flags=["--duration", "300ms"])
    recorder.communicate(timeout=30)
    assert recorder.returncode == 0
    facts = summary(out)
    assert facts["exit_status"] == 128 + signal.SIGKILL and facts["duration_ns"] >= 300_000_000
    assert_nothing_is_left(recorder)


def test_a_program_that_becomes_a_daemon_is_followed(out):
    record(out, MARKERS, "daemon")
    assert [row["text"] for row in rows("markers", out)] == ["in the daemon"]


def test_children_that_linger_are_waited_for_only_on_request(tmp_path):
    script = "sleep 3.5 >/dev/null 2>&1 &"
    assert "--wait-children" in record(tmp_path / "a", "sh", "-c", script).stderr
    record(tmp_path / "b", "sh", "-c", script, flags=["--wait-children"])
    assert summary(tmp_path / "b")["duration_ns"] >= 3_500_000_000


def test_a_child_that_the_recorder_inherits_is_left_alone(out):
    done = record(out, "sleep", 60, flags=["--duration", "100ms"],
                  under=["sh", "-c", 'sleep 60 >/dev/null 2>&1 & echo $!; exec "$@"', "sh"])
    inherited = int(done.stdout)
    assert is_running(inherited)
    os.kill(inherited, signal.SIGKILL)


def test_a_killed_recorder_takes_its_daemon_along(out):
    recorder = start_recording(out, f"'{MARKERS}' forms; echo; read go")
    recorder.stdout.readline()
    recorder.kill()
    recorder.communicate(timeout=30)
    wait_until(lambda: not any(map(is_running, recorder.family)))
    assert_nothing_is_left(recorder)
    read = report("markers", out)
    assert len(read["rows"]) == 24 and "not finished" in " ".join(read["warnings"])


def test_a_stalled_daemon_meets_a_deadline(out):
    recorder = start_recording(out, f"'{MARKERS}' ready-texts; echo marked; read go")
    recorder.stdout.readline()
    os.kill(pid_of(recorder, "lttng-sessiond"), signal.SIGSTOP)
    assert "did not answer in time" in recorder.communicate("\n", timeout=60)[1]
    assert recorder.returncode == 0
    assert_nothing_is_left(recorder)


def test_lost_markers_are_counted_exactly(out):
    said = record_with_loss(out, 300_000)
    read = report("channels", out)
    lost = int(re.search(r"(\d+) marker events were lost", " ".join(read["warnings"]))[1])
    assert sum(row["markers"] for row in read["rows"]) + lost == 600_000
    assert f"{lost} marker events were lost" in said and "--buffer-size 8M" in said


def test_help_lists_the_options():
    assert "--buffer-size" in run(CVVIZ, "record", "--help").stdout
