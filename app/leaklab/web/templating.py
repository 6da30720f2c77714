"""The Jinja environment, and what every template can call."""

import hashlib
from functools import cache, lru_cache
from typing import Any
from urllib.parse import quote, urlencode

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import get_lexer_by_name

from leaklab.assets import asset_folder
from leaklab.engine import words
from leaklab.engine.export import WRONG
from leaklab.engine.metrics import METRICS
from leaklab.markdown import inline_markdown, markdown, plain_text
from leaklab.settings import Settings
from leaklab.web.charts.dots import side_by_side


def make_url(prefix: str, path: str, **query: Any) -> str:
    given = {name: value for name, value in query.items() if value is not None}
    encoded = urlencode(given, doseq=True, quote_via=quote, safe=":,", errors="replace")
    return f"{prefix}{path}{'?' if encoded else ''}{encoded}"


@cache
def _version(name: str) -> str:
    return hashlib.sha256((asset_folder("static") / name).read_bytes()).hexdigest()[:10]


@lru_cache(maxsize=4096)
def _coloured(line: str, language: str) -> str:
    lexer = get_lexer_by_name(language, stripnl=False)
    coloured: str = highlight(line, lexer, HtmlFormatter(nowrap=True))
    return coloured.rstrip("\n")


def code_lines(code: str, language: str = "python") -> list[tuple[Markup, bool]]:
    """Each line in colour, and whether it is marked as wrong. A marking comment also marks the line below it.

    Lines are coloured one by one because most recur from one recipe to the next.
    """
    lines, marked_above = [], False
    for line in code.rstrip().split("\n"):
        marked = line.lstrip().startswith(WRONG) or marked_above
        marked_above = marked and line.lstrip().startswith("#")
        lines.append((Markup(_coloured(line, language)) if len(line) < 400 else Markup.escape(line), marked))
    return lines


def plain_environment() -> Environment:
    """For a file that stands alone: it knows no address and no setting."""
    environment = Environment(
        loader=FileSystemLoader(asset_folder("templates")),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.globals.update(metrics=METRICS, count=words.count)
    environment.filters.update(
        figure=words.figure,
        listing=words.listing,
        shorten=words.shorten,
        percent=METRICS["accuracy"].show,
        code_lines=code_lines,
    )
    return environment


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
