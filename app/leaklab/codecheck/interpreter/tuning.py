"""Tools that try settings."""

from leaklab.codecheck.interpreter import scoring
from leaklab.codecheck.interpreter.flow import shaping
from leaklab.codecheck.interpreter.machine import Machine
from leaklab.codecheck.values import Bound, Call, Entries, Estimator, Function, Items, Plain, Value


def optimise(m: Machine, call: Call) -> Value:
    """A tuner calls its objective with settings of its own, and keeps the best."""
    objective = next(value for value in call.values if isinstance(value, Function | Bound))
    with m.setting(repeats=True):
        scores = m.call(objective, call.to("objective", m.unknown()))
    choice = scoring.choose(m, shaping(m, scores), call, picks=True, varied=True)
    return m.unknown(shaped=choice.bit if choice else 0)


def grid(m: Machine, call: Call) -> Value | None:
    """One candidate stands for all. Of several estimators, the one with the most settings does."""
    if not isinstance(lines := call.get(0, "param_grid"), Entries):
        return None
    candidate = Entries({})
    for key, choices in lines.entries.items():
        candidate.entries[key] = m.unknown(single=True, choices=choices if isinstance(choices, Items) else Items([]))
        if isinstance(choices, Items) and (made := [each for each in choices.items if isinstance(each, Estimator)]):
            m.record.grids.append(choices)
            steps = [each for each in made if each.call.name != "FunctionTransformer"] or made
            candidate.entries[key] = max(steps, key=lambda each: len(each.call.values))
    return Items([candidate], open=True)


def scorer(m: Machine, call: Call) -> Value:
    """It stands for the name of its metric."""
    metric = call.get(0, "score_func")
    return Plain(getattr(metric.node if isinstance(metric, Function) else metric, "name", "such metric"))
