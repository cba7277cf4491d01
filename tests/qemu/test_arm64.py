"""aarch64, with 16K pages."""
import collections

import pytest

from guest import RESULTS
from product import report, rows


def test_the_pages_are_of_16k():
    assert int((RESULTS / "page-size").read_text()) == 16


@pytest.mark.parametrize("name", ["markers", "batched"])
def test_the_weather_example_has_its_markers_and_whole_stacks(name):
    markers = report("markers", RESULTS / name)
    assert (markers["capture"], markers["lost_events"]) == ("full", 0)
    assert collections.Counter(row["type"] for row in markers["rows"]) == {
        "span": 8, "flag": 1, "alert": 1}
    assert {row["tid"] for row in markers["rows"]} == {
        row["tid"] for row in rows("threads", RESULTS / name)}
    segments = rows("segments", RESULTS / name, "--thread", "worker *")
    assert any({"pthread_barrier_wait", "work"} <= set(row["stack"] or [])
               and "[stack cut]" not in row["stack"] for row in segments)
    samples = rows("execution", RESULTS / name, "--noise", 0)
    assert {"work", "relax", "sin"} <= {row["function"] for row in samples}
