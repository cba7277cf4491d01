"""What cvviz concludes from a recording, and what the tests ask of that.

A finding depends on what else the machine was doing, so the rules are tested on saved recordings,
which recordings/make_findings.py makes.
"""
import functools
import os
import re
import tempfile
from pathlib import Path

import pytest

from product import SOURCE, report, run

CORES = len(os.sched_getaffinity(0))
UNTIL_STUCK = ["--duration", "1s"]
SAVED = SOURCE / "tests/system/recordings/findings"


@functools.cache
def scratch():
    """Python removes it at exit."""
    return tempfile.TemporaryDirectory(prefix="cvviz-saved-")


@functools.cache
def saved(name, folder=SAVED.name):
    """The directory of a saved recording. Tests share it, so none may change it."""
    run("tar", "-xf", SAVED.with_name(folder) / f"{name}.tar.xz", "-C", scratch().name)
    return Path(scratch().name, name)


class Diagnosis:
    """Reads a recording's findings, and checks that its scaling rows account for all core time."""

    def __init__(self, directory, *flags):
        findings = report("findings", directory, *flags)
        scaling = report("scaling", directory, *flags)
        self.findings, self.warnings = findings["rows"], findings["warnings"]
        self.scaling = scaling["rows"]

        whole = scaling["cores"] * scaling["duration_ns"]
        self.check(sum(row["core_ns"] for row in self.scaling) == whole,
                   f"scaling rows that sum to {whole}")
        costs = [finding["lost_ns"] for finding in self.findings
                 if finding["pattern"] not in ("deadlock", "hang")]
        self.check(costs == sorted(costs, reverse=True), "the costliest finding first")

    def check(self, holds, expected):
        if not holds:
            lines = [f"Expected {expected}", "Findings:", *self.findings, "Scaling:", *self.scaling,
                     "Warnings:", *self.warnings]
            pytest.fail("\n".join(map(str, lines)), pytrace=False)

    def opens_with(self, pattern, subject="", phase=""):
        """`subject` is a regular expression."""
        self.check(self.findings and self.findings[0]["pattern"] == pattern, f"{pattern} first")
        first = self.findings[0]
        self.check(re.search(subject, first["subject"]), f"a subject that matches {subject}")
        self.check(phase in first["evidence"], f"evidence that names the phase {phase}")

    def is_clean(self):
        """A run that could not be judged has no finding either, but it has a warning."""
        self.check(not self.findings and not self.warnings, "no finding and no warning")

    def books(self, cause, subject=""):
        self.check(any(row["cause"] == cause and subject in (row["subject"] or "")
                       for row in self.scaling), f"core time for {cause} {subject}")


def all_of(*names):
    """A regular expression for these names in any order."""
    return "".join(f"(?=.*{name})" for name in names)
