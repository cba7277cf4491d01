"""Each example shows its own pattern, and has no finding once it is fixed. On saved recordings."""
import pytest

from diagnosis import Diagnosis, all_of, saved
from product import SOURCE

SLOWEST = "worker 0 in render_row"

# The recording: its pattern, its subject, and its phase if it has markers.
EXAMPLES = {
    "lock-contention": ("lock-contention", "ledger_lock", "Posting payments"),
    "load-imbalance": ("load-imbalance", SLOWEST, "Rendering frames"),
    "load-imbalance-exit": ("load-imbalance", SLOWEST, "Rendering frames"),
    "load-imbalance-spin": ("load-imbalance", SLOWEST, "Rendering frames"),
    "serial-phase": ("serial-phase", "index_document", "Building the index"),
    "too-few-threads": ("too-few-threads", r"encoder \d+ in encode_block"),
    "bottleneck-stage": ("bottleneck-stage", "blur 0 in blur_image", "Blurring image"),
    "spin-wait": ("spin-wait", "poll_for_order"),
    "oversubscription": ("oversubscription", "simulate_walks", "Simulating walks"),
    "inefficient-io": ("inefficient-io", "/sensor-journal-", "Logging readings"),
    "blocking-call": ("blocking-call", "sleep"),
    "tail-latency": ("tail-latency", "prices_lock", "sort_prices"),
    "paging": ("paging", "look_up_price"),
    "deadlock": ("deadlock", all_of("checking_lock", "savings_lock")),
    "hang": ("hang", "parcel_ready|take_parcel"),
    "cpu-throttling": ("cpu-throttling", "quota"),
    "cpu-competition": ("cpu-competition", "nightly-backup"),
}


@pytest.mark.parametrize("name", EXAMPLES)
def test_an_example_opens_with_its_pattern(name):
    Diagnosis(saved(name)).opens_with(*EXAMPLES[name])


@pytest.mark.parametrize("name", sorted(EXAMPLES.keys() - {"deadlock"}))
def test_a_fixed_example_has_no_finding(name):
    Diagnosis(saved(f"{name}-fixed")).is_clean()


def test_the_fixed_deadlock_still_sleeps_with_its_lock_held():
    Diagnosis(saved("deadlock-fixed")).opens_with("lock-contention", "checking_lock", "in usleep")


def test_every_example_is_tested():
    """Work inflation is a finding of cvviz scale, and test_scale.py has its example."""
    examples = {path.stem for path in SOURCE.glob("examples/patterns/*.[cp]*")}
    assert examples - EXAMPLES.keys() == {"example", "work-inflation"}
