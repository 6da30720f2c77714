import json
from functools import cache
from types import SimpleNamespace

import pytest

from leaklab.lab.course.lessons import LESSONS


@pytest.fixture(scope="session")
def results(http):
    """A lesson's results by name, from the API, as the types that its jobs return."""

    @cache
    def fetch(slug, **controls):
        response = http.get(f"/api/v1/lessons/{slug}/results", params=controls)
        assert response.status_code == 200, response.text
        jobs, found = LESSONS[slug].controls(**controls).jobs(), response.json()
        assert found.keys() == jobs.keys()
        return SimpleNamespace(**{name: job.parse(json.dumps(found[name])) for name, job in jobs.items()})

    return fetch
