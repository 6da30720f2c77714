"""Picks the mend for a fault, and writes those that change one line."""

import ast
from contextlib import suppress

from leaklab.codecheck import rows as sets
from leaklab.codecheck.judging import FoundLeak
from leaklab.codecheck.mending.moving import into_pipeline, move_below, sides
from leaklab.codecheck.mending.text import CannotWriteError, Change, Text, argument, method_call, renaming, root
from leaklab.codecheck.parsing import Cell
from leaklab.codecheck.trace import LEARNING, Kind, Trace

SELECTION = "from sklearn.model_selection import"


def mend(fault: FoundLeak, cells: list[Cell], trace: Trace) -> list[Change]:
    text = Text(cells)
    try:
        match fault.code:
            case "refit_on_test":
                changes = _use_training_numbers(fault, text, trace)
            case "look_ahead":
                changes = _look_back(fault, text)
            case "time_shuffled":
                changes = _keep_order(fault, text)
            case "test_not_transformed":
                changes = _transform_test(fault, text)
            case "scored_on_training_rows":
                changes = _fit_on_training_rows(fault, text)
            case "test_reused":
                changes = _choose_elsewhere(fault, text)
            case _:
                changes = _learn_later(fault, text, trace)
    except (CannotWriteError, RecursionError):
        return []
    changes = [change for change in changes if change.removed or change.added]
    return sorted(changes, key=lambda change: (change.cell, change.line, change.removed))


def _learn_later(fault: FoundLeak, text: Text, trace: Trace) -> list[Change]:
    if not fault.evaluation.in_folds:
        with suppress(CannotWriteError):
            return move_below(fault, text, trace)
    return into_pipeline(fault, text, trace)


def _use_training_numbers(fault: FoundLeak, text: Text, trace: Trace) -> list[Change]:
    event, site = fault.event, fault.event.site
    taught = fault.evaluation.prediction.model_shaped & trace.of_kind(*LEARNING)
    twins = [each for each in trace.each(taught) if each.kind == event.kind and each.site.node is not site.node]
    twin = max(twins, key=lambda each: (each.estimator is event.estimator, each.reads == event.reads), default=None)
    if twin is None or (event.estimator is None and root(site.node).id == root(twin.site.node).id):
        raise CannotWriteError
    if event.estimator is None:
        return [text.swap(site, renaming(site.node, {root(site.node).id}, root(twin.site.node).id))]
    (call, function), fitted = method_call(site.node), method_call(twin.site.node)[1].value
    if isinstance(fitted, ast.Call):
        raise CannotWriteError
    name = text.of(twin.site.cell, fitted)
    if function.attr == "fit_transform":
        return [text.swap(site, {call: f"{name}.transform({text.of(site.cell, argument(call, 0))})"})]
    if not isinstance(site.statement, ast.Expr) or site.statement.value is not call:
        return [text.swap(site, {call: name})]
    own = text.of(site.cell, function.value)
    return [text.replace(site) if own == name else text.replace(site, f"{own} = {name}")]


def _look_back(fault: FoundLeak, text: Text) -> list[Change]:
    site, (call, function) = fault.event.site, method_call(fault.event.site.node)
    table = text.of(site.cell, function.value)
    if fault.makes_target or function.attr.startswith("cum"):
        raise CannotWriteError
    if function.attr == "rolling" or fault.event.kind == Kind.WINDOW:
        kept = [*call.args[:2], *(each for each in call.keywords if each.arg not in ("center", "closed"))]
        arguments = [text.of(site.cell, each) for each in kept]
        if function.attr != "rolling":
            return [text.swap(site, {function.value: f"{table}.shift(1)"})]
        own_answer = fault.evaluation.target & set(fault.event.reads or ())
        arguments += ['closed="left"'] if own_answer else []
        return [text.swap(site, {call: f"{table}.rolling({', '.join(arguments)})"})]
    if function.attr in ("bfill", "backfill", "interpolate", "fillna"):
        in_place = "inplace=True" if any(each.arg == "inplace" for each in call.keywords) else ""
        return [text.swap(site, {call: f"{table}.ffill({in_place})"})]
    negative = [
        each for each in ast.walk(call) if isinstance(each, ast.UnaryOp) and each.col_offset > function.col_offset
    ]
    if not negative:
        raise CannotWriteError
    return [text.swap(site, {negative[0]: text.of(site.cell, negative[0].operand)})]


def _with_keywords(text: Text, cell: int, call: ast.Call, without: tuple[str, ...], *added: str) -> str:
    kept = [text.of(cell, each) for each in (*call.args, *call.keywords) if getattr(each, "arg", "") not in without]
    return f"{text.of(cell, call.func)}({', '.join([*kept, *added])})"


