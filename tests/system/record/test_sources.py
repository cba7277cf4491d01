"""eBPF and perf events write the same recording, and what eBPF alone can do."""
import collections
import configparser
import contextlib
import ctypes
import json
import os
import re
import sqlite3
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from product import (BUILD, CVVIZ, PROGRAMS, SOURCE, cvviz, record, record_command, report, rows,
                     run, summary, wait_until)
from sources import SOURCES, needs_bpf
from waits import WAYS, waits_of

pytestmark = pytest.mark.root
CROWD = PROGRAMS / "crowd"


@pytest.fixture(scope="module")
def ping_pong(tmp_path_factory):
    program = tmp_path_factory.mktemp("ping-pong") / "ping-pong"
    run("cc", "-O2", "-g", "-D_GNU_SOURCE", "-fomit-frame-pointer", "-pthread",
        SOURCE / "tests/bench/programs/ping-pong.c", "-o", program)
    return program


@contextlib.contextmanager
def crowd(size):
    """Those threads wait, and others start and end one after another."""
    with subprocess.Popen([CROWD, "for-ever", str(size)], stdin=subprocess.PIPE,
                          stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        yield process


def describe_longest_waits(directory, program, flags):
    with tempfile.TemporaryDirectory(dir=BUILD) as on_disk:
        record(directory, program, cwd=on_disk, flags=flags)
    longest = {way[0]: max(waits_of(directory, "--thread", way[0]),
                           key=lambda row: row["duration_ns"]) for way in WAYS if way[4]}
    return {name: [re.sub(r"\d+|/tmp\w+", "", row["object"] or ""),
                   *(row[key] for key in ("state", "api", "cause", "waker_name", "stack",
                                          "waker_stack", "place"))]
            for name, row in longest.items() if name != "yield"}


@needs_bpf
def test_both_give_the_same_reasons_wakers_and_stacks(tmp_path):
    by_bpf, by_perf = (describe_longest_waits(tmp_path / source, PROGRAMS / "waits",
                                              ["--source", source]) for source in ("bpf", "perf"))
    assert len(by_bpf) == 13 and by_bpf == by_perf


@needs_bpf
def test_a_stack_that_the_kernel_walks_is_the_one_that_the_recorder_unwound(tmp_path, ping_pong):
    def stacks(source):
        record(tmp_path / source, ping_pong, 3000, 20,
               flags=["--source", source, "--buffer-size", "32M"])
        waits = [row for row in waits_of(tmp_path / source) if row["api"] == "read"]
        assert len(waits) > 1000
        return {(tuple(row["stack"]), row["place"]) for row in waits}, collections.Counter(
            tuple(row["waker_stack"] or ()) for row in waits).most_common(1)[0][0].count("descend")

    found, depth = stacks("bpf")
    assert (found, depth) == stacks("perf")
    assert depth == 20 and {stack.count("descend") for stack, _ in found} == {20}


@needs_bpf
def test_a_stack_deeper_than_its_copy_is_whole_once_its_rules_are_known(out, ping_pong):
    record(out, ping_pong, 20_000, 400, flags=["--source", "bpf", "--buffer-size", "64M"])
    last = [row for row in waits_of(out, "--thread", "ping-pong") if row["api"] == "read"][-20:]
    assert [(row["stack"].count("descend"), "[stack cut]" in row["stack"])
            for row in last] == [(400, False)] * 20


@pytest.mark.parametrize("source", SOURCES[::2])
def test_a_wait_keeps_its_reason_and_object_when_its_stack_is_lost(out, ping_pong, source):
    """The recorder is stopped, so it learns no rule, and copies of 40K fill their buffer."""
    script = f"kill -STOP $PPID; '{ping_pong}' 1500 400; kill -CONT $PPID; sleep 0.1"
    record(out, "sh", "-c", script, flags=["--buffer-size", "8M", "--stack-size", "48K", *source])
    read = report("segments", out, "--thread", "ping-pong")
    assert read["lost_events"] == 0 and read["lost_stacks"] > 0
    bare = [row for row in read["rows"] if row["api"] == "read" and not row["stack"]]
    assert len(bare) > 100 and all(row["state"] == "io" and row["object"] for row in bare)
    assert "blocked" not in {row["state"] for row in read["rows"]}


@needs_bpf
def test_a_file_has_the_name_that_proc_gives_though_it_is_closed_at_once(out, tmp_path):
    script = """
import os, select, socket
os.makedirs("a/b c")
os.mkfifo("a/b c/fifo")
os.mkfifo("/dev/shm/fifo-%d" % os.getpid())
def unlinked():
    fd = os.open("/dev/shm/fifo-%d" % os.getpid(), os.O_RDWR)
    os.unlink("/dev/shm/fifo-%d" % os.getpid())
    return fd
for make in (lambda: os.open("a/b c/fifo", os.O_RDWR), unlinked, lambda: os.eventfd(0),
             lambda: os.pipe()[0],
             lambda: socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM).detach()):
    fd = make()
    print(os.readlink("/proc/self/fd/%d" % fd))
    waiter = select.poll()
    waiter.register(fd, select.POLLIN)
    waiter.poll(1)
    os.close(fd)
"""
    names = record(out, sys.executable, "-c", script, cwd=tmp_path,
                   flags=["--source", "bpf"]).stdout.splitlines()
    assert len(names) == 5
    assert [row["object"] for row in waits_of(out) if row["api"] == "poll"] == names


@needs_bpf
def test_an_attach_takes_no_descriptor_for_a_thread_and_misses_none_that_starts(out):
    with crowd(300) as program:
        run("prlimit", "--nofile=512", CVVIZ, "record", "-o", out, "--pid", program.pid,
            "--duration", "300ms")
    assert (summary(out)["capture"], summary(out)["source"]) == ("full", "bpf")
    naps = [row for row in rows("segments", out, "--state", "sleep") if row["start_ns"] > 0]
    assert len(naps) > 20 and all("nap" in row["stack"] for row in naps)


def loaded_programs(pid):
    texts = (path.read_text() for path in Path(f"/proc/{pid}/fdinfo").iterdir())
    return {int(found) for text in texts for found in re.findall(r"^prog_id:\s*(\d+)", text, re.M)}


def is_loaded(program):
    """BPF_PROG_GET_FD_BY_ID, on x86-64."""
    request = (ctypes.c_uint32 * 3)(program)
    fd = ctypes.CDLL(None).syscall(321, 13, request, ctypes.sizeof(request))
    if fd >= 0:
        os.close(fd)
    return fd >= 0


@needs_bpf
@pytest.mark.parametrize("attaches", [False, True])
def test_nothing_stays_loaded_after_a_killed_recorder(out, attaches):
    with crowd(1) as program:
        command = ([CVVIZ, "record", "-o", out, "--pid", str(program.pid)] if attaches else
                   record_command(out, "cat"))
        with subprocess.Popen(command, stdin=subprocess.PIPE) as recorder:
            wait_until(lambda: (out / "kernel/session_0").exists())
            programs = loaded_programs(recorder.pid)
            assert len(programs) > 10 and all(map(is_loaded, programs))
            recorder.kill()
            wait_until(lambda: not any(map(is_loaded, programs)))


@needs_bpf
def test_no_other_process_gets_a_stack_a_file_or_a_module(out):
    with crowd(1):
        record(out, "sleep", "0.2", flags=["--source", "bpf"])
    ours = {row["tid"] for row in rows("threads", out)}
    text = run("babeltrace2", out / "kernel").stdout
    assert '"crowd"' in text and str(CROWD) not in text
    assert {int(tid) for tid in re.findall(
        r"cvviz_(?:(?:wait|sample): .*\{ tid|waker: .* waker_tid) = (\d+)", text)} == ours


def test_where_the_kernel_refuses_ebpf_perf_events_record_and_are_named(out, programs):
    without = [programs / "no-perf", "--bpf"]
    assert "warning" not in record(out, "sleep", "0.05", under=without).stderr
    manifest = configparser.ConfigParser()
    manifest.read(out / "manifest.ini")
    assert [manifest["recording"][key] for key in ("capture", "source")] == ["full", "perf"]
    checks = json.loads(run(*without, CVVIZ, "doctor", "--format", "json").stdout)["rows"]
    assert next(row["detail"] for row in checks if row["check"] == "source").startswith("perf")
    refusal = record(out.with_name("forced"), "true", flags=["--source", "bpf"], under=without,
                     status=125).stderr
    assert "eBPF" in refusal and "Without --source" in refusal


@pytest.mark.parametrize("flags, message", [(["--source", "ftrace"], "expects bpf or perf"),
                                            (["--source", "perf", "--capture", "sampled"],
                                             "needs --capture full"),
                                            (["--readers", "-1"], "expects 1 or more")])
def test_a_bad_option_names_its_remedy(out, flags, message):
    assert message in record(out, "true", flags=flags, status=125).stderr


@pytest.mark.parametrize("nice", [0, 5])
def test_the_program_keeps_the_users_priority(out, nice):
    assert int(record(out, "nice", under=["nice", "-n", nice]).stdout) == os.nice(0) + nice


def test_the_program_holds_no_descriptor_of_a_marker_buffer(out):
    held = record(out, PROGRAMS / "markers", "descriptors").stdout.split()
    assert [name for name in held if name.startswith("/dev/shm")] == []
    # Beside the standard streams, there is one for the session's channel and one for the daemon.
    assert sum(name.startswith("pipe:") for name in held) <= 3 + 2
    assert [row["text"] for row in rows("markers", out)] == ["listed"]


@needs_bpf
def test_a_long_sqlite_table_has_the_reports_rows_behind_a_view(out, ping_pong, tmp_path):
    record(out, ping_pong, 260_000, flags=["--buffer-size", "128M"])
    cvviz("export", out, "--format", "sqlite", "--name-others", "-o", tmp_path / "long.db")
    with contextlib.closing(sqlite3.connect(tmp_path / "long.db")) as database:
        assert database.execute("SELECT count(*) FROM segments_times").fetchone()[0] > 1_000_000
        sums = database.execute("SELECT state, sum(duration_ns) FROM segments GROUP BY 1")
        assert dict(sums) == {
            row["state"]: row["total_ns"] for row in rows("states", out) if row["total_ns"]}
        first = database.execute("SELECT * FROM segments LIMIT 300")
        names = [column[0] for column in first.description]
        found = [{name: json.loads(value) if value and name.endswith("stack") else value
                  for name, value in zip(names, row)} for row in first]
    whole = rows("segments", out, "--to", f"{found[-1]['start_ns']}ns")
    assert len(whole) > 290
    assert [row | {"duration_ns": 0} for row in found[:len(whole)]] == [
        row | {"duration_ns": 0} for row in whole]


def test_a_switch_takes_at_most_64_bytes_and_stock_babeltrace_reads_it(out, ping_pong):
    record(out, ping_pong, 20_000, flags=["--buffer-size", "32M", "--frequency", "0"])
    text = run("babeltrace2", out / "kernel").stdout
    switches = re.findall(r'sched_switch: .* prev_comm = "(.*?)", prev_tid = (\d+)', text)
    tids = {str(row["tid"]) for row in rows("threads", out)}
    assert {name for name, tid in switches if tid in tids} <= {"", "cvviz", "ping-pong"}
    size = sum(path.stat().st_size for path in (out / "kernel").glob("s[ct]*"))
    assert len(switches) > 40_000 and size / len(switches) <= 64


@pytest.mark.parametrize("source", SOURCES[::2])
def test_the_summary_estimates_what_the_recording_cost(out, ping_pong, source):
    record(out, ping_pong, 5000, flags=["--buffer-size", "32M", *source])
    facts = summary(out)
    assert facts["source"] == source[1]
    assert facts["overhead_from"].startswith(f"{facts['switches']} switches")
    assert 1000 * facts["switches"] <= facts["overhead_ns"] <= facts["execution_ns"]
    assert re.search(r"overhead +[\d.]+ ms +[\d.]+%", cvviz("report", "summary", out).stdout)
