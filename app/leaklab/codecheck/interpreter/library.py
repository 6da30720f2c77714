"""Calls of imported functions and classes."""

from collections.abc import Callable

from leaklab.codecheck.interpreter import (
    carrying,
    columns,
    estimators,
    files,
    indexing,
    modules,
    scoring,
    sources,
    splitting,
    tables,
)
from leaklab.codecheck.interpreter import statistics as stats
from leaklab.codecheck.interpreter.flow import (
    along,
    as_data,
    as_rows,
    behind,
    combine,
    contents,
    gather,
    has_rows,
    leaves,
    shaping,
    unfollowed,
    unlisted,
)
from leaklab.codecheck.interpreter.machine import Machine, identity
from leaklab.codecheck.interpreter.pipelines import clone, is_estimator
from leaklab.codecheck.knowledge import classes, functions
from leaklab.codecheck.knowledge.libraries import Effect, effect_of
from leaklab.codecheck.parsing import may_write
from leaklab.codecheck.trace import Kind
from leaklab.codecheck.values import (
    Amount,
    BoundMethod,
    Call,
    Data,
    Entries,
    Estimator,
    Function,
    Imported,
    Instance,
    Items,
    KnownColumns,
    Level,
    Plain,
    Sureness,
    Value,
)

_MADE_BY_A_FUNCTION = classes.PIPELINES | classes.SIDE_BY_SIDE | classes.STOPPERS | classes.FIT_WHEN_MADE


def call_imported(m: Machine, call: Call) -> Value:
    name, (library, dotted, _) = call.name, call.path.partition(".")
    if library in functions.SHOWING and not sources.reads(name) and not name.endswith("_matrix"):
        return m.unknown()
    if library in functions.NO_ROWS and not sources.reads(name):
        return _system(m, call)
    if name in classes.SPLITTERS or name in classes.KINDS:
        return estimators.construct(m, call)
    if dotted and library not in functions.LIBRARIES and name != "train_test_split":
        makes_object = name[:1].isupper() and (not has_rows(m, *call.values) or name in classes.GIVEN_ROWS_FIRST)
        return estimators.construct(m, call) if makes_object else _foreign(m, call)
    if call.path.startswith(functions.DATASET_MODULES) and name[:1].isupper():
        return sources.read(m, call)
    if call.path.startswith(functions.MODEL_MODULES):
        return estimators.construct(m, call)
    if (result := _known(m, call)) is not None:
        return result
    if name[:1].isupper() or call.path.startswith("statsmodels.formula"):
        return estimators.construct(m, call) if dotted or not has_rows(m, *call.values) else _foreign(m, call)
    if not dotted:
        return _foreign(m, call)
    if is_estimator(call.get(0)):
        return call.args[0] if call.args else m.unknown()
    return _derived(m, call, unlisted(m, call))


def _system(m: Machine, call: Call) -> Value:
    """Paths, clocks and settings."""
    if call.path.startswith("sys.path.") and call.args:
        modules.extend_path(m, call.args[-1])
    elif call.path in functions.COMMANDS:
        command = files.text_of(m, leaves(m, call.get(0)), " ")
        if may_write(command.value if command.known else command.prefix or "?"):
            m.trace.commands[m.site(call.node).place] = m.number()
    elif call.name in functions.PATHS and call.args and not as_data(m, Items(call.args)):
        return files.text_of(m, call.args, "/")
    return _derived(m, call, combine(m, call.values))


def _derived(m: Machine, call: Call, result: Data | Plain) -> Value:
    if isinstance(result, Plain):
        return m.unknown(call.path, *map(identity, call.values), shaped=result.shaped, **_kept(call))
    return result


def _kept(call: Call) -> dict[str, object]:
    """Rounding a number leaves what is known about it."""
    first = call.get(0)
    if isinstance(first, Plain) and call.name in ("ceil", "floor", "round", "rint", "trunc"):
        return {"amount": Amount(share=first.amount.share), "sign": first.sign, "loop": first.loop}
    return {}


