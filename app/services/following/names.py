"""Which of Curve's pools are stored already, and names for the others."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import count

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
        if pool.key not in names:
            names[pool.key] = next(each for each in _names(pool) if each not in taken)
            taken.add(names[pool.key])
    return names


def _names(pool: LivePool) -> Iterator[str]:
    """Best first. No name in the catalogue has a dash, so none is given to another pool."""
    if pool.key in IN_CATALOGUE:
        yield IN_CATALOGUE[pool.key].name
    words = [plain_symbol(each)[:SYMBOL_LENGTH] or "coin" for each in pool.symbols[:NAMED_COINS]]
    yield (plain := "-".join(words if pool.chain == catalogue.ETHEREUM else [pool.chain, *words]))
    yield (suffixed := f"{plain}-{pool.address[2:6]}")
    yield from (f"{suffixed}-{number}" for number in count(2))
