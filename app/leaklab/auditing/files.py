"""Compares a person's own training file and test file."""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from leaklab.auditing.checks import outcome, strip
from leaklab.auditing.plan import USUAL_ROWS, block
from leaklab.auditing.report import AuditCheck, Files, Suggestion
from leaklab.auditing.scoring import Scored, score
from leaklab.auditing.screening import Screen
from leaklab.auditing.staircase import Staircase
from leaklab.auditing.subjects import likely_subjects, subject_codes
from leaklab.auditing.survey import Survey
from leaklab.auditing.wording import quoted
from leaklab.datasets import names
from leaklab.datasets.derived import added_column
from leaklab.datasets.relatives import same_rows
from leaklab.engine.blocks.boundaries import SplitMethod
from leaklab.engine.dataset import Dataset
from leaklab.engine.metrics import METRICS
from leaklab.engine.verdict import weigh
from leaklab.errors import RecipeError
from leaklab.leaks import thresholds as t
from leaklab.leaks.overlap import early_rows, shared_rows
from leaklab.words import count, listing

AUC = METRICS["roc_auc"]


def count_shared(survey: Survey, both: Dataset, test: Dataset) -> Files:
    """What the files share and lack. No model runs for this."""
    screen, train = _by_file(both), survey.train.info
    is_test = screen.rows >= train.rows
    content = same_rows(both, survey.shared_features, screen.rows)
    lacking = [name for name in survey.not_in_test if name not in test.info.by_name]
    files = Files(
        train_rows=train.rows,
        test_rows=test.info.rows,
        test_has_target=survey.dataset is both,
        shared_rows=shared_rows(content[~is_test], content[is_test]),
        lacking=lacking,
        empty=[name for name in survey.not_in_test if name not in lacking],
    )
    of_test = f"of the {count(files.test_rows, 'test row')}"
    facts = [f"Rows: {files.shared_rows:,} {of_test} agree with a training row in every feature."]
    if subject := _subject(survey, screen):
        codes = subject_codes(both, subject, screen.rows)
        theirs = np.unique(codes[is_test & (codes >= 0)])
        files.subject, files.shared_subjects = subject.column, shared_rows(codes[~is_test], theirs)
        facts.append(
            f"Subjects: {files.shared_subjects:,} of the {len(theirs):,} in the test file's {quoted(subject.column)} "
            "are in the training file too."
        )
    for time in [survey.roles.time] if survey.roles.time else survey.likely_times:
        ours, theirs = (part[~np.isnan(part)] for part in np.split(screen.values(time), [train.rows]))
        if len(ours) and len(theirs) and files.time is None:
            files.time, files.shared_moments = time, len(np.intersect1d(ours, theirs))
            files.early_test_rows = early_rows(ours, theirs)
            facts.append(
                f"Dates: the files share {count(files.shared_moments, 'value')} of {quoted(time)}, and "
                f"{files.early_test_rows:,} {of_test} come no later than the last training row."
            )
    facts.append(f"Columns: {_missing(files)}")
    if not files.test_has_target:
        facts.append(
            f"The test file has no {quoted(survey.target)}, so every score comes from the training file alone."
        )
    files.facts = facts
    return files


def check_files(staircase: Staircase, files: Files, both: Dataset, checks: list[AuditCheck]) -> list[AuditCheck]:
    """The checks of one table, with what only two files can show."""
    survey, by_code = staircase.survey, {check.code: check for check in checks}
    if not files.test_has_target:
        # The other checks saw only the training file.
        is_chance = survey.copies.kind in ("chance", "doubtful") or _agree_by_chance(survey)
        if files.shared_rows and not is_chance and by_code["duplicate_rows"].status != "found":
            by_code["duplicate_rows"] = outcome("duplicate_rows", "found", files.facts[0].removeprefix("Rows: "))
        if files.shared_subjects and by_code["subject_overlap"].status != "found":
            message = files.facts[1].removeprefix("Subjects: ")
            by_code["subject_overlap"] = outcome("subject_overlap", "found", message, columns=[files.subject])
    missing = _missing(files)
    columns = outcome(
        "test_columns",
        "found" if survey.not_in_test else "clear",
        missing[0].upper() + missing[1:],
        columns=survey.not_in_test,
    )
    return [*by_code.values(), columns, _tell_apart(staircase, files, both)]


