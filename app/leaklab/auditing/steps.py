"""Words a staircase: its steps, the questions that only the person can answer, and the columns left out."""

from leaklab.auditing import names
from leaklab.auditing.report import AuditStep, ColumnQuestion, LeftOut
from leaklab.auditing.staircase import Stair, Staircase
from leaklab.auditing.wording import reason
from leaklab.words import count, listing, shorten

MOST_STRONG, MOST_SUSPECTED = 3, 20
LEAST_SHARE = 0.02


def steps_of(staircase: Staircase) -> list[AuditStep]:
    steps = []
    for stair in staircase.stairs:
        (label, detail), scored = _describe(staircase, stair), stair.after
        scores = list(scored.scores.values)
        steps.append(AuditStep(label=label, detail=detail, mean=scored.mean, scores=scores, recipe=scored.recipe))
    return steps


def _describe(staircase: Staircase, stair: Stair) -> tuple[str, str]:
    survey, columns = staircase.survey, listing((shorten(name, 28) for name in stair.columns), most=2)
    if stair.kind == "start":
        if survey.part:
            return "As it stands", "every feature, your own split"
        return "As it stands", "every feature, a random split"
    if stair.kind == "copies":
        return "One of each copy", f"{count(survey.copies.count, 'row repeats', 'rows repeat')} another"
    if stair.kind in ("subject", "time"):
        replaces = stair.before and stair.before.recipe.first_method in ("by_subject", "by_time")
        label = "Only new subjects" if stair.kind == "subject" else "Only later rows"
        return label, f"split by {columns}{' instead' if replaces else ''}"
    why = {_why_out(staircase, name) for name in stair.columns}
    return f"Without {columns}", why.pop() if len(why) == 1 else "may give the answer away"


def questions_of(staircase: Staircase) -> list[ColumnQuestion]:
    """Open and answered ones. The suspects come first, then the strongest of the rest."""
    survey, roles, scorer = staircase.survey, staircase.survey.roles, staircase.scorer
    suspected = {one.column for one in staircase.suspects if one.sign != "not_in_test"}
    answers = dict.fromkeys(roles.known_before, "known_before") | dict.fromkeys(roles.known_after, "known_after")
    seen = [one for one in survey.suspects if one.column in suspected or one.column in answers]
    reasons = {one.column: reason(one, survey.target) for one in seen[:MOST_SUSPECTED]}
    kept = set(staircase.setup.features) - {scorer.time}
    strongest = [name for name in survey.links if name not in reasons and (name in kept or name in answers)]
    asked = 0
    for place, name in enumerate(strongest):
        link = survey.links[name]
        is_strong = link.share >= LEAST_SHARE and link.is_real(len(survey.links))
        if name in answers:
            reasons[name] = "One of the strongest columns." if is_strong else "You named it."
            continue
        if place == 0 or (is_strong and (asked < MOST_STRONG or (place < 20 and names.names_an_aftermath(name)))):
            leads = all(other in roles.known_after for other in strongest[:place])
            reasons[name] = "Also a strong column."
            if leads:
                reasons[name] = "Now the strongest column." if suspected else "The strongest column."
            if not asked and (without := scorer.score(staircase.setup.without([name]))):
                reasons[name] += f" Without it: {scorer.metric.show(without.mean)}."
            asked += 1
    reasons |= {name: "You named it." for name in answers if name not in reasons}
    return [
        ColumnQuestion.model_validate(
            {
                "columns": [name],
                "reason": text,
                "suspected": name in suspected,
                "place": place,
                "answer": answers.get(name),
            }
        )
        for place, (name, text) in enumerate(reasons.items())
    ]


def left_out_of(staircase: Staircase) -> list[LeftOut]:
    survey, kept = staircase.survey, set(staircase.setup.features)
    gone = [name for name in survey.train.info.by_name if name not in kept and name != survey.target]
    return [LeftOut(column=name, reason=_why_out(staircase, name)) for name in gone]


def _why_out(staircase: Staircase, name: str) -> str:
    survey, subject = staircase.survey, staircase.subject
    column = survey.train.info.by_name[name]
    if name in survey.roles.known_after:
        return "you said: known only afterwards"
    if name in survey.not_in_test:
        return "not in the test file"
    if any(one.column == name for one in staircase.suspects):
        return "may give the answer away"
    if subject and name == subject.column:
        return "names the subject"
    if name in (staircase.scorer.time, survey.part):
        return "gives the split" if name == survey.part else "gives the time"
    if name in survey.unusable or not column.distinct:
        return survey.unusable.get(name, "empty")
    if name in survey.train.info.features and name not in survey.features:
        return "you left it out"
    if name in survey.ids or names.names_a_label(name):
        return "an id"
    return "holds dates" if column.type == "date" else "not a feature by default"
