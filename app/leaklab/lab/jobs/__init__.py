"""Runs computations in worker processes, and caches their results."""
