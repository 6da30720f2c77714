"""Figures measured with plain scikit-learn, as they come out of the API."""

import pytest

from tests.support.building import block, body

DECADES = [0.001, 0.01, 0.1, 1, 10, 100]
FIVE_WAYS = {
    "penguins": [(0.9612, 0.9869), (0.9612, 0.9869), (0.9709, 0.9854), (0.7864, 0.7786), (0.4369, 0.4369)],
    "cancer": [(0.9720, 0.9717), (0.9720, 0.9717), (0.9091, 0.9465), (0.4126, 0.3734), (0.6294, 0.6266)],
}


def first_and_mean(result):
    return round(result["splits"][0]["score"], 4), round(result["mean"], 4)


def post(http, *parts, **fields):
    return http.post("/api/v1/runs", json=body(*parts, **fields)).raise_for_status().json()


@pytest.mark.parametrize(
    ("lab", "grouped", "sizes"), [("penguins", "by_group", (239, 103)), ("cancer", "by_class", (426, 143))]
)
def test_the_five_ways(http, lab, grouped, sizes):
    rows = http.get(f"/api/v1/experiments/{lab}/comparison").json()["rows"]
    assert [first_and_mean(row) for row in rows] == FIVE_WAYS[lab]
    assert [row["fit_on"] for row in rows] == ["train", "all", "test", "test", "test"]
    assert [row["arrival"] for row in rows] == ["all_at_once"] * 3 + [grouped, "one_at_a_time"]
    assert (rows[0]["splits"][0]["n_train"], rows[0]["splits"][0]["n_test"]) == sizes
    for row in rows:
        alone = http.get(f"/api/v1/experiments/{lab}", params={name: row[name] for name in ("fit_on", "arrival")})
        assert alone.json() == row


@pytest.mark.parametrize(("lab", "expected"), [("penguins", (0.7670, 0.7660)), ("cancer", (0.9371, 0.9094))])
def test_no_scaler(http, lab, expected):
    assert first_and_mean(http.get(f"/api/v1/experiments/{lab}?fit_on=none").json()) == expected


def test_penguins_by_island(http):
    result = http.get("/api/v1/experiments/penguins?fit_on=test&arrival=by_group").json()
    first = result["splits"][0]
    assert (round(first["baseline"], 4), first["changed"], result["baseline_label"]) == (0.4369, 23, "Adelie")
    assert [(finding["code"], finding["step"]) for finding in result["findings"]] == [("refit_on_test", 1)]
    assert "7 of 16" in http.get("/labs/penguins?fit_on=test&arrival=by_group").text


@pytest.mark.parametrize(("scaler", "splits_changed"), [("standard", 0), ("minmax", 5)])
def test_fitting_on_all_rows_barely_matters(http, scaler, splits_changed):
    result = http.get(f"/api/v1/experiments/penguins?fit_on=all&seed=0&splits=50&scaler={scaler}").json()
    assert sum(split["changed"] > 0 for split in result["splits"]) == splits_changed
    assert [finding["code"] for finding in result["findings"]] == ["fit_before_split"]


def test_cross_validation_on_the_training_penguins(http):
    split = block("split", method="stratified", test_size=0.3)
    result = post(http, "penguins", split, "cross_validate", "standard_scaler", "knn", seed=1, splits=1)
    assert round(result["splits"][0]["cv_score"], 4) == 0.9832


def test_selection_makes_a_model_out_of_noise(http):
    result = post(http, "noise", block("select_k_best", k=25), "split", "standard_scaler", "logistic")
    assert (round(result["mean"], 3), round(result["honest_mean"], 3)) == (0.849, 0.485)
    assert result["verdict"]["kind"] == "looks_better"
    assert result["rows_seen"][0] | {"train": 150, "test": 50} == result["rows_seen"][0]


def test_the_grid_search_agrees_inside_and_outside_the_folds(http):
    search = block("cross_validate", grid={"svm.C": DECADES, "svm.gamma": DECADES})
    result = post(http, "cancer", "split", "minmax_scaler", search, "svm", splits=1)
    first = result["splits"][0]
    assert first["best_params"] == {"svm.C": 1, "svm.gamma": 1}
    assert [round(first[name], 4) for name in ("cv_score", "honest_cv_score", "score", "honest_score")] == [
        0.9812,
        0.9812,
        0.972,
        0.972,
    ]
    assert [finding["code"] for finding in result["findings"]] == ["fit_outside_folds"]


def test_wine_in_two_directions(http):
    steps = block("split", test_size=0.3), "standard_scaler", block("pca", n_components=2), "logistic"
    assert round(post(http, "wine", *steps, seed=42, splits=1)["mean"], 4) == 0.9630