def _by_file(both: Dataset) -> Screen:
    return Screen.of(both, added_column(both.info), has_classes=True)


def _missing(files: Files) -> str:
    parts = [f"lacks {listing(map(quoted, files.lacking))}"] if files.lacking else []
    parts += [f"has no usable value in {listing(map(quoted, files.empty))}"] if files.empty else []
    return f"the test file {', and '.join(parts) or 'has every feature'}."


def _agree_by_chance(survey: Survey) -> bool:
    """Whether the training rows agree among themselves in the features, as rows with few values do."""
    content = same_rows(survey.dataset, survey.shared_features, survey.different.rows)
    return len(np.unique(content)) < t.EXACT * len(content)


def _subject(survey: Survey, screen: Screen) -> Suggestion | None:
    known = [one for one in survey.subjects if one.sure]
    if not known and "subject" in survey.roles.guess:
        # One may have a single row in each file.
        features = [name for name in survey.shortlist if name not in survey.not_in_test]
        known = [one.suggestion for one in likely_subjects(screen, features, ()) if one.suggestion.sure]
        known = [one for one in known if one.column != survey.target and names.names_a_subject(one.column)]
    return known[0] if known else None


def _tell_apart(staircase: Staircase, files: Files, both: Dataset) -> AuditCheck:
    told = _told_apart(staircase, both)
    if told is None:
        return outcome("files_differ", "not_applicable", "There are too few rows or shared features for that.")
    files.told_apart = told.mean
    guess = told.scores._replace(values=[told.baseline] * len(told.scores.values))
    most = _differing_columns(staircase, both, told)
    # A few subjects can differ by accident, and every split repeats that accident.
    differ = (
        told.mean >= (t.TOLD_APART if most else t.NEARLY_ALL) and weigh(told.scores, guess, AUC).kind == "looks_better"
    )
    message = (
        f"A model {'can' if differ else 'cannot surely'} tell which file a row is from: its ROC AUC for that is "
        f"{AUC.show(told.mean)}, and a guess scores {AUC.show(told.baseline)}."
    )
    files.facts.append(message)
    if not differ:
        return outcome("files_differ", "clear", message, metric="roc_auc", evidence={"roc_auc": told.mean})
    return outcome(
        "files_differ",
        "found",
        message + (f" They differ most in {listing(map(quoted, most))}." if most else ""),
        columns=most,
        metric="roc_auc",
        evidence={"roc_auc": told.mean},
        scores=[strip("Which file?", "shift", told)],
        baseline=told.baseline,
    )


def _differing_columns(staircase: Staircase, both: Dataset, told: Scored) -> list[str]:
    screen, features = _by_file(both), (told.recipe and told.recipe.features) or ()
    if subject := staircase.evidence.subject:
        screen = screen.take(np.sort(np.unique(subject_codes(both, subject, screen.rows), return_index=True)[1]))
    some = screen.thinned(t.SCREENED_ROWS)
    links = {name: some.link(name).beyond_luck(len(features)) for name in some.shortlist(features)}
    return sorted(filter(links.get, links), key=lambda name: -links[name])[: t.SEVERAL]


def _told_apart(staircase: Staircase, both: Dataset) -> Scored | None:
    survey, plan = staircase.survey, staircase.scorer.plan
    # New subjects and later dates are how a test file should differ.
    labels = {*survey.ids, *survey.likely_times, *(one.column for one in survey.subjects)}
    features = [name for name in survey.shared_features if name not in labels]
    plan = replace(plan, model=block("forest", n_estimators=10, min_samples_leaf=5), metric="roc_auc", splits=5)
    fields = {"target": added_column(both.info), "task": "classification", "sample": plan.sample or USUAL_ROWS}
    if subject := staircase.evidence.subject:
        # Or the model would tell the files apart by knowing their subjects.
        fields |= {"subject": subject.column, "subject_separator": subject.separator}
    with suppress(RecipeError):
        method: SplitMethod = "by_subject" if subject else "stratified"
        return score(plan.recipe(both.info, features, method, **fields), both) if features else None
    return None
