"""`leaklab backup FILE`."""

import argparse
from collections import Counter
from contextlib import closing
from pathlib import Path

from leaklab.commands.serve import add_settings, settings_from
from leaklab.engine.errors import LabError
from leaklab.engine.words import count, listing

EPILOG = "It can run while the lab does. Exits with 0 when done, and 2 when it cannot run."


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = EPILOG
    parser.add_argument("file", type=Path, help="The zip file to write. It holds everybody's tables, so keep it safe.")
    add_settings(parser, "data_dir", "database_url")


def contents(counts: Counter[str]) -> str:
    return listing(count(counts[f"{noun}s"], noun) for noun in ("upload", "room", "course", "assignment"))


def run(options: argparse.Namespace) -> int:
    from leaklab.store import database_for, open_or_say_why
    from leaklab.store.backup import back_up
    from leaklab.store.sqlite import FILE_NAME
    from leaklab.store.uploads import Uploads

    settings = settings_from(options)
    # A mistyped folder would otherwise give an empty backup that looks like a good one.
    if not settings.database_url and not (settings.data_dir / FILE_NAME).exists():
        raise LabError(f"There is no store in {settings.data_dir}. Give the lab's --data-dir or --database-url.")
    if not options.file.parent.is_dir() or options.file.is_dir():
        raise LabError(f"{options.file} cannot be written. Name a file in a folder that exists.")
    with closing(database_for(settings)) as database:
        open_or_say_why(database)
        counts = back_up(Uploads(settings, database), options.file)
    print(f"Wrote {contents(counts)} to {options.file}.")
    if counts["missing"]:
        print(f"Left out: {count(counts['missing'], 'upload')} whose files are gone.")
    return 0
