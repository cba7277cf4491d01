"""Traces that other tools wrote."""
import json
import os
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from every_command import check_every_command
from plain_lttng import Daemon
from product import SOURCE, STATES, WEATHER, cvviz, report, rows, run, wait_until

TRACES = Path(os.environ.get("CV_TRACES", SOURCE / "../shared/traces"))
NAMES = ["arm32-modules-2.5", "big-endian", "perf-converted", "rotated-files", "no-switches",
         "debian-6.1", "debian-6.1-lossy"]
WEATHER_MARKERS = 19


def trace(name):
    if not (TRACES / name).is_dir():
        pytest.skip(f"{name} is not in CV_TRACES")
    return TRACES / name


@pytest.mark.parametrize("name", NAMES)
def test_threads_agree_with_the_switches_of_a_kernel_trace(name):
    read = report("threads", trace(name))
    assert read["capture"] == "imported"
    run(sys.executable, TRACES / "compare.py", TRACES / f"{name}.expected.json",
        input=json.dumps(read))


@pytest.mark.parametrize("name", NAMES)
def test_a_kernel_trace_opens_in_the_other_commands(name, tmp_path):
    assert "imported" in cvviz("report", "summary", trace(name)).stdout
    cvviz("export", "--format", "chrome", trace(name), "-o", tmp_path / "out.json")
    assert "traceEvents" in json.loads((tmp_path / "out.json").read_text())


@pytest.mark.parametrize("name", ["big-endian", "no-switches"])
def test_a_sparse_trace_opens_in_every_command(name, tmp_path, serve):
    check_every_command(trace(name), tmp_path, serve)


@pytest.mark.parametrize("thread, state", [
    ("sleeper0", "sleep"), ("convoy0", "synchronization"), ("spin0", "preemption"),
    ("disk0", "io"), ("fault0", "memory")])
def test_system_calls_and_faults_give_the_reasons(thread, state):
    row, = rows("threads", trace("debian-6.1"), "--thread", thread)
    # The emulated disk is so quick that its thread waits longer for a core.
    rivals = set(STATES) - {"execution"} - ({"preemption"} if state == "io" else set())
    assert max(rivals, key=lambda name: row[f"{name}_ns"]) == state


def test_a_kernel_trace_has_wakers_disks_and_processes():
    debian = trace("debian-6.1")
    convoy = {row["tid"] for row in rows("threads", debian) if row["name"].startswith("convoy")}
    waits = rows("segments", debian, "--thread", "convoy0", "--state", "synchronization")
    assert {row["waker_tid"] for row in waits} & convoy
    assert {row["name"]: (row["reads"], row["write_bytes"]) for row in rows("disk", debian)} == {
        "fault0": (8, 0), "disk0": (0, 524288)}
    assert "lttng-sessiond" in {row["name"] for row in rows("processes", debian)}


def test_the_state_dump_of_an_old_tracer_names_files():
    reads = rows("segments", trace("arm32-modules-2.5"), "--state", "io")
    assert ("read", "/dev/pts/1") in {(row["api"], row["object"]) for row in reads}


def test_other_user_space_events_are_messages_of_their_threads():
    sleeper, = rows("threads", trace("debian-6.1"), "--thread", "sleeper0")
    assert [(row["type"], row["provider"], row["text"]) for row in rows(
        "markers", trace("debian-6.1")) if row["tid"] == sleeper["tid"]] == [
            ("message", "lttng_ust_tracef", f"{edge} sleep") for edge in ("begin", "end")]


@pytest.fixture
def daemon(public):
    with Daemon(public) as started:
        yield started


def run_weather(daemon):
    run(WEATHER, env={**daemon.environment, "CVMARKERS": "on"})


def test_rotated_chunks_are_one_trace(daemon, tmp_path, serve):
    daemon.start_session()
    for _ in range(2):
        run_weather(daemon)
        daemon.lttng("rotate")
    chunks = daemon.finish()
    assert len(list((chunks / "archives").iterdir())) >= 2
    assert len(rows("markers", chunks)) == 2 * WEATHER_MARKERS
    check_every_command(chunks, tmp_path, serve)


def free_ports(count):
    sockets = [socket.create_server(("127.0.0.1", 0)) for _ in range(count)]
    ports = [listener.getsockname()[1] for listener in sockets]
    for listener in sockets:
        listener.close()
    return ports


def is_listening(port):
    return f"0100007F:{port:04X} 00000000:0000 0A" in Path("/proc/net/tcp").read_text()


def test_what_a_relay_daemon_received_opens(daemon, public):
    ports = dict(zip(("control", "data", "live"), free_ports(3)))
    relay = subprocess.Popen(
        ["lttng-relayd", "--output", public / "received",
         *[f"--{name}-port=tcp://127.0.0.1:{port}" for name, port in ports.items()]], **daemon.user)
    try:
        wait_until(lambda: all(map(is_listening, ports.values())))
        wait_until(lambda: daemon.lttng("list", status=None).returncode == 0)
        daemon.lttng("create", f"--set-url=net://127.0.0.1:{ports['control']}:{ports['data']}")
        daemon.lttng("enable-event", "--userspace", "cvmarkers:*")
        daemon.lttng("start")
        run_weather(daemon)
        daemon.lttng("destroy")
    finally:
        relay.terminate()
        relay.wait()
    assert len(rows("markers", public / "received")) == WEATHER_MARKERS
