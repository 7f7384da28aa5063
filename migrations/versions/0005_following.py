"""Following by rule: the rule, the pools that met it, and why each sync was queued."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    purpose = sa.Column("purpose", sa.String(), nullable=False, server_default="requested")
    op.add_column("syncs", purpose)
    op.add_column("syncs", sa.Column("backlog", sa.Boolean()))
    op.add_column("series", sa.Column("by_rule", sa.String()))
    op.create_table(
        "follow_rule",
        sa.Column("id", sa.Integer(), primary_key=True, autoincrement=False),
        sa.Column("min_tvl", sa.Double(), nullable=False),
        sa.Column("chains", sa.JSON(none_as_null=True), nullable=False),
        sa.Column("changed", sa.BigInteger(), nullable=False),
        sa.Column("due", sa.BigInteger()),
        sa.Column("listed", sa.BigInteger()),
        sa.Column("error", sa.Text()),
    )
    op.create_table(
        "followed",
        sa.Column("chain", sa.String(), primary_key=True),
        sa.Column("address", sa.String(), primary_key=True),
        sa.Column("name", sa.String(), nullable=False),
        sa.Column("qualified", sa.BigInteger()),
        sa.Column("series_id", sa.Integer(), sa.ForeignKey("series.id", ondelete="SET NULL")),
    )
