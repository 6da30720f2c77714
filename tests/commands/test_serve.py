"""The command serves, with no browser at hand. `make test-floors` runs this on the oldest libraries."""

import pytest

from tests.support.building import body


@pytest.mark.parametrize(
    "path",
    ["/", "/labs/penguins", "/builder", "/lessons/fit-transform", "/check", "/class", "/docs", "/openapi.json"],
)
def test_a_page_is_served(http, path):
    assert http.get(path).status_code == 200


def test_a_run_is_streamed_with_the_numbers_of_a_plain_one(http):
    recipe = body("wine", "standard_scaler", "split", "knn", splits=2)
    streamed = http.post("/api/v1/runs/stream", json=recipe).text
    assert f"event: result\ndata: {http.post('/api/v1/runs', json=recipe).text}" in streamed


def test_an_upload_and_a_room_are_stored(http):
    table = http.post("/api/v1/datasets", files={"file": ("a.csv", b"kind,size\noak,1\n,2\nelm,3\n")}).json()
    assert http.get(f"/datasets/{table['id']}").status_code == 200
    room = http.post("/api/v1/rooms").json()
    assert http.post(f"/api/v1/rooms/{room['code']}/students").status_code == 201


@pytest.mark.parametrize(("path", "allowed"), [("/api/v1/runs", "POST"), ("/static/none.css", "GET, HEAD")])
def test_a_wrong_method_is_told_the_right_ones(http, path, allowed):
    refused = http.patch(path)
    assert (refused.status_code, refused.headers["allow"]) == (405, allowed)
