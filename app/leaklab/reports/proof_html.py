"""A proof as one HTML file."""

import time

from leaklab.auditing.report import Audit
from leaklab.proving.report import CodeProof
from leaklab.reports.audit_html import moment, report_style
from leaklab.reports.charts import audit as charts
from leaklab.reports.templating import plain_environment


def proof_html(proof: CodeProof, audit: Audit | None, not_audited: str) -> str:
    template = plain_environment().get_template("check/proof.html")
    made = moment(time.time())
    return template.render(
        proof=proof, audit=audit, not_audited=not_audited, charts=charts, style=report_style(), made=made
    )
