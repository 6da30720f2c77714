"""How rooms end, reveals that can be finished after a restart, the order of answers, and files in the database."""

import sqlalchemy as sa
from alembic import op

revision, down_revision = "3", "2"


def upgrade() -> None:
    op.add_column("students", sa.Column("nickname_removed", sa.Boolean, nullable=False, server_default=sa.false()))
    op.add_column("rounds", sa.Column("unfinished", sa.Boolean, nullable=False, server_default=sa.false()))
    op.execute("UPDATE rounds SET unfinished = TRUE WHERE stage = 'revealed'")
    op.add_column("answers", sa.Column("position", sa.Integer, nullable=False, server_default="0"))
    if op.get_bind().dialect.name == "sqlite":
        op.execute("UPDATE answers SET position = rowid")
    op.create_table(
        "ended_rooms",
        sa.Column("code", sa.Text, primary_key=True),
        sa.Column("cause", sa.Text, nullable=False),
        sa.Column("ended", sa.Double, nullable=False),
    )
    op.create_table(
        "upload_files",
        sa.Column("upload", sa.Text, sa.ForeignKey("uploads.id", ondelete="CASCADE"), primary_key=True),
        sa.Column("name", sa.Text, primary_key=True),
        sa.Column("piece", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("written", sa.Double, nullable=False),
        sa.Column("content", sa.LargeBinary, nullable=False),
    )
