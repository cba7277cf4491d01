"""What a guest of run-machine has left."""
import os
from pathlib import Path

from waits import WAYS, waits_of

RESULTS = Path(os.environ["CV_GUEST"])

# Those of lasting-waits.c: the thread, its state, its API, and the start of its object's name.
LASTING_WAYS = [way[:4] for way in WAYS if way[0] not in ("direct", "fsync", "yield", "fault")]


def longest_wait(recording: str, thread: str) -> dict:
    return max(waits_of(RESULTS / recording, "--thread", thread),
               key=lambda row: row["duration_ns"])
