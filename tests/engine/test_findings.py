import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from leaklab.course.challenges import CHALLENGES
from leaklab.datasets.builtin import load_built_in
from leaklab.engine.errors import RecipeError
from leaklab.engine.proof import prove
from leaklab.engine.run import run
from leaklab.engine.twin import honest_twin
from tests.building import block, codes, recipe, run_on
from tests.recipes import dataset_of, recipes

SCALER_GRID = block("cross_validate", folds=2, grid={"scaler": ["none", "standard_scaler"]})
MISTAKES = [
    ("wine", ["standard_scaler", "split", "knn"], "fit_before_split", 0),
    ("wine", ["split", "standard_scaler", "cross_validate", "knn"], "fit_outside_folds", 1),
    ("wine", ["standard_scaler", "cross_validate", "knn"], "fit_outside_folds", 0),
    ("wine", ["split", block("standard_scaler", on_test="refit"), "knn"], "refit_on_test", 1),
    ("wine", ["split", block("standard_scaler", on_test="skip"), "knn"], "test_not_transformed", 1),
    ("wine", ["split", SCALER_GRID, block("standard_scaler", on_test="skip"), "knn"], "test_not_transformed", 2),
    ("wine", ["standard_scaler", "knn"], "scored_on_training_rows", 1),
    ("wine", ["knn", "split"], "scored_on_training_rows", 0),
    ("rare", ["oversample", "split", "standard_scaler", "knn"], "resampled_before_split", 0),
    ("patients", ["split", "knn"], "subject_overlap", 0),
    ("patients", ["cross_validate", "knn"], "subject_overlap", 0),
    ("drift", ["split", "ridge"], "time_shuffled", 0),
    ("drift", ["cross_validate", "ridge"], "time_shuffled", 0),
    ("tclab", ["scale_target", "split", "ridge"], "fit_before_split", 0),
]


@pytest.mark.parametrize(("dataset", "steps", "code", "at"), MISTAKES)
def test_a_mistake_is_named_and_its_mend_is_honest(dataset, steps, code, at):
    result = run_on(dataset, *steps, splits=2)
    assert [(finding.code, finding.step) for finding in result.findings] == [(code, at)]
    mended = run_on(dataset, *result.findings[0].mended_steps, splits=2)
    assert (mended.findings, mended.verdict.kind, mended.mean) == ([], "honest", result.honest_mean)


@pytest.mark.parametrize("learns_nothing", ["polynomial", "one_hot"])
def test_a_block_that_learns_nothing_cannot_leak(learns_nothing):
    result = run_on("penguins", learns_nothing, "split", "knn", splits=1)
    assert (result.findings, result.rows_seen[0].test) == ([], 0)


def test_rows_seen_are_counted_for_each_step():
    steps = "impute", "split", "standard_scaler", "cross_validate", block("minmax_scaler", on_test="refit"), "knn"
    result = run_on("penguins", *steps, splits=1, arrival={"mode": "by_group"})
    seen = [(one.train, one.test, one.validation, one.refits) for one in result.rows_seen]
    assert seen == [(256, 86, 52, 0), (256, 0, 52, 0), (256, 86, 0, 3), (256, 0, 0, 0)]


def test_changed_is_null_when_the_test_rows_differ():
    result = run_on("patients", "split", "knn", splits=2)
    assert [split.changed for split in result.splits] == [None, None]


def test_folds_are_the_splits_when_there_is_no_split():
    result = run_on("wine", block("cross_validate", folds=3), "knn")
    assert [split.fold for split in result.splits] == [0, 1, 2]
    assert sum(split.n_test for split in result.splits) == 178


@pytest.mark.parametrize("challenge", CHALLENGES.values(), ids=list(CHALLENGES))
def test_a_challenge_passes_only_when_mended(challenge):
    def mark(steps):
        return run(challenge.recipe.changed(steps=steps), load_built_in(challenge.recipe.dataset))

    broken = mark(challenge.recipe.steps)
    assert len(broken.findings) == 1
    assert "Not mended" in challenge.unmet(broken)
    assert challenge.unmet(mark(broken.findings[0].mended_steps)) is None
    gutted = [step for step in broken.honest_steps if step.kind in ("boundary", "model")]
    assert "Keep" in challenge.unmet(mark(gutted))
    if challenge.slug not in ("scaler-first", "scale-then-search"):
        assert broken.verdict.kind in ("looks_better", "worse")


@settings(max_examples=30)
@given(recipes(), st.sampled_from(["value", "label"]))
def test_no_learned_number_of_an_honest_pipeline_moves(drawn, change):
    dataset = dataset_of(drawn)
    try:
        proof = prove(honest_twin(drawn), dataset, change, 0, None, None)
    except RecipeError:
        return
    assert [step.examples for step in proof.steps if step.moved] == []


@pytest.mark.parametrize(
    ("steps", "change", "moved"),
    [
        (["minmax_scaler", "split", "knn"], "value", [True, True]),
        (["minmax_scaler", "split", "knn"], "label", [False, False]),
        (["select_k_best", block("split", method="stratified"), "ridge"], "label", [True, False]),
        (["split", block("standard_scaler", on_test="refit"), "knn"], "value", [True, False]),
    ],
)
def test_a_leak_moves_learned_numbers(steps, change, moved):
    proof = prove(recipe("penguins", *steps), load_built_in("penguins"), change, 0, None, None)
    assert [step.moved > 0 for step in proof.steps] == moved


@pytest.mark.parametrize(
    ("order", "moves"), [(["minmax_scaler", "cross_validate"], True), (["cross_validate", "minmax_scaler"], False)]
)
def test_a_leak_into_the_folds_moves_learned_numbers(order, moves):
    proof = prove(
        recipe("penguins", "split", *order, "knn"), load_built_in("penguins"), "value", 0, None, None, in_fold=True
    )
    assert any(step.moved for step in proof.steps) == moves


def test_a_fit_that_does_not_converge_is_a_note():
    result = run_on("cancer", "split", "logistic", splits=1)
    assert (codes(result.notes), result.findings) == (["not_converged"], [])
