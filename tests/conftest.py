import pytest
import threadpoolctl
from hypothesis import HealthCheck, settings
from hypothesis.internal.conjecture import providers

import leaklab.engine.run  # noqa: F401  (loads the thread pools that are limited below)
from leaklab.proving.sandbox import Sandbox
from tests.support.proving import Referee
from tests.support.server import Server

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=set(HealthCheck) - {HealthCheck.filter_too_much},
)
settings.load_profile("seeded")
# Hypothesis also draws from the literals of whatever modules are loaded, which would change with the order of tests.
providers._get_local_constants = lambda: providers._local_constants
threadpoolctl.threadpool_limits(1)


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("server"), workers=2) as running:
        yield running
    assert "Unexpected" not in running.log, running.log[running.log.find("Unexpected") :][:3000]


@pytest.fixture(scope="session")
def http(server):
    return server.http


@pytest.fixture(scope="session")
def referee(tmp_path_factory):
    with Sandbox() as sandbox:
        yield Referee(sandbox, tmp_path_factory.mktemp("programs"))
