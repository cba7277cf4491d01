"""cvviz start, status and stop."""
import csv
import os
import pty
import re
import shutil
import signal
import stat
import subprocess
from pathlib import Path

import pytest

from background import SERVICE, is_stuck, killed_recorder, state_of
from emitter import is_running
from product import CVVIZ, NOBODY, PRIVILEGE, cvviz, report, rows, run, summary, wait_until


def test_a_script_starts_asks_and_stops(console, tmp_path):
    assert console.statuses(status=3)["rows"] == []
    script = '''pipe=$("$0" start "$@" -- sh -c 'echo out; echo err >&2; exec "$0"' "$SERVICE" 3>&1)
                echo "$pipe"'''
    done = run("sh", "-c", script, CVVIZ, *PRIVILEGE, cwd=tmp_path,
               env={**console.environment, "SERVICE": SERVICE})
    recording = tmp_path / "cvviz-sh-1"
    assert done.stdout == f"{recording}\n"

    row = console.status()
    assert (row["directory"], row["state"]) == (str(recording), "recording")
    assert is_running(row["pid"]) and os.getsid(row["pid"]) == row["recorder_pid"]
    assert next(csv.DictReader(console("status", "--format", "csv").stdout.splitlines()))[
        "pid"] == str(row["pid"])
    assert "without --ring" in console("snapshot", status=1).stderr
    wait_until(lambda: is_stuck(row["pid"]))

    (tmp_path / "link").symlink_to(recording)
    assert console.path("stop", "link") == recording
    assert not is_running(row["pid"]) and list(console.sockets.iterdir()) == []
    assert (recording / "output.log").read_text() == "out\nerr\n"
    assert not any("not finished" in text for text in report("summary", recording)["warnings"])
    assert summary(recording)["spans"] > 0

    assert console.status(recording, status=3)["state"] == "finished"
    assert "already ended" in console("stop", recording).stderr
    assert "no recording runs" in console("stop", status=1).stderr


@pytest.mark.scheduler
def test_of_several_it_names_all_and_an_attached_process_runs_on(console):
    with subprocess.Popen(["sleep", "600"]) as sleeper:
        try:
            first, second = (console.start("--pid", sleeper.pid, "-o", name) for name in "ab")
            assert {row["directory"] for row in console.statuses()["rows"]} == {
                str(first), str(second)}
            for command in ("stop", "snapshot"):
                refusal = console(command, status=1).stderr
                assert str(first) in refusal and str(second) in refusal

            recorder = console.status(first)["recorder_pid"]
            os.kill(recorder, signal.SIGSTOP)
            try:
                wait_until(lambda: state_of(recorder) == "T")
                assert f"kill -CONT {recorder}" in console("stop", first, status=1).stderr
            finally:
                os.kill(recorder, signal.SIGCONT)
            assert console.path("stop", "a") == first and console.path("stop") == second
            assert sleeper.poll() is None
        finally:
            sleeper.kill()
    thread, = rows("threads", second)
    assert thread["tid"] == sleeper.pid and thread["sleep_ns"] > 0


@pytest.mark.root
@pytest.mark.parametrize("privileged", [True, False])
def test_a_library_that_an_upgrade_replaced_is_read_or_named(privileged, prefix, public):
    """Root still reaches the mapped file. Anyone else gets its exported names, from memory."""
    library = Path(shutil.copy(re.search(r"/\S*/libc\.so\S*", run("ldd", "/bin/sleep").stdout)[0],
                               public))
    user = {} if privileged else {"user": NOBODY, "group": NOBODY}
    environment = {"LD_LIBRARY_PATH": public}
    with subprocess.Popen(["/bin/sleep", "600"], env=environment, **user) as sleeper:
        try:
            wait_until(lambda: "nanosleep" in Path(f"/proc/{sleeper.pid}/wchan").read_text())
            library.unlink()
            done = run(prefix / "bin/cvviz", "record", "--pid", sleeper.pid, "--duration", "50ms",
                       "-o", public / "r", **user)
        finally:
            sleeper.kill()
    stack = rows("segments", public / "r")[0]["stack"]
    assert (f"{library} was deleted or replaced" in done.stderr) != privileged
    assert "__libc_start_main" in stack


