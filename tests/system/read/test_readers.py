"""The direct reader against babeltrace2, on damaged files, and the progress bar."""
import fcntl
import os
import pty
import re
import select
import shutil
import struct
import subprocess
import tempfile
import termios
import time
import uuid

import pytest

from plain_lttng import Daemon
from product import (BUILD, CVVIZ, MARKERS, PROGRAMS, STATES, WITH_DEBUG_FILES, cvviz, record,
                     report, rows, run, wait_until)

DIRECT = ("--reader", "direct")

# Where a packet's header has these 64-bit numbers, and where its events begin.
END, CONTENT_SIZE, PACKET_SIZE, EVENTS = 40, 48, 56, 84
FLAGS = 2 * 3000


def read_alike(directory, *kinds):
    """Gives the direct reader's reports, having held the other's to them."""
    theirs, ours = ({kind: report(kind, directory, "--reader", reader) for kind in kinds}
                    for reader in ("babeltrace", "direct"))
    for kind in kinds:
        assert ours[kind] == theirs[kind], kind
    return ours


def number_at(packet, offset):
    return struct.unpack_from("<Q", packet, offset)[0]


def list_packets(stream):
    data, packets = stream.read_bytes(), []
    while data:
        size = number_at(data, PACKET_SIZE) // 8
        packets.append(bytearray(data[:size]))
        data = data[size:]
    return packets


def largest(directory, pattern):
    return max(directory.glob(pattern), key=lambda path: path.stat().st_size)


@pytest.fixture(scope="module")
def flood(tmp_path_factory):
    """Markers in many packets of one stream."""
    directory = tmp_path_factory.mktemp("flood")
    record(directory, "taskset", "-c", min(os.sched_getaffinity(0)), MARKERS, "flood", FLAGS // 2,
           flags=["--buffer-size", "1M"])
    assert len(rows("markers", directory)) == FLAGS
    return directory


@pytest.fixture
def stream(flood, out):
    """The markers' file in a copy of the recording."""
    return largest(shutil.copytree(flood, out), "markers/**/markers_*[0-9]")


@pytest.mark.scheduler
def test_every_report_is_the_same_from_both_readers(out):
    # The build directory is on a disk, which /tmp may not be.
    with tempfile.TemporaryDirectory(dir=BUILD) as disk:
        record(out, PROGRAMS / "showcase", f"{disk}/saved.bin", under=WITH_DEBUG_FILES)
    kinds = re.findall(r"^  ([a-z][a-z-]+)  ", cvviz("report", "--help").stdout, re.MULTILINE)
    reports = read_alike(out, *kinds)
    assert all(reports[kind]["rows"] for kind in ("markers", "segments", "blocking", "disk"))


@pytest.mark.scheduler
def test_losses_are_the_same_from_both_readers(out):
    # The shell's parent is the recorder, which cannot drain its rings while it is stopped.
    script = (f"'{MARKERS}' flood 200000; kill -STOP $PPID; '{PROGRAMS}/accounting' 3000; "
              "kill -CONT $PPID; sleep 0.1")
    record(out, "sh", "-c", script, flags=["--buffer-size", "64K"])
    reports = read_alike(out, "threads", "segments", "channels", "spans", "utilization")
    for what in ("scheduler events", "marker events", "stacks"):
        assert f"{what} were lost" in " ".join(reports["threads"]["warnings"])


def test_batches_are_the_same_from_both_readers(out):
    record(out, MARKERS, "flood", FLAGS, flags=["--batch"])
    assert largest(out, "markers/**/markers_*[0-9]").read_bytes().count(b"flood\0") < FLAGS / 100
    assert len(read_alike(out, "markers")["markers"]["rows"]) == 2 * FLAGS


