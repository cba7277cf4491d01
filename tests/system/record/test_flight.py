"""--ring, cvviz snapshot and --snapshot-on-alert."""
import os
import re
import shutil
import signal
import subprocess
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace

import pytest

from background import SERVICE, console_in, count_sleeps, is_stuck, killed_recorder
from emitter import is_running
from page import middle
from product import (CVVIZ, PRIVILEGE, WEATHER, record_command, report, rows, run, summary,
                     wait_until)
from sanitizers import without_quarantine

pytestmark = pytest.mark.scheduler

MEGABYTE = 1 << 20
MOST_GROWTH = 2 * MEGABYTE


def size_of(directory):
    return sum(path.stat().st_size for path in directory.rglob("*") if path.is_file())


def chunks_of(recording):
    return sorted(int(path.suffix[1:]) for path in (recording / "kernel").glob("window_0.*"))


def wait_for_turn(ring, pid, more=0):
    """Until the ring has dropped all that it has once the program is under way, and more chunks."""
    wait_until(lambda: is_stuck(pid))
    newest = wait_until(lambda: chunks_of(ring))[-1] + 1
    wait_until(lambda: min(chunks_of(ring), default=0) > newest + more, 90)


def requests_of(recording):
    return [int(row["text"].split()[1]) for row in rows("markers", recording)
            if row["format"] == "request %d"]


def assert_stands_alone(recording, was_killed=False):
    """The thread that blocked before it began has its name, state, stack and lock."""
    read = report("threads", recording)
    stuck = next(row for row in read["rows"] if row["name"] == "stuck")
    # Markers go on after a killed recorder's last scheduler events, and that time is unknown.
    unknown = stuck["unknown_ns"] if was_killed else 0
    assert 0 < stuck["synchronization_ns"] == stuck["end_ns"] - stuck["start_ns"] - unknown
    assert stuck["start_ns"] < read["duration_ns"] / 4 and stuck["end_ns"] == read["duration_ns"]
    assert not any(re.match("cvviz|lttng", row["name"] or "") for row in read["rows"])
    wait, *rest = rows("segments", recording, "--thread", "stuck")
    assert [row["state"] for row in rest] == (["unknown"] if unknown else [])
    assert "wait_for_ever" in wait["stack"]
    return wait


def count_open_files(process, ring):
    """A chunk's files open one by one as it fills. They count only once it has been dropped."""
    targets = run("find", process / "fd", "-type", "l", "-printf", r"%l\n", status=None).stdout
    return sum(not target.startswith(f"{ring}/") or target.endswith(" (deleted)")
               for target in targets.splitlines())


@pytest.fixture(scope="module")
def flown(tmp_path_factory):
    """A ring that came round several times, with the snapshots that were taken on the way."""
    with console_in(tmp_path_factory.mktemp("flight")) as console:
        console.environment = without_quarantine(console.environment)
        ring = console.start("--ring", "2M", "-o", "ring", "--", SERVICE, 1000)
        row = console.status()
        process = Path(f"/proc/{row['recorder_pid']}")

        def measure():
            memory = re.search(r"RssAnon:\s*(\d+)", (process / "status").read_text())
            return SimpleNamespace(memory=int(memory[1]) << 10, disk=console.status()["bytes"],
                                   files=count_open_files(process, ring))

        wait_for_turn(ring, row["pid"])
        early = console.path("snapshot")
        before = measure()
        wait_for_turn(ring, row["pid"], 8)
        between = measure()
        wait_for_turn(ring, row["pid"], 8)
        after = measure()
        refusals = [console("snapshot", "-o", place, status=1).stderr
                    for place in (early, "ring/markers/in")]
        late = console.path("snapshot", "ring", "-o", "late")
        row = console.status()
        assert console.path("stop") == ring
    return SimpleNamespace(ring=ring, early=early, late=late, before=before, between=between,
                           after=after, row=row, refusals=refusals)


