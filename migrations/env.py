"""Runs in the transaction that `Database.migrate` opens, so that a migration is all or nothing."""

from alembic import context

from app.store.tables import Base

context.configure(
    connection=context.config.attributes["connection"],
    target_metadata=Base.metadata,
    render_as_batch=True,  # SQLite can only alter a table by copying it.
)
context.run_migrations()
