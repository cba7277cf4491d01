"""What the tests of each source of spans share."""
from collections import Counter

from product import SOURCE, record, rows, run

SPANS = SOURCE / "tests/programs/spans"


def record_unchanged(out, *command, flags=(), **options):
    """The markers of a program that prints and exits as it does unrecorded."""
    alone = run(*command, status=None, **options)
    done = record(out, *command, flags=flags, status=alone.returncode, **options)
    assert alone.returncode == 3 and alone.stdout and done.stdout == alone.stdout
    return rows("markers", out)


def count(markers):
    assert [row for row in markers if row["open"]] == []
    return Counter(row["text"] for row in markers)


def named(markers, text):
    return [row for row in markers if row["text"] == text]


def per_thread(markers, text):
    return sorted(Counter(row["tid"] for row in named(markers, text)).values())


def end(marker):
    return marker["start_ns"] + marker["duration_ns"]


def holds(outer, inner):
    return (outer is not inner and outer["start_ns"] <= inner["start_ns"]
            and end(inner) <= end(outer))


def depths(markers, inner, outer):
    """How many `inner` lie in none of their thread's `outer`, how many in one, and so on."""
    return Counter(sum(holds(other, row) and other["tid"] == row["tid"]
                       for other in named(markers, outer)) for row in named(markers, inner))
