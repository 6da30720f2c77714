"""Mends for a line that learns too early: it moves below the split, or into a pipeline."""

import ast
import json
import re
from typing import NamedTuple

from leaklab.codecheck.judging import FoundLeak
from leaklab.codecheck.knowledge import blocks, classes
from leaklab.codecheck.mending.obstacles import require_columns, require_free_way, steps_of
from leaklab.codecheck.mending.text import CannotWriteError, Change, Text, argument, method_call, renaming, root
from leaklab.codecheck.rows import Cut, Site
from leaklab.codecheck.trace import RESAMPLING, Event, Kind, Trace
from leaklab.codecheck.values import Data, Entries, Estimator


class Sides(NamedTuple):
    X_train: str
    X_test: str
    y_train: str = ""
    y_test: str = ""


def sides(cut: Cut, text: Text) -> Sides:
    """The names that a `train_test_split` gives its results."""
    statement = cut.site.statement
    named = isinstance(statement, ast.Assign) and statement.value is cut.site.node and statement.targets[0]
    if not isinstance(named, ast.Tuple) or len(named.elts) < 2:
        raise CannotWriteError
    return Sides(*(text.of(cut.site.cell, each) for each in named.elts[:4]))


def _taken_out(event: Event, text: Text) -> list[Change]:
    """Each statement without its step. One that made a new name passes the rows on under that name."""
    changes = []
    for site in steps_of(event):
        statement = site.statement
        if not isinstance(statement, ast.Assign) or not any(site.statement is at.statement for at in event.applied):
            changes.append(text.replace(site))
            continue
        target = text.of(site.cell, statement.targets[0])
        source = _applied_to(event, site, text)
        if _gave_an_array(event, site, text):
            source += ".to_numpy()"
        same = target.strip("()") == source.replace("[[", "[").replace("]]", "]") or target == source
        same = same or bool(event.by)
        changes.append(text.replace(site) if same else text.replace(site, f"{target} = {source}"))
    return changes


def _gave_an_array(event: Event, site: Site, text: Text) -> bool:
    """The step turned a DataFrame into an array, and later lines pick from it by position."""
    given, target = event.call.get(0), getattr(site.statement, "targets", [None])[0]
    if not (event.estimator and isinstance(given, Data) and given.frame and isinstance(target, ast.Name)):
        return False
    bare = getattr(site.statement, "value", None) is _application(site.statement)
    return bare and bool(re.search(rf"""\b{target.id}(\[[^"'[]|\.reshape)""", text.between(site, None)))


def _applied_to(event: Event, site: Site, text: Text) -> str:
    """What a statement's step is applied to."""
    value = getattr(site.statement, "value", None)
    if value is None:
        raise CannotWriteError
    if event.estimator:
        call = _application(value)
        given = ", ".join(text.of(site.cell, each) for each in call.args[: 2 if event.kind in RESAMPLING else 1])
        return given if event.kind == Kind.WORDS else text.of(site.cell, value, {call: given})
    while isinstance(value, ast.BinOp):
        value = value.left
    if isinstance(value, ast.Call):
        is_method = isinstance(value.func, ast.Attribute) and value.func.attr in (
            "fillna",
            "replace",
            "map",
            "transform",
        )
        if not is_method and value is not event.site.node:
            raise CannotWriteError
        value = method_call(value)[1].value if is_method else argument(value, 0)
    return text.of(site.cell, value)


def _application(value: ast.AST) -> ast.Call:
    for node in ast.walk(value):
        if (
            isinstance(node, ast.Call)
            and getattr(node.func, "attr", "").endswith(("transform", "sample"))
            and node.args
        ):
            return node
    raise CannotWriteError


def _estimator(event: Event, text: Text) -> ast.expr:
    return method_call(event.site.node)[1].value


def move_below(fault: FoundLeak, text: Text, trace: Trace) -> list[Change]:
    event, cut = fault.event, fault.evaluation.boundary
    if cut is None:
        raise CannotWriteError
    if cut.kind == "span":
        return _learn_from_head(fault, text)
    names = sides(cut, text)
    in_a_row = all(site.statement.col_offset == cut.site.statement.col_offset for site in steps_of(event))
    if not event.applied or not in_a_row or any(site.place > cut.site.place for site in steps_of(event)):
        return _learn_from_training_rows(fault, text, names, cut)
    on_features = fault.evaluation.prediction.model_shaped & event.bit
    train, test = names[:2] if on_features else names[2:]
    if not train or event.use == Kind.TIDY:
        raise CannotWriteError
    require_free_way(fault, cut.site, text, trace)
    lines = (
        _fitted_again(event, text, train, test, names.y_train)
        if event.estimator
        else _by_hand(event, text, train, test)
    )
    split = cut.call and cut.call.get(0 if on_features else 1)
    require_columns(lines, split if isinstance(split, Data) else None)
    # A mean and a spread that are worked out on lines of their own move together.
    statistics = trace.each(fault.evaluation.shaped & trace.of_kind(Kind.STATISTIC))
    beside = [each.site for each in statistics if each.applied[:1] == event.applied[:1]]
    moved = {site.statement for site in steps_of(event)}
    others = list({site.statement: site for site in beside if site.statement not in moved}.values())
    lines[:0] = [
        text.of(site.cell, site.statement, renaming(site.node, {root(site.node).id}, train)) for site in others
    ]
    return [*map(text.replace, others), *_taken_out(event, text), text.below(cut.site, *lines)]


