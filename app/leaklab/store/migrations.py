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

ROOMS = """
CREATE TABLE rooms (
    code TEXT PRIMARY KEY,
    teacher_hash TEXT NOT NULL,
    expires REAL NOT NULL,
    locked INTEGER NOT NULL DEFAULT 0
);
CREATE TABLE students (
    room TEXT NOT NULL REFERENCES rooms ON DELETE CASCADE,
    number INTEGER NOT NULL,
    token_hash TEXT NOT NULL UNIQUE,
    nickname TEXT,
    PRIMARY KEY (room, number)
);
CREATE TABLE rounds (
    room TEXT NOT NULL REFERENCES rooms ON DELETE CASCADE,
    number INTEGER NOT NULL,
    activity TEXT NOT NULL,
    stage TEXT NOT NULL DEFAULT 'open',
    outcome TEXT NOT NULL DEFAULT '{}',
    PRIMARY KEY (room, number)
);
CREATE TABLE answers (
    room TEXT NOT NULL REFERENCES rooms ON DELETE CASCADE,
    round INTEGER NOT NULL,
    student INTEGER NOT NULL,
    value TEXT NOT NULL,
    PRIMARY KEY (room, round, student)
);
CREATE TABLE mended (
    room TEXT NOT NULL REFERENCES rooms ON DELETE CASCADE,
    student INTEGER NOT NULL,
    challenge TEXT NOT NULL,
    PRIMARY KEY (room, student, challenge)
)
"""

ROOM_ENDINGS = """
ALTER TABLE students ADD COLUMN nickname_removed INTEGER NOT NULL DEFAULT 0;
ALTER TABLE rounds ADD COLUMN unfinished INTEGER NOT NULL DEFAULT 0;
UPDATE rounds SET unfinished = 1 WHERE stage = 'revealed';
CREATE TABLE ended_rooms (
    code TEXT PRIMARY KEY,
    cause TEXT NOT NULL
)
"""

MIGRATIONS: list[str] = [UPLOADS, ROOMS, ROOM_ENDINGS]
