"""Benchmarks: each variant's settings, and whether importance is measured."""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    op.add_column("benchmarks", sa.Column("variants", sa.JSON(none_as_null=True)))
    op.add_column(
        "benchmarks",
        sa.Column("importance", sa.Boolean(), nullable=False, server_default=sa.false()),
    )
