"""A pipeline as it stands in the builder's URL. It may be unfinished or wrong, and is shown all the same."""

import json
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from pydantic import ValidationError

from leaklab.engine.blocks import BLOCKS
from leaklab.engine.blocks.base import Block
from leaklab.engine.dataset import DatasetInfo
from leaklab.engine.grid import SCALER_CHOICES, SCALER_KEY, grid_keys
from leaklab.engine.recipe import MOST_STEPS, Recipe, ResolvedRecipe, Roles
from leaklab.engine.resolve import resolve_roles
from leaklab.engine.shape import Shape
from leaklab.engine.validation import plain, schema_of
from leaklab.errors import LabError, RecipeError
from leaklab.lab.web.forms.controls import explain_on_page

OPTION_WORDS = {"refit": "refit on each batch", "skip": "skip this block"}
EMPTY_WORDS = {"class_weight": "equal", "column": "the target"}
LABELS = {"dataset": "Data", "metric": "Score", "mode": "Test rows arrive", "batch_size": "Rows in a batch"}
ALWAYS_PROMINENT = ("cross_fit", "window")
MOST_LISTED_COLUMNS = 200
"""With more columns than this, their names are typed instead of ticked."""
SHELVES = {"boundary": "Hold rows back", "scale": "Scale", "prepare": "Prepare columns", "model": "Model"}
PALETTE: dict[str, list[str]] = {}
for _name, _block in BLOCKS.items():
    PALETTE.setdefault("Add rows" if _block.acts == "on_rows" else SHELVES[_block.kind], []).append(_name)


@dataclass
class Parameter:
    """One input on a block. `kind` tells the page's script how to read it: choice, flag, list, names or value."""

    name: str
    title: str
    help: str
    kind: str
    text: str
    default: str
    options: dict[str, str]
    ticked: list[Any]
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
    shapes: list[Shape] = field(default_factory=list)
    """What reaches each step and leaves the last, once the roles of the columns are known."""

    @property
    def steps(self) -> list[dict[str, Any]]:
        steps: list[dict[str, Any]] = self.fields["steps"]
        return steps

    @property
    def roles(self) -> Roles | None:
        """With their defaults filled in, where they are valid."""
        return self.shapes[0].recipe if self.shapes else None

    def step_id(self, index: int) -> str:
        """The same while a step moves among others. The page's script makes the same ids."""
        block = self.steps[index]["block"]
        return f"step-{block}-{sum(step['block'] == block for step in self.steps[: index + 1])}"

    def recipe(self) -> Recipe | None:
        try:
            return Recipe.model_validate(self.fields)
        except ValidationError as error:
            problems = explain_on_page(error.errors(), Recipe, LABELS)
            self.errors = {problem.field: problem.message for problem in problems}
            return None

    def find_shapes(self, info: DatasetInfo) -> None:
        """As far as they can be told. A pipeline that cannot run needs its lists of columns most."""
        with suppress(ValidationError, LabError):
            given = {name: value for name, value in self.fields.items() if name in Roles.model_fields}
            roles = resolve_roles(Roles.model_validate(given), info)
            self.shapes = [Shape.at_start(ResolvedRecipe(**dict(roles), steps=()), info)]
        for step in self.steps if self.shapes else ():
            self.shapes.append(self.shapes[-1])
            with suppress(ValidationError, KeyError):
                self.shapes[-1] = BLOCKS[step["block"]].model_validate(step).reshape(self.shapes[-1])

    def refuse(self, error: LabError) -> None:
        self.errors.setdefault(error.field or "steps", error.message)
        if isinstance(error, RecipeError) and error.offer:
            self.offer = (len(self.steps) if error.step is None else self._place(error.step, error.offer), error.offer)

    def _place(self, step: int, block: str) -> int:
        """Gaps are best filled first. But above a boundary that would leak, and a window makes gaps of its own."""
        above = [BLOCKS[own["block"]] for own in self.steps[:step]]
        lowest = max((i + 1 for i, own in enumerate(above) if own.kind == "boundary" or own.reads_table), default=0)
        return lowest if block == "impute" else step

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
        shape = self.shapes[index] if self.shapes else None
        parameters: list[Parameter] = []
        for name, schema in root["properties"].items():
            value = step.get(name, schema["default"])
            has_no_use = name == "class_weight" and value is None and shape is not None and not shape.classes
            if name in ("block", "grid") or has_no_use:
                continue
            kind, options = _control(name, plain(schema, root), BLOCKS[step["block"]], shape)
            ticked = value if kind == "names" and isinstance(value, list) else []
            leads = kind in ("choice", "value") and sum(other.prominent for other in parameters) < 2
            parameters.append(
                Parameter(
                    name=name,
                    title=schema["title"],
                    help=schema.get("description", ""),
                    kind=kind,
                    text=as_names(value) if kind == "names" else as_input(value),
                    default=as_input(schema["default"]),
                    options=options | {own: own for own in ticked if options and isinstance(own, str)},
                    ticked=ticked,
                    error=self.error_at(f"steps.{index}.{name}"),
                    prominent=held_back if name == "on_test" else leads or name in ALWAYS_PROMINENT,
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
        starts = {key: _values_to_try(key, below[at]) for key, at in grid_keys(list(enumerate(below))).items()}
        return {key: as_input(values) for key, values in starts.items() if len(values) > 1}


def _control(name: str, schema: dict[str, Any], block: type[Block], shape: Shape | None) -> tuple[str, dict[str, str]]:
    """The kind of a setting's input, and its choices."""
    empty = {"": EMPTY_WORDS[name]} if name in EMPTY_WORDS else {}
    if name in ("column", "columns"):
        names = block.model_validate({}).columns_on_offer(shape) if shape else ()
        listed = empty | {own: own for own in names} if 0 < len(names) <= MOST_LISTED_COLUMNS else {}
        return "names" if name == "columns" else "choice", listed
    if values := schema.get("enum") or ([schema["const"]] if "const" in schema else []):
        return "choice", empty | {value: OPTION_WORDS.get(value, value.replace("_", " ")) for value in values}
    return {"boolean": "flag", "array": "list"}.get(schema.get("type", ""), "value"), {}


def as_names(value: Any) -> str:
    """Names with commas between them. One that holds a comma itself needs JSON's quotes."""
    needs_quotes = isinstance(value, list) and any("," in str(name) or '"' in str(name) for name in value)
    return json.dumps(value, ensure_ascii=False)[1:-1] if needs_quotes else as_input(value)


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
    if "const" in schema:
        return [None, schema["const"]]
    match schema.get("type"):
        case "boolean":
            return [True, False]
        case "array":
            return [default, [*default[:-1], default[-1] / 2]] if default else []
        case "integer":
            middle = default or 2
            return sorted({max(middle // 2, 1), middle, min(2 * middle, schema["maximum"])})
    return schema.get("enum") or [value for value in (0.1, 1, 10) if value <= schema.get("maximum", value)]