def _foreign(m: Machine, call: Call) -> Value:
    if call.name.endswith(functions.METRIC_ENDINGS) and shaping(m, *call.values) & m.trace.of_kind(Kind.PREDICTION):
        return scoring.metric(m, call)
    return unfollowed(m, call)


def _known(m: Machine, call: Call) -> Value | None:
    name = call.name
    if name in _HANDLERS:
        return _HANDLERS[name](m, call)
    if name in _MADE_BY_A_FUNCTION:
        return estimators.construct(m, call)
    if name in functions.CROSS_VALIDATORS:
        return _cross_validate(m, call)
    if name == "from_estimator" or name in functions.MODEL_METRICS:
        return _display(m, call)
    if is_metric(name) or (name in functions.COMPARING and shaping(m, *call.values) & m.trace.of_kind(Kind.PREDICTION)):
        return scoring.metric(m, call) if not name[:1].isupper() else estimators.construct(m, call)
    if name in functions.OPTIMISERS and any(isinstance(value, Function | BoundMethod) for value in call.values):
        return scoring.optimise(m, call)
    if sources.reads(name):
        return sources.read(m, call)
    if name in functions.RANDOM or name in functions.BLANKS:
        return sources.generated(m, call)
    if name in functions.STACKS or name in functions.BESIDES:
        return _concatenate(m, call)
    if name in functions.PRODUCTS:
        return scoring.product(m, call)
    if name in classes.HOLD_ROWS:
        return _hold(m, call)
    effect = effect_of(call.path.partition(".")[0] if "." in call.path else "", name)
    return _as_method(m, effect, call) if effect else None


def _as_method(m: Machine, effect: Effect, call: Call) -> Value | None:
    """`np.mean(table)` does what `table.mean()` does."""
    first = call.get(0, "a", "x", "X", "data", "input", "arg")
    if effect == Effect.WRITE:
        saved_first = call.path.startswith("numpy")
        files.write(m, call.get(int(saved_first)), call.get(1 - saved_first), call)
        return Plain(None)
    if effect in (Effect.ROW_WISE, Effect.ARITHMETIC):
        # Without its import, such a name may be the person's own.
        use = Kind.SCALE if effect == Effect.ARITHMETIC else Kind.TRANSFORM
        return _derived(m, call, combine(m, call.values, use)) if "." in call.path else None
    if (table := as_data(m, behind(first) if effect == Effect.STATISTIC else first)) is None:
        passes = first and effect in (Effect.SAME, Effect.TO_ARRAY) and not isinstance(first, Entries)
        return first if passes else combine(m, call.values)
    keywords = {name: value for name, value in call.keywords.items() if value is not first}
    return tables.perform(m, effect, table, Call(call.name, call.node, call.args[1:], keywords, call.path, call.cell))


def is_metric(name: str) -> bool:
    ends = name.endswith(functions.METRIC_ENDINGS) and name not in functions.CLUSTER_METRICS
    return ends or name in functions.METRICS


def _cross_validate(m: Machine, call: Call) -> Value:
    model, labels = call.get(0, "estimator"), call.get(2, "y")
    if model is None:
        return m.unknown()
    features = as_rows(m, call.get(1, "X"))
    return estimators.cross_validate(
        m, model, features, as_rows(m, labels) if labels else None, call.get(None, "cv"), call
    )


def _display(m: Machine, call: Call) -> Value:
    """A plot of a model. Only some kinds compare it with the answers."""
    model, kind = call.get(0, "estimator"), call.path.rpartition(".")[0].rpartition(".")[2]
    if kind in functions.FOLD_DISPLAYS:
        return _cross_validate(m, call)
    if model is None or (kind.endswith("Display") and kind not in functions.SCORE_DISPLAYS):
        return m.unknown()
    return estimators.score(m, model, call.to(call.name, *call.args[1:], **call.keywords))