def _keep_order(fault: FoundLeak, text: Text) -> list[Change]:
    site, cut = fault.site, fault.evaluation.boundary
    if not isinstance(call := site.node, ast.Call) or cut is None or cut.call is None:
        raise CannotWriteError
    if cut.call.name == "train_test_split":
        dropped = ("shuffle", "stratify", "random_state")
        return [text.swap(site, {call: _with_keywords(text, site.cell, call, dropped, "shuffle=False")})]
    if isinstance(call.func, ast.Attribute) and call.func.attr in ("split", "fit"):
        raise CannotWriteError
    changed = text.swap(site, {call: _with_keywords(text, site.cell, call, ("cv",), "cv=TimeSeriesSplit()")})
    return [text.above(site, f"{SELECTION} TimeSeriesSplit"), changed]


def _transform_test(fault: FoundLeak, text: Text) -> list[Change]:
    fitted, site = method_call(fault.event.site.node)[1].value, fault.evaluation.prediction.site
    given = argument(site.node, 0)
    if isinstance(fitted, ast.Call) or fault.event.reads:
        raise CannotWriteError
    return [
        text.swap(site, {given: f"{text.of(fault.event.site.cell, fitted)}.transform({text.of(site.cell, given)})"})
    ]


def _fit_on_training_rows(fault: FoundLeak, text: Text) -> list[Change]:
    site, evaluation = fault.event.site, fault.evaluation
    if evaluation.held_out:
        raise CannotWriteError
    features, labels = argument(site.node, 0), argument(site.node, 1)
    splits = [cut for cut, _ in sets.sides_of(evaluation.test) if cut.kind == "split"]
    if splits and splits[-1].site.place < site.place:
        names = sides(splits[-1], text)
        return [text.swap(site, {features: names.X_train, labels: names.y_train})]
    if splits:
        raise CannotWriteError
    X, y = text.of(site.cell, features), text.of(site.cell, labels)
    changes = [
        text.above(
            site, f"{SELECTION} train_test_split", f"X_train, X_test, y_train, y_test = train_test_split({X}, {y})"
        ),
        text.swap(site, {features: "X_train", labels: "y_train"}),
    ]
    held, swapped = {ast.dump(features): "X_test", ast.dump(labels): "y_test"}, set()
    for at in {at.statement: at for at in (evaluation.prediction.site, evaluation.site)}.values():
        into_a_column = any(isinstance(target, ast.Subscript) for target in getattr(at.statement, "targets", []))
        if at.statement is site.statement or into_a_column:
            raise CannotWriteError
        alike = (each for each in ast.walk(at.statement) if isinstance(each, type(features) | type(labels)))
        swaps: dict[ast.AST, str] = {each: name for each in alike if (name := held.get(ast.dump(each)))}
        swapped |= set(swaps.values())
        changes.append(text.swap(at, swaps))
    if len(swapped) < 2:
        raise CannotWriteError
    return changes


def _choose_elsewhere(fault: FoundLeak, text: Text) -> list[Change]:
    event = fault.event
    if event.estimator and event.estimator.folds:
        if (cut := fault.evaluation.boundary) is None or cut.site.place > event.site.place:
            raise CannotWriteError
        names, call = sides(cut, text), event.site.node
        return [text.swap(event.site, {argument(call, 0): names.X_train, argument(call, 1): names.y_train})]
    prediction = event.predictions[-1] if event.predictions else fault.evaluation.prediction
    if not prediction.fits:
        raise CannotWriteError
    fit = prediction.fits[-1].event.site
    call, function = method_call(fit.node)
    if function.attr != "fit":
        raise CannotWriteError
    X, y = (text.of(fit.cell, argument(call, position)) for position in (0, 1))
    if event.estimator:
        watched = {"eval_set": "[(X_stop, y_stop)]", "validation_data": "(X_stop, y_stop)"}
        swaps: dict[ast.AST, str] = {each.value: watched[each.arg] for each in call.keywords if each.arg in watched}
        cutting = f"X_fit, X_stop, y_fit, y_stop = train_test_split({X}, {y})"
        swaps |= {call.args[0]: "X_fit", call.args[1]: "y_fit"}
        return [text.above(fit, f"{SELECTION} train_test_split", cutting), text.swap(fit, swaps)]
    if (scored := prediction.scored) is None or not isinstance(scored.node, ast.Call) or prediction.metric is None:
        raise CannotWriteError
    name = prediction.metric.name
    if name not in ("score", "accuracy_score", "r2_score"):
        raise CannotWriteError
    folds = f"cross_val_score({text.of(fit.cell, function.value)}, {X}, {y}).mean()"
    return [text.above(scored, f"{SELECTION} cross_val_score"), text.swap(scored, {scored.node: folds})]
