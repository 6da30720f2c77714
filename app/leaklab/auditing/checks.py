"""Words the evidence, as one check for each kind of leak. Nothing is decided or fitted here."""

from typing import Any

import numpy as np

from leaklab.auditing import pictures
from leaklab.auditing.evidence import AuditEvidence, StepKind
from leaklab.auditing.marks import Marked
from leaklab.auditing.report import AuditCheck, Scores, Status
from leaklab.auditing.scoring import Scored
from leaklab.auditing.wording import NEAR_COPIES_FIX, SHUFFLE_FIRST, named, quoted, reason, source_of
from leaklab.engine.rows import Array
from leaklab.engine.verdict import weigh
from leaklab.leaks.catalogue import LEAKS, SUBJECT, AuditCode
from leaklab.words import count

MOST_EXPLAINED = 4


def checks_of(evidence: AuditEvidence) -> list[AuditCheck]:
    return [check(evidence) for check in (_copies, _subjects, _time, _proxies, _ids, _row_order)]


def outcome(code: AuditCode, status: Status, message: str, **fields: Any) -> AuditCheck:
    leak = LEAKS[code]
    advice = {"why": leak.why, "fix": leak.fix} if status == "found" else {}
    return AuditCheck(code=code, status=status, title=leak.name, message=message, **advice | fields)


def strip(label: str, tone: Any, scored: Scored) -> Scores:
    return Scores(label=label, tone=tone, mean=scored.mean, scores=list(scored.scores.values))


def _compared(
    evidence: AuditEvidence, before: Scored | None, after: Scored | None, faulty: str, mended: str
) -> dict[str, Any]:
    if before is None or after is None:
        return {}
    metric, sizes = evidence.metric, {len(before.scores.values), len(after.scores.values)}
    gap = weigh(before.scores, after.scores, metric) if len(sizes - {1}) <= 1 else None
    if metric.sign * (before.mean - after.mean) <= 0:
        verdict = " So it does not flatter this model, or another leak hides its effect."
    elif gap is None:
        verdict = ""
    elif gap.kind == "looks_better":
        verdict = " That gap is more than luck explains."
    elif gap.interval is None:
        verdict = " There is only one test set, so luck may be part of that gap."
    else:
        verdict = " The scores vary too much from split to split to be sure of that gap."
    both = f"{faulty}, the model scores {metric.show(before.mean)}. {mended}, it scores {metric.show(after.mean)}."
    return {
        "scores": [strip(faulty, "leak", before), strip(mended, "honest", after)],
        "score_with": before.mean,
        "score_without": after.mean,
        "baseline": after.baseline if np.isfinite(after.baseline) else None,
        "effect": both + verdict,
    }


def _of_step(evidence: AuditEvidence, kind: StepKind, faulty: str, mended: str) -> dict[str, Any]:
    stairs = [stair for stair in evidence.stairs if stair.kind == kind]
    pair = (stairs[0].before, stairs[-1].after) if stairs else evidence.ruled_out.get(kind, (None, None))
    return _compared(evidence, *pair, faulty, mended)


def _is_test(evidence: AuditEvidence) -> Array:
    """In the first split, which the pictures show."""
    is_test = np.zeros(len(evidence.survey.screen), bool)
    is_test[evidence.cuts[0][1]] = True
    return is_test


def _in_the_split(evidence: AuditEvidence, rows: int, did: str) -> str:
    return f"In {evidence.split}, {rows:,} of {count(evidence.test_rows, 'test row')} {did}."


