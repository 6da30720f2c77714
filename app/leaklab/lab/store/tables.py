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
    _required("options", StorableText, default="{}"),
    sa.Column("revision", StorableText),
    sa.Column("refusal", StorableText),
    _required("of_course", sa.Boolean, default=False),
    sa.Column("owner", StorableText),
    sa.Index("uploads_by_expiry", "expires"),
)
upload_files = sa.Table(
    "upload_files",
    metadata,
    _key("upload", StorableText, "uploads.id"),
    _key("name", StorableText),
    _required("key", StorableText),
    _required("size", sa.BigInteger),
    _required("written", sa.Double),
    sa.Index("files_by_key", "key"),
)
# Stays empty in SQLite, where the bytes are in a folder.
file_pieces = sa.Table(
    "file_pieces", metadata, _key("key", StorableText), _key("piece"), _required("content", sa.LargeBinary)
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
    _required("state", StorableText, default="seated"),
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
classes = sa.Table(
    "classes",
    metadata,
    _key("code", StorableText),
    _required("title", StorableText),
    _required("has_roster", sa.Boolean, default=False),
    _required("expires", sa.Double),
    sa.Column("platform", StorableText),
    sa.Column("context", StorableText),
)
members = sa.Table(
    "members",
    metadata,
    _key("class_code", StorableText, "classes.code"),
    _key("key", StorableText),
    *(_required(name, StorableText) for name in ("role", "shown_id", "secret")),
    *(sa.Column(name, StorableText) for name in ("id_key", "platform_user", "name", "email")),
    _required("joined", sa.Boolean, default=False),
    _required("extra_seconds", sa.Double, default=0),
    *(_required(name, sa.Integer, default=0) for name in ("links", "sign_outs")),
    sa.UniqueConstraint("class_code", "id_key", name="one_member_for_an_id"),
    sa.UniqueConstraint("class_code", "platform_user", name="one_member_for_a_user"),
)
member_tokens = sa.Table(
    "member_tokens",
    metadata,
    _key("class_code", StorableText, "classes.code"),
    _key("hash", StorableText),
    _required("member", StorableText),
    _required("issued", sa.Double),
    _required("lasts", sa.Boolean),
    *(sa.Column(name, StorableText) for name in ("short_code_hash", "given_by")),
    sa.Index("tokens_by_member", "class_code", "member"),
)
staff_actions = sa.Table(
    "staff_actions",
    metadata,
    _key("class_code", StorableText, "classes.code"),
    _key("number"),
    _required("at", sa.Double),
    *(_required(name, StorableText) for name in ("who", "what")),
    sa.Column("student", StorableText),
)
assignments = sa.Table(
    "assignments",
    metadata,
    _key("code", StorableText),
    _required("class_code", StorableText, sa.ForeignKey("classes.code", ondelete="CASCADE")),
    *(_required(name, StorableText) for name in ("title", "items", "case_salt")),
    _required("due", sa.Double),
    _required("is_deleted", sa.Boolean, default=False),
    *(sa.Column(name, StorableText) for name in ("course", "line_item")),
    sa.Index("assignments_by_class", "class_code"),
)


def _of_a_student(name: str, *parts: Any) -> sa.Table:
    who = _key("assignment", StorableText, "assignments.code"), _key("student", StorableText)
    return sa.Table(name, metadata, *who, *parts)


_UNMARKED = sa.text("marking IS NULL")
hand_ins = _of_a_student(
    "hand_ins",
    _key("task"),
    _key("received", sa.Double),
    _required("given", StorableText),
    sa.Column("marking", StorableText),
    sa.Index("unmarked_hand_ins", "received", sqlite_where=_UNMARKED, postgresql_where=_UNMARKED),
)
deadlines = _of_a_student("deadlines", sa.Column("extension", sa.Double), _required("shown_until", sa.Double))
overrides = _of_a_student("overrides", _key("task"), _required("points", sa.Double), _required("comment", StorableText))
unsent_marks = _of_a_student(
    "unsent_marks",
    *(_required(name, sa.Integer) for name in ("version", "failures")),
    *(_required(name, sa.Double) for name in ("next_try", "held_until")),
    sa.Column("reason", StorableText),
)
platforms = sa.Table(
    "platforms",
    metadata,
    _key("id", StorableText),
    *(
        _required(name, StorableText)
        for name in ("issuer", "client_id", "deployments", "auth_url", "token_url", "jwks_url", "sites")
    ),
)
# Launches that have been used, and invitations that have not.
one_time_values = sa.Table("one_time_values", metadata, _key("hash", StorableText), _required("expires", sa.Double))
lab_secrets = sa.Table("lab_secrets", metadata, _key("name", StorableText), _required("value", StorableText))
