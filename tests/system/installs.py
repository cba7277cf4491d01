"""Each way to install, from its sources. They are slow: make check-installs runs them."""
import os
import re
import shutil
import subprocess
import tarfile
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest

from product import BUILD, IS_ROOT, NOBODY, SOURCE, documented_block, run

CORES = len(os.sched_getaffinity(0))
# Nothing of the make that runs these tests, and no time spent on optimizing or in a slow shell.
ENVIRONMENT = {"PATH": "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin",
               "CFLAGS": "-O0", "CONFIG_SHELL": "/bin/sh", "MAKEFLAGS": f"-j{CORES}",
               "DEB_BUILD_OPTIONS": f"noopt nocheck parallel={CORES}"}
PACKAGES = ["cvviz", "libcvmarkers-dev", "libcvmarkers1", "python3-cvmarkers"]
PYTHON_FLAG = """directory=$(mktemp -d)/recording
    cvviz record -o $directory -- /usr/bin/python3 -c 'import cvmarkers as c; c.flag("from Python")'
    cvviz report markers --no-cache $directory"""


def shell(script, directory, under=(), succeeds=True, **options):
    """Gives all that the script printed."""
    done = subprocess.run([*under, "sh", "-ec", script], cwd=directory, env=ENVIRONMENT, text=True,
                          stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                          stderr=subprocess.STDOUT, timeout=1200, umask=0o022, **options)
    assert (done.returncode == 0) == succeeds, done.stdout[-6000:]
    return done.stdout


@contextmanager
def scratch_directory():
    """Unlike pytest's directories, it is open to other users."""
    with tempfile.TemporaryDirectory() as directory:
        os.chmod(directory, 0o777)
        yield Path(directory)


@contextmanager
def scratch_system():
    """Gives a shell() for a view of this machine in which whatever is installed is thrown away."""
    mounts = """mount -t tmpfs scratch "$1"
        for top in usr etc var; do
            mkdir "$1/$top" "$1/$top.work"
            mount -t overlay scratch -o "lowerdir=/$top,upperdir=$1/$top,workdir=$1/$top.work" /$top
        done
        echo ready
        exec cat"""
    with scratch_directory() as changes, subprocess.Popen(
            ["unshare", "--mount", "--propagation=private", "sh", "-ec", mounts, "sh", changes],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, umask=0o022) as holder:
        assert holder.stdout.readline() == "ready\n"
        yield lambda script, directory: shell(script, directory, under=[
            "nsenter", f"--target={holder.pid}", "--mount", f"--wdns={directory}"])


def assert_consumer_recorded(printed, below):
    assert re.search(f"^cvmarkers_DIR:\\w+={below}", printed, re.M)
    assert printed.count("records its markers") == 3


@pytest.fixture(scope="module")
def tarball():
    shell("make dist", BUILD)
    return max(BUILD.glob("cvmarkers-*.tar.gz"), key=os.path.getmtime)


@contextmanager
def unpacked(tarball, **user):
    with scratch_directory() as directory, tarball.open("rb") as archive:
        run("tar", "-xz", "--strip-components=1", stdin=archive, cwd=directory, **user)
        yield directory


def test_the_tarball_has_all_that_is_tracked_and_nothing_built(tarball):
    with tarfile.open(tarball) as archive:
        shipped = {member.name.partition("/")[2] for member in archive if not member.isdir()}
    tracked = set(run("git", "ls-files", cwd=SOURCE).stdout.splitlines())
    for_linters = {"eslint.config.js", "package.json", "package-lock.json"}
    assert {name for name in tracked - shipped if name[0] != "."} == for_linters
    assert {name for name in shipped - tracked if not name.startswith("build-aux/")} == {
        "Makefile.in", "aclocal.m4", "configure"}


