"""The parts of `leaklab check`, which are imported only when it runs."""
