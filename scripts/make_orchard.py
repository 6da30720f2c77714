"""Writes the example course's table. The trees are made up."""

from pathlib import Path

import numpy as np
import pandas as pd

TREES, VISITS = 40, 5
USUAL = {"leaf_spots": (14, 3), "moisture": (31, 4), "height_m": (3.4, 0.5), "girth_cm": (42, 7), "soil_ph": (6.4, 0.4)}

rng = np.random.RandomState(1)
blight = rng.permutation(np.arange(TREES) % 2)
# Each tree has a level of its own in every measurement. Blight shifts only the first two.
levels = rng.standard_normal((TREES, len(USUAL))) + np.outer(blight, [0.9, 0.5, 0, 0, 0])
tree = np.tile(np.arange(TREES), VISITS)
means, spreads = np.array(list(USUAL.values())).T
values = means + spreads * (levels[tree] + 0.2 * rng.standard_normal((len(tree), len(USUAL))))
table = pd.DataFrame(values.round(2), columns=list(USUAL)).round({"leaf_spots": 0}).astype({"leaf_spots": int})
table.insert(0, "tree", [f"T{number + 1:02}" for number in tree])
table["blight"] = np.where(blight[tree], "yes", "no")
table.to_csv(Path(__file__).parents[1] / "data/courses/example/orchard.csv", index=False, lineterminator="\n")
