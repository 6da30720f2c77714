"""Predictions, the scores given to them, and the choices made by those scores, by hand or by a tuner."""

import ast
from dataclasses import replace

from leaklab.codecheck import rows as sets
from leaklab.codecheck.interpreter.flow import as_data, as_rows, combine, shaping, unlisted
from leaklab.codecheck.interpreter.machine import Machine
from leaklab.codecheck.knowledge import functions
from leaklab.codecheck.trace import Event, Fit, Kind, Prediction
from leaklab.codecheck.values import (
    BoundMethod,
    Call,
    Data,
    Entries,
    Estimator,
    Function,
    Items,
    Level,
    Plain,
    Sureness,
    Value,
)


def predict(m: Machine, model: Estimator, features: Data, call: Call) -> Data:
    prediction = Prediction(m.site(call.node), len(m.trace.events), model, model.fits, features, model.shaped)
    m.trace.predictions.append(prediction)
    earlier = features.total | prediction.model_shaped
    # A prediction can be another model's feature, so it is shaped by its own model.
    shaped = earlier & ~m.trace.of_kind(Kind.PREDICTION, Kind.SCORE) | sum({fit.event.bit for fit in model.fits})
    shaped |= m.event(Kind.PREDICTION, call, features.rows, predictions=(prediction,)).bit
    return Data(features.rows, shaped=shaped, trail=features.trail)


def _predicted(m: Machine, table: Data) -> int:
    return table.total & m.trace.of_kind(Kind.PREDICTION)


def truth_among(m: Machine, a: Data, b: Data) -> Data | None:
    """If one holds predictions and the other is what they should have been, the other."""
    if min(a.level, b.level) == Level.SUMMARY or _predicted(m, a) == _predicted(m, b):
        return None
    return min(a, b, key=lambda table: _predicted(m, table))


def is_given_answers(m: Machine, call: Call) -> bool:
    """Whatever takes predictions and what they should have been is a score."""
    a, b = (as_data(m, call.get(position)) for position in (0, 1))
    return bool(a and b and truth_among(m, a, b))


def metric(m: Machine, call: Call) -> Value:
    tables = [table for value in call.values[:3] if (table := as_data(m, value)) and table.level > Level.SUMMARY]
    if not any(_predicted(m, table) for table in tables):
        if len(tables) > 1 and any(table.sureness == Sureness.TABLE for table in tables) and call.name != "crosstab":
            for table in tables if not m.trace.predictions else []:
                # The answers say which rows were held back, and their split says what the features had been through.
                splits = [cut.call for cut, _ in sets.sides_of(table.rows) if cut.call and cut.kind == "split"]
                shaped = shaping(m, *tables, *(split.get(0) for split in splits))
                if unseen_model(m, table.replace(shaped=shaped), call):
                    break
            m.event(Kind.SCORE, call, tables[0].rows)
        result = combine(m, call.values)
        return result.replace(level=Level.SUMMARY) if isinstance(result, Data) else result
    truth = min(tables, key=lambda table: _predicted(m, table))
    return score(m, max(tables, key=lambda table: _predicted(m, table)), truth, call)


def score(m: Machine, predicted: Data, truth: Data | None, call: Call, *, quiet: bool = False) -> Data:
    events = list(m.trace.each(_predicted(m, predicted)))
    m.spend(len(events))
    predictions = tuple(_for_rows(m, each, predicted.rows) for event in events for each in event.predictions)
    settings = predicted.total
    for prediction in predictions:
        prediction.shaped |= predicted.total & m.trace.of_kind(Kind.CHOICE)
        settings |= prediction.shaped
        prediction.earlier_script = False
        prediction.counted |= not isinstance(call.node, ast.Compare) or bool(
            m.passes and isinstance(m.statement, ast.If)
        )
        if not prediction.features.rows and truth:
            prediction.features = Data(truth.rows)
        if prediction.scored is None or (prediction.metric and prediction.metric.name.endswith(("_matrix", "_report"))):
            prediction.scored, prediction.metric, prediction.quiet = m.site(call.node), call, quiet
            prediction.truth = truth and truth.replace()
    rows = sets.joined(prediction.features.rows for prediction in predictions)
    seeds = sum({side[0].shaped for side in sets.sides_of(rows) if side[0].kind == "split"})
    event = m.event(Kind.SCORE, call, rows, predictions=predictions)
    # A curve has a score for each threshold.
    event.varied = bool(settings & m.loops) or call.name.endswith("_curve")
    # One loop may make the models, and a later one score them.
    if m.repeats or m.unrolled > 1:
        event.varied |= any(each.model.shaped & m.trace.of_kind(Kind.LOOP) for each in predictions)
    event.picks = bool(seeds & m.loops)
    return Data(rows or predicted.rows, Level.SUMMARY, shaped=event.bit)


def _for_rows(m: Machine, prediction: Prediction, rows: sets.Rows) -> Prediction:
    """Code may predict every row, and score only some."""
    whole = prediction.features.rows
    if not sets.within(rows, whole) or sets.within(whole, rows) or not sets.overlap(whole, prediction.trained_on):
        return prediction
    m.trace.predictions.append(part := replace(prediction, features=prediction.features.replace(rows=rows)))
    return part


def unseen_model(m: Machine, table: Data, call: Call) -> Data | None:
    """Held-back rows are scored, by a model that was not recognised. It is taken to have learned from the rest."""
    held = [(cut, side) for cut, side in sets.sides_of(table.rows) if cut.kind in ("split", "span", "folds")][-1:]
    if not held or not (held[0][1] == sets.TEST or (held[0][0].start and not held[0][0].loop)):
        return None
    (cut, side), model = held[0], Estimator(call.to("model"))
    rest = table.replace(rows=sets.cut(table.rows, (cut, 1 - side)))
    model.fits = (Fit(m.event(Kind.MODEL, call, rest.rows, labels=True, estimator=model, picks=True), rest, None),)
    return score(m, predict(m, model, table, call), None, call)


