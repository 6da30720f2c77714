"""The store's tables as they are today. `migrations` brings any older store to this shape."""

from typing import Any

import sqlalchemy as sa


class StorableText(sa.TypeDecorator[str]):
    """Text as people send it. PostgreSQL refuses a NUL, and neither database takes half a character."""

    impl = sa.Text
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: Any) -> str | None:
        return value and value.replace("\0", "\ufffd").encode(errors="replace").decode()


def _required(name: str, kind: Any, *more: Any, **options: Any) -> sa.Column[Any]:
    return sa.Column(name, kind, *more, nullable=False, **options)


def _key(name: str, kind: Any = sa.Integer, belongs_to: str | None = None) -> sa.Column[Any]:
    owner = [sa.ForeignKey(belongs_to, ondelete="CASCADE")] if belongs_to else []
    return sa.Column(name, kind, *owner, primary_key=True, autoincrement=False)


metadata = sa.MetaData()

uploads = sa.Table(
    "uploads",
    metadata,
    _key("id", StorableText),
    _required("name", StorableText),
    _required("created", sa.Double),
    _required("expires", sa.Double),
    _required("file_bytes", sa.BigInteger),
    _required("table_bytes", sa.BigInteger, default=0),
    _required("options", StorableText, default="{}"),
    sa.Column("revision", StorableText),
    sa.Column("refusal", StorableText),
    _required("of_course", sa.Boolean, default=False),
    sa.Index("uploads_by_expiry", "expires"),
)
# Stays empty in SQLite, where an upload's files are in a folder.
upload_files = sa.Table(
    "upload_files",
    metadata,
    _key("upload", StorableText, "uploads.id"),
    _key("name", StorableText),
    _key("piece"),
    _required("written", sa.Double),
    _required("content", sa.LargeBinary),
)
courses = sa.Table(
    "courses",
    metadata,
    _key("id", StorableText),
    _required("handle", StorableText, unique=True),
    _required("expires", sa.Double),
    _required("size", sa.BigInteger),
    *(_required(name, StorableText) for name in ("content", "texts", "tables", "warnings")),
)
rooms = sa.Table(
    "rooms",
    metadata,
    _key("code", StorableText),
    _required("teacher_hash", StorableText),
    _required("expires", sa.Double),
    _required("locked", sa.Boolean, default=False),
    sa.Column("course", StorableText),
)
seated_students = sa.Table(
    "students",
    metadata,
    _key("room", StorableText, "rooms.code"),
    _key("number"),
    _required("token_hash", StorableText, unique=True),
    sa.Column("nickname", StorableText),
    _required("nickname_removed", sa.Boolean, default=False),
)
rounds = sa.Table(
    "rounds",
    metadata,
    _key("room", StorableText, "rooms.code"),
    _key("number"),
    _required("activity", StorableText),
    _required("stage", StorableText, default="open"),
    _required("outcome", StorableText, default="{}"),
    _required("unfinished", sa.Boolean, default=False),
)
answers = sa.Table(
    "answers",
    metadata,
    _key("room", StorableText, "rooms.code"),
    _key("round"),
    _key("student"),
    _required("value", StorableText),
    _required("position", sa.Integer),
)
mended = sa.Table(
    "mended", metadata, _key("room", StorableText, "rooms.code"), _key("student"), _key("challenge", StorableText)
)
ended_rooms = sa.Table(
    "ended_rooms", metadata, _key("code", StorableText), _required("cause", StorableText), _required("ended", sa.Double)
)
assignments = sa.Table(
    "assignments",
    metadata,
    _key("code", StorableText),
    _required("teacher_hash", StorableText),
    _required("title", StorableText),
    _required("items", StorableText),
    _required("due", sa.Double),
    _required("expires", sa.Double),
    _required("has_roster", sa.Boolean, default=False),
    sa.Column("course", StorableText),
)
# The two tables of homework's students keep the names that released stores have.
enrolled_students = sa.Table(
    "learners",
    metadata,
    _key("assignment", StorableText, "assignments.code"),
    _key("key", StorableText),
    _required("student_id", StorableText),
    _required("id_key", StorableText),
    _required("secret", StorableText),
    sa.Column("short_code", StorableText),
    sa.Column("extension", sa.Double),
    sa.UniqueConstraint("assignment", "id_key", name="one_learner_for_an_id"),
)
student_tokens = sa.Table(
    "learner_tokens",
    metadata,
    _key("assignment", StorableText, "assignments.code"),
    _key("hash", StorableText),
    _required("student", StorableText),
    _required("issued", sa.Double),
)
_UNMARKED = sa.text("marking IS NULL")
hand_ins = sa.Table(
    "hand_ins",
    metadata,
    _key("assignment", StorableText, "assignments.code"),
    _key("student", StorableText),
    _key("task"),
    _key("received", sa.Double),
    _required("given", StorableText),
    sa.Column("marking", StorableText),
    sa.Index("unmarked_hand_ins", "received", sqlite_where=_UNMARKED, postgresql_where=_UNMARKED),
)
