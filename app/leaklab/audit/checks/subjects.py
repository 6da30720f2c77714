"""Rows about one person or thing, on both sides of the split."""

import numpy as np

from leaklab.audit import pictures
from leaklab.audit.bench import AuditRun, beats, effect, scores_of, strip, without
from leaklab.audit.checks import outcome, quoted
from leaklab.audit.report import Check, Suggestion
from leaklab.audit.suggesting import prefix_separator
from leaklab.engine.row_choice import subjects
from leaklab.engine.words import count

SUBJECT = "A subject is the person or thing that a row is about."


def check_subjects(bench: AuditRun, likely: list[Suggestion]) -> Check:
    roles = bench.plan.roles
    if roles.subject is not None:
        column, separator = bench.dataset.frame[roles.subject], roles.subject_separator
        if separator is None and "subject" in roles.guess and column.dropna().is_unique:
            separator = prefix_separator(column)
        named = Suggestion(column=roles.subject, separator=separator, sure=True)
        return _check(bench, named, guessed=separator != roles.subject_separator)
    if not likely or "subject" not in roles.guess:
        reason = "No column looks like one." if "subject" in roles.guess else "None was named."
        return outcome(
            "subject_overlap", "not_applicable", f"{SUBJECT} {reason} If one has several rows, name its column."
        )
    first = _check(bench, likely[0], guessed=True)
    others = (_check(bench, subject, guessed=True) for subject in likely[1:])
    return first if first.status == "found" else next((check for check in others if check.status == "found"), first)


def _check(bench: AuditRun, subject: Suggestion, *, guessed: bool) -> Check:
    plan, frame, name = bench.plan, bench.dataset.frame, quoted(subject.column)
    recipe = plan.recipe(
        without(plan.features, subject.column), subject=subject.column, subject_separator=subject.separator, sample=None
    )
    table = bench.table_of(recipe.changed(features=plan.features[:1]))
    subject_of, test = table.subject_of, bench.held_out(table)
    people, shared = int(subject_of.max()) + 1, int(np.isin(subject_of[test], subject_of[~test]).sum())
    source = f"the part of {name} before the last “{subject.separator}”" if subject.separator else name
    opening = f"The audit guessed that the subject is {source}." if guessed else f"The subject is {source}."
    evidence = {"subjects": people, "rows": len(test), "test_rows": int(test.sum()), "test_rows_shared": shared}
    about = {
        "columns": [subject.column],
        "guessed": guessed,
        "evidence": evidence | ({"separator": subject.separator} if subject.separator else {}),
    }
    if people == len(test):
        return outcome("subject_overlap", "clear", f"{opening} Each of the {people:,} has only one row.", None, **about)
    sample = table.source_rows[bench.sample_together(subject_of)]
    [result] = bench.run(recipe, on=bench.changed(frame.iloc[sample]))
    scores = [
        strip("Split by row", "subjects on both sides", "leak", scores_of(result)),
        strip("Split by subject", "only new subjects", "honest", [split.honest_score for split in result.splits]),
    ]
    seen = (
        f"{opening} There are {count(people, 'subject')} in {count(len(test), 'row')}. In one random split, "
        f"{shared:,} of {count(int(test.sum()), 'test row')} had their subject in the training rows too."
    )
    about["effect"] = effect(scores[0], scores[1], bench.metric, "Split by row", "Split by subject")
    if not subject.sure and not beats(scores[0].scores, scores[1].scores, bench.metric):
        unsure = f"{name} repeats, but keeping its {people:,} values apart makes no measurable difference."
        return outcome("subject_overlap", "clear", f"{opening} {unsure} It may be just a category.", scores, **about)
    bench.subject = subject
    names = subjects(frame[subject.column].iloc[table.source_rows], subject.separator)
    return outcome(
        "subject_overlap",
        "found",
        seen,
        scores,
        why=f"{SUBJECT} The model can recognise the subject instead of the pattern. A new one will not be recognised.",
        fix="If the model will meet new subjects, keep all rows of a subject on one side. "
        "In scikit-learn, use GroupShuffleSplit or GroupKFold.",
        baseline=result.baseline,
        picture=pictures.families(
            subject_of,
            test,
            lambda row: str(names.iloc[row]),
            "The first subjects. Each line is one subject and its first rows.",
            "row of this subject",
        ),
        **about,
    )
