"""`leaklab prove`: run a person's own code, change its held-out rows, and see what moves."""

import argparse
import signal
import sys

from leaklab.commands import CANNOT_RUN, FOUND, NOTHING_FOUND


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("file", metavar="FILE", help="A .py or .ipynb file. It is run. What follows -- is handed to it.")
    add("--python", metavar="PATH", help="The Python to run it in, which needs nothing of Leak Lab. Default: this one.")
    add("--seconds", type=float, metavar="N", help="The time limit for all runs together. Default: 600.")
    add("--no-audit", action="store_true", help="Prove the code only, and leave its table unaudited.")
    add("--format", choices=("text", "json", "html"), default="text", help="Default: text.")
    parser.set_defaults(handed_on=())


def run(options: argparse.Namespace) -> int:
    from leaklab.commands.terminal import console, printable
    from leaklab.library.proofs import prove

    errors = console(errors=True)

    def show(text: str) -> None:
        errors.print(text, style="dim")

    # Being told to end, or losing the terminal, tidies up as Ctrl-C does.
    endings = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
    before = {ending: signal.signal(ending, signal.default_int_handler) for ending in endings}
    limit = {} if options.seconds is None else {"seconds": options.seconds}
    try:
        report = prove(
            options.file, options.handed_on, python=options.python, audit=not options.no_audit, progress=show, **limit
        )
    finally:
        for ending, handler in before.items():
            signal.signal(ending, handler)
    if options.format == "text":
        print(printable(str(report)))
    else:
        text = report.model_dump_json(indent=2) if options.format == "json" else report.to_html()
        sys.stdout.buffer.write(f"{text}\n".encode(errors="replace"))
    if report.findings or (report.table and report.table.found):
        return FOUND
    return NOTHING_FOUND if report.status == "clear" else CANNOT_RUN
