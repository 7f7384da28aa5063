"""One spec in place of a protocol and a horizon, nulls in place of stand-ins, and plainer names."""

import json

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"

TARGETS = {"pool": "virtual_price", "coin": "coin_price"}
AUTOINCREMENT = {"sqlite_autoincrement": True}


def upgrade() -> None:
    for table in ("series", "chunks"):
        _rename(table, first="first_time", last="last_time")
    _rename("syncs", coverage="cursors")
    with op.batch_alter_table("syncs") as syncs:
        syncs.alter_column("wanted", nullable=False)
    _members()
    _artifacts()
    _tasks()
    _forecasts()
    _benchmarks()
    # A stored forecast stays in the track record, but lacks details, and is not served again.
    op.execute("UPDATE series SET version = version + 1 WHERE version > 0")


def _members() -> None:
    op.add_column("members", sa.Column("spec", sa.String()))
    _set_specs(
        "members",
        "kind = :kind AND benchmark_id IN "
        "(SELECT id FROM benchmarks WHERE protocol = :protocol AND horizon_hours = :hours)",
    )
    with op.batch_alter_table("members") as table:
        table.alter_column("spec", nullable=False)
        table.alter_column("reference", nullable=False)


def _artifacts() -> None:
    """A global model's series is now null, so it can be no part of the primary key."""
    query = (
        "SELECT benchmark_id, model, NULLIF(series, '') AS series, checksum, "
        "evidence AS training_horizons, (SELECT MIN(spec) FROM members WHERE "
        "members.benchmark_id = artifacts.benchmark_id AND members.kind = artifacts.kind) AS spec "
        "FROM artifacts"
    )
    rows = [dict(each) for each in op.get_bind().execute(sa.text(query)).mappings()]
    op.drop_table("artifacts")
    owner = sa.ForeignKey("benchmarks.id", ondelete="CASCADE")
    table = op.create_table(
        "artifacts",
        sa.Column("id", sa.Integer(), primary_key=True),
        sa.Column("benchmark_id", sa.Integer(), owner, nullable=False),
        sa.Column("model", sa.String(), nullable=False),
        sa.Column("spec", sa.String(), nullable=False),
        sa.Column("series", sa.String()),
        sa.Column("checksum", sa.String(), nullable=False, index=True),
        sa.Column("training_horizons", sa.Double()),
        sa.Index("ix_artifacts_benchmark_id_series", "benchmark_id", "series"),
        sqlite_autoincrement=True,
    )
    op.bulk_insert(table, rows)


def _tasks() -> None:
    with op.batch_alter_table("tasks", table_kwargs=AUTOINCREMENT) as table:
        table.alter_column("model", nullable=True)
        table.alter_column("series", nullable=True)
    op.execute("UPDATE tasks SET series = NULL WHERE series = ''")
    op.execute("UPDATE tasks SET action = 'stationarity', model = NULL WHERE action = 'describe'")
    op.execute("UPDATE tasks SET action = 'fit_global' WHERE action = 'pool'")


def _forecasts() -> None:
    _rename("forecasts", last="price", forecast="median", expected="mean")
    op.add_column("forecasts", sa.Column("spec", sa.String()))
    _set_specs(
        "forecasts",
        "protocol = :protocol AND horizon_hours = :hours AND "
        "series_id IN (SELECT id FROM series WHERE kind = :kind)",
    )
    key = ["series_id", "version", "model", "trained_by"]
    name = f"uq_forecasts_{'_'.join(key)}"
    with op.batch_alter_table("forecasts", table_kwargs=AUTOINCREMENT) as table:
        table.drop_constraint(op.f(f"{name}_horizon_hours"), type_="unique")
        table.drop_column("protocol")
        table.drop_column("horizon_hours")
        table.alter_column("spec", nullable=False)
        table.alter_column("reference", nullable=False)
        table.create_unique_constraint(op.f(f"{name}_spec"), [*key, "spec"])


def _benchmarks() -> None:
    """In place: to copy this table, SQLite would drop it, and so delete all that it owns."""
    op.execute(
        "UPDATE benchmarks SET protocol = (SELECT spec FROM members "
        "WHERE benchmark_id = benchmarks.id ORDER BY kind DESC LIMIT 1)"  # Pools before coins.
    )
    _rename("benchmarks", protocol="spec")
    op.execute("ALTER TABLE benchmarks DROP COLUMN horizon_hours")


def _set_specs(table: str, condition: str) -> None:
    connection = op.get_bind()
    used = " UNION ".join(
        f"SELECT protocol, horizon_hours FROM {each}" for each in ("benchmarks", "forecasts")
    )
    for protocol, hours in connection.execute(sa.text(used)).all():
        for kind, target in TARGETS.items():
            spec = json.dumps({"horizon_hours": hours, "protocol": protocol, "target": target})
            values = {"spec": spec, "protocol": protocol, "hours": hours, "kind": kind}
            connection.execute(
                sa.text(f"UPDATE {table} SET spec = :spec WHERE {condition}"), values
            )


def _rename(table: str, **columns: str) -> None:
    for old, new in columns.items():
        op.execute(f'ALTER TABLE {table} RENAME COLUMN "{old}" TO {new}')
