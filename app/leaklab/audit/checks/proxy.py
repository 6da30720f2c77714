"""A column that alone predicts the target better than all the others together."""

import numpy as np
import pandas as pd

from leaklab.audit import pictures
from leaklab.audit.bench import Bench, beats, effect, scores_of, strip
from leaklab.audit.checks import outcome, quoted
from leaklab.audit.plan import block
from leaklab.audit.report import Check, Picture
from leaklab.engine.blocks.base import Block
from leaklab.engine.metrics import Metric
from leaklab.engine.result import Result
from leaklab.engine.rows import Array
from leaklab.engine.table import as_numbers, make_table
from leaklab.engine.words import listing

CANDIDATES = 3
MOST_BINS = 20
NEARLY_PERFECT = 0.99
"""The share of the way from always giving one answer to making no mistake."""


def small_tree(bench: Bench) -> Block:
    """Finds any shape in a single column, with leaves large enough not to learn the noise."""
    rows = min(bench.plan.sample or len(bench.table.y), len(bench.table.y))
    return block("tree", max_depth=8, min_samples_leaf=max(1, min(rows // 25, 20)))


def check_proxy(bench: Bench) -> Check:
    metric, tree, features = bench.metric, small_tree(bench), bench.features
    line = block("logistic" if bench.plan.roles.task == "classification" else "ridge")
    names = _strongest(bench)
    tried = bench.run(*(bench.recipe((name,), model) for name in names for model in (tree, line)))
    alone = {name: _best(tried[2 * i : 2 * i + 2], metric) for i, name in enumerate(names)}
    names.sort(key=lambda name: -metric.sign * alone[name].mean)
    best, name = alone[names[0]], quoted(names[0])
    # Two columns that each give the answer away would cover for each other, so they go together.
    suspects = [name for name in names if _nearly_perfect(alone[name], metric)] or names[:1]
    others = tuple(name for name in features if name not in suspects)
    evidence = {"columns_screened": len(features), "alone": best.mean}
    if others:
        # The others get three kinds of model, so that a poor fit is not taken for a leak.
        models = dict.fromkeys((line, tree, bench.plan.model))
        rest = _best(bench.run(*(bench.recipe(others, model) for model in models)), metric)
        rest_scores, model = scores_of(rest), rest.recipe.steps[-1]
        evidence["others"] = rest.mean
        seen = f"{name} alone scores {metric.show(best.mean)}. "
        if len(suspects) > 1:
            seen += f"{listing(map(quoted, suspects[1:]))} alone did nearly as well. "
        seen += f"All the other columns together score {metric.show(rest.mean)}."
    elif _nearly_perfect(best, metric):
        rest_scores, model = [split.baseline for split in best.splits], best.recipe.steps[-1]
        seen = f"{name} alone scores {metric.show(best.mean)}, which is nearly perfect."
    else:
        return outcome(
            "target_proxy", "not_applicable", f"{name} is the only feature, so it has none to be compared with."
        )
    stands_out = beats(scores_of(best), rest_scores, metric) and _knows_something(best, metric)
    perfect = _nearly_perfect(best, metric) and not (others and _nearly_perfect(rest, metric, 0.9))
    if not stands_out and not perfect:
        message = f"No column beats all the others together by more than luck. The strongest: {seen}"
        return outcome("target_proxy", "clear", message, columns=names[:1], evidence=evidence)
    [everything] = bench.run(bench.recipe(features, model))
    shown = listing(map(quoted, suspects))
    scores = [
        strip("All columns", model.title, "leak", scores_of(everything)),
        strip(f"Without {shown}", model.title if others else "always one answer", "honest", rest_scores),
        strip(f"{name} alone", best.recipe.steps[-1].title, "plain", scores_of(best)),
    ]
    return outcome(
        "target_proxy",
        "found",
        f"{seen} Is {name} known at prediction time?",
        scores,
        columns=suspects,
        evidence=evidence,
        effect=effect(scores[0], scores[1], metric, "With all columns", f"Without {shown}"),
        why="A column that is filled in afterwards can hold the answer in disguise, as a refund does for a cancelled "
        "order. When you need the prediction, it will not be there yet.",
        fix="Only you can tell. If it is known only afterwards, leave it out. "
        "If it is truly known beforehand, keep it: it is just a strong feature.",
        baseline=best.baseline,
        picture=_picture(bench, names[0]),
    )


def _best(results: list[Result], metric: Metric) -> Result:
    return max(results, key=lambda result: metric.sign * result.mean)


def _knows_something(result: Result, metric: Metric) -> bool:
    return beats(scores_of(result), [split.baseline for split in result.splits], metric)


def _nearly_perfect(result: Result, metric: Metric, share: float = NEARLY_PERFECT) -> bool:
    perfect = 1 if metric.sign > 0 else 0
    # On very few rows the baseline's R² is far below 0, which would make any score look perfect.
    room = min(abs(perfect - result.baseline), 1) if metric.sign > 0 else result.baseline
    return room > 0 and abs(perfect - result.mean) <= (1 - share) * room


def _strongest(bench: Bench) -> list[str]:
    """The columns worth a model of their own. This only picks them: the scores come from held-back rows."""
    table = make_table(bench.dataset, bench.plan.recipe(bench.features), bench.plan.sample)
    targets = np.eye(len(table.classes))[table.y] if table.classes else pd.Series(table.y).rank().to_numpy()[:, None]
    targets = targets - targets.mean(axis=0)
    numbers = len(table.columns.numbers)
    bins = max(2, min(MOST_BINS, len(table.y) // 10))
    # Numbers are cut into bins by rank and text by value. Gaps get a bin too, since a gap can give the answer away.
    ranks = pd.DataFrame(table.X[:, :numbers]).rank(pct=True).to_numpy()
    binned = np.nan_to_num(np.column_stack([np.floor(ranks * (bins - 1e-9)), table.X[:, numbers:]]) + 1).astype(int)
    unexplained = [_unexplained(column, targets) for column in binned.T]
    return [table.columns.names[i] for i in np.argsort(unexplained, kind="stable")[:CANDIDATES]]


def _unexplained(bin_of: Array, targets: Array) -> float:
    """The variance of the target within the bins, corrected for their number."""
    sizes = np.bincount(bin_of)
    between = sum((np.bincount(bin_of, target) ** 2 / np.maximum(sizes, 1)).sum() for target in targets.T)
    free = len(bin_of) - np.count_nonzero(sizes)
    return float(((targets**2).sum() - between) / free) if free else np.inf


def _picture(bench: Bench, name: str) -> Picture:
    table, column = bench.table, bench.plan.info.by_name[name]
    values, label = bench.dataset.frame[name].iloc[table.source_rows], quoted(name)
    if column.type == "text":
        x, label = pd.factorize(values, sort=True)[0] + 1.0, f"the values of {label}, numbered"
    else:
        x = as_numbers(values)
    return pictures.against_target(
        x, label, table, bench.plan.target, bench.held_out(table), dates=column.type == "date"
    )
