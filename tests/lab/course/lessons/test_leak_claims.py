"""What lessons 4 to 8 say about their results, checked against runs."""

import html
import re
from dataclasses import replace
from statistics import fmean

import numpy as np
import pytest
from pytest import approx

from leaklab.datasets.builtin import load_built_in
from leaklab.datasets.describe import describe
from leaklab.engine.blocks.boundaries import CrossValidate, Split
from leaklab.engine.blocks.models import Logistic
from leaklab.engine.blocks.prepare import SelectKBest
from leaklab.engine.blocks.scalers import MinMaxScaler, StandardScaler
from leaklab.engine.one_column import fit_column
from leaklab.engine.run import open_split, run_many
from leaklab.lab.course.lessons import presets
from leaklab.lab.course.lessons.scaling_the_target import BOTH, INPUTS, RAW

pytestmark = pytest.mark.slow


def scores(result):
    return [split.score for split in result.splits]


def test_the_five_ways_and_the_lucky_penguin(results):
    ways = results("whose-numbers").ways.rows
    assert [way.mean for way in ways] == approx([0.9869, 0.9869, 0.9854, 0.7786, 0.4369], abs=1e-4)
    assert (scores(ways[2])[0] - scores(ways[0])[0]) * ways[0].splits[0].n_test == approx(1)


def test_small_batches_show_what_large_ones_hide(results):
    found = results("whose-numbers")
    means = {point.size: point.mean for point in found.curve.points}
    assert means[1] < means[2] < means[4] < means[8] < means[21] < found.curve.honest_mean
    assert found.curve.honest_mean - means[103] < 0.005
    assert found.batch.points[0] in found.curve.points


def test_an_honest_answer_does_not_depend_on_the_company():
    alone, together = (
        open_split(presets.penguins("train", mode), load_built_in("penguins"))
        for mode in ("one_at_a_time", "all_at_once")
    )
    assert alone.predicted.tolist() == together.predicted.tolist()


def test_scaled_by_itself_every_penguin_is_the_same(results):
    small = {"bill_length": 36, "bill_depth": 19, "flipper_length": 180, "body_mass": 3200}
    honest = [results("whose-numbers", **penguin).vote for penguin in ({}, small)]
    alone = [results("whose-numbers", fit_on="itself", **penguin).vote for penguin in ({}, small)]
    assert [vote.classes[vote.answer] for vote in honest] == ["Gentoo", "Adelie"]
    assert honest[0].row.scaled == approx(
        (np.array(honest[0].row.measured) - honest[0].learned["mean"]) / honest[0].learned["spread"]
    )
    assert all(vote.row.scaled == [0] * 4 and vote.learned["spread"] == [1] * 4 for vote in alone)
    assert alone[0].answer == alone[1].answer
    assert results("whose-numbers", way=5).opened.collapsed


def test_each_island_has_its_own_mix_and_is_known_from_training(results):
    islands = results("whose-numbers", way=4).opened.batches
    assert len({tuple(island.classes) for island in islands}) == 3
    assert min(island.rows for island in islands) == 16
    trial = open_split(presets.penguins(), load_built_in("penguins"))
    assert len(set(trial.table.group_of[trial.train.ids])) == 3


@pytest.mark.parametrize("tumour", [1, 2, 143])
def test_a_row_goes_through_the_training_numbers_to_a_side_of_the_border(results, tumour):
    journey = results("part-of-the-model", tumour=tumour).journey
    for feature in journey.features:
        assert feature.scaled == approx((feature.measured - feature.smallest) / (feature.largest - feature.smallest))
    assert journey.answer == (journey.border_distance > 0)
    assert journey.accuracy == approx(0.9720, abs=1e-4)


def test_without_its_scaler_the_model_gives_one_answer(results):
    journey = results("part-of-the-model", on_test="skip").journey
    assert all(feature.scaled == feature.measured for feature in journey.features)
    assert journey.one_answer and journey.answer != journey.truth
    assert not results("part-of-the-model").journey.one_answer


