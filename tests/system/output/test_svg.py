"""cvviz export --format svg."""
import collections
import re
from xml.etree import ElementTree

import pytest

from product import MARKERS, cvviz, record, report, rows, summary
from scripted_trace import ScriptedTrace

LEFT, WIDTH, BAR_HEIGHT = 240, 1110, 20
FILLS = {"execution": "#12b268", "synchronization": "#b82539", "io": "#8957b0", "sleep": "#6e9bff",
         "memory": "#ee9420", "preemption": "#f8e23c", "ui": "#86801f", "blocked": "#aab3b7",
         "unknown": "url(#hatching)"}


def export(directory, *flags):
    return cvviz("export", directory, "--format", "svg", "-o", "-", *flags).stdout


def picture(directory, *flags):
    return ElementTree.fromstring(export(directory, *flags))


def groups(parent, kind):
    return parent.findall(f".//{{*}}g[@class='{kind}']")


def texts(parent):
    return [text.text for text in parent.findall(".//{*}text")]


def tip(element):
    return element.find("{*}title").text


def box(rect):
    return [int(rect.get(name)) for name in ("x", "y", "width", "height")]


def columns(lane):
    """The height of each fill in each column of pixels."""
    parts = [(rect.get("fill"), *box(rect)) for rect in lane.findall("{*}rect")]
    for path in lane.findall("{*}path"):
        parts += [(path.get("fill"), *map(int, numbers))
                  for numbers in re.findall(r"M(\d+) (\d+)h(\d+)v(\d+)", path.get("d"))]
    heights = collections.defaultdict(collections.Counter)
    for fill, x, _, width, height in parts:
        for column in range(x - LEFT, x - LEFT + width) if fill in FILLS.values() else ():
            heights[column][fill] += height
    return heights


def counted(root, kind):
    counts = [re.match(r"\((\d+)\) ", tip(marker)) for marker in groups(root, kind)]
    return sum(int(count[1]) if count else 1 for count in counts)


@pytest.mark.scheduler
def test_the_lanes_are_the_selections_threads(weather):
    flags = ["--hide", "worker 0"]
    root = picture(weather, *flags)
    threads = rows("threads", weather, *flags)
    assert [texts(lane) for lane in groups(root, "thread")] == [
        [row["name"], str(row["tid"])] for row in threads]
    assert [texts(band) for band in groups(root, "process")] == [
        [f"weather (pid {threads[0]['pid']})"]]
    assert texts(groups(root, "heading")[0])[1].endswith("capture: full")


@pytest.mark.scheduler
def test_a_thread_that_does_not_live_in_the_range_has_no_lane(weather):
    born = rows("threads", weather)[1]["start_ns"]
    lanes = groups(picture(weather, "--to", f"{born - 1}ns"), "thread")
    assert [texts(lane)[0] for lane in lanes] == ["weather"]


@pytest.mark.scheduler
@pytest.mark.parametrize("zoom", [1, 5])
def test_each_column_shows_the_segments_of_its_time(weather, zoom):
    duration = summary(weather)["duration_ns"]
    step = duration // zoom // WIDTH
    start = (duration - step * WIDTH) // 2
    flags = ["--from", f"{start}ns", "--to", f"{start + step * WIDTH}ns"]
    expected = collections.defaultdict(lambda: collections.defaultdict(collections.Counter))
    for row in rows("segments", weather, *flags):
        low, high = row["start_ns"] - start, row["start_ns"] + row["duration_ns"] - start
        for column in range(WIDTH):
            if (ns := min(high, (column + 1) * step) - max(low, column * step)) > 0:
                expected[row["tid"]][column][FILLS[row["state"]]] += ns
    drawn = {int(texts(lane)[1]): columns(lane)
             for lane in groups(picture(weather, *flags), "thread")}
    assert drawn and drawn.keys() == expected.keys()
    for tid, lane in expected.items():
        assert drawn[tid].keys() == lane.keys()
        for column, times in lane.items():
            assert drawn[tid][column] == pytest.approx(
                {fill: BAR_HEIGHT * ns / sum(times.values()) for fill, ns in times.items()},
                abs=len(times) - 1)


