"""What HTTP itself asks of an answer."""

import mimetypes
from http import HTTPStatus

import pytest

from leaklab.lab.settings import Settings
from leaklab.lab.web.app import create_app
from tests.lab.uploads.sending import upload


@pytest.mark.parametrize(
    ("method", "path", "headers", "status"),
    [
        ("GET", "/class", {}, 200),
        ("GET", "/labs/penguins?seed=abc", {"HX-Request-Type": "partial"}, 422),
        ("GET", "/nowhere", {}, 404),
        ("PUT", "/class", {}, 405),
        ("POST", "/datasets", {"Origin": "null"}, 403),
    ],
)
def test_every_page_says_that_it_may_be_a_fragment(http, method, path, headers, status):
    page = http.request(method, path, headers=headers)
    assert (page.status_code, page.headers.get_list("vary")) == (status, ["Accept-Encoding, HX-Request-Type"])


def test_a_page_that_is_still_working_says_so_too(http):
    page = http.get("/labs/penguins?model=forest&splits=80&seed=77&wait=1", headers={"Accept": "text/html"})
    assert (page.status_code, "HX-Request-Type" in page.headers["vary"]) == (202, True)


@pytest.mark.parametrize(
    ("path", "allowed"),
    [
        ("/api/v1/rooms/ABCDE", "DELETE, GET, HEAD, PATCH"),
        ("/api/v1/datasets", "GET, HEAD, POST"),
        ("/api/v1/runs", "POST"),
        ("/datasets", "GET, HEAD, POST"),
        ("/static/icon.svg", "GET, HEAD"),
    ],
)
def test_allow_lists_every_method_of_an_address(http, path, allowed):
    refused = http.put(path)
    assert (refused.status_code, refused.headers["allow"]) == (405, allowed)


@pytest.mark.parametrize(
    ("accepted", "zipped"),
    [
        ("gzip;q=0", False),
        ("br, GZIP ; q=0.000", False),
        ("*, gzip;q=0", False),
        ("identity", False),
        ("br, gzip;q=0.5", True),
        ("*", True),
    ],
)
def test_gzip_is_sent_only_when_it_is_accepted(http, accepted, zipped):
    assert ("content-encoding" in http.get("/class", headers={"Accept-Encoding": accepted}).headers) == zipped


@pytest.mark.parametrize("path", ["experiments/penguins?seed=abc", "experiments/owls", "blocks?x=1"])
def test_a_problem_of_no_special_type_has_its_status_as_its_title(http, path):
    problem = http.get(f"/api/v1/{path}").json()
    assert (problem["type"], problem["title"]) == ("about:blank", HTTPStatus(problem["status"]).phrase)


@pytest.mark.parametrize(("suffix", "right"), [(".css", "text/css"), (".svg", "image/svg+xml")])
def test_a_systems_wrong_table_of_types_is_overruled(suffix, right, tmp_path):
    mimetypes.add_type("text/plain", suffix)
    create_app(Settings(data_dir=tmp_path, workers=1))
    assert mimetypes.guess_type(f"file{suffix}")[0] == right


def test_nothing_about_an_upload_may_be_stored_by_a_browser(http):
    table = upload(http, b"a,y\n1,2\n3,4")
    for path in (
        f"/datasets/{table}",
        f"/api/v1/datasets/{table}/table.csv",
        f'/builder?recipe={{"dataset":"{table}"}}',
    ):
        assert http.get(path).headers.get_list("cache-control") == ["private, no-store"]
