"""The names of pools and coins. They ignore letter case, and never become file paths."""

import unicodedata
from collections.abc import Sequence

from sqlalchemy import Connection

from app.errors import Invalid, NotFound
from app.forecasting.data.series import Kind
from app.store import series
from app.store.database import Record

MAX_LENGTH = 100
LISTED = 50


def normalised(name: str) -> str:
    """A slash becomes a dash, so that a label such as ETH/USD can be part of a URL."""
    plain = unicodedata.normalize("NFC", name).strip().lower().replace("/", "-")
    if not (plain.strip(".") and plain.isprintable() and len(plain) <= MAX_LENGTH):
        raise Invalid(
            f"{name[:MAX_LENGTH]!r} cannot be a name: use 1 to {MAX_LENGTH} printable characters, "
            "not all of them dots."
        )
    return plain


def choices(names: Sequence[str]) -> str:
    more = f" and {len(names) - LISTED} more" if len(names) > LISTED else ""
    return ", ".join(names[:LISTED]) + more


def require(connection: Connection, kind: Kind, name: str) -> Record:
    if record := series.find(connection, kind, normalised(name)):
        return record
    known = [each.name for each in series.listed(connection, kind)]
    existing = f"Choose from {choices(known)}, or add it" if known else "Add it"
    raise NotFound(
        f"There is no {kind} {name!r}. {existing} with POST /{kind}s/{{name}}/observations or "
        f"POST /{kind}s/{{name}}/sync."
    )