def test_memory_disk_and_descriptors_stay_level(flown):
    assert flown.row["kept_ns"] < flown.row["elapsed_ns"] / 2
    assert max(flown.before.disk, flown.after.disk) < 1.5 * MEGABYTE
    # A leak grows in both stretches. The first sample in a library reads its names, once.
    assert min(flown.between.memory - flown.before.memory,
               flown.after.memory - flown.between.memory) < MOST_GROWTH
    assert 0 < flown.after.files < flown.before.files + 10


@pytest.mark.parametrize("level", ["full", "process", "sampled"])
def test_a_ring_closes_the_binaries_of_processes_that_have_ended(console, tmp_path, level):
    script = f"""for n in $(seq 20); do cp /bin/cat brief$n; ./brief$n <&3 & done 3<&0
                 echo started; exec {SERVICE} 1000"""
    with subprocess.Popen(["sh", "-c", script], cwd=tmp_path, stdin=subprocess.PIPE,
                          stdout=subprocess.PIPE) as family:
        try:
            family.stdout.readline()
            console.start("--capture", level, "--ring", "256K", "--pid", family.pid)
            files = Path(f"/proc/{console.status()['recorder_pid']}/fd")

            def count_open():
                with suppress(FileNotFoundError):
                    return sum("/brief" in os.readlink(link) for link in files.iterdir())

            wait_until(count_open)
            family.stdin.close()
            wait_until(lambda: count_open() == 0)
        finally:
            family.kill()


def test_snapshots_are_numbered_and_overwrite_nothing(flown):
    assert (flown.early.name, flown.late.name, flown.row["snapshots"]) == (
        "ring-snapshot-1", "late", 2)
    assert "already exists" in flown.refusals[0] and "within the ring" in flown.refusals[1]


@pytest.mark.parametrize("name", ["early", "late", "ring"])
def test_a_snapshot_and_the_last_window_are_ordinary_recordings(flown, name):
    recording = getattr(flown, name)
    assert size_of(recording / "kernel") < 2 * MEGABYTE and chunks_of(recording) == []
    assert assert_stands_alone(recording)["object"] == "forgotten_lock"
    run("babeltrace2", recording, "-o", "dummy")

    # Numbers start again in each chunk, so a definition of the wrong chunk would show here.
    waits = [wait for wait in rows("segments", recording, "--state", "io") if wait["api"] == "read"
             and wait["tid"] == flown.row["pid"]]
    assert waits and all("await_answer" in wait["stack"] for wait in waits)
    assert any(row["file"].endswith("service.c") for row in rows("execution", recording)
               if row["file"])


def test_snapshots_cost_the_ring_nothing(flown):
    assert flown.row["lost_events"] == 0
    for recording in (flown.early, flown.late, flown.ring):
        numbers = requests_of(recording)
        assert len(numbers) > 1 and numbers == list(range(numbers[0], numbers[-1] + 1))
    assert requests_of(flown.early)[-1] < requests_of(flown.late)[0]


def test_overwritten_markers_show_as_not_seen_and_a_lone_leave_as_a_cut_span(console, view):
    one_cpu = ["taskset", "-c", min(os.sched_getaffinity(0))]
    console.start("--ring", "16M", "--", *one_cpu, SERVICE, 2000, 500)
    pid = console.status()["pid"]
    wait_until(lambda: is_stuck(pid))
    first = count_sleeps(pid)
    wait_until(lambda: count_sleeps(pid) > first + 500)
    os.kill(pid, signal.SIGUSR2)
    last = count_sleeps(pid)
    wait_until(lambda: count_sleeps(pid) > last + 10)
    snapshot = console.path("snapshot")
    console("stop")

    read = report("markers", snapshot)
    assert any("overwritten the markers before" in text for text in read["warnings"])
    assert not any("without a span" in text for text in read["warnings"])
    notes = [int(row["text"]) for row in read["rows"] if row["type"] == "message"]
    assert notes and all(later == (note + 1) % 500 for note, later in zip(notes, notes[1:]))
    warm_up = max(read["rows"], key=lambda row: row["duration_ns"])
    assert (warm_up["cut"], warm_up["open"], warm_up["text"], warm_up["importance"]) == (
        True, False, "", "normal")

    page = view(snapshot)
    y = page.lane("(start overwritten)")[0] + 9
    assert "overwritten, before" in page.tooltip(page.x(middle(warm_up)), y)
    assert "Markers overwritten" in page.tooltip(page.x(warm_up["start_ns"] / 2), y)