@pytest.mark.scheduler
def test_the_legend_has_the_summarys_shares(weather):
    labels = [text.split() for text in texts(groups(picture(weather), "legend")[0])[1:]]
    assert {f"{state}_ns": float(share.strip("<%")) for state, share in labels} == pytest.approx(
        {row["item"]: row["percent"] for row in rows("summary", weather)
         if row["section"] == "thread_time"}, abs=0.11)


@pytest.mark.parametrize("start, end, ticks", [
    ("0", "10ms", [f"{n} ms" for n in range(11)]),
    ("5000100ns", "5001900ns", [f"5.{n:04} ms" for n in range(2, 20, 2)]),
    ("7ns", "7ns", ["7 ns", "8 ns"])])
def test_ticks_are_round_and_differ(weather, start, end, ticks):
    assert texts(groups(picture(weather, "--from", start, "--to", end), "axis")[0]) == ticks


def test_spans_lie_at_their_times_in_rows(out):
    record(out, MARKERS, "shapes")
    root = picture(out, "--span", "phase 1")
    markers = {row["text"]: row for row in rows("markers", out)}
    phase = markers.pop("phase 1")
    assert texts(groups(root, "scenarios")[0]) == ["Scenarios", "phase 1"]
    assert counted(root, "span") == len(markers)
    duration, rows_at = summary(out)["duration_ns"], {}
    for text, marker in markers.items():
        start = max(marker["start_ns"] - 10, phase["start_ns"])
        length = min(2 * marker["duration_ns"], duration - start)
        root = picture(out, "--from", f"{start}ns", "--to", f"{start + length}ns")
        spans = rows_at[text] = {tip(span).split(",")[0]: span for span in groups(root, "span")}
        x, _, width, _ = box(spans[text].find("{*}rect"))
        assert x - LEFT == pytest.approx((marker["start_ns"] - start) * WIDTH / length, abs=1)
        assert width == pytest.approx(marker["duration_ns"] * WIDTH / length, abs=2)
        assert (spans[text].find("{*}path") is not None) == marker["open"]
    for upper, lower in [("outer", "inner"), ("first", "second")]:
        tops = [box(rows_at[lower][text].find("{*}rect"))[1] for text in (upper, lower)]
        assert tops[0] < tops[1]


def test_alerts_are_red_and_larger_than_flags(weather):
    root = picture(weather)
    alert, flag = (groups(root, kind)[0].find("{*}rect") for kind in ("alert", "flag"))
    assert alert.get("fill") == "#e01b24" != flag.get("fill")
    assert box(alert)[3] > box(flag)[3]


def test_the_scenarios_stay_when_their_thread_is_left_out(showcase):
    scenario = next(row["text"] for row in rows("markers", showcase) if row["type"] == "scenario")
    assert scenario in export(showcase, "--thread", "waiter")


def test_warnings_are_in_the_picture(out):
    record(out, MARKERS, "forms")
    flags = ["--span", "100%d"]
    warnings = report("summary", out, *flags)["warnings"]
    assert warnings and " ".join(texts(groups(picture(out, *flags), "heading")[0])[2:]) == " ".join(
        f"Warning: {warning}" for warning in warnings)


@pytest.mark.scheduler
def test_the_programs_text_stays_text(out):
    record(out, MARKERS, "hostile")
    root = picture(out)
    assert {element.tag.split("}")[1] for element in root.iter()} == {
        "svg", "defs", "pattern", "path", "rect", "g", "text", "title"}
    assert '<b>\\x1b[31m"x' in texts(root)
    assert '=1+1,"</script>\\n\\x1b[2J\ufffd' in texts(root)
    assert any(text.endswith("<img src=x>") for text in texts(root))


def test_characters_that_xml_lacks_are_spelled_out(out):
    record(out, "true", "\ufffe\uffff&]]>.txt")
    assert "\\ufffe\\uffff&]]>" in texts(groups(picture(out), "heading")[0])[0]


def test_the_size_does_not_grow_with_the_segments(out):
    script = ScriptedTrace()
    for i in range(30_000):
        script.switch(1 + i % 2, 2 - i % 2)
    assert summary(script.write(out))["switches"] > 20000
    assert len(export(out)) < 300000


def test_merged_flags_keep_their_count(out):
    record(out, MARKERS, "flood", 20000)
    assert counted(picture(out), "flag") == summary(out)["flags"] > 10000
    assert len(export(out)) < 150000
