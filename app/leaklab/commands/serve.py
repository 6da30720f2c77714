"""`leaklab` with no subcommand: serve the lab."""

import argparse
import os
from collections.abc import Sequence
from importlib.metadata import version

from pydantic import ValidationError

from leaklab.commands import SUBCOMMANDS
from leaklab.settings import Settings

THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")


def read_settings(arguments: Sequence[str] | None = None) -> Settings:
    parser = argparse.ArgumentParser(
        prog="leaklab",
        description="Serve Leak Lab. Each option is also a variable: --data-dir is LEAKLAB_DATA_DIR.",
        epilog="\n".join(f"leaklab {name:<8}{summary}" for name, summary in SUBCOMMANDS.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
        argument_default=argparse.SUPPRESS,
    )
    parser.add_argument("--version", action="version", version=version("leaklab"))
    for name, field in Settings.model_fields.items():
        default = field.get_default(call_default_factory=True)
        flag, text = (
            f"--{name.replace('_', '-')}",
            f"{field.description} Default: {default if default != '' else 'none'}",
        )
        if field.annotation is bool:
            parser.add_argument(flag, action=argparse.BooleanOptionalAction, help=text)
        else:
            parser.add_argument(flag, metavar=name.rpartition("_")[2].upper(), help=text.replace("%", "%%"))
    try:
        return Settings(**vars(parser.parse_args(arguments)))
    except ValidationError as error:
        problem = error.errors()[0]
        name, reason = str(problem["loc"][0]), problem["msg"].removeprefix("Value error, ")
        parser.error(f"--{name.replace('_', '-')} (LEAKLAB_{name.upper()}) is {problem['input']!r}: {reason}")


def main(arguments: Sequence[str]) -> None:
    settings = read_settings(arguments)
    # Each worker has one core. NumPy reads these when it is first imported, hence the late import.
    os.environ.update(dict.fromkeys(THREAD_VARIABLES, "1"))
    from leaklab.web.server import serve

    serve(settings)
