"""What a recording's profiles say about the programs in tests/programs/languages."""
import shutil

import pytest

from product import SOURCE, rows

LANGUAGES = SOURCE / "tests/programs/languages"


def need(program):
    return shutil.which(program) or pytest.skip(f"{program} is not installed")


def line_with(name, text):
    lines = (LANGUAGES / name).read_text().splitlines()
    return next(number for number, line in enumerate(lines, 1) if text in line)


def place(function, name, text):
    return f"{function} ({name}:{line_with(name, text)})"


def tree(kind, directory):
    return rows(kind, directory, "--noise", 0)


def functions(kind, directory):
    return {row["function"] for row in tree(kind, directory)}


def share(directory, function):
    """Of the running time, in the function and what it calls."""
    profile = tree("execution", directory)
    return (sum(row["inclusive_samples"] for row in profile if row["function"] == function)
            / sum(row["exclusive_samples"] for row in profile))


def worst_lock(directory, kind):
    return max((row for row in rows("locks", directory) if row["kind"] == kind),
               key=lambda row: row["wait_ns"])


def lacks(directory):
    """What the summary says of missing names and cut stacks."""
    return [row["value"] for row in rows("summary", directory) if row["item"] == "incomplete"]
