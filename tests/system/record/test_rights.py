"""With --sudo or under sudo, the recorder reads and writes only what its caller could."""
import os

import pytest

from product import rows, run
from users import USER, as_sudoer

pytestmark = pytest.mark.root


@pytest.fixture(params=[["cvviz", "record", "--sudo"], ["sudo", "cvviz", "record"]], ids=" ".join)
def record_as_user(request, prefix, public):
    words = [prefix / "bin/cvviz" if word == "cvviz" else word for word in request.param]
    return lambda *arguments, **options: run(*as_sudoer(public), *words, *arguments, cwd=public,
                                             env={"PATH": "/usr/bin:/bin"}, umask=0, **options)


@pytest.fixture
def roots(public):
    """A directory that only root and its group may enter."""
    (public / "roots").mkdir()
    (public / "roots").chmod(0o770)
    return public / "roots"


def test_a_provider_file_is_read_as_the_caller(record_as_user, roots):
    (roots / "p").write_text("[App]\nsecret = 1\n")
    done = record_as_user("--providers", "roots/p", "true", status=125)
    assert "Permission denied" in done.stderr and "secret" not in done.stderr


def test_a_link_leads_nowhere_that_the_caller_may_not_write(record_as_user, public, roots):
    for name, goal in [("existing", roots), ("dangling", roots / "new")]:
        (public / name).symlink_to(goal)
        for path in (name, f"{name}/r"):
            record_as_user("-o", path, "true", status=125)
    assert list(roots.iterdir()) == []


def test_the_symbol_path_is_looked_at_as_the_caller(record_as_user, roots):
    (roots / "there").mkdir()
    there, absent = (record_as_user("--symbol-path", f"roots/{name}", "true", status=125).stderr
                     for name in ("there", "absent"))
    assert "--symbol-path" in there and there.replace("there", "absent") == absent


def test_debug_files_are_read_as_the_caller_into_a_private_recording(record_as_user, public,
                                                                     programs):
    (public / "symbols").mkdir()
    (public / "symbols").chmod(0o755)
    for name, owner in [("mine", USER.pw_uid), ("roots", 0)]:
        debug = public / f"symbols/{name}.debug"
        run("objcopy", "--only-keep-debug", programs / "weather", debug)
        run("strip", "-o", public / name, programs / "weather", umask=0o022)
        debug.chmod(0o640)
        os.chown(debug, owner, 0)
    record_as_user("--symbol-path", "symbols", "-o", "r", "sh", "-c", "./mine 1 1; ./roots 1 1")
    frames = {(row["module"], row["function"] == "update_solar_input")
              for row in rows("execution", public / "r")}
    assert frames >= {("mine", True), ("roots", False)} and ("roots", True) not in frames
    assert (public / "r").stat().st_mode & 0o777 == 0o700


def test_in_a_directory_that_was_there_before_each_part_is_private(weather):
    assert {path.name: path.stat().st_mode & 0o077 for path in weather.iterdir()} == {
        "kernel": 0, "markers": 0, "manifest.ini": 0}
