"""Which of Curve's pools are stored already, and names for the others."""

from collections.abc import Iterable, Sequence

from app.sources import catalogue
from app.sources.denominations import plain_symbol
from app.sources.live.pool_search import IN_CATALOGUE, LivePool, PoolKey
from app.store.tables import SeriesRow

SYMBOL_LENGTH = 16
NAMED_COINS = 4


def pool_key(record: SeriesRow) -> PoolKey | None:
    """The pool that it is synced from, or that its first sync is for. None for an upload."""
    first_sync = record.active_sync if record.version else record.sync
    listing = record.listing or (first_sync.wanted if first_sync else None)
    return (catalogue.curve_chain(listing["chain"]), listing["address"]) if listing else None


def by_pool(records: Iterable[SeriesRow]) -> dict[PoolKey, SeriesRow]:
    """A pool that is stored twice counts under the name with more rows."""
    ordered = sorted(records, key=lambda each: (each.observations, -each.id))
    return {key: each for each in ordered if (key := pool_key(each))}


def names_for(pools: Iterable[LivePool], records: Sequence[SeriesRow]) -> dict[PoolKey, str]:
    """A stored pool keeps its name. Each other takes the shortest that is free, in turn."""
    names = {key: record.name for key, record in by_pool(records).items()}
    taken = {each.name for each in records}
    for pool in pools:
        if name := names.get(pool.key) or next((n for n in _names(pool) if n not in taken), None):
            names[pool.key] = name
            taken.add(name)
    return names


def _names(pool: LivePool) -> list[str]:
    """Best first. No name in the catalogue has a dash, so none is given to another pool."""
    words = [plain_symbol(each)[:SYMBOL_LENGTH] or "coin" for each in pool.symbols[:NAMED_COINS]]
    chain = "" if pool.chain == catalogue.ETHEREUM else f"{pool.chain}-"
    plain = chain + "-".join(words)
    known = [IN_CATALOGUE[pool.key].name] if pool.key in IN_CATALOGUE else []
    suffixed = [f"{plain}-{pool.address[2:end]}" for end in (6, 10)]
    return [*known, plain, *suffixed, f"{pool.chain}-{pool.address}"]
