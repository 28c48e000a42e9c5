"""What an operator sees and sets: capacity, probes, logs, and a model that misbehaves."""

import json
from concurrent.futures import ThreadPoolExecutor

from support.messages import request, send
from support.model import text
from support.program import KEY, MODEL_KEY, eventually, ok, refusal
from support.sessions import Session, kinds, message, only
from support.trust import activities


def test_a_full_node_queues_turns_and_then_refuses_them(bottega, model):
    bottega.configure("[limits]\nturns = 1\nqueued_turns = 2\nqueue_seconds = 600")
    server = bottega.serve()
    first, second, third = (Session(server) for _ in range(3))
    model.play({"content": [text("First.")], "hold": True}, "Second.", "Message.")
    first.send("Go.")
    model.holding.wait()
    second.send("Go.")
    eventually(lambda: server.metric("turns_waiting") == 1)
    with ThreadPoolExecutor() as threads:
        queued = threads.submit(send, server)
        eventually(lambda: server.metric("turns_waiting") == 2)
        for refused in (
            server.http.post(f"{third.path}/events", json={"events": [message("Go.")]}),
            server.http.post("/v1/messages", json=request()),
        ):
            assert "as many turns" in refusal(refused, 529)
            assert refused.json()["error"]["type"] == "overloaded_error"
            assert int(refused.headers["retry-after"]) > 0
        assert third.events() == [] and len(model.requests) == 1
        third.send({"type": "user.interrupt"})
        model.release()
        assert queued.result()["content"][0]["text"] == "Message."
    assert only(second.events(), "agent.message")[0].content[0].text == "Second."
    eventually(lambda: server.metric("turns_running") == 0)


def test_a_message_gives_up_its_place_in_line_in_time(bottega, model):
    bottega.configure("[limits]\nturns = 1\nqueue_seconds = 0")
    server = bottega.serve()
    model.play({"content": [text("First.")], "hold": True})
    Session(server).send("Go.")
    model.holding.wait()
    refusal(server.http.post("/v1/messages", json=request()), 529)
    assert server.metric("turns_waiting") == 0
    assert activities(server, "platform_container_created") == []


def test_the_json_log_names_each_request_and_no_secret(bottega, model):
    link = bottega.run("admin", "links", "create", "team").stdout.strip().rpartition("/")[2]
    server = bottega.serve(BOTTEGA_LOG_FORMAT="json")
    model.play({"status": 401, "error": f"{MODEL_KEY} is wrong"})
    failed = server.http.post("/v1/messages", json=request("A private question."))
    server.http.get(f"/links/{link}/.well-known/agent-skills/index.json")
    assert ok(server.http.get("/readyz")) == {"status": "ready"}

    lines = [json.loads(line) for line in server.log().splitlines()]
    error, done = (line for line in lines if line.get("request.id") == failed.headers["request-id"])
    assert (error["level"], done["http.route"], done["http.status"]) == (
        "ERROR",
        "/v1/messages",
        502,
    )
    assert sum(line["message"] == "request" for line in lines) == 2
    assert not any(secret in server.log() for secret in (KEY, MODEL_KEY, link, "private"))
    assert (
        server.metric(
            'http_request_duration_seconds_count{method="POST",route="/v1/messages",status="502"}'
        )
        == 1
    )


def test_a_model_that_stalls_limits_or_breaks_off_is_reported_and_tried_again(bottega, model):
    bottega.configure("[limits]\nmodel_silence_seconds = 2")
    session, reply = Session(bottega.serve()), {"content": [text("Whole.")]}
    limited = {"status": 429, "headers": {"retry-after": "0"}}
    model.play(
        {**reply, "stall_after": 3}, limited, {**reply, "break_after": 3}, {**reply, "hold": True}
    )
    events = session.turn()
    errors = [event.error for event in only(events, "session.error")]
    assert [error.retry_status.type for error in errors] == ["retrying"] * 3 + ["exhausted"]
    for error, cause in zip(errors, ["stalled", "429", "broke off", "stalled"], strict=True):
        assert cause in error.message
    assert "agent.message" not in kinds(events)
    model.play(reply)
    assert only(session.turn(), "agent.message")[0].content[0].text == "Whole."


def test_a_refusal_that_leaves_a_body_unread_says_that_the_connection_ends(server):
    assert server.http_as(None).post("/v1/agents", json={}).headers["connection"] == "close"
    assert "connection" not in server.http.get("/v1/agents/agent_1").headers
