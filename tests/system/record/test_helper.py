"""cvviz-privileged looks into the target of an attach and its descendants, and nothing else."""
import contextlib
import mmap
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from product import BUILD, SOURCE, rows, run, wait_until
from users import IN_PID_NAMESPACE, as_sudoer

pytestmark = pytest.mark.root

HELPER = BUILD / "viewer/cvviz-privileged"
DAC_READ_SEARCH, SYS_PTRACE, SYS_ADMIN = 2, 19, 21


@contextlib.contextmanager
def talking_to(*command):
    """A process with `say`, which writes a line to it and returns its answer."""
    with subprocess.Popen([str(word) for word in command], stdin=subprocess.PIPE, text=True,
                          stdout=subprocess.PIPE, start_new_session=True) as process:
        def say(*words):
            print(*words, file=process.stdin, flush=True)
            return process.stdout.readline().strip()

        process.say = say
        try:
            yield process
        finally:
            os.killpg(process.pid, signal.SIGKILL)


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    path = tmp_path_factory.mktemp("built") / "helper-client"
    run("cc", f"-I{SOURCE}", SOURCE / "tests/programs/helper-client.c", "-o", path)
    return path


@pytest.fixture
def helper(client):
    with talking_to(client, HELPER) as process:
        process.helper_pid = int(process.stdout.readline())
        process.grants = lambda *request: {"yes": True, "no": False}[process.say(*request)]
        yield process


@pytest.fixture
def target():
    with talking_to("sh") as shell:
        yield shell


@pytest.fixture
def stranger():
    with talking_to("cat") as process:
        yield process.pid


def start_child(shell):
    return int(shell.say("sleep 600 & echo $!"))


def start_orphan(shell):
    return int(shell.say("echo $(sleep 600 >/dev/null & echo $!)"))


def test_it_looks_into_the_target_and_its_descendants_alone(helper, target, stranger):
    older = start_child(target)
    assert not helper.grants("memory", target.pid)
    assert helper.grants("confine", target.pid)
    family = [target.pid, older, start_child(target), start_orphan(target)]
    for file in ("syscall", "stack", "descriptor", "maps", "memory"):
        assert all(helper.grants(file, pid) for pid in family)
        assert not any(helper.grants(file, pid) for pid in
                       (stranger, os.getpid(), helper.pid, helper.helper_pid, 0, -1, 2**31 - 1))


def test_a_child_stays_in_the_family_when_the_target_ends(helper, target):
    child = start_child(target)
    assert helper.grants("confine", target.pid)
    target.kill()
    target.wait()
    assert helper.grants("memory", child)


def test_the_recorder_is_no_member_even_if_it_descends_from_the_target(helper, stranger):
    assert helper.grants("confine", os.getpid()) and helper.grants("maps", stranger)
    assert not helper.grants("maps", helper.pid) and not helper.grants("maps", helper.helper_pid)


@pytest.mark.parametrize("forks", [0, 3000], ids=["seen", "lost"])
def test_a_stranger_that_gets_a_members_id_is_refused(client, forks):
    """Threads, which are quick to start, overflow the ring of forks while the helper is stopped."""
    script = f"""
import os, signal, subprocess, sys, threading, time
os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
client = subprocess.Popen(sys.argv[1:], stdin=-1, stdout=-1, text=True)
helper = int(client.stdout.readline())
def ask(*words):
    print(*words, file=client.stdin, flush=True)
    print(client.stdout.readline().strip())
target = subprocess.Popen(["sleep", "600"])
ask("confine", target.pid)
ask("memory", target.pid)
os.kill(helper, signal.SIGSTOP)
for _ in range({forks}):
    thread = threading.Thread()
    thread.start()
    thread.join()
target.kill()
target.wait()
time.sleep(0.02)  # A birth is known only to the clock's tick.
with open("/proc/sys/kernel/ns_last_pid", "w") as last:
    last.write(str(target.pid - 1))
assert subprocess.Popen(["sleep", "600"]).pid == target.pid
os.kill(helper, signal.SIGCONT)
ask("memory", target.pid)
"""
    done = run(*IN_PID_NAMESPACE, sys.executable, "-c", script, client, HELPER)
    assert done.stdout.split() == ["yes", "yes", "no"]


