import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from leaklab.datasets.builtin import load_built_in
from leaklab.engine.blocks.encoders import OneHot
from leaklab.engine.proof import prove
from leaklab.engine.run import run
from leaklab.errors import RecipeError
from leaklab.lab.course.built_in import CHALLENGES
from tests.support.building import block, codes, recipe, run_on
from tests.support.recipes import dataset_of, recipes, runnable

SCALER_GRID = block("cross_validate", folds=2, grid={"scaler": ["none", "standard_scaler"]})
BY_TIME = block("split", method="by_time")
TIME_FOLDS = block("cross_validate", method="by_time")
REACHES = {"rolling.reach": ["past", "centred"]}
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
    ("rare", ["smote", "split", "knn"], "resampled_before_split", 0),
    ("rare", ["split", "smote", "cross_validate", "knn"], "fit_outside_folds", 1),
    ("loans", [block("target_encode", cross_fit=False), "split", "logistic"], "fit_before_split", 0),
    ("penguins_full", [block("one_hot", on_test="skip"), "split", "tree"], "fit_before_split", 0),
    ("wine", [block("pca", on_test="refit"), "split", "knn"], "fit_before_split", 0),
    ("wine", [block("pca", on_test="skip"), "knn"], "scored_on_training_rows", 1),
    ("drift", [block("rolling", reach="present"), BY_TIME, "ridge"], "look_ahead", 0),
    ("drift", [BY_TIME, block("rolling", column="load", reach="centred"), "pca", "ridge"], "look_ahead", 1),
    ("drift", [BY_TIME, block("cross_validate", grid=REACHES), "rolling", "tree"], "look_ahead", 2),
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
    dataset = load_built_in(challenge.recipe.dataset)

    def mark(steps):
        return run(challenge.recipe.changed(steps=steps), dataset)

    broken = mark(challenge.recipe.steps)
    assert len(broken.findings) == 1
    assert "Not mended" in challenge.unmet(broken, dataset.info)
    assert challenge.unmet(mark(broken.findings[0].mended_steps), dataset.info) is None
    gutted = [step for step in broken.honest_steps if step.kind in ("boundary", "model")]
    gutted.insert(1, OneHot())
    assert "Keep" in challenge.unmet(mark(gutted), dataset.info)
    if challenge.id not in ("scaler-first", "scale-then-search"):
        assert broken.verdict.kind in ("looks_better", "worse")


SPLIT, NO_SCALER = block("split", method="stratified"), {"scaler": ["none"], "svm.C": [1, 10]}


@pytest.mark.parametrize(
    ("slug", "steps", "roles"),
    [
        ("scaler-first", [SPLIT, block("standard_scaler", with_mean=False, with_std=False), "knn"], {}),
        ("scaler-first", [SPLIT, block("robust_scaler", with_centering=False, with_scaling=False), "knn"], {}),
        ("scale-then-search", [SPLIT, block("cross_validate", grid=NO_SCALER), "minmax_scaler", "svm"], {}),
        ("scale-then-search", [SPLIT, block("cross_validate", grid={"svm.C": [1, 1]}), "minmax_scaler", "svm"], {}),
        ("select-first", ["split", block("select_k_best", k=20_000), "standard_scaler", "knn"], {}),
        ("same-patient", ["split", "standard_scaler", "knn"], {"subject": "test_1"}),
        ("group-means", ["split", "target_encode", "standard_scaler", "logistic"], {"features": ["debt"]}),
        ("look-ahead", [block("rolling", column="traded"), TIME_FOLDS, "impute", "standard_scaler", "ridge"], {}),
    ],
)
def test_a_challenge_is_not_passed_by_putting_a_block_out_of_work(slug, steps, roles):
    challenge = CHALLENGES[slug]
    name = challenge.recipe.dataset
    assert "Keep" in challenge.unmet(run_on(name, *steps, splits=1, **roles), load_built_in(name).info)


@pytest.mark.parametrize(("dataset", "advice"), [("drift", "Use “by time”"), ("tips", "Use “random”")])
def test_a_refused_method_is_not_replaced_by_a_mistake(dataset, advice):
    with pytest.raises(RecipeError, match=advice):
        run_on(dataset, block("split", method="stratified"), "one_hot", "ridge")


@settings(max_examples=30)
@given(recipes())
def test_every_mend_runs_and_leaves_fewer_mistakes(drawn):
    result = runnable(run, drawn, dataset_of(drawn))
    for finding in result.findings:
        mended = run(drawn.changed(steps=finding.mended_steps), dataset_of(drawn))
        assert codes(mended.findings).count(finding.code) < codes(result.findings).count(finding.code)


@settings(max_examples=30)
@given(recipes(), st.sampled_from(["value", "label"]))
def test_no_learned_number_of_an_honest_pipeline_moves(drawn, change):
    dataset = dataset_of(drawn)
    twin = drawn.changed(steps=runnable(run, drawn, dataset).honest_steps)
    proof = runnable(prove, twin, dataset, change, 0, None, None)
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
    ("dataset", "steps", "change"),
    [
        ("drift", [block("rolling", reach="present"), BY_TIME, "ridge"], "label"),
        ("drift", [block("rolling", column="hours_run", reach="centred"), BY_TIME, "ridge"], "value"),
        ("loans", [block("target_encode", cross_fit=False), "split", block("boosting", max_iter=3)], "label"),
        ("rare", ["smote", "split", "ridge"], "label"),
    ],
)
def test_a_proof_shows_a_window_a_group_mean_and_smote(dataset, steps, change):
    assert prove(recipe(dataset, *steps), load_built_in(dataset), change, 0, None, None).steps[0].moved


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
