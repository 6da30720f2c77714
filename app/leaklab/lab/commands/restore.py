"""`leaklab restore FILE`."""

import argparse
from contextlib import closing
from pathlib import Path

from leaklab.lab.commands.backup import EPILOG, contents, place
from leaklab.lab.commands.serve import add_settings, settings_from


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = EPILOG
    parser.add_argument("file", type=Path, help="A file from `leaklab backup`, of either database.")
    parser.add_argument("--replace", action="store_true", help="Also overwrite what is in both.")
    add_settings(parser, "data_dir", "database_url")


def run(options: argparse.Namespace) -> int:
    from leaklab.lab.store import database_for, saying_why
    from leaklab.lab.store.restore import restore
    from leaklab.lab.store.uploads import Uploads

    settings = settings_from(options)
    with closing(database_for(settings)) as database, saying_why(database):
        counts = restore(Uploads(settings, database), options.file, replace=options.replace)
    print(f"Restored {contents(counts)}.")
    print(f"The store is in {place(settings)}.")
    if counts["kept"]:
        print(f"The store already had {counts['kept']:,} more, which stay as they are. --replace overwrites them.")
    return 0
