"""A pipeline as it stands in the builder's URL. It may be unfinished or wrong, and is shown all the same."""

import json
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from pydantic import ValidationError

from leaklab.engine.blocks import BLOCKS
from leaklab.engine.blocks.base import Block
from leaklab.engine.errors import LabError, RecipeError
from leaklab.engine.grid import SCALER_CHOICES, SCALER_KEY, grid_keys
from leaklab.engine.recipe import MOST_STEPS, Recipe
from leaklab.web.validation import explain, plain, schema_of

OPTION_WORDS = {"refit": "refit on each batch", "skip": "skip this block"}


@dataclass
class Parameter:
    """One input on a block. `kind` tells the page's script how to read it back: choice, flag, list or value."""

    name: str
    title: str
    help: str
    kind: str
    text: str
    default: str
    options: dict[str, str]
    error: str | None
    prominent: bool
    """Shown on the block, and not under “Look inside”. Its value has no say, so an input never moves while in use."""

    @property
    def words(self) -> str:
        flags = {"true": "yes", "false": "no"} if self.kind == "flag" else {}
        return (flags | self.options).get(self.text, self.text or "empty")


@dataclass
class Draft:
    """`errors` are by field: `seed`, `steps.1` or `steps.1.k`."""

    fields: dict[str, Any]
    errors: dict[str, str] = field(default_factory=dict)
    offer: tuple[int, str] | None = None
    """A block that would mend the pipeline, and where it goes."""

    @property
    def steps(self) -> list[dict[str, Any]]:
        steps: list[dict[str, Any]] = self.fields["steps"]
        return steps

    def step_id(self, index: int) -> str:
        """The same while a step moves among others. The page's script makes the same ids."""
        block = self.steps[index]["block"]
        return f"step-{block}-{sum(step['block'] == block for step in self.steps[: index + 1])}"

    def recipe(self) -> Recipe | None:
        try:
            return Recipe.model_validate(self.fields)
        except ValidationError as error:
            self.errors = {problem.field: problem.message for problem in explain(error.errors(), Recipe)}
            return None

    def refuse(self, error: LabError) -> None:
        self.errors.setdefault(error.field or "steps", error.message)
        if isinstance(error, RecipeError) and error.offer:
            self.offer = (len(self.steps) if error.step is None else self._place(error.step, error.offer), error.offer)

    def _place(self, step: int, block: str) -> int:
        """Gaps are best filled first, but never above a boundary, where filling them would leak."""
        kinds = [BLOCKS[own["block"]].kind for own in self.steps[:step]]
        return (
            max((i + 1 for i, kind in enumerate(kinds) if kind == "boundary"), default=0) if block == "impute" else step
        )

    def error_at(self, path: str) -> str | None:
        return next((text for name, text in self.errors.items() if f"{name}.".startswith(f"{path}.")), None)

    def step_errors(self, index: int) -> list[str]:
        """Those that no input of the block shows."""
        block = BLOCKS.get(self.steps[index]["block"])
        shown = tuple(f"steps.{index}.{name}." for name in (block.model_fields if block else ()) if name != "block")
        own = {f"{name}.": text for name, text in self.errors.items() if f"{name}.".startswith(f"steps.{index}.")}
        return [text for name, text in own.items() if not name.startswith(shown)]

    def parameters(self, index: int) -> list[Parameter]:
        step = self.steps[index]
        root = schema_of(BLOCKS[step["block"]])
        held_back = any(other["block"] in ("split", "cross_validate") for other in self.steps[:index])
        parameters: list[Parameter] = []
        for name, schema in root["properties"].items():
            if name in ("block", "grid"):
                continue
            bare = plain(schema, root)
            kind = (
                "choice" if "enum" in bare else {"boolean": "flag", "array": "list"}.get(bare.get("type", ""), "value")
            )
            text, default = as_input(step.get(name, schema["default"])), as_input(schema["default"])
            options = {value: OPTION_WORDS.get(value, value.replace("_", " ")) for value in bare.get("enum", ())}
            error = self.error_at(f"steps.{index}.{name}")
            error = error and error.replace(f"{name} cannot", f"“{schema['title']}” cannot", 1)
            leading = kind in ("choice", "value") and sum(other.prominent for other in parameters) < 2
            prominent = held_back if name == "on_test" else leading
            parameters.append(
                Parameter(
                    name, schema["title"], schema.get("description", ""), kind, text, default, options, error, prominent
                )
            )
        return parameters

    def grid(self, index: int) -> dict[str, str]:
        grid = self.steps[index].get("grid")
        return {key: as_input(values) for key, values in grid.items()} if isinstance(grid, dict) else {}

    def grid_suggestions(self, index: int) -> dict[str, str]:
        """What a grid at this place may vary, with values to start from."""
        names = [step["block"] for step in self.steps[index + 1 :]]
        below = [
            BLOCKS[name].model_validate({}) for name in names if name in BLOCKS and BLOCKS[name].kind != "boundary"
        ]
        return {key: as_input(_values_to_try(key, below[at])) for key, at in grid_keys(list(enumerate(below))).items()}


def read_draft(text: str) -> Draft:
    def refuse(constant: str) -> None:
        raise ValueError(constant)

    with suppress(ValueError, RecursionError):
        fields = json.loads(text, parse_constant=refuse)
        # Also refuses 1e999, half a character, and nesting too deep to write out again.
        json.dumps([[[fields]]], allow_nan=False, ensure_ascii=False).encode()
        steps = fields.setdefault("steps", []) if isinstance(fields, dict) else None
        if (
            isinstance(steps, list)
            and len(steps) <= 2 * MOST_STEPS
            and all(isinstance(step, dict) and isinstance(step.get("block"), str) for step in steps)
            and isinstance(fields.get("dataset"), str)
            and isinstance(fields.get("arrival", {}), dict)
        ):
            return Draft(fields)
    raise LabError(
        "The pipeline in this link cannot be read. The link may have been cut short: copy all of it, or start afresh.",
        field="recipe",
    )


def as_input(value: Any) -> str:
    if isinstance(value, list | tuple):
        nested = any(isinstance(item, list | tuple | dict) for item in value)
        return json.dumps(value)[1:-1] if nested else ", ".join(as_input(item) or "null" for item in value)
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    return "" if value is None else value if isinstance(value, str) else json.dumps(value)


def _values_to_try(key: str, block: Block) -> list[Any]:
    if key == SCALER_KEY:
        return list(SCALER_CHOICES)
    root, name = schema_of(type(block)), key.partition(".")[2]
    schema, default = plain(root["properties"][name], root), root["properties"][name]["default"]
    match schema.get("type"):
        case "boolean":
            return [True, False]
        case "array":
            return [default]
        case "integer":
            middle = default or 2
            return sorted({max(middle // 2, 1), middle, min(2 * middle, schema["maximum"])})
    return schema.get("enum") or [0.1, 1, 10]
