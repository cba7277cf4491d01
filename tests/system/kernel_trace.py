"""Writes a small trace as lttng-modules would, packet by packet. Times are in milliseconds."""
import struct

MS = 1_000_000
METADATA = """/* CTF 1.8 */
typealias integer { size = 32; align = 8; signed = false; } := u32;
typealias integer { size = 64; align = 8; signed = false; } := u64;
typealias integer { size = 64; align = 8; signed = true; } := s64;
trace { major = 1; minor = 8; byte_order = le;
    packet.header := struct { u32 magic; u32 stream_id; u64 stream_instance_id; }; };
env { domain = "kernel"; tracer_name = "lttng-modules"; };
clock { name = "monotonic"; freq = 1000000000; };
typealias integer { size = 64; align = 8; signed = false; map = clock.monotonic.value; } := time;
stream { id = 0; event.header := struct { u32 id; time timestamp; };
    packet.context := struct { time timestamp_begin; time timestamp_end; u64 content_size;
        u64 packet_size; u64 packet_seq_num; u32 events_discarded; u32 cpu_id; }; };
"""
WAKE = "string comm; s64 tid; s64 target_cpu;"
EVENTS = {"sched_switch": "string prev_comm; s64 prev_tid; s64 prev_state; string next_comm;"
                          " s64 next_tid;",
          "sched_waking": WAKE, "sched_wakeup": WAKE, "sched_process_exit": "s64 tid;",
          "kmem_kfree": "s64 ptr;", "net_dev_xmit": "s64 len;"}
HEADER = struct.Struct("<IIQ5QII")


def switch(time, leaver, comer, state=1):
    return (time, "sched_switch", f"t{leaver}", leaver, state, f"t{comer}", comer)


def wake(time, tid, cpu, event="sched_wakeup"):
    return (time, event, f"t{tid}", tid, cpu)


def packet(cpu, number, begin, end, *events, discarded=0):
    body = b"".join(
        struct.pack("<IQ", list(EVENTS).index(name), round(time * MS)) + b"".join(
            value.encode() + b"\0" if isinstance(value, str) else struct.pack("<q", value)
            for value in values)
        for time, name, *values in events)
    bits = 8 * (HEADER.size + len(body))
    return HEADER.pack(0xC1FC1FC1, 0, cpu, round(begin * MS), round(end * MS), bits, bits, number,
                       discarded, cpu) + body


def write(directory, **files):
    directory.mkdir(parents=True)
    (directory / "metadata").write_text(METADATA + "".join(
        f'event {{ name = "{name}"; id = {number}; stream_id = 0;'
        f" fields := struct {{ {fields} }}; }};\n"
        for number, (name, fields) in enumerate(EVENTS.items())))
    for name, data in files.items():
        (directory / name).write_bytes(data)
    return directory
