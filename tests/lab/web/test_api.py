import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from leaklab.datasets.builtin import BUILT_IN
from leaklab.engine.blocks import BLOCKS
from tests.support.building import block, body

WINE = body("wine", "split", "knn", splits=2)


def problem(response, status=422):
    assert (response.status_code, response.headers["content-type"]) == (status, "application/problem+json")
    return response.json()


@pytest.mark.parametrize(
    ("query", "field", "words"),
    [
        ("penguins?fit_on=both", "fit_on", "cannot be both. Use train, all, test or none"),
        ("penguins?splits=201", "splits", "201. Use a whole number from 1 to 200"),
        ("penguins?seed=abc", "seed", "abc"),
        ("penguins?seed=4294967290", "seed", "0 to 4294967276"),
        ("penguins?batch_size=0", "batch_size", "1 or more"),
        ("penguins?colour=red", "colour", "fit_on"),
        ("penguins/comparison?fit_on=all", "fit_on", "not known"),
        ("cancer?arrival=by_group", "arrival", "no group"),
    ],
)
def test_a_wrong_parameter_is_named(http, query, field, words):
    answer = problem(http.get(f"/api/v1/experiments/{query}"))
    assert answer["errors"][0]["field"] == field
    assert words in answer["detail"]


@pytest.mark.parametrize(
    ("change", "field", "words"),
    [
        ({"steps": [block("lasso")]}, "steps.0.block", "lasso. Use boosting, cross_validate"),
        ({"steps": [block("knn", n_neighbors=0)]}, "steps.0.n_neighbors", "from 1 to 200"),
        ({"steps": [block("knn", k=3)]}, "steps.0.k", "n_neighbors"),
        ({"steps": [block("svm", gamma="big")]}, "steps.0.gamma", "scale or auto, or a number"),
        ({"steps": [block("svm", C=float("nan"))]}, "steps.0.C", "nan"),
        ({"steps": [block("minmax_scaler", feature_range=[1, 0])]}, "steps.0.feature_range", "low end"),
        ({"steps": [block("knn")] * 17}, "steps", "at most 16"),
        ({"arrival": {"mode": "by_air"}}, "arrival.mode", "one_at_a_time"),
        ({"features": ["colour"]}, "features", "alcohol"),
        ({"target": "\ud800"}, "target", "target cannot be"),
        ({"steps": [block("cross_validate", grid={"knn.weights": ["\ud800"]}), block("knn")]}, "steps.0.grid", "grid"),
        ({"steps": [block("knn", n_neighbors=True)]}, "steps.0.n_neighbors", "cannot be true"),
        ({"arrival": "by_group"}, "arrival", "with mode and batch_size"),
        ({"metric": "r2"}, "metric", "accuracy"),
        ({"sede": 1}, "sede", "seed"),
        (
            {"steps": [block("split"), block("forest", n_estimators=500)], "splits": 200},
            "splits",
            "fewer splits (now 200)",
        ),
    ],
)
def test_a_wrong_recipe_is_named(http, change, field, words):
    sent = json.dumps(WINE | change)
    answer = problem(http.post("/api/v1/runs", content=sent, headers={"content-type": "application/json"}))
    assert answer["errors"][0]["field"] == field
    assert words in answer["detail"]


@pytest.mark.parametrize(
    "content", [b"", b"{", b"[]", b"null", b'{"dataset": "\\ud800", "steps": []}', b'{"\\ud800": 1}']
)
def test_a_broken_body_is_a_problem(http, content):
    assert problem(http.post("/api/v1/runs", content=content, headers={"content-type": "application/json"}))["detail"]


def test_unknown_names_and_oversized_bodies(http):
    assert "penguins or cancer" in problem(http.get("/api/v1/experiments/owls"), 404)["detail"]
    assert "owls" in problem(http.post("/api/v1/runs", json=WINE | {"dataset": "owls"}), 404)["detail"]
    assert problem(http.get("/api/v1/nothing"), 404)["title"] == "Not Found"
    assert "takes none" in problem(http.get("/api/v1/blocks?x=1"))["detail"]
    assert "1 MB" in problem(http.post("/api/v1/runs", content=b" " * 1_100_000), 413)["detail"]
    assert "1 MB" in problem(http.post("/api/v1/runs", content=iter([b" " * 600_000] * 2)), 413)["detail"]


