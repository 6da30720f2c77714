"""YAML as plain values, with the line of each. It builds them from the parser's events, so that it can stop early.

Every scalar stays text, and the field that it lands in says what it is. So `no` and `1.10` can be a question's options.
"""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import yaml

from leaklab.lab.course.files.faults import CourseError, Remark, refusal
from leaklab.words import shorten

MOST_ALIASES = 500
MOST_VALUES = 50_000
MOST_CHARACTERS = 2_000_000
"""With `MOST_VALUES`, for all of a course's files together, once each alias is written out."""
DEEPEST = 20
LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
MERGE = "<<"
UNTYPED_KEY = "grid"
"""No field says what a grid's values are, so they are read as JSON would be."""
PROSE_KEYS = ("title", "description", "text", "explanation", "story", "hint", "label")

Path = tuple[str, ...]


@dataclass
class Tally:
    aliases: int = 0
    values: int = 0
    characters: int = 0


def decode(content: bytes, file: str) -> str:
    if content.startswith((b"\xff\xfe", b"\xfe\xff")):
        return content.decode("utf-16", errors="replace")
    if b"\0" in content or content.startswith(b"%PDF"):
        raise refusal(file, "This is not text. Give a YAML file, or a zip of YAML and CSV files.")
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise refusal(file, "A letter here is not in UTF-8. Save the file again as UTF-8.", line) from None