@pytest.mark.parametrize("scaler", ["outside", "inside"])
def test_both_searches_agree_though_only_one_keeps_its_folds_apart(results, scaler):
    found = results("part-of-the-model", scaler=scaler)
    split, folds = found.search.splits[0], found.folds.folds
    assert split.best_params == {"svm.C": 1, "svm.gamma": 1}
    assert split.best_params == max(found.search.grid_scores, key=lambda tried: tried.cv_score).params
    assert (split.cv_score, split.score) == approx((0.9812, 0.9720), abs=1e-4)
    assert sorted(row for fold in folds for row in fold.held_back) == list(range(426))
    assert [fold.seen_held_back for fold in folds] == [len(fold.held_back) * (scaler == "outside") for fold in folds]
    assert folds[0].seen_held_back == found.search.rows_seen[0].validation
    assert [finding.code for finding in found.search.findings] == ["fit_outside_folds"] * (scaler == "outside")


def test_selection_outside_the_folds_is_a_huge_leak():
    steps = Split(), SelectKBest(k=25), CrossValidate(), Logistic()
    recipe = presets.recipe("noise", *steps, splits=1, features=presets.noise_columns(2500))
    (result,) = run_many([recipe], load_built_in("noise"))
    assert result.cv_mean > result.honest_cv_mean + 0.2


def test_the_search_picks_the_scaler_with_the_best_fold_score(results):
    search = results("part-of-the-model").scaler_search
    assert search.splits[0].best_params == max(search.grid_scores, key=lambda tried: tried.cv_score).params
    assert not search.findings
    other = results("part-of-the-model", seed=1).scaler_search
    assert other.splits[0].best_params["scaler"] != search.splits[0].best_params["scaler"]
    best = [
        max(tried.cv_score for tried in search.grid_scores if tried.params["scaler"] == f"{name}_scaler")
        for name in ("minmax", "standard", "robust")
    ]
    assert max(best) - min(best) < 0.02


@pytest.mark.parametrize("scaler", ["standard", "minmax"])
def test_a_value_goes_there_and_back(results, scaler):
    trip = results("scaling-the-target", scaler=scaler).trip
    assert trip.scaled == approx(trip.a * (28 - trip.b))
    assert trip.back == approx(28)
    assert sum(trip.before.counts) == 480


def test_a_and_b_by_their_names_in_scikit_learn():
    standard, minmax = (fit_column(scaler, [20, 22, 30], "T2") for scaler in (StandardScaler(), MinMaxScaler()))
    first, second = standard.fitted.estimator, minmax.fitted.estimator
    assert standard.scale(25) == approx(1 / first.scale_ * (25 - first.mean_))
    assert minmax.scale(25) == approx(second.scale_ * (25 - second.data_min_))
    assert minmax.scale(25) != approx(second.scale_ * (25 - second.min_))


def test_the_network_needs_scaled_inputs_or_luck(results):
    raw, inputs, both = map(scores, results("scaling-the-target").seeds.rows)
    assert len(raw) == 8
    assert sum(score < 0.3 for score in raw) > 4 and max(raw) > 0.9
    assert min(inputs + both) > 0.98
    assert abs(fmean(both) - fmean(inputs)) < 0.01


def test_the_lucky_network_does_not_depend_on_rounding():
    heater = load_built_in("tclab")
    expected = scores(run_many([RAW], heater)[0])
    for nudge in (1 + 1e-15, 1 - 1e-15):
        nudged = replace(heater, frame=heater.frame.assign(T1=heater.frame["T1"] * nudge))
        assert scores(run_many([RAW], nudged)[0]) == approx(expected, abs=0.02)


def test_large_inputs_push_the_units_to_their_limits():
    heater = load_built_in("tclab")
    trial = open_split(RAW, heater)
    network = trial.model.fitted.estimator
    assert heater.frame[["Q1", "T1", "T2"]].stack().between(0, 100).all()
    assert (abs(np.tanh(trial.train.X @ network.coefs_[0] + network.intercepts_[0])) > 0.99).mean() > 0.5


