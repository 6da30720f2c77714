"""The split and the folds of a recipe, and the roles that they need."""

from typing import Any

from leaklab.codecheck.evaluation import Evaluation
from leaklab.codecheck.knowledge import blocks
from leaklab.codecheck.recipes.notes import RecipeDraft
from leaklab.codecheck.recipes.steps import RecipeStep, choices_of, is_setting, settings_of
from leaklab.codecheck.row_order import holds_back_the_latest, time_column
from leaklab.codecheck.rows import Cut, sides_of
from leaklab.codecheck.trace import Kind, Trace
from leaklab.codecheck.values import Call, Data, Entries, Estimator, Instance, Items, Plain, Value, constant


def _column(value: Value | None) -> str | None:
    return value.names[0] if isinstance(value, Data) and value.names and len(value.names) == 1 else None


def _subject(call: Call, trace: Trace, roles: dict[str, Any]) -> bool:
    groups = call.get(None, "groups")
    if not isinstance(groups, Data) or (name := _column(groups)) is None:
        return False
    name_subject(name, trace, roles)
    return True


def name_subject(name: str, trace: Trace, roles: dict[str, Any]) -> None:
    roles["subject"] = name
    for event in trace.each(trace.of_kind(Kind.TIDY)):
        if (event.call.name, event.reads) == ("rsplit", (name,)) and isinstance(mark := event.call.constant(0), str):
            roles["subject_separator"] = mark


def seeds(value: Value | None) -> dict[str, int]:
    if isinstance(value, Plain) and type(value.value) is int and 0 <= value.value < 2**32:
        return {"seed": value.value, "splits": 1}
    if isinstance(value, Plain) and value.loop:
        start, stop = constant(value.loop.start or Plain(0)), constant(value.loop.stop)
        if isinstance(start, int) and isinstance(stop, int) and 0 <= start < stop <= min(start + 200, 2**32):
            return {"seed": start, "splits": stop - start}
    return {}


def split_block(
    cut: Cut | None, evaluation: Evaluation, trace: Trace, roles: dict[str, Any], reading: RecipeDraft
) -> dict[str, Any]:
    block: dict[str, Any] = {"block": "split", "method": "random"}
    call = cut.call if cut and cut.kind == "split" else None
    if (
        cut
        and cut.kind == "mask"
        and cut.start
        and cut.start.value == "test"
        and isinstance(name := next(iter(cut.columns)), str)
    ):
        roles["part"] = name
        return block | {"method": "given"}
    if cut and (time := time_column(trace)) and holds_back_the_latest(cut, evaluation, time, trace):
        roles["time"], block["method"] = time, "by_time"
        call = call or next((each for each in reversed(trace.splits) if each.constant(None, "shuffle") is False), None)
    elif cut and call and cut.order == "groups" and _subject(call, trace, roles):
        block |= {"method": "by_subject", "test_size": 0.2}
    elif cut and call and cut.subject:
        name_subject(cut.subject, trace, roles)
        block["method"] = "by_subject"
    elif cut and call and cut.order == "shuffled":
        block["method"] = "stratified" if call.get(None, "stratify") or call.name.startswith("Stratified") else "random"
    else:
        reading.note("split", cut.site if cut else evaluation.site)
    roles |= seeds(call.get(None, "random_state")) if call else {}
    kept = call.constant(None, "train_size", "frac") if call else cut and cut.share
    size = call.constant(None, "test_size") if call else None
    size = round(1 - kept, 10) if size is None and isinstance(kept, float) else size
    if isinstance(size, float) and 0 < size < 1:
        block["test_size"] = size
    elif size is not None or kept is not None or call is None:
        reading.note("size", cut.site if cut else evaluation.site)
    return block


