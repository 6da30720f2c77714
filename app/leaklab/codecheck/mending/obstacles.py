"""Reasons why a step cannot simply be moved down. A mend that does not run is worse than advice in words."""

import ast
import re

from leaklab.codecheck.judging import FoundLeak
from leaklab.codecheck.mending.text import CannotWriteError, Text
from leaklab.codecheck.rows import Site
from leaklab.codecheck.trace import LEARNING, Event, Trace
from leaklab.codecheck.values import Data

_STORES_A_COLUMN = r"""\[["']([^"'\n]{1,80})["']\] *=[^=\n]"""


def steps_of(event: Event) -> list[Site]:
    """The statement that learns, and those that apply what it learned."""
    return list({site.statement: site for site in (event.site, *event.applied)}.values())


def require_free_way(fault: FoundLeak, to: Site, text: Text, trace: Trace) -> None:
    event = fault.event
    steps = steps_of(event)
    passed = text.between(max(steps, key=lambda site: site.place), to)
    if not all(_only_applies(site.statement) for site in steps) or _is_needed(event, passed):
        raise CannotWriteError
    # Each mend goes in above the earlier ones, so the last step has to move first.
    for later in trace.each(fault.evaluation.prediction.model_shaped & trace.of_kind(*LEARNING)):
        on_the_way = later.number > event.number and steps[-1].place < later.site.place < to.place
        mine, theirs = event.into or event.reads, later.reads
        if on_the_way and later.rows == event.rows and (not mine or not theirs or set(mine) & set(theirs)):
            raise CannotWriteError


def _only_applies(statement: ast.stmt) -> bool:
    """It does not also return the rows, or save them."""
    if isinstance(statement, ast.Expr) and isinstance(call := statement.value, ast.Call):
        return getattr(call.func, "attr", "") == "fit" or any(each.arg == "inplace" for each in call.keywords)
    return isinstance(statement, ast.Assign | ast.AugAssign)


def _is_needed(event: Event, passed: str) -> bool:
    """Whether the lines that the step would pass use what it learned, or make a column from its result."""
    owner = getattr(getattr(event.site.node, "func", None), "value", None)
    if event.estimator and isinstance(owner, ast.Name) and re.search(rf"\b{owner.id}\.(?!fit)", passed):
        return True
    for name in map(re.escape, event.into[:20]):
        if event.by and re.search(rf"[\"']{name}[\"']", passed):
            return True
        made_from = re.findall(rf"{_STORES_A_COLUMN}.{{0,200}}(?:\.{name}\b|[\"']{name}[\"'])", passed)
        if set(made_from) - set(event.into):
            return True
    return False


def require_columns(lines: list[str], split: Data | None) -> None:
    """An array has no column names, and none of pandas's methods."""
    uses_pandas = any(re.search(r"""\[[\"']|\.(fillna|replace|loc|median|mode)\b""", line) for line in lines)
    if uses_pandas and split and not split.frame and not split.names:
        raise CannotWriteError
