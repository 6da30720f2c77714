"""A real nginx on a free loopback port."""

import shutil
import subprocess
import sys
from contextlib import contextmanager

import pytest

from tests.support.browsing import skip_or_fail
from tests.support.server import wait_until


@contextmanager
def nginx(folder, inside_http):
    if sys.platform == "win32":
        pytest.skip("The settings under test are those of nginx on Unix.")
    program = shutil.which("nginx") or shutil.which("nginx", path="/usr/sbin")
    if program is None:
        skip_or_fail("No nginx. Install it to test the lab behind a proxy.")
    temporary = "".join(f"{kind}_temp_path {folder}; " for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    (folder / "nginx.conf").write_text(
        f"daemon off; master_process off; pid {folder}/pid; error_log stderr; events {{}} "
        f"http {{ {temporary}\n{inside_http}\n}}"
    )
    with subprocess.Popen([program, "-e", "stderr", "-c", folder / "nginx.conf"]) as process:
        try:
            wait_until((folder / "pid").exists)
            yield
        finally:
            process.terminate()
