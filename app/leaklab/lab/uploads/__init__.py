"""People's own tables: taken in, read, audited and deleted."""
