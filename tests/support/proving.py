"""Proves many programs with one Python, so that their libraries are imported once. The table is not audited.

def test_it(referee):                       # a fixture
    proof = referee.prove(program)          # a GeneratedProgram, or the text of a script with `files` beside it
    assert leaks_of(proof) == [program.leak]
"""

import itertools
import os
import textwrap
from pathlib import Path

from leaklab.proving.proof import proved
from tests.support.programs import GeneratedProgram, Leak, twins


class Referee:
    def __init__(self, sandbox, folder):
        self.sandbox, self._folders = sandbox, (folder / str(number) / "in" / "project" for number in itertools.count())

    def write(self, program, files=None):
        """A script gets the generated programs' table, `visits.csv`, unless it has files of its own."""
        if isinstance(program, str):
            files = files or {"visits.csv": twins(0, step="scaler")[0].files["visits.csv"]}
            program = GeneratedProgram("script", "train.py", {"train.py": textwrap.dedent(program), **files}, None)
        return program.write(next(self._folders))

    def prove(self, program, files=None, **options):
        path = program if isinstance(program, Path) else self.write(program, files)
        with proved(path, self.sandbox, **options) as outcome:
            return outcome.proof


def leaks_of(proof):
    folder = Path(proof.path).parent
    return [
        Leak(found.code, found.file and Path(os.path.relpath(found.file, folder)).as_posix(), found.cell, found.line)
        for found in proof.findings
    ]