def test_distcheck_passes_without_ebpf_and_a_cmake_project_records_against_it(tarball):
    with unpacked(tarball) as tree:
        # make check has run them all. One shows that they build and run from the tarball too.
        one = "tests/unit/library/test-guid"
        printed = shell(f"./configure && make distcheck TESTS={one} check_PROGRAMS={one} "
                        "check_SCRIPTS= DISTCHECK_CONFIGURE_FLAGS=--without-bpf", tree)
    assert "absent.o" in printed
    assert "PASS: tests/unit/" in printed and "ready for distribution" in printed
    assert_consumer_recorded(printed, f"{tree}/cvmarkers-.*/_inst/")


@pytest.mark.root
def test_a_clone_installs_as_the_manual_says_and_a_cmake_project_records_against_it():
    with scratch_directory() as clone, scratch_system() as system:
        run("git", "clone", SOURCE, clone)
        system(documented_block("docs/reference/installing.md", "make install"), clone)
        assert run("git", "status", "--porcelain", cwd=clone).stdout == ""
        assert_consumer_recorded(system("tests/consumer/check cvviz", clone), "/usr/local/")
        assert "from Python" in system(PYTHON_FLAG, clone)


@pytest.fixture(scope="module")
def library_alone(tarball):
    """A tree built with --disable-viewer, where pkg-config knows of LTTng-UST and nothing else."""
    with unpacked(tarball) as tree:
        (tree / "known").mkdir()
        for package in ("lttng-ust", "liburcu", "liburcu-bp"):
            for path in run("pkg-config", "--path", package, status=None).stdout.split():
                shutil.copy(path, tree / "known")
        hide = f"PKG_CONFIG_LIBDIR={tree}/known"
        assert "glib-2.0 >=" in shell(f"./configure {hide}", tree, succeeds=False)
        shell(f"./configure --disable-viewer {hide} CFLAGS='-O0 -g' --prefix=$PWD/prefix\n"
              "make install", tree)
        yield tree


def test_the_library_installs_without_the_viewers_dependencies(library_alone):
    installed = {path.name for path in (library_alone / "prefix").rglob("*")}
    assert {"libcvmarkers.so.1", "libcvmarkers.a", "cvmarkers-lttng.so", "cvmarkers.h",
            "cvmarkers.pc", "cvmarkers-config.cmake", "cv_flag.3"} <= installed
    assert not [name for name in installed if "cvviz" in name or "babeltrace" in name]


def test_a_tree_without_the_viewer_ships_the_same_files(library_alone, tarball):
    shell("make dist", library_alone)
    with tarfile.open(tarball) as whole, tarfile.open(library_alone / tarball.name) as other:
        assert set(whole.getnames()) == set(other.getnames())


def test_the_library_keeps_to_its_abi_baseline(library_alone):
    assert "abi check" in shell("make abi-check", library_alone)


def test_the_baseline_names_no_directory():
    baseline = (SOURCE / "libcvmarkers/libcvmarkers.abi").read_text()
    assert "cv_span_enter" in baseline and not re.search("='[^']*/", baseline)


@contextmanager
def edited(path, old, new):
    text = path.read_text()
    assert old in text
    path.write_text(text.replace(old, new, 1))
    try:
        yield
    finally:
        path.write_text(text)


@pytest.mark.parametrize("file, old, new, named", [
    ("include/cvmarkers.h", "} cv_span;", "uint64_t more;\n} cv_span;", "struct cv_span"),
    ("include/cvmarkers.h", "CV_IMPORTANCE_LOW = 1", "CV_IMPORTANCE_LOW = 0", "CV_IMPORTANCE_LOW"),
    ("libcvmarkers/libcvmarkers.map", "cv_alert_text;", "", "cv_alert_text")])
def test_the_abi_check_fails_on_a_break(file, old, new, named, library_alone):
    with edited(library_alone / file, old, new):
        printed = shell("make abi-check", library_alone, succeeds=False)
    assert named in printed and "would break programs" in printed


