"""Finds where a table leaks, and what each preprocessing mistake would cost on it."""
