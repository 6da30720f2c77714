"""Generated tables, each with one known fault or with none."""

import numpy as np
import pandas as pd

import leaklab


def clean(rows=300, seed=0, regression=False):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.normal(size=(rows, 5)).round(4), columns=list("abcde"))
    signal = (frame.a + frame.b + frame.c + rng.normal(size=rows)).round(4)
    return frame.assign(y=signal if regression else np.where(signal > 0, "yes", "no"))


def recordings(people=40, each=6):
    """The label belongs to the person, and the columns tell people apart but say nothing about it."""
    rng = np.random.default_rng(0)
    person = np.repeat(np.arange(people), each)
    values = rng.normal(size=(people, 6))[person] + 0.05 * rng.normal(size=(len(person), 6))
    frame = pd.DataFrame(values.round(4), columns=list("abcdef"))
    names = [f"rec_S{who:02}_{row % each + 1}" for row, who in enumerate(person)]
    return frame.assign(name=names, y=rng.permutation(np.arange(people) % 2)[person])


def follow_up(rows=300):
    """Those who fall ill leave the study early, so `time` is known only afterwards. Sorted by it."""
    rng = np.random.default_rng(0)
    frame = clean(rows).drop(columns="y")
    ill = frame.a + rng.normal(scale=2, size=rows) > 1
    days = np.where(ill, rng.integers(1, 90, rows), rng.integers(70, 280, rows))
    return frame.assign(time=days, y=ill.astype(int)).sort_values("time")


def echoes():
    """Three columns that each echo the target with noise. No rule is exact, and any one covers for the others."""
    rng, frame = np.random.default_rng(2), clean()
    return frame.assign(f=rng.random(300), **{name: 2.2 * (frame.y == "yes") + rng.normal(size=300) for name in "pqr"})


def heater_log(rows=300):
    rng = np.random.default_rng(0)
    walks = np.cumsum(rng.normal(0.2, size=(rows, 4)), axis=0).round(3)
    frame = pd.DataFrame(walks, columns=["Heater (%)", "Air (degC)", "Wall (degC)", "y"])
    return frame.assign(**{"Time (sec)": np.arange(rows) * 1.01})


def as_csv(frame):
    return frame.to_csv(index=False).encode()


def audited(frame, **fields):
    """The audit, and its checks by code."""
    report = leaklab.audit(frame, **{"target": "y", "splits": 5, "costs": False} | fields)
    return report, {check.code: check for check in report.checks}


def found(report):
    return [check.code for check in report.found]


def suspects(frame, **fields):
    check = audited(frame, **fields)[1]["target_proxy"]
    return sorted(check.columns) if check.status == "found" else []


def orders():
    """A refund that gives the answer away, copied rows, and customers who come back."""
    frame = recordings().rename(columns={"name": "customer"})
    frame = frame.assign(customer=frame.customer.str[4:7], refund=frame.y * np.arange(1, 241))
    return pd.concat([frame, frame.head(30)]).sample(frac=1, random_state=0).reset_index(drop=True)
