"""Page forms take what people type and paste, and refuse it in the words on the screen."""

import html
import json
import re

import pytest
import yaml
from pydantic import ValidationError

from leaklab.engine.blocks import BLOCKS
from leaklab.engine.grid import candidates
from leaklab.engine.recipe import Recipe
from leaklab.lab.course.lab_page import LabPageQuery
from leaklab.lab.course.lessons import LESSONS
from leaklab.lab.web.forms.controls import explain_on_page
from leaklab.lab.web.forms.draft import Draft
from leaklab.lab.web.pages.builder import grid_scores
from tests.support.building import block, body, recipe, run_on

TRACKED = {"utm_source": "mail", "UTM_Campaign": "x", "fbclid": "IwAR", "gclid": "1", "mc_eid": "2", "igshid": "3"}
RECIPE = json.dumps(body("wine", "split", "knn", splits=1))


def alerts(response):
    return [html.unescape(text) for text in re.findall(r'role="alert">([^<]+)', response.text)]


@pytest.mark.parametrize(
    "path",
    [
        *["/", "/docs", "/labs/penguins", "/lessons", "/lessons/three-scalers", "/builder", "/download/script"],
        *["/datasets", "/datasets/wine", "/datasets/wine/audit", "/datasets/wine/report", "/class"],
    ],
)
def test_a_page_ignores_tracking_parameters(http, path):
    own = {"recipe": RECIPE} if path.startswith(("/builder", "/download")) else {}
    response = http.get(path, params=TRACKED | own)
    assert (response.status_code, alerts(response)) == (200, [])


def test_the_api_and_a_misspelt_link_stay_strict(http):
    assert http.get("/api/v1/lessons/three-scalers/results", params=TRACKED).status_code == 422
    assert alerts(http.get("/labs/penguins?sede=3")) == ["“sede” is not known here. Take it out of the link."]


@pytest.mark.parametrize(
    ("path", "name", "typed", "read"),
    [
        ("/lessons/fit-transform", "train_1", "2,5", "2.5"),
        ("/lessons/fit-transform", "train_1", " −0,125", "-0.125"),
        ("/lessons/fit-transform", "train_1", "2,021.5", "2021.5"),
        ("/lessons/fit-transform", "seed", "1,000", "1000"),
        ("/lessons/three-scalers", "outlier", "40,125", "40.125"),
        ("/lessons/whose-numbers", "body_mass", "5,300", "5300"),
    ],
)
def test_a_comma_is_read_the_one_way_that_fits(http, path, name, typed, read):
    response = http.get(path, params={name: typed})
    assert response.status_code == 200
    assert f'name="{name}" value="{read}"' in response.text


@pytest.mark.parametrize(
    ("address", "message"),
    [
        ("/lessons/fit-transform?train_1=2,021", "Train 1 cannot be 2,021, which could mean 2.021 or 2021."),
        ("/labs/penguins?splits=2,5", "Splits cannot be 2,5. Use a whole number"),
        ("/labs/penguins?batch_size=", "Rows in a batch cannot be empty."),
        ("/labs/penguins?seed=4294967295", "Seed cannot be 4294967295 with 20 splits. Use 0 to 4294967276."),
        ("/labs/penguins?x=beak", "There is no feature “beak” to draw across."),
        ("/labs/cancer?arrival=by_group", "These tumours have no groups to arrive in."),
        ("/datasets/wine/audit?metric=r2", "R² does not suit classification. Use Accuracy, Balanced accuracy"),
        ("/datasets/wine/audit?subject_separator=-&subject= none", "There is no subject to cut."),
    ],
)
def test_a_refusal_uses_the_pages_words(http, address, message):
    (alert,) = alerts(http.get(address))
    assert alert.startswith(message)
    assert "_" not in alert


@pytest.mark.parametrize(
    ("path", "model"),
    [("/labs/penguins", LabPageQuery), *((f"/lessons/{slug}", lesson.controls) for slug, lesson in LESSONS.items())],
)
def test_every_refusal_calls_its_control_by_its_label(http, path, model):
    page = html.unescape(http.get(path, params=dict.fromkeys(model.model_fields, "abc")).text)
    refused = re.findall(r'id="(\w+)-error" role="alert">([^<]+)', page)
    assert len(refused) > 2
    for name, message in refused:
        label = re.search(rf'id="{name}-field">\s*<(?:label|legend)[^>]*>([^<:]+)', page)[1]
        assert message.lstrip("“").startswith(label) and "_" not in message


@pytest.mark.parametrize(
    ("step", "message"),
    [
        (block("split", test_size=None), "Test share cannot be empty. Use a number"),
        (block("split", test_size=True), "Test share cannot be"),
        (block("minmax_scaler", feature_range=[2.0, 1]), "Range cannot be 2, 1. Give a low end"),
        (block("split", method=[]), "cannot be empty. Pick one of its choices."),
    ],
)
def test_a_block_is_refused_by_its_titles_and_without_json(step, message):
    with pytest.raises(ValidationError) as refusal:
        Recipe.model_validate(body("wine", step, "knn"))
    assert message in explain_on_page(refusal.value.errors(), Recipe)[0].message


def test_the_api_calls_an_empty_list_empty_and_keeps_its_field_name(http):
    refusal = http.post("/api/v1/runs", json=body("wine", "split", "knn", features=[])).json()
    assert refusal["detail"].startswith("features cannot be empty.")


@pytest.mark.parametrize("name", [name for name, kind in BLOCKS.items() if kind.kind != "boundary"])
def test_every_setting_that_a_grid_offers_starts_with_values_that_it_can_try(name):
    steps = [block("cross_validate"), block(name), *([] if BLOCKS[name].kind == "model" else [block("knn")])]
    offered = Draft({"dataset": "wine", "steps": steps}).grid_suggestions(0)
    assert offered
    for key, typed in offered.items():
        values = [yaml.safe_load(word) for word in typed.split(", ")] if "[" not in typed else json.loads(f"[{typed}]")
        assert len(candidates(recipe("wine", block("cross_validate", grid={key: values}), *steps[1:]))) > 1, key


def test_a_search_says_why_one_of_two_that_look_alike_won(http):
    def page(values):
        steps = "split", block("cross_validate", grid={"tree.max_depth": values}), "tree"
        return http.get("/builder", params={"recipe": json.dumps(body("wine", *steps, splits=1))}).text

    assert "2 settings tie exactly" in page([50, 60]) and "tie exactly" not in page([1, 60])
    result = run_on("wine", "split", block("cross_validate", grid={"tree.max_depth": [1, 2, 3]}), "tree", splits=1)
    for tried, score in zip(result.grid_scores, (0.5, 0.97001, 0.97004), strict=True):
        tried.cv_score = score
    assert grid_scores(result) == (["50.0%", "97.001%", "97.004%"], 1)
