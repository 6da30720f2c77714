"""An abstract interpreter: it walks the code as Python would, with sets of rows in place of data."""
