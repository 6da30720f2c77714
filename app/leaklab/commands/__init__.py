"""One module for each subcommand, with `add_arguments(parser)` and `run(options)`, which returns the exit code.

A module imports what is slow inside `run`, so that `--help` answers at once.
"""

NOTHING_FOUND, FOUND, CANNOT_RUN = 0, 1, 2

SUBCOMMANDS: dict[str, str] = {
    "audit": "Find where a table leaks.",
    "check": "Find leaks in scripts and notebooks. The code is read, never run.",
    "course": "Check a teacher's course file, without a server.",
    "backup": "Write every upload and room to one file.",
    "restore": "Add a backup's uploads and rooms to the store.",
    "warm": "Compute the first pages' results ahead of a start.",
}
"""Each module's name, and its line in `leaklab --help`."""
