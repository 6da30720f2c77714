"""Writes docs/reference.md from the code: `python -m scripts.write_reference`. A test fails when it is stale."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from pydantic.fields import FieldInfo

from leaklab.codecheck import archives, document, submissions
from leaklab.datasets.reading import limits as reading
from leaklab.engine import cost, grid, recipe, resolve
from leaklab.engine.blocks import BLOCKS, boundaries
from leaklab.lab.cases import answers
from leaklab.lab.homework import class_storage, plan, roster, sign_in
from leaklab.lab.homework import storage as homework
from leaklab.lab.jobs import lane, pool
from leaklab.lab.rooms import model as room
from leaklab.lab.rooms import storage as rooms
from leaklab.lab.settings import MB, Settings
from leaklab.lab.web.middleware.guard import BODY_BYTES
from leaklab.leaks.catalogue import LEAKS

PAGE = Path(__file__).parents[1] / "docs" / "reference.md"
FINDERS = {"run": "a run", "audit": "the audit", "check": "the code check"}
COMPUTED_DEFAULTS = {"data_dir": "the user's data directory", "workers": "the CPU quota, at most 4"}


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *rows])


def leaks() -> str:
    rows = (
        [f"`{code}`", leak.name, leak.term, ", ".join(FINDERS[finder] for finder in leak.found_by)]
        for code, leak in LEAKS.items()
    )
    return table(["Code", "In plain words", "Other books say", "Found by"], rows)


def limits() -> str:
    sampled = ", ".join(f"{name} {block.most_rows:,}" for name, block in BLOCKS.items() if block.most_rows)
    waiting = ", ".join(f"{most} {kind}" for kind, most in pool.WAITING_FOR_A_BROWSER.items())
    rows = {
        "A request's body, but for files": f"{BODY_BYTES // MB} MB",
        "An uploaded table": f"{reading.MAX_BYTES // MB} MB, {reading.MAX_ROWS:,} rows and {reading.MAX_COLUMNS:,} "
        "columns; see [Reading tables](reading-tables.md#limits)",
        "A recipe": f"{recipe.MOST_STEPS} blocks, {recipe.MOST_SPLITS} splits, {boundaries.MOST_FOLDS} folds, "
        f"{resolve.MOST_CLASSES} classes, and {cost.MOST_CELLS:,} numbers after any block",
        "A grid": f"{boundaries.MOST_GRID_KEYS} keys and {grid.MOST_CANDIDATES} combinations",
        "Rows for a slow model, unless `sample` is set": f"{sampled}. A larger table is sampled, with a note",
        "A file for the code check": f"{document.MOST_BYTES // MB} MB, with {document.MOST_LINES:,} lines or "
        f"{document.MOST_CHARACTERS:,} characters of code",
        "A zip for the code check": f"{archives.MOST_MEMBERS:,} files, and {archives.MOST_UNPACKED // MB} MB "
        f"of code unpacked. A class's zip, {submissions.MOST_UNPACKED // MB:,} MB",
        "One browser's waiting jobs": waiting,
        "Waiting jobs of programs without a cookie": f"{lane.ANONYMOUS_SHARE:.0%} of each queue, together",
        "An answer to a case": f"a script of {answers.LONGEST_CODE:,} characters, and a pipeline estimated at "
        f"{answers.MOST_SECONDS:g} s",
        "A course file": "see [Course files](course-files.md#limits)",
        "Classes": f"{class_storage.MOST_CLASSES:,} classes; {roster.MOST_STUDENTS:,} students, "
        f"{class_storage.MOST_STAFF} staff and {homework.MOST_IN_A_CLASS} assignments in each; "
        f"{sign_in.MOST_DEVICES} devices a person",
        "Homework": f"{homework.MOST_ASSIGNMENTS:,} assignments; {plan.MOST_ITEMS} items and "
        f"{plan.MOST_TRIES} tries in each",
        "Rooms": f"{rooms.MOST_ROOMS:,} rooms; {rooms.MOST_STUDENTS} students and {rooms.MOST_ROUNDS} rounds in each; "
        f"nicknames of {room.NICKNAME_LENGTH} characters",
    }
    return table(["What", "At most"], rows.items())


def default_of(name: str, field: FieldInfo) -> str:
    if field.default_factory:
        return COMPUTED_DEFAULTS[name]
    return "none" if field.default in ("", None) else f"`{str(field.default).lower()}`"


def settings() -> str:
    rows = (
        [f"`LEAKLAB_{name.upper()}`", default_of(name, field), str(field.description)]
        for name, field in Settings.model_fields.items()
    )
    return table(["Variable", "Default", "Meaning"], rows)


def page() -> str:
    return f"""# Reference

<!-- Written by `python -m scripts.write_reference`. Change the code, and run that. -->

## Codes

A finding has the same code wherever it is found.

{leaks()}

## Limits

No limit is per address, because a whole class may share one.

{limits()}

## Settings

Each is also a flag: `LEAKLAB_DATA_DIR` is `--data-dir`, and `LEAKLAB_UPLOADS=false` is `--no-uploads`. A flag wins.
The image sets the host to `0.0.0.0`, the data folder to `/data`, and its own file of first results.

{settings()}
"""


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
