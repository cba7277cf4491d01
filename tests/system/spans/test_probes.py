"""--span-function, --span-probe and --flag-probe, with real uprobes."""
import os
import platform
import signal
import subprocess

import pytest

from product import cvviz, record, record_command, report, rows, run, summary, wait_until
from profiles import need
from spans import SPANS, count, depths, named, per_thread, record_unchanged

pytestmark = pytest.mark.scheduler
only_x86 = pytest.mark.skipif(platform.machine() != "x86_64", reason="needs x86-64")


def functions(*patterns):
    return [word for pattern in patterns for word in ("--span-function", pattern)]


def build_calls(directory, compiler, *flags):
    run("cc", "-O2", "-shared", "-fPIC", SPANS / "scales.c", "-o", directory / "libscales.so")
    run(need(compiler), *flags, "-g", SPANS / "calls.cc", f"-L{directory}", "-lscales", "-pthread",
        f"-Wl,-rpath,{directory}", "-o", directory / "calls")
    return directory / "calls"


@pytest.fixture(scope="module")
def calls(tmp_path_factory):
    return build_calls(tmp_path_factory.mktemp("calls"), "g++", "-O2")


@pytest.fixture(scope="module")
def usdt(tmp_path_factory):
    built = tmp_path_factory.mktemp("usdt") / "usdt"
    run("cc", "-O2", "-g", SPANS / "usdt.c", "-pthread", "-o", built)
    return built


def check_work(markers):
    assert per_thread(markers, "descend") == [30, 30]
    assert depths(markers, "descend", "descend") == {0: 20, 1: 20, 2: 20}
    assert per_thread(markers, "weigh") == [10, 10]


@only_x86
@pytest.mark.parametrize("words", [["g++", "-O0"], ["g++", "-O2"], ["clang++", "-O2", "-no-pie"]],
                         ids=" ".join)
def test_each_call_is_a_span_however_it_ends(tmp_path, out, words):
    markers = record_unchanged(out, build_calls(tmp_path, *words), flags=functions(
        "descend", "Cart::add", "weigh", "refuse", "pass_*", "delegate", "doze", "escape"))
    assert count(markers) == {"descend": 60, "Cart<…>::add(int)": 20, "Cart<…>::add(double)": 20,
                              "weigh": 20, "refuse": 10, "pass_on": 10, "delegate": 10, "doze": 10,
                              "escape": 5}
    assert {row["provider"] for row in markers} == {"Functions"}
    check_work(markers)
    assert depths(markers, "refuse", "pass_on") == {1: 10}
    assert depths(markers, "delegate", "pass_on") == {0: 10}
    assert depths(markers, "escape", "escape") == {0: 5}
    # A tail call's sleep is part of its caller's span.
    assert all(row["duration_ns"] >= 2e6
               for row in named(markers, "delegate") + named(markers, "doze"))
    assert report("markers", out)["warnings"] == []


@only_x86
@pytest.mark.parametrize("flags", [[], ["-ldflags=-s -w"]], ids=["plain", "stripped"])
def test_go_may_move_its_stacks_and_panic(tmp_path, out, flags):
    run(need("go"), "build", *flags, "-o", tmp_path / "calls", SPANS / "calls.go",
        env={**os.environ, "GOCACHE": str(tmp_path / "cache")})
    markers = record_unchanged(out, tmp_path / "calls",
                               flags=functions("main.descend", "main.refuse", "main.attempt"))
    assert count(markers) == {"main.descend": 400, "main.refuse": 5, "main.attempt": 5}


@only_x86
def test_rust(tmp_path, out):
    (tmp_path / "shop.rs").write_text("""
        #[inline(never)] fn refuse(order: u32) { if order % 2 == 1 { panic!() } println!("ok") }
        fn main() {
            for order in 0..6 { let _ = std::panic::catch_unwind(|| refuse(order)); }
            std::process::exit(3)
        }""")
    run(need("rustc"), "-O", "-g", tmp_path / "shop.rs", "-o", tmp_path / "shop")
    markers = record_unchanged(out, tmp_path / "shop", flags=functions("shop::refuse"))
    assert count(markers) == {"shop::refuse": 6}
    assert depths(markers, "shop::refuse", "shop::refuse") == {0: 6}


