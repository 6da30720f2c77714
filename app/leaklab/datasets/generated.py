"""Tables made from a seed. Exports show these functions' bodies as they stand, so each leaves its table in `data`."""

import numpy as np
import pandas as pd


def noise() -> pd.DataFrame:
    rng = np.random.RandomState(42)
    data = pd.DataFrame(rng.standard_normal((200, 10000))).add_prefix("x")
    data = pd.concat([data, pd.Series(rng.choice(2, 200), name="label")], axis=1)
    return data


def patients() -> pd.DataFrame:
    rng = np.random.RandomState(0)
    ill = rng.permutation(np.arange(60) % 2)
    # Each person has a level of their own in every test. Illness shifts only the first two.
    levels = rng.standard_normal((60, 8)) + np.outer(ill, [1.0, 0.8, 0, 0, 0, 0, 0, 0])
    person = np.tile(np.arange(60), 6)
    visits = levels[person] + 0.3 * rng.standard_normal((360, 8))
    data = pd.DataFrame(visits.round(3), columns=[f"test_{i + 1}" for i in range(8)])
    data = data.assign(patient=[f"P{i + 1:02}" for i in person], diagnosis=np.where(ill[person], "ill", "well"))
    return data


def drift() -> pd.DataFrame:
    rng = np.random.RandomState(0)
    day = np.arange(400)
    wear = np.cumsum(rng.uniform(0, 1, 400))
    load = rng.uniform(20, 80, 400)
    air = 15 + 8 * np.sin(day / 58) + rng.normal(0, 1, 400)
    # The machine slowly wanders away from how it used to behave.
    power = 40 + 0.5 * load + 0.2 * air + 0.08 * wear + np.cumsum(rng.normal(0, 0.6, 400)) + rng.normal(0, 1, 400)
    data = pd.DataFrame({"day": day, "hours_run": wear * 20, "load": load, "air": air, "power": power}).round(2)
    return data


def rare() -> pd.DataFrame:
    rng = np.random.RandomState(0)
    worn = rng.permutation(np.arange(400) < 40)
    readings = rng.standard_normal((400, 6)) + np.outer(worn, [1.0, 0.7, 0, 0, 0, 0])
    data = pd.DataFrame(readings.round(3), columns=[f"sensor_{i + 1}" for i in range(6)])
    data = data.assign(state=np.where(worn, "worn", "fine"))
    return data


def loans() -> pd.DataFrame:
    rng = np.random.RandomState(0)
    income = rng.lognormal(10.4, 0.4, 500).round(-2)
    debt = rng.uniform(0, 0.6, 500).round(2)
    # Debt tells a little. The postcode tells nothing at all.
    late = rng.uniform(size=500) < 0.3 + 0.6 * debt
    postcode = [f"P{code:03}" for code in rng.randint(0, 200, 500)]
    data = pd.DataFrame({"income": income, "debt": debt, "postcode": postcode})
    data = data.assign(paid=np.where(late, "late", "on time"))
    return data


def shares() -> pd.DataFrame:
    rng = np.random.RandomState(0)
    # Each day's move is a coin flip, whatever happened before it.
    change = rng.normal(0, 1, 601).round(2)
    data = pd.DataFrame({"day": np.arange(600), "yesterday": change[:-1]})
    data["traded"] = rng.lognormal(8, 0.3, 600).round()
    data = data.assign(rose=(change[1:] > 0).astype(int))
    return data
