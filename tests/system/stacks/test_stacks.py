"""Unwinding and naming, in a program without frame pointers."""
import os
import re
import shutil

import pytest

from product import SOURCE, record, report, rows, run

pytestmark = pytest.mark.scheduler

FRAMES = SOURCE / "tests/programs/frames.cc"
OUTER = "void shapes::outer<int>(int)"


def build(target, *flags):
    run("g++", "-O2", "-g", "-fomit-frame-pointer", "-pthread", FRAMES, "-o", target, *flags)
    return target


def line_with(text):
    return next(n for n, line in enumerate(FRAMES.read_text().splitlines(), 1) if text in line)


def sleeping_stacks(directory):
    return [row["stack"] for row in rows("segments", directory, "--state", "sleep")]


def stack_with(directory, function):
    return next(stack for stack in sleeping_stacks(directory) if function in stack)


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return build(tmp_path_factory.mktemp("built") / "frames")


@pytest.fixture(scope="module")
def frames(program, tmp_path_factory):
    """A recording whose binaries have been deleted."""
    binaries, directory = tmp_path_factory.mktemp("binaries"), tmp_path_factory.mktemp("frames")
    record(directory, shutil.copy(program, binaries),
           build(binaries / "plugin.so", "-DPLUGIN", "-shared", "-fPIC"))
    shutil.rmtree(binaries)
    return directory


def test_frames_have_function_module_file_line_and_inlining(frames):
    tree = {row["function"]: row for row in rows("blocking", frames, "--noise", 0)}
    outer, inlined = tree[OUTER], tree["shapes::inlined_nap()"]
    assert (outer["module"], outer["file"], outer["line"], outer["inlined"]) == (
        "frames", str(FRAMES), line_with("the calling line"), False)
    assert (inlined["line"], inlined["inlined"], inlined["depth"]) == (
        line_with("the inlined line"), True, outer["depth"] + 1)
    assert OUTER in [row["start_function"] for row in rows("threads", frames)]


def test_stacks_pass_through_dlopen_and_signal_frames(frames):
    assert "main" in stack_with(frames, "plugin_nap")
    stack = stack_with(frames, "on_signal")
    assert stack.index("on_signal") < stack.index("interrupted") < stack.index("main")


def test_samples_come_at_1_khz_and_pass_through_the_vdso(frames):
    tree = rows("execution", frames, "--noise", 0)
    watcher = next(row for row in tree if row["function"] == "watch_clock")
    assert 150 < watcher["inclusive_samples"] < 300
    in_vdso = [row for row in tree[tree.index(watcher):] if row["module"] == "[vdso]"]
    assert in_vdso[0]["depth"] > watcher["depth"] and in_vdso[0]["inclusive_samples"] > 0
    assert sum(row["exclusive_samples"] for row in tree) == sum(
        row["inclusive_samples"] for row in tree if row["depth"] == 0)


@pytest.mark.parametrize("cycle_us", [1000, 2000])
def test_a_thread_in_step_with_the_samples_gets_its_share(tmp_path, out, cycle_us):
    run("cc", "-O2", SOURCE / "tests/programs/metronome.c", "-o", tmp_path / "metronome")
    record(out, tmp_path / "metronome", cycle_us)
    running_ms = sum(row["execution_ns"] for row in rows("threads", out)) / 1e6
    # Locked on to a fixed period, it would get none, or three times its share.
    assert 0.5 < report("execution", out)["total"] / running_ms < 1.5


def test_a_cut_stack_says_so_and_a_larger_copy_mends_it(frames, program, out):
    assert stack_with(frames, "descend")[-1] == "[stack cut]"
    record(out, program, flags=["--stack-size", "63K", "--frequency", 0])
    whole = stack_with(out, "descend")
    assert whole.count("descend") == 31 and whole[-1] == "_start"
    assert rows("execution", out) == []