@pytest.mark.parametrize("factor", [1e5, 1e-5])
def test_a_huge_or_tiny_target_needs_its_scaler(factor):
    frame = load_built_in("tclab").frame
    dataset = describe(
        frame.assign(T2=frame["T2"] * factor), id="tclab", target="T2", features=["Q1", "T1"], task="regression"
    )
    inputs, both = run_many([recipe.changed(splits=2) for recipe in (INPUTS, BOTH)], dataset)
    assert inputs.mean < 0.9 and both.mean > 0.98


def test_answers_that_are_not_scaled_back_are_far_off(results):
    assert results("scaling-the-target").scaled.mean_error < 0.2
    assert results("scaling-the-target", scaled="not_back").scaled.mean_error > 20


def test_selection_makes_a_model_out_of_noise(results):
    noise = results("large-leaks").noise
    assert (noise.mean, noise.honest_mean) == approx((0.849, 0.485), abs=5e-4)
    assert (len(noise.recipe.features), noise.splits[0].n_train + noise.splits[0].n_test) == (10_000, 200)


def test_the_gap_grows_with_few_rows_and_many_columns_but_not_for_a_scaler(results):
    gaps = results("large-leaks").map
    scaler = [cell.scaler.gap for cell in gaps.cells]
    assert -0.07 < min(scaler) < 0 < max(scaler) < 0.07
    ranked = sorted(gaps.cells, key=lambda cell: cell.selection.gap)
    assert (ranked[0].rows, ranked[0].columns) == (200, 20)
    assert ranked[-1].rows == 25 and ranked[-1].columns >= 500 and ranked[-1].selection.gap > 0.4


def test_copies_raise_the_score_on_noise(results):
    half, every = results("beyond-pipelines"), results("beyond-pipelines", copied=100)
    assert half.no_copies.twins == 0 < half.copies.twins < every.copies.twins
    assert fmean(half.no_copies.scores) == approx(0.5, abs=0.06)
    assert 0.65 < fmean(half.copies.scores) < fmean(every.copies.scores)


def test_familiar_patients_make_the_test_too_easy(results):
    by_row, by_patient = results("beyond-pipelines"), results("beyond-pipelines", patients="by_subject")
    assert np.bincount(by_row.patient_rows.subjects).tolist() == [6] * 60
    assert by_row.patient_rows.shared_subjects > 40 and by_patient.patient_rows.shared_subjects == 0
    assert by_row.patients.mean > by_row.patients.honest_mean + 0.15


def test_the_future_is_harder_than_a_gap(results):
    shuffled, in_order = results("beyond-pipelines"), results("beyond-pipelines", days="by_time")
    assert in_order.day_rows.test_rows == list(range(300, 400))
    assert in_order.day_rows.score == approx(shuffled.days.honest_mean)
    assert in_order.day_rows.mean_error > 1.5 * shuffled.day_rows.mean_error


def test_hindsight_and_luck_flatter_a_pipeline_that_has_no_finding(results):
    found = results("beyond-pipelines")
    without, with_pills = found.pills.rows
    assert with_pills.mean > without.mean + 0.15
    assert max(scores(found.seeds)) > found.seeds.mean + 0.1
    assert without.recipe.steps[-1] != found.patients.recipe.steps[-1]
    assert not with_pills.findings and not found.seeds.findings


def test_the_link_to_missed_cancers_opens_on_more_misses_than_the_honest_way(http):
    link = re.search(r'href="([^"]+)">(?:(?!href).)+Count the cancers', http.get("/lessons/part-of-the-model").text)[1]
    wrong, honest = re.findall(r"misses <b[^>]*>(\d+)", http.get(html.unescape(link)).text)
    assert int(wrong) > 2 * int(honest)


def test_a_single_seed_is_not_called_the_best(http):
    assert "Nothing was picked" in http.get("/lessons/beyond-pipelines?tries=1").text
