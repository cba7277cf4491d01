"""The library does its host no harm. Tests that take `programs` run under each sanitizer."""
import collections
import contextlib
import functools
import os
import re
import resource
import shutil
import signal
import subprocess

import pytest

import hosts
from plain_lttng import Daemon
from product import NOBODY, record, report, rows, run

UNTOUCHED = "enabled=0 dlerror=0 threads=1 descriptors=3\n"
BURSTS = 4000
ROUNDS = 200

# LTTng starts threads in the child of a fork, which ThreadSanitizer forbids unless it is told.
TSAN = "TSAN_OPTIONS=die_after_fork=0 halt_on_error=1 atexit_sleep_ms=0"

# The sanitizers of gcc 12 do not know where a newer kernel may randomly place a mapping.
FIXED_ADDRESSES = ["setarch", "-R"]


@pytest.fixture(scope="module")
def build(tmp_path_factory):
    return functools.cache(lambda kind: hosts.build(tmp_path_factory.mktemp("hosts"), kind))


@pytest.fixture
def plain(build):
    """For what a sanitizer's runtime would change: the footprint, and the ways to link and load."""
    return build(None)


@pytest.fixture
def built(build):
    """With the library that make built."""
    return build(hosts.TREES_SANITIZERS)


@pytest.fixture(params=[None, hosts.ADDRESS, "thread"], ids=lambda kind: kind or "plain")
def programs(request, build):
    return build(request.param)


@pytest.fixture
def daemon(public):
    with Daemon(public) as started:
        yield started


def record_host(out, program, *arguments, **options):
    done = record(out, "env", TSAN, *FIXED_ADDRESSES, program, *arguments, **options)
    assert "Sanitizer" not in done.stderr
    return done.stdout


def texts(directory):
    return collections.Counter(row["text"].strip() for row in rows("markers", directory))


def switched_on(environment=os.environ, **variables):
    return {**environment, "CVMARKERS": "on", **variables}


@contextlib.contextmanager
def paused(word, *command, **options):
    """Runs the block while the host waits for the test, and then the host to its end."""
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, **options) as host:
        try:
            assert host.stdout.readline() == f"{word}\n"
            yield host
            host.send_signal(signal.SIGUSR2)
            host.rest = host.communicate(timeout=60)[0]
            assert host.returncode == 0
        finally:
            host.kill()


def test_unasked_it_leaves_no_trace_beside_a_daemon(plain, daemon):
    daemon.start_session()
    done = run(plain / "host", "footprint", env=daemon.environment)
    assert (done.stdout, done.stderr) == (UNTOUCHED, "")
    asked = run(plain / "host", "footprint", env=switched_on(daemon.environment))
    assert "enabled=1" in asked.stdout


def test_unasked_it_makes_no_system_call(plain):
    def calls(program):
        return re.findall(r"^\w+", run("strace", program, "nothing").stderr, re.MULTILINE)

    assert calls(plain / "host-static") == calls(plain / "host-unmarked")


def host_with_module_in(directory, plain):
    hosts.compile_c(*hosts.library_flags(directory / "lib"), hosts.LIBRARY / "tracer.c",
                    plain / "host.o", plain / "libcvmarkers.a", "-o", directory / "host")
    (directory / "lib").mkdir()
    return directory / "host"


@pytest.mark.parametrize("content", [None, "not a library"])
def test_without_the_module_it_runs_as_if_disabled(plain, tmp_path, content):
    host = host_with_module_in(tmp_path, plain)
    if content:
        (tmp_path / "lib" / hosts.MODULE).write_text(content)
    done = run(host, "footprint", "enable", env=switched_on())
    assert (done.stdout, done.stderr) == (f"loaded=0 {UNTOUCHED}", "")


def test_a_fully_static_program_runs_as_if_disabled(plain, out, tmp_path):
    linked = hosts.compile_c("-static", plain / "host.o", plain / "libcvmarkers.a",
                             "-o", tmp_path / "host")
    assert "libcvmarkers.a" not in linked.stderr
    assert record(out, tmp_path / "host", "footprint", "enable").stdout == f"loaded=0 {UNTOUCHED}"


