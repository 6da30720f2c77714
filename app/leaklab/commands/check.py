"""`leaklab check`: files and folders in, findings out."""

import argparse
import json
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from leaklab.commands import CANNOT_RUN, FOUND, NOTHING_FOUND
from leaklab.errors import LabError
from leaklab.leaks.catalogue import (
    codes_found_by,
)
from leaklab.words import count

if TYPE_CHECKING:
    from leaklab.codecheck.report import CodeCheck, Place

SUFFIXES = (".py", ".ipynb")
NOT_YOURS = ("node_modules", "site-packages", "__pycache__", "venv")
CODES = (*codes_found_by("check"), "subject_overlap")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "paths", nargs="+", type=Path, metavar="PATH", help="A .py or .ipynb file, or a folder of them."
    )
    parser.add_argument(
        "--ignore",
        action="append",
        default=[],
        choices=CODES,
        metavar="CODE",
        help=f"Leave out one of: {', '.join(CODES)}.",
    )
    parser.add_argument("--format", choices=("text", "json", "github"), default="text", help="Default: text.")


def run(options: argparse.Namespace) -> int:
    from leaklab.codecheck.checking import check_file
    from leaklab.codecheck.document import NotPythonError
    from leaklab.commands.terminal import printable

    checks: dict[Path, CodeCheck] = {}
    failed = False
    files = dict(_files(options.paths))
    if not files:
        raise LabError("There is no .py or .ipynb file there.")
    for path, named in files.items():
        try:
            checks[path] = check_file(path, frozenset(options.ignore))
        except LabError as error:
            # Every package has an empty __init__.py, and a folder may hold notebooks in other languages.
            harmless = isinstance(error, NotPythonError) and (not named or path.name == "__init__.py")
            failed |= not harmless
            if not harmless or path.stat().st_size > 1:
                print(printable(f"{path}: {error.message}"), file=sys.stderr)
    if options.format == "json":
        print(json.dumps([{"path": str(path)} | check.model_dump() for path, check in checks.items()], indent=2))
    elif options.format == "github":
        _annotate(checks)
    else:
        _show(checks)
    return CANNOT_RUN if failed else FOUND if any(check.findings for check in checks.values()) else NOTHING_FOUND


def _files(paths: list[Path]) -> Iterator[tuple[Path, bool]]:
    """Each file, and whether it was named itself."""
    for path in paths:
        if not path.is_dir():
            yield path, True
        for folder, folders, names in os.walk(path):
            folders[:] = sorted(name for name in folders if not name.startswith(".") and name not in NOT_YOURS)
            found = (Path(folder, name) for name in sorted(names) if name.endswith(SUFFIXES))
            yield from ((file, False) for file in found if file.is_file())


def _where(path: Path, place: "Place") -> str:
    return f"{path}:{place.line}" if place.cell is None else f"{path}:{place.cell}:{place.line}"


def _show(checks: dict[Path, "CodeCheck"]) -> None:
    from leaklab.commands.terminal import console, printable

    out = console()

    def say(text: str, style: str = "", end: str = "\n") -> None:
        out.print(printable(text), style=style, end=end)

    for path, check in checks.items():
        for finding in check.findings:
            say(f"{_where(path, finding)}: ", "bold", end="")
            say(finding.code, "red" if finding.tone == "shift" else "yellow", end=" ")
            say(f"{finding.message}\n    {finding.fix}")
            for edit in finding.edits:
                for sign, lines, style in (("-", edit.remove, "red"), ("+", edit.add, "green")):
                    for line in lines:
                        say(f"    {edit.line:>4} {sign} {line}", style)
        for doubt in check.not_followed:
            say(f"{_where(path, doubt)}: not followed. {doubt.message}", "dim")
    statuses = [check.status for check in checks.values()]
    names = {"found": "with findings", "clear": "clear", "unsure": "unsure", "no_evaluation": "with no tested model"}
    tally = ", ".join(f"{statuses.count(status)} {name}" for status, name in names.items() if status in statuses)
    say(f"Read {count(len(checks), 'file')}{': ' if tally else ''}{tally}.", "bold")


def _annotate(checks: dict[Path, "CodeCheck"]) -> None:
    def escaped(text: str, more: str = "") -> str:
        return "".join(f"%{ord(each):02X}" if each in f"%\r\n{more}" else each for each in text)

    for path, check in checks.items():
        notes = [("error", each.code, each, f"{each.message} {each.fix}") for each in check.findings]
        doubts = [("notice", "not followed", each, each.message) for each in check.not_followed]
        for level, title, place, message in (*notes, *doubts):
            # A notebook's lines are not its file's lines, so the message names the place.
            line, start = (place.line, "") if place.cell is None else (1, f"Cell {place.cell}, line {place.line}: ")
            print(
                f"::{level} file={escaped(path.as_posix(), ':,')},line={line},title={title}::{escaped(start + message)}"
            )
