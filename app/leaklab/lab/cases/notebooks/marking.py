"""Marks the lines and columns that a student points at, and puts the notebook's model to use."""

from collections.abc import Collection
from functools import cached_property
from typing import NamedTuple

from leaklab.engine.dataset import Dataset
from leaklab.engine.real_use import Promise, deliver, promise
from leaklab.lab.cases.marking import PENALTY, Mended, Outcome, PlantedFault, Points, PromiseAndDelivery
from leaklab.lab.cases.notebooks.case import NEIGHBOURS, NotebookCase, NotebookFault
from leaklab.lab.cases.notebooks.rows import notebook_newcomers
from leaklab.lab.cases.notebooks.writing import CaseNotebook, write_notebook
from leaklab.words import listing

FOR_THE_LINE_ALONE = 0.5
"""For a wrong split, without the column that it should have gone by."""


class Pointed(NamedTuple):
    found: dict[NotebookFault, float]
    wrong_lines: list[int]
    wrong_columns: list[str]
    naming: float
    penalties: float

    @property
    def mark(self) -> float:
        return round(max(self.naming + self.penalties, 0), 4)


def column_of(case: NotebookCase, fault: NotebookFault) -> str | None:
    return {"late_column": case.late_in_use, "key": case.key}.get(fault)


def grade_pointing(case: NotebookCase, lines: Collection[int], columns: Collection[str]) -> Pointed:
    """A line that only carries a fault on costs nothing, and neither does a late column that the model never gets."""
    ideas, found = write_notebook(case, case.faults).ideas, dict[NotebookFault, float]()
    for fault in case.faults:
        by_line = any(line in lines for line in ideas.get(fault, ())) * (FOR_THE_LINE_ALONE if fault == "key" else 1)
        found[fault] = 1 if column_of(case, fault) in columns else by_line
    carriers = {
        "rate": ("list", "use"),
        "selection": ("use",),
        "search": ("use",),
        "late_column": ("list", "use"),
        "key": ("fair search",),
    }
    right = {idea for fault in case.faults for idea in (fault, *carriers[fault])}
    idea_of = {line: idea for idea, own in ideas.items() for line in own}
    wrong_lines = sorted(line for line in set(lines) if idea_of.get(line) not in right)
    excused = {*case.late_columns, *(column_of(case, fault) for fault in case.faults)}
    excused |= {one.when.name for one in case.story.dated if one.measure.name in case.late_columns}
    excused |= {case.split_by(case.faults)} if "key" in case.faults else set()
    excused |= {case.story.codes.name} if "rate" in case.faults else set()
    wrong_columns = sorted(set(columns) - excused)
    wrong = len({idea_of.get(line, line) for line in wrong_lines}) + len(wrong_columns)
    if "key" in found and not found["key"] < 1 and case.split_by(case.faults) in columns:
        found["key"] = FOR_THE_LINE_ALONE  # Ticking both keys is a guess.
    naming = sum(found.values()) / len(found) if found else float(not wrong)
    return Pointed(found, wrong_lines, wrong_columns, naming, 0 - PENALTY * wrong)


def promised(case: NotebookCase, dataset: Dataset, faults: Collection[NotebookFault]) -> Promise:
    if "search" not in faults:
        return promise(case.pipeline(faults), dataset)
    return max((promise(case.pipeline(faults, k), dataset) for k in NEIGHBOURS), key=lambda run: run.score)


