"""A model service that plays a script, over real HTTP, in both APIs.

A step of the script is a list of content blocks, or a dict with any of:
`content`, `stop_reason`, `usage`; `status`, `headers` and `error`, for a refusal; `break_after`, to
drop the connection after that many events; `stall_after`, to wait for `release()` after that many;
`hold`, to wait for it first; `when`, text that the system prompt must have for the step to be
taken; and `optional`, for a request that may be given up before it arrives.
"""

import json
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count

CALL_NUMBERS = count(1)


def text(words):
    return {"type": "text", "text": words}


def call(name, **arguments):
    return {
        "type": "tool_use",
        "id": f"toolu_{next(CALL_NUMBERS):04}",
        "name": name,
        "input": arguments,
    }


def shell(command):
    return call("bash_code_execution", command=command)


def view(path):
    return call("text_editor_code_execution", command="view", path=path)


def blocks(message):
    content = message.get("content") or []
    return [text(content)] if isinstance(content, str) else content


def words(holder):
    """All the text in a message, an event or a tool result."""
    return "\n".join(block["text"] for block in blocks(holder) if block["type"] == "text")


def system_of(request):
    if "system" not in request and request["messages"][0]["role"] == "system":
        return words(request["messages"][0])
    return words({"content": request.get("system")})


class Server(ThreadingHTTPServer):
    request_queue_size = 2048

    def handle_error(self, *arguments):
        # A node that was killed hangs up.
        if not isinstance(sys.exception(), ConnectionError | json.JSONDecodeError):
            super().handle_error(*arguments)


class ScriptedModel:
    def __init__(self):
        self.steps = []
        self.requests = []
        self.headers = []
        self.faults = []
        self.holding = threading.Event()
        self.released = threading.Event()
        self.lock = threading.Lock()
        self.server = Server(("127.0.0.1", 0), Handler)
        self.server.model = self
        self.url = f"http://127.0.0.1:{self.server.server_port}"
        threading.Thread(target=self.server.serve_forever, args=(0.01,), daemon=True).start()

    def play(self, *steps):
        for step in steps:
            step = [text(step)] if isinstance(step, str) else step
            self.steps.append({"content": step} if isinstance(step, list) else step)

    def release(self):
        self.released.set()

    def close(self):
        self.release()
        self.server.shutdown()
        self.server.server_close()

    def askers(self):
        """The key of each request, which for a node is its name."""
        return [headers["x-api-key"] for headers in self.headers]

    def heard(self, index=-1):
        """One whole request, as text to search."""
        return json.dumps(self.requests[index], ensure_ascii=False)

    def system(self, index=-1):
        return system_of(self.requests[index])

    def tools(self, index=-1):
        return [tool["name"] for tool in self.requests[index].get("tools", [])]

    def results(self, index=-1):
        """The text of each tool result in one request."""
        every = [block for message in self.requests[index]["messages"] for block in blocks(message)]
        return [words(block) for block in every if block["type"] == "tool_result"]

    def take(self, request, headers):
        with self.lock:
            self.requests.append(request)
            self.headers.append(headers)
            for step in self.steps:
                if step.get("when", "") in system_of(request):
                    self.steps.remove(step)
                    return step
            self.faults.append(f"no step is left for {request['messages'][-1]}")
            return {"status": 400}

    def check_pairing(self, messages):
        """Real services refuse a call without its result in the next message, and the reverse."""
        called = []
        for message in messages:
            answered = [b["tool_use_id"] for b in blocks(message) if b["type"] == "tool_result"]
            if sorted(answered) != sorted(called):
                self.faults.append(f"calls {called} were answered by {answered}")
            called = [b["id"] for b in blocks(message) if b["type"] == "tool_use"]
        if called:
            self.faults.append(f"calls {called} were not answered")


class Handler(BaseHTTPRequestHandler):
    wbufsize = -1

    def log_message(self, *_):
        pass

    def do_GET(self):
        if self.path == "/requests":
            return self.send_json(self.server.model.requests)
        self.send_json({"data": [{"id": "scripted"}, {"id": "scripted-2"}]})

    def do_POST(self):
        model = self.server.model
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        if self.path == "/play":
            model.play(*request)
            return self.send_json({})
        if self.path == "/v1/messages/count_tokens":
            model.requests.append(request)
            return self.send_json({"input_tokens": len(json.dumps(request)) // 4})
        is_anthropic = self.path == "/v1/messages"
        if is_anthropic:
            model.check_pairing(request["messages"])
        step = model.take(request, self.headers)
        if step.get("hold"):
            model.holding.set()
            model.released.wait()
        if "status" in step:
            error = {"type": "error", "error": {"message": step.get("error", "refused")}}
            return self.send_json(error, step["status"], step.get("headers", {}))
        whole, events = (as_anthropic if is_anthropic else as_openai)(step, request["model"])
        if not request.get("stream"):
            return self.send_json(whole)
        self.send_response(200)
        self.send_header("content-type", "text/event-stream")
        self.end_headers()
        for number, event in enumerate(events[: step.get("break_after")]):
            if number == step.get("stall_after"):
                self.wfile.flush()
                model.holding.set()
                model.released.wait()
            self.wfile.write(f"data: {json.dumps(event)}\n\n".encode())

    def send_json(self, body, status=200, headers=None):
        self.send_response(status)
        for name, value in {"content-type": "application/json", **(headers or {})}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())


def halves(string):
    return string[: len(string) // 2], string[len(string) // 2 :]


def as_anthropic(step, model):
    has_calls = any(block["type"] == "tool_use" for block in step["content"])
    ending = {"stop_reason": step.get("stop_reason", "tool_use" if has_calls else "end_turn")}
    usage = step.get("usage", {"input_tokens": 10, "output_tokens": 5})
    empty = {"id": "msg_1", "type": "message", "role": "assistant", "model": model, "usage": usage}
    events = [{"type": "message_start", "message": {**empty, "content": []}}]
    for index, block in enumerate(step["content"]):
        opening, deltas = dict(block), []
        for field in ("text", "thinking", "signature"):
            if field in block:
                opening[field] = ""
                pieces = [block[field]] if field == "signature" else halves(block[field])
                deltas += [{"type": f"{field}_delta", field: piece} for piece in pieces]
        if "input" in block:
            opening["input"] = {}
            pieces = halves(json.dumps(block["input"]))
            deltas += [{"type": "input_json_delta", "partial_json": piece} for piece in pieces]
        events.append({"type": "content_block_start", "index": index, "content_block": opening})
        events += [{"type": "content_block_delta", "index": index, "delta": d} for d in deltas]
        events.append({"type": "content_block_stop", "index": index})
    events += [{"type": "message_delta", "delta": ending, "usage": usage}, {"type": "message_stop"}]
    return {**empty, "content": step["content"], **ending}, events


def as_openai(step, _model):
    calls = [
        {
            "index": index,
            "id": f"call_{index}",
            "function": {"name": block["name"], "arguments": json.dumps(block["input"])},
        }
        for index, block in enumerate(b for b in step["content"] if b["type"] == "tool_use")
    ]
    ending = {"finish_reason": "tool_calls" if calls else "stop"}
    usage = {"prompt_tokens": 10, "completion_tokens": 5}
    deltas = [{"content": piece} for piece in halves(words(step))] + [{"tool_calls": calls}]
    events = [{"choices": [{"delta": delta}]} for delta in deltas]
    events += [{"choices": [{"delta": {}, **ending}]}, {"choices": [], "usage": usage}]
    message = {"content": words(step), "tool_calls": calls}
    return {"choices": [{"message": message, **ending}], "usage": usage}, events
