"""Each process with markers is recorded, or else is named with the cause."""
import os
import re
import subprocess

import pytest

import hosts
from product import CVVIZ, cvviz, record, record_command, report, rows, run
from sanitizers import IS_SANITIZED
from users import AS_USER, IN_PID_NAMESPACE, USER

WITH_SMALL_SHM = ["unshare", "--mount", "sh", "-c",
                  'mount -t tmpfs -o size=64M,mode=1777 shm /dev/shm && exec "$@"', "sh"]
AFTER_FILLING_SHM = ["sh", "-c", 'cat /dev/zero >/dev/shm/full 2>/dev/null; exec "$@"', "sh"]


@pytest.fixture(scope="module")
def children(prefix):
    """Other users can run it."""
    sanitizers = [f"-fsanitize={hosts.ADDRESS}"] * IS_SANITIZED
    hosts.compile_c(*sanitizers, hosts.TESTS / "children.c", f"-L{prefix}/lib", "-lcvmarkers",
                    f"-Wl,-rpath,{prefix}/lib", "-o", prefix / "children", umask=0o022)
    return prefix / "children"


def absences(directory):
    return [text for text in report("summary", directory)["warnings"] if "not recorded" in text]


def assert_named(directory, cause, processes=1):
    warning, = absences(directory)
    assert re.match(rf"Markers of {processes} process(es)? \(children \d+", warning)
    assert cause in warning
    return warning


def assert_all_kept(directory, processes):
    assert absences(directory) == []
    found = rows("markers", directory)
    assert all(row["pid"] == row["tid"] == int(row["text"]) and not row["open"] for row in found)
    assert len({row["pid"] for row in found}) == len(found) == processes


@pytest.mark.parametrize("flags", [[], ["--batch"]])
def test_children_that_run_no_fork_handlers_have_their_own_ids(children, out, flags):
    record(out, children, "raw", flags=flags)
    assert_all_kept(out, 4)


def test_a_queue_that_outlasts_lttngs_timeout_loses_nothing(children, out):
    script = 'for i in $(seq 150); do "$0" once & done; wait'
    record(out, "env", "LTTNG_UST_REGISTER_TIMEOUT=1000", "sh", "-c", script, children)
    assert_all_kept(out, 150)


def test_more_workers_than_the_daemon_has_descriptors_for(children, out):
    record(out, children, "burst", 400, under=["prlimit", "--nofile=1024"])
    assert_all_kept(out, 400)


@pytest.mark.root
def test_a_change_of_user_loses_nothing(children, out):
    record(out, "sh", "-ec", f'"$0" user {USER.pw_uid}; "$@" "$0" once', children, *AS_USER)
    assert_all_kept(out, 3)


@pytest.mark.root
def test_other_users_cannot_find_the_daemon(out):
    script = 'ls $LTTNG_HOME || ls $LTTNG_HOME/.lttng || ls $LTTNG_HOME/buffers-0 || echo closed'
    assert record(out, *AS_USER, "sh", "-c", script).stdout == "closed\n"


def test_an_overwritten_environment_loses_nothing(children, out):
    record(out, children, "title")
    assert_all_kept(out, 1)


def test_lttngs_home_is_enough(children, out):
    record(out, "env", "-u", "CVMARKERS_RECORDER", children, "once")
    assert_all_kept(out, 1)


@pytest.mark.parametrize("under", [[], pytest.param(IN_PID_NAMESPACE, marks=pytest.mark.root)])
def test_a_process_without_markers_is_no_loss(children, out, under):
    record(out, *under, children, "silent")
    assert_all_kept(out, 0)


@pytest.mark.parametrize("flags", [[], ["--batch"]])
@pytest.mark.parametrize("command", [
    ["descriptors", 4], pytest.param(["effective-user", USER.pw_uid], marks=pytest.mark.root),
    pytest.param(["new-root"], marks=pytest.mark.root)])
def test_a_child_that_cannot_register_keeps_its_parents_session(children, out, command, flags):
    record(out, children, *command, flags=flags, cwd=out.parent)
    assert_all_kept(out, 1)


def test_such_a_child_lets_the_recording_end(children, out):
    record(out, children, "floods", 4, flags=["--duration", "0.3s"])
    assert not [text for text in report("summary", out)["warnings"] if "may be missing" in text]


