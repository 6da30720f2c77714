"""Runs what a course file says, to see whether it is so. Each item is one job."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import ClassVar

from pydantic import BaseModel

from leaklab.engine.metrics import METRICS
from leaklab.engine.recipe import Recipe
from leaklab.engine.result import Result
from leaklab.engine.run import run, run_many
from leaklab.errors import BusyError, LabError, RecipeError
from leaklab.lab.course.challenges import Challenge
from leaklab.lab.course.course import Course, Section
from leaklab.lab.course.exercises import Exercise, about_mend, misses
from leaklab.lab.course.files.faults import CourseError, Remark
from leaklab.lab.course.files.reading import Manuscript
from leaklab.lab.course.item import Item, ItemWithEvidence
from leaklab.lab.course.lessons import LESSONS
from leaklab.lab.course.questions import Claim, Question
from leaklab.lab.jobs.job import Context, Job
from leaklab.lab.jobs.runs import Run
from leaklab.lab.mends.by_the_check import leaking_lines
from leaklab.lab.mends.judging import DroppedStepError
from leaklab.lab.mends.terms import StuckError
from leaklab.lab.tables.catalog import Catalog
from leaklab.words import listing, shorten

MOST_SECONDS = 180
"""What all of a course's recipes together may be estimated to take."""


class Objection(BaseModel):
    within: str
    """A dotted path inside the item."""
    message: str
    is_error: bool = True


class Objections(BaseModel):
    all: list[Objection]


class CheckItem(Job[Objections]):
    cached: ClassVar[bool] = False

    item: Question | Challenge | Exercise

    def recipes(self) -> Sequence[Recipe]:
        return list(self.item.recipes().values())

    def compute(self, context: Context) -> Objections:
        item = self.item
        try:
            if isinstance(item, Challenge):
                return Objections(all=list(_of_challenge(item, context)))
            results = _evidence(item, context)
        except RecipeError as error:
            return Objections(all=[_first_to_fail(item, context) or Objection(within="", message=error.message)])
        if len({result.metric for result in results.values()}) > 1:
            message = "These recipes are drawn side by side, so give them all the same metric."
            return Objections(all=[Objection(within="evidence", message=message)])
        return Objections(all=list(_of_question(item, results) if isinstance(item, Question) else _of_exercise(item)))


class Review:
    """Gathers what is found about one course. `course` is the manuscript's, on tables that `catalog` has."""

    def __init__(self, manuscript: Manuscript, course: Course, catalog: Catalog) -> None:
        self.manuscript = manuscript
        self.errors: list[Remark] = []
        self.warnings = list(manuscript.warnings)
        self.due: list[tuple[Section, CheckItem]] = []
        seconds = 0.0
        for section, item in course.items():
            if item.lesson and item.lesson not in LESSONS:
                message = f"There is no lesson “{item.lesson}”. Use {listing(LESSONS, joiner='or', most=20)}."
                self.note(section, item, Objection(within="lesson", message=message))
            if (own := self._seconds(section, item, catalog)) is None:
                continue
            if (seconds := seconds + own) > MOST_SECONDS:
                message = f"Up to here, the recipes would take more than the limit of {MOST_SECONDS} seconds together."
                self.note(section, item, Objection(within="", message=f"{message} Give them fewer splits."))
                raise CourseError(self.errors)
            self.due.append((section, CheckItem.model_validate({"item": item})))

    def _seconds(self, section: Section, item: Item, catalog: Catalog) -> float | None:
        """None if one of its recipes cannot run."""
        seconds, errors = 0.0, len(self.errors)
        for within, recipe in item.recipes().items():
            try:
                seconds += Run(recipe=recipe).seconds(catalog)
            except BusyError:
                raise
            except LabError as error:
                self.note(section, item, _refused(within, error))
        return seconds if len(self.errors) == errors else None

    def note(self, section: Section, item: Item, *objections: Objection) -> None:
        for one in objections:
            remarks = self.errors if one.is_error else self.warnings
            remarks.append(self.manuscript.remark(section, item, one.within, one.message))

    def conclude(self) -> list[Remark]:
        """The warnings, if there is no error."""
        if self.errors:
            raise CourseError(self.errors)
        return sorted(self.warnings, key=lambda remark: (remark.file, remark.line))


def _refused(within: str, error: LabError) -> Objection:
    return Objection(within=f"{within}.{error.field or ''}", message=error.message)


def _first_to_fail(item: Item, context: Context) -> Objection | None:
    for within, recipe in item.recipes().items():
        try:
            run(recipe, context.dataset(recipe.dataset))
        except RecipeError as error:
            return _refused(within, error)
    return None


