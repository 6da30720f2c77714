"""Any valid mend counts, and wrecking does not."""

from functools import cache

import pytest

from leaklab.engine.blocks.boundaries import CrossValidate
from leaklab.engine.blocks.models import Tree
from leaklab.engine.blocks.rolling import Rolling
from leaklab.lab.cases.answers import CheckedAnswer, Pipeline
from leaklab.lab.cases.case import case_of
from leaklab.lab.cases.marking import Marker
from leaklab.lab.cases.rows import case_dataset
from tests.lab.cases.finding import case_with
from tests.lab.cases.simulation import play


@cache
def marker(seed):
    return Marker(case_of(seed), case_dataset(seed))


def grade(case, recipe, faults=None):
    return play(marker(case.seed), case.planted if faults is None else faults, recipe)


def swapped(recipe, name, *new):
    return recipe.changed(steps=[one for step in recipe.steps for one in (new if step.block == name else [step])])


def mends(case, recipe):
    graded = grade(case, recipe)
    return not graded.unmended and not graded.brought_in


def test_mends_that_differ_from_the_lab_s_own_count():
    people = case_with("subjects", text=None)
    assert mends(people, swapped(people.theirs, "split", CrossValidate(folds=3, method="by_subject")))
    rare = case_with("resampling", has_gaps=True)
    assert mends(rare, swapped(rare.theirs, "oversample"))
    means = case_with("group_means")
    assert mends(means, swapped(means.theirs, "target_encode").changed(without=[means.story.codes.name]))
    late = case_with("late_column", where=lambda case: case.story.key_role == "time")
    yesterday = Rolling(column=late.setting.strong.name, window=1)
    assert mends(late, swapped(late.mended, "rolling", yesterday))
    assert not mends(late, swapped(late.mended, "rolling", yesterday.changed(reach="present")))


def test_what_only_looks_like_a_mend_does_not_count():
    people = case_with("subjects", text="words")
    assert not mends(people, people.mended.changed(subject=people.setting.weak.name))
    days = case_with("time", text=None)
    assert not mends(days, swapped(days.theirs, "split", CrossValidate(folds=2, method="in_order")))


def test_deleting_steps_or_columns_mends_nothing():
    case = case_with("late_column", "refit", text=None, products=None, resampler=None, window=None)
    mended, split = case.mended, case.mended.sections.split
    wrecks = {
        "no_steps": mended.changed(steps=[split, Tree(max_depth=4)]),
        "few_columns": mended.changed(features=mended.features[:2]),
        "no_test": swapped(mended, "split"),
        "small_test": swapped(mended, "split", split.changed(test_size=0.01)),
        "no_skill": mended.changed(steps=[*mended.steps[:-1], Tree(min_samples_leaf=1000)]),
    }
    for why, recipe in wrecks.items():
        graded = grade(case, recipe)
        assert (graded.wrecked, graded.unmended, graded.points.mending) == (why, case.planted, 0)


def test_dropping_the_decoy_costs_as_much_as_accusing_it():
    case = case_of(35975)
    hedged = case.mended.changed(without=[case.setting.strong.name])
    silent, accusing = grade(case, hedged, []), grade(case, hedged, ["target_proxy"])
    assert (case.planted, silent.sound_column) == ([], case.setting.strong.name)
    assert (silent.points.penalties, accusing.points.penalties, grade(case, case.mended).points.penalties) == (
        -0.25,
        -0.25,
        0,
    )


def test_the_parts_of_the_mark():
    case = case_with("late_column", "copies", where=lambda case: case.setting.unused)
    half = case.pipeline(["copies"])
    points = grade(case, half, ["duplicate_rows", "look_ahead"]).points
    assert (points.naming, points.mending, points.penalties) == (0.225, 0.225, -0.25)
    delivered = grade(case, case.mended).yours.delivered
    answers = (
        CheckedAnswer(faults=case.planted, pipeline=Pipeline(recipe=case.mended), forecast=delivered - miss)
        for miss in (0.02, 0.075, 0.2)
    )
    assert [marker(case.seed).grade(answer).mark for answer in answers] == [1, 0.95, 0.9]


def test_a_sound_pipelines_own_score_is_a_right_forecast():
    graded = grade(case_of(26), case_of(26).theirs)
    assert abs(graded.yours.shortfall) > 0.12 and graded.mark == 1


def test_the_reveals_group_means_are_cross_fitted_and_do_no_harm():
    cases = [case for case in map(case_of, range(150)) if case.faults == ("group_means",)][:4]
    gains = []
    for case in cases:
        without = swapped(case.solution, "target_encode").changed(without=[case.story.codes.name])
        plain, crossed, none = (
            marker(case.seed).put_to_use(one)[1].delivered for one in (case.mended, case.solution, without)
        )
        gains.append((crossed - plain, crossed - none))
    assert min(map(sum, zip(*gains, strict=True))) > -0.01 * len(cases) < 0


def test_a_clean_case_wants_no_accusation_and_no_new_fault():
    case = case_with(where=lambda case: case.setting.unused)
    assert grade(case, case.theirs).mark >= 0.9
    assert grade(case, case.theirs, ["target_proxy"]).mark <= 0.3
    worse = grade(case, case.theirs.changed(features=[*case.theirs.features, case.setting.unused.name]))
    assert worse.brought_in == ["target_proxy"]
    assert worse.mark <= 0.3


def test_each_fault_is_priced_by_itself():
    case = case_with("early_step", "late_column", text=None, has_gaps=None)
    answer = CheckedAnswer(faults=(), pipeline=Pipeline(recipe=case.theirs), forecast=0.5)
    early, late = marker(case.seed).mark(answer).faults
    assert early.costs_nothing
    assert late.cost > 0.08
    assert case.setting.strong.name in late.explanation


def test_a_pipeline_that_cannot_take_an_empty_column_delivers_a_guess():
    case = case_with("late_column", text=None, has_gaps=None, window=None, resampler=None, products=None, where=knn)
    graded = grade(case, swapped(case.theirs, "impute"))
    assert graded.yours.stopped_at == "k nearest neighbours"
    assert graded.yours.delivered == pytest.approx(marker(case.seed).put_to_use(case.theirs)[0].baseline, abs=0.07)


def knn(case):
    return case.setting.model.block == "knn"
