"""Finds a table by its name: a built-in set, a case's table or an upload."""
