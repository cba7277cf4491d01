"""A cached index serves only the build of cvviz and of the plugin that made it."""
import re
import shutil

import pytest

from product import BUILD, SOURCE, run

PLAIN = SOURCE / "tests/system/recordings/0.1.0-plain"
BINARIES = {"cvviz": "cvviz", "plugin": "plugin/.libs/babeltrace-plugin-cvmarkers.so"}


def change_build_id(path):
    build_id = bytes.fromhex(re.search(r"Build ID: (\w+)", run("readelf", "-n", path).stdout)[1])
    path.write_bytes(path.read_bytes().replace(build_id, build_id[::-1]))


@pytest.mark.parametrize("reader, rebuilt", [("direct", "cvviz"), ("babeltrace", "cvviz"),
                                             ("babeltrace", "plugin")])
def test_an_index_is_kept_until_a_build_id_changes(tmp_path, monkeypatch, reader, rebuilt):
    def read(tree):
        done = run(tree / "cvviz", "report", "threads", PLAIN, "--reader", reader)
        (index,) = tmp_path.glob("cache/cvviz/*.index")
        return done.stdout, index.stat().st_ino

    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    copy = tmp_path / "copy"
    (copy / BINARIES["plugin"]).parent.mkdir(parents=True)
    for name in BINARIES.values():
        shutil.copy(BUILD / "viewer" / name, copy / name)

    report, inode = read(BUILD / "viewer")
    assert read(copy) == (report, inode)
    change_build_id(copy / BINARIES[rebuilt])
    again, new_inode = read(copy)
    assert again == report and new_inode != inode
    assert read(copy) == (report, new_inode)
