"""Recordings in the background, whose sockets are in a directory of the test's own."""
import json
import os
import re
import signal
from contextlib import contextmanager, suppress
from pathlib import Path

from product import PRIVILEGE, PROGRAMS, cvviz

SERVICE = PROGRAMS / "service"


def state_of(pid):
    with suppress(OSError):
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0]
    return None


def count_sleeps(pid):
    return int(re.search(r"\nvoluntary_ctxt_switches:\s*(\d+)",
                         Path(f"/proc/{pid}/status").read_text())[1])


def is_stuck(pid):
    """Whether the service's thread of that name has blocked."""
    for task in Path(f"/proc/{pid}/task").iterdir():
        with suppress(OSError):
            if "(stuck) S" in (task / "stat").read_text():
                return True
    return False


class Console:
    """A shell in a directory, which sees only the recordings that it started."""

    def __init__(self, directory):
        self.directory = directory
        # The path is too long for a socket's address.
        self.sockets = directory / ("sockets-" + "x" * 120)
        self.environment = {**os.environ, "CVVIZ_RUNTIME_DIR": str(self.sockets)}

    def __call__(self, *arguments, **options):
        return cvviz(*arguments, **{"cwd": self.directory, "env": self.environment, **options})

    def path(self, *arguments, **options):
        return Path(self(*arguments, **options).stdout.removesuffix("\n"))

    def start(self, *arguments):
        return self.path("start", *PRIVILEGE, *arguments)

    def statuses(self, *arguments, status=0):
        return json.loads(self("status", "--format", "json", *arguments, status=status).stdout)

    def status(self, *arguments, status=0):
        row, = self.statuses(*arguments, status=status)["rows"]
        return row


@contextmanager
def console_in(directory):
    console = Console(directory)
    yield console
    for row in console.statuses(status=None)["rows"]:
        console("stop", row["directory"], status=None)


@contextmanager
def killed_recorder(row):
    """Kills the recorder of a status row. Its program runs on until the block ends."""
    os.kill(row["recorder_pid"], signal.SIGKILL)
    try:
        yield
    finally:
        os.kill(row["pid"], signal.SIGKILL)