def test_a_results_recipe_is_filled_in_and_runs_again(http):
    result = http.post("/api/v1/runs", json=WINE).json()
    assert (result["recipe"]["target"], result["recipe"]["steps"][1]["n_neighbors"]) == ("target", 5)
    assert http.post("/api/v1/runs", json=result["recipe"]).json() == result


def test_the_catalogue(http):
    datasets = {entry["id"]: entry for entry in http.get("/api/v1/datasets").json()}
    assert list(datasets) == list(BUILT_IN)
    assert (datasets["penguins"]["rows"], datasets["noise"]["n_features"]) == (342, 10_000)
    blocks = {entry["block"]: entry for entry in http.get("/api/v1/blocks").json()}
    assert list(blocks) == list(BLOCKS)
    assert blocks["knn"]["parameters"]["n_neighbors"]["default"] == 5


@pytest.mark.parametrize("path", ["/api/v1/experiments/penguins", "/labs/cancer", "/static/css/base.css"])
def test_an_etag_spares_the_body(http, path):
    first = http.get(path)
    again = http.get(path, headers={"If-None-Match": first.headers["etag"]})
    assert (again.status_code, again.content) == (304, b"")
    assert http.get(path, headers={"Accept-Encoding": "identity"}).content == first.content
    assert http.head(path).status_code == 200


def test_a_run_streams_its_progress(http):
    slow = body("wine", "split", block("forest", n_estimators=60), splits=12)
    events = [event.split("\n") for event in http.post("/api/v1/runs/stream", json=slow).text.strip().split("\n\n")]
    assert [event[0] for event in events] == ["event: progress"] * (len(events) - 1) + ["event: result"]
    assert json.loads(events[-1][1].removeprefix("data: ")) == http.post("/api/v1/runs", json=slow).json()


def test_exports_download(http):
    script = http.post("/api/v1/exports/script", json=body("tips", "split", "one_hot", "ridge"))
    address = next(word for word in script.text.split() if word.startswith("http://"))
    assert http.get(address).text.startswith('"total_bill",')
    assert http.post("/api/v1/exports/notebook", json=WINE).json()["nbformat"] == 4
    assert (
        http.get("/download/script", params={"recipe": json.dumps(WINE)}).text
        == http.post("/api/v1/exports/script", json=WINE).text
    )


QUICK = {
    "forest": {"n_estimators": 2},
    "mlp": {"max_iter": 3},
    "boosting": {"max_iter": 2},
    "cross_validate": {"folds": 2},
}
ANY_STEP = st.builds(
    lambda name, on_test: block(
        name, **QUICK.get(name, {}), **({"on_test": on_test} if "on_test" in BLOCKS[name].model_fields else {})
    ),
    st.sampled_from(list(BLOCKS)),
    st.sampled_from(["transform", "transform", "refit", "skip"]),
)


@settings(max_examples=60)
@given(
    st.sampled_from(["penguins", "penguins_full", "tips", "patients", "drift"]),
    st.lists(ANY_STEP, max_size=4),
    st.sampled_from([[], ["knn"], ["tree"], ["ridge"], [block("boosting", max_iter=2)]]),
    st.sampled_from(["all_at_once", "by_group", "by_class", "batches"]),
)
def test_any_list_of_blocks_gets_a_result_or_a_clear_refusal(http, dataset, steps, ending, mode):
    sent = body(dataset, *steps, *ending, splits=1, arrival={"mode": mode})
    response = http.post("/api/v1/runs", json=sent)
    if response.status_code == 200:
        assert all(isinstance(response.json()[name], float) for name in ("mean", "honest_mean", "baseline"))
    else:
        assert problem(response)["errors"][0]["field"]
        assert "scikit-learn says" not in problem(response)["detail"]
    page = http.get("/builder", params={"recipe": json.dumps(sent), "prove": "value"})
    assert page.status_code in (response.status_code, 422)
    assert page.text.count('<li class="step ') == len(sent["steps"])
