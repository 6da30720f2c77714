"""`leaklab audit`: find where a table leaks, without a server."""

import argparse
import sys

from leaklab.commands import CANNOT_RUN, FOUND, NOTHING_FOUND
from leaklab.leaks.catalogue import (
    codes_found_by,
)

CODES = codes_found_by("audit")
ROLES = ("subject", "subject_separator", "time", "task", "metric", "model", "seed", "splits")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("table", help="A CSV, TSV or xlsx file.")
    add("--target", required=True, metavar="COLUMN", help="The column to predict.")
    add("--test", metavar="FILE", help="Your own test file. It may lack the target.")
    for flag, text in (
        ("--known-before", "A column that is known when you predict, and so is not suspected."),
        ("--known-after", "A column that is known only afterwards, and so is left out."),
    ):
        add(flag, action="append", default=[], metavar="COLUMN", help=f"{text} May be repeated.")
    add(
        "--ignore",
        action="append",
        default=[],
        choices=CODES,
        metavar="CODE",
        help=f"A finding that you know of. It is still shown, but does not fail. One of {', '.join(CODES)}.",
    )
    add("--format", choices=("text", "json", "html"), default="text", help="Default: text.")
    add("--subject", metavar="COLUMN", help="The person or thing that a row is about. Default: guessed.")
    add("--subject-separator", metavar="MARK", help="The subject is what stands before the last one of these.")
    add("--time", metavar="COLUMN", help="What puts the rows in time order. Default: guessed.")
    add("--task", choices=("classification", "regression"), help="Default: guessed.")
    add("--metric", help="Such as accuracy, roc_auc or mae. Default: chosen by the mix of classes.")
    add("--model", help="Such as knn, logistic or boosting. Default: a small random forest.")
    add("--seed", type=int, help="Default: 0.")
    add("--splits", type=int, help="Default: 10, or 5 for a large table.")
    add(
        "--costs",
        action=argparse.BooleanOptionalAction,
        help="Price each preprocessing mistake too. Default: in json and html, which show them.",
    )


def run(options: argparse.Namespace) -> int:
    from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

    from leaklab.commands.terminal import console, printable

    columns, errors = (TextColumn("Auditing"), BarColumn(), TimeElapsedColumn()), console(errors=True)
    with Progress(*columns, console=errors, transient=True, disable=not sys.stderr.isatty()) as bar:
        task = bar.add_task("", total=1)
        from leaklab.library.audits import audit

        report = audit(
            options.table,
            options.target,
            options.test,
            progress=lambda share: bar.update(task, completed=share),
            known_before=options.known_before,
            known_after=options.known_after,
            costs=options.format != "text" if options.costs is None else options.costs,
            **{role: getattr(options, role) for role in ROLES if getattr(options, role) is not None},
        )
    failing = [check.code for check in report.found if check.code not in options.ignore]
    if options.format == "text":
        print(printable(str(report)))
        if ignored := [check.code for check in report.found if check.code not in failing]:
            print(f"\nAcknowledged with --ignore: {', '.join(ignored)}")
        if failing:
            print("\nTo accept a finding, pass --known-before COLUMN or --ignore CODE.")
    else:
        # UTF-8 whatever the terminal's encoding, since this is meant for a file or a program.
        text = report.model_dump_json(indent=2) if options.format == "json" else report.to_html()
        sys.stdout.buffer.write(f"{text}\n".encode(errors="replace"))
    if failing:
        return FOUND
    if report.not_judged:
        errors.print(printable(f"leaklab audit: {report.not_judged}"))
        return CANNOT_RUN
    return NOTHING_FOUND
