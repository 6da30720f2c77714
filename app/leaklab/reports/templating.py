"""The Jinja environment of a file that stands alone. The lab adds its addresses and settings to it."""

from functools import cache, lru_cache, partial

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import get_lexer_by_name

from leaklab import words
from leaklab.assets import asset_folder
from leaklab.engine.export import WRONG
from leaklab.engine.metrics import METRICS

_lexer = cache(partial(get_lexer_by_name, stripnl=False))
AS_HTML = HtmlFormatter(nowrap=True)


@lru_cache(maxsize=4096)
def _coloured(line: str, language: str) -> str:
    coloured: str = highlight(line, _lexer(language), AS_HTML)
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
