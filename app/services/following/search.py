"""Searching Curve's live list, with the name that each pool has or could have here."""

from app.schemas.following import FoundPool, SearchQuery, SearchResult
from app.services.following.names import by_pool, names_for
from app.services.following.rule import known_chains
from app.services.runtime import Runtime
from app.services.syncs.submit import endpoints
from app.sources.live.links import linked_pool
from app.sources.live.pool_search import live_pools, matching
from app.store import series


def search(runtime: Runtime, query: SearchQuery) -> SearchResult:
    sources = endpoints(runtime.settings)
    link = linked_pool(query.coin, sources)
    chains = known_chains((link.chain if link and link.chain else query.chain).split(","))
    pools = [each for each in live_pools(chains, sources) if each.sound]
    with runtime.database.read() as session:
        records = series.stored(session, "pool")
    # Every pool is named, so that a name does not depend on the search.
    names = names_for(pools, records)
    stored = by_pool(each for each in records if each.version or each.active_sync)
    text = link.address if link else query.coin
    found = [each for each in matching(pools, text) if each.tvl >= query.min_tvl]
    items = [
        FoundPool.of(
            each,
            name=names[each.key],
            coins=each.symbols,
            denomination=each.listing(names[each.key]).denomination,
            stored_as=stored[each.key].name if each.key in stored else None,
        )
        for each in found[: query.limit]
    ]
    return SearchResult(items=items, total=len(found))
