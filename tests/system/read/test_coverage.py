"""Time that no event covers is unknown, and what other tools' traces hold is read or counted."""
import os
import struct

import pytest

from kernel_trace import MS, packet, switch, wake, write
from product import SOURCE, STATES, cvviz, report, rows, run

PLAIN = SOURCE / "tests/system/recordings/0.1.0-plain"
READERS = ["direct", "babeltrace"]
BEGIN, HEADER_SIZE = 32, 84  # of a packet of cvviz's
SLEEPER = packet(0, 0, 0, 100, switch(0, 0, 7), switch(10, 7, 0), wake(80, 7, 0), switch(90, 0, 7),
                 switch(100, 7, 0))


def core_time(trace, *options):
    """Milliseconds of all the cores together."""
    shares = rows("utilization", trace, *options)
    return {key: round(sum(row[key] * row["duration_ns"] for row in shares) / MS, 1)
            for key in ("target", "idle", "unknown")}


def states(trace, tid):
    row, = (row for row in rows("threads", trace) if row["tid"] == tid)
    return {state: row[f"{state}_ns"] / MS for state in STATES if row[f"{state}_ns"]}


def warnings(trace):
    return " ".join(report("threads", trace)["warnings"])


def test_a_whole_trace_has_nothing_unknown(out):
    write(out, k_0=SLEEPER, k_1=packet(1, 0, 0, 100, switch(70, 8, 0)))
    assert core_time(out) == {"target": 90, "idle": 110, "unknown": 0}
    assert states(out, 7) == {"execution": 20, "blocked": 70, "preemption": 10}
    assert not warnings(out)


def test_what_one_cpus_ring_overwrote_is_unknown(out):
    write(out, k_0=SLEEPER, k_1=packet(1, 57, 60, 100, switch(70, 8, 0)))
    assert core_time(out) == {"target": 30, "idle": 110, "unknown": 60}
    assert states(out, 7) == {"execution": 20, "unknown": 50, "blocked": 20, "preemption": 10}
    assert "lacks the scheduler events of CPU 1 " in warnings(out)


@pytest.mark.parametrize("kept", [0, 70], ids=["between-packets", "inside-a-packet"])
def test_the_time_after_a_cut_is_unknown(out, kept):
    write(out, k_0=SLEEPER, k_1=packet(1, 0, 0, 40, switch(30, 0, 8))
          + packet(1, 1, 40, 100, switch(50, 8, 0))[:kept])
    assert core_time(out) == {"target": 30, "idle": 110, "unknown": 60}
    assert states(out, 8) == {"execution": 10, "unknown": 60}


def test_a_missing_file_of_a_rotated_stream_is_unknown_on_its_own_cpu(out):
    write(out, k_0_0=SLEEPER, k_1_0=packet(1, 0, 0, 5, switch(2, 8, 0)),
          k_1_2=packet(1, 2, 60, 100, switch(70, 0, 8)))
    assert core_time(out) == {"target": 52, "idle": 93, "unknown": 55}


@pytest.mark.parametrize("number, unknown", [(1, 0), (9, 40)], ids=["chunks", "snapshots"])
def test_the_time_between_two_traces_is_unknown_unless_no_packet_is_missing(out, number, unknown):
    write(out / "a", k_0=packet(0, 0, 0, 20, switch(0, 0, 7)))
    write(out / "b", k_0=packet(0, number, 60, 100, switch(100, 7, 0)))
    assert core_time(out) == {"target": 100 - unknown, "idle": 0, "unknown": unknown}


def test_a_core_that_never_switches_is_not_called_idle(out):
    write(out, k_0=SLEEPER, k_1=packet(1, 0, 0, 100))
    write(out.with_name("busy"), k_0=SLEEPER, k_1=packet(1, 0, 0, 100, wake(5, 9, 0)))
    for trace in (out, out.with_name("busy")):
        assert core_time(trace) == {"target": 20, "idle": 80, "unknown": 100}
        assert states(trace, 7) == {"execution": 20, "blocked": 70, "preemption": 10}


def test_a_thread_may_have_run_on_a_cpu_that_has_no_stream(out):
    write(out, k_0=packet(0, 0, 0, 100, switch(0, 0, 7), switch(10, 7, 0), wake(20, 7, 1),
                          switch(100, 0, 7)))
    assert core_time(out) == {"target": 10, "idle": 90, "unknown": 100}
    assert states(out, 7) == {"execution": 10, "unknown": 90}


