"""When a descriptor or an address in another tool's trace has a name."""
import re
import shutil

import pytest

from product import WEATHER, report, rows, run
from scripted_trace import ScriptedTrace

PID, CHILD, BASE, F_DUPFD, CLOSE_RANGE = 7, 8, 0x500000, 0, 436


@pytest.fixture
def script():
    trace = ScriptedTrace()
    trace.add("lttng_statedump_process_state", tid=PID, pid=PID, name="app", file_table_address=99)
    trace.switch(0, PID)
    return trace


def fork(script):
    script.add("sched_process_fork", parent_tid=PID, parent_pid=PID,
               child_tid=CHILD, child_pid=CHILD)
    script.switch(PID, CHILD)


def execute(script):
    script.add("sched_process_exec", tid=PID, old_tid=PID)


def read_last_wait(script, out, tid=PID):
    script.switch(0, tid)
    return rows("segments", script.write(out), "--state", "io")[-1]


@pytest.mark.parametrize("change, fd, name", [
    (lambda script: None, 3, "/data"),
    (lambda script: script.call("close", fd=3), 3, "fd 3"),
    (lambda script: script.call("unknown", id=CLOSE_RANGE, args=[3, 9, 0, 0, 0, 0]), 3, "fd 3"),
    (lambda script: script.call("openat", 4, dfd=3, filename="log"), 4, "/data/log"),
    (lambda script: script.call("openat", -2, dfd=3, filename="log"), 3, "/data"),
    (lambda script: script.call("fcntl", 5, fd=3, cmd=F_DUPFD), 5, "/data"),
    (lambda script: script.call("dup2", 3, oldfd=6), 3, "fd 3"),
    (execute, 3, "fd 3"),
    (fork, 3, "/data"),
    (ScriptedTrace.lose_events, 3, "fd 3"),
], ids="kept closed range opened failed duplicated replaced exec fork loss".split())
def test_a_descriptor_has_a_name_while_the_trace_vouches_for_it(script, out, change, fd, name):
    script.add("lttng_statedump_file_descriptor", file_table_address=99, fd=3, filename="/data")
    script.call("close", fd=20)
    change(script)
    reader = CHILD if change is fork else PID
    script.add("syscall_entry_read", fd=fd)
    script.switch(reader, 0)
    assert read_last_wait(script, out, reader)["object"] == name


def test_a_trace_without_closes_names_no_descriptor(script, out):
    script.call("open", 3, filename="/data")
    script.add("syscall_entry_read", fd=3)
    script.switch(PID, 0)
    assert read_last_wait(script, out)["object"] == "fd 3"


@pytest.fixture(scope="module")
def binary():
    """The example's build id, and where its main() is."""
    build_id = re.search(r"Build ID: (\w+)", run("readelf", "-n", WEATHER).stdout)[1]
    main = re.search(r"(\w+) T main\n", run("nm", WEATHER).stdout)[1]
    return bytes.fromhex(build_id), int(main, 16)


def block_in_main(script, path, build_id, main, is_stack_first=False):
    script.add("lttng_ust_statedump:bin_info", baddr=BASE, memsz=1 << 24, path=str(path), is_pic=1)
    script.add("lttng_ust_statedump:build_id", baddr=BASE, build_id=build_id)
    script.add("syscall_entry_read", fd=0)
    stack = [BASE + main, 0x1234, -1]
    for options in [{}, {"stack": stack}][::-1 if is_stack_first else 1]:
        script.switch(PID, 0, **options)


@pytest.mark.parametrize("is_stack_first", [False, True])
def test_a_binary_names_frames_whichever_channel_is_first(script, out, binary, is_stack_first):
    block_in_main(script, WEATHER, *binary, is_stack_first)
    wait = read_last_wait(script, out)
    # At its first instruction, a function has no frame pointer of its own yet.
    assert wait["stack"] == ["main", "[frame missing]", "0x1234", "[stack cut]"]
    assert wait["api"] == "read"


def test_another_build_names_nothing(script, out, binary):
    build_id, main = binary
    block_in_main(script, WEATHER, build_id[::-1], main)
    assert read_last_wait(script, out)["stack"][0] == f"weather+{main:#x}"
    warning, = report("threads", out)["warnings"]
    assert str(WEATHER) in warning and "binaries/" in warning


def test_a_copy_of_the_binary_in_the_trace_names_frames_from_then_on(script, out, binary):
    block_in_main(script, "/target/bin/weather", *binary)
    assert read_last_wait(script, out)["stack"][0].startswith("weather+")
    (out / "binaries").mkdir()
    shutil.copy(WEATHER, out / "binaries")
    assert rows("segments", out, "--state", "io")[-1]["stack"][0] == "main"
