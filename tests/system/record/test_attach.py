"""Recording what already runs."""
import contextlib
import shutil
import signal
import subprocess
import uuid
from pathlib import Path

import pytest

from background import count_sleeps
from product import CVVIZ, PRIVILEGE, STATES, cvviz, report, rows, run, summary, wait_until
from users import AS_USER, IN_PID_NAMESPACE, USER, USERS_LEVEL, as_sudoer

LEVELS = [pytest.param("full", marks=pytest.mark.scheduler),
          pytest.param("process", marks=pytest.mark.skipif(
              USERS_LEVEL != "process", reason="kernel.perf_event_paranoid is above 2")),
          "sampled"]
BRIEFLY = ["--duration", "300ms"]


@contextlib.contextmanager
def running(*command, threads=1):
    with subprocess.Popen([str(word) for word in command], stdout=subprocess.PIPE) as process:
        try:
            wait_until(lambda: len(list(Path(f"/proc/{process.pid}/task").iterdir())) >= threads)
            yield process
        finally:
            process.kill()


def tids_of(pid):
    return {int(task.name) for task in Path(f"/proc/{pid}/task").iterdir()}


def names_of(pid):
    return {path.read_text().strip() for path in Path(f"/proc/{pid}/task").glob("*/comm")}


def states_of(pid):
    return {(task / "stat").read_text().rsplit(")", 1)[1][1]
            for task in Path(f"/proc/{pid}/task").iterdir()}


def is_deadlocked(pid):
    """All three threads are in futex(), and the workers at different words."""
    calls = [(task / "syscall").read_text().split() for task in Path(f"/proc/{pid}/task").iterdir()]
    return len({call[0] for call in calls}) == 1 and len({tuple(call[:2]) for call in calls}) == 3


@pytest.fixture(scope="module")
def hung(programs):
    with running(*AS_USER, programs / "deadlock", threads=3) as process:
        wait_until(lambda: is_deadlocked(process.pid) and states_of(process.pid) == {"S"})
        yield process


def attach(directory, wanted, *flags, **options):
    return cvviz("record", *PRIVILEGE, "-o", directory, "--pid", wanted, *flags, **options)


def assert_shows_the_deadlock(directory):
    first = rows("findings", directory)[0]
    assert first["pattern"] == "deadlock"
    assert "checking_lock" in first["subject"] and "savings_lock" in first["subject"]
    waits = rows("segments", directory)
    assert [row["state"] for row in waits] == ["synchronization"] * 3
    assert sorted(row["stack"].count("transfer") for row in waits) == [0, 1, 1]


@pytest.mark.parametrize("level", LEVELS)
def test_a_hung_process_shows_its_deadlock(hung, prefix, public, level):
    user = PRIVILEGE if level == "full" else []
    done = run(*([] if level == "full" else AS_USER), prefix / "bin/cvviz", "record", *user,
               "--capture", level, "--pid", hung.pid, *BRIEFLY, cwd=public)
    assert "CVMARKERS=on" in done.stderr
    assert_shows_the_deadlock(public / "cvviz-deadlock-1")
    assert hung.poll() is None and states_of(hung.pid) == {"S"}


@pytest.mark.root
def test_another_users_process_needs_sudo(programs, prefix, public):
    with running(programs / "deadlock", threads=3) as roots:
        wait_until(lambda: is_deadlocked(roots.pid))
        command = [*as_sudoer(public), prefix / "bin/cvviz", "record", "-o", public / "r",
                   "--pid", roots.pid, *BRIEFLY]
        assert "Add --sudo" in run(*command, status=125).stderr
        run(*command, "--sudo")
    assert_shows_the_deadlock(public / "r")
    assert (public / "r/manifest.ini").stat().st_uid == USER.pw_uid


@pytest.mark.parametrize("level", LEVELS)
def test_a_busy_process_is_recorded_until_ctrl_c_and_runs_on(programs, out, level):
    with running(programs / "habits", "queue", 600, threads=4) as busy:
        wait_until(lambda: {"queue 0", "queue 1", "queue 2"} <= names_of(busy.pid))
        command = [CVVIZ, "record", *PRIVILEGE, "--capture", level, "-o", out,
                   "--pid", str(busy.pid)]
        with subprocess.Popen(command, stderr=subprocess.DEVNULL) as recorder:
            wait_until(lambda: list(out.glob("kernel/scheduler_*")))
            # At the lower levels, the recorder looks at the threads once between two of its sleeps.
            slept = {pid: count_sleeps(pid) for pid in (recorder.pid, *tids_of(busy.pid))}
            wait_until(lambda: count_sleeps(recorder.pid) > slept[recorder.pid] + 20
                       and sum(count_sleeps(tid) - slept[tid] for tid in tids_of(busy.pid)) > 50)
            recorder.send_signal(signal.SIGINT)
        assert recorder.returncode == 0 and busy.poll() is None
        tids = tids_of(busy.pid)
    threads = rows("threads", out)
    assert {thread["tid"] for thread in threads} == tids
    for thread in threads:
        total = sum(thread[f"{state}_ns"] for state in STATES)
        assert total == thread["end_ns"] - thread["start_ns"]
    lock = next(row for row in rows("locks", out) if row["kind"] == "mutex")
    assert lock["object"] == "till_lock" and "queue_at_till" in lock["waiter_stack"]
    assert summary(out)["exit_status"] is None
    # Its threads only nap and queue, so no look at /proc need find one running.
    assert level == "sampled" or summary(out)["execution_ns"] > 0


