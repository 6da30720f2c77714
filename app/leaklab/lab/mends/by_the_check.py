"""What the code check adds to an exercise: which lines leak, and a verdict where the strict reader has none."""

import ast

from leaklab.codecheck.checking import check_document
from leaklab.codecheck.document import from_text
from leaklab.codecheck.report import CodeCheck
from leaklab.errors import LabError
from leaklab.lab.mends.judging import MendVerdict
from leaklab.lab.mends.reader import parse_script
from leaklab.lab.mends.terms import StuckError
from leaklab.words import listing


def _checked(source: str) -> CodeCheck:
    """It heeds no `leaklab: ignore`."""
    parse_script(source)
    try:
        return check_document(from_text(source.replace("leaklab:", "leaklab ")))
    except LabError as error:
        raise StuckError(error.message, 1) from None


def leaking_lines(code: str) -> list[set[int]]:
    """For each leak, the lines that may stand for it: its own statement's, and those just above where it learned."""
    check, leaks = _checked(code), dict[int, set[int]]()
    plain = [one for one in ast.walk(parse_script(code)) if isinstance(one, ast.stmt) and not hasattr(one, "body")]
    spans = [range(one.lineno, (one.end_lineno or 0) + 1) for one in plain]
    learning = [note.line for note in check.lines if note.rows in ("all", "test")]
    for line in sorted(finding.line for finding in check.findings):
        own = [line, *(one for one in learning if max(leaks, default=0) < one < line)]
        lines = {*own, *(number for span in spans if set(span) & set(own) for number in span)}
        if not any(line in earlier for earlier in leaks.values()):
            leaks[line] = lines
    if not leaks and check.not_followed:
        raise StuckError(check.not_followed[0].message, check.not_followed[0].line)
    return list(leaks.values())


def verdict_by_the_check(code: str, solution: str, source: str) -> MendVerdict:
    """A mend must keep every call that the code and the solution both make."""
    try:
        check, doubted = _checked(source), {doubt.message for doubt in _checked(solution).not_followed}
    except StuckError as error:
        return MendVerdict("unvouched", error.line, error.message)
    for finding in check.findings:
        return MendVerdict("leaks", finding.line, finding.message)
    for doubt in (one for one in check.not_followed if one.message not in doubted):
        return MendVerdict("unvouched", doubt.line, f"{doubt.message} Write it in a plainer way.")
    if lost := sorted((_calls(code) & _calls(solution)) - _calls(source) - {"print", ""}):
        return MendVerdict("wrong", 0, f"The first code calls {listing(lost)}, and yours does not. Keep every step.")
    if check.status == "no_evaluation":
        return MendVerdict("wrong", 0, "Keep the model, and score it on rows that are held back.")
    return MendVerdict(
        "mended", 0, "The code check finds no leak now. The lab cannot tell whether this code would run."
    )


def _calls(source: str) -> set[str]:
    called = (node.func for node in ast.walk(parse_script(source)) if isinstance(node, ast.Call))
    return {getattr(one, "attr", getattr(one, "id", "")) for one in called}
