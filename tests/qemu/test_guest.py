"""What only the guest of make check-qemu can show. CV_GUEST has its results."""
import collections
import os
import shutil
from pathlib import Path

import pytest

from product import BUILD, report, rows

RESULTS = Path(os.environ["CV_GUEST"])


@pytest.mark.parametrize("name, capture", [("root", "full"), ("user", "sampled")])
def test_cvviz_records_at_the_level_that_the_user_has(name, capture):
    assert int((RESULTS / "paranoid").read_text()) == 3
    markers = report("markers", RESULTS / name)
    assert (markers["capture"], markers["lost_events"]) == (capture, 0)
    assert collections.Counter(row["type"] for row in markers["rows"]) == {
        "span": 8, "flag": 1, "alert": 1}

    threads = {row["name"]: row for row in rows("threads", RESULTS / name)}
    assert set(threads) == {"weather", "worker 0", "worker 1"}
    assert {row["tid"] for row in markers["rows"]} == {row["tid"] for row in threads.values()}
    assert threads["worker 0"]["execution_ns"] > 0 and threads["worker 1"]["synchronization_ns"] > 0
    waits = rows("segments", RESULTS / name, "--thread", "worker 1", "--state", "synchronization")
    assert ["pthread_barrier_wait", "work"] in [
        [name for name in row["stack"] or [] if name in ("pthread_barrier_wait", "work")]
        for row in waits]


def test_the_binaries_name_the_stacks_of_lttng_modules(tmp_path):
    trace = shutil.copytree(RESULTS / "lttng", tmp_path / "lttng")
    (trace / "binaries").mkdir()
    shutil.copy(BUILD / "qemu/product/bin/weather", trace / "binaries")
    names = {name for row in rows("segments", trace, "--thread", "worker *")
             for name in row["stack"] or []}
    assert {"pthread_barrier_wait", "work"} <= names
    assert "barrier" in {row["kind"] for row in rows("locks", trace, "--thread", "worker *")}
