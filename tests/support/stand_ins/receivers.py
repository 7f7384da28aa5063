"""Loopback stand-ins for what receives alerts: a webhook or a chat service, and a mail server."""

import json
import threading
from email import message_from_bytes, policy
from socketserver import StreamRequestHandler, TCPServer

from tests.support.stand_ins.base import StandIn

SECRET = "hook-secret-1234"


class WebhookStandIn(StandIn):
    """It takes any JSON. `payloads` holds what it accepted."""

    def __init__(self):
        super().__init__()
        self.payloads = []

    @property
    def address(self):
        return f"{self.url}/hooks/{SECRET}"

    @property
    def titles(self):
        return [each["title"] for each in self.payloads]

    def answer(self, path, query, body):
        self.payloads.append(json.loads(body))
        return 200, b"ok"  # Slack's answer, which does for the others too.


class MailStandIn(TCPServer):
    """Just enough SMTP to take a message. `messages` holds each, parsed."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _MailHandler)
        self.port, self.messages = self.server_address[1], []

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _MailHandler(StreamRequestHandler):
    def handle(self):
        self.wfile.write(b"220 ready\r\n")
        for command in self.rfile:
            if command.upper().startswith(b"DATA"):
                self.wfile.write(b"354 go on\r\n")
                data = b"".join(iter(self.rfile.readline, b".\r\n"))
                self.server.messages.append(message_from_bytes(data, policy=policy.default))
            self.wfile.write(b"250 ok\r\n")
