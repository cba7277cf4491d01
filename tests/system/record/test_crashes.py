"""What a recording keeps when the program or a part of the recorder dies, or the disk fills."""
import array
import os
import re
import shutil
import signal

import pytest

from emitter import (EMITTER, Emitter, descendants, is_running, kill_together, lttng_home, numbers,
                     record_emitter)
from plain_lttng import Daemon
from product import marker, report, run, summary, wait_until

INSIDE = "inside a marker call"
ONLY_ITS_OWN = INSIDE + ". That cost its marker."


def warnings(directory):
    return " ".join(report("summary", directory)["warnings"])


@pytest.mark.parametrize("number", [signal.SIGSEGV, signal.SIGKILL])
def test_a_crash_keeps_every_marker_and_leaves_spans_open(out, number):
    recorder = record_emitter(out)
    os.kill(recorder.do("open 1", "flags 1000"), number)
    assert "marker" not in recorder.end()
    assert recorder.returncode == 128 + number
    assert numbers(out) == list(range(1000)) and marker(out, "open 1")["open"]


def test_a_death_inside_a_marker_call_keeps_what_came_before_and_is_reported(out):
    recorder = record_emitter(out)
    recorder.do("pin", "open 1", "flags 10000")
    recorder.tell("die")
    assert ONLY_ITS_OWN in recorder.end()
    assert recorder.returncode == 128 + signal.SIGSEGV
    assert numbers(out) == list(range(10000)) and marker(out, "open 1")["open"]
    assert marker(out, "last words 0") and ONLY_ITS_OWN in warnings(out)
    assert run("babeltrace2", out / "markers").stdout.count("cvmarkers:flag_") == 10000


def test_a_child_that_dies_inside_a_marker_call_does_not_silence_its_parent(out):
    recorder = record_emitter(out, flags=["--buffer-size", "1M"])
    home = lttng_home(recorder.emitter)
    recorder.do("pin", "flags 100", "lose-child", "flags 9000")
    wait_until(lambda: not (home / "buffers-0").exists())
    # More than the blocked buffer had room for.
    recorder.do("flags 9000")
    recorder.end()
    assert numbers(out) == list(range(18100)) and ONLY_ITS_OWN in warnings(out)
    assert run("babeltrace2", out / "markers").stdout.count("cvmarkers:flag_") == 18100
    assert "blocked buffer" not in warnings(out)


def number_in(text, pattern):
    found = re.search(pattern, text)
    return int(found[1]) if found else 0


def kill_a_flood(out, threads, least, *flags):
    """Returns how many markers are neither there nor counted as lost, and the warnings."""
    counters = out.with_name("counters")
    recorder = record_emitter(out, counters, flags=["--capture", "sampled", *flags])
    recorder.do(f"flood {threads}")

    def counts():
        return array.array("l", counters.read_bytes())

    wait_until(lambda: all(counts()) and sum(counts()) > least)
    os.kill(recorder.emitter, signal.SIGKILL)
    recorder.end()
    assert recorder.returncode == 128 + signal.SIGKILL

    read = report("channels", out)
    said = " ".join(read["warnings"])
    lost = (sum(counts()) - sum(row["markers"] for row in read["rows"])
            - number_in(said, r"(\d+) marker events were lost"))
    shutil.rmtree(out)
    counters.unlink()
    # A thread can die between a marker and its count.
    assert lost >= -threads, said
    return lost, said


def test_twenty_kills_of_a_program_that_emits_flat_out(out):
    cpus, in_a_sub_buffer = len(os.sched_getaffinity(0)), 256 * 1024 // 60
    for kill in range(20):
        threads = min(4 * cpus, 64) if kill % 4 == 3 else 2
        lost, said = kill_a_flood(out, threads, 1000 * (kill + 1))
        admitted = (number_in(said, r"up to (\d+) more")
                    + number_in(said, r"after it in (\d+) sub-buffer") * in_a_sub_buffer)
        if "than were counted" not in said:
            assert lost <= min(admitted, cpus * in_a_sub_buffer), said


def test_kills_of_many_threads_that_send_batches_cost_no_marker(out):
    for _ in range(int(os.environ.get("CV_ROUNDS", "3"))):
        lost, said = kill_a_flood(out, 48, 1_000_000, "--batch")
        assert lost <= 0 or "than were counted" in said, said


