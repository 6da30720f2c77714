"""Anything that is fitted: transformers, models, samplers, and the pipelines and searches that hold them."""

import ast

from leaklab.codecheck import rows as sets
from leaklab.codecheck.interpreter import carrying, scoring, sources, splitting
from leaklab.codecheck.interpreter.flow import (
    as_data,
    as_rows,
    combine,
    has_rows,
    join,
    leaves,
    shaping,
    unfollowed,
    unlisted,
)
from leaklab.codecheck.interpreter.machine import Machine
from leaklab.codecheck.interpreter.pipelines import clone, fit_parts, is_estimator, parts_of, through_parts
from leaklab.codecheck.knowledge import classes, functions
from leaklab.codecheck.knowledge.libraries import METHODS
from leaklab.codecheck.rows import TEST, TRAIN
from leaklab.codecheck.trace import RESAMPLING, Fit, Kind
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
    Value,
    constant,
)

MOST_FITS = 8
VERBS = classes.FIT | classes.FIT_MORE | classes.TRANSFORM | classes.RESAMPLE | classes.PREDICT | classes.SCORE
VERBS |= {"fit_transform", "fit_predict", "inverse_transform"}


def construct(m: Machine, call: Call) -> Value:
    settings = [*call.args, *(value for name, value in call.keywords.items() if name not in classes.SEEDS)]
    shaped = shaping(m, *settings) & m.trace.of_kind(Kind.CHOICE, Kind.LOOP)
    made = Estimator(call, parts_of(m, call), shaped=shaped, site=m.site(call.node))
    if call.name in classes.KEEP_TRAINING:
        made.shaped |= adapted(m, call)
    if made.parts:
        made.shaped = shaping(m, *(part for _, part, _ in made.parts))
    if call.name in classes.FIT_WHEN_MADE and has_rows(m, *call.values):
        _fit(m, made, call.to("fit", call.values[0]))
    return carrying.renew(m, made)


def adapted(m: Machine, call: Call) -> int:
    """What the layers that go into a network have learned already, as Keras's Normalization has."""
    learned = 0
    for layer in leaves(m, *call.values):
        if isinstance(layer, Estimator):
            learned |= layer.shaped | sum({fit.event.bit for fit in layer.fits if fit.event.kind != Kind.MODEL})
    return learned


def is_foreign(estimator: Estimator) -> bool:
    """Of a class that is in neither this code nor a known library."""
    path = estimator.call.path
    return "." in path and path.partition(".")[0] not in functions.LIBRARIES


def method(m: Machine, estimator: Estimator, call: Call) -> Value:
    name, own = call.name, estimator.call.name
    if own in classes.FROZEN and (inner := estimator.call.get(0, "estimator")):
        return estimator if name == "fit" else m.method(inner, call)
    if own.endswith("Trainer") and name in classes.TRAINER_VERBS:
        m.trace.lost_training.append(m.site(call.node))
    if name in classes.FIT or name in classes.FIT_MORE:
        return _fit(m, estimator, call)
    if name in ("fit_transform", "fit_predict"):
        if estimator.parts and name == "fit_transform":
            return fit_parts(m, estimator, call)
        _fit(m, estimator, call)
        return method(m, estimator, call.to(name.removeprefix("fit_"), call.get(0, *classes.FEATURES)))
    if name in classes.RESAMPLE:
        return _resample(m, estimator, call)
    if name in classes.SCORE:
        return score(m, estimator, call)
    if name in classes.TRANSFORM or name in classes.PREDICT:
        if estimator.best:
            return m.method(estimator.best, call)
        if estimator.parts:
            return through_parts(m, estimator, call)
        if name in classes.PREDICT:
            return _predict(m, estimator, call)
        result = transform(m, estimator, call)
        is_fitted = estimator.fits or getattr(estimator.call.get(0, "estimator"), "fits", ())
        if not is_fitted and classes.KINDS.get(own) != Kind.FIXED:
            result.shaped |= m.event(Kind.UNSEEN, call.to("a step that was fitted elsewhere")).bit
        return result
    if name == "split":
        return splitting.positions(m, estimator, call)
    return _other_method(m, estimator, call)


