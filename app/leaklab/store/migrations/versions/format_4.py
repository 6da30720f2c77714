"""Teachers' own courses."""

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
        *(sa.Column(name, sa.Text, nullable=False) for name in ("content", "texts", "tables", "warnings")),
    )
    op.add_column("uploads", sa.Column("of_course", sa.Boolean, nullable=False, server_default=sa.false()))
    op.add_column("rooms", sa.Column("course", sa.Text))
