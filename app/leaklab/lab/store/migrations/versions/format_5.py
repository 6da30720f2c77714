"""Classes, with staff and platforms; bytes that uploads share; and seats that can be given up."""

import hashlib
import secrets
import time
from typing import Any

import sqlalchemy as sa
from alembic import op

revision, down_revision = "5", "4"


def upgrade() -> None:
    _make_classes()
    _list_files()
    op.add_column("students", sa.Column("state", sa.Text, nullable=False, server_default="seated"))


def _list_files() -> None:
    """No file moves: its key is the path that it has."""
    content = sa.Column("content", sa.LargeBinary, nullable=False)
    op.create_table("file_pieces", _key("key"), _key("piece", sa.Integer), content)
    op.execute("INSERT INTO file_pieces SELECT upload || '/' || name, piece, content FROM upload_files")
    op.drop_table("upload_files")
    upload = sa.Column("upload", sa.Text, sa.ForeignKey("uploads.id", ondelete="CASCADE"), primary_key=True)
    about = *_required(sa.Text, "key"), *_required(sa.BigInteger, "size"), *_required(sa.Double, "written")
    op.create_table("upload_files", upload, _key("name"), *about)
    op.create_index("files_by_key", "upload_files", ["key"])
    for name, size in (("'original'", "file_bytes"), ("revision || '.npz'", "table_bytes"), ("revision || '.json'", 0)):
        own = f"id, {name}, id || '/' || {name}, {size}, created"
        op.execute(f"INSERT INTO upload_files SELECT {own} FROM uploads WHERE {name} IS NOT NULL")  # noqa: S608
    op.execute("DELETE FROM file_pieces WHERE key NOT IN (SELECT key FROM upload_files)")
    op.drop_column("uploads", "table_bytes")
    op.add_column("uploads", sa.Column("owner", sa.Text))


def _make_classes() -> None:
    """Each assignment becomes a class of its own, with the same code."""
    db, old = op.get_bind(), sa.MetaData()
    old.reflect(db, only=["assignments", "learners", "learner_tokens", "hand_ins"])
    before = {name: db.execute(table.select()).all() for name, table in old.tables.items() if name != "hand_ins"}
    new = _create_tables()
    for name, rows in _moved_rows(before, _last_shown(db, old.tables["hand_ins"])).items():
        if rows:
            db.execute(new[name].insert(), rows)
    answers = old.tables["hand_ins"]
    db.execute(new["answers_given"].insert().from_select(answers.c.keys(), answers.select()))
    for name in ("hand_ins", "learner_tokens", "learners", "assignments"):
        op.drop_table(name)
    op.rename_table("homework", "assignments")
    op.rename_table("answers_given", "hand_ins")
    unmarked = sa.text("marking IS NULL")
    op.create_index("unmarked_hand_ins", "hand_ins", ["received"], sqlite_where=unmarked, postgresql_where=unmarked)


def _last_shown(db: sa.Connection, hand_ins: sa.Table) -> dict[tuple[str, str], float]:
    """Each answer to a question that could be read said so itself. Now a student's deadline says up to when."""
    who = hand_ins.c.assignment, hand_ins.c.student
    shown = sa.select(*who, sa.func.max(hand_ins.c.received)).where(hand_ins.c.marking.like('%"answer_shown":true%'))
    return {(code, key): last for code, key, last in db.execute(shown.group_by(*who))}


def _moved_rows(old: dict[str, Any], shown: dict[tuple[str, str], float]) -> dict[str, list[dict[str, Any]]]:
    new: dict[str, list[dict[str, Any]]] = {
        name: [] for name in ("classes", "members", "member_tokens", "homework", "deadlines")
    }

    def member(code: str, key: str, role: str, shown_id: str, id_key: str | None, secret: str, joined: bool) -> None:
        own = {"role": role, "shown_id": shown_id, "id_key": id_key, "secret": secret, "joined": joined}
        new["members"].append({"class_code": code, "key": key, "extra_seconds": 0, "links": 0, "sign_outs": 0} | own)

    def token(code: str, key: str, digest: str, issued: float, *, lasts: bool, short: str | None = None) -> None:
        own = {"member": key, "issued": issued, "lasts": lasts, "short_code_hash": short}
        new["member_tokens"].append({"class_code": code, "hash": digest} | own)

    for one in old["assignments"]:
        key, common = secrets.token_hex(8), {"code": one.code, "title": one.title}
        new["classes"].append(common | {"has_roster": one.has_roster, "expires": one.expires})
        own = {"items": one._mapping["items"], "due": one.due, "course": one.course, "is_deleted": False}
        # Without a salt, its students keep the cases that they were dealt.
        new["homework"].append(common | {"class_code": one.code, "case_salt": ""} | own)
        member(one.code, key, "teacher", "The teacher", None, secrets.token_hex(32), True)
        token(one.code, key, one.teacher_hash, time.time(), lasts=True)
    for one in old["learners"]:
        member(one.assignment, one.key, "student", one.student_id, one.id_key, one.secret, bool(one.short_code))
        if one.short_code:
            short = hashlib.pbkdf2_hmac("sha256", one.short_code.encode(), one.key.encode(), 2000).hex()
            token(one.assignment, one.key, secrets.token_hex(32), 0, lasts=True, short=short)
        if (shown_until := shown.get((one.assignment, one.key), 0)) or one.extension:
            own = {"extension": one.extension, "shown_until": shown_until}
            new["deadlines"].append({"assignment": one.assignment, "student": one.key} | own)
    with_a_link = set()
    for one in sorted(old["learner_tokens"], key=lambda row: row.issued):
        token(one.assignment, one.student, one.hash, one.issued, lasts=(one.assignment, one.student) not in with_a_link)
        with_a_link.add((one.assignment, one.student))
    return new


