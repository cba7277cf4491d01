"""With --sudo or under sudo, the recorder reads and writes only what its caller could."""
import shutil

import pytest

from product import record, rows, run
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
    def has_names(recording):
        record_as_user("--symbol-path", "symbols", "-o", recording, "./stripped", 1, 1)
        assert (public / recording).stat().st_mode & 0o777 == 0o700
        return "update_solar_input" in {row["function"] for row in rows("execution",
                                                                         public / recording)}

    debug = public / "symbols/stripped.debug"
    debug.parent.mkdir()
    debug.parent.chmod(0o755)
    run("objcopy", "--only-keep-debug", programs / "weather", debug)
    run("strip", "-o", public / "stripped", programs / "weather", umask=0o022)
    debug.chmod(0o640)
    assert not has_names("refused")
    shutil.chown(debug, USER.pw_uid)
    assert has_names("allowed")


def test_a_recording_in_a_shared_directory_is_private_too(public):
    record(public, "true", umask=0)
    assert {path.name: path.stat().st_mode & 0o077 for path in public.iterdir()} == {
        "kernel": 0, "markers": 0, "manifest.ini": 0}
