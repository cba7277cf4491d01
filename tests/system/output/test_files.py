"""The files that reading commands write: whole or not at all, private, and safe to share."""
import json
import os
import shutil
import signal
import stat
import subprocess

import pytest

from product import CVVIZ, cvviz, rows, run


@pytest.fixture
def target(weather, tmp_path):
    """An older file in an export's way. The index is made, so the export is all that is written."""
    rows("summary", weather)
    (tmp_path / "out").write_text("old")
    return tmp_path / "out"


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


def with_mounts(mounts, *command, **options):
    return run("unshare", "--mount", "sh", "-ec", f'{mounts}; "$@"', "sh", *command, **options)


@pytest.mark.root
@pytest.mark.parametrize("form", ["html", "svg", "chrome", "folded", "sqlite"])
def test_an_export_to_a_full_disk_says_so_and_keeps_the_old_file(weather, tmp_path, form):
    done = with_mounts(f"mount -t tmpfs -o nr_blocks=1 none {tmp_path}; cd {tmp_path}; "
                       "echo old >out; trap 'ls -A; cat out' EXIT",
                       CVVIZ, "export", weather, "--format", form, "-o", "out", status=1)
    assert done.stdout.split() == ["out", "old"]
    assert "out: " in done.stderr and ("No space" in done.stderr or "is full" in done.stderr)


def export_until(number, recording, form, path):
    """The signal comes with the second write."""
    calls = "write,pwrite64"
    run("strace", "-o", os.devnull, f"--trace={calls}", f"--inject={calls}:signal={number}:when=2",
        CVVIZ, "export", recording, "--format", form, "-o", path, status=-number, umask=0)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
@pytest.mark.parametrize("form", ["chrome", "sqlite"])
def test_an_interrupted_export_leaves_the_old_file_and_no_draft(weather, target, form, number):
    export_until(int(number), weather, form, target)
    assert list(target.parent.iterdir()) == [target] and target.read_text() == "old"


@pytest.mark.parametrize("form", ["chrome", "sqlite"])
def test_a_killed_export_leaves_the_old_file_and_a_private_draft(weather, target, form):
    export_until(int(signal.SIGKILL), weather, form, target)
    draft, = set(target.parent.iterdir()) - {target}
    assert mode(draft) == 0o600 and draft.stat().st_size > 0 and target.read_text() == "old"


def test_an_export_keeps_a_link_and_the_old_permissions_and_else_heeds_the_umask(weather, target):
    link, longest = target.with_name("link"), target.with_name("n" * 255)
    link.symlink_to(target)
    target.chmod(0o600)
    for path in (link, longest):
        cvviz("export", weather, "--format", "chrome", "-o", path, umask=0o027)
    assert link.is_symlink() and target.read_text() == longest.read_text()
    assert (mode(target), mode(longest)) == (0o600, 0o640)


@pytest.mark.root
def test_a_read_only_recording_opens_even_with_a_read_only_cache(weather, tmp_path):
    shutil.copytree(weather, tmp_path / "r")
    done = with_mounts(f"mount --bind -o ro {tmp_path} {tmp_path}; ! touch {tmp_path}/r",
                       CVVIZ, "report", "markers", tmp_path / "r", "--format", "json",
                       env={**os.environ, "XDG_CACHE_HOME": str(tmp_path)})
    assert "Read-only" in done.stderr
    assert json.loads(done.stdout)["rows"] == rows("markers", weather)


def test_commands_that_open_a_recording_at_once_agree_on_one_private_index(weather, tmp_path):
    commands = [subprocess.Popen([CVVIZ, "report", "segments", weather, "--format", "json"],
                                 env={**os.environ, "XDG_CACHE_HOME": str(tmp_path)},
                                 stdout=subprocess.PIPE, umask=0) for _ in range(4)]
    outputs = {command.communicate(timeout=120)[0] for command in commands}
    assert [json.loads(text)["rows"] for text in outputs] == [rows("segments", weather)]
    index, source = sorted((tmp_path / "cvviz").iterdir())
    assert (mode(index.parent), mode(index), source.resolve()) == (0o700, 0o600, weather)
