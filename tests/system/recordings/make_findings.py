"""Makes the recordings in findings/, on which the tests check the rules of the diagnosis.

usage, as root, on a quiet machine with two cores and a build on a disk:
    python3 make_findings.py BUILD [NAME...]

Without a NAME it makes all of RUNS again. Each is packed as findings/NAME.tar.xz, without the names
of the machine, its directories and its other processes. Run the tests before you commit one.
"""
import contextlib
import json
import os
import random
import re
import shlex
import shutil
import subprocess
import sys
import tarfile
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
SOURCE = HERE.parents[2]
PROGRAMS = SOURCE / "tests/programs"


@dataclass
class Run:
    """The command is split as a shell would. It runs beside the programs that BUILDS makes."""
    command: str
    flags: str = ""  # of cvviz record
    rival: str = ""  # a command that runs meanwhile, and prints a line once it has begun
    quota: float = 0  # of CPU time, in cores


UNTIL_STUCK = "--duration 1s"
RIVAL = "{examples}/cpu-competition --rival 30"
BLOCKING_CALL = "{source}/examples/patterns/blocking-call.py"
STATIC, DYNAMIC = "env OMP_SCHEDULE=static", "env OMP_SCHEDULE=dynamic,4"
ONE_REGION, SHORT_REGIONS = "./triangle 1 31112", "./triangle 1500 791"

EXAMPLES = ["bottleneck-stage", "inefficient-io", "load-imbalance", "load-imbalance --exit",
            "load-imbalance --spin", "lock-contention", "oversubscription", "paging",
            "serial-phase", "spin-wait", "tail-latency", "too-few-threads", "work-inflation 1",
            "work-inflation 2"]

RUNS = {
    **{re.sub(" -*", "-", words + fixed): Run(f"{{examples}}/{words}{fixed}")
       for words in EXAMPLES for fixed in ("", " --fixed")},
    "blocking-call": Run(f"/usr/bin/python3 {BLOCKING_CALL}"),
    "blocking-call-fixed": Run(f"/usr/bin/python3 {BLOCKING_CALL} --fixed"),
    "deadlock": Run("{examples}/deadlock", UNTIL_STUCK),
    "deadlock-fixed": Run("{examples}/deadlock --fixed"),
    "hang": Run("{examples}/hang", UNTIL_STUCK),
    "hang-fixed": Run("{examples}/hang --fixed"),
    "cpu-throttling": Run("{examples}/cpu-throttling", quota=1.2),
    "cpu-throttling-fixed": Run("{examples}/cpu-throttling --fixed", quota=1.2),
    "cpu-competition": Run("{examples}/cpu-competition", rival=RIVAL),
    "cpu-competition-fixed": Run("{examples}/cpu-competition", rival=f"{RIVAL} --fixed"),

    # Faulty programs that were not written to show a pattern.
    "openmp-one-region": Run(f"{STATIC} {ONE_REGION}"),
    "openmp-short-regions": Run(f"{STATIC} {SHORT_REGIONS}"),
    "openmp-spans-gcc": Run(f"{STATIC} ./triangle 8 8000"),
    "openmp-spans-clang": Run(f"{STATIC} ./triangle-clang 8 8000"),
    "std-mutex": Run("./one-mutex 2"),
    "rand": Run("./contended rand"),
    "python": Run("/usr/bin/python3 {programs}/gil.py 2"),
    "spinlock": Run("./contended spinlock"),
    "stripped-spinlock": Run("./stripped spinlock"),
    "pthread-spinlock": Run("./contended pthread-spinlock"),
    "yield-lock": Run("./contended yield-lock"),
    "xz-one-block": Run("xz -c -T2 short-text"),
    **{f"script-{level}": Run("sh {programs}/probing.sh", f"--capture {level}")
       for level in ("full", "sampled")},
    "pigz-many-threads": Run("pigz -c -p 16 text"),
    **{f"deadlock-{way}": Run(f"./stuck {way}", UNTIL_STUCK) for way in ("self", "rwlock", "join")},
    **{f"{habit}-{level}": Run(f"./habits {habit} 1", f"--capture {level}")
       for habit in ("convoy", "crowd") for level in ("process", "sampled")},

    # Sound programs.
    "openmp-one-region-dynamic": Run(f"{DYNAMIC} {ONE_REGION}"),
    "openmp-short-regions-dynamic": Run(f"{DYNAMIC} {SHORT_REGIONS}"),
    "pigz": Run("pigz -c -p 2 text"),
    "idle-pool": Run("./healthy idle-pool"),
    "half-loaded-pool": Run("./healthy half-loaded-pool"),
    "idle-server": Run("./healthy idle-server", UNTIL_STUCK),
    "balanced-barrier": Run("./healthy balanced-barrier"),

    # Services, with the cause of their slowest requests.
    **{re.sub(" -*", "-", f"tail {words}"): Run(f"./tails {words}")
       for words in ("none", "varied", "lock", "fsync", "backlog", "backlog --flows", "hard-input",
                     "slow-peer", "paging", "helper", "frames")},
    "tail-rival": Run("./tails none", rival=RIVAL),

    # For the page.
    "frames": Run("./frames", "--duration 1500ms"),
    "showcase": Run("{build}/tests/programs/showcase saved.bin"),
    "true": Run("true"),
}

