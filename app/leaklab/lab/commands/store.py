"""`leaklab store key | link | usage | delete`."""

import argparse
import sys
from contextlib import closing
from datetime import UTC, datetime
from typing import TYPE_CHECKING

from leaklab.commands.terminal import printable
from leaklab.errors import LabError
from leaklab.lab.commands.backup import EPILOG, place
from leaklab.lab.commands.serve import add_settings, settings_from
from leaklab.lab.settings import MB
from leaklab.words import count, shorten

if TYPE_CHECKING:
    from leaklab.lab.store.uploads import Uploads

MOST_LINES = 20


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = EPILOG
    parser.add_argument(
        "action",
        choices=["key", "link", "usage", "delete"],
        help="key prints the teachers' key. link replaces the lost link of a class's teacher. usage lists what fills "
        "each quota. delete removes one thing for good.",
    )
    parser.add_argument("id", nargs="?", help="For link, a class's code. For delete, an id or a code that usage shows.")
    parser.add_argument("--all", action="store_true", help=f"For usage: more than the {MOST_LINES} largest of each.")
    add_settings(parser, "data_dir", "database_url", "public_url")


def run(options: argparse.Namespace) -> int:
    from leaklab.lab.homework.class_storage import ClassStorage
    from leaklab.lab.operating import delete_thing
    from leaklab.lab.store import database_for, saying_why
    from leaklab.lab.store.lab_secrets import teachers_key
    from leaklab.lab.store.tokens import tidy_code
    from leaklab.lab.store.uploads import Uploads

    settings = settings_from(options)
    if options.action == "key" and settings.room_key:
        print(settings.room_key)
        return 0
    if options.action in ("link", "delete") and not options.id:
        raise LabError(f"Give an id after {options.action}. `leaklab store usage` lists them.")
    with closing(database_for(settings)) as database, saying_why(database):
        # A mistyped folder would otherwise give a key that opens nothing.
        if not database.stored_format():
            raise LabError(f"There is no store in {place(settings)}. Give the lab's --data-dir or --database-url.")
        if options.action == "key":
            print(teachers_key(database))
        elif options.action == "link":
            code, token = ClassStorage(database, settings.assignment_days).replace_teachers_link(tidy_code(options.id))
            print(f"{settings.own_address}/teach/{code}/open/{token}")
            print("The old link has ended. If the lab has another address, put that at the start.", file=sys.stderr)
        elif options.action == "usage":
            _print_usage(Uploads(settings, database), None if options.all else MOST_LINES)
        else:
            print(printable(f"Deleted {delete_thing(Uploads(settings, database), options.id)}."))
    return 0


def _print_usage(uploads: "Uploads", most: int | None) -> None:
    from leaklab.lab.operating import usage

    for quota in usage(uploads):
        used = (
            f"{quota.used / MB:,.1f} of {quota.limit // MB:,} MB"
            if quota.in_bytes
            else f"{quota.used:,} of {quota.limit:,}"
        )
        print(f"{quota.name}: {used}")
        for one in quota.things[:most]:
            size = f"{one.size / MB:,.1f} MB" if quota.in_bytes else count(one.size, "student")
            until = datetime.fromtimestamp(one.expires, UTC)
            print(printable(f"  {size:>14}  {one.id}  until {until:%Y-%m-%d}  {shorten(one.title, 80)}".rstrip()))
        if most and len(quota.things) > most:
            print(f"  and {len(quota.things) - most:,} more, which --all shows")
    print("Equal files count once, and are freed with the last thing that holds them.")
