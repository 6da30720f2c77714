"""However odd the table, an audit gives a report that can be drawn, or a refusal in words."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, reject, settings
from hypothesis import strategies as st

from leaklab.errors import LabError
from tests.auditing.tables import audited

KINDS = {
    "numbers": lambda rng, rows: rng.normal(size=rows),
    "huge": lambda rng, rows: rng.normal(size=rows) * 1e200,
    "constant": lambda rng, rows: np.ones(rows),
    "flags": lambda rng, rows: rng.integers(0, 2, rows),
    "rare": lambda rng, rows: np.arange(rows) == 0,
    "counter": lambda rng, rows: np.arange(rows),
    "gappy": lambda rng, rows: np.where(rng.random(rows) < 0.7, np.nan, rng.integers(0, 9, rows)),
    "empty": lambda rng, rows: np.full(rows, np.nan),
    "words": lambda rng, rows: rng.choice(["oak", "elm", "ash", ""], rows),
    "codes": lambda rng, rows: [f"s{row // 3}_{row % 3}" for row in range(rows)],
    "dates": lambda rng, rows: pd.date_range("2024-01-01", periods=rows, freq="h"),
}
NAMES = st.sampled_from(["a", "id", "patient", "time", "position"])


@settings(max_examples=25)
@given(
    st.dictionaries(NAMES, st.sampled_from(list(KINDS)), min_size=1, max_size=4),
    st.sampled_from(["numbers", "flags", "rare", "counter", "gappy", "words"]),
    st.sampled_from([2, 3, 6, 21, 60]),
    st.dictionaries(st.sampled_from(["subject", "time", "group"]), st.integers(0, 3), max_size=1),
)
@pytest.mark.slow
def test_odd_tables(kinds, target, rows, roles):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({name: KINDS[kind](rng, rows) for name, kind in (kinds | {"y": target}).items()})
    try:
        report, checks = audited(frame, splits=2, **{role: list(kinds)[i % len(kinds)] for role, i in roles.items()})
    except LabError:
        reject()
    assert len(checks) == 6
    assert dict(type(report).model_validate_json(report.model_dump_json())) == dict(report)
    assert "What was not checked" in report.to_html()
