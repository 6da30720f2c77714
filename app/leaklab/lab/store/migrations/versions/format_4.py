"""Teachers' own courses, and homework."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision, down_revision = "4", "3"


def upgrade() -> None:
    op.create_table(
        "courses",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("handle", sa.Text, nullable=False, unique=True),
        sa.Column("expires", sa.Double, nullable=False),
        sa.Column("size", sa.BigInteger, nullable=False),
        *_required(sa.Text, "content", "texts", "tables", "warnings"),
    )
    op.add_column("uploads", sa.Column("of_course", sa.Boolean, nullable=False, server_default=sa.false()))
    op.add_column("rooms", sa.Column("course", sa.Text))
    op.create_table(
        "assignments",
        sa.Column("code", sa.Text, primary_key=True),
        *_required(sa.Text, "teacher_hash", "title", "items"),
        *_required(sa.Double, "due", "expires"),
        *_required(sa.Boolean, "has_roster"),
        sa.Column("course", sa.Text),
    )
    op.create_table(
        "learners",
        _of_assignment(),
        sa.Column("key", sa.Text, primary_key=True),
        *_required(sa.Text, "student_id", "id_key", "secret"),
        sa.Column("short_code", sa.Text),
        sa.Column("extension", sa.Double),
        sa.UniqueConstraint("assignment", "id_key", name="one_learner_for_an_id"),
    )
    op.create_table(
        "learner_tokens",
        _of_assignment(),
        sa.Column("hash", sa.Text, primary_key=True),
        *_required(sa.Text, "student"),
        *_required(sa.Double, "issued"),
    )
    op.create_table(
        "hand_ins",
        _of_assignment(),
        sa.Column("student", sa.Text, primary_key=True),
        sa.Column("task", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("received", sa.Double, primary_key=True),
        *_required(sa.Text, "given"),
        sa.Column("marking", sa.Text),
    )
    unmarked = sa.text("marking IS NULL")
    op.create_index("unmarked_hand_ins", "hand_ins", ["received"], sqlite_where=unmarked, postgresql_where=unmarked)


def _required(kind: Any, *names: str) -> list[sa.Column[Any]]:
    return [sa.Column(name, kind, nullable=False) for name in names]


def _of_assignment() -> sa.Column[str]:
    return sa.Column("assignment", sa.Text, sa.ForeignKey("assignments.code", ondelete="CASCADE"), primary_key=True)