def _evidence(item: ItemWithEvidence, context: Context) -> dict[str, Result]:
    recipes = list(item.recipes().values())
    results = run_many(recipes, context.dataset(recipes[0].dataset), context.progress) if recipes else []
    return {one.label: result for one, result in zip(item.evidence, results, strict=True)}


def _of_challenge(challenge: Challenge, context: Context) -> Iterator[Objection]:
    dataset = context.dataset(challenge.recipe.dataset)
    broken = run(challenge.recipe, dataset, context.part(0, 2))
    if not broken.findings:
        message = (
            "This challenge has no fault: every step is in an honest place. Move a step above the split, "
            "or name the subject or time that the split ignores."
        )
        yield Objection(within="recipe", message=message)
        return
    mended = run(challenge.recipe.changed(steps=broken.honest_steps), dataset, context.part(1, 2))
    if unmet := challenge.unmet(mended, dataset.info):
        yield Objection(within="recipe", message=f"Even the honest pipeline would not pass. It is told: {unmet}")


def _of_question(question: Question, results: dict[str, Result]) -> Iterator[Objection]:
    for position, option in enumerate(question.options):
        outcomes = []
        for nth, claim in enumerate(option.claims):
            within = f"options.{position}.claims.{nth}"
            try:
                holds, seen = _weigh(claim, results)
            except LabError as error:
                yield Objection(within=within, message=error.message)
                return
            outcomes.append((holds, seen))
            if option.right and not holds:
                yield Objection(within=within, message=f"The evidence goes against the right answer: {seen}.")
        if outcomes and not option.right and all(holds for holds, _ in outcomes):
            message = (
                f"The evidence bears out “{shorten(option.text)}”, which is not marked as right: {outcomes[0][1]}."
            )
            yield Objection(within=f"options.{position}", message=message)
    if results and not question.options[question.answer].claims:
        scores = ", ".join(f"“{label}” {_mean(result)}" for label, result in results.items())
        message = f"The right option has no claims, so nothing held it against the evidence. The scores: {scores}."
        yield Objection(within="evidence", message=message, is_error=False)


def _weigh(claim: Claim, results: dict[str, Result]) -> tuple[bool, str]:
    """Whether it holds, and what the runs showed."""
    result = _labelled(claim.run, results)
    if claim.finding:
        codes: list[str] = [finding.code for finding in result.findings]
        return claim.finding in (codes or ["none"]), f"“{claim.run}” shows {listing(codes) or 'no mistake'}"
    relation, other = next(
        (name, value) for name in ("above", "below", "near") if (value := getattr(claim, name)) is not None
    )
    score = None
    with suppress(ValueError):
        score = None if other in results else float(other)
    seen = f"“{claim.run}” scores {_mean(result)}"
    if score is None:
        score, seen = _labelled(other, results).mean, f"{seen}, and “{other}” {_mean(results[other])}"
    gap = result.mean - score
    return {"above": gap > claim.by, "below": gap < -claim.by, "near": abs(gap) <= claim.by}[relation], seen


def _labelled(label: str, results: dict[str, Result]) -> Result:
    if label not in results:
        way_out = f"Use {listing(results, joiner='or')}." if results else "Give the question evidence."
        raise LabError(f"No recipe of the evidence has the label “{shorten(label)}”. {way_out}")
    return results[label]


def _mean(result: Result) -> str:
    return METRICS[result.metric].show(result.mean)


def _of_exercise(exercise: Exercise) -> Iterator[Objection]:
    try:
        leaks = leaking_lines(exercise.code)
    except StuckError as error:
        yield Objection(within="code", message=f"In this code: Line {error.line}: {error.message}")
        return
    if not leaks:
        message = "The code check finds no leak in this code, so it could not judge a mend. Try it under Your code."
        yield Objection(within="code", message=message)
        return
    if any(misses(leaks, set(exercise.lines))):
        found = listing(sorted(map(max, leaks)), most=20)
        message = f"The code check disagrees: counting from the code's first line, it finds {found}."
        yield Objection(within="lines", message=message)
    if (verdict := exercise.verdict(exercise.solution)).kind != "mended":
        yield Objection(within="solution", message=f"This would not pass. {about_mend(verdict, coaching=True)}")
        return
    try:
        exercise.judge()
    except DroppedStepError as error:
        yield Objection(within="solution", message=f"This would not pass. {error.message}")
    except StuckError as error:
        message = "The lab will look for leaks in a mend, but cannot tell whether it would run. It stops at line"
        yield Objection(within="solution", message=f"{message} {error.line}: {error.message}", is_error=False)
