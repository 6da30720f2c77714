"""A body that is within 1 MB and still far too long is refused without listing each of its faults."""

import pytest
from pydantic import ValidationError

from leaklab.auditing.report import AuditRequest
from leaklab.datasets.reading import MAX_COLUMNS, ReadOptions
from leaklab.engine.dataset import MOST_FEATURES
from leaklab.engine.recipe import Recipe
from leaklab.lab.rooms.contest_scoring import ContestEntry
from tests.support.building import block, body

WINE = body("wine", "split", "knn")
MANY = [0] * 5000
MANY_KEYS = {f"k{number}": 0 for number in range(5000)}


def with_grid(grid):
    return body("wine", block("cross_validate", grid=grid), "knn")


@pytest.mark.parametrize(
    ("model", "fields"),
    [
        (Recipe, WINE | {"features": MANY}),
        (Recipe, WINE | {"steps": MANY}),
        (Recipe, with_grid(MANY_KEYS)),
        (AuditRequest, {"dataset": "wine", "features": MANY}),
        (ContestEntry, {"sensors": MANY}),
        (ReadOptions, {"column_types": MANY_KEYS}),
    ],
)
def test_checking_stops_early(model, fields):
    with pytest.raises(ValidationError) as refusal:
        model.model_validate(fields)
    assert refusal.value.error_count() < 20


@pytest.mark.parametrize(
    ("sent", "words"),
    [
        (WINE | {"features": ["a"] * (MOST_FEATURES + 1)}, "1 to 20"),
        (with_grid({f"k{number}": [1, 2] for number in range(15_000)}), "at most 64 keys"),
        (with_grid({f"k{number}": [1] * 100 for number in range(60)}), "over a billion combinations"),
    ],
)
def test_the_refusal_states_the_limit(http, sent, words):
    refused = http.post("/api/v1/runs", json=sent)
    assert (refused.status_code, words in refused.json()["detail"]) == (422, True), refused.text


def test_every_column_of_the_widest_table_can_be_a_feature():
    assert MOST_FEATURES >= MAX_COLUMNS
