"""The page of a case, wherever it is served: in public, as homework or in a room."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from fastapi import Request, Response

from leaklab.engine.blocks import BLOCKS
from leaklab.engine.metrics import METRICS
from leaklab.errors import BusyError, LabError
from leaklab.lab.cases import wording
from leaklab.lab.cases.case import Case
from leaklab.lab.cases.marking import Outcome
from leaklab.lab.cases.rows import case_dataset
from leaklab.lab.cases.script import script
from leaklab.lab.cases.seeds import LEVELS, is_public
from leaklab.lab.charts.cases import column_bars, promises
from leaklab.lab.jobs.cases import LookAtColumn, OpenCase, try_pipeline
from leaklab.lab.web.computing import JobClient
from leaklab.lab.web.forms.case_attempt import NOTHING, CaseAttempt
from leaklab.lab.web.forms.draft import PALETTE, Draft, read_draft
from leaklab.lab.web.links import draft_of, link_text, recipe_link
from leaklab.lab.web.rendering import render

VERDICT_FIELDS = ("faults", "forecast")


@dataclass(frozen=True)
class CasePlace:
    """Where a case is served. The page is drawn by a GET of `path`, and an answer is a POST to it."""

    path: str
    heading: str
    """The story's title follows it."""
    notice: str = ""
    """A line beside the button, such as the tries that are left."""
    takes_answers: bool = True
    shows_solution: bool = True
    """Otherwise an outcome is only the mark and what the student's own pipeline scored."""
    back: tuple[str, str] | None = None
    """The words and the path of a link that leads away."""
    owner: str = ""
    """Whose answer the page takes. Their browser then keeps unsent work, and sends an answer until it arrives."""
    template: str = "cases/case.html"
    """Another extends this one, and may fill its block `above` and add to `head`."""
    context: Mapping[str, Any] = field(default_factory=dict)
    """What that template needs besides."""


async def case_page(
    request: Request,
    compute: JobClient,
    place: CasePlace,
    attempt: CaseAttempt,
    outcome: Outcome | None = None,
    refusal: LabError | None = None,
) -> Response:
    """`refusal` is why an answer was not taken. The page shows it, with all of the student's work."""
    case = attempt.case
    info, metric = case_dataset(case.seed).info, METRICS[case.setting.metric]
    opened, look = await compute.all(OpenCase(seed=case.seed), LookAtColumn(seed=case.seed, column=attempt.column))
    draft = _draft(attempt)
    recipe = None if draft.errors else draft.recipe()
    draft.find_shapes(info)
    score, used = None, None
    try:
        if (given := attempt.script if attempt.in_code else recipe) is not None:
            pipeline, score = await try_pipeline(compute, case.seed, given)
            used = pipeline.recipe
    except BusyError:
        raise
    except LabError as error:
        draft.refuse(error)
    problems = [
        message
        for name, message in draft.errors.items()
        if (name == "code") == attempt.in_code and not name.startswith("steps.")
    ]
    context = {
        "place": place,
        "attempt": attempt,
        "story": case.story,
        "opened": opened,
        "info": info,
        "metric": metric,
        "public": is_public(case.seed),
        "levels": LEVELS,
        "look": look,
        "bars": column_bars(look, case.story),
        "draft": draft,
        "link": link_text(draft.fields),
        "blocks": BLOCKS,
        "palette": PALETTE,
        "score": score,
        "used": used,
        "problems": problems,
        "choices": wording.CHOICE_WORDS,
        "nothing": NOTHING,
        "refusal": refusal,
        "refused": refusal and (refusal.field if refusal.field in VERDICT_FIELDS else "answer"),
        "outcome": outcome,
    }
    context |= _about(outcome, case, place) if outcome else {}
    headers = {} if is_public(case.seed) else {"Cache-Control": "no-store"}
    return render(
        request, place.template, {**place.context, **context}, 422 if refusal or score is None else 200, headers
    )


def _draft(attempt: CaseAttempt) -> Draft:
    try:
        return read_draft(attempt.recipe)
    except LabError as error:
        draft = Draft(draft_of(attempt.case.theirs))
        draft.refuse(error)
        return draft


def _about(outcome: Outcome, case: Case, place: CasePlace) -> dict[str, Any]:
    return {
        "promises": promises(outcome, with_solution=place.shows_solution),
        "wreck_words": wording.WRECK_WORDS,
        "decoys": wording.decoys(case),
        "mended_script": script(case, case.mended, case_dataset(case.seed).info),
        "builder_links": {
            "theirs": recipe_link(case.theirs),
            "the mended one": recipe_link(case.mended),
        },
    }
