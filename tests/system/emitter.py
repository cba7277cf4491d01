"""Drives tests/programs/emitter, and looks at the processes around it."""
import contextlib
import os
import signal
import subprocess
from pathlib import Path

from product import PROGRAMS, record_command, rows

EMITTER = PROGRAMS / "emitter"


class Emitter(subprocess.Popen):
    """The emitter, or a command that hands it its standard streams."""

    def __init__(self, command, **options):
        super().__init__(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                         stderr=subprocess.PIPE, text=True, **options)
        self.emitter = self.do("nothing")

    def tell(self, line):
        print(line, file=self.stdin, flush=True)

    def do(self, *lines):
        """Returns the id of the process that did the last."""
        for line in lines:
            self.tell(line)
            answer = self.stdout.readline()
            assert answer, self.communicate(timeout=30)[1]
        return int(answer)

    def end(self):
        """Returns what it has printed as errors."""
        return self.communicate(timeout=60)[1]


def record_emitter(out, *arguments, flags=(), under=(), **options):
    return Emitter([*under, *record_command(out, EMITTER, *arguments, flags=flags)], **options)


def record_with_loss(out, count, *flags):
    """Makes 2 * count flags, half of them while nothing empties the buffers. Returns the errors."""
    recorder = record_emitter(out, flags=["--buffer-size", "64K", *flags])
    recorder.do(f"twice {count // 2}")
    consumer = next(pid for pid, name in descendants(recorder.pid).items()
                    if name == "lttng-consumerd")
    os.kill(consumer, signal.SIGSTOP)
    try:
        recorder.do(f"twice {count // 2}")
    finally:
        os.kill(consumer, signal.SIGCONT)
    errors = recorder.end()
    assert recorder.returncode == 0, errors
    return errors


def numbers(directory, *flags):
    return [int(row["text"]) for row in rows("markers", directory, *flags) if row["type"] == "flag"]


def descendants(pid):
    """The name of each process below `pid`, by its id."""
    found = {}
    for children in Path(f"/proc/{pid}/task").glob("*/children"):
        with contextlib.suppress(OSError):
            for child in map(int, children.read_text().split()):
                found[child] = Path(f"/proc/{child}/comm").read_text().strip()
                found.update(descendants(child))
    return found


def is_running(pid):
    """A process shows as a zombie before its last thread has gone and closed its files."""
    with contextlib.suppress(OSError):
        state = Path(f"/proc/{pid}/stat").read_text().rsplit(") ", 1)[1][0]
        return state != "Z" or len(list(Path(f"/proc/{pid}/task").iterdir())) > 1
    return False


def kill_together(*pids):
    """None of them sees another die."""
    for number in (signal.SIGSTOP, signal.SIGKILL):
        for pid in pids:
            os.kill(pid, number)


def lttng_home(pid):
    variables = Path(f"/proc/{pid}/environ").read_text().split("\0")
    return next(Path(entry.split("=", 1)[1]) for entry in variables
                if entry.startswith("LTTNG_HOME="))