def test_for_the_whole_machine_it_tells_only_where_threads_wait(helper, stranger):
    assert helper.grants("confine", 0)
    assert [file for file in ("syscall", "stack", "descriptor", "maps", "memory")
            if helper.grants(file, stranger)] == ["syscall", "stack"]


def test_unknown_requests_are_refused_and_so_is_a_second_set_up(helper, target, stranger):
    assert not helper.grants(99, stranger)
    assert helper.grants("confine", target.pid)
    for request in (99, "open", "follow", "confine"):
        assert not helper.grants(request, stranger)
    assert not helper.grants("unknown-file", target.pid) and not helper.grants("maps", stranger)
    assert helper.grants("maps", target.pid)


def test_it_keeps_three_capabilities(helper, target):
    assert helper.grants("confine", target.pid)
    lines = Path(f"/proc/{helper.helper_pid}/status").read_text().splitlines()
    status = dict(line.split(":", 1) for line in lines)
    kept = 1 << DAC_READ_SEARCH | 1 << SYS_PTRACE | 1 << SYS_ADMIN
    assert [int(status[name], 16) for name in ("CapEff", "CapPrm", "CapInh", "NoNewPrivs")] == [
        kept, kept, 0, 1]


def test_of_mapped_files_it_hands_over_binaries_alone(helper, tmp_path):
    def grants(path):
        with open(path, "rb") as file, mmap.mmap(file.fileno(), 4, access=mmap.ACCESS_COPY):
            line = next(line for line in Path("/proc/self/maps").read_text().splitlines()
                        if line.endswith(str(path)))
            return helper.grants("mapped", os.getpid(), *line.split()[0].split("-"))

    (tmp_path / "data").write_text("not a binary")
    assert helper.grants("confine", os.getpid())
    assert grants(HELPER.resolve()) and not grants(tmp_path / "data") and not grants("/dev/zero")


PRIVATE_PROGRAM = r"""
#include <fcntl.h>
#include <unistd.h>
__attribute__((noinline)) int await_letter(int fd) { char c; return read(fd, &c, 1) + 1; }
int main(void) { for (int fd = open("letters", O_RDWR);;) await_letter(fd); }
"""


@pytest.mark.parametrize("level", ["full", "sampled"])
def test_with_sudo_another_users_private_binary_and_descriptors_have_names(prefix, public, level):
    private = public / "private"
    private.mkdir(0o700)
    os.mkfifo(private / "letters")
    run("cc", "-O1", "-xc", "-", "-o", private / "reader", input=PRIVATE_PROGRAM)
    with subprocess.Popen(["./reader"], cwd=private) as reader:
        try:
            command = [*as_sudoer(public), prefix / "bin/cvviz", "record", "--sudo", "--capture",
                       level, "-o", public / "r", "--pid", reader.pid, "--duration", "500ms"]
            with (subprocess.Popen([str(word) for word in command]) as recorder,
                  open(private / "letters", "wb", buffering=0) as letters):
                wait_until(lambda: letters.write(b"x") and recorder.poll() is not None)
        finally:
            reader.kill()
    waits = [row for row in rows("segments", public / "r") if row["api"] == "read"]
    assert recorder.returncode == 0 and len(waits) >= (2 if level == "full" else 1)
    # A sampled thread that wakes while its stack is read has none.
    stacks = [row["stack"] for row in waits if row["stack"] or level == "full"]
    assert stacks and all("await_letter" in stack for stack in stacks)
    assert {row["object"] for row in waits} == {str(private / "letters")}