def test_a_snapshot_in_several_files_with_a_packet_missing(stream, out):
    packets = list_packets(stream)
    assert len(packets) >= 4
    stream.unlink()
    # The names of a ring of files wrap around.
    stream.with_name(f"{stream.name}_1").write_bytes(packets[1])
    stream.with_name(f"{stream.name}_0").write_bytes(b"".join(packets[3:]))
    markers = read_alike(out, "markers")["markers"]
    assert 0 < len(markers["rows"]) < FLAGS and markers["lost_events"] == 1
    said = " ".join(report("summary", out)["warnings"]) + cvviz("report", "summary", out).stdout
    assert "An unknown number of marker events were lost" in said
    assert "--buffer-size" not in said and "faster than" not in said


def test_packets_that_two_files_share_are_read_once(stream, out):
    packets = list_packets(stream)
    stream.write_bytes(b"".join(packets[:3]))
    stream.with_name(f"{stream.name}_1").write_bytes(b"".join(packets[1:]))
    assert len(read_alike(out, "markers")["markers"]["rows"]) == FLAGS


def test_a_packet_that_lttng_crash_recovered_has_no_end(stream, out):
    packets = [packet for packet in list_packets(stream)
               if number_at(packet, CONTENT_SIZE) > 8 * EVENTS]
    struct.pack_into("<Q", packets[-1], END, 0)
    stream.write_bytes(b"".join(packets))
    assert len(read_alike(out, "markers")["markers"]["rows"]) == FLAGS


def write_trace_of_32_bit_program(directory, times):
    """It has LTTng's compact event headers, whose 27 bits of time wrap every 134 ms."""
    def integer(bits, align=8, more=""):
        return f"integer {{ size = {bits}; align = {align}; {more} }}"

    u32, u64, identity = integer(32), integer(64), uuid.uuid4()
    clock = "map = clock.monotonic.value;"
    stamp = integer(64, 8, clock)
    directory.mkdir()
    (directory / "metadata").write_text(f"""/* CTF 1.8 */
        trace {{ major = 1; minor = 8; uuid = "{identity}"; byte_order = le;
          packet.header := struct {{ {u32} magic; {integer(8)} uuid[16]; {u32} stream_id;
                                     {u64} stream_instance_id; }}; }};
        env {{ domain = "ust"; tracer_name = "lttng-ust"; }};
        clock {{ name = "monotonic"; freq = 1000000000; }};
        stream {{ id = 0;
          packet.context := struct {{ {stamp} timestamp_begin; {stamp} timestamp_end;
            {u64} content_size; {u64} packet_size; {u64} packet_seq_num; {u32} events_discarded;
            {u32} cpu_id; }};
          event.header := struct {{
            enum : {integer(5, 1)} {{ compact = 0 ... 30, extended = 31 }} id;
            variant <id> {{ struct {{ {integer(27, 1, clock)} timestamp; }} compact;
              struct {{ {u32} id; {stamp} timestamp; }} extended; }} v; }} align(8); }};
        event {{ name = "cvmarkers:flag_high"; id = 7; stream_id = 0; fields := struct {{
          {u32} _pid; {u32} _tid; string _guid; string _provider; string _series;
          {integer(16, 8, "signed = 1;")} _category; string _text; string _format; }}; }};""")
    events = b""
    for last, now in zip([times[0], *times], times):
        events += (struct.pack("<I", 7 | now % 2**27 << 5) if now - last < 2**27
                   else struct.pack("<BIQ", 31, 7, now))
        events += struct.pack("<II", 5, 5) + b"g\0Small\0\0" + struct.pack("<h", -3) + b"x\0\0"
    size = 8 * (EVENTS - 4 + len(events))
    (directory / "markers_0").write_bytes(struct.pack(
        "<I16sIQQQQQQII", 0xc1fc1fc1, identity.bytes, 0, 0, times[0], times[-1], size, size, 0, 0,
        0) + events)


def test_several_traces_of_markers_with_either_kind_of_header(stream, out):
    start = number_at(list_packets(stream)[0], END)
    offsets = [0, 100_000_000, 200_000_000, 300_000_000, 900_000_000, 900_000_001]
    shutil.rmtree(out / "kernel")
    write_trace_of_32_bit_program(stream.parent.with_name("32-bit"),
                                  [start + offset for offset in offsets])
    markers = read_alike(out, "markers")["markers"]["rows"]
    small = [row for row in markers if row["provider"] == "Small"]
    assert [row["start_ns"] - small[0]["start_ns"] for row in small] == offsets
    assert small[0]["category"] == -3 and len(markers) == FLAGS + len(offsets)


