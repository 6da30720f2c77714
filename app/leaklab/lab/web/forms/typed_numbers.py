"""Numbers as people type them: with a decimal comma, with commas between thousands, or with a pasted minus sign."""

import math
import re
from collections.abc import Mapping
from typing import Any

DECIMAL_COMMA = re.compile(r"[-+]?\d*,\d+([eE][-+]?\d+)?", re.ASCII)
THOUSANDS_COMMAS = re.compile(r"[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d+)?", re.ASCII)


def readings(typed: Any, schema: Mapping[str, Any]) -> list[str]:
    """What a text with a comma may mean in a field with this JSON schema. 2,500 has two meanings, if both fit."""
    if not isinstance(typed, str) or schema.get("type") not in ("number", "integer"):
        return []
    text = typed.strip().replace("−", "-")
    as_decimal = [text.replace(",", ".")] if DECIMAL_COMMA.fullmatch(text) else []
    as_thousands = [text.replace(",", "")] if THOUSANDS_COMMAS.fullmatch(text) else []
    if schema["type"] == "integer":
        return as_thousands
    low = schema.get("minimum", schema.get("exclusiveMinimum", -math.inf))
    high = schema.get("maximum", schema.get("exclusiveMaximum", math.inf))
    meanings = as_decimal + as_thousands
    return [meaning for meaning in meanings if low <= float(meaning) <= high] or meanings[:1]


def read_number(typed: Any, schema: Mapping[str, Any]) -> Any:
    """The text as pydantic can read it. What is no number, or could be two, is left for validation to refuse."""
    if not isinstance(typed, str) or schema.get("type") not in ("number", "integer"):
        return typed
    meanings = readings(typed, schema)
    return meanings[0] if len(meanings) == 1 else typed.replace("−", "-")
