"""Turns pydantic's errors into sentences that name the field, the value and what is allowed."""

import json
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple

from pydantic import BaseModel, Field

from leaklab.words import listing, shorten

Schema = dict[str, Any]
Errors = Sequence[Mapping[str, Any]]
MOST_ERRORS = 20


class FieldError(BaseModel):
    field: str = Field(description="A dotted path, such as `steps.1.n_neighbors`.")
    value: Any = None
    message: str


@cache
def schema_of(model: type[BaseModel]) -> Schema:
    return model.model_json_schema()


class InvalidField(NamedTuple):
    kind: str
    field: str
    name: str
    """The last part of `field` that is no position."""
    title: str
    value: Any
    schema: Schema
    allowed: str
    reason: str

    @property
    def advice(self) -> str:
        own_rule = self.kind == "value_error" or not self.allowed
        return (self.reason[:1].upper() + self.reason[1:] if own_rule else f"Use {self.allowed}").rstrip(".") + "."


def explain(errors: Errors, model: type[BaseModel] | None) -> list[FieldError]:
    """For the API and for course files, whose authors write field names and JSON values."""
    return explain_each(errors, model, _for_a_program)


def explain_each(
    errors: Errors, model: type[BaseModel] | None, word: Callable[[InvalidField], str]
) -> list[FieldError]:
    """One message a field. A union's branches each raise an error of their own, and the first stands for all."""
    found: dict[str, FieldError] = {}
    for error in errors[:200]:
        problem = _explain(error, schema_of(model) if model else {}, word)
        # A list whose items failed is also reported as too short, which would only confuse.
        if not any(field.startswith(f"{problem.field}.") for field in found):
            found.setdefault(problem.field, problem)
    return list(found.values())[:MOST_ERRORS]


def safe_value(value: Any) -> Any:
    """The value if it is short and valid JSON, else the start of its text."""
    try:
        if len(json.dumps(value, allow_nan=False, ensure_ascii=False).encode()) <= 200:
            return value
    except (TypeError, ValueError, RecursionError):
        pass
    return shorten(ascii(value), 80)


def _explain(error: Mapping[str, Any], root: Schema, word: Callable[[InvalidField], str]) -> FieldError:
    kind, value = error["type"], error.get("input")
    if kind == "json_invalid":
        reason = error.get("ctx", {}).get("error", "it cannot be read")
        return FieldError(field="body", message=f"This is not valid JSON ({reason}). Check its quotes and commas.")
    path, schema, title = _follow(error["loc"], root, whole=kind in ("extra_forbidden", "missing"))
    if kind in ("union_tag_invalid", "union_tag_not_found") and "discriminator" in schema:
        tag = schema["discriminator"]["propertyName"]
        path, schema = [*path, tag], {"enum": list(schema["discriminator"]["mapping"])}
        kind, value = ("missing", None) if kind == "union_tag_not_found" else (kind, error["ctx"]["tag"])
    field = shorten(".".join(path), 100).encode(errors="replace").decode() or "body"
    name = next((part for part in reversed(field.split(".")) if not part.isdigit()), field)
    value = None if kind == "missing" else safe_value(value)
    title = title or name.replace("_", " ").capitalize()
    reason = error.get("msg", "").removeprefix("Value error, ")
    fault = InvalidField(kind, field, name, title, value, schema, describe(schema, root), reason)
    return FieldError(field=field, value=value, message=word(fault))


def _for_a_program(fault: InvalidField) -> str:
    name, value = fault.name, fault.value
    if fault.kind == "extra_forbidden":
        known = listing(fault.schema.get("properties", ()), joiner="or", most=20)
        return f"“{name}” is not known here. Leave it out{f', or use {known}' if known else ''}."
    if fault.kind == "missing":
        return f"{name} is missing. Give {fault.allowed or 'a value'}."
    shown = "empty" if value in ("", []) else shorten(value if isinstance(value, str) else json.dumps(value))
    return f"{name} cannot be {shown}. {fault.advice}"


def _follow(location: Sequence[str | int], root: Schema, *, whole: bool) -> tuple[list[str], Schema, str]:
    """Walk the schema along an error's location, dropping the labels that pydantic adds for unions.

    Also returns the title of the last field on the way.
    """
    if not root:
        return [str(part) for part in location], {}, ""
    path: list[str] = []
    schema, title = root, ""
    for position, part in enumerate(location):
        schema = plain(schema, root)
        if part in schema.get("discriminator", {}).get("mapping", {}):
            schema = {"$ref": schema["discriminator"]["mapping"][part]}
            continue
        if part in schema.get("properties", {}):
            schema = schema["properties"][part]
            title = schema.get("title", "")
        elif isinstance(part, int) and schema.get("type") == "array":
            schema = schema.get("items") or schema["prefixItems"][0]
        elif isinstance(schema.get("additionalProperties"), dict):
            schema = schema["additionalProperties"]
        elif not (whole and position == len(location) - 1):
            break
        path.append(str(part))
    return path, plain(schema, root), title


def plain(schema: Schema, root: Schema) -> Schema:
    """Follow a reference, and drop the null of an optional value."""
    if "$ref" in schema:
        return plain(root["$defs"][schema["$ref"].rpartition("/")[2]], root)
    choices = [choice for choice in schema.get("anyOf", ()) if choice.get("type") != "null"]
    return plain(choices[0], root) if len(choices) == 1 else schema


def describe(schema: Schema, root: Schema) -> str:
    """What a schema allows, in words."""
    schema = plain(schema, root)
    if "enum" in schema or "const" in schema:
        return listing(schema.get("enum") or [schema["const"]], joiner="or", most=30)
    if "anyOf" in schema:
        return ", or ".join(filter(None, (describe(choice, root) for choice in schema["anyOf"])))
    match schema.get("type"):
        case "integer" | "number" as kind:
            return f"{'a whole number' if kind == 'integer' else 'a number'}{_bounds(schema)}"
        case "boolean":
            return "true or false"
        case "string":
            return "text" + _length(schema.get("minLength"), schema.get("maxLength"), " of {} characters")
        case "array":
            return "a list" + _length(schema.get("minItems"), schema.get("maxItems"), " of {} items")
        case "object":
            keys = listing(schema.get("properties", ()), most=20)
            size = _length(None, schema.get("maxProperties"), " of {} keys")
            return f"a JSON object with {keys}" if keys else f"a JSON object{size}"
    return "a JSON object" if "oneOf" in schema else ""


def _bounds(schema: Schema) -> str:
    def bound(name: str) -> str:
        return f"{schema[name]:.0f}" if schema[name] % 1 == 0 else f"{schema[name]:g}"

    if "minimum" in schema and "maximum" in schema:
        return f" from {bound('minimum')} to {bound('maximum')}"
    words = {
        "minimum": "of {} or more",
        "exclusiveMinimum": "above {}",
        "maximum": "up to {}",
        "exclusiveMaximum": "below {}",
    }
    return " and".join(f" {text.format(bound(name))}" for name, text in words.items() if name in schema)


def _length(least: int | None, most: int | None, text: str) -> str:
    if most is None:
        return text.format(f"{least} or more") if least else ""
    return text.format(most if least == most else f"{least} to {most}" if least else f"at most {most}")
