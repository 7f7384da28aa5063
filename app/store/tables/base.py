"""What all the tables share."""

from typing import Any, Literal

import sqlalchemy as sa
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column

from app.forecasting.events.detectors import EventKind
from app.forecasting.spec import Spec
from app.times import Micros

Json = dict[str, Any]
ACTIVE, FINISHED = ("queued", "running"), ("succeeded", "partial")
_JSON_TYPES: list[Any] = [Json, list[Json], list[str], list[EventKind]]
IDS_NEVER_REUSED = {"sqlite_autoincrement": True}


class _SpecAsJson(sa.TypeDecorator[Spec]):
    impl, cache_ok = sa.String, True

    def process_bind_param(self, value: Spec | None, dialect: sa.Dialect) -> str | None:
        return value.json if value else None

    def process_result_value(self, value: str | None, dialect: sa.Dialect) -> Spec | None:
        return Spec.from_json(value) if value else None


class Base(DeclarativeBase):
    metadata = sa.MetaData(
        naming_convention={
            "ix": "ix_%(table_name)s_%(column_0_N_name)s",
            "uq": "uq_%(table_name)s_%(column_0_N_name)s",
            "fk": "fk_%(table_name)s_%(column_0_name)s",
            "pk": "pk_%(table_name)s",
        }
    )
    type_annotation_map = {  # noqa: RUF012
        Micros: sa.BigInteger,
        float: sa.Double,
        Literal: sa.String,
        Spec: _SpecAsJson,
        **dict.fromkeys(_JSON_TYPES, sa.JSON(none_as_null=True)),
    }


def owner(table: str, primary_key: bool = True) -> Mapped[int]:
    """The id of the row whose deletion deletes this one."""
    return mapped_column(sa.ForeignKey(f"{table}.id", ondelete="CASCADE"), primary_key=primary_key)