def test_without_wakeups_the_rest_of_a_wait_after_a_loss_is_unknown(out):
    write(out, k_0=packet(0, 0, 0, 20, switch(0, 0, 7), switch(10, 7, 0))
          + packet(0, 2, 30, 100, switch(100, 0, 7)))
    assert states(out, 7) == {"execution": 10, "blocked": 10, "unknown": 80}


def test_sched_waking_alone_ends_a_wait_and_gives_its_waker(out):
    write(out, k_0=packet(0, 0, 0, 100, switch(0, 0, 7), switch(10, 7, 8),
                          wake(60, 7, 0, "sched_waking"), switch(90, 8, 7), switch(100, 7, 0)))
    assert states(out, 7) == {"execution": 20, "blocked": 50, "preemption": 30}
    wait, = rows("segments", out, "--thread", "t7", "--state", "blocked")
    assert wait["waker_tid"] == 8


def test_packets_that_overlap_are_read(out):
    write(out, k_0=packet(0, 0, 0, 50.004, switch(0, 0, 7))
          + packet(0, 1, 50, 100, switch(50, 7, 8), switch(100, 8, 0)))
    assert states(out, 7)["execution"] == states(out, 8)["execution"] == 50
    assert not warnings(out)


def test_a_count_of_discarded_events_that_goes_down_has_not_wrapped(out):
    write(out, k_0=b"".join(
        packet(0, n, 10 * n, 10 * n + 10, switch(10 * n + 5, 7, 7), discarded=count)
        for n, count in enumerate([0, 5, 3, 3])))
    assert report("threads", out)["lost_events"] == 5


def test_events_that_are_left_out_are_counted(out):
    write(out, k_0=packet(0, 0, 0, 9, switch(0, 0, 7), (1, "net_dev_xmit", 1), (2, "kmem_kfree", 1),
                          (3, "kmem_kfree", 2), (4, "sched_process_exit", 7), switch(9, 7, 0)))
    assert "left out: 3. They are kmem_kfree (2), net_dev_xmit (1)." in warnings(out)


def test_the_remedy_for_a_trace_that_no_reader_takes_works(out):
    write(out, k_0=SLEEPER, k_1=packet(1, 0, 0, 100, switch(70, 8, 0), switch(60, 0, 8)))
    environment = {**os.environ, "ASAN_OPTIONS": "detect_leaks=0"}
    refusal = cvviz("report", "threads", out, status=1, env=environment).stderr
    assert "--reader" not in refusal and "move the damaged stream's file" in refusal
    (out / "k_1").unlink()
    assert states(out, 7)["execution"] == 20


def time_off_cores(trace, reader):
    return sum(row[f"{state}_ns"] for row in rows("threads", trace, "--reader", reader)
               for state in set(STATES) - {"execution", "unknown"})


def copy_plain(place):
    run("cp", "-R", "--no-preserve=mode", PLAIN, place)
    return place


@pytest.mark.parametrize("reader", READERS)
@pytest.mark.parametrize("damage", [os.unlink, lambda path: os.truncate(path, 200)],
                         ids=["missing", "cut"])
def test_a_recordings_lost_scheduler_stream_is_unknown(out, damage, reader):
    damage(copy_plain(out) / "kernel/scheduler_1")
    duration = report("threads", out)["duration_ns"] / MS
    assert core_time(out, "--reader", reader)["unknown"] > 0.9 * duration
    assert time_off_cores(out, reader) < 0.01 * time_off_cores(PLAIN, reader)


@pytest.mark.parametrize("reader", READERS)
def test_a_stream_of_an_unfinished_recording_is_unknown_after_its_last_event(out, reader):
    manifest = copy_plain(out) / "manifest.ini"
    manifest.write_text("\n\n".join(group for group in manifest.read_text().split("\n\n")
                                    if not group.startswith("[files]")))
    header = bytearray((out / "kernel/scheduler_1").read_bytes()[:HEADER_SIZE])
    begin, = struct.unpack_from("<Q", header, BEGIN)
    struct.pack_into("<4Q", header, BEGIN, begin, begin, 8 * HEADER_SIZE, 8 * HEADER_SIZE)
    (out / "kernel/scheduler_1").write_bytes(header)
    as_if_quiet = time_off_cores(out, reader)
    # The second packet has cvviz_end.
    session = (out / "kernel/session_0").read_bytes()
    os.truncate(out / "kernel/session_0", struct.unpack_from("<4Q", session, BEGIN)[3] // 8)
    assert time_off_cores(out, reader) < 0.01 * as_if_quiet