EXAMPLE = "-I{source} {source}/examples/patterns/example.c"
MARKED = "-I{source}/include -L{library} -Wl,-rpath,{library} -lcvmarkers"
BUILDS = {
    "./triangle": "gcc -fopenmp {programs}/triangle.c -lm",
    "./triangle-clang": "clang -fopenmp {programs}/triangle.c -lm",
    "./one-mutex": "g++ {programs}/one-mutex.cc",
    "./contended": f"gcc {{programs}}/contended.c {EXAMPLE}",
    "./stripped": f"gcc -s {{programs}}/contended.c {EXAMPLE}",
    "./healthy": f"gcc {{programs}}/healthy.c {EXAMPLE}",
    "./stuck": f"gcc {{programs}}/stuck.c {EXAMPLE}",
    "./habits": f"gcc -fno-omit-frame-pointer {{programs}}/habits.c {EXAMPLE} {MARKED}",
    "./tails": f"gcc {{programs}}/tails.c {EXAMPLE} {MARKED}",
    "./frames": f"gcc {{source}}/tests/system/recordings/frames.c {MARKED}",
}

TASK_NAME = re.compile(r'(?:comm|name) = "([^"]+)"')
TASK_EVENT = re.compile(" (sched_|lttng_statedump_|cvviz_member)")
OUR_TASKS = re.compile(r"cvviz|lttng|swapper/\d+$|nightly-backup$|backup \d+$")
TASK_NAME_SIZE = 16


def run(*command: object) -> str:
    return subprocess.run([str(word) for word in command], check=True, stdout=subprocess.PIPE,
                          text=True, errors="replace").stdout


def expand(command: str, build: Path) -> list[str]:
    return [word.format(source=SOURCE, programs=PROGRAMS, build=build,
                        examples=build / "examples/patterns", library=build / "libcvmarkers/.libs")
            for word in shlex.split(command)]


def write_texts() -> None:
    chance = random.Random(0)
    words = [chance.randbytes(chance.randint(1, 5)).hex() for _ in range(5000)]
    text = " ".join(chance.choices(words, k=180_000))
    # xz -T2 cuts its input into blocks of 24 MiB, so this is work for one thread.
    Path("short-text").write_text(text)
    Path("text").write_text(text * 20)


@contextlib.contextmanager
def running(command: list[str]) -> Iterator[None]:
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        try:
            process.stdout.readline()
            yield
        finally:
            process.kill()


@contextlib.contextmanager
def limited_to(cores: float) -> Iterator[list[str]]:
    """Gives the words that run a command in a control group with that quota."""
    version_1 = Path("/sys/fs/cgroup/cpu")
    group = (version_1 if version_1.exists() else version_1.parent) / f"cvviz-test-{os.getpid()}"
    group.mkdir()
    try:
        quota = group / ("cpu.cfs_quota_us" if version_1.exists() else "cpu.max")
        quota.write_text(str(round(100_000 * cores)))
        yield ["sh", "-c", f'echo $$ >{group}/cgroup.procs; exec "$@"', "sh"]
    finally:
        group.rmdir()


