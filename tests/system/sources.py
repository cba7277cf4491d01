"""The two sources of the level full."""
import pytest

from product import BUILD

HAS_BPF = (BUILD / "viewer/bpf-object.c").exists()
needs_bpf = pytest.mark.skipif(not HAS_BPF, reason="cvviz was built without eBPF")

# The flags of cvviz record for each. Two readers do on two CPUs what several do on many.
SOURCES = [pytest.param(["--source", "bpf"], id="bpf", marks=needs_bpf),
           pytest.param(["--source", "bpf", "--readers", "2"], id="bpf-readers", marks=needs_bpf),
           pytest.param(["--source", "perf"], id="perf")]
