"""One module for each subcommand, with `add_arguments(parser)` and `run(options)`, which returns the exit code.

A module imports what is slow inside `run`, so that `--help` answers at once.
"""

from typing import NamedTuple

NOTHING_FOUND, FOUND, CANNOT_RUN = 0, 1, 2


class Subcommand(NamedTuple):
    module: str
    summary: str


SUBCOMMANDS = {
    "audit": Subcommand("leaklab.commands.audit", "Find where a table leaks."),
    "check": Subcommand("leaklab.commands.check", "Find leaks in scripts and notebooks. The code is read, never run."),
    "prove": Subcommand("leaklab.commands.prove", "Run your code, change its held-out rows, and see what moves."),
    "course": Subcommand("leaklab.lab.commands.course", "Check a teacher's course file, without a server."),
    "backup": Subcommand("leaklab.lab.commands.backup", "Write every upload and room to one file."),
    "restore": Subcommand("leaklab.lab.commands.restore", "Add what a backup holds to the store."),
    "store": Subcommand("leaklab.lab.commands.store", "Print the teachers' key, or see and free the store's room."),
    "lti": Subcommand("leaklab.lab.commands.lti", "Register a Moodle, a Canvas or another LTI 1.3 platform."),
    "warm": Subcommand("leaklab.lab.commands.warm", "Compute the first pages' results ahead of a start."),
}