def _boost(m: Machine, call: Call) -> Value | None:
    """`train` and `cv` of XGBoost, LightGBM and CatBoost."""
    if call.path.partition(".")[0] not in functions.BOOSTERS:
        return None
    booster = estimators.construct(m, Call("Booster", call.node, call.args[:1], call.keywords, call.path))
    rows = as_rows(m, call.get(1, "dtrain", "train_set", "pool"))
    if call.name == "cv":
        return estimators.cross_validate(m, booster, rows, rows, call.get(None, "folds"), call)
    return m.method(booster, Call("train", call.node, [rows, rows, *call.args[2:]], call.keywords, cell=call.cell))


def _concatenate(m: Machine, call: Call) -> Value:
    given = call.get(0, "objs", "tensors", "tup", "arrays")
    values = (
        call.args[:2]
        if call.name in ("append", "chain")
        else contents(given)
        if isinstance(given, Items | Entries)
        else [given]
        if given
        else []
    )
    found = [table for value in values if (table := as_data(m, value))]
    if not found:
        return (
            call.args[0] if call.args and is_estimator(next(iter(leaves(m, given)), None)) else combine(m, call.values)
        )
    # hstack of columns that hold different rows puts them end to end.
    apart = (
        call.name == "hstack" and len({table.rows for table in found}) > 1 and not any(table.frame for table in found)
    )
    apart = apart and all(table.names and len(table.names) == 1 and table.names == found[0].names for table in found)
    if not apart and (call.name in functions.BESIDES or stats.across_columns(call, 2 if call.name == "append" else 1)):
        result = columns.beside(m, found) or found[0]
        return result.replace(frame=call.name == "concat")
    grows = call.name in ("vstack", "concat", "append") or (isinstance(given, Items) and given.open)
    return (
        gather(m, found)
        if grows and any(table.level == Level.ONE for table in found)
        else splitting.pile(m, found, call)
    )


def _hold(m: Machine, call: Call) -> Value | None:
    given, frame = call.get(0, "data", "dataset"), call.name == "DataFrame"
    if frame and isinstance(given, Entries) and (found := as_data(m, given)):
        table = along(m, found, []).replace(shaped=0, columns=KnownColumns(), frame=True, pending=found.pending)
        table.rows = next(
            leaf.rows for leaf in leaves(m, given) if isinstance(leaf, Data) and leaf.per_row == found.per_row
        )
        for name, value in given.entries.items():
            table = columns.assigned(m, table, Plain(name), value)
        return table
    if isinstance(given, Plain) and given.all_but is not None:
        # A row for each column, ready for its score.
        return m.source(level=Level.GROUPED, shaped=given.shaped, frame=frame)
    if given is None or (isinstance(given, Items) and not given.items):
        return m.source(sureness=Sureness.BLANK, frame=frame)
    table = (as_data(m, given) if not isinstance(given, Instance) else None) or as_rows(m, given)
    if (sampler := as_data(m, call.get(None, "sampler"))) is not None:
        table = indexing.pick_rows(m, table, sampler, call.node)
    table = table.replace(frame=frame, level=Level.GROUPED if table.level == Level.SUMMARY and frame else table.level)
    names = columns.names_of(m, call.get(None, "columns"))
    if names and table.names != names:
        table = columns.renamed(table, None).named(names)
    if call.name == "TimeseriesGenerator":
        table.shaped &= ~m.trace.of_kind(Kind.WINDOW)
    return table


def _where(m: Machine, call: Call) -> Value:
    condition = call.get(0)
    if len(call.values) > 1 or not isinstance(condition, Data):
        return combine(m, call.values, Kind.FILL)
    found = indexing.pick_rows(
        m, Data(condition.rows, condition.level, pending=condition.pending), condition, call.node
    )
    return Items([found]) if call.name in ("where", "nonzero") else found


def _learns_if(kind: Kind, condition: Callable[[Call], bool]) -> Callable[[Machine, Call], Value]:
    def handle(m: Machine, call: Call) -> Value:
        if (table := as_data(m, call.get(0, "x", "X"))) is None:
            return combine(m, call.values)
        return (
            stats.learn_and_apply(m, kind, table, call) if condition(call) else along(m, table, call.values[1:], kind)
        )

    return handle


