"""Whether the test labels had a say in which model, or which settings, ended up being used."""

from collections import Counter
from collections.abc import Hashable
from itertools import zip_longest
from typing import NamedTuple

from leaklab.proving.movement import RunContrast
from leaklab.proving.recording import Line, ModelCall, Recording
from leaklab.words import shorten


class MovedChoice(NamedTuple):
    line: Line
    """Where the test rows were used to choose."""
    what: str
    made_before: int
    """The number of the first call that it bears on."""


def choice_by_test(contrast: RunContrast, last: ModelCall, answers_repeat: bool) -> MovedChoice | None:
    """`contrast` is with a whole run in which the test labels were changed. `last` is the last test on those rows."""
    first, second = contrast.first, contrast.second
    scorings = [call for call in first.calls if call.fits and call.outer.holds(contrast.changed)]
    before, after = _telling(first, contrast, last), _telling(second, contrast, last)
    if Counter(map(_use, before)) == Counter(map(_use, after)) and list(map(_use, before)) != list(map(_use, after)):
        # The same models in another order, as in a league table.
        return None
    for ours, theirs in zip_longest(before, after):
        if ours is None or (theirs is None and second.error):
            break
        earlier = Counter(call.lines for call in scorings if call.number < ours.number)
        what = _difference(ours, theirs)
        if what and earlier.total() > 1:
            return MovedChoice(earlier.most_common(1)[0][0][0], what, ours.number)
        if what or theirs is None or contrast.has_moved(ours.given):
            if ours.outer.holds(contrast.changed) and not what:
                continue
            return None
        if answers_repeat and first.answer(ours) != second.answer(theirs):
            fit = ours.fits[-1]
            if not fit.labels or contrast.has_moved(fit.labels):
                return None
            return MovedChoice(
                fit.line, "the fitted model's answers, though it was trained on the same rows", fit.number
            )
    return _threshold(contrast, last)


def _use(call: ModelCall) -> Hashable:
    return call.lines, call.model, *call.settings.values(), *(fit.key for fit in call.fits)


def _telling(run: Recording, contrast: RunContrast, last: ModelCall) -> list[ModelCall]:
    """The calls that must not differ. A model that learns from the changed rows may, but for a last fit's settings."""
    calls, is_after = [], False
    for call in run.calls:
        learns_from_them = any(fit.outer.holds(contrast.changed) for fit in call.fits or [call])
        if is_after and learns_from_them and (call.fits or call.in_search):
            break
        if is_after or not learns_from_them:
            calls.append(call)
        is_after |= call.key == last.key
    return calls


def _difference(ours: ModelCall, theirs: ModelCall | None) -> str | None:
    if theirs is None or ours.key != theirs.key:
        return "which models are fitted and tested"
    if ours.model != theirs.model:
        return f"the model, from {ours.model} to {theirs.model}"
    if [fit.key for fit in ours.fits] != [fit.key for fit in theirs.fits]:
        return "which of the fitted models is used"
    for name, value in ours.settings.items():
        if (other := theirs.settings.get(name, "")) != value:
            return f"the setting {name}, from {shorten(value, 30)} to {shorten(other, 30)}"
    return "which features are used" if ours.outer.layout != theirs.outer.layout else None


def _threshold(contrast: RunContrast, last: ModelCall) -> MovedChoice | None:
    """A comparison of the model's answers that comes out differently, though those answers are the same."""
    for stage in contrast.first.stages:
        if (
            stage.kind == "Compare"
            and stage.size == last.outer.size
            and stage.key in contrast.second.stage
            and contrast.has_moved(stage)
            and not any(map(contrast.has_moved, stage.parents))
            and any(earlier.learned and earlier.learned[0] == last.fits[-1].line for earlier in stage.history())
        ):
            return MovedChoice(stage.line, "the threshold that turns the model's answers into classes", last.number)
    return None
