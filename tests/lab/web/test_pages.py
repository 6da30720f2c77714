import html
import json
import re

import pytest

from tests.support.building import block, body


def words(response):
    return " ".join(html.unescape(re.sub(r"<[^>]+>", "", response.text)).split())


@pytest.mark.parametrize(
    ("query", "sentence"),
    [
        ("penguins", "With the training numbers, the model gets 99 of 103 right."),
        (
            "penguins?fit_on=test&arrival=by_group",
            "Scaled island by island, the model gets 81 of 103 right. With the training numbers it gets 99.",
        ),
        ("penguins?fit_on=all", "Not one answer differs"),
        ("penguins?fit_on=test", "The wrong way won this split by luck: 1 penguin more"),
        ("penguins?fit_on=test&arrival=one_at_a_time", "all 103 get the same answer: Adelie"),
        ("penguins?fit_on=test&arrival=one_at_a_time&seed=48", "all 103 get the same answer: Chinstrap"),
        ("penguins?arrival=batches&batch_size=7", "How the rows arrive changes no score"),
        ("penguins?fit_on=none&splits=1", "One split cannot tell"),
        ("cancer?fit_on=test", "2.5 points worse on average, though splits vary too much to be sure"),
        ("cancer?seed=1", "leave the box on 8 of 30 features"),
        ("cancer?fit_on=test&arrival=one_at_a_time", "It misses 53 of 53 malignant cases"),
    ],
)
def test_a_labs_sentences_follow_its_result(http, query, sentence):
    assert sentence in words(http.get(f"/labs/{query}"))


@pytest.mark.parametrize(
    ("query", "rows"), [("fit_on=test", 5), ("fit_on=none", 6), ("fit_on=test&arrival=by_class", 6)]
)
def test_the_chosen_way_gets_a_row_when_it_is_another(http, query, rows):
    assert len(re.findall(r'id="ways-\d-\d+"', http.get(f"/labs/penguins?{query}").text)) == 20 * rows


@pytest.mark.parametrize("query", ["seed=<b>", "model=<b>", "x=<b>", "fit_on=<b>", "split=<b>", "<b>=1"])
def test_a_bad_value_is_shown_as_text(http, query):
    page = http.get(f"/labs/penguins?{query}")
    assert page.status_code == 422
    assert re.search(r'role="alert">[^<]*&lt;b&gt;', page.text)


@pytest.mark.parametrize(
    "recipe",
    [
        "{",
        "[]",
        '{"dataset": "wine", "steps": [3]}',
        '{"dataset": "wine", "steps": [{"block": "svm", "C": 1e999}]}',
        '{"dataset": "\\ud800", "steps": []}',
        json.dumps(body("<script>", "knn")),
        json.dumps(body("wine", "<script>", block("knn", weights="<script>", n_neighbors={"a": []}))),
        json.dumps(
            body(
                "wine",
                block("cross_validate", grid={"<script>": 3}),
                "knn",
                seed=[1],
                metric={},
                arrival={"mode": []},
                group=3,
            )
        ),
    ],
)
def test_the_builder_explains_any_link(http, recipe):
    page = http.get("/builder", params={"recipe": recipe})
    assert page.status_code == 422
    assert "<script>" not in page.text
    assert "cannot" in words(page)


@pytest.mark.parametrize(
    ("recipe", "sentence"),
    [
        (body("wine", block("split", test_size=None), "knn"), "Test share cannot be empty"),
        (body("rare", "oversample", "split", "logistic"), "compared by balanced accuracy"),
        (body("wine", "split", "knn"), "The order of the steps is honest"),
        (body("noise", "split", "ridge", splits=1, without=["x1"]), "9,999 features"),
    ],
)
def test_the_builder_speaks_in_the_words_on_the_screen(http, recipe, sentence):
    assert sentence in words(http.get("/builder", params={"recipe": json.dumps(recipe)}))


def test_htmx_gets_a_fragment_and_a_browser_a_page(http):
    whole, part = (http.get("/labs/penguins", headers=headers) for headers in ({}, {"HX-Request-Type": "partial"}))
    assert whole.text.startswith("<!doctype html>")
    assert "<html" not in part.text
    assert "HX-Request-Type" in part.headers["vary"]


@pytest.mark.parametrize("path", ["/", "/labs/cancer", "/builder", "/nowhere"])
def test_pages_have_a_strict_policy(http, path):
    policy = http.get(path).headers["content-security-policy"]
    assert "default-src 'self'" in policy
    assert "frame-ancestors 'self'" in policy
    assert "unsafe" not in policy


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Origin": "http://elsewhere.example"}, 403),
        ({"Origin": "null"}, 403),
        ({"Sec-Fetch-Site": "same-site"}, 403),
        ({"Sec-Fetch-Site": "same-origin"}, 200),
        ({"Origin": "http://lab.example:8000", "Host": "lab.example:8000"}, 200),
    ],
)
def test_another_origin_can_change_nothing(http, headers, status):
    assert http.post("/api/v1/runs", json=body("wine", "split", "knn", splits=1), headers=headers).status_code == status


@pytest.mark.parametrize(("dataset", "offered"), [("tips", True), ("wine", False)])
def test_a_data_file_has_its_button_beside_the_script_that_reads_it(http, dataset, offered):
    recipe = {"dataset": dataset, "steps": [block("split"), block("one_hot"), block("knn")], "splits": 1}
    page = http.get("/builder", params={"recipe": json.dumps(recipe)}).text
    link = re.search(r'href="([^"]+)" download>Download tips.csv', page)
    assert bool(link) == offered
    assert not offered or 'filename="tips.csv"' in http.get(link[1]).headers["content-disposition"]
