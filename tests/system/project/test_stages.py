"""The folders are as docs/architecture.md says, and a stage includes only what its row allows."""
import os
import re

import pytest

from product import SOURCE

DESIGN = (SOURCE / "docs/architecture.md").read_text()
MOST_SOURCES = 24
TOPS = ["libcvmarkers", "adapters", "viewer"]
ROW = re.compile(r"^\| `(\S+)/` \|.*\|(.*)\|$", re.M)
INCLUDE = re.compile(r'^\s*#\s*include\s*["<](.*)[">]', re.M)
ALLOWED = {SOURCE / directory: set(re.findall(r"\w+", names))
           for directory, names in ROW.findall(DESIGN)}


def stage_of(path):
    return next((directory for directory in path.parents if directory in ALLOWED), None)


def stages_included_by(path):
    for name in INCLUDE.findall(path.read_text()):
        if name.startswith("babeltrace2/"):
            yield "babeltrace2"
        for root in (path.parent, SOURCE):
            header = root / os.path.normpath(root / name)
            if header.is_file() and stage_of(header) not in (stage_of(path), None):
                yield stage_of(header).name


def test_a_directory_may_include_only_earlier_ones():
    earlier = {"babeltrace2"}
    for directory, names in ALLOWED.items():
        assert names <= earlier, directory
        earlier.add(directory.name)
    assert earlier > {path.name for path in (SOURCE / "viewer").glob("[a-z]*/") if path.is_dir()}


def test_the_code_includes_only_what_its_directory_may():
    found = {(path.relative_to(SOURCE), name, name in ALLOWED[stage_of(path)])
             for top in TOPS for path in (SOURCE / top).rglob("*.[ch]")
             for name in stages_included_by(path)}
    assert found and [(str(path), name) for path, name, may in found if not may] == []


def sources_in(folder):
    return [path for path in folder.iterdir() if path.suffix in (".c", ".js")]


FOLDERS = sorted({path.parent for top in TOPS
                  for path in (SOURCE / top).rglob("*") if path.suffix in (".c", ".h", ".js")})


def test_the_design_lists_just_the_folders_that_there_are():
    listed = re.findall(r"^\| `(\S+)/` \|", DESIGN, re.M)
    assert sorted(SOURCE / folder for folder in listed) == FOLDERS


@pytest.mark.parametrize("folder", FOLDERS, ids=lambda path: str(path.relative_to(SOURCE)))
def test_a_folder_is_small_and_one_file_opens_with_its_model(folder):
    name = str(folder.relative_to(SOURCE)).removeprefix("viewer/")
    opening = re.compile(rf"/\*\*?\n \* {name}: ")
    files = [path for path in folder.iterdir() if path.suffix in (".c", ".h", ".js")]
    assert [bool(opening.match(path.read_text())) for path in files].count(True) == 1
    assert len(sources_in(folder)) <= MOST_SOURCES
