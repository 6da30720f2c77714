"""A second replica, installed from a wheel, with no usable data folder, behind nginx under a path prefix."""

import json
import os
import re
import subprocess
import sys
import threading
import zipfile
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import quote

import httpx
import pytest
from playwright.sync_api import expect

from leaklab.lab.commands.serve import read_settings
from tests.support.browsing import visit
from tests.support.building import block, body
from tests.support.nginx import nginx
from tests.support.postgres import free_port
from tests.support.project import ROOT
from tests.support.server import Server, wait_until

pytestmark = pytest.mark.slow

DEPLOYMENT_PAGE = (ROOT / "docs" / "deployment.md").read_text(encoding="utf-8")
PREFIX = "/leaklab"
FRAMERS = "https://course.example http://localhost:*"


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder], cwd=ROOT, check=True)
    zipfile.ZipFile(next(folder.glob("*.whl"))).extractall(folder / "site")
    return folder / "site"


def from_wheel(site):
    start = f"import sys; sys.path.insert(0, {str(site)!r}); import leaklab.cli as cli; print(cli.__file__); cli.main()"
    return sys.executable, "-c", start


@pytest.fixture(scope="module")
def prefixed(site, tmp_path_factory):
    settings = {"root_path": PREFIX, "frame_ancestors": FRAMERS, "room_key": "sesame"}
    with Server(tmp_path_factory.mktemp("prefixed"), from_wheel(site), **settings) as server:
        yield server


@pytest.fixture(scope="module")
def proxy(prefixed, tmp_path_factory):
    """nginx, with the very block that the deployment page gives."""
    port = free_port()
    location = re.search(r"```nginx\n(.*?)```", DEPLOYMENT_PAGE, re.DOTALL)[1].replace(
        "8000", prefixed.settings["port"]
    )
    with nginx(tmp_path_factory.mktemp("nginx"), f"access_log off; server {{ listen 127.0.0.1:{port}; {location} }}"):
        yield f"http://127.0.0.1:{port}"


def test_the_wheel_holds_every_asset(site, prefixed):
    for name in ("templates", "static", "data"):
        own, packed = (
            {p.relative_to(top) for p in top.rglob("*") if p.is_file()}
            for top in (ROOT / name, site / "leaklab" / name)
        )
        assert own == packed
    assert str(site) in prefixed.log


@pytest.mark.parametrize(
    "path", ["/", "/labs/cancer", "/builder", "/lessons", "/lessons/fit-transform", "/datasets", "/class", "/docs"]
)
def test_every_address_on_a_page_has_the_prefix(proxy, path):
    page = httpx.get(proxy + PREFIX + path, trust_env=False, timeout=60).raise_for_status()
    addresses = re.findall(r'(?:href|src|action|hx-get|hx-post)="(/[^"]*)"', page.text)
    assert addresses
    assert [address for address in addresses if not address.startswith(f"{PREFIX}/")] == []
    assert "frame-ancestors 'self' https://course.example" in page.headers["content-security-policy"]


def test_a_lab_and_a_rooms_event_stream_work_through_nginx(proxy, new_page):
    page = visit(new_page(base_url=proxy), f"{PREFIX}/labs/penguins")
    page.get_by_label("No scaler").check()
    expect(page.locator(".headline")).to_contain_text("79 of 103")
    assert page.url.startswith(f"{proxy}{PREFIX}/labs/penguins?")
    assert httpx.post(f"{proxy}{PREFIX}/api/v1/rooms", trust_env=False).status_code == 403
    visit(page, f"{PREFIX}/class").get_by_label("The teachers' key").fill("sésame")
    page.get_by_role("button", name="Open a room").click()
    expect(page.locator("[data-error]")).to_contain_text("right key")
    page.get_by_label("The teachers' key").fill("sesame")
    page.get_by_role("button", name="Open a room").click()
    expect(page.locator(".ask")).to_contain_text("0 students")
    code = page.locator("h1.room-code").inner_text()
    httpx.post(f"{proxy}{PREFIX}/api/v1/rooms/{code}/students", trust_env=False).raise_for_status()
    expect(page.locator(".ask")).to_contain_text("1 student has")


