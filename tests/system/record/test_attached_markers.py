"""The markers of a running process, and the daemons that cvviz borrows or starts for them."""
import os
import pwd
import re
import signal
from pathlib import Path

import pytest

from emitter import Emitter, is_running, kill_together, numbers
from machine import USER, detach
from product import report, rows, run, wait_until

pytestmark = pytest.mark.root


def pid_of(recorder, name):
    return next(pid for pid, found in recorder.family.items() if found == name)


def test_a_process_is_attached_to_again_and_again_by_its_user_and_by_root(machine, public, out):
    emitter, bystander = machine.emitter(), machine.emitter()
    for turn, (user, directory) in enumerate([(USER, public / "own"), (0, out)]):
        recorder = machine.attach(emitter, directory, user)
        assert Path(f"/proc/{pid_of(recorder, 'lttng-sessiond')}").stat().st_uid == USER
        emitter.do("flags 10")
        bystander.do("flags 1")
        assert "markers" not in detach(recorder)
        assert numbers(directory) == list(range(turn * 10, turn * 10 + 10))
        assert {path.stat().st_uid for path in directory.rglob("*")} == {user}
        assert not any(map(is_running, recorder.family)) and not machine.leftovers()
        emitter.do("await 0")


def test_children_old_and_new_are_included(machine, out):
    emitter = machine.emitter()
    old = emitter.do("fork")
    recorder = machine.attach(emitter, out)
    new = emitter.do("await 1", "flags 1", "fork", "await 1")
    # The daemon enables a child's events one by one, and answers when it has finished.
    machine.lttng(USER, "list")
    emitter.do("flags 1")
    detach(recorder)
    assert [row["pid"] for row in rows("markers", out)] == [old, new]
    assert f"first markers of 1 process (emitter {new})" in " ".join(
        report("markers", out)["warnings"])
    emitter.end()


def test_the_session_lets_go_of_a_dead_childs_pid(machine, out):
    script = '"$0"; exec sleep 60'
    emitter = Emitter(machine.command(USER, "CVMARKERS=on", "sh", "-c", script,
                                      machine.home / "emitter"))
    machine.started.append(emitter)
    recorder = machine.attach(emitter, out)
    [session] = machine.sessions(USER)

    def tracked():
        listed = machine.lttng(USER, "--mi=xml", "list", session).stdout
        return re.findall(r"<id>(\d+)</id>", listed)

    child = emitter.do("fork", "await 1")
    assert str(child) in tracked()
    emitter.stdin.close()
    wait_until(lambda: str(child) not in tracked())
    detach(recorder)


def test_of_the_children_that_start_during_an_attach_the_marked_ones_are_named(machine, out):
    # The first emitter gives the attach a session, and answers the first line.
    script = ('cd && mkfifo lines; "$0" <lines & exec 3>lines; read -r line; echo "$line" >&3;'
              'while read -r line; do eval "$line" & wait $!; echo $!; done')
    shell = Emitter(machine.command(USER, "CVMARKERS=on", "sh", "-c", script,
                                    machine.home / "emitter"))
    machine.started.append(shell)
    recorder = machine.attach(shell, out)
    brief = shell.do("exec true", 'exec "$0" </dev/null')
    detach(recorder)
    assert f"The first markers of 1 process (emitter {brief}) may be missing" in " ".join(
        report("threads", out)["warnings"])


def test_overlapping_attaches_share_a_daemon_until_the_last_ends(machine, tmp_path):
    emitter = machine.emitter()
    first = machine.attach(emitter, tmp_path / "first")
    emitter.do("flags 1")
    second = machine.attach(emitter, tmp_path / "second")
    assert "lttng-sessiond" not in second.family.values()
    emitter.do("flags 1")
    detach(first)
    emitter.do("flags 1")
    detach(second)
    assert (numbers(tmp_path / "first"), numbers(tmp_path / "second")) == ([0, 1], [1, 2])
    wait_until(lambda: not any(map(is_running, first.family)))