def _set(m: Machine, value: Value, shaped: int, depth: int = 3) -> None:
    """A pipeline's settings are those of its steps."""
    for estimator in leaves(m, value) if shaped else ():
        if isinstance(estimator, Estimator):
            estimator.shaped |= shaped
            for _, part, _ in estimator.parts if depth else ():
                _set(m, part, shaped, depth - 1)


def _other_method(m: Machine, estimator: Estimator, call: Call) -> Value:
    name = call.name
    if name in ("set_params", "add", "compile"):
        _set(m, estimator, shaping(m, *call.values) & m.trace.of_kind(Kind.CHOICE, Kind.LOOP))
        estimator.shaped |= adapted(m, call) if name == "add" else 0
        return estimator
    if name in classes.RESETS:
        carrying.renew(m, estimator)
    if name in classes.GIVE_ITSELF:
        return estimator
    if name == "gradient":
        scoring.descend(m, call.get(0), call)
    if sources.reads(name) and not has_rows(m, *call.values):
        return sources.read(m, call)
    if is_foreign(estimator) and name != "inverse_transform" and (has_rows(m, *call.values) or not estimator.fits):
        return unfollowed(m, call)
    is_listed = name in METHODS or name == "inverse_transform"
    if isinstance(result := combine(m, call.values) if is_listed else unlisted(m, call), Data):
        return result
    if estimator.fits or estimator.parts:
        return attribute(m, estimator, name, call.node)
    return estimator if name.startswith("set") else m.unseen(call)


def attribute(m: Machine, estimator: Estimator, name: str, node: ast.AST) -> Value:
    if name in VERBS:
        return BoundMethod(estimator, name)
    if name in ("named_steps", "named_transformers_"):
        return Entries({part_name: part for part_name, part, _ in estimator.parts})
    if name == "steps":
        return Items([Items([Plain(part_name), part]) for part_name, part, _ in estimator.parts])
    if estimator.best and name == "best_estimator_":
        return estimator.best
    if estimator.folds and name in classes.FOLD_SCORES:
        estimator.folds.quiet = False
    if name in classes.CHOSEN or name in classes.FOLD_SCORES:
        chosen = estimator.shaped | sum({fit.shaped for fit in estimator.fits})
        is_score = name in ("best_value", "max")
        return m.unknown(shaped=chosen & m.trace.of_kind(Kind.CHOICE, Kind.SCORE if is_score else Kind.CHOICE))
    if is_foreign(estimator) and not estimator.fits:
        if (estimator, name) not in m.files:
            m.files[estimator, name] = m.unseen(Call(estimator.call.name, node))
        return m.files[estimator, name]
    fits = [fit for part in [estimator, *(part for _, part, _ in estimator.parts)] for fit in getattr(part, "fits", ())]
    if not fits or name in classes.NOT_LEARNED:
        return m.unknown()
    learned = sum({fit.event.bit for fit in fits})
    if name in ("labels_", "fittedvalues", "transduction_"):
        return _predict(m, estimator, Call("predict", node, [fits[-1].features], cell=m.cell))
    return Data(fits[-1].event.rows, Level.SUMMARY, pending=learned)


def _given(estimator: Estimator, call: Call) -> tuple[Value | None, Value | None]:
    features, labels = call.get(0, *classes.FEATURES), call.get(1, *classes.LABELS)
    made = estimator.call
    if made.name in classes.GIVEN_ROWS_FIRST or (made.name.islower() and "data" in made.keywords):
        features = made.get(classes.GIVEN_ROWS_FIRST.get(made.name), "exog", "data")
        labels = made.get(0, "endog")
    return features, labels


