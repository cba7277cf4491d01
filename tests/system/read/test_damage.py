"""Damaged recordings and indexes. tests/unit/read/test-damage.c tries each file."""
import configparser
import json
import os
import re
import shutil
import subprocess

import pytest

from product import CVVIZ, SOURCE, cvviz, report, rows, run
from sanitizers import with_asan_option

PLAIN, BATCHED = (SOURCE / f"tests/system/recordings/0.1.0-{kind}" for kind in ("plain", "batched"))
PAGE = 4096


def copy(recording, place):
    run("cp", "-R", "--no-preserve=mode", recording, place)
    return place


def zero_a_page(path):
    with path.open("r+b") as file:
        file.seek(path.stat().st_size // 2 // PAGE * PAGE)
        file.write(bytes(PAGE))


def cut(path):
    os.truncate(path, path.stat().st_size // 2)


def contents(directory):
    return {path: (path.stat().st_ctime_ns, path.is_file() and path.read_bytes())
            for path in [directory, *directory.rglob("*")]}


def test_the_manifest_lists_each_file_that_is_read(weather):
    manifest = configparser.ConfigParser()
    manifest.read(weather / "manifest.ini")
    sizes = {str(path.relative_to(weather)): str(path.stat().st_size)
             for path in weather.glob("*/**/*") if path.is_file() and path.suffix != ".idx"}
    assert dict(manifest["files"]) == sizes and "kernel/metadata" in sizes


@pytest.mark.parametrize("reader", [[], ["--reader", "babeltrace"]], ids=["any", "babeltrace"])
@pytest.mark.parametrize("damage", [os.unlink, cut, zero_a_page])
@pytest.mark.parametrize("recording", [PLAIN, BATCHED], ids=["plain", "batched"])
def test_a_damaged_file_is_named_or_refused_and_stays_as_it_is(out, recording, damage, reader):
    # babeltrace2 2.0 keeps a stream's error for its next call, and leaks it if none comes.
    environment = with_asan_option(os.environ, "detect_leaks=0") if reader else os.environ
    for pattern in ("manifest.ini", "kernel/metadata", "kernel/scheduler_*", "kernel/symbols_0",
                    "markers/**/metadata", "markers/**/markers_*"):
        path = max(copy(recording, out).glob(pattern), key=lambda each: each.stat().st_size)
        damage(path)
        before = contents(out)
        done = cvviz("report", "summary", out, "--format", "json", *reader, status=None,
                     env=environment)
        if reader and done.returncode == 1:
            assert "try --reader direct" in done.stderr
            assert not re.search("addr=0x.*, ", done.stderr)
        else:
            assert done.returncode == 0, done.stderr
            warnings = " ".join(json.loads(done.stdout)["warnings"])
            # To babeltrace2, zeros are a batch's words like any others.
            assert path.name in warnings or (reader and "marker events were lost" in warnings)
        assert contents(out) == before
        shutil.rmtree(out)


def test_a_recording_without_its_traces_is_refused_with_what_it_lacks(out):
    for path in copy(BATCHED, out).glob("*/**/*_[0-9]"):
        path.unlink()
    refusal = cvviz("report", "summary", out, status=1).stderr
    assert "kernel/session_0 is missing" in refusal and "copy it again" in refusal


def test_a_manifest_that_lists_no_files_is_sound(out):
    manifest = copy(PLAIN, out) / "manifest.ini"
    groups = manifest.read_text().split("\n\n")
    manifest.write_text("\n\n".join(group for group in groups if not group.startswith("[files]")))
    assert len(groups) == 3 and report("threads", out) == report("threads", PLAIN)


@pytest.fixture
def index(tmp_path, monkeypatch):
    """Of PLAIN, in a cache of its own."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    rows("threads", PLAIN)
    return next(tmp_path.glob("cvviz/*.index"))


def put_another_recordings(index):
    rows("threads", BATCHED)
    next(path for path in index.parent.glob("*.index") if path != index).replace(index)


def put_a_pipe(index):
    index.unlink()
    os.mkfifo(index)


@pytest.mark.parametrize("damage", [
    cut, put_another_recordings, put_a_pipe, lambda index: index.write_text(""),
    lambda index: index.write_bytes(index.read_bytes().replace(b"holder", bytes(6))),
    lambda index: index.write_text("notes\n" * 1000)],
    ids=["cut", "foreign", "pipe", "empty", "zeros", "text"])
def test_commands_that_meet_a_bad_index_at_once_rebuild_it(index, damage):
    expected = rows("threads", PLAIN)
    damage(index)
    commands = [subprocess.Popen([CVVIZ, "report", "threads", PLAIN, "--format", "json"],
                                 stdout=subprocess.PIPE) for _ in range(3)]
    for command in commands:
        assert json.loads(command.communicate(timeout=120)[0])["rows"] == expected
    rebuilt = index.stat()
    assert rows("threads", PLAIN) == expected
    assert index.is_file() and index.stat().st_ino == rebuilt.st_ino
    assert not list(index.parent.glob("*.index.*"))


def test_a_change_in_place_makes_the_index_stale(out):
    whole = rows("markers", copy(PLAIN, out))
    stream = max(out.glob("markers/**/markers_*"), key=lambda path: path.stat().st_size)
    before = stream.stat()
    while stream.stat().st_ctime_ns == before.st_ctime_ns:
        zero_a_page(stream)
        os.utime(stream, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert 0 < len(rows("markers", out)) < len(whole)


def test_an_old_draft_of_an_index_is_removed_and_a_fresh_one_is_not(index):
    old, fresh = (index.with_name(f"{index.name}.{name}") for name in ("old", "fresh"))
    old.touch()
    fresh.touch()
    os.utime(old, (0, 0))
    rows("threads", BATCHED)
    assert fresh.exists() and index.exists() and not old.exists()
