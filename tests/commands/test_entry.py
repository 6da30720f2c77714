"""The package's public names, and what every subcommand shares."""

import pkgutil
import subprocess
import sys
import types

import pytest

import leaklab
from leaklab import cli
from leaklab.commands import SUBCOMMANDS, Subcommand


def test_every_public_name_loads_and_no_module_can_replace_one():
    assert all(callable(getattr(leaklab, name)) for name in leaklab.__all__)
    assert set(leaklab.__all__) <= set(dir(leaklab))
    assert not set(leaklab.__all__) & {module.name for module in pkgutil.iter_modules(leaklab.__path__)}
    assert not hasattr(leaklab, "nothing")


@pytest.mark.parametrize("words", [[], *([name] for name in SUBCOMMANDS)])
def test_help_loads_nothing_slow(words):
    command = [sys.executable, "-X", "importtime", "-m", "leaklab", *words, "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "usage: leaklab" in done.stdout
    assert not {"sklearn", "pandas", "fastapi"} & {line.split("|")[-1].strip() for line in done.stderr.splitlines()}


@pytest.mark.parametrize(
    ("error", "said"),
    [
        (leaklab.LabError("No such column."), "No such column."),
        (FileNotFoundError(2, "No such file", "a.csv"), "a.csv: No such file."),
        (KeyError("x"), "KeyError"),
    ],
)
def test_a_subcommand_that_cannot_run_says_why_and_exits_with_2(monkeypatch, capsys, error, said):
    def run(options):
        raise error

    monkeypatch.setitem(SUBCOMMANDS, "failing", Subcommand("leaklab.commands.failing", "Fails."))
    command = types.SimpleNamespace(add_arguments=lambda parser: None, run=run)
    monkeypatch.setitem(sys.modules, "leaklab.commands.failing", command)
    with pytest.raises(SystemExit) as stopped:
        cli.main(["failing"])
    assert stopped.value.code == 2
    assert said in capsys.readouterr().err
