"""An installed cvviz, as other users, through the real sudo and in a PID namespace."""
import json
import os

import pytest

from product import WEATHER, documented_block, record_command, rows, run, summary
from users import AS_USER, IN_PID_NAMESPACE, USER, USERS_LEVEL


def assert_is_the_users(recording, capture):
    assert {path.stat().st_uid for path in [recording, *recording.rglob("*")]} == {USER.pw_uid}
    facts = summary(recording)
    assert (facts["capture"], facts["spans"]) == (capture, 16)


@pytest.mark.root
def test_with_the_sudo_option_the_program_keeps_its_user_and_environment(as_user, public):
    done = as_user("cvviz record --sudo -o r -- sh -c 'id -u; echo $MINE; ./weather'")
    assert done.stdout.split()[:2] == [str(USER.pw_uid), "kept"] and "warning" not in done.stderr
    assert_is_the_users(public / "r", "full")


@pytest.mark.root
def test_under_plain_sudo_the_program_runs_as_the_caller(as_user, public):
    done = as_user("sudo cvviz record -o r -- sh -c 'id -u; id -G; ./weather'")
    assert done.stdout.split()[:2] == [str(USER.pw_uid), str(USER.pw_gid)]
    assert "sudo has reset its environment" in done.stderr
    assert_is_the_users(public / "r", "full")


@pytest.mark.root
def test_under_plain_sudo_it_writes_only_where_the_caller_may(as_user, public):
    (public / "roots").mkdir(0o755)
    assert "Permission denied" in as_user("sudo cvviz record -o roots/r true", status=125).stderr


@pytest.mark.root
def test_without_privileges_it_records_less_and_says_so(as_user, public):
    done = as_user("cvviz record -o r -- ./weather && cvviz report threads r --format json >t")
    read = json.loads((public / "t").read_text())
    for text in (done.stderr, read["warnings"][0]):
        assert f"Capture level {USERS_LEVEL}" in text and "--sudo adds" in text
    assert_is_the_users(public / "r", USERS_LEVEL)
    assert "--sudo" in as_user("cvviz record --capture full true", status=125).stderr


@pytest.mark.root
@pytest.mark.parametrize("level", ["full", "process", "sampled"])
def test_in_a_pid_namespace_markers_land_on_scheduled_threads(out, level):
    run(*IN_PID_NAMESPACE, *record_command(out, WEATHER, flags=["--capture", level]))
    threads = rows("threads", out)
    assert [thread["name"] for thread in threads] == ["weather", "worker 0", "worker 1"]
    assert all(thread["execution_ns"] > 0 and thread["tid"] < 1000 for thread in threads)
    assert {row["thread"] for row in rows("markers", out)} == {t["thread"] for t in threads}


@pytest.mark.root
def test_with_another_namespaces_proc_a_user_gets_the_markers_alone(prefix, programs, public):
    done = run("unshare", "--pid", "--fork", *AS_USER, prefix / "bin/cvviz", "record", "-o", "r",
               programs / "weather", cwd=public)
    assert "Only markers are recorded" in done.stderr
    assert_is_the_users(public / "r", "markers")
    threads = rows("threads", public / "r")
    assert len(threads) == 3
    for thread in threads:
        assert thread["unknown_ns"] == thread["end_ns"] - thread["start_ns"]
        assert thread["switches"] is None


def test_the_guides_program_builds_and_records_against_an_installation(prefix, tmp_path):
    (tmp_path / "frames.c").write_text(
        documented_block("docs/guides/adding-markers.md", "#include <cvmarkers.h>"))
    (tmp_path / "prefix").symlink_to(prefix)
    libraries = next(prefix.glob("**/libcvmarkers.so")).parent
    environment = {**os.environ, "PKG_CONFIG_PATH": f"{libraries}/pkgconfig",
                   "LD_LIBRARY_PATH": str(libraries)}
    flags = run("pkg-config", "--define-variable=prefix=prefix", "--cflags", "--libs", "cvmarkers",
                env=environment).stdout.split()
    run("cc", "-Wall", "-Werror", "frames.c", *flags, "-o", "frames", cwd=tmp_path)
    done = run(prefix / "bin/cvviz", "run", "--no-view", "./frames", cwd=tmp_path, env=environment)
    assert "spans             3" in done.stdout


def checks(done):
    return {row["check"]: row for row in json.loads(done.stdout)["rows"]}


def lacks(done):
    return {name: row["remedy"] for name, row in checks(done).items()
            if row["verdict"] == "lacking"}


@pytest.mark.root
def test_the_doctor_prescribes_sudo_to_a_user_and_that_mends_it(as_user):
    plain = as_user("cvviz doctor --format json", status=1)
    assert lacks(plain) == {"privileges": "cvviz record --sudo -- PROGRAM"}
    assert [checks(plain)[name]["verdict"] for name in ("tracefs", "trial")] == ["not-tried", "ok"]
    mended = checks(as_user("cvviz doctor --sudo --format json"))
    assert {name for name, row in mended.items() if row["verdict"] == "ok"} == {
        "privileges", "tracefs", "perf-events", "locked-memory", "source", "lttng",
        "lttng-module", "shared-memory", "trial", "plugin"}


@pytest.mark.root
@pytest.mark.parametrize("harm, check, remedy", [
    ("mount -t tmpfs -o size=64k none /dev/shm", "shared-memory", "remount,size="),
    ("PATH=/nowhere", "lttng", "install lttng-tools"),
    ('mount --bind /dev/null "$0"/lib/babeltrace2/plugins/*.so', "plugin", "make install"),
    ("ulimit -l 0; under='setpriv --bounding-set -ipc_lock'", "locked-memory", "--memlock"),
    ("under='setpriv --bounding-set -sys_admin,-perfmon'", "privileges", "--privileged"),
])
def test_the_doctor_names_what_is_lacking(prefix, harm, check, remedy):
    done = run("unshare", "--mount", "bash", "-c",
               f'{harm}; exec $under "$0/bin/cvviz" doctor --format json', prefix, status=1)
    name, command = next(iter(lacks(done).items()))
    assert name == check and remedy in command
