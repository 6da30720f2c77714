"""The compose files and nginx's settings."""

import re

import httpx
import pytest
import yaml

from leaklab.lab.settings import Settings
from tests.support.nginx import nginx
from tests.support.postgres import free_port
from tests.support.project import ROOT

THE_IMAGES_OWN = {"host", "port", "data_dir", "first_results"}


@pytest.mark.parametrize(("file", "service"), [("compose.yaml", "leaklab"), ("compose.replicas.yaml", "lab2")])
def test_every_setting_is_passed_on(file, service):
    passed = yaml.safe_load((ROOT / file).read_text())["services"][service]["environment"]
    assert {f"LEAKLAB_{name.upper()}" for name in set(Settings.model_fields) - THE_IMAGES_OWN} <= set(passed)


def test_nginx_logs_no_private_link_when_the_lab_is_down(tmp_path, capfd):
    settings, port = (ROOT / "deploy/nginx.conf").read_text().partition("\nhttp {")[2].rpartition("}")[0], free_port()
    settings = re.sub(r"lab\d:8000", f"127.0.0.1:{free_port()}", settings)
    with nginx(tmp_path, settings.replace("listen 8000", f"listen 127.0.0.1:{port}")):
        assert httpx.get(f"http://127.0.0.1:{port}/teach/CODE/open/secret", trust_env=False).status_code == 502
    assert "secret" not in "".join(capfd.readouterr())
