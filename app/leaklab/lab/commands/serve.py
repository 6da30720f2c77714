"""`leaklab` with no subcommand: serve the lab."""

import argparse
import os
from collections.abc import Sequence
from importlib.metadata import version

from pydantic import ValidationError

from leaklab.commands import SUBCOMMANDS
from leaklab.errors import LabError
from leaklab.lab.settings import Settings

THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")


def read_settings(arguments: Sequence[str] | None = None) -> Settings:
    parser = argparse.ArgumentParser(
        prog="leaklab",
        description="Serve Leak Lab. Each option is also a variable: --data-dir is LEAKLAB_DATA_DIR.",
        epilog="\n".join(f"leaklab {name:<8}{command.summary}" for name, command in SUBCOMMANDS.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=version("leaklab"))
    add_settings(parser, *Settings.model_fields)
    try:
        return settings_from(parser.parse_args(arguments))
    except LabError as error:
        parser.error(error.message)


def add_settings(parser: argparse.ArgumentParser, *names: str) -> None:
    for name in names:
        field, flag = Settings.model_fields[name], f"--{name.replace('_', '-')}"
        default = field.get_default(call_default_factory=True)
        text = f"{field.description} Default: {'none' if default in ('', None) else default}".replace("%", "%%")
        if field.annotation is bool:
            parser.add_argument(flag, action=argparse.BooleanOptionalAction, default=argparse.SUPPRESS, help=text)
        else:
            parser.add_argument(flag, metavar=name.rpartition("_")[2].upper(), default=argparse.SUPPRESS, help=text)


def settings_from(options: argparse.Namespace) -> Settings:
    try:
        return Settings(**{name: value for name, value in vars(options).items() if name in Settings.model_fields})
    except ValidationError as error:
        problem = error.errors()[0]
        name, reason = str(problem["loc"][0]), problem["msg"].removeprefix("Value error, ")
        # A database's address holds its password.
        given = "cannot be used" if name == "database_url" else f"is {problem['input']!r}"
        raise LabError(f"--{name.replace('_', '-')} (LEAKLAB_{name.upper()}) {given}: {reason}") from None


def main(arguments: Sequence[str]) -> None:
    settings = read_settings(arguments)
    # Each worker has one core. NumPy reads these when it is first imported, hence the late import.
    os.environ.update(dict.fromkeys(THREAD_VARIABLES, "1"))
    from leaklab.lab.web.server import serve

    serve(settings)
