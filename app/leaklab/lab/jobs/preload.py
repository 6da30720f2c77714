"""Imported once by the process that workers are forked from, so that each starts warm and shares its memory."""

import gc

from leaklab.datasets.builtin import BUILT_IN, load_built_in
from leaklab.engine.recipe import Recipe
from leaklab.engine.run import run
from leaklab.lab.jobs import cases, process  # noqa: F401
from leaklab.lab.jobs.process import release_memory

for name in BUILT_IN:
    load_built_in(name)

for model in ("knn", "svm", "logistic"):
    steps = [{"block": "split", "method": "stratified"}, {"block": "standard_scaler"}, {"block": model}]
    run(Recipe.model_validate({"dataset": "penguins", "steps": steps, "splits": 2}), load_built_in("penguins"))

release_memory()
# A collection in a worker would otherwise write to every object it inherited, and so copy them all.
gc.freeze()
gc.enable()
