"""Finds where a table leaks. Statistics pick the suspects, and the engine scores the table without each in turn."""
