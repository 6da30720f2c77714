"""Numbers as people type them: with a decimal comma, with commas between thousands, or with a pasted minus sign."""

import math
import re
from collections.abc import Mapping
from typing import Any

_PLAIN = re.compile(r"[-+]?(\d+(\.\d*)?|\.\d+)([eE][-+]?\d+)?", re.ASCII)
_THOUSANDS_COMMAS = re.compile(r"[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d+)?", re.ASCII)


def readings(typed: Any, schema: Mapping[str, Any]) -> list[str]:
    """What a text may mean in a field with this JSON schema. 2,500 has two meanings, if both fit."""
    if not isinstance(typed, str) or schema.get("type") not in ("number", "integer"):
        return []
    text = typed.strip().replace("−", "-")
    if _PLAIN.fullmatch(text):
        return [text]
    meanings = []
    if schema["type"] == "number" and _PLAIN.fullmatch(text.replace(",", ".")):
        meanings.append(text.replace(",", "."))
    if _THOUSANDS_COMMAS.fullmatch(text):
        meanings.append(text.replace(",", ""))
    low = schema.get("minimum", schema.get("exclusiveMinimum", -math.inf))
    high = schema.get("maximum", schema.get("exclusiveMaximum", math.inf))
    return [meaning for meaning in meanings if low <= float(meaning) <= high] or meanings[:1]


def read_number(typed: Any, schema: Mapping[str, Any]) -> Any:
    """The text as pydantic can read it. What is no number, or could be two, is left for validation to refuse."""
    meanings = readings(typed, schema)
    return meanings[0] if len(meanings) == 1 else typed


def read_decimal(typed: str) -> float | None:
    """For a number that is never in the thousands, such as a score, so that 1,500 is one and a half."""
    meanings = readings(typed, {"type": "number"})
    if not meanings or not math.isfinite(number := float(meanings[0])):
        return None
    return number
