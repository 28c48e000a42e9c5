"""A model that answers at once. What it does follows from the user's last words."""

import json
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from processes import Home, new_home

# Runs `true` in the shell, and then ends the turn.
RUN = "Run it."
# The same, in ten steps.
RUN_TEN = "Run it ten times."
# Ends the turn.
REPLY = "Say so."
# Streams tokens at a model's pace. Each is the time at which it was sent.
STREAM = "Count."
TOKENS = 10
# The same, after a wait that is shorter than any real model's.
PONDER = "Think, then count."
PONDER_SECONDS = 0.02


class Model(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_: object) -> None:
        pass

    def do_POST(self) -> None:
        request = self.rfile.read(int(self.headers["content-length"]))
        marks = [RUN, REPLY, STREAM, PONDER, "tool_result"]
        last = max(marks, key=lambda mark: request.rfind(f'"{mark}"'.encode()))
        if RUN_TEN.encode() in request and request.count(b'"tool_result"') < 10:
            last = RUN
        block: dict[str, Any] = {"type": "text", "text": "Done."}
        if last == RUN:
            name = "bash_code_execution" if b'"bash_code_execution"' in request else "bash"
            block = {"type": "tool_use", "id": f"toolu_{len(request)}", "name": name}
            block["input"] = {"command": "true"}
        if last == PONDER:
            time.sleep(PONDER_SECONDS)
        if last in (STREAM, PONDER):
            return self.stream()
        ending = "tool_use" if last == RUN else "end_turn"
        body = json.dumps({"content": [block], "stop_reason": ending, "usage": {}}).encode()
        self.wfile.write(b"HTTP/1.1 200 OK\r\ncontent-length: %d\r\n\r\n%b" % (len(body), body))

    def stream(self) -> None:
        self.send_response(200)
        self.send_header("content-type", "text/event-stream")
        self.send_header("transfer-encoding", "chunked")
        self.end_headers()
        self.event("message_start", message={"role": "assistant", "content": [], "usage": {}})
        self.event("content_block_start", index=0, content_block={"type": "text", "text": ""})
        for _ in range(TOKENS):
            token = {"type": "text_delta", "text": f"@{time.perf_counter()}@"}
            self.event("content_block_delta", index=0, delta=token)
            time.sleep(0.005)
        self.event("content_block_stop", index=0)
        self.event("message_delta", delta={"stop_reason": "end_turn"}, usage={})
        self.event("message_stop")
        self.wfile.write(b"0\r\n\r\n")

    def event(self, kind: str, **fields: object) -> None:
        data = f"event: {kind}\ndata: {json.dumps({'type': kind, **fields})}\n\n".encode()
        self.wfile.write(b"%x\r\n%b\r\n" % (len(data), data))


class Service(ThreadingHTTPServer):
    def handle_error(self, *_: object) -> None:
        """A client that exits resets its connection."""


@contextmanager
def home_with_model() -> Iterator[Home]:
    with Service(("127.0.0.1", 0), Model) as service, new_home(shares_cache=True) as home:
        threading.Thread(target=service.serve_forever, daemon=True).start()
        home.variables["BOTTEGA_MODEL_URL"] = f"http://127.0.0.1:{service.server_port}"
        home.variables["BOTTEGA_MODEL"] = "instant"
        try:
            yield home
        finally:
            service.shutdown()
