"""Rows that agree in every feature and in the target, and fall on both sides of the split."""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from leaklab.audit import pictures
from leaklab.audit.bench import AuditRun, beats, effect, scores_of, strip
from leaklab.audit.checks import outcome
from leaklab.audit.report import Check, Scores
from leaklab.engine.errors import RecipeError
from leaklab.engine.row_choice import SAMPLE_SEED
from leaklab.engine.table import Table
from leaklab.engine.words import count

CHANCE_SHARE = 0.8
"""Where chance alone makes this share of the copies, the columns simply have few values."""
LEAST_ROWS_FOR_CHANCE = 20


def check_duplicates(bench: AuditRun) -> Check:
    table = bench.table
    rows, content, test = len(table.y), table.content_of, bench.held_out(table)
    copies, twins = _copies(table), int(np.isin(content[test], content[~test]).sum())
    evidence = {"rows": rows, "copies": copies, "test_rows": int(test.sum()), "test_rows_with_twin": twins}
    if not copies:
        return outcome("duplicate_rows", "clear", f"None of the {rows:,} rows is a copy of another.", evidence=evidence)
    shuffled = np.random.default_rng(SAMPLE_SEED).permuted(table.X, axis=0)
    evidence["copies_by_chance"] = by_chance = _copies(replace(table, X=shuffled))
    seen = (
        f"{copies:,} of {count(rows, 'row')} {'repeats' if copies == 1 else 'repeat'} an earlier row. "
        f"In one random split, {twins:,} of {count(int(test.sum()), 'test row')} had a twin in the training rows."
    )
    scores: list[Scores] = []
    with suppress(RecipeError):  # The counts stand even where too few different rows are left to score.
        scores = _scores(bench)
    if rows >= LEAST_ROWS_FOR_CHANCE and _look_natural(bench, copies, by_chance, scores):
        chance = (
            f"But the columns have few values: shuffling each one still makes {count(by_chance, 'copy', 'copies')}."
        )
        return outcome("duplicate_rows", "clear", f"{seen} {chance} They look like chance.", evidence=evidence)
    return outcome(
        "duplicate_rows",
        "found",
        seen,
        scores,
        evidence=evidence,
        effect=effect(scores[0], scores[1], bench.metric, "With the copies", "Without them") if scores else "",
        why=(
            "A test row with a twin in training is not new. "
            "The model can remember its answer instead of working it out."
        ),
        fix="Find out why rows repeat. If they were copied by accident, keep one of each before you split: "
        "drop_duplicates in pandas, on every column but the ids.",
        picture=pictures.families(
            content,
            test,
            lambda row: f"row {table.source_rows[row] + 1:,}",
            "The first rows that repeat. Each line is one row and its copies.",
            "copy",
        ),
    )


def _copies(table: Table) -> int:
    return len(table.y) - len(np.unique(table.content_of))


def _look_natural(bench: AuditRun, copies: int, by_chance: int, scores: list[Scores]) -> bool:
    if by_chance >= CHANCE_SHARE * copies:
        return True
    # Columns that go together coincide more often than shuffled ones, so a near miss is settled by the scores.
    flatters = bool(scores) and beats(scores[0].scores, scores[1].scores, bench.metric)
    return 3 * by_chance >= copies and not flatters


def _scores(bench: AuditRun) -> list[Scores]:
    table, recipe = bench.table, bench.plan.recipe(bench.plan.features, sample=None)
    sample = bench.sample_together(table.content_of)
    firsts = np.sort(np.unique(table.content_of[sample], return_index=True)[1])
    strips = []
    for label, tone, rows in (("With the copies", "leak", sample), ("One of each", "honest", sample[firsts])):
        [result] = bench.run(recipe, on=bench.changed(bench.dataset.frame.iloc[table.source_rows[rows]]))
        strips.append(strip(label, count(len(rows), "row"), tone, scores_of(result)))
    return strips
