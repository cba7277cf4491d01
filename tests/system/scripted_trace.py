"""Writes a small trace as lttng-modules would, on one core. Events are a millisecond apart."""
import struct

METADATA = """/* CTF 1.8 */
typealias integer { size = 64; align = 8; signed = false; } := u64;
typealias integer { size = 64; align = 8; signed = true; } := s64;
trace { major = 1; minor = 8; byte_order = le; packet.header := struct { u64 stream_id; }; };
env { domain = "kernel"; tracer_name = "lttng-modules"; };
clock { name = "monotonic"; freq = 1000000000; };
typealias integer { size = 64; align = 8; signed = false; map = clock.monotonic.value; } := time;
"""
STREAM = """stream {{ id = {}; event.header := struct {{ u64 id; time timestamp; }}; {}
    packet.context := struct {{ time timestamp_begin; time timestamp_end; u64 content_size;
        u64 packet_size; u64 events_discarded; u64 cpu_id; }}; }};
"""
MAIN, STACKS = 0, 1
CONTEXTS = {MAIN: "", STACKS: "event.context := struct { u64 depth; u64 callstack_user[depth]; };"}


def declare(name, value):
    if isinstance(value, str):
        return f"string {name};"
    return f"s64 {name};" if isinstance(value, int) else f"s64 {name}[{len(value)}];"


def encode(value):
    if isinstance(value, str):
        return value.encode() + b"\0"
    return struct.pack("<q", value) if isinstance(value, int) else b"".join(map(encode, value))


class ScriptedTrace:
    def __init__(self):
        self.time = self.lost = 0
        self.classes = {}
        self.packets = {MAIN: [(0, [])], STACKS: [(0, [])]}

    def add(self, event, *, stack=None, **fields):
        """With a stack, it goes to the channel that has those."""
        self.time += 1_000_000
        channel = MAIN if stack is None else STACKS
        layout = " ".join(declare(*field) for field in fields.items())
        number = self.classes.setdefault((channel, event, layout), len(self.classes))
        context = [] if stack is None else [len(stack), stack]
        self.packets[channel][-1][1].append(
            (self.time, encode([number, self.time, context, *fields.values()])))

    def switch(self, leaver, comer, **options):
        self.add("sched_switch", prev_comm="app", prev_tid=leaver, prev_state=1, next_comm="app",
                 next_tid=comer, **options)

    def call(self, name, result=0, **arguments):
        self.add(f"syscall_entry_{name}", **arguments)
        self.add(f"syscall_exit_{name}", ret=result)

    def lose_events(self):
        """The packet that tells of it holds only an event without meaning."""
        self.lost += 1
        self.packets[MAIN].append((self.lost, []))
        self.add("filler", value=0)
        self.packets[MAIN].append((self.lost, []))

    def write(self, directory):
        directory.mkdir(exist_ok=True)
        used = {channel for channel, _, _ in self.classes}
        (directory / "metadata").write_text("".join([
            METADATA, *(STREAM.format(channel, CONTEXTS[channel]) for channel in used),
            *(f'event {{ name = "{event}"; id = {number}; stream_id = {channel};'
              f" fields := struct {{ {layout} }}; }};\n"
              for (channel, event, layout), number in self.classes.items())]))
        for channel, packets in self.packets.items():
            with open(directory / f"channel{channel}_0", "wb") as stream:
                for lost, events in filter(lambda packet: packet[1], packets):
                    body = b"".join(data for _, data in events)
                    bits = (7 * 8 + len(body)) * 8
                    header = [channel, events[0][0], events[-1][0], bits, bits, lost, 0]
                    stream.write(encode(header) + body)
        return directory
