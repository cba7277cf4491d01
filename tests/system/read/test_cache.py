"""The size of the cache of indexes. Sparse files stand for those of large recordings."""
import os
import shutil
import urllib.request

import pytest

from product import rows

GIB = 1 << 30


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    (tmp_path / "cvviz").mkdir()
    return tmp_path / "cvviz"


def put(cache, name, size, used_at):
    with open(cache / name, "wb") as file:
        file.truncate(size)
    os.utime(cache / name, (used_at, os.stat(cache / name).st_mtime))


def test_the_least_recently_used_go_until_the_rest_fit(cache, weather):
    for name, used_at in (("a", 3000), ("b", 1000), ("c", 4000), ("d", 2000), ("e", 5000)):
        put(cache, f"{name}.index", GIB, used_at)
        (cache / f"{name}.source").symlink_to(weather)
    put(cache, "f.index.draft", 5 * GIB, 1)
    rows("summary", weather)
    assert {path.name for path in cache.glob("?.*")} == {
        "f.index.draft", *(name + suffix for name in "ace" for suffix in (".index", ".source"))}
    assert len(list(cache.glob("*.index"))) == 4


def test_reading_an_index_counts_as_using_it(cache, weather, out):
    rows("summary", weather)
    (index,) = cache.glob("*.index")
    # An access time in the future is one that the kernel would not update by itself.
    os.utime(index, ns=(2 ** 62, index.stat().st_mtime_ns))
    inode = index.stat().st_ino
    rows("summary", weather)
    assert index.stat().st_ino == inode and index.stat().st_atime_ns < 2 ** 61

    put(cache, "older.index", 4 * GIB, index.stat().st_atime - 10)
    rows("summary", shutil.copytree(weather, out))
    assert index.exists() and not (cache / "older.index").exists()


def test_a_viewer_goes_on_when_its_index_is_removed(cache, weather, out, serve):
    url = serve("view", weather).url + "api/report/markers"
    before = urllib.request.urlopen(url).read()
    (index,) = cache.glob("*.index")
    put(cache, "newer.index", 4 * GIB, index.stat().st_atime + 10)
    rows("summary", shutil.copytree(weather, out))
    assert not index.exists() and urllib.request.urlopen(url).read() == before
