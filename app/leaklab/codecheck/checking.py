"""A whole check: follow each script of a project, judge it, and put that into words."""

import ast
import gc
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

from leaklab.codecheck import document as documents
from leaklab.codecheck import wording
from leaklab.codecheck.document import Document, NoCodeError
from leaklab.codecheck.ignoring import IgnoreRules
from leaklab.codecheck.interpreter import walker
from leaklab.codecheck.judging import FoundLeak, Judge
from leaklab.codecheck.line_notes import line_notes
from leaklab.codecheck.mending.edits import mend
from leaklab.codecheck.mending.names import NameIndex
from leaklab.codecheck.project import FolderProject, Project, project_root
from leaklab.codecheck.recipes.reading import read_recipe
from leaklab.codecheck.report import (
    CodeCheck,
    CodeFinding,
    Edit,
    IgnoredBy,
    IgnoredFinding,
    LineNote,
    NotFollowed,
    Place,
)
from leaklab.codecheck.trace import Trace
from leaklab.errors import LabError
from leaklab.leaks.catalogue import LeakCode
from leaklab.words import listing, shorten

WORST_FIRST: tuple[LeakCode, ...] = (
    "scored_on_training_rows",
    "resampled_before_split",
    "look_ahead",
    "subject_overlap",
    "test_not_transformed",
    "test_reused",
    "time_shuffled",
    "refit_on_test",
    "fit_before_split",
    "fit_outside_folds",
)
STATUSES = ("found", "unsure", "clear", "no_evaluation")
P = TypeVar("P", bound=Place)
MOST_FINDINGS, LONGEST_PATH = 200, 200
At = tuple[int, int]
Checks = dict[str, CodeCheck | LabError]


def check(path_or_source: str | os.PathLike[str]) -> CodeCheck:
    """Find the leaks in a script or notebook, given as a path or as its text. The code is read, never run."""
    given = path_or_source
    if isinstance(given, str) and ("\n" in given or not (given.endswith((".py", ".ipynb")) or os.path.isfile(given))):  # noqa: PTH113
        return check_document(documents.from_text(given))
    path = Path(os.path.abspath(given))  # noqa: PTH100
    root = project_root(path.parent)
    project = FolderProject(root or path.parent, deep=root is not None)
    written_as = str if Path(given).is_absolute() else os.path.relpath
    checker = Checker(project, shown=lambda name: written_as(project.root / name))
    return checker.check(path.relative_to(project.root).as_posix())


def check_document(document: Document) -> CodeCheck:
    return Checker(Project({"": document})).check("")


def as_one(checks: Checks) -> CodeCheck:
    """A whole project's answer, in which every place names its file. The recipe is that of its worst script."""
    read = {name: each for name, each in checks.items() if isinstance(each, CodeCheck)}
    errors = {name: each for name, each in checks.items() if isinstance(each, LabError)}
    if not read:
        raise next(iter(errors.values()))
    for name, each in read.items():
        found = [*each.findings, *each.notes, *each.ignored]
        within = [place for finding in found for place in (finding.scored, *finding.path, *finding.edits)]
        for place in (*found, *within, *each.not_followed, *each.lines):
            place.file = place.file or name
    doubts = _once(doubt for each in read.values() for doubt in each.not_followed)
    doubts += [
        NotFollowed(file=name, cell=None, line=1, message=error.message)
        for name, error in errors.items()
        if not isinstance(error, NoCodeError)
    ]
    findings = sorted((finding for each in read.values() for finding in each.findings), key=_badness)
    ignored = [finding for each in read.values() for finding in each.ignored]
    main = min(read.values(), key=lambda each: (STATUSES.index(each.status), not each.findings, not each.recipe))
    status = "unsure" if doubts and not findings else main.status
    worst_first = sorted(read.values(), key=lambda each: STATUSES.index(each.status))
    whole = {
        "status": status,
        "summary": wording.summary(status, len(_once(findings)), len(ignored)),
        "findings": findings[:MOST_FINDINGS],
        "notes": _once(note for each in read.values() for note in each.notes)[:MOST_FINDINGS],
        "ignored": ignored[:MOST_FINDINGS],
        "not_followed": doubts[:MOST_FINDINGS],
        "lines": _once(note for each in worst_first for note in each.lines),
        "read_with": [],
    }
    return main.model_copy(update=whole)


