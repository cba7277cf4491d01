"""cvviz record --batch gives the timeline of plain markers, and loses no more than they do."""
import collections
import os
import re
import signal
import subprocess

import pytest

from emitter import record_with_loss
from product import (BUILD, MARKERS, PROGRAMS, cvviz, record, record_command, report, rows, run,
                     summary, wait_until)

BATCHES = PROGRAMS / "batches"
BATCH = ["--batch"]
PLUGIN = f"--plugin-path={BUILD}/viewer/plugin/.libs"
FILTER = "--component=flt.cvmarkers.timeline"
EVERYTHING = ["sh", "-ec", '"$1" sites=300; for mode in forms shapes texts fork exec; '
              'do "$0" $mode; done', MARKERS, BATCHES]
CLOCK_SOURCES = "/sys/devices/system/clocksource/clocksource0/available_clocksource"


def after_mounting(arguments):
    return ["unshare", "--mount", "sh", "-c", f'mount {arguments} && exec "$@"', "sh"]


def printed(output, word):
    return [[int(number) for number in line.split()[1:]]
            for line in output.splitlines() if line.startswith(word)]


def spans(directory):
    return {row["text"]: row["count"] for row in rows("spans", directory, "--by", "text")}


def tracepoints(directory):
    text = run("babeltrace2", directory).stdout
    return collections.Counter(re.findall(r" (cvmarkers:\w+|cvviz_batch): ", text))


def marker_warnings(directory):
    return [text for text in report("channels", directory)["warnings"]
            if re.search("marker|Leaves", text) and "Only markers" not in text]


@pytest.fixture(scope="module")
def twins(tmp_path_factory):
    plain, batched = (tmp_path_factory.mktemp(name) for name in ("plain", "batched"))
    record(plain, *EVERYTHING)
    record(batched, *EVERYTHING, flags=BATCH)
    return plain, batched


def outline(directory):
    """Each marker without its times and ids, and the order of all their starts and ends."""
    found, numbers = rows("markers", directory), {None: None}
    ends = [(row["start_ns"] + (row["duration_ns"] or 0), 1, index)
            for index, row in enumerate(found) if row["duration_ns"] and not row["open"]]
    starts = [(row["start_ns"], 0, index) for index, row in enumerate(found)]
    for row in found:
        for key in "thread", "receiver_thread":
            row[key] = numbers.setdefault(row[key], len(numbers))
        for key in "start_ns", "duration_ns", "pid", "tid", "receiver_pid", "receiver_tid":
            del row[key]
    return found, [event[1:] for event in sorted(starts + ends)]


@pytest.mark.scheduler
def test_the_timeline_is_that_of_plain_markers(twins):
    plain, batched = map(outline, twins)
    assert len(plain[0]) > 2400 and batched == plain
    assert marker_warnings(twins[1]) == marker_warnings(twins[0])


def test_markers_go_in_batches_but_for_long_texts_and_a_childs_leave(twins):
    plain, batched = map(tracepoints, twins)
    assert not plain["cvmarkers:batch"] and not plain["cvviz_batch"]
    assert batched.pop("cvmarkers:batch") > 5 and batched.pop("cvviz_batch") > 0
    long = [row for row in rows("markers", twins[1])
            if len(row["text"].encode()) + len(row["format"]) > 2048]
    assert batched == {"cvmarkers:flag_normal": len(long), "cvmarkers:span_leave_normal": 1}


def test_the_plugin_decodes_batches(twins):
    plain, batched = (collections.Counter(re.findall(
        r"\) (span|flag|message|alert): .* text = (.*)",
        run("babeltrace2", PLUGIN, directory, FILTER).stdout)) for directory in twins)
    assert plain.total() > 2000 and batched == plain


def assert_times_are_the_clocks(directory, output):
    session = run("babeltrace2", "--clock-cycles", directory / "kernel").stdout
    origin = int(re.search(r"^\[(\d+)\].* cvviz_start", session, re.M)[1])
    times = [origin + row["start_ns"] for row in rows("markers", directory, "--thread", "batches")
             if row["text"] == "timed"]
    readings = printed(output, "time")
    assert len(times) == len(readings) == 5000
    assert max(max(before - time, time - after)
               for time, (before, after) in zip(times, readings)) < 1000


def test_times_are_right_to_a_microsecond(out):
    assert_times_are_the_clocks(out, record(out, BATCHES, "times=5000", flags=BATCH).stdout)


