"""Measures the rows of docs/performance.md. Exits with 1 if one of them fails or falls short."""
import argparse
import importlib
import os
import platform
import sys
import tempfile
from pathlib import Path

from harness import BUILD, HERE, ROWS, Bench, Failure, Skip, figure


def describe_machine() -> str:
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    model = next((line.split(":")[1].strip() for line in lines if line.startswith("model name")),
                 platform.machine())
    return (f"{model}, {len(os.sched_getaffinity(0))} cores, Linux {platform.release()}, "
            f"load {os.getloadavg()[0]:.1f}")


def measure(name: str, rounds: int) -> str:
    print(f"\n{name}: {ROWS[name].__doc__}", flush=True)
    verdict = "holds"
    try:
        with tempfile.TemporaryDirectory(prefix="bench-", dir=BUILD) as scratch:
            for check in ROWS[name](Bench(Path(scratch), rounds)):
                print(f"  {'holds' if check.holds() else 'SHORT'}  {check.what}: "
                      f"{figure(check.value)} {check.unit} "
                      f"(target {check.relation} {figure(check.target)})", flush=True)
                verdict = verdict if check.holds() else "SHORT"
    except Skip as reason:
        return f"skipped: {reason}" if verdict == "holds" else verdict
    except Failure as failure:
        print(f"  {failure}")
        return "FAILED"
    return verdict


def main() -> int:
    for module in sorted(HERE.glob("*.py")):
        importlib.import_module(module.stem)
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", help=f"default: all of {', '.join(ROWS)}")
    parser.add_argument("--rounds", type=int, default=7, help="runs of each contender")
    options = parser.parse_args()
    if unknown := [name for name in options.rows if name not in ROWS]:
        parser.error(f"there is no row {unknown[0]}: expected one of {', '.join(ROWS)}")
    if options.rounds < 1:
        parser.error("--rounds expects 1 or more")
    for name in [name for name in os.environ if name.startswith("CVMARKERS")]:
        del os.environ[name]

    print(describe_machine())
    verdicts = {name: measure(name, options.rounds) for name in options.rows or ROWS}
    print("", *(f"{name:<20}{verdict}" for name, verdict in verdicts.items()), sep="\n")
    return int(any(verdict in ("SHORT", "FAILED") for verdict in verdicts.values()))


if __name__ == "__main__":
    sys.exit(main())