@pytest.mark.root
def test_a_setuid_program_ignores_the_variables(plain, public):
    host = host_with_module_in(public, plain)
    shutil.copy(plain / hosts.MODULE, public / "lib")
    assert run(host, "footprint", env=switched_on()).stdout != UNTOUCHED
    os.chown(host, NOBODY, NOBODY)
    host.chmod(0o4755)
    assert run(host, "footprint", env=switched_on()).stdout == UNTOUCHED

    (public / "lib" / hosts.MODULE).rename(public / hosts.MODULE)
    named = switched_on(CVMARKERS_MODULE=str(public / hosts.MODULE))
    assert run(host, "footprint", "enable", env=named).stdout == f"loaded=0 {UNTOUCHED}"


def assert_own_ids(directory, processes):
    found = rows("markers", directory)
    assert all(row["pid"] == row["tid"] == int(row["text"]) for row in found)
    assert len({row["pid"] for row in found}) == len(found) == processes


def test_children_have_their_own_ids(programs, out):
    record_host(out, programs / "host", "forks")
    assert_own_ids(out, 3)


def test_any_thread_may_fork(built, out):
    record_host(out, built / "host", "forks", "thread")
    assert_own_ids(out, 5)


def test_a_daemon_has_its_own_ids(programs, out):
    record_host(out, programs / "host", "daemon", flags=["--wait-children"])
    assert_own_ids(out, 2)


def limit_descriptors():
    resource.setrlimit(resource.RLIMIT_NOFILE, (1024, 1024))


def assert_survives_closing(programs, out, way):
    # The markers are more than a buffer holds, so the daemon must go on emptying it.
    printed = record_host(out, programs / "host", "closes", way, flags=["--buffer-size", "2M"],
                          preexec_fn=limit_descriptors)
    assert printed == "intact\n"
    assert set(texts(out)) == {*map(str, range(BURSTS)), "child"}


@pytest.mark.parametrize("way", ["close", "closefrom", "syscall", "dup2"])
def test_every_way_of_closing_descriptors(built, out, way):
    assert_survives_closing(built, out, way)


def test_closing_where_a_tracepoint_registers_before_lttngs_constructor(plain, out, tmp_path):
    # That is LTTng-UST 2.13.9's own order. The last library of a list is constructed first.
    early = tmp_path / "early.so"
    hosts.compile_c("-shared", "-fPIC", "-xc", "-", "-llttng-ust-tracepoint", "-o", early, input="""
        void lttng_ust_tp_init(void);
        __attribute__((constructor)) static void early(void) { lttng_ust_tp_init(); }""")
    (tmp_path / "cvmarkers").mkdir()
    hosts.compile_c("-shared", "-Wl,--no-as-needed", plain / hosts.MODULE, f"-Wl,-rpath,{plain}",
                    "-llttng-ust", early, "-o", tmp_path / "cvmarkers" / hosts.MODULE)
    shutil.copy(plain / "host-static", tmp_path / "host")
    assert_survives_closing(tmp_path, out, "close")


def test_closing_every_descriptor(programs, out):
    assert_survives_closing(programs, out, "close_range")


@pytest.mark.parametrize("channel", [[], ["--read-timer=1000"]])
def test_closing_every_descriptor_under_a_plain_session(built, daemon, channel):
    daemon.start_session(channel=channel)
    with paused("closed", built / "host", "closes-and-waits", "close_range",
                env=switched_on(daemon.environment)) as host:
        trace = daemon.finish()
    assert host.rest == "intact\n"
    assert not channel or len(texts(trace)) == BURSTS + 1


@pytest.mark.parametrize("plugin", ["plugin", "plugin-static"])
def test_a_plugin_comes_and_goes(programs, out, tmp_path, plugin):
    (tmp_path / "providers").write_text("[Default]\ncategories = 0-5\n")
    printed = record_host(out, programs / "host-unmarked", "reloads", programs / plugin,
                          flags=["--providers", tmp_path / "providers"])
    assert printed == "bytes a round=0 descriptors=0\n"
    assert texts(out) == dict.fromkeys(["plugin constructor", "round", "plugin destructor"], ROUNDS)


def assert_copies_cooperate(directory):
    found = [row for row in rows("markers", directory) if row["series"] == "shared"]
    assert [row["text"] for row in found] == ["from the plugin", "from the host", "unloaded"]
    assert not any(row["open"] for row in found)


def test_a_static_and_a_shared_copy(programs, out):
    record_host(out, programs / "host-static", "two-copies", programs / "plugin")
    assert_copies_cooperate(out)


