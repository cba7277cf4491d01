"""The limits of docs/reference/limits.md that take a recording to reach."""
import json
import shutil
import urllib.request

import pytest

from product import cvviz, record, rows, run

RECURSION = """#include <unistd.h>
void descend(int depth) { if (depth > 1) descend(depth - 1); else usleep(20000); }
void %s(void) { usleep(20000); }
int main(void) { descend(500); descend(600); %s(); }
"""


@pytest.mark.scheduler
def test_a_stack_has_512_frames_and_a_function_4096_bytes(out, tmp_path):
    name = "n" * 5000
    (tmp_path / "deep.c").write_text(RECURSION % (name, name))
    run("cc", "-O0", "-o", tmp_path / "deep", tmp_path / "deep.c")
    record(out, tmp_path / "deep", flags=["--stack-size", "63K", "--frequency", 0])
    whole, cut, named = [row["stack"] for row in rows("segments", out, "--state", "sleep")]
    assert whole.count("descend") == 500 and whole[-1] == "_start"
    assert cut[512:] == ["[stack cut]"]
    assert name[:4096] in named


def test_a_trace_is_found_12_folders_down(weather, tmp_path):
    trace = next((weather / "markers").glob("**/metadata")).parent
    shutil.copytree(trace, tmp_path.joinpath("top", *"d" * 13))
    assert rows("markers", tmp_path / "top/d")
    assert "trace" in cvviz("report", "markers", tmp_path / "top", status=1).stderr


def test_a_tiny_interval_is_widened(serve, weather):
    url = serve("view", weather).url
    with urllib.request.urlopen(f"{url}api/report/utilization?interval=1ns&limit=1") as answer:
        assert 100_000 <= json.load(answer)["total_rows"] < 102_000


def test_scale_refuses_a_count_past_its_limit(tmp_path):
    done = cvviz("scale", "--threads", "1,65537", "--", "true", "{}", status=2, cwd=tmp_path)
    assert "1 to 65536" in done.stderr
