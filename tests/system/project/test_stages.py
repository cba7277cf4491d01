"""Each directory includes only what its row in docs/architecture.md allows."""
import os
import re

from product import SOURCE

ROW = re.compile(r"^\| `(\S+)/` \|.*\|(.*)\|$", re.M)
INCLUDE = re.compile(r'^\s*#\s*include\s*["<](.*)[">]', re.M)
ALLOWED = {SOURCE / directory: set(re.findall(r"\w+", names))
           for directory, names in ROW.findall((SOURCE / "docs/architecture.md").read_text())}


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
             for top in ("libcvmarkers", "viewer") for path in (SOURCE / top).rglob("*.[ch]")
             for name in stages_included_by(path)}
    assert found and [(str(path), name) for path, name, may in found if not may] == []
