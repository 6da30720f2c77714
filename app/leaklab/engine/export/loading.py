"""Writes the code that gets from a table to the arrays X and y."""

import csv
from urllib.parse import quote

import numpy as np
import pandas as pd

from leaklab.engine.dataset import EXACT_FLOATS, Dataset, DatasetInfo
from leaklab.engine.export.plan import ExportPlan
from leaklab.engine.metrics import METRICS
from leaklab.engine.row_choice import piece_size, sample_together
from leaklab.engine.table import TEST_PART
from leaklab.engine.writing.constructors import imported
from leaklab.engine.writing.source import Expression, SourceWriter, call, dict_of, joined, list_of, quoted
from leaklab.engine.writing.step import subjects_in

MOST_LISTED = 8
"""More features than this are written as the columns to drop, where that is shorter."""


def write_table(source: SourceWriter, info: DatasetInfo, download_url: str) -> None:
    """Leave the whole table in `data`."""
    if info.loader:
        source.paste(info.loader)
        return
    pd, name = source.module("pandas"), file_name(info)
    source.comment(f"Put {name} in the same folder as this code.")
    if download_url:
        source.line(f"# Download it from {quote(download_url, safe=':/?&=%#[]@+')}")
    if info.origin != "uploaded":
        source.assign("data", call(f"{pd}.read_csv", quoted(name)))
        return
    texts, dates = ([column.name for column in info.columns if column.type == kind] for kind in ("text", "date"))
    reading = call(
        f"{pd}.read_csv",
        quoted(name),
        dtype=dict_of((written(text), "str") for text in texts) if texts else None,
        keep_default_na="False",
        na_values='[""]',
        **{option: quoted(value) for option, value in EXACT_FLOATS.items()},
    )
    source.assign("data", reading)
    guarded_names = any(written(column.name) != column.name for column in info.columns)
    if texts or guarded_names:
        source.comment("The file puts an apostrophe before text that a spreadsheet would run. Remove it.")
    if guarded_names:
        source.assign("data.columns", f"data.columns.str.removeprefix({quoted(GUARD)})")
    if texts:
        _write_for_each(source, texts, f"data[name].str.removeprefix({quoted(GUARD)})")
    if dates:
        _write_for_each(source, dates, 'data[name].astype("datetime64[us]")')


def write_arrays(source: SourceWriter, plan: ExportPlan) -> None:
    """Leave an array for each of the plan's roles."""
    _write_row_choice(source, plan)
    for stage in plan.all_stages:
        stage.block.write_in_table(source, stage.shape)
    if any(stage.block.reads_table for stage in plan.all_stages):
        source.paragraph()
    _write_roles(source, plan)
    if dates := [column.name for column in plan.numbers if column.type == "date"]:
        pd = source.module("pandas")
        source.comment("A model needs numbers, so count dates in days since 1970.")
        _write_for_each(source, dates, f'(data[name] - {pd}.Timestamp("1970-01-01")) / {pd}.Timedelta(days=1)')
    source.assign("X", _features(source, plan))
    whole = [quoted(column.name) for column in plan.numbers if column.whole]
    if plan.frames and whole and any(stage.block.acts == "on_rows" for stage in plan.all_stages):
        source.comment("A resampler would round its new rows to fit a column of whole numbers.")
        source.assign("X", list_of(whole, before="X.astype(dict.fromkeys(", after=", float))"))
    source.assign("y", _labels(source, plan))
    if not plan.frames and any(stage.by_column for stage in plan.stages.values()):
        count = len(plan.texts)
        source.comment("The last column holds text." if count == 1 else f"The last {count} columns hold text.")
        source.assign("numbers, text", f"slice(None, -{count}), slice(-{count}, None)")


def _write_for_each(source: SourceWriter, names: list[str], value: str) -> None:
    with source.block(list_of(map(quoted, names), before="for name in ")):
        source.assign("data[name]", value)


def _write_row_choice(source: SourceWriter, plan: ExportPlan) -> None:
    recipe = plan.recipe
    if plan.with_gaps:
        source.comment("A row with a gap here cannot be used.")
        source.assign("data", call("data.dropna", subset=list_of(map(quoted, plan.with_gaps))))
    if recipe.sample and plan.samples:
        _write_sample(source, plan, recipe.sample)
    if recipe.drop_copies:
        source.comment("Keep one of each set of copies.")
        source.assign("data", call("data.drop_duplicates", subset=_compared(plan)))
    if recipe.time and plan.sorts_table:
        source.assign("data", call("data.sort_values", quoted(recipe.time), kind='"stable"'))


def _compared(plan: ExportPlan) -> Expression | None:
    """None stands for every column."""
    names = plan.recipe.compared_columns
    return None if len(names) == len(plan.info.columns) else _columns_named(plan, names)


