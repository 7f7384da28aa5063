"""Events: what a benchmark found wrong with a series, and which served forecasts are scored."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

OLD_REFERENCE = "CASE kind WHEN 'pool' THEN 'trailing_1d' ELSE 'no_change' END"


def upgrade() -> None:
    op.add_column("members", sa.Column("reference", sa.String()))
    op.add_column("members", sa.Column("flags", sa.JSON(none_as_null=True)))
    op.add_column("artifacts", sa.Column("evidence", sa.Double()))
    key = ["series_id", "version", "model", "trained_by"]
    with op.batch_alter_table("forecasts", table_kwargs={"sqlite_autoincrement": True}) as table:
        table.add_column(sa.Column("reference", sa.String()))
        table.add_column(sa.Column("observed", sa.Double()))
        table.add_column(sa.Column("unscored", sa.String()))
        table.drop_constraint(op.f(f"uq_forecasts_{'_'.join(key)}"), type_="unique")
        key.append("horizon_hours")
        table.create_unique_constraint(op.f(f"uq_forecasts_{'_'.join(key)}"), key)

    op.execute(f"UPDATE members SET reference = {OLD_REFERENCE}")
    op.execute(
        f"UPDATE forecasts SET reference = (SELECT {OLD_REFERENCE} FROM series "
        "WHERE series.id = forecasts.series_id)"
    )
    # A forecast made without events stays in the track record, but is not served again.
    op.execute("UPDATE series SET version = version + 1")
