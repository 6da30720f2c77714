"""`leaklab audit`: find where a table leaks, without a server."""

import argparse
import sys
from pathlib import Path

from leaklab.commands import CANNOT_RUN, FOUND, NOTHING_FOUND
from leaklab.errors import LabError
from leaklab.leaks.catalogue import codes_found_by

CODES = codes_found_by("audit")
# The reader's own list would load pandas, and --help should answer at once. A test holds the two together.
READING = {
    "sheet": "The sheet of a workbook.",
    "encoding": "Such as utf-8 or windows-1252.",
    "separator": "comma, semicolon, tab, pipe or space.",
    "skip_rows": "How many rows stand above the table.",
    "header": "yes or no: whether the table starts with the column names.",
    "decimal": "The decimal mark: point or comma.",
    "thousands": "The thousands mark: comma, point, space, apostrophe or none.",
    "date_order": "day_first or month_first.",
    "gap_marks": "yes or no: whether marks such as NA or ? count as gaps.",
    "gap_numbers": 'Numbers that stand for a gap, as in --gap-numbers="-999 -1".',
    "tidy_rows": "yes or no: whether to leave out rows of units, totals and comments.",
}
ROLES = ("subject", "subject_separator", "time", "task", "metric", "model", "seed", "splits")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("table", help="A CSV, TSV, xlsx, Parquet or JSON lines file. It may be packed as gzip or zip.")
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
    add("--strict", action="store_true", help="Fail too while much of the score rests on columns in question.")
    add("--groups", metavar="FILE", help="Write each row's group to this new CSV file, for GroupKFold.")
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
    add = parser.add_argument_group("reading the file", "Whatever is left out is guessed.").add_argument
    for name, text in READING.items():
        add(f"--{name.replace('_', '-')}", metavar="VALUE", help=text)
    add(
        "--column-type",
        action="append",
        default=[],
        metavar="COLUMN=TYPE",
        help="number, text or date. May be repeated.",
    )


def run(options: argparse.Namespace) -> int:
    from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

    from leaklab.commands.terminal import console, printable

    if options.groups and Path(options.groups).exists():
        raise LabError(f"“{options.groups}” is there already. Give --groups the name of a new file.")
    reading = {name: getattr(options, name) for name in READING}
    reading["column_types"] = dict(given.rpartition("=")[::2] for given in options.column_type) or None
    columns, errors = (TextColumn("Auditing"), BarColumn(), TimeElapsedColumn()), console(errors=True)
    with Progress(*columns, console=errors, transient=True, disable=not sys.stderr.isatty()) as bar:
        task = bar.add_task("", total=1)
        from leaklab.library.audits import audit

        report = audit(
            options.table,
            options.target,
            options.test,
            reading=reading,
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
        if report.pressing:
            print("\nTo answer, pass --known-before COLUMN or --known-after COLUMN.")
    else:
        # UTF-8 whatever the terminal's encoding, since this is meant for a file or a program.
        text = report.model_dump_json(indent=2) if options.format == "json" else report.to_html()
        sys.stdout.buffer.write(f"{text}\n".encode(errors="replace"))
    if options.groups and report.groups is None:
        errors.print("leaklab audit: No rows belong together, so no groups were written.")
    elif options.groups and report.groups is not None:
        Path(options.groups).write_text("\n".join(["group", *map(str, report.groups), ""]))
    if failing or (options.strict and report.pressing):
        return FOUND
    if report.status == "too_small":
        errors.print(printable(f"leaklab audit: {report.summary}"))
        return CANNOT_RUN
    return NOTHING_FOUND
