"""What a span costs its thread, from each source other than the C library."""
import os
import sys
from collections.abc import Iterator
from pathlib import Path

from harness import (BUILD, HERE, Bench, Check, Failure, Skip, items, need_program, need_root, row,
                     run, summary)
from markers import PLAIN, Figures, cost

BINDINGS = HERE.parents[1] / "bindings"

# These stay under the rates at which a probe is dropped, and a region gets no spans.
PROBED = REGIONS = 15_000

PYTHON = f"""
import sys, time
sys.path.insert(0, "{BINDINGS}/python")
import cvmarkers
start = time.thread_time_ns()
for i in range({PLAIN}):
    with cvmarkers.span("work %d", i):
        pass
print((time.thread_time_ns() - start) / {PLAIN})
"""

RUST = f"""
extern "C" {{ fn clock_gettime(clock: i32, time: &mut [i64; 2]); }}
fn thread_time() -> f64 {{
    let mut time = [0; 2];
    unsafe {{ clock_gettime(3, &mut time) }};
    time[0] as f64 * 1e9 + time[1] as f64
}}
fn main() {{
    let start = thread_time();
    for i in 0..{PLAIN} {{ let _span = cvmarkers::span!("work {{i}}"); }}
    println!("{{}}", (thread_time() - start) / {PLAIN}.0);
}}
"""


def build(bench: Bench, compiler: str = "gcc") -> Path:
    need_program(compiler, compiler)
    program = bench.fresh(compiler)
    run(compiler, "-O2", "-g", "-fopenmp", "-idirafter", os.environ.get("NVTX_INCLUDE", "."),
        HERE / "programs/annotated.c", "-pthread", "-ldl", "-o", program)
    return program


def compare(bench: Bench, name: str, least: int, *command: object,
            flags: tuple[str, ...] = ()) -> tuple[float, float]:
    """The nanoseconds alone and recorded. A recording must have `least` spans."""
    def recorded() -> Figures:
        directory, output = bench.record(*command, flags=flags)
        if (spans := items(summary(directory)).get("spans", 0)) < least:
            raise Failure(f"{name} has {spans} spans of {least}")
        return cost(output)

    alone, ours = bench.alternate({f"{name}, alone": lambda: cost(run(*command)),
                                   f"{name}, recorded": recorded}).values()
    return alone["ns"], ours["ns"]


@row("span-probes")
def span_probes(bench: Bench) -> list[Check]:
    """A span of --span-function, and one of --span-probe"""
    need_root("setting probes")
    program = build(bench)
    compare(bench, "a call", PROBED, program, "function", 1, PROBED,
            flags=("--span-function", "work"))
    compare(bench, "two USDT probes", PROBED, program, "usdt", 1, PROBED,
            flags=("--span-probe", "begin,end"))
    return []


@row("span-openmp")
def span_openmp(bench: Bench) -> Iterator[Check]:
    """An empty parallel region of two threads with its four spans, and two million of them"""
    for compiler in "gcc", "clang":
        program = build(bench, compiler)
        compare(bench, f"{compiler}, few", 4 * REGIONS, program, "openmp", 1, REGIONS)
        many = (program, "openmp", 1, 2_000_000)
        _, without, ours = bench.alternate({
            f"{compiler}, 2M, alone": lambda: cost(run(*many)),
            f"{compiler}, 2M, no adapter": lambda: cost(bench.record(
                *many, flags=("--no-runtime-setup",))[1]),
            f"{compiler}, 2M, recorded": lambda: cost(bench.record(*many)[1])}).values()
        yield Check(f"of a recording without the adapter, with {compiler}",
                    ours["ns"] / without["ns"], "<=", 1.2)


@row("span-nvtx")
def span_nvtx(bench: Bench) -> list[Check]:
    """An NVTX push and pop"""
    if "NVTX_INCLUDE" not in os.environ:
        raise Skip("NVTX_INCLUDE names no directory with NVTX's headers")
    compare(bench, "a range", PLAIN, build(bench), "nvtx", 1, PLAIN)
    return []


@row("span-bindings")
def span_bindings(bench: Bench) -> list[Check]:
    """A span with a formatted number, in Python and in Rust"""
    compare(bench, "Python", PLAIN, sys.executable, "-B", "-c", PYTHON)
    need_program("rustc", "rustc")
    libraries = BUILD / "libcvmarkers/.libs"
    rustc = ("rustc", "-O", "--edition=2021", "-L", bench.scratch, "--out-dir", bench.scratch)
    run(*rustc, "--crate-type=lib", "--crate-name=cvmarkers", BINDINGS / "rust/src/lib.rs")
    run(*rustc, "--extern=cvmarkers", "-lcvmarkers", "-L", libraries,
        f"-Clink-arg=-Wl,-rpath,{libraries}", "-", input=RUST)
    compare(bench, "Rust", PLAIN, bench.scratch / "rust_out")
    return []
