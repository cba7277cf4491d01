"""Who is who: in PID namespaces below the recorder's, and when a pid is reused."""
import collections
import os
import shutil
import signal
import subprocess
import sys
import time

import pytest

from emitter import EMITTER, Emitter, descendants
from machine import USER, detach
from product import BUILD, record, record_command, rows, run, wait_until
from users import IN_PID_NAMESPACE

pytestmark = pytest.mark.root

# Without /proc, libcvmarkers cannot tell which namespace it is in.
WITHOUT_PROC = [*IN_PID_NAMESPACE, "sh", "-c", 'mount -t tmpfs none /proc && exec "$0"']


def record_siblings(out, flags, enter=IN_PID_NAMESPACE):
    """Both are process 1. Returns their pids outside, by name."""
    home = out.parent
    for name in ("left", "right"):
        shutil.copy(EMITTER, home / name)
        os.mkfifo(home / f"{name}.in")
    script = '"$@" ./right <left.in >right.in & "$@" ./left; wait'
    command = record_command(out, "sh", "-c", script, "sh", *enter, flags=flags)
    left = Emitter(command, cwd=home)
    with open(home / "left.in", "w") as to_right, open(home / "right.in") as from_right:
        def right_does(line):
            print(line, file=to_right, flush=True)
            return int(from_right.readline())

        assert left.emitter == right_does("nothing") == 1
        pids = {name: pid for pid, name in descendants(left.pid).items()
                if name in ("left", "right")}
        if "sampled" in flags:
            session = out / "kernel/session_0"
            wait_until(lambda: session.exists() and
                       all(name.encode() in session.read_bytes() for name in pids))
        for _ in range(3):
            left.do("flags 1")
            right_does("flags 2")
        left.do("twice 10")
        right_does("twice 20")
    errors = left.end()
    assert left.returncode == 0, errors
    return pids


def count_markers(directory):
    """By pid and whether it is the main thread; and the threads that have any."""
    threads = {row["thread"]: row for row in rows("threads", directory)}
    writers = [threads[row["thread"]] for row in rows("markers", directory)]
    return collections.Counter((thread["pid"], thread["main"]) for thread in writers), writers


@pytest.mark.parametrize("flags", [
    "--capture full", "--capture process", "--capture sampled", "--capture full --batch",
    "--capture sampled --batch"])
def test_markers_of_sibling_namespaces_are_on_their_own_threads(out, flags):
    pids = record_siblings(out, flags.split())
    counts, writers = count_markers(out)
    assert counts == {(pids["left"], True): 13, (pids["left"], False): 10,
                      (pids["right"], True): 26, (pids["right"], False): 20}
    # Sampling need not see a thread that lives for microseconds.
    seen = [thread for thread in writers if thread["main"] or "sampled" not in flags]
    assert {(thread["name"], thread["pid"]) for thread in seen} == set(pids.items())


def test_the_core_tells_siblings_apart_that_have_no_proc(out):
    pids = record_siblings(out, [], WITHOUT_PROC)
    assert count_markers(out)[0] == {(pids["left"], True): 13, (pids["left"], False): 10,
                                     (pids["right"], True): 26, (pids["right"], False): 20}


class Contained:
    """An emitter that is process 1 of a namespace."""

    def __init__(self, machine):
        command = machine.command(USER, "CVMARKERS=on", machine.home / "emitter")
        self.driver = Emitter(["unshare", "--pid", "--kill-child", *command])
        [self.pid] = descendants(self.driver.pid)


@pytest.mark.parametrize("level", ["full", "sampled"])
def test_an_attach_to_a_container_has_its_markers_and_not_its_siblings(machine, out, level):
    chosen, sibling = Contained(machine), Contained(machine)
    try:
        recorder = machine.attach(chosen, out, flags=["--capture", level])
        assert chosen.driver.do("flags 10") == sibling.driver.do("flags 3") == 1
        assert "markers" not in detach(recorder)
    finally:
        chosen.driver.end()
        sibling.driver.end()
    assert count_markers(out)[0] == {(chosen.pid, True): 10}
    assert [thread["tid"] for thread in rows("threads", out)] == [chosen.pid]


def test_a_deadlock_inside_a_namespace_is_found(out):
    command = [*IN_PID_NAMESPACE, "--kill-child", BUILD / "examples/patterns/deadlock"]
    record(out, *command, flags=["--duration", "1s"])
    assert rows("findings", out)[0]["pattern"] == "deadlock"


# Starts a sleeper with the pid that the argument names, and prints that pid.
TAKE_PID = """
import ctypes, os, signal, sys
SYS_CLONE3 = 435
wanted = ctypes.c_int(int(sys.argv[1]))
arguments = (ctypes.c_uint64 * 10)(0, 0, 0, 0, signal.SIGCHLD, 0, 0, 0, ctypes.addressof(wanted), 1)
pid = ctypes.PyDLL(None).syscall(SYS_CLONE3, arguments, ctypes.sizeof(arguments))
if pid == 0:
    os.execvp("cat", ["cat"])
print(pid, flush=True)
os.wait()
"""

# Fills the scheduler's ring of every core.
SWITCH_OFTEN = """
import os, time
for cpu in os.sched_getaffinity(0):
    os.sched_setaffinity(0, {cpu})
    for _ in range(3000):
        time.sleep(1e-6)
"""


def test_a_stranger_is_no_target_though_one_loss_hides_its_fork_and_the_pids_release(out):
    command = record_command(out, "sh", "-c", '"$0"; read -r line', EMITTER,
                             flags=["--buffer-size", "64K"])
    recorder = Emitter(command)
    pid = recorder.emitter
    wait_until(lambda: any(b"emitter" in path.read_bytes() for path in out.glob("kernel/sched*")))
    recorder.send_signal(signal.SIGSTOP)
    try:
        run(sys.executable, "-c", SWITCH_OFTEN)
        os.kill(pid, signal.SIGKILL)
        wait_until(lambda: not os.path.exists(f"/proc/{pid}"))
        stranger = subprocess.Popen([sys.executable, "-c", TAKE_PID, str(pid)], text=True,
                                    stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        assert int(stranger.stdout.readline()) == pid
        time.sleep(1)  # The recorder checks a thread's birth at most once a second.
    finally:
        recorder.send_signal(signal.SIGCONT)

    def is_recorded():
        """Only a thread that runs can be seen, so the stranger gets a line to copy."""
        print("line", file=stranger.stdin, flush=True)
        stranger.stdout.readline()
        return any((row["pid"], row["name"]) == (pid, "cat") for row in rows("processes", out))

    wait_until(is_recorded)
    stranger.communicate()
    recorder.end()
    found = [(row["name"], row["role"], row["process_life"]) for row in rows("processes", out)
             if row["pid"] == pid and row["role"] != "tracer"]
    assert sorted(found) == [("cat", "other", 2), ("emitter", "target", 1)]
