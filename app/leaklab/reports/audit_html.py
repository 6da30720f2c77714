"""An audit as one HTML file."""

import re
from datetime import UTC, datetime
from functools import cache

from jinja2 import Template
from markupsafe import Markup

from leaklab.assets import asset_folder
from leaklab.auditing.report import Audit
from leaklab.reports.charts import audit as charts
from leaklab.reports.templating import plain_environment

SHEETS = ("base", "charts", "datasets")


def report_html(audit: Audit, title: str) -> str:
    """It holds no link, and no value of a subject or an id, so passing it on does not pass on the table."""
    made = moment(datetime.now(UTC).timestamp())
    return _template().render(audit=audit, title=title, charts=charts, style=report_style(), made=made)


def moment(timestamp: float) -> str:
    return f"{datetime.fromtimestamp(timestamp, UTC):%d %B %Y, %H:%M} UTC".lstrip("0")


@cache
def _template() -> Template:
    return plain_environment().get_template("datasets/report.html")


@cache
def report_style(*more: str) -> Markup:
    """The lab's own style sheets, without the font, which would be a second file."""
    sheets = "\n".join((asset_folder("static") / "css" / f"{name}.css").read_text("utf-8") for name in (*SHEETS, *more))
    return Markup(re.sub(r"@font-face\s*\{[^}]*\}", "", sheets))
