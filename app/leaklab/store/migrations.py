"""The store's format. Version n is reached by running the first n scripts. A released script never changes."""

UPLOADS = """
CREATE TABLE uploads (
    id TEXT PRIMARY KEY,
    name TEXT NOT NULL,
    created REAL NOT NULL,
    expires REAL NOT NULL,
    file_bytes INTEGER NOT NULL,
    table_bytes INTEGER NOT NULL DEFAULT 0,
    options TEXT NOT NULL DEFAULT '{}',
    revision TEXT,
    refusal TEXT
);
CREATE INDEX uploads_by_expiry ON uploads (expires)
"""

MIGRATIONS: list[str] = [UPLOADS]