def test_a_killed_ring_opens_with_names(console):
    ring = console.start("--ring", "2M", "--", SERVICE, 1000)
    row = console.status()
    wait_until(lambda: is_stuck(row["pid"]))
    console("snapshot")  # It waits for the first reading of debug information.
    wait_for_turn(ring, row["pid"])
    with killed_recorder(row):
        wait_until(lambda: not is_running(row["recorder_pid"]))
        wait_until(lambda: any((ring / "markers").rglob("metadata")))
    assert_stands_alone(ring, was_killed=True)


@pytest.mark.parametrize("level", ["process", "sampled"])
def test_at_the_lower_levels_too_an_older_span_is_cut_and_keeps_its_text(console, tmp_path, level):
    (tmp_path / "few").write_text("[Service]\nimportance = high\n")
    ring = console.start("--capture", level, "--ring", "64K", "--providers", "few", SERVICE, 100)
    wait_for_turn(ring, console.status()["pid"])
    snapshot = console.path("snapshot")
    assert assert_stands_alone(snapshot)["object"] == "forgotten_lock"
    assert (snapshot / "providers.ini").read_text() == (ring / "providers.ini").read_text()
    span, = rows("markers", snapshot)
    facts = summary(snapshot)
    assert (span["text"], span["cut"], span["open"]) == ("hung job", True, True)
    assert (span["start_ns"], span["duration_ns"]) == (0, facts["duration_ns"])
    assert facts["start_overwritten"] == rows("spans", snapshot)[0]["cut"] == 1


def test_alerts_are_saved_spaced_and_bounded_in_the_foreground_too(console, tmp_path):
    flags = ["--ring", "256M", "--snapshot-on-alert", "--snapshot-limit", "2",
             "--snapshot-spacing", "500ms"]
    with subprocess.Popen(record_command("ring", SERVICE, flags=flags), cwd=tmp_path, text=True,
                          env=console.environment, stderr=subprocess.PIPE) as recorder:
        try:
            pid = wait_until(lambda: console.statuses(status=None)["rows"])[0]["pid"]
            wait_until(lambda: is_stuck(pid))

            def save_alert(number):
                os.kill(pid, signal.SIGUSR1)
                wait_until(lambda: console.status()["snapshots"] == number)

            save_alert(1)
            save_alert(2)
            os.kill(pid, signal.SIGUSR1)
            notice, = wait_until(lambda: console.statuses()["warnings"])
            first, second = sorted(tmp_path.glob("ring-snapshot-*"))
            assert "--snapshot-limit is 2" in notice
            assert (summary(first)["alerts"], summary(second)["alerts"]) == (1, 2)
            alert = next(row for row in rows("markers", second) if row["type"] == "alert")
            assert summary(second)["duration_ns"] - alert["start_ns"] > 0.49e9
            shutil.rmtree(first)
            save_alert(3)
            assert console.path("stop") == tmp_path / "ring"
        finally:
            console("stop", status=None)
        said = recorder.communicate(timeout=30)[1]
    assert recorder.returncode == 0
    assert said.count("an alert's snapshot is in") == 3 and said.count("--snapshot-limit") == 1


