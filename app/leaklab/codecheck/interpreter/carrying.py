"""What one pass of a loop leaves for the next. One pass is read for all, so this is looked for when it ends."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import takewhile

from leaklab.codecheck import rows as sets
from leaklab.codecheck.interpreter.flow import leaves
from leaklab.codecheck.interpreter.machine import Machine
from leaklab.codecheck.knowledge import classes
from leaklab.codecheck.rows import TEST, TRAIN, Cut
from leaklab.codecheck.trace import LEARNING, Kind, Prediction
from leaklab.codecheck.values import UNKNOWN, Data, Estimator, Plain, Value


def renew(m: Machine, estimator: Estimator) -> Estimator:
    """It is made here, or is set back to what it was before it learned."""
    m.renewals.setdefault(estimator.call.node, []).append((m.number(), len(m.trace.events)))
    return estimator


@contextmanager
def watching(m: Machine, item: Value) -> Iterator[None]:
    """Around a loop of several passes, which hands out items like this one."""
    start, first_event, first_prediction = m.number(), len(m.trace.events), len(m.trace.predictions)
    folds = _folds_in(m, item)
    tables = [name for name, value in m.scope.names.items() if isinstance(value, Data)] if folds else []
    m.spend(len(tables) // 16)
    yield
    if isinstance(item, Plain) and item.loop:
        folds = _folds_in(m, m.counted_out.pop(item.loop, None))
    for prediction in m.trace.predictions[first_prediction:]:
        m.spend()
        fits = [fit for fit in prediction.fits if fit.event.number >= first_event]
        held_by = [cut for cut, _ in sets.beyond(prediction.features.rows, prediction.trained_on)] if fits else []
        if any(cut in folds or (cut.number > start and _moves(cut, prediction)) for cut in held_by):
            if fits[-1].adds and not _renewed(m, prediction, start, fits[0].event.number):
                prediction.remembers = True
            _list_overwritten(m, tables, prediction, first_event)


def _folds_in(m: Machine, item: Value | None) -> set[Cut]:
    """The cuts of which it holds both sides. Folds in time order never train on a later fold's test rows."""
    sides = {side for leaf in leaves(m, item) if isinstance(leaf, Data) for side in sets.sides_of(leaf.rows)}
    return {cut for cut, side in sides if side == TEST and (cut, TRAIN) in sides and cut.order != "time"}


def _moves(cut: Cut, prediction: Prediction) -> bool:
    """Whether a cut that is made inside a loop holds back, in one pass, rows that another pass trains on."""
    trained = {side for part in prediction.trained_on for side in part.sides}
    if cut.kind == "span":
        return bool(cut.loop) and any(each.kind == "span" and each.start and not each.stop for each, _ in trained)
    if not any(each is cut for each, _ in trained):
        return False
    if cut.kind == "mask":
        return cut.start is not None and cut.start == cut.stop and cut.start.value is UNKNOWN
    if cut.kind != "split" or cut.order != "shuffled" or cut.call is None:
        return False
    seed = cut.call.get(None, *classes.SEEDS)
    return seed is None or bool(cut.shaped or getattr(seed, "loop", None))


def _renewed(m: Machine, prediction: Prediction, start: int, first_fit: int) -> bool:
    """Weights that are loaded between the fit and the test are the best of this training, not a fresh start."""
    if (renewals := m.renewals.get(prediction.model.call.node)) is None:
        return True
    inside = takewhile(lambda each: each[0] > start, reversed(renewals))
    return any(not first_fit < time <= prediction.time for _, time in inside)


def _list_overwritten(m: Machine, names: list[str], prediction: Prediction, first_event: int) -> None:
    """A table from above the loop that now holds what one fold learned. The next fold may start from that."""
    learned = prediction.features.total & m.trace.of_kind(*LEARNING) & ~m.trace.of_kind(Kind.MODEL)
    if not (learned := learned >> first_event << first_event):
        return
    m.spend(len(names) // 16)
    for name in names:
        table = m.scope.names.get(name)
        if isinstance(table, Data) and table.per_row and table.total & learned:
            holds_both = sets.within(prediction.features.rows + prediction.trained_on, table.rows)
            for event in m.trace.each(table.total & learned if holds_both else 0):
                m.trace.skipped.setdefault(event.site.place, ("overwritten", name))
