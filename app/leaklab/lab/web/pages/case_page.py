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
from leaklab.lab.cases.notebooks.case import NotebookCase
from leaklab.lab.cases.notebooks.marking import dead_ends
from leaklab.lab.cases.notebooks.writing import write_notebook
from leaklab.lab.cases.rows import case_dataset
from leaklab.lab.cases.script import script
from leaklab.lab.cases.seeds import LEVELS, dataset_name, is_public
from leaklab.lab.charts.cases import column_bars, promises
from leaklab.lab.jobs.cases import LookAtColumn, OpenCase, try_pipeline
from leaklab.lab.web.computing import JobClient
from leaklab.lab.web.forms.case_attempt import NOTHING, AnyAttempt, CaseAttempt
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
    is_own_outcome: bool = True
    """Otherwise the outcome is the case's own, for somebody who gave no answer."""
    is_over: bool = False
    """No mark depends on its secret seed any more, so its table may be opened in the builder."""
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
    attempt: AnyAttempt,
    outcome: Outcome | None = None,
    refusal: LabError | None = None,
) -> Response:
    """`refusal` is why an answer was not taken. The page shows it, with all of the student's work."""
    case = attempt.case
    opened, look = await compute.all(OpenCase(seed=case.seed), LookAtColumn(seed=case.seed, column=attempt.column))
    context = {
        "place": place,
        "attempt": attempt,
        "story": case.story,
        "opened": opened,
        "is_notebook": not isinstance(case, Case),
        "info": case_dataset(case.seed).info,
        "metric": METRICS[case.metric],
        "public": is_public(case.seed),
        "levels": LEVELS,
        "look": look,
        "bars": column_bars(look, case.story),
        "choices": wording.CHOICE_WORDS,
        "refusal": refusal,
        "outcome": outcome,
    }
    context |= await _pipeline_context(compute, attempt, refusal) if isinstance(attempt, CaseAttempt) else {}
    context |= _about(outcome, case, place) if outcome else {}
    headers = {} if is_public(case.seed) else {"Cache-Control": "no-store"}
    status = 422 if refusal or context.get("score", 0) is None else 200
    return render(request, place.template, {**place.context, **context}, status, headers)


async def _pipeline_context(compute: JobClient, attempt: CaseAttempt, refusal: LabError | None) -> dict[str, Any]:
    seed, draft, score, used = attempt.case.seed, _draft(attempt), None, None
    recipe = None if draft.errors else draft.recipe()
    draft.find_shapes(case_dataset(seed).info)
    try:
        if (given := attempt.script if attempt.in_code else recipe) is not None:
            used, score = await try_pipeline(compute, seed, given)
    except BusyError:
        raise
    except LabError as error:
        draft.refuse(error)
    problems = [
        message
        for name, message in draft.errors.items()
        if (name == "code") == attempt.in_code and not name.startswith("steps.")
    ]
    return {
        "draft": draft,
        "link": link_text(draft.fields),
        "blocks": BLOCKS,
        "palette": PALETTE,
        "score": score,
        "used": used,
        "problems": problems,
        "nothing": NOTHING,
        "refused": refusal and (refusal.field if refusal.field in VERDICT_FIELDS else "answer"),
    }


def _draft(attempt: CaseAttempt) -> Draft:
    try:
        return read_draft(attempt.recipe)
    except LabError as error:
        draft = Draft(draft_of(attempt.case.theirs))
        draft.refuse(error)
        return draft


def _about(outcome: Outcome, case: Case | NotebookCase, place: CasePlace) -> dict[str, Any]:
    recipes = {"the mended one": case.solution}
    if isinstance(case, Case):
        recipes = {"theirs": case.theirs} | recipes
        decoys, mended = wording.decoys(case), script(case, case.solution, case_dataset(case.seed).info)
    else:
        decoys, mended = dead_ends(case), write_notebook(case, ()).text
    may_open, has_yours = is_public(case.seed) or place.is_over, place.is_own_outcome and isinstance(case, Case)
    return {
        "has_yours": has_yours,
        "promises": promises(outcome, with_solution=place.shows_solution, with_yours=has_yours),
        "wreck_words": wording.WRECK_WORDS,
        "decoys": decoys,
        "mended_script": mended,
        "builder_links": {
            name: recipe_link(one.changed(dataset=dataset_name(case.seed))) for name, one in recipes.items() if may_open
        },
    }
