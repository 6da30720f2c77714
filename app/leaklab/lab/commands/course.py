"""`leaklab course check FILE`, and `leaklab course schema`."""

import argparse
import json
from pathlib import Path

from leaklab.commands import FOUND, NOTHING_FOUND
from leaklab.errors import LabError, TooLargeError
from leaklab.words import count


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Exits with 0 when the course would load, 1 when it has errors, and 2 when it cannot be read."
    parser.add_argument("action", choices=("check", "schema"), help="Check a course, or print the JSON Schema.")
    parser.add_argument("file", type=Path, nargs="?", help="A YAML file, a zip, or the folder that you would zip.")


def run(options: argparse.Namespace) -> int:
    from leaklab.commands.terminal import console, printable
    from leaklab.lab.course.course import CourseText
    from leaklab.lab.course.files.faults import CourseError, Remark
    from leaklab.lab.course.files.offline import check_path

    if options.action == "schema":
        print(json.dumps(CourseText.json_schema(), indent=1))
        return NOTHING_FOUND
    if options.file is None:
        raise LabError("Name the file to check, as in: leaklab course check course.yaml")
    out = console()

    def show(remarks: list[Remark], kind: str, style: str) -> None:
        for remark in remarks:
            out.print(printable(f"{remark.file}{f':{remark.line}' if remark.line else ''}: "), style="bold", end="")
            out.print(kind, style=style, end=" ")
            out.print(printable(remark.message))

    try:
        course, warnings = check_path(options.file)
    except TooLargeError as error:
        show([Remark(file=options.file.name, message=error.message)], "error", "red")
        return FOUND
    except CourseError as error:
        show(error.faults, "error", "red")
        out.print(f"{count(error.total, 'error')}. This course would not load.", style="bold")
        return FOUND
    show(warnings, "warning", "yellow")
    sizes = (len(course.questions), "question"), (len(course.challenges), "challenge")
    contents = f"{', '.join(count(*size) for size in sizes)} and {count(len(course.exercises), 'code exercise')}"
    out.print(printable(f"“{course.title}” would load, with {contents}."), style="bold")
    return NOTHING_FOUND
