"""The Jinja environment, and what every template can call."""

import hashlib
from functools import cache
from typing import Any
from urllib.parse import quote, urlencode

from jinja2 import Environment

from leaklab.assets import asset_folder
from leaklab.lab.course.markdown import inline_markdown, markdown, plain_text
from leaklab.lab.settings import Settings
from leaklab.reports.charts.dots import side_by_side
from leaklab.reports.templating import plain_environment


def make_url(prefix: str, path: str, **query: Any) -> str:
    given = {name: value for name, value in query.items() if value is not None}
    encoded = urlencode(given, doseq=True, quote_via=quote, safe=":,", errors="replace")
    return f"{prefix}{path}{'?' if encoded else ''}{encoded}"


@cache
def _version(name: str) -> str:
    return hashlib.sha256((asset_folder("static") / name).read_bytes()).hexdigest()[:10]


def make_environment(settings: Settings) -> Environment:
    environment = plain_environment()
    environment.globals.update(
        url=lambda path, **query: make_url(settings.root_path, path, **query),
        static=lambda name: f"{settings.root_path}/static/{name}?v={_version(name)}",
        settings=settings,
        side_by_side=side_by_side,
    )
    environment.filters.update(markdown=markdown, inline_markdown=inline_markdown, plain_text=plain_text)
    return environment
