"""Syncs: the address being tried, and what each source has covered."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"

OPTIONAL_JSON = sa.JSON(none_as_null=True)


def upgrade() -> None:
    op.add_column("syncs", sa.Column("updated", sa.Integer(), nullable=False, server_default="0"))
    op.add_column("syncs", sa.Column("wanted", OPTIONAL_JSON))
    op.add_column("syncs", sa.Column("replacing", sa.Boolean()))
    op.add_column("syncs", sa.Column("coverage", OPTIONAL_JSON))

    series = sa.table("series", *map(sa.column, ("id", "last")), sa.column("listing", sa.JSON))
    syncs = sa.table(
        "syncs",
        *map(sa.column, ("series_id", "succeeded")),
        *(sa.column(name, OPTIONAL_JSON) for name in ("wanted", "coverage")),
    )
    connection = op.get_bind()
    query = sa.select(series, syncs.c.succeeded).join(syncs, syncs.c.series_id == series.c.id)
    for each in connection.execute(query).all():
        # An earlier sync may have skipped history, so none of it counts as read.
        coverage = {each.listing["source"]: {"newest": each.last}} if each.succeeded else None
        own = syncs.update().where(syncs.c.series_id == each.id)
        connection.execute(own.values(wanted=each.listing, coverage=coverage))
    # What a failed first sync left behind.
    op.execute("UPDATE series SET listing = NULL, version = 0 WHERE observations = 0")