def record(build: Path, how: Run, recording: Path) -> None:
    command = expand(how.command, build)
    for program in BUILDS.keys() & set(command):
        if not Path(program).exists():
            run(*expand(BUILDS[program], build), "-O2", "-g", "-D_GNU_SOURCE", "-pthread", "-o",
                program)
    with contextlib.ExitStack() as stack:
        if how.rival:
            stack.enter_context(running(expand(how.rival, build)))
        under = stack.enter_context(limited_to(how.quota)) if how.quota else []
        # A bare environment, since OMP_*, XZ_OPT and the like would change the programs.
        subprocess.run([*under, build / "viewer/cvviz", "record", *how.flags.split(), "-o",
                        recording, "--", *command], check=True, stdout=subprocess.DEVNULL,
                       env={"PATH": os.environ["PATH"]})


def read_column(cvviz: Path, kind: str, recording: Path, column: str) -> list:
    text = run(cvviz, "report", kind, recording, "--format", "json", "--no-cache", "--show-tracer")
    return [row[column] for row in json.loads(text)["rows"]]


def list_task_names(recording: Path) -> set[str]:
    lines = run("babeltrace2", recording / "kernel").splitlines()
    return set(TASK_NAME.findall("\n".join(filter(TASK_EVENT.search, lines))))


def rewrite(recording: Path, files: str, changes: dict[str, str]) -> None:
    """No text may change its length: packets and the manifest have their sizes."""
    texts = {old.encode(): new.encode() for old, new in changes.items()}
    assert all(len(old) == len(new) for old, new in texts.items()), changes
    any_text = re.compile(b"|".join(map(re.escape, sorted(texts, key=len, reverse=True))))
    for path in filter(Path.is_file, recording.rglob(files)):
        path.write_bytes(any_text.sub(lambda match: texts[match[0]], path.read_bytes()))


def hide_other_tasks(cvviz: Path, recording: Path) -> None:
    names = list_task_names(recording)
    kept = set(read_column(cvviz, "threads", recording, "name"))
    others = sorted(name for name in names - kept if not OUR_TASKS.match(name))
    # Our own names are matched too, or "ls" would match the end of "cvviz-symbols".
    new_names = {name: name for name in names} | {name: f"other{number}"
                                                  for number, name in enumerate(others)}
    changes = {old.ljust(TASK_NAME_SIZE, "\0"): new.ljust(TASK_NAME_SIZE, "\0")
               for old, new in new_names.items()}
    for streams in ("scheduler_*", "session_*"):
        rewrite(recording, streams, changes)
    assert not list_task_names(recording) & set(others)


def hide_machine(recording: Path, directories: list[Path]) -> None:
    machine = os.uname()
    boot = Path("/proc/sys/kernel/random/boot_id").read_text().strip()
    rewrite(recording, "metadata",
            {boot: re.sub(r"\w", "0", boot),
             **{f'"{text}"': f'"{"x" * len(text)}"'
                for text in (machine.nodename, machine.release)}})
    rewrite(recording, "*", {path: "/opt/".ljust(len(path), "x") for path in map(str, directories)})
    for index in list(recording.glob("markers/**/index")):
        shutil.rmtree(index)


def without_owner(entry: tarfile.TarInfo) -> tarfile.TarInfo:
    entry.uid = entry.gid = entry.mtime = 0
    entry.uname = entry.gname = ""
    entry.mode = 0o755 if entry.isdir() else 0o644
    return entry


def save(cvviz: Path, recording: Path, directories: list[Path]) -> None:
    """Packs it under its own name, with `directories` hidden."""
    core_times = read_column(cvviz, "scaling", recording, "core_ns")
    hide_other_tasks(cvviz, recording)
    hide_machine(recording, directories)
    assert read_column(cvviz, "scaling", recording, "core_ns") == core_times
    with tarfile.open(HERE / f"findings/{recording.name}.tar.xz", "w:xz") as archive:
        archive.add(recording, recording.name, filter=without_owner)


def main(build: Path, names: list[str]) -> None:
    if unknown := set(names) - RUNS.keys():
        sys.exit(f"Not in RUNS: {', '.join(sorted(unknown))}")
    if len(os.sched_getaffinity(0)) != 2:
        sys.exit("The runs are sized for two cores. Run this under taskset -c 0,1.")
    # Some examples need a disk, which /tmp may not be.
    with tempfile.TemporaryDirectory(dir=build) as scratch:
        os.chdir(scratch)
        write_texts()
        for name in names or RUNS:
            recording = Path(scratch, "recordings", name)
            recording.parent.mkdir(exist_ok=True)
            record(build, RUNS[name], recording)
            save(build / "viewer/cvviz", recording, [SOURCE, build, Path(scratch)])


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]).resolve(), sys.argv[2:])