def _create_tables() -> dict[str, sa.Table]:
    """Two are made anew under other names, because SQLite can add no foreign key to a table."""
    columns: dict[str, list[Any]] = {
        "classes": [
            _key("code"),
            *_required(sa.Text, "title"),
            *_required(sa.Boolean, "has_roster"),
            *_required(sa.Double, "expires"),
            *_optional(sa.Text, "platform", "context"),
        ],
        "members": [
            _of("class_code", "classes"),
            _key("key"),
            *_required(sa.Text, "role", "shown_id", "secret"),
            *_optional(sa.Text, "id_key", "platform_user", "name", "email"),
            *_required(sa.Boolean, "joined"),
            *_required(sa.Double, "extra_seconds"),
            *_required(sa.Integer, "links", "sign_outs"),
            sa.UniqueConstraint("class_code", "id_key", name="one_member_for_an_id"),
            sa.UniqueConstraint("class_code", "platform_user", name="one_member_for_a_user"),
        ],
        "member_tokens": [
            _of("class_code", "classes"),
            _key("hash"),
            *_required(sa.Text, "member"),
            *_required(sa.Double, "issued"),
            *_required(sa.Boolean, "lasts"),
            *_optional(sa.Text, "short_code_hash", "given_by"),
        ],
        "staff_actions": [
            _of("class_code", "classes"),
            _key("number", sa.Integer),
            *_required(sa.Double, "at"),
            *_required(sa.Text, "who", "what"),
            *_optional(sa.Text, "student"),
        ],
        "homework": [
            _key("code"),
            sa.Column("class_code", sa.Text, sa.ForeignKey("classes.code", ondelete="CASCADE"), nullable=False),
            *_required(sa.Text, "title", "items", "case_salt"),
            *_required(sa.Double, "due"),
            *_required(sa.Boolean, "is_deleted"),
            *_optional(sa.Text, "course", "line_item"),
        ],
        "answers_given": [
            *_of_student(),
            _key("task", sa.Integer),
            _key("received", sa.Double),
            *_required(sa.Text, "given"),
            *_optional(sa.Text, "marking"),
        ],
        "deadlines": [
            *_of_student(),
            *_optional(sa.Double, "extension"),
            *_required(sa.Double, "shown_until"),
        ],
        "overrides": [
            *_of_student(),
            _key("task", sa.Integer),
            *_required(sa.Double, "points"),
            *_required(sa.Text, "comment"),
        ],
        "unsent_marks": [
            *_of_student(),
            *_required(sa.Integer, "version", "failures"),
            *_required(sa.Double, "next_try", "held_until"),
            *_optional(sa.Text, "reason"),
        ],
        "platforms": [
            _key("id"),
            *_required(sa.Text, "issuer", "client_id", "deployments", "auth_url", "token_url", "jwks_url", "sites"),
        ],
        "one_time_values": [_key("hash"), *_required(sa.Double, "expires")],
        "lab_secrets": [_key("name"), *_required(sa.Text, "value")],
    }
    created = {name: op.create_table(name, *parts) for name, parts in columns.items()}
    op.create_index("assignments_by_class", "homework", ["class_code"])
    op.create_index("tokens_by_member", "member_tokens", ["class_code", "member"])
    return created


def _key(name: str, kind: Any = sa.Text) -> sa.Column[Any]:
    return sa.Column(name, kind, primary_key=True, autoincrement=False)


def _of(name: str, owner: str) -> sa.Column[str]:
    return sa.Column(name, sa.Text, sa.ForeignKey(f"{owner}.code", ondelete="CASCADE"), primary_key=True)


def _of_student() -> list[sa.Column[str]]:
    return [_of("assignment", "homework"), _key("student")]


def _required(kind: Any, *names: str) -> list[sa.Column[Any]]:
    return [sa.Column(name, kind, nullable=False) for name in names]


def _optional(kind: Any, *names: str) -> list[sa.Column[Any]]:
    return [sa.Column(name, kind) for name in names]
