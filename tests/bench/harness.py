"""What a module of rows needs. A row measures us and the peers in turn, and gives its checks."""
import json
import os
import shutil
import statistics
import subprocess
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
BUILD = Path(os.environ.get("CV_BUILD", HERE.parents[1] / "build"))
CVVIZ = BUILD / "viewer/cvviz"
PROGRAMS = BUILD / "tests/bench/programs"
Report = dict[str, Any]


class Skip(Exception):
    """The machine lacks what the row needs."""


class Failure(Exception):
    """A command failed, or did not do the work that was to be measured."""


@dataclass
class Check:
    what: str
    value: float
    relation: str  # "<", "<=" or ">="
    target: float
    unit: str = "x"

    def holds(self) -> bool:
        return {"<": self.value < self.target, "<=": self.value <= self.target,
                ">=": self.value >= self.target}[self.relation]


@dataclass
class Bench:
    """One row's run. Its scratch directory is on the build's disk, and goes when the row ends."""
    scratch: Path
    rounds: int

    def fresh(self, name: str) -> Path:
        """A path in the scratch directory at which nothing exists."""
        path = self.scratch / name
        shutil.rmtree(path) if path.is_dir() else path.unlink(missing_ok=True)
        return path

    def alternate(self, contenders: Mapping[str, Callable[[], Mapping[str, float]]],
                  rounds: int | None = None) -> dict[str, dict[str, float]]:
        """Runs each contender once a round. Prints and gives the median of each of its figures."""
        taken: dict[str, list[Mapping[str, float]]] = {name: [] for name in contenders}
        for number in range(rounds or self.rounds):
            for name in reversed(list(contenders)) if number % 2 else contenders:
                taken[name].append(contenders[name]())
        return {name: {unit: show(name, unit, [sample[unit] for sample in samples])
                       for unit in samples[0]} for name, samples in taken.items()}

    def record(self, *command: object, flags: Iterable[object] = ()) -> tuple[Path, str]:
        """Gives the recording, which replaces the last one, and what the program printed."""
        directory = self.fresh("recording")
        return directory, run(CVVIZ, "record", *flags, "-o", directory, "--", *command)


Measure = Callable[[Bench], Iterable[Check]]
ROWS: dict[str, Measure] = {}


def row(name: str) -> Callable[[Measure], Measure]:
    """Registers a row. The function's docstring is its title."""
    return lambda measure: ROWS.setdefault(name, measure)


def figure(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.3g}"


def show(name: str, unit: str, values: list[float]) -> float:
    median = statistics.median(values)
    print(f"  {name:<28}{figure(median):>12} {unit:<24}"
          f"{figure(min(values))} to {figure(max(values))}", flush=True)
    return median


def run(*command: object, **options: Any) -> str:
    return complete(*command, **options).stdout


def complete(*command: object, **options: Any) -> subprocess.CompletedProcess[str]:
    words = [str(word) for word in command]
    done = subprocess.run(words, capture_output=True, text=True, errors="replace", **options)
    if done.returncode != 0:
        raise Failure(f"{' '.join(words)} exited with {done.returncode}: {done.stderr[-2000:]}")
    return done


def summary(recording: Path) -> Report:
    return json.loads(run(CVVIZ, "report", "summary", recording, "--no-cache", "--format=json"))


def items(report: Report) -> dict[str, Any]:
    return {line["item"]: line["value"] for line in report["rows"]}


def size_of(path: Path) -> int:
    return sum(file.stat().st_size for file in [path, *path.rglob("*")] if file.is_file())


def need_program(name: str, package: str) -> None:
    if not shutil.which(name):
        raise Skip(f"{name} is not installed (Debian: {package})")


def need_root(why: str) -> None:
    if os.geteuid() != 0:
        raise Skip(f"{why} needs root")
