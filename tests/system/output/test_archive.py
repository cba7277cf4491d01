"""A recording as one file: our own archive, or a tar or zip file that somebody made."""
import io
import os
import shutil
import tarfile
import zipfile

import pytest

from diagnosis import saved
from product import cvviz, rows, run

REPORTS = ["threads", "segments", "markers", "execution", "locks", "disk", "scaling"]


def pack(directory, path, *flags):
    cvviz("export", directory, "--format", "archive", "-o", path, *flags)
    return path


@pytest.mark.parametrize("flags", [[], ["--name-others", "--full-commands"]])
def test_an_archive_gives_the_same_reports(showcase, tmp_path, flags):
    archive = pack(showcase, tmp_path / "one.cvviz", *flags)
    for kind in REPORTS if flags else set(REPORTS) - {"segments"}:
        assert rows(kind, archive) == rows(kind, showcase), kind
    times = [[(row["tid"], row["state"], row["start_ns"]) for row in rows("segments", recording)]
             for recording in (archive, showcase)]
    assert times[0] == times[1]


def test_every_command_opens_it_and_leaves_nothing(showcase, tmp_path, view):
    archive, scratch = pack(showcase, tmp_path / "one.cvviz"), tmp_path / "scratch"
    scratch.mkdir()
    options = {"env": {**os.environ, "TMPDIR": str(scratch)}}
    cvviz("diff", archive, showcase, **options)
    cvviz("export", archive, "--format", "archive", "-o", tmp_path / "two.cvviz", **options)
    assert rows("threads", tmp_path / "two.cvviz") == rows("threads", showcase)
    assert list(scratch.iterdir()) == []
    page = view(archive)
    assert "waiter" in page.names() and page.browser.title.startswith("one.cvviz: ")


@pytest.mark.parametrize("form", ["gztar", "xztar", "zip"])
@pytest.mark.parametrize("has_folder", [True, False])
def test_a_packed_directory_opens(showcase, tmp_path, form, has_folder):
    copy = shutil.copytree(showcase, tmp_path / "enregistrement d'été")
    run("find", copy, "-exec", "touch", "{}", "+")
    place = (tmp_path, copy.name) if has_folder else (copy,)
    archive = shutil.make_archive(tmp_path / "packed", form, *place)
    assert rows("segments", archive) == rows("segments", showcase)


def test_what_macos_adds_to_a_zip_file_is_passed_over(showcase, tmp_path):
    archive = tmp_path / "packed.zip"
    with zipfile.ZipFile(archive, "w", strict_timestamps=False) as packed:
        for path in showcase.rglob("*"):
            packed.write(path, path.relative_to(showcase.parent))
        for name in ("__MACOSX/showcase/._manifest.ini", "showcase/kernel/._metadata"):
            packed.writestr(name, "resource fork")
    done = cvviz("report", "threads", archive)
    assert (done.stdout, done.stderr) == (cvviz("report", "threads", showcase).stdout, "")


def refusal(path):
    return cvviz("report", "threads", path, status=1).stderr


def test_no_entry_or_link_leads_out_of_the_scratch_directory(showcase, tmp_path):
    def entry(name, **fields):
        made = tarfile.TarInfo(name)
        for field, value in fields.items():
            setattr(made, field, value)
        return made

    outside = tmp_path / "outside"
    outside.mkdir()
    with tarfile.open(tmp_path / "links.tar", "w") as archive:
        archive.add(showcase, "r")
        archive.addfile(entry("r/door", type=tarfile.SYMTYPE, linkname=str(outside)))
        archive.addfile(entry("r/door/planted"), io.BytesIO())
        archive.addfile(entry(f"{outside}/absolute"), io.BytesIO())
    assert rows("threads", tmp_path / "links.tar") == rows("threads", showcase)
    with tarfile.open(tmp_path / "up.tar", "w") as archive:
        archive.addfile(entry(f"../../../..{outside}/planted"), io.BytesIO())
    assert "would lie outside it" in refusal(tmp_path / "up.tar")
    assert list(outside.iterdir()) == []


def test_past_a_limit_it_is_refused(tmp_path):
    with open(tmp_path / "zeros", "wb") as zeros:
        zeros.truncate(1 << 30)
    run("tar", "-cSzf", tmp_path / "large.tar.gz", "-C", tmp_path, "zeros")
    assert "over 1000 times its size" in refusal(tmp_path / "large.tar.gz")
    with zipfile.ZipFile(tmp_path / "deep.zip", "w") as archive:
        archive.writestr("a/" * 12 + "file", "")
    assert "over 11 levels" in refusal(tmp_path / "deep.zip")


def test_a_cut_file_another_file_and_two_recordings_are_told(showcase, tmp_path):
    whole = pack(showcase, tmp_path / "one.cvviz").read_bytes()
    (tmp_path / "cut.cvviz").write_bytes(whole[:len(whole) // 2])
    assert any(text in refusal(tmp_path / "cut.cvviz") for text in ("cut short", "nor a whole"))
    (tmp_path / "notes.txt").write_text("notes")
    assert "neither a recording's directory" in refusal(tmp_path / "notes.txt")
    with tarfile.open(tmp_path / "two.tar", "w") as archive:
        for recording in (showcase, saved("true")):
            archive.add(recording, recording.name)
    assert "holds 2 recordings" in refusal(tmp_path / "two.tar")


def test_it_takes_no_selection(showcase, tmp_path):
    done = cvviz("export", showcase, "--format", "archive", "-o", tmp_path / "a", "--to", "1ms",
                 status=2)
    assert "whole recording" in done.stderr and not (tmp_path / "a").exists()
