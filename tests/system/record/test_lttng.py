"""What a recording does when LTTng lacks something: its daemon, memory or descriptors."""
import array
import json
import os
import re
import shlex
import signal

import pytest

from emitter import EMITTER, lttng_home, numbers, record_emitter
from product import PRIVILEGE, cvviz, record, record_command, report, run, summary, wait_until


def with_daemon(directory, script):
    """An environment in which lttng-sessiond is this script, or is missing."""
    if script:
        (directory / "lttng-sessiond").write_text(f"#!/bin/sh\n{script}\n")
        (directory / "lttng-sessiond").chmod(0o755)
    (directory / "sudo").symlink_to("/usr/bin/sudo")
    return {**os.environ, "PATH": str(directory)}


def in_small_shared_memory(script):
    mount = "mount -t tmpfs -o size=64M,mode=1777 none /dev/shm"
    return run("unshare", "--mount", "bash", "-ec", f"{mount}; {script}")


@pytest.mark.parametrize("script, flags, cause", [
    (None, [], "lttng-tools"),
    (None, ["--ring", "4M"], "lttng-tools"),
    ("echo 'Error: out of order' >&2; exit 1", ["--batch"], "out of order"),
])
def test_the_scheduler_is_recorded_without_a_daemon(out, public, script, flags, cause):
    done = record(out, EMITTER, flags=flags, input="flags 10\n", env=with_daemon(public, script))
    assert cause in done.stderr and summary(out)["threads"] >= 1
    for kind in ("summary", "markers"):
        assert any(text.startswith("There are no markers") and cause in text
                   for text in report(kind, out)["warnings"])


def test_the_doctor_names_an_unknown_version_and_a_daemon_that_fails(public):
    done = cvviz("doctor", *PRIVILEGE, "--format", "json", status=1,
                 env=with_daemon(public, "echo 2.99.1"))
    lacks = {row["check"]: row["detail"] for row in json.loads(done.stdout)["rows"]
             if row["verdict"] == "lacking"}
    assert "LTTng 2.99, and cvviz knows" in lacks["lttng"] and "failed to start" in lacks["trial"]


def test_a_program_without_markers_leaves_no_trace_of_them(out):
    record(out, "true")
    assert list((out / "markers").iterdir()) == []


@pytest.mark.root
@pytest.mark.parametrize("flags", [[], ["--ring", "8M"]])
def test_markers_are_kept_if_shared_memory_fills_before_the_first(out, flags):
    program = f"cat /dev/zero >/dev/shm/other; echo flags 500 | '{EMITTER}'"
    in_small_shared_memory(shlex.join(record_command(out, "sh", "-c", program, flags=flags)))
    assert numbers(out) == list(range(500))


@pytest.mark.root
def test_recordings_that_start_together_share_the_memory(tmp_path):
    outs = [tmp_path / f"recording-{i}" for i in range(5)]
    # Each holds its buffers until all have made their markers.
    program = (f"echo flags 100 | '{EMITTER}'; cd '{tmp_path}'; touch done-$$; "
               f"until [ $(ls done-* | wc -l) = {len(outs)} ]; do sleep 0.1; done")
    commands = [record_command(out, "sh", "-c", program,
                               flags=["--capture", "sampled", "--duration", "60s"]) for out in outs]
    in_small_shared_memory(" & ".join(map(shlex.join, commands)) + " & wait")
    assert [numbers(out) for out in outs] == [list(range(100))] * len(outs)


@pytest.mark.parametrize("limit", [48, 64])
def test_a_low_limit_on_open_files_is_named(out, limit):
    done = record(out, EMITTER, flags=["--capture", "sampled"], input="flags 10\n", status=None,
                  under=["prlimit", f"--nofile={limit}"])
    assert "open files" in done.stderr or numbers(out) == list(range(10))


def test_each_marker_is_kept_once_or_counted_when_a_blocked_buffer_is_replaced(out):
    counters, threads = out.with_name("counters"), 2
    flags = ["--capture", "sampled", "--buffer-size", "256K"]
    # Both buffers are open for an instant. On one core, no thread writes during it.
    one_core = ["taskset", "-c", str(min(os.sched_getaffinity(0)))]
    recorder = record_emitter(out, counters, flags=flags, under=one_core)
    home = lttng_home(recorder.emitter)
    recorder.do("pin", "lose-child", f"flood {threads}")
    wait_until(lambda: not (home / "buffers-0").exists())
    os.kill(recorder.emitter, signal.SIGKILL)
    recorder.end()
    made = sum(array.array("l", counters.read_bytes()))
    read = report("channels", out)
    said = " ".join(read["warnings"])
    kept = sum(row["markers"] for row in read["rows"] if row["pid"] == recorder.emitter)
    lost = int(re.search(r"(\d+) marker events were lost", said)[1])
    # The kill costs what the warning admits, and a thread can die between a marker and its count.
    admitted = sum(map(int, re.findall(r"up to (\d+)", said)))
    assert "may be missing" not in said and "twice" not in said
    # One that waits inside a marker then has it discarded by the old buffer and kept by the new.
    assert -2 * threads <= made - kept - lost, said
    assert made - kept - lost <= admitted or "sub-buffer" in said, said