class NotebookMarker:
    """The case's own pipelines are fitted once for all its answers."""

    def __init__(self, case: NotebookCase, dataset: Dataset) -> None:
        self.case, self.dataset, self.newcomers = case, dataset, notebook_newcomers(case)
        self._runs: dict[tuple[NotebookFault, ...], tuple[float, PromiseAndDelivery]] = {}

    @cached_property
    def notebook(self) -> CaseNotebook:
        return write_notebook(self.case, self.case.faults)

    def put_to_use(self, *faults: NotebookFault) -> tuple[float, PromiseAndDelivery]:
        """And what a plain guess scores."""
        if faults not in self._runs:
            run = promised(self.case, self.dataset, faults)
            used = PromiseAndDelivery(promised=run.score, delivered=deliver(run.trial, self.newcomers).score)
            self._runs[faults] = run.baseline, used
        return self._runs[faults]

    def mark(self, lines: Collection[int], columns: Collection[str]) -> Outcome:
        case, pointed = self.case, grade_pointing(self.case, lines, columns)
        (baseline, mended), theirs = self.put_to_use(), self.put_to_use(*case.faults)[1]
        return Outcome(
            mark=pointed.mark,
            points=Points(naming=pointed.naming, mending=0, forecast=0, penalties=pointed.penalties),
            planted=case.planted,
            unmended=case.planted,
            false_accusations=[],
            brought_in=[],
            sound_column=None,
            wrecked=None,
            theirs=theirs,
            yours=theirs,
            mended=Mended(**dict(mended), recipe=case.solution),
            faults=[self._report(fault, pointed.found[fault], mended) for fault in case.faults],
            metric=case.metric,
            forecast=None,
            baseline=baseline,
            newcomers=len(self.newcomers),
            wrong_lines=pointed.wrong_lines,
            wrong_columns=pointed.wrong_columns,
        )

    def _report(self, fault: NotebookFault, found: float, mended: PromiseAndDelivery) -> PlantedFault:
        alone, (what, fix) = self.put_to_use(fault)[1], _explanation(self.case, fault)
        return PlantedFault(
            code=self.case.code_of(fault),
            named=found > 0,
            mended=False,
            explanation=what + " You found the line, but not that column alone." * (0 < found < 1),
            fix=fix,
            alone=alone,
            cost=alone.shortfall - mended.shortfall,
            lines=self.notebook.ideas.get(fault, []),
            column=column_of(self.case, fault),
        )


def _explanation(case: NotebookCase, fault: NotebookFault) -> tuple[str, str]:
    story, held = case.story, "the test rows" if case.has_search else "the rows that each fold holds back"
    match fault:
        case "rate":
            what = f"The mean of “{story.target.name}” for each “{story.codes.name}” was taken over all rows."
            return (
                f"{what} So the model got the answers of {held}.",
                "Leave it out, or cross-fit it with TargetEncoder in the pipeline.",
            )
        case "selection":
            return (
                f"The model's columns were picked by the answers of all rows, also those of {held}.",
                "Put SelectKBest in the pipeline.",
            )
        case "search":
            return (
                "The number of neighbours was chosen by the test score, and that same score was reported.",
                "Use the choice of the folds.",
            )
        case "late_column":
            return (
                f"{_when_known(case, str(case.late_in_use))} So it is still empty {story.moment}.",
                "Leave the column out.",
            )
    went = f"went by “{by}”, which ties nothing together" if (by := case.split_by(case.faults)) else "was at random"
    if story.key_role == "time":
        return (
            f"“{case.key}” counts up with time: its neighbours are alike. The split {went}.",
            f"Sort by “{case.key}”, and test on later rows.",
        )
    return (
        f"Rows with one “{case.key}” are alike: they are one {story.family}. The split {went}.",
        f"Keep each “{case.key}” on one side.",
    )


def _when_known(case: NotebookCase, name: str) -> str:
    for measure, when in case.story.dated:
        if measure.name == name:
            return f"“{name}” is known only from “{when.name}” on, which is above {case.now} in every row."
    return f"“{name}” is: {next(column.meaning for column in case.columns if column.name == name)}."


def dead_ends(case: NotebookCase) -> list[str]:
    """What may have looked wrong, and was not."""
    ideas = write_notebook(case, case.faults).ideas
    unused = {
        "rate": "holds every row's answer",
        "selection": "picks columns by all rows",
        "search": "chooses by the test score",
    }
    sound = [
        f"Line {ideas[idea][-1]} {does}, but the model never gets its result."
        for idea, does in unused.items()
        if idea in ideas and idea not in case.faults
    ]
    sound.append("The scaler and the PCA learn from all rows, but they only feed a plot.")
    if left_out := [name for name in case.late_columns if name not in case.features(case.faults)]:
        sound.append(f"Too late, but never given to the model: {listing(left_out)}.")
    if not case.key:
        sound.append("Rows that share a code are no more alike than others, so any of these splits is fair.")
    return sound
