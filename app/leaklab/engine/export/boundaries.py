"""Writes the split and the folds."""

from leaklab.engine.export.mistakes import mark, mixes_rows
from leaklab.engine.export.plan import Plan
from leaklab.engine.export.sides import Side
from leaklab.engine.export.source import Expression, Source, call, one_line

SELECTION = "sklearn.model_selection"
DEFAULT_TEST_SIZE = {"train_test_split": 0.25, "GroupShuffleSplit": 0.2}
DEFAULT_FOLDS = 5


def write_split(source: Source, plan: Plan, rows: Side) -> tuple[Side, Side]:
    split = plan.split
    assert split is not None
    function = source.use(SELECTION, "GroupShuffleSplit" if split.method == "by_subject" else "train_test_split")
    test_size = None if split.test_size == DEFAULT_TEST_SIZE[function] else repr(split.test_size)
    source.paragraph()
    if split.method == "by_subject":
        source.comment("All the rows about one subject stay on the same side.")
        source.assign("splitter", call(function, test_size=test_size, random_state=plan.seed))
        source.assign("train, test", f"next(splitter.split({rows['X']}, groups={rows['subjects']}))")
        return write_cut(source, plan, rows)
    if split.method == "by_time":
        source.comment("Learn from the earlier rows, and test on the later ones.")
    if split.method == "by_time" and not plan.sorts_table:
        _write_time_order(source, rows)
        source.assign("train, test", call(function, "order", test_size=test_size, shuffle="False"))
        return write_cut(source, plan, rows)
    train, test = _sides(plan)
    roles = list(train.names | test.names)
    by_time = split.method == "by_time"
    cutting = call(
        function,
        *(rows[role] for role in roles),
        test_size=test_size,
        stratify=rows["y"] if split.method == "stratified" else None,
        shuffle="False" if by_time else None,
        random_state=None if by_time else plan.seed,
    )
    mark(source, mixes_rows(plan, split))
    source.assign(", ".join(side.names.get(role, "_") for role in roles for side in (train, test)), cutting)
    return train, test


def write_cut(source: Source, plan: Plan, rows: Side) -> tuple[Side, Side]:
    """Cut the rows at the positions `train` and `test`."""
    sides = _sides(plan)
    for role, name in rows.names.items():
        wanted = {side[role]: part for side, part in zip(sides, ("train", "test"), strict=True) if role in side.names}
        if wanted:
            source.assign(", ".join(wanted), ", ".join(f"{name}[{part}]" for part in wanted.values()))
    return sides


def cv_argument(source: Source, plan: Plan, rows: Side, *, in_time_order: bool) -> Expression | None:
    """The `cv` of GridSearchCV and cross_val_score. None stands for their default."""
    assert plan.folds is not None
    if plan.fold_method == "auto":
        return _fold_count(plan)
    if plan.fold_method == "by_time" and not in_time_order:
        return fold_positions(source, plan, rows, in_time_order=False)
    return _splitter(source, plan)


def fold_positions(source: Source, plan: Plan, rows: Side, *, in_time_order: bool) -> str:
    """Code for the training and held-out positions of each fold."""
    splitter = _splitter(source, plan)
    if plan.fold_method == "by_time" and not in_time_order:
        _write_time_order(source, rows)
        source.assign("cuts", f"{splitter}.split(order)")
        return source.assign("folds", "[(order[past], order[later]) for past, later in cuts]")
    roles = ("X", "y", "subjects") if plan.fold_method == "by_subject" else ("X", "y")
    return f"{splitter}.split({', '.join(rows[role] for role in roles)})"


def _splitter(source: Source, plan: Plan) -> str:
    names = {"by_subject": "GroupKFold", "by_time": "TimeSeriesSplit"}
    if plan.task == "classification":
        names["auto"] = "StratifiedKFold"
    name = source.use(SELECTION, names.get(plan.fold_method or "", "KFold"))
    return one_line(call(name, n_splits=_fold_count(plan)))


def _fold_count(plan: Plan) -> str | None:
    assert plan.folds is not None
    return None if plan.folds.folds == DEFAULT_FOLDS else str(plan.folds.folds)


def _write_time_order(source: Source, rows: Side) -> None:
    source.assign("order", f'{source.module("numpy")}.argsort({rows["times"]}, kind="stable")')


def _sides(plan: Plan) -> tuple[Side, Side]:
    """Each side gets only the arrays that later code reads."""
    train = Side(["X", "y", *plan.fold_roles(in_time_order=plan.training_in_time_order)], "_train")
    return train, Side(["X", "y", *plan.arrival_roles(plan.between + plan.below)], "_test")