def _copies(evidence: AuditEvidence) -> AuditCheck:
    survey = evidence.survey
    copies, near, rows = survey.copies, survey.near_copies, len(survey.screen)
    twins = evidence.shared(copies.first_of) if copies.count else 0
    counts = {"rows": rows, "copies": copies.count, "test_rows": evidence.test_rows, "test_rows_with_twin": twins}
    seen = f"None of the {rows:,} rows is a copy of another."
    if copies.count:
        seen = (
            f"{copies.count:,} of {count(rows, 'row')} {'repeats' if copies.count == 1 else 'repeat'} an earlier row. "
        )
        seen += _in_the_split(evidence, twins, "had a twin in the training rows")
    if near and ("near_copies" in evidence.found or evidence.are_variants):
        group_of = near.group_of[survey.screen.rows]
        sizes = np.bincount(group_of)
        counts |= {"groups": int((sizes > 1).sum()), "test_rows_with_near_copy": evidence.shared(group_of)}
    if near and "near_copies" in evidence.found:
        message = (
            f"{sizes[sizes > 1].sum():,} rows fall into {count(counts['groups'], 'group')} of near copies: "
            f"rows with the same target, that all but agree in {named(near.columns, most=MOST_EXPLAINED)}. "
            + _in_the_split(evidence, counts["test_rows_with_near_copy"], "had one in the training rows")
        )
        caption = "The first groups. Each line is one row and its near copies."
        return outcome(
            "duplicate_rows",
            "found",
            f"{seen} {message}" if "copies" in evidence.found else message,
            fix=NEAR_COPIES_FIX,
            evidence=counts,
            picture=pictures.families(group_of, _is_test(evidence), "group", caption, "near copy"),
            **_of_step(evidence, "near_copies", "With near copies on both sides", "With each group on one side"),
        )
    if "copies" in evidence.found:
        caption = "The first rows that repeat. Each line is one row and its copies."
        picture = pictures.families(copies.first_of, _is_test(evidence), "set", caption, "copy")
        scores = _of_step(evidence, "copies", "With the copies", "Without a twin in training")
        return outcome("duplicate_rows", "found", seen, evidence=counts, picture=picture, **scores)
    why_not = {
        "few": " That is too few to move the score much.",
        "chance": " But rows that agree in every feature often differ in the target, so they agree by chance.",
    }.get(copies.kind, " But many other rows nearly agree too, and these do not clearly raise the score.")
    return outcome("duplicate_rows", "clear", seen + (why_not if twins else ""), evidence=counts)


def _only(evidence: AuditEvidence, used: int) -> str:
    rows = len(evidence.survey.screen)
    return "" if used == rows else f" Only {used:,} of the {rows:,} rows have one, and only those were used."


def _subjects(evidence: AuditEvidence) -> AuditCheck:
    survey, roles = evidence.survey, evidence.survey.roles
    likely = survey.likely_subjects[:1] if "subject" in roles.guess else []
    if (subject := evidence.subject or (likely[0].suggestion if likely else None)) is None:
        why = "No column behaves like one." if "subject" in roles.guess else "None was named."
        return outcome(
            "subject_overlap", "not_applicable", f"{SUBJECT} {why} If one has several rows, name its column."
        )
    guessed = (subject.column, subject.separator) != (roles.subject, roles.subject_separator)
    codes = evidence.subject_of(subject)
    known = codes >= 0
    people, rows, shared = int(codes.max()) + 1, int(known.sum()), evidence.shared(codes)
    counts = {"subjects": people, "rows": rows, "test_rows": evidence.test_rows, "test_rows_shared": shared}
    about: dict[str, Any] = {"columns": [subject.column], "guessed": guessed}
    about["evidence"] = counts | ({"separator": subject.separator} if subject.separator else {})
    about |= _of_step(evidence, "subject", "With subjects mixed", "Split by subject")
    if evidence.subject is None:
        seen = "keeping them apart makes no clear difference" if likely[0].likeness else "its rows are not alike"
        message = f"The values of {quoted(subject.column)} repeat, but {seen}. If it is the subject, name it."
        return outcome("subject_overlap", "clear", message, **about)
    opening = f"{'The audit guessed that the' if guessed else 'The'} subject is {source_of(subject)}."
    opening += _only(evidence, rows)
    if "subject" not in evidence.found:
        apart = "No subject is on both sides." if people < rows else f"Each of the {people:,} has only one row."
        return outcome("subject_overlap", "clear", f"{opening} {apart}", **about)
    caption = "The first subjects. Each line is one subject and its first rows."
    return outcome(
        "subject_overlap",
        "found",
        f"{opening} There are {count(people, 'subject')} in {count(rows, 'row')}. "
        + _in_the_split(evidence, shared, "had their subject in the training rows too"),
        picture=pictures.families(codes[known], _is_test(evidence)[known], "subject", caption, "row of this subject"),
        **about,
    )


def _time(evidence: AuditEvidence) -> AuditCheck:
    survey, roles = evidence.survey, evidence.survey.roles
    if (name := evidence.time or survey.guessed_time(evidence.subject)) is None:
        why = (
            "No column that most rows fill looks like a clock."
            if "time" in roles.guess
            else "No time column was named."
        )
        return outcome("time_shuffled", "not_applicable", f"{why} If the rows happened in an order, name its column.")
    column, times, early = survey.screen.info.by_name.get(name), evidence.times(name), evidence.early(name)
    guess = f"The audit guessed that {quoted(name) if column else 'the order of the rows'} gives the time."
    opening = (f"{quoted(name)} gives the time." if roles.time else guess) + _only(evidence, np.isfinite(times).sum())
    counts = {"test_rows": evidence.test_rows, "test_rows_before_training_ends": early}
    about: dict[str, Any] = {"columns": [name] if column else [], "guessed": not roles.time, "evidence": counts}
    about |= _of_step(evidence, "time", "With times mixed", "Tested on the latest rows")
    if "time" not in evidence.found:
        advice = "Shuffling gives no clear advantage. If the model will predict the future, split by time anyway."
        message = f"{opening} {advice if early else 'Every test row is later than all training rows.'}"
        return outcome("time_shuffled", "clear", message, **about)
    dates = column is not None and column.type == "date"
    return outcome(
        "time_shuffled",
        "found",
        f"{opening} {_in_the_split(evidence, early, 'came no later than the last training row')}",
        picture=pictures.against_target(times, quoted(name), survey.screen, _is_test(evidence), dates=dates),
        **about,
    )


