"""A lab's sentences claim no more than its numbers show, whatever the controls are set to."""

import html
import re
from itertools import cycle, product

import pytest

WAYS = [
    {"fit_on": "all"},
    {"fit_on": "test"},
    {"fit_on": "test", "arrival": "batches", "batch_size": 3},
    {"fit_on": "test", "arrival": "one_at_a_time"},
    {"fit_on": "none", "arrival": "by_class"},
    {"fit_on": "train", "arrival": "batches", "batch_size": 500},
    {"fit_on": "all", "arrival": "batches", "batch_size": 6, "show": "Batch 18"},
]
# Every way meets every scaler. Labs, models and numbers of splits take turns.
SETTINGS = [
    (lab, way | {"scaler": scaler, "model": model, "splits": splits, "seed": 114 + seed})
    for seed, ((scaler, way), lab, model, splits) in enumerate(
        zip(
            product(["standard", "minmax", "robust"], WAYS),
            cycle(["penguins", "penguins", "cancer"]),
            cycle(["knn", "svm", "tree", "logistic", "ridge"]),
            cycle([1, 2]),
        )
    )
]


def words(http, lab, **query):
    response = http.get(f"/labs/{lab}", params=query)
    assert response.status_code == 200
    return " ".join(html.unescape(re.sub(r"<[^>]+>", "", response.text)).split())


@pytest.mark.parametrize(("lab", "query"), SETTINGS)
def test_one_or_two_splits_settle_nothing(http, lab, query):
    page = words(http, lab, **query)
    for claim in ("more than luck", "by luck", "set of units", "vary too much", "no measurable", "max_iter"):
        assert claim not in page
    assert not re.search(r"\b1 (splits|answers|rows|penguins|tumours)\b|\b(nan|inf|None\w)\b|\de-\d", page)
    assert ("others arrive with it" in page) == (query["fit_on"] == "test" and "same point" not in page)
    assert ("mistake:" in page) == (query["fit_on"] in ("all", "test"))


@pytest.mark.parametrize(
    ("lab", "query", "sentence"),
    [
        ("penguins", {"fit_on": "test", "seed": 0, "splits": 2}, "2 splits cannot tell a gap of 1.0 points from luck"),
        ("cancer", {"fit_on": "all", "seed": 114, "splits": 2}, "the scaler saw rows that stand in for the future"),
        ("penguins", {"fit_on": "test", "arrival": "by_group"}, "more than luck explains. The model learned one set"),
        ("penguins", {"fit_on": "none", "model": "logistic", "splits": 1}, "still learning when its rounds ran out"),
        ("cancer", {"fit_on": "none", "model": "tree", "splits": 1}, "Ask for more splits to see whether that holds"),
        ("penguins", {"split": 50}, "There is no split 50 among 20 splits, so the last one is shown."),
        ("penguins", {"arrival": "by_group"}, "No batch does worse than with the training numbers"),
        ("penguins", {"arrival": "batches", "batch_size": 500, "splits": 1}, "103 test rows, so they make one batch"),
    ],
)
def test_an_odd_setting_is_explained(http, lab, query, sentence):
    assert sentence in words(http, lab, **query)


@pytest.mark.parametrize(("size", "last"), [(3, "Batch 35"), (6, "Batch 18")])
def test_a_leftover_penguin_is_not_the_hardest_hit_and_is_not_spread_out(http, size, last):
    query = {"fit_on": "test", "arrival": "batches", "batch_size": size, "splits": 1}
    page = words(http, "penguins", **query)
    hardest = re.search(r"penguins land: (Batch \d+)", page)[1]
    assert f"{hardest} ({size} rows)" in page and f"{last} (1 row)" in page
    leftover = words(http, "penguins", **query, show=last)
    assert "This batch holds one penguin" in leftover and "spread out" not in leftover