def _fit(m: Machine, estimator: Estimator, call: Call) -> Value:
    given, given_labels = _given(estimator, call)
    if given is None or (isinstance(given, Plain) and given.known):
        return estimator
    if is_estimator(given):
        # A trainer, as in Lightning.
        m.trace.lost_training.append(m.site(call.node))
        return m.method(given, call.to("fit", *call.args[1:2]))
    own = estimator.call.name
    features = as_rows(m, given)
    labels = as_rows(m, given_labels) if isinstance(given_labels, Data | Items) else None
    if own in classes.SEARCHES:
        return _search(m, estimator, features, labels, call)
    if estimator.parts:
        fit_parts(m, estimator, call)
        return estimator
    watched = _watched(m, call)
    if call.constant(None, "validation_split", default=0) != 0 and not watched:
        cut = m.cut(m.number(), features.rows, "split", call.node, order="time", call=call)
        watched = [splitting.side(features, cut, TEST)]
        features = splitting.side(features, cut, TRAIN)
    elif labels and is_foreign(estimator) and len(call.args) == 4 and not sets.overlap(labels.rows, features.rows):
        # A tool that is given both sides, and fits and scores in one call.
        return scoring.unseen_model(m, labels, call) or estimator
    kind = _kind(estimator.call)
    supervised = kind in (Kind.SELECT, Kind.ENCODE, Kind.MODEL, *RESAMPLING) and own not in classes.IGNORE_LABELS
    event = m.event(kind, call, features.rows, reads=features.names, estimator=estimator)
    event.labels = supervised and (labels is not None or own in classes.KEEP_TRAINING or call.name == "train")
    if own in classes.SEMI_SUPERVISED:
        event.labels = False
        m.skip(call.node, "hidden_labels")
    adds = call.name in classes.FIT_MORE or own in classes.KEEP_TRAINING
    adds |= estimator.call.constant(None, "warm_start") is True
    fit = Fit(event, features, labels, estimator.shaped | (m.loops if adds else 0), adds)
    fit.shaped |= shaping(m, call.get(None, "epochs", "batch_size", "num_boost_round")) & m.selecting
    m.put(vars(estimator), "fits", (*estimator.fits[-MOST_FITS:], fit) if adds else (fit,))
    watched = [rows for rows in watched if not sets.within(rows.rows, features.rows)]
    for rows in watched:
        scoring.score(m, scoring.predict(m, estimator, rows, call), None, call, quiet=True)
    if watched and _stops_early(m, estimator, call):
        # LightGBM stops when any of its sets stops improving. The others go by the last.
        deciding = watched if "lightgbm" in estimator.call.path or own.startswith("LGBM") else watched[-1:]
        for rows in deciding:
            fit.shaped |= m.event(Kind.CHOICE, call, rows.rows, estimator=estimator).bit
    return estimator


def _kind(made: Call) -> Kind:
    for setting, value in classes.LEARN_NOTHING.get(made.name, {}).items() or [("", None)]:
        given = made.get(None, setting)
        if given is None or (value is not ... and constant(given) != value):
            by_ending = (kind for ending, kind in classes.ENDINGS.items() if made.name.endswith(ending))
            return classes.KINDS.get(made.name) or next(by_ending, Kind.MODEL)
    return Kind.FIXED


def _watched(m: Machine, call: Call) -> list[Data]:
    """The rows that a fit scores itself on as it goes."""
    given = call.get(3 if call.name == "train" else None, *classes.WATCHED_ROWS)
    if given is None:
        return []
    is_one = "validation_data" in call.keywords or "X_val" in call.keywords
    pairs = given.items if isinstance(given, Items) and not is_one else [given]
    if len(pairs) == 2 and "eval_set" in call.keywords and isinstance(pairs[0], Data):
        pairs = pairs[:1]
    firsts = [pair.items[0] if isinstance(pair, Items) and pair.items else pair for pair in pairs]
    return [as_rows(m, first) for first in firsts if not isinstance(first, Plain)]


def _stops_early(m: Machine, estimator: Estimator, call: Call) -> bool:
    callbacks = [leaf.call for leaf in leaves(m, call.get(None, "callbacks")) if isinstance(leaf, Estimator)]
    callbacks = [
        each for each in callbacks if str(each.constant(None, "monitor", default="val")).startswith(("val", "UNK"))
    ]
    if any(each.name in classes.STOPPERS for each in callbacks):
        return True
    by_default = "X_val" in call.keywords or estimator.call.name.startswith("CatBoost")
    if by_default and estimator.call.constant(None, "early_stopping", "use_best_model") is not False:
        return call.constant(None, "use_best_model") is not False
    settings = [each.keywords for each in (call, estimator.call, *callbacks)]
    settings += [value.entries for value in estimator.call.values if isinstance(value, Entries)]  # type: ignore[misc]
    found = [each[name] for each in settings for name in classes.STOPPING_SETTINGS if name in each]
    return any(not isinstance(value, Plain) or bool(value.value) for value in found)


