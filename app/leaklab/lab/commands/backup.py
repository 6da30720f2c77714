"""`leaklab backup FILE`."""

import argparse
from collections import Counter
from contextlib import closing
from pathlib import Path

from leaklab.errors import LabError
from leaklab.lab.commands.serve import add_settings, settings_from
from leaklab.lab.settings import Settings
from leaklab.words import count, listing

EPILOG = "It can run while the lab does. Exits with 0 when done, and 2 when it cannot run."


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = EPILOG
    parser.add_argument("file", type=Path, help="The zip file to write. It holds everybody's tables, so keep it safe.")
    add_settings(parser, "data_dir", "database_url")


def contents(counts: Counter[str]) -> str:
    nouns = {"uploads": "upload", "rooms": "room", "courses": "course", "classes": "class", "assignments": "assignment"}
    return listing(count(counts[table], noun, table) for table, noun in nouns.items())


def place(settings: Settings) -> str:
    """A database's address is not shown, because it holds a password."""
    return "that PostgreSQL database" if settings.database_url else str(settings.data_dir.absolute())


def run(options: argparse.Namespace) -> int:
    from leaklab.lab.store import database_for, saying_why
    from leaklab.lab.store.backup import back_up
    from leaklab.lab.store.uploads import Uploads

    settings = settings_from(options)
    if not options.file.parent.is_dir() or options.file.is_dir():
        raise LabError(f"{options.file} cannot be written. Name a file in a folder that exists.")
    with closing(database_for(settings)) as database, saying_why(database):
        # A mistyped folder or database would otherwise give an empty backup that looks like a good one.
        if not database.stored_format():
            raise LabError(f"There is no store in {place(settings)}. Give the lab's --data-dir or --database-url.")
        counts = back_up(Uploads(settings, database), options.file)
    print(f"Wrote {contents(counts)} to {options.file}.")
    if counts["missing"]:
        print(f"Left out: {count(counts['missing'], 'upload')} whose files are gone.")
    return 0
