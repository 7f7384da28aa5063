"""The one spelling under which a series' name is stored."""

import unicodedata


def stored_name(name: str) -> str:
    """A slash becomes a dash, so that a label such as ETH/USD can be part of a URL."""
    return unicodedata.normalize("NFC", name).strip().lower().replace("/", "-")
