"""Each process with markers is recorded, or else is named with the cause."""
import pytest

import hosts
from product import record, rows
from sanitizers import IS_SANITIZED


@pytest.fixture(scope="module")
def children(prefix):
    """Other users can run it."""
    sanitizers = [f"-fsanitize={hosts.ADDRESS}"] * IS_SANITIZED
    hosts.compile_c(*sanitizers, hosts.TESTS / "children.c", f"-L{prefix}/lib", "-lcvmarkers",
                    f"-Wl,-rpath,{prefix}/lib", "-o", prefix / "children", umask=0o022)
    return prefix / "children"


def assert_all_kept(directory, processes):
    found = rows("markers", directory)
    assert all(row["pid"] == row["tid"] == int(row["text"]) and not row["open"] for row in found)
    assert len({row["pid"] for row in found}) == len(found) == processes


@pytest.mark.parametrize("flags", [[], ["--batch"]])
def test_children_that_run_no_fork_handlers_have_their_own_ids(children, out, flags):
    record(out, children, "raw", flags=flags)
    assert_all_kept(out, 4)
