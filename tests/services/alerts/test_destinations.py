"""The requests that apprise really makes. Each service's address is swapped for a stand-in's."""

import logging
import re

import pytest
from pydantic import SecretStr

from app.errors import Invalid
from app.services.alerts.destinations import load
from app.services.alerts.message import Message
from tests.support.server import closed_port
from tests.support.stand_ins.receivers import SECRET, MailStandIn

SLACK = "https://hooks.slack.com/services/T000/B000/TOKEN"
DISCORD = "https://discord.com/api/webhooks/1234/TOKEN"
TELEGRAM = "tgram://123456789:TOKEN/42"
NAME = "<!channel> <@U1> <@&1> @everyone @name [a](https://x.example) <b>*b*</b> www.x.example"
HOSTILE = Message(f"{NAME}: loss started", f"{NAME}: loss started. It fell 1.5%.", good_news=False)
LIVE = re.compile(r"<[!@#]|@\w|://|x\.example")


def one(url):
    (destination,) = load(SecretStr(url))
    return destination


def payload(url, hook, message=HOSTILE):
    destination = one(url)
    address = "webhook_url" if destination.service == "Slack" else "notify_url"
    assert getattr(destination.plugin, address).startswith("https://")
    setattr(destination.plugin, address, f"{hook.url}/")
    assert destination.send(message) is None
    return hook.payloads.pop()


def test_destinations_are_labelled_by_service_and_number(hook):
    urls = f"{SLACK},{hook.address} , {TELEGRAM}\n{DISCORD} json://127.0.0.1/a,b"
    labels = [each.label for each in load(SecretStr(urls))]
    assert labels == ["Slack 1", "Webhook 1", "Telegram 1", "Discord 1", "Webhook 2"]


@pytest.mark.parametrize(
    "url, advice",
    [
        (SECRET, "https://"),
        (f"https://[{SECRET}", "https://"),
        (f"tgram://{SECRET}", "tgram://BOT_TOKEN/CHAT_ID"),
        (f"https://api.telegram.org/bot{SECRET}/sendMessage", "tgram://BOT_TOKEN/CHAT_ID"),
        (f"https://hooks.slack.com/{SECRET}", "/services/"),
    ],
)
def test_an_invalid_destination_is_named_by_its_position(url, advice, caplog):
    with pytest.raises(Invalid, match="destination 2 is not valid") as refused:
        load(SecretStr(f"{SLACK} {url}"))
    assert advice in str(refused.value)
    assert SECRET not in str(refused.value) + caplog.text
    assert refused.value.__context__ is None


def test_a_pasted_webhook_is_called_exactly_as_given(hook):
    path = "/a%2Fb/c:d@e/?sig=x%2By&format=1"
    assert one(hook.url + path).send(HOSTILE) is None
    assert hook.requests == [path]
    assert not LIVE.search(hook.payloads[0]["title"] + hook.payloads[0]["message"])


def test_a_failure_says_why_without_the_url_and_no_redirect_is_followed(hook, caplog):
    caplog.set_level(logging.DEBUG)
    hook.faults = [(307, SECRET.encode(), {"Location": f"{hook.url}/elsewhere"})]
    destination = one(hook.address)
    assert destination.send(HOSTILE) == "It answered HTTP 307."
    assert len(hook.requests) == 1
    assert "not be reached" in one(f"http://127.0.0.1:{closed_port()}/{SECRET}").send(HOSTILE)
    assert not re.search(f"{SECRET}|127.0.0.1", caplog.text + repr(destination))


def test_slack_gets_plain_text(hook):
    sent = payload(SLACK, hook)
    text = sent["attachments"][0]["text"]
    assert sent["mrkdwn"] is False
    assert "It fell 1.5%." in text and "<" not in text and not LIVE.search(text)


def test_discord_gets_plain_text_within_its_limit(hook):
    sent = payload(DISCORD, hook)
    assert sent["allowed_mentions"] == {"parse": [], "users": [], "roles": []}
    assert r"\[a\]" in sent["content"] and r"\*b\*" in sent["content"]
    assert not LIVE.search(sent["content"])
    long = HOSTILE._replace(text="_ " * 5_000)
    assert 1_900 < len(payload(DISCORD, hook, long)["content"]) <= 2_000


def test_telegram_gets_no_html_of_a_stranger_s(hook):
    sent = payload(TELEGRAM, hook)
    assert "<" not in sent["text"] and not LIVE.search(sent["text"])
    assert "&nbsp;" not in sent["text"]  # Telegram does not know this entity.


def test_an_email_is_plain_text():
    with MailStandIn() as mail:
        url = f"mailto://127.0.0.1:{mail.port}?from=a@example.org&to=b@example.org"
        assert one(url).send(HOSTILE) is None
    (message,) = mail.messages
    assert message.get_content_type() == "text/plain"
    assert message["Subject"].endswith("loss started") and message["To"] == "b@example.org"
    assert not LIVE.search(message["Subject"] + message.get_content())
