"""What tests do differently in a tree that was configured with --enable-sanitizers."""
import os

from product import BUILD, run

IS_SANITIZED = "\nENABLE_SANITIZERS = yes\n" in (BUILD / "Makefile").read_text()

# For a program that is to be instrumented like the library. Its archive links with no other.
HOST_FLAGS = ["-fsanitize=address,undefined", "-fno-sanitize-recover=all",
              f"-Wl,{BUILD}/sanitizers/host.o"] * IS_SANITIZED

# The runtime crashes if it comes after the dynamic linker, which a Rust program names.
RUST_FLAGS = " -l asan" * IS_SANITIZED

# The stock babeltrace2 with our plugin. The runtime must come first to see its heap.
BABELTRACE = ["babeltrace2", f"--plugin-path={BUILD}/viewer/plugin/.libs"]
if IS_SANITIZED:
    RUNTIME = run(*os.environ.get("CC", "cc").split(), "-print-file-name=libasan.so").stdout.strip()
    BABELTRACE[:0] = ["env", f"LD_PRELOAD={RUNTIME}"]


def with_asan_option(environment, option):
    return {**environment, "ASAN_OPTIONS": f"{environment.get('ASAN_OPTIONS', '')}:{option}"}


def without_quarantine(environment):
    """AddressSanitizer holds freed memory back, which looks like growth."""
    return with_asan_option(environment, "quarantine_size_mb=0")
