"""Findings on programs that were not written to show a pattern."""
import os
import random
import sys

import pytest

from diagnosis import CORES, LIVE, UNTIL_STUCK, all_of, diagnose_uncrowded
from product import BUILD, SOURCE, run

pytestmark = LIVE

SOURCES = SOURCE / "tests/programs"
WITH_EXAMPLE = ["-I", SOURCE, SOURCE / "examples/patterns/example.c"]
BUILDS = {
    "triangle": ["gcc", "-fopenmp", SOURCES / "triangle.c", "-lm"],
    "one-mutex": ["g++", SOURCES / "one-mutex.cc"],
    "contended": ["gcc", *WITH_EXAMPLE, SOURCES / "contended.c"],
    "stripped": ["gcc", "-s", *WITH_EXAMPLE, SOURCES / "contended.c"],
    "healthy": ["gcc", *WITH_EXAMPLE, SOURCES / "healthy.c"],
    "stuck": ["gcc", *WITH_EXAMPLE, SOURCES / "stuck.c"],
}

# The work grows with the square of the rows, and so in step with the cores.
ONE_REGION = ["./triangle", 1, int(22000 * CORES**0.5)]
SHORT_REGIONS = ["./triangle", 1500, int(560 * CORES**0.5)]
STATIC = ["env", "OMP_SCHEDULE=static"]
DYNAMIC = ["env", "OMP_SCHEDULE=dynamic,4"]
# Each names the input once for every two cores, to run as long on any machine.
TEXTS = ["text"] * (CORES // 2)
PIGZ = ["sh", "-c", 'exec pigz -c "$@" >/dev/null', "sh"]
XZ = ["sh", "-c", 'exec xz -c "$@" >/dev/null', "sh"]

# The command, the first finding's pattern, and its subject.
FAULTY = {
    "openmp-one-region": ([*STATIC, *ONE_REGION], "load-imbalance", " in sum_pairs"),
    "openmp-short-regions": ([*STATIC, *SHORT_REGIONS], "load-imbalance", " in sum_pairs"),
    "std-mutex": (["./one-mutex", CORES], "lock-contention", "counts_mutex"),
    "rand": (["./contended", "rand"], "lock-contention", "rand"),
    "python": ([sys.executable, SOURCES / "gil.py", CORES], "lock-contention", "GIL"),
    "spinlock": (["./contended", "spinlock"], "spin-wait", "take_by_spinning"),
    "stripped-spinlock": (["./stripped", "spinlock"], "spin-wait", ""),
    "pthread-spinlock": (["./contended", "pthread-spinlock"], "spin-wait",
                         "pthread_spin_lock|use_pthread_spinlock"),
    "yield-lock": (["./contended", "yield-lock"], "spin-wait", "take_by_yielding|sched_yield"),
    "image-pipeline": ([BUILD / "examples/patterns/bottleneck-stage"], "bottleneck-stage", "blur"),
    "xz-one-block": ([*XZ, "-T2", "short-text"], "too-few-threads", "xz.* in "),
    "pigz-many-threads": ([*PIGZ, "-p", 8 * CORES, *TEXTS], "oversubscription", ""),
    "deadlock-on-itself": (["./stuck", "self"], "deadlock", "log_lock"),
    "deadlock-by-rwlock": (["./stuck", "rwlock"], "deadlock", all_of("config_lock", "cache_lock")),
    "deadlock-by-join": (["./stuck", "join"], "deadlock", "log_lock"),
}

SOUND = {
    "openmp-one-region": [*DYNAMIC, *ONE_REGION],
    "openmp-short-regions": [*DYNAMIC, *SHORT_REGIONS],
    "pigz": [*PIGZ, "-p", CORES, *TEXTS],
    "idle-pool": ["./healthy", "idle-pool"],
    "half-loaded-pool": ["./healthy", "half-loaded-pool"],
    "idle-server": ["./healthy", "idle-server"],
    "balanced-barrier": ["./healthy", "balanced-barrier"],
}

ENDLESS = {"./stuck", "idle-server"}


@pytest.fixture(scope="module")
def workshop(tmp_path_factory):
    """A directory with the programs and their inputs."""
    directory = tmp_path_factory.mktemp("elsewhere")
    for name, command in BUILDS.items():
        run(*command, "-O2", "-g", "-D_GNU_SOURCE", "-pthread", "-o", directory / name)

    chance = random.Random(0)
    words = [chance.randbytes(chance.randint(1, 5)).hex() for _ in range(5000)]
    text = " ".join(chance.choices(words, k=180_000))
    # xz -T2 cuts its input into blocks of 24 MiB.
    (directory / "short-text").write_text(text)
    (directory / "text").write_text(text * 20)
    return directory


def diagnose(out, workshop, command):
    plain = {name: value for name, value in os.environ.items()
             if not name.startswith(("OMP_", "GOMP_", "XZ_", "PIGZ", "GZIP"))}
    return diagnose_uncrowded(out, *command, flags=UNTIL_STUCK if ENDLESS & set(command) else [],
                              cwd=workshop, env=plain)


@pytest.mark.parametrize("case", FAULTY)
def test_a_fault_is_the_first_finding(out, workshop, case, attempt):
    command, pattern, subject = FAULTY[case]
    diagnose(out, workshop, command).opens_with(pattern, subject)


@pytest.mark.parametrize("case", SOUND)
def test_a_sound_program_has_no_finding(out, workshop, case, attempt):
    diagnose(out, workshop, SOUND[case]).is_clean()