def choose(m: Machine, scores: int, call: Call, *, picks: bool, varied: bool = False) -> Event | None:
    """The best of some scores is taken. `picks` says that the settings behind it are taken too."""
    events = [event for event in m.trace.each(scores & m.trace.of_kind(Kind.SCORE)) if event.predictions]
    m.spend(len(events))
    takes_one = picks or call.name in functions.EXTREMES
    events = [event for event in events if varied or event.varied or (takes_one and event.picks)]
    if not events:
        return None
    varied = varied or any(event.varied for event in events)
    predictions = tuple(prediction for event in events for prediction in event.predictions)
    rows = sets.joined(event.rows for event in events)
    return m.event(Kind.CHOICE, call, rows, predictions=predictions, picks=picks, varied=varied)


def contest(m: Machine, node: ast.Compare, shaped: int) -> int:
    """The choice that is made by asking whether a score beats the best so far."""
    ranks = isinstance(node.ops[0], ast.Lt | ast.Gt | ast.LtE | ast.GtE)
    decides = isinstance(m.statement, ast.If) or getattr(m.statement, "value", None) is node
    if not (shaped & m.trace.of_kind(Kind.SCORE) and ranks and decides) or isinstance(
        node.comparators[0], ast.Constant
    ):
        return 0
    if (choice := choose(m, shaped, Call("beats", node, cell=m.cell), picks=True)) is None:
        return 0
    for prediction in choice.predictions:
        prediction.model.shaped |= choice.bit
    return choice.bit


def report(m: Machine, *values: Value) -> None:
    """These are shown. A best score that is shown after its loop is offered as the result."""
    if m.trace.of_kind(Kind.CHOICE) and not m.loops:
        for value in values:
            if (shaped := shaping(m, value)) & m.trace.of_kind(Kind.SCORE):
                for event in m.trace.each(shaped & m.trace.of_kind(Kind.CHOICE)):
                    event.reported = True


def descend(m: Machine, loss: Value | None, call: Call) -> None:
    """A step down a loss's gradient: the rows that it was computed on were training rows."""
    if not shaping(m, loss) & m.trace.of_kind(Kind.SCORE, Kind.PREDICTION):
        m.trace.lost_training.append(m.site(call.node))
    for event in m.trace.each(shaping(m, loss) & m.trace.of_kind(Kind.SCORE, Kind.PREDICTION)):
        for prediction in event.predictions:
            if not prediction.training:
                prediction.training, model = True, prediction.model
                fitted = m.event(Kind.MODEL, call, prediction.features.rows, labels=True, estimator=model)
                fit = Fit(fitted, prediction.features, prediction.truth, m.loops, adds=True)
                m.put(vars(model), "fits", (*model.fits[-7:], fit))


def product(m: Machine, call: Call) -> Value:
    """Rows times weights that came from other rows: a model that was written by hand."""
    rows, weights = (as_data(m, value) for value in (call.get(0), call.get(1)))
    if rows and weights and rows.per_row and rows.sureness == weights.sureness == Sureness.TABLE:
        held_back = any(side == sets.TEST or cut.start for cut, side in sets.beyond(rows.rows, weights.rows))
        if held_back and weights.per_row and not sets.overlap(rows.rows, weights.rows):
            model = Estimator(call)
            fitted = m.event(Kind.MODEL, call, weights.rows, labels=True, estimator=model, picks=True)
            model.fits = (Fit(fitted, as_rows(m, weights), None),)
            return predict(m, model, as_rows(m, rows), call)
        if rows.level == weights.level == Level.ROWS and rows.rows == weights.rows and not sets.sides_of(rows.rows):
            return unlisted(m, call.to("a table times itself"), rows)
    return combine(m, call.values, Kind.REDUCE)


def optimise(m: Machine, call: Call) -> Value:
    """A tuner calls its objective with settings of its own, and keeps the best."""
    objective = next(value for value in call.values if isinstance(value, Function | BoundMethod))
    with m.setting(repeats=True):
        scores = m.call(objective, call.to("objective", m.unknown()))
    choice = choose(m, shaping(m, scores), call, picks=True, varied=True)
    # What it gives back is the best score, or stands for it.
    return m.unknown(shaped=choice.bit | shaping(m, scores) & m.trace.of_kind(Kind.SCORE) if choice else 0)


def grid(m: Machine, call: Call) -> Value | None:
    """One candidate stands for all. Of several estimators, the one with the most settings does."""
    if not isinstance(lines := call.get(0, "param_grid"), Entries):
        return None
    candidate = Entries({})
    for key, choices in lines.entries.items():
        candidate.entries[key] = m.unknown(single=True, choices=choices if isinstance(choices, Items) else Items([]))
        if isinstance(choices, Items) and (made := [each for each in choices.items if isinstance(each, Estimator)]):
            m.trace.grids.append(choices)
            steps = [each for each in made if each.call.name != "FunctionTransformer"] or made
            candidate.entries[key] = max(steps, key=lambda each: len(each.call.values))
    return Items([candidate], open=True)


def scorer(m: Machine, call: Call) -> Value:
    """It stands for the name of its metric."""
    metric = call.get(0, "score_func")
    return Plain(getattr(metric.node if isinstance(metric, Function) else metric, "name", "such metric"))