@only_x86
@pytest.mark.parametrize("source", ["bpf", "perf"])
def test_an_attach_follows_old_threads_and_new(calls, console, source):
    with subprocess.Popen([calls, "wait"], stdin=subprocess.PIPE,
                          stdout=subprocess.PIPE) as program:
        wait_until(lambda: len(os.listdir(f"/proc/{program.pid}/task")) == 2)
        out = console.start("--pid", program.pid, "--source", source,
                            *functions("descend", "weigh"))
        with subprocess.Popen([calls], stdout=subprocess.DEVNULL):
            assert program.communicate(b"\n")[0] == b"5 refused\n"
    console("stop", status=None)
    wait_until(lambda: console.statuses(status=None)["rows"] == [])
    markers = rows("markers", out)
    assert program.returncode == 3 and {row["pid"] for row in markers} == {program.pid}
    check_work(markers)


@only_x86
def test_a_ring_has_the_spans(calls, out):
    check_work(record_unchanged(out, calls, flags=["--ring", "8M", *functions("descend", "weigh")]))


@only_x86
def test_a_user_with_sudo_can_probe(as_user, public):
    os.chmod(build_calls(public, "g++", "-O2"), 0o755)
    as_user("cvviz record --sudo -o out --span-function descend --span-function weigh -- ./calls",
            status=3)
    check_work(rows("markers", public / "out"))


@only_x86
def test_a_hot_function_is_dropped_and_the_others_stay(calls, out):
    markers = record_unchanged(out, calls, "hot", flags=functions("hot", "descend", "weigh"))
    check_work(markers)
    assert 20_000 <= len(named(markers, "hot")) < 3_000_000
    assert any("hot was dropped" in warning and "40000" in warning
               for warning in report("spans", out)["warnings"])


@pytest.mark.parametrize("flags, words", [
    pytest.param(functions("no_such_*"), 'no function matches "no_such_*"', marks=only_x86),
    pytest.param(functions("always_inlined"), "always_inlined is inlined", marks=only_x86),
    pytest.param(functions("libc.so:*"), "Narrow it", marks=only_x86),
    (["--flag-probe", "shop:gone"], "shop:gone"),
    (["--span-probe", "begin"], "expects two probes"),
    (["--flag-probe", "paid", "--capture", "sampled"], "need --capture full")])
def test_a_mistake_is_said_before_the_launch(calls, out, flags, words):
    done = record(out, calls, flags=flags, status=None)
    assert done.returncode not in (0, 3) and words in done.stderr and done.stdout == ""
    assert not out.exists()


def test_usdt_probes_with_semaphores(usdt, out):
    markers = record_unchanged(out, usdt, flags=["--span-probe", "shop:begin,shop:end",
                                                 "--flag-probe", "paid"])
    assert count(markers) == {"shop:begin": 100, "shop:paid": 50}
    assert {row["provider"] for row in markers} == {"USDT"}
    assert per_thread(markers, "shop:begin") == [50, 50]
    assert depths(markers, "shop:begin", "shop:begin") == {0: 50, 1: 50}
    assert depths(markers, "shop:paid", "shop:begin") == {2: 50}
    assert "probes" not in summary(out)


def test_the_summary_mentions_unused_probes_once(usdt, out):
    assert record_unchanged(out, usdt) == []
    assert cvviz("report", "summary", out).stdout.count("shop:begin") == 1


def test_a_provider_file_applies(usdt, tmp_path, out):
    (tmp_path / "none").write_text("[USDT]\nimportance = high\n")
    assert record_unchanged(out, usdt,
                            flags=["--flag-probe", "paid", "--providers", tmp_path / "none"]) == []


def list_probes():
    return run("unshare", "--mount", "sh", "-c",
               "mount -t tracefs none /mnt && cat /mnt/uprobe_events").stdout.splitlines()


@pytest.mark.root
def test_a_killed_recorder_leaves_no_probe(usdt, out):
    before = set(list_probes())
    command = record_command(out, "sh", "-c", "echo; read line", usdt,
                             flags=["--flag-probe", "paid"])
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as recorder:
        recorder.stdout.readline()
        ours = set(list_probes()) - before
        recorder.send_signal(signal.SIGKILL)
        wait_until(lambda: not ours & set(list_probes()))
    assert ours