@pytest.mark.root
def test_without_a_stable_cycle_counter(out, tmp_path):
    (tmp_path / "sources").write_text("hpet acpi_pm \n")
    script = 'od -An -tu8 -N8 "$LTTNG_HOME"/cvmarkers-batches-*; exec "$0" times=5000'
    done = record(out, "sh", "-c", script, BATCHES, flags=BATCH,
                  under=after_mounting(f"--bind '{tmp_path}/sources' {CLOCK_SOURCES}"))
    assert done.stdout.split()[0] == "0", "the pool gives the counter's rate"
    assert_times_are_the_clocks(out, done.stdout)


def test_blocked_idle_interrupted_killed_and_crashed_threads_lose_and_repeat_nothing(out):
    done = record(out, BATCHES, "blocks=100", "idles=24", "signals=500", "clones=3000",
                  "kills=50000", "blocks=7", "crashes", flags=BATCH, status=128 + signal.SIGKILL)
    [[handled, interrupted]], [[killed]] = (printed(done.stdout, word)
                                            for word in ("signals", "killed"))
    found = spans(out)
    assert found.pop("until killed") in (killed, killed + 1)
    assert found == {"before blocking": 107, "blocked": 2, "in a burst": 24 * 500,
                     **{f"burst {number}": 1 for number in range(24)},
                     "in a handler": handled, "interrupted": interrupted,
                     "in the parent": 3001, "in the clone": 3000}
    facts = summary(out)
    assert facts["never_left"] in (2, 3) and "suggestion" not in facts
    # The kill may land in the tracepoint that sends a batch. The batch is then still in its slot.
    assert not [text for text in marker_warnings(out)
                if "may be missing" not in text and "inside a marker call" not in text]


def test_a_killed_recorder_has_saved_an_idle_threads_buffer(out):
    command = record_command(out, BATCHES, "blocks=10", "waits", flags=BATCH)
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as recorder:
        recorder.stdout.readline()
        wait_until(lambda: any(path.stat().st_size for path in out.glob("kernel/markers_*")))
        recorder.kill()
    wait_until(lambda: cvviz("report", "spans", out, "--no-cache", status=None).returncode == 0)
    assert spans(out) == {"before blocking": 10, "blocked": 1}


def test_ten_thousand_threads_and_a_million_texts(out):
    record(out, BATCHES, "crowd=10000", "distinct=1000000",
           flags=[*BATCH, "--buffer-size", "128M", "--capture", "sampled"])
    facts = summary(out)
    assert (facts["spans"], facts["flags"], facts["lost_events"]) == (10_000, 1_000_000, 0)
    assert "never_left" not in facts


@pytest.mark.root
def test_a_full_dev_shm_does_no_harm(out):
    small = after_mounting(f"-t tmpfs -o size={4 + os.cpu_count()}m none /dev/shm")
    record(out, BATCHES, "fills", "crowd=400", "idles=12", flags=[*BATCH, "--buffer-size", "512K"],
           under=small)
    found = spans(out)
    assert (found["in a crowd"], found["in a burst"]) == (400, 12 * 500)


def test_lost_markers_are_counted_exactly(out):
    said = record_with_loss(out, 1_000_000, *BATCH)
    read = report("channels", out)
    lost = int(re.search(r"(\d+) marker events were lost", " ".join(read["warnings"]))[1])
    assert sum(row["markers"] for row in read["rows"]) + lost == 2_000_000
    assert f"{lost} marker events were lost" in said


def test_the_summary_suggests_batches_where_plain_markers_cost_or_were_lost(tmp_path, out, weather):
    for name, flags in ("plain", []), ("batched", BATCH):
        record(tmp_path / name, MARKERS, "flood", 50_000, flags=[*flags, "--buffer-size", "16M"])
    assert "estimated" in summary(tmp_path / "plain")["suggestion"]
    assert "suggestion" not in summary(tmp_path / "batched")
    assert "suggestion" not in summary(weather)
    record_with_loss(out, 100_000)
    assert re.search("faster than.*--batch", summary(out)["suggestion"])


def test_a_running_process_cannot_have_batches(out):
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as running:
        done = cvviz("record", "--batch", "-o", out, "--pid", running.pid, status=125)
    assert "--batch needs a program to launch" in done.stderr and not out.exists()
