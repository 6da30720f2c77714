"""`leaklab check`: files, folders and zips in, findings out."""

import argparse
from pathlib import Path

from leaklab.commands import CANNOT_RUN, FOUND, NOTHING_FOUND
from leaklab.errors import LabError
from leaklab.leaks.catalogue import codes_found_by
from leaklab.words import count

CODES = codes_found_by("check")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add, one_of = parser.add_argument, parser.add_mutually_exclusive_group().add_argument
    add("paths", nargs="+", type=Path, metavar="PATH", help="A .py or .ipynb file, or a folder or a zip of them.")
    add("--format", choices=("text", "json", "github", "sarif"), default="text", help="Default: text.")
    add("--strict", action="store_true", help="Exit with 1 when unsure, too.")
    add(
        "--ignore",
        action="append",
        default=[],
        choices=CODES,
        metavar="CODE",
        help=f"Leave out one of: {', '.join(CODES)}.",
    )
    add("--exclude", action="append", default=[], metavar="GLOB", help="Leave out files or folders, such as 'old/*'.")
    add("--no-ignore", action="store_true", help="Heed no ignore comment, ignore setting or baseline.")
    add("--baseline", type=Path, metavar="FILE", help="The findings in this file are known, and do not fail.")
    one_of("--update-baseline", action="store_true", help="Write today's findings to the baseline.")
    one_of("--diff", action="store_true", help="Show the safe edits.")
    one_of("--fix", action="store_true", help="Write the safe edits into the files.")
    one_of("--report", type=Path, metavar="FOLDER", help="Write a table of a class's hand-ins, and a page for each.")


def run(options: argparse.Namespace) -> int:
    from leaklab.commands.checking import output, settings, targets, writing

    if options.report:
        return _report(options)
    chosen = settings.read(options)
    found = targets.Targets(options.paths, chosen)
    if options.fix or options.diff:
        writing.fix(found, chosen, write=options.fix)
        found = targets.Targets(options.paths, chosen, earlier=found)
    rules = chosen.rules()
    checks = found.check(rules)
    if options.update_baseline:
        known = chosen.update_baseline(rules.seen, found.files_read())
        output.tell(f"{chosen.baseline} now holds {count(known, 'finding')}.")
        return CANNOT_RUN if found.failed else NOTHING_FOUND
    output.FORMATS["totals" if options.diff else options.format](checks)
    failing = ("found", "unsure") if chosen.strict else ("found",)
    return (
        CANNOT_RUN
        if found.failed
        else FOUND
        if any(each.status in failing for each in checks.values())
        else NOTHING_FOUND
    )


def _report(options: argparse.Namespace) -> int:
    from leaklab.codecheck.submissions import check_class
    from leaklab.commands.checking import output, targets
    from leaklab.reports.class_html import tally, write_report

    if len(options.paths) > 1:
        raise LabError("A report is of one class. Give its zip, or the folder of its hand-ins.")
    if not (students := check_class(targets.hand_ins(options.paths[0], options.report), frozenset(options.ignore))):
        raise LabError("There is no hand-in there.")
    write_report(students, options.report)
    print(output.one_line(f"{tally(students)} Open {options.report / 'index.html'}."))
    return FOUND if any(student.status == "found" for student in students) else NOTHING_FOUND
