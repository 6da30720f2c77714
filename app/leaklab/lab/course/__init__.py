"""Labs, challenges and lessons, as presets of the engine."""