def _delete(m: Machine, call: Call) -> Value:
    if (table := as_data(m, call.get(0))) is None:
        return combine(m, call.values)
    if stats.across_columns(call, 2):
        return columns.select(m, table, call.get(1), by_position=True).replace()
    return indexing.drop_rows(m, table, call.get(1), call.node)


def _shuffle(m: Machine, call: Call) -> Value:
    shuffled = [splitting.shuffle(m, value, call) if isinstance(value, Data) else value for value in call.args]
    return shuffled[0] if len(shuffled) == 1 else Items(shuffled)


def _merge(m: Machine, call: Call) -> Value:
    left = as_data(m, call.get(0, "left")) or m.unseen(call)
    return tables.merge(m, left, call.to("merge", call.get(1, "right"), **call.keywords))


def _copy(m: Machine, call: Call) -> Value:
    value = call.get(0) or m.unknown()
    if isinstance(value, Estimator | Instance):
        carrying.renew(m, value if isinstance(value, Estimator) else value.estimator)
    if isinstance(value, Estimator) and not call.name.startswith("clone"):
        return Estimator(value.call, value.parts, value.fits, value.shaped, value.best)
    if isinstance(value, Items):
        return Items(list(value.items), value.open)
    return clone(m, value) if call.name.startswith("clone") or isinstance(value, Data) else value


def _partial(m: Machine, call: Call) -> Value:
    return (
        BoundMethod(call.args[0], None, call.to("partial", *call.args[1:], **call.keywords))
        if call.args
        else m.unknown()
    )


def _crosstab(m: Machine, call: Call) -> Value:
    if shaping(m, *call.values) & m.trace.of_kind(Kind.PREDICTION) or (table := as_data(m, call.get(0))) is None:
        return scoring.metric(m, call)
    return stats.summarise(m, table, call.to("crosstab"), call.args[1:])


def _wrapped(m: Machine, call: Call) -> Value:
    return call.get(0, "iterable", "module") or m.unknown()


_HANDLERS: dict[str, Callable[[Machine, Call], Value | None]] = {
    "train_test_split": splitting.train_test_split,
    **dict.fromkeys(("random_split", "array_split"), splitting.into_pieces),
    "split": lambda m, call: splitting.into_pieces(m, call) if call.path.startswith("numpy") else None,
    **dict.fromkeys(("resample", "choice", "sample"), splitting.choice),
    **dict.fromkeys(("train", "cv"), _boost),
    **dict.fromkeys(("where", "nonzero", "flatnonzero", "argwhere"), _where),
    **dict.fromkeys(("delete", "setdiff1d"), _delete),
    **dict.fromkeys(("merge", "merge_asof"), _merge),
    **dict.fromkeys(("clone", "clone_model", "copy", "deepcopy"), _copy),
    **dict.fromkeys(("partial", "delayed"), _partial),
    **dict.fromkeys(("tqdm", "tqdm_notebook", "DataParallel", "DistributedDataParallel"), _wrapped),
    **{"shuffle": _shuffle, "crosstab": _crosstab, "ParameterGrid": scoring.grid},
    "Subset": lambda m, call: indexing.pick_rows(
        m, as_rows(m, call.get(0)), as_rows(m, call.get(1, "indices")), call.node
    ),
    "cut": _learns_if(Kind.BIN, lambda call: isinstance(call.constant(1, "bins"), int)),
    "normalize": _learns_if(Kind.SCALE, lambda call: call.constant(None, "axis") == 0),
    "nan_to_num": lambda m, call: combine(m, call.values, Kind.FILL),
    "make_column_selector": lambda m, call: BoundMethod(Imported("builtins.list"), None),
    "col": lambda m, call: m.unknown(shaped=m.event(Kind.UNFOLLOWED, call).bit),
    "load_model": estimators.construct,
    "get_scorer": lambda m, call: BoundMethod(
        Imported("sklearn.from_estimator"), None, call.to("", scoring=call.get(0) or Plain())
    ),
    "make_scorer": scoring.scorer,
    "create_study": estimators.construct,
    **dict.fromkeys(("default_rng", "RandomState"), lambda m, call: Imported("numpy.random")),
}
