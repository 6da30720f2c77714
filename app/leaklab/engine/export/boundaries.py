"""Writes the split and the folds."""

from leaklab.engine.blocks.boundaries import CrossValidate, Split
from leaklab.engine.export.plan import ExportPlan, mixes_rows
from leaklab.engine.writing.helpers import helper
from leaklab.engine.writing.source import SourceWriter, call, one_line
from leaklab.engine.writing.step import Variables

SELECTION = "sklearn.model_selection"
DEFAULT_TEST_SIZE = {"train_test_split": 0.25, "GroupShuffleSplit": 0.2}
DEFAULT_FOLDS = 5


def write_split(source: SourceWriter, plan: ExportPlan, split: Split, rows: Variables) -> tuple[Variables, Variables]:
    source.paragraph()
    if split.method == "given":
        source.comment("The table itself says which rows are held back.")
        source.assign("train, test", f"~{rows['held_back']}, {rows['held_back']}")
        return write_cut(source, plan, rows)
    function = source.use(SELECTION, "GroupShuffleSplit" if split.method == "by_subject" else "train_test_split")
    test_size = None if split.test_size == DEFAULT_TEST_SIZE[function] else repr(split.test_size)
    if split.method == "by_subject":
        source.comment("All the rows about one subject stay on the same side.")
        source.mark(mixes_rows(plan, split))
        source.assign("splitter", call(function, test_size=test_size, random_state=plan.seed))
        source.assign("train, test", f"next(splitter.split({rows['X']}, groups={rows['subjects']}))")
        return write_cut(source, plan, rows)
    by_time = split.method == "by_time"
    if by_time:
        source.comment("Learn from the earlier rows, and test on the later ones.")
    if by_time and not plan.sorts_table:
        np, times = source.module("numpy"), rows["times"]
        source.assign("order", f'{np}.argsort({times}, kind="stable")')
        source.assign("train, test", call(function, "order", test_size=test_size, shuffle="False"))
        if plan.moments_repeat:
            source.comment("Rows that share the moment of the cut are all held back.")
            source.assign("cut", f"{np}.searchsorted({times}[order], {times}[test[0]])")
            source.assign("train, test", "order[:cut], order[cut:]")
        return write_cut(source, plan, rows)
    train, test = _sides(plan)
    roles = list(train.names | test.names)
    cutting = call(
        function,
        *(rows[role] for role in roles),
        test_size=test_size,
        stratify=rows["y"] if split.method == "stratified" else None,
        shuffle="False" if by_time else None,
        random_state=None if by_time else plan.seed,
    )
    source.mark(mixes_rows(plan, split))
    source.assign(", ".join(side.names.get(role, "_") for role in roles for side in (train, test)), cutting)
    return train, test


def write_cut(source: SourceWriter, plan: ExportPlan, rows: Variables) -> tuple[Variables, Variables]:
    """Cut the rows at the positions `train` and `test`."""
    sides = _sides(plan)
    for role in rows.names:
        wanted = {side[role]: part for side, part in zip(sides, ("train", "test"), strict=True) if role in side.names}
        if wanted:
            parts = (rows.at(role, part, frames=plan.frames) for part in wanted.values())
            source.assign(", ".join(wanted), ", ".join(parts))
    return sides


def cv_argument(source: SourceWriter, plan: ExportPlan, folds: CrossValidate) -> str | None:
    """The `cv` of GridSearchCV and cross_val_score. None stands for their default."""
    return _fold_count(folds) if plan.recipe.fold_method == "auto" else _splitter(source, plan, folds)


def fold_positions(source: SourceWriter, plan: ExportPlan, folds: CrossValidate, rows: Variables) -> str:
    """Code for the training and held-out positions of each fold."""
    roles = ("X", "y", *filter(None, [plan.fold_groups]))
    return f"{_splitter(source, plan, folds)}.split({', '.join(rows[role] for role in roles)})"


def _splitter(source: SourceWriter, plan: ExportPlan, folds: CrossValidate) -> str:
    names = {"by_subject": "GroupKFold", "by_time": "TimeSeriesSplit"}
    if plan.recipe.task == "classification":
        names["auto"] = "StratifiedKFold"
    if plan.fold_groups == "times":
        name = helper(source, "TimeFolds")
    else:
        name = source.use(SELECTION, names.get(plan.recipe.fold_method or "", "KFold"))
    return one_line(call(name, n_splits=_fold_count(folds)))


def _fold_count(folds: CrossValidate) -> str | None:
    return None if folds.folds == DEFAULT_FOLDS else str(folds.folds)


def _sides(plan: ExportPlan) -> tuple[Variables, Variables]:
    """Each side gets only the arrays that later code reads."""
    test_roles = plan.arrival_roles(plan.between + plan.below)
    return Variables(["X", "y", *plan.fold_roles], "_train"), Variables(["X", "y", *test_roles], "_test")
