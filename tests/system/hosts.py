"""Builds the programs that test the library, and the library too if the tree's does not suit."""
import os
import shutil

from product import BUILD, SOURCE, run
from sanitizers import IS_SANITIZED

LIBRARY = SOURCE / "libcvmarkers"
BUILT = BUILD / "libcvmarkers/.libs"
TESTS = SOURCE / "tests/programs/library"
MODULE = "cvmarkers-lttng.so"
ADDRESS = "address,undefined"
TREES_SANITIZERS = ADDRESS if IS_SANITIZED else None


def compile_c(*arguments, **options):
    return run(*os.environ.get("CC", "cc").split(), "-std=gnu11", "-D_GNU_SOURCE", "-g",
               "-pthread", f"-I{SOURCE}", f"-I{SOURCE}/include", *arguments, **options)


def library_flags(module_directory):
    return ["-DCVMARKERS_NO_MACROS", f'-DPKGLIBDIR="{module_directory}"', "-fvisibility=hidden"]


def build_library(directory, flags):
    module = set(LIBRARY.glob("lttng/**/*.c"))
    compile_c(*flags, *library_flags(directory), "-fPIC", "-c", *set(LIBRARY.rglob("*.c")) - module,
              cwd=directory)
    objects = list(directory.glob("*.o"))
    run("ar", "rcs", "libcvmarkers.a", *objects, cwd=directory)
    compile_c(*flags, "-shared", "-Wl,-soname,libcvmarkers.so.1", *objects,
              "-o", directory / "libcvmarkers.so.1")
    lttng = run("pkg-config", "--cflags", "--libs", "lttng-ust").stdout.split()
    compile_c(*flags, *library_flags(directory), "-fPIC", "-shared", "-Wl,-z,nodelete",
              *module, "libcvmarkers.a", *lttng, "-o", MODULE, cwd=directory)


def build(directory, sanitizers=None):
    """NAME links the shared library, and NAME-static has a copy of its own."""
    flags = [f"-fsanitize={sanitizers}", "-fno-sanitize-recover=all"] if sanitizers else []
    if sanitizers != TREES_SANITIZERS:
        build_library(directory, flags)
    else:
        for name in ("libcvmarkers.so.1", "libcvmarkers.a", MODULE):
            shutil.copy(BUILT / name, directory)
    sources = [TESTS / "host.c", TESTS / "plugin.c", TESTS.parent / "markers.c"]
    compile_c(*flags, "-fPIC", "-c", *sources, cwd=directory)
    shared = ["libcvmarkers.so.1", f"-Wl,-rpath,{directory}"]
    for output, words in {
        "markers": ["markers.o", *shared],
        "host": ["host.o", *shared],
        "host-static": ["host.o", "libcvmarkers.a"],
        "host-exporting": ["host.o", "libcvmarkers.a", "-rdynamic"],
        "host-unmarked": ["-DCVMARKERS_DISABLE", TESTS / "host.c"],
        "plugin": ["-shared", "plugin.o", *shared],
        "plugin-static": ["-shared", "plugin.o", "libcvmarkers.a", "-Wl,--exclude-libs,ALL"],
    }.items():
        compile_c(*flags, *words, "-o", output, cwd=directory)
    return directory
