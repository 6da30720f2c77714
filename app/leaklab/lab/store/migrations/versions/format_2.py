"""Uploads and rooms."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision, down_revision = "2", None


def _room() -> sa.Column[Any]:
    return sa.Column("room", sa.Text, sa.ForeignKey("rooms.code", ondelete="CASCADE"), primary_key=True)


def _number(name: str) -> sa.Column[Any]:
    return sa.Column(name, sa.Integer, primary_key=True, autoincrement=False)


def upgrade() -> None:
    op.create_table(
        "uploads",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("created", sa.Double, nullable=False),
        sa.Column("expires", sa.Double, nullable=False),
        sa.Column("file_bytes", sa.BigInteger, nullable=False),
        sa.Column("table_bytes", sa.BigInteger, nullable=False, server_default="0"),
        sa.Column("options", sa.Text, nullable=False, server_default="{}"),
        sa.Column("revision", sa.Text),
        sa.Column("refusal", sa.Text),
    )
    op.create_index("uploads_by_expiry", "uploads", ["expires"])
    op.create_table(
        "rooms",
        sa.Column("code", sa.Text, primary_key=True),
        sa.Column("teacher_hash", sa.Text, nullable=False),
        sa.Column("expires", sa.Double, nullable=False),
        sa.Column("locked", sa.Boolean, nullable=False, server_default=sa.false()),
    )
    op.create_table(
        "students",
        _room(),
        _number("number"),
        sa.Column("token_hash", sa.Text, nullable=False, unique=True),
        sa.Column("nickname", sa.Text),
    )
    op.create_table(
        "rounds",
        _room(),
        _number("number"),
        sa.Column("activity", sa.Text, nullable=False),
        sa.Column("stage", sa.Text, nullable=False, server_default="open"),
        sa.Column("outcome", sa.Text, nullable=False, server_default="{}"),
    )
    op.create_table(
        "answers", _room(), _number("round"), _number("student"), sa.Column("value", sa.Text, nullable=False)
    )
    op.create_table("mended", _room(), _number("student"), sa.Column("challenge", sa.Text, primary_key=True))