def _write_sample(source: SourceWriter, plan: ExportPlan, size: int) -> None:
    recipe, pd = plan.recipe, source.module("pandas")
    source.module("numpy")
    source.comment("Use a sample of the rows, to save time.")
    rows = "data"
    if recipe.time is not None:
        rows = source.assign("in_order", call("data.sort_values", quoted(recipe.time), kind='"stable"'))
    if recipe.subject is not None:
        source.assign("family", subjects_in(rows, recipe))
    elif recipe.time is not None:
        source.assign("family", f"{pd}.Series(0, index={rows}.index)")
    else:
        compared = joined("data[", names, "]") if (names := _compared(plan)) else "data"
        source.assign("family", call(f"{pd}.util.hash_pandas_object", compared, index="False"))
    sampling = call(imported(source, sample_together), "family", piece=str(piece_size(recipe, size)), size=str(size))
    source.assign("data", joined("data.loc[", sampling, "]"))


def _write_roles(source: SourceWriter, plan: ExportPlan) -> None:
    recipe = plan.recipe
    columns = {"groups": recipe.group, "subjects": recipe.subject, "times": recipe.time, "held_back": recipe.part}
    for role, name in columns.items():
        if role not in plan.roles or name is None:
            continue
        column = f"data[{quoted(name)}]"
        if role == "groups" and plan.info.by_name[name].missing:
            source.comment("Number the groups. Rows with a gap make a group of their own.")
            source.assign(role, f"{column}.factorize()[0]")
        elif role == "subjects":
            source.assign(role, f"{subjects_in('data', recipe)}.to_numpy()")
        elif role == "held_back":
            source.assign(role, f"({column} == {quoted(TEST_PART)}).to_numpy()")
        else:
            source.assign(role, f"{column}.to_numpy()")


def _others(plan: ExportPlan, names: list[str]) -> list[str] | None:
    """The columns that are not these, where naming those is much shorter."""
    chosen = set(names)
    many = len(names) > max(MOST_LISTED, len(plan.info.columns) // 2)
    return [quoted(name) for name in plan.info.by_name if name not in chosen] if many else None


def _columns_named(plan: ExportPlan, names: list[str]) -> Expression:
    others = _others(plan, names)
    return list_of(map(quoted, names)) if others is None else list_of(others, before="data.columns.drop(", after=")")


def _features(source: SourceWriter, plan: ExportPlan) -> Expression:
    windows = plan.in_table[-1].block.reshape(plan.in_table[-1].shape).windows if plan.in_table else ()
    names = [*(column.name for column in plan.numbers), *windows, *(column.name for column in plan.texts)]
    chosen, dropped = set(names), _others(plan, names)
    adds_columns = any(stage.block.reads_table for stage in plan.all_stages)
    ending = "" if plan.frames else _as_array(plan)
    if dropped and not adds_columns and names == [name for name in plan.info.by_name if name in chosen]:
        if len(dropped) == 1:
            return f"data.drop(columns={dropped[0]}){ending}"
        return list_of(dropped, before="data.drop(columns=", after=f"){ending}")
    source.assign("features", list_of(map(quoted, names)))
    return f"data[features]{ending}"


def _as_array(plan: ExportPlan) -> str:
    """Sums over a DataFrame's columns round differently from the lab's, which breaks near-ties differently."""
    whole = not plan.texts and all(column.whole for column in plan.numbers)
    # A copy is laid out row by row, as rows are after any split.
    return f".to_numpy({'dtype=float' if whole else ''}){'.copy()' if plan.above else ''}"


def _labels(source: SourceWriter, plan: ExportPlan) -> Expression:
    column = f"data[{quoted(plan.target.name)}]"
    if plan.recipe.task == "regression":
        return f"{column}.to_numpy({'dtype=float' if plan.target.whole else ''})"
    # Some scores and group means need to know which class counts as yes.
    # And scikit-learn takes numbers such as 0.5 for quantities.
    own_numbers = plan.target.type == "number" and (plan.info.origin == "uploaded" or not plan.target.whole)
    averaged = plan.frames and any(
        stage.block.reads_labels and stage.block.acts == "on_columns" for stage in plan.above
    )
    if plan.recipe.metric == "f1" or METRICS[plan.recipe.metric].ranks or own_numbers or averaged:
        return call(f"{source.use('sklearn.preprocessing', 'LabelEncoder')}().fit_transform", column)
    return f"{column}.to_numpy()"


GUARD = "'"
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def file_name(info: DatasetInfo) -> str:
    return "table.csv" if info.origin == "uploaded" else f"{info.id}.csv"


def spreadsheet_text(value: str) -> str:
    """Text that a spreadsheet will not run as a formula. Removing one leading apostrophe gives it back."""
    return GUARD + value if value.startswith((*FORMULA_STARTS, GUARD)) else value


def written(value: str) -> str:
    """A name or a text value as the file holds it. An empty cell is a gap, so empty text is guarded too."""
    return spreadsheet_text(value) or GUARD


def table_csv(dataset: Dataset, *, with_header: bool = True) -> str:
    frame = dataset.frame.copy(deep=False)
    for column in dataset.info.columns:
        if column.type == "number":
            continue
        values = frame[column.name]
        if column.type == "text":
            frame[column.name] = values.map(written, na_action="ignore")
        else:
            dates = pd.Series(np.datetime_as_string(values.to_numpy(), unit="auto"), index=frame.index)
            frame[column.name] = dates.str.replace("T", " ").where(values.notna())
    header = [written(name) for name in frame.columns]
    return frame.to_csv(index=False, header=with_header and header, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\r\n")
