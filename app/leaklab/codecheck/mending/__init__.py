"""Writes a mend in the code's own names, where every later line keeps its meaning. Elsewhere the advice is in words."""