def test_a_long_link_passes_through_nginx(proxy):
    features = [f"x{number}" for number in range(3000)]
    link = f"{proxy}{PREFIX}/builder?recipe={quote(json.dumps(body('noise', 'split', features=features)))}"
    page = httpx.get(link, headers={"Referer": link}, trust_env=False, timeout=60)
    assert len(link) > 40_000 and 'id="builder"' in page.text


def test_a_frame_on_another_site_keeps_the_queues_cookie(prefixed, page, tmp_path):
    (tmp_path / "index.html").write_text(f'<iframe src="{prefixed.url}/class"></iframe>')
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as course:
        threading.Thread(target=course.serve_forever, daemon=True).start()
        # To a browser, localhost and 127.0.0.1 are two sites.
        page.goto(f"http://localhost:{course.server_port}")
        course.shutdown()
    code = page.frame_locator("iframe").get_by_label("The code")
    code.fill("AAAAA")
    with page.expect_request(re.compile("code=AAAAA")) as sent:
        code.press("Enter")
    assert "leaklab_browser=" in sent.value.all_headers().get("cookie", "")


def test_a_replica_with_no_data_folder_gives_the_same_answers(site, server, tmp_path):
    (tmp_path / "file").touch()
    recipe = body(
        "penguins_full", "impute", "split", "target_encode", "oversample", block("forest", n_estimators=5), splits=3
    )
    paths = [
        "/api/v1/experiments/cancer/comparison",
        "/labs/penguins?fit_on=test",
        "/lessons/fit-transform",
        f"/builder?recipe={quote(json.dumps(recipe))}",
    ]
    with Server(tmp_path, from_wheel(site), data_dir=tmp_path / "file" / "data") as replica:
        for path in paths:
            first, second = (
                one.http.get(path, headers={"Host": "lab.example"}).raise_for_status() for one in (server, replica)
            )
            assert (first.text, first.headers["etag"]) == (second.text, second.headers["etag"])
        refused = replica.http.post("/api/v1/rooms")
        assert (refused.status_code, "data folder" in refused.text) == (503, True)
        assert "--host 0.0.0.0" in replica.log


def test_the_log_has_a_line_a_request_and_no_private_text(prefixed):
    for path in ("/builder?recipe=secret", "/api/v1/datasets/secret", "/secret/page", "/progress/x/secret"):
        prefixed.http.get(path)
    prefixed.http.get("/healthz")
    wait_until(lambda: "/healthz 200" in prefixed.log.splitlines()[-1])
    assert [line.split()[3] for line in prefixed.log.splitlines()[-5:-3]] == [
        f"{PREFIX}/builder",
        f"{PREFIX}/api/v1/datasets/{{id}}",
    ]
    assert "secret" not in prefixed.log


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no user ids")
def test_a_user_with_no_home_can_start_it(monkeypatch):
    monkeypatch.setattr(os, "environ", {"LEAKLAB_DATA_DIR": "/data"})
    monkeypatch.setattr(os, "getuid", lambda: 2_345_678)
    assert read_settings([]).data_dir == Path("/data")


def test_a_flag_beats_its_variable_and_a_bad_one_is_named(monkeypatch, capsys):
    monkeypatch.setattr(os, "environ", {"LEAKLAB_PORT": "9000", "LEAKLAB_WORKERS": "3"})
    settings = read_settings(["--port", "9001", "--no-uploads", "--root-path", "lab/"])
    assert (settings.port, settings.workers, settings.uploads, settings.root_path) == (9001, 3, False, "/lab")
    with pytest.raises(SystemExit):
        read_settings(["--frame-ancestors", "a; script-src *"])
    assert "LEAKLAB_FRAME_ANCESTORS" in capsys.readouterr().err