@pytest.mark.parametrize("level", LEVELS)
def test_children_old_and_new_are_followed_to_the_processs_end(out, tmp_path, level):
    script = (f"sleep 60 >/dev/null & until [ -e '{out}'/kernel/session_0 ]; do sleep 0.1; done; "
              "tail -f /dev/null & sleep 0.3; kill $(jobs -p)")
    with running("bash", "-c", script) as shell:
        attach(out, shell.pid, "--capture", level)
    threads = rows("threads", out)
    assert {thread["name"] for thread in threads} >= {"bash", "sleep", "tail"}
    oldest = max(threads, key=lambda thread: thread["sleep_ns"])
    assert oldest["sleep_ns"] > report("threads", out)["duration_ns"] / 2


@pytest.mark.scheduler
def test_threads_that_need_too_many_descriptors_get_a_lower_level(hung, out, programs):
    few = ["prlimit", "--nofile=130", CVVIZ, "record", *PRIVILEGE, "-o", out, "--pid", hung.pid]
    assert "3 threads need ulimit -n" in run(*few, "--source", "perf", status=125).stderr
    assert "3 threads need ulimit -n" in run(programs / "no-perf", "--bpf", *few, *BRIEFLY).stderr
    assert summary(out)["capture"] == "sampled"
    assert_shows_the_deadlock(out)


def test_a_name_finds_its_one_process(out, tmp_path):
    name = f"longer-than-the-kernel-keeps-{uuid.uuid4().hex}"
    shutil.copy(shutil.which("sleep"), tmp_path / name)
    assert "no running process is called" in attach(out, name, status=125).stderr
    with running(tmp_path / name, 60) as first:
        with running(tmp_path / name, 60) as second:
            assert f"{first.pid}, {second.pid}" in attach(out, name, status=125).stderr
        attach(out, name, *BRIEFLY)
    assert [thread["pid"] for thread in rows("threads", out)] == [first.pid]
    assert summary(out)["command"] == f"{tmp_path / name} 60"


@pytest.mark.parametrize("words, message", [
    ("record --pid 4194305", "no running process has the id"),
    ("record --pid 4194305 true", "only one of"),
    ("record --pid 4194305 --providers x", "keeps its own provider file"),
    ("record --all --capture sampled", "--all needs --capture full"),
    ("record --capture some true", "full, process or sampled"),
])
def test_a_wrong_request_is_refused_and_leaves_nothing(tmp_path, words, message):
    assert message in cvviz(*words.split(), cwd=tmp_path, status=125).stderr
    assert not list(tmp_path.iterdir())


@pytest.mark.root
def test_all_records_every_process_with_its_reasons(programs, prefix, public):
    script = ('"$1/habits" sleeper 60 & "$1/deadlock" & '
              'until grep -qs "(sleeper 0)" /proc/*/task/*/stat && '
              '[ $(cat /proc/$!/task/*/wchan | grep -o futex | wc -l) = 3 ]; do sleep 0.1; done; '
              '"$0" record --all --duration 400ms -o r; '
              f'{" ".join(AS_USER)} "$0" record --all -o s 2>refusal; true')
    run(*IN_PID_NAMESPACE, "sh", "-c", script, prefix / "bin/cvviz", programs, cwd=public)
    threads = {thread["name"]: thread for thread in rows("threads", public / "r")}
    assert set(threads) == {"sh", "habits", "sleeper 0", "deadlock", "saver", "spender"}
    assert threads["sleeper 0"]["sleep_ns"] > 0 and threads["sleeper 0"]["switches"] > 0
    assert threads["saver"]["synchronization_ns"] == report("threads", public / "r")["duration_ns"]
    assert not any(row["stack"] for row in rows("segments", public / "r"))
    assert "--all needs the scheduler's events" in (public / "refusal").read_text()
