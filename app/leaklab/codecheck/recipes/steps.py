"""The block for each thing that shaped a model's rows."""

from dataclasses import dataclass
from typing import Any

from leaklab.codecheck.knowledge import blocks
from leaklab.codecheck.recipes.notes import RecipeDraft
from leaklab.codecheck.trace import LEARNING, Event, Kind, Trace
from leaklab.codecheck.values import UNKNOWN, Call, Plain, Value, constant


@dataclass
class RecipeStep:
    event: Event
    block: dict[str, Any]
    order: int = -1
    """Where it reaches the rows, if that is later than where it is computed."""
    floats: bool = False
    """It learns nothing that matters, so it goes where the builder finds no fault with it."""


def name_of(event: Event) -> str:
    return event.estimator.call.name if event.estimator else event.call.name


def is_setting(name: str, value: Any) -> bool:
    items = value if isinstance(value, list) else [value]
    plain = all(
        item is None or isinstance(item, str) or (isinstance(item, int | float) and abs(item) < 1e12) for item in items
    )
    fits = name != "n_components" or value is None or isinstance(value, int)
    return plain and fits and (name not in blocks.CHOICES or value in blocks.CHOICES[name])


def settings_of(made: Call, block: str) -> dict[str, Value]:
    first = {blocks.SETTINGS[block][0]: made.args[0]} if made.args and block in blocks.FIRST_SETTING else {}
    return made.keywords | first


def choices_of(value: Value, block: str, setting: str) -> list[Any]:
    """What a loop over a grid tries for this setting, if the block can take it all."""
    choices = constant(value.choices) if isinstance(value, Plain) and setting in blocks.SETTINGS[block] else None
    return choices if isinstance(choices, list) and all(is_setting(setting, each) for each in choices) else []


def from_class(made: Call, event: Event, reading: RecipeDraft) -> dict[str, Any] | None:
    if (name := blocks.SAME.get(made.name)) is None:
        if made.name not in blocks.ALIKE:
            return None
        reading.note("alike", event.site, made.name)
        return {"block": blocks.ALIKE[made.name]}
    block: dict[str, Any] = {"block": name}
    for setting, value in settings_of(made, name).items():
        if choices_of(value, name, setting):
            continue
        if setting in blocks.SETTINGS[name] and is_setting(setting, found := constant(value)):
            block[setting] = [found] if setting == "hidden_layer_sizes" and isinstance(found, int) else found
        elif setting not in blocks.IDLE_SETTINGS:
            reading.note("setting", event.site, setting)
    if name == "select_k_best" and not getattr(made.get(0, "score_func"), "name", "f_").startswith("f_"):
        reading.note("setting", event.site, "score_func")
    if name == "target_encode" and made.constant(None, "smooth") == 0:
        block["cross_fit"] = False
    return block


def _by_hand(event: Event, target: set[str], reading: RecipeDraft) -> dict[str, Any] | None:
    name = event.call.name
    if event.kind != Kind.STATISTIC:
        return from_class(event.call, event, reading)
    if event.use == Kind.ENCODE and name in ("mean", "agg") and len(event.by) == 1:
        of_target = event.reads is None or len(event.reads) != 1 or bool(target & {*event.reads}) or event.labels
        return {"block": "target_encode", "cross_fit": False, "columns": list(event.by)} if of_target else None
    if event.use == Kind.FILL and name in blocks.FILLS:
        if event.by:
            reading.note("alike", event.site, "Filling by group")
        return {"block": "impute", "strategy": blocks.FILLS[name]}
    return {"block": blocks.SCALES[name]} if event.use == Kind.SCALE and name in blocks.SCALES else None


def _window(event: Event, events: list[Event], reading: RecipeDraft) -> dict[str, Any] | None:
    window, kinds = event.call.constant(0, "window"), {each.kind for each in events if each.call is event.call}
    if not isinstance(window, int) or len(event.reads or ()) != 1:
        return None
    if event.call.constant(1, "min_periods") != 1:
        reading.note("setting", event.site, "min_periods")
    reach = "centred" if Kind.AHEAD in kinds else "present" if Kind.WINDOW in kinds else "past"
    return {"block": "rolling", "column": (event.reads or ("",))[0], "window": window, "reach": reach}


def steps_of(
    trace: Trace, shaped: int, features: tuple[str, ...] | None, target: set[str], reading: RecipeDraft
) -> list[RecipeStep]:
    events = list(trace.each(shaped))
    explained = {site.statement for event in events if event.kind in LEARNING for site in (event.site, *event.applied)}
    windows = {event.site.statement for event in events if event.call.name == "rolling"}
    steps: list[RecipeStep] = []
    for event in events:
        name, block = name_of(event), None
        if name == "by hand":
            if event.site.statement not in explained:
                reading.note("by_hand", event.site)
            continue
        if event.kind in (Kind.LOOP, Kind.CHOICE, Kind.PREDICTION, Kind.SCORE, Kind.UNSEEN):
            continue
        if event.estimator and name == "FunctionTransformer" and (event.brings or not event.estimator.call.values):
            continue
        if (event.kind == Kind.TIDY and name != "get_dummies") or (
            event.site.statement in windows and (name, event.kind) != ("rolling", Kind.PAST)
        ):
            continue
        if name == "rolling":
            block = _window(event, events, reading)
        elif event.kind != Kind.MODEL:
            block = (
                from_class(event.estimator.call, event, reading)
                if event.estimator
                else _by_hand(event, target, reading)
            )
        if block is None:
            reading.note("left_out", event.site, name)
            continue
        _add_columns(block, event, features, reading)
        step = RecipeStep(event, block, floats=block["block"] == "one_hot" and name not in blocks.SAME)
        step.order = next((each.number for each in events if each.brings & event.bit), -1)
        if not any(_absorbs(earlier, step) for earlier in reversed(steps)):
            steps.append(step)
    return steps


def _add_columns(block: dict[str, Any], event: Event, features: tuple[str, ...] | None, reading: RecipeDraft) -> None:
    if (
        block["block"] in ("rolling", "oversample", "smote")
        or "columns" in block
        or name_of(event) in ("get_dummies", "LabelEncoder", "corr")
    ):
        return
    some = event.reads and features and set(event.reads) < set(features)
    if event.reads and (event.branch or event.into or (some and event.estimator is None)):
        block["columns"] = list(event.reads)
    elif event.reads is None and event.into:
        reading.note("columns", event.site)


def _absorbs(earlier: RecipeStep, step: RecipeStep) -> bool:
    """A mean and a spread are one scaler. So are like lines for single columns, and an imputer for each type."""
    a, b = earlier.event, step.event
    same: bool = earlier.block["block"] == step.block["block"]
    if a.branch and b.branch and a.branch[0] == b.branch[0] and a.branch != b.branch:
        return same and "columns" not in step.block and "columns" not in earlier.block
    if step.floats:
        return same
    if a.estimator or b.estimator or a.rows != b.rows or step.block["block"] == "rolling":
        return False
    if {**earlier.block, "columns": UNKNOWN} != {**step.block, "columns": UNKNOWN}:
        return False
    if "columns" in earlier.block and "columns" in step.block:
        earlier.block["columns"] = list(dict.fromkeys(earlier.block["columns"] + step.block["columns"]))
    else:
        earlier.block.pop("columns", None)
    return True
