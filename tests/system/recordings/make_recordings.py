"""Records sample.c, plain and batched, as recordings that all later releases must read.

usage, as root and with cvviz installed:
    unshare --pid --fork --mount-proc --uts python3 make_recordings.py PREFIX RELEASE

It adds RELEASE-plain and RELEASE-batched beside itself, each with its reports in a JSON file. They
hold no name of the machine or its other processes. Those of earlier releases are never made again.
"""
import json
import os
import re
import shutil
import socket
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
NEUTRAL = Path("/opt")

# The reports that state facts. The others interpret them, which a release may do better.
REPORTS = ["markers", "channels", "counters", "spans", "threads", "states", "cores", "processes",
           "preemption", "locks", "segments --thread holder", "execution --thread holder",
           "blocking --thread holder"]

TASK = re.compile(r'(?:comm|name) = "([^"]*)"')
OURS = re.compile(r"(sample|holder|cvviz|lttng|swapper/\d+$)")


def run(*command):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def enter_neutral_place(prefix):
    socket.sethostname("example")
    run("mount", "-t", "tmpfs", "tmpfs", NEUTRAL)
    shutil.copytree(prefix, NEUTRAL, symlinks=True, dirs_exist_ok=True)
    os.chdir(NEUTRAL)
    os.environ["PATH"] = f"{NEUTRAL}/bin:{os.environ['PATH']}"
    # Their debug information has the path of the tree that they were built from.
    run("strip", "--strip-debug", *NEUTRAL.glob("lib/**/*.so"))
    shutil.copy(HERE / "sample.c", NEUTRAL)
    run("cc", "-O2", "-g", "sample.c", "-Iinclude", "-Llib", f"-Wl,-rpath,{NEUTRAL}/lib",
        "-lcvmarkers", "-pthread", "-o", "sample")
    Path("providers.ini").write_text("[Sample]\ncategories = alert, 0-9\n")


def list_strangers(kernel):
    events = [line for line in run("babeltrace2", kernel).splitlines()
              if re.search(" (sched_|lttng_statedump_|cvviz_member)", line)]
    return sorted({name for name in TASK.findall("\n".join(events)) if not OURS.match(name)} - {""})


def rewrite(path, old, new):
    path.write_bytes(path.read_bytes().replace(old.encode(), new.encode()))


def anonymize(recording):
    """No file changes its size, which the manifest has."""
    kernel, release = recording / "kernel", os.uname().release
    for number, name in enumerate(list_strangers(kernel)):
        for stream in [*kernel.glob("scheduler_*"), *kernel.glob("session_*")]:
            rewrite(stream, name.ljust(16, "\0"), f"other{number}".ljust(16, "\0"))
    assert all(name.startswith("other") for name in list_strangers(kernel))
    rewrite(kernel / "metadata", release, "x" * len(release))
    boot = Path("/proc/sys/kernel/random/boot_id").read_text().strip()
    for metadata in recording.glob("markers/**/metadata"):
        rewrite(metadata, boot, re.sub(r"\w", "0", boot))
    for index in list(recording.glob("markers/**/index")):
        shutil.rmtree(index)


def describe(recording, words):
    """A report with its rows as lists, one on each line."""
    report = json.loads(run("cvviz", "report", *words.split(), recording, "--format", "json",
                            "--no-cache"))
    rows = report.pop("rows")
    assert rows and not report["warnings"], (words, report)
    lines = ",\n".join(json.dumps(list(row.values()), separators=",:") for row in rows)
    return (f'"{words}": {{"envelope": {json.dumps(report)},\n'
            f'"columns": {json.dumps(list(rows[0]))},\n"rows": [\n{lines}]}}')


def main(prefix, release):
    assert os.getpid() == 1, __doc__
    enter_neutral_place(prefix)
    for name, flags in {"plain": [], "batched": ["--batch"]}.items():
        recording = Path(f"{release}-{name}")
        run("cvviz", "record", "-o", recording, "--providers", "providers.ini", *flags, "--",
            "./sample", "100")
        anonymize(recording)
        run("chmod", "-R", "u=rwX,go=rX", recording)
        shutil.copytree(recording, HERE / recording)
        reports = ",\n".join(describe(recording, words) for words in REPORTS)
        (HERE / f"{recording}.json").write_text(f"{{{reports}}}\n")


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(*sys.argv[1:])
