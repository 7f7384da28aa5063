"""Syncs: the remedy that goes with an error."""

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    op.add_column("syncs", sa.Column("remedy", sa.JSON(none_as_null=True)))
