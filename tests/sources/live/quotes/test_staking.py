from eth_utils import is_checksum_address

from app.sources.catalogue import CHAINS
from app.sources.live.quotes.staking import TOKENS


def test_no_token_is_mistyped():
    for row in TOKENS.values():
        assert row["chain"] in CHAINS and is_checksum_address(row["address"])
        assert row["kind"] in ("plain", "rebasing", "rate_in_main")