def _fitted_again(event: Event, text: Text, train: str, test: str, labels: str) -> list[str]:
    made, lines = _estimator(event, text), []
    name = text.of(event.site.cell, made)
    if event.kind in RESAMPLING:
        return [f"{train}, {labels} = {name}.fit_resample({train}, {labels})"]
    if event.kind == Kind.MODEL:
        raise CannotWriteError
    if isinstance(made, ast.Call):
        name, lines = "step", [f"step = {name}"]
    site = event.applied[0]
    call, target = _application(site.statement), getattr(site.statement, "targets", [None])[0]
    with_labels = f", {labels}" if event.labels and labels else ""
    for side, verb in ((train, f"fit_transform({{}}{with_labels})"), (test, "transform({})")):
        if isinstance(target, ast.Subscript):
            into = text.of(site.cell, target, {root(target): side})
            given = text.of(site.cell, call.args[0], {root(call.args[0]): side})
            lines.append(f"{into} = {name}.{verb.replace('{}', given)}")
        else:
            lines.append(f"{side} = {name}.{verb.replace('{}', side)}")
    return lines


def _by_hand(event: Event, text: Text, train: str, test: str) -> list[str]:
    site, last = event.site, event.applied[0]
    table = root(site.node).id
    if event.by:
        return _group_means(event, text, table, train, test)
    if event.kind != Kind.STATISTIC:
        raise CannotWriteError
    learned = [each for each in ast.walk(site.statement) if isinstance(each, ast.Call) and _is_statistic(each, event)]
    from_train = {name: train for call in learned for name in renaming(call, {table}, train)}
    lines = [text.of(site.cell, site.statement, from_train)] if last.statement is not site.statement else []
    tables = {table, *(root(target).id for target in getattr(last.statement, "targets", []))}
    # The test rows go first, while the training rows are still as they were.
    for side in (test, train):
        lines.append(text.of(last.cell, last.statement, renaming(last.statement, tables, side) | from_train))
    return lines


def _is_statistic(call: ast.Call, event: Event) -> bool:
    return call is event.site.node or getattr(call.func, "attr", "") in ("mean", "std", "min", "max", "median")


def _group_means(event: Event, text: Text, table: str, train: str, test: str) -> list[str]:
    if len(event.by) != 1 or len(event.into) != 1 or len(event.reads or ()) != 1 or event.use != Kind.ENCODE:
        raise CannotWriteError
    key, value, into = (repr(name).replace("'", '"') for name in (*event.by, *(event.reads or ()), *event.into))
    statistic = event.call.name if event.call.name != "agg" else "mean"
    return [
        f"known = {table}.loc[{train}.index]",
        f"means = known.groupby({key})[{value}].{statistic}()",
        f"{train}[{into}] = {table}[{key}].map(means)",
        f"{test}[{into}] = {table}[{key}].map(means).fillna(means.mean())",
    ]


def _learn_from_training_rows(fault: FoundLeak, text: Text, names: Sides, cut: Cut) -> list[Change]:
    """The split has already happened, and the line takes the wrong table."""
    site = fault.event.site
    call, function = method_call(site.node)
    if site.place < cut.site.place or function.attr != "fit":
        raise CannotWriteError
    return [text.swap(site, dict(zip(call.args, filter(None, (names.X_train, names.y_train)), strict=False)))]


