"""The recordings of earlier releases keep their reports. Their programs are on no machine."""
import json
import re
import shutil

import pytest

from product import SOURCE, cvviz, report

RECORDINGS = SOURCE / "tests/system/recordings"
KEPT = sorted(path.parent for path in RECORDINGS.glob("*/manifest.ini"))


def test_the_first_releases_recordings_are_kept():
    assert {"0.1.0-plain", "0.1.0-batched", "format-2-plain", "format-2-batched"} <= {
        path.name for path in KEPT}


@pytest.mark.parametrize("reader", ["direct", "babeltrace"])
@pytest.mark.parametrize("recording", KEPT, ids=lambda path: path.name)
def test_a_kept_recording_gives_its_reports(recording, reader):
    """A later release may add fields. NEWS.md has the step for the flows in spans."""
    reports = json.loads(recording.with_name(f"{recording.name}.json").read_text())
    for words, expected in reports.items():
        kind, *flags = words.split()
        found = report(kind, recording, *flags, "--reader", reader)
        assert {name: found[name] for name in expected["envelope"]} == expected["envelope"], kind
        rows = [[row[name] for name in expected["columns"]] for row in found["rows"]
                if (kind, row.get("type")) != ("spans", "flow") or "type" in expected["columns"]]
        assert rows == expected["rows"], kind


@pytest.mark.parametrize("recording", KEPT, ids=lambda path: path.name)
def test_a_kept_recording_names_no_place_of_its_machine(recording):
    data = b"\0".join(path.read_bytes() for path in recording.rglob("*") if path.is_file())
    assert set(re.findall(rb"(?<![\w.])/([a-z]{3,})/", data)) == {b"opt", b"usr"}
    assert re.findall(rb'hostname = "(.*?)"', data) == [b"example"]


@pytest.mark.parametrize("rest", ["", "{ another: syntax }\n"])
def test_each_command_refuses_a_newer_format_by_name(out, tmp_path, rest):
    manifest = shutil.copytree(KEPT[0], out) / "manifest.ini"
    manifest.chmod(0o600)
    manifest.write_text(manifest.read_text().replace("version=1\n", f"version=3\n{rest}"))
    for command in (["report", "threads"], ["view", "--no-open"], ["diff", KEPT[0]],
                    ["export", "--format", "svg", "-o", tmp_path / "svg"]):
        assert ("has format version 3, and this cvviz reads up to 2. Use a newer cvviz."
                in cvviz(*command, out, status=1).stderr)