def test_the_program_outlives_a_recorder_that_is_killed_with_its_supervisor(out):
    recorder = record_emitter(out)
    home, family = lttng_home(recorder.emitter), descendants(recorder.pid)
    supervisor = next(pid for pid, name in family.items() if name == "cvviz-keeper")
    recorder.do("flags 100")
    wait_until(lambda: run("babeltrace2", out / "markers", status=None).stdout.count(
        "cvmarkers:flag_") == 100)
    kill_together(supervisor, recorder.pid)
    wait_until(lambda: [pid for pid in family if is_running(pid)] == [recorder.emitter])
    assert recorder.do("flags 100") == recorder.emitter
    recorder.end()
    assert numbers(out) == list(range(100)) and "not finished" in warnings(out)

    record_emitter(out.with_name("next")).end()
    assert not home.exists()


@pytest.mark.parametrize("victim, cause", [("cvviz-keeper", "controls LTTng was killed"),
                                           ("lttng-sessiond", "lttng-sessiond has ended"),
                                           ("lttng-consumerd", "lttng-consumerd")])
def test_a_killed_part_of_the_tracer_costs_no_earlier_marker(out, victim, cause):
    recorder = record_emitter(out)
    home, family = lttng_home(recorder.emitter), descendants(recorder.pid)
    recorder.do("flags 10000")
    pid = next(pid for pid, name in family.items() if name == victim)
    os.kill(pid, signal.SIGKILL)
    wait_until(lambda: not is_running(pid))
    if victim == "cvviz-keeper":
        wait_until(lambda: [pid for pid in family if is_running(pid)] == [recorder.emitter])
    recorder.do("flags 10000")
    assert cause in recorder.end() and recorder.returncode == 0
    found = numbers(out)
    assert len(found) >= 10000 and found == list(range(len(found))) and cause in warnings(out)
    assert not any(map(is_running, family)) and not home.exists()


@pytest.mark.root
def test_a_full_disk_harms_neither_the_program_nor_what_was_written(tmp_path):
    disk, copy = tmp_path / "disk", tmp_path / "copy"
    disk.mkdir()
    script = ('mount -t tmpfs -o size=2M none "$0" && "$@"; status=$?;'
              f'cp -r "$0/recording" "{copy}"; exit $status')
    recorder = record_emitter(disk / "recording",
                              under=["unshare", "--mount", "sh", "-c", script, disk])
    family, inside = descendants(recorder.pid), f"/proc/{recorder.emitter}/root{disk}"
    # At once, so that LTTng has had no time to write its metadata.
    recorder.do("pin", "flags 50000")
    wait_until(lambda: shutil.disk_usage(inside).free == 0)
    assert recorder.do("flags 50000") == recorder.emitter
    assert "No space left on device" in recorder.end() and recorder.returncode == 125
    assert not any(map(is_running, family))
    found = numbers(copy)
    assert len(found) > 10000 and found == list(range(len(found)))
    assert "the disk was full" in warnings(copy) and "last second" not in warnings(copy)


@pytest.mark.root
def test_room_that_comes_back_leaves_no_silent_hole_in_the_markers(tmp_path):
    disk, copy = tmp_path / "disk", tmp_path / "copy"
    disk.mkdir()
    script = ('mount -t tmpfs -o size=3M none "$0" && fallocate -l 1M "$0/ballast" && "$@";'
              f'cp -r "$0/recording" "{copy}"')
    recorder = record_emitter(disk / "recording",
                              under=["unshare", "--mount", "sh", "-c", script, disk])
    inside = f"/proc/{recorder.emitter}/root{disk}"
    recorder.do("pin", "flags 50000")
    wait_until(lambda: shutil.disk_usage(inside).free == 0)
    recorder.do(*["flags 50000"] * 6)
    os.unlink(f"{inside}/ballast")
    recorder.end()
    found = numbers(copy)
    assert len(found) > 10000 and found == list(range(len(found)))
    assert "The last markers may be missing" in warnings(copy)


def test_two_recordings_and_a_plain_session_disturb_none(public):
    with Daemon(public) as daemon:
        daemon.start_session()
        plain = Emitter([EMITTER],
                        **{**daemon.user, "env": {**daemon.environment, "CVMARKERS": "on"}})
        sound, crashing = (record_emitter(public / name, env=daemon.environment)
                           for name in ("sound", "crashing"))
        for count, emitter in enumerate((plain, sound, crashing), 1):
            emitter.do(f"flags {count}")
        crashing.tell("die")
        assert INSIDE in crashing.end()
        for emitter in (sound, plain):
            emitter.do("flags 10")
            assert INSIDE not in emitter.end()
        assert numbers(daemon.finish()) == list(range(11))
    assert numbers(public / "sound") == list(range(12))
    assert summary(public / "crashing")["flags"] == 3
