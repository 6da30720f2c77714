"""Which network adapter leads out of this computer, read from its routing table. Nothing is sent."""

import re
import subprocess
import sys
from pathlib import Path

COMMANDS = {"win32": ["route", "print", "-4"], "darwin": ["/usr/sbin/netstat", "-rn", "-f", "inet"]}
DEFAULT_ROUTES = {
    "linux": r"^(?P<adapter>\S+)\s+0{8}\s+(?:\w+\s+){4}(?P<metric>\d+)\s+0{8}",
    "win32": r"^\s*0\.0\.0\.0\s+0\.0\.0\.0\s+\S+\s+(?P<adapter>[\d.]+)\s+(?P<metric>\d+)",
    "darwin": r"^default\s+[\d.]+\s+\w+\s+(?P<adapter>\w+)(?P<metric>)",
}


def default_route() -> str | None:
    """The adapter's name, or on Windows its address. None if there is no such route, or no way to tell."""
    try:
        if sys.platform in COMMANDS:
            table = subprocess.run(COMMANDS[sys.platform], capture_output=True, timeout=2, check=False).stdout
        else:
            table = Path("/proc/net/route").read_bytes()
    except (OSError, subprocess.TimeoutExpired):
        return None
    return read_default_route(table.decode(errors="replace"), sys.platform)


def read_default_route(table: str, platform: str) -> str | None:
    routes = re.finditer(DEFAULT_ROUTES.get(platform, DEFAULT_ROUTES["linux"]), table, re.MULTILINE)
    best = min(routes, key=lambda route: int(route["metric"] or 0), default=None)
    return best["adapter"] if best else None
