"""Scores the diagnosis on real programs and runtimes (docs/reference/diagnosis.md).

usage, as root, on a quiet machine:
    python3 run.py CVVIZ DIRECTORY [NAME...]

DIRECTORY is on a disk, and other users can reach it. Recordings that are there already are judged
again and not made again, unless their case is named.
"""
import contextlib
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from cases import CASES, LATER_CASES, Case
from setup import set_up

LEVELS = ["full", "sampled"]
GAIN_TOLERANCE = 0.25
RUNS = ["", "-2", "-3"]  # the endings of their recordings' names


@contextlib.contextmanager
def beside(command: str) -> Iterator[None]:
    with subprocess.Popen(shlex.split(command or "true"), stdout=subprocess.DEVNULL) as rival:
        try:
            yield
        finally:
            rival.kill()


def measure(cvviz: Path, case: Case, command: str, level: str, name: str) -> dict:
    """The report of findings."""
    recording = Path("recordings", case.name, name)
    if not recording.exists():
        recording.parent.mkdir(parents=True, exist_ok=True)
        with beside(case.rival):
            subprocess.run([cvviz, "record", "--capture", level, "-o", recording,
                            *["--duration", "1500ms"] * case.is_endless, "--",
                            *shlex.split(command)], check=True, stdin=subprocess.DEVNULL,
                           stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    return json.loads(subprocess.check_output(
        [cvviz, "report", "findings", recording, "--format", "json"]))


def choose_finding(case: Case, findings: list[dict]) -> dict | None:
    if case.rival:
        findings = [row for row in findings if row["pattern"] != "cpu-competition"]
    return findings[0] if findings else None


def judge(case: Case, level: str, report: dict) -> str:
    """Without samples there are no functions, so only "full" needs the subject."""
    first = choose_finding(case, report["rows"])
    if not case.patterns:
        return "wrong" if first else "right"
    if not first:
        return "undecided" if any("cannot tell" in text.lower()
                                  for text in report["warnings"]) else "wrong"
    if first["pattern"] not in case.patterns.split():
        return "wrong"
    names_it = re.search(case.subject, first["subject"], re.I)
    return "right" if names_it or level != "full" else "vague"


def judge_gain(cvviz: Path, case: Case) -> tuple[str, str]:
    """By the medians of a few runs of each. A fault that never ends has no gain to measure."""
    if case.is_endless:
        return "", ""
    faulty, twins = zip(*((measure(cvviz, case, case.command, "full", f"full{run}"),
                           measure(cvviz, case, case.twin, "full", f"twin{run}")) for run in RUNS))
    measured = (median(report["duration_ns"] for report in faulty)
                - median(report["duration_ns"] for report in twins))
    gains = [(choose_finding(case, report["rows"]) or {}).get("gain_ns") for report in faulty]
    if None in gains:
        return "untold", f"none of {measured / 1e9:.2f} s"
    return ("near" if abs(median(gains) - measured) <= GAIN_TOLERANCE * measured else "off",
            f"{median(gains) / 1e9:.2f} s of {measured / 1e9:.2f} s")


def score(cvviz: Path, cases: list[Case]) -> Counter:
    counts: Counter = Counter()
    for case in cases:
        for level in LEVELS:
            report = measure(cvviz, case, case.command, level, level)
            verdict, first = judge(case, level, report), choose_finding(case, report["rows"])
            gain = judge_gain(cvviz, case) if case.twin and level == "full" else ("", "")
            counts.update([(level, verdict), ("gain", gain[0])])
            counts["accused"] += level == "full" and not case.patterns and verdict == "wrong"
            said = f"{first['pattern']}: {first['subject']}" if first else "-"
            print(f"{case.name:18} {level:8} {verdict:10} {said[:66]:66} {' '.join(gain)}".rstrip(),
                  flush=True)
    return counts


def meets_targets(counts: Counter, total: int) -> bool:
    gains = sum(counts["gain", kind] for kind in ("near", "off", "untold"))
    for level in LEVELS:
        print(f"{level}: of {total} cases, " + ", ".join(
            f"{counts[level, verdict]} {verdict}"
            for verdict in ("right", "vague", "undecided", "wrong")))
    print(f"healthy cases accused at full: {counts['accused']}")
    print(f"gain within {GAIN_TOLERANCE:.0%}: {counts['gain', 'near']} of {gains}")
    return (counts["full", "right"] >= 0.95 * total and counts["accused"] == 0
            and counts["gain", "near"] >= 0.75 * gains
            and counts["sampled", "right"] >= 0.70 * total
            and counts["sampled", "wrong"] <= 0.05 * total)


def main(cvviz: Path, directory: Path, names: list[str]) -> None:
    if unknown := set(names) - {case.name for case in CASES + LATER_CASES}:
        sys.exit(f"Not in cases.py: {', '.join(sorted(unknown))}")
    if os.geteuid() != 0:
        sys.exit("The cases need root, for the level full and to run PostgreSQL as its own user.")
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
    directory.mkdir(exist_ok=True)
    os.chdir(directory)
    set_up()
    for name in names:
        shutil.rmtree(Path("recordings", name), ignore_errors=True)
    cases, later = ([case for case in group if not names or case.name in names]
                    for group in (CASES, LATER_CASES))
    is_met = meets_targets(score(cvviz, cases), len(cases))
    if later:
        print("\nThe later cases, which are reported and not judged:")
        meets_targets(score(cvviz, later), len(later))
    sys.exit(not is_met)


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    main(Path(sys.argv[1]).resolve(), Path(sys.argv[2]).resolve(), sys.argv[3:])
