"""YAML as plain values, with the line of each.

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
NOT_TEXT = "This is not text. Give a YAML file, or a zip of YAML and CSV files."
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


@dataclass
class YamlFile:
    name: str
    tally: Tally
    text: str = ""
    lines: dict[Path, int] = field(default_factory=dict)
    warnings: list[Remark] = field(default_factory=list)
    _source: list[str] = field(default_factory=list)
    _quotes: dict[int, int] = field(default_factory=dict)
    """By the line on which a quoted text ends, the line on which the first such text began."""

    def read(self, content: bytes) -> Any:
        if content.startswith(b"%PDF"):
            raise refusal(self.name, NOT_TEXT)
        try:
            events: Iterator[Any] = yaml.parse(content, LOADER)
            self.text = content.decode(next(events).encoding, errors="replace").removeprefix("\ufeff")
            self._source = re.split("\r\n|[\r\n\x85\u2028\u2029]", self.text)
            self._screen(events)
            root = yaml.compose(content, LOADER)
        except yaml.MarkedYAMLError as error:
            line = self._blamed(error)
            raise refusal(self.name, f"This is not YAML ({error.problem}). {self._advice(line)}", line) from None
        except yaml.reader.ReaderError as error:
            if b"\0" in content:
                raise refusal(self.name, NOT_TEXT) from None
            message = "A letter here is not in UTF-8. Save the file again as UTF-8."
            if "not allowed" in error.reason:
                message = "There is a control character here. Take it out."
            raise refusal(self.name, message, content.count(b"\n", 0, error.position) + 1) from None
        return self._value(root, ()) if root else None

    def _screen(self, events: Iterator[Any]) -> None:
        """Before `yaml.compose`, which would overflow the stack on deep nesting, and forgets tags and aliases."""
        around: list[str | None] = []
        anchors: set[str] = set()
        for position, event in enumerate(events):
            if isinstance(event, yaml.DocumentStartEvent) and position:
                raise self._refuse(event, "A second YAML document starts here. Take out the three dashes.")
            if isinstance(event, yaml.CollectionEndEvent):
                around.pop()
            elif isinstance(event, yaml.AliasEvent):
                self._count_alias(event, is_complete=event.anchor in anchors and event.anchor not in around)
            elif isinstance(event, yaml.ScalarEvent | yaml.CollectionStartEvent):
                # A value is at most three events: its key, its start and its end.
                self._check_size(event, depth=len(around), values=position // 3)
                if event.tag:
                    raise self._refuse(event, "A course takes no YAML tags. Put text that starts with ! in quotes.")
                if event.anchor in anchors:
                    raise self._refuse(event, f"&{shorten(event.anchor)} is given twice. Give this one another name.")
                if event.anchor:
                    anchors.add(event.anchor)
                if isinstance(event, yaml.CollectionStartEvent):
                    around.append(event.anchor)
                else:
                    self._screen_scalar(event)

    def _screen_scalar(self, event: Any) -> None:
        """Notes the slips that make a later line fail, so that the right one is blamed."""
        if event.style in ("'", '"'):
            self._quotes.setdefault(event.end_mark.line + 1, _line(event))
        elif event.value.startswith("\xa0") and self._rest_of_line(event).startswith(":"):
            raise self._refuse(event, "This line starts with no-break spaces, as pasted text may. Type them afresh.")

    def _rest_of_line(self, place: Any) -> str:
        line, column = int(place.end_mark.line), place.end_mark.column
        return self._source[line][column : column + 100] if line < len(self._source) else ""

    def _advice(self, line: int | None) -> str:
        text = self._source[line - 1] if line and line <= len(self._source) else ""
        if re.match(r" *\t", text):
            return "This line starts with a tab. Indent with spaces."
        if sign := re.match(r"[ -]*\w+: +([*`@%&])", text):
            return f"Put text that starts with {sign[1]} in quotes."
        return "Indent with spaces, close each quote and bracket, and put text that holds a colon in quotes."

    def _warn_if_cut(self, node: yaml.ScalarNode) -> None:
        """YAML reads “the #1 cause” as “the”. A comment that is meant has two spaces before it, by custom."""
        rest = self._rest_of_line(node)
        if node.value and rest.startswith(" #"):
            message = f"# starts a comment, so “{shorten(rest.strip())}” is left out. Put the text in quotes."
            self.warnings.append(Remark(file=self.name, line=node.end_mark.line + 1, message=message))

    def _blamed(self, error: yaml.MarkedYAMLError) -> int | None:
        """An unclosed quote or bracket is noticed far below the line that opened it."""
        is_open = any(word in str(error.context) for word in ("flow", "quoted", "simple key"))
        mark = error.context_mark if is_open else error.problem_mark
        return self._quotes.get(mark.line + 1, mark.line + 1) if mark else None

    def line_of(self, path: Path) -> int:
        """Of that value, or else of the nearest one around it."""
        return next((self.lines[path[:n]] for n in reversed(range(len(path) + 1)) if path[:n] in self.lines), 1)

    def _value(self, node: yaml.Node, path: Path) -> Any:
        """Writes each alias out, so the count stops a small file that stands for a huge one."""
        self.lines.setdefault(path, _line(node))
        self.tally.values += 1
        if isinstance(node, yaml.ScalarNode):
            self.tally.characters += len(node.value)
        self._check_size(node, depth=len(path), values=self.tally.values)
        if isinstance(node, yaml.SequenceNode):
            return [self._value(inner, (*path, str(position))) for position, inner in enumerate(node.value)]
        if isinstance(node, yaml.ScalarNode):
            if not node.style and path and path[-1] in PROSE_KEYS:
                self._warn_if_cut(node)
            return _scalar(node, path)
        return self._mapping(node, path)

    def _mapping(self, node: yaml.Node, path: Path) -> dict[str, Any]:
        found: dict[str, Any] = {}
        for key, value in node.value:
            if not isinstance(key, yaml.ScalarNode):
                raise self._refuse(key, "A key must be plain text. Put text that starts with a bracket in quotes.")
            if key.value in found:
                raise self._refuse(key, f"“{shorten(key.value)}” is given twice. Is a dash missing above it?")
            self.tally.characters += len(key.value)
            self.lines[*path, key.value] = _line(key)
            found[key.value] = self._value(value, (*path, key.value))
        merged = found.pop(MERGE) if isinstance(found.get(MERGE), dict) else {}
        return merged | found

    def _count_alias(self, alias: Any, *, is_complete: bool) -> None:
        if not is_complete:
            name = shorten(alias.anchor)
            raise self._refuse(
                alias, f"No &{name} stands complete above *{name}. Put text that starts with * in quotes."
            )
        self.tally.aliases += 1
        if self.tally.aliases > MOST_ALIASES:
            raise self._refuse(alias, f"The course has more than the limit of {MOST_ALIASES} aliases. Use fewer.")

    def _check_size(self, place: Any, *, depth: int, values: int) -> None:
        if depth > DEEPEST:
            raise self._refuse(place, f"This is nested more than {DEEPEST} levels deep. Check the brackets.")
        if values > MOST_VALUES or self.tally.characters > MOST_CHARACTERS:
            limit = f"{MOST_VALUES:,} values or {MOST_CHARACTERS:,} characters"
            raise self._refuse(place, f"With its aliases written out, the course is over the limit of {limit} here.")

    def _refuse(self, place: Any, message: str) -> CourseError:
        return refusal(self.name, message, _line(place))


def _line(place: Any) -> int:
    """Of an event or a node."""
    return int(place.start_mark.line) + 1


def _scalar(node: yaml.ScalarNode, path: Path) -> Any:
    if node.style:
        return node.value
    if node.value in ("", "~", "null"):
        return None
    if UNTYPED_KEY in path:
        with suppress(ValueError, RecursionError):
            return json.loads(node.value)
    return node.value
