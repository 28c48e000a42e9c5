"""Requests to the Messages API, and what comes back."""

from support.program import ok

TOOL = {"type": "code_execution_20250825", "name": "code_execution"}


def request(content="Go.", skills=(), **more):
    return {
        "model": "scripted",
        "max_tokens": 100,
        "tools": [TOOL],
        "container": {"skills": list(skills)},
        "messages": [{"role": "user", "content": content}],
        **more,
    }


def send(server, *arguments, **more):
    return ok(server.http.post("/v1/messages", json=request(*arguments, **more)))


def kinds(message):
    return [block["type"] for block in message["content"]]


def results(message):
    return [b["content"] for b in message["content"] if b["type"].endswith("_tool_result")]
