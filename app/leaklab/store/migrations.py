"""The store's format. Version n is reached by running the first n scripts. A released script never changes."""

MIGRATIONS: list[str] = []