def _once(places: Iterable[P]) -> list[P]:
    first: dict[object, P] = {}
    for place in places:
        first.setdefault((place.file, place.cell, place.line), place)
    return list(first.values())


def _badness(finding: CodeFinding) -> tuple[bool, int]:
    return not finding.large, WORST_FIRST.index(finding.code)


def named(place: Place) -> str:
    within = f"line {place.line}" if place.cell is None else f"cell {place.cell}, line {place.line}"
    return f"{within} of {place.file}" if place.file else within


@contextmanager
def _no_collections() -> Iterator[None]:
    """Nearly all that a check makes lives to its end. Searching it for garbage would double a long one's time."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


class Checker:
    """Checks the files of one project. A leak that several of them share is listed for the first."""

    def __init__(self, project: Project, rules: IgnoreRules | None = None, shown: Callable[[str], str] = str) -> None:
        self.project, self._rules, self._shown = project, rules or IgnoreRules(), shown
        self._listed: dict[tuple[At, str], tuple[str, IgnoredBy | None]] = {}
        self._indexes: dict[str, NameIndex] = {}
        self._script = ""

    @_no_collections()
    def check(self, name: str) -> CodeCheck:
        return self._answer(name, walker.follow(self.project, name))

    def check_all(self, names: Iterable[str]) -> Checks:
        """Scripts go first. A function that one of them calls is then not read again with rows from nowhere."""
        checks: Checks = dict.fromkeys(names, LabError(""))
        users: dict[ast.AST, str] = {}
        waiting = []
        for name in checks:
            try:
                with _no_collections():
                    reading = walker.start(self.project, name)
                    if reading.has_more:
                        waiting.append(reading)
                    else:
                        checks[name] = self._answer(name, walker.finish(reading))
                for node in reading.trace.reached:
                    users.setdefault(node, name)
            except LabError as error:
                checks[name] = error
        while waiting:
            name = (reading := waiting.pop(0)).script
            with _no_collections():
                checks[name] = answer = self._answer(name, walker.finish(reading, users.keys()))
            for node in reading.trace.reached:
                users.setdefault(node, name)
            others = {users.get(statement, name) for _, statement, _ in reading.defined} - {name}
            if others and answer.status == "no_evaluation":
                answer.read_with = sorted(map(self._shown, others))
                answer.summary = f"Its code was followed as part of {listing(answer.read_with)}."
        return checks

    def _place(self, at: At) -> dict[str, Any]:
        cell = self.project.cells[at[0]]
        return {
            "file": None if cell.file == self._script else self._shown(cell.file),
            "cell": cell.number,
            "line": at[1],
        }

    def _lines(self, cell: int) -> list[str]:
        return self.project.cells[cell].written or self.project.cells[cell].lines

    def _answer(self, script: str, trace: Trace) -> CodeCheck:
        self._script, judge = script, Judge(trace)
        faults = sorted(_one_for_a_line(judge.faults.values()), key=lambda fault: fault.site.place)
        findings: list[CodeFinding] = []
        ignored: list[IgnoredFinding] = []
        spoiled, elsewhere = set(), set()
        edited: set[tuple[int, int]] = set()
        for fault in faults:
            key = _key(fault)
            if key not in self._listed:
                file = self.project.cells[fault.site.cell].file
                self._listed[key] = script, self._rules.set_aside(fault, self._shown(file), self._lines)
            first, by = self._listed[key]
            spoiled |= set() if by else {fault.site.place}
            if first != script:
                elsewhere |= set() if by else {self._shown(first)}
            elif by and len(ignored) < MOST_FINDINGS:
                ignored.append(IgnoredFinding(**self._finding(fault, wording.words), edits=[], by=by))
            elif not by and len(findings) < MOST_FINDINGS:
                edits = self._edits(fault, trace, edited)
                findings.append(CodeFinding(**self._finding(fault, wording.words), edits=edits))
        findings.sort(key=_badness)
        at_fault = {fault.site.place for fault in faults}
        notes = [note for note in _one_for_a_line(judge.notes.values()) if note.site.place not in at_fault]
        doubts = sorted(judge.doubts.items())[:MOST_FINDINGS]
        status: Any = "found" if spoiled else "unsure" if doubts else "clear" if judge.evaluated else "no_evaluation"
        summary = wording.summary(status, len(spoiled), sum(bool(self._listed[_key(fault)][1]) for fault in faults))
        reading = read_recipe(judge, self.project.cells, script)
        return CodeCheck(
            status=status,
            summary=f"{summary} See {listing(sorted(elsewhere))}, which shares the code." if elsewhere else summary,
            findings=findings,
            notes=[CodeFinding(**self._finding(note, wording.note_words), edits=[]) for note in notes[:MOST_FINDINGS]],
            ignored=ignored,
            not_followed=[NotFollowed(**self._place(at), message=wording.doubt(*why)) for at, why in doubts],
            lines=[LineNote(**self._place(at), **note) for at, note in sorted(line_notes(judge).items())],
            recipe=reading.recipe,
            recipe_notes=reading.notes,
            recipe_omissions=reading.omissions,
            recipe_gaps=reading.gaps,
            data_file=reading.file,
        )

    def _finding(self, fault: FoundLeak, words: Callable[[FoundLeak, str, str], wording.FindingText]) -> dict[str, Any]:
        own_file = self.project.cells[fault.site.cell].file
        scored, learned = (
            self.project.cells[site.cell].named(site.place[1], own_file)
            for site in (fault.evaluation.site, fault.event.site)
        )
        return {
            **self._place(fault.site.place),
            **words(fault, scored, learned)._asdict(),
            "code": fault.code,
            "source": shorten(self._lines(fault.site.cell)[fault.site.place[1] - 1].strip(), 300),
            "path": [Place(**self._place(at)) for at in _path(fault)],
            "scored": Place(**self._place(fault.evaluation.site.place)),
        }

    def _edits(self, fault: FoundLeak, trace: Trace, edited: set[At]) -> list[Edit]:
        """`edited` holds the lines that earlier findings replace. No two replace the same."""
        file = self.project.cells[fault.site.cell].file
        if file not in self._indexes:
            self._indexes[file] = NameIndex(self.project.open(file))
        changes = mend(fault, self.project, self._indexes[file], trace)
        replaced = {(each.cell, each.line + at) for each in changes for at in range(each.removed)}
        if replaced & edited:
            return []
        edited |= replaced
        return [
            Edit(**self._place((cell, line)), remove=self._lines(cell)[line - 1 : line - 1 + removed], add=added)
            for cell, line, removed, added in changes
        ]


def _key(fault: FoundLeak) -> tuple[At, str]:
    return fault.site.place, fault.code.replace("outside_folds", "before_split")


def _one_for_a_line(found: Iterable[FoundLeak]) -> list[FoundLeak]:
    """A line may learn several things, and run many times."""
    faults: dict[tuple[At, str], FoundLeak] = {}
    for fault in sorted(found, key=lambda each: (not each.labels, not each.event.picks, each.code)):
        faults.setdefault(_key(fault), fault)
    picked = {fault.event.rows for fault in faults.values() if fault.code == "test_reused" and fault.event.picks}
    return [
        fault
        for fault in faults.values()
        if fault.code != "test_reused" or fault.event.picks or fault.event.estimator or fault.event.rows not in picked
    ]


def _path(fault: FoundLeak) -> list[At]:
    prediction, bit = fault.evaluation.prediction, fault.event.bit
    taught = prediction.fits[-1].features
    trails = (taught if taught.total & bit else prediction.features).trail
    path: list[At] = []
    for _ in range(LONGEST_PATH):
        if (trail := next((each for each in trails if each.shaped & bit), None)) is None:
            break
        path += [trail.place] if trail.own & bit else []
        trails = trail.earlier
    return [at for at in dict.fromkeys(reversed(path)) if at not in (fault.site.place, fault.event.site.place)]
