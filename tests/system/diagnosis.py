"""What cvviz concludes from a live recording, and what the tests ask of that."""
import os
import re
import shutil

import pytest

from product import record, report, rows

CORES = len(os.sched_getaffinity(0))
BUSY_MACHINE_PERCENT = 25
TRIES = 5
UNTIL_STUCK = ["--duration", "1s"]

LIVE = [pytest.mark.scheduler,
        pytest.mark.skipif(CORES < 2, reason="nothing can scale on one core"),
        pytest.mark.parametrize("attempt", range(int(os.environ.get("CV_ROUNDS", 1))))]


class Diagnosis:
    """Reads a recording's findings, and checks that its scaling rows account for all core time."""

    def __init__(self, directory, competition=False):
        self.reported = rows("findings", directory)
        self.scaling = rows("scaling", directory)
        # Whatever else runs on the machine may take the cores, through no fault of the program.
        self.findings = [finding for finding in self.reported
                         if competition or finding["pattern"] != "cpu-competition"]

        facts = report("scaling", directory)
        whole = facts["cores"] * facts["duration_ns"]
        self.check(sum(row["core_ns"] for row in self.scaling) == whole,
                   f"scaling rows that sum to {whole}")
        costs = [finding["lost_ns"] for finding in self.reported]
        self.check(costs == sorted(costs, reverse=True), "the costliest finding first")

    def is_crowded(self):
        return BUSY_MACHINE_PERCENT < sum(row["percent"] for row in self.scaling
                                          if row["cause"] in ("other-processes", "stolen"))

    def check(self, holds, expected):
        if not holds:
            lines = [f"Expected {expected}", "Findings:", *self.reported, "Scaling:", *self.scaling]
            pytest.fail("\n".join(map(str, lines)), pytrace=False)

    def opens_with(self, pattern, subject="", phase=""):
        """`subject` is a regular expression."""
        self.check(self.findings and self.findings[0]["pattern"] == pattern, f"{pattern} first")
        first = self.findings[0]
        self.check(re.search(subject, first["subject"]), f"a subject that matches {subject}")
        self.check(phase in first["evidence"], f"evidence that names the phase {phase}")

    def lacks(self, pattern, subject=""):
        self.check(not any(finding["pattern"] == pattern and subject in finding["subject"]
                           for finding in self.findings), f"no {pattern} {subject}")

    def is_clean(self):
        self.check(not self.findings, "no finding")


def diagnose_uncrowded(directory, *command, competition=False, recorder=record, **how):
    """A program that is left one core cannot show what it would do with two, so it runs again."""
    for _ in range(TRIES):
        shutil.rmtree(directory, ignore_errors=True)
        recorder(directory, *command, **how)
        found = Diagnosis(directory, competition)
        if competition or not found.is_crowded():
            break
    return found


def all_of(*names):
    """A regular expression for these names in any order."""
    return "".join(f"(?=.*{name})" for name in names)