def write_padded_trace(directory, times):
    """Counters with LTTng's padding on aarch64. The second packet begins at an odd offset."""
    def integer(bits, more=""):
        return f"integer {{ size = {bits}; align = {bits}; {more} }}"

    def add(packet, form, *values, alignment=None):
        padding = b"\xee" * (-len(packet) % (alignment or struct.calcsize(form)))
        packet += padding + struct.pack(f"<{form}", *values)

    u32, u64, identity = integer(32), integer(64), uuid.uuid4()
    clock = "map = clock.monotonic.value;"
    stamp = integer(64, clock)
    directory.mkdir()
    (directory / "metadata").write_text(f"""/* CTF 1.8 */
        trace {{ major = 1; minor = 8; uuid = "{identity}"; byte_order = le;
          packet.header := struct {{ {u32} magic; {integer(8)} uuid[16]; {u32} stream_id;
                                     {u64} stream_instance_id; }}; }};
        env {{ domain = "ust"; tracer_name = "lttng-ust"; }};
        clock {{ name = "monotonic"; freq = 1000000000; }};
        stream {{ id = 0;
          packet.context := struct {{ {stamp} timestamp_begin; {stamp} timestamp_end;
            {u64} content_size; {u64} packet_size; {u64} packet_seq_num; {u64} events_discarded;
            {u32} cpu_id; }};
          event.header := struct {{
            enum : {integer(16)} {{ compact = 0 ... 65534, extended = 65535 }} id;
            variant <id> {{ struct {{ {integer(32, clock)} timestamp; }} compact;
              struct {{ {u32} id; {stamp} timestamp; }} extended; }} v; }} align(16); }};
        event {{ name = "cvmarkers:counter"; id = 7; stream_id = 0; fields := struct {{
          {u32} _pid; {u32} _tid; string _guid; string _provider; string _series; string _text;
          floating_point {{ align = 64; mant_dig = 53; exp_dig = 11; }} _value; }}; }};""")
    stream, half = b"", len(times) // 2
    for number, part in enumerate([times[:half], times[half:]]):
        packet = bytearray(EVENTS)
        for i, now in enumerate(part, number * half):
            add(packet, "H", 7 if i % 3 else 65535)
            if i % 3:
                add(packet, "I", now % 2**32)
            else:
                add(packet, "I", 7, alignment=8)
                add(packet, "Q", now)
            add(packet, "II", 5, 5, alignment=8)
            packet += b"g\0Padded\0\0" + b"x" * (i + 1) + b"\0"
            add(packet, "d", i + 0.5)
        struct.pack_into("<I16sIQQQQQQQI", packet, 0, 0xc1fc1fc1, identity.bytes, 0, 0, part[0],
                         part[-1], 8 * len(packet), 8 * len(packet) + 8, number, 0, 0)
        stream += packet + b"\0"
    (directory / "markers_0").write_bytes(stream)


def test_fields_that_are_padded_to_their_alignment(stream, out):
    start = number_at(list_packets(stream)[0], END)
    shutil.rmtree(out / "kernel")
    write_padded_trace(stream.parent.with_name("padded"), range(start, start + 16_000, 1000))
    markers = read_alike(out, "markers")["markers"]["rows"]
    assert [(row["text"], row["value"]) for row in markers if row["provider"] == "Padded"] == [
        ("x" * (i + 1), i + 0.5) for i in range(16)]


def test_a_cut_file_is_read_up_to_the_cut(stream, out):
    whole = rows("markers", out, *DIRECT)
    size = len(list_packets(stream)[0]) * 3 // 2
    os.truncate(stream, size)
    cut = report("markers", out)
    assert len(rows("markers", out, "--reader", "babeltrace")) < len(cut["rows"]) < FLAGS
    assert cut["rows"] == whole[:len(cut["rows"])]
    assert (f"{stream.relative_to(out)} is cut short at byte {size}: it is read up to the cut."
            in cut["warnings"])