@pytest.mark.root
def test_a_snapshot_that_would_fill_the_disk_is_refused_and_the_ring_goes_on(console, tmp_path):
    script = """mkdir small; mount -t tmpfs -o size=4M none small; cd small
                "$0" start --ring 4M -o ring -- sleep 600 && "$0" snapshot; "$0" status; "$0" stop
                ls"""
    done = run("unshare", "--mount", "sh", "-c", script, CVVIZ, cwd=tmp_path,
               env=console.environment)
    assert "needs 5120 KiB free" in done.stderr
    assert re.search(r"state +recording", done.stdout) and done.stdout.endswith("/ring\nring\n")


def time_after_alert(snapshot):
    read = report("markers", snapshot)
    alert = next(row for row in read["rows"] if row["type"] == "alert")
    return read["duration_ns"] - alert["start_ns"]


def raise_alert(console, *flags):
    console.start("--snapshot-on-alert", "-o", "ring", *flags)
    pid = console.status()["pid"]
    wait_until(lambda: is_stuck(pid))
    os.kill(pid, signal.SIGUSR1)
    wait_until(lambda: console.status()["snapshots"], 90)
    return console.directory / "ring-snapshot-1"


def test_a_snapshot_holds_what_followed_its_alert(console):
    snapshot = raise_alert(console, "--ring", "64M", "--after-alert", "700ms", SERVICE)
    assert time_after_alert(snapshot) >= 0.7e9
    assert console.statuses()["warnings"] == []


def test_the_wait_after_an_alert_ends_before_the_ring_loses_the_alert(console, tmp_path):
    (tmp_path / "few").write_text("[Service]\nimportance = high\n")
    snapshot = raise_alert(console, "--ring", "2M", "--after-alert", "3600s", "--providers", "few",
                           SERVICE, 1000)
    assert time_after_alert(snapshot) > 0
    assert "Raise --ring" in console.statuses()["warnings"][-1]


def test_the_log_of_a_ring_keeps_the_latest_whole_lines(console):
    ring = console.start("--ring", "1M", "--", "sh", "-c", "seq -w 500000; exec sleep 600")
    newer, older = ring / "output.log", ring / "output.log.1"

    def has_all():
        with suppress(FileNotFoundError):
            return newer.read_text().endswith("500000\n")

    wait_until(has_all)
    assert sorted(ring.glob("output*")) == [newer, older]
    assert newer.stat().st_size <= 64 << 10 and 60 << 10 < older.stat().st_size <= 64 << 10
    numbers = [int(line) for line in (older.read_text() + newer.read_text()).split()]
    assert numbers[1:] == list(range(numbers[1], 500001))


def test_a_program_can_write_to_the_log_after_the_recorder_was_killed(console):
    ring = console.start("--ring", "1M", "--", "sh", "-c",
                         "until [ -e go ]; do sleep 0.1; done; echo still here; exec sleep 600")
    row = console.status()
    with killed_recorder(row):
        wait_until(lambda: not is_running(row["recorder_pid"]))
        (console.directory / "go").touch()
        wait_until(lambda: (ring / "output.log").read_text() == "still here\n")


def test_an_alert_just_before_the_programs_end_is_saved(console, tmp_path):
    console("record", *PRIVILEGE, "--ring", "4M", "--snapshot-on-alert", "--after-alert", "60s",
            "-o", "r", WEATHER, 1, 1)
    assert summary(tmp_path / "r-snapshot-1")["alerts"] == summary(tmp_path / "r")["alerts"] == 1


@pytest.mark.parametrize("flags, remedy", [
    (["--ring", "10K"], "64K"), (["--ring", "lots"], "--ring"), (["--snapshot-on-alert"], "--ring"),
    (["--ring", "8M", "--after-alert", "1s"], "--snapshot-on-alert"),
    (["--ring", "8M", "--snapshot-on-alert", "--after-alert", "soon"], "--after-alert"),
    (["--ring", "8M", "--snapshot-limit", "3"], "--snapshot-on-alert"),
    (["--ring", "8M", "--snapshot-on-alert", "--snapshot-limit", "0"], "1 or more")])
def test_bad_options_are_refused(console, flags, remedy):
    assert remedy in console("start", *flags, "true", status=2).stderr
