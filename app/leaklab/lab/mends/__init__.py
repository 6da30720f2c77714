"""Reads a student's script strictly, so that the lab can vouch for it without running it.

The code check reads anybody's code, and reads past what it does not know. This reader knows few calls, each exactly,
and refuses anything else at its line. What it takes would run.
"""
