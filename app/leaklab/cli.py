"""The `leaklab` command. It picks a module of `commands`, and imports no other."""

import argparse
import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from leaklab.commands import CANNOT_RUN, SUBCOMMANDS
from leaklab.errors import LabError

INTERRUPTED = 130


def main(arguments: Sequence[str] | None = None) -> None:
    words = list(sys.argv[1:] if arguments is None else arguments)
    if words and words[0] in SUBCOMMANDS:
        sys.exit(_subcommand(words[0], words[1:]))
    from leaklab.lab.commands import serve

    serve.main(words)


def _subcommand(name: str, arguments: Sequence[str]) -> int:
    command = import_module(SUBCOMMANDS[name].module)
    parser = argparse.ArgumentParser(
        prog=f"leaklab {name}",
        description=SUBCOMMANDS[name].summary,
        epilog="Exits with 0 when nothing is found, 1 on a finding, and 2 when it cannot run.",
    )
    command.add_arguments(parser)
    # A command that runs a program hands it whatever follows `--`, as it was typed.
    hands_on = parser.get_default("handed_on") is not None and "--" in arguments
    cut = list(arguments).index("--") if hands_on else len(arguments)
    options = parser.parse_intermixed_args(arguments[:cut])
    options.handed_on = arguments[cut + 1 :]
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    try:
        code: int = command.run(options)
        sys.stdout.flush()
        return code
    except KeyboardInterrupt:
        print(f"{parser.prog}: Stopped before it had an answer.", file=sys.stderr)
        return INTERRUPTED
    except BrokenPipeError:
        # The reader has left, as `head` does. Python would complain when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return CANNOT_RUN
    except LabError as error:
        problem = error.message
    except OSError as error:
        problem = f"{error.filename}: {error.strerror}." if error.filename else str(error)
    except Exception as error:
        # Python's own exit code would be 1, which means a finding.
        problem = f"Leak Lab failed, through no fault of yours ({type(error).__name__}: {error})."
    print(f"{parser.prog}: {problem}", file=sys.stderr)
    return CANNOT_RUN
