"""Built-in data sets, and reading people's tables."""
