"""Packs other tools' traces of make check-qemu as tests/system/guest-traces.tar.xz.

usage: python3 tests/qemu/pack_fixture.py build/qemu/results
"""
import bisect
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

FIXTURE = Path(__file__).resolve().parents[1] / "system/guest-traces.tar.xz"
TRACES = ["lttng", "perf-named", "perf-raw"]


def keep_used_symbols(trace: Path) -> None:
    printed = subprocess.run(["babeltrace2", trace], capture_output=True, check=True).stdout
    stacks = b" ".join(re.findall(rb" callstack_kernel = (.*?) _callstack_user", printed))
    lines = sorted((trace / "kallsyms").read_text().splitlines(keepends=True))
    lines = [line for line in lines if line.split()[1] in "tTwW"]
    starts = [int(line.split()[0], 16) for line in lines]
    used = {starts[bisect.bisect_left(starts, int(address, 16)) - 1]
            for address in re.findall(rb"0x\w+", stacks)}
    (trace / "kallsyms").write_text(
        "".join(line for line, start in zip(lines, starts) if start in used))


def main(results: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        for name in TRACES:
            shutil.copytree(results / name, Path(scratch, name),
                            ignore=shutil.ignore_patterns("index"))
        keep_used_symbols(Path(scratch, "lttng"))
        subprocess.run(["tar", "--create", "--use-compress-program=xz -9e", "--sort=name",
                        "--owner=0", "--group=0", "--numeric-owner", "--mode=u=rwX,go=rX",
                        "--file", FIXTURE, "--directory", scratch, *TRACES], check=True)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