def _search(m: Machine, search: Estimator, features: Data, labels: Data | None, call: Call) -> Value:
    model = search.call.get(0, "estimator") or Estimator(search.call.to("model"))
    count = len(m.trace.predictions)
    cross_validate(m, model, features, labels, search.call.get(None, "cv"), call, quiet=True)
    for prediction in m.trace.predictions[count:]:
        search.folds, prediction.search = prediction, search
    choice = m.event(Kind.CHOICE, call, features.rows, estimator=search).bit
    search.shaped |= choice
    best = clone(m, model)
    m.method(best, call.to("fit", features, labels))
    # Fitted again on other rows, it still has the settings that these rows chose.
    _set(m, best, choice)
    m.put(vars(search), "best", best)
    return search


def cross_validate(
    m: Machine, model: Value, features: Data, labels: Data | None, cv: Value | None, call: Call, *, quiet: bool = False
) -> Data:
    cut = splitting.folds(m, cv, features.rows, call)
    copy = clone(m, model)
    m.method(copy, call.to("fit", splitting.side(features, cut, TRAIN), labels and splitting.side(labels, cut, TRAIN)))
    held = splitting.side(features, cut, TEST)
    if isinstance(scorer := call.get(None, "scoring"), Function) and not quiet:
        return (
            as_data(m, m.call(scorer, call.to("scoring", copy, held, labels and splitting.side(labels, cut, TEST))))
            or held
        )
    predicted = as_rows(m, m.method(copy, call.to("predict", held)))
    if call.name == "cross_val_predict":
        return predicted.replace(rows=features.rows)
    return scoring.score(m, predicted, labels and splitting.side(labels, cut, TEST), call, quiet=quiet)


def score(m: Machine, model: Value, call: Call) -> Value:
    features, labels = call.get(0, *classes.FEATURES), call.get(1, *classes.LABELS)
    if features is None:
        return m.unknown()
    predicted = as_rows(m, m.method(model, call.to("predict", features)))
    return scoring.score(m, predicted, as_data(m, labels), call)


def _predict(m: Machine, model: Estimator, call: Call) -> Data:
    given = call.get(0, *classes.FEATURES, "exog")
    if (
        given is None
        or (isinstance(given, Plain) and (given.known or given.size or given.sign))
        or "start" in call.keywords
    ):
        # A forecast of so many steps. Its rows are those that it is compared with.
        predicted = scoring.predict(m, model, Data(()), call)
        return predicted.replace(rows=m.source().rows)
    return scoring.predict(m, model, as_rows(m, given), call)


def transform(m: Machine, estimator: Estimator, call: Call) -> Data:
    given = call.get(0, *classes.FEATURES)
    table = as_data(m, given) or as_rows(m, given)
    fits, made = estimator.fits, estimator.call
    if made.name == "FunctionTransformer" and (function := made.get(0, "func")):
        before, table = table.total, as_rows(m, m.call(function, call.to("func", table)))
        for fit in fits:
            fit.event.brings |= table.total & ~before
    if not fits and isinstance(inner := made.get(0, "estimator"), Estimator):
        fits = inner.fits
    learned = 0
    for fit in fits:
        if fit.event.kind == Kind.MODEL and fit.event.estimator is estimator:
            fit.event.kind = Kind.TRANSFORM
            fit.event.may_learn = is_foreign(estimator) and fit.labels is None
        m.apply(fit.event.bit, fit.event.kind if fit.event.estimator is estimator else Kind.SELECT)
        learned |= fit.event.bit | fit.shaped
    return table.replace(shaped=table.shaped | learned, frame=False, level=max(table.level, Level.GROUPED))


def _resample(m: Machine, sampler: Estimator, call: Call) -> Value:
    features, labels = as_rows(m, call.get(0, "X")), as_rows(m, call.get(1, "y"))
    if sampler.parts:
        for _, part, _ in sampler.parts:
            features = as_rows(m, join(m, leaves(m, m.method(part, call.to(call.name, features, labels)))[:1]))
        return Items([features, labels])
    kind = classes.KINDS.get(sampler.call.name, Kind.OVERSAMPLE)
    event = m.event(kind, call, features.rows, labels=True, estimator=sampler)
    m.apply(event.bit, kind)
    return Items([features.replace(shaped=features.shaped | event.bit), labels])