def test_the_standard_librarys_locks_are_named_inside_their_global(frames):
    assert {(row["object"], row["kind"]) for row in rows("locks", frames)} == {
        ("shapes::pool+0x20", "mutex"), ("shapes::pool+0x48", "condition")}
    wait = next(row for row in rows("blocking", frames, "--noise", 0)
                if row["function"].startswith("std::condition_variable::wait"))
    assert wait["module"].startswith("libstdc++")


def test_the_wait_for_a_spawned_child_has_its_caller(frames):
    waits = [row for row in rows("segments", frames, "--state", "synchronization")
             if row["pid"] == row["tid"] and row["place"] is not None]
    assert all("main" in row["stack"] for row in waits)
    assert len([row for row in waits if row["api"] == "system"]) >= 1


def test_a_child_of_the_recorder_does_not_take_the_programs_events(tmp_path, out):
    """The recorder asks Node for its version. On one core, the kernel would swap their events."""
    (tmp_path / "node").symlink_to("/bin/true")
    record(out, "sh", "-c", "sleep 0.01; sleep 0.01; sleep 0.01",
           under=["taskset", "-c", min(os.sched_getaffinity(0))],
           env={**os.environ, "PATH": f"{tmp_path}:{os.environ['PATH']}"})
    assert [bool(stack) for stack in sleeping_stacks(out)] == [True] * 3


def test_split_dwarf_has_its_inlined_frames(tmp_path, out):
    record(out, build(tmp_path / "split", "-gsplit-dwarf"))
    assert "shapes::inlined_nap()" in stack_with(out, OUTER)


def test_a_binary_that_is_overwritten_gets_no_wrong_names(program, tmp_path, out):
    # The recorder would keep a copy of a small file.
    os.truncate(shutil.copy(program, tmp_path), 2 << 20)
    done = record(out, "sh", "-c", "./frames; cp /bin/sleep frames; ./frames 0.05", cwd=tmp_path)
    assert "frames was overwritten" in done.stderr
    # The first may have been named in time, and the second is another program.
    second = rows("segments", out, "--state", "sleep")[-1]["stack"]
    assert "clock_nanosleep" in second and not any("shapes::" in name for name in second)


@pytest.fixture
def stripped(program, tmp_path):
    (tmp_path / "symbols").mkdir()
    run("objcopy", "--only-keep-debug", program, tmp_path / "symbols/frames.debug")
    run("strip", program, "-o", tmp_path / "frames")
    return tmp_path / "frames"


def test_a_stripped_frame_is_module_and_offset(stripped, program, out):
    record(out, stripped)
    place = next(name for stack in sleeping_stacks(out) for name in stack if "frames+" in name)
    address = re.fullmatch(r"frames\+(0x[0-9a-f]+)", place)[1]
    assert "inlined_nap" in run("addr2line", "-f", "-e", program, address).stdout


@pytest.mark.parametrize("by_build_id", [False, True])
def test_a_debug_file_is_found_on_the_symbol_path(stripped, out, by_build_id):
    symbols = stripped.parent / "symbols"
    if by_build_id:
        build_id = re.search(r"Build ID: (\w+)", run("readelf", "-n", stripped).stdout)[1]
        os.renames(symbols / "frames.debug",
                   symbols / f".build-id/{build_id[:2]}/{build_id[2:]}.debug")
    record(out, stripped, flags=["--symbol-path", f"/usr:{symbols}"])
    assert "shapes::inlined_nap()" in stack_with(out, OUTER)


def test_another_builds_debug_file_is_not_believed(stripped, out):
    build(stripped.parent / "symbols/frames.debug", "-O1")
    record(out, stripped, flags=["--symbol-path", stripped.parent / "symbols"])
    assert not any(OUTER in stack for stack in sleeping_stacks(out))


def test_a_static_program_has_its_apis(tmp_path, out):
    record(out, build(tmp_path / "static", "-static"))
    join = next(row for row in rows("segments", out) if (row["object"] or "").startswith("thread"))
    assert re.fullmatch(r"pthread_\w*join\w*", join["api"])
    assert "main" in stack_with(out, "on_signal")
