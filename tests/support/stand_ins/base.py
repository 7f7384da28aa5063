"""A loopback server that stands in for an outside service, with faults that a test can switch."""

import json
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

from app.sources.live.http.optional_api import shared_route
from tests.support.stand_ins.pool_history import HOUR

FAULTS = {
    "429": (429, {"detail": "Too many requests"}, {"Retry-After": "0"}),
    "418": (418, {"code": -1003, "msg": "Banned."}, {"Retry-After": 2 * HOUR}),
    "451": (451, {"code": 0, "msg": "Restricted location."}),
    "500": (500, {"success": False}),
    "522": (522, b"<html>Connection timed out</html>"),
    "error in 200": (200, {"success": True, "data": {"err": "Bad parameter"}}),
    "html": (200, b"<html>One moment</html>"),
}


class StandIn:
    """A server whose `answer` gives (status, body) or (status, body, headers).

    Each request takes the next of `faults`; once they run out, `outage` applies if it is set.
    A fault is a key of FAULTS, a reply, "drop" (no reply), "cut" (half a reply), "hang" (no
    reply until `released` is set) or None (no fault).
    """

    def __init__(self):
        self.faults = []
        self.outage = None
        self.requests = []
        self.released = threading.Event()

    def __enter__(self):
        shared_route.cache_clear()  # An earlier stand-in may have had this port.
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.stand_in = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.released.set()
        self._server.shutdown()
        self._server.server_close()

    def reset(self):
        self.faults, self.outage, self.requests = [], None, []

    def answer(self, path, query, body):
        return 404, {"detail": "Not Found"}


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        stand_in, url = self.server.stand_in, urlsplit(self.path)
        sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        stand_in.requests.append(self.path)
        fault = stand_in.faults.pop(0) if stand_in.faults else stand_in.outage
        if fault == "drop":
            return
        if fault == "hang":
            stand_in.released.wait()
        if self.headers.get("User-Agent", "").startswith("Python-urllib"):
            reply = 403, b"Forbidden"
        elif fault in (None, "cut", "hang"):
            reply = stand_in.answer(url.path, dict(parse_qsl(url.query)), sent)
        else:
            reply = FAULTS[fault] if isinstance(fault, str) else fault
        status, body, headers = (*reply, {})[:3]
        body = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        with suppress(ConnectionError):  # The caller may have given up.
            self.wfile.write(body[: len(body) // 2] if fault == "cut" else body)

    do_POST = do_GET

    def log_message(self, *_):
        pass