def test_start_fails_with_the_recorders_message_and_leaves_nothing(console, tmp_path):
    done = console("start", "--", "./missing", status=1)
    assert "cannot run ./missing" in done.stderr and done.stdout == ""
    assert [path.name for path in tmp_path.iterdir()] == [console.sockets.name]
    assert list(console.sockets.iterdir()) == []
    assert "name the program" in console("start", status=2).stderr
    assert "not a recording" in console("status", ".", status=1).stderr


def test_sockets_are_kept_only_in_a_private_directory(console):
    console("status", status=3)
    assert stat.S_IMODE(console.sockets.stat().st_mode) == 0o700
    console.sockets.chmod(0o755)
    for arguments in (["status"], ["start", "true"]):
        assert "not yours alone" in console(*arguments, status=1).stderr
    console.sockets.chmod(0o700)


@pytest.mark.root
def test_sudo_can_ask_for_its_password(prefix, public):
    (public / "sudo").write_text('#!/bin/sh\necho "Password:" >/dev/tty\nread -r word </dev/tty\n'
                                 'echo "$word is wrong" >&2\nexit 1\n')
    (public / "sudo").chmod(0o755)
    terminal, line = pty.openpty()
    with subprocess.Popen(["setsid", "--ctty", prefix / "bin/cvviz", "start", "--sudo", "true"],
                          stdin=line, stderr=subprocess.PIPE, text=True, user=NOBODY, cwd=public,
                          env={"PATH": f"{public}:/usr/bin:/bin"}) as start:
        os.write(terminal, b"sesame\n")
        complaint = start.communicate(timeout=30)[1]
    assert b"Password:" in os.read(terminal, 100)
    assert start.returncode == 1 and "sesame is wrong" in complaint and "sudo did not" in complaint


@pytest.mark.root
def test_the_helper_under_sudo_lets_go_of_a_scripts_pipes(as_user, public):
    as_user("""export CVVIZ_RUNTIME_DIR=$PWD/sockets; sleep 600 >/dev/null 2>&1 & trap "kill $!" 0
               set -e; ring=$(cvviz start --sudo --ring 8M --pid $! -o ring 2>&1 | tail -n 1)
               cvviz snapshot "$ring"; cvviz stop""")
    wait, = rows("segments", public / "ring-snapshot-1")
    assert (summary(public / "ring")["capture"], wait["state"]) == ("full", "sleep")


@pytest.mark.scheduler
def test_a_killed_recorder_leaves_names_and_no_obstacle(console):
    recording = console.start("--", SERVICE)
    wait_until(lambda: console.status()["elapsed_ns"] > 2e9)
    row = console.status()
    with killed_recorder(row):
        wait_until(lambda: not is_running(row["recorder_pid"]))
        assert len(list(console.sockets.iterdir())) == 1
        assert console.statuses(status=3)["rows"] == [] and list(console.sockets.iterdir()) == []
        assert console.status(recording, status=3)["state"] == "unfinished"
        assert "was killed" in console("stop", recording, status=1).stderr
    read = report("segments", recording, "--state", "io", "--process", row["pid"])
    waits = [wait for wait in read["rows"] if wait["start_ns"] < read["duration_ns"] - 1e9]
    assert sum("await_answer" in wait["stack"] for wait in waits) > 10
    assert not any("service+0x" in name for wait in waits for name in wait["stack"])
    assert "forgotten_lock" in {lock["object"] for lock in rows("locks", recording)}


@pytest.mark.parametrize("flags", [["--ring", "8M"], ["--pid", "1"], ["--all"]])
def test_scale_refuses_what_makes_no_sense_for_it(flags, tmp_path):
    program = ["--", "echo", "{}"] if "--ring" in flags else []
    done = cvviz("scale", "--threads", "1", *flags, *program, status=2, cwd=tmp_path)
    assert flags[0] in done.stderr and list(tmp_path.iterdir()) == []
