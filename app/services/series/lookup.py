"""Finding pools and coins. Their names ignore letter case, and never become file paths."""

from collections.abc import Sequence

from sqlalchemy.orm import Session

from app.errors import Invalid, NotFound
from app.forecasting.targets import TARGETS, Kind, Target, TargetName, default_target
from app.remedies import add_series, drop_option, set_option
from app.sources.names import stored_name
from app.store import series
from app.store.tables import SeriesRow

MAX_LENGTH = 100
LISTED = 50


def normalised(name: str) -> str:
    plain = stored_name(name)
    if not (plain.strip(".") and plain.isprintable() and len(plain) <= MAX_LENGTH):
        raise Invalid(
            f"{name[:MAX_LENGTH]!r} cannot be a name: use 1 to {MAX_LENGTH} printable characters, "
            "not all of them dots."
        )
    return plain


def choices(names: Sequence[str]) -> str:
    more = f" and {len(names) - LISTED} more" if len(names) > LISTED else ""
    return ", ".join(names[:LISTED]) + more


def require(session: Session, kind: Kind, name: str) -> SeriesRow:
    if record := series.find(session, kind, normalised(name)):
        return record
    known = [each.name for each in series.listed(session, kind)]
    existing = f" Choose from {choices(known)}." if known else ""
    raise NotFound(f"There is no {kind} {name!r}.{existing}", add_series(kind))


def chosen_target(kind: Kind, name: TargetName | None) -> Target:
    target = TARGETS[name] if name else default_target(kind)
    if target.kind != kind:
        raise Invalid(f"Only a {target.kind} has a {target.label}.", drop_option("target"))
    return target


def target_or_own(record: SeriesRow, name: TargetName | None) -> Target:
    return chosen_target(record.kind, name) if name else record.target


def lacking(record: SeriesRow, target: Target) -> Invalid | None:
    if record.has(target):
        return None
    return Invalid(f"{record.name} has no virtual price.", set_option("target", record.target.name))


def real_or_simulated(records: Sequence[SeriesRow]) -> list[SeriesRow]:
    """Every real series that has rows or awaits them. With none, the simulated ones."""
    usable = [each for each in records if each.observations or each.active_sync]
    return [each for each in usable if not each.simulated] or usable
