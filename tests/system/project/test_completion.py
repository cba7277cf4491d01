"""The installed completion, in a real interactive bash."""
import os
import shlex

import pytest

from manual import commands, options, reports
from product import STATES, run

# Tab inserts every completion. Ctrl-A then puts a command before the line, to print it.
SET_UP = """. /usr/share/bash-completion/bash_completion
bind 'TAB: insert-completions'
complete -W 'its-own-word' tool
"""


@pytest.fixture
def complete(prefix, tmp_path):
    for recording in ("before", "sweep/1"):
        (tmp_path / recording).mkdir(parents=True)
        (tmp_path / recording / "manifest.ini").touch()
    (tmp_path / "src").mkdir()
    (tmp_path / "quiet.providers").touch()
    environment = {**os.environ, "PATH": f"{prefix}/bin:{os.environ['PATH']}", "HISTFILE": "",
                   "BASH_COMPLETION_USER_DIR": str(tmp_path / "none"), "INPUTRC": "/dev/null"}
    script = shlex.quote(f"{prefix}/share/bash-completion/completions/cvviz")

    def press_tab(line):
        done = run("bash", "--norc", "-i", input=f"{SET_UP}. {script}\n{line}\t\x01echo \n",
                   cwd=tmp_path, env=environment, start_new_session=True)
        return {word.rstrip("/") for word in done.stdout.split()[line.count(" "):]}

    return press_tab


def test_commands_and_reports_are_completed(complete):
    assert complete("cvviz ") == {*commands(), "--help", "--version"}
    assert complete("cvviz report ") == set(reports())


@pytest.mark.parametrize("command", commands())
def test_a_commands_options_are_completed(command, complete):
    assert complete(f"cvviz {command} --") == options(command)


@pytest.mark.parametrize("line, expected", [
    ("report --format ", "text csv json"),
    ("report --format=j", "--format=json"),
    ("report --format csv --no-cache crit", "critical-path"),
    ("report --format=csv crit", "critical-path"),
    ("report blocking --state ", " ".join(STATES)),
    ("report spans --by t", "text thread"),
    ("export --format ", "html archive svg chrome folded sqlite"),
    ("export -o q", "quiet.providers"),
    ("record --capture f", "full"),
    ("record --providers q", "quiet.providers"),
    ("record -o s", "src sweep"),
    ("providers q", "quiet.providers"),
    ("view ", "before sweep"),
    ("view sr", "src"),
    ("view --from ", ""),
    ("report threads b", "before"),
    ("report threads before ", ""),
    ("diff before ", "before sweep"),
    ("run --sudo -- babeltrace", "babeltrace2"),
    ("run --duration 2s babeltrace", "babeltrace2"),
    ("run --duration=2s -- tool ", "its-own-word"),
    ("nonsense ", ""),
])
def test_values_and_operands_are_completed(line, expected, complete):
    assert complete(f"cvviz {line}") == set(expected.split())
