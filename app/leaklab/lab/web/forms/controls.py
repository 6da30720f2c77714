"""A page's controls: read from the URL, and shown again as they were entered when something is wrong."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

from pydantic import BaseModel, ValidationError
from starlette.datastructures import ImmutableMultiDict

from leaklab.engine.validation import Errors, FieldError, InvalidField, explain_each, plain, schema_of
from leaklab.errors import LabError
from leaklab.lab.web.errors import status_of
from leaklab.lab.web.forms.typed_numbers import read_number, readings
from leaklab.words import shorten

M = TypeVar("M", bound=BaseModel)
TRACKING = re.compile(
    r"(utm|mtm|pk|hsa|mc|gad)_\w+|\w*clid|[gw]braid|igsh(id)?|mibextid|srsltid|li_fat_id|mkt_tok|_(ga|gl|hsenc|hsmi)",
    re.IGNORECASE,
)
"""What mail, chat and social sites add to a link that passes through them."""


@dataclass
class Form(Generic[M]):
    """`data` is None unless every value is valid. `values` is what the controls show."""

    model: type[M]
    values: dict[str, Any]
    data: M | None = None
    errors: dict[str, str] = field(default_factory=dict)
    """Messages by control."""
    problems: list[str] = field(default_factory=list)
    """Messages that belong to no control."""
    faults: Errors = ()
    """pydantic's errors, kept so that a control can word its own under its label."""

    @property
    def status(self) -> int:
        return 422 if self.errors or self.problems else 200

    def limits(self, name: str) -> dict[str, Any]:
        """The control's JSON schema, for its bounds and choices."""
        root = schema_of(self.model)
        return plain(root["properties"][name], root)

    def error(self, name: str, label: str = "") -> str:
        """The control's message, which calls it by the label that it has on the page."""
        worded = explain_on_page(self.faults, self.model, {name: label})
        return next((one.message for one in worded if one.field.partition(".")[0] == name), self.errors[name])

    def refuse(self, name: str | None, message: str) -> None:
        control = (name or "").partition(".")[0]
        if control in self.model.model_fields:
            self.errors.setdefault(control, message)
        else:
            self.problems.append(message)

    @contextmanager
    def catching(self, **on_page: str) -> Iterator[None]:
        """Show a run's refusal beside the control that it names. `on_page` replaces messages meant for programs."""
        try:
            yield
        except LabError as error:
            if status_of(error) not in (413, 422):
                raise
            self.refuse(error.field, on_page.get(error.field or "", error.message))


def read_form(
    model: type[M], given: ImmutableMultiDict[str, Any], defaults: Mapping[str, Any] | None = None
) -> Form[M]:
    """An unknown name is reported, but does not stop the rest from running."""
    form = Form(model, {name: info.get_default(call_default_factory=True) for name, info in model.model_fields.items()})
    entered = dict(defaults or {})
    names = [name for name in given if name in model.model_fields or not TRACKING.fullmatch(name)]
    for name in names:
        is_list = name in model.model_fields and form.limits(name).get("type") == "array"
        value: Any = [item for item in given.getlist(name) if item != ""] if is_list else given[name]
        entered[name] = None if value == "" and form.values.get(name, "") is None and name not in entered else value
    known = {name: value for name, value in entered.items() if name in model.model_fields}
    strays = [{"type": "extra_forbidden", "loc": [name], "input": given[name]} for name in names if name not in known]
    form.problems += [problem.message for problem in explain_on_page(strays, model)[:3]]
    required = {name: "" for name, info in model.model_fields.items() if info.is_required()}
    known = {name: read_number(value, form.limits(name)) for name, value in known.items()}
    form.values |= required | known
    try:
        form.data = model.model_validate(known)
        form.values |= dict(form.data)
    except ValidationError as error:
        form.faults = error.errors()
        for problem in explain_on_page(form.faults, model):
            form.refuse(problem.field, problem.message)
    return form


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