def _learn_from_head(fault: FoundLeak, text: Text) -> list[Change]:
    """The rows are cut by a slice, so the step can stay where it is and learn from the first part."""
    site, (call, function) = fault.event.site, method_call(fault.event.site.node)
    heads = [cut for part in fault.evaluation.train for cut, _ in part.sides if cut.stop and not cut.start]
    slices = [
        each for cut in heads[:1] for each in ast.walk(cut.site.node) if isinstance(each, ast.Slice) and each.upper
    ]
    if not slices or slices[0].upper is None or heads[0].order == "shuffled" or fault.event.kind in RESAMPLING:
        raise CannotWriteError
    end = text.of(heads[0].site.cell, slices[0].upper)
    defined = any(line.lstrip().startswith(f"{end} =") for cell in text.cells[: site.cell] for line in cell.lines)
    defined |= any(line.lstrip().startswith(f"{end} =") for line in text.cells[site.cell].lines[: site.place[1]])
    note = [] if defined or end.lstrip("-").isdigit() else [text.above(site, f"# Work out {end} above this line.")]
    if fault.event.estimator is None:
        return [*note, text.swap(site, {function.value: f"{text.of(site.cell, function.value)}[:{end}]"})]
    given, name = text.of(site.cell, argument(call, 0)), text.of(site.cell, function.value)
    then = f".transform({given})" if function.attr == "fit_transform" else ""
    return [*note, text.swap(site, {call: f"{name}.fit({given}[:{end}]){then}"})]


def into_pipeline(fault: FoundLeak, text: Text, trace: Trace) -> list[Change]:
    event, prediction = fault.event, fault.evaluation.prediction
    step, imports = _as_step(event, text)
    imports.insert(0, f"from {'imblearn' if event.kind in RESAMPLING else 'sklearn'}.pipeline import make_pipeline")
    site, made = prediction.fits[-1].event.site, prediction.model.call
    is_network = made.name in classes.KEEP_TRAINING or made.name in ("", "Booster") or not made.name[:1].isupper()
    if is_network or not event.applied or not prediction.model_shaped & event.bit:
        raise CannotWriteError
    if any(each.statement is site.statement for each in steps_of(event)):
        raise CannotWriteError
    require_free_way(fault, site, text, trace)
    swaps: dict[ast.AST, str] = {}
    if search := prediction.search:
        site = search.site or site
        swaps = _grid_for_pipeline(search, site, text)
    if getattr(getattr(site.node, "func", None), "attr", "") != "fit":
        model = argument(site.node, 0)
    elif isinstance(model := method_call(site.node)[1].value, ast.Name):
        # In a loop the name would be wrapped again in every pass, so the model is made anew, if that loses no step.
        in_a_block = site.statement.col_offset > 0
        if in_a_block and any(each.site.node is site.node for each in trace.each(prediction.model_shaped)):
            raise CannotWriteError
        wrapping = f"{model.id} = make_pipeline({step}, {text.of(made.cell, made.node) if in_a_block else model.id})"
        return [*_taken_out(event, text), text.above(site, *imports, wrapping)]
    wrapped = text.swap(site, swaps | {model: f"make_pipeline({step}, {text.of(site.cell, model)})"})
    return [*_taken_out(event, text), text.above(site, *imports), wrapped]


def _grid_for_pipeline(search: Estimator, site: Site, text: Text) -> dict[ast.AST, str]:
    """Inside a pipeline, each setting starts with the name of its step."""
    model, keywords = search.call.get(0), getattr(site.node, "keywords", [])
    grid = next((each.value for each in keywords if str(each.arg).startswith("param_")), None) or argument(site.node, 1)
    given = search.call.get(1, "param_grid", "param_distributions")
    if not isinstance(model, Estimator) or not isinstance(given, Entries):
        raise CannotWriteError
    step = model.call.name.lower().removeprefix("make_")
    if isinstance(grid, ast.Dict) and all(isinstance(key, ast.Constant) for key in grid.keys):
        return {key: json.dumps(f"{step}__{key.value!s}") for key in grid.keys if isinstance(key, ast.Constant)}
    return {grid: f'{{"{step}__" + key: values for key, values in {text.of(site.cell, grid)}.items()}}'}


def _as_step(event: Event, text: Text) -> tuple[str, list[str]]:
    """The step as an estimator, and what that needs imported. A pipeline's step takes every column."""
    name = event.call.name
    if event.estimator and event.kind != Kind.MODEL and not event.into:
        return text.of(event.site.cell, _estimator(event, text)), []
    if event.use == Kind.FILL and name in blocks.FILLS and not event.by:
        return f'SimpleImputer(strategy="{blocks.FILLS[name]}")', ["from sklearn.impute import SimpleImputer"]
    if event.use == Kind.SCALE and (block := blocks.SCALES.get(name) or blocks.ALIKE.get(name)):
        scaler = next(scaler for scaler, its in blocks.SAME.items() if its == block)
        return f"{scaler}()", [f"from sklearn.preprocessing import {scaler}"]
    if event.estimator and event.kind != Kind.MODEL and event.reads:
        step = f"({text.of(event.site.cell, _estimator(event, text))}, {json.dumps(event.reads)})"
        imports = ["from sklearn.compose import make_column_transformer"]
        return f'make_column_transformer({step}, remainder="passthrough")', imports
    raise CannotWriteError
