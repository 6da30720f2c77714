"""Reads the form that the `exercise` macro draws."""

from typing import NamedTuple

from starlette.datastructures import FormData

from leaklab.lab.course.item import MOST_CODE_LINES

LONGEST_ECHO = 100_000
LINE_NUMBERS = {str(number): number for number in range(1, MOST_CODE_LINES + 1)}


class Attempt(NamedTuple):
    lines: tuple[int, ...]
    source: str


def read_attempt(form: FormData) -> Attempt:
    lines = {LINE_NUMBERS[line] for line in form.getlist("line") if isinstance(line, str) and line in LINE_NUMBERS}
    source = form.get("source")
    return Attempt(tuple(sorted(lines)), source[:LONGEST_ECHO].replace("\r\n", "\n") if isinstance(source, str) else "")
