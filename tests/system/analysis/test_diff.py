"""cvviz diff, on recordings whose differences are known."""
import csv
import io
import json
import os

import pytest

from diagnosis import saved
from product import SOURCE, STATES, WEATHER, cvviz, record, report, rows, run

MS = 1_000_000


def diff(before, after, *flags):
    return json.loads(cvviz("diff", before, after, "--format", "json", *flags).stdout)


def section(name, before, after, *flags):
    return {row["name"]: row for row in diff(before, after, *flags)["rows"]
            if row["section"] == name}


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    def make(*command, **options):
        directory = tmp_path_factory.mktemp("recording")
        record(directory, *command, **options)
        return directory

    return make


@pytest.fixture(scope="module")
def build(tmp_path_factory):
    def make(*flags):
        program = tmp_path_factory.mktemp("build") / "sharing"
        run("cc", "-g", "-pthread", *flags, SOURCE / "tests/programs/sharing.c", "-o", program)
        return program

    return make


@pytest.fixture(scope="module")
def sharing(build):
    return build("-O1")


@pytest.fixture(scope="module")
def short_and_long():
    """Saved recordings of about 0.15 s and 0.8 s."""
    return saved("hang-fixed"), saved("spin-wait")


@pytest.fixture(scope="module")
def longer_weather(recorded):
    return recorded(WEATHER, 2, 4)


def test_a_recording_does_not_differ_from_itself(weather):
    read = diff(weather, weather, "--fail-over", "0")
    assert (read["schema"], read["report"]) == (1, "diff")
    assert {row["change_ns"] for row in read["rows"]} <= {0, None}
    assert read["rows"][0]["section"] == "wall" and read["rows"][0]["change_percent"] == 0
    assert not any("comparable" in warning for warning in read["warnings"])


def test_spans_match_by_name_and_are_counted(weather, longer_weather):
    solar = section("span", weather, longer_weather)["Updating Solar Input"]
    assert (solar["before_count"], solar["after_count"]) == (4, 8)
    spans = [row for row in rows("markers", weather) if row["text"] == solar["name"]]
    assert solar["before_ns"] == sum(row["duration_ns"] for row in spans)
    assert (solar["provider"], solar["series"]) == (spans[0]["provider"], spans[0]["series"])


@pytest.mark.scheduler
def test_each_section_has_its_largest_change_first(weather, longer_weather):
    read = diff(weather, longer_weather)["rows"]
    for name in ("state", "function", "span", "lock"):
        part = [row for row in read if row["section"] == name]
        changes = [row["after_ns"] - row["before_ns"] for row in part]
        assert part and changes == [row["change_ns"] for row in part]
        assert changes == sorted(changes, key=abs, reverse=True)


@pytest.mark.scheduler
def test_the_functions_share_out_the_execution_time_exactly(weather, longer_weather):
    states = section("state", weather, longer_weather)
    functions = section("function", weather, longer_weather).values()
    assert sorted(states) == sorted(STATES)
    for side in ("before_ns", "after_ns"):
        assert sum(row[side] for row in functions) == states["execution"][side]


@pytest.mark.scheduler
def test_functions_match_across_builds(recorded, build, sharing):
    before, after = recorded(sharing, "divided", 2), recorded(build("-O2"), "repeated", 2)
    first = next(iter(section("function", before, after).values()))
    assert first["name"] == "burn" and 0 < first["before_ns"] < first["after_ns"]


@pytest.mark.scheduler
def test_code_without_symbols_goes_by_its_module(recorded, build):
    before, after = (recorded(build("-s", level), "divided", 1) for level in ("-O0", "-O2"))
    functions = section("function", before, after)
    assert functions["[sharing]"]["before_ns"] > 0 < functions["[sharing]"]["after_ns"]
    assert not any("+0x" in name for name in functions)


@pytest.mark.scheduler
def test_a_lock_without_a_name_goes_by_its_waiter(recorded, sharing):
    locks = section("lock", recorded(sharing, "locked", 2), recorded(sharing, "locked", 3))
    lock = locks["mutex in take_turns"]
    assert lock["before_count"] > 0 < lock["after_count"] and lock["kind"] == "mutex"
    assert not any("0x" in name for name in locks)


def test_a_finding_comes_and_goes():
    calm, contended = saved("lock-contention-fixed"), saved("lock-contention")
    new = section("finding", calm, contended)["lock-contention"]
    assert (new["before_count"], new["before_ns"], new["after_count"]) == (0, 0, 1)
    assert new["change_ns"] > 0 and new["change_percent"] is None
    gone = section("finding", contended, calm)["lock-contention"]
    assert (gone["change_percent"], gone["before_subject"]) == (-100, new["after_subject"])


