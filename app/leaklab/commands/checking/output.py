"""The formats of `leaklab check`. Each ends with the totals."""

import json
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any
from urllib.parse import quote

from leaklab.codecheck.report import CodeCheck, CodeFinding, IgnoredFinding, NotFollowed, Place
from leaklab.codecheck.wording import NOT_CHECKED
from leaklab.commands.terminal import console, printable
from leaklab.leaks.catalogue import LEAKS, codes_found_by
from leaklab.words import count

Checks = dict[str, CodeCheck]
_STATUSES = {
    "found": "with findings",
    "clear": "clear",
    "unsure": "unsure",
    "followed": "followed from another",
    "no_evaluation": "with no tested model",
}


def one_line(text: str) -> str:
    """People's names and code can start no line of their own, where a CI server would take `::` for a command."""
    text = printable(" ".join(text.splitlines()))
    return f"./{text.lstrip()}" if text.lstrip().startswith("::") else text


def tell(text: str) -> None:
    print(one_line(text), file=sys.stderr)


def totals(checks: Checks) -> dict[str, int]:
    statuses = Counter("followed" if check.read_with else check.status for check in checks.values())
    parts = {
        name: sum(len(getattr(check, name)) for check in checks.values()) for name in ("findings", "notes", "ignored")
    }
    return {"files": len(checks), **{status: statuses[status] for status in _STATUSES}, **parts}


def totals_in_words(checks: Checks) -> str:
    total = totals(checks)
    files = ", ".join(f"{total[status]:,} {name}" for status, name in _STATUSES.items() if total[status])
    parts = [count(total["findings"], "finding")]
    parts += [count(total["notes"], "note")] if total["notes"] else []
    parts += [f"{total['ignored']:,} ignored"] if total["ignored"] else []
    text = f"Read {count(len(checks), 'file')}{': ' if files else ''}{files}. {', '.join(parts)}."
    return f"{text} {NOT_CHECKED}" if total["clear"] else text


def _entries(checks: Checks) -> Iterator[tuple[str, str, CodeFinding | NotFollowed]]:
    """Each with its file and its kind. One in a module that several scripts share comes once."""
    seen = set()
    for path, check in checks.items():
        kinds: dict[str, list[Any]] = {"finding": check.findings, "note": check.notes, "ignored": check.ignored}
        for kind, entries in (kinds | {"not followed": check.not_followed}).items():
            for entry in entries:
                key = entry.file or path, entry.cell, entry.line, kind, getattr(entry, "code", "")
                if key not in seen:
                    seen.add(key)
                    yield entry.file or path, kind, entry


def _advice(entry: CodeFinding | NotFollowed) -> str:
    return f"{entry.message} {entry.fix}" if isinstance(entry, CodeFinding) else entry.message


def _line_and_start(place: Place) -> tuple[int, str]:
    """A notebook's lines are not its file's lines, so the message names the place."""
    return (place.line, "") if place.cell is None else (1, f"Cell {place.cell}, line {place.line}: ")


def as_text(checks: Checks) -> None:
    out = console()

    def say(text: str, style: str = "", end: str = "\n") -> None:
        out.print(one_line(text), style=style, end=end)

    for path, kind, entry in _entries(checks):
        where = ":".join(str(part) for part in (path, entry.cell, entry.line) if part is not None)
        if kind == "finding" and isinstance(entry, CodeFinding):
            say(f"{where}: ", "bold", end="")
            say(entry.code, "red" if entry.tone == "shift" else "yellow", end=" ")
            say(entry.message)
            say(f"    {entry.fix}")
            for edit in entry.edits:
                for sign, lines, style in (("-", edit.remove, "red"), ("+", edit.add, "green")):
                    for line in lines:
                        say(f"    {edit.line:>4} {sign} {line}", style)
        elif kind != "ignored":
            say(f"{where}: {kind}. {_advice(entry)}", "dim")
    say(totals_in_words(checks), "bold")


def as_json(checks: Checks) -> None:
    print(json.dumps([{"path": path} | check.model_dump() for path, check in checks.items()], indent=2))
    tell(totals_in_words(checks))


def as_annotations(checks: Checks) -> None:
    def escaped(text: str, more: str = "") -> str:
        return printable("".join(f"%{ord(each):02X}" if each in f"%\r\n{more}" else each for each in text))

    for path, kind, entry in _entries(checks):
        level, title = ("error", getattr(entry, "code", "")) if kind == "finding" else ("notice", kind)
        (line, start), file = _line_and_start(entry), escaped(Path(path).as_posix(), ":,")
        if kind != "ignored":
            print(f"::{level} file={file},line={line},title={title}::{escaped(start + _advice(entry))}")
    print(totals_in_words(checks))


def as_sarif(checks: Checks) -> None:
    from importlib.metadata import version

    rules: list[dict[str, Any]] = [
        {
            "id": code,
            "shortDescription": {"text": LEAKS[code].name},
            "fullDescription": {"text": LEAKS[code].why},
            "help": {"text": LEAKS[code].fix},
        }
        for code in codes_found_by("check")
    ]
    rules.append({"id": "not_followed", "shortDescription": {"text": "Code that could not be followed"}})
    run = {
        "tool": {"driver": {"name": "Leak Lab", "version": version("leaklab"), "rules": rules}},
        "results": [_sarif_result(*entry) for entry in _entries(checks)],
        "properties": {"totals": totals(checks), "summary": totals_in_words(checks)},
    }
    schema = "https://json.schemastore.org/sarif-2.1.0.json"
    print(json.dumps({"$schema": schema, "version": "2.1.0", "runs": [run]}, indent=2))


def _sarif_result(path: str, kind: str, entry: CodeFinding | NotFollowed) -> dict[str, Any]:
    line, start = _line_and_start(entry)
    uri = Path(path).as_uri() if Path(path).is_absolute() else quote(Path(path).as_posix(), errors="surrogateescape")
    result = {
        "ruleId": getattr(entry, "code", "not_followed"),
        "level": "error" if kind in ("finding", "ignored") else "note",
        "message": {"text": (start + _advice(entry)).replace("{", "{{").replace("}", "}}")},
        "locations": [{"physicalLocation": {"artifactLocation": {"uri": uri}, "region": {"startLine": line}}}],
    }
    if isinstance(entry, IgnoredFinding):
        result["suppressions"] = [{"kind": "inSource" if entry.by == "comment" else "external"}]
    return result


FORMATS: dict[str, Callable[[Checks], None]] = {
    "text": as_text,
    "json": as_json,
    "github": as_annotations,
    "sarif": as_sarif,
    "totals": lambda checks: tell(totals_in_words(checks)),
}
