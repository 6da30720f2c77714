"""Schemathesis makes up requests from the API's own description, seeded."""

import pytest
import schemathesis
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi import checks, definitions

from leaklab.lab.settings import Settings
from leaklab.lab.web.app import create_app
from tests.lab.homework.people import Teacher
from tests.support.building import body

pytestmark = pytest.mark.slow

CHECKS = (
    not_a_server_error,
    checks.status_code_conformance,
    checks.content_type_conformance,
    checks.response_schema_conformance,
)


@pytest.fixture(scope="module")
def room(http):
    opened = http.post("/api/v1/rooms").json()
    student = http.post(f"/api/v1/rooms/{opened['code']}/students").json()
    return opened["code"], opened["teacher_token"], student["token"]


@pytest.fixture(scope="module")
def homework(server):
    teacher = Teacher(server, {"kind": "lesson", "slug": "why-scale"}, tries=10)
    return teacher, teacher.student("s1"), teacher.path_of("s1").rpartition("/")[2]


SCHEMA = schemathesis.openapi.from_dict(create_app(Settings(workers=1)).openapi())
# A room's event stream never ends, and has tests of its own.
OPERATIONS = [found.ok() for found in SCHEMA.exclude(path_regex="/events$").get_all_operations()]


def test_the_description_is_valid_in_the_version_that_it_declares(http):
    described = http.get("/openapi.json").json()
    assert described["openapi"].startswith("3.1.")
    assert [fault.instance_path for fault in definitions.OPENAPI_31_VALIDATOR.iter_errors(described)] == []


@pytest.mark.parametrize("operation", OPERATIONS, ids=lambda operation: operation.label)
@settings(max_examples=5, phases=[Phase.generate])
@given(data=st.data())
def test_no_request_breaks_the_server_or_the_schema(operation, data, room, homework, server):
    case = data.draw(st.one_of(operation.as_strategy(generation_mode=mode) for mode in schemathesis.GenerationMode))
    code, teacher, student = room
    path, headers = case.operation.path, {}
    # Made-up codes and names would all end at the first check, so real ones are put in.
    if "/rooms/{code}" in path and (case.method, path) != ("DELETE", "/api/v1/rooms/{code}"):
        case.path_parameters["code"] = code
        for_students = path.endswith(("/votes", "/runs", "/entries", "/challenges", "/answers"))
        headers = {"Authorization": f"Bearer {student if for_students else teacher}"}
    if "/assignments/{code}" in path and case.method != "DELETE" and not path.endswith("/link"):
        setter, student, key = homework
        real = {"code": setter.code, "key": key, "number": 1}
        case.path_parameters = {name: real[name] for name in case.path_parameters}
        headers = {"Authorization": f"Bearer {(student if '/tasks/' in path else setter).token}"}
    if isinstance(case.body, dict) and "steps" in case.body:
        case.body = body("penguins", "split", "knn") | case.body | {"dataset": "penguins", "splits": 1}
    if "/experiments/" in path and isinstance(case.query, dict):
        case.query["splits"] = 1
    case.call_and_validate(base_url=server.url, checks=CHECKS, headers=headers, timeout=120)
