"""A random split of rows that follow each other in time."""

from leaklab.audit import pictures
from leaklab.audit.bench import AuditRun, beats, effect, scores_of, strip, without
from leaklab.audit.checks import outcome, quoted
from leaklab.audit.report import Check, Suggestion
from leaklab.engine.words import count


def check_time(bench: AuditRun, likely: list[Suggestion]) -> Check:
    plan, may_guess = bench.plan, "time" in bench.plan.roles.guess
    column = plan.roles.time or (likely[0].column if likely and may_guess else None)
    if column is None:
        reason = "No column looks like a date or a clock." if may_guess else "No time column was named."
        return outcome(
            "time_shuffled", "not_applicable", f"{reason} If the rows happened in an order, name its column."
        )
    guessed, name = plan.roles.time is None, quoted(column)
    features = without(bench.features, column)
    table = bench.table_of(plan.recipe(features[:1], time=column))
    test = bench.held_out(table)
    early = int((table.time_of[test] < table.time_of[~test].max()).sum())
    opening = f"The audit guessed that {name} gives the time." if guessed else f"{name} gives the time."
    evidence = {"test_rows": int(test.sum()), "test_rows_before_training_ends": early}
    about = {"columns": [column], "guessed": guessed, "evidence": evidence}
    if not early:
        return outcome(
            "time_shuffled", "clear", f"{opening} No test row was earlier than a training row.", None, **about
        )
    [shuffled] = bench.run(plan.recipe(features, time=column))
    scores = [
        strip("Shuffled", "past and future mixed", "leak", scores_of(shuffled)),
        strip("Split by time", "tested on the latest rows", "honest", [shuffled.splits[0].honest_score]),
    ]
    left_out = f"Both scores leave {name} out of the features. " if features != bench.features else ""
    about["effect"] = left_out + effect(scores[0], scores[1], bench.metric, "Shuffled", "Tested on the latest rows")
    if bench.subject:
        about["effect"] = f"{about['effect']} Neither split keeps subjects apart, so both scores may be too good."
    if guessed and not beats(scores[0].scores, scores[1].scores, bench.metric):
        advice = "Shuffling gave no measurable advantage. If the model will predict the future, split by time anyway."
        return outcome("time_shuffled", "clear", f"{opening} {advice}", scores, **about)
    bench.time = column
    dates = plan.info.by_name[column].type == "date"
    return outcome(
        "time_shuffled",
        "found",
        f"{opening} In one random split, {early:,} of {count(int(test.sum()), 'test row')} came before "
        "the last training row.",
        scores,
        why="The model fills in between moments that it has seen. In real use it has only the past to go on.",
        fix="Train on the earlier rows and test on the later ones. In scikit-learn, use TimeSeriesSplit, "
        "or sort the rows and pass shuffle=False.",
        picture=pictures.against_target(table.time_of, name, table, plan.target, test, dates=dates),
        **about,
    )