def test_a_lone_finding_matches_by_its_pattern():
    before, after = saved("std-mutex"), saved("lock-contention")
    same, = (row for row in diff(before, after)["rows"] if row["name"] == "lock-contention")
    assert (same["before_count"], same["after_count"]) == (1, 1)
    assert same["before_subject"] != same["after_subject"]


def test_waits_for_the_tracer_are_left_out():
    marked = saved("lock-contention")
    hidden = section("wall", marked, marked)["wall time"]["after_ns"]
    shown = section("wall", marked, marked, "--show-tracer")["wall time"]["after_ns"]
    assert 0 < hidden < shown == report("threads", marked)["duration_ns"]
    waits = {row["object"] for row in rows("locks", marked)}
    assert set(section("lock", marked, marked)) == waits == {"ledger_lock"}


@pytest.mark.scheduler
def test_what_was_not_sampled_is_unknown(recorded, sharing):
    before = recorded(sharing, "divided", 1, flags=["--frequency", "0"])
    burn = section("function", before, recorded(sharing, "divided", 1))["burn"]
    assert (burn["before_ns"], burn["change_ns"], burn["change_percent"]) == (None, None, None)
    assert burn["after_ns"] > 0


def test_the_gate_fails_only_when_the_wall_time_grew_past_it(short_and_long):
    short, long = short_and_long
    done = cvviz("diff", short, long, "--fail-over", "10%", "--format", "json", status=3)
    assert "wall time grew by" in done.stderr and "allows 10%" in done.stderr
    percent = json.loads(done.stdout)["rows"][0]["change_percent"]
    cvviz("diff", short, long, "--fail-over", f"{percent - 10:.3f}", status=3)
    cvviz("diff", short, long, "--fail-over", f"{percent - 0.01:.3f}", status=4)
    cvviz("diff", short, long, "--fail-over", f"{percent + 0.01:.3f}")
    cvviz("diff", long, short, "--fail-over", "0")
    cvviz("diff", short, long)


def test_a_selection_applies_to_both(short_and_long):
    wall = section("wall", *short_and_long, "--from", "10ms", "--to", "40ms")["wall time"]
    assert wall["before_ns"] == wall["after_ns"] == 30 * MS
    refusal = cvviz("diff", *short_and_long, "--from", "700ms", status=1).stderr
    assert str(short_and_long[0]) in refusal


@pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="needs two cores")
def test_it_warns_of_other_cores_and_another_exit_status(recorded):
    wide = recorded("true")
    narrow = recorded("false", under=["taskset", "-c", min(os.sched_getaffinity(0))], status=1)
    warnings = " ".join(diff(wide, narrow)["warnings"])
    assert "number of cores is" in warnings and "0 in BEFORE and 1 in AFTER" in warnings
    assert "number of cores is" in cvviz("diff", wide, narrow).stdout
    assert "number of cores is" in cvviz("diff", wide, narrow, "--format", "csv").stderr


@pytest.mark.scheduler
def test_it_warns_of_another_capture_level(weather):
    read = diff(weather / "markers", weather)
    assert "capture level is imported in BEFORE and full in AFTER" in " ".join(read["warnings"])
    assert {row["before_ns"] for row in read["rows"] if row["section"] == "state"} == {None}


def test_csv_has_the_rows_of_json(weather, longer_weather):
    text = cvviz("diff", weather, longer_weather, "--format", "csv").stdout
    assert [(row["name"], int(row["change_ns"])) for row in csv.DictReader(io.StringIO(text))] == [
        (row["name"], row["change_ns"]) for row in diff(weather, longer_weather)["rows"]]


def test_the_text_says_what_it_leaves_out(weather, longer_weather):
    changed, same = (cvviz("diff", weather, after).stdout for after in (longer_weather, weather))
    assert "Updating Solar Input" in changed and "count 4 -> 8" in changed
    assert "Updating Solar Input" not in same and "Small changes are left out" in same


def test_a_command_stays_text(recorded):
    odd = recorded("true", "\x1b[2J")
    text = cvviz("diff", odd, odd).stdout
    assert "\x1b" not in text and "\\x1b[2J" in text


@pytest.mark.parametrize("limit", ["", "-1", "nan", "inf", "1e3", "5%%", "1.2.3", "ten"])
def test_a_bad_limit_is_bad_usage(limit):
    assert "percentage" in cvviz("diff", "a", "b", "--fail-over", limit, status=2).stderr


def test_it_needs_two_recordings(weather, tmp_path):
    assert "two recordings" in cvviz("diff", weather, status=2).stderr
    assert "cannot open" in cvviz("diff", weather, tmp_path / "none", status=1).stderr
