"""Every question is well formed, and its evidence bears out its answer."""

from collections import Counter
from functools import cache

import pytest

from leaklab.datasets.builtin import load_built_in
from leaklab.engine.run import run_many
from leaklab.lab.course.built_in import QUESTIONS
from leaklab.lab.course.lessons import LESSONS
from leaklab.lab.jobs.runs import RunMany


@cache
def results_of(job_json):
    """Some questions share their evidence."""
    job = RunMany.model_validate_json(job_json)
    (dataset,) = job.datasets()
    return run_many(job.all, load_built_in(dataset))


def gap(result):
    return result.mean - result.honest_mean


def scores(result):
    return [split.score for split in result.splits]


def codes(result):
    return [finding.code for finding in result.findings]


# Each takes the evidence's results, in order.
BORNE_OUT = {
    "grams-or-millimetres": lambda raw, scaled: scaled.mean > raw.mean + 0.15,
    "tree-and-scale": lambda raw, scaled: abs(scaled.mean - raw.mean) < 0.005,
    "which-call": lambda honest, refit, raw: honest.mean > refit.mean > raw.mean and not honest.findings,
    "choice-of-scaler": lambda raw, *scaled: all(
        raw.mean + 0.15 < r.mean < scaled[0].mean + 0.01 and r.mean > scaled[0].mean - 0.01 for r in scaled
    ),
    "one-at-a-time": lambda honest, alone: honest.mean > 0.98 and alone.mean == alone.baseline,
    "fit-on-all": lambda honest, leaky: abs(leaky.mean - honest.mean) < 0.002 and codes(leaky) == ["fit_before_split"],
    "island-by-island": lambda honest, islands, batches: honest.mean > batches.mean > islands.mean + 0.15,
    "lucky-win": lambda honest, refit: scores(refit)[0] > scores(honest)[0] and refit.mean <= honest.mean,
    "forgotten-scaler": lambda honest, raw: (
        honest.mean > 0.95
        and all(
            split.score in (pytest.approx(split.baseline), pytest.approx(1 - split.baseline)) for split in raw.splits
        )
        and raw.mean <= raw.baseline
    ),
    "leaking-line": lambda inside, outside: inside.rows_seen[0].validation == 0 < outside.rows_seen[0].validation,
    "scale-then-search": lambda inside, outside: (
        abs(inside.mean - outside.mean) < 0.005 and codes(outside) == ["fit_outside_folds"]
    ),
    "small-network": lambda raw, scaled: (
        sorted(scores(raw))[4] < 0.3 and max(scores(raw)) > 0.9 and min(scores(scaled)) > 0.98
    ),
    "model-from-noise": lambda honest, leaky: abs(honest.mean - 0.5) < 0.05 and leaky.mean > 0.8,
    "reads-the-labels": lambda scaler, selection: abs(gap(scaler)) < 0.02 and gap(selection) > 0.1,
    "worst-table": lambda tall, wide: gap(wide) > gap(tall) + 0.15 and wide.mean > tall.mean + 0.15,
    "same-patient": lambda rows, patients: rows.mean > patients.mean + 0.15 and codes(rows) == ["subject_overlap"],
    "shuffled-days": lambda shuffled, latest: shuffled.mean > latest.mean + 0.1 and not latest.findings,
    "postcode-share": lambda honest, leaky: leaky.mean > honest.mean + 0.15 and not honest.findings,
    "best-seed": lambda many: len(many.splits) == 100 and max(scores(many)) > many.mean + 0.1,
}


@pytest.mark.parametrize("name", [name for name, question in QUESTIONS.items() if question.evidence])
def test_the_evidence_bears_out_the_answer(name):
    found = results_of(QUESTIONS[name].evidence_job.model_dump_json())
    assert len({result.recipe.model_dump_json() for result in found}) == len(found), "one run, two labels"
    assert BORNE_OUT[name](*found), [result.mean for result in found]


@pytest.mark.parametrize("lesson", LESSONS.values(), ids=LESSONS)
def test_a_lesson_has_a_prediction_and_then_two_to_four_questions(lesson):
    first, *rest = lesson.questions
    assert first.kind == "prediction" and 2 <= len(first.options) <= 4
    assert 2 <= len(rest) <= 4 and all(question.kind != "prediction" for question in rest)
    assert all(option.explanation for question in lesson.questions for option in question.options)


def test_every_question_is_in_a_lesson_and_no_position_gives_the_answer_away():
    assert [question for lesson in LESSONS.values() for question in lesson.questions] == list(QUESTIONS.values())
    assert max(Counter(question.answer for question in QUESTIONS.values()).values()) < 0.45 * len(QUESTIONS)
