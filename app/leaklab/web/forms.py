"""A page's controls: read from the URL, and shown again as they were entered when something is wrong."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

from pydantic import BaseModel, ValidationError
from starlette.datastructures import ImmutableMultiDict

from leaklab.engine.errors import LabError
from leaklab.web.validation import explain, plain, schema_of

M = TypeVar("M", bound=BaseModel)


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

    @property
    def status(self) -> int:
        return 422 if self.errors or self.problems else 200

    def limits(self, name: str) -> dict[str, Any]:
        """The control's JSON schema, for its bounds and choices."""
        root = schema_of(self.model)
        return plain(root["properties"][name], root)

    def refuse(self, name: str | None, message: str) -> None:
        control = (name or "").partition(".")[0]
        if control in self.model.model_fields:
            self.errors.setdefault(control, message)
        else:
            self.problems.append(message)

    @contextmanager
    def catching(self) -> Iterator[None]:
        """Show a run's refusal beside the control that it names."""
        try:
            yield
        except LabError as error:
            if error.status not in (413, 422):
                raise
            self.refuse(error.field, error.message)


def read_form(
    model: type[M], given: ImmutableMultiDict[str, Any], defaults: Mapping[str, Any] | None = None
) -> Form[M]:
    """An unknown name is reported, but does not stop the rest from running."""
    form = Form(model, {name: info.get_default(call_default_factory=True) for name, info in model.model_fields.items()})
    entered = dict(defaults or {})
    for name in given:
        is_list = name in model.model_fields and form.limits(name).get("type") == "array"
        value: Any = [item for item in given.getlist(name) if item != ""] if is_list else given[name]
        entered[name] = None if value == "" and form.values.get(name, "") is None and name not in entered else value
    known = {name: value for name, value in entered.items() if name in model.model_fields}
    strays = [{"type": "extra_forbidden", "loc": [name], "input": given[name]} for name in given if name not in known]
    form.problems += [problem.message for problem in explain(strays, model)[:3]]
    required = {name: "" for name, info in model.model_fields.items() if info.is_required()}
    form.values |= required | known
    try:
        form.data = model.model_validate(known)
        form.values |= dict(form.data)
    except ValidationError as error:
        for problem in explain(error.errors(), model):
            form.refuse(problem.field, problem.message)
    return form
