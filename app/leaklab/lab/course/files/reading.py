"""From a course's files to a `Course`, or to every error in their form. No recipe is run here."""

import posixpath
import unicodedata
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any

from pydantic import ValidationError

from leaklab.datasets.builtin import BUILT_IN
from leaklab.engine.recipe import Recipe
from leaklab.engine.validation import explain
from leaklab.lab.course.course import MOST_ITEMS, SECTIONS, Course, CourseText, Section
from leaklab.lab.course.files.faults import CourseError, Remark
from leaklab.lab.course.files.packing import MOST_TABLES, TABLE_SUFFIX, Files, is_yaml
from leaklab.lab.course.files.yaml_text import Path, Tally, YamlFile
from leaklab.lab.course.item import Item
from leaklab.words import listing, shorten

MOST_EXPLAINED = 1000


@dataclass
class Manuscript:
    """A course as its files give it. Its recipes name their tables by path."""

    course: Course
    texts: dict[str, str]
    tables: Files
    warnings: list[Remark]
    _places: dict[tuple[Section, str], tuple[YamlFile, Path]]

    def remark(self, section: Section, item: Item, within: str, message: str) -> Remark:
        """`within` is a dotted path inside the item."""
        file, path = self._places[section, item.id]
        return _remark(file, (*path, *within.split(".")), message)


def read_course(files: Files) -> Manuscript:
    reader = _Reader(files)
    for name in filter(is_yaml, files):
        try:
            reader.add(name)
        except CourseError as error:
            reader.faults += error.faults
    if faults := reader.faults or list(reader.faults_of_the_whole()):
        raise CourseError(faults)
    course = Course.model_validate({"title": reader.title, "description": reader.description, **reader.items})
    return Manuscript(course, reader.texts, reader.tables, reader.warnings, reader.places)


@dataclass
class _Reader:
    files: Files
    title: str = ""
    description: str = ""
    items: dict[Section, dict[str, Item]] = field(default_factory=lambda: {section: {} for section in SECTIONS})
    places: dict[tuple[Section, str], tuple[YamlFile, Path]] = field(default_factory=dict)
    texts: dict[str, str] = field(default_factory=dict)
    tables: Files = field(default_factory=dict)
    faults: list[Remark] = field(default_factory=list)
    warnings: list[Remark] = field(default_factory=list)
    tally: Tally = field(default_factory=Tally)

    def add(self, name: str) -> None:
        file = YamlFile(name, self.tally)
        values = file.read(self.files[name])
        self.texts[name] = file.text
        if not isinstance(values, dict):
            message = "This is not a course. One starts with a line such as “title: Week 5”, and then “questions:”."
            raise CourseError([_remark(file, (), message)])
        try:
            text = CourseText.model_validate(values)
        except ValidationError as error:
            raise CourseError(_explained(error, file)) from None
        # An alias repeats the warnings of its anchor.
        self.warnings += dict.fromkeys(file.warnings)
        if text.title and self.title:
            self.faults.append(_remark(file, ("title",), "Another file has given the title already. Keep one."))
        self.title, self.description = self.title or text.title or "", self.description or text.description
        for section in SECTIONS:
            for position, item in enumerate(getattr(text, section)):
                self._add_item(section, item, file, (section, str(position)))

    def _add_item(self, section: Section, item: Item, file: YamlFile, path: Path) -> None:
        if earlier := self.places.get((section, item.id)):
            message = f"The id “{item.id}” is taken, in {_remark(*earlier, '').place}. Give this one another."
            self.faults.append(_remark(file, (*path, "id"), message))
            return

        def table_path(recipe: Recipe) -> str:
            path = posixpath.normpath(posixpath.join(posixpath.dirname(file.name), recipe.dataset.replace("\\", "/")))
            alike = (name for name in self.files if _as_spoken(name) == _as_spoken(path))
            return path if path in self.files else next(alike, path)

        def from_the_top(recipe: Recipe) -> Recipe:
            return recipe if recipe.dataset in BUILT_IN else recipe.model_copy(update={"dataset": table_path(recipe)})

        for within, recipe in item.recipes().items():
            if (table := table_path(recipe)) in self.files and not is_yaml(table):
                self.tables[table] = self.files[table]
            elif recipe.dataset not in BUILT_IN:
                self.faults.append(_remark(file, (*path, *within.split("."), "dataset"), self._no_table(recipe)))
        self.items[section][item.id], self.places[section, item.id] = item.with_recipes(from_the_top), (file, path)

    def _no_table(self, recipe: Recipe) -> str:
        name, present = shorten(recipe.dataset), [path for path in self.files if not is_yaml(path)]
        if not recipe.dataset.lower().endswith(TABLE_SUFFIX):
            return f"There is no data set “{name}”. Use {listing([*present, *BUILT_IN], joiner='or', most=25)}."
        if present:
            return f"There is no {name} with this course. It has {listing(present)}."
        return f"{name} did not come with this file. Put both in one zip."

    def faults_of_the_whole(self) -> Iterator[Remark]:
        def remark(message: str) -> Remark:
            return Remark(file=next(iter(self.texts)), line=1, message=message)

        if not self.title:
            yield remark("The course has no title. Add a line such as “title: Week 5”.")
        if not self.places:
            yield remark("The course is empty. Give it questions, challenges or exercises.")
        for section, most in MOST_ITEMS.items():
            if len(self.items[section]) > most:
                yield remark(f"The course has more than the limit of {most} {section}. Make two courses of it.")
        if len(self.tables) > MOST_TABLES:
            yield remark(f"The course uses more than the limit of {MOST_TABLES} tables. Make two courses of it.")


def _as_spoken(path: str) -> str:
    """Windows and macOS ignore capitals in a file's name, and macOS stores “ö” as two characters."""
    return unicodedata.normalize("NFC", path).casefold()


def _remark(file: YamlFile, path: Path, message: str) -> Remark:
    return Remark(file=file.name, line=file.line_of(path), message=message)


def _explained(error: ValidationError, file: YamlFile) -> Iterator[Remark]:
    """Item by item, because `explain` stops after the first few."""
    errors = error.errors()[:MOST_EXPLAINED]
    for place, of_one_item in groupby(errors, lambda each: each["loc"][:2]):
        found = list(of_one_item)
        own_words = {explain([each], CourseText)[0].field: words for each in found if (words := _in_own_words(each))}
        # A list whose items failed is also reported as too short.
        if len(place) > 1 or not any(len(each["loc"]) > 1 and each["loc"][0] == place[0] for each in errors):
            for fault in explain(found, CourseText):
                yield _remark(file, tuple(fault.field.split(".")), own_words.get(fault.field, fault.message))


def _in_own_words(error: Mapping[str, Any]) -> str | None:
    """Where quoting the value, as the API does, would quote half a page."""
    value = error.get("input")
    if error["type"] == "value_error" and not (isinstance(value, str) and "\n" not in value):
        reason = error["msg"].removeprefix("Value error, ")
        return f"{reason[0].upper()}{reason[1:]}."
    if error["type"] == "string_type" and isinstance(value, dict | list):
        return "This should be text. Put text that holds a colon, or starts with a bracket, in quotes."
    if error["type"] in ("model_type", "model_attributes_type"):
        example = {"options": "text", "steps": "block", "evidence": "label", "claims": "run", "recipe": "dataset"}
        key = next((example[part] for part in reversed(error["loc"]) if part in example), "id")
        return f"This needs keys with values, such as “{key}: …”."
    return None