def test_such_a_child_is_named_when_the_session_is_replaced(children, out):
    # The recorder knows a session by its directory.
    script = """"$0" lingers 4 | { read child; mv $LTTNG_HOME/buffers-0 $LTTNG_HOME/buffers-1
                until [ $(od -An -tu4 -j12 -N4 $CVMARKERS_RECORDER/cvmarkers-*) = 1 ]; do :; done
                mv $LTTNG_HOME/buffers-1 $LTTNG_HOME/buffers-0; kill $child; }"""
    record(out, "sh", "-c", script, children)
    assert_named(out, "session was replaced")


@pytest.mark.parametrize("before, cause", [
    ("ulimit -n 6; export LTTNG_UST_REGISTER_TIMEOUT=500", "ulimit -n"),
    ("rm $CVMARKERS_RECORDER/lttng-ust-sock-*", "out of reach")])
def test_a_program_that_cannot_register_is_named(children, out, before, cause):
    record(out, "sh", "-c", f'{before}; exec "$0" once', children)
    assert_named(out, cause)


def test_a_process_with_another_home_is_named(children, out):
    record(out, "env", "-u", "LTTNG_HOME", children, "once", flags=["--capture", "sampled"])
    assert_named(out, "LTTNG_HOME was dropped")


def test_a_process_that_gave_up_on_the_daemon_is_named(children, out):
    script = """daemon=$(cat $LTTNG_HOME/.lttng/lttng-sessiond.pid); kill -STOP $daemon
                LTTNG_UST_REGISTER_TIMEOUT=50 "$0" once; kill -CONT $daemon"""
    record(out, "sh", "-c", script, children)
    assert_named(out, "did not answer in time")


@pytest.mark.scheduler
@pytest.mark.parametrize("level", ["full", "process"])
@pytest.mark.parametrize("kept, cause", [
    ([], "switched off"), (["CVMARKERS=on"], "LTTNG_HOME was")])
def test_a_dropped_environment_is_named_in_few_words(children, out, level, kept, cause):
    record(out, "env", "-i", *kept, children, "burst", 40, flags=["--capture", level])
    assert " and 36 more)" in assert_named(out, cause, 41)


@pytest.mark.root
def test_a_user_for_whose_buffers_there_is_no_room_is_named(children, out):
    record(out, *AFTER_FILLING_SHM, *AS_USER, children, "once", under=WITH_SMALL_SHM)
    assert_named(out, "no room")


@pytest.mark.root
def test_a_full_shm_does_not_kill_the_host(children):
    run(*WITH_SMALL_SHM, *AFTER_FILLING_SHM, "env", "CVMARKERS=on", children, "burst", 2)


def test_a_snapshot_names_a_running_process(children, out, tmp_path):
    command = record_command(out, "env", "-i", children, "waits",
                             flags=["--ring", "16M", "--capture", "sampled"])
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as recorder:
        assert recorder.stdout.readline() == b"ready\n"
        cvviz("snapshot", "-o", tmp_path / "snapshot")
    assert_named(tmp_path / "snapshot", "switched off")


@pytest.mark.root
def test_an_attach_names_the_process_that_is_switched_off(children, out, tmp_path):
    script = 'exec 3<&0; CVMARKERS=on "$0" waits <&3 & "$0" waits; wait'
    with subprocess.Popen(["sh", "-c", script, children], stdin=subprocess.PIPE,
                          stdout=subprocess.PIPE, env={**os.environ, "HOME": tmp_path}) as shell:
        assert [shell.stdout.readline(), shell.stdout.readline()] == [b"ready\n"] * 2
        run(CVVIZ, "record", "-o", out, "--pid", shell.pid, "--duration", "1.2s")
    assert_named(out, "switched off")


def test_children_that_outlast_the_recording_are_named(children, out):
    command = record_command(out, "sh", "-c", 'exec 3<&0; "$0" waits <&3 & cat <&3 &', children)
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as recorder:
        recorder.wait(timeout=60)
    warning, = [text for text in report("summary", out)["warnings"] if "still ran" in text]
    assert warning.startswith("2 processes (")
    assert sorted(re.findall(r"(\w+) \d+[,)]", warning)) == ["cat", "children"]
