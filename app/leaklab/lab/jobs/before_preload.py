"""Imports make almost no garbage, and looking for it takes a quarter of their time. `preload` ends the pause."""

import gc

gc.disable()
