"""Words a staircase: its steps, the questions that only the person can answer, and the columns left out."""

from typing import Any

from leaklab.auditing.evidence import AuditEvidence, Resting, Stair
from leaklab.auditing.report import AuditStep, ColumnQuestion, LeftOut
from leaklab.auditing.wording import named, reason
from leaklab.datasets import names
from leaklab.leaks import thresholds as t
from leaklab.words import column_labels, count, listing

MOST_SUSPECTED, LONGEST_LABEL = 20, 28


def steps_of(evidence: AuditEvidence) -> list[AuditStep]:
    steps = []
    for stair in evidence.stairs:
        (label, detail), scored = _describe(evidence, stair), stair.after
        scores = list(scored.scores.values)
        steps.append(AuditStep(label=label, detail=detail, mean=scored.mean, scores=scores, recipe=scored.recipe))
    return steps


def _describe(evidence: AuditEvidence, stair: Stair) -> tuple[str, str]:
    columns = listing(column_labels(stair.columns, LONGEST_LABEL).values(), most=2)
    if stair.kind == "start":
        return "As it stands", f"every feature, {evidence.split.replace('one random', 'a random')}"
    if stair.kind == "copies":
        label = "One of each copy" if stair.after.recipe else "Copies kept together"
        return label, f"{count(evidence.survey.copies.count, 'row repeats', 'rows repeat')} another"
    if stair.kind == "near_copies":
        return "Near copies kept together", "each group on one side"
    if stair.kind in ("subject", "time"):
        replaces = stair is evidence.stairs[-1] and evidence.stairs[-2].kind in ("subject", "time", "near_copies")
        label = "Only new subjects" if stair.kind == "subject" else "Only later rows"
        return label, f"split by {columns}{' instead' if replaces else ''}"
    why = {_why_out(evidence, name) for name in stair.columns}
    return f"Without {columns}", why.pop() if len(why) == 1 else "may give the answer away"


def what_it_rests_on(evidence: AuditEvidence, resting: Resting, *, by_name: bool = False) -> str:
    show, is_one = resting.metric.show, len(resting.columns) == 1
    these, them = ("this column", "that") if is_one else (f"these {len(resting.columns)} columns", "them")
    whose = "" if resting.with_them is evidence.last else "A small forest's "
    without = f" Without {them} it is {show(resting.without.mean)}." if resting.without else ""
    if resting.is_pressing:
        return (
            f"{whose}{show(resting.with_them.mean)} rests on {named(resting.columns) if by_name else these}.{without}"
        )
    strongest = f"Now the strongest {'column' if is_one else 'columns'}."
    return f"{strongest} {whose or 'The '}score is {show(resting.with_them.mean)}.{without}" if without else strongest


def questions_of(evidence: AuditEvidence) -> list[ColumnQuestion]:
    """Open and answered ones."""
    survey, roles, resting = evidence.survey, evidence.survey.roles, evidence.resting
    answers = dict.fromkeys(roles.known_before, "known_before") | dict.fromkeys(roles.known_after, "known_after")
    asked: list[dict[str, Any]] = []

    def ask(name: str, why: str, *, suspected: bool = False) -> None:
        if all(name not in one["columns"] for one in asked):
            asked.append({"columns": [name], "reason": why, "suspected": suspected, "answer": answers.get(name)})

    suspected = {one.column for one in evidence.suspects if one.ground != "not_in_test"}
    for one in (*survey.suspects, *(one for one in evidence.suspects if one.ground == "stand_in")):
        if one.column in answers or (one.column in suspected and len(asked) < MOST_SUSPECTED):
            ask(one.column, reason(one.ground, survey.target), suspected=one.column in suspected)
    if resting:
        question = {"columns": resting.columns, "reason": what_it_rests_on(evidence, resting), "suspected": False}
        question |= {"pressing": resting.is_pressing, "score_without": resting.without and resting.without.mean}
        # The suspects are out of the score already. These are still in it, and so come first.
        asked.insert(0, question)
    kept = set(evidence.setup.features) - {evidence.time}
    # Any few rows at one end of a strong column have one outcome.
    weak = {name for name in kept if survey.links.get(name, 0) < t.MUCH}
    for mark in [one for one in survey.small_marks if one.mark.column in weak][:1]:
        ask(mark.mark.column, reason(mark, survey.target))
    strong = [name for name, share in survey.links.items() if share >= t.TRACE and (name in kept or name in answers)]
    for place, name in enumerate(strong):
        if (
            (resting and place < t.SEVERAL)
            or name in answers
            or (place < MOST_SUSPECTED and names.names_an_aftermath(name))
        ):
            ask(name, "One of the strongest columns.")
    for name in answers:
        ask(name, "You named it.")
    return [ColumnQuestion(**one, place=place) for place, one in enumerate(asked)]


def left_out_of(evidence: AuditEvidence) -> list[LeftOut]:
    survey, kept = evidence.survey, set(evidence.setup.features)
    gone = [name for name in survey.train.info.by_name if name not in kept and name != survey.target]
    return [LeftOut(column=name, reason=_why_out(evidence, name)) for name in gone]


def _why_out(evidence: AuditEvidence, name: str) -> str:
    survey, subject = evidence.survey, evidence.subject
    column, ground = survey.train.info.by_name[name], {one.column: one.ground for one in evidence.suspects}.get(name)
    if name in survey.roles.known_after:
        return "you said: known only afterwards"
    if ground:
        others = {"not_in_test": "not in the test file", "stand_in": "stands in for a suspect"}
        return others.get(ground if isinstance(ground, str) else "", "may give the answer away")
    if subject and name == subject.column:
        return "names the subject"
    if name in (evidence.time, survey.part):
        return "gives the split" if name == survey.part else "gives the time"
    if name in survey.unusable or not column.distinct:
        return survey.unusable.get(name, "empty")
    if name in survey.train.info.features and name not in survey.features:
        return "you left it out"
    if survey.near_copies and survey.near_copies.columns == [name]:
        return "free text"
    if name in survey.ids or names.names_a_label(name):
        return "an id"
    return "holds dates" if column.type == "date" else "not a feature by default"
