"""A class's hand-ins, as Moodle or Canvas packs them, each checked by itself."""

import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import Literal

from leaklab.codecheck import archives
from leaklab.codecheck.checking import Checker, as_one
from leaklab.codecheck.document import Document
from leaklab.codecheck.ignoring import IGNORE_COMMENT, IgnoreRules
from leaklab.codecheck.project import Project
from leaklab.codecheck.report import CodeCheck, Place
from leaklab.errors import LabError
from leaklab.words import listing

MOST_UNPACKED = 2**30
_MOODLE = re.compile(r"(?P<name>[^/]+?)_(?P<id>\d+)_assignsubmission_[a-z]+_?/?(?P<file>.*)")
_CANVAS = re.compile(r"(?P<name>[^/_]+)_(?:(?:LATE|late)_)?(?P<id>\d+)_(?:\d+_)?(?P<file>[^/]+)")
_WORST_FIRST = ("found", "unreadable", "unsure", "no_evaluation", "clear")


@dataclass
class StudentCheck:
    name: str
    id: str
    check: CodeCheck | None = None
    problems: list[str] = field(default_factory=list)
    """What could not be read."""
    documents: dict[str, Document] = field(default_factory=dict)

    @property
    def status(self) -> Literal["found", "unreadable", "unsure", "no_evaluation", "clear"]:
        if self.check is None:
            return "unreadable"
        return "unsure" if self.problems and self.check.status != "found" else self.check.status

    @property
    def comments(self) -> list[tuple[Place, str]]:
        """The lines that ask for a finding to be ignored."""
        return [
            (Place(file=name, cell=number if document.notebook else None, line=at), line.strip())
            for name, document in self.documents.items()
            for number, cell in enumerate(document.cells, 1)
            if "leaklab:" in cell
            for at, line in enumerate(cell.split("\n"), 1)
            if IGNORE_COMMENT.search(line[-300:])
        ]


def is_read(name: str) -> bool:
    return archives.is_code(name) or archives.is_zip(name)


def check_class(files: Mapping[str, bytes], codes: frozenset[str] = frozenset()) -> list[StudentCheck]:
    """The worst first. `files` has everything that was handed in, by its name; `codes` are left out."""

    def rank(student: StudentCheck) -> tuple[int, int, int, str]:
        findings = student.check.findings if student.check else []
        large = sum(each.large for each in findings)
        return _WORST_FIRST.index(student.status), -large, -len(findings), student.name.casefold()

    return sorted((_check(*who, theirs, codes) for who, theirs in _by_student(files).items()), key=rank)


def _by_student(files: Mapping[str, bytes]) -> dict[tuple[str, str], dict[str, bytes]]:
    """Where names follow neither platform, each folder or file at the top is one hand-in."""
    names = {name: name for name in files if not any(part.startswith((".", "__MACOSX")) for part in name.split("/"))}
    # A download that was unpacked and packed again gains a folder around it.
    tops = {name.partition("/")[0] for name in names}
    if len(tops) == 1 and all("/" in name for name in names) and not _MOODLE.match(min(names)):
        names = {name: name.partition("/")[2] for name in names}
    students: dict[tuple[str, str], dict[str, bytes]] = defaultdict(dict)
    for name, inner in names.items():
        if found := _MOODLE.fullmatch(inner) or _CANVAS.fullmatch(inner):
            who, file = (found["name"], found["id"]), found["file"]
        elif "/" in inner:
            who, file = (inner.partition("/")[0], ""), inner.partition("/")[2]
        else:
            who, file = (PurePosixPath(inner).stem, ""), inner
        # Canvas numbers a file that is handed in again, and imports know it by its first name.
        first_name = re.sub(r"-\d+(\.py)$", r"\1", file) if found and found.re is _CANVAS else file
        students[who][first_name if first_name not in students[who] else inner] = files[name]
    return students


def _check(name: str, number: str, files: dict[str, bytes], codes: frozenset[str]) -> StudentCheck:
    student, code = StudentCheck(name, number), archives.code_in(files)
    for packed in filter(archives.is_zip, files):
        try:
            inside = archives.code_in(archives.read_zip(files[packed]))
            code |= {f"{packed}/{each}" if each in code else each: content for each, content in inside.items()}
        except LabError as error:
            student.problems.append(f"{packed}: {error.message}")
    project = Project(code)
    checks = Checker(project, IgnoreRules(codes, comments=False)).check_all(project.names)
    student.documents = {
        file: project.open(file).document for file, each in checks.items() if isinstance(each, CodeCheck)
    }
    if student.documents:
        student.check = as_one(checks)
    else:
        student.problems += [f"{file}: {each.message}" for file, each in checks.items() if isinstance(each, LabError)]
        student.problems = student.problems or [f"There is no script or notebook in {listing(files)}."]
    return student