def test_a_borrowed_daemon_is_left_as_it_was_whoever_dies(machine, public, tmp_path):
    daemon = machine.start_daemon(USER)
    machine.lttng(USER, "create", "mine", "--output", public / "mine")
    machine.lttng(USER, "enable-event", "--userspace", "cvmarkers:flag_*")
    machine.lttng(USER, "start")
    emitter = machine.emitter()

    for turn, victim in enumerate(["cvviz", "cvviz-keeper"]):
        recorder = machine.attach(emitter, tmp_path / victim)
        emitter.do("flags 1")
        assert len(machine.sessions(USER)) == 2
        os.kill(recorder.pid if victim == "cvviz" else pid_of(recorder, victim), signal.SIGKILL)
        recorder.terminate()
        recorder.communicate(timeout=60)
        wait_until(lambda: not any(map(is_running, recorder.family)))
        assert machine.sessions(USER) == ["mine"] and not machine.leftovers()
        assert numbers(tmp_path / victim) == [turn]

    abandoned = machine.attach(emitter, tmp_path / "abandoned")
    kill_together(abandoned.pid, pid_of(abandoned, "cvviz-keeper"))
    wait_until(lambda: not any(map(is_running, abandoned.family)))
    machine.lttng(USER, "destroy", "mine")
    (left,) = machine.sessions(USER)
    assert numbers(public / "mine") == [0, 1]

    recorder = machine.attach(emitter, tmp_path / "wedged")
    assert left not in machine.sessions(USER)
    emitter.do("flags 1")
    emitter.tell("die")
    assert "inside a marker call" in recorder.communicate(timeout=60)[1]
    assert numbers(tmp_path / "wedged") == [2]
    # It would wait for ever for a session with an unfinished buffer.
    daemon.terminate()
    assert daemon.wait(timeout=30) == 0


def test_a_stalled_borrowed_daemon_is_not_killed_and_loses_our_session(machine, out):
    daemon, emitter = machine.start_daemon(USER), machine.emitter()
    recorder = machine.attach(emitter, out)
    daemon.send_signal(signal.SIGSTOP)
    assert "did not answer in time" in detach(recorder)
    daemon.send_signal(signal.SIGCONT)
    wait_until(lambda: machine.sessions(USER) == [])


def test_root_starts_or_borrows_the_systems_daemon(machine, tmp_path):
    roots, users = machine.emitter(user=0), machine.emitter()
    starter = machine.attach(roots, tmp_path / "root")
    borrower = machine.attach(users, tmp_path / "user")
    assert "lttng-sessiond" not in borrower.family.values()
    roots.do("flags 2")
    users.do("flags 1")
    detach(borrower)
    detach(starter)
    assert (numbers(tmp_path / "root"), numbers(tmp_path / "user")) == ([0, 1], [0])
    wait_until(lambda: not any(map(is_running, starter.family)))


def test_all_takes_the_markers_of_a_process_that_it_was_not_given(machine, out):
    script = (r'printf "\nawait 1\nflags 2\n" | CVMARKERS=on "$HOME/emitter" |'
              '{ read ready; "$0" record -o "$1" --all --duration 300ms; }')
    run(*machine.command(0, "unshare", "--pid", "--fork", "--mount-proc", "sh", "-c", script,
                         machine.prefix / "bin/cvviz", out))
    assert numbers(out / "markers") == [0, 1]


def test_without_the_module_no_daemon_is_started_and_the_recording_goes_on(machine, out):
    recorder = machine.attach(machine.emitter(markers="off"), out)
    assert recorder.family == {}
    assert "start it with CVMARKERS=on" in detach(recorder)
    read = report("threads", out)
    assert len(read["rows"]) == 1 and "CVMARKERS=on" in " ".join(read["warnings"])


def test_sudo_does_not_reach_another_users_markers_and_says_so(machine, public):
    caller = pwd.getpwnam("daemon")
    (public / "sudoers").write_text(f"{caller.pw_name} ALL=(ALL) NOPASSWD: ALL\n")
    (public / "sudoers").chmod(0o440)
    run(*machine.command(0, "mount", "--bind", public / "sudoers", "/etc/sudoers"))
    recorder = machine.attach(machine.emitter(), public / "r", caller.pw_uid, ["--sudo"])
    assert "is another user's" in detach(recorder) and rows("threads", public / "r")
