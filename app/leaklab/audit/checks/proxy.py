"""A column that alone predicts the target better than all the others together."""

import pandas as pd

from leaklab.audit import pictures
from leaklab.audit.bench import AuditRun, beats, effect, scores_of, strip
from leaklab.audit.checks import outcome, quoted
from leaklab.audit.plan import block
from leaklab.audit.report import Check, Picture
from leaklab.audit.screening import links
from leaklab.engine.blocks.base import Block
from leaklab.engine.metrics import Metric
from leaklab.engine.result import Result
from leaklab.engine.table import as_numbers
from leaklab.engine.words import listing

CANDIDATES = 3
FEW_COLUMNS = 10
"""Among so few, a perfect column is worth a question even in a table too small to prove anything."""
NEARLY_PERFECT = 0.99
"""The share of the way from always giving one answer to making no mistake."""


def small_tree(bench: AuditRun) -> Block:
    """Finds any shape in a single column, with leaves large enough not to learn the noise."""
    rows = min(bench.plan.sample or len(bench.table.y), len(bench.table.y))
    return block("tree", max_depth=8, min_samples_leaf=max(1, min(rows // 25, 20)))


def check_proxy(bench: AuditRun) -> Check:
    metric, tree, features = bench.metric, small_tree(bench), bench.features
    line = block("logistic" if bench.plan.roles.task == "classification" else "ridge")
    link_of = links(bench.table_of(bench.plan.recipe(features), bench.plan.sample))
    names = sorted(link_of, key=link_of.__getitem__)[:CANDIDATES]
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
    real = link_of[names[0]].is_real(len(features)) or (perfect and len(features) <= FEW_COLUMNS)
    if not (real and (stands_out or perfect)):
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
        effect=f"This check uses the model that does best without that column: {model.title}. " * bool(others)
        + effect(scores[0], scores[1], metric, "With all columns", f"Without {shown}"),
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


def _picture(bench: AuditRun, name: str) -> Picture:
    table, column = bench.table, bench.plan.info.by_name[name]
    values, label = bench.dataset.frame[name].iloc[table.source_rows], quoted(name)
    if column.type == "text":
        x, label = pd.factorize(values, sort=True)[0] + 1.0, f"the values of {label}, numbered"
    else:
        x = as_numbers(values)
    return pictures.against_target(
        x, label, table, bench.plan.target, bench.held_out(table), dates=column.type == "date"
    )
