"""What keeps code from being clear though no leak was found. What is unknown is never taken to be harmless."""

from collections.abc import Iterator

from leaklab.codecheck import rows as sets
from leaklab.codecheck.evaluation import Evaluation
from leaklab.codecheck.knowledge import functions
from leaklab.codecheck.trace import LEARNING, Kind, Prediction, Trace

Doubt = tuple[tuple[int, int], str, str]
"""A place, a key of `wording.NOT_FOLLOWED`, and the name at fault."""
_MOVE_ROWS = ("shuffle", "sort_values", "dropna", "drop_duplicates")


def doubts(trace: Trace, made: list[Prediction], evaluations: list[Evaluation]) -> Iterator[Doubt]:
    tests = [evaluation for evaluation in evaluations if evaluation.held_out]
    yield from _not_followed(trace, made, evaluations, tests)
    for evaluation in tests:
        own = evaluation.prediction.features.total & ~evaluation.labels.total if evaluation.labels else 0
        for event in trace.each(own & trace.of_kind(Kind.TIDY)):
            if event.call.name in functions.RANKINGS and len(event.reads or ()) == 1:
                yield event.site.place, "reordered", ""
        for event in trace.each(evaluation.prediction.features.total & trace.of_kind(Kind.MIXING)):
            if sets.overlap(event.rows, evaluation.test):
                yield event.site.place, "mixing", event.call.name
        yield from _not_shown_apart(trace, evaluation)
        yield from _scaled_otherwise(trace, evaluation)
        if evaluation.holds_its_target:
            yield evaluation.prediction.fits[-1].event.site.place, "target", min(evaluation.target)
        if not (evaluation.labels and evaluation.labels.total & trace.of_kind(Kind.AHEAD)):
            yield from ((at, "from_target", min(evaluation.target)) for at in evaluation.lines_that_use_the_target)
    yield from ((each.site.place, "untrained", "") for each in made if each.scored and not each.model.fits)
    if all(each.prediction.fits[-1].event.picks for each in evaluations):
        scores = trace.each(trace.of_kind(Kind.SCORE))
        yield from ((event.site.place, "no_model", "") for event in scores if not event.predictions)
    if not evaluations:
        yield from ((site.place, "training", "") for site in trace.lost_training)


def _not_shown_apart(trace: Trace, evaluation: Evaluation) -> Iterator[Doubt]:
    """The two sides of one cut share no row. Sides that two cuts made have to show it."""
    train, test = evaluation.train, evaluation.test
    heads, tails = (dict(sets.beyond(a, b)) for a, b in ((train, test), (test, train)))
    if (
        not (heads and tails and evaluation.scored)
        or heads.keys() & tails.keys()
        or train[0].source is not test[0].source
    ):
        return
    head, tail = next(iter(heads)), next(iter(tails))
    on_one_side = evaluation.prediction.fits[-1].features.total ^ evaluation.prediction.features.total
    moved = head.kind == tail.kind == "span" and any(
        event.call.name in _MOVE_ROWS and sets.within(train + test, event.rows)
        for event in trace.each(on_one_side & trace.of_kind(Kind.TIDY))
    )
    if moved or sets.may_meet(head, tail) or sets.overlap(test, train) == sets.Overlap.UNKNOWN:
        yield tail.site.place, "apart", ""


def _scaled_otherwise(trace: Trace, evaluation: Evaluation) -> Iterator[Doubt]:
    """As when the training rows' mean is taken again, after they have been scaled."""
    taught, given = evaluation.prediction.fits[-1].features.total, evaluation.prediction.features.total
    if not taught & ~given & trace.of_kind(*LEARNING):
        for event in trace.each(given & ~taught & trace.of_kind(Kind.STATISTIC)):
            if event.use == Kind.SCALE:
                yield event.site.place, "uneven", ""


def _not_followed(
    trace: Trace, made: list[Prediction], evaluations: list[Evaluation], tests: list[Evaluation]
) -> Iterator[Doubt]:
    reaching = scattered = 0
    for evaluation in evaluations:
        reaching |= evaluation.shaped | (evaluation.prediction.truth.total if evaluation.prediction.truth else 0)
        scattered |= evaluation.shaped if evaluation.boundary and sets.scatters(evaluation.boundary) else 0
    for prediction in made if not evaluations else ():
        # Rows from nowhere may be a test.
        unseen = trace.each(prediction.features.total & trace.of_kind(Kind.UNSEEN))
        reaching |= sum(
            each.bit for each in unseen if each.call.name and any(fit.event.labels for fit in prediction.fits)
        )
    for event in trace.each(trace.of_kind(Kind.UNFOLLOWED)):
        given_both = len({part.sides for part in event.rows}) > 1
        if event.bit & reaching or (event.picks and (given_both or not tests)):
            yield event.site.place, "unlisted" if event.call.path else "unknown", event.call.name
    for event in trace.each(reaching & trace.of_kind(Kind.UNSEEN)):
        yield event.site.place, "unseen", event.call.name
    for event in trace.each(scattered & trace.of_kind(Kind.TIDY)):
        if event.call.name == "ffill" and not any(sets.scatters(cut) for cut, _ in sets.sides_of(event.rows)):
            yield event.site.place, "carried", ""
    last_read = max((part.source.time for each in evaluations for part in each.train + each.test), default=-1)
    yield from ((at, "shell", "") for at, time in trace.commands.items() if time < last_read)
