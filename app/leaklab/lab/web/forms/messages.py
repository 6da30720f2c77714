"""Pydantic's errors for a person at a page, who is told the words on the screen."""

from collections.abc import Mapping
from typing import Any

from pydantic import BaseModel

from leaklab.engine.validation import Errors, FieldError, InvalidField, explain_each
from leaklab.lab.web.forms.typed_numbers import readings
from leaklab.words import shorten


def explain_on_page(
    errors: Errors, model: type[BaseModel], labels: Mapping[str, str] | None = None
) -> list[FieldError]:
    """`labels` names the controls, by dotted path or by field name. Any other goes by its field's title."""
    return explain_each(errors, model, lambda fault: _for_a_person(fault, labels or {}))


def _for_a_person(fault: InvalidField, labels: Mapping[str, str]) -> str:
    if fault.kind == "extra_forbidden":
        return f"“{fault.name}” is not known here. Take it out of the link."
    label = labels.get(fault.field) or labels.get(fault.name) or fault.title
    shown = "empty" if fault.kind == "missing" else shorten(_as_typed(fault.value)) or "empty"
    if fault.kind != "value_error" and ("enum" in fault.schema or fault.schema.get("type") == "boolean"):
        # Such a label is often the start of a sentence, which the choices finish.
        return f"“{label}” cannot be {shown}. Pick one of its choices."
    if len(meanings := readings(fault.value, fault.schema)) > 1:
        return f"{label} cannot be {shown}, which could mean {' or '.join(meanings)}. Type one of those."
    if fault.kind != "value_error" and fault.schema.get("type") == "object":
        return f"{label} cannot be read from this link. Set it again on the page."
    return f"{label} cannot be {shown}. {fault.advice}"


def _as_typed(value: Any) -> str:
    match value:
        case None:
            return ""
        case bool():
            return "yes" if value else "no"
        case float():
            return repr(value).removesuffix(".0")
        case list() | tuple():
            return ", ".join(map(_as_typed, value))
        case dict():
            return ", ".join(f"{key}: {_as_typed(item)}" for key, item in value.items())
    return str(value)
