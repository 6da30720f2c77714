"""Assignments: what a teacher sets, what students hand in, and the marks."""
