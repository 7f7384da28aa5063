"""Copying every row from one database to another, whichever kind each is."""

from sqlalchemy import Connection, insert, select, text
from sqlalchemy.orm import Session

from app.store.database import invalidate_caches, service_state
from app.store.tables import Base

ROWS_AT_ONCE = 100  # A row can hold megabytes.


def copy_rows(source: Session, target: Session) -> None:
    """Into empty tables."""
    reader, writer = source.connection(), target.connection()
    for side in (reader, writer):
        if side.engine.name != "sqlite":  # Both stay open while the artifacts are copied too.
            side.exec_driver_sql("SET LOCAL idle_in_transaction_session_timeout = 0")
    for table in (each for each in Base.metadata.sorted_tables if each.name != "service"):
        found = reader.execute(select(table), execution_options={"yield_per": ROWS_AT_ONCE})
        for rows in found.mappings().partitions():
            writer.execute(insert(table), [dict(row) for row in rows])
        if table.autoincrement_column is not None:
            _set_last_id(writer, table.name, _last_id(reader, table.name))
    # The service's other columns describe its processes, not its data.
    for name in ("sync_every_hours", "retrain_every_hours", "synced", "retrained"):
        setattr(service_state(target), name, getattr(service_state(source), name))
    invalidate_caches(target)


def _last_id(connection: Connection, table: str) -> int:
    """Deleted rows count too: a track record still names the benchmarks that they were."""
    query = (
        "SELECT seq FROM sqlite_sequence WHERE name = :table"
        if connection.engine.name == "sqlite"
        else "SELECT pg_sequence_last_value(pg_get_serial_sequence(:table, 'id'))"
    )
    return connection.scalar(text(query), {"table": table}) or 0


def _set_last_id(connection: Connection, table: str, last: int) -> None:
    statements = (
        [
            "DELETE FROM sqlite_sequence WHERE name = :table",
            "INSERT INTO sqlite_sequence VALUES (:table, :last)",
        ]
        if connection.engine.name == "sqlite"
        else ["SELECT setval(pg_get_serial_sequence(:table, 'id'), :last)"]
    )
    for statement in statements if last else ():
        connection.execute(text(statement), {"table": table, "last": last})
