"""A message as it is sent. Pool and token names are strangers' words, and must stay plain text."""

import re
from typing import NamedTuple

ZERO_WIDTH_SPACE = "\u200b"
# The places at which a chat would start a mention, a tag or a link.
LIVE_TEXT = re.compile(r"(?<=[@<])|(?<=:)(?=//)|(?<=\w\.)(?=[^\W\d])")
DISCORD_MARKDOWN = re.compile(r"[\\*_~|`\[\]#>]")


class Message(NamedTuple):
    title: str
    text: str
    good_news: bool


def as_plain_text(text: str, service: str) -> str:
    """apprise escapes HTML and Slack's markup, but leaves mentions, links and Discord's."""
    text = LIVE_TEXT.sub(ZERO_WIDTH_SPACE, text)
    return DISCORD_MARKDOWN.sub(r"\\\g<0>", text) if service == "Discord" else text
