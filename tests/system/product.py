"""Where the product is, and how a test runs it."""
import json
import os
import subprocess
import time
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("CV_BUILD", SOURCE / "build"))
CVVIZ = BUILD / "viewer/cvviz"
WEATHER = BUILD / "examples/weather"
PROGRAMS = BUILD / "tests/programs"
MARKERS = PROGRAMS / "markers"
WEATHER_PROVIDERS = SOURCE / "examples/weather.providers"
STATES = ["execution", "synchronization", "io", "sleep", "memory", "preemption", "ui", "blocked",
          "unknown"]
IS_ROOT = os.geteuid() == 0
NOBODY = 65534

# The words that run a command with the debug files that worker.sh has hidden.
WITH_DEBUG_FILES = ["unshare", "--mount", "sh", "-c", 'umount /usr/lib/debug && exec "$@"', "sh"
                    ] * ("CV_HIDES_DEBUG_FILES" in os.environ)

# conftest.py adds --sudo for a user who may use it.
PRIVILEGE = []


def run(*command, status=0, **options):
    done = subprocess.run([str(word) for word in command], capture_output=True, text=True,
                          errors="replace", timeout=120, **options)
    assert status is None or done.returncode == status, done.stdout[-2000:] + done.stderr
    return done


def cvviz(*arguments, **options):
    return run(CVVIZ, *arguments, **options)


def record_command(directory, *command, flags=()):
    words = [CVVIZ, "record", *PRIVILEGE, *flags, "-o", directory, "--", *command]
    return [str(word) for word in words]


def record(directory, *command, flags=(), under=(), **options):
    return run(*under, *record_command(directory, *command, flags=flags), **options)


def report(kind, directory, *flags):
    return json.loads(cvviz("report", kind, directory, "--format", "json", *flags).stdout)


def rows(kind, directory, *flags):
    return report(kind, directory, *flags)["rows"]


def summary(directory, *flags):
    return {row["item"]: row["value"] for row in rows("summary", directory, *flags)}


def wait_until(condition, seconds=60):
    """Waits for something that is under way. It is not for repeating an action until it works."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.02)
    return value


def documented_block(page, containing):
    """The fenced block of a page of the manual that has this text."""
    blocks = (SOURCE / page).read_text().split("```")[1::2]
    return next(block for block in blocks if containing in block).split("\n", 1)[1]


def marker(directory, text, *flags):
    return next(row for row in rows("markers", directory, *flags) if text in row["text"])


def longest(directory, thread, state):
    return max(rows("segments", directory, "--thread", thread, "--state", state),
               key=lambda row: row["duration_ns"])
