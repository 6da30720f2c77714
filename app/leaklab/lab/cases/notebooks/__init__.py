"""Level 4: a colleague's notebook, in which the student points at lines and columns."""
