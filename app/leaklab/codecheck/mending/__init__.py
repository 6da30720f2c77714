"""Writes each mend in the code's own names."""
