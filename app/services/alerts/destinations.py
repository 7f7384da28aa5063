"""Where alerts go. A destination's URL is a secret, so nothing but its label leaves this file."""

import re
from collections import Counter
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from pydantic import SecretStr

from app import logs
from app.errors import Invalid
from app.services.alerts.message import Message, as_plain_text

if TYPE_CHECKING:
    from apprise import AppriseAsset

SEPARATOR = re.compile(r"[\s,]*\s[\s,]*|,+(?=\w+://)")  # Other commas may be part of a URL.
SERVICE_NAMES = {"JSON": "Webhook", "E-Mail": "Email"}
TITLED = ("Webhook", "Email")  # In a chat, a title would only repeat the text's first words.
PAUSE_SECONDS = {"Discord": 2, "Telegram": 3}  # apprise spaces other services' messages itself.
REPLY_SECONDS = 30  # A message whose reply comes too late is sent again.
FORMS = {
    "slack.com": "https://hooks.slack.com/services/T000/B000/TOKEN",
    "discord.com": "https://discord.com/api/webhooks/ID/TOKEN",
    "telegram.org": "tgram://BOT_TOKEN/CHAT_ID",
}
ANY_FORM = "a webhook's https:// address, tgram://BOT_TOKEN/CHAT_ID or mailtos://USER:PASSWORD@HOST"


@dataclass(frozen=True)
class Destination:
    service: str
    number: int
    """Its position among that service's destinations."""
    plugin: Any = field(repr=False)

    @property
    def label(self) -> str:
        return f"{self.service} {self.number}"

    def send(self, message: Message) -> str | None:
        """Why it failed, if it did."""
        from apprise import Apprise

        title = message.title if self.service in TITLED else ""
        with Apprise(self.plugin).notify(
            body=as_plain_text(message.text, self.service),
            title=as_plain_text(title, self.service),
            notify_type="success" if message.good_news else "warning",
            body_format="text",
        ) as result:
            return None if result else _cause(" ".join(each.message for each in result.logs()))


def service_of(label: str) -> str:
    return label.rpartition(" ")[0]


def load(urls: SecretStr | None) -> list[Destination]:
    """apprise is imported only if there are any."""
    given = SEPARATOR.split(urls.get_secret_value().strip().strip(",")) if urls else []
    destinations, numbers = [], Counter[str]()
    for position, url in enumerate(filter(None, given), 1):
        if (plugin := _plugin(url)) is None:
            form = next((form for host, form in FORMS.items() if host in url), ANY_FORM)
            raise Invalid(
                f"CURVECAST_ALERT_URLS: destination {position} is not valid. Write it as {form}, "
                "with spaces between destinations."
            )
        service = SERVICE_NAMES.get(name := str(plugin.service_name), name)
        plugin.overflow_mode = "truncate"
        plugin.socket_read_timeout = max(plugin.socket_read_timeout, REPLY_SECONDS)
        plugin.request_rate_per_sec = PAUSE_SECONDS.get(service, plugin.request_rate_per_sec)
        if service == "Discord":
            plugin.parse = False  # Only then does apprise tell Discord to allow no mentions.
        numbers[service] += 1
        destinations.append(Destination(service, numbers[service], plugin))
    return destinations


def _plugin(url: str) -> Any:
    logs.mute_url_loggers()
    from apprise import Apprise, AppriseAsset

    asset = AppriseAsset(
        app_id="Curvecast",
        app_desc="Curvecast",
        image_url_mask="",
        image_url_logo="",
        http_redirects=False,
        async_mode=False,
        service_timeout=0,  # It would only stop waiting, and the message could still arrive.
    )
    try:
        return Apprise.instantiate(url, asset) or _plain_webhook(url, asset)
    except ValueError:  # Its text may quote the URL.
        return None


def _plain_webhook(url: str, asset: "AppriseAsset") -> Any:
    """apprise takes one only as json://, and would read its query as options."""
    from apprise import Apprise

    parts = urlsplit(url)
    scheme = {"http": "json", "https": "jsons"}.get(parts.scheme)
    if not scheme or (parts.hostname or "").endswith(tuple(FORMS)):
        return None
    plugin: Any = Apprise.instantiate(f"{scheme}://{parts.netloc}", asset)
    if plugin:
        plugin.fullpath = parts.path + (f"?{parts.query}" if parts.query else "")
    return plugin


def _cause(log: str) -> str:
    """In our own words, since apprise's may quote the URL."""
    if status := re.search(r"error=([1-5]\d\d)\b", log):
        return f"It answered HTTP {status[1]}."
    if "connection error" in log.lower():
        return "It could not be reached, or did not answer in time."
    return "It did not accept the message."
