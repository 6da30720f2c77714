"""Writes the code that gets from a table to the arrays X and y."""

from urllib.parse import quote

from leaklab.engine.dataset import DatasetInfo
from leaklab.engine.export.csv_file import GUARD, file_name, written
from leaklab.engine.export.plan import Plan
from leaklab.engine.export.source import Expression, Source, call, dict_of, list_of, quoted
from leaklab.engine.table import SAMPLE_SEED

MOST_LISTED = 8
"""More features than this are written as the columns to drop, where that is shorter."""


def write_table(source: Source, info: DatasetInfo, download_url: str) -> None:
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
        _write_for_each(source, dates, f'{pd}.to_datetime(data[name], format="ISO8601")')


def write_arrays(source: Source, plan: Plan) -> None:
    """Leave an array for each of the plan's roles."""
    _write_row_choice(source, plan)
    _write_roles(source, plan)
    if dates := [column.name for column in plan.numbers if column.type == "date"]:
        pd = source.module("pandas")
        source.comment("A model needs numbers, so count dates in days since 1970.")
        _write_for_each(source, dates, f'(data[name] - {pd}.Timestamp("1970-01-01")) / {pd}.Timedelta(days=1)')
    source.assign("X", _features(source, plan))
    source.assign("y", _labels(source, plan))
    if any(stage.mixed for stage in plan.stages.values()):
        count = len(plan.texts)
        source.comment("The last column holds text." if count == 1 else f"The last {count} columns hold text.")
        source.assign("numbers, text", f"slice(None, -{count}), slice(-{count}, None)")


def _write_for_each(source: Source, names: list[str], value: str) -> None:
    with source.block(list_of(map(quoted, names), before="for name in ")):
        source.assign("data[name]", value)


def _write_row_choice(source: Source, plan: Plan) -> None:
    if plan.with_gaps:
        source.comment("A row with a gap here cannot be used.")
        source.assign("data", call("data.dropna", subset=list_of(map(quoted, plan.with_gaps))))
    if plan.samples:
        np = source.module("numpy")
        size = f"min({plan.recipe.sample}, len(data))" if plan.with_gaps else str(plan.recipe.sample)
        source.comment("Use a random sample of the rows, to save time.")
        source.assign(
            "sample", call(f"{np}.random.RandomState({SAMPLE_SEED}).choice", "len(data)", size, replace="False")
        )
        source.assign("data", f"data.iloc[{np}.sort(sample)]")
    if plan.sorts_table:
        assert plan.recipe.time is not None
        source.assign("data", call("data.sort_values", quoted(plan.recipe.time), kind='"stable"'))


def _write_roles(source: Source, plan: Plan) -> None:
    recipe, roles = plan.recipe, plan.roles
    for role, name in (("groups", recipe.group), ("subjects", recipe.subject), ("times", recipe.time)):
        if role not in roles or name is None:
            continue
        column = f"data[{quoted(name)}]"
        if role == "groups" and plan.info.by_name[name].missing:
            source.comment("Number the groups. Rows with a gap make a group of their own.")
            source.assign(role, f"{column}.factorize()[0]")
        elif role == "subjects" and recipe.subject_separator:
            source.comment("The subject is the part before the last separator.")
            source.assign("parts", f"{column}.astype(str).str.rsplit({quoted(recipe.subject_separator)}, n=1)")
            source.assign(role, "parts.str[0].to_numpy()")
        else:
            source.assign(role, f"{column}.to_numpy()")


def _features(source: Source, plan: Plan) -> Expression:
    # An array, not a DataFrame: sums over a DataFrame's columns round differently, which breaks near-ties differently.
    whole = not plan.texts and all(column.whole for column in plan.numbers)
    as_array = ".to_numpy(dtype=float)" if whole else ".to_numpy()"
    if plan.above:
        # For the same reason. A copy is laid out row by row, as rows are after any split.
        as_array += ".copy()"
    names = [column.name for column in plan.numbers + plan.texts]
    if len(names) > max(MOST_LISTED, len(plan.info.columns) // 2):
        chosen = set(names)
        if names == [name for name in plan.info.by_name if name in chosen]:
            dropped = [quoted(name) for name in plan.info.by_name if name not in chosen]
            if len(dropped) == 1:
                return f"data.drop(columns={dropped[0]}){as_array}"
            return list_of(dropped, before="data.drop(columns=", after=f"){as_array}")
    source.assign("features", list_of(map(quoted, names)))
    return f"data[features]{as_array}"


def _labels(source: Source, plan: Plan) -> Expression:
    column = f"data[{quoted(plan.target.name)}]"
    if plan.task == "regression":
        return f"{column}.to_numpy({'dtype=float' if plan.target.whole else ''})"
    # F1 needs to know which class counts as yes, and scikit-learn takes numbers such as 0.5 for quantities.
    own_numbers = plan.target.type == "number" and (plan.info.origin == "uploaded" or not plan.target.whole)
    if plan.recipe.metric == "f1" or own_numbers:
        return call(f"{source.use('sklearn.preprocessing', 'LabelEncoder')}().fit_transform", column)
    return f"{column}.to_numpy()"
