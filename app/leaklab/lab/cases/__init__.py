"""Cases: from a seed, a story, a table and a pipeline with hidden faults, and the marking of an answer."""