@pytest.mark.parametrize("host, plugin", [("host", "plugin-static"), ("host-exporting", "plugin")])
def test_copies_in_other_places(built, out, host, plugin):
    record_host(out, built / host, "two-copies", built / plugin)
    assert_copies_cooperate(out)


def test_copies_share_the_first_module_that_is_found(built, out, tmp_path):
    shutil.copy(built / "host-static", tmp_path)
    record_host(out, tmp_path / "host-static", "two-copies", built / "plugin")
    assert_copies_cooperate(out)


@pytest.mark.parametrize("mode", ["enables-before", "enables-after"])
def test_cv_enable_reaches_the_shared_copy(built, out, mode):
    record(out, "env", "-u", "CVMARKERS", built / "host-static", mode, built / "plugin")
    assert_copies_cooperate(out)


LIFETIME = dict.fromkeys(["constructor", "plugin constructor", "thread exit 1", "thread exit 2",
                          "atexit", "destructor", "plugin destructor"], 1)


def test_constructors_destructors_and_exiting_threads(programs, out):
    record_host(out, programs / "host", "lifetime", programs / "plugin")
    assert texts(out) == LIFETIME


def test_constructors_and_destructors_of_static_copies(built, out):
    record_host(out, built / "host-static", "lifetime", built / "plugin-static")
    assert texts(out) == LIFETIME


def test_main_may_end_with_pthread_exit(built, out):
    assert record_host(out, built / "host", "main-ends-first") == "flushed at exit\n"
    assert texts(out) == {"last thread": 1, "destructor": 1}


def test_exit_while_threads_emit(programs, out):
    record_host(out, programs / "host", "exits-while-busy")
    assert not [text for text in report("summary", out)["warnings"] if "may be missing" in text]


@pytest.mark.parametrize("interrupted", ["malloc", "markers"])
def test_markers_in_a_signal_handler(programs, out, interrupted):
    record_host(out, programs / "host", "signals", interrupted)
    assert [row["count"] for row in rows("spans", out)] == [ROUNDS, ROUNDS]


def test_exit_in_a_handler_that_interrupts_a_marker(built, out):
    record_host(out, built / "host", "exits-in-handler")
    assert report("summary", out)["rows"]


def test_a_marker_is_no_cancellation_point(built, daemon):
    daemon.start_session()
    run(built / "host", "cancels", env=switched_on(daemon.environment))


def test_misuse_is_harmless(programs, out):
    run(*FIXED_ADDRESSES, programs / "host", "misuse")
    record_host(out, programs / "host", "misuse")
    whole = "x" * 8192
    assert [row["text"] for row in rows("markers", out)] == [
        "", "", "", "", whole, whole + "…", whole + "…", "%ls", "twice"]


def test_every_call(programs, out):
    record_host(out, "sh", "-ec", 'for mode in forms shapes texts; do "$0" $mode; done',
                programs / "markers")
    assert len(rows("markers", out)) == 24 + 7 + 4


def stalling(built, daemon):
    """Were each of its 40 children to wait for LTTng's timeout, the host would not end in time."""
    return paused("ready", built / "host", "loses-daemon",
                  env=switched_on(daemon.environment, LTTNG_UST_REGISTER_TIMEOUT="2000"))


def test_a_daemon_that_is_stalled_from_the_start(built, daemon):
    daemon.start_session()
    daemon.signal(signal.SIGSTOP)
    with stalling(built, daemon):
        pass


def test_a_daemon_that_stalls_later(built, daemon):
    daemon.start_session()
    with stalling(built, daemon):
        daemon.signal(signal.SIGSTOP)


def test_a_killed_daemon(programs, daemon, tmp_path):
    # LTTng frees the session after an RCU grace period, which ThreadSanitizer cannot see.
    (tmp_path / "known").write_text("race:liblttng-ust\n")
    daemon.start_session()
    with paused("ready", "env", f"{TSAN} suppressions={tmp_path / 'known'}", *FIXED_ADDRESSES,
                programs / "host", "loses-daemon", env=switched_on(daemon.environment)):
        daemon.signal(signal.SIGKILL)
        daemon.process.wait()


def test_a_host_that_brings_lttng_itself(plain, out):
    record(out, "env", "LD_PRELOAD=liblttng-ust-fork.so.1", plain / "host", "forks")
    assert_own_ids(out, 3)