@pytest.mark.parametrize("offset, cause", [
    (0, "no packet of this trace begins there"),
    (PACKET_SIZE + 4, "a packet has an impossible size"),
    (EVENTS, "an event is of a kind that the metadata does not declare")])
def test_damage_is_named_and_costs_only_its_packet(stream, out, offset, cause):
    packets = list_packets(stream)
    lost = packets[1].count(b"flood\0")
    packets[1][offset:offset + 2] = b"\x77\x77"
    stream.write_bytes(b"".join(packets))
    damaged = report("markers", out)
    assert len(damaged["rows"]) == FLAGS - lost
    at = len(packets[0]) + (EVENTS if offset == EVENTS else 0)
    assert f"{stream.name} is damaged at byte {at}, where {cause}" in " ".join(damaged["warnings"])


@pytest.mark.scheduler
def test_the_time_after_a_schedulers_file_is_cut_is_unknown(weather, out):
    assert sum(thread["unknown_ns"] for thread in rows("threads", weather)) < 10**7
    stream = largest(shutil.copytree(weather, out), "kernel/scheduler_*")
    os.truncate(stream, stream.stat().st_size // 4)
    threads = rows("threads", out)
    assert sum(thread["unknown_ns"] for thread in threads) > 10**7
    for thread in threads:
        total = sum(thread[f"{state}_ns"] for state in STATES)
        assert total == thread["end_ns"] - thread["start_ns"]


def test_another_layout_is_left_to_babeltrace(public):
    with Daemon(public) as daemon:
        wait_until(lambda: daemon.lttng("list", status=None).returncode == 0)
        daemon.lttng("create", "context", "--output", daemon.trace)
        daemon.lttng("enable-event", "--userspace", "cvmarkers:*")
        daemon.lttng("add-context", "--userspace", "--type", "vtid")
        daemon.lttng("start")
        run(MARKERS, "flood", 5, env={**daemon.environment, "CVMARKERS": "on"})
        trace = daemon.finish()
    assert len(rows("markers", trace)) == 10
    refusal = cvviz("report", "markers", trace, *DIRECT, status=1).stderr
    assert "-bit: its events have a context. Use --reader babeltrace." in refusal


def test_a_reader_that_does_not_exist_is_bad_usage(weather):
    done = cvviz("report", "threads", weather, "--reader", "quick", status=2)
    assert "Choose from: babeltrace, direct" in done.stderr


def test_slow_work_shows_a_bar_on_a_terminal_and_only_there(weather, tmp_path):
    """Each command waits for its provider file, which is a pipe."""
    def start(name, **options):
        os.mkfifo(tmp_path / name)
        command = [CVVIZ, "report", "threads", weather, "--providers", tmp_path / name]
        return subprocess.Popen(command, stdout=subprocess.DEVNULL, **options)

    screen, terminal = pty.openpty()
    fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("4H", 24, 40, 0, 0))
    piped, began = start("piped", stderr=subprocess.PIPE), time.monotonic()
    watched = start("watched", stderr=terminal)
    shown = b""
    while shown.count(b"cvviz: ") < 3 and select.select([screen], [], [], 30)[0]:
        shown += os.read(screen, 4096)
        assert time.monotonic() - began >= 1
    for name in ("piped", "watched"):
        (tmp_path / name).write_text("")
    assert piped.communicate()[1] == b"" and watched.wait() == 0
    while select.select([screen], [], [], 0.1)[0]:
        shown += os.read(screen, 4096)
    os.close(screen)
    os.close(terminal)
    *frames, last = [frame for frame in shown.decode().split("\r") if frame]
    assert len(frames) >= 3 and last == " " * 39
    assert all(re.fullmatch(r"cvviz: \w+ +\[[.#]+", frame) and len(frame) == 39 for frame in frames)