def folds_block(
    cut: Cut, evaluation: Evaluation, classifies: bool, trace: Trace, roles: dict[str, Any], reading: RecipeDraft
) -> dict[str, Any]:
    call = cut.call or Call("cv", cut.site.node)
    count = call.constant(0, "n_splits", "n_folds", default=5)
    block = {
        "block": "cross_validate",
        "folds": count if type(count) is int and 2 <= count <= 20 else 5,
        "method": "auto",
    }
    if cut.order == "groups" and _subject(call, trace, roles):
        block["method"] = "by_subject"
    elif cut.order == "time" and (time := _column(call.get(None, "groups")) or time_column(trace)):
        roles["time"], block["method"] = time, "by_time"
        if not holds_back_the_latest(cut, evaluation, time, trace):
            reading.note("not_latest", cut.site)
    elif cut.order == "kept" and (call.name == "KFold" or not classifies):
        block["method"] = "in_order"
    elif cut.order != "kept":
        reading.note("folds", cut.site)
    if block["folds"] != count:
        reading.note("folds", cut.site)
    return block


def grid_of(
    search: Estimator, steps: list[RecipeStep], evaluation: Evaluation, reading: RecipeDraft
) -> dict[str, list[Any]]:
    given, grid = search.call.get(1, "param_grid", "param_distributions"), {}
    if not isinstance(given, Entries) or search.call.name != "GridSearchCV":
        reading.note("setting", evaluation.site, "grid")
        return {}
    for key, values in given.entries.items():
        *path, setting = str(key).split("__")
        owner = _part(search.call.get(0, "estimator"), path)
        step = next(
            (each for each in steps if owner and each.event.estimator and each.event.estimator.call is owner.call), None
        )
        name, choices = step.block["block"] if step else "", constant(values)
        alone = sum(each.block["block"] == name for each in steps) == 1
        if (
            alone
            and setting in blocks.SETTINGS.get(name, ())
            and isinstance(choices, list)
            and all(is_setting(setting, each) for each in choices)
        ):
            grid[f"{name}.{setting}"] = choices
        elif scalers := _scalers(values):
            grid["scaler"] = scalers
        else:
            reading.note("setting", evaluation.site, key)
    return grid


def looped_grid(steps: list[RecipeStep], cut: Cut | None, trace: Trace, reading: RecipeDraft) -> dict[str, list[Any]]:
    """A grid that the code loops over by hand. The builder can try it only on steps inside the folds."""
    grid: dict[str, list[Any]] = {}
    scaled = False
    for step in steps:
        name, made = step.block["block"], step.event.estimator.call if step.event.estimator else None
        if made is None or made.name not in blocks.SAME:
            continue
        inside = any(each is cut for each, _ in sides_of(step.event.rows))
        alone = sum(each.block["block"] == name for each in steps) == 1
        for setting, value in settings_of(made, name).items():
            if (choices := choices_of(value, name, setting)) and inside and alone:
                grid[f"{name}.{setting}"] = choices
            elif choices:
                reading.note("setting", step.event.site, setting)
        # A grid swaps the first scaler inside the folds.
        is_first = inside and name.endswith("_scaler") and not scaled
        scaled |= is_first
        for line in trace.grids:
            if any(getattr(each, "call", None) is made for each in line.items):
                if is_first and (scalers := _scalers(line)):
                    grid["scaler"] = scalers
                else:
                    reading.note("one_choice", step.event.site, made.name)
    return grid


def _part(estimator: Value | None, path: list[str]) -> Estimator | None:
    for name in path:
        estimator = next((part for own, part, _ in getattr(estimator, "parts", []) if own == name), None)
    estimator = estimator.estimator if isinstance(estimator, Instance) else estimator
    return estimator if isinstance(estimator, Estimator) else None


def _does_nothing(step: Value) -> bool:
    if isinstance(step, Estimator):
        return step.call.name == "FunctionTransformer" and not step.call.values
    return bool(constant(step) == "passthrough")


def _scalers(values: Value) -> list[str]:
    items = values.items if isinstance(values, Items) else []
    names = [
        "none" if _does_nothing(item) else blocks.SAME.get(item.call.name, "") if isinstance(item, Estimator) else ""
        for item in items
    ]
    return names if all(name == "none" or name.endswith("_scaler") for name in names) else []
