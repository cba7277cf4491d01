"""Names come from the very file that was mapped, though others take its path and its inode."""
import resource

import pytest

from product import record, rows, run
from users import USERS_LEVEL

FULL = pytest.param("full", marks=pytest.mark.scheduler)
LEVELS = [FULL, pytest.param("process", marks=pytest.mark.skipif(
    USERS_LEVEL != "process", reason="kernel.perf_event_paranoid is above 2")), "sampled"]
NAMES = ["alpha", "omega"]

# The two builds have the same size and layout, and differ in their names.
PROGRAM = r"""
#include <semaphore.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>
static sem_t NAME_gate;
__attribute__((noinline)) int NAME_nap(int time) { return usleep(time) + 1; }
__attribute__((noinline)) int NAME_wait(void) {
    struct timespec until;
    clock_gettime(CLOCK_REALTIME, &until);
    until.tv_nsec += 150000000;
    until.tv_sec += until.tv_nsec / 1000000000;
    until.tv_nsec %= 1000000000;
    return sem_timedwait(&NAME_gate, &until) + 1;
}
int enter(void) { return NAME_wait() + 1; }
int main(int argc, char **argv) { return NAME_nap(atoi(argv[1])) - 1; }
"""

HOST = r"""
#include <dlfcn.h>
int main(int argc, char **argv) {
    for (int i = 1; i < argc; i++) {
        void *plugin = dlopen(argv[i], RTLD_NOW);
        ((int (*)(void))dlsym(plugin, "enter"))();
        dlclose(plugin);
    }
}
"""


def build_both(directory, build_id, *flags):
    for name in NAMES:
        run("cc", "-g", "-O1", f"-Wl,--build-id={build_id}", *flags, "-xc", "-", "-o",
            directory / name, input=PROGRAM.replace("NAME", name))


def names_in(row):
    return [name for name in NAMES if any(name in frame for frame in row["stack"] or [])]


def names_of_naps(recording):
    return [names_in(row) for row in rows("segments", recording, "--state", "sleep")
            if row["api"] == "usleep"]


@pytest.mark.scheduler
@pytest.mark.parametrize("build_id", ["sha1", "none"])
@pytest.mark.parametrize("removal", ["rm conftest", ":"], ids=["removed", "overwritten"])
def test_a_short_lived_binary_never_gets_the_next_ones_names(tmp_path, out, build_id, removal):
    build_both(tmp_path, build_id)
    run("touch", "-r", "alpha", "omega", cwd=tmp_path)
    record(out, "sh", "-c", f"""for i in $(seq 40); do for name in alpha omega; do
               cp -p $name conftest; ./conftest 1000; {removal}; done; done""", cwd=tmp_path)
    found = names_of_naps(out)
    assert len(found) == 80
    assert all(names in ([], [NAMES[i % 2]]) for i, names in enumerate(found))


@pytest.mark.parametrize("level", LEVELS)
@pytest.mark.parametrize("build_id", ["sha1", "none", pytest.param("0x" + "5a" * 20, id="same")])
def test_a_binary_that_was_seen_keeps_its_names_when_it_is_overwritten(tmp_path, out, level,
                                                                       build_id):
    build_both(tmp_path, build_id)
    done = record(out, "sh", "-c", "for name in alpha omega; do cp $name conftest; "
                  "./conftest 300000; done", cwd=tmp_path, flags=["--capture", level])
    found = names_of_naps(out)
    assert (found[0], found[-1]) == (["alpha"], ["omega"]) and "conftest" not in done.stderr


@pytest.mark.scheduler
def test_a_build_that_was_seen_once_has_its_names_however_soon_it_goes(tmp_path, out):
    build_both(tmp_path, "sha1")
    record(out, "sh", "-c", """for time in 200000 $(seq 1001 1020); do for name in alpha omega; do
               cp $name conftest; ./conftest $time; rm conftest; done; done""", cwd=tmp_path)
    assert names_of_naps(out) == [["alpha"], ["omega"]] * 21


@pytest.mark.parametrize("level", LEVELS)
@pytest.mark.parametrize("build_id", ["sha1", "none"])
def test_a_library_in_anothers_place_has_its_own_names(tmp_path, out, level, build_id):
    build_both(tmp_path, build_id, "-shared", "-fPIC")
    run("cc", "-xc", "-", "-o", tmp_path / "host", "-ldl", input=HOST)
    record(out, "./host", "./alpha", "./omega", cwd=tmp_path, flags=["--capture", level])
    waits = [row for row in rows("segments", out) if row["api"] == "sem_timedwait"]
    assert [(names_in(row), row["object"]) for row in (waits[0], waits[-1])] == [
        (["alpha"], "alpha_gate"), (["omega"], "omega_gate")]


@pytest.mark.scheduler
def test_more_new_binaries_than_descriptors_all_have_names(tmp_path, out):
    build_both(tmp_path, "sha1")
    record(out, "sh", "-c", "for i in $(seq 300); do cp alpha $i; ./$i 1000; done", cwd=tmp_path,
           preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (256, 256)))
    assert names_of_naps(out) == [["alpha"]] * 300