def test_the_abi_may_grow_and_a_renewed_baseline_holds_the_addition(library_alone):
    sources = library_alone / "libcvmarkers"
    include = '#include "writer.h"\n'
    addition = "CV_EXPORT_ void cv_added(void);\nvoid cv_added(void) {}\n"
    with edited(sources / "libcvmarkers.abi", "", ""):
        with edited(sources / "writer.c", include, f"{include}#include <cvmarkers.h>\n{addition}"):
            with edited(sources / "libcvmarkers.map", "global:", "global: cv_added;"):
                shell("make abi-check && make abi-baseline", library_alone)
        assert "cv_added" in shell("make abi-check", library_alone, succeeds=False)


@pytest.fixture(scope="module")
def packages(tarball):
    """The directory in which a user without privileges ran make deb."""
    user = {"user": NOBODY, "group": NOBODY, "extra_groups": []} if IS_ROOT else {}
    with unpacked(tarball, **user) as tree:
        shell("./configure --disable-viewer && make deb", tree, **user)
        yield tree


def dependencies(packages, name):
    field = shell(f"dpkg-deb --field {name}_*.deb Depends", packages)
    return {dependency.split()[0] for dependency in field.split(",")}


def test_there_are_four_packages_and_each_needs_only_what_it_uses(packages):
    assert sorted(path.name.split("_")[0] for path in packages.glob("*.deb")) == PACKAGES
    library = dependencies(packages, "libcvmarkers1")
    assert "liblttng-ust1" in library
    assert all(name.startswith(("libc6", "liblttng-ust")) for name in library)
    assert dependencies(packages, "libcvmarkers-dev") == {"libcvmarkers1", "libc6-dev"}
    assert dependencies(packages, "cvviz") >= {"libcvmarkers1", "lttng-tools", "libbabeltrace2-0"}
    assert ("libbpf1" in dependencies(packages, "cvviz")) == (os.uname().machine == "x86_64")


def test_the_librarys_package_has_the_module_and_all_headers_are_in_the_other(packages):
    assert "/cvmarkers-lttng.so" in shell("dpkg-deb --contents libcvmarkers1_*.deb", packages)
    listed = shell("dpkg-deb --contents libcvmarkers-dev_*.deb", packages)
    assert set(re.findall(r"usr/include/(\S+)", listed)) == set(os.listdir(SOURCE / "include"))


@pytest.fixture(scope="module")
def debian(packages):
    with scratch_system() as system:
        # Container images tell dpkg to leave man pages out.
        system("dpkg --install --path-include='*' *.deb", packages)
        yield lambda script: system(script, packages)


@pytest.mark.root
def test_a_cmake_project_records_against_the_packages(debian):
    assert_consumer_recorded(debian("tests/consumer/check /usr/bin/cvviz"), "(/usr)?/lib/")


@pytest.mark.root
def test_with_the_packages_python_makes_markers(debian):
    assert "from Python" in debian(PYTHON_FLAG)


@pytest.mark.root
def test_with_the_packages_stock_babeltrace_finds_the_plugin(debian):
    printed = debian("cvviz record -o recording -- true\n"
                     "babeltrace2 recording --component=flt.cvmarkers.timeline")
    assert " segment: " in printed


@pytest.mark.root
def test_with_the_packages_man_pkg_config_and_bash_find_their_files(debian):
    assert debian("man --where cvviz cv_flag cvmarkers-providers").split() == [
        f"/usr/share/man/man{page[-1]}/{page}.gz"
        for page in ("cvviz.1", "cvmarkers.3", "cvmarkers-providers.5")]
    assert debian("pkg-config --cflags --libs cvmarkers").split() == ["-lcvmarkers"]
    assert debian("pkg-config --cflags cvmarkers-vs").split() == ["-DCVMARKERS_VS_COMPAT"]
    assert "-F _cvviz" in debian("bash -c '. /usr/share/bash-completion/bash_completion\n"
                                 "_completion_loader cvviz; complete -p cvviz'")