@dataclass
class YamlFile:
    name: str
    tally: Tally
    lines: dict[Path, int] = field(default_factory=dict)
    warnings: list[Remark] = field(default_factory=list)
    _source: list[str] = field(default_factory=list)
    _quotes: dict[int, int] = field(default_factory=dict)
    """By the line on which a quoted text ends, the line on which the first such text began."""
    _anchors: dict[str, tuple[Any, int, int]] = field(default_factory=dict)

    def read(self, text: str) -> Any:
        self._source = re.split("\r\n|[\r\n\x85\u2028\u2029]", text)
        try:
            events = yaml.parse(text, LOADER)
            starts = (event for event in events if isinstance(event, yaml.DocumentStartEvent))
            value = self._value(next(events), events, ()) if next(starts, None) else None
            if second := next(starts, None):
                raise self._refuse(second, "A second YAML document starts here. Take out the three dashes.")
            return value
        except yaml.MarkedYAMLError as error:
            line = self._blamed(error)
            raise refusal(self.name, f"This is not YAML ({error.problem}). {self._advice(line)}", line) from None
        except yaml.reader.ReaderError as error:
            line = text.encode().count(b"\n", 0, error.position) + 1
            raise refusal(self.name, "There is a control character here. Take it out.", line) from None

    def _advice(self, line: int | None) -> str:
        text = self._source[line - 1] if line and line <= len(self._source) else ""
        if re.match(r" *\t", text):
            return "This line starts with a tab. Indent with spaces."
        if sign := re.match(r"[ -]*\w+: +([*`@%&])", text):
            return f"Put text that starts with {sign[1]} in quotes."
        return "Indent with spaces, close each quote and bracket, and put text that holds a colon in quotes."

    def _warn_if_cut(self, event: Any) -> None:
        """YAML reads “the #1 cause” as “the”. A comment that is meant has two spaces before it, by custom."""
        end = event.end_mark
        rest = self._source[end.line][end.column : end.column + 100] if end.line < len(self._source) else ""
        if event.value and rest.startswith(" #"):
            message = f"# starts a comment, so “{shorten(rest.strip())}” is left out. Put the text in quotes."
            self.warnings.append(Remark(file=self.name, line=end.line + 1, message=message))

    def _blamed(self, error: yaml.MarkedYAMLError) -> int | None:
        """An unclosed quote or bracket is noticed far below the line that opened it."""
        is_open = any(word in str(error.context) for word in ("flow", "quoted", "simple key"))
        mark = error.context_mark if is_open else error.problem_mark
        return self._quotes.get(mark.line + 1, mark.line + 1) if mark else None

    def line_of(self, path: Path) -> int:
        """Of that value, or else of the nearest one around it."""
        return next((self.lines[path[:n]] for n in reversed(range(len(path) + 1)) if path[:n] in self.lines), 1)

    def _value(self, event: Any, events: Iterator[Any], path: Path) -> Any:
        self.lines.setdefault(path, _line(event))
        if isinstance(event, yaml.AliasEvent):
            return self._aliased(event)
        if event.tag:
            raise self._refuse(event, "A course takes no YAML tags. Put text that starts with ! in quotes.")
        if len(path) > DEEPEST:
            raise self._refuse(event, f"This is nested more than {DEEPEST} levels deep. Check the brackets.")
        values, characters = self.tally.values, self.tally.characters
        self._count(event, 1, len(getattr(event, "value", "")))
        if isinstance(event, yaml.ScalarEvent):
            value = _scalar(event, path)
            if not event.style and path and path[-1] in PROSE_KEYS:
                self._warn_if_cut(event)
            if event.style in ("'", '"') and event.end_mark:
                self._quotes.setdefault(event.end_mark.line + 1, _line(event))
        elif isinstance(event, yaml.SequenceStartEvent):
            value = []
            while not isinstance(inner := next(events), yaml.SequenceEndEvent):
                value.append(self._value(inner, events, (*path, str(len(value)))))
        else:
            value = self._mapping(events, path)
        if event.anchor:
            self._anchors[event.anchor] = value, self.tally.values - values, self.tally.characters - characters
        return value

    def _mapping(self, events: Iterator[Any], path: Path) -> dict[str, Any]:
        found: dict[str, Any] = {}
        while not isinstance(key := next(events), yaml.MappingEndEvent):
            if not isinstance(key, yaml.ScalarEvent):
                raise self._refuse(key, "A key must be plain text. Put text that starts with a bracket in quotes.")
            if key.value.startswith("\xa0"):
                raise self._refuse(key, "This line starts with no-break spaces, as pasted text may. Type them afresh.")
            if key.value in found:
                raise self._refuse(key, f"“{shorten(key.value)}” is given twice. Is a dash missing above it?")
            self._count(key, 0, len(key.value))
            self.lines[*path, key.value] = _line(key)
            found[key.value] = self._value(next(events), events, (*path, key.value))
        merged = found.pop(MERGE) if isinstance(found.get(MERGE), dict) else {}
        return merged | found

    def _aliased(self, event: Any) -> Any:
        if event.anchor not in self._anchors:
            name = shorten(event.anchor)
            raise self._refuse(
                event, f"No &{name} stands complete above *{name}. Put text that starts with * in quotes."
            )
        value, values, characters = self._anchors[event.anchor]
        self.tally.aliases += 1
        if self.tally.aliases > MOST_ALIASES:
            raise self._refuse(event, f"The course has more than the limit of {MOST_ALIASES} aliases. Use fewer.")
        self._count(event, values, characters)
        return value

    def _count(self, event: Any, values: int, characters: int) -> None:
        self.tally.values += values
        self.tally.characters += characters
        if self.tally.values > MOST_VALUES or self.tally.characters > MOST_CHARACTERS:
            limit = f"{MOST_VALUES:,} values or {MOST_CHARACTERS:,} characters"
            raise self._refuse(event, f"With its aliases written out, the course is over the limit of {limit} here.")

    def _refuse(self, event: Any, message: str) -> CourseError:
        return refusal(self.name, message, _line(event))


def _line(event: Any) -> int:
    return int(event.start_mark.line) + 1


def _scalar(event: Any, path: Path) -> Any:
    if event.style:
        return event.value
    if event.value in ("", "~", "null"):
        return None
    if UNTYPED_KEY in path:
        with suppress(ValueError, RecursionError):
            return json.loads(event.value)
    return event.value
