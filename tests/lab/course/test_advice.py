"""Every mend that the lab recommends is honest, and no worse than leaving the step out."""

from functools import cache

import numpy as np
import pytest

from leaklab.datasets.builtin import load_built_in
from leaklab.engine.blocks.boundaries import CrossValidate, Split
from leaklab.engine.blocks.encoders import Encoder, TargetEncode
from leaklab.engine.blocks.models import Logistic
from leaklab.engine.blocks.scalers import StandardScaler
from leaklab.engine.grid import candidates
from leaklab.engine.metrics import METRICS
from leaklab.engine.recipe import Recipe
from leaklab.engine.run import record_runs, run
from leaklab.errors import RecipeError
from leaklab.lab.course.built_in import CHALLENGES, EXERCISES
from leaklab.lab.course.challenges import HALF_MENDED
from leaklab.lab.course.lessons import LESSONS, presets
from leaklab.lab.jobs.runs import SplitJob

pytestmark = pytest.mark.slow

SPLITS = 20
STANDARD_ERRORS = 3
"""Among some thirty comparisons, luck alone reaches two."""
PLAIN, REST = TargetEncode(cross_fit=False), (StandardScaler(), Logistic())
MOVED_ONLY = presets.recipe("loans", Split(), PLAIN, *REST)
PLAIN_MEANS = {
    "above the folds": [PLAIN, CrossValidate()],
    "between the split and the folds": [Split(), PLAIN, CrossValidate(folds=2)],
    "refitted": [Split(), PLAIN.changed(on_test="refit")],
    "with no split": [PLAIN],
}


@cache
def _record(recipe_json):
    recipe = Recipe.model_validate_json(recipe_json)
    return record_runs([recipe], load_built_in(recipe.dataset))[0]


def record(recipe, splits=SPLITS):
    """A search costs a fit for each setting, so it gets fewer splits."""
    return _record(recipe.changed(splits=max(splits // len(candidates(recipe)), 1)).model_dump_json())


def without(recipe, step):
    """An encoder's text is left out with it."""
    dataset = load_built_in(recipe.dataset)
    features = recipe.features
    if isinstance(step, Encoder):
        features = [name for name in features or dataset.info.features if dataset.frame[name].dtype.kind in "iufb"]
    return recipe.changed(steps=[one for one in recipe.steps if one.block != step.block], features=features)


def is_worse_than_leaving_out(recipe, step):
    own = record(recipe)
    try:
        other = record(without(recipe, step)).scores.values
    except RecipeError:  # It cannot run without the step, so all that is left is to guess.
        other = [split.baseline for split in own.splits]
    losses = (np.array(other) - own.scores.values) * METRICS[own.outline.recipe.metric].sign
    return losses.mean() > STANDARD_ERRORS * losses.std() / np.sqrt(max(len(losses) - 1, 1)) + 1e-9


def check_mend(broken, mended):
    """The steps to answer for are those that were blamed, and any that reads the labels."""
    assert record(mended).findings == []
    blamed = {broken.steps[finding.step].block for finding in record(broken, 1).findings}
    for step in mended.steps:
        if step.kind not in ("boundary", "model") and (step.block in blamed or step.reads_labels):
            assert not is_worse_than_leaving_out(mended, step), step.title


def check_buttons_and_twin(broken):
    """Returns where the fix buttons lead, when they are pressed one after the other."""
    pressed = broken
    for _ in broken.steps:
        if findings := record(pressed, 1).findings:
            pressed = broken.changed(steps=findings[0].mended_steps)
    check_mend(broken, pressed)
    check_mend(broken, broken.changed(steps=run(broken.changed(splits=1), load_built_in(broken.dataset)).honest_steps))
    return pressed


def test_the_training_rows_plain_means_would_fail_this_test():
    assert record(MOVED_ONLY).findings == []
    with pytest.raises(AssertionError, match="Target encode"):
        check_mend(CHALLENGES["group-means"].recipe, MOVED_ONLY)


@pytest.mark.parametrize("challenge", CHALLENGES.values(), ids=list(CHALLENGES))
def test_a_challenges_mend(challenge):
    check_buttons_and_twin(challenge.recipe)


@pytest.mark.parametrize("exercise", [one for one in EXERCISES.values() if one.evidence], ids=lambda one: one.id)
def test_an_exercises_mend(exercise):
    check_mend(exercise.evidence[0].recipe, exercise.evidence[-1].recipe)


@pytest.mark.parametrize("steps", PLAIN_MEANS.values(), ids=list(PLAIN_MEANS))
def test_plain_means_are_cross_fitted_wherever_they_went_wrong(steps):
    pressed = check_buttons_and_twin(presets.recipe("loans", *steps, *REST))
    assert not any(step.keeps_own_label for step in pressed.steps)


@pytest.mark.parametrize("lesson", LESSONS.values(), ids=LESSONS)
def test_the_mend_of_each_mistake_in_a_lesson_and_its_questions(lesson):
    jobs = [job for job in lesson.controls().jobs().values() if isinstance(job, SplitJob)]
    shown = [lesson.controls().recipe(), *(recipe for job in jobs for recipe in job.recipes())]
    shown += [one.recipe for question in lesson.questions for one in question.evidence]
    for recipe in shown:
        if record(recipe, 1).findings:
            check_buttons_and_twin(recipe)
        else:
            assert not any(step.keeps_own_label for step in recipe.steps)


def test_moving_plain_means_is_half_of_their_challenge_and_the_builder_says_why():
    challenge, loans = CHALLENGES["group-means"], load_built_in("loans")
    broken, moved = (run(recipe.changed(splits=1), loans) for recipe in (challenge.recipe, MOVED_ONLY))
    assert broken.findings[0].fix == "Move it below the split, and cross-fit"
    assert challenge.unmet(moved, loans.info) == HALF_MENDED
    assert [note.step for note in moved.notes if note.code == "own_label"] == [1]
    assert moved.honest_steps == moved.recipe.steps


def test_a_teachers_challenge_may_keep_plain_means_that_were_in_an_honest_place():
    loans, early_scaler = load_built_in("loans"), presets.recipe("loans", StandardScaler(), Split(), PLAIN, Logistic())
    challenge = CHALLENGES["group-means"].model_copy(update={"recipe": early_scaler})
    assert challenge.unmet(run(MOVED_ONLY.changed(splits=1), loans), loans.info) is None
