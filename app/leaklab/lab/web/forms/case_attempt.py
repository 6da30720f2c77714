"""A student's work on a case, as it stands in the page's address or form. It may be unfinished or wrong."""

import math
from dataclasses import dataclass
from typing import Any, Self

from fastapi import Request
from pydantic import ValidationError
from starlette.datastructures import ImmutableMultiDict

from leaklab.engine.metrics import METRICS
from leaklab.errors import LabError
from leaklab.lab.cases.answers import Answer
from leaklab.lab.cases.case import Case
from leaklab.lab.cases.faults import CHOICES
from leaklab.lab.cases.levels import any_case
from leaklab.lab.cases.rows import case_dataset
from leaklab.lab.cases.script import script
from leaklab.lab.web.forms.draft import read_draft
from leaklab.lab.web.forms.notebook_attempt import NotebookAttempt
from leaklab.lab.web.forms.typed_numbers import read_decimal
from leaklab.lab.web.links import recipe_link
from leaklab.words import shorten

NOTHING = "nothing"
CODE_LEVEL = 3
LONGEST_KEPT = 20_000
"""More text than this would not fit in an address."""


@dataclass
class CaseAttempt:
    """Blocks and code each keep their own changes. The one in view is the answer."""

    case: Case
    in_code: bool
    recipe: str
    code: str | None
    """None until the script has been in view."""
    column: str
    faults: list[str]
    forecast: str
    handed_in: Answer | None
    """The student's latest answer."""

    @classmethod
    def of(cls, case: Case, given: ImmutableMultiDict[str, Any], start: Answer | None) -> Self:
        if start and not {"recipe", "view"} & set(given):
            given = _as_entered(start, case)
        code = given.get("code")
        names = [column.name for column in case.columns]
        return cls(
            case=case,
            in_code=given.get("view", "code" if case.level == CODE_LEVEL else "blocks") == "code",
            recipe=given.get("recipe", "")[:LONGEST_KEPT] or recipe_link(case.theirs),
            code=None if code is None else code.replace("\r\n", "\n")[:LONGEST_KEPT],
            column=given["column"] if given.get("column") in names else names[0],
            faults=[fault[:100] for fault in given.getlist("faults")[:100]],
            forecast=given.get("forecast", "")[:100],
            handed_in=start,
        )

    @property
    def is_unsent(self) -> bool:
        """Whether leaving the page would leave work behind."""
        if self.handed_in is None:
            return (
                bool(self.faults or self.forecast.strip())
                or self._has_changes(in_code=True)
                or self._has_changes(in_code=False)
            )
        try:
            now, then = self.answer(), self.handed_in
        except (LabError, ValidationError):
            return True
        is_same = (set(now.faults or ()), now.recipe, now.code) == (set(then.faults or ()), then.recipe, then.code)
        return not (is_same and math.isclose(now.forecast or 0, then.forecast or 0, rel_tol=1e-5))

    @property
    def script(self) -> str:
        return self._their_script if self.code is None else self.code

    @property
    def _their_script(self) -> str:
        return script(self.case, self.case.theirs, case_dataset(self.case.seed).info)

    @property
    def has_changes_out_of_view(self) -> bool:
        return self._has_changes(in_code=not self.in_code)

    def _has_changes(self, *, in_code: bool) -> bool:
        if in_code:
            return self.code is not None and self.code.strip() != self._their_script.strip()
        try:
            return read_draft(self.recipe).recipe() != self.case.theirs
        except LabError:
            return True

    @property
    def query(self) -> dict[str, Any]:
        """For `make_url`: the address that shows this work again."""
        view = "code" if self.in_code else "blocks"
        return {name: getattr(self, name) for name in ("column", "faults", "forecast", "recipe", "code")} | {
            "view": view
        }

    def answer(self) -> Answer:
        """Raises what the student should see, with the `field` that it belongs beside."""
        verdict = {"faults": self._named(), "forecast": self._forecast()}
        if self.in_code:
            return Answer.model_validate(verdict | {"code": self.script})
        if recipe := read_draft(self.recipe).recipe():
            return Answer.model_validate(verdict | {"recipe": recipe})
        raise LabError("Your pipeline cannot run yet. The message in red says what to change.", field="steps")

    def _named(self) -> list[str]:
        named = [fault for fault in dict.fromkeys(self.faults) if fault != NOTHING]
        if unknown := [fault for fault in named if fault not in CHOICES]:
            raise LabError(f"“{shorten(unknown[0])}” is not one of the faults. Tick from this list.", field="faults")
        if bool(named) == (NOTHING in self.faults):
            raise LabError("Tick what was wrong, or else tick “Nothing was wrong”.", field="faults")
        return named

    def _forecast(self) -> float:
        percent = METRICS[self.case.setting.metric].percent
        typed = self.forecast.strip()
        number = read_decimal(typed.removesuffix("%"))
        if number is None:
            raise LabError(f"Type your forecast as a number, such as {'75%' if percent else '0.55'}.", field="forecast")
        return number / 100 if typed.endswith("%") or (percent and number > 1) else number


AnyAttempt = CaseAttempt | NotebookAttempt


async def read_case_attempt(request: Request, seed: int, start: Answer | None = None) -> AnyAttempt:
    """From the form of a POST, or else the address. Where that holds no work, it goes on from `start`."""
    given: ImmutableMultiDict[str, Any] = (
        await request.form(max_files=0) if request.method == "POST" else request.query_params
    )
    case = any_case(seed)
    return CaseAttempt.of(case, given, start) if isinstance(case, Case) else NotebookAttempt.of(case, given, start)


def _as_entered(answer: Answer, case: Case) -> ImmutableMultiDict[str, str]:
    number = answer.forecast or 0
    forecast = f"{100 * number:g}%" if METRICS[case.metric].percent else f"{number:g}"
    entered = [("forecast", forecast), *(("faults", fault) for fault in answer.faults or [NOTHING])]
    if answer.recipe:
        return ImmutableMultiDict([*entered, ("view", "blocks"), ("recipe", recipe_link(answer.recipe))])
    return ImmutableMultiDict([*entered, ("view", "code"), ("code", answer.code or "")])