def _proxies(evidence: AuditEvidence) -> AuditCheck:
    survey, resting = evidence.survey, evidence.resting
    suspects = [one for one in evidence.suspects if one.ground != "not_in_test"]
    counts = {"columns_screened": len(survey.features)}
    if not suspects:
        if len(survey.features) == 1 or not survey.links:
            return outcome("target_proxy", "not_applicable", "There are no two features to compare with each other.")
        columns = resting.columns if resting else []
        if resting and resting.is_pressing:
            message = f"The score rests on {named(columns)}. The numbers cannot tell when a column is filled in."
            return outcome("target_proxy", "not_applicable", message, columns=columns, evidence=counts)
        message = "No column follows the target in the way that a leak does."
        message += f" Only you know whether {named(columns)} will be there when you predict." if columns else ""
        return outcome("target_proxy", "clear", message, columns=columns, evidence=counts)
    by_reason: dict[str, list[str]] = {}
    for one in suspects:
        by_reason.setdefault(reason(one.ground, survey.target), []).append(one.column)
    seen = [
        why if len(names) > 1 and quoted(names[0]) in why else f"{named(names)}: {why[0].lower()}{why[1:]}"
        for why, names in by_reason.items()
    ]
    unexplained = [name for names in list(by_reason.values())[MOST_EXPLAINED:] for name in names]
    more = f" Also suspected: {named(unexplained)}." if unexplained else ""
    columns, first = [one.column for one in suspects], suspects[0]
    is_open = any(name not in survey.roles.known_after for name in columns)
    ask = f" {'Is it' if len(columns) == 1 else 'Are they'} known at prediction time?" if is_open else ""
    by_gaps = isinstance(first.ground, Marked) and first.ground.mark.kind in ("filled", "empty")
    return outcome(
        "target_proxy",
        "found",
        " ".join(seen[:MOST_EXPLAINED]) + more + ask,
        columns=columns,
        evidence=counts,
        picture=pictures.of_column(survey.screen, first.column, _is_test(evidence), by_gaps=by_gaps),
        **_of_step(evidence, "columns", "With all columns", f"Without {'it' if len(columns) == 1 else 'them'}"),
    )


def _ids(evidence: AuditEvidence) -> AuditCheck:
    survey, tried = evidence.survey, [one.column for one in evidence.ids]
    if not tried:
        besides = " but the subject's" if evidence.subject else ""
        return outcome("id_column", "not_applicable", f"No column{besides} looks like an id.")
    telling = [one for one in evidence.ids if one.predicts and one.column not in survey.roles.known_before]
    # Ids are given out as time passes, and so follow whatever drifts.
    if not telling or ("time" in evidence.found and "id" not in evidence.found):
        how = "only as it follows the time" if telling else "too weakly to matter, or you vouched for it"
        return outcome("id_column", "clear", f"The target follows {named(tried)} {how}.", columns=tried)
    first, screen = telling[0], survey.screen
    name, is_used = quoted(first.column), first.column in evidence.features
    return outcome(
        "id_column",
        "found",
        f"The target follows {name}. It is {'one' if is_used else 'not one'} of the features.",
        columns=[one.column for one in telling],
        picture=pictures.against_target(first.places[screen.rows], f"the order of {name}", screen, _is_test(evidence)),
        **_of_step(evidence, "id", f"With {name}", "Without it"),
    )


def _row_order(evidence: AuditEvidence) -> AuditCheck:
    screen = evidence.survey.screen
    if evidence.with_row_number is None:
        message = {
            "mixed": "The target does not clearly follow the order of the rows.",
            "sorted": f"The rows are listed in the order of the target. That is no leak by itself. {SHUFFLE_FIRST}",
        }.get(evidence.order, "The target follows the order of the rows, but that adds little to what else is known.")
        return outcome("row_order", "clear", message)
    return outcome(
        "row_order",
        "found",
        "The target follows the row number, and no column says why.",
        picture=pictures.against_target(screen.rows + 1.0, "the row number", screen, _is_test(evidence)),
        **_compared(evidence, evidence.with_row_number, evidence.last, "With the row number added", "Without it"),
    )
